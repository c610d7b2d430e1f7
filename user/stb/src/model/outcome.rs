// SPDX-License-Identifier: MIT OR Apache-2.0

//! What every account of a sleep says: its kind, and how it ended.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::Severity;

/// What kind of sleep a cycle was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CycleKind {
    /// Suspend-to-idle: it has a prepare, a check or a restore.
    #[default]
    S2idle,
    /// A suspend with none of those: an early abort, S3, or a machine without LPS0 hooks.
    Suspend,
    /// Suspend-to-RAM.
    S3,
    /// ACPI S1.
    Standby,
    /// Hibernation.
    Hibernate,
}

impl CycleKind {
    /// Whether it is a suspend-to-idle, or nothing shows that it is not.
    pub(crate) fn may_be_s2idle(self) -> bool {
        matches!(self, Self::S2idle | Self::Suspend)
    }
}

/// How a cycle ended. Of several that apply, the one to report sorts first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It gave up on the way down.
    Aborted,
    /// It never finished: the next thing is a new load, a new sleep or a read of the trace.
    NeverResumed,
    /// It woke, and a device did not.
    ResumeFailed,
    /// It came back, and the firmware says that it did not reach S0i3.
    Shallow,
    /// The firmware says that the hardware slept.
    Slept,
    /// It came back; nothing shows how deep it went.
    Resumed,
    /// The input ends first: a hang, or a cut trace.
    #[default]
    Incomplete,
}

impl Outcome {
    /// Whether the evidence shows a failure.
    pub fn is_failure(self) -> bool {
        matches!(
            self,
            Self::Aborted | Self::NeverResumed | Self::ResumeFailed | Self::Shallow
        )
    }

    /// Whether the evidence shows that the machine ran again afterwards.
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::NeverResumed | Self::Incomplete)
    }

    /// Whether it went all the way down, and came up again.
    pub(crate) fn came_back(self) -> bool {
        self.has_ended() && self != Self::Aborted
    }

    /// Whether it came back, and nothing shows a failure.
    pub fn is_good(self) -> bool {
        self.has_ended() && !self.is_failure()
    }

    /// How much it matters: a failure is an error, and a missing end is a warning.
    pub fn severity(self) -> Severity {
        match self {
            _ if self.is_failure() => Severity::Error,
            Self::Incomplete => Severity::Warning,
            _ => Severity::Info,
        }
    }

    /// The earliest failure explains the later ones, and proof of a sleep says more than its lack.
    fn precedence(self) -> u8 {
        match self {
            Self::Aborted => 0,
            Self::NeverResumed => 1,
            Self::ResumeFailed => 2,
            Self::Shallow => 3,
            Self::Slept => 4,
            Self::Resumed => 5,
            Self::Incomplete => 6,
        }
    }
}

impl Ord for Outcome {
    fn cmp(&self, other: &Self) -> Ordering {
        self.precedence().cmp(&other.precedence())
    }
}

impl PartialOrd for Outcome {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
