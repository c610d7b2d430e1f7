// SPDX-License-Identifier: MIT OR Apache-2.0

//! Counts a sleep once, however many reports hold it.

use std::{
    cmp::{Ordering, Reverse},
    collections::{HashMap, HashSet},
};

use crate::{
    model::{identity::Identity, Cycle, Id, Outcome},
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
    if !reports.iter().all(|it| has_boot_id(it)) {
        for (place, at, sleep) in same_by_stamps(reports) {
            reports[place].cycles[at].sleep = Some(sleep);
        }
        separate_look_alikes(reports);
    }

    // An outcome that takes precedence rests on more evidence, and so does an error such as a crash.
    let known = Vec::from_iter(reports.iter().map(|report| {
        let tags = report.identity.as_ref().map(|it| it.tags.len());
        (report.cycles_with_errors(), has_boot_id(report), tags)
    }));
    let rank = |cycle: &Cycle, place: usize| {
        let (with_errors, has_boot_id, tags) = &known[place];
        let of_sleep = (with_errors.contains(&cycle.id), cycle.complete);
        let knowledge = (of_sleep, *has_boot_id, cycle.sources.len(), *tags);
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
    let is_repeat = |cycle: &Cycle, place| {
        cycle
            .sleep
            .is_some_and(|it| best[&it] != rank(cycle, place))
    };
    let mut errors = HashSet::new();
    for (place, report) in reports.iter().enumerate() {
        errors.extend(report.errors_by_sleep(|it| !is_repeat(it, place)));
    }
    for (place, report) in reports.iter_mut().enumerate() {
        let (own, before) = (
            report.errors_by_sleep(|it| is_repeat(it, place)),
            report.cycles.len(),
        );
        report.drop_repeats(|it| is_repeat(it, place), &errors);
        errors.extend(own);
        repeats.cycles += before - report.cycles.len();
    }
    repeats
}

fn has_boot_id(report: &Report) -> bool {
    let identity = report.identity.as_ref();
    identity.is_some_and(|it| it.boot_id.is_some())
}

/// A sleep's id rests on its boot's id, or on its versions and both its ends. A bare log or a cut
/// one may lack those. Such a cycle is the sleep that has the same stamps and is better known, if
/// there is just one. Returns the place of its report, its place there, and that sleep.
fn same_by_stamps(reports: &[&mut Report]) -> Vec<(usize, usize, Id)> {
    let all = reports.iter().enumerate().flat_map(|(place, report)| {
        let cycles = report.cycles.iter().enumerate();
        cycles.map(move |(at, cycle)| (place, at, &**report, cycle))
    });
    let all = all.filter(|(.., cycle)| cycle.exact_ends != [None; 2]);
    let knowledge = |report: &Report, cycle: &Cycle| {
        let is_whole = !cycle.exact_ends.contains(&None);
        (is_whole, has_boot_id(report), report.identity.is_some())
    };
    // For some stamps, the best known cycle that has them, and whether it is the only such sleep.
    let mut best = HashMap::new();
    for (_, _, report, cycle) in all.clone() {
        let [start, end] = cycle.exact_ends;
        for stamps in [[start, end], [start, None], [None, end]] {
            let known = best.entry(stamps).or_insert((report, cycle, true));
            match knowledge(report, cycle).cmp(&knowledge(known.0, known.1)) {
                Ordering::Greater => *known = (report, cycle, true),
                Ordering::Equal => known.2 &= known.1.sleep == cycle.sleep,
                Ordering::Less => {}
            }
        }
    }
    let same = all.filter_map(|(place, at, report, cycle)| {
        let (other, theirs, is_only) = best[&cycle.exact_ends];
        let identities = report.identity_of(cycle).zip(other.identity_of(theirs));
        let is_same = is_only
            && knowledge(report, cycle) < knowledge(other, theirs)
            && !identities.is_some_and(|(ours, theirs)| contradict(ours, theirs));
        Some((place, at, theirs.sleep.filter(|_| is_same)?))
    });
    same.collect()
}

/// The model is left out, since a log does not show where the maker's name ends.
fn contradict(a: &Identity, b: &Identity) -> bool {
    let known = |it: &Identity| {
        let tags = it.tags_in_words();
        [&it.boot_id, &it.bios, &it.kernel, &tags].map(Clone::clone)
    };
    let mut pairs = known(a).into_iter().zip(known(b));
    pairs.any(|(a, b)| a.zip(b).is_some_and(|(a, b)| a != b))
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
