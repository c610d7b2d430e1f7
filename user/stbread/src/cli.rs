// SPDX-License-Identifier: MIT OR Apache-2.0

//! The command line. Each command's own flags are beside its code.

use clap::{Parser, Subcommand};

use crate::{commands, terminal::Color};

/// Reads the firmware trace of an AMD laptop and explains its sleeps.
#[derive(Parser)]
#[command(
    version,
    arg_required_else_help = true,
    args_conflicts_with_subcommands = true,
    after_help = "Exit status: 0 when done, 1 when --check finds a failed cycle, 2 for bad usage \
                  or unreadable input."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: Color,

    #[command(flatten)]
    pub decode: commands::decode::Args,
}

#[derive(Subcommand)]
pub enum Command {
    /// Put all the evidence in one file, without personal details, to attach to a report
    Collect(commands::collect::Args),
    /// Print a shell's completion script
    Completions(commands::completions::Args),
    /// Say what happened in each sleep, with the evidence and what to try next
    Diagnose(commands::diagnose::Args),
    /// Switch the hooks off again; the history stays
    Disable(commands::enable::Off),
    /// Switch on the hooks that keep the evidence of every sleep and crash
    Enable(commands::enable::On),
    /// Look postcodes up: every meaning, with its source, SoC generations and confidence
    Explain(commands::explain::Args),
    /// Write any capture as a trace that Perfetto opens
    Export(commands::export::Args),
    /// List past sleeps with their drain, the failure rate, and what changed before they failed
    History(commands::history::Args),
    /// What the systemd units run
    #[command(hide = true)]
    Hook(commands::hook::Args),
    /// Show where the time goes in each suspend and resume
    Latency(commands::latency::Args),
    /// Write the manual pages
    Man(commands::man::Args),
    /// Put a labelled mark in every recording that is running
    Mark(commands::mark::Args),
    /// Ask a capture questions in SQL
    Query(commands::query::Args),
    /// Record firmware, kernel and GPU on one clock, around a command or until Ctrl-C
    Record(Box<commands::record::Args>),
    /// Measure what AMD does not publish about the trace, and write a report to send
    Selftest(commands::selftest::Args),
    /// Sleep again and again, and stop at the first failure with its bundle
    Soak(commands::soak::Args),
    /// Tell whether the trace can be read here; if not, why, and what to do
    Status(commands::status::Args),
    /// Show a capture in the browser, or write it as one HTML page
    View(commands::view::Args),
}

/// How results are written.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Csv,
}

/// Reads a number with an optional unit out of `units`, which gives each one's factor.
pub fn scaled(text: &str, units: &[(&str, f64)]) -> Result<f64, String> {
    let text = text.trim().replace('_', "");
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = &text[number.len()..];
    let factor = match unit {
        "" => Some(1.0),
        _ => (units
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(unit)))
        .map(|unit| unit.1),
    };
    match (number.trim_end().parse::<f64>(), factor) {
        (Ok(number), Some(factor)) if number.is_finite() && number >= 0.0 => Ok(number * factor),
        _ => {
            let names: Vec<_> = units.iter().map(|unit| unit.0).collect();
            let names = names.join(", ");
            Err(format!("expected a number, with or without one of {names}"))
        }
    }
}

/// Reads a time in seconds.
pub fn seconds(text: &str) -> Result<f64, String> {
    scaled(text, &[("s", 1.0), ("ms", 1e-3), ("us", 1e-6)])
}
