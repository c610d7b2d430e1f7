// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread status`: can the trace be read here, and would a hang leave evidence; if not, the fix.

pub mod crash;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Result;

use crate::{
    args::common::DocumentFormat,
    hooks::switch,
    machine::{crash_setup::CrashSetup, Facts, Status},
    output::{
        history::words,
        json::{write_pretty, SCHEMA},
    },
    render::{palette, plain, terminal},
};
use crash::CrashEvidence;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  sudo stbread status
  sudo stbread status --format json    # with the facts behind it")]
pub struct Args {
    /// How to write the results
    #[arg(long, default_value = "text")]
    format: DocumentFormat,
}

#[derive(serde::Serialize)]
struct Document {
    schema: u32,
    #[serde(flatten)]
    status: Status,
    hooks: switch::State,
    aftermath: CrashEvidence,
    facts: Facts,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let facts = Facts::gather();
    let document = Document {
        schema: SCHEMA,
        status: Status::of(&facts),
        hooks: switch::state(),
        aftermath: CrashEvidence::of(CrashSetup::gather(&facts)),
        facts,
    };
    terminal::print(|out| match args.format {
        DocumentFormat::Text => write_text(out, &document),
        DocumentFormat::Json => write_pretty(out, &document),
    })?;
    Ok(ExitCode::SUCCESS)
}

fn write_text(out: &mut impl Write, document: &Document) -> io::Result<()> {
    let (status, evidence) = (&document.status, &document.aftermath);
    let palette = palette();
    let (style, verdict) = match status.route {
        Some(route) => (palette.good, route.describe()),
        None => (palette.bad, "The trace cannot be read here."),
    };
    writeln!(out, "{style}{verdict}{style:#}")?;
    if let Some(soc) = status.soc {
        writeln!(out, "SoC: {soc}")?;
    }
    if let Some(reason) = status.reason {
        writeln!(out, "Mode: {} ({})", reason.mode().key(), reason.describe())?;
    }
    for problem in &status.problems {
        writeln!(out, "\n{}\n  {}", plain(&problem.what), plain(&problem.fix))?;
    }
    writeln!(out)?;
    for readiness in [&evidence.hang, &evidence.panic, &evidence.dram] {
        writeln!(out, "{}", plain(&readiness.what))?;
        if let Some(fix) = &readiness.fix {
            writeln!(out, "  {fix}")?;
        }
    }
    writeln!(out, "\n{}", words::hooks(&document.hooks))
}
