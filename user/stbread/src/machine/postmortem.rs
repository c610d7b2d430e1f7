// SPDX-License-Identifier: MIT OR Apache-2.0

//! What this machine still knows of its previous boot.

use std::{io::Read, time::SystemTime};

use anyhow::{bail, Result};
use rustix::io::Errno;
use stb::{
    history::Observation,
    postmortem::{self, PreviousBoot},
    Capture, Kind, Timeline, PSTORE,
};

use super::{
    debugfs::{explain, MP2},
    facts::{self, DriverInfo},
    journal, kmsg, moment, pstore,
};

pub use stb::postmortem::Note;

const PREVIOUS_BOOT: &str = "amd_stb/previous_boot";
const JOURNAL: &str = "journal of the previous boot";
const REBOOT: &str = "-- Reboot --\n";
/// Of a longer journal, only the end is kept.
const MAX_JOURNAL: usize = 32 << 20;

/// What the next boot needs to recognise this one's entries. It sends the SMU nothing.
pub fn note() -> Option<Note> {
    let info = DriverInfo::read();
    Some(Note {
        version: Note::VERSION,
        boot_id: moment::boot_id().ok()?,
        unix_s: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |t| t.as_secs()),
        tag: info.get("boot_tag").and_then(|tag| tag.parse().ok()),
        anchor: info.get("last_anchor").and_then(|n| n.parse().ok()),
    })
}

/// The previous boot alone.
pub fn capture() -> Result<Capture> {
    let mut capture = gather();
    let is_evidence = |kind| !matches!(kind, Kind::BootNotes | Kind::Attachment);
    if !capture.parts.iter().any(|part| is_evidence(part.kind)) {
        let advice = "Its trace needs the amd_stb driver; see stbread status.";
        capture.warnings.push(advice.into());
        let why = capture.warnings.join("\n");
        bail!("nothing of the previous boot can be read here\n{why}");
    }
    Ok(capture)
}

/// All there is of the previous boot. What cannot be read is a warning.
pub fn gather() -> Capture {
    gather_with(&[]).0
}

/// As [`gather`], helped by a boot's `notes`. `None` if another boot has run since that one.
pub fn gather_boot(boot_id: &str, notes: &[Note]) -> Option<Capture> {
    let (capture, previous) = gather_with(notes);
    previous.is_none_or(|it| it == boot_id).then_some(capture)
}

/// Also returns the previous boot's id, if the journal or a note gives it.
fn gather_with(notes: &[Note]) -> (Capture, Option<String>) {
    let mut found = Capture::default();
    add_dram(&mut found);
    add_file(&mut found, MP2, Kind::Mp2);

    let now = note();
    let is_now = |note: &Note| now.as_ref().is_some_and(|now| now.boot_id == note.boot_id);
    let journal = Journal::read();
    let logged = journal.as_ref().map(|journal| &journal.note);
    let earlier = || logged.into_iter().chain(notes).filter(|note| !is_now(note));
    let last = earlier().max_by_key(|note| note.unix_s);
    let is_last = |note: &Note| last.is_some_and(|last| last.boot_id == note.boot_id);
    let of_last: Vec<_> = earlier().filter(|note| is_last(note)).collect();

    // A reader recognises this boot's notes by their tag, so they are added only if it has one.
    let now = now.iter().filter(|now| now.tag.is_some());
    let of_now = now.flat_map(|now| notes.iter().filter(|note| is_now(note)).chain([now]));
    let lines = Note::to_lines(of_last.iter().copied().chain(of_now));
    if !lines.is_empty() {
        found.add_as("boot notes", Kind::BootNotes, lines);
    }

    let mut tags: Vec<_> = of_last.iter().filter_map(|note| note.tag).collect();
    if last.is_none() {
        let dead = stb::decode(&found, &stb::Options::default()).ok();
        tags.extend(dead.and_then(|it| it.previous_boot?.boot_tag));
    }
    let end = start_of_boot(0);
    match journal.as_ref().filter(|journal| is_last(&journal.note)) {
        Some(journal) => {
            let log = [&journal.text, end.as_bytes()].concat();
            found.add_as(JOURNAL, Kind::KernelLog, log);
        }
        None => {
            let why = "the journal has none of its messages, or this user may not read them";
            found.warnings.push(format!("{JOURNAL}: {why}"));
            if end != REBOOT {
                found.add_as("reset reason", Kind::KernelLog, end.into_bytes());
            }
        }
    }
    let alive_s = last.map(|note| note.unix_s);
    pstore::add(&mut found, &pstore::Boot { tags, alive_s });
    (found, last.map(|note| note.boot_id.clone()))
}

/// Adds the driver's copy of DRAM, if it is loaded.
pub fn add_dram(capture: &mut Capture) {
    add_file(capture, PREVIOUS_BOOT, Kind::PreviousBoot);
}

fn add_file(capture: &mut Capture, file: &str, kind: Kind) {
    let Some(debugfs) = facts::debugfs() else {
        return;
    };
    match std::fs::read(debugfs.join(file)) {
        Ok(bytes) => capture.add_as(file, kind, bytes),
        Err(error) => match Errno::from_io_error(&error) {
            // Most machines have no such file, and an MP2 may have kept nothing.
            Some(Errno::NOENT | Errno::BADMSG) => {}
            // Without root, nothing shows whether there is an MP2.
            Some(Errno::ACCESS) if file == MP2 => {}
            _ => capture.warnings.push(explain(file, &error).to_string()),
        },
    }
}

/// What DRAM shows of an earlier boot, unless `trace`, which is this boot's, shows it too.
pub fn beside(trace: &Timeline) -> Option<PreviousBoot> {
    let mut capture = Capture::default();
    add_dram(&mut capture);
    let dead = stb::decode(capture, &stb::Options::default()).ok()?;
    let is_in_trace = trace.holds_end_of(&dead);
    dead.previous_boot
        .filter(|it| it.proven > 0 && !is_in_trace)
}

/// A sleep that an earlier boot never ended, as the hooks have recorded it.
pub struct Hang {
    pub boot_id: String,
    /// Whether they found it at the start of this boot.
    pub is_recent: bool,
    /// The content of a [`Kind::Observation`] part.
    pub observation: Vec<u8>,
}

impl Hang {
    fn ended_previous_boot(&self) -> bool {
        Journal::read().map_or(self.is_recent, |it| it.note.boot_id == self.boot_id)
    }
}

/// The previous boot, if there is more of it than its journal and `trace` have.
pub fn remains(trace: &Timeline, hang: Option<Hang>) -> Option<Capture> {
    let has_entries = beside(trace).is_some();
    let hang = hang.filter(Hang::ended_previous_boot);
    if !has_entries && hang.is_none() && !pstore::has_records() {
        return None;
    }
    let mut capture = gather();
    // Nobody asked for these parts, so a missing one needs no warning.
    capture.warnings.clear();
    capture
        .parts
        .retain(|part| has_entries || part.kind != Kind::PreviousBoot);
    let has_crash = capture.parts.iter().any(|part| part.name == PSTORE);
    let has_more = has_entries || has_crash || hang.is_some();
    if let Some(hang) = hang {
        capture.add_as(Observation::PART, Kind::Observation, hang.observation);
    }
    has_more.then_some(capture)
}

/// The lines of a boot's log that show that the one before it is over, and if they can, why: the
/// reset reason, and what `pm_trace` may have left in the RTC.
pub fn start_of_boot(boots_ago: u32) -> String {
    let mut head = journal::head(boots_ago);
    if head.is_empty() && boots_ago == 0 {
        head = kmsg::read(kmsg::PATH.as_ref()).unwrap_or_default();
    }
    let log = String::from_utf8_lossy(&head);
    let lines_with = |texts: &[&str]| -> String {
        let lines = log
            .lines()
            .filter(|line| texts.iter().any(|it| line.contains(it)));
        lines.flat_map(|line| [line, "\n"]).collect()
    };
    let reasons = Some(lines_with(&["reset reason"])).filter(|it| !it.is_empty());
    let traced = lines_with(&["Magic number: ", "hash matches"]);
    match reasons {
        Some(reasons) => reasons + &traced,
        // In a journal's JSON each line names its boot, and a marker would make that two.
        None if traced.starts_with('{') => traced,
        None => REBOOT.to_owned() + &traced,
    }
}

/// The last boot that the journal has.
struct Journal {
    text: Vec<u8>,
    /// What its last message shows.
    note: Note,
}

impl Journal {
    fn read() -> Option<Self> {
        let mut text = Vec::new();
        let mut journal = journal::Boots::one(1);
        let mut read_more =
            |text: &mut _| (&mut journal).take(MAX_JOURNAL as u64).read_to_end(text);
        while read_more(&mut text).ok()? > 0 {
            if text.len() > 2 * MAX_JOURNAL {
                text.drain(..text.len() - MAX_JOURNAL);
            }
        }
        Self::parse(text)
    }

    fn parse(text: Vec<u8>) -> Option<Self> {
        let last = text.trim_ascii_end().rsplit(|&byte| byte == b'\n').next()?;
        let last: serde_json::Value = serde_json::from_slice(last).ok()?;
        let (id, time) = (&last["_BOOT_ID"], &last["__REALTIME_TIMESTAMP"]);
        let id = id.as_str()?;
        // The kernel's own spelling of the id has dashes.
        let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| id.get(group));
        let note = Note {
            version: Note::VERSION,
            boot_id: groups.into_iter().collect::<Option<Vec<_>>>()?.join("-"),
            unix_s: time.as_str()?.parse::<u64>().ok()? / 1_000_000,
            tag: postmortem::tags_in(&text).pop(),
            anchor: None,
        };
        Some(Self { text, note })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_journal_gives_a_note_of_its_boot() {
        let text = br#"{"_BOOT_ID":"00112233445566778899aabbccddeeff","__REALTIME_TIMESTAMP":"1700000000500000","MESSAGE":"amd_stb: boot tag c6b00004c6b00003c6b00002c6b00001, anchor 0xc6a20002"}
"#;
        let note = super::Journal::parse(text.into()).unwrap().note;
        assert_eq!(note.boot_id, "00112233-4455-6677-8899-aabbccddeeff");
        assert_eq!(note.unix_s, 1_700_000_000);
        assert_eq!(note.tag, "c6b00004c6b00003c6b00002c6b00001".parse().ok());
        assert!(super::Journal::parse(Vec::new()).is_none());
    }
}
