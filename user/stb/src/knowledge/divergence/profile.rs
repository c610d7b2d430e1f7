// SPDX-License-Identifier: MIT OR Apache-2.0

//! The steps that a set of good cycles takes, with every timing, to hold against another set.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    run::{elapsed, source_of},
    slow::find_sleeps,
    vocabulary::{Step, Vocabulary},
    Baseline, Run,
};
use crate::abi::LINUX_PREPARE;

/// One step of one cycle.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    /// The cycle's place among the runs.
    pub run: usize,
    /// The places of the step's two entries in that run.
    pub offsets: [usize; 2],
    /// `None` without stamps, and if the clock fell.
    pub ticks: Option<u32>,
    /// Whether the longest silence after a check lies in it, which is usually the sleep.
    pub may_have_slept: bool,
}

#[derive(Default)]
pub(crate) struct Profile {
    /// How many cycles have each code, noise too.
    cycles_with: FxHashMap<u32, usize>,
    /// For each cycle, where each of the firmware's steps first comes.
    places: Vec<FxHashMap<u32, usize>>,
    /// By the step's code, and by the code before it from the same source.
    pub timings: BTreeMap<(u32, u32), Vec<Timing>>,
    /// The ticks that each cycle with stamps was awake for, with its place.
    pub awake: Vec<(usize, f64)>,
}

impl Profile {
    /// `None` if there are too few cycles to tell steps from noise.
    pub fn learn(runs: &[Run<'_>]) -> Option<Self> {
        let usable = runs.iter().enumerate().filter(|(_, run)| run.is_usable());
        let (numbers, runs): (Vec<usize>, Vec<Run>) = usable.map(|(at, run)| (at, *run)).unzip();
        let vocabulary = (runs.len() >= Baseline::MIN_CYCLES).then(|| Vocabulary::learn(&runs))?;
        let mut profile = Self::default();
        for (number, run) in numbers.into_iter().zip(runs) {
            profile.add(number, run, &vocabulary);
        }
        Some(profile)
    }

    fn add(&mut self, number: usize, run: Run<'_>, vocabulary: &Vocabulary) {
        for &code in FxHashSet::from_iter(run.codes) {
            *self.cycles_with.entry(code).or_default() += 1;
        }
        let steps = Vec::from_iter(vocabulary.steps(run));
        let sleeps = run.ticks.map(|ticks| find_sleeps(run, ticks, &steps));
        let (wakes, awake) = sleeps.unzip();
        let wakes = wakes.unwrap_or_default();
        self.awake.extend(awake.map(|ticks| (number, ticks)));
        let mut places = FxHashMap::default();
        // The times between Linux's own codes are among a cycle's durations.
        let is_firmware = |step: &&Step| source_of(step.code) != source_of(LINUX_PREPARE);
        for step in steps.iter().filter(is_firmware) {
            places.entry(step.code).or_insert(step.offset);
            let (from, to) = (step.from, step.offset);
            let timings = self.timings.entry((step.code, run.codes[from]));
            timings.or_default().push(Timing {
                run: number,
                offsets: [from, to],
                ticks: run.ticks.and_then(|ticks| elapsed(ticks[from], ticks[to])),
                may_have_slept: step.spans_any(&wakes),
            });
        }
        self.places.push(places);
    }

    /// The share of the cycles that have `code`.
    pub fn share_with(&self, code: u32) -> f64 {
        self.cycles_with.get(&code).map_or(0, |&count| count) as f64 / self.places.len() as f64
    }

    /// The share of the cycles in which the step `earlier` comes before the step `later`, among
    /// those that have both.
    pub fn share_in_order(&self, earlier: u32, later: u32) -> Option<f64> {
        let places = self.places.iter();
        let orders = places.filter_map(|it| Some(it.get(&earlier)? < it.get(&later)?));
        let (kept, all) = orders.fold((0, 0), |(kept, all), it| (kept + usize::from(it), all + 1));
        (all >= Baseline::MIN_CYCLES).then(|| kept as f64 / all as f64)
    }
}
