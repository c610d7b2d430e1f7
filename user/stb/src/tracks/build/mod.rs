// SPDX-License-Identifier: MIT OR Apache-2.0

//! Makes [`Tracks`] in two steps. First each source puts its events on a frame, which it shares
//! with another only on evidence. Then the frames are laid side by side, and the results of the
//! analyses are put where their evidence has come to lie.

mod anchored;
mod cycles;
mod draft;
mod entries;
mod findings;
mod firmware;
mod folds;
mod frames;
mod ftrace;
mod layout;
mod log;
mod recording;
mod ruler;
mod stages;
mod stamped;
mod stretch;
mod work;

use std::collections::{HashMap, HashSet};

use rustc_hash::FxHashMap;

use super::extras::{Extra, Lasted};
use super::{Category, Event, Position, Sources, Tone, Tracks, Unit};
use crate::{model::Point, Report};
use anchored::Anchored;
use draft::{Draft, Node};
use entries::Entries;
use frames::{reading, FrameId, Frames, Spot};
use layout::Layout;

struct Builder<'a> {
    sources: Sources<'a>,
    report: &'a Report,
    draft: Draft,
    frames: Frames,
    anchored: Anchored,
    /// The frame of `anchored`.
    main: FrameId,
    shared: stamped::Shared,
    failures: log::Failures<'a>,
    extents: Vec<cycles::Extent<'a>>,
    /// Where the stages begin and end. That can be some time before a line.
    stage_edges: Vec<Position>,
    bars: Vec<work::Bar<'a>>,
    /// By part and number, where the lines lie that a span or a finding refers to.
    lines: FxHashMap<(&'a str, u64), Option<Spot>>,
    /// By their places in the timeline's list, the anchors whose entries the trace lacks.
    lone_anchors: HashMap<usize, Spot>,
    /// The times of the recording's marks that ftrace holds.
    traced_marks: HashSet<u64>,
    shows_ftrace_loss: bool,
}

impl Tracks {
    /// The tracks of any capture, however little it holds.
    pub fn build(sources: Sources) -> Self {
        let (mut builder, entries) = Builder::new(sources);
        builder.add_sources();

        let mut layout = Layout::new(&mut builder.frames);
        let mut untimed = entries.place(&builder.frames, &mut layout);
        untimed.extend(&sources.report.timeline.clock.strays);
        untimed.sort_unstable();
        builder.draft.extras.untimed_entries = untimed;

        builder.add_entries(&layout.entries);
        builder.add_axis(&layout);
        let cycles = builder.add_cycles(&layout);
        let findings = builder.add_findings(&layout, &cycles);
        let divergences = builder.add_divergences(&layout);
        let asleep = folds::find(&cycles, builder.stage_edges, &builder.frames, &layout);
        let (tracks, labels, extras) = builder.draft.finish(|spot| layout.position(spot));
        let mut tracks = Self {
            axis: layout.axis,
            tracks,
            labels,
            cycles,
            asleep,
            findings,
            divergences,
            extras,
        };
        tracks.link_cycles_to_spans();
        tracks
    }

    /// Events have ids only once the tracks are sorted.
    fn link_cycles_to_spans(&mut self) {
        let track = self.tracks.iter().find(|it| it.category == Category::Cycle);
        let spans = track.into_iter().flat_map(|it| self.events(it));
        let by_place = |span: Event| ((span.cycle(), span.start(), span.end()), span.id());
        let ids: FxHashMap<_, _> = spans.map(by_place).collect();
        for place in &mut self.cycles {
            place.event = ids[&(Some(place.id), place.start, Some(place.end))];
        }
    }
}

impl<'a> Builder<'a> {
    fn new(sources: Sources<'a>) -> (Self, Entries) {
        let (timeline, mut frames) = (&sources.report.timeline, Frames::default());
        let anchored = Anchored::new(timeline);
        let (entries, main) = Entries::new(timeline, &anchored, &mut frames);
        let identity = sources.report.identity.as_ref();
        let product = identity.and_then(|identity| identity.product.as_deref());
        let name = product.or(timeline.soc().map(|soc| soc.name()));
        let facts = identity.into_iter().flat_map(|identity| identity.summary());
        let facts: Vec<_> = facts.map(|(key, it)| format!("{key}: {it}")).collect();
        let builder = Self {
            sources,
            draft: Draft::new(name, facts.join("; ")),
            frames,
            anchored,
            main,
            report: sources.report,
            shared: stamped::Shared::default(),
            failures: log::Failures::of(sources.report),
            extents: Vec::new(),
            stage_edges: Vec::new(),
            bars: Vec::new(),
            lines: referred_lines(sources.report)
                .map(|line| (line, None))
                .collect(),
            lone_anchors: HashMap::new(),
            traced_marks: HashSet::new(),
            shows_ftrace_loss: false,
        };
        (builder, entries)
    }

    fn add_sources(&mut self) {
        let report = self.report;
        self.add_extents_in_entries();
        self.add_lone_anchors();
        self.add_extents_in_anchors();
        self.add_lost_entries();
        // Logs come first, since ftrace can be tied to them.
        report.logs.iter().for_each(|log| self.add_log(log));
        report.ftraces.iter().for_each(|it| self.add_ftrace(it));
        if let Some(recording) = &report.timeline.recording {
            self.add_recording(recording);
        }
        self.add_phases_and_devices();
        self.add_extents_of_figures();
        self.make_room_for_findings();
        self.shared.mark_where_clocks_stood(&mut self.frames);
    }

    /// Says on a track what the axis measures, for programs that take it all for time.
    fn add_axis(&mut self, layout: &Layout) {
        let node = self.draft.top(Category::Axis);
        let stretches = layout.stretches.iter();
        let stretches = stretches.map(|(at, unit, label)| (at, &**label, *unit == Unit::Time));
        let gaps = layout
            .gaps
            .iter()
            .map(|at| (at, "gap of unknown length", false));
        for (at, name, is_time) in stretches.chain(gaps) {
            let (mut extra, mut tone) = (Extra::default(), Tone::Plain);
            if !is_time {
                (extra.lasted, tone) = (Lasted::Unknown, Tone::Faint);
            }
            self.draft
                .span(node, at.map(Spot::Placed), (name, tone), extra);
        }
    }

    fn marker_track(&mut self, name: &str, about: &str) -> Node {
        let group = self.draft.top(Category::Marker);
        self.draft.child(group, name, about)
    }

    fn add_loss(&mut self, at: Spot, name: &str, count: Option<u64>, mut extra: Extra) {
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
    ends.chain(citations.filter_map(|it| Some((&*it.part, findings::line_of(it)?))))
}
