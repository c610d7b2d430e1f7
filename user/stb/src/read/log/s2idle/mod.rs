// SPDX-License-Identifier: MIT OR Apache-2.0

//! What amd-s2idle's reports say beside the kernel's messages.
//!
//! The tool runs tests, each of them one sleep as a rule. Its result goes to the cycle that the
//! messages of that test show. A test without messages is a cycle by itself.

pub mod database;
mod machine;
mod report_line;

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use super::prefix::Line;
use crate::{
    model::{
        identity::Identity, Account, Basis, Citation, Cycle, CycleKind, Duration, Measure, Outcome,
        Signal, StampClock, Timing,
    },
    Kind,
};
pub(crate) use report_line::ReportLine;

/// For the log of `amd_s2idle.py`, which has its results after the whole boot's messages.
pub(super) const NEEDLES: [&str; 6] = [
    "GPIOs active",
    "(cycle finish",
    "Suspend timer",
    "Suspend count",
    "sleep cycle count",
    "Userspace suspended",
];

/// Each begins a report, or its table. No needle would find the lines that follow.
pub(super) const SIGNS: [&str; 3] = [
    "s2idle report created",
    "Debugging script for s2idle",
    "Hardware Sleep",
];

/// What the tool says of one test.
#[derive(Default)]
struct Test {
    /// The kernel's messages lie after the first of these lines, and before the second.
    lines: Option<(u64, u64)>,
    /// Its messages come after a line that announces it.
    is_announced: bool,
    has_row: bool,
    /// An earlier report in the same file has the same test.
    is_repeat: bool,
    suspends: u64,
    hardware_sleeps: Option<(u64, Citation)>,
    length_us: Option<u64>,
    residency: Option<(u64, Citation)>,
    signals: Vec<(Signal, Citation)>,
}

#[derive(Default)]
pub(super) struct Reports {
    part: Arc<str>,
    machine: Identity,
    tests: Vec<Test>,
    /// The places in `tests` of those that the present report has given a number.
    numbered: BTreeMap<u64, usize>,
    /// The test whose lines are being read.
    open: Option<usize>,
    /// The test in the last row of the console's table, which has no numbers. Its heading may follow.
    unnumbered: Option<usize>,
    /// The line that closed the last test.
    closed_at: u64,
    /// The start times in all rows. Reports that are made one after another repeat them.
    starts: HashSet<String>,
    /// Results are in tables, apart from the messages that they are about.
    has_tables: bool,
}

impl Reports {
    pub fn new(part: &Arc<str>) -> Self {
        Self {
            part: part.clone(),
            ..Self::default()
        }
    }

    /// Returns whether the line is about another cycle than the messages before it.
    pub fn push(&mut self, line: &Line) -> bool {
        if line.stamp.is_some_and(|it| it.clock != StampClock::Report) {
            return false;
        }
        machine::read(line.message, &mut self.machine);
        let Some(parsed) = ReportLine::parse(line.message) else {
            return false;
        };
        let at = line.number;
        let citation = Citation::of_line(&self.part, at, line.message);
        match parsed {
            ReportLine::Title => {
                self.close(at);
                self.numbered.clear();
                self.has_tables = true;
            }
            ReportLine::Heading(number) => {
                self.close(at);
                let place = self.unnumbered.take();
                let place = place.unwrap_or_else(|| self.place_of(number, |it| it.lines.is_some()));
                self.announce(place, at);
            }
            ReportLine::Start => {
                // A heading and two such lines may all announce one test.
                let open = self.open.map(|place| &self.tests[place]);
                let is_fresh = |it: &Test| it.is_announced && it.signals.is_empty();
                if !open.is_some_and(|it| self.has_tables || is_fresh(it)) {
                    self.close(at);
                    let place = self.add();
                    self.announce(place, at);
                }
            }
            ReportLine::Row(row) => {
                self.close(at);
                self.has_tables = true;
                let is_repeat = !self.starts.insert(row.start.to_owned());
                let place = match row.test {
                    Some(number) => self.place_of(number, |it| it.has_row),
                    None => self.add(),
                };
                self.unnumbered = row.test.is_none().then_some(place);
                let test = &mut self.tests[place];
                (test.has_row, test.is_repeat) = (true, is_repeat);
                test.length_us = Some(row.length_us);
                test.residency = Some((row.residency_us, citation.clone()));
                let cited = |signal| (signal, citation.clone());
                test.signals.extend(row.signals.into_iter().map(cited));
            }
            ReportLine::Residency {
                us,
                test: Some(number),
            } => {
                self.has_tables = true;
                let place = self.place_of(number, |_| false);
                self.tests[place].residency.get_or_insert((us, citation));
                return true;
            }
            ReportLine::Irq(irq) => {
                let test = self.current();
                test.signals.push((Signal::Irq(irq), citation));
                return test.is_announced;
            }
            // The table's row has the same facts.
            _ if self.has_tables => return true,
            ReportLine::Suspends(count) => self.current().suspends = count,
            ReportLine::HardwareSleeps(count) => {
                self.current().hardware_sleeps = Some((count, citation))
            }
            ReportLine::Gpios(pins) => {
                let cited = |pin| (Signal::Gpio(pin), citation.clone());
                self.current().signals.extend(pins.into_iter().map(cited));
            }
            ReportLine::Length(us) => {
                if self.current().residency.is_some() {
                    self.close(at);
                }
                self.current().length_us = Some(us);
            }
            ReportLine::Share(share) => {
                let test = self.current();
                let us = test.length_us.map(|us| report_line::part_of(us, share));
                test.residency = us.map(|us| (us, citation));
            }
            ReportLine::Residency { us, test: None } => {
                self.current().residency = Some((us, citation));
                self.close(at);
            }
        }
        false
    }

    fn add(&mut self) -> usize {
        self.tests.push(Test::default());
        self.tests.len() - 1
    }

    /// The place of the test with this number. If that test `is_taken`, the number is being used
    /// again, so another report has begun.
    fn place_of(&mut self, number: u64, is_taken: fn(&Test) -> bool) -> usize {
        match self.numbered.get(&number) {
            Some(&place) if !is_taken(&self.tests[place]) => return place,
            Some(_) => self.numbered.clear(),
            None => {}
        }
        let place = self.add();
        self.numbered.insert(number, place);
        place
    }

    fn announce(&mut self, place: usize, line: u64) {
        let test = &mut self.tests[place];
        (test.lines, test.is_announced) = (Some((line, u64::MAX)), true);
        self.open = Some(place);
    }

    /// The open test. One is opened if need be, since an excerpt may lack the start of a test.
    fn current(&mut self) -> &mut Test {
        let place = self.open.unwrap_or_else(|| self.add());
        self.open = Some(place);
        let test = &mut self.tests[place];
        test.lines.get_or_insert((self.closed_at, u64::MAX));
        test
    }

    fn close(&mut self, line: u64) {
        let open = self.open.take();
        if let Some((_, end)) = open.and_then(|open| self.tests[open].lines.as_mut()) {
            *end = line;
        }
        self.closed_at = line;
    }

    /// Adds the results to a log's `cycles`, and returns the machine if it was named.
    pub fn finish(self, cycles: &mut Vec<Cycle>, warnings: &mut Vec<String>) -> Option<Identity> {
        let first_line = |cycle: &Cycle| cycle.accounts().next().map_or(0, |(_, it)| it.first_line);
        if self.tests.iter().any(|test| test.residency.is_some()) {
            // A cycle that only the tool's own lines showed is made again below, with its figures.
            cycles.retain(|cycle| {
                let account = cycle.accounts().next();
                account.is_some_and(|(_, it)| it.proof.last.is_some())
            });
        }
        let (logged, mut repeats) = (cycles.len(), HashSet::new());
        let mut unlisted = 0;
        for test in self.tests {
            let (start, end) = test.lines.unwrap_or_default();
            let before = |line| cycles[..logged].partition_point(|it| first_line(it) < line);
            let own = before(start)..before(end);
            if test.is_repeat {
                repeats.extend(cycles[own].iter().map(first_line));
            } else if !own.is_empty() {
                // A test with several sleeps has only totals, which fit none of them.
                let is_one = test.suspends == 1 || (test.suspends == 0 && own.len() == 1);
                test.add_to(&mut cycles[own.end - 1], is_one);
            } else if logged > 0 && !test.has_row && test.went_well() {
                unlisted += 1;
            } else if let Some(mut cycle) = test.cycle(&self.part, cycles.last()) {
                test.add_to(&mut cycle, true);
                cycles.push(cycle);
            }
        }
        if unlisted > 0 {
            warnings.push(format!(
                "{unlisted} more test(s) reached hardware sleep, but lack the kernel's messages \
                 and are not listed"
            ));
        }
        if logged > 0 && cycles.len() > logged {
            cycles.sort_by_key(first_line);
        }
        cycles.retain(|cycle| !repeats.contains(&first_line(cycle)));
        let is_named = self.machine.kernel.is_some() || self.machine.product.is_some();
        is_named.then_some(self.machine)
    }
}

impl Test {
    /// Whether the hardware slept, and not for less than half of the time.
    fn went_well(&self) -> bool {
        let is_enough = |us: u64| us > 0 && us >= self.length_us.unwrap_or(0) / 2;
        self.residency
            .as_ref()
            .is_some_and(|(us, _)| is_enough(*us))
    }

    /// A cycle for a test that has a result and no messages.
    fn cycle(&self, part: &Arc<str>, before: Option<&Cycle>) -> Option<Cycle> {
        let (_, citation) = self.residency.as_ref()?;
        let timing = Timing {
            entered: true,
            exited: true,
            from_log: true,
            boot: before.map_or(0, |it| it.timing.boot),
            ..Timing::default()
        };
        let account = Account {
            first_line: citation.number(),
            last_line: citation.number(),
            timing,
            ..Account::default()
        };
        let cycle = Cycle {
            timing,
            outcome: Outcome::Resumed,
            ..Cycle::default()
        };
        Some(cycle.with_account(
            part.clone(),
            Kind::KernelLog,
            Some(CycleKind::S2idle),
            account,
        ))
    }

    /// Gives `cycle` the wake signals and, `with_figures`, the times and the outcome.
    fn add_to(self, cycle: &mut Cycle, with_figures: bool) {
        let Some(account) = cycle.sources[0].account.as_mut() else {
            return;
        };
        let wake = &mut account.wake;
        for (signal, citation) in self.signals {
            let is_new = wake.signals.iter().all(|(known, _)| *known != signal);
            // The tool also lists pins that fired after the wake, so the kernel's are preferred.
            if is_new && (matches!(signal, Signal::Irq(_)) || account.proof.last.is_none()) {
                wake.signals.push((signal, citation));
            }
        }
        if !with_figures || cycle.is_dry_run {
            return;
        }
        if let Some((count @ 2.., citation)) = self.hardware_sleeps.filter(|_| wake.absorbed == 0) {
            wake.absorbed = (count - 1).try_into().unwrap_or(u32::MAX);
            wake.first_absorbed = Some(citation.into());
        }
        let durations = &mut cycle.durations;
        if let Some(us) = self.length_us.filter(|&us| us > 0) {
            let length = Duration::from_us(us as f64, Basis::LoggerDates);
            durations.set(Measure::EntryToExit, length, None);
        }
        let is_unknown = durations.get(Measure::HwSleep).is_none();
        let Some((us, citation)) = self.residency.filter(|_| is_unknown) else {
            return;
        };
        let outcome = if us == 0 {
            Outcome::Shallow
        } else {
            Outcome::Slept
        };
        if outcome < cycle.outcome {
            cycle.outcome = outcome;
            account.proof.is_decided_late = citation.number() > account.last_line;
            account.proof.decisive = Some(citation);
        }
        if cycle.outcome == Outcome::Slept {
            durations.add(Measure::HwSleep, us, Basis::Log);
        }
    }
}
