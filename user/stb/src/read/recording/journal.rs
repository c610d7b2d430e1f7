// SPDX-License-Identifier: MIT OR Apache-2.0

//! A recording's journal: one JSON object a line, only ever appended to.
//!
//! A journal that is cut anywhere still gives all that came before the cut.

use std::collections::HashMap;

use base64::{engine::general_purpose::STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::{Clocks, Exit, Function, GpuTable, Mark, Recording, Series, Skipped};
use crate::Error;

/// Raised only by a change that older readers would misread. New notes and fields are not one.
pub const VERSION: u32 = 1;

const SIGN: &[u8] = br#"{"stbread_recording":"#;

/// One line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    /// The first line: [`VERSION`].
    StbreadRecording(u32),
    /// The recording begins.
    Start {
        /// When.
        boottime_ns: u64,
        /// When, in nanoseconds since 1970.
        unix_ns: u64,
    },
    /// A command was started.
    Command {
        /// The program and its arguments.
        words: Vec<String>,
        /// Its process.
        pid: u32,
    },
    /// It ended.
    Exit(Exit),
    /// A source is missing.
    Skipped(Skipped),
    /// A reading of the clocks.
    Clocks(Clocks),
    /// A mark.
    Mark(Mark),
    /// The probed functions.
    Functions(Vec<Function>),
    /// What the samples of one GPU hold.
    Gpu {
        /// Its PCI address.
        gpu: String,
        /// The name and the unit of each value.
        metrics: Vec<(String, String)>,
    },
    /// One sample of each of a GPU's metrics.
    Sample {
        /// Its PCI address.
        gpu: String,
        /// When.
        boottime_ns: u64,
        /// In the order of [`Self::Gpu`].
        values: Vec<Option<f64>>,
    },
    /// A raw `gpu_metrics` table.
    GpuTable {
        /// Its PCI address.
        gpu: String,
        /// When.
        boottime_ns: u64,
        /// Its bytes.
        base64: String,
    },
    /// ftrace lost so many events in all.
    FtraceLost(u64),
    /// The kernel's log lost so many records in all.
    LogLost(u64),
    /// The recording ends.
    End {
        /// When.
        boottime_ns: u64,
    },
}

impl Note {
    /// The note that keeps a raw table.
    pub fn gpu_table(gpu: &str, boottime_ns: u64, bytes: &[u8]) -> Self {
        Self::GpuTable {
            gpu: gpu.to_owned(),
            boottime_ns,
            base64: STANDARD.encode(bytes),
        }
    }

    /// The note as it is stored, with its line break.
    pub fn to_line(&self) -> Vec<u8> {
        let mut line = serde_json::to_vec(self).expect("a note has only strings for keys");
        line.push(b'\n');
        line
    }
}

/// Whether `text` starts like a journal.
pub(crate) fn has_sign(text: &[u8]) -> bool {
    text.trim_ascii_start().starts_with(SIGN)
}

/// What a journal says, and any warnings about it.
pub fn parse(text: &[u8]) -> Result<(Recording, Vec<String>), Error> {
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let mut notes = lines
        .filter(|line| !line.is_empty())
        .map(serde_json::from_slice);
    match notes.next() {
        Some(Ok(Note::StbreadRecording(VERSION))) => {}
        Some(Ok(Note::StbreadRecording(version))) => return Err(Error::RecordingVersion(version)),
        _ => return Err(Error::Foreign("text with no recording in it")),
    }
    let mut reader = Reader::default();
    let taken = notes.map(|note| reader.take(note.ok()?));
    let unread = taken.filter(Option::is_none).count();

    let mut recording = reader.recording;
    recording.clocks.sort_by_key(|clocks| clocks.boottime_ns);
    recording.marks.sort_by_key(|mark| mark.boottime_ns);
    let (events, records) = (recording.ftrace_lost, recording.log_lost);
    let is_cut = recording.end_ns.is_none();
    let warnings = [
        (unread > 0).then(|| format!("damaged or unknown lines are left out: {unread}")),
        is_cut.then(|| "the recording has no end: it was cut short".into()),
        (events > 0).then(|| format!("ftrace lost {events} events; a larger --buffer-size helps")),
        (records > 0).then(|| format!("the kernel's log lost {records} records")),
    ];
    Ok((recording, warnings.into_iter().flatten().collect()))
}

#[derive(Default)]
struct Reader {
    recording: Recording,
    /// The places of each GPU's series.
    gpus: HashMap<String, std::ops::Range<usize>>,
}

impl Reader {
    /// `None` if the note does not fit those before it.
    fn take(&mut self, note: Note) -> Option<()> {
        let recording = &mut self.recording;
        match note {
            Note::StbreadRecording(_) => return None,
            Note::Start {
                boottime_ns,
                unix_ns,
            } => (recording.start_ns, recording.start_unix_ns) = (Some(boottime_ns), Some(unix_ns)),
            Note::Command { words, pid } => (recording.command, recording.pid) = (words, Some(pid)),
            Note::Exit(exit) => recording.exit = Some(exit),
            Note::Skipped(skipped) => recording.skipped.push(skipped),
            Note::Clocks(clocks) => recording.clocks.push(clocks),
            Note::Mark(mark) => recording.marks.push(mark),
            Note::Functions(functions) => recording.functions = functions,
            Note::Gpu { gpu, metrics } => {
                let first = recording.series.len();
                let series = metrics.into_iter().map(|(name, unit)| Series {
                    name,
                    unit,
                    gpu: gpu.clone(),
                    ..Series::default()
                });
                recording.series.extend(series);
                self.gpus.insert(gpu, first..recording.series.len());
            }
            Note::Sample {
                gpu,
                boottime_ns,
                values,
            } => {
                let places = self.gpus.get(&gpu).filter(|it| it.len() == values.len())?;
                let series = &mut recording.series[places.clone()];
                if series.first()?.times_ns.last() > Some(&boottime_ns) {
                    return None;
                }
                for (series, value) in series.iter_mut().zip(values) {
                    series.times_ns.push(boottime_ns);
                    series.values.push(value);
                }
            }
            Note::GpuTable {
                gpu,
                boottime_ns,
                base64,
            } => recording.gpu_tables.push(GpuTable {
                gpu,
                boottime_ns,
                bytes: STANDARD.decode(base64).ok()?,
            }),
            Note::FtraceLost(count) => recording.ftrace_lost = count,
            Note::LogLost(count) => recording.log_lost = count,
            Note::End { boottime_ns } => recording.end_ns = Some(boottime_ns),
        }
        Some(())
    }
}
