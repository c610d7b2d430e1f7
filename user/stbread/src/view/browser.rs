// SPDX-License-Identifier: MIT OR Apache-2.0

//! Opens the user's browser.

use std::{
    env,
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Command, Stdio},
    thread,
};

use anyhow::{ensure, Context, Result};

use super::sudo::Invoker;
use crate::render::terminal;

/// Runs the first program in `BROWSER`, or else `xdg-open`.
pub fn open(address: &str, invoker: Option<&Invoker>) -> Result<()> {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    let chosen = env::var("BROWSER").unwrap_or_default();
    let first = chosen.split(':').next().unwrap_or_default();
    let mut words = first.split_whitespace();
    let program = words.next();
    if program.is_none() {
        let is_root = rustix::process::geteuid().is_root();
        ensure!(!is_root, "none is started as root");
        let has_display = is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
        ensure!(has_display, "there is no display");
    }
    let program = program.unwrap_or("xdg-open").to_owned();
    let mut command = Command::new(&program);
    command
        .args(words.filter(|&word| word != "%s"))
        .arg(address);
    if let Some(invoker) = invoker {
        // sudo has dropped what leads to their profile and their desktop.
        let runtime = PathBuf::from(format!("/run/user/{}", invoker.uid.as_raw()));
        command.envs(invoker.home.iter().map(|home| ("HOME", home)));
        command.envs(runtime.is_dir().then_some(("XDG_RUNTIME_DIR", &runtime)));
        for name in ["USER", "LOGNAME"] {
            command.envs(env::var_os("SUDO_USER").map(|user| (name, user)));
        }
    }
    // In a group of its own, it outlives the Ctrl-C that ends the server.
    command.process_group(0).stdin(Stdio::null());
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command
        .spawn()
        .with_context(|| format!("cannot run {program}"))?;
    thread::spawn(move || {
        if child.wait().is_ok_and(|status| !status.success()) {
            terminal::warn(format_args!("{program} failed: open the address yourself"));
        }
    });
    Ok(())
}
