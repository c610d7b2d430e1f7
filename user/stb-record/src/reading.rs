// SPDX-License-Identifier: MIT OR Apache-2.0

//! A recording, decoded.

use std::fs;

use stb::{
    recording::Recording,
    tracks::{Event, Sources, Tracks},
    Capture, Knowledge, Options, Report,
};

use crate::{spool::Spool, Error};

/// A recording, decoded.
pub struct Reading {
    /// Its trace, its sleeps, and the rest of it.
    pub report: Report,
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
        let knowledge = Knowledge::default();
        let options = Options {
            every_line: true,
            ..Options::default()
        };
        let mut report = stb::analyse(stb::read(capture, &knowledge, &options)?, &knowledge);
        report.timeline.recording.get_or_insert_default();
        let tracks = Tracks::build(Sources {
            report: &report,
            names: &knowledge.names,
        });
        Ok(Self { report, tracks })
    }

    /// Every entry, mark, log line, callback and call, in the order of their starts.
    /// [`Recording::series`] has the counters.
    pub fn events(&self) -> impl Iterator<Item = Event<'_>> {
        let tracks = &self.tracks;
        let mut events = Vec::from_iter(tracks.tracks.iter().flat_map(|it| tracks.events(it)));
        events.sort_by_key(|event| event.start());
        events.into_iter()
    }

    /// Its marks, counters and losses.
    pub fn recording(&self) -> &Recording {
        let recording = self.report.timeline.recording.as_ref();
        recording.expect("a reading is made with one")
    }
}
