// SPDX-License-Identifier: MIT OR Apache-2.0

//! Makes the record and the bundle of a sleep that the machine came back from.

use anyhow::Result;
use stb::{
    doctor::Readings,
    history::{excerpt, Observation, Record},
    identity::Identity,
    stall::Stall,
    Capture, Kind, Knowledge, Options, Report,
};

use super::note::{End, HookNote};
use crate::{
    load,
    machine::{self, Facts, Source, Status},
    store::{baseline, Store},
};

/// `None` if the evidence has no cycle for this sleep, not even one that failed to begin.
pub fn judge(
    note: &HookNote,
    end: &End,
    store: &Store,
    knowledge: &Knowledge,
    this_boot: &str,
) -> Option<(Record, Capture)> {
    let begun = note.sleep()?;
    let mut identity = end.identity.clone().unwrap_or_default();
    identity.tags.clone_from(&begun.tags);
    let mut evidence = Capture::default();
    if note.start.boot_id == this_boot {
        match trace(note, end) {
            Ok(trace) => evidence = trace,
            Err(error) => evidence.warnings.push(format!("{error:#}")),
        }
    }
    for (name, kind, text) in &end.parts {
        evidence.add_as(name, *kind, text.clone().into_bytes());
    }
    // A hibernation that hung once its image was written has left one, and was still restored.
    let is_own = |it: &Stall| it.follows(&note.start.watch) && !it.follows(&end.at.watch);
    let mut stalls = store.search_for_stalls().take(|it| it.is(is_own)).parts;
    stalls.retain(|it| !it.bytes.is_empty());
    evidence.parts.extend(stalls);
    evidence.add_as(Identity::PART, Kind::Identity, identity.to_bytes());
    machine::setup::add_if_unchanged(&mut evidence, &identity);
    if let Some((before, after)) = begun.reading.clone().zip(end.reading.clone()) {
        let readings = Readings { before, after };
        evidence.add_as(Readings::PART, Kind::Readings, readings.to_bytes());
    }

    let observation = Observation::Returned {
        counts: end.at.counts_since(&note.start),
        stopped_us: end.at.stopped_ns_since(&note.start) / 1000,
        is_prompt: end.is_prompt,
    };
    evidence.add_as(Observation::PART, Kind::Observation, observation.to_bytes());

    let record = Record::of_sleep(&report(&mut evidence, knowledge))?;
    let record = note.complete(record, identity);
    if !record.is_good() {
        baseline::add(&mut evidence, store, &record.identity);
    }
    Some((record, evidence))
}

/// If nothing can be read, the report is empty, and the bundle gets a warning that says why.
pub fn report(evidence: &mut Capture, knowledge: &Knowledge) -> Report {
    load::report(evidence.clone(), knowledge, &Options::default()).unwrap_or_else(|error| {
        evidence.warnings.push(format!("{error:#}"));
        Report::default()
    })
}

/// This sleep's stretch of the trace. Most machines have none to read, so that is no error.
fn trace(note: &HookNote, end: &End) -> Result<Capture> {
    if Status::of(&Facts::gather()).route.is_none() {
        return Ok(Capture::default());
    }
    let whole = machine::capture(Source::Trace)?;
    let counts = end.at.counts_since(&note.start);
    let newest = counts.filter(|_| !end.at.has_slept_since());
    let newest = newest.map_or(0, |counts| counts.success as usize);
    let span = note.start.boottime_ns..=end.at.boottime_ns;
    Ok(excerpt::trace(&whole, span, newest)?)
}
