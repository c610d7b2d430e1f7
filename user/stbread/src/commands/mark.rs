// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread mark`: a labelled moment in every recording that is running.

use std::{ffi::OsString, path::PathBuf, process::ExitCode};

use anyhow::Result;

use crate::{
    args::root::{root, ROOT_VARIABLE},
    render::terminal,
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  sudo stbread mark 'lid closed'                # from another terminal
  sudo stbread record -- sh -c 'stbread mark before; rtcwake -m mem -s 10; stbread mark after'")]
pub struct Args {
    /// Any text; several words are joined by spaces
    #[arg(required = true)]
    label: Vec<OsString>,

    /// Exit with status 1 if no recording took the mark
    #[arg(long)]
    check: bool,

    /// The folder that the recording takes for the machine
    #[arg(long, value_name = "FOLDER", env = ROOT_VARIABLE)]
    root: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let words: Vec<_> = args.label.iter().map(|it| it.to_string_lossy()).collect();
    let marked = stb_record::mark(&root(args.root.as_deref())?, &words.join(" "))?;
    marked.problems.iter().for_each(terminal::warn);
    if marked.recordings == 0 && marked.problems.is_empty() {
        terminal::warn("no recording is running, so nothing is marked; stbread record starts one");
    }
    let has_failed = args.check && marked.recordings == 0;
    Ok(ExitCode::from(u8::from(has_failed)))
}
