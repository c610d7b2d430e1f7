// SPDX-License-Identifier: MIT OR Apache-2.0

//! ftrace text. Events that are not about power, scheduling or the GPU keep only their numbers.

use std::borrow::Cow;

use super::{aliases::REDACTED, Detail, Redactor};

/// The events whose fields name nothing but devices, functions and tasks, by their starts.
const EVIDENCE: [&str; 24] = [
    "amd",
    "clock_",
    "cpu_",
    "device_pm_",
    "dma_fence_",
    "drm_",
    "funcgraph_",
    "gpio_",
    "hrtimer_",
    "irq_",
    "pm_",
    "power",
    "rpm_",
    "sched_migrate",
    "sched_switch",
    "sched_wak",
    "softirq_",
    "stbread_",
    "suspend_resume",
    "thermal_",
    "timer_",
    "tasklet_",
    "wakeup_source_",
    "workqueue_",
];
/// The lines of the header that readers use, by their starts.
const HEADER: [&str; 5] = [
    "tracer:",
    "trace_clock:",
    "entries-in-buffer/",
    "fwsuspend ",
    "sysinfo ",
];
const MARKER: &str = "tracing_mark_write: ";

/// `None` if it is no line of a trace.
pub(super) fn line<'t>(redactor: &mut Redactor, text: &'t str) -> Option<Cow<'t, str>> {
    let body = text.trim_start_matches([' ', '>']);
    if let Some(comment) = body.strip_prefix('#') {
        return Some(header(redactor, text, comment.trim_ascii_start()));
    }
    let is_gap = body.starts_with("CPU:") && body.contains("EVENTS");
    if is_gap || body.starts_with("cpus=") {
        return Some(redactor.device_text(text));
    }
    let (head, event, end) = match text.strip_suffix(" */").and_then(|it| it.split_once("/* ")) {
        Some((_, event)) => (&text[..text.len() - event.len() - 3], event, " */"),
        None => match event_start(text) {
            Some(start) => (&text[..start], &text[start..], ""),
            None if is_call(body) => return Some(redactor.device_text(text)),
            None => return None,
        },
    };
    // A task may be named after its user.
    let task = redactor.known_names(head);
    let fields = fields(redactor, event);
    if let (Cow::Borrowed(_), Cow::Borrowed(_)) = (&task, &fields) {
        return Some(text.into());
    }
    Some([&*task, &fields, end].concat().into())
}

fn header<'t>(redactor: &mut Redactor, text: &'t str, comment: &str) -> Cow<'t, str> {
    // sleepgraph's `suspend-DATE-TIME host mode kernel`.
    let words: Vec<_> = comment.splitn(3, ' ').collect();
    if let ([stamp, host, rest], true) = (&words[..], comment.starts_with("suspend-")) {
        redactor.add(Detail::Host, host);
        let host = redactor.alias(Detail::Host, host).to_owned();
        return format!("# {stamp} {host} {}", redactor.prose(rest)).into();
    }
    let is_legend = comment.is_empty() || comment.starts_with(['_', '/', '|']);
    let is_heading = comment.starts_with("TASK") || comment.contains("FUNCTION");
    if is_legend || is_heading || HEADER.iter().any(|start| comment.starts_with(start)) {
        return redactor.device_text(text);
    }
    redactor.blank(comment).into()
}

/// Where the event begins in `task-812 [001] ..... 41.123456: event`.
fn event_start(text: &str) -> Option<usize> {
    // A task's name may hold ": " too.
    let mut colons = memchr::memchr_iter(b':', text.as_bytes()).take(8);
    let colon = colons.find(|&colon| {
        let (head, time) = text[..colon].rsplit_once(' ').unwrap_or_default();
        let is_time = time.bytes().all(|b| b.is_ascii_digit() || b == b'.');
        let cpu = head.rsplit_once('[').and_then(|(_, it)| it.split_once(']'));
        let is_cpu = |(cpu, _): (&str, _)| cpu.bytes().all(|byte| byte.is_ascii_digit());
        is_time && !time.is_empty() && cpu.is_some_and(is_cpu)
    })?;
    Some(text.len() - text[colon + 1..].trim_ascii_start().len())
}

/// A line of `function_graph`, such as `41.1 | 1) sh-812 | 0.5 us | schedule();`.
fn is_call(body: &str) -> bool {
    body.starts_with(|c: char| c.is_ascii_digit())
        && body.contains(" | ")
        && body.ends_with([';', '{', '}'])
}

fn fields<'t>(redactor: &mut Redactor, event: &'t str) -> Cow<'t, str> {
    let marker = event.strip_prefix(MARKER).unwrap_or(event);
    if matches!(marker, "SUSPEND START" | "RESUME COMPLETE") {
        return event.into();
    }
    if let Some((start, label)) = own_mark(event, marker) {
        // The journal has the whole label. Cut or escaped, a detail would not be found.
        if label.len() >= 64 || label.contains('%') {
            return format!("{start}{REDACTED}\"").into();
        }
        return format!("{start}{}\"", redactor.prose(label)).into();
    }
    let name = event.split([':', ' ']).next().unwrap_or_default();
    let is_probe = name.ends_with("_cal") || name.ends_with("_ret");
    if is_probe || EVIDENCE.iter().any(|start| name.starts_with(start)) {
        return redactor.device_text(event);
    }
    let (name, fields) = event.split_at(name.len());
    match redactor.unknown_fields(fields) {
        Cow::Borrowed(_) => event.into(),
        Cow::Owned(fields) => format!("{name}{fields}").into(),
    }
}

/// What comes before the label of `stbread mark`, and the label.
fn own_mark<'t>(event: &'t str, marker: &'t str) -> Option<(&'t str, &'t str)> {
    let rest = marker.strip_prefix("stbread_mark: number=")?;
    let (_, rest) = crate::text::lines::split_run(rest, u8::is_ascii_digit);
    let label = rest.strip_prefix(" label=\"")?;
    let start = &event[..event.len() - label.len()];
    Some((start, label.strip_suffix('"')?))
}
