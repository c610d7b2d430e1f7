// SPDX-License-Identifier: MIT OR Apache-2.0

//! Writes markers and reads them back. The tests change nothing else.

use std::{fs::File, ops::Range, os::unix::fs::FileExt};

use anyhow::{ensure, Context, Result};
use stb::{
    abi::{DriverCode, Header},
    Capture, Options, Timeline,
};

use crate::machine::{self, Facts, Source};

const MARKER: &str = "/sys/bus/platform/devices/amd_stb/marker";
/// The entries that SRAM is said to hold.
pub const SRAM_ENTRIES: u32 = 2048;
/// Each test has its own marker numbers from here on, clear of those that people choose.
pub const FIRST: u32 = 0xE_0000;
const FILLER: Range<u32> = FIRST + 0xF000..FIRST + 0xF000 + SRAM_ENTRIES;

pub struct Probe {
    marker: File,
}

impl Probe {
    pub fn open() -> Result<Self> {
        machine::load_driver_if_needed();
        let facts = Facts::gather();
        ensure!(
            !facts.denied,
            "only root may test the trace: run this command with sudo"
        );
        ensure!(
            facts.info.is_some(),
            "the test needs the amd_stb driver; see stbread status"
        );
        let marker = File::options().write(true).open(MARKER).context(MARKER)?;
        Ok(Self { marker })
    }

    pub fn mark(&self, numbers: Range<u32>) -> Result<()> {
        for number in numbers {
            let text = number.to_string();
            self.marker.write_at(text.as_bytes(), 0).context(MARKER)?;
        }
        Ok(())
    }

    /// The trace up to now. If the firmware cannot flush, markers push it over the watermark.
    pub fn capture(&self) -> Result<Capture> {
        let mut capture = machine::capture(Source::Trace)?;
        let header = stb::Snapshot::header(&capture.parts[0].bytes);
        if header.is_ok_and(|header| header.flags & Header::NOT_FLUSHED != 0) {
            self.mark(FILLER)?;
            capture = machine::capture(Source::Trace)?;
        }
        machine::sleep::add_stats(&mut capture);
        Ok(capture)
    }

    pub fn read(&self) -> Result<Timeline> {
        Ok(stb::decode(self.capture()?, &Options::default())?)
    }
}

/// The number of the marker with this code, if it is one of `numbers`.
pub fn number_in(numbers: &Range<u32>, code: u32) -> Option<u32> {
    match DriverCode::decode(code)? {
        DriverCode::Marker(number) if numbers.contains(&number) => Some(number),
        _ => None,
    }
}

/// The index and the number of each marker of `numbers` that was written last, oldest first.
/// Going back, the numbers fall; one that does not belongs to an earlier run.
pub fn newest(timeline: &Timeline, numbers: &Range<u32>) -> Vec<(usize, u32)> {
    let codes = timeline.codes.iter().enumerate().rev();
    let markers = codes.filter_map(|(index, &code)| Some((index, number_in(numbers, code)?)));
    let mut later = numbers.end;
    let mut found: Vec<_> = markers
        .take_while(|&(_, number)| std::mem::replace(&mut later, number) > number)
        .collect();
    found.reverse();
    found
}
