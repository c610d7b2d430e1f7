// SPDX-License-Identifier: MIT OR Apache-2.0

//! Writes a diagnosis as text, JSON, CSV or Markdown.

pub mod by;
pub mod data;
pub mod markdown;
pub mod text;
pub mod words;
