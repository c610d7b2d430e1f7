// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread hook`: what the systemd units run.

use std::{
    env,
    io::Write,
    os::{
        linux::net::SocketAddrExt,
        unix::net::{SocketAddr, UnixDatagram},
    },
    process::ExitCode,
};

use anyhow::Result;
use stb::history::{Operation, Record};

use crate::{
    hooks::{self, Notes},
    output::history::words,
    render::terminal,
    store::{self, Location, Store},
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  systemctl cat stbread-sleep@.service stbread-save.service stbread-boot.service")]
pub struct Args {
    /// What is happening
    event: Event,

    /// The kind of sleep that begins
    #[arg(default_value = "suspend", value_parser = operation)]
    operation: Operation,

    #[command(flatten)]
    store: Location,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Event {
    /// Note that a sleep begins
    Sleep,
    /// Note that it is over, with what the next one would overwrite
    Wake,
    /// Make its record and its bundle
    Save,
    /// Note that a boot has begun, and see how the last one ended
    Boot,
    /// Note that it ends well
    Shutdown,
}

fn operation(text: &str) -> Result<Operation, String> {
    let found = Operation::ALL.into_iter().find(|it| it.key() == text);
    let keys = Operation::ALL.map(Operation::key).join(", ");
    found.ok_or(format!("expected one of {keys}"))
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let result = handle(args);
    // Whatever went wrong, the unit must count as started, or it would fail with every sleep.
    let_the_sleep_go_on();
    result.map(|()| ExitCode::SUCCESS)
}

fn handle(args: &Args) -> Result<()> {
    let folder = &args.store.folder;
    // A new store would lie under the mount point of the real one.
    let is_away = folder.as_os_str() != store::DEFAULT && !folder.exists();
    if is_away && matches!(args.event, Event::Sleep | Event::Wake) {
        return Ok(());
    }
    let store = Store::create(folder)?;
    let notes = Notes { store: &store };
    let settle = || {
        let tell = |record: &Record| log(record, &store);
        hooks::settle(&notes, tell)?;
        hooks::stalled::move_record(|| Store::create(folder), tell)
    };
    match args.event {
        Event::Sleep | Event::Wake | Event::Save if notes.soak_is_running() => Ok(()),
        Event::Sleep => notes.begin_sleep(args.operation, None, let_the_sleep_go_on),
        Event::Wake => notes.end_sleep(),
        Event::Save => settle().and_then(|()| notes.refresh_boot()),
        // The verdict is due even if the disk has no room for the note.
        Event::Boot => notes.begin_boot().and(settle()),
        Event::Shutdown => notes.end_boot().and(hooks::record_empty_battery(&notes)),
    }
}

/// Tells systemd that the unit has started, as `sd_notify` does.
fn let_the_sleep_go_on() {
    let Ok(socket) = env::var("NOTIFY_SOCKET") else {
        return;
    };
    let address = match socket.strip_prefix('@') {
        Some(name) => SocketAddr::from_abstract_name(name),
        None => SocketAddr::from_pathname(socket),
    };
    // If this fails, the end of the process or the unit's timeout has the same effect.
    let _ = address.and_then(|to| UnixDatagram::unbound()?.send_to_addr(b"READY=1", &to));
}

/// One line for each record that is bad news. The journal takes `<4>` for a warning.
fn log(record: &Record, store: &Store) {
    if !record.is_good() {
        let level = env::var_os("JOURNAL_STREAM").map_or("", |_| "<4>");
        let line = words::verdict(record, store.bundle(record.id).as_deref());
        let _ = terminal::print(|out| writeln!(out, "{level}{line}"));
    }
}
