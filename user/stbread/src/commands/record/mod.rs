// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread record`: firmware, kernel and GPU on one clock, around a command.

mod child;
pub mod choices;
mod file;
mod list;

use std::{
    ffi::OsString,
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::{ensure, Context, Result};
use stb::{recording::Skipped, Capture, Rules};
use stb_record::{Recorded, Root, Session};

use crate::{
    args::privacy::Privacy,
    machine,
    render::terminal,
    save::{
        bundle::Draft,
        destination::{Destination, Replacing, Written},
    },
};
use child::Signals;
use choices::Choices;

#[derive(clap::Args)]
#[command(
    after_help = "Settings come from flags, then variables, then record.toml in \
                        ~/.config/stbread and /etc/stbread.
The exit status is the command's: 128+N after signal N, 126 or 127 if it cannot start.

Examples:
  sudo stbread record -- rtcwake -m mem -s 20
  sudo stbread record --domains va_api --metrics busy,vcn_activity -- mpv --hwdec=vaapi a.mkv
  sudo stbread record --events irq:irq_handler_entry -o idle.stb.tar.zst    # until Ctrl-C
  sudo stbread record --list"
)]
pub struct Args {
    /// The command to run [default: record until Ctrl-C]
    #[arg(value_name = "COMMAND", trailing_var_arg = true)]
    command: Vec<OsString>,

    /// With no command, stop after this long
    #[arg(long, value_name = "TIME", conflicts_with = "command", value_parser = choices::time)]
    duration: Option<Duration>,

    /// Show the sources, metrics and domains that this machine offers
    #[arg(long, conflicts_with_all = ["command", "duration"])]
    list: bool,

    /// Print the settings as a config file
    #[arg(long, conflicts_with_all = ["command", "duration", "list"])]
    print_config: bool,

    /// Read this config file, in place of the usual ones
    #[arg(long, value_name = "FILE", env = "STBREAD_CONFIG")]
    config: Option<PathBuf>,

    #[command(flatten)]
    replacing: Replacing,

    #[command(flatten)]
    privacy: Privacy,

    #[command(flatten, next_help_heading = "Settings")]
    choices: Choices,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let choices = args.choices.clone().or(file::load(args.config.as_deref())?);
    let domains = choices.known_domains()?;
    let settings = choices.settings(&domains)?;
    if args.print_config {
        terminal::print(|out| out.write_all(file::text(&choices, &settings).as_bytes()))?;
        return Ok(ExitCode::SUCCESS);
    }
    if args.list {
        terminal::print(|out| list::write(out, &stb_record::offers(&settings, &domains)))?;
        return Ok(ExitCode::SUCCESS);
    }
    let output = choices.output.as_deref();
    ensure!(
        output != Some(Path::new("-")),
        "standard output is the command's: give --output a file"
    );
    let destination = args.replacing.bundle(output, "recording", &[])?;

    // Caught from before the first change to the kernel until the bundle is whole.
    let mut signals = Signals::catch()?;
    let session = Session::start(&settings).context("cannot start the recording")?;
    for folder in session.abandoned() {
        let folder = folder.display();
        terminal::note(format_args!(
            "a recording was killed; what it took is in {folder}"
        ));
    }
    let told = session.skipped();
    told.iter().for_each(tell);
    let status = if args.command.is_empty() {
        terminal::note("recording; Ctrl-C stops it");
        signals.wait(args.duration)?;
        0
    } else {
        match child::run(&args.command, &session, &settings.root, &mut signals)? {
            child::Outcome::Ran(status) => status,
            // An older bundle is worth more than one of nothing.
            child::Outcome::NeverRan(status) => return Ok(status.into()),
        }
    };
    let recorded = session.stop();
    recorded.skipped().iter().skip(told.len()).for_each(tell);

    match save(&recorded, &settings.root, &destination, &args.privacy) {
        Ok(Some(written)) => terminal::note(format_args!("wrote {}", written.path.display())),
        Ok(None) => {}
        Err(error) => {
            let folder = recorded.keep();
            let folder = folder.display();
            anyhow::bail!(
                "{error:#}\nThe recording is kept in {folder}, which every command takes as an input.\n\
                 To make a bundle of it: stbread collect {folder} -o FILE"
            );
        }
    }
    Ok(status.into())
}

fn tell(skipped: &Skipped) {
    terminal::note(format_args!("skipped {skipped}"));
}

fn save(
    recorded: &Recorded,
    root: &Root,
    destination: &Destination,
    privacy: &Privacy,
) -> Result<Option<Written>> {
    // Redaction copies each part, and `/tmp` is often in memory.
    let _ = tempfile::env::override_temp_dir(recorded.folder());
    let mut capture = Capture::default();
    if root.is_real() {
        machine::setup::add_with_identity(&mut capture);
    }
    let mut draft = Draft::from(capture);
    for (name, kind, path) in recorded.parts() {
        draft.add_file(name, kind, &path)?;
    }
    let mut redactor = privacy.redactor(Rules::builtin());
    let written = draft.save(destination, redactor.as_mut())?;
    recorded.losses().iter().for_each(terminal::warn);
    Ok(written)
}
