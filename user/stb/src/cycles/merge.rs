// SPDX-License-Identifier: MIT OR Apache-2.0

//! Adds one source's cycle to another's.

use super::{durations::keep_best, Cycle, CycleKind, JoinedBy};
use crate::{
    abi::{Anchor, Moment},
    model::{Basis, Duration, Measure, Point, Span, Stamp, Timing},
    read::trace::steps::anchor_parts,
};

/// Takes from `other` whatever it knows better.
pub(super) fn absorb(cycle: &mut Cycle, mut other: Cycle, joined_by: JoinedBy, anchors: &[Anchor]) {
    let mut spans = std::mem::take(&mut other.durations.0);
    if joined_by == JoinedBy::Clock {
        for measure in [Measure::Suspend, Measure::Resume] {
            spans.extend(from_log_to_anchor(measure, cycle, &other, anchors));
        }
    }
    keep_best(&mut cycle.durations, spans);
    if cycle.kind == CycleKind::Suspend {
        cycle.kind = other.kind;
    }
    cycle.conclude(other.outcome);
    cycle.is_dry_run |= other.is_dry_run;
    cycle.complete |= other.complete && cycle.first_index.is_none();
    if other.devices.len() > cycle.devices.len() {
        cycle.devices = other.devices;
    }
    if let Some(first) = other.sources.first_mut() {
        first.joined_by = Some(joined_by);
    }
    cycle.sources.append(&mut other.sources);
    // Stamps from the log's own clock are the ones that anchors can be matched with.
    let rank = |it: Timing| (it.start.is_some_and(Stamp::is_kernels), it.from_log);
    if rank(other.timing) > rank(cycle.timing) {
        cycle.timing = other.timing;
    }
}

/// The driver's first anchor comes after the sync, and the log may have no line at the sleep.
fn from_log_to_anchor(
    measure: Measure,
    anchored: &Cycle,
    logged: &Cycle,
    anchors: &[Anchor],
) -> Option<Span> {
    let timing = Some(logged.timing).filter(|timing| timing.from_log)?;
    let (source, account) = logged.accounts().find(|(_, it)| it.timing == timing)?;
    let anchor = |moment: Moment, entry: Option<usize>| {
        let is_it = |&at: &usize| anchor_parts(anchors[at].code).is_some_and(|it| it.0 == moment);
        let at = anchored.anchors.clone().find(is_it)?;
        let point = entry.map_or(Point::Anchor(at), Point::Entry);
        Some((anchors[at].log_ns / 1000, point))
    };
    let line = |stamp: Option<Stamp>, line| Some((stamp?.us, Point::line(&source.part, line)));
    let (from, to) = if measure == Measure::Suspend {
        let entry = line(timing.start.filter(|_| timing.entered), account.first_line)?;
        (entry, anchor(Moment::Check, anchored.marks.first_check)?)
    } else {
        let exit = line(timing.end.filter(|_| timing.exited), account.last_line)?;
        (anchor(Moment::Restore, anchored.marks.restore)?, exit)
    };
    Some(Span {
        measure,
        length: Duration::from_us(to.0.checked_sub(from.0)? as f64, Basis::LogAndAnchors),
        ends: Some(Box::new([from.1, to.1])),
    })
}
