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
mod guide;
mod hooks;
mod input;
mod machine;
mod model;
mod output;
mod rules;
mod sql;
mod store;
mod terminal;
mod view;

use std::process::ExitCode;

use clap::Parser;

/// Bad usage or unreadable input, as clap has it too.
const TROUBLE: u8 = 2;

fn main() -> ExitCode {
    commands::Cli::parse().run().unwrap_or_else(|error| {
        terminal::error(&error);
        ExitCode::from(TROUBLE)
    })
}
