// SPDX-License-Identifier: MIT OR Apache-2.0

//! Writes a diagnosis as text, JSON, CSV or Markdown.

pub mod by;
pub mod data;
pub mod markdown;
mod text;
pub mod words;

pub use text::Text;
