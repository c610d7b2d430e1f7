// SPDX-License-Identifier: MIT OR Apache-2.0

//! All that can be made of the inputs, for the commands that show all of it.

use std::path::PathBuf;

use anyhow::Result;
use stb::{
    cycles::Cycle,
    diagnose::{self, Diagnosis, Machine, Report, Rules},
    join::join,
    Capture, Options, Timeline,
};

use crate::{gather, input::Reading, rules::UserRules, terminal};

/// How to read the inputs. Each command has its own `INPUT`, since their number and place differ.
#[derive(clap::Args)]
#[group(id = "analysis")]
pub struct Args {
    #[command(flatten)]
    rules: UserRules,

    #[command(flatten)]
    reading: Reading,
}

impl Args {
    /// Reads `inputs`, or this machine if there are none, and prints the warnings.
    /// `prepare` sees the capture first, and may change it.
    pub fn analyse<T>(
        &self,
        inputs: &[PathBuf],
        prepare: impl FnOnce(&mut Capture) -> T,
    ) -> Result<(Analysis, T)> {
        let rules = self.rules.load()?;
        let mut capture = gather::whole(&rules, &self.reading, inputs)?;
        let prepared = prepare(&mut capture);
        let analysis = Analysis::of(capture, &rules, &self.reading.options())?;
        analysis.diagnosis.warnings.iter().for_each(terminal::warn);
        Ok((analysis, prepared))
    }
}

pub struct Analysis {
    pub capture: Capture,
    pub timeline: Timeline,
    /// Joined across the sources, with the ids that they have in every command.
    pub cycles: Vec<Cycle>,
    /// Its warnings are those of every step.
    pub diagnosis: Diagnosis,
}

impl Analysis {
    pub fn of(capture: Capture, rules: &Rules, options: &Options) -> Result<Self> {
        let timeline = stb::decode(&capture, options)?;
        let joined = join(&timeline);
        let report = Report::new(rules, &capture, &timeline);
        let mut diagnosis = diagnose::explain(&report, &joined.cycles, &Machine::default());
        let earlier = timeline.warnings.iter().cloned().chain(joined.warnings);
        diagnosis.warnings.splice(..0, earlier);
        Ok(Self {
            capture,
            timeline,
            cycles: joined.cycles,
            diagnosis,
        })
    }
}
