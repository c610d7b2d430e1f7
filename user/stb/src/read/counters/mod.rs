// SPDX-License-Identifier: MIT OR Apache-2.0

//! Gathers the firmware's and the kernel's counters, from their own files and from below a log.

mod figures;
pub mod pmc;
mod suspend_stats;

use super::{evidence::warn, log::Log, Evidence};
use crate::{Capture, Error, Kind};
use pmc::Stats;
use suspend_stats::SuspendStats;

pub(super) fn read(evidence: &mut Evidence, capture: &Capture) -> Result<(), Error> {
    let has_more = evidence.timeline.origin.is_some() || capture.has_account_of_sleeps();
    for part in &capture.parts {
        let is_its = |log: &&Log| log.begins_with(part);
        let parsed = match part.kind {
            Kind::PmcStats => Stats::parse(&String::from_utf8_lossy(&part.bytes)),
            Kind::KernelLog => match evidence.logs.iter().find(is_its) {
                Some(log) => pasted(log),
                None => continue,
            },
            _ => continue,
        };
        // Damaged figures must not cost the trace or the log beside them.
        let parsed = match parsed {
            Err(error) if !has_more => return Err(error.in_part(&part.name)),
            parsed => parsed.map_err(|error| format!("{error}; its figures are left out")),
        };
        match parsed {
            Err(why) if part.kind == Kind::KernelLog => warn(&mut evidence.timeline, part, [why]),
            parsed => {
                let stats = evidence.or_warn(part, parsed).unwrap_or_default();
                evidence.timeline.pmc.append(stats, &part.name);
            }
        }
    }
    Ok(())
}

fn pasted(log: &Log) -> Result<Stats, Error> {
    let (excerpt, labels) = (&log.excerpt, ["Last S0i3 Status", "S0ix Entry Time"]);
    let mut signs = labels.into_iter().chain(SuspendStats::SIGNS);
    if !signs.any(|sign| excerpt.text.contains(sign)) {
        return Ok(Stats::default());
    }
    let mut stats = Stats::parse(&excerpt.text).map_err(|error| match error {
        Error::Line { line, what } => {
            let line = excerpt.line_in_log(line as u64) as usize;
            Error::Line { line, what }
        }
        other => other,
    })?;
    for found in stats.places() {
        found.line = excerpt.line_in_log(found.line);
    }
    Ok(stats)
}
