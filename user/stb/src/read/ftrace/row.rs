// SPDX-License-Identifier: MIT OR Apache-2.0

//! One line of a trace, in any of its layouts.

use memchr::memchr_iter;

use crate::{
    model::{stamp::number, Phase},
    text::{
        all_bytes,
        lines::{self, split_run},
    },
};

/// Every line that tells of a sleep, or of the trace itself, holds one of these.
pub(crate) const NEEDLES: [&str; 9] = [
    "suspend_resume:",
    "device_pm_callback_",
    "RESUME COMPLETE",
    "pm_restore_console_ret:",
    "pm_notifier_call_chain_ret:",
    "# fwsuspend ",
    "entries-written:",
    " EVENTS]",
    "EVENTS DROPPED]",
];

/// A line about the trace itself.
pub(super) enum Header {
    /// The firmware's suspend and resume, in nanoseconds.
    Firmware([u64; 2]),
    /// Events are missing: so many, if it says.
    Lost(Option<u64>),
}

impl Header {
    pub fn parse(text: &str) -> Option<Self> {
        // `CPU:1 [LOST 12 EVENTS]` or `CPU:1 [12 EVENTS DROPPED]`
        if let Some((_, words)) = text.strip_prefix("CPU:").and_then(|it| it.split_once(" [")) {
            let count = words.split(' ').find_map(number);
            return words.contains("EVENTS").then_some(Self::Lost(count));
        }
        let mut words = text.strip_prefix("# ")?.split_ascii_whitespace();
        match (words.next()?, words.next()?) {
            ("fwsuspend", down) => Some(Self::Firmware([number(down)?, number(words.nth(1)?)?])),
            ("entries-in-buffer/entries-written:", counts) => {
                let (kept, written) = counts.split_once('/')?;
                let missing = number(written)?.checked_sub(number(kept)?)?;
                (missing > 0).then_some(Self::Lost(Some(missing)))
            }
            _ => None,
        }
    }
}

/// One event.
#[derive(Clone, Copy, Debug)]
pub(super) struct Row<'a> {
    /// `None` with a clock that does not count time.
    pub ns: Option<u64>,
    /// The task's name and ids, as printed.
    who: &'a str,
    /// Starts with the CPU's number, if there is one.
    cpu: &'a str,
    pub name: &'a str,
    /// The text after the name.
    pub fields: &'a str,
}

/// Who caused an event, as far as the layout shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Task<Name = Box<str>> {
    pub name: Name,
    pub thread: Option<u64>,
    pub process: Option<u64>,
    pub cpu: Option<u64>,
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

/// What an event says of a sleep.
pub(super) enum Meaning<'a> {
    /// One end of an action of `power:suspend_resume`.
    Action {
        name: &'a str,
        /// `None` for one that only lies within another.
        step: Option<Step>,
        /// A sleep state, a PM event or a CPU, by action.
        value: i64,
        begins: bool,
    },
    CallbackStart {
        who: &'a str,
        parent: &'a str,
        /// As in `noirq bus [resume]`.
        what: &'a str,
    },
    CallbackEnd {
        who: &'a str,
        error: i32,
    },
    /// A probe of sleepgraph's saw one of the last functions of a resume return.
    LastCall,
    /// sleepgraph's write to `/sys/power/state` has returned.
    ResumeComplete,
}

impl Meaning<'_> {
    /// CPU hotplug has the same events outside a sleep.
    pub fn proves_a_cycle(&self) -> bool {
        match self {
            Self::Action { step, .. } => {
                !matches!(step, None | Some(Step::Phase(Phase::CpuOff | Phase::CpuOn)))
            }
            Self::CallbackStart { .. } => true,
            Self::CallbackEnd { .. } | Self::LastCall | Self::ResumeComplete => false,
        }
    }
}

/// Whether the sleep itself lies within this action.
pub(super) fn spans_sleep(action: &str) -> bool {
    matches!(
        action,
        "machine_suspend" | "acpi_suspend" | "timekeeping_freeze"
    )
}

impl<'a> Row<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let row = Self::in_graph(text).or_else(|| Self::in_list(text))?;
        let (mut name, mut rest) = split_name(row.fields.trim_ascii());
        // `perf script` puts the subsystem first.
        let event = rest.strip_prefix(':').map(split_name);
        if let Some(event) = event.filter(|(name, _)| !name.is_empty()) {
            (name, rest) = event;
        }
        let fields = rest.strip_prefix(':').unwrap_or(rest).trim_ascii();
        let name = if row.name.is_empty() { name } else { row.name };
        let fields = if row.name.is_empty() {
            fields
        } else {
            row.fields
        };
        (!name.is_empty()).then_some(Self {
            name,
            fields,
            ..row
        })
    }

    /// `sh-812 (810) [001] ..... 41.123456: body`, where `perf script` has `sh 810/812`.
    fn in_list(text: &'a str) -> Option<Self> {
        // A task's name may hold ": " too.
        let mut colons = memchr_iter(b':', text.as_bytes()).take(8);
        colons.find_map(|colon| {
            let (head, body) = (&text[..colon], text[colon + 1..].strip_prefix(' ')?);
            let (head, time) = around_last(head, b' ').unwrap_or(("", head));
            if !is_time(time) {
                return None;
            }
            let (who, cpu) = around_last(head, b'[').unwrap_or((head, ""));
            Some(Self {
                ns: nanoseconds(time),
                who,
                cpu,
                name: "",
                fields: body,
            })
        })
    }

    /// `41.123456 |   1)  sh-812  |   |  /* body */`
    fn in_graph(text: &'a str) -> Option<Self> {
        let (head, body) = text.strip_suffix("*/")?.split_once("/* ")?;
        let mut columns = head.split('|').map(str::trim_ascii);
        let time = columns.next().filter(|time| is_time(time))?;
        let (cpu, who) = columns.next()?.split_once(')').unwrap_or_default();
        // This layout does not name a write to `trace_marker`.
        let is_named = body.split(' ').next().is_some_and(|it| it.ends_with(':'));
        Some(Self {
            ns: nanoseconds(time),
            who,
            cpu,
            name: if is_named { "" } else { "tracing_mark_write" },
            fields: body.trim_ascii(),
        })
    }

    /// Whether it has a time in seconds or a CPU. A log's `IRQ 9: text` has neither, and parses too.
    pub fn is_sure(self) -> bool {
        let (cpu, rest) = split_run(self.cpu, u8::is_ascii_digit);
        self.ns.is_some() || (!cpu.is_empty() && (rest == "]" || rest.starts_with("] ")))
    }

    #[inline(always)]
    pub fn task(&self) -> Task<&'a str> {
        let who = self.who.trim_ascii();
        let grouped = who.strip_suffix(')').and_then(|it| around_last(it, b'('));
        let (who, process) = grouped.map_or((who, None), |(who, id)| {
            (who.trim_ascii_end(), number(id.trim_ascii()))
        });
        let dashed = around_last(who, b'-').filter(|(_, id)| number(id).is_some());
        let (name, ids) = dashed
            .or_else(|| around_last(who, b' '))
            .unwrap_or((who, ""));
        let (group, thread) = around_last(ids, b'/').unwrap_or(("", ids));
        Task {
            name: name.trim_ascii_end(),
            thread: number(thread),
            process: process.or(number(group)),
            cpu: number(split_run(self.cpu, u8::is_ascii_digit).0),
        }
    }

    pub fn meaning(&self) -> Option<Meaning<'a>> {
        let fields = self.fields;
        Some(match self.name {
            "suspend_resume" => {
                let (name, rest) = fields.split_once('[')?;
                let (value, edge) = rest.split_once(']')?;
                Meaning::Action {
                    name,
                    step: match name {
                        "suspend_enter" => Some(Step::Enter),
                        "machine_suspend" => Some(Step::Machine),
                        _ => Phase::from_name(name).map(Step::Phase),
                    },
                    value: value.parse().ok()?,
                    begins: match edge.trim_ascii_start() {
                        "begin" => true,
                        "end" => false,
                        _ => return None,
                    },
                }
            }
            "device_pm_callback_start" => {
                const PARENT: &str = ", parent:";
                let (rest, what) = around_last(fields, b',')?;
                let mut commas = memchr_iter(b',', rest.as_bytes());
                let end = commas.find(|&at| rest[at..].starts_with(PARENT))?;
                Meaning::CallbackStart {
                    who: &rest[..end],
                    parent: rest[end + PARENT.len()..].trim_ascii(),
                    what: what.trim_ascii(),
                }
            }
            "device_pm_callback_end" => {
                let (who, error) = around_last(fields, b',')?;
                let error = error.strip_prefix(" err=")?.parse().ok()?;
                Meaning::CallbackEnd { who, error }
            }
            "pm_restore_console_ret" | "pm_notifier_call_chain_ret" => Meaning::LastCall,
            _ if fields.ends_with("RESUME COMPLETE") => Meaning::ResumeComplete,
            _ => return None,
        })
    }
}

/// Whether `line` is a trace's and cannot be a log's.
pub(crate) fn is_traced(line: &str) -> bool {
    line.starts_with('#')
        || Header::parse(line).is_some()
        || Row::parse(line).is_some_and(Row::is_sure)
}

/// Whether `text` is a trace from its heading to its last event, and so needs no search for anything
/// else. A heading that shares its line has been pasted without line breaks.
pub(crate) fn is_only_ftrace(text: &str) -> bool {
    let is_heading = |line: &str| line.starts_with("# tracer: ") && line.len() < 32;
    // A dump's offset looks like a time that has no point.
    let is_event = |line: &str| Row::parse(line).is_some_and(|row| row.ns.is_some());
    let is_content = |line: &&str| !line.is_empty() && !line.starts_with('#');
    // Most events are indented, which spares parsing them here.
    let may_be_traced = |line: &str| line.is_empty() || line.starts_with(' ') || is_traced(line);
    text.lines().take(8).any(is_heading)
        && text.lines().rfind(is_content).is_none_or(is_event)
        && lines::split(text).all(may_be_traced)
}

/// Splits `text` after the name of an event. Most are long, so 16 bytes are tried at once.
#[inline]
fn split_name(text: &str) -> (&str, &str) {
    let is_name = |byte: u8| byte.is_ascii_alphanumeric() | (byte == b'_') | (byte == b'.');
    let start = text.as_bytes().get(..16);
    let known = start
        .filter(|it| all_bytes(it, is_name))
        .map_or(0, <[u8]>::len);
    text.split_at(known + split_run(&text[known..], |&it| is_name(it)).0.len())
}

/// `rsplit_once` for an ASCII separator near the end, and several times as fast.
#[inline]
fn around_last(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = text.bytes().rposition(|byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}

fn is_time(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|b| b.is_ascii_digit() || b == b'.')
}

/// A clock that does not count time is printed without a point.
fn nanoseconds(time: &str) -> Option<u64> {
    let (seconds, fraction) = around_last(time, b'.')?;
    let fraction = &fraction[..fraction.len().min(9)];
    let ns = number(fraction)? * 10u64.pow(9 - fraction.len() as u32);
    number(seconds)?.checked_mul(1_000_000_000)?.checked_add(ns)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_layout_gives_the_same_event() {
        for (text, process) in [
            ("  a: b-1-812  [003] d..1.  41.500000: irq: n=9", None),
            (
                "a: b-1-812 (  810) [003] d..1. 41.500000: irq: n=9",
                Some(810),
            ),
            (
                "a: b-1-812 (-------) [003] 41.500000000: irq:     n=9",
                None,
            ),
            (
                "a: b-1   810/812 [003] 41.500000: power:irq: n=9",
                Some(810),
            ),
            ("41.500000 |  3)  a: b-1-812 |    |  /* irq: n=9 */", None),
        ] {
            let row = Row::parse(text).unwrap();
            let task = Task {
                name: "a: b-1",
                thread: Some(812),
                process,
                cpu: Some(3),
            };
            let expected = (Some(41_500_000_000), task, "irq", "n=9");
            assert_eq!(
                (row.ns, row.task(), row.name, row.fields),
                expected,
                "{text}"
            );
        }
        let call = Row::parse("sh-1 [000] 1.0: sys_read(fd: 3)").unwrap();
        assert_eq!((call.name, call.fields), ("sys_read", "(fd: 3)"));
    }

    #[test]
    fn lost_events_are_counted_where_they_can_be() {
        for (text, count) in [
            ("# entries-in-buffer/entries-written: 7/10   #P:4", Some(3)),
            ("CPU:1 [LOST 12 EVENTS]", Some(12)),
            ("CPU:1 [LOST EVENTS]", None),
            ("CPU:0 [4 EVENTS DROPPED]", Some(4)),
        ] {
            assert!(matches!(Header::parse(text), Some(Header::Lost(lost)) if lost == count));
        }
    }
}
