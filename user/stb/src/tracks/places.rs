// SPDX-License-Identifier: MIT OR Apache-2.0

//! Where the results of the analyses lie on the axis.

use serde::Serialize;

use super::{EventId, Position, Tone};
use crate::cycles::Outcome;

/// Where a cycle lies. One whose sources share no clock has a place for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CyclePlace {
    /// The cycle's id in the report.
    pub id: usize,
    /// How it ended.
    pub outcome: Outcome,
    /// An error if it failed, or if a finding that is an error is about it.
    pub tone: Tone,
    /// Its first known position.
    pub start: Position,
    /// Its last known position.
    pub end: Position,
    /// Where it went to sleep and where it woke, if both show here.
    pub asleep: Option<[Position; 2]>,
    /// Each cycle has one main place: the trace's, if the trace holds it.
    pub is_main: bool,
    /// Its span.
    pub event: EventId,
}

/// Where a finding lies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FindingPlace {
    /// Its first evidence; without any, the start of its first cycle or of the axis.
    pub at: Position,
    /// Where each piece of its evidence lies, if it is on the axis.
    pub evidence: Vec<Option<Position>>,
}

/// Where a cycle parted from the good ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct DivergencePlace {
    /// The cycle's id.
    pub cycle: usize,
    /// The last entry before the stall or the slow step.
    pub at: Position,
    /// The entry that came late; `None` for a stall.
    pub until: Option<Position>,
}
