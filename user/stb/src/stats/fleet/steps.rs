// SPDX-License-Identifier: MIT OR Apache-2.0

//! How the firmware's steps differ between two sets of good cycles.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{
    knowledge::divergence::{
        profile::{Profile, Timing},
        Run,
    },
    latency::{Change, Spread, Unit},
    model::{divergence::hex, Cycle, KeptTrace},
};

/// More cycles would add time and little else, so this many are taken, evenly spaced.
const MAX_CYCLES: usize = 512;
/// A step is new or gone if this share of one side's cycles has it,
const USUAL: f64 = 0.8;
/// and no more than this share of the other's.
const RARE: f64 = 0.05;
/// An order that this share of a side's cycles keep is that side's order.
const ORDERLY: f64 = 0.9;
/// A step with fewer timings on a side is not called slower. There are too many steps for that.
const MIN_TIMINGS: usize = 5;
/// A slower step costs at least this share of the time that a cycle is awake,
const MIN_SHARE: f64 = 0.01;
/// and this many ticks, since a coarse clock makes any ratio.
const MIN_TICKS: f64 = 16.0;
/// A shorter silence is a step of the firmware's, and not the sleep.
const MIN_SLEEP_S: f64 = 1.0;

/// What became of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StepChange {
    /// It takes longer, past the threshold.
    Slower,
    /// It takes less time, likewise.
    Faster,
    /// Only the second side has it.
    New,
    /// Only the first side has it.
    Gone,
    /// It came before the code that it now follows.
    Reordered,
}

/// One step that has changed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Step {
    /// How.
    pub change: StepChange,
    /// Its code.
    #[serde(serialize_with = "hex")]
    pub code: u32,
    /// The code that it follows: its source's last, or else Linux's prepare.
    #[serde(serialize_with = "hex")]
    pub after: u32,
    /// The time from that code to this.
    #[serde(flatten)]
    pub time: Change,
}

struct Side<'a> {
    /// Each with its cycle's place and id.
    traces: Vec<((usize, usize), &'a KeptTrace)>,
    profile: Profile,
    unit: Unit,
}

impl<'a> Side<'a> {
    fn new(cycles: &[&'a Cycle]) -> Option<Self> {
        let traced =
            |(place, it): (usize, &&'a Cycle)| Some(((place, it.id), it.trace.as_deref()?));
        let traces = Vec::from_iter(cycles.iter().enumerate().filter_map(traced));
        let stride = traces.len().div_ceil(MAX_CYCLES).max(1);
        let traces = Vec::from_iter(traces.into_iter().step_by(stride));
        let run = |&(_, trace): &(_, &'a KeptTrace)| Run {
            first_index: 0,
            codes: &trace.codes,
            ticks: Some(&trace.ticks[..]).filter(|it| !it.is_empty()),
        };
        let has_rates = traces.iter().all(|(_, it)| it.tick_hz.is_some());
        Some(Self {
            profile: Profile::learn(&Vec::from_iter(traces.iter().map(run)))?,
            unit: if has_rates { Unit::Us } else { Unit::Ticks },
            traces,
        })
    }

    /// `samples` are ticks, each with the place of its run.
    fn spread(&self, samples: impl Iterator<Item = (usize, f64)>) -> Option<Spread> {
        let sample = |(run, ticks): (usize, f64)| {
            let (cycle, trace) = self.traces[run];
            let hz = trace.tick_hz.filter(|_| self.unit == Unit::Us);
            (hz.map_or(ticks, |hz| ticks * 1e6 / hz), cycle)
        };
        Spread::of(samples.map(sample).collect(), self.unit)
    }

    fn time(&self, ends: (u32, u32)) -> Option<Spread> {
        let timings = self.profile.timings.get(&ends)?;
        let sample = |it: &Timing| Some((it.run, it.ticks?.into()));
        self.spread(timings.iter().filter_map(sample))
    }

    /// Whether the step mostly spans the sleep, and so has no time of its own; `None` if it never comes.
    fn spans_sleep(&self, ends: (u32, u32)) -> Option<bool> {
        let timings = self.profile.timings.get(&ends)?;
        let is_short = |it: &Timing| {
            let both = it.ticks.zip(self.traces[it.run].1.tick_hz);
            both.is_some_and(|(ticks, hz)| f64::from(ticks) < hz * MIN_SLEEP_S)
        };
        let has_slept = |it: &&Timing| it.ticks.is_none() || (it.may_have_slept && !is_short(it));
        Some(3 * timings.iter().filter(has_slept).count() > timings.len())
    }

    /// Each step, with the code that it most often follows.
    fn steps(&self) -> BTreeMap<u32, u32> {
        let mut all = Vec::from_iter(&self.profile.timings);
        all.sort_by_key(|(_, timings)| timings.len());
        all.into_iter().map(|(&ends, _)| ends).collect()
    }

    /// A change below this is not reported.
    fn least_change(&self) -> f64 {
        let awake = self.profile.awake.iter();
        let least = awake.map(|&(run, ticks)| (run, MIN_TICKS.max(MIN_SHARE * ticks)));
        self.spread(least).map_or(0.0, |it| it.median)
    }
}

/// The time of a step on both sides. The first decides whether it has one, since a step that has
/// grown long enough looks like the sleep.
fn times(a: &Side, b: &Side, ends: (u32, u32)) -> Change {
    let is_timed = a.spans_sleep(ends).or(b.spans_sleep(ends)) == Some(false);
    let [a, b] = [a, b].map(|side| side.time(ends).filter(|_| is_timed));
    Change::new(a, b)
}

/// The slower steps first, the greatest change first. `None` unless both sides have enough good
/// cycles with a trace. `threshold` is the share by which a time must change.
pub(super) fn compare([a, b]: [&[&Cycle]; 2], threshold: f64) -> Option<Vec<Step>> {
    let (mut a, mut b) = (Side::new(a)?, Side::new(b)?);
    if a.unit != b.unit {
        (a.unit, b.unit) = (Unit::Ticks, Unit::Ticks);
    }
    let step = |change, (code, after): (u32, u32)| Step {
        change,
        code,
        after,
        time: times(&a, &b, (code, after)),
    };
    let is_only_in = |one: &Side, other: &Side, code| {
        one.profile.share_with(code) >= USUAL && other.profile.share_with(code) <= RARE
    };
    let is_in_order = |side: &Side, earlier, later| {
        let share = side.profile.share_in_order(earlier, later);
        share.is_some_and(|it| it >= ORDERLY)
    };
    let mut steps = retimed(&a, &b, threshold);
    for ends in a.steps().into_iter().filter(|it| is_only_in(&a, &b, it.0)) {
        steps.push(step(StepChange::Gone, ends));
    }
    for (code, after) in b.steps() {
        if is_only_in(&b, &a, code) {
            steps.push(step(StepChange::New, (code, after)));
        } else if is_in_order(&a, code, after) && is_in_order(&b, after, code) {
            steps.push(step(StepChange::Reordered, (code, after)));
        }
    }
    steps.sort_by(|a, b| {
        let by_size = b.time.size().total_cmp(&a.time.size());
        a.change.cmp(&b.change).then(by_size)
    });
    Some(steps)
}

/// The steps whose time has changed, without those that only waited for another such step.
fn retimed(a: &Side, b: &Side, threshold: f64) -> Vec<Step> {
    let least = a.least_change();
    let is_much = |delta: f64, usual: f64| delta.abs() > least.max(threshold * usual);
    let mut changed = Vec::new();
    for (&(code, after), timings) in &b.profile.timings {
        let time = times(a, b, (code, after));
        let Some(((before, now), delta)) = time.a.zip(time.b).zip(time.delta) else {
            continue;
        };
        if time.clear && before.count.min(now.count) >= MIN_TIMINGS && is_much(delta, before.median)
        {
            let change = if delta > 0.0 {
                StepChange::Slower
            } else {
                StepChange::Faster
            };
            let step = Step {
                change,
                code,
                after,
                time,
            };
            changed.push((usual_offsets(timings), step, delta, before.median));
        }
    }
    // Of steps that overlap, the one that ends first is the one that the others waited for.
    changed.sort_by_key(|([_, end], ..)| *end);
    let mut causes: Vec<(usize, Step, f64)> = Vec::new();
    for ([start, end], step, delta, usual) in changed {
        let within = causes.iter().rev().take_while(|it| it.0 > start);
        let others = within.filter(|it| it.1.code >> 24 != step.code >> 24);
        let waited: f64 = others.map(|it| it.2).filter(|it| it * delta > 0.0).sum();
        if waited.abs() < delta.abs() && is_much(delta - waited, usual) {
            causes.push((end, step, delta - waited));
        }
    }
    causes.into_iter().map(|(_, step, _)| step).collect()
}

/// The median places of a step's two entries.
fn usual_offsets(timings: &[Timing]) -> [usize; 2] {
    [0, 1].map(|end| {
        let mut offsets = Vec::from_iter(timings.iter().map(|it| it.offsets[end]));
        *offsets.select_nth_unstable(timings.len() / 2).1
    })
}
