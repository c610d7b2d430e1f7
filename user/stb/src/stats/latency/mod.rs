// SPDX-License-Identifier: MIT OR Apache-2.0

//! Where the time goes: in one cycle, over many, and between two sets of them.

mod compare;
mod spread;
mod summary;

pub use crate::cycles::durations::{phases_us, slowest};
pub use compare::{Change, Comparison, DeviceChange, DurationChange};
pub use spread::{Spread, Unit};
pub use summary::{summarise, Device, DeviceSpread, Summary};

use crate::model::{Cycle, Measure, Side};

/// The name under which a summary holds [`unaccounted_us`].
pub const fn unaccounted_name(side: Side) -> &'static str {
    match side {
        Side::Suspend => "suspend_unaccounted",
        Side::Resume => "resume_unaccounted",
    }
}

/// The part of one half that lies in no phase; `None` without a total or without phases.
pub fn unaccounted_us(cycle: &Cycle, side: Side) -> Option<f64> {
    // Figures that the kernel has rounded can add up to slightly more than the total.
    Some((cycle.durations.us(Measure::from(side))? - phases_us(cycle, side)?).max(0.0))
}
