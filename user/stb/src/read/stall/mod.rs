// SPDX-License-Identifier: MIT OR Apache-2.0

//! The records of the driver's stall recorder, and the sleeps that they are about.
//!
//! A record is a part of the kind [`Kind::StallRecord`]. An empty part of that kind says that the
//! machine was searched, and has no record but those beside it. [`crate::analyse`] gives each record
//! to its [`Cycle`](crate::cycles::Cycle).

mod logged;
pub(crate) mod record;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use crate::{
    model::{stamp::SECOND, HashMatch, Stamp},
    read::log::{Log, WatchMessage},
    Capture, Error, Kind, Part,
};
pub(crate) use logged::LoggedSleep;

pub use crate::model::{RecorderState, Stall, StalledTask, Watch};

/// How long the sync may take, between a sleep's first line and its first notifier.
const MAX_SYNC_US: u64 = 600 * SECOND;

/// All that a capture has on stalls.
#[derive(Debug, Default)]
pub(crate) struct Stalls {
    /// Oldest first.
    pub records: Vec<Recorded>,
    pub is_searched: bool,
    pub sleeps: Vec<LoggedSleep>,
    /// `pm_trace`'s matches from the logs that have no cycle.
    pub loose_hash_matches: Vec<HashMatch>,
}

/// A record, and what the logs say of its sleep.
#[derive(Debug)]
pub(crate) struct Recorded {
    pub stall: Stall,
    pub trace: Option<record::Trace>,
    pub place: Place,
    /// Whether its recorder saw a later sleep.
    pub is_outlived: bool,
}

/// Where a record's sleep lies among those of the logs. A cycle goes by its log and its first line.
#[derive(Debug)]
pub(crate) enum Place {
    /// It is that cycle.
    At(Arc<str>, u64),
    /// The log has its boot, and has lost the sleep. That cycle is the next.
    Before(Arc<str>, u64),
    /// The log has its boot, has lost the sleep, and has no later cycle.
    Last,
    /// No log names its recorder.
    Unknown,
}

impl Stall {
    /// Whether a log that `capture` holds in memory names its recorder.
    pub fn is_named_in(&self, capture: &Capture) -> bool {
        let id = format!("{}{:016x}", crate::abi::stall::State::LEAD, self.recorder);
        let mut logs = capture.parts_of(Kind::KernelLog);
        logs.any(|log| memchr::memmem::find(&log.bytes, id.as_bytes()).is_some())
    }
}

/// `logs` still have their cycles. Also returns each part that cannot be read, and why.
pub(super) fn read<'c>(capture: &'c Capture, logs: &[Log]) -> (Stalls, Vec<(&'c Part, Error)>) {
    let (mut stalls, mut refused) = (Stalls::default(), Vec::new());
    for log in logs {
        stalls.sleeps.extend(logged::sleeps(log));
        if log.cycles.is_empty() {
            let matches = logged::hash_matches(log, log.watch_lines.iter());
            stalls.loose_hash_matches.extend(matches);
        }
    }
    let (searches, parts): (Vec<_>, Vec<_>) = capture
        .parts_of(Kind::StallRecord)
        .partition(|part| part.bytes.is_empty());
    if !parts.is_empty() {
        let index = Index::new(logs, &stalls.sleeps);
        for part in parts {
            match index.read(part) {
                Ok(recorded) => stalls.records.push(recorded),
                Err(error) => refused.push((part, error)),
            }
        }
    }
    // A store holds each record twice: as a file, and in a bundle.
    let mut names = HashSet::new();
    stalls.records.retain(|it| names.insert(it.stall.name()));
    stalls.records.sort_by_key(|it| it.stall.time);
    stalls.is_searched = !searches.is_empty() && refused.is_empty();
    (stalls, refused)
}

/// What the logs say of each recorder.
struct Index<'a> {
    sleeps: HashMap<(u64, u32), &'a LoggedSleep>,
    /// Its last line, and its count of sleeps there.
    last_lines: HashMap<u64, (&'a Log, u64, u32)>,
}

impl<'a> Index<'a> {
    fn new(logs: &'a [Log], sleeps: &'a [LoggedSleep]) -> Self {
        let mut last_lines = HashMap::new();
        for log in logs {
            for it in &log.watch_lines {
                if let WatchMessage::Switched(state) | WatchMessage::SleepBegins(state) = it.says {
                    let last = last_lines.entry(state.id).or_insert((log, it.line, 0));
                    if state.sleeps >= last.2 {
                        *last = (log, it.line, state.sleeps);
                    }
                }
            }
        }
        let counted = sleeps.iter().filter_map(|it| Some((it.counted?, it)));
        Self {
            sleeps: counted.collect(),
            last_lines,
        }
    }

    fn read(&self, part: &Part) -> Result<Recorded, Error> {
        let record = record::pieces(&part.bytes)?;
        let stall = Stall::of(&part.name, &record)?;
        let began_us = record.header.began_ns / 1000;
        let is_then = |start: Stamp| {
            let sync_us = began_us.checked_sub(start.us);
            !start.is_kernels() || sync_us.is_some_and(|us| us <= MAX_SYNC_US)
        };
        let sleep = self.sleeps.get(&(stall.recorder, stall.sleep));
        let sleep = sleep.filter(|it| it.presumed_start.is_none_or(is_then));
        let last = self.last_lines.get(&stall.recorder);
        let place = match (sleep, last) {
            (Some(sleep), _) => Place::At(sleep.part.clone(), sleep.first_line),
            (None, Some(&(log, line, _))) => next_cycle(log, line)
                .map_or(Place::Last, |next| Place::Before(log.name.clone(), next)),
            (None, None) => Place::Unknown,
        };
        Ok(Recorded {
            trace: record::Trace::of(&record),
            is_outlived: last.is_some_and(|&(.., sleeps)| sleeps > stall.sleep),
            stall,
            place,
        })
    }
}

/// The first line of the first cycle that begins after `line`.
fn next_cycle(log: &Log, line: u64) -> Option<u64> {
    let starts = log.cycles.iter().flat_map(|cycle| cycle.accounts());
    let mut starts = starts.map(|(_, account)| account.first_line);
    starts.find(|&start| log.place(start) > log.place(line))
}
