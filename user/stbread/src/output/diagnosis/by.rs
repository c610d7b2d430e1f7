// SPDX-License-Identifier: MIT OR Apache-2.0

//! Failure rates by version or tag, in words and as a table.

use std::io::{self, Write};

use anstyle::Style;
use anyhow::{bail, Result};
use itertools::Itertools;
use stb::{
    fleet::{Breakdown, Difference, Field, Rate},
    identity::Identity,
};

use super::words;
use crate::{
    load::Reports,
    render::{
        limit, palette, paragraph, plain,
        table::{Cell, Column, Table},
        units, with_lead,
    },
};

/// Without `--all`, the most signatures beneath a value.
const MAX_SIGNATURES: usize = 3;
/// Without `--all`, the most differences that get a sentence.
const MAX_SENTENCES: usize = 5;

pub struct By {
    pub field: Field,
    pub breakdown: Breakdown,
}

impl By {
    /// Fails for a name that is neither a field nor any report's tag.
    pub fn new<T>(reports: &Reports<T>, field: &Field) -> Result<Self> {
        let identities = || reports.iter().filter_map(|(_, it)| it.identity.as_ref());
        if field.is_tag() && identities().all(|it| field.value(it).is_none()) {
            let fields = Identity::FIELDS.iter().map(|it| it.0).join(", ");
            let tags = identities().flat_map(|it| it.tags.keys().cloned());
            let tags = match words::list(tags.unique().sorted().collect(), 20).as_str() {
                "" => "no report has a tag; collect and soak take --tag".into(),
                tags => format!("the tags are {tags}"),
            };
            let name = field.name();
            bail!("--by {name}: there is no such field or tag\nthe fields are model, {fields}\n{tags}");
        }
        Ok(Self {
            field: field.clone(),
            breakdown: Breakdown::new(reports.iter().map(|it| it.1), field),
        })
    }

    /// Without `--by`: the field with the strongest evidence that a version is worse, if any has.
    pub fn most_telling<T>(reports: &Reports<T>) -> Option<Self> {
        let reports = Vec::from_iter(reports.iter().map(|it| it.1));
        let (field, breakdown) = Breakdown::most_telling(&reports)?;
        Some(Self { field, breakdown })
    }

    /// A sentence for each group that differs, or one that says that none does.
    pub fn sentences(&self) -> Vec<String> {
        let differences = &self.breakdown.differences;
        let mut sentences = Vec::new();
        // A difference in all failures comes before those in the signatures that make it up.
        for first in differences.iter().unique_by(|it| &it.value) {
            let mut sentence = self.sentence(first);
            let is_further = |it: &&Difference| it.value == first.value && *it != first;
            let further = differences.iter().filter(is_further);
            let failures = Vec::from_iter(further.flat_map(|it| &it.failure).map(words::failure));
            if !failures.is_empty() {
                let lead = match first.failure {
                    Some(_) => "Likewise",
                    None => "What differs",
                };
                sentence += &format!(" {lead}: {}.", failures.join("; "));
            }
            sentences.push(sentence);
        }
        let doubts = self.breakdown.doubts.iter().unique_by(|it| &it.value);
        sentences.extend(doubts.map(|it| self.doubt(it)));
        if !sentences.is_empty() {
            return sentences;
        }
        let label = self.field.label();
        let judged = self.breakdown.rows.iter().filter(|it| it.rate.cycles > 0);
        let mut known = judged.filter_map(|it| it.value.as_ref());
        vec![match (known.next(), known.next()) {
            (None, _) => format!("No sleep's {label} is known, so there is nothing to compare."),
            (Some(only), None) => {
                format!("The only {label} is {only}, so there is nothing to compare.")
            }
            _ => format!("No {label} stands out: chance could explain these rates."),
        }]
    }

    pub fn doubt(&self, doubt: &Difference) -> String {
        let (label, value) = (self.field.label(), &doubt.value);
        let (own, others) = (share(doubt.own), share(doubt.others));
        let (machines, all_machines) = (doubt.machines, doubt.all_machines);
        let what = doubt.failure.as_ref().map(words::failure);
        let what = what.as_deref().unwrap_or("failed");
        format!(
            "Too few machines to tell: under {label} {value}, {own} {what} against {others} elsewhere, \
             but only on {machines} of {all_machines} machines, which may themselves be at fault."
        )
    }

    pub fn sentence(&self, difference: &Difference) -> String {
        let value = &difference.value;
        let (own, others) = (share(difference.own), share(difference.others));
        let mut label = self.field.label().to_owned();
        if !self.field.is_tag() {
            label[..1].make_ascii_uppercase();
        }
        let often = if difference.is_worse { "more" } else { "less" };
        let other = difference.other_value.as_deref().unwrap_or("the others");
        let what = match &difference.failure {
            Some(failure) => format!("ends in \"{}\"", words::failure(failure)),
            None => "fails".into(),
        };
        let alone = if difference.is_worse && difference.machines == 1 {
            " All of these are on one machine, which may itself be at fault."
        } else {
            ""
        };
        format!("{label} {value} {what} {often} often than {other}: {own} against {others}.{alone}")
    }

    /// The titles, and then a row for each value, with its signatures beneath it.
    pub fn table(&self, all: bool) -> Vec<Vec<String>> {
        let label = self.field.label();
        let titles = [label, "reports", "sleeps", "failed", "rate", "95% interval"];
        let mut table = vec![Vec::from(titles.map(String::from))];
        let mut add = |name, reports, sleeps, rate: Rate| {
            let ([share, interval], failed) = (rate_and_interval(rate), rate.failed.to_string());
            table.push(vec![name, reports, sleeps, failed, share, interval]);
        };
        for row in &self.breakdown.rows {
            let value = row.value.clone().unwrap_or("(unknown)".into());
            let (reports, sleeps) = (row.reports.to_string(), row.rate.cycles.to_string());
            add(value, reports, sleeps, row.rate);
            for it in row.signatures.iter().take(limit(all, MAX_SIGNATURES)) {
                let name = format!("  {}", words::failure(&it.failure));
                add(name, String::new(), String::new(), it.rate);
            }
        }
        table
    }

    pub fn write(&self, out: &mut impl Write, reports: &Reports, all: bool) -> io::Result<()> {
        let (bad, heading, faint) = (palette().bad, palette().heading, palette().faint);
        let is_worse = self.breakdown.differences.iter().any(|it| it.is_worse);
        let style = if is_worse { bad } else { heading };
        let (sentences, most) = (self.sentences(), limit(all, MAX_SENTENCES));
        for sentence in sentences.iter().take(most) {
            let (lead, rest) = sentence.split_at(sentence.find(" than ").unwrap_or(0));
            with_lead(out, 0, (style, &plain(lead)), rest.trim_start())?;
        }
        if let more @ 1.. = sentences.len().saturating_sub(most) {
            let more = units::count(more, "more difference", "more differences");
            writeln!(out, "--all tells of {more}.")?;
        }

        let table = self.table(all);
        let mut columns = vec![Column::left(&table[0][0])];
        columns.extend(table[0][1..].iter().map(|title| Column::right(title)));
        let rows = table[1..].iter().map(|row| {
            let is_signature = row[1].is_empty();
            let style = if is_signature { faint } else { Style::new() };
            Vec::from_iter(row.iter().map(|it| Cell::styled(style, it)))
        });
        writeln!(out)?;
        Table::new(0, columns).write(out, rows)?;
        writeln!(out)?;
        paragraph(out, 0, &words::overview(reports))
    }
}

/// A share from 0 to 1. One that would round to 0% or 100% gets more digits.
fn percent(share: f64) -> String {
    match 100.0 * share {
        percent if percent > 0.0 && percent < 0.05 => format!("{percent:.3}%"),
        percent if percent > 99.95 && percent < 100.0 => format!("{percent:.3}%"),
        percent => format!("{percent:.1}%"),
    }
}

/// Two cells of a table, such as "0.8%" and "0.2% to 2.9%". They are empty if there is no sleep.
pub fn rate_and_interval(rate: Rate) -> [String; 2] {
    let ends = rate.low.zip(rate.high);
    let interval = ends.map(|(low, high)| format!("{} to {}", percent(low), percent(high)));
    [rate.rate.map(percent), interval].map(Option::unwrap_or_default)
}

/// Such as "2 of 250 sleeps (0.8%)".
pub fn share(rate: Rate) -> String {
    let sleeps = units::count(rate.cycles, "sleep", "sleeps");
    let percent = rate.rate.map(|it| format!(" ({})", percent(it)));
    format!("{} of {sleeps}{}", rate.failed, percent.unwrap_or_default())
}
