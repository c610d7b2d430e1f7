// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the steps of a build share. Each of the other files adds its own step to the [`Builder`].

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::anchored::Anchored;
use super::clock_map::ClockMap;
use super::draft::Draft;
use super::entries::Entries;
use super::extent::Extent;
use super::frames::{reading, FrameId, Frames, Spot};
use crate::model::{Point, StampClock, Task};
use crate::tracks::{extras::Extra, Category, Position, Sources, Tone};
use crate::{Kind, Report};

pub struct Builder<'a> {
    pub sources: Sources<'a>,
    pub report: &'a Report,
    pub draft: Draft,
    pub frames: Frames,
    pub anchored: Anchored,
    /// The frame of `anchored`.
    pub main: FrameId,
    /// Turns boottime into readings of that frame.
    pub boottime: ClockMap,
    /// By the id of the cycle.
    pub seen: HashMap<usize, FirstSeen>,
    /// By frame and cycle, where its clock stood.
    pub stood: BTreeMap<(FrameId, usize), Vec<i64>>,
    pub extents: Vec<Extent<'a>>,
    /// Where the stages begin and end. That can be some time before a line.
    pub stage_edges: Vec<Position>,
    pub bars: Vec<Bar<'a>>,
    /// By part and number, where the lines lie that a span or a finding refers to.
    pub lines: FxHashMap<(&'a str, u64), Option<Spot>>,
    /// By their places in the timeline's list, the anchors whose entries the trace lacks.
    pub lone_anchors: HashMap<usize, Spot>,
    /// The times of the recording's marks that ftrace holds.
    pub traced_marks: HashSet<u64>,
    pub shows_ftrace_loss: bool,
}

/// The frame that a cycle was first seen in, for the other sources that show it.
pub struct FirstSeen {
    pub frame: FrameId,
    pub clock: StampClock,
    pub base_us: u64,
    /// The reading and the time of each of the cycle's ties.
    pub ties: [Option<(i64, i64)>; 2],
}

/// Where a piece of work is drawn.
pub struct Bar<'a> {
    pub task: &'a Task,
    pub at: [Spot; 2],
    /// About how long it took, for ranking.
    pub ns: u64,
    /// The log or the ftrace that it comes from.
    pub source: (Kind, &'a str),
    pub frame: FrameId,
    pub extra: Extra,
}

impl<'a> Builder<'a> {
    pub fn new(sources: Sources<'a>) -> (Self, Entries) {
        let (timeline, mut frames) = (&sources.report.timeline, Frames::default());
        let anchored = Anchored::new(timeline);
        let (entries, main) = Entries::new(timeline, &anchored, &mut frames);
        let identity = sources.report.identity.as_ref();
        let product = identity.and_then(|identity| identity.product.as_deref());
        let name = product.or(timeline.soc().map(|soc| soc.name()));
        let facts = identity.into_iter().flat_map(|identity| identity.summary());
        let facts = facts.map(|(key, it)| format!("{key}: {it}")).join("; ");
        let lines = referred_lines(sources.report).map(|line| (line, None));
        let builder = Self {
            sources,
            draft: Draft::new(name, facts),
            frames,
            boottime: anchored.on_boottime(),
            anchored,
            main,
            report: sources.report,
            seen: HashMap::new(),
            stood: BTreeMap::new(),
            extents: Vec::new(),
            stage_edges: Vec::new(),
            bars: Vec::new(),
            lines: lines.collect(),
            lone_anchors: HashMap::new(),
            traced_marks: HashSet::new(),
            shows_ftrace_loss: false,
        };
        (builder, entries)
    }

    pub fn at_boottime(&mut self, ns: u64) -> Spot {
        let (time, _) = self.boottime.time(reading(ns));
        self.frames.spot(self.main, time)
    }

    pub fn extra_on_entry(&mut self, index: usize) -> Extra {
        self.draft.extra_in(self.report.timeline.part_of(index))
    }

    pub fn add_loss(&mut self, at: Spot, name: &str, count: Option<u64>, mut extra: Extra) {
        let node = self.draft.top(Category::Loss);
        extra.add("count", count.map(reading));
        self.draft.instant(node, at, (name, Tone::Warning), extra);
    }
}

fn referred_lines(report: &Report) -> impl Iterator<Item = (&str, u64)> {
    let spans = report.cycles.iter().flat_map(|cycle| &cycle.durations.0);
    let ends = spans.filter_map(|span| span.ends.as_deref()).flatten();
    let ends = ends.filter_map(|point| match point {
        Point::Line { part, line, .. } => Some((&**part, *line)),
        _ => None,
    });
    let citations = report.findings.iter().flat_map(|it| &it.evidence);
    ends.chain(citations.filter_map(|it| Some((&*it.part, it.line()?))))
}
