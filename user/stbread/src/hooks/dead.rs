// SPDX-License-Identifier: MIT OR Apache-2.0

//! Makes the record and the bundle of a boot that ended without a shutdown.

use std::time::Duration;

use anyhow::Result;
use stb::{
    history::{Observation, Operation, Power, Record, Round, Sleep, Trend},
    identity::Identity,
    stall::Stall,
    Capture, Kind, Knowledge, Part,
};

use super::{
    note::{Note, Subject},
    slept, stalled,
};
use crate::{
    machine::{
        self,
        moment::{self, Moment},
        postmortem,
    },
    store::{baseline, Writer},
};

const TOO_LATE: &str = "A later boot has replaced its evidence";

/// `left` are the boot's notes, with the sleep that it never ended, if any, last.
pub fn judge(
    left: &[Note],
    writer: &Writer,
    knowledge: &Knowledge,
) -> Result<Vec<(Record, Capture)>> {
    let has_died = |note: &&Note| !moment::was_shut_down(&note.start.boot_id);
    let Some(last) = left.last().filter(has_died) else {
        return Ok(Vec::new());
    };
    let (identity, round) = circumstances(left);
    let now = Moment::now()?;
    let power = machine::power::read(now.boottime_ns);

    let mut noted = Capture::default();
    noted.add_as(Identity::PART, Kind::Identity, identity.to_bytes());
    let mut search = writer.store.search_for_stalls();
    noted.extend(search.take(|it| it.is(|stall| stall.follows(&last.start.watch))));
    // A sleep that bypasses systemd has no note of its own.
    let parse = |part: &Part| Stall::parse(&part.name, &part.bytes).ok();
    let stall = noted.parts_of(Kind::StallRecord).find_map(parse);
    let observation = observe(last, &power, writer).or(stall.as_ref().map(stalled::observation));
    if let Some(observation) = observation {
        noted.add_as(Observation::PART, Kind::Observation, observation.to_bytes());
    }
    let mut evidence = gather(left, &noted, &identity, writer);
    let mut report = slept::report(&mut evidence, knowledge);
    let named = report.previous_boot.as_ref();
    let named = named.and_then(|boot| boot.boot_id.as_ref());
    let is_too_late = named.is_some_and(|id| *id != left[0].start.boot_id);
    if is_too_late {
        evidence = noted;
        report = slept::report(&mut evidence, knowledge);
    }

    let sleep = Sleep::of(&report).and_then(|(sleep, summary)| {
        let Some(begun) = last.sleep() else {
            let record = stalled::record(stall.as_ref()?, (sleep, summary));
            return Some(Record {
                time: record.time,
                ..slept::dated(record, last, identity.clone())
            });
        };
        let record = slept::record(begun, sleep, summary);
        Some(slept::dated(record, last, identity.clone()))
    });
    // The log may show that the sleep ended, and that the machine died later.
    let has_ended = |it: &Record| it.sleep().is_some_and(|it| it.outcome.has_ended());
    let (finished, fatal): (Vec<_>, Vec<_>) = sleep.into_iter().partition(has_ended);
    let boot = report.previous_boot.as_ref();
    let mut death = fatal.into_iter().next().unwrap_or_else(|| Record {
        time: moment::boot_time(),
        ..slept::dated(Record::of_boot_end(boot, &power), last, identity)
    });
    let proof = is_too_late.then(|| TOO_LATE.into());
    // Beside a stall's record, it is no news that DRAM has nothing.
    let traced = boot.filter(|boot| stall.is_none() || boot.proven > 0);
    let proof = proof.or(traced.map(ToString::to_string));
    let sentences: Vec<_> = death.summary.take().into_iter().chain(proof).collect();
    death.summary = Some(sentences.join(". "));
    death.last_code = boot.and_then(|boot| boot.last_code);
    death.soak = round.map(|round| Round {
        cut_short: true,
        ..round
    });
    let finished = finished.into_iter().map(|it| (it, Capture::default()));
    Ok(finished.chain([(death, evidence)]).collect())
}

/// What is known of the sleep that `last` saw begin, if it is about one.
fn observe(last: &Note, power: &Power, writer: &Writer) -> Option<Observation> {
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
fn circumstances(left: &[Note]) -> (Identity, Option<Round>) {
    let (mut identity, mut round) = (Identity::default(), None);
    for note in left {
        match &note.subject {
            Subject::Boot(known) => identity = (**known).clone(),
            Subject::Soak(known, now) => (identity, round) = ((**known).clone(), Some(*now)),
            Subject::Sleep(begun) => round = begun.round,
        }
    }
    // That of an earlier sleep.
    identity.machine.wakeup_irq = None;
    (identity, round)
}

/// What is left of the boot, beside what was `noted` of it.
fn gather(left: &[Note], noted: &Capture, identity: &Identity, writer: &Writer) -> Capture {
    let tags: Vec<_> = left.iter().filter_map(|note| note.tag.clone()).collect();
    // After a soak with the hooks off, nothing has loaded it.
    machine::load_driver_if_needed();
    let mut evidence = postmortem::gather(&tags);
    evidence.parts.extend(noted.parts.iter().cloned());
    machine::setup::add_if_unchanged(&mut evidence, identity);
    baseline::add(&mut evidence, writer.store, identity);
    evidence
}
