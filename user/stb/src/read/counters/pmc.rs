// SPDX-License-Identifier: MIT OR Apache-2.0

//! `amd_pmc`'s `smu_fw_info` and `s0ix_stats`: the firmware's account of the last sleep.

use itertools::Itertools;
use serde::Serialize;

pub use crate::model::firmware::{Block, SmuFwInfo};
pub use crate::{model::firmware::Found, read::counters::suspend_stats::SuspendStats};
use crate::{
    read::counters::figures::{counter, fields, micros},
    Error,
};

/// Ticks of the `s0ix_stats` clock in a microsecond.
const S0IX_TICKS_PER_US: u64 = 48;

/// One reading of `s0ix_stats`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct S0ixStats {
    /// When S0i3 was last entered, at 48 MHz. This is not the trace's clock.
    pub entry_ticks: Option<u64>,
    /// When it was last left.
    pub exit_ticks: Option<u64>,
    /// The time between the two.
    pub residency_us: Option<u64>,
    /// Where it was read.
    #[serde(skip)]
    pub found: Found,
}

/// Every reading in some text, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Stats {
    /// The readings of `smu_fw_info`.
    pub smu_fw_info: Vec<SmuFwInfo>,
    /// The readings of `s0ix_stats`.
    pub s0ix_stats: Vec<S0ixStats>,
    /// The kernel's own counts, which hold the last residency too.
    pub suspend_stats: Vec<SuspendStats>,
}

/// The labels, in the order in which the kernel prints them.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Label {
    Version,
    Hints,
    Status,
    Entry,
    Asleep,
    Resume,
    S0ixEntry,
    S0ixExit,
    Residency,
}

const LABELS: &[(&str, Label)] = &[
    ("table version", Label::Version),
    ("hint count", Label::Hints),
    ("last s0i3 status", Label::Status),
    ("time (in us) to s0i3", Label::Entry),
    ("time (in us) in s0i3", Label::Asleep),
    ("time (in us) to resume from s0i3", Label::Resume),
    ("s0ix entry time", Label::S0ixEntry),
    ("s0ix exit time", Label::S0ixExit),
    ("residency time", Label::Residency),
];

fn label(key: &str) -> Option<Label> {
    let words = key.split_whitespace().join(" ").to_ascii_lowercase();
    LABELS.iter().find(|it| it.0 == words).map(|it| it.1)
}

/// Whether `text` holds a line of either file, or `suspend_stats`.
pub(crate) fn is_stats(text: &str) -> bool {
    text.lines()
        .filter_map(fields)
        .any(|(key, _)| label(key).is_some())
        || SuspendStats::parse(text).is_some()
}

impl Stats {
    /// Reads any number of either file, with or without headings. Other lines are skipped.
    ///
    /// ```
    /// let stats = stb::pmc::Stats::parse("Hint Count: 1\nTime (in us) in S0i3: 2500\n")?;
    /// assert_eq!(stats.smu_fw_info[0].asleep_us, Some(2500));
    /// # Ok::<(), stb::Error>(())
    /// ```
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut stats = Self::default();
        let mut previous = None;
        for (line, content) in (1usize..).zip(text.lines()) {
            let Some((key, value)) = fields(content) else {
                continue;
            };
            if let Some(label) = label(key) {
                stats
                    .set(label, previous, value)
                    .map_err(|what| Error::Line { line, what })?;
                stats.locate(label, line as u64);
                previous = Some(label);
            } else if previous.is_some_and(|label| label < Label::S0ixEntry) {
                stats.add_block(key, value);
            }
        }
        for reading in &mut stats.s0ix_stats {
            if let (Some(entry), Some(exit)) = (reading.entry_ticks, reading.exit_ticks) {
                // The kernel subtracts them unsigned, whichever is later.
                let ticks = exit.checked_sub(entry);
                reading.residency_us = ticks.map(|ticks| ticks / S0IX_TICKS_PER_US);
            }
        }
        stats.suspend_stats.extend(SuspendStats::parse(text));
        Ok(stats)
    }

    /// Adds the readings of the part called `part`.
    pub(crate) fn append(&mut self, mut other: Self, part: &str) {
        other
            .places()
            .for_each(|found| found.part = part.to_owned());
        self.smu_fw_info.append(&mut other.smu_fw_info);
        self.s0ix_stats.append(&mut other.s0ix_stats);
        self.suspend_stats.append(&mut other.suspend_stats);
    }

    /// Where each reading was found.
    pub(crate) fn places(&mut self) -> impl Iterator<Item = &mut Found> {
        let smu = self.smu_fw_info.iter_mut().map(|it| &mut it.found);
        let s0ix = self.s0ix_stats.iter_mut().map(|it| &mut it.found);
        let counted = self.suspend_stats.iter_mut().map(|it| &mut it.found);
        smu.chain(s0ix).chain(counted)
    }

    /// Notes the line to cite for a reading: its residency, or its status if it never reached S0i3.
    fn locate(&mut self, label: Label, line: u64) {
        let (info, stats) = (self.smu_fw_info.last_mut(), self.s0ix_stats.last_mut());
        match (label, info, stats) {
            (Label::Asleep, Some(info), _) if info.reached_s0i3 == Some(false) => {}
            (Label::Hints | Label::Status | Label::Asleep, Some(info), _) => info.found.line = line,
            (Label::S0ixExit | Label::Residency, _, Some(stats)) => stats.found.line = line,
            _ => {}
        }
    }

    fn set(&mut self, label: Label, previous: Option<Label>, value: &str) -> Result<(), String> {
        let is_s0ix = |label| label >= Label::S0ixEntry;
        let continues = previous.is_some_and(|p| p < label && is_s0ix(p) == is_s0ix(label));
        let (smu, s0ix) = (&mut self.smu_fw_info, &mut self.s0ix_stats);
        match label {
            Label::Version => current(smu, continues).table_version = counter(value)?,
            Label::Hints => current(smu, continues).hint_count = counter(value)?,
            Label::Status => {
                current(smu, continues).reached_s0i3 = match &*value.to_ascii_lowercase() {
                    "success" => Some(true),
                    "unknown/fail" => Some(false),
                    _ => return Err(format!("{value:?} is neither Success nor Unknown/Fail")),
                }
            }
            Label::Entry => current(smu, continues).entry_us = micros(value)?,
            Label::Asleep => current(smu, continues).asleep_us = micros(value)?,
            Label::Resume => current(smu, continues).resume_us = micros(value)?,
            Label::S0ixEntry => current(s0ix, continues).entry_ticks = counter(value)?,
            Label::S0ixExit => current(s0ix, continues).exit_ticks = counter(value)?,
            Label::Residency => current(s0ix, continues).residency_us = micros(value)?,
        }
        Ok(())
    }

    fn add_block(&mut self, name: &str, value: &str) {
        let in_name = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
        if !name.starts_with(|c: char| c.is_ascii_uppercase()) || !name.chars().all(in_name) {
            return;
        }
        if let (Some(reading), Ok(us)) = (self.smu_fw_info.last_mut(), micros(value)) {
            let name = name.to_owned();
            reading.active.push(Block { name, us });
        }
    }
}

/// The reading that a line belongs to.
fn current<T: Default>(readings: &mut Vec<T>, continues: bool) -> &mut T {
    if !continues || readings.is_empty() {
        readings.push(T::default());
    }
    let last = readings.len() - 1;
    &mut readings[last]
}
