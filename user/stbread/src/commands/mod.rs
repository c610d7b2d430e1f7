// SPDX-License-Identifier: MIT OR Apache-2.0

//! The command line. Each command has a file, with its own flags.

mod collect;
mod completions;
mod decode;
mod diagnose;
mod doctor;
mod enable;
mod explain;
mod export;
mod follow;
pub mod help;
mod history;
mod hook;
mod latency;
mod man;
mod mark;
mod query;
mod record;
mod selftest;
mod soak;
mod status;
mod view;

use std::process::ExitCode;

use anyhow::Result;
use clap::{ColorChoice, CommandFactory, Parser, Subcommand};

use crate::render::terminal;

/// Says why an AMD laptop sleeps badly, and what to do about it
#[derive(Parser)]
#[command(
    version,
    args_conflicts_with_subcommands = true,
    override_usage = "stbread <COMMAND>\n       stbread --decode [OPTIONS] [INPUT]...",
    after_help = "Examples:
  sudo stbread diagnose            # why did a sleep fail?
  sudo stbread doctor              # why does it drain the battery asleep?
  sudo stbread --decode            # this machine's trace, and each sleep in it
  stbread view hang.stb.tar.zst    # see somebody's report in the browser

Exit status: 0 when done, 1 if --check finds a fault, 2 for bad usage or input."
)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,

    #[command(flatten)]
    decode: decode::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Say what happened in each sleep, why, and what to try next
    Diagnose(diagnose::Args),
    /// Check that a machine is set up to sleep well, and say what to fix
    Doctor(doctor::Args),
    /// Show where the time goes in each suspend and resume
    Latency(latency::Args),
    /// Show a capture in the browser, or write it as one HTML page
    View(view::Args),
    /// Put the evidence in one file to send, without personal details
    Collect(collect::Args),
    /// Tell whether the trace can be read, and what a hang would leave
    Status(status::Args),
    /// Switch on hooks that keep the evidence of every sleep and crash
    Enable(enable::On),
    /// Switch the hooks off again; the history stays
    Disable(enable::Off),
    /// List past sleeps, their drain, and what changed before a fault
    History(history::Args),
    /// Sleep again and again, and stop at the first failure
    Soak(soak::Args),
    /// Record the firmware, the kernel and the GPU on one clock
    Record(Box<record::Args>),
    /// Put a labelled mark in every recording that is running
    Mark(mark::Args),
    /// Write any capture as a trace that Perfetto opens
    Export(export::Args),
    /// Ask a capture questions in SQL
    Query(query::Args),
    /// Look up what a postcode means, and who says so
    Explain(explain::Args),
    /// Measure what AMD does not publish about the trace
    Selftest(selftest::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Write the manual pages
    Man(man::Args),
    /// What the systemd units run
    #[command(hide = true)]
    Hook(hook::Args),
}

impl Cli {
    pub fn run(&self) -> Result<ExitCode> {
        terminal::set_color(self.color);
        match &self.command {
            None => decode::run(&self.decode, Self::command),
            Some(Command::Collect(args)) => collect::run(args),
            Some(Command::Completions(args)) => completions::run(args, Self::command()),
            Some(Command::Diagnose(args)) => diagnose::run(args),
            Some(Command::Disable(args)) => enable::off(args),
            Some(Command::Doctor(args)) => doctor::run(args),
            Some(Command::Enable(args)) => enable::on(args),
            Some(Command::Explain(args)) => explain::run(args),
            Some(Command::Export(args)) => export::run(args),
            Some(Command::History(args)) => history::run(args),
            Some(Command::Hook(args)) => hook::run(args),
            Some(Command::Latency(args)) => latency::run(args),
            Some(Command::Man(args)) => man::run(args, Self::command()),
            Some(Command::Mark(args)) => mark::run(args),
            Some(Command::Query(args)) => query::run(args),
            Some(Command::Record(args)) => record::run(args),
            Some(Command::Selftest(args)) => selftest::run(args),
            Some(Command::Soak(args)) => soak::run(args),
            Some(Command::Status(args)) => status::run(args),
            Some(Command::View(args)) => view::run(args),
        }
    }
}
