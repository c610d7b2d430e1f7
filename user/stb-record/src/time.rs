// SPDX-License-Identifier: MIT OR Apache-2.0

//! The kernel's clocks.

use rustix::time::{clock_gettime, ClockId};

fn ns(clock: ClockId) -> u64 {
    let time = clock_gettime(clock);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// The clock of everything in a recording.
pub(crate) fn boottime_ns() -> u64 {
    ns(ClockId::Boottime)
}

pub(crate) fn monotonic_ns() -> u64 {
    ns(ClockId::Monotonic)
}

pub(crate) fn unix_ns() -> u64 {
    ns(ClockId::Realtime)
}
