// SPDX-License-Identifier: MIT OR Apache-2.0

//! Puts this machine to sleep for a time.

use std::{
    fs,
    os::{fd::OwnedFd, unix::process::CommandExt},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{
        atomic::{AtomicBool, Ordering},
        Arc,
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{bail, ensure, Context, Result};
use rustix::time::{
    timerfd_create, timerfd_settime, Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags,
    Timespec,
};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use stb::history::Counts;
use stb_record::files::{entries, number};

use super::sleep::SUSPEND_STATS;
use crate::render::terminal;

/// `amd_pmc` refuses, on Cezanne, an alarm that is 4 s away or less when the devices are down.
pub const MIN_SECONDS: u32 = 10;

/// logind waits 5 s for other programs, or 30 s where unattended-upgrades is installed.
const TIMEOUT: Duration = Duration::from_secs(90);
const POLL: Duration = Duration::from_millis(100);

/// Suspends, and returns once the machine is back: after `seconds`, unless something else wakes it.
///
/// Returns whether the kernel counts the sleep as a success. It is an error if none began.
/// A caller holds an [`Interrupt`], so that Ctrl-C does not leave the alarm set.
pub fn for_seconds(seconds: u32) -> Result<bool> {
    need_root()?;
    let before = counts().context("this kernel cannot suspend")?;
    let alarm = Alarm::set(seconds)?;
    if has_systemd() {
        through_systemd(&alarm, before)?;
    } else if let Err(error) = fs::write("/sys/power/state", "mem") {
        let has_begun = counts() != Some(before);
        ensure!(has_begun, "the kernel refuses to suspend: {error}");
    }
    Ok(counts().is_some_and(|now| now.success > before.success && now.fail == before.fail))
}

pub fn need_root() -> Result<()> {
    let is_root = rustix::process::geteuid().is_root();
    ensure!(is_root, "only root may do this: run this command with sudo");
    Ok(())
}

pub fn has_systemd() -> bool {
    Path::new("/run/systemd/system").is_dir()
}

/// Runs `systemctl` out of Ctrl-C's reach, and returns what it prints.
pub fn systemctl(arguments: &[&str]) -> Result<String> {
    let mut command = Command::new("systemctl");
    command.arg("--no-ask-password").args(arguments);
    let output = command.stdin(Stdio::null()).process_group(0).output();
    let output = output.context("cannot run systemctl")?;
    if !output.status.success() {
        let words = String::from_utf8_lossy(&output.stderr);
        bail!("systemctl {}: {}", arguments.join(" "), words.trim());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// `systemctl suspend` only asks for a sleep, so the kernel's counters tell when it is over.
fn through_systemd(alarm: &Alarm, before: Counts) -> Result<()> {
    let start = Instant::now();
    systemctl(&["suspend"]).context("systemd refuses; systemd-inhibit --list may show why")?;
    let mut postponed = Duration::ZERO;
    while counts() == Some(before) {
        // Other programs may hold the sleep up for longer than it is to last.
        if start.elapsed() > postponed + Duration::from_secs(1) {
            postponed += Duration::from_secs(1);
            alarm.postpone_a_second();
        }
        ensure!(
            postponed < TIMEOUT,
            "systemd began no sleep; see journalctl -u systemd-suspend.service"
        );
        thread::sleep(POLL);
    }
    // logind refuses the next sleep until these are done.
    let jobs = ["list-jobs", "--no-legend", "*suspend*", "sleep.target"];
    let start = Instant::now();
    while !systemctl(&jobs)?.trim().is_empty() && start.elapsed() < TIMEOUT {
        thread::sleep(POLL);
    }
    Ok(())
}

/// How many suspends have ended since boot.
pub fn counts() -> Option<Counts> {
    let count = |name| number(Path::new(SUSPEND_STATS).join(name));
    Some(Counts {
        success: count("success")?,
        fail: count("fail")?,
    })
}

/// The RTC's wake alarm. Dropping it puts back the one that was set before.
struct Alarm {
    file: PathBuf,
    earlier: Option<u64>,
    _backstop: Option<OwnedFd>,
}

impl Alarm {
    fn set(seconds: u32) -> Result<Self> {
        let clocks = entries("/sys/class/rtc");
        let mut files = clocks.iter().map(|rtc| rtc.join("wakealarm"));
        let file = files.find(|file| file.exists());
        let file =
            file.context("no clock here has a wake alarm, so nothing would end the sleep")?;
        let alarm = Self {
            earlier: number(&file),
            file,
            _backstop: backstop(seconds),
        };
        // The kernel replaces no alarm that is set.
        fs::write(&alarm.file, "0")
            .and_then(|()| fs::write(&alarm.file, format!("+{seconds}")))
            .with_context(|| format!("cannot set {}", alarm.file.display()))?;
        Ok(alarm)
    }

    /// One write, so that a sleep which begins meanwhile always has an alarm.
    fn postpone_a_second(&self) {
        // It fails once the alarm has rung.
        let _ = fs::write(&self.file, "+=1");
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        for time in [Some(0), self.earlier].into_iter().flatten() {
            if let Err(error) = fs::write(&self.file, time.to_string()) {
                terminal::warn(format!("cannot restore {}: {error}", self.file.display()));
            }
        }
    }
}

/// A timer that wakes the machine even if the alarm rings while this process is frozen and the
/// machine is still on its way down.
fn backstop(seconds: u32) -> Option<OwnedFd> {
    let timer = timerfd_create(TimerfdClockId::BoottimeAlarm, TimerfdFlags::CLOEXEC).ok()?;
    let period = Timespec::try_from(TIMEOUT + Duration::from_secs(seconds.into())).ok()?;
    let times = Itimerspec {
        it_interval: period,
        it_value: period,
    };
    timerfd_settime(&timer, TimerfdTimerFlags::empty(), &times).ok()?;
    Some(timer)
}

/// Turns Ctrl-C, and the signals like it, into a request to stop at the next good moment.
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn catch() -> Result<Self> {
        let flag = Arc::default();
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register(signal, Arc::clone(&flag))?;
        }
        Ok(Self(flag))
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
