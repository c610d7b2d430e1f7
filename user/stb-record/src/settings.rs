// SPDX-License-Identifier: MIT OR Apache-2.0

//! What to record.

use std::{path::PathBuf, time::Duration};

use crate::{Domain, Metric, Root};

/// What to record. The default is everything but API calls.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The machine.
    pub root: Root,
    /// Where the parts are kept meanwhile; by default `$TMPDIR`, `/var/tmp` or `/tmp`.
    pub spool: Option<PathBuf>,
    /// Whether to record the firmware's trace, and its figures for each sleep.
    pub stb: bool,
    /// A fixed time between drains of that trace; by default it follows how fast the trace fills.
    pub drain_interval: Option<Duration>,
    /// Whether to record ftrace.
    pub ftrace: bool,
    /// Its events beyond suspend phases and device callbacks, as `set_event` takes them.
    pub events: Vec<String>,
    /// Its buffer for each CPU, in KiB. Nobody can drain it while tasks are frozen.
    pub buffer_kib: u32,
    /// The API calls to trace, by the name of their domain.
    pub domains: Vec<(String, Domain)>,
    /// Folders with those libraries, beside the usual ones.
    pub library_path: Vec<PathBuf>,
    /// Whether to record the kernel's log.
    pub log: bool,
    /// The GPU counters to sample.
    pub metrics: Vec<Metric>,
    /// The time between samples.
    pub interval: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            root: Root::default(),
            spool: None,
            stb: true,
            drain_interval: None,
            ftrace: true,
            events: Vec::new(),
            buffer_kib: 4096,
            domains: Vec::new(),
            library_path: Vec::new(),
            log: true,
            metrics: Metric::ALL.into(),
            interval: Duration::from_millis(100),
        }
    }
}
