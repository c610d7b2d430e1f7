// SPDX-License-Identifier: MIT OR Apache-2.0

//! Everything in a capture, as a tree of tracks along one [`Axis`].
//!
//! Perfetto's export, SQL and the viewer all show this model. The axis is not time: it is a run of
//! [`Section`]s, each of which says what its positions measure.

mod axis;
mod build;
mod comparison;
mod details;
mod event;
mod extras;
pub mod perfetto;
mod places;
mod track;
mod tree;

pub use crate::model::{Date, DateForm};
pub use axis::{Axis, Length, Position, Section, TimeBase, Unit};
pub use comparison::{Comparer, Comparison, Difference, Peer};
pub use details::{Details, EntryDetails};
pub use event::Event;
pub use extras::Value;
pub use places::{CyclePlace, DivergencePlace, FindingPlace};
pub use track::{Category, EventId, Label, Shape, Tone, Track};
pub use tree::{Sources, Tracks};
