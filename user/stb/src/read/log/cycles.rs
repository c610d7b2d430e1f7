// SPDX-License-Identifier: MIT OR Apache-2.0

//! Groups a log's messages into cycles.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::mem::take;
use std::{rc::Rc, sync::Arc};

use super::draft::Draft;
use super::event::Event;
use super::matcher::Meaning;
use super::order::{Order, Piece, NO_PIECE};
use super::{event::is_newest_first, reader::PASTE_LINES, Line};
use crate::knowledge::patterns::Stage;
use crate::model::stamp::SECOND;
use crate::model::{Account, Cycle, Stamp, StampClock};

/// So many events show which way a log runs, and hold any pstore dump.
const SAMPLE: usize = 4096;

/// CPUs' stamps can be slightly out of order. Further back than this is another boot.
const DISORDER_US: u64 = 5 * SECOND;

/// Without stamps, a line is late for a cycle only this near its exit.
const LATE_LINES: u64 = 20;

enum Step {
    Event(Event),
    /// The kernel's stamp on any other line of a paste.
    Uptime(u64),
    Boot,
}

/// Finds the sleep cycles in a log. Its memory grows with the cycles, not with the log.
pub(super) struct LogCycles {
    newest_first: Option<bool>,
    /// The first steps, each with a key that puts pstore's parts in order.
    sample: Vec<(Piece, Step)>,
    pieces: Vec<(u64, Piece)>,
    forward: Run,
    /// With the newest first: the steps since the last entry, and a run for each entry.
    backward: Vec<Step>,
    runs: Vec<(Vec<Cycle>, u32)>,
}

impl LogCycles {
    pub fn new(part: Arc<str>, keeps_key_lines: bool) -> Self {
        Self {
            newest_first: None,
            sample: Vec::new(),
            pieces: Vec::new(),
            forward: Run::new(part, keeps_key_lines),
            backward: Vec::new(),
            runs: Vec::new(),
        }
    }

    /// Returns whether the line marks a stage of a cycle, or a boot.
    pub fn push_line(&mut self, line: &Line, meaning: Option<&Rc<Meaning>>) -> bool {
        let Some(event) = meaning.and_then(|meaning| Event::of(line, meaning)) else {
            // pstore's dumps overlap, and a filter chooses the later lines of a long log.
            let is_timely = self.pieces.is_empty() && line.number <= PASTE_LINES;
            let us = (is_timely && line.from_kernel).then(|| uptime(line.stamp));
            if let Some(us) = us.flatten() {
                self.push(Step::Uptime(us));
            }
            return false;
        };
        let pattern = event.pattern;
        self.push(if pattern.boot {
            Step::Boot
        } else {
            Step::Event(event)
        });
        pattern.boot || pattern.stage.is_some()
    }

    pub fn push_boot(&mut self) {
        self.push(Step::Boot);
    }

    pub fn push_pstore_part(&mut self, line: u64, dump: u32, part: u32) {
        if self.pieces.len() < SAMPLE {
            self.pieces.push((line, (dump, Reverse(part))));
        }
    }

    fn push(&mut self, step: Step) {
        if self.newest_first.is_some() {
            return self.route(step);
        }
        let key = self.pieces.last().map_or(NO_PIECE, |&(_, piece)| piece);
        self.sample.push((key, step));
        if self.sample.len() == SAMPLE {
            self.settle_order();
        }
    }

    /// The cycles, oldest first, and how to put other lines of the same log in order.
    pub fn finish(mut self) -> (Vec<Cycle>, Order) {
        self.settle_order();
        self.turn_backward();
        let (mut cycles, mut boots) = self.forward.finish();
        for (run, run_boots) in self.runs.into_iter().rev() {
            for mut cycle in run {
                cycle.timing.boot += boots;
                account(&mut cycle).timing.boot += boots;
                cycles.push(cycle);
            }
            boots += run_boots;
        }
        let order = Order {
            newest_first: self.newest_first == Some(true),
            pieces: self.pieces,
        };
        (cycles, order)
    }

    fn settle_order(&mut self) {
        let mut sample = take(&mut self.sample);
        sample.sort_by_key(|&(key, _)| key);
        // A panic's dump repeats the end of the oops's.
        let mut seen = HashSet::new();
        sample.retain(|(piece, step)| match step {
            Step::Event(event) if *piece != NO_PIECE => {
                let stamp = event.stamp;
                stamp.is_none_or(|stamp| seen.insert((stamp.us, event.text().clone())))
            }
            _ => true,
        });
        let events = sample.iter().filter_map(|(_, step)| match step {
            Step::Event(event) => Some(event),
            Step::Uptime(_) | Step::Boot => None,
        });
        self.newest_first.get_or_insert(is_newest_first(events));
        for (_, step) in sample {
            self.route(step);
        }
    }

    fn route(&mut self, step: Step) {
        if self.newest_first != Some(true) {
            return self.forward.push(step);
        }
        let is_entry = matches!(&step, Step::Event(e) if e.pattern.stage == Some(Stage::Entry));
        self.backward.push(step);
        if is_entry {
            self.turn_backward();
        }
    }

    fn turn_backward(&mut self) {
        let mut run = Run::new(self.forward.part.clone(), self.forward.keeps_key_lines);
        self.backward.drain(..).rev().for_each(|s| run.push(s));
        self.runs.push(run.finish());
    }
}

fn account(cycle: &mut Cycle) -> &mut Account {
    let account = cycle.sources[0].account.as_mut();
    account.expect("a log is the one source of its cycles")
}

fn uptime(stamp: Option<Stamp>) -> Option<u64> {
    let is_uptime =
        |s: &Stamp| matches!(s.clock, StampClock::Kernel | StampClock::JournalMonotonic);
    stamp.filter(is_uptime).map(|stamp| stamp.us)
}

/// Steps in the order of time.
struct Run {
    part: Arc<str>,
    keeps_key_lines: bool,
    cycles: Vec<Cycle>,
    open: Option<Draft>,
    /// The first cycle that only hints show.
    hinted: Option<Cycle>,
    boot: u32,
    /// The kernel's stamp on the last event.
    uptime_us: Option<u64>,
    /// A line since then has had an earlier stamp: a new boot, or an excerpt out of order.
    has_fallen: bool,
}

impl Run {
    fn new(part: Arc<str>, keeps_key_lines: bool) -> Self {
        Self {
            part,
            keeps_key_lines,
            cycles: Vec::new(),
            open: None,
            hinted: None,
            boot: 0,
            uptime_us: None,
            has_fallen: false,
        }
    }

    fn push(&mut self, step: Step) {
        let fell = |run: &Self, now: u64| {
            let last = run.uptime_us;
            last.is_some_and(|us| us.saturating_sub(now) > DISORDER_US)
        };
        let is_under_way = self.open.as_ref().is_some_and(Draft::is_under_way);
        let event = match step {
            Step::Event(event) => event,
            Step::Uptime(now) => return self.has_fallen |= is_under_way && fell(self, now),
            Step::Boot => return self.cross_boot(true),
        };
        let now = uptime(event.stamp);
        let goes_on = || self.open.as_ref().is_some_and(|it| it.goes_on_with(&event));
        if self.has_fallen && !(now >= self.uptime_us && goes_on()) {
            self.cross_boot(true);
        }
        self.has_fallen = false;
        if let Some(now) = now.filter(|&now| fell(self, now)) {
            // After an excerpt from the middle of a cycle, only a boot's first moments prove
            // that it came next.
            self.cross_boot(is_under_way || now < DISORDER_US);
        }
        self.uptime_us = now;
        if self
            .open
            .as_mut()
            .is_some_and(|it| it.take_late_sync(&event))
        {
            return;
        }
        if self.open.as_ref().is_some_and(|d| d.ends_before(&event)) {
            self.close(false);
        }
        self.decide_late(&event);
        let begin = || Draft::new(&self.part, self.boot, self.keeps_key_lines, &event);
        self.open.get_or_insert_with(begin).push(&event);
    }

    /// Gives the cycle that has just ended an outcome that shows only now.
    fn decide_late(&mut self, event: &Event) -> Option<()> {
        let (seconds, outcome) = event.pattern.late.zip(event.says().outcome)?;
        let next_began = self.open.as_ref().is_some_and(|d| d.proven || d.is_asked());
        let cycle = self.cycles.last_mut().filter(|_| !next_began)?;
        let timing = cycle.timing;
        let stamps = timing.end.zip(event.stamp);
        let is_near = match stamps.filter(|(a, b)| a.clock == b.clock) {
            Some((end, now)) => end.us.abs_diff(now.us) <= seconds * SECOND,
            None => account(cycle).last_line.abs_diff(event.line) <= LATE_LINES,
        };
        (is_near && timing.exited && timing.boot == self.boot && outcome < cycle.outcome).then(
            || {
                cycle.outcome = outcome;
                let proof = &mut account(cycle).proof;
                (proof.decisive, proof.is_decided_late) = (Some(event.cite(&self.part)), true);
            },
        )
    }

    fn cross_boot(&mut self, came_next: bool) {
        self.close(came_next);
        self.boot += 1;
        (self.uptime_us, self.has_fallen) = (None, false);
    }

    fn close(&mut self, by_boot: bool) {
        match self.open.take().filter(|it| !it.is_failed_restore()) {
            Some(draft) if draft.proven || (by_boot && draft.is_asked()) => {
                self.cycles.push(draft.finish(by_boot))
            }
            Some(draft) if (draft.hinted || draft.is_asked()) && self.hinted.is_none() => {
                self.hinted = Some(draft.finish(by_boot));
            }
            _ => {}
        }
    }

    /// The cycles, and the number of boots that were crossed.
    fn finish(mut self) -> (Vec<Cycle>, u32) {
        if self.has_fallen {
            self.cross_boot(true);
        }
        self.close(false);
        if self.cycles.is_empty() && self.boot == 0 {
            self.cycles.extend(self.hinted);
        }
        (self.cycles, self.boot)
    }
}
