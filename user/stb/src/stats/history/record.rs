// SPDX-License-Identifier: MIT OR Apache-2.0

//! What is kept of one sleep, or of one boot that ended without a shutdown.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Drain, NoDrain, Power};
use crate::{
    cycles::{CycleKind, Outcome},
    model::{identity::Identity, json},
    Error, Severity,
};

/// One entry of a history.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Record {
    /// Counted from 1, with no gap but those that pruning leaves.
    pub id: u64,
    /// Seconds since 1970: when a sleep began, or when the end of a boot was noticed.
    pub time: i64,
    /// With the boot's id in `identity`, this tells one event from another.
    pub boottime_ns: u64,
    /// What happened.
    pub event: Event,
    /// The explanation. There is none for a sleep that simply worked.
    pub summary: Option<String>,
    /// The last postcode that is proven to be from a boot that died.
    pub last_code: Option<u32>,
    /// The round of `stbread soak` that it happened in.
    pub soak: Option<Round>,
    /// What the machine was running.
    pub identity: Identity,
}

/// What a [`Record`] is about.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// An attempt to sleep.
    Sleep(Box<Sleep>),
    /// The kernel panicked while the machine was awake.
    Panic,
    /// A boot ended without a shutdown, and nothing shows a panic.
    NoShutdown,
    /// The machine shut down with an empty battery, and had not slept since it woke with its lid shut.
    RanEmpty,
}

/// What systemd was asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)] // systemctl's verbs.
pub enum Operation {
    #[default]
    Suspend,
    Hibernate,
    HybridSleep,
    SuspendThenHibernate,
}

impl Operation {
    /// Each of them.
    pub const ALL: [Self; 4] = [
        Self::Suspend,
        Self::Hibernate,
        Self::HybridSleep,
        Self::SuspendThenHibernate,
    ];

    /// systemd's name for it.
    pub fn key(self) -> &'static str {
        match self {
            Self::Suspend => "suspend",
            Self::Hibernate => "hibernate",
            Self::HybridSleep => "hybrid-sleep",
            Self::SuspendThenHibernate => "suspend-then-hibernate",
        }
    }
}

/// One of a planned number of sleeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Round {
    /// Counted from 1.
    pub round: u32,
    /// How many were planned.
    pub of: u32,
    /// Whether the boot ended in this round, and the run with it.
    pub cut_short: bool,
}

/// How a sleep went. What no source gave is `None`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Sleep {
    /// What was asked for.
    pub operation: Operation,
    /// What the kernel made of it.
    pub kind: Option<CycleKind>,
    /// If the kernel went through several cycles, the worst outcome.
    pub outcome: Outcome,
    /// Whether a finding on it is an error, such as a crash, though the outcome is no failure.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_error: bool,
    /// The device, task or block that the evidence names as the cause of a failure.
    pub culprit: Option<String>,
    /// The [name](crate::stall::Stall::name) of the stall recorder's record of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stall: Option<String>,
    /// What woke it.
    pub wake: Option<String>,
    /// The time from going down to coming up. If there were several cycles, their total.
    pub asleep_us: Option<u64>,
    /// The time in the deepest state.
    pub hw_sleep_us: Option<u64>,
    /// The time that going down took.
    pub suspend_us: Option<u64>,
    /// The time that coming up took.
    pub resume_us: Option<u64>,
    /// Whether `suspend_us` is only a lower bound, since no line of the log marks the sleep.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub suspend_is_at_least: bool,
    /// Whether `resume_us` is only a lower bound.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub resume_is_at_least: bool,
    /// The batteries just before it.
    pub before: Option<Power>,
    /// The batteries just after it.
    pub after: Option<Power>,
    /// Whether the lid was shut when it woke.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lid_shut: Option<bool>,
    /// Whether an external display was in use just before it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub docked_before: bool,
    /// Whether an external display was in use just after it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub docked_after: bool,
    /// What woke it unasked, such as "the touchpad woke it after 4 minutes, with the lid shut".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wake_story: Option<String>,
    /// How to stop that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wake_advice: Option<String>,
    /// A sentence on the block that stayed active, and on its devices.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub active_block: Option<String>,
    /// The facts of the machine's description whose change can change the drain.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, String>,
}

impl Sleep {
    /// The percentage of the time asleep that was spent in the deepest state.
    pub fn residency(&self) -> Option<f64> {
        let asleep = self.asleep_us.filter(|&us| us > 0)?;
        // The two figures are from different clocks.
        Some((100.0 * self.hw_sleep_us? as f64 / asleep as f64).min(100.0))
    }

    /// What it took from the batteries.
    pub fn drain(&self) -> Result<Drain, NoDrain> {
        match (&self.before, &self.after) {
            (Some(before), Some(after)) => before.drain_until(after),
            _ => Err(NoDrain::Unread),
        }
    }

    /// Whether it is known to have come back, and nothing shows a failure.
    pub fn is_good(&self) -> bool {
        matches!(self.outcome, Outcome::Slept | Outcome::Resumed)
    }
}

impl Record {
    /// What a bundle that is taken from a store calls its record.
    pub const PART: &'static str = "record.json";
    const FORMAT: json::Format = json::Format {
        key: crate::Product::RECORD_KEY,
        version: 1,
    };

    /// A record of `event` that says nothing else.
    pub fn new(event: Event) -> Self {
        Self {
            id: 0,
            time: 0,
            boottime_ns: 0,
            event,
            summary: None,
            last_code: None,
            soak: None,
            identity: Identity::default(),
        }
    }

    /// The sleep, if it is about one.
    pub fn sleep(&self) -> Option<&Sleep> {
        match &self.event {
            Event::Sleep(sleep) => Some(sleep),
            Event::Panic | Event::NoShutdown | Event::RanEmpty => None,
        }
    }

    /// Whether it is about a sleep that worked.
    pub fn is_good(&self) -> bool {
        self.sleep().is_some_and(Sleep::is_good)
    }

    /// Whether it is about a sleep that failed.
    pub fn is_failed_sleep(&self) -> bool {
        self.sleep().is_some_and(|sleep| sleep.outcome.is_failure())
    }

    /// Whether it is a sleep that failed, or that came back with an error such as a crash.
    pub fn is_sleep_with_error(&self) -> bool {
        self.is_failed_sleep() || self.sleep().is_some_and(|sleep| sleep.has_error)
    }

    /// How grave it is. A sleep that simply worked is [`Severity::Info`].
    pub fn severity(&self) -> Severity {
        match &self.event {
            _ if self.is_sleep_with_error() => Severity::Error,
            Event::Sleep(sleep) if sleep.is_good() => Severity::Info,
            Event::Panic => Severity::Error,
            Event::Sleep(_) | Event::NoShutdown | Event::RanEmpty => Severity::Warning,
        }
    }

    /// The record as it is stored.
    pub fn to_bytes(&self) -> Vec<u8> {
        Self::FORMAT.write(self)
    }

    /// The reverse of [`Self::to_bytes`]. Fields from later releases are passed over.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        Self::FORMAT.read(bytes)
    }
}
