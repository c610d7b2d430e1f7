// SPDX-License-Identifier: MIT OR Apache-2.0

//! One line of a trace.

use memchr::{memchr, memchr_iter, memrchr, memrchr_iter};

use crate::kernel::stamp::number;
use crate::kernel::{Clock, Phase, Stamp};

/// Every line that matters holds one of these.
pub(super) const NEEDLES: [&str; 9] = [
    "suspend_resume:",
    "device_pm_callback_",
    "RESUME COMPLETE",
    "pm_restore_console_ret:",
    "pm_notifier_call_chain_ret:",
    "# fwsuspend ",
    "entries-written:",
    "[LOST ",
    "EVENTS DROPPED]",
];

/// A line about the trace itself.
pub(super) enum Header {
    /// The firmware's suspend and resume, in nanoseconds.
    Firmware([u64; 2]),
    LostEvents,
}

impl Header {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim_start_matches([' ', '>']);
        if text.starts_with("CPU:") {
            return Some(Self::LostEvents);
        }
        let mut words = text.strip_prefix("# ")?.split_ascii_whitespace();
        match (words.next()?, words.next()?) {
            ("fwsuspend", down) => Some(Self::Firmware([number(down)?, number(words.nth(1)?)?])),
            ("entries-in-buffer/entries-written:", counts) => {
                let (kept, written) = counts.split_once('/')?;
                (number(kept)? < number(written)?).then_some(Self::LostEvents)
            }
            _ => None,
        }
    }
}

/// What a `suspend_resume` event brackets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    /// `suspend_enter`: from the request until tasks are frozen.
    Enter,
    /// `machine_suspend`: the sleep itself.
    Machine,
    Phase(Phase),
}

pub(super) enum Event<'a> {
    Step {
        step: Step,
        /// A sleep state, a PM event or a CPU, by step.
        value: u64,
        begins: bool,
    },
    CallbackStart {
        pid: u64,
        who: &'a str,
        /// As in `noirq bus [resume]`.
        what: &'a str,
    },
    CallbackEnd {
        pid: u64,
        who: &'a str,
        error: i32,
    },
    /// A probe of sleepgraph's saw one of the last functions of a resume return.
    LastCall,
    /// sleepgraph's write to `/sys/power/state` has returned.
    ResumeComplete,
}

impl<'a> Event<'a> {
    pub fn parse(text: &'a str) -> Option<(Option<Stamp>, Self)> {
        // `function_graph` has the time first and shows events as comments.
        let comment = text.strip_suffix("*/").and_then(|t| t.split_once("/* "));
        if let Some((head, body)) = comment {
            let time = head.split('|').next()?.trim();
            return Some((stamp(time), Self::parse_body(head, body.trim_end())?));
        }
        // A task's name may hold ": " too.
        memchr_iter(b':', text.as_bytes())
            .take(8)
            .find_map(|colon| {
                let (head, body) = (&text[..colon], text[colon + 1..].strip_prefix(' ')?);
                let event = Self::parse_body(head, body.trim_ascii_start())?;
                Some((
                    stamp(around_last(head, b' ').map_or(head, |(_, time)| time)),
                    event,
                ))
            })
    }

    fn parse_body(head: &str, body: &'a str) -> Option<Self> {
        let body = body.strip_prefix("power:").unwrap_or(body);
        if body.ends_with("RESUME COMPLETE") {
            return Some(Self::ResumeComplete);
        }
        let (name, fields) = body.split_at(memchr(b':', body.as_bytes())?);
        let fields = fields[1..].trim_ascii_start();
        Some(match name {
            "suspend_resume" => {
                let (action, rest) = fields.split_once('[')?;
                let (value, edge) = rest.split_once(']')?;
                Self::Step {
                    step: match action {
                        "suspend_enter" => Step::Enter,
                        "machine_suspend" => Step::Machine,
                        _ => Step::Phase(Phase::from_name(action)?),
                    },
                    value: number(value)?,
                    begins: match edge.trim_ascii_start() {
                        "begin" => true,
                        "end" => false,
                        _ => return None,
                    },
                }
            }
            "device_pm_callback_start" => {
                let (rest, what) = around_last(fields, b',')?;
                let mut commas = memchr_iter(b',', rest.as_bytes());
                let who = &rest[..commas.find(|&at| rest[at..].starts_with(", parent:"))?];
                let pid = pid(head);
                Self::CallbackStart { pid, who, what }
            }
            "device_pm_callback_end" => {
                let (who, error) = around_last(fields, b',')?;
                let error = error.strip_prefix(" err=")?.parse().ok()?;
                let pid = pid(head);
                Self::CallbackEnd { pid, who, error }
            }
            "pm_restore_console_ret" | "pm_notifier_call_chain_ret" => Self::LastCall,
            _ => return None,
        })
    }

    /// CPU hotplug has the same events outside a sleep.
    pub fn proves_a_cycle(&self) -> bool {
        match self {
            Self::Step { step, .. } => !matches!(step, Step::Phase(Phase::CpuOff | Phase::CpuOn)),
            Self::CallbackStart { .. } => true,
            Self::CallbackEnd { .. } | Self::LastCall | Self::ResumeComplete => false,
        }
    }
}

/// A clock that does not count time is printed without a point.
fn stamp(time: &str) -> Option<Stamp> {
    Stamp::parse(Clock::Kernel, time).filter(|_| time.bytes().any(|b| b == b'.'))
}

/// The number in `kworker/u16:2-3026`, or 0 in a layout without one.
fn pid(head: &str) -> u64 {
    let digits = |dash: usize| {
        let rest = &head[dash + 1..];
        number(&rest[..rest.bytes().take_while(u8::is_ascii_digit).count()])
    };
    memrchr_iter(b'-', head.as_bytes())
        .find_map(digits)
        .unwrap_or(0)
}

/// `rsplit_once` for an ASCII separator, and several times as fast.
pub(super) fn around_last(text: &str, separator: u8) -> Option<(&str, &str)> {
    memrchr(separator, text.as_bytes()).map(|at| (&text[..at], &text[at + 1..]))
}
