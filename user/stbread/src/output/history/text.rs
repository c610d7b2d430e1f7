// SPDX-License-Identifier: MIT OR Apache-2.0

//! A history for people: the failure rate, the table, what went wrong, and what had changed.

use std::{
    io::{self, Write},
    path::Path,
};

use jiff::{tz::TimeZone, Timestamp};
use stb::history::{Change, Event, Onset, Record, Sleep, Tally, NORMAL_DRAIN};

use super::{words, Report};
use crate::{
    output::diagnosis::{
        text::{advice, problem},
        words::severity,
    },
    render::{
        heading, hidden, hint, limit, newest_and_bad, palette, paragraph, plain, styled,
        table::{grid, write_grid},
        tail, units,
    },
};

/// How many of the newest records are listed, and how many older ones that went wrong.
const LISTED: usize = 20;
const EXPLAINED: usize = 3;
const PERIODS: usize = 8;

pub(super) const NO_RECORDS: &str = "There is no recorded sleep to show.";

/// `copy` is the folder that the user named, if the store is not this machine's.
pub fn write(
    out: &mut impl Write,
    report: &Report,
    all: bool,
    copy: Option<&Path>,
) -> io::Result<()> {
    if report.records.is_empty() {
        return writeln!(out, "{NO_RECORDS}");
    }
    heading(out, &overview(report))?;
    paragraph(out, 0, what_is_normal(report))?;
    for finding in &report.findings {
        let (label, message) = (severity(finding.severity), format!("{}.", finding.message));
        problem(out, finding.severity, label, &message)?;
        paragraph(out, 2, &finding.explanation)?;
        advice(out, finding.advice.as_deref())?;
    }

    let listed = listed(report, all);
    write_grid(out, &table(&listed))?;
    let others = report.records.len() - listed.len();
    hidden(out, others, ["record", "records"])?;

    for record in explained(report, all) {
        let explanation = words::explanation(record);
        problem(out, record.severity(), &words::lead(record), &explanation)?;
        if let Some(bundle) = report.store.bundle(record.id) {
            writeln!(out, "  Bundle: {}", plain(&bundle.to_string_lossy()))?;
        }
    }

    if let Some(onset) = &report.trend.onset {
        let between = between(onset);
        let title = match &onset.changes[..] {
            [] => format!("No version changed {between}."),
            _ => styled(palette().heading, format!("What changed {between}:")),
        };
        writeln!(out, "\n{title}")?;
        for change in &onset.changes {
            writeln!(out, "  {}", plain(&change.to_string()))?;
        }
    }
    if report.trend.periods.len() > 1 && report.trend.tally.failed > 0 {
        write_grid(out, &periods(report, limit(all, PERIODS)))?;
    }
    let can_be_sent = |it: &&Record| !it.is_good() && report.store.bundle(it.id).is_some();
    if let Some(Record { id, .. }) = report.records.iter().rfind(can_be_sent) {
        let folder = copy.map(|it| format!(" {}", plain(&it.to_string_lossy())));
        let folder = folder.unwrap_or_default();
        let more = format!(
            "stbread diagnose reads a bundle. \
             stbread history{folder} --bundle {id} makes a redacted copy to send."
        );
        hint(out, &more)?;
    }
    Ok(())
}

/// The records in the table.
pub(super) fn listed<'a>(report: &Report<'a>, all: bool) -> Vec<&'a Record> {
    newest_and_bad(report.records, limit(all, LISTED), |it| !it.is_good())
}

/// The records that get a paragraph: the last that went wrong.
pub(super) fn explained<'a>(report: &Report<'a>, all: bool) -> Vec<&'a Record> {
    let bad = Vec::from_iter(report.records.iter().filter(|it| !it.is_good()));
    tail(&bad, limit(all, EXPLAINED)).to_vec()
}

pub(super) fn changes(changes: &[Change]) -> String {
    Vec::from_iter(changes.iter().map(Change::to_string)).join("; ")
}

pub fn between(onset: &Onset) -> String {
    let (good, bad) = (onset.last_good, onset.first_bad);
    format!("between the last good sleep ({good}) and the first bad one ({bad})")
}

/// Empty if no drain was measured, or a finding says the same.
pub(super) fn what_is_normal(report: &Report) -> &'static str {
    let mut findings = report.findings.iter();
    let is_said = findings.any(|it| it.explanation == NORMAL_DRAIN);
    if is_said || report.trend.usual_watts.is_none() {
        ""
    } else {
        NORMAL_DRAIN
    }
}

/// Such as "2 of 12 sleeps failed (16.7%). The usual drain is 0.45 W, 7% a night."
pub fn overview(report: &Report) -> String {
    let trend = &report.trend;
    let Tally { failed, of } = trend.tally;
    let mut line = match trend.tally.rate() {
        Some(rate) => {
            let sleeps = units::count(of, "sleep", "sleeps");
            format!("{failed} of {sleeps} failed ({:.1}%)", 100.0 * rate)
        }
        None => "No sleep has a known outcome".into(),
    };
    let since = trend.whole_since;
    if report.records.iter().any(|it| it.id < since) {
        line += &format!(" since record {since}; older good ones are pruned");
    }
    let is_crash = |it: &&Record| matches!(it.event, Event::Panic | Event::NoShutdown);
    if let count @ 1.. = report.records.iter().filter(is_crash).count() {
        let boots = units::count(count, "boot", "boots");
        line += &format!(". {boots} ended without a shutdown while awake");
    }
    if let Some(watts) = trend.usual_watts {
        line += &format!(". The usual drain is {watts:.2} W");
    }
    if let Some(percent) = trend.usual_percent_per_night {
        line += &format!(", {percent:.0}% a night");
    }
    line + "."
}

/// Rows under their heading, without the columns that are empty.
pub(super) fn table(records: &[&Record]) -> Vec<Vec<String>> {
    let zone = TimeZone::system();
    let row = |record: &&Record| {
        let time = Timestamp::from_second(record.time).ok();
        let time = time.map(|it| zone.to_datetime(it).strftime("%F %R").to_string());
        let figure = |pick: fn(&Sleep) -> Option<String>| record.sleep().and_then(pick);
        [
            Some(record.id.to_string()),
            time,
            figure(|it| Some(words::kind(it).into())),
            Some(words::outcome(record).into()),
            figure(|it| duration(it.asleep_us, false)),
            figure(|it| it.residency().map(|share| format!("{share:.1}%"))),
            figure(|it| match it.drain() {
                Ok(drain) => Some(format!("{:.2} W", drain.watts)),
                Err(why) => words::no_drain(why).map(String::from),
            }),
            figure(|it| Some(format!("{:.0}%", it.drain().ok()?.percent_per_night()?))),
            figure(|it| duration(it.suspend_us, it.suspend_is_at_least)),
            figure(|it| duration(it.resume_us, it.resume_is_at_least)),
            figure(|it| it.wake.clone()),
        ]
    };
    let rows: Vec<_> = records.iter().map(row).collect();
    let titles = [
        "id", "time", "kind", "outcome", "asleep", "in S0i3", "drain", "a night", "suspend",
        "resume", "woken by",
    ];
    grid(titles, &rows)
}

fn duration(us: Option<u64>, is_at_least: bool) -> Option<String> {
    let sign = if is_at_least { "≥" } else { "" };
    Some(format!("{sign}{}", units::micros(us? as f64)))
}

/// The failures under each set of versions, which show what a single pair of sleeps cannot.
fn periods(report: &Report, most: usize) -> Vec<Vec<String>> {
    let titles = ["sleeps", "failed", "after this change"];
    let mut rows = vec![Vec::from(titles.map(String::from))];
    for period in tail(&report.trend.periods, most) {
        let sleeps = format!("{} to {}", period.first, period.last);
        let failed = format!("{} of {}", period.tally.failed, period.tally.of);
        rows.push(vec![sleeps, failed, changes(&period.changes)]);
    }
    rows
}
