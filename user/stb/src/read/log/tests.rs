// SPDX-License-Identifier: MIT OR Apache-2.0

//! The lines of a log: their prefixes, their stamps and the boots between them.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{LogReader, Record};
use crate::{
    model::{Cycle, Stamp, StampClock},
    Capture, Knowledge, Options,
};

#[derive(Debug, PartialEq)]
struct Owned {
    number: u64,
    stamp: Option<Stamp>,
    from_kernel: bool,
    message: String,
}

/// The lines, and the numbers of the lines that show a boot.
fn read(mut reader: LogReader, log: &[u8], piece: usize) -> (Vec<Owned>, Vec<u64>) {
    let (mut lines, mut boots) = (Vec::new(), Vec::new());
    let mut sink = |record: Record| match record {
        Record::Line(line) => lines.push(Owned {
            number: line.number,
            stamp: line.stamp,
            from_kernel: line.from_kernel,
            message: line.message.to_owned(),
        }),
        Record::Boot { line, .. } => boots.push(line),
        Record::Unwanted(_) | Record::PstorePart { .. } | Record::Traced { .. } => {}
    };
    log.chunks(piece).for_each(|p| reader.push(p, &mut sink));
    reader.finish(&mut sink);
    (lines, boots)
}

fn lines(log: &str) -> Vec<Owned> {
    read(LogReader::default(), log.as_bytes(), 1 << 20).0
}

fn report(log: &str) -> crate::Report {
    let (mut capture, knowledge) = (Capture::default(), Knowledge::default());
    capture.add("log", log.into()).unwrap();
    let evidence = crate::read(capture, &knowledge, &Options::default()).unwrap();
    crate::analyse(evidence, &knowledge)
}

fn stamp(prefix: &str) -> Stamp {
    lines(&format!("{prefix} host kernel: x"))[0].stamp.unwrap()
}

#[test]
fn every_prefix_gives_the_message_and_its_clock() {
    use StampClock::*;
    const S: u32 = 1_000_000;
    // `date -ud 2024-12-24T08:55:56 +%s`, and the same day since the start of a leap year.
    const DATE: u64 = 1_735_030_556_000_000;
    const DAY: u64 = 30_963_356_000_000;
    for (form, clock, us, resolution_us) in [
        ("[   12.345678] @", Kernel, 12_345_678, 1),
        ("> > [12.345678] @\r", Kernel, 12_345_678, 1),
        ("\u{feff}<6>[   12.345678][  T123] @", Kernel, 12_345_678, 1),
        ("kern  :info  : [   12.345678] @", Kernel, 12_345_678, 1),
        ("[   12.345678 <    0.000100>] @", Kernel, 12_345_678, 1),
        ("\x1b[32m[   12.345678] \x1b[0m@", Kernel, 12_345_678, 1),
        ("6,339,12345678,-,caller=T1;@", Kernel, 12_345_678, 1),
        ("[Tue Dec 24 08:55:56 2024] @", KernelAsDate, DATE, S),
        (
            "2024-12-24T09:55:56,000001+01:00 @",
            KernelAsDate,
            DATE + 1,
            1,
        ),
        ("Dec 24 08:55:56 host kernel: @", WallNoYear, DAY, S),
        (
            "dec 24 08:55:56.250000 kernel: @",
            WallNoYear,
            DAY + 250_000,
            1,
        ),
        ("12月 24 08:55:56 host kernel: @", WallNoYear, DAY, S),
        ("Thg 12 24 08:55:56 host kernel: @", WallNoYear, DAY, S),
        ("2024-12-24T00:55:56-0800 host kernel: @", Wall, DATE, S),
        ("Tue 2024-12-24 08:55:56 UTC host kernel: @", Wall, DATE, S),
        ("1735030556.000000 host kernel: @", Wall, DATE, 1),
        (
            "[   12.345678] host kernel: @",
            JournalMonotonic,
            12_345_678,
            1,
        ),
        (
            "Dec  4 08:55:56 host kernel: [   12.345678] @",
            Kernel,
            12_345_678,
            1,
        ),
        (
            "2024-12-24 08:55:56,993 DEBUG:\t@",
            Report,
            DATE + 993_000,
            1000,
        ),
        (
            r#"{"MESSAGE":"@","_SOURCE_MONOTONIC_TIMESTAMP":"12"}"#,
            Kernel,
            12,
            1,
        ),
        (
            r#"{"__REALTIME_TIMESTAMP":"12","MESSAGE":"@"}"#,
            Wall,
            12,
            1,
        ),
    ] {
        let expected = Owned {
            number: 1,
            stamp: Some(Stamp {
                clock,
                us,
                resolution_us,
            }),
            from_kernel: true,
            message: "PM: suspend exit".to_owned(),
        };
        assert_eq!(
            lines(&form.replace('@', "PM: suspend exit")),
            [expected],
            "{form}"
        );
    }
}

#[test]
fn an_unstamped_line_is_kept_whole() {
    for message in [
        "[drm] PCIE GART of 1024M enabled.",
        "PM: RTC time: 23:10:22, date: 2024-09-19",
    ] {
        let line = lines(message).remove(0);
        assert_eq!((line.stamp, line.message.as_str()), (None, message));
    }
}

#[test]
fn a_programs_line_is_not_the_kernels() {
    let log = "Dec 24 08:55:56 host grep[42]: PM: suspend exit\n\
               [ 1.000000] systemd[1]: PM: suspend exit\n\
               14,1,1,-;PM: suspend exit\n\
               {\"MESSAGE\":\"PM: suspend exit\",\"_TRANSPORT\":\"stdout\"}";
    let from_kernel: Vec<_> = lines(log).iter().map(|line| line.from_kernel).collect();
    assert_eq!(from_kernel, [false; 4]);
}

#[test]
fn dates_subtract_across_months_and_years() {
    let seconds = |a, b| stamp(b).since(stamp(a)).map(|us| us / 1_000_000);
    assert_eq!(seconds("Dec 31 23:59:50", "Jan 01 00:00:10"), Some(20));
    assert_eq!(seconds("Feb 29 01:00:00", "Mar 01 02:00:00"), Some(90_000));
    assert_eq!(
        seconds("2024-02-28T00:00:00Z", "2024-03-01T00:00:00Z"),
        Some(172_800)
    );
    assert_eq!(seconds("Feb 28 23:59:50", "Mar 01 00:00:10"), None);
    assert_eq!(seconds("Dec 24 08:55:56", "Dec 24 08:55:57"), None);
}

#[test]
fn no_month_is_guessed() {
    let seconds = |a, b| stamp(b).since(stamp(a)).map(|us| us / 1_000_000);
    assert_eq!(seconds("дек 24 23:59:50", "дек 25 00:00:10"), Some(20));
    assert_eq!(seconds("juin 30 23:59:50", "juil. 01 00:00:10"), None);
    // `lip` is July in Polish and June in Croatian.
    assert_eq!(seconds("lip 02 00:00:00", "srp 03 00:00:00"), None);
    assert_eq!(seconds("Mär 02 00:00:00", "Apr 03 00:00:00"), None);
    let dmesg = lines("[mar. déc. 24 08:55:56 2024] PM: suspend exit").remove(0);
    assert!(matches!(
        dmesg.stamp.unwrap().clock,
        StampClock::KernelInMonth(_)
    ));
    assert_eq!(dmesg.message, "PM: suspend exit");
}

#[test]
fn a_cycle_across_a_foreign_month_is_found_and_says_why_it_has_no_length() {
    let decode = |exit: &str| {
        let log = format!(
            "Okt 30 23:00:00 host kernel: PM: suspend entry (s2idle)\n\
             {exit} 07:00:00 host kernel: PM: suspend exit\n"
        );
        let report = report(&log);
        let length = report.cycles[0].durations.whole_us("entry_to_exit");
        (length, report.warnings.concat().contains("LC_ALL=C"))
    };
    assert_eq!(decode("Okt 31"), (Some(8 * 3_600_000_000), false));
    assert_eq!(decode("Nov 01"), (None, true));
}

#[test]
fn boots_show_in_markers_banners_and_ids() {
    let log = "-- Boot 0123 --\nx\n-- Reboot --\n[ 0.000000] Linux version 6.12.1\n\
               {\"MESSAGE\":\"a\",\"_BOOT_ID\":\"1\"}\n{\"MESSAGE\":[98],\"_BOOT_ID\":\"2\"}";
    assert_eq!(
        read(LogReader::default(), log.as_bytes(), 7).1,
        [1, 3, 4, 6]
    );
}

#[test]
fn boots_are_counted_alike_with_the_newest_line_first() {
    let boots = |lines: &[String]| -> Vec<_> {
        let boot = |cycle: &Cycle| cycle.timing.boot;
        report(&lines.join("\n")).cycles.iter().map(boot).collect()
    };
    let mut log = vec!["PM: suspend entry (deep)".into(), "-- Boot 1 --".into()];
    for second in 100..300 {
        log.push(format!("[{second}.000000] PM: suspend entry (s2idle)"));
        log.push(format!("[{second}.500000] PM: suspend exit"));
    }
    let oldest_first = boots(&log);
    assert!(oldest_first[0] < oldest_first[1] && oldest_first[1] == oldest_first[200]);
    log.reverse();
    assert_eq!(boots(&log), oldest_first);
}

#[test]
fn a_filter_keeps_line_numbers_and_skips_nothing_where_mail_has_wrapped() {
    let unwrapped = "long ".repeat(20);
    let log = format!(
        "a\nb\n[   92.451340] amd_pmc AMDI0005:00: Last suspend in deepest state for\n\
         612040918us\nc\n{unwrapped}\nd\ndeepest"
    );
    let (found, _) = read(
        LogReader::filtered(LogReader::needles(["deepest"]), 0),
        log.as_bytes(),
        1 << 20,
    );
    let found: Vec<_> = found
        .iter()
        .map(|l| (l.number, l.message.as_str()))
        .collect();
    let whole = "amd_pmc AMDI0005:00: Last suspend in deepest state for 612040918us";
    assert_eq!(found, [(3, whole), (5, "c"), (8, "deepest")]);
}

#[test]
fn the_end_of_a_piece_does_not_decide_whether_a_line_goes_on() {
    let start = "[   92.451340] amd_pmc AMDI0005:00: Last suspend in deepest state for";
    for (log, expected) in [
        (format!("{start}\n torn\0\0\x00612040918us\n"), 2),
        (format!("{start}\n> 612040918us\n"), 2),
        (format!("> {start}\n> 612040918us\n"), 1),
        (
            format!("<span>{start}</span>\n<span>612040918us</span>\n"),
            1,
        ),
    ] {
        for piece_len in [1, log.len()] {
            let mut reader = LogReader::default();
            reader.take_as_sent(true);
            let (found, _) = read(reader, log.as_bytes(), piece_len);
            assert_eq!(found.len(), expected, "{log:?} in pieces of {piece_len}");
        }
    }
}

#[test]
fn a_filter_passes_the_lines_that_are_no_messages() {
    for line in [
        "fail:0\n",
        "fail:7\r\n",
        "> fail:123\n",
        "fail: 2\n",
        "Oops#12 Part3\n",
        "Tue 2026-01-06 08:40:48.123456 UTC [s=0a;i=1b;b=2c;m=3d;t=4e;x=5f]\n",
        "\x1b[1mbold\n",
    ] {
        let mut lines = crate::read::lines::Lines::filtered(LogReader::needles([]), 0);
        let mut wanted = Vec::new();
        let mut take = |raw: crate::read::lines::RawLine| {
            wanted.push(raw.number);
            0
        };
        lines.push(format!("other\n{line}other\n").as_bytes(), &mut take);
        assert_eq!(wanted, [2], "{line}");
    }
}

#[test]
fn an_endless_line_is_cut_and_the_next_is_read() {
    let log = format!("{}\nnext", "x".repeat(1 << 20));
    let (found, _) = read(LogReader::default(), log.as_bytes(), 4096);
    assert_eq!(
        (found[0].message.len(), &*found[1].message),
        (16 << 10, "next")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn pieces_of_any_size_give_the_same_clean_lines(
        log in "(\\[ 1\\.5\\] |PM: |\n|\r|\x1b\\[1m|\x07|\u{9b}|é|x{30}| ){0,60}",
        piece in 1..40usize,
    ) {
        let filtered = |piece| read(LogReader::filtered(LogReader::needles(["PM: "]), 0), log.as_bytes(), piece);
        let whole = filtered(1 << 20);
        prop_assert!(whole.0.iter().all(|line| !line.message.contains(char::is_control)));
        prop_assert_eq!(filtered(piece), whole);
    }

    #[test]
    fn a_line_is_read_as_if_none_had_come_before(
        log in "((Jan 05 08:40:4[89]|2026-01-05T08:40:49\\+0100|\\[ 1\\.500000\\]) (a|b) \
                (kernel: |cron\\[7\\]: )(\\[ 2\\.000000\\] |\\[ T9\\] | |PM: |kernel: ){0,2}x?\n){1,30}",
    ) {
        let mut parser = super::prefix::LineParser::default();
        for text in log.lines() {
            prop_assert_eq!(parser.parse(1, text), super::Line::parse(1, text));
        }
    }
}
