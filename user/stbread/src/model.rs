// SPDX-License-Identifier: MIT OR Apache-2.0

//! A report with its tracks, for the commands that show a capture along one axis.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};

use anyhow::Result;
use stb::{
    redact::Redactor,
    tracks::{Sources, Tracks},
    Knowledge, Report,
};

use crate::{
    args::privacy::Privacy,
    load::{knowledge, Loader, Need, Reading},
};

/// How to read the inputs, and what to judge them by. Each command has its own `INPUT`, since
/// their number and place differ.
#[derive(clap::Args)]
#[group(id = "model")]
pub struct Args {
    #[command(flatten)]
    pub knowledge: knowledge::Args,

    #[command(flatten)]
    pub reading: Reading,
}

impl Args {
    /// What to judge by, and what to redact with, for output that others may get.
    pub fn load(&self, privacy: &Privacy) -> Result<(Arc<Knowledge>, Option<Mutex<Redactor>>)> {
        let names = self.knowledge.codes.load_for_sharing(privacy.is_on())?;
        let knowledge = self.knowledge.load(names, &self.reading)?;
        let redactor = privacy.redactor(&knowledge.rules).map(Mutex::new);
        Ok((knowledge.into(), redactor))
    }

    /// Reads `inputs`, or this machine if there are none, and prints the warnings.
    pub fn read(&self, inputs: &[PathBuf], privacy: &Privacy) -> Result<Model> {
        let (knowledge, redactor) = self.load(privacy)?;
        let loader = Loader::new(&self.reading, &knowledge, Need::EveryLine);
        let loader = loader.redacting(redactor.as_ref()).identifying();
        let report = loader.report(inputs)?;
        Ok(Model {
            tracks: tracks_of(&report, &knowledge),
            report,
            redactor: redactor.and_then(|it| it.into_inner().ok()),
            knowledge,
        })
    }
}

pub struct Model {
    pub report: Report,
    pub tracks: Tracks,
    /// For whatever else is written with it.
    pub redactor: Option<Redactor>,
    pub knowledge: Arc<Knowledge>,
}

impl Model {
    pub fn sources(&self) -> Sources<'_> {
        Sources {
            report: &self.report,
            names: &self.knowledge.names,
        }
    }
}

/// They are empty if the report has kept only its results.
pub fn tracks_of(report: &Report, knowledge: &Knowledge) -> Tracks {
    if report.lacks_evidence {
        return Tracks::default();
    }
    let names = &knowledge.names;
    Tracks::build(Sources { report, names })
}
