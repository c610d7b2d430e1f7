// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread explain`: all that the tables say about a postcode.

mod output;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use stb::{
    names::{parse_code, Generation, Meaning, Names, Rule},
    Knowledge,
};

use crate::{
    args::{
        codes::{with_own_codes, Codes},
        common::Format,
    },
    load::{Loader, Need, Reading as ReadingFlags},
    render::terminal,
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  stbread explain 0xc6000001
  stbread explain 0x5b000101 --codes private.toml
  stbread explain 0xb0003e03 --acpi hang.stb.tar.zst")]
pub struct Args {
    /// A postcode in hexadecimal, with or without 0x; or its low 16 bits from a port-80 log
    #[arg(value_name = "CODE", required = true, value_parser = parse_code)]
    postcodes: Vec<u32>,

    /// How to write the results
    #[arg(long, default_value = "text")]
    format: Format,

    /// Take the ACPI tables from this bundle, folder or archive [default: this machine's]
    #[arg(long, value_name = "INPUT")]
    acpi: Option<PathBuf>,

    #[command(flatten)]
    codes: Codes,
}

/// Whether a rule applies to the code that was asked about.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Applies,
    Overridden,
    OnlyOnSocs,
    Guess,
}

struct Reading<'a> {
    status: Status,
    rule: &'a Rule,
    meaning: Meaning<'a>,
}

struct Explanation<'a> {
    /// What the decoder shows.
    verdict: Meaning<'a>,
    readings: Vec<Reading<'a>>,
    /// Why there is no name.
    note: Option<String>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let names = names(args)?;
    let explain = |&code| explain(&names, code, args.codes.soc);
    let explanations: Vec<_> = args.postcodes.iter().map(explain).collect();
    terminal::print(|out| match args.format {
        Format::Text => output::write_text(out, &explanations),
        Format::Json => output::write_json(out, &explanations, args.codes.soc),
        Format::Csv => output::write_csv(out, &explanations),
    })?;
    Ok(ExitCode::SUCCESS)
}

fn names(args: &Args) -> Result<Names> {
    let names = args.codes.load()?;
    let Some(input) = &args.acpi else {
        return Ok(with_own_codes(&names).unwrap_or(names));
    };
    let (flags, knowledge) = (ReadingFlags::default(), Knowledge::default());
    let loader = Loader::new(&flags, &knowledge, Need::Results);
    let report = loader.report(std::slice::from_ref(input))?;
    let no_table = || format!("{}: it holds no ACPI table", input.display());
    let acpi = report.acpi().with_context(no_table)?;
    acpi.warnings.iter().for_each(terminal::warn);
    Ok(names.with_acpi(acpi))
}

fn explain(names: &Names, code: u32, soc: Option<Generation>) -> Explanation<'_> {
    let verdict = names.lookup(code, soc);
    let in_view = |rule: &Rule| soc.is_none() || rule.holds_for(soc);
    let reading = |status, code, rule| Reading {
        status,
        rule,
        meaning: names.reading(code, rule),
    };
    let rules = names.rules_for(code).into_iter();
    let (named, ranges): (Vec<_>, Vec<_>) = rules.partition(|rule| rule.name.is_some());

    let mut readings = Vec::<Reading<'_>>::new();
    for &rule in named.iter().filter(|rule| in_view(rule)) {
        let is_settled = readings.iter().any(|won| won.status == Status::Applies);
        let status = match (is_settled, rule.holds_for(soc)) {
            (true, _) => Status::Overridden,
            (false, true) => Status::Applies,
            (false, false) => Status::OnlyOnSocs,
        };
        readings.push(reading(status, code, rule));
    }
    if verdict.name.is_some() {
        return Explanation {
            verdict,
            readings,
            note: None,
        };
    }
    if readings.is_empty() {
        let ranges = ranges.into_iter().filter(|rule| rule.holds_for(soc));
        let range = ranges.min_by_key(|rule| rule.stage.is_none());
        readings.extend(range.map(|rule| reading(Status::Applies, code, rule)));
    }
    let mut guesses = names.completions(code);
    guesses.retain(|(_, rule)| in_view(rule));
    let has_guess = !guesses.is_empty();
    for (whole, rule) in guesses {
        readings.push(reading(Status::Guess, whole, rule));
    }

    let note = match (soc, named.is_empty()) {
        (Some(soc), false) => format!("unknown on {soc}; leave out --soc to see other generations"),
        (None, false) => "depends on the SoC generation; choose one with --soc".into(),
        _ if has_guess => "unknown as a whole code; it may be the low 16 bits of one".into(),
        _ if code <= 0xFF => "unknown: one byte is too little to tell who wrote it".into(),
        _ if verdict.source.is_some() || verdict.stage.is_some() => {
            "unknown code in a known range".into()
        }
        _ => "unknown: no table has this code or its prefix".into(),
    };
    Explanation {
        verdict,
        readings,
        note: Some(note),
    }
}
