// SPDX-License-Identifier: MIT OR Apache-2.0

//! Every event of a trace, whatever its name, with its task and its time.

use memchr::memchr_iter;

use super::event::around_last;
use crate::kernel::lines::{printable, Lines, RawLine};
use crate::kernel::stamp::number;

/// Who caused an event, as far as the layout shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Task {
    pub name: String,
    pub thread: Option<u64>,
    pub process: Option<u64>,
    pub cpu: Option<u64>,
}

/// One event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Row {
    pub line: u64,
    /// `None` with a clock that does not count time.
    pub ns: Option<u64>,
    pub task: Task,
    pub name: String,
    /// The text after the name.
    pub fields: String,
}

/// A line that says that events are missing.
pub(crate) struct Gap {
    pub line: u64,
    /// How many rows come before it.
    pub row: usize,
    pub events: Option<u64>,
}

/// A trace's events and gaps, in the order of its lines.
pub(crate) fn read(text: &[u8]) -> (Vec<Row>, Vec<Gap>) {
    let (mut rows, mut gaps) = (Vec::new(), Vec::new());
    let mut take = |raw: RawLine| {
        let text = printable(raw.bytes);
        let text = text.trim_start_matches([' ', '>']);
        match lost(text) {
            Some(events) => gaps.push(Gap {
                line: raw.number,
                row: rows.len(),
                events,
            }),
            None if text.starts_with("# ") => {}
            None => rows.extend(Row::parse(raw.number, text)),
        }
    };
    let mut lines = Lines::default();
    lines.push(text, &mut take);
    lines.finish(&mut take);
    (rows, gaps)
}

/// `CPU:1 [LOST 12 EVENTS]`, `CPU:1 [12 EVENTS DROPPED]`, or a header that counts more than it kept.
fn lost(text: &str) -> Option<Option<u64>> {
    if let Some(counts) = text.strip_prefix("# entries-in-buffer/entries-written: ") {
        let (kept, written) = counts.split(' ').next()?.split_once('/')?;
        let missing = number(written)?.checked_sub(number(kept)?)?;
        return (missing > 0).then_some(Some(missing));
    }
    let (_, words) = text.strip_prefix("CPU:")?.split_once(" [")?;
    (words.contains("EVENTS") && words.ends_with(']')).then(|| words.split(' ').find_map(number))
}

impl Row {
    fn parse(line: u64, text: &str) -> Option<Self> {
        let (time, task, body) = in_graph(text).or_else(|| in_list(text))?;
        let is_name = |c: char| c.is_ascii_alphanumeric() || "_.".contains(c);
        let mut body = body.trim_ascii();
        // `perf script` puts the subsystem first.
        if let Some((_, rest)) = body
            .split_once(':')
            .filter(|(it, _)| it.chars().all(is_name))
        {
            body = if rest.starts_with(is_name) {
                rest
            } else {
                body
            };
        }
        let (name, fields) = body.split_at(body.find(|c| !is_name(c)).unwrap_or(body.len()));
        (!name.is_empty()).then(|| Self {
            line,
            ns: nanoseconds(time),
            task,
            name: name.to_owned(),
            fields: (fields.strip_prefix(':').unwrap_or(fields).trim_ascii()).to_owned(),
        })
    }
}

/// `sh-812 (810) [001] ..... 41.123456: body`, where `perf script` has `sh 810/812`.
fn in_list(text: &str) -> Option<(&str, Task, &str)> {
    // A task's name may hold ": " too.
    memchr_iter(b':', text.as_bytes())
        .take(8)
        .find_map(|colon| {
            let (head, body) = (&text[..colon], text[colon + 1..].strip_prefix(' ')?);
            let (head, time) = around_last(head, b' ').filter(|(_, time)| is_time(time))?;
            let (who, rest) = around_last(head, b'[')?;
            let cpu = number(rest.split_once(']')?.0)?;
            Some((time, task(who, Some(cpu)), body))
        })
}

/// `41.123456 |   1)  sh-812  |   |  /* body */`
fn in_graph(text: &str) -> Option<(&str, Task, &str)> {
    let (head, body) = text.strip_suffix("*/")?.split_once("/* ")?;
    let mut columns = head.split('|').map(str::trim_ascii);
    let time = columns.next().filter(|time| is_time(time))?;
    let (cpu, who) = columns.next()?.split_once(')').unwrap_or_default();
    // Without a name, it is a write to `trace_marker`.
    let is_event = body.split(' ').next().is_some_and(|it| it.ends_with(':'));
    is_event.then(|| (time, task(who, number(cpu)), body))
}

fn task(who: &str, cpu: Option<u64>) -> Task {
    let who = who.trim_ascii();
    let grouped = who.strip_suffix(')').and_then(|it| around_last(it, b'('));
    let (who, process) = grouped.map_or((who, None), |(who, id)| {
        (who.trim_ascii_end(), number(id.trim_ascii()))
    });
    let dashed = around_last(who, b'-').filter(|(_, id)| number(id).is_some());
    let (name, ids) = dashed.or(around_last(who, b' ')).unwrap_or((who, ""));
    let (group, thread) = ids.split_once('/').unwrap_or(("", ids));
    Task {
        name: name.trim_ascii_end().to_owned(),
        thread: number(thread),
        process: process.or(number(group)),
        cpu,
    }
}

fn is_time(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|b| b.is_ascii_digit() || b == b'.')
}

fn nanoseconds(time: &str) -> Option<u64> {
    let (seconds, fraction) = time.split_once('.')?;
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
            let expected = Row {
                line: 1,
                ns: Some(41_500_000_000),
                task: Task {
                    name: "a: b-1".into(),
                    thread: Some(812),
                    process,
                    cpu: Some(3),
                },
                name: "irq".into(),
                fields: "n=9".into(),
            };
            assert_eq!(read(text.as_bytes()).0, [expected], "{text}");
        }
    }

    #[test]
    fn gaps_are_counted_where_they_can_be() {
        let text = "# entries-in-buffer/entries-written: 7/10   #P:4\n\
                    sh-1 [000] 1.0: sys_read(fd: 3)\n\
                    CPU:1 [LOST 12 EVENTS]\nCPU:1 [LOST EVENTS]\nCPU:0 [4 EVENTS DROPPED]\n";
        let (rows, gaps) = read(text.as_bytes());
        assert_eq!((&*rows[0].name, &*rows[0].fields), ("sys_read", "(fd: 3)"));
        let gaps: Vec<_> = gaps.iter().map(|gap| (gap.row, gap.events)).collect();
        assert_eq!(gaps, [(0, Some(3)), (1, Some(12)), (1, None), (1, Some(4))]);
    }
}
