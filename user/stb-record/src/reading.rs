// SPDX-License-Identifier: MIT OR Apache-2.0

//! A recording, decoded.

use std::fs;

use stb::{recording::Recording, Capture, Options, Timeline};

use crate::{spool::Spool, Error};

/// A recording, decoded.
pub struct Reading {
    /// Its parts.
    pub capture: Capture,
    /// Its trace, the kernel's account of its sleeps, and the rest of it.
    pub timeline: Timeline,
}

impl Reading {
    pub(crate) fn of(spool: &Spool) -> Result<Self, Error> {
        let mut capture = Capture::default();
        for (name, kind, path) in spool.parts() {
            capture.add_as(name, kind, fs::read(&path).map_err(Error::at(&path))?);
        }
        let mut timeline = stb::decode(&capture, &Options::default())?;
        timeline.recording.get_or_insert_default();
        Ok(Self { capture, timeline })
    }

    /// Its marks, counters and losses.
    pub fn recording(&self) -> &Recording {
        (self.timeline.recording.as_ref()).expect("a reading is made with one")
    }
}
