// SPDX-License-Identifier: MIT OR Apache-2.0

//! Which source stalled.
//!
//! When one source stalls, those that wait for it soon stop as well, so several have a step
//! outstanding. The one that stalled is the one whose step comes first in a good cycle.

use std::{cmp::Reverse, collections::BTreeMap};

use rustc_hash::FxHashMap;

use super::{run::source_of, vocabulary::Vocabulary, Run};
use crate::model::{divergence::Stall, entry::may_have_restarted};

/// How many of a source's last steps fix its place in a good cycle, where a code occurs twice.
const CONTEXT: usize = 8;

/// A source's required steps in one good cycle: each code, and its place among all the sources'.
type Path = Vec<(u32, usize)>;

#[derive(Debug)]
pub(super) struct Paths {
    pub cycles: usize,
    /// For each source, its path through each good cycle.
    by_source: BTreeMap<usize, Vec<Path>>,
}

impl Paths {
    pub fn learn(vocabulary: &Vocabulary, runs: &[Run<'_>]) -> Self {
        let mut by_source = BTreeMap::<usize, Vec<Path>>::new();
        for (cycle, &run) in runs.iter().enumerate() {
            for step in vocabulary.steps(run).filter(|step| step.required) {
                let paths = by_source.entry(source_of(step.code));
                let paths = paths.or_insert_with(|| vec![vec![]; runs.len()]);
                paths[cycle].push((step.code, step.offset));
            }
        }
        Self {
            cycles: runs.len(),
            by_source,
        }
    }

    pub fn stall(&self, vocabulary: &Vocabulary, run: Run<'_>) -> Option<Stall> {
        let run = before_reset(vocabulary, run);
        let mut histories = FxHashMap::<usize, Vec<u32>>::default();
        for step in vocabulary.steps(run).filter(|step| step.required) {
            let history = histories.entry(source_of(step.code)).or_default();
            history.push(step.code);
        }

        // Each good cycle votes for the outstanding step that it has first.
        let mut first = vec![None::<(usize, u32)>; self.cycles];
        let mut followed = BTreeMap::<u32, usize>::new();
        for (source, paths) in &self.by_source {
            let history = histories.get(source).map_or(&[][..], Vec::as_slice);
            for (path, first) in paths.iter().zip(&mut first) {
                if let Some((code, place)) = next_step(path, history) {
                    *followed.entry(code).or_default() += 1;
                    *first = Some(first.map_or((place, code), |it| it.min((place, code))));
                }
            }
        }
        let votes = |code| first.iter().flatten().filter(|it| it.1 == code).count();
        followed.retain(|_, cycles| *cycles * 2 > self.cycles);
        let (expected_code, followed) = followed.into_iter().max_by_key(|it| votes(it.0))?;

        let telling = |&code: &u32| vocabulary.knows(code) || vocabulary.is_surprise(code);
        let own = |code: &u32| source_of(*code) == source_of(expected_code) && telling(code);
        let last = run.codes.iter().rposition(own);
        let last = last.or_else(|| run.codes.iter().rposition(telling))?;
        Some(Stall {
            last_index: run.first_index + last,
            last_code: run.codes[last],
            expected_code,
            followed,
        })
    }
}

/// The step of `path` that follows the place where `history` fits it best.
fn next_step(path: &Path, history: &[u32]) -> Option<(u32, usize)> {
    let Some(&last) = history.last() else {
        return path.first().copied();
    };
    let ends = (1..=path.len()).filter(|&end| path[end - 1].0 == last);
    let end = ends.max_by_key(|&end| {
        let backwards = path[..end].iter().rev().zip(history.iter().rev());
        let shared = backwards.take_while(|(step, code)| step.0 == **code);
        let shared = shared.take(CONTEXT).count();
        (shared, Reverse(end.abs_diff(history.len())))
    })?;
    path.get(end).copied()
}

/// `run` without the next boot, which shows as a clock that falls to a code of no good cycle.
fn before_reset<'a>(vocabulary: &Vocabulary, run: Run<'a>) -> Run<'a> {
    let Some(ticks) = run.ticks else { return run };
    let reset = (1..run.codes.len()).find(|&at| {
        may_have_restarted(ticks[at - 1], ticks[at]) && !vocabulary.is_familiar(run.codes[at])
    });
    let len = reset.unwrap_or(run.codes.len());
    Run {
        codes: &run.codes[..len],
        ticks: Some(&ticks[..len]),
        ..run
    }
}
