// SPDX-License-Identifier: MIT OR Apache-2.0

//! ftrace text with the `power:suspend_resume` and `power:device_pm_callback_*` events.
//!
//! Reads tracefs's `trace` file in its old and new layouts, `function_graph` output,
//! sleepgraph's captures, `trace-cmd report` and `perf script`.

mod draft;
mod event;
pub(crate) mod meaning;
pub(crate) mod rows;

use draft::Draft;
use event::{Event, Header, NEEDLES};

use super::lines::{printable, Lines, RawLine};
use super::KernelCycle;
use crate::Basis;

/// What a trace holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ftrace {
    /// The sleeps, oldest first.
    pub cycles: Vec<KernelCycle>,
    /// The trace says that its buffer overflowed.
    pub lost_events: bool,
    /// Events whose time is not in seconds, as with the `x86-tsc` and `counter` clocks.
    pub untimed_events: u64,
}

/// Whether `text` has a trace's header or one of its power events.
pub(crate) fn is_ftrace(text: &[u8]) -> bool {
    let has = |words: &str| memchr::memmem::find(text, words.as_bytes()).is_some();
    has("device_pm_callback_start: ") || has("suspend_resume: ") || text.starts_with(b"# tracer:")
}

/// Reads a whole trace.
pub fn parse(text: &[u8]) -> Ftrace {
    let mut reader = FtraceReader::default();
    reader.push(text);
    reader.finish()
}

/// Reads a trace in pieces.
pub struct FtraceReader {
    lines: Lines,
    state: State,
}

impl Default for FtraceReader {
    fn default() -> Self {
        Self {
            lines: Lines::filtered(NEEDLES),
            state: State::default(),
        }
    }
}

impl FtraceReader {
    /// Takes the next piece of the trace, which may end anywhere.
    pub fn push(&mut self, bytes: &[u8]) {
        self.lines.push(bytes, &mut |raw| self.state.push(raw));
    }

    /// What was read.
    pub fn finish(mut self) -> Ftrace {
        self.lines.finish(&mut |raw| self.state.push(raw));
        self.state.close();
        let State {
            mut trace,
            firmware,
            ..
        } = self.state;
        // sleepgraph writes one such header for each run, all at the top.
        if firmware.len() == trace.cycles.len() {
            for (cycle, times) in trace.cycles.iter_mut().zip(firmware) {
                for (name, ns) in ["firmware_entry", "firmware_resume"].into_iter().zip(times) {
                    if ns > 0 {
                        cycle.add(name, ns / 1000, Basis::Fpdt);
                    }
                }
            }
        }
        trace
    }
}

#[derive(Default)]
struct State {
    trace: Ftrace,
    open: Option<Draft>,
    firmware: Vec<[u64; 2]>,
}

impl State {
    fn push(&mut self, raw: RawLine) {
        if !raw.wanted {
            return;
        }
        let text = printable(raw.bytes);
        match Header::parse(&text) {
            Some(Header::Firmware(times)) => return self.firmware.push(times),
            Some(Header::LostEvents) => return self.trace.lost_events = true,
            None => {}
        }
        let Some((stamp, event)) = Event::parse(&text) else {
            return;
        };
        let Some(stamp) = stamp else {
            return self.trace.untimed_events += 1;
        };
        if (self.open.as_ref()).is_some_and(|draft| draft.ends_before(stamp, &event)) {
            self.close();
        }
        if self.open.is_none() && event.proves_a_cycle() {
            self.open = Some(Draft::new(raw.number, stamp));
        }
        if let Some(draft) = &mut self.open {
            draft.push(raw.number, stamp, event);
        }
    }

    fn close(&mut self) {
        self.trace
            .cycles
            .extend(self.open.take().map(Draft::finish));
    }
}
