// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread enable` and `stbread disable`: the switch of the hooks.

use std::{io::Write, process::ExitCode};

use anyhow::{ensure, Result};

use super::status::crash::{CrashEvidence, Readiness};
use crate::{
    hooks::switch::{self, DriverOptions},
    machine::{crash_setup::CrashSetup, efi, module, Facts},
    output::history::words,
    render::terminal,
    store::{self, Location},
};

/// `amd_pmc` may wait 2.5 s in a sleep, and a dry run of `pm_test` waits 5 s.
const MIN_STALL_SECS: u32 = 10;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  sudo stbread enable
  sudo stbread enable --panic-notifier
  sudo ~/.cargo/bin/stbread enable     # after cargo install, and after each upgrade")]
pub struct On {
    #[command(flatten)]
    options: DriverOptions,

    #[command(flatten)]
    store: Location,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  sudo stbread disable
  sudo stbread disable && sudo rm -r /var/lib/stbread     # and forget the history")]
pub struct Off {}

pub fn on(args: &On) -> Result<ExitCode> {
    let options = args.options;
    ensure!(
        options.stall_secs == 0 || options.stall_secs >= MIN_STALL_SECS,
        "--stall-secs must be 0, or {MIN_STALL_SECS} at least: a good sleep can stand still for seconds"
    );
    let was_loaded = module::is_loaded();
    let before = switch::state().options;
    let copy = switch::on(&args.store.folder, options)?;
    let state = switch::state();
    terminal::print(|out| writeln!(out, "{}", words::hooks(&state)))?;
    tell_crash_evidence(options, state.loads_module)?;
    if let Some(copy) = copy {
        terminal::note(format_args!(
            "systemd runs a copy that only root can change, {}; run this again after an upgrade",
            copy.display()
        ));
    }
    if !state.loads_module {
        terminal::note(
            "amd_stb is not installed, so the records rest on the kernel's log and amd_pmc; \
             run this again once it is",
        );
    } else if was_loaded && state.options.panic_notifier != before.panic_notifier {
        terminal::note("amd_stb is loaded already: the panic notifier changes at the next boot");
    }
    if state.store != store::DEFAULT {
        let (variable, folder) = (store::VARIABLE, &state.store);
        terminal::note(format_args!(
            "other commands find this store by {variable}={folder}"
        ));
    }
    Ok(ExitCode::SUCCESS)
}

/// Says whether a hang or a panic would leave evidence, with these options.
fn tell_crash_evidence(options: DriverOptions, has_module: bool) -> Result<()> {
    let evidence = CrashEvidence::of(CrashSetup::gather(&Facts::gather()));
    let warn = |lead: &str, it: &Readiness| {
        let fix = it.fix.as_ref().map(|fix| format!("\n{fix}"));
        terminal::warn(format_args!("{lead}{}{}", it.what, fix.unwrap_or_default()));
    };
    if evidence.hang.is_ready() {
        terminal::print(|out| writeln!(out, "{}", evidence.hang.what))?;
    } else if has_module && options.stall_secs > 0 {
        warn("", &evidence.hang);
    }
    if options.panic_notifier && !evidence.panic.is_ready() {
        let lead = "what the panic notifier logs cannot be kept. ";
        warn(lead, &evidence.panic);
    }
    if options.panic_notifier && evidence.facts.trace_in_dram == Some(false) {
        terminal::warn(
            "the panic notifier has nothing to log: it needs Spill-to-DRAM; see stbread status",
        );
    }
    Ok(())
}

pub fn off(_: &Off) -> Result<ExitCode> {
    let folder = switch::state().store;
    switch::off()?;
    terminal::print(|out| writeln!(out, "Hooks: off. The records in {folder} are kept."))?;
    if let Err(error) = efi::Variables::open() {
        terminal::warn(format!("a stall's record may be left, since {error}"));
    }
    if module::is_loaded() {
        terminal::note("amd_stb stays loaded until the next boot, or: sudo modprobe -r amd_stb");
    }
    Ok(ExitCode::SUCCESS)
}
