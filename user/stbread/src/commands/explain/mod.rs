// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread explain`: all that the tables say about a postcode.

mod output;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use stb::{
    names::{parse_code, Generation, Names, Status},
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
use output::Explanation;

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
    let (verdict, readings) = (names.lookup(code, soc), names.readings(code, soc));
    let has_guess = readings.iter().any(|it| it.status == Status::Guess);
    let is_named_on_some_soc = names.rules_for(code).iter().any(|it| it.name.is_some());
    let note = verdict
        .name
        .is_none()
        .then(|| match (soc, is_named_on_some_soc) {
            (Some(soc), true) => {
                format!("unknown on {soc}; leave out --soc to see other generations")
            }
            (None, true) => "depends on the SoC generation; choose one with --soc".into(),
            _ if has_guess => "unknown as a whole code; it may be the low 16 bits of one".into(),
            _ if code <= 0xFF => "unknown: one byte is too little to tell who wrote it".into(),
            _ if verdict.source.is_some() || verdict.stage.is_some() => {
                "unknown code in a known range".into()
            }
            _ => "unknown: no table has this code or its prefix".into(),
        });
    Explanation {
        verdict,
        readings,
        note,
    }
}
