// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread soak`: sleeps again and again, until one sleep fails.

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
    thread,
    time::{Duration, Instant},
};

use anyhow::{ensure, Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use stb::{
    history::{Operation, Record, Round},
    Product, Rules,
};

use crate::{
    args::{
        common::{self, Format},
        privacy::Privacy,
        tags::Tagging,
    },
    hooks::{self, Notes},
    machine::suspend::{self, Interrupt, MIN_SECONDS},
    output::history::{data, text, words, Report},
    render::terminal,
    save::{bundle::Draft, destination::Replacing},
    store::{Contents, Location, Store},
};

/// Cezanne's firmware counts the time to the alarm in 16 bits.
const MAX_SECONDS: f64 = 18.0 * 3600.0;

/// After a resume, programs such as `ryzenadj` use the port by which the trace is read.
const PORT_IS_BUSY: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
#[command(after_help = "Examples:
  sudo stbread soak -n 100
  sudo stbread soak -n 20 --asleep 15min --keep-going     # long enough to measure the drain
  sudo stbread soak -n 100 --check -o failure.stb.tar.zst")]
pub struct Args {
    /// How many times to sleep
    #[arg(long, short = 'n', value_name = "N", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,

    /// How long each sleep lasts; at least 10 s
    #[arg(long, value_name = "TIME", default_value = "20s")]
    #[arg(value_parser = |text: &str| time(text, MIN_SECONDS.into()))]
    asleep: Duration,

    /// How long to stay awake between two sleeps
    #[arg(long, value_name = "TIME", default_value = "5s")]
    #[arg(value_parser = |text: &str| time(text, 0.0))]
    awake: Duration,

    /// Count the failures, and do not stop at the first
    #[arg(long)]
    keep_going: bool,

    /// Also write the first failure's bundle here, redacted, to attach to a report
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// How to write the results
    #[arg(long, default_value = "text")]
    format: Format,

    /// Exit with status 1 if a sleep failed, or the battery drains too fast
    #[arg(long)]
    check: bool,

    #[command(flatten)]
    tagging: Tagging,

    #[command(flatten)]
    replacing: Replacing,

    #[command(flatten)]
    privacy: Privacy,

    #[command(flatten)]
    store: Location,
}

fn time(text: &str, least: f64) -> Result<Duration, String> {
    common::time_in(text, least..=MAX_SECONDS, &format!("{least} s to 18 h"))
}

pub fn run(args: &Args) -> Result<ExitCode> {
    suspend::need_root()?;
    let mut output = None;
    if let Some(path) = &args.output {
        ensure!(
            path.as_os_str() != "-",
            "-o needs a file: standard output has the results"
        );
        let store = [args.store.folder.clone()];
        output = Some((path, args.replacing.file(Product::Bundle, path, &store)?));
    }
    let store = Store::create(&args.store.folder)?;
    let notes = Notes { store: &store };
    hooks::settle(&notes, |_| {})?;
    let _claim = notes.claim_for_soak()?;
    report_last_run(&store)?;

    let mut records = Vec::new();
    let ended = rounds(args, &notes, &mut records).and(notes.drop_soak());
    let failure = records.iter().find(|it| it.is_failed_sleep());
    let failure = failure.map(|it| it.id);
    let mut has_error = false;
    // The sleeps so far are results, whatever ended the run.
    if !records.is_empty() {
        let contents = Contents {
            records,
            ..Contents::default()
        };
        let report = Report::new(&store, &contents);
        has_error = report.has_error();
        terminal::print(|out| match args.format {
            Format::Text => text::write(out, &report, false, None),
            Format::Json => data::json(out, &report),
            Format::Csv => data::csv(out, &report),
        })?;
    }
    if let Some((id, (path, destination))) = failure.zip(output) {
        let mut redactor = args.privacy.redactor(Rules::builtin());
        Draft::from(store.export(id)?).save(&destination, redactor.as_mut())?;
        let path = path.display();
        terminal::note(format_args!("the bundle of sleep {id} is in {path}"));
    }
    ended.map(|()| ExitCode::from(u8::from(args.check && has_error)))
}

fn report_last_run(store: &Store) -> Result<()> {
    let records = store.contents()?.records;
    let last = records.iter().rfind(|record| record.soak.is_some());
    if let Some(record) = last.filter(|it| it.soak.is_some_and(|round| round.cut_short)) {
        terminal::warn(words::verdict(record, store.bundle(record.id).as_deref()));
    }
    Ok(())
}

fn rounds(args: &Args, notes: &Notes, records: &mut Vec<Record>) -> Result<()> {
    let interrupt = Interrupt::catch()?;
    let (of, bar) = (args.count, progress_bar(args.count)?);
    for round in 1..=of {
        let start = Instant::now();
        while round > 1 && start.elapsed() < args.awake && !interrupt.has_come() {
            thread::sleep(Duration::from_millis(50));
        }
        if interrupt.has_come() {
            bar.finish_and_clear();
            terminal::note(format_args!("stopped after {} of {of} sleeps", round - 1));
            break;
        }
        let this = Round {
            round,
            of,
            cut_short: false,
        };
        let record = sleep(notes, this, args)?;
        let words = words::brief(&record);
        if bar.is_hidden() {
            _ = writeln!(io::stderr(), "{round}/{of} {words}");
        }
        bar.set_message(words);
        bar.inc(1);
        let has_failed = record.is_failed_sleep();
        records.push(record);
        if has_failed && !args.keep_going {
            break;
        }
    }
    Ok(())
}

fn sleep(notes: &Notes, round: Round, args: &Args) -> Result<Record> {
    let (tags, length) = (args.tagging.tags(), args.asleep);
    notes.begin_round(round, &tags)?;
    let noted = notes.begin_sleep(Operation::Suspend, Some((round, tags)), || {});
    if let Err(error) = noted.and_then(|()| suspend::for_seconds(length.as_secs() as u32)) {
        return notes.cancel_sleep().and(Err(error));
    }
    notes.end_sleep()?;
    thread::sleep(PORT_IS_BUSY);
    let mut last = None;
    hooks::settle(notes, |record| last = Some(record.clone()))?;
    last.filter(|record| record.soak == Some(round))
        .context("the sleep's note has vanished")
}

/// It shows only on a terminal, and goes when it is dropped.
fn progress_bar(count: u32) -> Result<ProgressBar> {
    // No estimate of the time left: its clock would stop in each sleep.
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len}  {wide_msg}")?;
    let bar = ProgressBar::new(count.into()).with_style(style);
    bar.set_message("Ctrl-C stops");
    Ok(bar.with_finish(ProgressFinish::AndClear))
}
