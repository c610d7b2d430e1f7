// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread doctor`: is this machine set up to sleep well?

use std::{path::PathBuf, process::ExitCode, sync::Mutex};

use anyhow::{bail, Result};
use stb::{doctor::Status, Knowledge, Report};

use crate::{
    args::{privacy::Privacy, root::root, rules::UserRules},
    load::{Grouping, Loader, Need, Reading},
    output::doctor::{json, markdown, text, Checked},
    render::terminal,
};

#[derive(clap::Args)]
#[command(
    after_help = "It changes nothing. Without root, some checks are unknown.

Examples:
  sudo stbread doctor                           # this machine
  sudo stbread doctor --format markdown         # to paste into a report
  stbread doctor drain.stb.tar.zst --all
  journalctl -k -b | stbread doctor -"
)]
pub struct Args {
    /// A bundle, a log, a report of amd-s2idle, a folder or archive of ACPI tables or of many
    /// reports, or - for standard input [default: this machine]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// How to write the results
    #[arg(long, default_value = "text")]
    format: Format,

    /// Exit with status 1 if a check fails
    #[arg(long)]
    check: bool,

    /// Show every check, and what the ACPI tables say
    #[arg(long)]
    all: bool,

    /// Read sys, proc, dev, etc and run in this folder, and not this machine's
    #[arg(long, value_name = "FOLDER", conflicts_with = "inputs")]
    root: Option<PathBuf>,

    #[command(flatten)]
    privacy: Privacy,

    #[command(flatten)]
    rules: UserRules,

    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// To paste into a bug report; redacted
    #[value(alias = "md")]
    Markdown,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let knowledge = args.rules.add_to(Knowledge::default())?;
    let is_shared = args.format == Format::Markdown;
    let redactor = is_shared.then(|| args.privacy.redactor(&knowledge.rules));
    let mut redactor = redactor.flatten();
    if let Some((redactor, root)) = redactor.as_mut().zip(args.root.as_deref()) {
        crate::machine::personal::add_from(root, redactor);
    }
    let redactor = redactor.map(Mutex::new);
    let loader = Loader::new(&args.reading, &knowledge, Need::Results).redacting(redactor.as_ref());
    if args.inputs.is_empty() {
        let mut report = loader.set_up(&root(args.root.as_deref())?)?;
        let checked = Checked::of(&mut report, &knowledge.rules);
        report.warnings.iter().for_each(terminal::warn);
        print_one(args, &report, &checked)?;
        return args.status([&checked], report.unread.first());
    }

    let keep = |mut report: Report, is_alone| {
        let checked = Checked::of(&mut report, &knowledge.rules);
        if is_alone {
            (report, checked)
        } else {
            (report.without_evidence(), checked.only_faults())
        }
    };
    let reports = loader.reports(&args.inputs, Grouping::AsItSeems, &keep)?;
    let checked = || reports.members().map(|it| &it.kept);
    if let Some((report, checked)) = reports.only().zip(checked().next()) {
        print_one(args, report, checked)?;
    } else {
        terminal::print(|out| match args.format {
            Format::Text => text::many(out, &reports, args.all),
            Format::Json => json::many(out, &reports),
            Format::Markdown => markdown::many(out, &reports, args.all),
        })?;
        reports.ensure_read(false)?;
    }
    let first_unread = reports.unread().next();
    args.status(checked(), first_unread)
}

fn print_one(args: &Args, report: &Report, checked: &Checked) -> Result<bool> {
    terminal::print(|out| match args.format {
        Format::Text => text::one(out, report, checked, args.all),
        Format::Json => json::one(out, report, checked),
        Format::Markdown => markdown::one(out, report, checked),
    })
}

impl Args {
    fn status<'a>(
        &self,
        checked: impl IntoIterator<Item = &'a Checked>,
        unread: Option<&String>,
    ) -> Result<ExitCode> {
        let mut faults = checked.into_iter().flat_map(Checked::faults);
        let has_failed = self.check && faults.any(|(_, it)| it.status == Status::Fail);
        if let Some(name) = unread.filter(|_| self.check && !has_failed) {
            bail!("{name} could not be read, so a failed check may have been missed");
        }
        Ok(ExitCode::from(u8::from(has_failed)))
    }
}
