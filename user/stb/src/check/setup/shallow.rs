// SPDX-License-Identifier: MIT OR Apache-2.0

//! Offers a failed check of the set-up as the cause of a shallow sleep, or of a low residency.

use std::collections::HashMap;

use super::{
    describe::describe_at,
    verdict::{examine, Status, Verdict},
};
use crate::{
    check::{
        depth::is_poor,
        findings::{Claim, Findings},
    },
    model::{Cycle, Severity},
    read::log::Log,
    Report, Rules,
};

/// Each costs a pass over the boot lines of its log, so only the newest are examined.
const MAX_BOOTS: usize = 16;

/// Raises the findings. Returns the likeliest for each such cycle, by its id.
pub(in crate::check) fn explain<'r>(
    report: &Report,
    rules: &Rules,
    findings: &mut Findings<'r>,
) -> HashMap<usize, Claim<'r>> {
    let shallow = report.cycles.iter().filter(|it| is_poor(it));
    let shallow: Vec<_> = shallow.map(|it| (it, logged_at(it, report))).collect();
    let boots = shallow.chunk_by(|(_, a), (_, b)| match (a, b) {
        (Some((log, from)), Some((next, to))) => {
            log.name == next.name && log.boots_between(*from, *to) == 0
        }
        _ => a.is_none() && b.is_none(),
    });
    let mut suspects = HashMap::new();
    for cycles in boots.rev().take(MAX_BOOTS) {
        let (last, at) = cycles[cycles.len() - 1];
        let description = describe_at(report, last, at);
        // A short paste shows only the kind of sleep, and need not pay for the checks.
        if description.facts.len() <= 1 && description.lists.is_empty() {
            continue;
        }
        let ids = || cycles.iter().map(|(cycle, _)| cycle.id);
        let verdicts = examine(&description, rules).into_iter();
        for verdict in verdicts.filter(|it| it.keeps_awake && it.status <= Status::Warn) {
            let Some(claim) = raise(verdict, ids(), findings) else {
                continue;
            };
            for id in ids() {
                suspects.entry(id).or_insert_with(|| claim.clone());
            }
        }
    }
    suspects
}

fn logged_at<'a>(cycle: &Cycle, report: &'a Report) -> Option<(&'a Log, u64)> {
    cycle.accounts().find_map(|(source, account)| {
        let log = report.logs.iter().find(|log| log.name == source.part)?;
        Some((log, account.first_line))
    })
}

fn raise<'r>(
    verdict: Verdict,
    cycles: impl Iterator<Item = usize>,
    findings: &mut Findings<'r>,
) -> Option<Claim<'r>> {
    const RULE: &str = "check-failed";
    for known in findings.list() {
        let is_quoted = |it| verdict.evidence.contains(it);
        let has_same_line = known.evidence.iter().any(is_quoted);
        if known.rule.starts_with("report-") && has_same_line {
            // amd-s2idle's own line on the same thing would say it twice.
            known.severity = Severity::Info;
        } else if known.subject == verdict.subject && known.rule.starts_with("amd-pmc-") {
            return None;
        }
    }
    let fields = [
        ("found", Some(verdict.message)),
        ("why", Some(verdict.why)),
        ("check", Some(verdict.id)),
        ("fix", verdict.fix),
    ];
    findings.raise(RULE, &verdict.subject, &fields, cycles, verdict.evidence)
}
