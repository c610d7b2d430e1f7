// SPDX-License-Identifier: MIT OR Apache-2.0

//! A recording, decoded.

use std::fs;

use stb::{
    diagnose::{explain, Machine, Report, Rules},
    join::join,
    names::{Generation, Names},
    recording::Recording,
    tracks::{Event, Sources, Tracks},
    Capture, Options, Timeline,
};

use crate::{spool::Spool, Error};

/// A recording, decoded.
pub struct Reading {
    /// Its parts.
    pub capture: Capture,
    /// Its trace, the kernel's account of its sleeps, and the rest of it.
    pub timeline: Timeline,
    /// All of it on one clock, as `stbread export` and the viewer show it.
    pub tracks: Tracks,
}

impl Reading {
    pub(crate) fn of(spool: &Spool) -> Result<Self, Error> {
        let mut capture = Capture::default();
        for (name, kind, path) in spool.parts() {
            capture.add_as(name, kind, fs::read(&path).map_err(Error::at(&path))?);
        }
        Self::new(capture)
    }

    /// Decodes any capture, such as one to which a recording's bundle was added.
    pub fn new(capture: Capture) -> Result<Self, Error> {
        let mut timeline = stb::decode(&capture, &Options::default())?;
        timeline.recording.get_or_insert_default();
        let (cycles, rules) = (join(&timeline).cycles, Rules::builtin());
        let report = Report::new(&rules, &capture, &timeline);
        let tracks = Tracks::build(Sources {
            capture: &capture,
            timeline: &timeline,
            cycles: &cycles,
            diagnosis: &explain(&report, &cycles, &Machine::default()),
            names: &Names::builtin(),
            soc: timeline.soc().map(Generation::from),
        });
        Ok(Self {
            capture,
            timeline,
            tracks,
        })
    }

    /// Every entry, mark, log line, callback and call, in the order of their starts.
    /// [`Recording::series`] has the counters.
    pub fn events(&self) -> impl Iterator<Item = Event<'_>> {
        let by_track = (self.tracks.tracks.iter()).flat_map(|track| self.tracks.events(track));
        let mut events: Vec<_> = by_track.collect();
        events.sort_by_key(|event| event.start());
        events.into_iter()
    }

    /// Its marks, counters and losses.
    pub fn recording(&self) -> &Recording {
        (self.timeline.recording.as_ref()).expect("a reading is made with one")
    }
}
