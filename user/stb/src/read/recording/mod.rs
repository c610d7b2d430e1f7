// SPDX-License-Identifier: MIT OR Apache-2.0

//! What `stbread record` stores, and what is read back from it.
//!
//! A recording is a [`journal`], the [`drains`] of the trace, ftrace text and the kernel's log.
//! Every time in it is `CLOCK_BOOTTIME` in nanoseconds, but for the log's own stamps.

pub mod drains;
pub mod journal;
pub mod traced;

use std::{
    collections::{HashMap, VecDeque},
    fmt,
};

use serde::{Deserialize, Serialize};

use crate::{abi::DriverCode, model::Stamp};
pub(crate) use traced::is_on_boottime;
pub use traced::Traced;

/// All that a recording adds to a [`Timeline`](crate::Timeline).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recording {
    /// The name of the part that holds its journal.
    pub part: String,
    /// The command that it was made around, if any.
    pub command: Vec<String>,
    /// That command's process.
    pub pid: Option<u32>,
    /// How that command ended.
    pub exit: Option<Exit>,
    /// When it began.
    pub start_ns: Option<u64>,
    /// When it began, in nanoseconds since 1970.
    pub start_unix_ns: Option<u64>,
    /// When it ended; `None` if the recorder never did.
    pub end_ns: Option<u64>,
    /// The sources that gave nothing, or stopped early.
    pub skipped: Vec<Skipped>,
    /// The kernel's clocks at both ends, on each side of each sleep, and now and then; in order.
    pub clocks: Vec<Clocks>,
    /// In order.
    pub marks: Vec<Mark>,
    /// The counters.
    pub series: Vec<Series>,
    /// The raw tables behind some of the samples.
    pub gpu_tables: Vec<GpuTable>,
    /// The gaps in the trace, in order.
    pub losses: Vec<Loss>,
    /// Events that ftrace overwrote or dropped.
    pub ftrace_lost: u64,
    /// Records that the kernel's log overwrote.
    pub log_lost: u64,
    /// The functions that were probed, by the number that ftrace shows.
    pub functions: Vec<Function>,
    /// By its entry, the place of each mark in [`Self::marks`].
    marked: HashMap<usize, usize>,
    /// The newest mark with each number.
    numbered: HashMap<u32, usize>,
}

/// How a command ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    /// With this status.
    Code(i32),
    /// By this signal.
    Signal(i32),
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit status {code}"),
            Self::Signal(signal) => write!(f, "ended by signal {signal}"),
        }
    }
}

/// A source that a recording lacks, in whole or in part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    /// Such as `stb`, `ftrace` or `va_api`.
    pub source: String,
    /// For people.
    pub why: String,
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.source, self.why)
    }
}

/// The kernel's clocks at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clocks {
    /// `CLOCK_MONOTONIC`, which may stop in sleep.
    pub monotonic_ns: u64,
    /// `CLOCK_BOOTTIME`.
    pub boottime_ns: u64,
    /// The clock that stamps the kernel's log. Only ftrace shows it to user space.
    pub log_ns: Option<u64>,
}

/// One `stbread mark`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// What its postcode and its ftrace event carry.
    pub number: u32,
    /// Any text.
    pub label: String,
    /// Who made it.
    pub pid: u32,
    /// Just before it was written to the trace, and then to ftrace.
    pub boottime_ns: u64,
    /// Both writes were done this much later.
    pub window_ns: u64,
    /// Its entry in the timeline, if the trace holds it.
    #[serde(skip)]
    pub entry: Option<usize>,
}

/// The samples of one metric of one GPU.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    /// Such as `busy`.
    pub name: String,
    /// `%`, `C`, `W` or `bytes`.
    pub unit: String,
    /// Its PCI address.
    pub gpu: String,
    /// When each sample was taken.
    pub times_ns: Vec<u64>,
    /// `None` where nothing gave a value, or the GPU was left to sleep.
    pub values: Vec<Option<f64>>,
}

/// A `gpu_metrics` file as it was read, for [`crate::gpu::metrics::parse`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GpuTable {
    /// As in [`Series::gpu`].
    pub gpu: String,
    /// When it was read.
    pub boottime_ns: u64,
    /// Its content.
    pub bytes: Vec<u8>,
}

/// A function of a library.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    /// Such as `va_api`.
    pub domain: String,
    /// Its symbol.
    pub name: String,
    /// Whether it returns a status code.
    pub has_status: bool,
}

/// A gap in the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Loss {
    /// The first entry after it.
    pub index: usize,
    /// How many entries are missing, where that can be counted.
    pub entries: Option<u64>,
    /// Why.
    pub cause: Cause,
}

/// Why there is a [`Loss`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The ring went round between two drains.
    Overwritten,
    /// The ring began anew.
    Restarted,
    /// The FIFO was full. Which end of it the hardware drops is not public.
    FifoFull,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.entries {
            Some(1) => f.write_str("1 entry lost")?,
            Some(count) => write!(f, "{count} entries lost")?,
            None => f.write_str("entries may be lost")?,
        }
        f.write_str(match self.cause {
            Cause::Overwritten => ": the ring went round between two drains",
            Cause::Restarted => ": the trace began anew",
            Cause::FifoFull => ": the FIFO was full",
        })
    }
}

impl Recording {
    /// The newest mark with this number.
    pub fn mark(&self, number: u32) -> Option<&Mark> {
        self.marks.get(*self.numbered.get(&number)?)
    }

    /// The label of the entry at `index`, if it is one of the marks.
    pub fn label(&self, index: usize) -> Option<&str> {
        Some(&self.marks.get(*self.marked.get(&index)?)?.label)
    }

    /// Finds each mark's entry. A number comes again only after half a million others.
    pub(crate) fn find_marks(&mut self, codes: &[u32]) {
        let mut waiting: HashMap<_, VecDeque<_>> = HashMap::new();
        for (place, mark) in self.marks.iter().enumerate() {
            waiting.entry(mark.number).or_default().push_back(place);
            self.numbered.insert(mark.number, place);
        }
        for (index, &code) in codes.iter().enumerate() {
            let Some(DriverCode::Marker(number)) = DriverCode::decode(code) else {
                continue;
            };
            if let Some(place) = waiting.get_mut(&number).and_then(VecDeque::pop_front) {
                self.marks[place].entry = Some(index);
                self.marked.insert(index, place);
            }
        }
    }

    /// Moves a stamp from boottime to the log's clock, as of the reading before it or after it.
    pub(crate) fn to_log_clock(&self, stamp: &mut Stamp, use_later: bool) {
        let ns = stamp.us.saturating_mul(1000);
        let later = self
            .clocks
            .partition_point(|clocks| clocks.boottime_ns <= ns);
        let at = later.saturating_sub(usize::from(!use_later));
        if let Some(clocks) = self.clocks.get(at).or(self.clocks.last()) {
            let log_ns = clocks.log_ns.unwrap_or(clocks.monotonic_ns);
            stamp.us = ns.saturating_add(log_ns).saturating_sub(clocks.boottime_ns) / 1000;
        }
    }
}
