// SPDX-License-Identifier: MIT OR Apache-2.0

//! One entry, with what the outputs show beside it.

use stb::{
    clock::{advance, Time},
    Timeline,
};

#[derive(Clone, Copy)]
pub struct Row {
    pub index: u64,
    pub code: u32,
    pub ticks: Option<u32>,
    pub time: Time,
}

impl Row {
    #[inline]
    pub fn of(timeline: &Timeline, index: usize) -> Self {
        Self {
            index: index as u64,
            code: timeline.codes[index],
            ticks: timeline.ticks.get(index).copied(),
            time: timeline.clock.time(index),
        }
    }
}

/// What lies between an entry and the one before it.
#[derive(Clone, Copy)]
pub enum Gap {
    /// It is the first, or there are no stamps.
    None,
    /// Nanoseconds between two known times.
    Exact(u64),
    /// Nanoseconds that the clock counted; it may also have stopped or wrapped.
    AtLeast(u64),
    /// Ticks at an unknown rate.
    Ticks(u32),
    /// The clock fell.
    Fell,
    /// Its second word is no stamp.
    Stray,
}

impl Gap {
    #[inline(always)]
    pub fn before(timeline: &Timeline, index: usize) -> Self {
        let (clock, ticks) = (&timeline.clock, &timeline.ticks);
        let is_stray = |index| clock.strays.binary_search(&index).is_ok();
        if is_stray(index) {
            return Self::Stray;
        }
        let Some(before) = (0..index.min(ticks.len())).rfind(|&at| !is_stray(at)) else {
            return Self::None;
        };
        if let (Time::Known(from), Time::Known(to)) = (clock.time(before), clock.time(index)) {
            return Self::Exact(to.saturating_sub(from));
        }
        match (advance(ticks[before], ticks[index]), clock.rate) {
            (None, _) => Self::Fell,
            (Some(ticks), None) => Self::Ticks(ticks),
            (Some(ticks), Some(rate)) => Self::AtLeast(rate.whole_ns(ticks)),
        }
    }
}
