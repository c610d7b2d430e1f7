// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread export`: one capture as a trace for Perfetto, or many reports as tables or a digest.

mod many;

use std::{os::unix::fs::MetadataExt, path::PathBuf, process::ExitCode};

use anyhow::Result;
use stb::{
    perfetto,
    tracks::{Section, Tracks, Unit},
    Product,
};

use crate::{
    args::privacy::{self, Privacy},
    model,
    render::{terminal, units::count},
    save::destination::Replacing,
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  stbread export hang.stb.tar.zst -o hang.pftrace    # then open it at ui.perfetto.dev
  stbread export dmesg.txt ftrace.txt -o sleep.pftrace
  stbread export stb.bin --tick-hz 100MHz -o - | gzip > stb.pftrace.gz
  stbread export lab/ --format parquet -o tables/    # for DuckDB, pandas or Spark
  stbread export good/ --format digest -o good.digest   # for --baseline and --compare")]
pub struct Args {
    /// Bundles, traces, kernel logs, ftrace text, folders of them, or - for standard input
    /// [default: this machine]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// The file to write, or - for standard output; for Parquet, the folder to add to
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,

    /// What to write
    #[arg(long, default_value = "perfetto")]
    format: Format,

    #[command(flatten)]
    replacing: Replacing,

    #[command(flatten)]
    privacy: Privacy,

    #[command(flatten)]
    model: model::Args,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One machine's capture, for ui.perfetto.dev
    Perfetto,
    /// The tables of `stbread query`
    Parquet,
    /// Every report's results in one small file, which is an input like the reports themselves
    #[value(alias = "baseline")]
    Digest,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    match args.format {
        Format::Perfetto => write_trace(args),
        Format::Parquet => many::write_tables(args),
        Format::Digest => many::write_digest(args),
    }
}

impl Args {
    /// The permissions of what is written. What only root or its owner could read must not become
    /// everyone's.
    fn mode(&self) -> u32 {
        let is_private = |path: &PathBuf| path.metadata().is_ok_and(|it| it.mode() & 0o044 == 0);
        let is_private = self.inputs.is_empty() || self.inputs.iter().any(is_private);
        if is_private || !self.privacy.is_on() {
            0o600
        } else {
            0o666
        }
    }
}

fn write_trace(args: &Args) -> Result<ExitCode> {
    let (product, output) = (Product::PerfettoTrace, &args.output);
    let destination = args.replacing.file(product, output, &args.inputs)?;
    let model = args.model.read(&args.inputs, &args.privacy)?;
    let (tracks, timeline) = (&model.tracks, &model.report.timeline);
    let written =
        destination.write(args.mode(), |out, _| perfetto::write(out, tracks, timeline))?;
    if written.is_some() {
        terminal::note(format!("{}: {}", output.display(), contents(tracks)));
    }
    terminal::note(privacy::summary(model.redactor.as_ref()));
    let sections = &tracks.axis.sections;
    let is_one_time = |it: &Section| it.unit == Unit::Time && it.clock == sections[0].clock;
    if !sections.iter().all(is_one_time) {
        terminal::note(
            "Perfetto shows the whole axis as one time; the track Axis says where it is not",
        );
    }
    Ok(ExitCode::SUCCESS)
}

fn contents(tracks: &Tracks) -> String {
    let samples = tracks.tracks.iter().flat_map(|track| &track.value);
    let used = tracks.tracks.iter().filter(|it| !it.start.is_empty());
    let events = count(tracks.event_count(), "event", "events");
    let samples = count(samples.flatten().count(), "sample", "samples");
    let used = count(used.count(), "track", "tracks");
    format!("{events} and {samples} on {used}")
}
