// SPDX-License-Identifier: MIT OR Apache-2.0

//! Writes the checks of a machine's set-up as text, JSON or Markdown.

mod examination;
pub mod json;
pub mod markdown;
pub mod text;

pub use examination::{severity, Checked};
