// SPDX-License-Identifier: MIT OR Apache-2.0

//! Everything in a capture, as a tree of tracks along one [`Axis`].
//!
//! Perfetto's export, SQL and the viewer all show this model. The axis is not time: it is a run of
//! [`Section`]s, each of which says what its positions measure.

mod axis;
mod build;
mod comparison;
mod details;
mod event;
mod extras;
pub mod perfetto;
mod places;
mod track;
mod worded;

pub use crate::model::{Date, DateForm};
pub use axis::{Axis, Length, Position, Section, TimeBase, Unit};
pub use comparison::{Comparer, Comparison, Difference, Peer};
pub use details::{Details, EntryDetails};
pub use event::Event;
pub use extras::Value;
pub use places::{CyclePlace, DivergencePlace, FindingPlace};
pub use track::EventId;
pub use track::{Category, Label, Shape, Tone, Track};

use std::ops::Range;

use crate::{
    knowledge::names::{Meaning, Names},
    Report,
};
use extras::Extras;

/// What tracks are made of.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    /// Its logs and ftraces show only if they were read with [`crate::Options::every_line`].
    pub report: &'a Report,
    /// What codes mean.
    pub names: &'a Names,
}

impl<'a> Sources<'a> {
    /// What one of the trace's codes means.
    pub fn meaning(&self, code: u32) -> Meaning<'a> {
        let names = self.report.names(self.names);
        names.lookup_low(code, self.report.timeline.code_bits(), self.report.soc)
    }
}

/// The tracks of one capture. Data only.
#[derive(Clone, Debug, Default)]
pub struct Tracks {
    /// What positions mean.
    pub axis: Axis,
    /// In the order of display, each before its children. The first is the machine.
    pub tracks: Vec<Track>,
    /// What [`Track::label`] points into.
    pub labels: Vec<Label>,
    /// Where the cycles lie, in order of their starts.
    pub cycles: Vec<CyclePlace>,
    /// The stretches of sleep in which no event starts or ends, in order: what a viewer may fold.
    pub asleep: Vec<Range<Position>>,
    /// Where each of the diagnosis's findings lies, in its order.
    pub findings: Vec<FindingPlace>,
    /// Where cycles parted from the good ones.
    pub divergences: Vec<DivergencePlace>,
    extras: Extras,
}

impl Tracks {
    /// How many instants and spans there are. Their ids count from 0, track by track.
    pub fn event_count(&self) -> usize {
        self.tracks.last().map_or(0, |track| track.event_ids().end)
    }

    /// The instant or span with this id.
    pub fn event(&self, id: EventId) -> Option<Event<'_>> {
        let at = self
            .tracks
            .partition_point(|track| track.event_ids().end <= id);
        let track = self.tracks.get(at)?;
        Some(Event::new(self, track, id - track.first_event))
    }

    /// The instant of the trace's entry at `index`.
    pub fn entry(&self, index: usize) -> Option<Event<'_>> {
        self.tracks.iter().find_map(|track| {
            let by_entry = |origin: &extras::Origin| origin.as_entry().cmp(&Some(index));
            let row = track.origin.binary_search_by(by_entry).ok()?;
            Some(Event::new(self, track, row))
        })
    }

    /// The instants or spans of one track, in order.
    pub fn events<'a>(&'a self, track: &'a Track) -> impl Iterator<Item = Event<'a>> {
        (0..track.label.len()).map(move |row| Event::new(self, track, row))
    }

    /// The names of a track and of its parents, without the machine: `Firmware/linux`.
    pub fn path(&self, track: &Track) -> String {
        let parent = |track: &&Track| Some(&self.tracks[track.parent.filter(|&id| id > 0)?]);
        let line = std::iter::successors(Some(track), parent);
        let mut names: Vec<_> = line.map(|track| track.name.as_str()).collect();
        names.reverse();
        names.join("/")
    }

    /// The main place of the cycle with this id.
    pub fn cycle(&self, id: usize) -> Option<&CyclePlace> {
        self.cycles
            .iter()
            .find(|place| place.id == id && place.is_main)
    }

    /// The id of the cycle that holds `position`.
    pub fn cycle_at(&self, position: Position) -> Option<usize> {
        let begun = self.cycles.partition_point(|place| place.start <= position);
        let place = self.cycles[..begun].last()?;
        (position <= place.end).then_some(place.id)
    }
}
