// SPDX-License-Identifier: MIT OR Apache-2.0

//! ftrace's events: power management, probed calls, markers, and any other by its name.

mod calls;
mod power;

use super::draft::MACHINE;
use super::frames::{reading, Frame, Spot};
use super::stamped::{around_sleep, Scale, Stretch, Told};
use super::Builder;
use crate::cycles::Cycle;
use crate::kernel::ftrace::meaning::Meaning;
use crate::kernel::ftrace::rows::{self, Row};
use crate::kernel::{Account, Clock, KernelCycle, Side};
use crate::recording::{is_on_boottime, Traced};
use crate::tracks::event::Note;
use crate::tracks::{Category, Ground, Tone};
use crate::{Kind, Part};

/// CPUs' clocks differ by less. Further back than this, another trace begins.
const DISORDER_NS: u64 = 1_000_000_000;

/// tracefs prints microseconds.
const RESOLUTION_NS: u64 = 1000;

/// One run of a trace, in its frame.
struct Run<'r> {
    rows: &'r [Row],
    stretch: &'r Stretch<'r>,
    scale: &'r Scale,
}

impl Run<'_> {
    fn spot(&self, builder: &mut Builder, row: usize) -> Spot {
        (self.scale).spot(&mut builder.frames, self.stretch.rows[row].1)
    }

    fn note(&self, row: usize) -> Note {
        Note {
            part: self.stretch.part,
            line: Some(self.rows[row].line),
            uncertainty_ns: self.scale.uncertainty_ns(self.stretch.rows[row].1),
            ..Note::default()
        }
    }

    /// As [`Self::note`], with who caused the event.
    fn note_with_task(&self, row: usize) -> Note {
        let (task, mut note) = (&self.rows[row].task, self.note(row));
        let ids = [("thread", task.thread), ("cpu", task.cpu)].into_iter();
        note.fields.push(("task", task.name.as_str().into()));
        (note.fields).extend(ids.filter_map(|(key, id)| Some((key, reading(id?).into()))));
        note
    }
}

impl<'a> Builder<'a> {
    pub(super) fn add_ftrace(&mut self, part: &'a Part, account: &'a Account) {
        let (rows, gaps) = rows::read(&part.bytes);
        let cycles = self.shared.joined(account);
        let is_recorded = self.sources.timeline.recording.is_some() && is_on_boottime(&part.bytes);
        let runs_on = |a: &Row, b: &Row| match (a.ns, b.ns) {
            (Some(a), Some(b)) => b.saturating_add(DISORDER_NS) >= a,
            (a, b) => a == b,
        };
        let (mut done, mut gaps) = (0, gaps.iter().peekable());
        let mut first_own = self.frames.list.len();
        for own in rows.chunk_by(runs_on) {
            let mut stretch = stretch(own, &cycles, &part.name, self.draft.part(&part.name));
            stretch.knots = is_recorded.then(|| self.anchored.on_boottime());
            let scale = self.scale(&mut stretch, &mut first_own);
            let run = Run {
                rows: own,
                stretch: &stretch,
                scale: &scale,
            };
            self.add_run(&run);
            let end = done + own.len();
            while let Some(gap) = gaps.next_if(|gap| gap.row < end || end == rows.len()) {
                let row = (gap.row - done).min(own.len() - 1);
                let count = gap.events.map_or("some".into(), |count| count.to_string());
                let note = Note {
                    line: Some(gap.line),
                    ..run.note(row)
                };
                let at = run.spot(self, row);
                self.loss(at, &format!("ftrace lost {count} events"), gap.events, note);
                self.shows_ftrace_loss = true;
            }
            done = end;
        }
    }

    fn add_run(&mut self, run: &Run) {
        let recording = self.sources.timeline.recording.as_ref();
        let mut power = power::Open::default();
        let mut calls = calls::Open::new(run.rows);
        for (at, row) in run.rows.iter().enumerate() {
            match (
                recording.and_then(|it| it.traced(&row.name, &row.fields)),
                row.meaning(),
            ) {
                (Some(Traced::Mark(mark)), _) => {
                    self.traced_marks.insert(mark.boottime_ns);
                    self.add_marker(run, at, &mark.label, mark.window_ns);
                }
                (Some(Traced::Call(function)), _) => calls.enter(run, at, function.into()),
                (Some(Traced::Return(function, status)), _) => {
                    calls.leave(self, run, at, function.into(), status);
                }
                (None, Meaning::Marker) => {
                    let text = row.fields.trim_start_matches("tracing_mark_write:");
                    self.add_marker(run, at, text.trim_start(), 0);
                }
                (None, Meaning::Enter(symbol)) if calls.is_paired(symbol) => {
                    calls.enter(run, at, calls::Probed::of(symbol, row));
                }
                (None, Meaning::Leave(symbol)) if calls.is_paired(symbol) => {
                    calls.leave(self, run, at, calls::Probed::of(symbol, row), None);
                }
                (None, meaning) => {
                    if !power.take(self, run, at, meaning) {
                        self.add_other(run, at);
                    }
                }
            }
        }
        power.finish(self, run);
        calls.finish(self, run);
    }

    /// The same mark was written to the firmware's trace up to `window_ns` earlier.
    fn add_marker(&mut self, run: &Run, row: usize, label: &str, window_ns: u64) {
        let node = self.markers("ftrace", "Writes to ftrace's trace_marker");
        let mut note = run.note_with_task(row);
        note.uncertainty_ns = note.uncertainty_ns.map(|ns| ns.saturating_add(window_ns));
        let at = run.spot(self, row);
        self.draft.instant(node, at, (label, Tone::Landmark), note);
    }

    fn add_other(&mut self, run: &Run, row: usize) {
        let Row { name, fields, .. } = &run.rows[row];
        let about = "ftrace's other events, by name";
        let group = (self.draft).track(MACHINE, Category::Ftrace, "Kernel events", about);
        let about = "One of ftrace's events";
        let node = self.draft.track(group, Category::Ftrace, name, about);
        let mut note = run.note_with_task(row);
        note.fields.push(("text", fields.as_str().into()));
        let at = run.spot(self, row);
        self.draft.instant(node, at, (name, Tone::Plain), note);
    }
}

/// Which end of which step a row is.
fn step(row: &Row) -> Option<(&str, bool)> {
    match (row.name == "suspend_resume").then(|| row.meaning())? {
        Meaning::Step { action, begins, .. } => Some((action, begins)),
        _ => None,
    }
}

/// The side of the sleep that a row must lie on, if it is next to one.
fn side(row: &Row) -> Option<Side> {
    let (action, begins) = step(row)?;
    matches!(
        action,
        "machine_suspend" | "acpi_suspend" | "timekeeping_freeze"
    )
    .then_some(if begins { Side::Suspend } else { Side::Resume })
}

fn stretch<'a>(
    rows: &[Row],
    cycles: &[(&'a KernelCycle, &'a Cycle)],
    subject: &str,
    part: Option<u32>,
) -> Stretch<'a> {
    let is_timed = rows[0].ns.is_some();
    let of = |(row, place): (&Row, i64)| (row.line, row.ns.map_or(place, reading));
    let told = |&(kernel, cycle): &(&'a KernelCycle, &'a Cycle)| {
        let first = rows.partition_point(|row| row.line < kernel.first_line);
        let end = rows.partition_point(|row| row.line <= kernel.last_line);
        let own = first..=end.checked_sub(1).filter(|&last| last >= first)?;
        let is =
            |wanted: (&'static str, bool)| move |&row: &usize| step(&rows[row]) == Some(wanted);
        // With several wakes, the sleep lasts until the last.
        let first_sleep = around_sleep(&own, |row| side(&rows[row]));
        let is_up = |&row: &usize| side(&rows[row]) == Some(Side::Resume);
        let last_wake = own.clone().rfind(is_up).unwrap_or(*first_sleep.end());
        Some(Told {
            cycle,
            kernel,
            down: own.clone().find(is(("machine_suspend", true))),
            up: own.clone().rfind(is(("machine_suspend", false))),
            around_sleep: *first_sleep.start()..=last_wake,
            wakes: (own
                .clone()
                .filter(is(("timekeeping_freeze", false)))
                .map(|row| (row, None)))
            .collect(),
            ties: ["suspend_enter", "thaw_processes"].map(|it| own.clone().find(is((it, true)))),
            rows: own,
        })
    };
    let hint = |row: &Row| Some((reading(row.ns?), side(row)?));
    let later = &cycles[cycles.partition_point(|it| it.0.last_line < rows[0].line)..];
    let begun = |it: &&(&KernelCycle, _)| it.0.first_line <= rows[rows.len() - 1].line;
    let ground = if is_timed {
        Ground::KernelStamps
    } else {
        Ground::Order
    };
    Stretch {
        kind: Kind::Ftrace,
        part,
        own: Frame {
            uncertainty_ns: is_timed.then_some(RESOLUTION_NS),
            ..Frame::new(ground, subject)
        },
        clock: is_timed.then_some(Clock::Kernel),
        base_us: 0,
        rows: rows.iter().zip(0..).map(of).collect(),
        hints: rows.iter().filter_map(hint).collect(),
        told: later.iter().take_while(begun).filter_map(told).collect(),
        knots: None,
    }
}
