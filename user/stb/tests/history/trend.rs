// SPDX-License-Identifier: MIT OR Apache-2.0

//! The failure rate, and what changed.

use stb::{
    history::{changes, Tally, Trend},
    identity::Identity,
};

use crate::records;

fn trend(story: &str) -> Trend {
    Trend::of(&records(story), &[])
}

/// The last good sleep, the first bad one, and the kernel that came between them.
fn onset(story: &str) -> Option<(u64, u64, String)> {
    let onset = trend(story).onset?;
    let kernel = onset.changes.iter().map(|change| &*change.to).collect();
    Some((onset.last_good, onset.first_bad, kernel))
}

#[test]
fn only_sleeps_with_a_known_outcome_count() {
    assert_eq!(trend("gg?bpn").tally, Tally { failed: 1, of: 3 });
    assert_eq!(trend("?p").tally.rate(), None);
    assert_eq!(trend("").periods, []);
}

#[test]
fn failures_that_outlived_the_good_sleeps_do_not_raise_the_rate() {
    let pruned = trend("-h--h-gggb");
    assert_eq!(
        (pruned.whole_since, pruned.tally),
        (7, Tally { failed: 1, of: 4 })
    );
    // A damaged record is no sign of pruning.
    assert_eq!(Trend::of(&records("gg-gb"), &[3]).tally.of, 4);
}

#[test]
fn the_onset_is_that_of_the_latest_trouble() {
    assert_eq!(onset("gg 2 bb"), Some((2, 3, "2".into())));
    assert_eq!(onset("gg ?p 2 bb"), Some((2, 5, "2".into())));
    assert_eq!(onset("gg 2 dbb"), Some((2, 4, "2".into())));
    // It comes and goes.
    assert_eq!(onset("gg 2 bgbg"), Some((2, 3, "2".into())));
    assert_eq!(onset("gbg 2 bb"), Some((3, 4, "2".into())));
    assert_eq!(onset("gbggbb"), Some((4, 5, "".into())));
    // Kernel 3 had cured the older one.
    assert_eq!(onset("g 2 b 3 ggg 4 gb"), Some((6, 7, "".into())));
    assert_eq!(onset("g 2 bb 3 gg"), Some((1, 2, "2".into())));
    assert_eq!(onset("bbgg"), None);
    assert_eq!(onset("ggg"), None);
}

#[test]
fn a_rare_failure_shows_in_the_periods() {
    let periods = trend("gggg 2 ggbggb").periods;
    let rows = periods
        .iter()
        .map(|it| (it.first, it.last, it.tally.failed, it.changes.len()));
    assert_eq!(rows.collect::<Vec<_>>(), [(1, 4, 0, 0), (5, 10, 2, 1)]);
}

#[test]
fn a_version_that_was_not_read_is_no_change_and_hides_none() {
    let mut records = records("gggb");
    for (record, smu) in records
        .iter_mut()
        .zip([Some("1"), None, Some("1"), Some("2")])
    {
        record.identity.smu = smu.map(Into::into);
    }
    let starts = |records| {
        Trend::of(records, &[])
            .periods
            .iter()
            .map(|it| it.first)
            .collect::<Vec<_>>()
    };
    assert_eq!(starts(&records), [1, 4]);
    let mut unread = records.clone();
    unread[2].identity.smu = None;
    assert_eq!(starts(&unread), [1, 4]);
    assert_eq!(Trend::of(&unread, &[]).onset.unwrap().changes[0].from, "1");
}

#[test]
fn changes_leave_out_what_follows_from_another() {
    let identity = |kernel: &str, build: &str, line: &str| Identity {
        kernel: Some(kernel.into()),
        kernel_build: Some(build.into()),
        command_line: Some(line.into()),
        ..Identity::default()
    };
    let old = identity("7.2", "#1", "BOOT_IMAGE=/vmlinuz-7.2 ro quiet iommu=pt");
    let told = |new| {
        let changes = changes(&old, &new).into_iter();
        changes
            .map(|it| format!("{}: {} > {}", it.what, it.from, it.to))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        told(identity(
            "7.3",
            "#2",
            "BOOT_IMAGE=/vmlinuz-7.3 quiet ro iommu=pt"
        )),
        ["kernel: 7.2 > 7.3"]
    );
    assert_eq!(
        told(identity("7.2", "#2", "ro quiet iommu=off nosmt")),
        [
            "kernel_build: #1 > #2",
            "command_line: iommu=pt > iommu=off nosmt"
        ]
    );
}
