// SPDX-License-Identifier: MIT OR Apache-2.0

//! Failure rates by version or tag, and the groups that really differ.

use std::{
    borrow::Cow,
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use serde::Serialize;

use super::{tally::Tally, Failure, Field, Rate};
use crate::Report;

/// The chance of any false difference in a breakdown is at most the sum of these two: the share
/// for all failures together, and that for single signatures.
pub(super) const FALSE_ALARMS: [f64; 2] = [0.02, 0.005];

/// The fields that are tried when the user names none.
const USUAL_FIELDS: [&str; 4] = ["bios", "kernel", "smu", "model"];
/// Several fields are tried then, so the test is stricter than for one that the user names.
const UNASKED_FALSE_ALARMS: f64 = 1e-4;

/// The sleeps of many reports, by the value of one field.
#[derive(Clone, Debug, PartialEq)]
pub struct Breakdown {
    /// In the order of versions, with the unknown value last.
    pub rows: Vec<Row>,
    /// The groups that fail more often first, and then the surest.
    pub differences: Vec<Difference>,
    /// The groups whose sleeps fail more often, but on so few machines that those may be to blame.
    pub doubts: Vec<Difference>,
}

/// The sleeps under one value.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Row {
    /// `None` for the reports that do not say. They are compared with nothing.
    pub value: Option<String>,
    /// All their failures.
    #[serde(flatten)]
    pub rate: Rate,
    /// The further sleeps of which the input does not show the end.
    pub incomplete: usize,
    /// How many reports hold them.
    pub reports: usize,
    /// The commonest first.
    pub signatures: Vec<SignatureRate>,
}

/// How often one kind of failure comes.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SignatureRate {
    /// Which.
    #[serde(flatten)]
    pub failure: Failure,
    /// How often.
    #[serde(flatten)]
    pub rate: Rate,
}

/// A group that differs from all the others together, by more than chance explains.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// The group's value.
    pub value: String,
    /// The other value, if there is only one.
    pub other_value: Option<String>,
    /// The kind of failure in which it differs; `None` for all of them together.
    pub failure: Option<Failure>,
    /// Whether it fails more often.
    pub is_worse: bool,
    /// Its own rate.
    pub own: Rate,
    /// The rate of all the other groups together.
    pub others: Rate,
    /// On how many machines its own failures were seen.
    pub machines: usize,
    /// How many machines it has.
    pub all_machines: usize,
    /// The chance of so large a difference in this one comparison, if there were none.
    pub p: f64,
}

impl Breakdown {
    /// The `reports` should have been [counted once](super::count_once).
    pub fn new<'a>(reports: impl IntoIterator<Item = &'a Report>, field: &Field) -> Self {
        let mut groups = HashMap::<Option<Cow<str>>, Tally>::new();
        for (place, report) in reports.into_iter().enumerate() {
            for cycle in &report.cycles {
                let value = report.identity_of(cycle).and_then(|it| field.value(it));
                groups.entry(value).or_default().add(place, report, cycle);
            }
        }
        let mut groups = Vec::from_iter(&groups);
        groups.sort_by_cached_key(|&(value, _)| {
            (value.is_none(), value.as_deref().map(version_order), value)
        });
        let known = groups
            .iter()
            .filter_map(|&(value, it)| Some((value.as_deref()?, it)));
        let (mut differences, mut doubts) = (Vec::new(), Vec::new());
        for (difference, is_sure) in test_all(&Vec::from_iter(known)) {
            if is_sure {
                differences.push(difference);
            } else {
                doubts.push(difference);
            }
        }
        doubts.retain(|it| it.is_worse && differences.iter().all(|sure| sure.value != it.value));
        // Beside one bad group, all the others look good.
        if differences.iter().any(|it| it.is_worse) {
            differences.retain(|it| it.is_worse);
        }
        Self {
            rows: Vec::from_iter(groups.iter().map(|&(value, it)| row(value.as_deref(), it))),
            differences,
            doubts,
        }
    }

    /// Of BIOS, kernel, SMU and model, the field in which some value is most surely worse, if any.
    pub fn most_telling(reports: &[&Report]) -> Option<(Field, Self)> {
        let with_chance = |field: Field| {
            let breakdown = Self::new(reports.iter().copied(), &field);
            let first = breakdown.differences.first().filter(|it| it.is_worse)?;
            let chance = first.p * breakdown.rows.len() as f64;
            (chance <= UNASKED_FALSE_ALARMS).then_some((chance, (field, breakdown)))
        };
        let telling = USUAL_FIELDS
            .map(Field::new)
            .into_iter()
            .filter_map(with_chance);
        telling.min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
    }
}

/// Puts 6.9 before 6.10.
fn version_order(text: &str) -> Vec<(u64, &[u8])> {
    let runs = text
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let number = |run| std::str::from_utf8(run).ok()?.parse().ok();
    runs.map(|run| (number(run).unwrap_or(u64::MAX), run))
        .collect()
}

pub(super) fn row(value: Option<&str>, tally: &Tally) -> Row {
    let rate = |failure: &Failure| SignatureRate {
        failure: failure.clone(),
        rate: tally.rate(Some(failure)),
    };
    let mut signatures = Vec::from_iter(tally.failures().map(rate));
    signatures.sort_by_key(|it| Reverse(it.rate.failed));
    Row {
        value: value.map(String::from),
        rate: tally.rate(None),
        incomplete: tally.incomplete,
        reports: tally.reports,
        signatures,
    }
}

/// Each group is tested against the rest, in both directions, and the allowance for false alarms
/// is shared out among all the tests (Bonferroni).
pub(super) fn test_all(groups: &[(&str, &Tally)]) -> Vec<(Difference, bool)> {
    if groups.len() < 2 {
        return Vec::new();
    }
    let mut totals = BTreeMap::<&Failure, usize>::new();
    for (_, tally) in groups {
        for failure in tally.failures() {
            *totals.entry(failure).or_default() += tally.rate(Some(failure)).failed;
        }
    }
    // A failure that came once shows nothing, and would only use up the allowance.
    totals.retain(|_, total| *total > 1);
    let mut found = test(groups, None, FALSE_ALARMS[0]);
    for &failure in totals.keys() {
        let allowance = FALSE_ALARMS[1] / totals.len() as f64;
        found.extend(test(groups, Some(failure), allowance));
    }
    found.sort_by(|(a, _), (b, _)| {
        let order = a.failure.is_some().cmp(&b.failure.is_some());
        order.then(a.p.total_cmp(&b.p))
    });
    found
}

/// The groups whose sleeps differ, each with whether its machines differ too.
fn test(
    groups: &[(&str, &Tally)],
    failure: Option<&Failure>,
    allowance: f64,
) -> Vec<(Difference, bool)> {
    let tallies = Vec::from_iter(groups.iter().map(|it| it.1));
    let design_effect = Tally::design_effect(&tallies, failure);
    let sleeps = with_others(tallies.iter().map(|it| it.rate(failure)).collect());
    let machines = with_others(tallies.iter().map(|it| it.machines(failure)).collect());
    // Of two groups, one being better is the other being worse.
    let is_pair = groups.len() == 2;
    let tests = if is_pair { 2 } else { 2 * groups.len() };
    let limit = allowance / tests as f64;
    let difference = |at: usize| {
        let [own, others] = sleeps[at];
        let is_worse = own.rate > others.rate;
        let chance = |[own, others]: [Rate; 2], design_effect| {
            if is_worse {
                own.chance_above(others, design_effect)
            } else {
                others.chance_above(own, design_effect)
            }
        };
        let of_sleeps = Some(chance(sleeps[at], 1.0)).filter(|&p| p <= limit)?;
        // A machine that stops at its first failure has few sleeps, and only the second test sees it.
        let of_machines = chance(sleeps[at], design_effect).min(chance(machines[at], 1.0));
        let difference = Difference {
            value: groups[at].0.into(),
            other_value: is_pair.then(|| groups[1 - at].0.into()),
            failure: failure.cloned(),
            is_worse,
            own,
            others,
            machines: machines[at][0].failed,
            all_machines: machines[at][0].cycles,
            p: of_sleeps.max(of_machines),
        };
        Some((difference, of_machines <= limit))
    };
    (0..groups.len()).filter_map(difference).collect()
}

/// Each rate, with that of all the others together.
fn with_others(rates: Vec<Rate>) -> Vec<[Rate; 2]> {
    let failed: usize = rates.iter().map(|it| it.failed).sum();
    let cycles: usize = rates.iter().map(|it| it.cycles).sum();
    let pair = |own: Rate| [own, Rate::new(failed - own.failed, cycles - own.cycles)];
    rates.into_iter().map(pair).collect()
}
