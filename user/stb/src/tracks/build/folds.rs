// SPDX-License-Identifier: MIT OR Apache-2.0

//! The stretches of sleep that hold nothing to see.

use std::ops::Range;

use super::clock_map::SHORTEST_SLEEP_NS;
use super::frames::{Frames, Spot};
use super::layout::Layout;
use crate::tracks::{CyclePlace, Position, Unit};

/// A stretch is worth folding if it is this long, or this share of its sleep.
const LONG: u64 = 100_000_000;
const SHARE: u64 = 8;

/// `edges` are where the stages start and end. No fold covers one, nor an end of any other event.
pub fn find(
    cycles: &[CyclePlace],
    mut edges: Vec<Position>,
    frames: &Frames,
    layout: &Layout,
) -> Vec<Range<Position>> {
    let (axis, gaps) = (&layout.axis, &layout.gaps);
    for &id in &frames.order {
        let readings = frames.list[id].edges.iter();
        edges.extend(readings.map(|&at| layout.position(Spot::Reading(id, at))));
    }
    // The frames' edges are in order already, which the stable sort makes use of.
    edges.sort();
    let mut folds: Vec<Range<Position>> = Vec::new();
    let mut inside = Vec::new();
    for cycle in cycles {
        let whole = cycle
            .outcome
            .came_back()
            .then_some([cycle.start, cycle.end]);
        let Some([from, to]) = cycle.asleep.or(whole) else {
            continue;
        };
        inside.clear();
        for all in [&layout.entries, &edges] {
            let later = &all[all.partition_point(|&at| at <= from)..];
            inside.extend(later.iter().take_while(|&&at| at < to));
        }
        inside.extend([from, to]);
        inside.sort();
        // A gap of unknown length is narrow already, and says something of its own.
        let has_one_clock = |quiet: &Range<Position>| {
            let next = gaps.get(gaps.partition_point(|gap| gap[1] <= quiet.start));
            next.is_none_or(|gap| gap[0] >= quiet.end)
        };
        let length = |quiet: &Range<Position>| quiet.end - quiet.start;
        let quiet = inside.windows(2).map(|pair| pair[0]..pair[1]);
        let unit = |quiet: &Range<Position>| axis.section(quiet.start).map(|it| it.unit);
        match cycle.asleep {
            Some(_) => {
                let least = ((to - from) / SHARE).clamp(1, LONG);
                let long = quiet.filter(|it| length(it) >= least && has_one_clock(it));
                folds.extend(long.filter(|it| unit(it) != Some(Unit::Order)));
            }
            // Nothing marks the sleep, but it is the longest silence.
            None => folds.extend(quiet.max_by_key(length).filter(|it| {
                length(it) >= SHORTEST_SLEEP_NS as u64
                    && has_one_clock(it)
                    && unit(it) == Some(Unit::Time)
            })),
        }
    }
    folds.sort_by_key(|fold| fold.start);
    folds.dedup_by(|next, kept| next.start < kept.end);
    folds
}
