// SPDX-License-Identifier: MIT OR Apache-2.0

//! ftrace's events: power management, probed calls, markers, and any other by its name.

mod calls;

use super::builder::Builder;
use super::frames::{reading, Frame};
use super::stretch::{Scale, Stretch};
use crate::model::StampClock;
use crate::read::ftrace::{Event, EventText, Ftrace};
use crate::read::log::Order;
use crate::read::recording::Traced;
use crate::tracks::{Category, TimeBase, Tone};
use crate::Kind;
use calls::{Calls, Probe};
use itertools::Itertools;

/// CPUs' clocks differ by less. Further back than this, another trace begins.
const DISORDER_NS: u64 = 1_000_000_000;

/// tracefs prints microseconds.
const RESOLUTION_NS: u64 = 1000;

impl<'a> Builder<'a> {
    pub(super) fn add_ftrace(&mut self, trace: &'a Ftrace) {
        let cycles = self.cycles_in(&trace.name, &Order::default());
        let is_recorded = self.report.timeline.recording.is_some() && trace.is_on_boottime;
        let runs_on = |a: &Event, b: &Event| match (a.ns, b.ns) {
            (Some(a), Some(b)) => b.saturating_add(DISORDER_NS) >= a,
            (a, b) => a == b,
        };
        let work = trace.work.iter().sorted_by_key(|work| work.lines[0]);
        let (mut work, mut gaps) = (work.peekable(), trace.gaps.iter().peekable());
        let mut first_own = self.frames.list.len();
        let mut runs = trace.events.chunk_by(runs_on).peekable();
        while let Some(events) = runs.next() {
            let mut stretch = stretch(events, &trace.name);
            stretch.take_cycles(&cycles);
            let anchored = is_recorded.then(|| self.anchored.on_boottime());
            self.find_frame(&mut stretch, anchored, &mut first_own);
            for row in 0..events.len() {
                self.place_row(&stretch, row);
            }
            let last_line = events[events.len() - 1].line;
            let end = runs.peek().map_or(u64::MAX, |_| last_line);
            self.add_work(work.peeking_take_while(|it| it.lines[0] <= end), &stretch);
            self.add_others(&stretch, events);
            while let Some(gap) = gaps.next_if(|gap| gap.line <= end) {
                let row = stretch.rows_before(gap.line).min(events.len() - 1);
                let count = gap.events.map_or("some".into(), |count| count.to_string());
                let mut extra = self.extra_on_row(&stretch, row);
                extra.line = Some(gap.line);
                let at = stretch.spot(&mut self.frames, stretch.reading(row));
                let name = format!("ftrace lost {count} events");
                self.add_loss(at, &name, gap.events, extra);
                self.shows_ftrace_loss = true;
            }
        }
    }

    /// Adds the events that are no part of the kernel's work.
    fn add_others(&mut self, stretch: &Stretch<'a>, events: &'a [Event]) {
        let recording = self.report.timeline.recording.as_ref();
        let mut calls = Calls::new(stretch, events);
        for (row, event) in events.iter().enumerate() {
            let Some(event) = event.text.as_deref() else {
                continue;
            };
            let traced = recording.and_then(|it| it.traced(&event.name, &event.fields));
            let probe = Probe::of(event).filter(|probe| calls.is_paired(probe.symbol));
            let marker = match &*event.name {
                "tracing_mark_write" => Some(&*event.fields),
                "print" => event.fields.strip_prefix("tracing_mark_write:"),
                _ => None,
            };
            match (traced, marker, probe) {
                (Some(Traced::Mark(mark)), ..) => {
                    self.traced_marks.insert(mark.boottime_ns);
                    self.add_instant(stretch, row, event, Some((&mark.label, mark.window_ns)));
                }
                (Some(Traced::Call(function)), ..) => calls.enter(row, event, function.into()),
                (Some(Traced::Return(function, status)), ..) => {
                    calls.leave(self, row, event, function.into(), status);
                }
                (None, None, Some(probe)) if probe.is_return => {
                    calls.leave(self, row, event, probe.function(event), None);
                }
                (None, None, Some(probe)) => calls.enter(row, event, probe.function(event)),
                (None, marker, _) => {
                    self.add_instant(stretch, row, event, marker.map(|it| (it.trim_start(), 0)));
                }
            }
        }
        calls.finish(self);
    }

    /// A `marker` has a label, and was written to the firmware's trace up to so many nanoseconds
    /// earlier. Any other event goes on a track for its name.
    fn add_instant(
        &mut self,
        stretch: &Stretch,
        row: usize,
        event: &EventText,
        marker: Option<(&str, u64)>,
    ) {
        let mut extra = self.extra_on_row(stretch, row);
        extra.add("task", Some(&*event.task.name));
        extra.add("thread", event.task.thread.map(reading));
        extra.add("cpu", event.task.cpu.map(reading));
        let at = stretch.spot(&mut self.frames, stretch.reading(row));
        if let Some((label, window_ns)) = marker {
            let about = "Writes to ftrace's trace_marker";
            let node = self.draft.under(Category::Marker, "ftrace", about);
            extra.uncertainty_ns = extra.uncertainty_ns.map(|ns| ns.saturating_add(window_ns));
            self.draft.instant(node, at, (label, Tone::Landmark), extra);
        } else {
            let (name, about) = (&*event.name, "One of ftrace's events");
            let node = self.draft.under(Category::Ftrace, name, about);
            extra.add("text", Some(&*event.fields));
            self.draft.instant(node, at, (name, Tone::Plain), extra);
        }
    }
}

fn stretch<'a>(events: &[Event], part: &'a str) -> Stretch<'a> {
    let is_timed = events[0].ns.is_some();
    let row = |(event, place): (&Event, i64)| (event.line, event.ns.map_or(place, reading));
    let time_base = if is_timed {
        TimeBase::KernelStamps
    } else {
        TimeBase::Order
    };
    Stretch {
        kind: Kind::Ftrace,
        part,
        log: None,
        own: Frame {
            uncertainty_ns: is_timed.then_some(RESOLUTION_NS),
            ..Frame::new(time_base, part)
        },
        clock: is_timed.then_some(StampClock::Kernel),
        base_us: 0,
        rows: events.iter().zip(0..).map(row).collect(),
        cycles: Vec::new(),
        scale: Scale::default(),
    }
}
