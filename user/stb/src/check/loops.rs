// SPDX-License-Identifier: MIT OR Apache-2.0

//! Runs of sleeps that each end at once and are each soon followed by the next.

use super::{cite::cite, findings::Findings};
use crate::model::{Account, Cycle, Measure, Outcome, Stamp, StampClock, Timing};

const MIN_CYCLES: usize = 3;
/// A cycle that is over sooner, with its suspend and its resume, hardly slept.
const SHORT_US: u64 = 15_000_000;
/// Desktops suspend again within this time.
const AWAKE_US: u64 = 90_000_000;
/// How far apart the periods of a machine that acts alone may be.
const EVEN_RATIO: f64 = 1.15;

pub(super) fn find(cycles: &[Cycle], findings: &mut Findings) {
    let follows = |a: &Cycle, b: &Cycle| {
        let ((a_part, a), (b_part, b)) = (short(a)?, short(b)?);
        Some(a_part == b_part && a.boot == b.boot && between(a.end?, b.start?)? <= AWAKE_US)
    };
    let runs = cycles.chunk_by(|a, b| follows(a, b) == Some(true));
    for run in runs.filter(|run| run.len() >= MIN_CYCLES) {
        let starts: Vec<_> = run.iter().filter_map(|c| short(c)?.1.start).collect();
        let periods = || starts.windows(2).filter_map(|w| between(w[0], w[1]));
        let (least, most) = (periods().min().unwrap_or(0), periods().max().unwrap_or(0));
        let rule = if run.iter().all(is_proven) {
            "wake-loop"
        } else if most as f64 <= least as f64 * EVEN_RATIO {
            "possible-wake-loop"
        } else {
            continue;
        };
        let period = format!("{:.0}", (least + most) as f64 / 2e6);
        let fields = [
            ("cycles", Some(run.len().to_string())),
            ("period", Some(period)),
        ];
        let lines = run[..MIN_CYCLES].iter();
        let lines = lines.flat_map(|cycle| cite(cycle, |it| it.proof.first.clone()));
        let ids = run.iter().map(|cycle| cycle.id);
        findings.raise(rule, "wake loop", &fields, ids, lines.collect());
    }
}

/// The part with a cycle's entry and exit, and its timing, unless the cycle was long or aborted.
fn short(cycle: &Cycle) -> Option<(&str, Timing)> {
    let is_whole = |(_, it): &(_, &Account)| it.timing.entered && it.timing.exited;
    let (source, &Account { timing, .. }) = cycle.accounts().find(is_whole)?;
    let stated = [Measure::Asleep, Measure::HwSleep, Measure::CheckToRestore];
    let mut stated = stated.into_iter().filter_map(|it| cycle.durations.us(it));
    let is_short =
        between(timing.start?, timing.end?)? <= SHORT_US && stated.all(|us| us <= SHORT_US as f64);
    (is_short && cycle.outcome != Outcome::Aborted).then_some((&source.part, timing))
}

/// The kernel's stamps may stop in a sleep. A logger's dates and stated figures do not, and a
/// machine that never reached its deepest state kept its clock running.
fn is_proven(cycle: &Cycle) -> bool {
    short(cycle).is_some_and(|(_, timing)| timing.start.is_some_and(Stamp::is_loggers_date))
        || cycle.durations.get(Measure::Asleep).is_some()
        || cycle.durations.get(Measure::HwSleep).is_some()
        || cycle.outcome == Outcome::Shallow
}

/// Unlike [`Stamp::since`], this takes two equal stamps for a short time.
fn between(from: Stamp, to: Stamp) -> Option<u64> {
    let usable = from.clock == to.clock && from.clock != StampClock::Report && to.us > 0;
    to.us.checked_sub(from.us).filter(|_| usable)
}
