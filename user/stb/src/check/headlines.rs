// SPDX-License-Identifier: MIT OR Apache-2.0

//! Chooses what a report says first, and which cycle to look at.

use super::{cause::POSSIBLY, counts::NO_RESIDENCY, trace::STALLED};
use crate::{
    cycles::durations::slowest,
    model::{Citation, Cycle, Finding, Outcome, Severity},
    Report,
};

const MAX_HEADLINES: usize = 5;
/// A finding that is no error is added only while there are fewer headlines than this.
const MAX_LESSER_HEADLINES: usize = 3;
/// The rules that find a crash of the kernel.
const CRASHES: [&str; 3] = ["crash", "crash-in", "crash-cut"];
/// The rules that add nothing beneath a cause. A known bug is in the advice already.
const VAGUE: [&str; 3] = ["known-bug", "unexplained", "never-resumed"];

/// One of the few statements that sum a report up.
#[derive(Clone, Debug)]
pub struct Headline<'a> {
    /// What it is about.
    pub topic: Topic<'a>,
    /// How much it matters.
    pub severity: Severity,
    /// A cause's summary or a finding's message; `None` for a failure that no rule explains.
    pub text: Option<&'a str>,
    /// What to try.
    pub advice: Option<&'a str>,
    /// The finding that it states, or that is the cause of its cycles.
    pub finding: Option<&'a Finding>,
    /// The lines or entries that show it best.
    pub evidence: &'a [Citation],
    /// The findings that follow from it.
    pub effects: Vec<&'a Finding>,
    rule: Option<&'a str>,
}

/// What a [`Headline`] is about.
#[derive(Clone, Debug)]
pub enum Topic<'a> {
    /// Cycles that failed, or are unfinished, for one reason.
    Cycles {
        /// The last of them.
        newest: &'a Cycle,
        /// The ids of them all, in rising order.
        ids: Vec<usize>,
    },
    /// The finding at this index of [`Report::findings`].
    Finding(usize),
    /// The last cycle, which came back without proof that the hardware slept.
    Unproven(&'a Cycle),
}

impl<'a> Headline<'a> {
    /// If its suspect is a stall of the trace: its text, up to where that describes the stall.
    pub fn text_before_stall(&self) -> Option<&'a str> {
        let text = self.text.filter(|_| self.rule == Some(STALLED))?;
        Some(&text[..text.find(POSSIBLY)? + POSSIBLY.len()])
    }

    fn of_cycles(report: &'a Report, newest: &'a Cycle, ids: Vec<usize>) -> Self {
        let cause = &newest.cause;
        let is_cause = |it: &&Finding| cause.finding.as_ref().is_some_and(|key| it.has_key(key));
        let finding = report.findings.iter().find(is_cause);
        // A finding quotes its first occurrences, which may be in other cycles.
        let is_of_cycle = |own: &&Vec<Citation>| own.iter().any(|it| newest.citations.contains(it));
        let evidence = finding.map(|it| &it.evidence).filter(is_of_cycle);
        let effects = finding.into_iter().flat_map(|it| effects(report, it));
        Self {
            topic: Topic::Cycles { newest, ids },
            severity: newest.outcome.severity(),
            text: cause.summary.as_deref(),
            advice: cause.advice.as_deref(),
            finding,
            evidence: evidence.unwrap_or(&newest.citations),
            effects: effects.collect(),
            rule: cause.rule.as_deref(),
        }
    }

    fn of_finding(report: &'a Report, index: usize) -> Self {
        let finding = &report.findings[index];
        Self {
            topic: Topic::Finding(index),
            severity: finding.severity,
            text: Some(&finding.message),
            advice: finding.advice.as_deref(),
            finding: Some(finding),
            evidence: &finding.evidence,
            effects: effects(report, finding).collect(),
            rule: Some(&finding.rule),
        }
    }

    fn of_unproven(cycle: &'a Cycle, is_alone: bool) -> Option<Self> {
        Some(Self {
            topic: Topic::Unproven(cycle),
            severity: Severity::Info,
            text: Some(cycle.cause.summary.as_deref()?),
            advice: cycle.cause.advice.as_deref().filter(|_| is_alone),
            finding: None,
            evidence: &[],
            effects: Vec::new(),
            rule: cycle.cause.rule.as_deref(),
        })
    }
}

impl Report {
    /// A crash, the failures with the most recent first, and then the gravest of the other causes.
    pub fn headlines(&self) -> Vec<Headline<'_>> {
        let failures = failures(&self.cycles);
        let newest = Vec::from_iter(failures.iter().map(|it| it.0));
        let of_cycles = |(cycle, ids)| Headline::of_cycles(self, cycle, ids);
        let mut lines = Vec::from_iter(failures.into_iter().map(of_cycles));
        for (index, finding) in self.findings.iter().enumerate() {
            let is_error = finding.severity == Severity::Error;
            let is_crash = is_error && CRASHES.contains(&&*finding.rule);
            let room = if is_error {
                MAX_HEADLINES
            } else {
                MAX_LESSER_HEADLINES
            };
            let has_room = is_crash || lines.len() < room;
            let matters = finding.severity != Severity::Info || finding.known_bug.is_some();
            let is_covered =
                || finding.effect_of.is_some() || newest.iter().any(|it| states(it, finding));
            if !has_room || !matters || is_covered() {
                continue;
            }
            // A crash in or after a sleep comes first: it matters more than any other failure.
            let is_new = lines.iter().all(|it| it.rule != Some(&finding.rule));
            let is_first = is_crash && is_new && !finding.cycles.is_empty();
            let at = if is_first { 0 } else { lines.len() };
            if at < MAX_HEADLINES {
                lines.insert(at, Headline::of_finding(self, index));
                lines.truncate(MAX_HEADLINES);
            }
        }
        // With no error, say why the last sleep is not proven, unless a finding says so of them all.
        let is_counted = self.findings.iter().any(|it| it.rule == NO_RESIDENCY);
        let has_error = lines.iter().any(|it| it.severity == Severity::Error);
        let last = self.cycles.last().filter(|_| !is_counted && !has_error);
        if let Some(last) = last.filter(|it| it.outcome == Outcome::Resumed) {
            lines.extend(Headline::of_unproven(last, lines.is_empty()));
        }
        lines
    }

    /// Whether every cycle is good, and no finding is more than a note.
    pub fn is_well(&self) -> bool {
        self.cycles.iter().all(|it| it.outcome.is_good())
            && self.findings.iter().all(|it| it.severity == Severity::Info)
    }

    /// The cycle to look at first: the last that failed, or else the last that is unfinished, or
    /// else the [slowest](crate::latency::slowest), or else the last.
    pub fn focus(&self) -> Option<&Cycle> {
        let newest_first = self.cycles.iter().rev();
        let gravest = newest_first.min_by_key(|it| it.outcome.severity())?;
        if gravest.outcome.is_good() {
            slowest(&self.cycles).or(Some(gravest))
        } else {
            Some(gravest)
        }
    }
}

/// The newest cycle of each kind of failure, with the ids of all that are like it. Newest first.
fn failures(cycles: &[Cycle]) -> Vec<(&Cycle, Vec<usize>)> {
    fn kind(cycle: &Cycle) -> (Outcome, [&Option<String>; 3]) {
        let cause = &cycle.cause;
        (cycle.outcome, [&cause.rule, &cause.culprit, &cause.suspect])
    }
    let mut failures: Vec<(&Cycle, Vec<usize>)> = Vec::new();
    for cycle in cycles.iter().rev().filter(|it| !it.outcome.is_good()) {
        match failures.iter().position(|it| kind(it.0) == kind(cycle)) {
            Some(at) => failures[at].1.push(cycle.id),
            None if failures.len() < MAX_HEADLINES => failures.push((cycle, vec![cycle.id])),
            None => {}
        }
    }
    failures.iter_mut().for_each(|(_, ids)| ids.sort_unstable());
    failures
}

/// Whether the summary of a cycle's cause states `finding`.
fn states(cycle: &Cycle, finding: &Finding) -> bool {
    let cause = &cycle.cause;
    let mut keys = cause.finding.iter().chain(&cause.other_findings);
    keys.any(|key| finding.has_key(key))
}

fn effects<'a>(report: &'a Report, cause: &'a Finding) -> impl Iterator<Item = &'a Finding> {
    report.findings.iter().filter(|it| {
        let follows = it.effect_of.as_ref().is_some_and(|key| cause.has_key(key));
        follows && !VAGUE.contains(&&*it.rule)
    })
}
