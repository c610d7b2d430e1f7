// SPDX-License-Identifier: MIT OR Apache-2.0

//! The sentences and tables that the text and the Markdown share.

use std::cmp::Reverse;

use itertools::Itertools;
use stb::{
    cycles::{Cycle, CycleKind, Outcome},
    fleet::{self, Failure, Group},
    identity::Identity,
    Citation, Finding, Headline, Measure, Position, Report, Severity, Topic,
};

use crate::{
    load::Reports,
    render::{limit, table::grid, units},
};

/// Without `--all`, the most reports that are named in a list.
const MAX_NAMES: usize = 5;
pub const UNEXPLAINED: &str = "no rule explains it";

pub fn outcome(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Aborted => "aborted",
        Outcome::NeverResumed => "never resumed",
        Outcome::ResumeFailed => "failed to resume",
        Outcome::Shallow => "shallow",
        Outcome::Slept => "slept",
        Outcome::Resumed => "resumed",
        Outcome::Incomplete => "incomplete",
    }
}

pub fn kind(kind: CycleKind) -> &'static str {
    match kind {
        CycleKind::S2idle => "s2idle",
        CycleKind::Suspend => "suspend",
        CycleKind::S3 => "S3",
        CycleKind::Standby => "standby",
        CycleKind::Hibernate => "hibernation",
    }
}

pub fn severity(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "note",
    }
}

/// A severity as the first word of a sentence.
pub fn lead(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "Error",
        Severity::Warning => "Warning",
        Severity::Info => "Note",
    }
}

/// Such as "3 sleep cycles: 1 aborted, 2 slept."
pub fn tally<'a>(cycles: impl IntoIterator<Item = &'a Cycle>) -> String {
    let counts = cycles.into_iter().counts_by(|cycle| cycle.outcome);
    let phrase = |(&it, count)| format!("{count} {}", outcome(it));
    let words = counts.iter().sorted().map(phrase).join(", ");
    match counts.values().sum::<usize>() {
        0 => "No sleep cycle is in the input.".into(),
        1 => format!("1 sleep cycle: {words}."),
        all => format!("{all} sleep cycles: {words}."),
    }
}

/// Such as "cycles 1-3, 7", if the `noun` is "cycle".
fn numbered(noun: &str, ids: &[usize]) -> String {
    let runs = ids.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let plural = if ids.len() == 1 { "" } else { "s" };
    format!("{noun}{plural} {}", list(runs.collect(), 6))
}

/// Such as "a, b and 3 more".
pub fn list(items: Vec<String>, most: usize) -> String {
    match items.len().saturating_sub(most) {
        0 => items.join(", "),
        more => format!("{} and {more} more", items[..most].join(", ")),
    }
}

/// The reports that have something in common.
pub fn names(reports: Vec<String>, all: bool) -> String {
    list(reports, limit(all, MAX_NAMES))
}

/// Why a cycle that went wrong ended as it did.
pub fn summary(cycle: &Cycle) -> &str {
    cycle.cause.summary.as_deref().unwrap_or(UNEXPLAINED)
}

/// The device or task that is to blame for a cycle, or else the one that may be.
pub fn culprit(cycle: &Cycle) -> Option<String> {
    let suspect = || Some(format!("perhaps {}", cycle.cause.suspect.as_ref()?));
    cycle.cause.culprit.clone().or_else(suspect)
}

/// A headline's first words, such as "Cycles 1-3 aborted" or "Warning", and its text.
pub fn headline<'a>(line: &Headline<'a>) -> (String, &'a str) {
    let lead = match &line.topic {
        Topic::Cycles { newest, ids } => {
            format!("{} {}", numbered("Cycle", ids), outcome(newest.outcome))
        }
        Topic::Finding(_) | Topic::Unproven(_) => lead(line.severity).into(),
    };
    (lead, line.text.unwrap_or(UNEXPLAINED))
}

/// The command in a line of advice, if it is one. It is to be pasted, so it must not be wrapped.
pub fn command(line: &str) -> Option<&str> {
    line.strip_prefix("$ ")
}

/// Such as "Framework Laptop 13, BIOS 03.05, Linux 6.11.4".
pub fn machine_in_brief(report: &Report) -> Option<String> {
    identity_in_brief(report.identity.as_ref()?)
}

pub fn identity_in_brief(identity: &Identity) -> Option<String> {
    let name = identity.vendor.iter().chain(&identity.product).join(" ");
    let mut parts = Vec::from_iter((!name.is_empty()).then_some(name));
    parts.extend(identity.bios.iter().map(|it| format!("BIOS {it}")));
    parts.extend(identity.kernel.iter().map(|it| format!("Linux {it}")));
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// What is proven of the previous boot, and what is not, each with its label.
pub fn previous_boot(report: &Report) -> Vec<(&'static str, String)> {
    // Most bundles have only the hooks' note of that boot, which is not worth printing.
    let boot = report.previous_boot.as_ref();
    let boot = boot.filter(|it| it.part.is_some() || it.panic.is_some() || it.panic_tail.is_some());
    let (facts, caveats) = boot
        .map(|it| (it.facts(), it.caveats()))
        .unwrap_or_default();
    [("Previous boot", facts), ("Not proven", caveats)]
        .into_iter()
        .filter(|(_, sentences)| !sentences.is_empty())
        .map(|(label, sentences)| (label, sentences.join(". ") + "."))
        .collect()
}

/// Rows under their heading, without the columns that are empty.
pub fn table(cycles: &[&Cycle]) -> Vec<Vec<String>> {
    let time = |us: Option<f64>| us.map(units::micros);
    let row = |c: &&Cycle| {
        [
            Some(c.id.to_string()),
            Some(kind(c.kind).into()),
            Some(outcome(c.outcome).into()),
            time(c.durations.us(Measure::Asleep)),
            time(c.durations.us(Measure::HwSleep)),
            c.wake.clone(),
            culprit(c),
        ]
    };
    let rows: Vec<_> = cycles.iter().map(row).collect();
    let titles = [
        "cycle", "kind", "outcome", "asleep", "in S0i3", "woken by", "cause",
    ];
    grid(titles, &rows)
}

/// The findings, each cause before its effects.
pub fn findings(report: &Report) -> Vec<&Finding> {
    let findings = report.findings.iter();
    let mut by_cause = findings.into_group_map_by(|it| it.effect_of.clone());
    let mut ordered = Vec::new();
    for cause in by_cause.remove(&None).unwrap_or_default() {
        ordered.push(cause);
        ordered.extend(by_cause.remove(&Some(cause.key())).unwrap_or_default());
    }
    ordered
}

/// Such as "a guess; cycle 2; 14 lines; rule nvme-timeout".
pub fn particulars(finding: &Finding) -> String {
    let repeats = finding.count > finding.cycles.len().max(1) as u64;
    let cause = finding.effect_of.as_ref();
    let parts = [
        cause.map(|it| format!("follows from {}", it.rule)),
        finding.guess.then(|| "a guess".into()),
        (!finding.cycles.is_empty()).then(|| numbered("cycle", &finding.cycles)),
        repeats.then(|| format!("{} lines", finding.count)),
        Some(format!("rule {}", finding.rule)),
    ];
    parts.into_iter().flatten().join("; ")
}

pub fn place(evidence: &Citation) -> String {
    match evidence.position {
        Position::Line(line) => format!("{}:{line}", evidence.part),
        Position::Index(index) => format!("{}, entry {index}", evidence.part),
    }
}

/// The part that holds all the evidence, if one does. Its name then need not be repeated.
pub fn only_part(report: &Report) -> Option<&str> {
    let cycles = report.cycles.iter().flat_map(|c| &c.citations);
    let mut all = cycles.chain(report.findings.iter().flat_map(|f| &f.evidence));
    let first = &all.next()?.part;
    all.all(|e| e.part == *first).then_some(first)
}

pub fn quote(evidence: &Citation, is_only_part: bool) -> (String, &str) {
    let place = match evidence.position {
        _ if !is_only_part => place(evidence),
        Position::Line(line) => format!("line {line}"),
        Position::Index(index) => format!("entry {index}"),
    };
    (place, &evidence.text)
}

/// The first sentences on many reports.
pub fn overview<T>(reports: &Reports<T>) -> String {
    let failed = reports.iter().filter(|(_, d)| d.has_failure()).count();
    let count = units::count(reports.iter().count(), "report", "reports");
    let cycles = tally(reports.iter().flat_map(|(_, d)| &d.cycles));
    let mut text = format!("{count}, {failed} with a failed cycle. {cycles}");
    if reports.repeated_cycles > 0 {
        let cycles = units::count(reports.repeated_cycles, "cycle", "cycles");
        text += &format!(" Left out: {cycles} that another report holds too.");
    }
    if reports.damaged() > 0 {
        let names = list(reports.unread().cloned().collect(), 3);
        let files = units::count(reports.damaged(), "file", "files");
        text += &format!(" {files} could not be read: {names}.");
    }
    text
}

/// The signature, or "no cause named" if it only repeats the `outcome`.
pub fn signature<'a>(signature: &'a str, outcome: &str) -> &'a str {
    if ["resume-failed", "unexplained", &outcome.replace(' ', "-")].contains(&signature) {
        "no cause named"
    } else {
        signature
    }
}

/// Such as "aborted (device-suspend-failed: xhci_hcd)".
pub fn failure(failure: &Failure) -> String {
    let outcome = outcome(failure.outcome);
    format!("{outcome} ({})", signature(&failure.signature, outcome))
}

/// The failures first, and then the errors that decided no outcome.
pub fn groups<T>(reports: &Reports<T>) -> Vec<(Group, &'static str)> {
    let mut groups = fleet::group(reports.iter().filter_map(|(name, it)| Some((name?, it))));
    groups.sort_by_key(|group| Reverse(group.outcome.is_some_and(Outcome::is_failure)));
    let label = |group: Group| {
        let label = group.outcome.map_or("error", outcome);
        (group, label)
    };
    groups.into_iter().map(label).collect()
}
