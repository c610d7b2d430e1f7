// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread collect`: one file with all the evidence, to attach to a report.

use std::{io::Write, path::PathBuf, process::ExitCode};

use anyhow::Result;
use stb::{redact::Redactor, Capture, Knowledge, Layout};

use crate::{
    args::{
        privacy::{self, Privacy},
        rules::UserRules,
        tags::Tagging,
    },
    load::{Loader, Need, Reading},
    render::{plain, terminal},
    save::{
        bundle::Draft,
        destination::{Destination, Replacing},
    },
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  sudo stbread collect                          # this machine
  stbread collect dmesg.txt stb.bin -o hang.stb.tar.zst
  tar -tvf hang.stb.tar.zst                     # see what you are about to send")]
pub struct Args {
    /// Traces, logs, bundles, any other files, folders of them, or - for standard input
    /// [default: this machine]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// The bundle to write, or - for standard output [default: a new stbread-N.stb.tar.zst]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    tagging: Tagging,

    #[command(flatten)]
    replacing: Replacing,

    #[command(flatten)]
    privacy: Privacy,

    #[command(flatten)]
    rules: UserRules,

    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let options = args.reading.options();
    if options.tick_hz.is_some() || options.layout != Layout::default() {
        terminal::warn("a bundle keeps its traces raw: give these flags again when you read it");
    }
    let output = args.output.as_deref();
    let destination = args.replacing.bundle(output, "stbread", &args.inputs)?;
    let knowledge = args.rules.add_to(Knowledge::default())?;
    let mut capture = Loader::new(&args.reading, &knowledge, Need::Files).capture(&args.inputs)?;
    capture.tag(&args.tagging.tags())?;
    let redactor = args.privacy.redactor(&knowledge.rules);
    deliver(capture, &destination, redactor)?;
    Ok(ExitCode::SUCCESS)
}

/// Writes the bundle, and says what is in it.
pub fn deliver(
    capture: Capture,
    destination: &Destination,
    mut redactor: Option<Redactor>,
) -> Result<()> {
    capture.warnings.iter().for_each(terminal::warn);
    let warned = capture.warnings.len();
    let mut draft = Draft::from(capture);
    let written = draft.save(destination, redactor.as_mut())?;
    let (parts, warnings) = (&draft.capture.parts, &draft.capture.warnings);
    warnings[warned..].iter().for_each(terminal::warn);
    if let Some(written) = written {
        let path = written.path.to_string_lossy();
        terminal::print(|out| writeln!(out, "{}", plain(&path)))?;
    }
    let names: Vec<_> = parts.iter().map(|part| part.name.as_str()).collect();
    terminal::note(format_args!("it holds {}", names.join(", ")));
    terminal::note(privacy::summary(redactor.as_ref()));
    Ok(())
}
