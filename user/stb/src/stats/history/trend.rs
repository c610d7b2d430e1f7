// SPDX-License-Identifier: MIT OR Apache-2.0

//! What many records show together.

use std::collections::HashSet;

use serde::Serialize;

use super::{changes::Known, Change, Drain, Operation, Record};

/// How many sleeps failed, out of those whose outcome is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    /// The failures.
    pub failed: usize,
    /// The failures and the good sleeps.
    pub of: usize,
}

impl Tally {
    /// From 0 to 1.
    pub fn rate(self) -> Option<f64> {
        (self.of > 0).then(|| self.failed as f64 / self.of as f64)
    }

    fn count(&mut self, record: &Record) {
        self.of += 1;
        self.failed += usize::from(record.is_failed_sleep());
    }
}

/// A run of sleeps with the same versions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Period {
    /// The id of its first sleep.
    pub first: u64,
    /// The id of its last sleep.
    pub last: u64,
    /// How many of its sleeps failed.
    #[serde(flatten)]
    pub tally: Tally,
    /// What sets it apart from the one before.
    pub changes: Vec<Change>,
}

/// Where the latest trouble began.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Onset {
    /// The id of a good sleep.
    pub last_good: u64,
    /// The id of the failure after it.
    pub first_bad: u64,
    /// What changed between them.
    pub changes: Vec<Change>,
}

/// The failure rate, and what it went with.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trend {
    /// Pruning spares failures, so only the records from this id on are a fair sample.
    pub whole_since: u64,
    /// The failures among those records.
    pub tally: Tally,
    /// Those records, grouped by their versions, oldest first.
    pub periods: Vec<Period>,
    /// `None` unless a failure follows a good sleep.
    pub onset: Option<Onset>,
    /// The median drain of the good sleeps that have one.
    pub usual_watts: Option<f64>,
    /// The median share of the battery that a night of good sleep costs.
    pub usual_percent_per_night: Option<f64>,
}

impl Trend {
    /// `records` are in the order of their ids. The ids in `unread` exist, and are left out.
    pub fn of(records: &[Record], unread: &[u64]) -> Self {
        let ids = records.iter().map(|record| record.id);
        let ids: HashSet<_> = ids.chain(unread.iter().copied()).collect();
        let newest = records.last().map_or(0, |record| record.id);
        let unbroken = (0..=newest).rev().take_while(|id| ids.contains(id));
        let whole_since = unbroken.last().unwrap_or(newest);

        let counts = |it: &&Record| it.id >= whole_since && (it.is_good() || it.is_failed_sleep());
        let sleeps: Vec<_> = records.iter().filter(counts).collect();
        let mut tally = Tally::default();
        sleeps.iter().for_each(|record| tally.count(record));
        Self {
            whole_since,
            tally,
            onset: onset(&sleeps),
            periods: periods(&sleeps),
            usual_watts: usual(records, |drain| Some(drain.watts)),
            usual_percent_per_night: usual(records, Drain::percent_per_night),
        }
    }

    /// The trend of the records from the id `first` on. The earlier ones show what had changed.
    pub fn since(records: &[Record], unread: &[u64], first: u64) -> Self {
        let whole = Self::of(records, unread);
        let older = records.partition_point(|it| it.id < first);
        let mut trend = Self::of(&records[older..], unread);
        if let Some(period) = trend.periods.first_mut() {
            let begun = whole.periods.iter().rfind(|it| it.first <= period.first);
            period.changes = begun.map(|it| it.changes.clone()).unwrap_or_default();
        }
        let names_change = |onset: &Onset| !onset.changes.is_empty();
        if trend.tally.failed > 0 && !trend.onset.as_ref().is_some_and(names_change) {
            trend.onset = whole.onset;
        }
        trend
    }
}

fn periods(sleeps: &[&Record]) -> Vec<Period> {
    let (mut periods, mut known) = (Vec::<Period>::new(), Known::default());
    for record in sleeps {
        let changes = known.update_versions(&record.identity);
        if periods.is_empty() || !changes.is_empty() {
            periods.push(Period {
                first: record.id,
                last: record.id,
                tally: Tally::default(),
                changes,
            });
        }
        if let Some(period) = periods.last_mut() {
            period.last = record.id;
            period.tally.count(record);
        }
    }
    periods
}

/// Of the steps from good to bad since the last period without a failure, the latest at which
/// something changed, or else the latest of all.
fn onset(sleeps: &[&Record]) -> Option<Onset> {
    // A good hibernation says nothing of suspend, and would hide the change before it.
    let is_hibernation =
        |it: &Record| it.sleep().map(|it| it.operation) == Some(Operation::Hibernate);
    let failed = sleeps.iter().rfind(|it| it.is_failed_sleep())?;
    let is_alike = |it: &&Record| is_hibernation(it) == is_hibernation(failed);
    let sleeps: Vec<_> = sleeps.iter().copied().filter(is_alike).collect();
    let periods = periods(&sleeps);
    let has_failure = |period: &&Period| period.tally.failed > 0;
    let newest_first = periods.iter().rev().skip_while(|it| !has_failure(it));
    let since = newest_first.take_while(has_failure).last()?.first;
    let is_step =
        |pair: &&[&Record]| pair[0].is_good() && pair[1].is_failed_sleep() && pair[1].id >= since;
    let onset = |pair: &[&Record]| {
        let begun = periods.iter().find(|period| period.first == pair[1].id);
        Onset {
            last_good: pair[0].id,
            first_bad: pair[1].id,
            changes: begun.map_or(Vec::new(), |period| period.changes.clone()),
        }
    };
    let steps = sleeps.windows(2).filter(is_step).map(onset);
    // Of equals, this takes the last.
    steps.max_by_key(|step| !step.changes.is_empty())
}

fn usual(records: &[Record], figure: fn(Drain) -> Option<f64>) -> Option<f64> {
    // A hibernated machine is off.
    let sleeps = records
        .iter()
        .filter_map(Record::sleep)
        .filter(|sleep| sleep.is_good() && sleep.operation == Operation::Suspend);
    let drains = sleeps.filter_map(|sleep| sleep.drain().ok());
    let mut figures: Vec<_> = drains.filter_map(figure).collect();
    figures.sort_by(f64::total_cmp);
    let upper = figures.get(figures.len() / 2)?;
    Some((figures[(figures.len() - 1) / 2] + upper) / 2.0)
}
