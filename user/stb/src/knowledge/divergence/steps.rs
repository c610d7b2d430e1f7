// SPDX-License-Identifier: MIT OR Apache-2.0

//! Where a cycle parts from good ones, by all that it shows: entries, phases, callbacks and lines.

use rustc_hash::FxHashSet;

/// What a step says of its cycle. The gravest sorts last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trouble {
    None,
    /// It reports a failure, or is at the level of a warning.
    Reported,
    /// A warning of the diagnosis quotes it.
    Warning,
    /// An error of the diagnosis quotes it, or it is one by itself.
    Error,
}

/// One thing that happened in a cycle, or before the next.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    /// Identifies the step: it has this key in every cycle.
    pub key: u64,
    pub trouble: Trouble,
}

/// A cycle's steps, in order.
#[derive(Debug)]
pub(crate) struct Steps {
    list: Vec<Step>,
    keys: FxHashSet<u64>,
}

/// The stall or the slow step that [`super::Baseline`] has found among a cycle's entries.
#[derive(Clone, Copy)]
pub(crate) struct Traced {
    /// The place of the last step before it.
    pub last: usize,
    /// The key of the step that came late, or never.
    pub expected: u64,
    pub is_stall: bool,
}

/// How a cycle differs from the good ones. Places are those among its own steps.
#[derive(Clone, Copy)]
pub(crate) enum Parting {
    Traced(Traced),
    /// No good cycle has the trouble at this place.
    Extra(usize),
    /// Every good cycle has the step with this key, after the one at `last`.
    Missing {
        last: usize,
        expected: u64,
    },
}

impl Steps {
    pub fn new(list: Vec<Step>) -> Self {
        let keys = list.iter().map(|step| step.key).collect();
        Self { list, keys }
    }

    /// The gravest difference from `good`, of which the first gives the order of steps.
    /// `would_show` says whether the input would show the step at that place of the first, had this
    /// cycle taken it.
    pub fn parting(
        &self,
        good: &[&Self],
        traced: Option<Traced>,
        would_show: impl Fn(usize) -> bool,
    ) -> Option<Parting> {
        let is_own = |step: &Step| good.iter().all(|it| !it.keys.contains(&step.key));
        let first_of = |trouble| {
            let mut steps = self.list.iter();
            let place = steps.position(|step| step.trouble == trouble && is_own(step));
            place.map(Parting::Extra)
        };
        let stall = traced.filter(|it| it.is_stall).map(Parting::Traced);
        stall
            .or_else(|| first_of(Trouble::Error))
            .or(traced.map(Parting::Traced))
            .or_else(|| first_of(Trouble::Warning))
            .or_else(|| first_of(Trouble::Reported))
            .or_else(|| self.missing(good, would_show))
    }

    fn missing(&self, good: &[&Self], would_show: impl Fn(usize) -> bool) -> Option<Parting> {
        // The input may begin within the cycle, so nothing before its first step is missed.
        let mut last = None;
        for (place, step) in good.first()?.list.iter().enumerate() {
            let is_usual = || good.iter().all(|it| it.keys.contains(&step.key));
            if self.keys.contains(&step.key) {
                last = Some(step.key);
            } else if let Some(last) = last.filter(|_| would_show(place) && is_usual()) {
                return Some(Parting::Missing {
                    last: self.find(last, 0)?,
                    expected: step.key,
                });
            }
        }
        None
    }

    fn find(&self, key: u64, from: usize) -> Option<usize> {
        let later = self.list.get(from..)?;
        Some(from + later.iter().position(|step| step.key == key)?)
    }

    /// The last step that this cycle shares with `good` before they part: its place in each.
    /// Also the place in `good` of the step that was expected next.
    pub fn level_with(&self, good: &Self, parting: Parting) -> Option<([usize; 2], Option<usize>)> {
        let (before, expected) = match parting {
            Parting::Extra(place) => (place, None),
            Parting::Traced(Traced { last, expected, .. })
            | Parting::Missing { last, expected } => (last + 1, Some(expected)),
        };
        let is_shared = |step: &Step| good.keys.contains(&step.key);
        let ours = self.list[..before].iter().rposition(is_shared)?;
        let key = self.list[ours].key;
        let is_same = |step: &Step| step.key == key;
        let theirs = Vec::from_iter((0..good.list.len()).filter(|&at| is_same(&good.list[at])));
        let earlier = self.list[..ours].iter().filter(|it| is_same(it));
        let expected = expected.and_then(|it| good.find(it, theirs[0] + 1));
        let theirs = match expected {
            Some(expected) => *theirs.iter().rfind(|&&at| at < expected)?,
            // A step that recurs is matched by its count.
            None => theirs[earlier.count().min(theirs.len() - 1)],
        };
        Some(([ours, theirs], expected))
    }
}
