// SPDX-License-Identifier: MIT OR Apache-2.0

//! The `stbread` program.

mod args;
mod commands;
mod dataset;
mod hooks;
mod load;
mod machine;
mod memory;
mod model;
mod output;
mod render;
mod save;
mod sql;
mod store;
mod view;

use std::{
    env,
    io::{self, Write},
    process::ExitCode,
};

use clap::{error::ContextKind, CommandFactory, FromArgMatches};

use commands::{help, Cli};
use render::terminal::{self, TROUBLE};

fn main() -> ExitCode {
    let arguments = Vec::from_iter(env::args_os());
    if arguments.len() < 2 {
        _ = io::stderr().write_all(help::WHERE_TO_START.as_bytes());
        return ExitCode::from(TROUBLE);
    }
    let matches = help::with_help(Cli::command(), &arguments).try_get_matches_from(arguments);
    let cli = matches.and_then(|it| Cli::from_arg_matches(&it));
    let cli = cli.unwrap_or_else(|error| {
        if let Some(variable) = variable_behind(&error) {
            terminal::note(format_args!("this value is from {variable}"));
        }
        error.exit()
    });
    cli.run().unwrap_or_else(|error| {
        terminal::error(&error);
        ExitCode::from(TROUBLE)
    })
}

/// clap blames the flag even where its variable gave the value.
fn variable_behind(error: &clap::Error) -> Option<String> {
    let value = error.get(ContextKind::InvalidValue)?.to_string();
    let usage = error.get(ContextKind::InvalidArg)?.to_string();
    let flag = usage.split(' ').next()?;
    let name = flag.strip_prefix("--")?.to_uppercase().replace('-', "_");
    let variable = format!("STBREAD_{name}");
    let is_its = env::var(&variable).is_ok_and(|it| !value.is_empty() && it.contains(&value));
    is_its.then_some(variable)
}
