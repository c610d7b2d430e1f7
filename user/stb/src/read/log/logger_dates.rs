// SPDX-License-Identifier: MIT OR Apache-2.0

//! The length of a cycle by a logger's dates, where the kernel's clock stood still in it or the
//! time zone changed.

use rustc_hash::FxHashMap;

use super::{matcher::Meaning, prefix::Line};
use crate::{
    knowledge::patterns::Stage,
    model::{stamp::SECOND, Basis, Cycle, Duration, Measure, Stamp},
};

/// A logger counts in seconds, and reads each line a little late.
const SLACK_US: u64 = 5 * SECOND;

/// What a logger says of the entries and exits, by their lines.
#[derive(Default)]
pub(super) struct LoggerDates {
    /// Only of those that have the kernel's stamp too.
    dates: FxHashMap<u64, Stamp>,
    zones: FxHashMap<u64, [u8; 4]>,
}

impl LoggerDates {
    pub fn push(&mut self, line: &Line, meaning: Option<&Meaning>) {
        let date = line.logged.filter(|_| line.logged != line.stamp);
        if date.is_none() && line.zone.is_none() {
            return;
        }
        let stage = meaning.and_then(|it| it.statement.as_ref()?.pattern.stage);
        if matches!(stage, Some(Stage::Entry | Stage::Exit)) {
            self.dates.extend(date.map(|it| (line.number, it)));
            self.zones.extend(line.zone.map(|it| (line.number, it)));
        }
    }

    pub fn measure(&self, cycles: &mut [Cycle], warnings: &mut Vec<String>) {
        let mut has_changed_zone = false;
        for cycle in cycles {
            // A zone's name does not tell its offset: CST is used on two sides of the globe.
            if at_ends(&self.zones, cycle).is_some_and(|[entry, exit]| entry != exit) {
                cycle.durations.remove(Measure::EntryToExit);
                has_changed_zone = true;
            } else if let Some(length) = self.length(cycle) {
                cycle.durations.set(Measure::EntryToExit, length, None);
            }
        }
        let why = "the time zone changes in a cycle, so its length is unknown; take the log again \
                   with -o short-iso";
        warnings.extend(has_changed_zone.then(|| why.into()));
    }

    fn length(&self, cycle: &Cycle) -> Option<Duration> {
        let [entry, exit] = at_ends(&self.dates, cycle)?;
        let by_kernel = cycle.timing.end?.since(cycle.timing.start?)?;
        let has_stood_still = exit.since(entry)? > by_kernel.saturating_add(SLACK_US);
        Duration::across_sleep(entry, exit, Basis::LoggerDates).filter(|_| has_stood_still)
    }
}

/// What `by_line` has for the first and the last line of a cycle.
fn at_ends<T: Copy>(by_line: &FxHashMap<u64, T>, cycle: &Cycle) -> Option<[T; 2]> {
    let (_, account) = cycle.accounts().next()?;
    Some([
        *by_line.get(&account.first_line)?,
        *by_line.get(&account.last_line)?,
    ])
}
