// SPDX-License-Identifier: MIT OR Apache-2.0

//! Reads one record of the stall recorder.

use crate::{
    abi::{
        stall::{Fault, Header, Phase, Record, Task},
        TailHeader,
    },
    model::{Stall, StalledTask},
    Error,
};

/// efivarfs puts a variable's attributes before its content.
const ATTRIBUTES_LEN: usize = 4;

/// Where the record starts in `bytes`, which may be a file of efivarfs.
pub(crate) fn start(bytes: &[u8]) -> Option<usize> {
    let magic = Header::MAGIC.to_le_bytes();
    let starts = |&at: &usize| bytes.get(at..).is_some_and(|it| it.starts_with(&magic));
    [0, ATTRIBUTES_LEN].into_iter().find(starts)
}

/// The record's pieces, once its checksum holds.
pub(crate) fn pieces(bytes: &[u8]) -> Result<Record<'_>, Error> {
    Record::parse(&bytes[start(bytes).unwrap_or(0)..]).map_err(|fault| match fault {
        Fault::Version(version) => Error::StallVersion(version),
        Fault::NoMagic => Error::StallRecord("it does not start as one does"),
        Fault::Cut => Error::StallRecord("it is cut"),
        Fault::Checksum => Error::StallRecord("it fails its checksum"),
        Fault::Malformed => Error::StallRecord("its header or its text makes no sense"),
    })
}

/// The end of the trace, as a record holds it.
#[derive(Debug)]
pub(crate) struct Trace {
    pub header: TailHeader,
    /// The code with which the stalled sleep begins.
    pub anchor: u32,
    pub entries: Vec<u8>,
}

impl Trace {
    pub fn of(record: &Record) -> Option<Self> {
        Some(Self {
            header: TailHeader::from_bytes(record.trace)?,
            anchor: record.header.anchor,
            entries: record.trace[TailHeader::LEN..].into(),
        })
    }
}

impl Stall {
    /// Reads a record, or the file that efivarfs makes of one. Citations call it `part`.
    pub fn parse(part: &str, bytes: &[u8]) -> Result<Self, Error> {
        Self::of(part, &pieces(bytes)?)
    }

    pub(super) fn of(part: &str, record: &Record) -> Result<Self, Error> {
        let header = record.header;
        let phase = Phase::from_number(header.phase);
        let phase = phase.ok_or(Error::StallRecord("it names no known phase"))?;
        let blamed = record.blamed();
        let blamed = blamed.ok_or(Error::StallRecord("it names no task"))?;
        let others = record.tasks().filter(|task| task.line != blamed.line);
        let known = |name: &str| Some(name.to_owned()).filter(|it| !it.is_empty());
        let describe = |task: Task| StalledTask {
            device: known(task.device),
            driver: known(task.driver),
            ms: task.ms,
            is_stuck: record.is_stuck(&task),
            awaited: task.awaited(),
            stack: task.frames().map(|it| it.replace('\t', " ")).collect(),
            line: task.line,
        };
        let tasks = [blamed.clone()].into_iter().chain(others);
        let is_calling = !blamed.device.is_empty();
        Ok(Self {
            part: part.into(),
            recorder: header.recorder,
            sleep: header.sleep,
            time: header.unix_s,
            kernel: record.release().replace('\t', " "),
            is_hibernation: header.flags & Header::HIBERNATION != 0,
            phase,
            is_after_phase: header.flags & Header::AFTER_PHASE != 0,
            callback: header
                .callback()
                .filter(|_| is_calling)
                .map(|it| it.concat()),
            tasks: tasks.map(describe).collect(),
            omitted: header.omitted,
        })
    }
}
