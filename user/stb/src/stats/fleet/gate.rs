// SPDX-License-Identifier: MIT OR Apache-2.0

//! Whether one set of reports is really worse than an earlier one.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{
    breakdown::{self, FALSE_ALARMS},
    steps,
    tally::Tally,
    Failure, Rate, Row, Step, StepChange,
};
use crate::{
    latency::{summarise, Comparison, Spread, Summary, Unit},
    model::{Cycle, CycleKind, Measure, Outcome},
    Report,
};

/// Nobody notices a sleep that takes less than this longer.
const MIN_US: f64 = 10_000.0;
/// Where there are too few samples to show the noise, a time must grow by at least this share.
const UNSURE_THRESHOLD: f64 = 1.0;
/// The most that chance may explain of a rise in the share of slow sleeps.
const TAIL_CHANCE: f64 = 0.002;

/// Two sets of reports side by side, and what has got worse.
#[derive(Debug)]
pub struct Gate<'a> {
    /// The share by which a time or a failure rate must grow to be a regression.
    pub threshold: f64,
    /// The cycles whose times are shown: the commonest kind that both sides have. Each other kind
    /// that both have is tested too.
    pub sides: [Summary<'a>; 2],
    /// How many cycles of other kinds each side has.
    pub left_out: [usize; 2],
    /// Their times.
    pub latency: Comparison<'a>,
    /// The failures among all the cycles.
    pub failures: [Row; 2],
    /// The firmware's steps that have changed; `None` if a side has too few traced good cycles.
    pub steps: Option<Vec<Step>>,
    /// Each thing that could have regressed, and whether it has.
    pub tests: Vec<Test<'a>>,
}

/// One thing that a [`Gate`] looks at.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Test<'a> {
    /// What.
    #[serde(flatten)]
    pub subject: Subject<'a>,
    /// Whether it is really worse.
    #[serde(skip)]
    pub is_regression: bool,
}

/// What a [`Test`] is about.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "what", rename_all = "snake_case")]
#[allow(missing_docs)] // `a` is before, and `b` after.
pub enum Subject<'a> {
    /// How often one kind of failure comes, or any.
    FailureRate {
        failure: Option<Failure>,
        a: Rate,
        b: Rate,
    },
    /// The median of a duration.
    Median {
        kind: CycleKind,
        name: &'a str,
        a: Spread,
        b: Spread,
    },
    /// How many sleeps are slow: a duration is past the threshold beyond its earlier p95.
    Tail {
        kind: CycleKind,
        name: &'a str,
        limit_us: f64,
        a: Rate,
        b: Rate,
    },
    /// One of the firmware's steps.
    Step(Step),
}

/// Why there is no [`Gate`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct NothingToCompare {
    /// The set of reports that lacks something: 0 or 1.
    pub side: usize,
    reason: &'static str,
}

impl<'a> Gate<'a> {
    /// Holds the second set against the first. For the firmware's steps, the reports must
    /// have [kept their good traces](Report::keep_good_traces).
    pub fn new(reports: [&[&'a Report]; 2], threshold: f64) -> Result<Self, NothingToCompare> {
        let cycles = reports.map(|it| Vec::from_iter(it.iter().flat_map(|it| &it.cycles)));
        let [in_a, in_b] = [0, 1].map(|side| summarise(cycles[side].iter().copied()));
        let pairs = in_a.iter().flat_map(|a| in_b.iter().map(move |b| [a, b]));
        let alike = Vec::from_iter(pairs.filter(|[a, b]| {
            a.kind == b.kind && !a.aborted && !b.aborted && !b.durations.is_empty()
        }));
        let no_cycle = |side| NothingToCompare {
            side,
            reason: "no sleep cycle to compare",
        };
        let commonest = [
            in_a.first().ok_or(no_cycle(0))?,
            in_b.first().ok_or(no_cycle(1))?,
        ];
        let sides = alike.first().unwrap_or(&commonest).map(Summary::clone);
        let tallies = reports.map(tally);
        let failures = tallies.each_ref().map(|it| breakdown::row(None, it));
        let has_failures = failures.iter().any(|it| !it.signatures.is_empty());
        let is_untimed = |it: &Summary| it.durations.is_empty() && it.devices.is_empty();
        if let Some(side) = sides.iter().position(is_untimed).filter(|_| !has_failures) {
            let reason = "none of its cycles has a latency to compare";
            return Err(NothingToCompare { side, reason });
        }
        let latency = Comparison::new(&sides[0], &sides[1]);
        let steps = steps::compare([&cycles[0], &cycles[1]], threshold);

        let mut tests = test_failures(&tallies, threshold);
        for &pair in alike.iter().chain(alike.is_empty().then_some(&commonest)) {
            tests.extend(test_durations(pair, &cycles, threshold));
        }
        for &step in steps.iter().flatten() {
            if step.change == StepChange::Slower {
                tests.push(Test {
                    subject: Subject::Step(step),
                    is_regression: true,
                });
            }
        }
        Ok(Self {
            threshold,
            left_out: [0, 1].map(|side| cycles[side].len() - sides[side].cycles),
            sides,
            latency,
            failures,
            steps,
            tests,
        })
    }

    /// The tests that have failed.
    pub fn regressions(&self) -> impl Iterator<Item = &Subject<'a>> {
        let failed = self.tests.iter().filter(|it| it.is_regression);
        failed.map(|it| &it.subject)
    }

    /// Whether so many `unread` reports of the second set, if each held a failure, would be a
    /// regression.
    pub fn may_hide_regression(&self, unread: usize) -> bool {
        let [a, b] = [&self.failures[0], &self.failures[1]].map(|it| it.rate);
        let worst = Rate::new(b.failed + unread, b.cycles + unread);
        let is_clear = worst.chance_above(a, 1.0) <= FALSE_ALARMS[0] / 2.0;
        unread > 0 && (a.failed == 0 || unread >= b.cycles || is_clear)
    }
}

fn tally<'a>(reports: &[&'a Report]) -> Tally<'a> {
    let mut tally = Tally::default();
    for (place, report) in reports.iter().enumerate() {
        for cycle in &report.cycles {
            tally.add(place, report, cycle);
        }
    }
    tally
}

/// A build that fails more often is stopped even if a few of the machines may be to blame.
fn test_failures<'a>([a, b]: &[Tally; 2], threshold: f64) -> Vec<Test<'a>> {
    let differences = breakdown::test_all(&[("A", a), ("B", b)]);
    let never_ends = a.rate(None).cycles > 0 && b.rate(None).cycles == 0;
    let kinds = BTreeSet::from_iter(a.failures().chain(b.failures()));
    let test = |failure: Option<&Failure>| {
        let [a, b] = [a, b].map(|side| side.rate(failure));
        let mut worse = differences.iter().map(|it| &it.0).filter(|it| it.is_worse);
        let is_clear = worse.any(|it| it.value == "B" && it.failure.as_ref() == failure);
        let is_much = b.rate > a.rate.map(|rate| rate * (1.0 + threshold));
        let needs_no_test = match failure {
            // A baseline that never fails sets the bar at no failure.
            None => a.failed == 0,
            Some(failure) => failure.outcome == Outcome::Incomplete && never_ends,
        };
        let failure = failure.cloned();
        Test {
            subject: Subject::FailureRate { failure, a, b },
            is_regression: (needs_no_test && b.failed > 0) || (is_clear && is_much),
        }
    };
    let all = [None].into_iter().chain(kinds.into_iter().map(Some));
    all.map(test).collect()
}

fn test_durations<'a>(
    sides: [&Summary<'a>; 2],
    cycles: &[Vec<&Cycle>; 2],
    threshold: f64,
) -> Vec<Test<'a>> {
    let (durations, kind) = (Comparison::new(sides[0], sides[1]).durations, sides[1].kind);
    let is_compared = |measure: Measure| {
        let duration = durations.get(measure.name());
        duration.is_some_and(|it| it.change.delta.is_some())
    };
    let counts = |name: &str| match Measure::from_name(name) {
        // A phase stands in for its half of the cycle only where that has no total.
        Some(Measure::Phase(phase)) => !is_compared(phase.side().into()),
        Some(Measure::SuspendEnter) | None => false,
        Some(_) => true,
    };
    let mut tests = Vec::new();
    for (&name, duration) in durations.iter().filter(|it| counts(it.0)) {
        let both = duration.change.a.zip(duration.change.b);
        let Some((a, b)) = both.filter(|(a, b)| a.unit == b.unit) else {
            continue;
        };
        let least = if a.unit == Unit::Us { MIN_US } else { 0.0 };
        let limit = |usual: f64, threshold: f64| usual + least.max(threshold * usual);
        let is_slower = if a.count.min(b.count) >= Spread::MIN_SAMPLES {
            b.is_clearly_above(a) && b.median > limit(a.median, threshold)
        } else {
            b.median > limit(a.worst, threshold.max(UNSURE_THRESHOLD))
        };
        tests.push(Test {
            subject: Subject::Median { kind, name, a, b },
            is_regression: is_slower,
        });

        let limit_us = limit(a.p95, threshold);
        let [a, b] = [0, 1].map(|side| share_over(limit_us, name, sides[side], &cycles[side]));
        if !is_slower && b.chance_above(a, 1.0) <= TAIL_CHANCE {
            tests.push(Test {
                subject: Subject::Tail {
                    kind,
                    name,
                    limit_us,
                    a,
                    b,
                },
                is_regression: true,
            });
        }
    }
    tests
}

/// How many of the `cycles` that are in the summary take longer than `limit_us` for a duration.
fn share_over(limit_us: f64, name: &str, summary: &Summary, cycles: &[&Cycle]) -> Rate {
    let is_own = |it: &&&Cycle| it.kind == summary.kind && it.turned_back() == summary.aborted;
    let own = cycles.iter().filter(is_own);
    let times = Vec::from_iter(own.filter_map(|it| it.durations.us(name)));
    let slow = times.iter().filter(|&&us| us > limit_us);
    Rate::new(slow.count(), times.len())
}
