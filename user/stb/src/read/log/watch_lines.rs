// SPDX-License-Identifier: MIT OR Apache-2.0

//! The messages that show what was set to catch a hang: the stall recorder, and `pm_trace`.

use crate::abi::stall::State;

/// These three are from Linux's `kernel/power/main.c` and `drivers/base/power/trace.c`.
const PM_TRACE_ON: &str = "Enabling pm_trace";
const MAGIC_NUMBER: &str = "Magic number: ";
const HASH_MATCHES: &str = ": hash matches";
pub(super) const NEEDLES: [&str; 4] = [State::LEAD, PM_TRACE_ON, MAGIC_NUMBER, HASH_MATCHES];

#[derive(Debug)]
pub(crate) struct WatchLine {
    pub line: u64,
    pub says: WatchMessage,
}

#[derive(Clone, Debug)]
pub(crate) enum WatchMessage {
    /// The stall recorder was switched on or off.
    Switched(State),
    /// The stall recorder has counted the start of a sleep.
    SleepBegins(State),
    /// The kernel has `pm_trace`: it reads the RTC at each boot.
    HasPmTrace,
    /// `pm_trace` was switched on. Nothing is logged when it is switched off again.
    PmTraceOn,
    /// What the RTC held at boot fits a device.
    HashMatches { driver: Box<str>, device: Box<str> },
}

impl WatchMessage {
    pub(super) fn of(mut message: &str) -> Option<Self> {
        if let Some(rest) = message.strip_prefix("amd_stb: ") {
            let state = rest.strip_prefix(State::LEAD)?;
            return match state.strip_suffix(State::SLEEP_BEGINS) {
                Some(state) => State::parse(state).map(Self::SleepBegins),
                None => State::parse(state).map(Self::Switched),
            };
        }
        if let Some(who) = message.strip_suffix(HASH_MATCHES) {
            let (driver, device) = who.rsplit_once(' ').unwrap_or(("", who));
            let (driver, device) = (driver.into(), device.into());
            return Some(Self::HashMatches { driver, device });
        }
        // Some kernels say `PM: ` twice.
        while let Some(rest) = message.strip_prefix("PM: ") {
            message = rest;
        }
        match message.trim_ascii_start() {
            rest if rest.starts_with(PM_TRACE_ON) => Some(Self::PmTraceOn),
            rest if rest.starts_with(MAGIC_NUMBER) => Some(Self::HasPmTrace),
            _ => None,
        }
    }
}
