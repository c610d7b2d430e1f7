// SPDX-License-Identifier: MIT OR Apache-2.0

//! Gives each record of a stall to the cycle that it is about, and to no other.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{
    model::{Cycle, CycleKind, JoinedBy, Observation, Outcome, Source, Tag, Unrecorded},
    read::stall::{Place, Recorded, Stalls},
    Kind, Timeline,
};

/// A record whose sleep no other source has becomes a cycle of its own.
pub(crate) fn attach(
    cycles: &mut Vec<Cycle>,
    mut stalls: Stalls,
    observation: Option<Observation>,
    timeline: &Timeline,
    warnings: &mut Vec<String>,
) {
    // The place of each cycle, by a log and its first line there.
    let mut by_line = FxHashMap::default();
    if !stalls.records.is_empty() || !stalls.sleeps.is_empty() {
        for (at, cycle) in cycles.iter().enumerate() {
            for (source, account) in cycle.accounts() {
                by_line.insert((source.part.clone(), account.first_line), at);
            }
        }
    }
    let is_observed = |cycle: &Cycle| cycle.sources.iter().any(|it| it.kind == Kind::Observation);
    let observed = observation.and_then(|observation| match observation {
        Observation::NewBoot { watch, .. } => Some((cycles.iter().position(is_observed)?, watch)),
        Observation::Returned { .. } => None,
    });

    for sleep in stalls.sleeps.drain(..) {
        let at = by_line.get(&(sleep.part, sleep.first_line));
        if let Some((&at, unrecorded)) = at.zip(sleep.unrecorded) {
            cycles[at].unrecorded = Some(unrecorded.into());
        }
    }
    // The hook asked the kernel itself, just before the sleep.
    if let Some((at, watch)) = observed.filter(|(_, watch)| !watch.is_empty()) {
        let logged = cycles[at].unrecorded.take().map(|it| it.hash_matches);
        cycles[at].unrecorded = Some(Box::new(Unrecorded {
            watch,
            citation: Some(Observation::citation()),
            is_searched: false,
            hash_matches: logged.unwrap_or(stalls.loose_hash_matches),
        }));
    }
    for unrecorded in cycles.iter_mut().flat_map(|it| &mut it.unrecorded) {
        unrecorded.is_searched = stalls.is_searched;
    }

    // For each cycle that no log places: its own place, and that of the cycle which it comes before.
    let (count, mut moves) = (cycles.len(), FxHashMap::default());
    for recorded in stalls.records {
        let at_line = |part: &Arc<str>, line: &u64| by_line.get(&(part.clone(), *line)).copied();
        let logged = match &recorded.place {
            Place::At(part, line) => at_line(part, line),
            _ => None,
        };
        let by_hook = observed.filter(|(_, watch)| recorded.stall.follows(watch));
        let known = logged.map(|at| (at, JoinedBy::Tag));
        let known = known.or(by_hook.map(|(at, _)| (at, JoinedBy::Hook)));
        let is_placed = known.is_some();
        let known = known.or_else(|| Some((traced(cycles, &recorded, timeline)?, JoinedBy::Tag)));
        let at = known.map_or(cycles.len(), |it| it.0);
        if known.is_none() {
            cycles.push(Cycle {
                id: at + 1,
                kind: CycleKind::Suspend,
                outcome: Outcome::Resumed,
                ..Cycle::default()
            });
        }
        // A longer trace has its own order.
        if !is_placed && (known.is_none() || timeline.is_end_of_stall()) {
            let next = match &recorded.place {
                Place::Before(part, line) => at_line(part, line),
                Place::At(..) | Place::Last => None,
                Place::Unknown => {
                    let why = "nothing here names its boot, so its sleep is listed by itself";
                    let has_others = count > usize::from(known.is_some());
                    warnings.extend(has_others.then(|| format!("{}: {why}", recorded.stall.part)));
                    Some(0)
                }
            };
            moves.insert(at, next.unwrap_or(count));
        }
        give(&mut cycles[at], recorded, known.map(|it| it.1));
    }
    if !moves.is_empty() {
        let mut placed = Vec::from_iter(cycles.drain(..).enumerate());
        placed.sort_by_key(|(at, _)| moves.get(at).map_or((*at, true), |&next| (next, false)));
        cycles.extend(placed.into_iter().map(|(_, cycle)| cycle));
    }
    // A trace's cycles are numbered first, but a record's few entries do not make its sleep the first.
    if timeline.is_end_of_stall() {
        (1..).zip(cycles).for_each(|(id, cycle)| cycle.id = id);
    }
}

/// The dead boot's cycle that begins with the record's anchor, or that its own entries make.
fn traced(cycles: &[Cycle], recorded: &Recorded, timeline: &Timeline) -> Option<usize> {
    let (trace, boot) = (recorded.trace.as_ref()?, timeline.previous_boot.as_ref()?);
    boot.boot_tag
        .filter(|tag| tag.shares_boot_with(Tag(trace.header.boot_tag)))?;
    let is_own = boot.part.as_deref() == Some(&recorded.stall.part);
    let is_dead = |index| boot.entries.contains(&index);
    cycles.iter().rposition(|cycle| {
        let begin = cycle.marks.begin.map(|index| timeline.codes[index]);
        cycle.first_index.is_some_and(is_dead) && (is_own || begin == Some(trace.anchor))
    })
}

/// The driver deletes the record of a stall that ends. So this one never did, whatever the
/// cycle's last lines suggest, unless a hibernation's image has since put the boot back.
fn give(cycle: &mut Cycle, recorded: Recorded, joined_by: Option<JoinedBy>) {
    let stall = recorded.stall;
    let has_exited = cycle.accounts().any(|(_, account)| account.timing.exited);
    if !has_exited && !recorded.is_outlived {
        (cycle.outcome, cycle.complete) = (Outcome::NeverResumed, false);
        cycle.observed = None;
    }
    if stall.is_hibernation {
        cycle.kind = CycleKind::Hibernate;
    }
    // The firmware was waiting for the kernel, and so is no lead.
    if stall.callback.is_some() {
        cycle.divergence = None;
    }
    let source = Source::new(&stall.part, Kind::StallRecord, joined_by);
    cycle.sources.push(source);
    (cycle.stall, cycle.unrecorded) = (Some(stall.into()), None);
}
