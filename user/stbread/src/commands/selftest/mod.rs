// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread selftest`: measures on a real machine what AMD does not publish.

mod awake;
mod probe;
mod reboot;
mod report;
mod sleep;
mod text;

use std::{
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{ensure, Context, Result};
use stb::Product;

use crate::{
    args::common::DocumentFormat,
    output::json::write_pretty,
    render::terminal,
    save::destination::{Destination, Replacing},
};
use probe::Probe;
use reboot::Pending;
use report::Report;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  sudo stbread selftest                     # a few seconds, awake
  sudo stbread selftest --sleep --reboot    # everything; then reboot, and run it again
  sudo stbread selftest -o phoenix.json")]
pub struct Args {
    /// Also suspend, up to three times for 10 s, to see what the clock does in sleep
    #[arg(long)]
    sleep: bool,

    /// Also see what outlives a reboot: run this, reboot the machine yourself, and run it again
    #[arg(long)]
    reboot: bool,

    /// Where to write the report, which holds no personal data
    #[arg(long, short, value_name = "FILE")]
    #[arg(default_value = "stbread-selftest.json")]
    output: PathBuf,

    #[command(flatten)]
    replacing: Replacing,

    /// How to print the results
    #[arg(long, default_value = "text")]
    format: DocumentFormat,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (product, output) = (Product::SelftestReport, &args.output);
    let destination = args.replacing.file(product, output, &[])?;
    ensure!(
        !destination.is_stdout(),
        "-o needs a file: standard output has the results"
    );
    let probe = Probe::open()?;
    let pending_path = Pending::path_beside(output);
    // The second step needs no flag: without it, a run would overwrite what the first measured.
    let report = match Pending::read(&pending_path)?.filter(Pending::is_of_earlier_boot) {
        Some(pending) => {
            let report = pending.finish(&probe)?;
            save(&destination, &report)?;
            fs::remove_file(&pending_path).context(pending_path.display().to_string())?;
            report
        }
        None => measure(args, &destination, &probe, &pending_path)?,
    };

    terminal::print(|out| match args.format {
        DocumentFormat::Text => text::write(out, &report),
        DocumentFormat::Json => write_pretty(out, &report),
    })?;
    let output = output.display();
    terminal::note(if pending_path.exists() {
        format!("wrote {output}; now reboot, and run the same command in the same folder")
    } else {
        format!("wrote {output}; please send it to stbread's developers")
    });
    Ok(ExitCode::SUCCESS)
}

fn measure(
    args: &Args,
    destination: &Destination,
    probe: &Probe,
    pending_path: &Path,
) -> Result<Report> {
    let mut report = awake::measure(probe)?;
    if args.sleep {
        // A machine that hangs in the sleep keeps what is measured so far.
        save(destination, &report)?;
        sleep::measure(probe, &mut report);
    }
    if args.reboot {
        match Pending::start(probe, report.clone()) {
            Ok(pending) => pending.write(pending_path)?,
            Err(error) => report.notes.push(format!("reboot: {error:#}")),
        }
    }
    save(destination, &report)?;
    Ok(report)
}

fn save(destination: &Destination, report: &Report) -> Result<()> {
    destination.write(0o644, |mut out, _| write_pretty(&mut out, report))?;
    Ok(())
}
