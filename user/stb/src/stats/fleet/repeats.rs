// SPDX-License-Identifier: MIT OR Apache-2.0

//! Counts a sleep once, however many reports hold it.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use crate::{
    model::{Cycle, Id, Outcome},
    Report,
};

/// What was left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Repeats {
    /// The places of the reports that are copies of another, in order. They are left empty.
    pub copies: Vec<usize>,
    /// How many cycles were taken out, those of the copies among them.
    pub cycles: usize,
}

/// Leaves each sleep in the report that knows most of it, or else in the first. The reports must
/// be [identified](Report::identify).
pub fn count_once(reports: &mut [&mut Report]) -> Repeats {
    let (mut repeats, mut seen) = (Repeats::default(), HashSet::new());
    // Of two copies, one that was made from the evidence stays before a bare record or a digest's.
    let mut order = Vec::from_iter(0..reports.len());
    order.sort_by_key(|&it| reports[it].cycles.iter().all(|it| it.sources.is_empty()));
    for place in order {
        let report = &mut reports[place];
        // Two machines can print the same few lines, if those have no stamps.
        let is_unique = report.cycles.iter().any(|it| it.sleep.is_some()) || has_boot_id(report);
        if report.id.is_some_and(|id| is_unique && !seen.insert(id)) {
            repeats.copies.push(place);
            repeats.cycles += report.cycles.len();
            (report.cycles, report.findings) = (Vec::new(), Vec::new());
        }
    }

    repeats.copies.sort_unstable();
    separate_look_alikes(reports);

    // An outcome that takes precedence rests on more evidence.
    let tags = |it: &&mut Report| it.identity.as_ref().map_or(0, |it| it.tags.len());
    let tags = Vec::from_iter(reports.iter().map(tags));
    let rank = |cycle: &Cycle, place: usize| {
        let knowledge = (cycle.sources.len(), tags[place]);
        (cycle.outcome, Reverse(knowledge), place)
    };
    let mut best = HashMap::new();
    for (place, report) in reports.iter().enumerate() {
        for (sleep, cycle) in report.cycles.iter().filter_map(|it| Some((it.sleep?, it))) {
            let own = rank(cycle, place);
            let known = best.entry(sleep).or_insert(own);
            *known = own.min(*known);
        }
    }
    for (place, report) in reports.iter_mut().enumerate() {
        repeats.cycles += report.cycles.len();
        report.keep_cycles(|cycle| cycle.sleep.is_none_or(|it| best[&it] == rank(cycle, place)));
        repeats.cycles -= report.cycles.len();
    }
    repeats
}

fn has_boot_id(report: &Report) -> bool {
    let identity = report.identity.as_ref();
    identity.is_some_and(|it| it.boot_id.is_some())
}

/// Without a boot's id, two reports that share a sleep must also agree on the sleeps around it.
/// One that does not is another machine's, and its sleeps get ids of their own.
fn separate_look_alikes(reports: &mut [&mut Report]) {
    let mut firsts = HashMap::<Id, (usize, usize)>::new();
    for place in 0..reports.len() {
        let report = &*reports[place];
        if has_boot_id(report) {
            continue;
        }
        let mut sleeps = report.cycles.iter().enumerate();
        let shared = sleeps.find_map(|(at, it)| Some((at, *firsts.get(&it.sleep?)?)));
        let is_other = shared.is_some_and(|(at, (other, theirs))| {
            let before = at.min(theirs);
            let ours = report.cycles[at - before..].iter();
            ours.zip(&reports[other].cycles[theirs - before..])
                .any(differ)
        });
        let own = report.id.unwrap_or(Id::of([place.to_le_bytes()]));
        for (at, cycle) in reports[place].cycles.iter_mut().enumerate() {
            if let Some(sleep) = &mut cycle.sleep {
                if is_other {
                    *sleep = Id::of([own, *sleep].map(Id::to_bytes));
                }
                firsts.entry(*sleep).or_insert((place, at));
            }
        }
    }
}

/// A cycle that is cut off by the start or the end of its log may be any.
fn differ((a, b): (&Cycle, &Cycle)) -> bool {
    let is_whole = |it: &Cycle| it.complete || it.outcome == Outcome::NeverResumed;
    a.sleep != b.sleep && is_whole(a) && is_whole(b)
}
