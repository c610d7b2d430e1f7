// SPDX-License-Identifier: MIT OR Apache-2.0

//! Measures one cycle from its messages.

use std::sync::Arc;

use super::event::Event;
use super::key_lines::KeyLinesDraft;
use super::outcome::OutcomeDraft;
use crate::knowledge::patterns::{Pattern, Stage, TABLE};
use crate::model::{
    Account, Basis, Callback, Cycle, CycleKind, Duration, Measure, Outcome, Phase, Point, Side,
    Stamp, StampClock, Timing,
};
use crate::Kind;

const SYNC: &str = "Filesystems sync";
/// Freezing tasks and suspending devices takes longer than this, on any machine.
const MIN_CYCLE_US: u64 = 20_000;

/// A message that durations are measured from or to.
#[derive(Clone, Copy)]
struct Mark {
    name: &'static str,
    line: u64,
    stamp: Option<Stamp>,
    /// How long before its line the moment was.
    earlier_us: u64,
    exact: bool,
}

pub(super) struct Draft {
    part: Arc<str>,
    cycle: Cycle,
    /// The state that was asked for.
    kind: Option<CycleKind>,
    lines: [u64; 2],
    key_lines: Option<KeyLinesDraft>,
    stage: Stage,
    /// Some line is printed only in a sleep.
    pub proven: bool,
    /// Some line is seldom printed outside one.
    pub hinted: bool,
    outcome: OutcomeDraft,
    /// The messages that a cycle prints once, and this one has.
    seen: Vec<&'static Pattern>,
    /// The last of each mark.
    marks: Vec<Mark>,
    entry: Option<Mark>,
    /// The last moment before the sleep, and the first after it. What lies between
    /// them is never latency.
    down: Option<Mark>,
    up: Option<Mark>,
    /// A message, not just a callback's name, has shown the way up.
    woke: bool,
    /// Figures that cover two phases.
    pairs: Vec<(&'static Pattern, u64)>,
    /// How many callbacks have had their phase confirmed by the message that ends it.
    placed: usize,
}

impl Draft {
    pub fn new(part: &Arc<str>, boot: u32, keeps_key_lines: bool, first: &Event) -> Self {
        let timing = Timing {
            boot,
            start: first.stamp,
            from_log: true,
            ..Timing::default()
        };
        Self {
            part: part.clone(),
            cycle: Cycle {
                timing,
                ..Cycle::default()
            },
            kind: None,
            lines: [first.line, 0],
            key_lines: keeps_key_lines.then(KeyLinesDraft::default),
            stage: Stage::Entry,
            proven: false,
            hinted: false,
            outcome: OutcomeDraft::default(),
            seen: Vec::new(),
            marks: Vec::with_capacity(16),
            entry: None,
            down: None,
            up: None,
            woke: false,
            pairs: Vec::new(),
            placed: 0,
        }
    }

    /// Whether `event` belongs to a later cycle, whose entry may have been cut.
    pub fn ends_before(&self, event: &Event) -> bool {
        let Some(stage) = event.pattern.stage else {
            // A tool may name the wake above the lines that it quotes.
            let is_heading =
                self.stage == Stage::After && !self.cycle.timing.exited && !self.outcome.reported;
            return self.stage >= Stage::Exit && !is_heading;
        };
        let has_turned = || self.mark("Some devices failed").is_some();
        match self.stage {
            _ if stage == Stage::Entry => true,
            _ if self
                .seen
                .iter()
                .any(|&seen| std::ptr::eq(seen, event.pattern)) =>
            {
                true
            }
            _ if stage == Stage::Down && event.says().outcome.is_some() && has_turned() => true,
            Stage::Exit => stage != Stage::After,
            // amd_s2idle also reports on cycles whose messages it did not keep.
            Stage::After => stage != Stage::After || self.outcome.reported,
            Stage::Thaw => stage < Stage::Up,
            // Hibernation goes down and up more than once.
            _ if self.kind == Some(CycleKind::Hibernate) => false,
            Stage::Up if !self.proven => stage < Stage::Up,
            Stage::Down | Stage::Asleep | Stage::Up => stage == Stage::Freeze,
            Stage::Entry | Stage::Freeze => false,
        }
    }

    /// Whether it has its entry, and tasks have not run since.
    pub fn is_under_way(&self) -> bool {
        self.cycle.timing.entered && self.stage < Stage::Thaw
    }

    /// Whether systemd's request is all that shows of it.
    pub fn is_asked(&self) -> bool {
        self.outcome.asked
    }

    /// Whether it is a boot's failed attempt to restore a hibernation. That freezes tasks and
    /// devices too, but it is the end of the hibernation and no new sleep.
    pub fn is_failed_restore(&self) -> bool {
        self.outcome.lost_image && !self.cycle.timing.entered && !self.cycle.timing.exited
    }

    /// Whether it may be on its way up.
    fn is_rising(&self) -> bool {
        self.stage >= Stage::Up || self.up.is_some() || !self.proven
    }

    /// Whether `exit` comes too soon after the entry or the sync for any device to have slept.
    fn has_just_begun(&self, exit: &Event) -> bool {
        let start = self.entry.map(|entry| self.mark(SYNC).unwrap_or(entry));
        let start = start.and_then(|it| it.stamp).filter(|it| it.is_kernels());
        let us = start.zip(exit.stamp).and_then(|(from, to)| to.since(from));
        !self.cycle.timing.has_frozen && us.is_some_and(|us| us < MIN_CYCLE_US)
    }

    /// Takes the line of a sync that went on after the exit, and says whether it was one. A wake
    /// during the sync ends the sleep at once.
    pub fn take_late_sync(&mut self, event: &Event) -> bool {
        let is_bare = self.cycle.timing.is_bare();
        let is_late = is_bare && event.pattern.mark == SYNC && self.mark(SYNC).is_none();
        if is_late {
            self.outcome.abort(&event.cite(&self.part));
        }
        is_late
    }

    /// Whether `event` shows it on its way up.
    pub fn goes_on_with(&self, event: &Event) -> bool {
        event.pattern.stage >= Some(Stage::Up) && !self.ends_before(event)
    }

    pub fn push(&mut self, event: &Event) {
        let (pattern, says) = (event.pattern, event.says());
        let mark = Mark {
            name: &pattern.mark,
            line: event.line,
            stamp: event.stamp,
            earlier_us: 0,
            exact: pattern.exact,
        };
        self.stage = self.stage.max(pattern.stage.unwrap_or(Stage::Entry));
        self.kind = self.kind.or(pattern.kind);
        self.hinted |= pattern.hint;
        self.seen.extend(pattern.once.then_some(pattern));
        let is_rising = self.is_rising();
        let called = self.outcome.push(&self.part, event, is_rising);
        if pattern.stage == Some(Stage::Exit) && self.has_just_begun(event) {
            self.outcome.abort(&event.cite(&self.part));
        }
        self.cycle.timing.has_frozen |= matches!(
            pattern.stage,
            Some(Stage::Freeze | Stage::Down | Stage::Asleep | Stage::Up | Stage::Thaw)
        ) && mark.name != SYNC;
        let timing = &mut self.cycle.timing;
        if pattern.stage != Some(Stage::After) {
            self.proven |= !pattern.weak && pattern.stage.is_some();
            (self.lines[1], timing.end) = (event.line, event.stamp);
            if let Some(key_lines) = &mut self.key_lines {
                key_lines.push(event, called);
            }
        }
        timing.exited |= pattern.stage == Some(Stage::Exit);
        if pattern.stage == Some(Stage::Entry) {
            (timing.entered, self.entry) = (true, Some(mark));
        }
        if !mark.name.is_empty() {
            self.marks.retain(|known| known.name != mark.name);
            self.marks.push(mark);
        }
        if let Some(side) = pattern.edge {
            self.reach_edge(side, mark, says.us.unwrap_or(0));
            self.woke |= side == Side::Resume;
        }
        let durations = &mut self.cycle.durations;
        match pattern.states.zip(says.us) {
            Some((_, us)) if pattern.includes.is_some() => self.pairs.push((pattern, us)),
            Some((stated, _)) if self.stage == Stage::After && durations.get(stated).is_some() => {}
            Some((stated, us)) => {
                durations.add(stated, us, Basis::Log);
                self.place_callbacks(stated.phase().filter(|phase| phase.calls_devices()));
            }
            None => {}
        }
        if let Some(callback) = &says.callback {
            self.push_callback(callback.clone(), mark);
        }
    }

    /// `took` is the length of the work that ended at `mark`.
    fn reach_edge(&mut self, side: Side, mut mark: Mark, took: u64) {
        match side {
            Side::Suspend => {
                self.up = None;
                if !self.woke {
                    self.down = Some(mark);
                }
            }
            Side::Resume => {
                if let Some(stamp) = &mut mark.stamp {
                    mark.earlier_us = took.min(stamp.us);
                    stamp.us -= mark.earlier_us;
                }
                self.up.get_or_insert(mark);
            }
        }
    }

    fn push_callback(&mut self, mut callback: Callback, mark: Mark) {
        let side = callback.phase.map(Phase::side);
        self.proven |= side.is_some();
        match side {
            Some(Side::Suspend) if self.woke => {}
            Some(side) => self.reach_edge(side, mark, callback.us),
            None => callback.phase = self.cycle.devices.last().and_then(|last| last.phase),
        }
        self.cycle.devices.push(callback);
    }

    fn place_callbacks(&mut self, ended: Option<Phase>) {
        let Some(ended) = ended else { return };
        for callback in &mut self.cycle.devices[self.placed..] {
            // If the line that ends a phase was cut, its callbacks keep the side that they name.
            if callback.phase.is_none_or(|p| p.side() == ended.side()) {
                callback.phase = Some(ended);
            }
        }
        self.placed = self.cycle.devices.len();
    }

    pub fn finish(mut self, by_boot: bool) -> Cycle {
        let ending = if self.stage >= Stage::Thaw {
            Outcome::Resumed
        } else if by_boot {
            Outcome::NeverResumed
        } else {
            Outcome::Incomplete
        };
        let is_rising = self.is_rising();
        let (outcome, proof, wake) = std::mem::take(&mut self.outcome).finish(ending, is_rising);
        (self.cycle.outcome, self.cycle.is_dry_run) = (outcome, proof.dry_run.is_some());
        self.split_pairs();
        if self.has_kernel_stamps() {
            self.measure_by_stamps();
        } else {
            self.measure_by_dates();
        }
        // A figure of 0.000 s says only that the time was too short to print.
        self.cycle.durations.0.retain(|it| it.length.us > Some(0.0));

        let (timing, [first_line, last_line]) = (self.cycle.timing, self.lines);
        // In a cycle that went on, a missing return is only a missing line.
        let stuck = if timing.exited {
            &[][..]
        } else {
            &proof.unfinished
        };
        let key_lines = self.key_lines.map(|key_lines| {
            let mut key_lines = key_lines.finish(&self.cycle.devices, stuck, last_line);
            [key_lines.down, key_lines.up] = [self.down, self.up].map(|mark| Some(mark?.line));
            Box::new(key_lines)
        });
        let account = Account {
            first_line,
            last_line,
            timing,
            proof,
            wake,
            key_lines,
        };
        self.cycle
            .with_account(self.part, Kind::KernelLog, self.kind, account)
    }

    /// Gives a figure for two phases to the lesser if the main one is known, else to the main one.
    fn split_pairs(&mut self) {
        let durations = &mut self.cycle.durations;
        for &(pattern, us) in &self.pairs {
            let Some((main, lesser)) = pattern.states.zip(pattern.includes) else {
                continue;
            };
            match durations.get(main) {
                None => durations.add(main, us, Basis::LogTwoPhases),
                Some(known) if known.basis == Basis::Log && durations.get(lesser).is_none() => {
                    let rest = us.saturating_sub(known.us.unwrap_or(0.0) as u64);
                    durations.add(lesser, rest, Basis::Log);
                }
                Some(_) => {}
            }
        }
    }

    fn measure_by_dates(&mut self) {
        let is_dated = |mark: &Mark| mark.stamp.is_some_and(Stamp::is_loggers_date);
        let marks = [self.entry.filter(is_dated), self.mark("exit")];
        self.measure_across_sleep(Measure::EntryToExit, marks, Basis::LoggerDates);
    }

    fn measure_by_stamps(&mut self) {
        let turned_back = self.cycle.turned_back();
        let basis = |edge: Option<Mark>| match edge {
            Some(Mark { exact: true, .. }) => Basis::LogStamps,
            _ => Basis::LogNearest,
        };
        if turned_back || self.stage >= Stage::Asleep {
            self.measure(Measure::Suspend, [self.entry, self.down], basis(self.down));
        }
        let up = self.up.or(self.down.filter(|_| turned_back));
        self.measure(Measure::Resume, [up, self.mark("exit")], basis(up));
        if !turned_back && self.cycle.durations.get(Measure::Asleep).is_none() {
            let marks = [self.down, self.up];
            self.measure_across_sleep(Measure::Asleep, marks, Basis::StoppableClock);
        }
        for span in &TABLE.span {
            let mut rivals = [span.phase].into_iter().chain(span.unless);
            if rivals.all(|phase| self.cycle.durations.get(phase).is_none()) {
                let marks = [self.mark(&span.from), self.mark(&span.to)];
                let basis = span
                    .includes
                    .map_or(Basis::LogStamps, |_| Basis::LogTwoPhases);
                self.measure(span.phase.into(), marks, basis);
            }
        }
    }

    /// Whether the stamps tell when things happened, rather than when a logger read of them.
    fn has_kernel_stamps(&self) -> bool {
        let at = |name| self.mark(name)?.stamp;
        match self.cycle.timing.end.map(|stamp| stamp.clock) {
            Some(clock) if clock.is_time_of_event() => true,
            // journald is frozen with the other tasks. By its own stamps, the whole cycle
            // passes before the freeze is done, and next to nothing from there to the thaw.
            Some(StampClock::JournalMonotonic) => {
                let frozen = at("OOM killer disabled");
                let between = |a: Option<Stamp>, b: Option<Stamp>| b?.since(a?);
                let before = between(at(SYNC).or(self.cycle.timing.start), frozen);
                let during = between(frozen, at("OOM killer enabled"));
                before.is_some() && during > before
            }
            _ => false,
        }
    }

    fn mark(&self, name: &str) -> Option<Mark> {
        self.marks.iter().copied().find(|mark| mark.name == name)
    }

    fn measure(&mut self, measure: Measure, [from, to]: [Option<Mark>; 2], basis: Basis) {
        let Some((from, to)) = from.zip(to) else {
            return;
        };
        // Whole seconds say nothing about a latency.
        let fine = |mark: Mark| mark.stamp.filter(|stamp| stamp.resolution_us <= 1000);
        if let Some(us) = fine(from).and_then(|from| fine(to)?.since(from)) {
            self.set(measure, Duration::from_us(us as f64, basis), [from, to]);
            if let Some(key_lines) = &mut self.key_lines {
                key_lines.measured(measure, [from.line, to.line]);
            }
        }
    }

    fn measure_across_sleep(&mut self, measure: Measure, marks: [Option<Mark>; 2], basis: Basis) {
        let [Some(from), Some(to)] = marks else {
            return;
        };
        let stamps = from.stamp.zip(to.stamp);
        if let Some(length) = stamps.and_then(|(from, to)| Duration::across_sleep(from, to, basis))
        {
            self.set(measure, length, [from, to]);
        }
    }

    fn set(&mut self, measure: Measure, length: Duration, marks: [Mark; 2]) {
        let point = |mark: Mark| Point::Line {
            part: self.part.clone(),
            line: mark.line,
            earlier_us: mark.earlier_us,
        };
        let ends = self.key_lines.is_some().then(|| marks.map(point));
        self.cycle.durations.set(measure, length, ends);
    }
}
