// SPDX-License-Identifier: MIT OR Apache-2.0

//! A line or an entry that shows something.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Where in a part something is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Position {
    /// In text, counted from 1.
    Line(u64),
    /// In a trace, counted from 0.
    Index(usize),
}

/// A line or an entry that shows something.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Citation {
    /// The name of the capture's part.
    pub part: Arc<str>,
    /// Where in it.
    #[serde(flatten)]
    pub position: Position,
    /// The message, free of control characters, or the entry's code.
    pub text: Arc<str>,
}

impl Citation {
    pub(crate) fn of_line(part: &str, line: u64, text: &str) -> Self {
        Self {
            part: part.into(),
            position: Position::Line(line),
            text: text.into(),
        }
    }

    pub(crate) fn line(&self) -> Option<u64> {
        matches!(self.position, Position::Line(_)).then(|| self.number())
    }

    /// The number of its line, or the index of its entry.
    pub fn number(&self) -> u64 {
        match self.position {
            Position::Line(line) => line,
            Position::Index(index) => index as u64,
        }
    }
}
