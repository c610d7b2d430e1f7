// SPDX-License-Identifier: MIT OR Apache-2.0

//! The output of `stbread latency`.

mod changes;
mod compared;
pub mod csv;
mod cycle;
pub mod json;
mod layout;
mod overview;

pub use changes::comparison;
pub use compared::Compared;
pub use overview::reports;
