// SPDX-License-Identifier: MIT OR Apache-2.0

//! What every account of a sleep says: its kind, and how it ended.

use serde::{Deserialize, Serialize};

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

/// How a cycle ended. Where several apply, the least is the one to report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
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
        self <= Self::Shallow
    }
}
