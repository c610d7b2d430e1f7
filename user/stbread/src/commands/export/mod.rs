// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread export`: one capture as a trace for Perfetto, or many reports as tables or a digest.

mod args;
mod many;

use std::process::ExitCode;

use anyhow::Result;
use stb::{
    perfetto,
    tracks::{Section, Tracks, Unit},
    Product,
};

use crate::{
    load::{Loader, Need},
    model::tracks_of,
    render::{terminal, units::count},
};
use args::Format;

pub use args::Args;

pub fn run(args: &Args) -> Result<ExitCode> {
    match args.format {
        Format::Perfetto => write_trace(args),
        Format::Parquet => many::write_tables(args),
        Format::Digest => many::write_digest(args),
    }
}

fn write_trace(args: &Args) -> Result<ExitCode> {
    let (product, output) = (Product::PerfettoTrace, &args.output);
    let destination = args.replacing.file(product, output, &args.inputs)?;
    let (knowledge, redactor) = args.model.load(&args.privacy)?;
    let loader = Loader::new(&args.model.reading, &knowledge, Need::EveryLine);
    let report = loader
        .redacting(redactor.as_ref())
        .identifying()
        .report(&args.inputs)?;
    let (tracks, timeline) = (&tracks_of(&report, &knowledge), &report.timeline);
    let written =
        destination.write(args.mode(), |out, _| perfetto::write(out, tracks, timeline))?;
    if written.is_some() {
        terminal::note(format!("{}: {}", output.display(), contents(tracks)));
    }
    many::say_what_is_redacted(redactor);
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
