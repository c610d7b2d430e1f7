// SPDX-License-Identifier: MIT OR Apache-2.0

//! The kernel's log, from the start of the recording on.

use std::{
    fs::File,
    io::{Seek, SeekFrom},
    path::PathBuf,
    time::Duration,
};

use stb::recording::journal::Note;

use super::worker::Source;
use crate::{
    error::Why,
    files,
    spool::{Appender, Spool, LOG},
    Error, Root,
};

pub(crate) const NAME: &str = "log";

const PERIOD: Duration = Duration::from_millis(250);

/// A flood is stored in pieces of this size, between which the source can be stopped.
const PIECE: usize = 1 << 20;

pub(super) struct Log {
    device: File,
    path: PathBuf,
    part: Appender,
    /// The number of the last record.
    sequence: Option<u64>,
    lost: u64,
}

fn open_at_end(root: &Root) -> Result<(File, PathBuf), Error> {
    let path = root.join("/dev/kmsg");
    let mut device = files::open_stream(&path).map_err(Error::at(&path))?;
    device.seek(SeekFrom::End(0)).map_err(Error::at(&path))?;
    Ok((device, path))
}

pub(crate) fn offer(root: &Root) -> Result<String, Why> {
    Ok(open_at_end(root)?.1.display().to_string())
}

impl Log {
    pub fn open(root: &Root, spool: &Spool) -> Result<Self, Why> {
        let (device, path) = open_at_end(root)?;
        Ok(Self {
            device,
            path,
            part: spool.part(LOG)?,
            sequence: None,
            lost: 0,
        })
    }

    /// Counts the records that are missing before those in `text`.
    fn count_losses(&mut self, text: &[u8]) {
        let records = String::from_utf8_lossy(text);
        let numbers = records.lines().filter(|line| !line.starts_with(' '));
        for number in numbers.filter_map(|line| line.split(',').nth(1)?.parse::<u64>().ok()) {
            let last = self.sequence.replace(number).unwrap_or(number);
            self.lost += number.saturating_sub(last).saturating_sub(1);
        }
    }
}

impl Source for Log {
    fn poll(&mut self, spool: &Spool) -> Result<Duration, Why> {
        let mut text = Vec::new();
        let lacks_start = files::drain(&self.device, &mut text, PIECE);
        if lacks_start.map_err(Error::at(&self.path))? && self.sequence.is_none() {
            let why = "its first records were overwritten, and are not counted";
            spool.skip(NAME, why);
        }
        let lost = self.lost;
        self.count_losses(&text);
        self.part.append(&text)?;
        if self.lost > lost {
            spool.lose("records of the kernel's log", self.lost - lost);
            spool.note(&Note::LogLost(self.lost))?;
        }
        let has_more = text.len() >= PIECE;
        Ok(if has_more { Duration::ZERO } else { PERIOD })
    }
}
