// SPDX-License-Identifier: MIT OR Apache-2.0

//! The names of a cycle's durations.

use serde::{de::Error, Deserialize, Deserializer};

use super::Phase;

/// What a duration measures. `Documentation/reference/latency.md` gives the ends of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    /// The way down.
    Suspend,
    /// From going down to coming up.
    Asleep,
    /// The way up.
    Resume,
    /// The firmware's way down.
    FirmwareEntry,
    /// The time in the deepest state.
    HwSleep,
    /// The firmware's way up.
    FirmwareResume,
    /// From Linux's prepare code to its first check.
    PrepareToCheck,
    /// From the first check to the restore.
    CheckToRestore,
    /// From the prepare to the restore, in a cycle with no check.
    PrepareToRestore,
    /// Between the driver's anchors, in a cycle with none of Linux's codes.
    BeginToEnd,
    /// The whole cycle, by a logger's dates.
    EntryToExit,
    /// ftrace's span around the sync, the notifiers and the freeze.
    SuspendEnter,
    /// One of the kernel's steps.
    Phase(Phase),
}

impl Measure {
    /// Its name in every output.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Suspend => "suspend",
            Self::Asleep => "asleep",
            Self::Resume => "resume",
            Self::FirmwareEntry => "firmware_entry",
            Self::HwSleep => "hw_sleep",
            Self::FirmwareResume => "firmware_resume",
            Self::PrepareToCheck => "prepare_to_check",
            Self::CheckToRestore => "check_to_restore",
            Self::PrepareToRestore => "prepare_to_restore",
            Self::BeginToEnd => "begin_to_end",
            Self::EntryToExit => "entry_to_exit",
            Self::SuspendEnter => "suspend_enter",
            Self::Phase(phase) => phase.name(),
        }
    }

    /// The reverse of [`Self::name`].
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let others = [
            Self::Suspend,
            Self::Asleep,
            Self::Resume,
            Self::FirmwareEntry,
            Self::HwSleep,
            Self::FirmwareResume,
            Self::PrepareToCheck,
            Self::CheckToRestore,
            Self::PrepareToRestore,
            Self::BeginToEnd,
            Self::EntryToExit,
            Self::SuspendEnter,
        ];
        let phase = Phase::from_name(name).map(Self::Phase);
        phase.or(others.into_iter().find(|it| it.name() == name))
    }

    /// Whether it is free of time asleep, so that shorter is better.
    pub const fn is_latency(self) -> bool {
        !matches!(
            self,
            Self::Asleep
                | Self::HwSleep
                | Self::CheckToRestore
                | Self::PrepareToRestore
                | Self::BeginToEnd
                | Self::EntryToExit
        )
    }

    pub(crate) fn phase(self) -> Option<Phase> {
        match self {
            Self::Phase(phase) => Some(phase),
            _ => None,
        }
    }
}

impl From<Phase> for Measure {
    fn from(phase: Phase) -> Self {
        Self::Phase(phase)
    }
}

impl From<super::Side> for Measure {
    fn from(side: super::Side) -> Self {
        match side {
            super::Side::Suspend => Self::Suspend,
            super::Side::Resume => Self::Resume,
        }
    }
}

impl PartialEq<Measure> for Phase {
    fn eq(&self, measure: &Measure) -> bool {
        *measure == Measure::Phase(*self)
    }
}

impl PartialEq<Measure> for &str {
    fn eq(&self, measure: &Measure) -> bool {
        *self == measure.name()
    }
}

/// Reads those that a message in a log can state.
impl<'de> Deserialize<'de> for Measure {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let is_stated = |it: &Self| matches!(it, Self::Asleep | Self::HwSleep | Self::Phase(_));
        let known = Self::from_name(&name).filter(is_stated);
        known.ok_or_else(|| D::Error::custom(format!("no message can state {name}")))
    }
}
