// SPDX-License-Identifier: MIT OR Apache-2.0

//! Where a cycle parted from the good ones, in words.

use stb::{
    cycles::Cycle,
    divergence::{SlowStep, Stall},
};

use super::Listing;
use crate::render::{palette, plain, units};

/// Later ones are smaller; the JSON has them all.
const SLOW_STEPS: usize = 3;

/// Its lines, each with its line break. There are none for a cycle that is like the good ones.
pub(super) fn words(cycle: &Cycle, listing: &Listing) -> String {
    let Some(divergence) = &cycle.divergence else {
        return String::new();
    };
    let (id, good, style) = (cycle.id, divergence.baseline_cycles, palette().warning);
    let title = format!("Cycle {id}, against {good} good cycles");
    let mut lines = vec![format!("{style}{title}{style:#} (a lead, not a verdict):")];
    lines.extend(divergence.stall.map(|it| stall_words(it, good, listing)));
    let slow = divergence.slow_steps.iter().take(SLOW_STEPS);
    lines.extend(slow.map(|&step| slow_step_words(step, listing)));
    lines.join("\n") + "\n"
}

fn stall_words(stall: Stall, good: usize, listing: &Listing) -> String {
    let source = source(stall.expected_code, listing);
    let (last, index) = (named(stall.last_code, listing), stall.last_index);
    let (expected, followed) = (named(stall.expected_code, listing), stall.followed);
    let has_begun = stall.last_code >> 24 == stall.expected_code >> 24;
    let what = if has_begun { "stalled" } else { "never began," };
    format!(
        "  {source} {what} after {last}, entry {index}.\n  \
         {expected} should have come next, as it did in {followed} of {good}."
    )
}

fn slow_step_words(step: SlowStep, listing: &Listing) -> String {
    let time = |ticks: u32| match listing.timeline.clock.rate {
        Some(rate) => units::micros(rate.ns(ticks.into()) / 1e3),
        None => format!("{ticks} ticks"),
    };
    let usual = match step.usual_ticks {
        Some(ticks) => format!("usually {}", time(ticks)),
        None => "which held up other steps".into(),
    };
    let (source, index) = (source(step.to_code, listing), step.to_index);
    let [from, to] = [step.from_code, step.to_code].map(|code| named(code, listing));
    let took = time(step.ticks);
    format!("  {source} was slow: {from} to {to}, entry {index}, took {took}, {usual}.")
}

fn source(code: u32, listing: &Listing) -> String {
    match listing.meaning(code).source {
        Some(name) => format!("Source {}", plain(name)),
        None => format!("Source {:#04x}", code >> 24),
    }
}

fn named(code: u32, listing: &Listing) -> String {
    plain(&units::code(code, listing.meaning(code).full_name())).into_owned()
}
