// SPDX-License-Identifier: MIT OR Apache-2.0

//! Notes where a cycle's turns, phases and callbacks lie in a log.

use super::event::Event;
use crate::{
    knowledge::patterns::{Notice, Stage},
    model::{Callback, KeyLines, Length, Measure, Phase, Side, Task, Unfinished, Work},
};

/// The mark of the message that `thaw_processes` prints first.
const THAW: &str = "OOM killer enabled";

#[derive(Default)]
pub(super) struct KeyLinesDraft {
    key_lines: KeyLines,
    /// The last line that shows a side of the sleep, other than a callback's.
    since: Option<u64>,
    /// For each callback, the line that calls it, and the one at which it returns.
    calls: Vec<(Option<Unfinished>, u64)>,
}

impl KeyLinesDraft {
    /// `called` is the call that the event returns from.
    pub fn push(&mut self, event: &Event, called: Option<Unfinished>) {
        let (line, pattern, says) = (event.line, event.pattern, event.says());
        let key_lines = &mut self.key_lines;
        if pattern.stage == Some(Stage::Entry) {
            key_lines.ties[0].get_or_insert(line);
        } else if pattern.mark == THAW {
            key_lines.ties[1].get_or_insert(line);
        }
        let asleep_us = says.us.filter(|_| pattern.states == Some(Measure::Asleep));
        key_lines.wakes.extend(asleep_us.map(|us| (line, Some(us))));

        let of_callback = says.callback.as_ref().and_then(|it| it.phase);
        let edge = pattern.edge.or(of_callback.map(Phase::side));
        let is_up = pattern.stage >= Some(Stage::Up);
        let tells_of_wake = asleep_us.is_some()
            || matches!(
                pattern.notice,
                Some(Notice::Absorbed | Notice::Woke | Notice::Irq)
            );
        let side = match pattern.stage {
            _ if is_up || tells_of_wake => Some(Side::Resume),
            Some(Stage::Entry | Stage::Freeze | Stage::Down) => Some(Side::Suspend),
            _ => edge,
        };
        key_lines.sides.extend(side.map(|side| (line, side)));
        // A wake that the kernel absorbs does not end the sleep.
        if let Some(side) = edge.or(side.filter(|_| is_up || !tells_of_wake)) {
            key_lines.pass(line, side);
        }

        let since = *self.since.get_or_insert(line);
        let stated = pattern.states.and_then(Measure::phase).zip(says.us);
        if let Some((phase, us @ 1..)) = stated {
            let includes = pattern.includes;
            key_lines.work.push(Work {
                task: Task::Phase { phase, includes },
                lines: [since, line],
                length: if pattern.ahead {
                    Length::BeginsFor(us)
                } else {
                    Length::EndsAfter(us)
                },
            });
        }
        if says.callback.is_some() {
            self.calls.push((called, line));
        } else if side.is_some() {
            self.since = Some(line);
        }
    }

    /// Notes a duration that the stamps on two lines have given.
    pub fn measured(&mut self, measure: Measure, lines: [u64; 2]) {
        self.key_lines.has_true_stamps = true;
        self.key_lines
            .work
            .extend(measure.phase().map(|phase| Work {
                task: Task::Phase {
                    phase,
                    includes: None,
                },
                lines,
                length: Length::Stamps,
            }));
    }

    /// `callbacks` are in the order of their lines. `stuck` are those that the cycle ends in.
    pub fn finish(self, callbacks: &[Callback], stuck: &[Unfinished], last_line: u64) -> KeyLines {
        let mut key_lines = self.key_lines;
        drop_figures_for_two_phases(&mut key_lines.work);
        for (callback, (called, line)) in callbacks.iter().zip(self.calls) {
            key_lines.work.push(Work {
                lines: [
                    called.as_ref().map_or(line, |it| it.citation.number()),
                    line,
                ],
                task: Task::Callback {
                    callback: callback.clone(),
                    parent: called.and_then(|it| it.parent),
                    what: None,
                },
                length: Length::EndsAfter(callback.us),
            });
        }
        key_lines.work.extend(stuck.iter().map(|call| Work {
            task: Task::Callback {
                callback: Callback::new(&call.device, None),
                parent: call.parent.clone(),
                what: None,
            },
            lines: [call.citation.number(), last_line],
            length: Length::Unfinished,
        }));
        key_lines
    }
}

/// Keeps such a figure only where nothing else shows its main phase.
fn drop_figures_for_two_phases(work: &mut Vec<Work>) {
    let phases = |work: &Work| match work.task {
        Task::Phase { phase, includes } => Some((phase, includes.is_some())),
        _ => None,
    };
    let alone = work.iter().filter_map(phases).filter(|(_, is_two)| !is_two);
    let mut shown: std::collections::HashSet<_> = alone.map(|(phase, _)| phase).collect();
    work.retain(|work| phases(work).is_none_or(|(phase, is_two)| !is_two || shown.insert(phase)));
}
