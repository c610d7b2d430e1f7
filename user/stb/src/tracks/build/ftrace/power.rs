// SPDX-License-Identifier: MIT OR Apache-2.0

//! Pairs the starts and the ends of the kernel's phases and of devices' callbacks.

use std::collections::HashMap;

use super::{side, Run};
use crate::kernel::ftrace::meaning::Meaning;
use crate::kernel::{Callback, Phase};
use crate::tracks::build::stamped::Told;
use crate::tracks::build::work::{Call, Step, Work};
use crate::tracks::build::Builder;
use crate::tracks::event::Lasted;

struct Running<'r> {
    row: usize,
    callback: Callback,
    parent: &'r str,
    what: &'r str,
}

/// What has begun and not ended.
#[derive(Default)]
pub struct Open<'r> {
    /// Each action's row and value.
    steps: HashMap<&'r str, (usize, i64)>,
    phase: Option<Phase>,
    /// By thread and device.
    callbacks: HashMap<(Option<u64>, String), Running<'r>>,
}

impl<'r> Open<'r> {
    /// Returns whether the row became part of a span.
    pub fn take(&mut self, builder: &mut Builder, run: &Run, row: usize, is: Meaning<'r>) -> bool {
        let thread = run.rows[row].task.thread;
        match is {
            Meaning::Step {
                action,
                value,
                begins,
            } => {
                let phase = Phase::from_name(action).filter(|phase| phase.calls_devices());
                self.phase = phase.filter(|_| begins);
                let (begun, end) = match begins {
                    true => (self.steps.insert(action, (row, value)), None),
                    false => (self.steps.remove(action), Some(row)),
                };
                if let Some(begun) = begun {
                    add_step(builder, run, action, begun, end);
                }
                begins || begun.is_some()
            }
            Meaning::CallbackStart {
                mut callback,
                parent,
                what,
            } => {
                callback.phase = self.phase.or(callback.phase);
                let key = (thread, callback.device.clone());
                let running = Running {
                    row,
                    callback,
                    parent,
                    what,
                };
                if let Some(lost) = self.callbacks.insert(key, running) {
                    add_callback(builder, run, lost, None);
                }
                true
            }
            Meaning::CallbackEnd(Callback { device, error, .. }) => {
                let running = self.callbacks.remove(&(thread, device));
                let added = running.map(|mut running| {
                    running.callback.error = error;
                    add_callback(builder, run, running, Some(row));
                });
                added.is_some()
            }
            _ => false,
        }
    }

    pub fn finish(self, builder: &mut Builder, run: &Run) {
        let mut steps: Vec<_> = self.steps.into_iter().collect();
        steps.sort_by_key(|&(_, begun)| begun);
        for (action, begun) in steps {
            add_step(builder, run, action, begun, None);
        }
        let mut callbacks: Vec<_> = self.callbacks.into_values().collect();
        callbacks.sort_by_key(|running| running.row);
        for running in callbacks {
            add_callback(builder, run, running, None);
        }
    }
}

/// Without an end, it is drawn to the end of its cycle.
fn work(builder: &mut Builder, run: &Run, start: usize, end: Option<usize>) -> Work {
    let told = &run.stretch.told;
    let next = told.get(told.partition_point(|it| *it.rows.end() < start));
    let told: Option<&Told> = next.filter(|it| it.rows.contains(&start));
    let last = end.or(told.map(|it| *it.rows.end())).unwrap_or(start);
    let mut note = run.note(start);
    note.cycle = told.map(|told| told.cycle.id);
    let reading = |row: usize| run.stretch.rows[row].1;
    let ns = reading(last).abs_diff(reading(start));
    note.lasted = match end {
        None => Lasted::Unknown,
        // The trace's own clock is the best measure of anything but the sleep.
        Some(_) if run.stretch.clock.is_some() && side(&run.rows[start]).is_none() => {
            Lasted::Stated(ns)
        }
        Some(_) => Lasted::AsShown,
    };
    Work {
        at: [start, last].map(|row| run.spot(builder, row)),
        ns,
        kind: run.stretch.kind,
        frame: run.scale.frame,
        note,
    }
}

fn add_step(builder: &mut Builder, run: &Run, name: &str, begun: (usize, i64), end: Option<usize>) {
    let mut work = work(builder, run, begun.0, end);
    work.note.fields.push(("value", begun.1.into()));
    let name = name.to_owned();
    builder.steps.push(Step { name, work });
}

fn add_callback(builder: &mut Builder, run: &Run, running: Running, end: Option<usize>) {
    let mut work = work(builder, run, running.row, end);
    work.note.fields.push(("callback", running.what.into()));
    builder.calls.push(Call {
        callback: running.callback,
        parent: Some(running.parent.to_owned()),
        work,
    });
}
