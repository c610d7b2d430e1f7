// SPDX-License-Identifier: MIT OR Apache-2.0

//! A length of time that knows what it rests on.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

/// A length of time. What no source gives is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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

    pub(crate) fn from_ns(ticks: Option<u64>, ns: f64, error_ns: f64, basis: Basis) -> Self {
        Self {
            ticks,
            us: Some(ns.round() / 1e3),
            uncertainty_us: Some(error_ns.ceil() / 1e3),
            basis,
        }
    }
}

/// Durations by name, in the order in which they were set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Durations {
    known: Vec<(Cow<'static, str>, Duration)>,
    /// Further names that JSON has even if nothing gives them.
    pub(crate) listed: &'static [&'static str],
}

impl Durations {
    /// The names that every cycle has in JSON, as `null` if it lacks one of their ends.
    const ALWAYS: [&'static str; 2] = ["prepare_to_check", "check_to_restore"];

    /// The duration called `name`.
    pub fn get(&self, name: &str) -> Option<Duration> {
        self.iter().find(|(key, _)| *key == name).map(|(_, d)| d)
    }

    /// The microseconds of the duration called `name`.
    pub fn us(&self, name: &str) -> Option<f64> {
        self.get(name)?.us
    }

    /// Keeps only the durations that `keep` accepts.
    pub fn retain(&mut self, keep: impl Fn(&str, Duration) -> bool) {
        self.known.retain(|(name, duration)| keep(name, *duration));
    }

    /// Adds a duration, or replaces the one of that name.
    pub fn set(&mut self, name: impl Into<Cow<'static, str>>, duration: Duration) {
        let name = name.into();
        match self.known.iter_mut().find(|(key, _)| *key == name) {
            Some((_, slot)) => *slot = duration,
            None => {
                // A long trace has very many cycles, with two or three durations each.
                self.known.reserve_exact(1);
                self.known.push((name, duration));
            }
        }
    }

    /// Each name and its duration.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Duration)> {
        self.known
            .iter()
            .map(|(name, duration)| (&**name, *duration))
    }
}

impl Serialize for Durations {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let listed = || Self::ALWAYS.iter().chain(self.listed);
        let always = listed().map(|&name| (name, self.get(name)));
        let others = self
            .iter()
            .filter(|(name, _)| listed().all(|listed| listed != name));
        serializer.collect_map(always.chain(others.map(|(n, d)| (n, Some(d)))))
    }
}
