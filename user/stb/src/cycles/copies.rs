// SPDX-License-Identifier: MIT OR Apache-2.0

//! Finds the cycles that two logs of one boot both tell of, although they share no clock.

use std::collections::BTreeMap;

use super::{matching::Pairs, Cycle, JoinedBy, Outcome};
use crate::model::{stamp::SECOND, Basis, StampClock};

/// Dates count in seconds, and a logger reads a line a little late.
const SLACK_US: u64 = 2 * SECOND;
/// More places than this cannot be told apart, and would make the search quadratic.
const MAX_PLACES: usize = 256;
/// A file that changes its clock more often is one log, in which the lines' forms are mixed.
const MAX_SECTIONS: usize = 4;

fn clock(cycle: &Cycle) -> Option<StampClock> {
    cycle.timing.start.map(|stamp| stamp.clock)
}

/// Cuts a file's cycles where their clock changes. A post may quote `dmesg` and the journal.
pub(super) fn sections(mut cycles: Vec<Cycle>) -> Vec<Vec<Cycle>> {
    let changes = (1..cycles.len()).filter(|&at| clock(&cycles[at - 1]) != clock(&cycles[at]));
    let changes: Vec<_> = changes.collect();
    let mut sections = Vec::new();
    if changes.len() < MAX_SECTIONS {
        sections.extend(changes.iter().rev().map(|&at| cycles.split_off(at)));
    }
    sections.push(cycles);
    sections.reverse();
    sections
}

/// Pairs what a log of errors alone keeps of a cycle with the whole one that fails in those words.
pub(super) fn pair_fragments(base: &[Cycle], others: &[Cycle], pairs: &mut Pairs) {
    let failure = |cycle: &Cycle| {
        let mut accounts = cycle.accounts();
        let line = accounts.find_map(|(_, it)| it.proof.decisive.as_ref())?;
        Some((cycle.outcome, line.text.clone()))
    };
    let is_fragment = |cycle: &Cycle| !cycle.timing.entered && !cycle.timing.exited;
    if base.is_empty() || !others.iter().all(is_fragment) {
        return;
    }
    // For each failure, where it lies in the base and among the others.
    let mut places = BTreeMap::<_, [Vec<usize>; 2]>::new();
    for (side, cycles) in [base, others].into_iter().enumerate() {
        for (at, cycle) in cycles.iter().enumerate() {
            if let Some(failure) = failure(cycle).filter(|_| side == 1 || !is_fragment(cycle)) {
                places.entry(failure).or_default()[side].push(at);
            }
        }
    }
    for [ours, theirs] in places.into_values() {
        // Equal failures in one boot merge into one fragment, so match from the newest back.
        for (&at, &other) in ours.iter().rev().zip(theirs.iter().rev()) {
            if clock(&base[at]) != clock(&others[other]) {
                pairs[other] = Some((at, JoinedBy::Figures));
            }
        }
    }
}

/// Lays the two lists side by side where they agree best, if that is in one place only.
pub(super) fn pair(base: &[Cycle], others: &[Cycle], pairs: &mut Pairs) {
    if base.is_empty() {
        return;
    }
    let later = (0..base.len()).map(|at| (at, 0));
    let earlier = (1..others.len()).map(|at| (0, at));
    let begins_alike =
        |&(ours, theirs): &(usize, usize)| equal_figures(&base[ours], &others[theirs]).is_some();
    let places = later.filter(begins_alike).take(MAX_PLACES);
    let places = places.chain(earlier.filter(begins_alike).take(MAX_PLACES));
    let scored = places.filter_map(|(ours, theirs)| {
        Some((agreements(&base[ours..], &others[theirs..])?, ours, theirs))
    });
    let mut scored: Vec<_> = scored.collect();
    scored.sort_unstable();
    let Some((best, ours, theirs)) = scored.pop() else {
        return;
    };
    // One figure is enough only if neither log has a cycle to spare.
    let is_one_to_one = base.len() == others.len() && ours == theirs;
    let needed = if is_one_to_one { 1 } else { 3 };
    if best >= needed && scored.last().is_none_or(|&(second, ..)| second < best) {
        for (at, pair) in (ours..base.len()).zip(&mut pairs[theirs..]) {
            *pair = Some((at, JoinedBy::Figures));
        }
    }
}

/// How many figures, and times awake between two cycles, are the same in both. `None` if any differs.
fn agreements(ours: &[Cycle], theirs: &[Cycle]) -> Option<usize> {
    let mut count = 0;
    for (a, b) in ours.iter().zip(theirs) {
        count += equal_figures(a, b)?;
    }
    for (a, b) in ours.windows(2).zip(theirs.windows(2)) {
        if let Some((a, b)) = awake_us(&a[0], &a[1]).zip(awake_us(&b[0], &b[1])) {
            count += (a.abs_diff(b) <= SLACK_US).then_some(1)?;
        }
    }
    Some(count)
}

/// How many figures the messages of both state. `None` if they cannot be the same messages.
fn equal_figures(a: &Cycle, b: &Cycle) -> Option<usize> {
    // The same clock would have shown it.
    let may_be_copy = a.timing.from_log && b.timing.from_log && (clock(a) != clock(b));
    let is_cut = |it: &Cycle| it.outcome == Outcome::Incomplete;
    if !may_be_copy || (a.outcome != b.outcome && !is_cut(a) && !is_cut(b)) || a.contradicts(b) {
        return None;
    }
    let mut count = 0;
    for (measure, ours) in a.durations.iter().filter(|(_, it)| it.basis == Basis::Log) {
        if let Some(theirs) = b.durations.get(measure).filter(|it| it.basis == Basis::Log) {
            count += (ours.us == theirs.us).then_some(1)?;
        }
    }
    Some(count)
}

/// No clock stops while the machine is awake.
fn awake_us(before: &Cycle, after: &Cycle) -> Option<u64> {
    let (before, after) = (before.timing, after.timing);
    let (from, to) = before.end.zip(after.start)?;
    let is_known = before.exited && after.entered && before.boot == after.boot;
    let is_timely = to.clock != StampClock::Report && u64::from(to.resolution_us) <= SECOND;
    to.since(from).filter(|_| is_known && is_timely)
}
