// SPDX-License-Identifier: MIT OR Apache-2.0

use stb::cycles::{Cycle, Outcome};
use stb::{Kind, Phase};

use crate::{durations, report};

const TRACE: &str = include_str!("s2idle.ftrace");

fn cycles(text: &str) -> Vec<Cycle> {
    report(Kind::Ftrace, text).cycles
}

/// `TRACE` with each event rewritten from its task, time, name and fields.
fn rewrite(line: impl Fn(&str, &str, &str, &str) -> String) -> String {
    let split = |text: &str| {
        let (name, fields) = text[49..].split_once(": ").unwrap();
        line(text[..22].trim(), &text[37..47], name, fields) + "\n"
    };
    TRACE.lines().skip(4).map(split).collect()
}

fn without(unwanted: impl Fn(&str) -> bool) -> String {
    let kept = TRACE.lines().filter(|line| !unwanted(line));
    kept.flat_map(|line| [line, "\n"]).collect()
}

#[test]
fn totals_leave_out_every_sleep_of_the_idle_loop() {
    let cycle = cycles(TRACE).remove(0);
    let names = [
        "suspend",
        "asleep",
        "resume",
        "dpm_suspend",
        "suspend_notifiers",
    ];
    let expected = [420_000, 59_579_980, 670_020, 300_010, 29_980];
    assert_eq!(
        names.map(|name| cycle.durations.whole_us(name).unwrap()),
        expected
    );
}

#[test]
fn overlapping_callbacks_are_paired_and_sorted() {
    let cycle = cycles(TRACE).remove(0);
    let of = |n: usize| {
        let callback = &cycle.devices[n];
        (
            callback.driver.as_deref(),
            &*callback.device,
            callback.phase.unwrap(),
            callback.us,
        )
    };
    assert_eq!(of(0), (Some("ieee80211"), "phy0", Phase::Suspend, 290_000));
    assert_eq!(
        of(1),
        (Some("nvme"), "0000:01:00.0", Phase::Suspend, 40_000)
    );
    assert_eq!(of(2), (None, "serial0", Phase::Resume, 1));
}

#[test]
fn every_layout_gives_the_same_cycle() {
    let expected = cycles(TRACE).remove(0);
    for trace in [
        rewrite(|task, t, name, fields| format!("{task} [000] {t}: {name}: {fields}")),
        rewrite(|task, t, name, fields| {
            format!("a: {task} (-------) [000] d..1. {t}: {name}: {fields}\r")
        }),
        rewrite(|task, t, name, fields| format!("{task} [000] {t}000: {name}:      {fields}")),
        rewrite(|_, t, name, fields| format!("sleep 900 [000] {t}: power:{name}: {fields}")),
        rewrite(|task, t, name, fields| {
            format!("{t} |  0)  {task} |     |  /* {name}: {fields} */")
        }),
    ] {
        let cycle = cycles(&trace).remove(0);
        assert_eq!(durations(&cycle), durations(&expected), "{trace}");
        assert_eq!(cycle.devices, expected.devices, "{trace}");
    }
}

#[test]
fn cycles_part_with_either_kind_of_event_alone() {
    for unwanted in ["suspend_resume", "device_pm", "suspend_enter"] {
        let first = without(|line| line.contains(unwanted));
        let second = first.replace("   1", "   2");
        assert_eq!(cycles(&(first + &second)).len(), 2, "{unwanted}");
    }
}

#[test]
fn a_sleep_whose_events_were_lost_is_still_no_latency() {
    let trace = without(|line| line.contains("machine_suspend"));
    let read = report(Kind::Ftrace, format!("CPU:2 [LOST 4 EVENTS]\n{trace}"));
    let cycle = &read.cycles[0];
    assert!(read.warnings[0].contains("ftrace lost events"));
    assert_eq!(report(Kind::Ftrace, TRACE).warnings, [""; 0]);
    let got = (
        cycle.durations.whole_us("suspend"),
        cycle.durations.whole_us("resume"),
        cycle.outcome,
    );
    assert_eq!(got, (Some(406_005), Some(660_010), Outcome::Resumed));
}

#[test]
fn a_failed_callback_fails_the_cycle() {
    let outcome = |device| {
        let trace = TRACE.replace(&format!("{device}, err=0"), &format!("{device}, err=-5"));
        cycles(&trace)[0].outcome
    };
    assert_eq!(outcome("phy0"), Outcome::Aborted);
    assert_eq!(outcome("serial0"), Outcome::ResumeFailed);
}

#[test]
fn sleepgraphs_header_and_marker_are_used() {
    let end = "sh-1 [000] .... 160.700000: tracing_mark_write: RESUME COMPLETE";
    let cycle = cycles(&format!("# fwsuspend 0 fwresume 144339832\n{TRACE}{end}")).remove(0);
    let got =
        ["firmware_entry", "firmware_resume", "resume"].map(|name| cycle.durations.whole_us(name));
    assert_eq!(got, [None, Some(144_339), Some(700_010)]);
}

#[test]
fn a_clock_that_counts_no_time_gives_none() {
    let read = report(Kind::Ftrace, TRACE.replace('.', ""));
    assert_eq!(read.cycles, []);
    assert!(read.warnings[0].contains("events with no time in seconds are left out"));
}

#[test]
fn a_damaged_event_counts_the_same_whether_or_not_every_line_is_kept() {
    let damaged = TRACE.replace("suspend_resume: thaw", "sus\0pend_resume: thaw");
    let outcomes = [false, true].map(|every_line| {
        let (mut capture, knowledge) = (stb::Capture::default(), stb::Knowledge::default());
        capture.add_as("ftrace", Kind::Ftrace, damaged.clone().into());
        let options = stb::Options {
            every_line,
            ..stb::Options::default()
        };
        let evidence = stb::read(capture, &knowledge, &options).unwrap();
        stb::analyse(evidence, &knowledge).cycles[0].outcome
    });
    assert_eq!(outcomes, [Outcome::Incomplete; 2]);
}
