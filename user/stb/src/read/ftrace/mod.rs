// SPDX-License-Identifier: MIT OR Apache-2.0

//! ftrace text with the `power:suspend_resume` and `power:device_pm_callback_*` events.
//!
//! Reads tracefs's `trace` file in its old and new layouts, `function_graph` output,
//! sleepgraph's captures, `trace-cmd report` and `perf script`.

mod draft;
mod pairs;
pub(crate) mod row;

use std::sync::{Arc, LazyLock};

use memchr::memmem;

use super::lines::{printable, Lines, RawLine};
use crate::{
    model::{Basis, Cycle, Measure, Stamp, StampClock, Work},
    read::recording::is_on_boottime,
    text::{lines::split_run, needles::Needles},
    Part,
};
use draft::{Draft, Moment};
use pairs::{Paired, Pairs};
pub(crate) use row::Task;
use row::{Header, Row, NEEDLES};

/// Each trace of a sleep has one of these.
const SIGNS: [&str; 2] = ["suspend_resume: ", "callback_start: "];

/// All that one trace holds.
#[derive(Debug, Default)]
pub(crate) struct Ftrace {
    pub name: Arc<str>,
    /// It is a recording's, and so stamped with `CLOCK_BOOTTIME`.
    pub is_on_boottime: bool,
    /// Oldest first. [`crate::Evidence`] takes them.
    pub cycles: Vec<Cycle>,
    pub gaps: Vec<Gap>,
    /// Whether any event's time is not in seconds, as with the `x86-tsc` and `counter` clocks.
    pub has_untimed_events: bool,
    /// These two are kept only for [`crate::Options::every_line`].
    pub events: Vec<Event>,
    pub work: Vec<Work>,
}

/// A line that says that events are missing.
#[derive(Debug)]
pub(crate) struct Gap {
    pub line: u64,
    pub events: Option<u64>,
}

#[derive(Debug)]
pub(crate) struct Event {
    pub line: u64,
    /// `None` with a clock that does not count time.
    pub ns: Option<u64>,
    /// `None` for one end of a piece of [`Ftrace::work`], which says all that there is to say.
    pub text: Option<Box<EventText>>,
}

#[derive(Debug)]
pub(crate) struct EventText {
    pub task: Task,
    pub name: Box<str>,
    pub fields: Box<str>,
}

/// Whether `text` has a trace's header or one of its power events.
pub(crate) fn is_ftrace(text: &[u8]) -> bool {
    let has_event = |name: &str| {
        memmem::find_iter(text, name.as_bytes()).any(|at| {
            let start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1);
            let line = text[start..].split(|&byte| byte == b'\n').next();
            let line = printable(line.unwrap_or_default().trim_ascii_end());
            Row::parse(&line).is_some_and(|row| row.meaning().is_some())
        })
    };
    text.starts_with(b"# tracer:") || SIGNS.into_iter().any(has_event)
}

/// The lines of a trace's `text` that are not the trace's, such as those of a log. Each keeps its number.
pub(crate) fn other_lines(text: &str) -> String {
    let other = |line| [if row::is_traced(line) { "" } else { line }, "\n"];
    text.lines().flat_map(other).collect()
}

impl Ftrace {
    /// Whether any of its events was kept, or counted.
    pub fn has_events(&self) -> bool {
        !self.cycles.is_empty() || !self.events.is_empty() || self.has_untimed_events
    }

    pub fn read(part: &Part, every_line: bool) -> Self {
        let mut reader = Reader::new(part.name.as_str().into(), every_line);
        reader.trace.is_on_boottime = is_on_boottime(&part.bytes);
        static SOUGHT: LazyLock<Arc<Needles>> = LazyLock::new(|| Needles::new(NEEDLES, []).into());
        let mut lines = Lines::filtered(SOUGHT.clone(), 0);
        if every_line {
            lines.ask_until(u64::MAX);
        }
        let mut take = |raw: RawLine| {
            reader.push(raw.number, &printable(raw.bytes), raw.is_wanted);
            0
        };
        for piece in part.bytes.chunks(128 << 10) {
            lines.push(piece, &mut take);
        }
        lines.end_line(&mut take);
        reader.finish()
    }
}

/// Takes a trace's lines in turn, from a file of its own or from among a log's.
#[derive(Default)]
pub(crate) struct Reader {
    trace: Ftrace,
    pairs: Pairs,
    open: Option<Draft>,
    firmware: Vec<[u64; 2]>,
}

impl Reader {
    pub fn new(name: Arc<str>, every_line: bool) -> Self {
        let mut reader = Self::default();
        reader.trace.name = name;
        reader.pairs.work = every_line.then(Vec::new);
        reader
    }

    /// `is_wanted` says that the line holds one of the [`NEEDLES`].
    pub fn push(&mut self, line: u64, text: &str, is_wanted: bool) {
        let (_, text) = split_run(text, |it| matches!(it, b' ' | b'>'));
        // Only a wanted line counts, so that to keep the others changes no result.
        match Header::parse(text).filter(|_| is_wanted) {
            Some(Header::Firmware(times)) => self.firmware.push(times),
            Some(Header::Lost(events)) => self.trace.gaps.push(Gap { line, events }),
            None if text.starts_with("# ") => {}
            None => {
                if let Some(row) = Row::parse(text) {
                    let is_paired = is_wanted && self.follow(line, &row);
                    self.keep(line, row, is_paired);
                }
            }
        }
    }

    fn keep(&mut self, line: u64, row: Row, is_paired: bool) {
        if self.pairs.work.is_none() {
            return;
        }
        let text = (!is_paired).then(|| {
            let Task {
                name,
                thread,
                process,
                cpu,
            } = row.task();
            Box::new(EventText {
                task: Task {
                    name: name.into(),
                    thread,
                    process,
                    cpu,
                },
                name: row.name.into(),
                fields: row.fields.into(),
            })
        });
        let ns = row.ns;
        self.trace.events.push(Event { line, ns, text });
    }

    /// Returns whether the event is one end of a piece of work.
    fn follow(&mut self, line: u64, row: &Row) -> bool {
        let Some(meaning) = row.meaning() else {
            return false;
        };
        let Some(ns) = row.ns else {
            self.trace.has_untimed_events = true;
            return self.pairs.push(line, row, &meaning).is_work;
        };
        let stamp = Stamp {
            clock: StampClock::Kernel,
            us: ns / 1000,
            resolution_us: 1,
        };
        let now = Moment { line, stamp };
        if self
            .open
            .as_ref()
            .is_some_and(|it| it.ends_before(now, &meaning))
        {
            self.close();
        }
        if self.open.is_none() && meaning.proves_a_cycle() {
            self.open = Some(Draft::new(&self.trace.name, now));
        }
        let Paired { is_work, callback } = self.pairs.push(line, row, &meaning);
        if let Some(draft) = &mut self.open {
            draft.push(now, &meaning, callback);
        }
        is_work
    }

    fn close(&mut self) {
        self.pairs.abandon();
        self.trace
            .cycles
            .extend(self.open.take().map(Draft::finish));
    }

    pub fn finish(mut self) -> Ftrace {
        self.close();
        // sleepgraph writes one such header for each run, all at the top.
        if self.firmware.len() == self.trace.cycles.len() {
            for (cycle, times) in self.trace.cycles.iter_mut().zip(self.firmware) {
                let measures = [Measure::FirmwareEntry, Measure::FirmwareResume];
                for (measure, ns) in measures.into_iter().zip(times).filter(|it| it.1 > 0) {
                    cycle.durations.add(measure, ns / 1000, Basis::Fpdt);
                }
            }
        }
        self.trace.work = self.pairs.work.unwrap_or_default();
        self.trace
    }
}
