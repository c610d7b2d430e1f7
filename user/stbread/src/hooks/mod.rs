// SPDX-License-Identifier: MIT OR Apache-2.0

//! What systemd runs around each sleep and boot, to keep a record of it in the store.
//!
//! A boot, a sleep and a soak each write a note when they begin. Once one has ended, well or badly,
//! [`settle`] turns its note into a record. If that is killed, its next run does the rest.

mod dead;
mod note;
mod notes;
mod program;
mod slept;
pub mod stalled;
pub mod switch;

use std::{thread, time::Duration};

use anyhow::Result;
use stb::{
    history::{Limits, Record},
    Capture, Knowledge,
};
use stb_record::Root;

use crate::{
    machine::{
        moment::{self, Moment},
        power, readings,
    },
    store::writer::Writer,
};
use note::{End, HookNote};
pub use notes::Notes;

/// Longer than systemd lets the hook after a sleep take.
const WAKE_HOOK_TIME: Duration = Duration::from_secs(3);

/// Makes a record of everything that has ended, and shows each to `tell`.
///
/// `tell` also gets one that cannot be stored, with the id 0: a full disk must not silence it.
pub fn settle(notes: &Notes, mut tell: impl FnMut(&Record)) -> Result<()> {
    let this_boot = moment::boot_id()?;
    if !notes.soak_is_running() {
        notes.drop_soak()?;
        end_forgotten_sleep(notes)?;
    }
    if Due::next(notes.read()?, &this_boot).is_none() {
        return Ok(());
    }
    let mut writer = Writer::lock(notes.store, Limits::default())?;
    notes.sweep()?;
    let knowledge = Knowledge::default();
    // Read anew each time: another sleep may end meanwhile, and start no process of its own.
    while let Some(due) = Due::next(notes.read()?, &this_boot) {
        let (found, done) = match due {
            Due::Sleep(note, end) => {
                let found = slept::judge(&note, &end, notes.store, &knowledge, &this_boot);
                (Vec::from_iter(found), vec![*note])
            }
            Due::Boot(left) => (dead::judge(&left, &writer, &knowledge)?, left),
        };
        for (record, evidence) in found {
            let records = &writer.contents.records;
            if !records.iter().any(|it| is_same(it, &record)) {
                let stored = writer.add(record.clone(), evidence);
                tell(stored.as_ref().unwrap_or(&record));
                stored?;
            }
        }
        // The sleep's note is removed last: a boot's note left alone would look like another crash.
        done.iter().try_for_each(|note| notes.remove(note))?;
    }
    Ok(())
}

/// Keeps a record of a shutdown, if a wake with the lid shut has emptied the battery.
pub fn record_empty_battery(notes: &Notes) -> Result<()> {
    let lid_shut = readings::lid_shut(&Root::default());
    if lid_shut != Some(true) || readings::is_docked(&Root::default()) {
        return Ok(());
    }
    let (now, store) = (Moment::now()?, notes.store);
    let last = store.ids()?.last().and_then(|&id| store.record(id).ok());
    let last = last.filter(|it| it.identity.boot_id.as_ref() == Some(&now.boot_id));
    let power = power::read(now.boottime_ns);
    if let Some(mut record) = last.and_then(|it| it.of_shutdown_after(&power, lid_shut)) {
        (record.time, record.boottime_ns) = (now.time, now.boottime_ns);
        Writer::lock(store, Limits::default())?.add(record, Capture::default())?;
    }
    Ok(())
}

/// Whether both are about one event. A writer may be killed after storing it.
fn is_same(stored: &Record, new: &Record) -> bool {
    let start = |record: &Record| record.sleep().map(|_| record.boottime_ns);
    stored.identity.boot_id == new.identity.boot_id && start(stored) == start(new)
}

/// Stands in for a hook that was killed after a sleep.
fn end_forgotten_sleep(notes: &Notes) -> Result<()> {
    let is_over = |note: &HookNote| note.start.has_slept_since();
    if let Some(note) = notes.open_sleep()?.filter(is_over) {
        thread::sleep(WAKE_HOOK_TIME);
        let still_open = notes.open_sleep()?;
        if still_open.is_some_and(|it| it.start == note.start) {
            notes.end_sleep_late()?;
        }
    }
    Ok(())
}

/// A sleep or a boot that has ended, and has no record yet.
enum Due {
    Sleep(Box<HookNote>, Box<End>),
    /// All that is left of an earlier boot, with its last sleep last.
    Boot(Vec<HookNote>),
}

impl Due {
    /// The oldest. `notes` are in the order of [`Notes::read`].
    fn next(notes: Vec<HookNote>, this_boot: &str) -> Option<Self> {
        let boots = notes.chunk_by(|a, b| a.start.boot_id == b.start.boot_id);
        let mut boots: Vec<_> = boots.collect();
        boots.sort_by_key(|boot| (boot[0].start.boot_id == this_boot, boot[0].start.time));
        boots.into_iter().find_map(|boot| {
            let mut sleeps = boot.iter().filter_map(|note| Some((note, note.sleep()?)));
            let ended = sleeps.next().and_then(|(note, sleep)| {
                // The next sleep shows that this one ended, if its own hook did not say so.
                let next = sleeps.next().map(|(next, _)| &next.start);
                let unnoted = |next: &Moment| End::unnoted(&note.start, next, this_boot);
                let end = sleep.end.clone().or_else(|| next.map(unnoted))?;
                Some(Self::Sleep(Box::new(note.clone()), Box::new(end)))
            });
            ended.or_else(|| (boot[0].start.boot_id != this_boot).then(|| Self::Boot(boot.into())))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{note::Subject, *};

    /// A sleep that has ended, as the first version of the notes has it.
    const SLEEP: &str = include_str!("../../tests/note-1.json");

    fn sleep(boot_id: &str, at: u64, has_end: bool) -> HookNote {
        let mut note: HookNote = serde_json::from_str(SLEEP).unwrap();
        (note.start.boot_id, note.start.boottime_ns) = (boot_id.into(), at);
        note.start.time = at as i64;
        if let Subject::Sleep(sleep) = &mut note.subject {
            sleep.end.take_if(|_| !has_end);
        }
        note
    }

    fn boot(boot_id: &str, at: u64) -> HookNote {
        let mut note = sleep(boot_id, at, false);
        note.subject = Subject::Boot(Box::default());
        note
    }

    fn due(notes: &[HookNote]) -> String {
        match Due::next(notes.into(), "now") {
            Some(Due::Sleep(note, end)) => {
                format!("sleep {} {}", note.start.boottime_ns, end.is_prompt)
            }
            Some(Due::Boot(left)) => format!("boot {} {}", left[0].start.boot_id, left.len()),
            None => "nothing".into(),
        }
    }

    #[test]
    fn a_note_with_readings_opens() {
        let note: HookNote =
            serde_json::from_str(include_str!("../../tests/note-readings-1.json")).unwrap();
        let sleep = note.sleep().unwrap();
        let sides = [&sleep.reading, &sleep.end.as_ref().unwrap().reading];
        assert_eq!(
            sides.map(|it| it.as_ref().unwrap().acpi_events["gpe08"]),
            [12, 13]
        );
    }

    #[test]
    fn only_what_has_ended_is_due_and_the_oldest_first() {
        assert_eq!(due(&[boot("now", 1), sleep("now", 2, false)]), "nothing");
        assert_eq!(
            due(&[boot("now", 1), sleep("now", 2, true)]),
            "sleep 2 true"
        );
        assert_eq!(due(&[boot("a", 1), sleep("a", 2, false)]), "boot a 2");
        // The next sleep shows that the first did not hang.
        assert_eq!(
            due(&[sleep("a", 2, false), sleep("a", 3, false)]),
            "sleep 2 false"
        );
        assert_eq!(
            due(&[boot("a", 7), sleep("now", 1, true), boot("z", 5)]),
            "boot z 1"
        );
    }
}
