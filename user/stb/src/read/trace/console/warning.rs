// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a console log may lack.

/// Something that a console log lacks. Lines count from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)] // Each message documents its variant.
pub enum Warning {
    #[error("coreboot's dump lacks {entries} entries, the first before line {line}")]
    MissingRows { line: usize, entries: usize },
    #[error("line {line} breaks off in the middle of a code, which was left out")]
    BrokenLine { line: usize },
    #[error("the port-80 history at line {line} is cut short: its newest codes are missing")]
    CutHistory { line: usize },
}
