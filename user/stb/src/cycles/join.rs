// SPDX-License-Identifier: MIT OR Apache-2.0

//! Makes one cycle of those that several sources tell of. Without a sign that they are the same,
//! cycles are listed side by side.

use std::collections::HashMap;

use super::{
    anchors, copies, counted, firmware,
    matching::{self, Pairs},
    merge::absorb,
    observed, Cycle, JoinedBy,
};
use crate::{model::Observation, Timeline};

/// The `traced` cycles keep their ids, and the rest count on.
pub(super) fn join(
    traced: Vec<Cycle>,
    told: Vec<Vec<Cycle>>,
    observation: Option<Observation>,
    timeline: &Timeline,
    warnings: &mut Vec<String>,
) -> Vec<Cycle> {
    // Every part that shares no cycle with those before it starts a history of its own.
    let (mut cycles, mut histories) = (Vec::new(), Vec::new());
    for told in told.into_iter().filter(|cycles| !cycles.is_empty()) {
        let (part, mut is_joined) = (told[0].sources[0].part.to_string(), false);
        let is_first = cycles.is_empty();
        for mut others in copies::sections(told) {
            let mut pairs = matching::by_content(&cycles, &mut others);
            if pairs.iter().all(Option::is_none) {
                copies::pair(&cycles, &others, &mut pairs);
            }
            if pairs.iter().all(Option::is_none) {
                copies::pair_fragments(&cycles, &others, &mut pairs);
            }
            is_joined |= pairs.iter().any(Option::is_some);
            cycles = merge(cycles, others, &pairs, timeline);
        }
        if is_first || !is_joined {
            histories.push(part);
        }
    }

    let mut last_id = traced.len();
    let traced = anchors::place(traced, timeline);
    if let Some(origin) = timeline.origin.as_ref().filter(|_| !traced.is_empty()) {
        let mut pairs = matching::by_content(&traced, &mut cycles);
        if timeline.dead_entries() == 0 && histories.len() == 1 {
            matching::by_order(&traced, &cycles, &mut pairs);
        }
        pair_by_tags(timeline, &traced, &cycles, &mut pairs);
        let is_unpaired = pairs.iter().all(Option::is_none);
        // The record of a stall finds its own place, even if the log has lost its sleep.
        let is_lost_stall = is_unpaired && timeline.is_end_of_stall();
        if is_unpaired && !is_lost_stall {
            histories.insert(0, origin.part.clone());
        } else if !is_unpaired && has_strays(&traced, &cycles, &pairs) {
            warnings.push(format!(
                "{}: some cycles have no anchor to join them by, so they may be listed twice",
                origin.part
            ));
        }
        if is_lost_stall && matches!(observation, Some(Observation::NewBoot { .. })) {
            cycles.extend(traced);
        } else {
            cycles = merge(traced, cycles, &pairs, timeline);
        }
    }
    if histories.len() > 1 {
        let more = match histories.len() {
            ..=4 => String::new(),
            count => format!(" and {} more", count - 4),
        };
        warnings.push(format!(
            "not joined: {}{more}; no clock, figure or count shows that they share a cycle",
            histories[..histories.len().min(4)].join(", ")
        ));
    }
    let one_history = histories.len() <= 1;
    if one_history {
        counted::find_aborts(&mut cycles, observation, timeline);
    }
    if let Some(observation) = observation {
        observed::attach(&mut cycles, observation, timeline);
    }
    warnings.extend(firmware::attach(&mut cycles, timeline, one_history));

    for cycle in cycles.iter_mut().filter(|cycle| cycle.id == 0) {
        last_id += 1;
        cycle.id = last_id;
    }
    cycles
}

/// Pairs a dead boot's cycles with its log's. The times of its anchors died with it.
fn pair_by_tags(timeline: &Timeline, traced: &[Cycle], others: &[Cycle], pairs: &mut Pairs) {
    let links = timeline.previous_boot.iter().flat_map(|boot| &boot.links);
    let linked: HashMap<_, _> = links
        .map(|link| ((link.part.as_str(), link.first_line), link.index))
        .collect();
    for (other, pair) in others.iter().zip(pairs) {
        let accounts = other.accounts();
        let mut starts = accounts.map(|(it, account)| (&*it.part, account.first_line));
        if let Some(&begin) = starts.find_map(|start| linked.get(&start)) {
            let holds = |it: &Cycle| it.entries().is_some_and(|all| all.contains(&begin));
            let at = traced.iter().position(|it| it.marks.begin == Some(begin));
            let at = at.or_else(|| traced.iter().position(holds));
            *pair = at.map(|at| (at, JoinedBy::Tag)).or(*pair);
        }
    }
}

/// Whether both sides are left with cycles that could be the same ones.
fn has_strays(traced: &[Cycle], others: &[Cycle], pairs: &Pairs) -> bool {
    let mut unplaced: Vec<_> = traced.iter().map(|it| it.timing.start.is_none()).collect();
    for &(at, _) in pairs.iter().flatten() {
        unplaced[at] = false;
    }
    let mut left = others.iter().zip(pairs).filter(|(_, pair)| pair.is_none());
    unplaced.contains(&true) && left.any(|(cycle, _)| cycle.reached_firmware())
}

/// Absorbs each paired cycle into `base`. An unpaired one goes just before the next paired one.
fn merge(
    mut base: Vec<Cycle>,
    others: Vec<Cycle>,
    pairs: &Pairs,
    timeline: &Timeline,
) -> Vec<Cycle> {
    if base.is_empty() {
        return others;
    }
    if pairs.iter().all(Option::is_none) {
        base.extend(others);
        return base;
    }
    let mut placed = Vec::new();
    let (mut waiting, mut last) = (Vec::new(), 0);
    for (other, pair) in others.into_iter().zip(pairs) {
        match *pair {
            Some((at, joined_by)) => {
                absorb(&mut base[at], other, joined_by, &timeline.anchors);
                placed.extend(waiting.drain(..).map(|cycle| ((at, -1), cycle)));
                last = at;
            }
            None => waiting.push(other),
        }
    }
    placed.extend(waiting.into_iter().map(|cycle| ((last, 1), cycle)));
    placed.extend((0..).zip(base).map(|(at, cycle)| ((at, 0), cycle)));
    placed.sort_by_key(|&(place, _)| place);
    placed.into_iter().map(|(_, cycle)| cycle).collect()
}
