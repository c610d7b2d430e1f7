// SPDX-License-Identifier: MIT OR Apache-2.0

//! Puts the trace's cycles on the kernel log's clock.

use std::collections::HashMap;

use super::sleep::Sleep;
use super::Source;
use crate::abi::{Anchor, Moment};
use crate::cycles::{Cycle, CycleKind, Marks, Outcome};
use crate::kernel::{Clock, Side, Stamp};
use crate::steps::anchor_parts;
use crate::{Basis, Duration, Kind, Timeline};

struct Noted {
    moment: Moment,
    anchor: Anchor,
    entry: Option<usize>,
}

/// The trace's cycles or, if the driver was passive and there is no trace, the anchors' own.
pub(super) fn place(cycles: Vec<Cycle>, timeline: &Timeline) -> Vec<Sleep> {
    let pins = timeline.clock.pins.iter();
    // In a long recording, codes come round.
    let key = |anchor: Anchor| (anchor.code, anchor.monotonic_ns);
    let entries: HashMap<_, _> = pins.map(|pin| (key(pin.kernel), pin.index)).collect();
    let noted: Vec<_> = (timeline.anchors.iter())
        .filter_map(|&anchor| {
            let (moment, _) = anchor_parts(anchor.code)?;
            let in_cycle = !matches!(moment, Moment::Load | Moment::Snapshot);
            in_cycle.then_some(Noted {
                moment,
                anchor,
                entry: entries.get(&key(anchor)).copied(),
            })
        })
        .collect();
    let groups = noted.chunk_by(|a, b| !ends(a.moment) && !begins(b.moment));
    if let (Some(origin), true) = (&timeline.origin, timeline.codes.is_empty()) {
        return groups.map(|group| alone(group, &origin.part)).collect();
    }

    // An anchor lies beside Linux's code for the same moment, which is the one in `marks`.
    let step_of = |entry: usize| {
        let steps = &timeline.steps;
        let step = steps.get(steps.partition_point(|step| step.last < entry))?;
        (step.first <= entry).then_some(step.index)
    };
    let mut by_step = HashMap::new();
    for group in groups {
        by_step.extend(
            group
                .iter()
                .filter_map(|n| Some((step_of(n.entry?)?, group))),
        );
    }
    let place = |cycle: Cycle| {
        let Marks {
            begin,
            prepare,
            first_check,
            restore,
            end,
            ..
        } = cycle.marks;
        let mut marks = [begin, prepare, first_check, restore, end]
            .into_iter()
            .flatten();
        let group = marks.find_map(|index| by_step.get(&index).copied());
        timed(cycle, group.unwrap_or_default())
    };
    cycles.into_iter().map(place).collect()
}

fn begins(moment: Moment) -> bool {
    matches!(moment, Moment::SuspendBegin | Moment::HibernateBegin)
}

fn ends(moment: Moment) -> bool {
    matches!(moment, Moment::SuspendEnd | Moment::HibernateEnd)
}

fn first(group: &[Noted], moment: Moment) -> Option<Anchor> {
    let found = group.iter().find(|noted| noted.moment == moment);
    found.map(|noted| noted.anchor)
}

fn timed(cycle: Cycle, group: &[Noted]) -> Sleep {
    let stamp = |noted: &Noted| Stamp {
        clock: Clock::Kernel,
        us: noted.anchor.log_ns / 1000,
        resolution_us: 1,
    };
    let log_us = |moment| first(group, moment).map(|anchor| anchor.log_ns / 1000);
    Sleep {
        cycle,
        start: group.first().map(stamp),
        end: group.last().map(stamp),
        entered: group.first().is_some_and(|noted| begins(noted.moment)),
        exited: group.last().is_some_and(|noted| ends(noted.moment)),
        down_us: log_us(Moment::Check),
        up_us: log_us(Moment::Restore),
        ..Sleep::default()
    }
}

fn alone(group: &[Noted], part: &str) -> Sleep {
    use Moment::*;
    let has = |moments: &[Moment]| group.iter().any(|noted| moments.contains(&noted.moment));
    let mut cycle = Cycle {
        complete: has(&[SuspendBegin, HibernateBegin]) && has(&[SuspendEnd, HibernateEnd]),
        kind: match (
            has(&[Prepare, Check, Restore]),
            has(&[HibernateBegin, HibernateEnd]),
        ) {
            (true, _) => CycleKind::S2idle,
            (false, true) => CycleKind::Hibernate,
            (false, false) => CycleKind::Suspend,
        },
        sources: vec![Source {
            part: part.to_owned(),
            kind: Kind::Snapshot,
            lines: None,
            joined_by: None,
        }],
        ..Cycle::default()
    };
    if has(&[SuspendEnd, HibernateEnd]) {
        cycle.outcome = Outcome::Resumed;
    }
    for (name, from, to, basis) in [
        (Side::Suspend.name(), SuspendBegin, Check, Basis::Monotonic),
        ("prepare_to_check", Prepare, Check, Basis::Monotonic),
        ("check_to_restore", Check, Restore, Basis::Boottime),
        (Side::Resume.name(), Restore, SuspendEnd, Basis::Monotonic),
    ] {
        let ns = |moment| {
            first(group, moment).map(|anchor| match basis {
                Basis::Boottime => anchor.boottime_ns,
                _ => anchor.monotonic_ns,
            })
        };
        if let Some(ns) = ns(from).and_then(|from| ns(to)?.checked_sub(from)) {
            let duration = Duration::from_us(ns as f64 / 1e3, basis);
            cycle.durations.set(name, duration);
        }
    }
    timed(cycle, group)
}
