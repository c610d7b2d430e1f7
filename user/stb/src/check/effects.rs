// SPDX-License-Identifier: MIT OR Apache-2.0

//! Links each finding to the one that caused it, and gives them one piece of advice.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use crate::{
    knowledge::devices::Device,
    model::{Cause, Cycle, Finding, FindingKey, Severity},
    Rules,
};

/// A finding is held against no more causes than this, so that the time stays linear.
const MAX_CAUSES: usize = 256;
/// What shows in so many cycles, all of which worked, is this machine's habit.
const MIN_HABIT: usize = 3;

/// `findings` are in the order of time. They are left with the gravest first. Those in `readvised`
/// have had their advice changed since their cycles took it.
pub(super) fn link(
    findings: &mut [Finding],
    cycles: &mut [Cycle],
    rules: &Rules,
    readvised: &HashSet<FindingKey>,
) {
    excuse_habits(findings, cycles, rules);
    findings.sort_by_key(|finding| finding.severity);
    link_effects(findings, cycles, rules);
    findings.iter_mut().for_each(advise_on_known_bug);
    share_advice(findings, cycles, readvised);
}

/// An error that no rule explains is only a note if the good cycles have it too.
fn excuse_habits(findings: &mut [Finding], cycles: &[Cycle], rules: &Rules) {
    let good = cycles.iter().filter(|it| it.outcome.is_good());
    let good: HashSet<_> = good.map(|it| it.id).collect();
    for finding in findings.iter_mut().filter(|it| it.known_bug.is_none()) {
        let in_good = finding.cycles.iter().filter(|id| good.contains(id)).count();
        let in_bad = finding.cycles.len() - in_good;
        let is_habit = in_good == good.len() && (in_good >= MIN_HABIT || in_good.min(in_bad) > 0);
        if is_habit && rules.get(&finding.rule).is_some_and(|rule| rule.fallback) {
            finding.severity = Severity::Info;
        }
    }
}

fn link_effects(findings: &mut [Finding], cycles: &[Cycle], rules: &Rules) {
    let failed = cycles.iter().filter(|cycle| cycle.outcome.is_failure());
    let blamed: HashSet<_> = failed.filter_map(|it| it.cause.finding.as_ref()).collect();
    let matter = (0..findings.len()).filter(|&at| findings[at].severity != Severity::Info);
    let (mut causes, mut others): (Vec<_>, Vec<_>) =
        matter.partition(|&at| blamed.contains(&findings[at].key()));
    let is_symptom = |it: &Finding| rules.get(&it.rule).is_some_and(|rule| rule.effect);
    // Symptoms name no device of their own, so they come after the findings that may explain them.
    others.sort_by_cached_key(|&at| is_symptom(&findings[at]));
    for at in others {
        let finding = &findings[at];
        let explains = |&&cause: &&usize| {
            let cause = &findings[cause];
            let is_shared = |id| cause.cycles.binary_search(id).is_ok();
            let is_together = finding.cycles.iter().all(is_shared)
                && finding.cycles.is_empty() == cause.cycles.is_empty();
            let is_graver = cause.severity <= finding.severity;
            is_together && (carries(cause, finding) || (is_graver && is_symptom(finding)))
        };
        let Some(&cause) = causes.iter().take(MAX_CAUSES).find(explains) else {
            causes.push(at);
            continue;
        };
        findings[at].effect_of = Some(findings[cause].key());
        // The lack of a record names no device, and so rules out no bug that hangs a sleep.
        let is_related = carries(&findings[cause], &findings[at])
            || findings[at].rule == "known-bug"
            || (findings[cause].rule == "stall-no-record" && findings[at].rule == "never-resumed");
        let Some(bug) = findings[at].known_bug.clone().filter(|_| is_related) else {
            continue;
        };
        let known = &mut findings[cause].known_bug;
        if known.as_ref().is_none_or(|it| it.guess && !bug.guess) {
            *known = Some(bug);
        }
    }
}

/// Whether the other finding is about the same device, or about one that depends on it.
fn carries(cause: &Finding, other: &Finding) -> bool {
    let device = |finding: &Finding| Device::of(finding.driver.as_deref()?);
    let is_pci = |finding: &Finding| finding.subject.contains(':');
    let is_twin = is_pci(cause) && is_pci(other) && cause.driver == other.driver;
    let kinds = device(cause).zip(device(other));
    cause.subject == other.subject || (!is_twin && kinds.is_some_and(|(a, b)| a.carries(b)))
}

/// The bug's advice comes first. The rule's stays where the bug is a guess or has no remedy.
fn advise_on_known_bug(finding: &mut Finding) {
    let Some(bug) = &finding.known_bug else {
        return;
    };
    let own = finding.advice.take();
    finding.advice = Some(match own.filter(|_| bug.guess || !bug.has_remedy) {
        Some(own) if bug.guess => format!("{}\nOtherwise: {own}", bug.advice),
        Some(own) if bug.fixed_in.is_empty() => format!("{}\n{own}", bug.advice),
        Some(own) => format!("{}\n{}", bug.advice, without_update(&own))
            .trim_end()
            .into(),
        None => bug.advice.clone(),
    });
}

/// Advice without a first sentence that says to update, which a known fix says better.
fn without_update(advice: &str) -> &str {
    match advice.split_once('.') {
        Some((first, rest)) if first.starts_with("Update ") => rest.trim_start(),
        _ => advice,
    }
}

/// A cycle has the advice of the finding that explains it.
fn share_advice(findings: &[Finding], cycles: &mut [Cycle], readvised: &HashSet<FindingKey>) {
    let is_changed = |it: &&Finding| it.known_bug.is_some() || readvised.contains(&it.key());
    let changed = findings.iter().filter(is_changed);
    let advice: HashMap<_, _> = changed.map(|it| (it.key(), &it.advice)).collect();
    let mut advised: HashMap<Arc<Cause>, Arc<Cause>> = HashMap::new();
    for cycle in cycles {
        let Some(&advice) = cycle.cause.finding.as_ref().and_then(|it| advice.get(it)) else {
            continue;
        };
        let with_advice = |cause: &Arc<Cause>| {
            Arc::new(Cause {
                advice: advice.clone(),
                ..Cause::clone(cause)
            })
        };
        let shared = advised.entry(cycle.cause.clone());
        cycle.cause = shared.or_insert_with_key(with_advice).clone();
    }
}
