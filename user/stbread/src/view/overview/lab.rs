// SPDX-License-Identifier: MIT OR Apache-2.0

//! The overview of many reports: what `stbread diagnose --by` prints, and each of their sleeps.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use stb::{
    cycles::Cycle,
    fleet::{self, Breakdown, Field},
    history,
    identity::Identity,
    tracks::Tone,
    Id, Report, Severity,
};

use super::{Change, Figures, Group, LinkedHeadline, Overview, Rates, Signature, Sleep};
use crate::{
    load::{Member, Reports},
    output::diagnosis::{by::By, words},
};

/// There is a breakdown by each of these, and by each of the first so many tags.
const FIELDS: [&str; 4] = ["bios", "kernel", "smu", "model"];
const MAX_TAGS: usize = 8;

/// A cycle, or a report that has none.
#[derive(Clone, Copy)]
struct Row<'a> {
    member: &'a Member,
    cycle: Option<&'a Cycle>,
    tone: Tone,
}

impl<'a> Row<'a> {
    fn all_of(member: &'a Member) -> Vec<Self> {
        let report = &member.report;
        let with_errors = report.cycles_with_errors();
        let of_cycle = |cycle: &'a Cycle| Self {
            member,
            cycle: Some(cycle),
            tone: Tone::of_cycle(cycle.outcome, with_errors.contains(&cycle.id)),
        };
        let mut rows = Vec::from_iter(report.cycles.iter().map(of_cycle));
        let has_own_error = fleet::other_errors(report).any(|it| it.cycles.is_empty());
        let without_cycle = |tone| Self {
            member,
            cycle: None,
            tone,
        };
        if has_own_error {
            rows.push(without_cycle(Tone::Error));
        } else if rows.is_empty() {
            rows.push(without_cycle(Tone::Plain));
        }
        rows
    }

    fn identity(self) -> Option<&'a Identity> {
        let report = &self.member.report;
        self.cycle
            .map_or(report.identity.as_ref(), |it| report.identity_of(it))
    }

    /// The first error that is about it.
    fn error(self) -> Option<String> {
        let mut errors = fleet::other_errors(&self.member.report);
        let error = errors.find(|it| {
            self.cycle
                .map_or(it.cycles.is_empty(), |cycle| it.cycles.contains(&cycle.id))
        });
        error.map(|it| it.message.clone())
    }

    fn sleep(self, machine: usize) -> Sleep {
        let (member, cycle, tone) = (self.member, self.cycle, self.tone);
        let (key, is_alone) = (page_key(member), member.report.cycles.len() == 1);
        let cause = cycle.filter(|it| fleet::signature(it).is_some());
        let summary = cause.and_then(|it| it.cause.summary.clone());
        let summary = summary.or_else(|| (tone == Tone::Error).then(|| self.error())?);
        Sleep {
            id: cycle.map_or(key.clone(), |it| format!("{key}-{}", it.id)),
            name: match cycle {
                Some(cycle) if !is_alone => format!("{}, cycle {}", member.name, cycle.id),
                _ => member.name.clone(),
            },
            page: member.has_evidence.then_some(key),
            cycle: cycle.map(|it| it.id),
            time: member.record.as_ref().map(|it| it.time),
            outcome: match cycle {
                Some(cycle) => words::outcome(cycle.outcome),
                None if tone == Tone::Error => "error",
                None => "no sleep",
            },
            tone,
            summary: summary.map(|it| it + "."),
            machine,
            figures: cycle.map(|it| self.figures(it)).unwrap_or_default(),
        }
    }

    fn figures(self, cycle: &Cycle) -> Figures {
        let recorded = recorded_sleep(self.member);
        Figures::of(&history::Sleep {
            before: recorded.and_then(|it| it.before.clone()),
            after: recorded.and_then(|it| it.after.clone()),
            ..history::Sleep::of(cycle)
        })
    }
}

/// The hooks' record of the report's only cycle. With several, the record is about them together.
fn recorded_sleep(member: &Member) -> Option<&history::Sleep> {
    let is_alone = member.report.cycles.len() == 1;
    member.record.as_deref().filter(|_| is_alone)?.sleep()
}

/// What the page calls a report. It stays the same when others come and go.
pub fn page_key(member: &Member) -> String {
    Id::of([&member.name]).to_string()[..16].into()
}

impl Overview {
    pub fn of_lab(title: String, reports: &Reports) -> Self {
        let mut rows = Vec::from_iter(reports.members().flat_map(Row::all_of));
        let time = |row: &Row| Some(row.member.record.as_ref()?.time);
        if rows.iter().all(|row| time(row).is_some()) {
            rows.sort_by_key(time);
        }
        let sleeps = rows.iter().enumerate().filter(|it| it.1.cycle.is_some());
        let sleeps = Vec::from_iter(sleeps.map(|(place, row)| (place, row.identity())));
        let signatures = signatures(reports, &rows);
        let mut overview = Self {
            title,
            is_lab: true,
            tally: words::overview(reports),
            rates: rates(reports.members().map(|it| &it.report), &sleeps),
            changes: changes(&rows),
            warnings: reports.warnings().cloned().collect(),
            ..Self::default()
        };
        overview.headlines.extend(difference(reports));
        overview.headlines.extend(commonest(&signatures, &rows));
        overview.signatures = signatures;
        for row in rows {
            let machine = overview.machine(row.identity());
            overview.sleeps.push(row.sleep(machine));
        }
        overview
    }
}

/// The failure rates by each field that has several values, or else by the first that has one.
/// `sleeps` are those of the `reports`, each with its place in the overview and its machine.
pub(super) fn rates<'a>(
    reports: impl Iterator<Item = &'a Report> + Clone,
    sleeps: &[(usize, Option<&Identity>)],
) -> Vec<Rates> {
    let identities = sleeps.iter().filter_map(|it| it.1);
    let tags = BTreeSet::from_iter(identities.flat_map(|it| it.tags.keys()));
    let tags = tags.iter().take(MAX_TAGS).map(|it| format!("tag:{it}"));
    let by = |name: String| {
        let field = Field::new(&name);
        let breakdown = Breakdown::new(reports.clone(), &field);
        By { field, breakdown }
    };
    let all = Vec::from_iter(FIELDS.map(String::from).into_iter().chain(tags).map(by));
    let with_values = |least: usize| {
        let values = |by: &By| by.breakdown.rows.iter().flat_map(|it| &it.value).count();
        all.iter().filter(move |by| values(by) >= least)
    };
    let has_groups = |it: &Rates| !it.groups.is_empty();
    let rates = |least| with_values(least).map(|by| rates_by(by, sleeps));
    if with_values(2).next().is_some() {
        rates(2).filter(has_groups).collect()
    } else {
        rates(1).filter(has_groups).take(1).collect()
    }
}

fn rates_by(by: &By, sleeps: &[(usize, Option<&Identity>)]) -> Rates {
    let value = |identity: Option<&Identity>| Some(by.field.value(identity?)?.into_owned());
    let places = sleeps.iter().map(|&(place, it)| (value(it), place));
    let mut places = places.into_group_map();
    let worse = by.breakdown.differences.iter().filter(|it| it.is_worse);
    let worse = Vec::from_iter(worse.map(|it| &it.value));
    let group = |row: &fleet::Row| Group {
        value: row.value.clone().unwrap_or("(unknown)".into()),
        rate: row.rate,
        differs: row.value.as_ref().is_some_and(|it| worse.contains(&it)),
        sleeps: places.remove(&row.value).unwrap_or_default(),
    };
    let rows = by.breakdown.rows.iter().filter(|it| it.rate.cycles > 0);
    Rates {
        label: by.field.label().into(),
        sentences: by.sentences(),
        groups: rows.map(group).collect(),
    }
}

fn signatures(reports: &Reports, rows: &[Row]) -> Vec<Signature> {
    let mut failures = HashMap::<_, Vec<_>>::new();
    let mut errors_by_report = HashMap::<_, Vec<_>>::new();
    for (place, row) in rows.iter().enumerate() {
        let signature = row.cycle.and_then(fleet::signature);
        if let Some(failure) = row.cycle.map(|it| it.outcome).zip(signature) {
            failures.entry(failure).or_default().push(place);
        } else if row.tone == Tone::Error {
            let name = &row.member.name;
            errors_by_report.entry(name).or_default().push(place);
        }
    }
    let signature = |(group, outcome): (fleet::Group, &'static str)| {
        let errors = group.reports.iter().flat_map(|it| errors_by_report.get(it));
        let sleeps = match group.outcome {
            Some(outcome) => failures.remove(&(outcome, group.signature.clone())),
            None => Some(errors.flatten().copied().collect()),
        };
        Signature {
            signature: words::signature(&group.signature, outcome).into(),
            outcome,
            example: group.example,
            count: group.count,
            reports: group.reports.len(),
            sleeps: sleeps.unwrap_or_default(),
        }
    };
    words::groups(reports).into_iter().map(signature).collect()
}

/// Only a store shows that two reports are one machine's, and so that something changed.
fn changes(rows: &[Row]) -> Vec<Change> {
    let mut last = HashMap::new();
    let change = |(sleep, row): (usize, &Row)| {
        let now = row.identity()?;
        let before = last.insert(row.member.report.machine?, now.clone())?;
        Change::new(sleep, &history::changes(&before, now))
    };
    rows.iter().enumerate().filter_map(change).collect()
}

fn difference(reports: &Reports) -> Option<LinkedHeadline> {
    let text = By::most_telling(reports)?.sentences().into_iter().next()?;
    let headline = LinkedHeadline::new(Severity::Error, "Stands out", &text, Vec::new());
    Some(headline)
}

fn commonest(signatures: &[Signature], rows: &[Row]) -> Option<LinkedHeadline> {
    let sleeps = &signatures.first()?.sleeps;
    let row = rows[*sleeps.last()?];
    let cause = &row.cycle?.cause;
    let mut findings = row.member.report.findings.iter();
    let finding = findings.find(|it| cause.finding.as_ref() == Some(&it.key()));
    let text = cause.summary.as_deref().filter(|_| cause.rule.is_some())?;
    fleet::signature(row.cycle?)?;
    let lead = "The commonest trouble";
    let mut headline = LinkedHeadline::new(Severity::Warning, lead, text, sleeps.clone());
    headline.line.advice = cause.advice.clone();
    headline.line.known_bug = finding.and_then(|it| it.known_bug.clone());
    Some(headline)
}
