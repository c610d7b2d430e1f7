// SPDX-License-Identifier: MIT OR Apache-2.0

//! The clocks of a capture, before they are laid side by side on the axis. Each is a frame, and a
//! value on it is a reading.

use crate::tracks::{Date, Position, TimeBase, Unit};

/// No reading lies further from zero, so sums of a few cannot overflow. It is 36 years.
pub const FARTHEST: i64 = 1 << 60;

/// Each step of mere order takes the room of a millisecond.
const STEP: f64 = 1e6;

/// A tick takes no more room than at 10 kHz, or a wild rate would use the whole axis up.
const WIDEST_TICK: f64 = 1e5;

pub type FrameId = usize;

/// Where something lies.
#[derive(Clone, Copy, Debug)]
pub enum Spot {
    /// At a reading of a frame.
    Reading(FrameId, i64),
    /// At one of the trace's entries.
    Entry(usize),
    /// At a position that is known already.
    Placed(Position),
}

/// What a sleep does to a frame's clock.
#[derive(Clone, Copy)]
pub enum Break {
    /// The clock stood, and nothing shows for how long.
    Stood,
    /// The sleep was measured, to within so many nanoseconds.
    Slip(u64),
}

/// Two readings of another frame between which all of this one lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Within {
    pub frame: FrameId,
    pub after: i64,
    pub before: i64,
}

/// One clock, or one count. Readings of different frames cannot be compared.
#[derive(Clone, Default)]
pub struct Frame {
    pub time_base: TimeBase,
    /// What it is the clock of.
    pub subject: String,
    pub resolution: u64,
    pub tick_ns: Option<f64>,
    pub uncertainty_ns: Option<u64>,
    /// Where the uncertainty varies: readings in order, each with its own.
    pub errors: Vec<(i64, u64)>,
    /// See [`crate::tracks::Section::dates`].
    pub dates: Vec<(i64, Date)>,
    pub within: Option<Within>,
    /// Each takes effect from its reading on.
    pub breaks: Vec<(i64, Break)>,
    /// The least and the greatest reading so far.
    pub extent: Option<[i64; 2]>,
    /// Where events that are no entries start or end.
    pub edges: Vec<i64>,
}

impl Frame {
    pub fn new(time_base: TimeBase, subject: impl Into<String>) -> Self {
        Self {
            time_base,
            subject: subject.into(),
            resolution: 1,
            ..Self::default()
        }
    }

    pub fn unit(&self) -> Unit {
        match self.time_base {
            TimeBase::Ticks => Unit::Ticks,
            TimeBase::Order => Unit::Order,
            _ => Unit::Time,
        }
    }

    /// From its least reading to its greatest.
    pub fn length(&self) -> i64 {
        self.extent.map_or(0, |[least, greatest]| greatest - least)
    }

    /// Positions for each unit, where there is room.
    pub fn stride(&self) -> f64 {
        match self.unit() {
            Unit::Time => 1.0,
            Unit::Ticks => self.tick_ns.map_or(1.0, |ns| ns.min(WIDEST_TICK)),
            Unit::Order => STEP,
        }
    }

    pub fn label(&self) -> String {
        let what = match self.time_base {
            TimeBase::Ticks if self.within.is_some() => "ticks, at unknown times around here",
            TimeBase::Ticks => "ticks, not time",
            TimeBase::Order => "order only, no time",
            TimeBase::Anchors => "time, by the kernel's clocks",
            TimeBase::TickHz => "time, at the given tick rate",
            TimeBase::KernelStamps => "time, by the kernel's stamps",
            TimeBase::LoggerStamps => "time at which a logger read each line",
            TimeBase::Firmware => "time, by the firmware's figures",
        };
        format!("{what}: {}", self.subject)
    }

    /// The greatest uncertainty between two readings.
    pub fn uncertainty_between(&self, from: i64, to: i64) -> Option<u64> {
        let begun = self.errors.partition_point(|it| it.0 <= from);
        let later = &self.errors[begun.saturating_sub(1)..];
        let count = later.partition_point(|it| it.0 < to).max(1);
        let greatest = later.iter().take(count).map(|&(_, error)| error).max();
        greatest.or(self.uncertainty_ns)
    }

    /// Widens its extent to hold `reading`.
    pub fn reach(&mut self, reading: i64) {
        let [least, greatest] = self.extent.get_or_insert([reading; 2]);
        (*least, *greatest) = (reading.min(*least), reading.max(*greatest));
    }
}

#[derive(Default)]
pub struct Frames {
    pub list: Vec<Frame>,
    /// From left to right; those that lie within another are not in it.
    pub order: Vec<FrameId>,
}

impl Frames {
    /// Adds a frame, to the right of the others unless it lies within one.
    pub fn add(&mut self, frame: Frame) -> FrameId {
        let id = self.list.len();
        self.order.extend(frame.within.is_none().then_some(id));
        self.list.push(frame);
        id
    }

    pub fn side_by_side(&self) -> impl Iterator<Item = &Frame> {
        self.order.iter().map(|&id| &self.list[id])
    }

    /// Moves the frames that were added since the `first` to the left of all others.
    pub fn move_left(&mut self, first: FrameId) {
        self.order.sort_by_key(|&id| id < first);
    }

    /// The spot of an event's start or end, for which the frame makes room.
    pub fn spot(&mut self, frame: FrameId, reading: i64) -> Spot {
        let reading = reading.clamp(-FARTHEST, FARTHEST);
        self.list[frame].reach(reading);
        self.list[frame].edges.push(reading);
        Spot::Reading(frame, reading)
    }
}

/// A count from untrusted input, as a reading.
pub fn reading(count: u64) -> i64 {
    count.min(FARTHEST as u64) as i64
}

/// Microseconds from untrusted input, as a reading in nanoseconds.
pub fn reading_of_us(us: u64) -> i64 {
    reading(us.saturating_mul(1000))
}
