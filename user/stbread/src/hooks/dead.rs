// SPDX-License-Identifier: MIT OR Apache-2.0

//! Makes the record and the bundle of a boot that ended without a shutdown.

use std::time::Duration;

use anyhow::Result;
use stb::{
    history::{Observation, Operation, Power, Record, Round, Trend},
    identity::Identity,
    stall::Stall,
    Capture, Kind, Knowledge,
};

use super::{
    note::{HookNote, Subject},
    slept,
};
use crate::{
    machine::{
        self,
        moment::{self, Moment},
        postmortem,
    },
    store::{baseline, writer::Writer},
};

/// `left` are the boot's notes, with the sleep that it never ended, if any, last.
pub fn judge(
    left: &[HookNote],
    writer: &Writer,
    knowledge: &Knowledge,
) -> Result<Vec<(Record, Capture)>> {
    let has_died = |note: &&HookNote| !moment::was_shut_down(&note.start.boot_id);
    let Some(last) = left.last().filter(has_died) else {
        return Ok(Vec::new());
    };
    let (identity, round) = identity_and_round(left);
    let now = Moment::now()?;
    let power = machine::power::read(now.boottime_ns);

    let mut noted = Capture::default();
    noted.add_as(Identity::PART, Kind::Identity, identity.to_bytes());
    let mut search = writer.store.search_for_stalls();
    let is_own = |stall: &Stall| stall.follows(&last.start.watch);
    // A sleep that bypasses systemd has no note of its own.
    let by_stall = search.find(is_own).map(Stall::observation);
    noted.extend(search.take(|it| it.is(is_own)));
    if let Some(observation) = observe(last, &power, writer).or(by_stall) {
        noted.add_as(Observation::PART, Kind::Observation, observation.to_bytes());
    }
    let gathered = gather(left, &noted, &identity, writer);
    let is_too_late = gathered.is_none();
    let mut evidence = gathered.unwrap_or(noted);

    let report = slept::report(&mut evidence, knowledge);
    let (finished, death) = Record::of_dead_boot(&report, &power, is_too_late);
    let finished = finished.map(|it| (last.complete(it, identity.clone()), Capture::default()));
    let mut death = last.complete(death, identity);
    if death.sleep().is_none() {
        death.time = moment::boot_time();
    }
    death.soak = round.map(|round| Round {
        cut_short: true,
        ..round
    });
    Ok(finished.into_iter().chain([(death, evidence)]).collect())
}

/// What is known of the sleep that `last` saw begin, if it is about one.
fn observe(last: &HookNote, power: &Power, writer: &Writer) -> Option<Observation> {
    let begun = last.sleep()?;
    let elapsed = moment::boot_time().saturating_sub(last.start.time);
    let elapsed = Duration::from_secs(elapsed.try_into().unwrap_or(0));
    let watts = Trend::of(&writer.contents.records, &[]).usual_watts;
    let ran_out = |before: &Power| before.may_have_run_out(power, elapsed, watts);
    Some(Observation::NewBoot {
        is_hibernation: begun.operation == Operation::Hibernate,
        may_be_flat: begun.power.as_ref().map_or(power.is_empty(), ran_out),
        counts_before: last.start.counts,
        watch: last.start.watch,
    })
}

/// What the machine was running, and the round of the soak that it was in.
fn identity_and_round(left: &[HookNote]) -> (Identity, Option<Round>) {
    let (mut identity, mut round) = (Identity::default(), None);
    for note in left {
        match &note.subject {
            Subject::Boot(known) => identity = (**known).clone(),
            Subject::Soak(known, now) => (identity, round) = ((**known).clone(), Some(*now)),
            Subject::Sleep(begun) => round = begun.round,
        }
    }
    // The IRQ that was noted woke an earlier sleep, not the last one.
    identity.machine.wakeup_irq = None;
    (identity, round)
}

/// What is left of the boot, beside what was `noted` of it. `None` if a later boot has replaced it.
fn gather(
    left: &[HookNote],
    noted: &Capture,
    identity: &Identity,
    writer: &Writer,
) -> Option<Capture> {
    let tags: Vec<_> = left.iter().filter_map(|note| note.tag.clone()).collect();
    // After a soak with the hooks off, nothing has loaded the driver.
    machine::load_driver_if_needed();
    let mut evidence = postmortem::gather_boot(&left[0].start.boot_id, &tags)?;
    evidence.parts.extend(noted.parts.iter().cloned());
    machine::setup::add_if_unchanged(&mut evidence, identity);
    baseline::add(&mut evidence, writer.store, identity);
    Some(evidence)
}
