// SPDX-License-Identifier: MIT OR Apache-2.0

//! Finds each of the trace's entries a frame and, once those are laid out, a position.

use std::ops::Range;

use itertools::Itertools;

use super::anchored::Anchored;
use super::frames::{reading, Frame, FrameId, Frames, Spot, Within};
use super::layout::Layout;
use crate::abi::Moment;
use crate::read::trace::steps::anchor_parts;
use crate::tracks::TimeBase;
use crate::{model::entry::may_have_restarted, Step, Timeline};

/// Stamps that fall more often than once in so many entries are no clock,
const MIN_IN_RUN: usize = 16;
/// unless there are so few falls that showing each costs nothing.
const FEW_FALLS: usize = 1000;

/// Entries in a row that one frame places.
struct Run {
    entries: Range<usize>,
    is_timed: bool,
    frame: FrameId,
}

pub struct Entries {
    /// Each entry's reading; none is negative.
    readings: Vec<u64>,
    runs: Vec<Run>,
}

impl Entries {
    /// Adds the trace's frames in order, and among them the anchored one, whose id is returned.
    pub fn new(timeline: &Timeline, anchored: &Anchored, frames: &mut Frames) -> (Self, FrameId) {
        let has_clock = has_clock(timeline);
        let mut entries = if has_clock {
            by_stamps(timeline)
        } else {
            in_order(timeline.codes.len())
        };
        let has_anchors = anchored.times_entries();
        let bounds = entries.bounds(timeline, anchored);

        let mut main = None;
        for (run, bounds) in entries.runs.iter_mut().zip(bounds) {
            if main.is_none() && has_anchors && (run.is_timed || bounds.is_some()) {
                main = Some(frames.add(anchored.frame(timeline)));
            }
            let within = main.zip(bounds).map(|(frame, [after, before])| Within {
                frame,
                after,
                before,
            });
            if let Some(Within { frame, after, .. }) = within {
                frames.list[frame].reach(after);
            }
            let part = timeline.part_of(run.entries.start).unwrap_or_default();
            run.frame = match (run.is_timed, main) {
                (true, Some(main)) => main,
                (true, None) => frames.add(Frame::new(TimeBase::TickHz, part)),
                (false, _) if !has_clock => frames.add(Frame::new(TimeBase::Order, part)),
                (false, _) => frames.add(Frame {
                    tick_ns: timeline.clock.rate.map(|rate| rate.ns(1)),
                    within,
                    ..Frame::new(TimeBase::Ticks, part)
                }),
            };
            for index in [run.entries.start, run.entries.end - 1] {
                frames.list[run.frame].reach(entries.readings[index] as i64);
            }
        }
        let main = main.unwrap_or_else(|| frames.add(anchored.frame(timeline)));
        (entries, main)
    }

    /// For each run without times, the times between which it lies, if there are such.
    fn bounds(&self, timeline: &Timeline, anchored: &Anchored) -> Vec<Option<[i64; 2]>> {
        let time = |index: usize| self.readings.get(index).map(|&ns| ns as i64);
        let mut bounds = Vec::with_capacity(self.runs.len());
        for group in self.runs.chunk_by(|a, b| a.is_timed == b.is_timed) {
            let (first, end) = (group[0].entries.start, group[group.len() - 1].entries.end);
            let is_anchor = |&code: &u32| anchor_parts(code).is_some();
            let after = || match first.checked_sub(1) {
                Some(before) => time(before),
                None if timeline.dead_entries() > 0 => None,
                None if timeline.codes[..end].iter().any(is_anchor) => None,
                None => anchored.before_entries(timeline),
            };
            let before = time(end).filter(|_| !group[0].is_timed);
            // The time of an anchor whose entry is lost is unchecked, and may be too late.
            let both = before.and_then(|before| Some([after()?.min(before), before]));
            bounds.extend(group.iter().map(|_| both));
        }
        bounds
    }

    /// Gives `layout` each entry's position. Returns those for which there was no room of their own.
    pub fn place(mut self, frames: &Frames, layout: &mut Layout) -> Vec<usize> {
        let mut crowded = Vec::new();
        for run in self.runs {
            let values = &mut self.readings[run.entries.clone()];
            // No unknown gap lies between anchors, or in any other frame of the trace.
            if let Some(piece) = layout.piece(run.frame, values[0] as i64) {
                for value in values {
                    *value = piece.position(*value as i64);
                }
            } else {
                let within = frames.list[run.frame].within;
                let start = within.map(|it| Spot::Reading(it.frame, it.after));
                values.fill(start.map_or(0, |it| layout.position(it)));
                crowded.extend(run.entries);
            }
        }
        layout.entries = self.readings;
        crowded
    }
}

fn has_clock(timeline: &Timeline) -> bool {
    let falls = || {
        let pairs = timeline.ticks.windows(2);
        pairs.filter(|it| may_have_restarted(it[0], it[1])).count()
    };
    let most = FEW_FALLS.max(timeline.ticks.len() / MIN_IN_RUN) + timeline.clock.strays.len();
    !timeline.ticks.is_empty() && (timeline.clock.rate.is_some() || falls() <= most)
}

fn in_order(count: usize) -> Entries {
    let all = Run {
        entries: 0..count,
        is_timed: false,
        frame: 0,
    };
    Entries {
        readings: (0..count as u64).collect(),
        runs: (count > 0).then_some(all).into_iter().collect(),
    }
}

/// Where any amount of time may have passed with no trace of it in the stamps, in order.
fn seams(timeline: &Timeline) -> Vec<usize> {
    let is_load = |step: &Step| step.moment == Moment::Load;
    let pairs = timeline.steps.iter().tuple_windows();
    let loads = pairs.filter(|(before, step)| is_load(step) && !is_load(before));
    let seams = loads.map(|(_, step)| step.first).chain(timeline.gaps());
    seams.chain([timeline.dead_entries()]).sorted().collect()
}

fn by_stamps(timeline: &Timeline) -> Entries {
    let (clock, seams) = (&timeline.clock, seams(timeline));
    let (mut seams, mut strays) = (&seams[..], &clock.strays[..]);
    let mut readings = Vec::with_capacity(timeline.ticks.len());
    let mut starts = Vec::new();
    let (mut last, mut last_stamp, mut was_timed) = (0, 0, None);
    for (index, &stamp) in timeline.ticks.iter().enumerate() {
        if strays.first() == Some(&index) {
            strays = &strays[1..];
            readings.push(last);
            continue;
        }
        let mut is_seam = false;
        while seams.first().is_some_and(|&seam| seam <= index) {
            (seams, is_seam) = (&seams[1..], true);
        }
        let time = clock.time(index).known();
        let is_cut = time.is_none() && (is_seam || may_have_restarted(last_stamp, stamp));
        let is_new = is_cut || was_timed != Some(time.is_some());
        if is_new {
            starts.push((index, time.is_some()));
        }
        last = match time {
            Some(ns) => reading(ns) as u64,
            None if is_new => stamp.into(),
            None => last + u64::from(stamp.wrapping_sub(last_stamp)),
        };
        (last_stamp, was_timed) = (stamp, Some(time.is_some()));
        readings.push(last);
    }
    let ends = starts.iter().skip(1).map(|it| it.0).chain([readings.len()]);
    let run = |(&(start, is_timed), end)| Run {
        entries: start..end,
        is_timed,
        frame: 0,
    };
    let runs = starts.iter().zip(ends).map(run).collect();
    Entries { readings, runs }
}
