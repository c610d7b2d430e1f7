// SPDX-License-Identifier: MIT OR Apache-2.0

//! Standard output and standard error: colour, buffering and closed pipes.

use std::{
    fmt::Display,
    io::{self, BufWriter, IsTerminal, StdoutLock, Write},
    time::Duration,
};

use anstream::ColorChoice;
use anstyle::Style;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rustix::{
    event::{poll, PollFd, PollFlags},
    io::retry_on_intr,
};

use super::{palette::Palette, plain};

/// The exit status for bad usage or unreadable input, as clap has it too.
pub const TROUBLE: u8 = 2;

/// Applies the `--color` flag to both streams.
pub fn set_color(when: clap::ColorChoice) {
    let choice = match when {
        clap::ColorChoice::Auto => ColorChoice::Auto,
        clap::ColorChoice::Always => ColorChoice::Always,
        clap::ColorChoice::Never => ColorChoice::Never,
    };
    choice.write_global();
    Palette::choose();
}

pub type Stdout = BufWriter<StdoutLock<'static>>;

pub fn stdout_is_terminal() -> bool {
    io::stdout().is_terminal()
}

/// Lets `write` print results. Returns whether anyone still reads: a closed pipe is no error.
pub fn print(write: impl FnOnce(&mut Stdout) -> io::Result<()>) -> anyhow::Result<bool> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(anyhow::Error::new(error).context("cannot write the output")),
    }
}

/// Waits, unless whoever reads standard output leaves. Returns whether it is still there.
pub fn wait_while_open(time: Duration) -> io::Result<bool> {
    let stdout = io::stdout();
    // With no events asked for, only an error or a hang-up ends the wait.
    let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
    let time = time.try_into().map_err(io::Error::other)?;
    Ok(retry_on_intr(|| poll(&mut watched, Some(&time)))? == 0)
}

/// A bar for `count` things, which shows only on a terminal and goes when it is dropped.
pub fn progress(count: usize, done: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {msg}, {eta} left");
    let bar = ProgressBar::new(count as u64).with_style(style.expect("the template is valid"));
    bar.with_message(done).with_finish(ProgressFinish::AndClear)
}

pub fn note(message: impl Display) {
    report(Palette::COLOURED.heading, "note", &message.to_string());
}

pub fn warn(message: impl Display) {
    report(Palette::COLOURED.warning, "warning", &message.to_string());
}

pub fn error(error: &anyhow::Error) {
    report(Palette::COLOURED.bad, "error", &format!("{error:#}"));
}

/// Prints a whole `message` and ends the program. It is async-signal-safe, and allocates nothing.
/// A file that is being written has no name yet, and so leaves nothing behind.
pub fn exit_at_once(message: &str) -> ! {
    _ = rustix::io::write(rustix::stdio::stderr(), message.as_bytes());
    signal_hook::low_level::exit(TROUBLE.into())
}

fn report(style: Style, label: &str, message: &str) {
    let lines: Vec<_> = message.lines().map(plain).collect();
    let message = lines.join("\n  ");
    // With standard error closed, there is nobody to tell.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {message}");
}
