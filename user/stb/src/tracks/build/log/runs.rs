// SPDX-License-Identifier: MIT OR Apache-2.0

//! Cuts a log's lines into runs of one clock.

use std::ops::Range;

use itertools::Itertools;

use crate::model::{Account, Cycle, Stamp, StampClock};
use crate::read::log::{Log, Message};

/// CPUs' stamps can be slightly out of order. Further back than this is another run of the clock.
const DISORDER_US: u64 = 5_000_000;

/// The clock that such a stamp shows, if it says anything of when the line was written. In a
/// journal, programs' lines look as if the kernel had stamped them.
pub fn family(clock: StampClock) -> Option<StampClock> {
    match clock {
        StampClock::Report => None,
        StampClock::JournalMonotonic => Some(StampClock::Kernel),
        clock => Some(clock),
    }
}

fn family_of(stamp: Option<Stamp>) -> Option<StampClock> {
    family(stamp?.clock)
}

/// A message's stamp, if that is on `clock`.
pub fn stamp_on(message: &Message, clock: Option<StampClock>) -> Option<Stamp> {
    message
        .stamp
        .filter(|_| clock.is_some() && family_of(message.stamp) == clock)
}

/// The rows of each run, with its clock. `cycles` are in order.
pub fn of(log: &Log, cycles: &[(&Cycle, &Account)]) -> Vec<(Range<usize>, Option<StampClock>)> {
    let (messages, order) = (&log.messages.list, &log.messages.order);
    let row = |line| messages.partition_point(|it| order.place(it.number) < order.place(line));
    let cycles = cycles.iter().map(|(_, it)| {
        let rows = row(it.first_line)..messages.len().min(row(it.last_line) + 1);
        (rows, family_of(it.timing.start))
    });
    let cycles: Vec<_> = cycles.collect();
    let boots = log.boots.iter().map(|boot| row(boot.line)).sorted();

    let mut starts = vec![0];
    for boot in boots {
        // A boot's first lines can come before its banner, and one boot can show twice.
        let stamp = |row: usize| Some(messages.get(row)?.stamp?.us);
        let first = stamp(starts[starts.len() - 1]);
        let is_same = first.is_some() && (first, first) == (stamp(boot.max(1) - 1), stamp(boot));
        starts.extend((!is_same).then_some(boot));
    }
    // A paste may go on in another form.
    for pair in cycles.windows(2).filter(|pair| pair[0].1 != pair[1].1) {
        let mut between = pair[0].0.end..pair[1].0.start;
        let changed = between.find(|&row| family_of(messages[row].stamp) == pair[1].1);
        starts.push(changed.unwrap_or(pair[1].0.start));
    }
    starts.push(messages.len());

    let mut runs = Vec::new();
    for (mut start, end) in starts.into_iter().sorted().dedup().tuple_windows() {
        let cycle = cycles.get(cycles.partition_point(|it| it.0.start < start));
        let clock = match cycle.filter(|it| it.0.start < end) {
            Some(&(_, clock)) => clock,
            None => commonest(&messages[start..end]),
        };
        let mut latest = 0;
        for row in (start..end).filter(|&row| messages[row].from_kernel) {
            if let Some(stamp) = stamp_on(&messages[row], clock) {
                if stamp.us.saturating_add(DISORDER_US) < latest {
                    runs.push((std::mem::replace(&mut start, row)..row, clock));
                }
                latest = stamp.us;
            }
        }
        runs.push((start..end, clock));
    }

    // A kernel without `printk.time` stamps every line with zero.
    for (rows, clock) in &mut runs {
        let mut stamps = messages[rows.clone()]
            .iter()
            .filter_map(|it| stamp_on(it, *clock));
        if stamps.all(|stamp| stamp.us == 0) {
            *clock = None;
        }
    }
    runs
}

fn commonest(messages: &[Message]) -> Option<StampClock> {
    let count = |clock: &Option<StampClock>| {
        let same = messages.iter().filter(|it| family_of(it.stamp) == *clock);
        same.count()
    };
    let clocks = [
        StampClock::WallNoYear,
        StampClock::Wall,
        StampClock::KernelAsDate,
        StampClock::Kernel,
    ];
    let mut own = messages.iter().filter_map(|it| family_of(it.stamp));
    let month = own.find(|clock| clock.is_in_unknown_month());
    let choices = [None, month].into_iter().chain(clocks.map(Some));
    choices.max_by_key(count).flatten()
}
