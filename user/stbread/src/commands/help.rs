// SPDX-License-Identifier: MIT OR Apache-2.0

//! What `stbread` and `stbread --help` print: the commands, by what people want to do.

use std::ffi::OsString;

use clap::Command;

/// The answer to no arguments at all.
pub const WHERE_TO_START: &str = "\
stbread says why an AMD laptop sleeps badly. Start from what you saw:

  The battery drains while it sleeps     sudo stbread doctor
  It wakes by itself, or will not sleep  sudo stbread diagnose
  It never woke, or a device was dead    sudo stbread diagnose
  It happens only now and then           sudo stbread enable, and later
                                         sudo stbread history
  You want to report it                  sudo stbread collect
  Somebody has sent you a report         stbread diagnose FILE

stbread --help lists every command.
";

const DECODE: &str = "--decode";

const GROUPS: [(&str, &[&str]); 5] = [
    ("Find out what is wrong", &["diagnose", "doctor", "latency"]),
    (
        "Catch a fault that comes and goes",
        &["enable", "disable", "history", "soak", "status"],
    ),
    (
        "Send a report, or explore one",
        &["collect", "view", "query", "export"],
    ),
    (
        "Look into the firmware",
        &[DECODE, "explain", "record", "mark", "selftest"],
    ),
    ("Install", &["completions", "man"]),
];

/// `program` with its help, which lists the flags of `--decode` only if `arguments` ask about that.
pub fn with_help(program: Command, arguments: &[OsString]) -> Command {
    let is_decode = |it: &OsString| it == DECODE || it == "--follow" || it == "-f";
    if !arguments.iter().any(is_decode) {
        let template = overview(&program);
        return program.help_template(template);
    }
    let template = "Print the firmware's trace, and then its sleep cycles\n\n\
                    {usage-heading} stbread --decode [OPTIONS] [INPUT]...\n\n{all-args}";
    let program = program.mut_subcommands(|it| it.hide(true));
    program
        .disable_help_subcommand(true)
        .help_template(template)
}

fn overview(program: &Command) -> String {
    let styles = program.get_styles();
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    let decode = program.get_arguments().find(|it| it.get_id() == "decode");
    let mut text = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (title, names) in GROUPS {
        text += &format!("\n{heading}{title}:{heading:#}\n");
        for name in names {
            let about = match program.find_subcommand(name) {
                Some(command) => command.get_about(),
                None => decode.and_then(|it| it.get_help()),
            };
            let about = about.cloned().unwrap_or_default();
            text += &format!("  {literal}{name:11}{literal:#}  {about}\n");
        }
    }
    text + "\nFor the flags, run stbread COMMAND --help or stbread --decode --help.\n\
            stbread --version gives the version.{after-help}"
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use clap::CommandFactory;

    use super::*;
    use crate::commands::Cli;

    #[test]
    fn each_command_is_in_one_group() {
        let program = Cli::command();
        let visible = program.get_subcommands().filter(|it| !it.is_hide_set());
        let mut commands = Vec::from_iter(visible.map(Command::get_name).chain([DECODE]));
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        commands.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, commands);
    }

    #[test]
    fn a_flag_has_one_form_in_every_command() {
        let mut program = Cli::command();
        program.build();
        let (mut forms, mut letters) = (BTreeMap::new(), BTreeMap::new());
        for command in program.get_subcommands().chain([&program]) {
            for flag in command.get_arguments() {
                let Some(long) = flag.get_long() else {
                    continue;
                };
                let place = format!("{} --{long}", command.get_name());
                let form = (
                    flag.get_short(),
                    flag.get_num_args(),
                    flag.get_value_delimiter(),
                );
                assert_eq!(*forms.entry(long).or_insert(form), form, "{place}");
                if let Some(letter) = flag.get_short() {
                    assert_eq!(*letters.entry(letter).or_insert(long), long, "{place}");
                }
            }
        }
    }
}
