// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread history`: every sleep that the hooks have kept, and what changed before one failed.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{bail, Context, Result};
use jiff::{civil::DateTime, tz::TimeZone, Timestamp};
use stb::{history::Record, Rules};

use super::collect;
use crate::{
    args::{common, privacy::Privacy},
    hooks::{self, switch, Notes},
    output::history::{data, markdown, text, Report},
    render::terminal,
    save::destination::Replacing,
    store::{Location, Store},
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  sudo stbread history
  sudo stbread history --last 50 --format csv
  sudo stbread history --since 7d --format markdown             # redacted, to paste into a report
  sudo stbread history --bundle failure -o hang.stb.tar.zst     # redacted, to attach to a report
  sudo stbread history --bundle 12 -o - | stbread diagnose -
  stbread history ./copy-of-a-store")]
pub struct Args {
    /// A copy of a store, which is only read [default: this machine's]
    #[arg(value_name = "FOLDER")]
    copy: Option<PathBuf>,

    /// How to write the results
    #[arg(long, default_value = "text")]
    format: Format,

    /// Exit with status 1 if a sleep failed, or the battery drains too fast
    #[arg(long)]
    check: bool,

    /// List every record, and explain every failure
    #[arg(long)]
    all: bool,

    /// Look only at the newest N records
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    last: Option<u32>,

    /// Look only at the records from this local time on, such as 2026-09-24, or of the last 12h, 7d or 2w
    #[arg(long, value_name = "TIME", value_parser = since)]
    since: Option<i64>,

    /// Write out the bundle of a record: its id, `last`, or `failure` for the last that went wrong
    #[arg(long, value_name = "ID", value_parser = choice)]
    #[arg(conflicts_with_all = ["format", "check", "all", "last", "since"])]
    bundle: Option<Choice>,

    /// Where to write it, or - for standard output [default: a new file here]
    #[arg(long, short, value_name = "FILE", requires = "bundle")]
    output: Option<PathBuf>,

    #[command(flatten)]
    replacing: Replacing,

    #[command(flatten)]
    privacy: Privacy,

    #[command(flatten)]
    store: Location,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
    /// To paste into a bug report; redacted
    #[value(alias = "md")]
    Markdown,
}

/// In seconds since 1970.
fn since(text: &str) -> Result<i64, &'static str> {
    let zone = TimeZone::system();
    let today = zone.to_datetime(Timestamp::now()).date();
    let local = match text {
        "today" => Some(today.into()),
        "yesterday" => today.yesterday().ok().map(DateTime::from),
        _ => text.parse().ok(),
    };
    let moment = text.parse().ok().or_else(|| zone.to_timestamp(local?).ok());
    let span = text.trim_end_matches(" ago");
    let has_unit = span.ends_with(char::is_alphabetic);
    let span = common::seconds(span).ok().filter(|_| has_unit);
    let ago = span.map(|seconds| Timestamp::now().as_second().saturating_sub(seconds as i64));
    let found = moment.map(Timestamp::as_second).or(ago);
    found.ok_or("expected a date such as 2026-09-24 or '2026-09-24 18:00', today, yesterday, or a time such as 12h, 7d or 2w")
}

#[derive(Clone, Copy)]
enum Choice {
    Id(u64),
    Last,
    Failure,
}

fn choice(text: &str) -> Result<Choice, &'static str> {
    match (text, text.parse()) {
        ("last", _) => Ok(Choice::Last),
        ("failure", _) => Ok(Choice::Failure),
        (_, Ok(id)) => Ok(Choice::Id(id)),
        _ => Err("expected a record's id, `last` or `failure`"),
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let store = match &args.copy {
        Some(folder) => open_copy(folder)?,
        None => open_here(&args.store.folder)?,
    };
    let mut contents = store.contents()?;
    contents.warnings.iter().for_each(terminal::warn);
    if let Some(choice) = args.bundle {
        let id = find(&contents.records, choice)?;
        let inputs = [args.copy.as_ref().unwrap_or(&args.store.folder).clone()];
        let (output, stem) = (args.output.as_deref(), format!("stbread-{id}"));
        let destination = args.replacing.bundle(output, &stem, &inputs)?;
        let redactor = args.privacy.redactor(Rules::builtin());
        collect::deliver(store.export(id)?, &destination, redactor)?;
        return Ok(ExitCode::SUCCESS);
    }
    let records = &contents.records;
    let last = args.last.map_or(usize::MAX, |it| it as usize);
    let before_last = records.len().saturating_sub(last);
    // A clock can be set back, so the records are not always in the order of their times.
    let is_since = |record: &Record| args.since.is_none_or(|since| record.time >= since);
    let before_since = records.iter().position(is_since).unwrap_or(records.len());
    let (older, chosen) = records.split_at(before_last.max(before_since));
    // A record that cannot be read has no time, so one just before the range may belong to it.
    let first = match (older.last(), chosen.first()) {
        (None, _) => 0,
        (Some(_), Some(first)) if before_last >= before_since => first.id,
        (Some(older), _) => older.id.saturating_add(1),
    };
    let is_shared = matches!(args.format, Format::Markdown);
    let redactor = is_shared.then(|| args.privacy.redactor(Rules::builtin()));
    if let Some(mut redactor) = redactor.flatten() {
        contents.redact_records(&mut redactor)?;
    }
    let report = Report::since(&store, &contents, first);
    terminal::print(|out| match args.format {
        Format::Text => text::write(out, &report, args.all, args.copy.as_deref()),
        Format::Json => data::json(out, &report),
        Format::Csv => data::csv(out, &report),
        Format::Markdown => markdown::write(out, &report, args.all),
    })?;
    let failed = args.check && report.has_error();
    if args.check && !failed && contents.unread.iter().any(|&id| id >= first) {
        bail!("some records cannot be read, so --check cannot tell that no sleep failed");
    }
    Ok(ExitCode::from(u8::from(failed)))
}

fn open_copy(folder: &Path) -> Result<Store> {
    let name = folder.display();
    let metadata = folder.metadata().with_context(|| name.to_string())?;
    if !metadata.is_dir() {
        bail!("{name}: a store is a folder; stbread diagnose reads a bundle or a log");
    }
    let store = Store::open(folder)?.with_context(|| format!("{name}: this folder is empty"))?;
    if (Notes { store: &store }).has_sleep()? {
        terminal::warn(format_args!(
            "{name}: a sleep had begun, and had no record yet when this was copied"
        ));
    }
    Ok(store)
}

fn open_here(folder: &Path) -> Result<Store> {
    let Some(store) = Store::open(folder)? else {
        let switch::State { enabled, store, .. } = switch::state();
        if enabled && Path::new(&store) != folder {
            terminal::note(format_args!("the hooks keep their records in {store}"));
        } else if !enabled {
            terminal::note("sudo stbread enable keeps a record of every sleep from now on");
        }
        return Ok(Store::unchecked(folder));
    };
    // With the hooks off, nothing else looks at what a soak left when the machine hung.
    let settle = || hooks::settle(&Notes { store: &store }, |_| {});
    if let Some(Err(error)) = store.is_ours().then(settle) {
        terminal::warn(format_args!("{error:#}"));
    }
    Ok(store)
}

fn find(records: &[Record], choice: Choice) -> Result<u64> {
    let found = records.iter().rfind(|record| match choice {
        Choice::Id(id) => record.id == id,
        Choice::Last => true,
        Choice::Failure => !record.is_good(),
    });
    match (found, choice) {
        (Some(record), _) => Ok(record.id),
        (None, Choice::Id(id)) => bail!("there is no record {id}"),
        (None, Choice::Last) => bail!("nothing has been recorded"),
        (None, Choice::Failure) => bail!("no record is of a failure"),
    }
}
