// SPDX-License-Identifier: MIT OR Apache-2.0

//! What outlives a reboot. One run leaves markers and a file; the next boot's looks for them.

use std::{
    fs,
    io::ErrorKind,
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::{ensure, Context, Result};
use serde::{Deserialize, Serialize};
use stb::{
    abi::{DriverCode, PreviousHeader, Reason, ENTRY_LEN},
    postmortem::{Image, Note},
    Capture, Entries, Entry, Kind, Options, WordOrder,
};

use super::{
    probe::{self, Probe, FIRST, SRAM_ENTRIES},
    report::{Reboot, Report, Survival},
};
use crate::{machine::postmortem, save::atomic};

/// Enough for some to lie beyond what the next boot's firmware writes.
const IN_DRAM: Range<u32> = FIRST + 0x2000..FIRST + 0x2000 + 2 * SRAM_ENTRIES;
const IN_SRAM: Range<u32> = FIRST + 0x4000..FIRST + 0x4004;

/// The first step's results.
#[derive(Deserialize, Serialize)]
pub struct Pending {
    stbread_selftest_pending: u32,
    boot: Note,
    report: Report,
    word_order: WordOrder,
    /// The slot, the number and the stamp of each marker in DRAM.
    markers: Vec<(usize, u32, u32)>,
}

impl Pending {
    const VERSION: u32 = 1;

    pub fn path_beside(report: &Path) -> PathBuf {
        let mut path = report.as_os_str().to_owned();
        path.push(".pending");
        path.into()
    }

    pub fn read(path: &Path) -> Result<Option<Self>> {
        let parsed = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(Into::into).and_then(|it| Self::parse(&it)),
        };
        let advice = || format!("{}: cannot go on from this; remove it", path.display());
        parsed.map(Some).with_context(advice)
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let pending: Self = serde_json::from_slice(bytes)?;
        let version = pending.stbread_selftest_pending;
        ensure!(version == Self::VERSION, "it has version {version}");
        Ok(pending)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        atomic::write(path, 0o600, |out| {
            serde_json::to_writer(&mut *out, self)?;
            writeln!(out)
        })
    }

    pub fn is_of_earlier_boot(&self) -> bool {
        postmortem::note().is_some_and(|now| now.boot_id != self.boot.boot_id)
    }

    pub fn start(probe: &Probe, report: Report) -> Result<Self> {
        let mode = report.driver.get("mode").map(String::as_str);
        ensure!(mode == Some("s2d"), "the test needs Spill-to-DRAM");
        probe.mark(IN_DRAM)?;
        let timeline = probe.read()?;
        probe.mark(IN_SRAM)?;

        let header = timeline.header.context("the driver gave no snapshot")?;
        let end = header.pushed as usize / ENTRY_LEN;
        let slots = header.ring_len as usize / ENTRY_LEN;
        let markers = probe::newest(&timeline, &IN_DRAM);
        let place = |(index, number)| {
            let slot = (end - (timeline.codes.len() - index)) % slots;
            (slot, number, timeline.ticks[index])
        };
        Ok(Self {
            stbread_selftest_pending: Self::VERSION,
            boot: postmortem::note().context("this boot has no id")?,
            word_order: report.word_order.context("no marker came back")?,
            markers: markers.into_iter().map(place).collect(),
            report,
        })
    }

    pub fn finish(mut self, probe: &Probe) -> Result<Report> {
        let mut capture = Capture::default();
        postmortem::add_dram(&mut capture);
        let part = capture.parts.first();
        let image = Image::parse(&part.with_context(|| capture.warnings.join("\n"))?.bytes)?;
        let why = Reason::from_number(image.header.reason).map_or("", Reason::describe);
        ensure!(image.header.ring_len > 0, "DRAM cannot be read now: {why}");

        let mut reboot = self.compare(&image);
        // If the markers left in SRAM reached DRAM before the reset, they say nothing about SRAM.
        let is_left = |code| probe::number_in(&IN_SRAM, code).is_some();
        let after = self.markers.last().map_or(0, |it| it.0 + 1) * ENTRY_LEN;
        let after = image.ring.get(after..).unwrap_or_default();
        let later = Entries::new(after, self.word_order).take(2 * SRAM_ENTRIES as usize);
        if !later.map(|entry| entry.code).any(is_left) {
            let newest = probe.read()?.codes.into_iter().rev();
            let mut newest = newest.take_while(|&it| probe::number_in(&IN_DRAM, it).is_none());
            let has_them = newest.any(is_left);
            let is_conclusive = has_them || reboot.dram == Some(Survival::Survives);
            reboot.sram_survives = is_conclusive.then_some(has_them);
        }

        capture.add_as("note", Kind::BootNotes, Note::to_lines([&self.boot]));
        let boot = stb::decode(capture, &Options::default())?.previous_boot;
        reboot.proven = boot.map_or(0, |boot| boot.proven);
        let reasons = postmortem::start_of_boot(0);
        let reason = |line: &str| {
            let (_, reason) = line.split_once("reset reason ")?;
            reason.split('"').next().map(String::from)
        };
        reboot.reset_reasons = reasons.lines().filter_map(reason).collect();
        if reboot.dram.is_none() {
            let why = "reboot: this boot overwrote every marker before the driver loaded";
            self.report.notes.push(why.into());
        }
        self.report.reboot = Some(reboot);
        Ok(self.report)
    }

    fn compare(&self, image: &Image) -> Reboot {
        let has_count = image.header.flags & PreviousHeader::NO_COUNT == 0;
        let pushed = has_count.then_some(image.header.pushed as usize / ENTRY_LEN);
        let found = |slot: usize| {
            let bytes = image.ring.get(slot.checked_mul(ENTRY_LEN)?..)?;
            Entries::new(bytes.get(..ENTRY_LEN)?, self.word_order).next()
        };
        let is_intact = |&&(slot, number, ticks): &&(usize, u32, u32)| {
            let code = DriverCode::Marker(number).encode();
            found(slot) == Some(Entry { code, ticks })
        };
        let is_counted = |marker: &&(usize, u32, u32)| Some(marker.0) < pushed;
        let mut counted = self.markers.iter().filter(is_counted);
        let goes_on = counted.any(|it| is_intact(&it));
        let spared = || self.markers.iter().filter(|it| goes_on || !is_counted(it));

        let (compared, intact) = (spared().count(), spared().filter(is_intact).count());
        let cleared = spared().filter(|it| found(it.0).is_none()).count();
        Reboot {
            dram: (compared > 0).then_some(match intact {
                0 if cleared == compared => Survival::Cleared,
                0 => Survival::Overwritten,
                _ if intact == compared => Survival::Survives,
                _ => Survival::PartlySurvives,
            }),
            compared,
            intact,
            cleared,
            write_position_survives: (pushed.is_some() && (goes_on || compared > 0))
                .then_some(goes_on),
            sram_survives: None,
            entries_before_load: pushed.filter(|_| !goes_on),
            proven: 0,
            reset_reasons: Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use stb::encode::Recorder;

    use super::{Survival::*, *};

    const PENDING: &[u8] = include_bytes!("../../../tests/fixtures/selftest-1.pending");

    #[test]
    fn the_markers_of_a_version_1_file_are_judged_by_what_dram_holds() {
        let pending = Pending::parse(PENDING).unwrap();
        let mut whole = vec![0; 8 * ENTRY_LEN];
        for &(slot, number, ticks) in &pending.markers {
            let words = [DriverCode::Marker(number).encode(), ticks].map(u32::to_le_bytes);
            whole[slot * ENTRY_LEN..][..ENTRY_LEN].copy_from_slice(words.as_flattened());
        }
        let judge = |dram: &[u8], pushed| {
            let file = Recorder::new(1).previous_boot(dram, 16, pushed);
            let reboot = pending.compare(&Image::parse(&file).unwrap());
            (reboot.dram, reboot.write_position_survives)
        };
        let mut begun = whole.clone();
        begun[..6 * ENTRY_LEN].fill(7);

        assert_eq!(judge(&whole, 0), (Some(Survives), Some(false)));
        assert_eq!(judge(&whole, 8), (Some(Survives), Some(true)));
        assert_eq!(judge(&begun, 6), (Some(Survives), Some(false)));
        assert_eq!(judge(&begun, 0), (Some(PartlySurvives), Some(false)));
        assert_eq!(judge(&[], 0), (Some(Cleared), Some(false)));
        assert_eq!(judge(&[7; 64], 0), (Some(Overwritten), Some(false)));
        assert_eq!(judge(&[7; 64], 8), (None, None));
    }
}
