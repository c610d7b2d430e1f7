// SPDX-License-Identifier: MIT OR Apache-2.0

//! The tracks of one capture, and what they are made of.

use std::ops::Range;

use super::{
    extras::Extras, Axis, CyclePlace, DivergencePlace, FindingPlace, Label, Position, Track,
};
use crate::{
    knowledge::names::{Meaning, Names},
    Report,
};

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
    pub(super) extras: Extras,
}

impl Tracks {
    /// How many instants and spans there are. Their ids count from 0, track by track.
    pub fn event_count(&self) -> usize {
        self.tracks.last().map_or(0, |track| track.event_ids().end)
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
