// SPDX-License-Identifier: MIT OR Apache-2.0

//! Groups the failures in many reports by what they have in common.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
};

use serde::Serialize;

use crate::{
    model::{Cycle, Finding, Outcome, Severity},
    Report,
};

/// The reports that show one kind of failure.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Group {
    /// The rule, and the driver or the subject: a device's address differs between machines.
    pub signature: String,
    /// `None` for an error that decided no cycle's outcome.
    pub outcome: Option<Outcome>,
    /// What the first of the reports says.
    pub example: String,
    /// How many cycles, or lines outside any, show it.
    pub count: u64,
    /// The reports' names.
    pub reports: Vec<String>,
}

/// What a cycle that did not end well has in common with others like it.
pub fn signature(cycle: &Cycle) -> Option<String> {
    let cause = &cycle.cause;
    let who = [&cause.driver, &cause.culprit, &cause.suspect];
    let rule = cause.rule.as_deref().unwrap_or("unexplained");
    let is_bad = !cycle.outcome.is_good();
    is_bad.then(|| match who.into_iter().flatten().next() {
        Some(who) => format!("{rule}: {who}"),
        None => rule.to_owned(),
    })
}

/// The errors that no failed cycle stands for, such as a crash after a good one.
pub fn other_errors(report: &Report) -> impl Iterator<Item = &Finding> {
    errors_outside(report, |cycle| cycle.outcome.is_failure())
}

fn errors_outside(
    report: &Report,
    is_reported: fn(&Cycle) -> bool,
) -> impl Iterator<Item = &Finding> {
    let reported = report.cycles.iter().filter(|it| is_reported(it));
    let reported: HashSet<_> = reported.map(|it| it.id).collect();
    let errors = report
        .findings
        .iter()
        .filter(|it| it.severity == Severity::Error);
    errors.filter(move |it| !it.cycles.iter().any(|id| reported.contains(id)))
}

/// The commonest first.
pub fn group<'a>(reports: impl IntoIterator<Item = (&'a str, &'a Report)>) -> Vec<Group> {
    let mut groups = BTreeMap::new();
    for (name, report) in reports {
        let mut add = |outcome: Option<Outcome>, signature: String, text: &str, n| {
            let key = (outcome.is_none(), outcome, signature.clone());
            let group = groups.entry(key).or_insert_with(|| Group {
                signature,
                outcome,
                example: text.to_owned(),
                count: 0,
                reports: Vec::new(),
            });
            group.count += n;
            if group.reports.last().is_none_or(|last| last != name) {
                group.reports.push(name.to_owned());
            }
        };
        for cycle in &report.cycles {
            if let Some(signature) = signature(cycle) {
                let summary = cycle.cause.summary.as_deref().unwrap_or_default();
                add(Some(cycle.outcome), signature, summary, 1);
            }
        }
        for finding in errors_outside(report, |cycle| !cycle.outcome.is_good()) {
            let who = finding.driver.as_ref().unwrap_or(&finding.subject);
            let count = match finding.cycles.len() {
                0 => finding.count,
                cycles => cycles as u64,
            };
            let signature = format!("{}: {who}", finding.rule);
            add(None, signature, &finding.message, count);
        }
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| Reverse((group.reports.len(), group.count)));
    groups
}
