// SPDX-License-Identifier: MIT OR Apache-2.0

//! Why a table cannot be read.

use crate::text::clean_words;

/// What is wrong with a code or a line of a table, in words that are safe for a terminal.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Cause(String);

impl Cause {
    pub(super) fn new(text: impl AsRef<str>) -> Self {
        Self(clean_words(text.as_ref()))
    }

    pub(super) fn at(self, line: usize) -> TableError {
        TableError { line, cause: self }
    }
}

/// A fault in a table.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct TableError {
    /// Counts from 1.
    pub line: usize,
    /// What is wrong there.
    pub cause: Cause,
}
