// SPDX-License-Identifier: MIT OR Apache-2.0

//! The overview of one machine's store: what `stbread history` prints.

use std::collections::HashSet;

use stb::{
    history::{self, Onset, Record, Trend},
    tracks::Tone,
    Finding, Id, Severity,
};

use super::{lab, Change, Figures, LinkedHeadline, Overview, Rates, Sleep};
use crate::{
    output::{
        diagnosis::{self, words::UNEXPLAINED},
        history::{text, words, Report},
    },
    store::{Contents, Store},
};

impl Overview {
    /// The key of a record's report is its id.
    pub fn of_store(title: String, store: &Store, contents: &Contents) -> Self {
        let (records, report) = (&contents.records, Report::new(store, contents));
        let newest = records.last().map(|it| &it.identity);
        let mut overview = Self {
            title,
            machine_in_brief: newest.and_then(diagnosis::words::identity_in_brief),
            tally: text::overview(&report),
            headlines: headlines(records, &report),
            normal: report.trend.usual_watts.map(|_| history::NORMAL_DRAIN),
            changes: changes(records),
            rates: rates(records, &report.trend),
            warnings: contents.warnings.clone(),
            ..Self::default()
        };
        let found_by = |rule: &str| -> HashSet<usize> {
            let findings = report.findings.iter().filter(|it| it.rule == rule);
            findings.flat_map(|it| &it.cycles).copied().collect()
        };
        let (drained, restless) = (found_by("high-drain"), found_by("low-residency"));
        for record in records {
            let (id, machine) = (record.id, overview.machine(Some(&record.identity)));
            overview.sleeps.push(Sleep {
                id: id.to_string(),
                name: words::name(record),
                page: store.bundle(id).map(|_| id.to_string()),
                cycle: None,
                time: Some(record.time),
                outcome: words::outcome(record),
                tone: tone(record),
                summary: Some(words::explanation(record)).filter(|_| record.summary.is_some()),
                machine,
                figures: Figures {
                    has_high_drain: drained.contains(&(id as usize)),
                    has_low_residency: restless.contains(&(id as usize)),
                    ..record.sleep().map(Figures::of).unwrap_or_default()
                },
            });
        }
        overview
    }
}

fn tone(record: &Record) -> Tone {
    match record.severity() {
        Severity::Error => Tone::Error,
        Severity::Warning => Tone::Warning,
        Severity::Info => Tone::Good,
    }
}

fn place(records: &[Record], id: u64) -> Option<usize> {
    records.binary_search_by_key(&id, |it| it.id).ok()
}

fn changes(records: &[Record]) -> Vec<Change> {
    let each = history::changes_before_each(records).enumerate();
    each.filter_map(|(sleep, changes)| Change::new(sleep, &changes))
        .collect()
}

/// Empty unless a sleep failed and there are two versions to compare. Pruning spares failures, so
/// only the records after the last pruned one count.
fn rates(records: &[Record], trend: &Trend) -> Vec<Rates> {
    if trend.tally.failed == 0 || trend.periods.len() < 2 {
        return Vec::new();
    }
    let (mut reports, mut sleeps) = (Vec::new(), Vec::new());
    for (place, record) in records.iter().enumerate() {
        if record.id >= trend.whole_since && record.sleep().is_some() {
            let mut report = record.report();
            report.machine = Some(Id::of(["this store"]));
            reports.push(report);
            sleeps.push((place, Some(&record.identity)));
        }
    }
    let mut rates = lab::rates(reports.iter(), &sleeps);
    rates.retain(|it| it.groups.len() > 1);
    rates
}

/// The last record that went wrong, what changed before the trouble began, and the findings.
fn headlines(records: &[Record], report: &Report) -> Vec<LinkedHeadline> {
    let last_bad = records.iter().rposition(|it| !it.is_good()).map(|at| {
        let record = &records[at];
        let explanation = Some(words::explanation(record)).filter(|it| !it.is_empty());
        let text = explanation.as_deref().unwrap_or(UNEXPLAINED);
        LinkedHeadline::new(record.severity(), &words::lead(record), text, vec![at])
    });
    let what_changed = |onset: &Onset| {
        let change = Change::new(place(records, onset.first_bad)?, &onset.changes)?;
        let lead = format!("What changed {}", text::between(onset));
        let headline =
            LinkedHeadline::new(Severity::Info, &lead, &change.words, vec![change.sleep]);
        Some(headline)
    };
    let onset = report.trend.onset.as_ref().and_then(what_changed);
    let found = |finding: &Finding| {
        let sleeps = finding.cycles.iter();
        let sleeps = sleeps.filter_map(|&id| place(records, id as u64)).collect();
        let lead = diagnosis::words::lead(finding.severity);
        let mut headline = LinkedHeadline::new(finding.severity, lead, &finding.message, sleeps);
        (headline.is_finding, headline.line.advice) = (true, finding.advice.clone());
        headline
    };
    let findings = report.findings.iter().map(found);
    last_bad.into_iter().chain(onset).chain(findings).collect()
}
