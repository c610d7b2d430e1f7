// SPDX-License-Identifier: MIT OR Apache-2.0

//! Names the first cause of one cycle's outcome.

use std::{borrow::Cow, sync::Arc};

use rustc_hash::FxHashMap;

use super::{
    cite::cite,
    depth,
    findings::{Claim, Findings},
    placing::Candidate,
    stall,
    trace::{CitationCache, Trace},
};
use crate::{
    knowledge::{devices::Device, rule::Scope, template},
    model::{Cause, Citation, Cycle, Observation, Observed, Outcome, Side},
    Kind,
};

/// What stands between the facts and the suspect in a summary.
pub(super) const POSSIBLY: &str = ". Possible cause: ";

/// The causes that the other checks offer for a cycle's outcome.
pub(super) struct PossibleCauses<'c, 'r> {
    /// From its logs, in the order of time.
    pub candidates: &'c [Candidate<'r>],
    /// The cause, by the firmware's or the kernel's counters.
    pub counted: Option<Claim<'r>>,
    /// By the stall recorder, and by `pm_trace`.
    pub recorder: stall::Verdict<'r>,
    /// What is wrong with the machine's set-up, if the cycle was shallow.
    pub failed_check: Option<Claim<'r>>,
    /// A guess from the trace.
    pub stall: Option<Claim<'r>>,
}

/// A claim's rule and its fields, which are all that its words depend on.
type Wording<'r> = (&'r str, Cow<'r, [(String, String)]>);

/// What many cycles have in common is put in words once, and cache.
#[derive(Default)]
pub(super) struct Cache<'r> {
    causes: FxHashMap<[Option<Wording<'r>>; 4], Arc<Cause>>,
    entries: CitationCache,
}

/// The cause, and what proves both it and the outcome.
pub(super) fn find<'r>(
    cycle: &Cycle,
    trace: Trace,
    possible: PossibleCauses<'_, 'r>,
    findings: &mut Findings<'r>,
    cache: &mut Cache<'r>,
) -> (Arc<Cause>, Vec<Citation>) {
    let outcome = cycle.outcome;
    let mut citations = proof(cycle, trace, &mut cache.entries);
    let recorder = possible.recorder;
    let proven = recorder
        .proven
        .or_else(|| proven(outcome, possible.candidates))
        .or_else(|| failed_callback(cycle, &citations, findings))
        .or(possible.counted);
    let dry_run = dry_run(cycle, findings);
    // A failed device explains an abort or a failed resume. Other causes need the outcome stated.
    let general = match proven {
        Some(_) if outcome != Outcome::Shallow && outcome != Outcome::NeverResumed => None,
        _ if outcome == Outcome::Resumed && dry_run.is_some() => dry_run,
        _ => general(cycle, &citations, findings),
    };
    let general = recorder.located.clone().or(general);
    let suspected = match proven.as_ref().or(recorder.located.as_ref()) {
        Some(_) => None,
        None => possible
            .failed_check
            .or_else(|| suggested(outcome, possible.candidates))
            .or_else(|| unfinished_callback(cycle, findings))
            .or(possible.stall)
            .or(recorder.suspected),
    };
    let blamed = proven.as_ref().or(suspected.as_ref());
    let reset = reset(possible.candidates);
    let is_backward = cycle.accounts().any(|(_, it)| it.first_line > it.last_line);
    let cited = blamed.into_iter().chain(&recorder.located).chain(reset);
    for new in cited.flat_map(|it| &it.citations) {
        if !citations.contains(new) {
            let is_later =
                |it: &Citation| it.part == new.part && (it.number() > new.number()) != is_backward;
            let at = citations.iter().position(is_later);
            citations.insert(at.unwrap_or(citations.len()), new.clone());
        }
    }
    citations.shrink_to_fit();

    let claims = [proven.as_ref(), general.as_ref(), suspected.as_ref(), reset];
    let key = claims.map(|claim| claim.map(|it| (&*it.rule.id, it.fields.clone())));
    let word = || Arc::new(in_words(claims, findings));
    let cause = cache.causes.entry(key).or_insert_with(word);
    (cause.clone(), citations)
}

fn in_words(claims: [Option<&Claim>; 4], findings: &Findings) -> Cause {
    let [proven, general, suspected, reset] = claims;
    let blamed = proven.or(suspected);
    let facts = proven.or(general).into_iter().chain(reset);
    let facts = facts.map(Claim::message).reduce(|a, b| format!("{a}. {b}"));
    let summary = match (facts, suspected) {
        (Some(facts), Some(suspect)) => Some(facts + POSSIBLY + &as_clause(suspect)),
        (facts, suspect) => facts.or(suspect.map(Claim::message)),
    };
    let best = blamed.or(general);
    let others = [general.filter(|_| suspected.is_some()), reset];
    Cause {
        culprit: proven.map(|it| it.subject().into()),
        suspect: suspected.map(|it| it.subject().into()),
        driver: blamed.and_then(|it| it.field("driver")).map(String::from),
        rule: best.map(|it| it.rule.id.clone()),
        finding: best.map(Claim::key),
        other_findings: others.into_iter().flatten().map(Claim::key).collect(),
        summary,
        advice: best.and_then(|it| findings.advice(it)),
    }
}

/// The lines and the entries that show the outcome.
fn proof(cycle: &Cycle, trace: Trace, entries: &mut CitationCache) -> Vec<Citation> {
    let mut citations = cite(cycle, |account| account.proof.citations());
    citations.extend(depth::citation(cycle));
    citations.extend(entries.bounds_of(cycle, trace));
    citations.extend(cycle.observed.map(|_| Observation::citation()));
    if citations.is_empty() {
        for (source, account) in cycle.accounts().filter(|it| it.0.kind == Kind::Ftrace) {
            citations.extend([
                Citation::of_line(&source.part, account.first_line, "the cycle's first event"),
                Citation::of_line(&source.part, account.last_line, "its last event"),
            ]);
        }
    }
    citations
}

/// A message without the capital that only began its sentence.
fn as_clause(claim: &Claim) -> String {
    let text = claim.message();
    if text.starts_with(&*claim.subject()) {
        return text;
    }
    template::as_clause(&text)
}

/// How the boot was ended, where that is the answer to a hang and not its cause.
fn reset<'c, 'r>(candidates: &'c [Candidate<'r>]) -> Option<&'c Claim<'r>> {
    let mut claims = candidates.iter().map(|candidate| &candidate.claim);
    claims.find(|Claim { rule, .. }| {
        rule.scope == Scope::Boot && rule.proves.is_empty() && rule.suggests.is_empty()
    })
}

fn dry_run<'r>(cycle: &Cycle, findings: &mut Findings<'r>) -> Option<Claim<'r>> {
    let lines = cite(cycle, |account| account.proof.dry_run.as_deref().cloned());
    lines.first()?;
    findings.raise("pm-test", "pm_test", &[], [cycle.id], lines)
}

/// The first line that proves a cause, among those that say most.
fn proven<'r>(outcome: Outcome, candidates: &[Candidate<'r>]) -> Option<Claim<'r>> {
    let claims = candidates.iter().map(|candidate| &candidate.claim);
    let proofs = claims.filter(|it| it.rule.proves.contains(&outcome));
    let vagueness = |it: &&Claim| {
        let is_setup = it.rule.scope == Scope::Setup;
        let device = it.field("driver").and_then(Device::of);
        let is_minor = device.is_some_and(|it| it.is_minor);
        (is_setup, is_minor, !it.is_named(), it.rule.yields)
    };
    proofs.min_by_key(vagueness).cloned()
}

/// What went wrong after the kernel had turned back, or a device had failed, is an effect.
fn suggested<'r>(outcome: Outcome, candidates: &[Candidate<'r>]) -> Option<Claim<'r>> {
    let early = candidates.iter().filter(|it| !it.is_late);
    let claims = early.map(|it| &it.claim);
    let suspects = claims.filter(|it| it.rule.suggests.contains(&outcome));
    suspects.min_by_key(|it| it.rule.severity).cloned()
}

fn failed_callback<'r>(
    cycle: &Cycle,
    proof: &[Citation],
    findings: &mut Findings<'r>,
) -> Option<Claim<'r>> {
    let side = match cycle.outcome {
        Outcome::Aborted => Side::Suspend,
        Outcome::ResumeFailed => Side::Resume,
        _ => return None,
    };
    let failed = cycle.devices.iter().filter(|call| call.error < 0);
    let on_side = failed.filter(|call| call.phase.is_some_and(|phase| phase.side() == side));
    let call = on_side.min_by_key(|call| call.phase)?;
    let fields = [
        ("driver", call.driver.as_deref().map(String::from)),
        ("errno", Some(call.error.to_string())),
        ("phase", call.phase.map(|phase| phase.name().into())),
    ];
    let lines = proof.to_vec();
    findings.raise("callback-failed", &call.device, &fields, [cycle.id], lines)
}

fn unfinished_callback<'r>(cycle: &Cycle, findings: &mut Findings<'r>) -> Option<Claim<'r>> {
    let call = cycle
        .accounts()
        .find_map(|(_, it)| it.proof.unfinished.last());
    let call = call.filter(|_| !cycle.outcome.has_ended())?;
    let line = vec![call.citation.clone()];
    findings.raise("callback-unfinished", &call.device, &[], [cycle.id], line)
}

/// The finding that says no more than the outcome does.
fn general<'r>(
    cycle: &Cycle,
    proof: &[Citation],
    findings: &mut Findings<'r>,
) -> Option<Claim<'r>> {
    let observed = cycle.observed.map(|observed| match observed {
        Observed::CountedFailure => "hook-counted-failure",
        Observed::NotBegun => "hook-not-begun",
        Observed::NotRestored => "hook-not-restored",
        Observed::MayBeFlat => "hook-flat-battery",
        Observed::NeverEnded => "hook-never-ended",
    });
    if let Some(rule) = observed {
        let line = vec![Observation::citation()];
        return findings.raise(rule, "suspend", &[], [cycle.id], line);
    }
    let (rule, subject) = match cycle.outcome {
        Outcome::Aborted => ("aborted", "suspend"),
        Outcome::NeverResumed => ("never-resumed", "suspend"),
        Outcome::ResumeFailed => ("resume-failed", "resume"),
        Outcome::Shallow => ("shallow", "S0i3"),
        Outcome::Incomplete => ("incomplete", "suspend"),
        Outcome::Resumed if cycle.kind.may_be_s2idle() => ("depth-unknown", "S0i3"),
        Outcome::Resumed | Outcome::Slept => return None,
    };
    let mut lines = cite(cycle, |account| account.proof.decisive.clone());
    if lines.is_empty() {
        lines.extend(proof.last().cloned());
    }
    findings.raise(rule, subject, &[], [cycle.id], lines)
}
