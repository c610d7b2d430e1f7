// SPDX-License-Identifier: MIT OR Apache-2.0

//! A history for programs. JSON's records and CSV's rows have the same fields.

use std::{
    io::{self, Write},
    path::Path,
};

use jiff::Timestamp;
use serde::{Serialize, Serializer};
use serde_json::{json, Value};
use stb::history::{Drain, Event, Record, Sleep};

use super::Report;
use crate::{
    output::json::{object, write_pretty, SCHEMA},
    render::csv::{write_row, Cell},
};

struct Row([(&'static str, Value); 35]);

impl Row {
    fn of(record: &Record, report: &Report) -> Self {
        let (sleep, identity, soak) = (record.sleep(), &record.identity, record.soak);
        let figure = |pick: fn(&Sleep) -> Value| sleep.map_or(Value::Null, pick);
        let drain = sleep.map(Sleep::drain);
        let measured = drain.and_then(Result::ok);
        let per_hour = measured.and_then(|it| it.percent_per_hour);
        let per_night = measured.and_then(Drain::percent_per_night);
        let last_code = record.last_code.map(|code| format!("{code:#010x}"));
        let suspend_is_at_least = sleep.map(|it| it.suspend_is_at_least);
        let resume_is_at_least = sleep.map(|it| it.resume_is_at_least);
        let event = match record.event {
            Event::Sleep(_) => "sleep",
            Event::Panic => "panic",
            Event::NoShutdown => "no_shutdown",
            Event::RanEmpty => "ran_empty",
        };
        let time = Timestamp::from_second(record.time).ok();
        let bundle = report.store.bundle(record.id);
        let bundle = bundle.as_deref().map(Path::to_string_lossy);
        Self([
            ("id", json!(record.id)),
            ("time", json!(time.map(|time| time.to_string()))),
            ("event", json!(event)),
            ("operation", figure(|it| json!(it.operation))),
            ("kind", figure(|it| json!(it.kind))),
            ("outcome", figure(|it| json!(it.outcome))),
            ("asleep_us", figure(|it| json!(it.asleep_us))),
            ("hw_sleep_us", figure(|it| json!(it.hw_sleep_us))),
            ("residency_percent", figure(|it| rounded(it.residency()))),
            ("drain_watts", rounded(measured.map(|it| it.watts))),
            ("drain_percent_per_hour", rounded(per_hour)),
            ("no_drain_because", json!(drain.and_then(Result::err))),
            ("suspend_us", figure(|it| json!(it.suspend_us))),
            ("resume_us", figure(|it| json!(it.resume_us))),
            ("wake", figure(|it| json!(it.wake))),
            ("culprit", figure(|it| json!(it.culprit))),
            ("summary", json!(record.summary)),
            ("last_code", json!(last_code)),
            ("soak_round", json!(soak.map(|it| it.round))),
            ("soak_rounds", json!(soak.map(|it| it.of))),
            ("soak_cut_short", json!(soak.map(|it| it.cut_short))),
            ("kernel", json!(identity.kernel)),
            ("bios", json!(identity.bios)),
            ("smu", json!(identity.smu)),
            ("ec", json!(identity.ec)),
            ("microcode", json!(identity.microcode)),
            ("command_line", json!(identity.command_line)),
            ("mem_sleep", json!(identity.mem_sleep)),
            ("driver_mode", json!(identity.driver_mode)),
            ("boot_id", json!(identity.boot_id)),
            ("bundle", json!(bundle)),
            ("suspend_is_at_least", json!(suspend_is_at_least)),
            ("resume_is_at_least", json!(resume_is_at_least)),
            ("drain_percent_per_night", rounded(per_night)),
            ("lid_shut", figure(|it| json!(it.lid_shut))),
        ])
    }
}

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

fn rounded(value: Option<f64>) -> Value {
    json!(value.map(|value| (value * 1e3).round() / 1e3))
}

pub fn json(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let trend = &report.trend;
    let rows = report.records.iter().map(|it| Row::of(it, report));
    let document = object! {
        schema: SCHEMA,
        records: Vec::from_iter(rows),
        failures: object! {
            #[serde(flatten)]
            tally: trend.tally,
            rate: trend.tally.rate(),
            since_id: trend.periods.first().map(|period| period.first),
        },
        usual_drain_watts: rounded(trend.usual_watts),
        usual_drain_percent_per_night: rounded(trend.usual_percent_per_night),
        findings: &report.findings,
        onset: &trend.onset,
        periods: &trend.periods,
    };
    write_pretty(out, &document)
}

pub fn csv(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let Row(any) = Row::of(&Record::new(Event::Panic), report);
    write_row(out, any.map(|(name, _)| Cell::text(name)))?;
    for record in report.records {
        let Row(fields) = Row::of(record, report);
        write_row(out, fields.map(|(_, value)| Cell::json(&value)))?;
    }
    Ok(())
}
