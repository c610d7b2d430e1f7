// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread --decode`: the trace, entry by entry, and then its sleep cycles.

use std::{path::PathBuf, process::ExitCode, time::Duration};

use anyhow::{bail, Result};
use stb::{Capture, Kind};

use super::follow::Follow;
use crate::{
    args::{
        codes::with_own_codes,
        common::{self, Format},
        filter::Filter,
    },
    load::{knowledge, Loader, Need, Reading, Reports},
    machine::{postmortem, Source},
    output::{self, diagnosis, Listing},
    render::{palette, terminal},
};

#[derive(clap::Args)]
pub struct Args {
    /// Print the trace, and then its sleep cycles
    #[arg(long)]
    decode: bool,

    /// A snapshot, a dump, a folder of such files, or - for standard input [default: this machine]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// How to write the results
    #[arg(long, default_value = "text")]
    format: Format,

    /// Print every entry and cycle, as is the default for a pipe or a file
    #[arg(long)]
    all: bool,

    /// Fold repeats and print only the end of the trace, as is the default on a terminal
    #[arg(long, conflicts_with = "all")]
    short: bool,

    /// Exit with status 1 if a cycle failed, or a finding is an error
    #[arg(long)]
    check: bool,

    /// Of a previous boot, print what DRAM holds that is not proven to be its own
    #[arg(long, conflicts_with_all = ["follow", "check"])]
    unverified: bool,

    /// Print the last few entries, and then new ones as they come
    #[arg(long, short, conflicts_with_all = ["short", "baseline", "check", "cycle", "since", "until", "read"])]
    follow: bool,

    /// How often --follow reads the trace
    #[arg(long, value_name = "TIME", default_value = "1s", requires = "follow", value_parser = interval)]
    interval: Duration,

    #[command(flatten)]
    knowledge: knowledge::Args,

    #[command(flatten)]
    filter: Filter,

    #[command(flatten)]
    reading: Reading,
}

fn interval(text: &str) -> Result<Duration, String> {
    common::time_in(text, 0.01..=86_400.0, "10 ms to a day")
}

/// `program` gives the whole command line. It is built only to explain a mistake.
pub fn run(args: &Args, program: fn() -> clap::Command) -> Result<ExitCode> {
    refuse_stray_word(args, program)?;
    let names = args.knowledge.codes.load()?;
    args.filter.warn_of_unknown_sources(&names);
    if args.follow {
        let own = args
            .inputs
            .is_empty()
            .then(|| with_own_codes(&names))
            .flatten();
        let follow = Follow {
            inputs: &args.inputs,
            interval: args.interval,
            all: args.all,
            format: args.format,
            filter: &args.filter,
            names: own.as_ref().unwrap_or(&names),
            soc: args.knowledge.codes.soc,
            options: args.reading.options(),
        };
        return follow.run().map(|()| ExitCode::SUCCESS);
    }
    let knowledge = &args.knowledge.load(names, &args.reading)?;
    let loader = Loader::new(&args.reading, knowledge, Need::Trace);
    let mut capture = loader.capture(&args.inputs)?;
    if args.unverified {
        capture = unverified(&capture, args)?;
    }
    let is_text = |kind| matches!(kind, Kind::KernelLog | Kind::Ftrace);
    let text = capture.parts.iter().find(|part| is_text(part.kind));
    let text = text.map(|part| part.name.clone());
    let mut report = loader.analyse(capture, &args.inputs)?;
    let is_live = args.inputs.is_empty() && matches!(args.reading.read, None | Some(Source::Trace));
    if is_live && postmortem::beside(&report.timeline).is_some_and(|boot| boot.never_resumed()) {
        terminal::note("an earlier boot ended in a sleep; --read previous-boot shows it");
    }
    report.warnings.iter().for_each(terminal::warn);
    let timeline = &report.timeline;
    let has_more = timeline.pmc != stb::pmc::Stats::default() || timeline.recording.is_some();
    if let Some(name) = text.filter(|_| timeline.origin.is_none() && !has_more) {
        bail!(
            "{name}: this is the kernel's text, not a trace; stbread latency and diagnose read it"
        );
    }
    let spans = args.filter.narrow(&mut report)?;
    let listing = Listing {
        timeline: &report.timeline,
        cycles: &report.cycles,
        warnings: &report.warnings,
        spans: &spans,
        names: report.names(&knowledge.names),
        soc: report.soc,
        filter: &args.filter,
    };
    let short = args.short || (!args.all && terminal::stdout_is_terminal());
    terminal::print(|out| match args.format {
        Format::Text => {
            output::text::write(out, &listing, palette(), short)?;
            diagnosis::text::verdict(out, &report, true)
        }
        Format::Json => output::json::write(out, &listing),
        Format::Csv => output::csv::write(out, &listing),
    })?;
    Reports::from(report).status(args.check)
}

/// After an option, and when it is mistyped, a command arrives here as an input.
fn refuse_stray_word(args: &Args, program: fn() -> clap::Command) -> Result<()> {
    let is_word = |word: &&str| word.chars().all(char::is_alphabetic) && !args.decode;
    let first = args.inputs.first().filter(|path| !path.exists());
    let Some(word) = first.and_then(|path| path.to_str()).filter(is_word) else {
        return Ok(());
    };
    let program = program();
    let mut names = program.get_subcommands().map(|command| command.get_name());
    match names.find(|name| name.starts_with(word) || word.starts_with(name)) {
        Some(name) if name == word => bail!("options go after the command: stbread {word} ..."),
        Some(name) => bail!("{word} is no file and no command; did you mean {name}?"),
        None => {
            bail!("{word} is no file and no command; try stbread --decode, or see stbread --help")
        }
    }
}

fn unverified(capture: &Capture, args: &Args) -> Result<Capture> {
    let order = args.reading.options().layout.word_order;
    let Some(slots) = stb::postmortem::unverified(capture, order)? else {
        bail!("--unverified needs a previous_boot file, or --read previous-boot");
    };
    let mut rest = Capture::default();
    rest.add_as("unverified slots", Kind::Dump, slots);
    let warning = "these may be from any boot, out of order, or no entries at all";
    rest.warnings.push(warning.into());
    Ok(rest)
}
