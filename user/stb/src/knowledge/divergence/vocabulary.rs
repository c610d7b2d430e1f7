// SPDX-License-Identifier: MIT OR Apache-2.0

//! Which codes are steps of a sequence, and which are noise.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{run::source_of, Run};
use crate::abi::{LINUX_CHECK, LINUX_PREPARE, LINUX_RESTORE};

/// A code in this share of the good cycles is required.
const REQUIRED_SHARE: f64 = 0.95;
/// Neighbouring codes of an orderly source keep their order this often; those of noise, half the time.
const ORDER_SHARE: f64 = 0.8;

/// An entry that belongs to its source's sequence.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    /// Its place in the run.
    pub offset: usize,
    pub code: u32,
    pub required: bool,
    /// Where its time starts: at the source's previous step or repeat of one, or else at 0.
    pub from: usize,
}

impl Step {
    /// Whether one of the silences that end at `wakes` lies in it.
    pub fn spans_any(self, wakes: &[usize]) -> bool {
        wakes
            .iter()
            .any(|&wake| self.from < wake && wake <= self.offset)
    }
}

#[derive(Debug)]
pub(super) struct Vocabulary {
    /// For each code of an orderly source that recurs, whether it is required.
    steps: FxHashMap<u32, bool>,
    /// Sources that wrote anything.
    seen: [bool; 256],
    /// Sources that keep to a sequence.
    orderly: [bool; 256],
    /// Sources that often write a code which no other cycle has: noise, or payload.
    writes_one_offs: [bool; 256],
}

impl Vocabulary {
    pub fn learn(runs: &[Run<'_>]) -> Self {
        let distinct: Vec<Vec<u32>> = runs.iter().map(|run| first_occurrences(run)).collect();
        let mut cycles_with = FxHashMap::<u32, usize>::default();
        for &code in distinct.iter().flatten() {
            *cycles_with.entry(code).or_default() += 1;
        }
        let required = |code: &u32| cycles_with[code] as f64 >= REQUIRED_SHARE * runs.len() as f64;

        let is_common = |code: &&u32| cycles_with[*code] * 2 > runs.len();
        let mut orders = BTreeMap::<usize, Vec<Vec<u32>>>::new();
        let mut with_one_offs = [0; 256];
        for (cycle, codes) in distinct.iter().enumerate() {
            for &code in codes.iter().filter(is_common) {
                let order = orders.entry(source_of(code));
                order.or_insert_with(|| vec![vec![]; runs.len()])[cycle].push(code);
            }
            let once = codes.iter().filter(|code| cycles_with[code] == 1);
            for source in once.map(|&code| source_of(code)).collect::<FxHashSet<_>>() {
                with_one_offs[source] += 1;
            }
        }

        let mut seen = [false; 256];
        for &code in cycles_with.keys() {
            seen[source_of(code)] = true;
        }
        let mut orderly = [false; 256];
        for (&source, orders) in &orders {
            orderly[source] = source == source_of(LINUX_PREPARE)
                || keeps_order(orders) && !is_repetitive(orders, runs);
        }
        let recurs = |&(&code, &cycles): &(&u32, &usize)| cycles > 1 && orderly[source_of(code)];
        let steps = cycles_with.iter().filter(recurs);
        Self {
            steps: steps.map(|(code, _)| (*code, required(code))).collect(),
            seen,
            orderly,
            writes_one_offs: with_one_offs.map(|cycles| cycles * 4 > runs.len()),
        }
    }

    /// The steps of `run`. A code that its source repeats, as when it polls, is one step.
    pub fn steps<'a>(&'a self, run: Run<'a>) -> impl Iterator<Item = Step> + 'a {
        let mut latest = [None::<u32>; 256];
        let entries = run.codes.iter().enumerate();
        entries.filter_map(move |(offset, &code)| {
            let source = source_of(code);
            let required = *self.orderly[source].then(|| self.steps.get(&code))??;
            let previous = latest[source].replace(offset as u32).map(|at| at as usize);
            let repeat = previous.is_some_and(|at| run.codes[at] == code);
            (!repeat).then_some(Step {
                offset,
                code,
                required,
                from: previous.unwrap_or(0),
            })
        })
    }

    /// Whether `code` is a step of some good cycles.
    pub fn knows(&self, code: u32) -> bool {
        self.steps.contains_key(&code)
    }

    /// Whether `code` would not be out of place in a good cycle, if only as noise.
    pub fn is_familiar(&self, code: u32) -> bool {
        self.seen[source_of(code)] && !self.is_surprise(code)
    }

    /// Whether `code` is new to a source that keeps to its sequence.
    pub fn is_surprise(&self, code: u32) -> bool {
        let source = source_of(code);
        self.orderly[source]
            && !self.writes_one_offs[source]
            && is_evidence(code)
            && !self.knows(code)
    }
}

/// Anchors, markers and reads share Linux's prefix, but say nothing of the way into sleep.
pub(crate) fn is_evidence(code: u32) -> bool {
    source_of(code) != source_of(LINUX_PREPARE)
        || matches!(code, LINUX_PREPARE | LINUX_CHECK | LINUX_RESTORE)
}

fn first_occurrences(run: &Run<'_>) -> Vec<u32> {
    let mut seen = FxHashSet::default();
    let is_first = |&code: &u32| is_evidence(code) && seen.insert(code);
    run.codes.iter().copied().filter(is_first).collect()
}

/// Whether a source's common codes first appear in much the same order in each cycle.
fn keeps_order(orders: &[Vec<u32>]) -> bool {
    let (mut kept, mut pairs, mut same_start) = (0, 0, 0);
    for [one, other] in orders.windows(2).map(|pair| [&pair[0], &pair[1]]) {
        let place: FxHashMap<u32, usize> = other.iter().copied().zip(0..).collect();
        let places = Vec::from_iter(one.iter().filter_map(|code| place.get(code).copied()));
        pairs += places.len().saturating_sub(1);
        kept += places.windows(2).filter(|pair| pair[0] < pair[1]).count();
        same_start += usize::from(places.first().is_some_and(|&place| place < 2));
    }
    // A free-running counter keeps its order too, but starts anywhere.
    kept as f64 >= ORDER_SHARE * pairs as f64 && same_start * 4 >= (orders.len() - 1) * 3
}

/// Whether a source says the same few things over and over. So few codes keep order by chance.
fn is_repetitive(orders: &[Vec<u32>], runs: &[Run<'_>]) -> bool {
    let repetitive = orders.iter().zip(runs).filter(|(order, run)| {
        let entries = || run.codes.iter().filter(|code| order.contains(code)).count();
        order.len() <= 4 && entries() > 2 * order.len()
    });
    repetitive.count() * 2 > runs.len()
}
