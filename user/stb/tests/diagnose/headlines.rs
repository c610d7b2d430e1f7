// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a report says first, and which cycle it points to.

use stb::{fleet::digest::Digest, Report, Topic};

use crate::{of, ENTRY, EXIT};

const ABORT: &str = "xhci_hcd 0000:c1:00.3: PM: failed to suspend async: error -16";
const OOPS: &str = "BUG: kernel NULL pointer dereference, address: 0000000000000000";

/// Each headline's topic, and the rule of its finding.
fn topics(report: &Report) -> Vec<String> {
    let lines = report.headlines().into_iter();
    let words = lines.map(|line| match line.topic {
        Topic::Cycles { ids, .. } => format!("{ids:?} {}", line.finding.unwrap().rule),
        Topic::Finding(index) => report.findings[index].rule.clone(),
        Topic::Unproven(cycle) => format!("{} unproven", cycle.id),
    });
    words.collect()
}

#[test]
fn a_crash_comes_before_the_failures_and_like_failures_share_a_headline() {
    let report = of(&[ENTRY, ABORT, EXIT, ENTRY, ABORT, EXIT, ENTRY, EXIT, OOPS]);
    assert_eq!(topics(&report), ["crash", "[1, 2] device-suspend-failed"]);
}

#[test]
fn what_a_cause_states_gets_no_headline_of_its_own_even_from_a_digest() {
    let reset = "x86/amd: Previous system reset reason [0x00000002]: \
                 power button was pressed for 4 seconds";
    let report = of(&[ENTRY, "-- Reboot --", reset]);
    let expected = ["[1] never-resumed"];
    assert_eq!(report.findings.len(), 2);
    assert_eq!(topics(&report), expected);

    let (mut digest, mut stored) = (Digest::default(), Vec::new());
    digest.reports.push(("log".into(), report));
    digest.write(&mut stored).unwrap();
    let digest = Digest::parse(&stored, 1 << 20).unwrap();
    assert_eq!(topics(&digest.reports[0].1), expected);
}

#[test]
fn the_focus_is_a_failure_or_else_an_unfinished_cycle_or_else_the_last() {
    let focus = |lines: &[&str]| {
        let report = of(lines);
        (report.focus().unwrap().id, report.is_well())
    };
    let twice = [ENTRY, ABORT, EXIT, ENTRY, ABORT, EXIT, ENTRY];
    assert_eq!(focus(&twice), (2, false));
    assert_eq!(focus(&[ENTRY, EXIT, ENTRY]), (2, false));
    assert_eq!(focus(&[ENTRY, EXIT, ENTRY, EXIT]), (2, true));
}
