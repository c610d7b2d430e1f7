// SPDX-License-Identifier: MIT OR Apache-2.0

//! Makes the record and the bundle of a boot that ended without a shutdown.

use std::time::Duration;

use anyhow::Result;
use stb::{
    cycles::{Cycle, CycleKind, Outcome},
    diagnose::{Rules, Verdict},
    history::{Event, Operation, Power, Record, Round, Sleep, Trend},
    identity::Identity,
    postmortem::{PreviousBoot, Source},
    Capture, Kind, Options,
};

use super::{
    note::{Begun, Note, Subject},
    slept,
};
use crate::{
    analysis::Analysis,
    machine::{self, moment, postmortem},
    store::{baseline, Writer},
};

const NO_END: &str = "It began, and the next thing known is a new boot";
const NOT_RESTORED: &str = "It began, and the next boot restored no image: either the machine \
                            hung, or the image was not written or not found";
const FLAT_ASLEEP: &str = "It never ended, but the battery may have run flat, which nothing here \
                           tells from a hang";
const FLAT_AWAKE: &str = "The boot ended without a shutdown, and the battery is empty";
const UNEXPLAINED: &str =
    "The boot ended without a shutdown: a hang, the power button or a loss of power";
const TOO_LATE: &str = "A later boot has replaced its evidence";

/// `left` are the boot's notes, with the sleep that it never ended, if any, last.
pub fn judge(left: &[Note], writer: &Writer, rules: &Rules) -> Result<Vec<(Record, Capture)>> {
    let Some(last) = left
        .last()
        .filter(|it| !moment::was_shut_down(&it.start.boot_id))
    else {
        return Ok(Vec::new());
    };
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
    let (mut evidence, analysis) = gather(left, &identity, writer, rules);
    let boot = analysis
        .as_ref()
        .and_then(|it| it.timeline.previous_boot.as_ref());
    let cycles = analysis.as_ref().map(slept::cycles).unwrap_or_default();
    let now = moment::Moment::now()?;
    let power = machine::power::read(now.boottime_ns);
    let booted = now.time - (now.boottime_ns / 1_000_000_000) as i64;

    let mut found = Vec::new();
    let record = |event| slept::record(last, event, identity.clone());
    let (mut death, cause) = match (last.sleep(), finished(last, &cycles)) {
        (Some(begun), None) => {
            let elapsed = booted.saturating_sub(last.start.time).try_into();
            let elapsed = Duration::from_secs(elapsed.unwrap_or(0));
            let watts = Trend::of(&writer.contents.records, &[]).usual_watts;
            let ran_out = |before: &Power| before.may_have_run_out(&power, elapsed, watts);
            let may_be_flat = begun.power.as_ref().map_or(power.is_empty(), ran_out);
            let (sleep, cause) = unfinished(begun, &cycles, may_be_flat && !kept_power(boot));
            (record(Event::Sleep(sleep.into())), Some(cause))
        }
        (begun, finished) => {
            if let Some((begun, (cycle, verdict))) = begun.zip(finished) {
                let (mut sleep, summary) = slept::describe(cycle, verdict);
                sleep.operation = begun.operation;
                let record = Record {
                    summary,
                    soak: begun.round,
                    ..record(Event::Sleep(sleep.into()))
                };
                found.push((record, Capture::default()));
            }
            let (event, cause) = match boot.and_then(|boot| boot.panic.as_ref()) {
                Some(_) => (Event::Panic, None),
                None if power.is_empty() && !kept_power(boot) => {
                    (Event::NoShutdown, Some(FLAT_AWAKE))
                }
                None => (Event::NoShutdown, Some(UNEXPLAINED)),
            };
            let record = Record {
                time: booted,
                ..record(event)
            };
            (record, cause.map(String::from))
        }
    };

    // Only the notes show these, so the bundle must say them too.
    if let Some(cause) = cause
        .as_deref()
        .filter(|it| [NO_END, NOT_RESTORED, FLAT_ASLEEP].contains(it))
    {
        evidence
            .warnings
            .push(format!("the hooks noted a last sleep. {cause}"));
    }
    let proof = match (&analysis, boot) {
        (None, _) => Some(TOO_LATE.into()),
        (_, boot) => boot.map(PreviousBoot::to_string),
    };
    death.summary = Some(
        cause
            .into_iter()
            .chain(proof)
            .collect::<Vec<_>>()
            .join(". "),
    );
    death.last_code = boot.and_then(|boot| boot.last_code);
    death.soak = round.map(|round| Round {
        cut_short: true,
        ..round
    });
    found.push((death, evidence));
    Ok(found)
}

/// What is left of the boot, and what can be made of that. There is no analysis if only the
/// evidence of a later boot is left.
fn gather(
    left: &[Note],
    identity: &Identity,
    writer: &Writer,
    rules: &Rules,
) -> (Capture, Option<Analysis>) {
    let mut evidence = Capture::default();
    let tags: Vec<_> = left.iter().filter_map(|note| note.tag.clone()).collect();
    // After a soak with the hooks off, nothing has loaded it.
    machine::load_driver_if_needed();
    postmortem::add(&mut evidence, &tags);
    evidence.add_as(Identity::PART, Kind::Identity, identity.to_bytes());
    baseline::add(&mut evidence, writer.store, identity);

    let analysis = Analysis::of(evidence.clone(), rules, &Options::default());
    let analysis = analysis.or_else(|error| {
        // The bundle keeps the part that cannot be read; the verdict does without it.
        evidence.warnings.push(format!("{error:#}"));
        let mut rest = evidence.clone();
        rest.parts.retain(|part| part.kind.is_text(&part.bytes));
        Analysis::of(rest, rules, &Options::default())
    });
    let boot = analysis
        .as_ref()
        .ok()
        .and_then(|it| it.timeline.previous_boot.as_ref());
    let named = boot.and_then(|boot| boot.boot_id.as_ref());
    match named.is_some_and(|id| *id != left[0].start.boot_id) {
        true => (Capture::default(), None),
        false => (evidence, analysis.ok()),
    }
}

/// DRAM outlives a reset, and not a flat battery; and a panic needs no other explanation.
fn kept_power(boot: Option<&PreviousBoot>) -> bool {
    boot.is_some_and(|boot| boot.source == Some(Source::Dram) || boot.panic.is_some())
}

type Judged<'a> = (&'a Cycle, &'a Verdict);

fn has_ended(verdict: &Verdict) -> bool {
    !matches!(verdict.outcome, Outcome::NeverResumed | Outcome::Incomplete)
}

/// The noted sleep, if the boot's log shows that it ended, and the machine died later.
fn finished<'a>(note: &Note, cycles: &[Judged<'a>]) -> Option<Judged<'a>> {
    let before = note
        .start
        .counts
        .map(|counts| counts.success + counts.fail)?;
    let logged = cycles.iter().filter(|(cycle, verdict)| {
        let is_logged = cycle.sources.iter().any(|it| it.kind == Kind::KernelLog);
        is_logged && cycle.kind != CycleKind::Hibernate && has_ended(verdict)
    });
    let last = cycles.last().filter(|(_, verdict)| has_ended(verdict));
    last.copied().filter(|_| logged.count() as u64 > before)
}

fn unfinished(begun: &Begun, cycles: &[Judged], may_be_flat: bool) -> (Sleep, String) {
    // The log may end before the sleep's first line, and DRAM may hold nothing.
    let own = cycles.last().filter(|(_, verdict)| !has_ended(verdict));
    let (sleep, summary) = own
        .map(|(cycle, verdict)| slept::describe(cycle, verdict))
        .unwrap_or_default();
    let summary = summary.filter(|_| sleep.outcome == Outcome::NeverResumed);
    let is_off =
        begun.operation == Operation::Hibernate || sleep.kind == Some(CycleKind::Hibernate);
    let (outcome, cause) = match (is_off, may_be_flat) {
        (true, _) => (Outcome::NeverResumed, NOT_RESTORED.into()),
        (false, true) => (Outcome::Incomplete, FLAT_ASLEEP.into()),
        (false, false) => (Outcome::NeverResumed, summary.unwrap_or(NO_END.into())),
    };
    let sleep = Sleep {
        operation: begun.operation,
        outcome,
        before: begun.power.clone(),
        ..sleep
    };
    (sleep, cause)
}
