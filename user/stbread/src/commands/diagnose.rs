// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread diagnose`: what happened in each sleep, the evidence, and what to try next.

use std::{path::PathBuf, process::ExitCode, sync::Mutex};

use anyhow::Result;
use stb::{fleet::Field, Report};

use crate::{
    args::privacy::Privacy,
    load::{knowledge, Grouping, Loader, Need, Reading, Reports},
    output::{
        diagnosis::{by::By, data, markdown, text},
        junit,
    },
    render::terminal,
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  stbread diagnose                              # this machine
  journalctl -k -b -1 | stbread diagnose -
  stbread diagnose hang.stb.tar.zst --format markdown
  stbread diagnose --each reports/              # which of these are one bug?
  stbread diagnose lab/ --by bios               # which BIOS broke it?")]
pub struct Args {
    /// Kernel logs, traces, smu_fw_info, suspend_stats, a folder of them or of many reports, or -
    /// for standard input [default: this machine]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// How to write the results
    #[arg(long, default_value = "text")]
    format: Format,

    /// Exit with status 1 if a cycle failed, or a finding is an error
    #[arg(long)]
    check: bool,

    /// Show every cycle and finding with its evidence, and every report of a group
    #[arg(long)]
    all: bool,

    /// How many boots of this machine to read, counting this one
    #[arg(long, value_name = "N", default_value_t = 5, conflicts_with = "inputs")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1000))]
    boots: u32,

    /// Take each file as a report of its own, and group their failures
    #[arg(long, requires = "inputs")]
    each: bool,

    /// Take all the files in a folder as one machine's
    #[arg(long, requires = "inputs", conflicts_with = "each")]
    together: bool,

    /// Compare failure rates by bios, kernel, smu, model, any other field of the machine, or a tag
    #[arg(long, value_name = "FIELD", value_parser = |name: &str| Ok::<_, String>(Field::new(name)))]
    by: Option<Field>,

    /// List the rules that are in force, and read nothing
    #[arg(long, conflicts_with_all = ["inputs", "format"])]
    list_rules: bool,

    #[command(flatten)]
    privacy: Privacy,

    #[command(flatten)]
    knowledge: knowledge::Args,

    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// A row for each cycle
    Csv,
    /// A row for each finding
    CsvFindings,
    /// To paste into a bug report; redacted
    #[value(alias = "md")]
    Markdown,
    /// A test for each cycle, for CI
    Junit,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let is_redacted = matches!(args.format, Format::Markdown) && args.privacy.is_on();
    let names = args.knowledge.codes.load_for_sharing(is_redacted)?;
    let knowledge = &args.knowledge.load(names, &args.reading)?;
    if args.list_rules {
        terminal::print(|out| text::rules(out, &knowledge.rules))?;
        return Ok(ExitCode::SUCCESS);
    }

    let redactor = is_redacted.then(|| args.privacy.redactor(&knowledge.rules));
    let redactor = redactor.flatten().map(Mutex::new);
    let mut loader =
        Loader::new(&args.reading, knowledge, Need::Results).redacting(redactor.as_ref());
    if args.by.is_some() {
        loader = loader.identifying();
    }
    let reports = if args.inputs.is_empty() {
        let reports = Reports::from(loader.boots(args.boots)?);
        reports.warn();
        reports
    } else {
        loader.reports(&args.inputs, args.grouping(), &only_verdicts)?
    };
    let by = args.by.as_ref().map(|field| By::new(&reports, field));
    let by = by.transpose()?;
    let by = by.as_ref();
    terminal::print(|out| match (args.format, by) {
        (Format::Text, None) => text::write(out, &reports, args.all),
        (Format::Text, Some(by)) => by.write(out, &reports, args.all),
        (Format::Json, _) => data::json(out, &reports, by),
        (Format::Csv, None) => data::csv_of_cycles(out, &reports),
        (Format::Csv, Some(by)) => data::csv_of_rates(out, by),
        (Format::CsvFindings, _) => data::csv_of_findings(out, &reports),
        (Format::Markdown, _) => markdown::write(out, &reports, by, args.all),
        (Format::Junit, _) => junit::sleeps(out, &reports, by),
    })?;
    reports.status(args.check)
}

impl Args {
    fn grouping(&self) -> Grouping {
        match self {
            Self { each: true, .. } => Grouping::Each,
            Self { together: true, .. } => Grouping::Together,
            _ => Grouping::AsItSeems,
        }
    }
}

/// With `pm_print_times`, the devices' times are most of a report.
fn only_verdicts(mut report: Report, is_alone: bool) -> (Report, ()) {
    if is_alone {
        return (report, ());
    }
    for cycle in &mut report.cycles {
        cycle.devices = Vec::new();
    }
    (report.without_evidence(), ())
}
