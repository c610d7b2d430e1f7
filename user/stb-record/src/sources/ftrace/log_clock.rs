// SPDX-License-Identifier: MIT OR Apache-2.0

//! Reads the clock that stamps the kernel's log, which no system call gives.
//!
//! ftrace's `perf` clock is that same `local_clock()`, and an instance's statistics show the time.

use std::{fs::File, os::unix::fs::FileExt, path::Path};

use super::tracefs::{Instance, CLOCK_SUFFIX};
use crate::Error;

pub(crate) struct LogClock(File);

impl LogClock {
    /// The instance is for [`super::tracefs::clear`] to remove.
    pub fn create(tracefs: &Path, id: &str) -> Result<Self, Error> {
        let instance = Instance::create(tracefs, &format!("{id}{CLOCK_SUFFIX}"))?;
        instance.set("buffer_size_kb", "1")?;
        instance.set("trace_clock", "perf")?;
        let path = instance.path("per_cpu/cpu0/stats");
        File::open(&path).map(Self).map_err(Error::at(&path))
    }

    pub fn now_ns(&self) -> Option<u64> {
        let mut stats = [0; 512];
        let len = self.0.read_at(&mut stats, 0).ok()?;
        let mut lines = std::str::from_utf8(&stats[..len]).ok()?.lines();
        let now = lines.find_map(|line| line.strip_prefix("now ts:"))?;
        // Seconds, with six places.
        Some(now.trim().replace('.', "").parse::<u64>().ok()? * 1000)
    }
}
