// SPDX-License-Identifier: MIT OR Apache-2.0

//! Gathers a capture from this machine, a folder, files or standard input.

use std::{
    borrow::Borrow,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{bail, Context, Result};
use stb::{bundle, paste, Capture, Layout, Options, RingStart, Timeline, WordOrder};

use crate::{
    cli, machine,
    store::{baseline, Store},
    terminal,
    unwrapping::Unwrapping,
};

/// What the viewer adds to a capture's name, for the file of its annotations and bookmarks.
pub const NOTES_ENDING: &str = ".notes.json";

/// How to read a trace, for every command that takes one.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// Which word of an entry comes first [default: found out]
    #[arg(long, value_name = "ORDER")]
    word_order: Option<Order>,

    /// The rate of the trace's clock, such as 100MHz, for a trace without anchors
    #[arg(long, value_name = "HZ", value_parser = tick_hz)]
    tick_hz: Option<f64>,

    /// Leave out the first word: the FIFO was read one word out of step
    #[arg(long)]
    skip_word: bool,

    /// The byte offset of a raw ring's oldest entry, or `find` [default: found in a full ring]
    #[arg(long, value_name = "OFFSET", value_parser = ring_start)]
    ring_start: Option<RingStart>,

    /// With no input, what to read from this machine [default: trace]
    #[arg(long, value_name = "WHAT")]
    pub read: Option<machine::Source>,

    #[command(flatten)]
    unwrapping: Unwrapping,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Order {
    CodeFirst,
    TimeFirst,
}

fn tick_hz(text: &str) -> Result<f64, String> {
    let units = [("Hz", 1.0), ("kHz", 1e3), ("MHz", 1e6), ("GHz", 1e9)];
    let hz = cli::scaled(text, &units)?;
    let is_sane = (1.0..=1e10).contains(&hz);
    (is_sane.then_some(hz)).ok_or_else(|| "expected a rate from 1 Hz to 10 GHz".into())
}

fn ring_start(text: &str) -> Result<RingStart, String> {
    let offset = match text.strip_prefix("0x") {
        _ if text == "find" => return Ok(RingStart::Find),
        Some(hex) => usize::from_str_radix(hex, 16),
        None => text.parse(),
    };
    (offset.map(RingStart::At)).map_err(|_| "expected a byte offset, or `find`".into())
}

impl Reading {
    pub fn options(&self) -> Options {
        let word_order = self.word_order.map(|order| match order {
            Order::CodeFirst => WordOrder::CodeFirst,
            Order::TimeFirst => WordOrder::TimeFirst,
        });
        Options {
            layout: Layout {
                word_order,
                skip_word: self.skip_word,
                ring_start: self.ring_start,
            },
            tick_hz: self.tick_hz,
        }
    }

    pub fn unwrapping(&self) -> paste::Options {
        self.unwrapping.options()
    }

    pub fn check_inputs(&self, inputs: &[PathBuf]) -> Result<()> {
        if self.read.is_some() && !inputs.is_empty() {
            bail!("--read reads this machine, so it takes no input");
        }
        Ok(())
    }

    /// One capture of all `inputs`; of this machine if there are none.
    pub fn capture(&self, inputs: &[PathBuf]) -> Result<Capture> {
        if inputs.is_empty() {
            let source = self.read.unwrap_or_default();
            machine::load_driver_for(source);
            let mut capture = machine::capture(source)?;
            baseline::add_here(&mut capture);
            return Ok(capture);
        }
        self.check_inputs(inputs)?;
        let mut capture = Capture::default();
        let options = self.unwrapping.options();
        for path in inputs {
            if path.as_os_str() == "-" {
                let bytes =
                    read_all(io::stdin().lock(), 0, options.max_size).context("standard input")?;
                capture.add_with("standard input", bytes, &options)?;
            } else if is_unpacked_bundle(path) {
                add_unpacked_bundle(&mut capture, path, &options)?;
            } else if path.is_dir() {
                add_folder(&mut capture, path, &options)?;
            } else {
                let bytes = read_file(path, options.max_size)?;
                capture.add_with(&path.display().to_string(), bytes, &options)?;
                baseline::add_around(&mut capture, path);
            }
        }
        Ok(capture)
    }

    /// Decodes `capture`, and prints its warnings.
    pub fn decode(&self, capture: impl Borrow<Capture>) -> Result<Timeline> {
        let timeline = stb::decode(capture, &self.options())?;
        timeline.warnings.iter().for_each(terminal::warn);
        Ok(timeline)
    }
}

/// The names and paths of the files and folders in `folder`, without hidden ones, READMEs and notes.
pub fn list(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let name = folder.display().to_string();
    if machine::is_kernel_folder(folder) {
        bail!("{name}: reading every file here could drain or reset them; name one, or no input");
    }
    let listing = fs::read_dir(folder).and_then(|files| files.collect::<io::Result<Vec<_>>>());
    let mut entries: Vec<_> = (listing.context(name)?.iter())
        .map(|file| (file.file_name().to_string_lossy().into_owned(), file.path()))
        .filter(|(name, _)| !name.starts_with('.') && !name.starts_with("README"))
        .filter(|(name, _)| !name.ends_with(NOTES_ENDING))
        .filter(|(_, path)| path.is_file() || path.is_dir())
        .collect();
    entries.sort();
    Ok(entries)
}

/// Adds the files in a folder. One that is no evidence, such as a note, is only a warning.
fn add_folder(capture: &mut Capture, folder: &Path, options: &paste::Options) -> Result<()> {
    let name = folder.display();
    let (parts, mut refusals) = (capture.parts.len(), Vec::new());
    for (name, path) in list(folder)?.iter().filter(|(_, path)| path.is_file()) {
        let added = read_file(path, options.max_size)
            .and_then(|bytes| Ok(capture.add_with(name, bytes, options)?));
        refusals.extend(added.err().map(|error| format!("{error:#}")));
    }
    if capture.parts.len() == parts {
        refusals.insert(0, format!("{name}: nothing in this folder can be read"));
        bail!(refusals.join("\n"));
    }
    capture.warnings.extend(refusals);
    Ok(())
}

/// The bundles that `inputs` stand for, if there are several and no other evidence.
pub fn several_bundles(inputs: &[PathBuf]) -> Option<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for input in inputs {
        if !input.is_dir() || is_unpacked_bundle(input) {
            paths.push(input.clone());
        } else if let Ok(Some(store)) = Store::open(input) {
            paths.extend(store.ids().ok()?.iter().filter_map(|&id| store.bundle(id)));
        } else {
            paths.extend(list(input).ok()?.into_iter().map(|(_, path)| path));
        }
    }
    let is_bundle = |path: &PathBuf| {
        path.to_string_lossy().ends_with(bundle::ENDING) || is_unpacked_bundle(path)
    };
    (paths.len() > 1 && paths.iter().all(is_bundle)).then_some(paths)
}

pub fn is_unpacked_bundle(folder: &Path) -> bool {
    let manifest = folder.join(bundle::MANIFEST);
    manifest.is_file() && read_file(&manifest, 16 << 20).is_ok_and(|it| bundle::is_manifest(&it))
}

/// Reads the files that are there, and none that the manifest only names.
pub fn add_unpacked_bundle(
    capture: &mut Capture,
    folder: &Path,
    options: &paste::Options,
) -> Result<()> {
    let mut paths = Vec::new();
    for (name, path) in list(folder)? {
        match path.is_dir() {
            true => paths.extend(
                list(&path)?
                    .into_iter()
                    .map(|(n, p)| (format!("{name}/{n}"), p)),
            ),
            false => paths.push((name, path)),
        }
    }
    // A link in somebody else's archive may point at anything on this machine.
    let root = folder.canonicalize()?;
    paths.retain(|(_, path)| {
        path.canonicalize()
            .is_ok_and(|p| p.is_file() && p.starts_with(&root))
    });
    let read = |(name, path): (String, PathBuf)| Ok((name, read_file(&path, options.max_size)?));
    let files = paths.into_iter().map(read).collect::<Result<_>>()?;
    Ok(capture.add_unpacked(&folder.display().to_string(), files, options)?)
}

fn read_file(path: &Path, limit: usize) -> Result<Vec<u8>> {
    if machine::kmsg::is_at(path) {
        return machine::kmsg::read(path).with_context(|| path.display().to_string());
    }
    let read = |file: File| {
        let len = file.metadata()?.len();
        read_all(file, len, limit)
    };
    (File::open(path).and_then(read)).with_context(|| path.display().to_string())
}

/// Reads to the end, whatever `expected` says: debugfs and pipes give no size.
pub fn read_all(reader: impl Read, expected: u64, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if expected <= limit as u64 {
        bytes.reserve_exact(expected as usize);
        if reader.take(limit as u64 + 1).read_to_end(&mut bytes)? <= limit {
            return Ok(bytes);
        }
    }
    Err(io::Error::other(paste::Error::TooLarge(limit)))
}
