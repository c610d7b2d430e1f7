// SPDX-License-Identifier: MIT OR Apache-2.0

//! The rows of a log or an ftrace that lie on one run of its clock, and the cycles among them.

use std::ops::RangeInclusive;

use super::builder::Builder;
use super::clock_map::ClockMap;
use super::frames::{Frame, FrameId, Frames, Spot};
use crate::model::{Account, Cycle, KeyLines, StampClock};
use crate::read::log::{Log, Order, Place};
use crate::tracks::extras::Extra;
use crate::Kind;

/// Coarser stamps cannot place a phase, and lines that share one are drawn apart.
pub const FINE_NS: u64 = 1_000_000;

/// How a stretch's readings become those of its frame.
#[derive(Default)]
pub struct Scale {
    pub frame: FrameId,
    pub map: ClockMap,
    /// What is added to each reading first.
    pub shift: i64,
    /// The uncertainty beyond those of the map and of the stamps.
    pub error_ns: u64,
}

pub struct Stretch<'a> {
    pub kind: Kind,
    pub part: &'a str,
    pub log: Option<&'a Log>,
    /// The frame that it gets if it shares none.
    pub own: Frame,
    /// `None` for mere order.
    pub clock: Option<StampClock>,
    /// The stamp, in microseconds, at which the readings are 0.
    pub base_us: u64,
    /// Each row's line and reading.
    pub rows: Vec<(u64, i64)>,
    pub cycles: Vec<CycleRows<'a>>,
    /// Set by [`Builder::find_frame`].
    pub scale: Scale,
}

/// The rows of one cycle in a stretch.
pub struct CycleRows<'a> {
    pub cycle: &'a Cycle,
    pub account: &'a Account,
    pub key_lines: &'a KeyLines,
    pub rows: RangeInclusive<usize>,
}

impl<'a> Stretch<'a> {
    fn place(&self, line: u64) -> Place {
        match self.log {
            Some(log) => log.messages.order.place(line),
            None => Order::default().place(line),
        }
    }

    /// How many rows come before `line`.
    pub fn rows_before(&self, line: u64) -> usize {
        let place = self.place(line);
        self.rows.partition_point(|row| self.place(row.0) < place)
    }

    pub fn row(&self, line: u64) -> Option<usize> {
        let row = self.rows_before(line);
        (self.rows.get(row)?.0 == line).then_some(row)
    }

    pub fn reading(&self, row: usize) -> i64 {
        self.rows[row].1
    }

    /// A reading on its frame's clock, and how far off that may be.
    pub fn time(&self, reading: i64) -> (i64, u64) {
        self.scale.map.time(reading + self.scale.shift)
    }

    pub fn spot(&self, frames: &mut Frames, reading: i64) -> Spot {
        frames.spot(self.scale.frame, self.time(reading).0)
    }

    pub fn cycle_at(&self, row: usize) -> Option<&CycleRows<'a>> {
        let ended = self.cycles.partition_point(|it| *it.rows.end() < row);
        self.cycles.get(ended).filter(|it| it.rows.contains(&row))
    }

    /// Picks the cycles that lie in this stretch from all those of its part, which are in order.
    pub fn take_cycles(&mut self, all: &[(&'a Cycle, &'a Account)]) {
        let Some((first, last)) = self.rows.first().zip(self.rows.last()) else {
            return;
        };
        let (first, last) = (self.place(first.0), self.place(last.0));
        let later = &all[all.partition_point(|it| self.place(it.1.last_line) < first)..];
        let has_begun = |it: &&(&Cycle, &Account)| self.place(it.1.first_line) <= last;
        let rows = |&(cycle, account): &(&'a Cycle, &'a Account)| {
            let before_last = || self.rows_before(account.last_line).checked_sub(1);
            let end = self.row(account.last_line).or_else(before_last)?;
            Some(CycleRows {
                cycle,
                account,
                key_lines: account.key_lines.as_deref()?,
                rows: Some(self.rows_before(account.first_line)..=end)
                    .filter(|it| !it.is_empty())?,
            })
        };
        let begun = later.iter().take_while(has_begun);
        self.cycles = begun.filter_map(rows).collect();
    }

    /// The file that holds a row, and its line there.
    fn file_of(&self, row: usize) -> (&'a str, u64) {
        let line = self.rows[row].0;
        let file = self.log.map(|log| log.file_of(line));
        file.map_or((self.part, line), |(name, line)| (name, line))
    }
}

impl<'a> Builder<'a> {
    /// The cycles that one log or ftrace shows, in its order.
    pub(super) fn cycles_in(&self, part: &str, order: &Order) -> Vec<(&'a Cycle, &'a Account)> {
        let mut cycles = Vec::new();
        for cycle in &self.report.cycles {
            let own = cycle.accounts().filter(|(source, _)| *source.part == *part);
            cycles.extend(own.map(|(_, account)| (cycle, account)));
        }
        cycles.sort_by_key(|(_, account)| order.place(account.first_line));
        cycles
    }

    /// The spot of a row. It is remembered if a span or a citation refers to its line.
    pub(super) fn place_row(&mut self, stretch: &Stretch<'a>, row: usize) -> Spot {
        let spot = stretch.spot(&mut self.frames, stretch.reading(row));
        for line in [(stretch.part, stretch.rows[row].0), stretch.file_of(row)] {
            if let Some(wanted) = self.lines.get_mut(&line) {
                *wanted = Some(spot);
            }
        }
        spot
    }

    pub(super) fn extra_on_row(&mut self, stretch: &Stretch, row: usize) -> Extra {
        let (file, line) = stretch.file_of(row);
        let error_ns = stretch.scale.error_ns + stretch.time(stretch.reading(row)).1;
        Extra {
            line: Some(line),
            uncertainty_ns: stretch.own.uncertainty_ns.map(|ns| ns + error_ns),
            ..self.draft.extra_in(Some(file))
        }
    }
}
