// SPDX-License-Identifier: MIT OR Apache-2.0

//! Pairs the starts and the ends of the kernel's actions and of devices' callbacks.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::row::{spans_sleep, Meaning, Row, Step};
use crate::model::{Callback, Length, Phase, Task, Work};

/// An end is matched no further down a thread's stack, so that lost ones cannot make this quadratic.
const MAX_DEPTH: usize = 256;

struct Running {
    line: u64,
    ns: Option<u64>,
    /// The device's place in [`Pairs::devices`].
    device: usize,
    phase: Option<Phase>,
    /// Its parent and what is called, if the work is kept.
    details: Option<(Arc<str>, Arc<str>)>,
}

#[derive(Default)]
pub(super) struct Pairs {
    /// `None` if nobody will draw it.
    pub work: Option<Vec<Work>>,
    /// The line and the value of each action that has begun.
    actions: FxHashMap<Box<str>, (u64, i64)>,
    /// The phase that is under way.
    phase: Option<Phase>,
    /// By thread. Asynchronous callbacks overlap, but a thread runs one at a time.
    running: FxHashMap<Option<u64>, Vec<Running>>,
    /// Each `driver device`, parsed once.
    devices: Vec<Callback>,
    device_places: FxHashMap<Box<str>, usize>,
}

/// What became of an event.
#[derive(Default)]
pub(super) struct Paired {
    /// It is one end of a piece of work.
    pub is_work: bool,
    /// The callback that it starts or ends.
    pub callback: Option<Callback>,
}

impl Pairs {
    pub fn push(&mut self, line: u64, row: &Row, meaning: &Meaning) -> Paired {
        let callback = match *meaning {
            Meaning::Action {
                name,
                step,
                value,
                begins,
            } => {
                match step {
                    Some(Step::Phase(phase)) if begins => self.phase = Some(phase),
                    Some(Step::Phase(phase)) if self.phase != Some(phase) => {}
                    Some(Step::Phase(_) | Step::Machine) => self.phase = None,
                    _ => {}
                }
                return Paired {
                    is_work: self.action(line, name, value, begins),
                    callback: None,
                };
            }
            Meaning::CallbackStart { who, parent, what } => {
                let running = Running {
                    line,
                    ns: row.ns,
                    device: self.device(who),
                    phase: self.phase.or_else(|| Phase::of_callback(what)),
                    details: self.work.is_some().then(|| (parent.into(), what.into())),
                };
                let callback = self.callback(&running);
                self.running
                    .entry(row.task().thread)
                    .or_default()
                    .push(running);
                Some(callback)
            }
            Meaning::CallbackEnd { who, error } => self.end_callback(line, row, who, error),
            Meaning::LastCall | Meaning::ResumeComplete => None,
        };
        Paired {
            is_work: callback.is_some(),
            callback,
        }
    }

    /// Gives up on all that has not ended, at the end of a cycle or of the trace.
    pub fn abandon(&mut self) {
        self.phase = None;
        let mut actions: Vec<_> = self.actions.drain().collect();
        actions.sort_by_key(|&(_, begun)| begun);
        for (name, (line, value)) in actions {
            self.keep(Task::Action { name, value }, [line; 2], Length::Unfinished);
        }
        let mut running: Vec<_> = self.running.drain().flat_map(|(_, stack)| stack).collect();
        running.sort_by_key(|running| running.line);
        for running in running {
            let (callback, lines) = (self.callback(&running), [running.line; 2]);
            self.keep_callback(&callback, running, lines, Length::Unfinished);
        }
    }

    /// Returns whether it is one end of a piece of work.
    fn action(&mut self, line: u64, name: &str, value: i64, begins: bool) -> bool {
        let begun = self.actions.remove_entry(name);
        if begins {
            self.actions.insert(name.into(), (line, value));
        }
        let Some((name, (start, value))) = begun else {
            return begins;
        };
        let (lines, length) = if begins {
            ([start; 2], Length::Unfinished)
        } else if spans_sleep(&name) {
            ([start, line], Length::StampsAcrossSleep)
        } else {
            ([start, line], Length::Stamps)
        };
        self.keep(Task::Action { name, value }, lines, length);
        true
    }

    fn end_callback(&mut self, line: u64, row: &Row, who: &str, error: i32) -> Option<Callback> {
        let device = *self.device_places.get(who)?;
        let stack = self.running.get_mut(&row.task().thread)?;
        let mut innermost = stack.iter().rev().take(MAX_DEPTH);
        let depth = innermost.position(|running| running.device == device)?;
        let running = stack.remove(stack.len() - 1 - depth);
        let us = |ns: Option<u64>| ns.unwrap_or(0) / 1000;
        let callback = Callback {
            us: us(row.ns).saturating_sub(us(running.ns)),
            error,
            ..self.callback(&running)
        };
        let lines = [running.line, line];
        self.keep_callback(&callback, running, lines, Length::Stamps);
        Some(callback)
    }

    fn device(&mut self, who: &str) -> usize {
        self.device_places.get(who).copied().unwrap_or_else(|| {
            self.device_places.insert(who.into(), self.devices.len());
            self.devices.push(Callback::new(who, None));
            self.devices.len() - 1
        })
    }

    fn callback(&self, running: &Running) -> Callback {
        Callback {
            phase: running.phase,
            ..self.devices[running.device].clone()
        }
    }

    fn keep_callback(
        &mut self,
        callback: &Callback,
        running: Running,
        lines: [u64; 2],
        length: Length,
    ) {
        let Some((parent, what)) = running.details else {
            return;
        };
        let task = Task::Callback {
            callback: callback.clone(),
            parent: Some(parent),
            what: Some(what),
        };
        self.keep(task, lines, length);
    }

    fn keep(&mut self, task: Task, lines: [u64; 2], length: Length) {
        if let Some(work) = &mut self.work {
            work.push(Work {
                task,
                lines,
                length,
            });
        }
    }
}
