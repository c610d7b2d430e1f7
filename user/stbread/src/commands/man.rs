// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread man`: the manual pages, made from the command line itself.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result};
use clap::{Arg, Command};
use clap_mangen::{
    roff::{bold, roman, Roff},
    Man,
};

/// Variables that stand for no flag, each with a flag of the commands that read it.
const OTHER_VARIABLES: [(&str, &str, &str); 4] = [
    (
        crate::store::VARIABLE,
        "baseline",
        "With no input, the good sleeps in this store are the baseline.",
    ),
    (
        "XDG_CONFIG_HOME",
        "rules",
        "Your own rules and postcode tables are in its folder stbread. The default is ~/.config.",
    ),
    (
        "BROWSER",
        "no-open",
        "The program that opens the page, in place of xdg-open.",
    ),
    (
        "NO_COLOR",
        "color",
        "Switches colour off, unless --color always is given.",
    ),
];

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  stbread man ~/.local/share/man/man1")]
pub struct Args {
    /// The folder for the pages, one for each command
    folder: PathBuf,
}

pub fn run(args: &Args, program: Command) -> Result<ExitCode> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    fs::create_dir_all(&args.folder)
        .and_then(|()| write_pages(&program, &args.folder))
        .with_context(|| args.folder.display().to_string())?;
    Ok(ExitCode::SUCCESS)
}

fn write_pages(command: &Command, folder: &Path) -> io::Result<()> {
    let bare = command.clone().after_help(None).after_long_help(None);
    let man = Man::new(bare)
        .source(concat!("stbread ", env!("CARGO_PKG_VERSION")))
        .manual("User Commands");
    let mut page = Vec::new();
    man.render(&mut page)?;
    page.write_all(environment(command).to_roff().as_bytes())?;
    page.write_all(last_sections(command).to_roff().as_bytes())?;
    fs::write(folder.join(man.get_filename()), page)?;
    let mut visible = command.get_subcommands().filter(|it| !it.is_hide_set());
    visible.try_for_each(|command| write_pages(command, folder))
}

/// The variables of `command`, and of those below it.
fn environment(command: &Command) -> Roff {
    let mut variables = BTreeMap::<_, (&Arg, Vec<_>)>::new();
    let commands = [command].into_iter().chain(command.get_subcommands());
    for command in commands.filter(|it| !it.is_hide_set()) {
        for flag in command.get_arguments() {
            if let Some(name) = flag.get_env() {
                let entry = variables.entry(name.to_string_lossy());
                let (_, commands) = entry.or_insert((flag, Vec::new()));
                commands.push(command.get_name());
            }
        }
    }
    let mut roff = Roff::new();
    roff.control("SH", ["ENVIRONMENT"]);
    let mut describe = |name: &str, text: &str| {
        roff.control("TP", [])
            .text([bold(name)])
            .text([roman(text)]);
    };
    for (name, (flag, commands)) in &variables {
        let long = flag.get_long().unwrap_or_default();
        let help = flag.get_help().cloned().unwrap_or_default();
        let commands = commands.join(", ");
        let text = format!("{help}. Stands for --{long} in {commands}, unless that is given.");
        describe(name, &text);
    }
    for (name, flag, text) in OTHER_VARIABLES {
        let mut flags = command.get_arguments();
        if flags.any(|it| it.get_long() == Some(flag)) {
            describe(name, text);
        }
    }
    roff
}

/// The end of `--help`. A paragraph that starts with a title and a colon becomes a section.
fn last_sections(command: &Command) -> Roff {
    let text = command.get_after_long_help().or(command.get_after_help());
    let text = text.map(ToString::to_string).unwrap_or_default();
    let mut roff = Roff::new();
    for (index, paragraph) in text.split_terminator("\n\n").enumerate() {
        let body = match paragraph.split_once(':') {
            Some((title, body)) if title.split_whitespace().count() <= 2 => {
                roff.control("SH", [title.to_uppercase().as_str()]);
                body
            }
            _ if index == 0 => {
                roff.control("SH", ["NOTES"]);
                paragraph
            }
            _ => {
                roff.control("PP", []);
                paragraph
            }
        };
        match body.strip_prefix('\n') {
            // Lines of their own are examples or a table, which must not be refilled.
            Some(lines) => {
                roff.control("nf", []);
                for line in lines.lines() {
                    roff.text([roman(line.strip_prefix("  ").unwrap_or(line))]);
                }
                roff.control("fi", [])
            }
            None => roff.text([roman(body.trim())]),
        };
    }
    roff.control("SH", ["SEE ALSO"]);
    if command.get_name() != env!("CARGO_BIN_NAME") {
        roff.text([bold(env!("CARGO_BIN_NAME")), roman("(1).")]);
    }
    roff.text([roman(
        "The manual is in share/doc/stbread/Documentation, under /usr or /usr/local. Start with guide.md.",
    )]);
    roff
}
