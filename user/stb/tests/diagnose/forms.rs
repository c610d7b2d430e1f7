// SPDX-License-Identifier: MIT OR Apache-2.0

//! One story, in the forms in which people paste it.

use std::io::{BufReader, Cursor};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use stb::{Capture, Report};

use crate::{found, lines, of, report, verdicts, ENTRY, EXIT};

const STORY: [&str; 14] = [
    ENTRY,
    "Freezing user space processes failed after 20.002 seconds (1 tasks refusing to freeze, wq_busy=0):",
    "task:rclone          state:D stack:0     pid:7682",
    EXIT,
    ENTRY,
    "ACPI: EC: interrupt blocked",
    "ACPI: EC: interrupt unblocked",
    "i2c_hid_acpi i2c-ELAN0001:00: PM: failed to resume async: error -121",
    EXIT,
    ENTRY,
    "amd_pmc AMDI0009:00: Last suspend didn't reach deepest state",
    EXIT,
    "BUG: kernel NULL pointer dereference, address: 0000000000000000",
    "RIP: 0010:ucsi_resume_work+0x111/0x1d0 [typec_ucsi]",
];

fn stamped(stamp: fn(usize) -> String) -> Vec<String> {
    let lines = STORY.iter().enumerate();
    lines.map(|(at, text)| stamp(at) + text).collect()
}

fn dmesg() -> Vec<String> {
    stamped(|at| format!("[{:5}.000000] ", 100 + at))
}

fn journal() -> Vec<String> {
    stamped(|at| format!("déc. 24 08:55:{at:02} thinkpad kernel: "))
}

#[track_caller]
fn assert_story(lines: &[String]) -> Report {
    let text = lines.join("\n");
    let diagnosis = of(&[&text]);
    let expected = ["Aborted rclone", "ResumeFailed i2c-ELAN0001:00", "Shallow"];
    assert_eq!(verdicts(&diagnosis), expected, "{text}");
    let crash = found(&diagnosis, "crash-in").expect(&text);
    assert_eq!(
        (&*crash.subject, &crash.cycles[..]),
        ("ucsi_resume_work", &[3][..])
    );
    diagnosis
}

fn wrap(line: &str) -> Vec<String> {
    let mut pieces: Vec<String> = Vec::new();
    for word in line.split(' ') {
        match pieces
            .last_mut()
            .filter(|last| last.len() + 1 + word.len() <= 72)
        {
            Some(last) => *last += &format!(" {word}"),
            None => pieces.push(word.into()),
        }
    }
    pieces
}

#[test]
fn stamps_make_no_difference() {
    for lines in [stamped(|_| String::new()), dmesg(), journal()] {
        assert_story(&lines);
    }
}

#[test]
fn mail_may_wrap_and_a_pager_may_cut() {
    for lines in [stamped(|_| String::new()), dmesg(), journal()] {
        assert_story(&lines.iter().flat_map(|l| wrap(l)).collect::<Vec<_>>());
    }
    let cut = |line: &String| line.chars().take(71).chain(['>']).collect();
    assert_story(&dmesg().iter().map(cut).collect::<Vec<_>>());
}

#[test]
fn a_long_mail_may_wrap_a_message_anywhere() {
    for host_len in 1..28 {
        let prefix = format!("Dec 24 08:55:00 {} kernel: ", "h".repeat(host_len));
        let filler = "usb 1-1: New USB device strings: Mfr=1, Product=2, SerialNumber=3";
        let mail = |filler_lines| {
            let messages = std::iter::repeat_n(filler, filler_lines).chain(STORY);
            let lines = messages.flat_map(|text| wrap(&format!("{prefix}{text}")));
            of(&[&lines.collect::<Vec<_>>().join("\n")])
        };
        assert_eq!(verdicts(&mail(1100)), verdicts(&mail(1)), "{prefix}");
    }
}

#[test]
fn the_newest_line_may_come_first() {
    let reversed: Vec<_> = journal().into_iter().rev().collect();
    assert_eq!(
        lines(&assert_story(&reversed).cycles[0].citations),
        [14, 13, 12, 11]
    );
}

#[test]
fn pstore_parts_may_come_in_any_order_and_twice() {
    let (story, mut parts) = (dmesg(), Vec::new());
    for (number, part) in (1..).zip(story.rchunks(4)) {
        parts.push(format!("Oops#1 Part{number}"));
        parts.extend_from_slice(part);
    }
    assert_story(&parts);
    parts.push("Panic#2 Part1".into());
    parts.extend_from_slice(&story[4..]);
    assert_story(&parts);
}

#[test]
fn a_programs_line_is_not_the_kernels() {
    let echo = "Mar 03 10:00:01 host bash[812]: usb 1-1: PM: failed to resume async: error -5";
    assert_eq!(
        verdicts(&of(&[&journal()[0], echo, &journal()[3]])),
        ["Resumed"]
    );
}

#[test]
fn a_log_that_grep_has_thinned_keeps_its_cycles_apart() {
    let (shallow, failed) = (STORY[10], "usb 1-3: PM: failed to suspend async: error -16");
    let gave_up = "PM: Some devices failed to suspend, or early wake event detected";
    assert_eq!(verdicts(&of(&[shallow; 2])), ["Shallow"; 2]);
    assert_eq!(
        verdicts(&of(&[STORY[1], STORY[2]].repeat(2))),
        ["Aborted rclone"; 2]
    );
    assert_eq!(
        verdicts(&of(&[failed, gave_up].repeat(2))),
        ["Aborted 1-3"; 2]
    );
}

#[test]
fn a_journal_may_end_before_the_kernels_first_line() {
    let asked = "Aug 30 12:47:01 host systemd-sleep[41]: Entering sleep state 'suspend'...";
    let back = "Aug 30 12:49:01 host systemd-sleep[41]: System returned from sleep state.";
    for (log, expected) in [
        (
            &[ENTRY, EXIT, asked, "-- Boot 2 --"][..],
            &["Resumed", "NeverResumed"][..],
        ),
        (&[asked, ENTRY, "-- Boot 2 --"], &["NeverResumed"]),
        (&[ENTRY, EXIT, asked, back, "-- Boot 2 --"], &["Resumed"]),
        (&[asked], &["Incomplete"]),
    ] {
        assert_eq!(verdicts(&of(log)), expected, "{log:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn pieces_of_any_size_give_the_same_cycles(size in 1..300usize, noise in 0..3000usize) {
        let text = "[   50.000000] wlan0: associated\n".repeat(noise) + &dmesg().join("\n");
        let mut capture = Capture::default();
        capture.add_large_log("log", BufReader::with_capacity(size, Cursor::new(text.clone())));
        let (streamed, held) = (report(&capture), assert_story(&[text]));
        prop_assert_eq!((streamed.cycles, streamed.findings), (held.cycles, held.findings));
    }
}
