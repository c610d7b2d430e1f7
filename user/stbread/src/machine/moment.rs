// SPDX-License-Identifier: MIT OR Apache-2.0

//! This machine's clocks and counters at one moment, which tell one sleep from the next.

use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use rustix::time::{clock_gettime, ClockId};
use serde::{Deserialize, Serialize};
use stb::{
    history::{excerpt, Counts},
    stall::Watch,
    Capture,
};
use stb_record::files::line;

use super::{debugfs::add_firmware_figures, facts::Facts, kmsg, suspend, watch};

const SECOND_NS: u64 = 1_000_000_000;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Moment {
    pub boot_id: String,
    /// Seconds since 1970.
    pub time: i64,
    /// Counts through sleeps.
    pub boottime_ns: u64,
    /// Stops in them.
    pub monotonic_ns: u64,
    /// The number of the kernel log's newest record.
    pub log: Option<u64>,
    pub counts: Option<Counts>,
    #[serde(default, skip_serializing_if = "Watch::is_empty")]
    pub watch: Watch,
}

impl Moment {
    pub fn now() -> Result<Self> {
        let log = kmsg::read(kmsg::PATH.as_ref()).ok();
        Ok(Self {
            boot_id: boot_id()?,
            time: clock_gettime(ClockId::Realtime).tv_sec,
            boottime_ns: nanoseconds(ClockId::Boottime),
            monotonic_ns: nanoseconds(ClockId::Monotonic),
            log: log.and_then(|log| excerpt::newest_in_log(&log)),
            counts: suspend::counts(),
            watch: watch::read(),
        })
    }

    /// Whether a sleep has ended since. Only the clocks show a hibernation.
    pub fn has_slept_since(&self) -> bool {
        let now = Self {
            boottime_ns: nanoseconds(ClockId::Boottime),
            monotonic_ns: nanoseconds(ClockId::Monotonic),
            ..self.clone()
        };
        suspend::counts() != self.counts || now.stopped_ns_since(self) > SECOND_NS
    }

    /// The suspends that ended between `earlier` and this moment.
    pub fn counts_since(&self, earlier: &Self) -> Option<Counts> {
        let (now, then) = self.counts.zip(earlier.counts)?;
        Some(Counts {
            success: now.success.saturating_sub(then.success),
            fail: now.fail.saturating_sub(then.fail),
        })
    }

    /// How long the kernel's clock stood still between `earlier` and this moment.
    pub fn stopped_ns_since(&self, earlier: &Self) -> u64 {
        let stopped = |it: &Self| it.boottime_ns.saturating_sub(it.monotonic_ns);
        stopped(self).saturating_sub(stopped(earlier))
    }
}

fn nanoseconds(clock: ClockId) -> u64 {
    let time = clock_gettime(clock);
    time.tv_sec as u64 * SECOND_NS + time.tv_nsec as u64
}

/// When this boot began, in seconds since 1970.
pub fn boot_time() -> i64 {
    clock_gettime(ClockId::Realtime).tv_sec - clock_gettime(ClockId::Boottime).tv_sec
}

pub fn boot_id() -> Result<String> {
    line("/proc/sys/kernel/random/boot_id").context("cannot read this boot's id; is /proc mounted?")
}

pub fn machine_id() -> Option<String> {
    line("/etc/machine-id")
}

/// The firmware's account of the last suspend-to-idle.
pub fn firmware_figures() -> Capture {
    let mut capture = Capture::default();
    add_firmware_figures(&Facts::gather(), &mut capture);
    capture
}

/// Whether a boot ended in a shutdown, of which journald's own message is the last in the journal.
pub fn was_shut_down(boot_id: &str) -> bool {
    let mut command = Command::new("journalctl");
    command.args(["--lines=1", "--output=cat", "--quiet", "--no-pager"]);
    command.arg(format!("--boot={}", boot_id.replace('-', "")));
    let last = command.stdin(Stdio::null()).output();
    last.is_ok_and(|last| last.stdout.trim_ascii() == b"Journal stopped")
}
