// SPDX-License-Identifier: MIT OR Apache-2.0

//! Decides which cycles of two sources are the same.

use std::collections::HashSet;

use super::{Cycle, JoinedBy};
use crate::model::{Phase, Stamp, StampClock, Timing};

/// How far apart two sources may put the same end of a cycle, apart from known phases.
const SLACK_US: f64 = 0.5e6;
/// Within this, their clocks are the same one; beyond it, a neighbouring cycle may fit as well.
const CLOSE_US: f64 = 30e3;
/// How far an excerpt's first or last line may lie from the cycle's.
const REACH_US: u64 = 30_000_000;
/// How far two measurements of one phase may differ and still identify it.
const SAME_PHASE_US: u64 = 500;
/// How long printing a message can add to a phase in ftrace.
const HELD_UP_US: u64 = 10_000;
/// More candidates than this cannot be told apart, and would make the search quadratic.
const MAX_CANDIDATES: usize = 256;

/// For each of the other cycles, the place of the one in the base that is the same.
pub(super) type Pairs = [Option<(usize, JoinedBy)>];

/// How well two cycles match, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    SameClock,
    Figures,
    NearClock,
}

/// Positions, sorted by a figure of the cycle at each.
struct Index(Vec<(u64, usize)>);

type Key = fn(&Cycle) -> Option<u64>;

impl Index {
    fn new(cycles: &[Cycle], key: Key) -> Self {
        let keyed = |(at, cycle)| Some((key(cycle)?, at));
        let mut keyed: Vec<_> = cycles.iter().enumerate().filter_map(keyed).collect();
        keyed.sort_unstable();
        Self(keyed)
    }

    fn near(&self, key: u64, reach: u64) -> impl Iterator<Item = usize> + '_ {
        let middle = self.0.partition_point(|&(known, _)| known < key);
        let around = self.0[middle.saturating_sub(MAX_CANDIDATES / 2)..].iter();
        let close = move |&&(known, _): &&(u64, usize)| known.abs_diff(key) <= reach;
        around.take(MAX_CANDIDATES).filter(close).map(|&(_, at)| at)
    }
}

/// Pairs cycles by their clocks or their figures.
pub(super) fn by_content(base: &[Cycle], others: &mut [Cycle]) -> Vec<Option<(usize, JoinedBy)>> {
    if base.is_empty() || others.is_empty() {
        return vec![None; others.len()];
    }
    let mut pairs = unique_pairs(base, others);
    // ftrace's clock can be offset from the log's. One cycle with equal figures shows how far.
    let offset = pairs.iter().zip(&*others).find_map(|(pair, other)| {
        let (at, _) = pair.filter(|&(_, joined_by)| joined_by == JoinedBy::Figures)?;
        let entry = |it: Timing| it.start.filter(|start| start.is_kernels() && it.entered);
        let (ours, theirs) = (entry(base[at].timing)?, entry(other.timing)?);
        Some(ours.us.wrapping_sub(theirs.us))
    });
    if let Some(offset) = offset {
        shift(others, offset);
        let shifted = unique_pairs(base, others);
        shift(others, offset.wrapping_neg());
        for pair in &mut pairs {
            *pair = pair.filter(|&(_, joined_by)| joined_by == JoinedBy::Figures);
        }
        let taken: HashSet<_> = pairs.iter().flatten().map(|&(at, _)| at).collect();
        for (pair, shifted) in pairs.iter_mut().zip(shifted) {
            *pair = pair.or(shifted.filter(|(at, _)| !taken.contains(at)));
        }
    }
    pairs
}

fn shift(cycles: &mut [Cycle], us: u64) {
    for Cycle { timing, .. } in cycles {
        for stamp in timing.start.iter_mut().chain(&mut timing.end) {
            stamp.us = stamp.us.wrapping_add(us);
        }
    }
}

/// The pairs in which each side has just one best candidate.
fn unique_pairs(base: &[Cycle], others: &[Cycle]) -> Vec<Option<(usize, JoinedBy)>> {
    let start: Key = |it| Some(it.timing.start?.us);
    let end: Key = |it| Some(it.timing.end?.us);
    let resume: Key = |it| Some(it.durations.us(Phase::Resume)? as u64);
    let keys = [(start, REACH_US), (end, REACH_US), (resume, HELD_UP_US)];
    let indexes = keys.map(|(key, _)| Index::new(base, key));
    let mut claims = vec![[0; 3]; base.len()];
    let mut pair = |other: &Cycle| {
        let mut near = Vec::new();
        for (index, (key, reach)) in indexes.iter().zip(keys) {
            if let Some(key) = key(other) {
                near.extend(index.near(key, reach));
            }
        }
        near.sort_unstable();
        near.dedup();
        let ranked = |&at: &usize| Some((fit(&base[at], other)?, at));
        let mut found: Vec<_> = near.iter().filter_map(ranked).collect();
        found.sort_unstable();
        let (rank, at) = *found.first()?;
        if found.get(1).is_some_and(|&(second, _)| second == rank) {
            return None;
        }
        claims[at][rank as usize] += 1;
        Some((at, rank))
    };
    let pairs: Vec<_> = others.iter().map(&mut pair).collect();
    let unique = |pair: Option<(usize, Fit)>| {
        let (at, fit) = pair?;
        let as_good: usize = claims[at][..=fit as usize].iter().sum();
        (as_good == 1).then_some(match fit {
            Fit::Figures => (at, JoinedBy::Figures),
            Fit::SameClock | Fit::NearClock => (at, JoinedBy::Clock),
        })
    };
    pairs.into_iter().map(unique).collect()
}

fn fit(a: &Cycle, b: &Cycle) -> Option<Fit> {
    let fit = match same_time(a, b, CLOSE_US) {
        Some(true) => Fit::SameClock,
        Some(false) if a.timing.from_log && b.timing.from_log => return None,
        // ftrace's clock can be offset from the log's, or another one.
        _ if same_figures(a, b) => Fit::Figures,
        _ => same_time(a, b, SLACK_US)?.then_some(Fit::NearClock)?,
    };
    (!a.contradicts(b)).then_some(fit)
}

/// `None` if they share no clock.
fn same_time(a: &Cycle, b: &Cycle, slack_us: f64) -> Option<bool> {
    let starts = a.timing.start.zip(b.timing.start)?;
    let ends = a.timing.end.zip(b.timing.end)?;
    let is_copy = a.timing.from_log && b.timing.from_log;
    let shared = |(x, y): (Stamp, Stamp)| {
        if is_copy {
            x.clock == y.clock && x.resolution_us == y.resolution_us
        } else {
            x.is_kernels() && y.is_kernels()
        }
    };
    // A kernel without printk.time, or a paste, can stamp every line alike.
    let is_blank = ends.0.us == 0 || ends.1.us == 0;
    if !shared(starts) || !shared(ends) || is_blank || starts.0.clock == StampClock::Report {
        return None;
    }
    let agree = |(x, y): (Stamp, Stamp), between: &[Phase]| {
        let longer = |phase: &Phase| a.durations.us(*phase).or(b.durations.us(*phase));
        let slack = slack_us + between.iter().filter_map(longer).sum::<f64>();
        x.us == y.us || (!is_copy && x.us.abs_diff(y.us) as f64 <= slack)
    };
    let overlap = starts.0.us <= ends.1.us && starts.1.us <= ends.0.us;
    Some(
        overlap
            && (!(a.timing.entered && b.timing.entered)
                || agree(starts, &[Phase::Sync, Phase::SuspendNotifiers]))
            && (!(a.timing.exited && b.timing.exited) || agree(ends, &[Phase::ResumeNotifiers])),
    )
}

fn same_figures(a: &Cycle, b: &Cycle) -> bool {
    let within = |(x, y): (f64, f64), us: u64| (x - y).abs() <= us as f64;
    // Short phases are much the same in every cycle.
    let is_telling = |&both: &(f64, f64)| both.0 >= 10e3 && within(both, SAME_PHASE_US);
    a.shared_phases(b).filter(is_telling).count() >= 2
        && a.shared_phases(b).all(|both| within(both, HELD_UP_US))
}

/// Pairs a trace's cycles with the kernel's in order, if their numbers leave no other way.
pub(super) fn by_order(traced: &[Cycle], others: &[Cycle], pairs: &mut Pairs) {
    // With the driver, every attempt is in the trace; without, only those that `amd_pmc` saw.
    let driver_saw_all = traced.iter().all(|cycle| cycle.marks.begin.is_some());
    if !(driver_saw_all && pair_in_order(traced, others, pairs, |_| true)) {
        pair_in_order(traced, others, pairs, Cycle::reached_firmware);
    }
}

/// Pairs all the `wanted` cycles, or none. Returns whether it did.
fn pair_in_order(
    traced: &[Cycle],
    others: &[Cycle],
    pairs: &mut Pairs,
    wanted: fn(&Cycle) -> bool,
) -> bool {
    let choose = |all: &[Cycle]| Vec::from_iter((0..all.len()).filter(|&at| wanted(&all[at])));
    let (ours, theirs) = (choose(traced), choose(others));
    let mut taken = vec![false; traced.len()];
    for &(at, _) in pairs.iter().flatten() {
        taken[at] = true;
    }
    let fits = |(&at, &other): (&usize, &usize)| match pairs[other] {
        Some((paired, _)) => paired == at,
        None => {
            let (a, b) = (&traced[at], &others[other]);
            !taken[at] && same_time(a, b, SLACK_US).is_none() && !a.contradicts(b)
        }
    };
    let all_fit = ours.len() == theirs.len() && ours.iter().zip(&theirs).all(fits);
    if all_fit {
        for (at, other) in ours.into_iter().zip(theirs) {
            pairs[other].get_or_insert((at, JoinedBy::Order));
        }
    }
    all_fit
}
