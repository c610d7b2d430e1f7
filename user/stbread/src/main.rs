// SPDX-License-Identifier: MIT OR Apache-2.0

//! The `stbread` program.

mod analysis;
mod atomic;
mod bundle;
mod cli;
mod codes;
mod commands;
mod config;
mod filter;
mod gather;
mod hooks;
mod input;
mod machine;
mod model;
mod output;
mod rules;
mod sql;
mod store;
mod terminal;
mod unwrapping;
mod view;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use cli::{Cli, Command};

/// Bad usage or unreadable input, as clap has it too.
const TROUBLE: u8 = 2;

fn main() -> ExitCode {
    let cli = Cli::parse();
    cli.color.apply();
    let result = match &cli.command {
        None => commands::decode::run(&cli.decode),
        Some(Command::Collect(args)) => commands::collect::run(args),
        Some(Command::Completions(args)) => commands::completions::run(args, Cli::command()),
        Some(Command::Diagnose(args)) => commands::diagnose::run(args),
        Some(Command::Disable(args)) => commands::enable::off(args),
        Some(Command::Enable(args)) => commands::enable::on(args),
        Some(Command::Explain(args)) => commands::explain::run(args),
        Some(Command::Export(args)) => commands::export::run(args),
        Some(Command::History(args)) => commands::history::run(args),
        Some(Command::Hook(args)) => commands::hook::run(args),
        Some(Command::Latency(args)) => commands::latency::run(args),
        Some(Command::Man(args)) => commands::man::run(args, Cli::command()),
        Some(Command::Mark(args)) => commands::mark::run(args),
        Some(Command::Query(args)) => commands::query::run(args),
        Some(Command::Record(args)) => commands::record::run(args),
        Some(Command::Selftest(args)) => commands::selftest::run(args),
        Some(Command::Soak(args)) => commands::soak::run(args),
        Some(Command::Status(args)) => commands::status::run(args),
        Some(Command::View(args)) => commands::view::run(args),
    };
    result.unwrap_or_else(|error| {
        terminal::error(&error);
        ExitCode::from(TROUBLE)
    })
}
