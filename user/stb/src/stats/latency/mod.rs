// SPDX-License-Identifier: MIT OR Apache-2.0

//! Where the time goes: in one cycle, over many, and between two sets of them.

mod compare;
mod spread;
mod summary;

pub use compare::{Change, Comparison, DeviceChange, DurationChange};
pub use spread::{Spread, Unit};
pub use summary::{summarise, Device, DeviceSpread, Summary};

use crate::model::{Cycle, Measure, Phase, Side};

/// The name under which a summary holds [`unaccounted_us`].
pub const fn unaccounted_name(side: Side) -> &'static str {
    match side {
        Side::Suspend => "suspend_unaccounted",
        Side::Resume => "resume_unaccounted",
    }
}

/// The sum of one half's phases; `None` if none is known.
pub fn phases_us(cycle: &Cycle, side: Side) -> Option<f64> {
    let phases = Phase::ALL.iter().filter(|phase| phase.side() == side);
    let known = phases.filter_map(|phase| cycle.durations.us(*phase));
    known.reduce(|a, b| a + b)
}

/// The part of one half that lies in no phase; `None` without a total or without phases.
pub fn unaccounted_us(cycle: &Cycle, side: Side) -> Option<f64> {
    // Figures that the kernel has rounded can add up to slightly more than the total.
    Some((cycle.durations.us(Measure::from(side))? - phases_us(cycle, side)?).max(0.0))
}

/// The cycle whose suspend and resume together took longest, the last of equals; `None` if no
/// cycle is timed. A half without a total counts as the sum of its phases.
pub fn slowest(cycles: &[Cycle]) -> Option<&Cycle> {
    let latency = |cycle: &Cycle| {
        let half = |side: Side| {
            let total = cycle.durations.us(Measure::from(side));
            total.or(phases_us(cycle, side)).unwrap_or(0.0)
        };
        (half(Side::Suspend) + half(Side::Resume)) as u64
    };
    let timed = cycles.iter().filter(|cycle| latency(cycle) > 0);
    timed.max_by_key(|cycle| latency(cycle))
}
