// SPDX-License-Identifier: MIT OR Apache-2.0

//! Traces that firmware prints as text. Both parsers take the clean text of [`crate::paste`].

pub mod coreboot;
pub mod port80;
mod warning;

pub use warning::Warning;

/// Whether `text` says that it is one of these logs, so that its numbers are no hex dump.
pub(crate) fn is_labelled(text: &str) -> bool {
    coreboot::parse(text).is_some() || text.lines().any(port80::starts_history)
}
