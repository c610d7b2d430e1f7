// SPDX-License-Identifier: MIT OR Apache-2.0

//! Reads and diagnoses one report after another, each in the same way.

use std::path::PathBuf;

use anyhow::Result;
use stb::diagnose::Diagnosis;

use crate::{
    analysis::Analysis,
    guide::Guide,
    input::{Gathered, Gathering, Reading},
};

#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub guide: &'a Guide,
    pub reading: &'a Reading,
}

impl<'a> Judge<'a> {
    pub fn gathering(self) -> Gathering<'a> {
        Gathering::new(self.reading).streaming(&self.guide.rules)
    }

    pub fn diagnose(self, found: impl Into<Gathered>) -> Result<Diagnosis> {
        Ok(Analysis::guided(found.into(), self.guide, &self.reading.options())?.diagnosis)
    }

    /// Takes all `inputs` as one machine's.
    pub fn together(self, inputs: &[PathBuf]) -> Result<Diagnosis> {
        self.diagnose(self.gathering().all(inputs)?)
    }
}
