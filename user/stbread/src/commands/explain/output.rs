// SPDX-License-Identifier: MIT OR Apache-2.0

//! Explanations as text, JSON and CSV.

use std::io::{self, Write};

use serde_json::{json, Value};
use stb::names::{Generation, Meaning, Reading, Rule, Severity, Status};

use crate::{
    output::json::{object, write_pretty, SCHEMA},
    render::{
        csv::write_fields,
        palette,
        table::{Cell, Column, Table},
    },
};

/// All that the tables say about one postcode.
pub(super) struct Explanation<'a> {
    /// What the decoder shows.
    pub verdict: Meaning<'a>,
    pub readings: Vec<Reading<'a>>,
    /// Why there is no name.
    pub note: Option<String>,
}

fn hex(code: u32) -> String {
    format!("{code:#010x}")
}

fn generations(rule: &Rule) -> Vec<&'static str> {
    match rule.generations.as_slice() {
        [] => vec!["all"],
        some => some.iter().map(|generation| generation.key()).collect(),
    }
}

pub(super) fn write_text(out: &mut impl Write, explanations: &[Explanation]) -> io::Result<()> {
    let palette = palette();
    for (at, explanation) in explanations.iter().enumerate() {
        let (verdict, note) = (&explanation.verdict, &explanation.note);
        let style = match verdict.severity {
            Some(Severity::Error) => palette.bad,
            Some(Severity::Warning) => palette.warning,
            _ => palette.heading,
        };
        let title = note.clone().unwrap_or_else(|| verdict.to_string());
        let gap = if at > 0 { "\n" } else { "" };
        writeln!(out, "{gap}{style}{}  {title}{style:#}", hex(verdict.code))?;
        for (at, reading) in explanation.readings.iter().enumerate() {
            let (rule, meaning) = (reading.rule, &reading.meaning);
            let gap = if at > 0 { "\n" } else { "" };
            let socs = generations(rule).join(", ");
            match reading.status {
                Status::Applies if at == 0 => {}
                Status::Applies => writeln!(out, "{gap}  otherwise: {meaning}")?,
                Status::Overridden => writeln!(out, "{gap}  overridden: {meaning}")?,
                Status::OnlyOnSocs => writeln!(out, "{gap}  on {socs}: {meaning}")?,
                Status::Guess => writeln!(out, "{gap}  if it is {}: {meaning}", hex(meaning.code))?,
            }
            let range = (rule.pattern.count() > 1).then(|| rule.pattern.to_string());
            let facts = [
                ("description", meaning.description),
                ("range", range.as_deref()),
                ("source", meaning.source),
                ("stage", meaning.stage),
                ("severity", meaning.severity.map(Severity::key)),
                ("generations", Some(&socs)),
                ("confidence", Some(rule.confidence.key())),
                ("origin", rule.origin.as_deref()),
            ];
            let rows = facts
                .into_iter()
                .filter_map(|(label, value)| Some([label, value?].map(Cell::new)));
            Table::new(4, [Column::left(""), Column::left("")]).write(out, rows)?;
        }
    }
    Ok(())
}

pub(super) fn write_json(
    out: &mut impl Write,
    explanations: &[Explanation<'_>],
    soc: Option<Generation>,
) -> io::Result<()> {
    let codes = explanations.iter().map(|it| {
        object! {
            code: hex(it.verdict.code),
            source: it.verdict.source,
            name: it.verdict.name,
            stage: it.verdict.stage,
            severity: it.verdict.severity.map(Severity::key),
            note: &it.note,
            meanings: Vec::from_iter(it.readings.iter().map(reading_json)),
        }
    });
    let document = object! {
        schema: SCHEMA,
        soc: soc.map(Generation::key),
        codes: Vec::from_iter(codes),
    };
    write_pretty(out, &document)
}

fn reading_json(reading: &Reading<'_>) -> Value {
    let (rule, meaning) = (reading.rule, &reading.meaning);
    let fields = meaning.fields.iter().map(|field| {
        json!({
            "name": field.name,
            "value": field.value(meaning.code),
            "label": field.label(meaning.code),
        })
    });
    json!({
        "status": reading.status,
        "pattern": rule.pattern.to_string(),
        "source": meaning.source,
        "name": meaning.name,
        "description": meaning.description,
        "fields": fields.collect::<Vec<_>>(),
        "stage": meaning.stage,
        "severity": meaning.severity.map(Severity::key),
        "generations": generations(rule),
        "confidence": rule.confidence.key(),
        "origin": rule.origin,
    })
}

pub(super) fn write_csv(out: &mut impl Write, explanations: &[Explanation<'_>]) -> io::Result<()> {
    let columns =
        "code,status,pattern,source,name,description,stage,severity,generations,confidence,origin";
    writeln!(out, "{columns}")?;
    for explanation in explanations {
        let code = hex(explanation.verdict.code);
        if explanation.readings.is_empty() {
            writeln!(out, "{code},unknown,,,,,,,,,")?;
        }
        for reading in &explanation.readings {
            let mut fields = reading_json(reading);
            fields["code"] = json!(code);
            fields["name"] = json!(reading.meaning.to_string());
            fields["generations"] = json!(generations(reading.rule).join(", "));
            write_fields(out, columns, &fields)?;
        }
    }
    Ok(())
}
