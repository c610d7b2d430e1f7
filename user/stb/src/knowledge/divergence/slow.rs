// SPDX-License-Identifier: MIT OR Apache-2.0

//! Which step was slow.
//!
//! A step's time runs from its source's previous step, or from the start of the cycle. Times are
//! compared as ratios, so no tick rate is needed.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    run::{elapsed, source_of},
    vocabulary::{Step, Vocabulary},
    Run,
};
use crate::{abi::LINUX_CHECK, model::divergence::SlowStep};

/// A step seen less often has no usual time.
const MIN_SAMPLES: usize = 5;
/// A slow step takes at least this many times its median,
const MIN_RATIO: f64 = 3.0;
/// and lies this many times further above it, in ratio, than its ordinary slow runs do,
const SPREADS: f64 = 3.5;
/// and costs at least this share of the time that a cycle is awake,
const MIN_SHARE: f64 = 0.01;
/// and this many ticks, since a coarse clock makes any ratio.
const MIN_TICKS: f64 = 16.0;
/// Below this ratio it must also cost more than whole good cycles vary by.
const PLAIN_RATIO: f64 = 8.0;

/// The codes at the two ends of a step.
type Ends = (u32, u32);

fn ends(run: Run<'_>, step: Step) -> Ends {
    (run.codes[step.from], step.code)
}

#[derive(Debug)]
struct Usual {
    median: u32,
    limit: u32,
}

#[derive(Debug)]
pub(super) struct Timing(FxHashMap<Ends, Usual>);

#[derive(Default)]
struct Samples {
    ticks: Vec<f64>,
    /// How often it seemed to span the sleep. If that is seldom, the step is just sometimes long.
    asleep: usize,
}

impl Samples {
    /// The median, and the logarithm of how far above it an ordinary slow run lies.
    fn summary(self) -> Option<(f64, f64)> {
        let count = self.ticks.len();
        (count >= MIN_SAMPLES && self.asleep * 3 <= count).then(|| {
            let (median, high) = median_and_high(self.ticks);
            (median, (high.max(1.0) / median.max(1.0)).ln())
        })
    }
}

impl Timing {
    pub fn learn(vocabulary: &Vocabulary, runs: &[Run<'_>]) -> Self {
        let mut samples = FxHashMap::<Ends, Samples>::default();
        let mut awake = Vec::new();
        for &run in runs {
            let Some(ticks) = run.ticks else { continue };
            let steps: Vec<Step> = vocabulary.steps(run).collect();
            let (wakes, awake_ticks) = find_sleeps(run, ticks, &steps);
            awake.push(awake_ticks);
            for &step in &steps {
                let samples = samples.entry(ends(run, step)).or_default();
                let took = elapsed(ticks[step.from], ticks[step.offset]);
                samples.asleep += usize::from(step.spans_any(&wakes) || took.is_none());
                samples.ticks.extend(took.map(f64::from));
            }
        }
        let (awake, long_awake) = median_and_high(awake);
        let min_excess = MIN_TICKS.max(MIN_SHARE * awake);
        let variation = 2.0 * (long_awake - awake);

        let summarise = |(ends, it): (Ends, Samples)| Some((ends, it.summary()?));
        let summaries: Vec<_> = samples.into_iter().filter_map(summarise).collect();
        // A few samples can agree by chance, so no step counts as steadier than most of its source's.
        let spreads = summaries.iter().map(|(ends, it)| (source_of(ends.1), it.1));
        let spreads = spreads.into_group_map().into_iter();
        let pooled = FxHashMap::from_iter(spreads.map(|(at, it)| (at, median_and_high(it).0)));

        let usual = summaries.into_iter().map(|(ends, (median, spread))| {
            let spread = spread.max(pooled[&source_of(ends.1)]);
            let ratio = MIN_RATIO.max((SPREADS * spread).exp());
            let limit = (median * ratio)
                .max(median + min_excess)
                .max((median + variation).min(median * PLAIN_RATIO));
            let (median, limit) = (median as u32, limit as u32);
            (ends, Usual { median, limit })
        });
        Self(usual.collect())
    }

    pub fn slow_steps(&self, vocabulary: &Vocabulary, run: Run<'_>) -> Vec<SlowStep> {
        let Some(ticks) = run.ticks else {
            return Vec::new();
        };
        let between = |from: usize, to: usize, usual_ticks| SlowStep {
            from_index: run.first_index + from,
            to_index: run.first_index + to,
            from_code: run.codes[from],
            to_code: run.codes[to],
            ticks: ticks[to].wrapping_sub(ticks[from]),
            usual_ticks,
        };
        let mut slow = Vec::<SlowStep>::new();
        // Silences that end in a step with no usual time.
        let mut unjudged = Vec::<SlowStep>::new();
        // The ticks that optional steps took: in all, and as of each source's last step.
        let (mut detours, mut detours_before) = (0u32, [0u32; 256]);
        let mut latest = 0;
        for step in vocabulary.steps(run) {
            let usual = self.0.get(&ends(run, step));
            let silence = between(latest, step.offset, None);
            latest = step.offset;

            let waited = detours.wrapping_sub(detours_before[source_of(step.code)]);
            if !step.required {
                detours = detours.wrapping_add(silence.ticks.max(usual.map_or(0, |it| it.median)));
            }
            detours_before[source_of(step.code)] = detours;

            let Some(usual) = usual else {
                unjudged.push(silence);
                continue;
            };
            let took = elapsed(ticks[step.from], ticks[step.offset]);
            let Some(took) = took.filter(|&took| took > usual.limit) else {
                continue;
            };
            // Waiting for another source's optional or slow step is not this one's fault.
            let late = between(step.from, step.offset, Some(usual.median));
            let within = |other: &&SlowStep| other.to_index > late.from_index;
            let overlapping = slow.iter().rev().take_while(within);
            let delayed = overlapping.fold(waited, |sum, it| sum.saturating_add(it.excess()));
            if took.saturating_sub(delayed) > usual.limit {
                let mut silences = unjudged.iter().rev().take_while(within);
                let cause = silences.find(|it| it.ticks > late.excess() / 2);
                slow.push(*cause.unwrap_or(&late));
            }
        }
        slow.sort_by_key(|step| Reverse(step.excess()));
        slow
    }
}

/// The first step after each sleep, and the ticks spent awake.
///
/// No code marks the wake. After a check, a silence that stands out from the others is the sleep;
/// if none does, the clock stood still.
pub(super) fn find_sleeps(run: Run<'_>, ticks: &[u32], steps: &[Step]) -> (Vec<usize>, f64) {
    let silence = |pair: &[Step]| {
        let (from, to) = (pair[0].offset, pair[1].offset);
        (ticks[to].wrapping_sub(ticks[from]), to)
    };
    let silences: Vec<_> = steps.windows(2).map(silence).collect();
    let mut awake: f64 = silences.iter().map(|it| f64::from(it.0)).sum();
    let mut wakes = Vec::new();

    let is_check = |&offset: &usize| run.codes[offset] == LINUX_CHECK;
    let checks: Vec<usize> = (0..run.codes.len()).filter(is_check).collect();
    let after_check = |silence: &(u32, usize)| checks.partition_point(|&check| check < silence.1);
    for window in silences.chunk_by(|one, other| after_check(one) == after_check(other)) {
        let mut longest = window.to_vec();
        longest.sort_unstable_by_key(|&it| Reverse(it));
        let runner_up = longest.get(1).map_or(0, |it| it.0);
        if after_check(&window[0]) > 0 && longest[0].0 / 2 >= runner_up {
            awake -= f64::from(longest[0].0);
            wakes.push(longest[0].1);
        }
    }
    (wakes, awake)
}

/// The median, and a value that is high but ordinary. Not the very highest: the cycle in question
/// may be among the samples.
fn median_and_high(mut values: Vec<f64>) -> (f64, f64) {
    values.sort_unstable_by(f64::total_cmp);
    let count = values.len();
    let at = |index: usize| values.get(index).copied().unwrap_or(0.0);
    let high = count.saturating_sub(1 + count.div_ceil(8));
    (at(count / 2), at(high))
}
