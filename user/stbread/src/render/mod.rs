// SPDX-License-Identifier: MIT OR Apache-2.0

//! What every command's output is made of: tables, paragraphs, units, CSV and the terminal.

pub mod csv;
mod palette;
pub mod table;
pub mod terminal;
mod text;
pub mod units;

pub use palette::{palette, Palette};
pub use text::*;
