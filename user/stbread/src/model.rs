// SPDX-License-Identifier: MIT OR Apache-2.0

//! A report with its tracks, for the commands that show a capture along one axis.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use stb::{
    redact::Redactor,
    tracks::{Sources, Tracks},
    Knowledge, Report,
};

use crate::{
    args::privacy::Privacy,
    load::{knowledge, Reading},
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
}

pub struct Model {
    pub report: Report,
    pub tracks: Tracks,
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
