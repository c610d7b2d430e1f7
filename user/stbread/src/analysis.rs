// SPDX-License-Identifier: MIT OR Apache-2.0

//! All that can be made of one report.

use anyhow::Result;
use stb::{
    cycles::Cycle,
    diagnose::{self, Diagnosis, Machine, Report, Rules},
    join::{join, Joined},
    Capture, Options, Timeline,
};

use crate::{guide::Guide, input::Gathered};

pub struct Analysis {
    pub capture: Capture,
    pub timeline: Timeline,
    /// Joined across the sources, with the ids that they have in every command.
    pub cycles: Vec<Cycle>,
    /// Its warnings are those of every step.
    pub diagnosis: Diagnosis,
}

impl Analysis {
    pub fn guided(found: Gathered, guide: &Guide, options: &Options) -> Result<Self> {
        let mut timeline = stb::decode(&found.capture, options)?;
        let mut logs = Vec::new();
        for (account, sightings) in found.streamed {
            if let Some(kept) = timeline.kernel.iter_mut().find(|a| a.part == account.part) {
                *kept = account;
            }
            logs.push(sightings);
        }
        let mut joined = join(&timeline);
        guide.compare(&mut joined.cycles, &timeline)?;
        let mut report = guide.report(&found.capture, &timeline);
        logs.into_iter().for_each(|log| report.add(log));
        let mut diagnosis = explain(&report, &joined, &timeline);
        found.pstore.cite(&mut diagnosis);
        Ok(Self {
            capture: found.capture,
            timeline,
            cycles: joined.cycles,
            diagnosis,
        })
    }

    /// For what is stored: a name from a private table must not get into a bundle.
    pub fn unnamed(capture: Capture, rules: &Rules) -> Result<Self> {
        let timeline = stb::decode(&capture, &Options::default())?;
        let joined = join(&timeline);
        let diagnosis = explain(&Report::new(rules, &capture, &timeline), &joined, &timeline);
        Ok(Self {
            capture,
            timeline,
            cycles: joined.cycles,
            diagnosis,
        })
    }
}

fn explain(report: &Report, joined: &Joined, timeline: &Timeline) -> Diagnosis {
    let mut diagnosis = diagnose::explain(report, &joined.cycles, &Machine::default());
    let earlier = timeline.warnings.iter().chain(&joined.warnings);
    diagnosis.warnings.splice(..0, earlier.cloned());
    diagnosis
}
