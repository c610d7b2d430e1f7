// SPDX-License-Identifier: MIT OR Apache-2.0

//! What each text form of a dump offers to the code that chooses among them, and what a layer held.

use super::{Error, Options};
use crate::{
    model::wrapping::{Layer, Warning},
    text::lines::Extent,
};

/// Lines that have the shape of one kind of dump.
pub trait Candidate {
    fn extent(&self) -> Extent;

    /// The bytes, or `None` if the lines are no dump after all.
    fn decode(&self, text: &str, options: &Options) -> Result<Option<Inner>, Error>;
}

/// What one layer held.
pub(super) struct Inner {
    pub layer: Layer,
    pub bytes: Vec<u8>,
    pub warnings: Vec<Warning>,
}

impl Inner {
    pub(super) fn new(layer: Layer, bytes: Vec<u8>) -> Self {
        Self {
            layer,
            bytes,
            warnings: Vec::new(),
        }
    }
}
