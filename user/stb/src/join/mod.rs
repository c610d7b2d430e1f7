// SPDX-License-Identifier: MIT OR Apache-2.0

//! One account of each cycle, from every source that tells of it.
//!
//! Sources are joined only on [`Evidence`]. Without it, their cycles are listed side by side.

mod anchors;
mod firmware;
mod matching;
mod sleep;
mod tagged;

pub use crate::cycles::source::{Evidence, Source};
use crate::cycles::{self, Cycle};
use crate::Timeline;
use sleep::Sleep;

/// Every joined cycle has these in JSON, as `null` if no source gives them.
const LISTED: [&str; 6] = [
    "suspend",
    "firmware_entry",
    "asleep",
    "hw_sleep",
    "firmware_resume",
    "resume",
];

/// The cycles of a capture.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Joined {
    /// In the order of time where that is known, else in the order of the inputs.
    ///
    /// The trace's cycles keep the ids that [`cycles::find`] gives them; the rest count on.
    pub cycles: Vec<Cycle>,
    /// What could not be joined.
    pub warnings: Vec<String>,
}

/// Joins the trace, its anchors, kernel logs, ftrace and the firmware's figures.
pub fn join(timeline: &Timeline) -> Joined {
    join_to(cycles::in_entries(timeline), timeline)
}

/// The trace's cycles alone, with what the kernel's accounts of them add.
///
/// A time that the trace gives stays: it is between two entries, and has an uncertainty.
pub fn traced(timeline: &Timeline) -> Vec<Cycle> {
    if timeline.kernel.is_empty() {
        return cycles::find(timeline);
    }
    let traced = cycles::in_entries(timeline);
    let own: Vec<_> = traced.iter().map(|cycle| cycle.durations.clone()).collect();
    let mut cycles = join_to(traced, timeline).cycles;
    cycles.retain(|cycle| cycle.id <= own.len());
    cycles.sort_by_key(|cycle| cycle.id);
    for (cycle, own) in cycles.iter_mut().zip(&own) {
        for (name, duration) in own.iter().filter(|(_, duration)| duration.us.is_some()) {
            cycle.durations.set(name.to_owned(), duration);
        }
    }
    cycles
}

fn join_to(traced: Vec<Cycle>, timeline: &Timeline) -> Joined {
    let mut warnings = Vec::new();
    let (mut sleeps, mut apart) = (Vec::new(), Vec::new());
    // Every part that shares no cycle with those before it starts a history of its own.
    for account in timeline.kernel.iter().filter(|a| !a.cycles.is_empty()) {
        let others = account.cycles.iter().map(|c| Sleep::of(account, c));
        let mut others: Vec<_> = others.collect();
        let pairs = matching::by_content(&sleeps, &mut others);
        if pairs.iter().all(Option::is_none) {
            apart.push(account.part.as_str());
        }
        sleeps = merge(sleeps, others, &pairs);
    }

    let mut last_id = traced.len();
    let traced = anchors::place(traced, timeline);
    if let (Some(origin), false) = (&timeline.origin, traced.is_empty()) {
        let mut pairs = matching::by_content(&traced, &mut sleeps);
        if timeline.dead_entries() == 0 && apart.len() == 1 {
            matching::by_order(&traced, &sleeps, &mut pairs);
        }
        let links = timeline.previous_boot.iter().flat_map(|boot| &boot.links);
        tagged::pair(links, &traced, &sleeps, &mut pairs);
        if pairs.iter().all(Option::is_none) {
            apart.insert(0, &origin.part);
        } else if has_strays(&traced, &sleeps, &pairs) {
            warnings.push(format!(
                "{}: some cycles have no anchor to join them by, so they may be listed twice",
                origin.part
            ));
        }
        sleeps = merge(traced, sleeps, &pairs);
    }
    if apart.len() > 1 {
        let more = match apart.len() {
            ..=4 => String::new(),
            count => format!(" and {} more", count - 4),
        };
        warnings.push(format!(
            "not joined: {}{more}; no clock, figure or count shows that they share a cycle",
            apart[..apart.len().min(4)].join(", ")
        ));
    }

    warnings.extend(firmware::attach(&mut sleeps, timeline, apart.len() == 1));
    let mut cycles: Vec<_> = sleeps.into_iter().map(|sleep| sleep.cycle).collect();
    for cycle in &mut cycles {
        cycle.durations.listed = &LISTED;
        if cycle.id == 0 {
            last_id += 1;
            cycle.id = last_id;
        }
    }
    Joined { cycles, warnings }
}

/// For each of the others, the one in the base that is the same cycle.
type Pairs = [Option<(usize, Evidence)>];

/// Whether both sides are left with cycles that could be the same ones.
fn has_strays(traced: &[Sleep], others: &[Sleep], pairs: &Pairs) -> bool {
    let mut unplaced: Vec<_> = traced.iter().map(|sleep| sleep.start.is_none()).collect();
    for &(at, _) in pairs.iter().flatten() {
        unplaced[at] = false;
    }
    let mut left = others.iter().zip(pairs).filter(|(_, pair)| pair.is_none());
    unplaced.contains(&true) && left.any(|(sleep, _)| sleep.reached_firmware())
}

/// One list, in which each of the others that has no pair comes before the next that has.
fn merge(mut base: Vec<Sleep>, others: Vec<Sleep>, pairs: &Pairs) -> Vec<Sleep> {
    if pairs.iter().all(Option::is_none) {
        base.extend(others);
        return base;
    }
    let mut placed = Vec::new();
    let (mut waiting, mut last) = (Vec::new(), 0);
    for (other, pair) in others.into_iter().zip(pairs) {
        match *pair {
            Some((at, evidence)) => {
                base[at].absorb(other, evidence);
                placed.extend(waiting.drain(..).map(|sleep| ((at, -1), sleep)));
                last = at;
            }
            None => waiting.push(other),
        }
    }
    placed.extend(waiting.into_iter().map(|sleep| ((last, 1), sleep)));
    placed.extend((base.into_iter().enumerate()).map(|(at, sleep)| ((at, 0), sleep)));
    placed.sort_by_key(|&(place, _)| place);
    placed.into_iter().map(|(_, sleep)| sleep).collect()
}
