// SPDX-License-Identifier: MIT OR Apache-2.0

//! An analysis with its tracks, for the commands that show a capture along one axis.

use std::path::PathBuf;

use anyhow::Result;
use stb::{
    names::{Generation, Names},
    tracks::{Sources, Tracks},
    Capture,
};

use crate::{
    analysis::{self, Analysis},
    codes::Codes,
};

/// How to read the inputs, and what to call their codes.
#[derive(clap::Args)]
#[group(id = "model")]
pub struct Args {
    #[command(flatten)]
    pub codes: Codes,

    #[command(flatten)]
    analysis: analysis::Args,
}

impl Args {
    /// Reads `inputs`, or this machine if there are none, and prints the warnings.
    pub fn load(&self, inputs: &[PathBuf]) -> Result<Model> {
        Ok(self.load_with(inputs, self.codes.load()?, |_| ())?.0)
    }

    /// As [`Self::load`], but `prepare` sees the capture first, and may change it.
    pub fn load_with<T>(
        &self,
        inputs: &[PathBuf],
        names: Names,
        prepare: impl FnOnce(&mut Capture) -> T,
    ) -> Result<(Model, T)> {
        let (analysis, prepared) = self.analysis.analyse(inputs, prepare)?;
        Ok((Model::new(analysis, names, self.codes.soc), prepared))
    }
}

pub struct Model {
    pub analysis: Analysis,
    pub tracks: Tracks,
    names: Names,
    soc: Option<Generation>,
}

impl Model {
    /// Without `soc`, codes mean what they do on the SoC that the capture names.
    pub fn new(analysis: Analysis, names: Names, soc: Option<Generation>) -> Self {
        let mut model = Self {
            soc: soc.or(analysis.timeline.soc().map(Generation::from)),
            tracks: Tracks::default(),
            analysis,
            names,
        };
        model.tracks = Tracks::build(model.sources());
        model
    }

    pub fn sources(&self) -> Sources<'_> {
        Sources {
            capture: &self.analysis.capture,
            timeline: &self.analysis.timeline,
            cycles: &self.analysis.cycles,
            diagnosis: &self.analysis.diagnosis,
            names: &self.names,
            soc: self.soc,
        }
    }
}
