// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread latency`: where the time goes in each sleep, over many, and between two captures.

use std::{path::PathBuf, process::ExitCode};

use anyhow::{anyhow, Result};
use stb::{fleet::Gate, Knowledge, Report};

use crate::{
    args::{
        codes::Codes,
        common,
        filter::{self, cycle_ids, CycleIds},
    },
    load::{knowledge::reference, Grouping, Loader, Need, Reading, Reports},
    output::{
        junit,
        latency::{self as output, Compared},
    },
    render::terminal,
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  sudo stbread latency                          # this machine
  stbread latency ftrace.txt --cycle last
  stbread latency --compare before/ after/
  stbread latency --compare good.digest nightly/ --check --format junit")]
pub struct Args {
    /// Traces, kernel logs, ftrace text, smu_fw_info, folders of them, or - for standard input
    /// [default: this machine]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Show what changed from A to B, each a file, a folder or a digest
    #[arg(long, num_args = 2, value_names = ["A", "B"], action = clap::ArgAction::Set)]
    #[arg(conflicts_with_all = ["inputs", "cycle", "all"])]
    compare: Vec<PathBuf>,

    /// How to write the results
    #[arg(long, default_value = "text")]
    format: Format,

    /// Only these cycles, in full: 3, 3..5 or last
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = cycle_ids)]
    cycle: Vec<CycleIds>,

    /// Show every cycle in full, however many there are
    #[arg(long)]
    all: bool,

    /// How many of the slowest devices the text shows
    #[arg(long, value_name = "N", default_value_t = 8)]
    devices: usize,

    /// Exit with status 1 if a cycle failed, or a finding is an error; with --compare, if B has regressed
    #[arg(long)]
    check: bool,

    /// By how much a time or a failure rate must grow to be a regression
    #[arg(long, value_name = "PERCENT", default_value = "20%", requires = "compare", value_parser = share)]
    threshold: f64,

    #[command(flatten)]
    codes: Codes,

    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
    /// A test for each cycle or, with --compare, for each figure; for CI
    Junit,
}

fn share(text: &str) -> Result<f64, String> {
    match common::scaled(text.trim().trim_end_matches('%'), &[]) {
        Ok(percent) => Ok(percent / 100.0),
        Err(_) => Err("expected a percentage, such as 20%".into()),
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let mut knowledge = Knowledge::with_names(args.codes.load()?);
    knowledge.soc = args.codes.soc;
    let loader = Loader::new(&args.reading, &knowledge, Need::Results);
    if let [a, b] = &args.compare[..] {
        let sides = [&reference(loader, a)?, &reference(loader, b)?];
        return compare(args, sides, &knowledge);
    }
    let keep = |it: Report, is_alone| (if is_alone { it } else { it.without_evidence() }, ());
    let mut reports = loader.reports(&args.inputs, Grouping::AsItSeems, &keep)?;
    filter::keep_cycles(reports.iter_mut(), &args.cycle)?;
    let in_full = args.all || !args.cycle.is_empty();
    terminal::print(|out| match args.format {
        Format::Text => output::reports(out, &reports, in_full, args.devices),
        Format::Json => output::json::cycles(out, &reports),
        Format::Csv => output::csv::cycles(out, &reports),
        Format::Junit => junit::sleeps(out, &reports, None),
    })?;
    reports.status(args.check)
}

fn compare(args: &Args, sides: [&Reports; 2], knowledge: &Knowledge) -> Result<ExitCode> {
    let inputs = [0, 1].map(|side| args.compare[side].display().to_string());
    let [a, b] = sides.map(|it| Vec::from_iter(it.iter().map(|(_, report)| report)));
    let gate = Gate::new([&a, &b], args.threshold);
    let gate = gate.map_err(|lack| anyhow!("{}: {lack}", inputs[lack.side]))?;
    let compared = Compared {
        inputs,
        gate,
        names: &knowledge.names,
        soc: knowledge.soc.or(b.iter().find_map(|it| it.soc)),
        warnings: sides.iter().flat_map(|it| it.warnings()).cloned().collect(),
        unread: sides.iter().flat_map(|it| it.unread()).cloned().collect(),
    };
    terminal::print(|out| match args.format {
        Format::Text => output::comparison(out, &compared, args.devices),
        Format::Json => output::json::comparison(out, &compared),
        Format::Csv => output::csv::comparison(out, &compared),
        Format::Junit => junit::comparison(out, &compared),
    })?;
    let has_regressed = compared.gate.regressions().next().is_some();
    let may_hide = !has_regressed && compared.gate.may_hide_regression(sides[1].damaged());
    sides[1].ensure_read(args.check && may_hide)?;
    Ok(ExitCode::from(u8::from(args.check && has_regressed)))
}
