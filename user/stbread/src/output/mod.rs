// SPDX-License-Identifier: MIT OR Apache-2.0

//! Writes a decoded trace as text, JSON or CSV, streaming.

pub mod csv;
pub mod diagnosis;
mod digits;
mod divergence;
pub mod doctor;
mod entries;
mod excerpt;
pub mod history;
pub mod json;
pub mod junit;
mod labels;
pub mod latency;
mod recording;
pub mod rows;
pub mod stream;
mod summary;
pub mod text;

use std::ops::Range;

use stb::{
    cycles::Cycle,
    names::{Generation, Meaning, Names},
    Timeline,
};

use crate::args::filter::Filter;

/// What is to be written.
pub struct Listing<'a> {
    pub timeline: &'a Timeline,
    pub cycles: &'a [Cycle],
    pub warnings: &'a [String],
    /// The entries to look at, in order; the filter still has its say on each code.
    pub spans: &'a [Range<usize>],
    pub names: &'a Names,
    /// The SoC generation to name codes for: `--soc`, or else what the capture says.
    pub soc: Option<Generation>,
    pub filter: &'a Filter,
}

impl Listing<'_> {
    fn meaning(&self, code: u32) -> Meaning<'_> {
        self.names
            .lookup_low(code, self.timeline.code_bits(), self.soc)
    }

    fn indices(&self) -> impl DoubleEndedIterator<Item = usize> + use<'_> {
        self.spans.iter().cloned().flatten()
    }
}
