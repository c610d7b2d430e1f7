// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread completions`: a shell's completion script, made from the command line itself.

use std::{io::Write, process::ExitCode};

use anyhow::Result;
use clap::{builder::PossibleValuesParser, Arg, ValueHint};
use clap_complete::Shell;
use stb::names::{Generation, Names};
use stb_record::{Domains, Metric};

use super::record::choices::SOURCES;
use crate::{args::filter, render::terminal};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  stbread completions bash > ~/.local/share/bash-completion/completions/stbread
  stbread completions fish > ~/.config/fish/completions/stbread.fish")]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: &Args, program: clap::Command) -> Result<ExitCode> {
    // Into memory first: the generators panic on a closed pipe.
    let mut script = Vec::new();
    let name = program.get_name().to_owned();
    let mut program = with_values(visible(&program));
    clap_complete::generate(args.shell, &mut program, name, &mut script);
    terminal::print(|out| out.write_all(&script))?;
    Ok(ExitCode::SUCCESS)
}

/// Tells the generators what each flag takes. Of one that they know nothing about, they offer files.
fn with_values(command: clap::Command) -> clap::Command {
    let name = command.get_name().to_owned();
    let offer = |flag: Arg| {
        if !flag.get_action().takes_values() || !flag.get_possible_values().is_empty() {
            return flag;
        }
        let has_hint = flag.is_positional() || flag.get_value_hint() != ValueHint::Unknown;
        let value = flag.get_value_names().and_then(|it| it.first());
        let hint = match value.map(|it| it.as_str()) {
            Some("FOLDER" | "FOLDERS") => ValueHint::DirPath,
            Some("PATHS") => ValueHint::AnyPath,
            _ if has_hint => return flag,
            _ => ValueHint::Other,
        };
        let words = words(&name, flag.get_long().unwrap_or_default());
        if words.is_empty() {
            return flag.value_hint(hint);
        }
        // clap takes only `&'static str`.
        let words = words.into_iter().map(|it| &*it.leak());
        flag.value_parser(PossibleValuesParser::new(words))
    };
    command.mut_args(offer).mut_subcommands(with_values)
}

/// Words to offer for a flag that takes others too, so that clap has no list of them.
fn words(command: &str, flag: &str) -> Vec<String> {
    let list = |words: &[&str]| Vec::from_iter(words.iter().map(|&it| it.to_owned()));
    let choice = |words: &[&str]| list(&[words, &["all", "none"]].concat());
    match flag {
        "soc" => list(Generation::KEYS),
        "source" => list(&Vec::from_iter(filter::sources(&Names::builtin()))),
        "by" => list(&["bios", "kernel", "smu", "model", "tag"]),
        "cycle" => list(&["last"]),
        "ring-start" => list(&["find"]),
        "bundle" => list(&["last", "failure"]),
        "since" if command == "history" => list(&["today", "yesterday"]),
        "sources" => choice(&SOURCES),
        "metrics" => choice(&Metric::ALL.map(Metric::name)),
        "domains" => choice(&Vec::from_iter(
            Domains::builtin().iter().map(|(name, _)| name.as_str()),
        )),
        _ => Vec::new(),
    }
}

/// Without the hidden commands, which the generators would offer. clap cannot remove one.
fn visible(program: &clap::Command) -> clap::Command {
    let commands = program.get_subcommands().filter(|it| !it.is_hide_set());
    clap::Command::new(env!("CARGO_BIN_NAME"))
        .version(env!("CARGO_PKG_VERSION"))
        .disable_help_subcommand(true)
        .args(program.get_arguments().filter(|it| !it.is_hide_set()))
        .groups(program.get_groups())
        .subcommands(commands)
}
