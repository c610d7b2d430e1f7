// SPDX-License-Identifier: MIT OR Apache-2.0

//! Makes [`Tracks`] in two steps. First each source puts its events on a frame, which it shares
//! with another only on evidence. Then the frames are laid side by side, and the results of the
//! analyses are put where their evidence has come to lie.

mod anchored;
mod builder;
mod clock_map;
mod cycles;
mod draft;
mod entries;
mod extent;
mod findings;
mod firmware;
mod folds;
mod frames;
mod ftrace;
mod layout;
mod log;
mod recording;
mod stages;
mod stamped;
mod stretch;
mod work;

use rustc_hash::FxHashMap;

use super::extras::{Extra, Lasted};
use super::{Category, Event, Sources, Tone, Tracks, Unit};
use builder::Builder;
use frames::Spot;
use layout::Layout;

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

impl Builder<'_> {
    fn add_sources(&mut self) {
        let report = self.report;
        self.add_extents_in_entries();
        self.add_lone_anchors();
        self.add_extents_in_anchors();
        self.add_lost_entries();
        // Logs come first, since ftrace can be tied to them.
        self.add_logs();
        report.ftraces.iter().for_each(|it| self.add_ftrace(it));
        if let Some(recording) = &report.timeline.recording {
            self.add_recording(recording);
        }
        self.add_phases_and_devices();
        self.add_extents_of_figures();
        self.make_room_for_findings();
        self.mark_where_clocks_stood();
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
}
