// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a trace adds to a cycle: the entries that bound it, and where it left the usual path.

use super::findings::{Evidence, Finding, Findings, Position};
use crate::cycles::Cycle;
use crate::Timeline;

fn entry(timeline: &Timeline, index: usize, what: &str) -> Option<Evidence> {
    Some(Evidence {
        part: timeline.part_of(index)?.to_owned(),
        position: Position::Index(index),
        text: format!("{:#010x}: {what}", timeline.codes.get(index)?),
    })
}

pub(super) fn evidence(cycle: &Cycle, timeline: &Timeline) -> Vec<Evidence> {
    let marks = cycle.marks;
    let mut moments = vec![
        (marks.begin, "the sleep begins"),
        (marks.prepare, "devices are suspended"),
        (marks.first_check, "Linux goes idle"),
        (marks.restore, "Linux is woken"),
        (marks.end, "tasks run again"),
    ];
    if moments.iter().all(|&(index, _)| index != cycle.last_index) {
        moments.push((cycle.last_index, "the cycle's last entry"));
    }
    let found = |(index, what): (Option<usize>, _)| entry(timeline, index?, what);
    moments.into_iter().filter_map(found).collect()
}

pub(super) fn lead(cycle: &Cycle, timeline: &Timeline, findings: &mut Findings) -> Option<Finding> {
    let divergence = cycle.divergence.as_ref()?;
    let stall = divergence.stall?;
    let fields = [
        ("expected", Some(format!("{:#010x}", stall.expected_code))),
        ("followed", Some(stall.followed.to_string())),
        ("cycles", Some(divergence.baseline_cycles.to_string())),
    ];
    let last = entry(timeline, stall.last_index, "the last code of its source");
    let subject = format!("{:#010x}", stall.last_code);
    let lines = last.into_iter().collect();
    findings.raise("trace-stalled", &subject, &fields, [cycle.id], lines)
}
