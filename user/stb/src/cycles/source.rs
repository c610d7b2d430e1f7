// SPDX-License-Identifier: MIT OR Apache-2.0

//! Where else than in the trace a cycle is told of.

use serde::Serialize;

use crate::Kind;

/// What shows that two sources tell of the same cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// They share a clock, and agree on when it happened.
    Clock,
    /// They give the same figures, which no other cycle has.
    Figures,
    /// They hold the same number of cycles, and nothing in them disagrees.
    Order,
    /// The firmware describes the last sleep, and this is the only last one.
    Last,
    /// The log names the boot's tag, and the sleep's anchor or the one before.
    Tag,
}

/// One source of a cycle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Source {
    /// The name of the capture's part, or of the firmware's file.
    pub part: String,
    /// What it holds.
    pub kind: Kind,
    /// The cycle's first and last line in it.
    pub lines: Option<[u64; 2]>,
    /// `None` for the source that the others were joined to.
    pub joined_by: Option<Evidence>,
}
