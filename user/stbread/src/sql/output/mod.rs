// SPDX-License-Identifier: MIT OR Apache-2.0

//! A result as text, JSON or CSV.

mod csv;
mod json;
mod text;
mod value;

pub use csv::Csv;
pub use json::Json;
pub use text::Text;
