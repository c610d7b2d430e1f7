// SPDX-License-Identifier: MIT OR Apache-2.0

//! A length of time that knows what it rests on.

use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use super::{stamp::SECOND, Measure, Stamp};

/// A length of time. What no source gives is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Duration {
    /// What the trace's clock counted; `None` if it fell, or was not the source.
    pub ticks: Option<u64>,
    /// Microseconds.
    pub us: Option<f64>,
    /// How far `us` may be from the truth, if the source says.
    pub uncertainty_us: Option<f64>,
    /// What it rests on.
    pub basis: Basis,
}

/// What a [`Duration`] rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// The stamps alone, which give no time.
    Ticks,
    /// Ticks whose wraps the driver's anchors have counted.
    Anchors,
    /// Ticks at the rate that anchors elsewhere gave, each gap taken as less than one wrap.
    MeasuredRate,
    /// Ticks at the caller's rate, each gap taken as less than one wrap.
    TickHz,
    /// The kernel's monotonic clock, noted at anchors.
    Monotonic,
    /// The kernel's boottime, noted at anchors, which takes a sleep from the RTC.
    Boottime,
    /// The firmware's own figure.
    SmuFwInfo,
    /// The firmware's stamps on its last entry into S0i3 and its last exit.
    S0ixStats,
    /// The firmware's figure, as the kernel keeps it in `suspend_stats`.
    SuspendStats,
    /// The firmware's figure in ACPI's FPDT table, as sleepgraph recorded it.
    Fpdt,
    /// ftrace's stamps.
    Ftrace,
    /// A figure that a message in the kernel log states.
    Log,
    /// From the log, and taking in a neighbour: `dpm_prepare`, `dpm_complete` or the notifiers.
    LogTwoPhases,
    /// The kernel's stamps on two messages.
    LogStamps,
    /// The kernel's stamps on a message and on an anchor.
    LogAndAnchors,
    /// At least this: the message nearest to the sleep is some way from it.
    LogNearest,
    /// At least this: the kernel's stamps across a sleep, in which their clock may stop.
    StoppableClock,
    /// The dates at which a logger read two messages.
    LoggerDates,
    /// The hooks' record of a sleep whose bundle is gone.
    Record,
}

impl Duration {
    /// A count of ticks that nothing turns into time.
    pub fn from_ticks(ticks: Option<u64>) -> Self {
        Self {
            ticks,
            us: None,
            uncertainty_us: None,
            basis: Basis::Ticks,
        }
    }

    /// A figure that its source gives with no uncertainty.
    pub fn from_us(us: f64, basis: Basis) -> Self {
        Self {
            us: Some(us),
            basis,
            ..Self::from_ticks(None)
        }
    }

    /// The time across a sleep, which is worth having from coarse stamps too.
    pub(crate) fn across_sleep(from: Stamp, to: Stamp, basis: Basis) -> Option<Self> {
        let us = to.since(from)?;
        // A shorter gap is what a clock that stopped would show, however long the sleep.
        (basis != Basis::StoppableClock || us >= SECOND).then(|| Self {
            uncertainty_us: Some(to.resolution_us.into()),
            ..Self::from_us(us as f64, basis)
        })
    }

    pub(crate) fn from_ns(ticks: Option<u64>, ns: f64, error_ns: f64, basis: Basis) -> Self {
        Self {
            ticks,
            us: Some(ns.round() / 1e3),
            uncertainty_us: Some(error_ns.ceil() / 1e3),
            basis,
        }
    }
}

/// Where one end of a span lies.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Point {
    /// At one of the trace's entries.
    Entry(usize),
    /// At one of [`crate::Timeline::anchors`], whose entry the trace lacks.
    Anchor(usize),
    /// At a line of a log or an ftrace, or a time before it that the line states.
    Line {
        part: Arc<str>,
        line: u64,
        earlier_us: u64,
    },
}

impl Point {
    pub fn line(part: &Arc<str>, line: u64) -> Self {
        Self::Line {
            part: part.clone(),
            line,
            earlier_us: 0,
        }
    }
}

/// One measured stretch of a cycle.
#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub measure: Measure,
    pub length: Duration,
    /// `None` if only a figure tells of it, or for lines unless every line is kept.
    pub ends: Option<Box<[Point; 2]>>,
}

/// A cycle's durations. Look one up by its [`Measure`], its phase or its name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Durations(pub(crate) Vec<Span>);

impl Durations {
    /// Every cycle has these in JSON, as `null` if no source gives them.
    const ALWAYS: [Measure; 8] = [
        Measure::PrepareToCheck,
        Measure::CheckToRestore,
        Measure::Suspend,
        Measure::FirmwareEntry,
        Measure::Asleep,
        Measure::HwSleep,
        Measure::FirmwareResume,
        Measure::Resume,
    ];

    /// One duration.
    pub fn get(&self, wanted: impl PartialEq<Measure>) -> Option<Duration> {
        self.span(wanted).map(|span| span.length)
    }

    /// Its microseconds.
    pub fn us(&self, wanted: impl PartialEq<Measure>) -> Option<f64> {
        self.get(wanted)?.us
    }

    /// As [`Self::us`], rounded to whole microseconds.
    pub fn whole_us(&self, wanted: impl PartialEq<Measure>) -> Option<u64> {
        self.us(wanted).map(|us| us.round() as u64)
    }

    /// Each duration, in the order in which they were measured.
    pub fn iter(&self) -> impl Iterator<Item = (Measure, Duration)> {
        self.0.iter().map(|span| (span.measure, span.length))
    }

    pub(crate) fn span(&self, wanted: impl PartialEq<Measure>) -> Option<&Span> {
        self.0.iter().find(|span| wanted == span.measure)
    }

    pub(crate) fn remove(&mut self, measure: impl PartialEq<Measure>) {
        self.0.retain(|span| measure != span.measure);
    }

    /// Adds a duration, or replaces the one of that measure.
    pub(crate) fn set(&mut self, measure: Measure, length: Duration, ends: Option<[Point; 2]>) {
        let span = Span {
            measure,
            length,
            ends: ends.map(Box::new),
        };
        match self.0.iter_mut().find(|known| known.measure == measure) {
            Some(known) => *known = span,
            None => self.0.push(span),
        }
    }

    /// Adds to a duration, since a phase can run more than once.
    pub(crate) fn add(&mut self, measure: impl Into<Measure>, us: u64, basis: Basis) {
        let measure = measure.into();
        let sum = self.us(measure).unwrap_or(0.0) + us as f64;
        self.set(measure, Duration::from_us(sum, basis), None);
    }
}

impl Serialize for Durations {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let always = Self::ALWAYS.map(|measure| (measure.name(), self.get(measure)));
        let others = self.iter().filter(|it| !Self::ALWAYS.contains(&it.0));
        let others = others.map(|(measure, length)| (measure.name(), Some(length)));
        serializer.collect_map(always.into_iter().chain(others))
    }
}
