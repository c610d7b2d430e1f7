// SPDX-License-Identifier: MIT OR Apache-2.0

//! Runs the command, and passes on to it the signals that would stop this program.

use std::{
    ffi::{c_int, OsString},
    fs, io,
    os::unix::{net::UnixStream, process::ExitStatusExt},
    process::Command,
    time::{Duration, Instant},
};

use anyhow::{anyhow, Result};
use rustix::{
    event::{poll, PollFd, PollFlags},
    io::Errno,
    process::{kill_process, Pid, Signal},
};
use signal_hook::{
    consts::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU},
    iterator::{backend::SignalDelivery, exfiltrator::WithRawSiginfo},
};
use stb::recording::Exit;
use stb_record::{Root, Session};

use crate::{args::root::ROOT_VARIABLE, render::terminal};

/// How long a command gets to obey a signal, before the recording ends without it.
const GRACE: Duration = Duration::from_secs(5);

/// The `si_code` of a signal that no process sent.
const SI_KERNEL: c_int = 0x80;

/// Each holds the status to exit with, as a shell would give it.
pub enum Outcome {
    Ran(u8),
    NeverRan(u8),
}

/// A request to stop.
#[derive(Clone, Copy)]
pub struct Request {
    signal: c_int,
    /// The terminal has sent it to the command too.
    is_typed: bool,
}

pub struct Signals(SignalDelivery<UnixStream, WithRawSiginfo>);

impl Signals {
    pub fn catch() -> io::Result<Self> {
        let others = [SIGHUP, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU].into_iter();
        let others = others.filter(|&signal| !is_ignored(signal));
        let signals = others.chain([SIGINT, SIGTERM, SIGQUIT, SIGCHLD]);
        let (read, write) = UnixStream::pair()?;
        SignalDelivery::with_pipe(read, write, WithRawSiginfo, signals).map(Self)
    }

    /// Waits for a request, or for so long.
    pub fn wait(&mut self, time: Option<Duration>) -> io::Result<()> {
        let deadline = time.map(|time| Instant::now() + time);
        while self.next(deadline)?.is_empty() && !has_passed(deadline) {}
        Ok(())
    }

    /// The requests so far, after waiting for any signal, a child's end included.
    fn next(&mut self, deadline: Option<Instant>) -> io::Result<Vec<Request>> {
        let left = deadline.map(|it| it.saturating_duration_since(Instant::now()).try_into());
        let left = left.transpose().map_err(io::Error::other)?;
        let mut watched = [PollFd::new(self.0.get_read(), PollFlags::IN)];
        match poll(&mut watched, left.as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let requests = self.0.pending().filter(|info| info.si_signo != SIGCHLD);
        let requests = requests.map(|info| Request {
            signal: info.si_signo,
            is_typed: info.si_code == SI_KERNEL && matches!(info.si_signo, SIGINT | SIGQUIT),
        });
        Ok(requests.collect())
    }
}

fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| deadline <= Instant::now())
}

/// As under `nohup`. A handler would undo that, for the command too.
fn is_ignored(signal: c_int) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

fn status_after(signal: c_int) -> u8 {
    (128 + signal) as u8
}

pub fn run(
    words: &[OsString],
    session: &Session,
    root: &Root,
    signals: &mut Signals,
) -> Result<Outcome> {
    if let Some(request) = signals.next(Some(Instant::now()))?.first() {
        return Ok(Outcome::NeverRan(status_after(request.signal)));
    }
    let mut command = Command::new(&words[0]);
    if !root.is_real() {
        command.env(ROOT_VARIABLE, root.path());
    }
    let mut child = match command.args(&words[1..]).spawn() {
        Ok(child) => child,
        Err(error) => {
            let is_missing = error.kind() == io::ErrorKind::NotFound;
            let program = words[0].to_string_lossy();
            terminal::error(&anyhow!("cannot run {program}: {error}"));
            return Ok(Outcome::NeverRan(if is_missing { 127 } else { 126 }));
        }
    };
    session.note_command(words, child.id());

    let (mut deadline, mut last_signal) = (None, SIGTERM);
    loop {
        if let Some(status) = child.try_wait()? {
            let (exit, status) = match (status.signal(), status.code().unwrap_or_default()) {
                (Some(signal), _) => (Exit::Signal(signal), status_after(signal)),
                (None, code) => (Exit::Code(code), code as u8),
            };
            session.note_exit(exit);
            return Ok(Outcome::Ran(status));
        }
        if has_passed(deadline) {
            let pid = child.id();
            terminal::warn(format_args!("the command, process {pid}, is still running"));
            return Ok(Outcome::Ran(status_after(last_signal)));
        }
        for request in signals.next(deadline)?.iter().filter(|it| !it.is_typed) {
            if let Some(signal) = Signal::from_named_raw(request.signal) {
                // It fails for a command that has become another user's; the grace covers that.
                let _ = kill_process(Pid::from_child(&child), signal);
            }
            last_signal = request.signal;
            deadline.get_or_insert(Instant::now() + GRACE);
        }
    }
}
