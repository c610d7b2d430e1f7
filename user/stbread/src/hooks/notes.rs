// SPDX-License-Identifier: MIT OR Apache-2.0

//! The notes of what has begun. Writing one takes no lock, so a sleep waits for nobody.

use std::{
    fs::{self, File},
    path::PathBuf,
    thread,
    time::Duration,
};

use anyhow::{bail, Context, Result};
use rustix::fs::{flock, FlockOperation};
use stb::{
    history::{Operation, Round},
    identity::Tags,
};
use stb_record::Root;

use super::note::{Begun, End, HookNote, Subject, BOOT, SLEEP, SOAK};
use crate::{
    machine::{
        self, debug_messages,
        moment::{self, Moment},
        readings,
    },
    render::terminal,
    save::atomic,
    store::{self, Store},
};

const ENDING: &str = ".json";

pub struct Notes<'a> {
    pub store: &'a Store,
}

impl Notes<'_> {
    /// Notes that this boot is running, and with what.
    pub fn begin_boot(&self) -> Result<()> {
        self.write(&HookNote::now(Subject::Boot(
            machine::identity::read().into(),
        ))?)
    }

    /// The drivers may have been loaded since, or loaded again.
    pub fn refresh_boot(&self) -> Result<()> {
        if self.path(&moment::boot_id()?, BOOT).exists() {
            self.begin_boot()?;
        }
        Ok(())
    }

    /// Leaves nothing that the next boot could take for a death.
    pub fn end_boot(&self) -> Result<()> {
        store::remove(&self.path(&moment::boot_id()?, BOOT))?;
        self.drop_soak()?;
        self.end_sleep_late()
    }

    /// Notes durably that a sleep begins, calls `ready`, and then adds what is slow to read.
    pub fn begin_sleep(
        &self,
        operation: Operation,
        soak: Option<(Round, Tags)>,
        ready: impl FnOnce(),
    ) -> Result<()> {
        let root = Root::default();
        let (round, tags) = soak.unzip();
        let mut sleep = Begun {
            operation,
            round,
            tags: tags.unwrap_or_default(),
            power: None,
            reading: Some(readings::counts(&root)),
            end: None,
        };
        let mut note = HookNote::now(Subject::Sleep(sleep.clone().into()))?;
        self.write(&note)?;
        debug_messages::switch_on();
        ready();
        sleep.power = Some(machine::power::read(note.start.boottime_ns));
        sleep.reading = sleep.reading.map(|it| readings::with_sensors(&root, it));
        // The sleep did not wait for a slow battery, and may be over.
        if !note.start.has_slept_since() {
            note.subject = Subject::Sleep(sleep.into());
            self.write(&note)?;
        }
        Ok(())
    }

    /// For the moment at which a sleep is over.
    pub fn end_sleep(&self) -> Result<()> {
        debug_messages::restore();
        let Some(note) = self.open_sleep()? else {
            return Ok(());
        };
        // Close the note first: this may be killed at a slow battery, and an open note means a hang.
        self.end(note.clone(), Moment::now().map(End::bare))?;
        let end = End::now(&note.start);
        self.end(note, end)
    }

    pub(super) fn end_sleep_late(&self) -> Result<()> {
        debug_messages::restore();
        self.open_sleep()?.map_or(Ok(()), |note| {
            let start = &note.start;
            let end = Moment::now().map(|now| End::unnoted(start, &now, &start.boot_id));
            self.end(note, end)
        })
    }

    fn end(&self, mut note: HookNote, end: Result<End>) -> Result<()> {
        let ended = end.and_then(|end| {
            if let Subject::Sleep(sleep) = &mut note.subject {
                sleep.end = Some(end);
            }
            self.write(&note)
        });
        // Better no record than a note that says that the machine never woke.
        ended.or_else(|error| self.remove(&note).and(Err(error)))
    }

    /// For a sleep that was noted, and never began.
    pub fn cancel_sleep(&self) -> Result<()> {
        debug_messages::restore();
        self.open_sleep()?.map_or(Ok(()), |note| self.remove(&note))
    }

    /// This boot's last sleep, unless it has ended.
    pub(super) fn open_sleep(&self) -> Result<Option<HookNote>> {
        let this_boot = moment::boot_id()?;
        let mut notes = self.read()?.into_iter();
        let last = notes.rfind(|note| note.start.boot_id == this_boot);
        Ok(last.filter(|note| note.sleep().is_some_and(|sleep| sleep.end.is_none())))
    }

    /// While the result lives, this process notes the sleeps, and the hooks stand back.
    pub fn claim_for_soak(&self) -> Result<File> {
        let folder = File::open(self.store.notes())?;
        // `soak_is_running` holds the lock for an instant.
        for _ in 0..10 {
            if flock(&folder, FlockOperation::NonBlockingLockExclusive).is_ok() {
                return Ok(folder);
            }
            thread::sleep(Duration::from_millis(50));
        }
        bail!("another soak is running")
    }

    pub fn soak_is_running(&self) -> bool {
        let is_held = |folder| {
            flock(folder, FlockOperation::NonBlockingLockShared) == Err(rustix::io::Errno::AGAIN)
        };
        File::open(self.store.notes()).is_ok_and(is_held)
    }

    pub fn begin_round(&self, round: Round, tags: &Tags) -> Result<()> {
        let mut identity = Box::new(machine::identity::read());
        identity.tags.clone_from(tags);
        self.write(&HookNote::now(Subject::Soak(identity, round))?)
    }

    pub fn drop_soak(&self) -> Result<()> {
        store::remove(&self.path(&moment::boot_id()?, SOAK))
    }

    /// Whether there is a note of a sleep, even one that another machine wrote.
    pub fn has_sleep(&self) -> Result<bool> {
        let names = store::names_in(&self.store.notes())?;
        Ok(names.iter().any(|name| name.contains(SLEEP)))
    }

    /// This machine's notes, by boot; within one, the sleeps come last and in order.
    pub(super) fn read(&self) -> Result<Vec<HookNote>> {
        let mut names = store::names_in(&self.store.notes())?;
        names.retain(|name| name.ends_with(ENDING));
        names.sort();
        let (mut notes, machine_id) = (Vec::new(), moment::machine_id());
        for path in names.iter().map(|name| self.store.notes().join(name)) {
            // Whoever settles may have removed it since.
            let Ok(bytes) = fs::read(&path) else { continue };
            match serde_json::from_slice::<HookNote>(&bytes) {
                Ok(note) if !note.is_for(&machine_id) => {}
                Ok(note) if self.path(&note.start.boot_id, &note.name()) == path => {
                    notes.push(note)
                }
                _ => terminal::warn(format_args!("{}: it is damaged", path.display())),
            }
        }
        Ok(notes)
    }

    /// Clears away what killed writers left long ago.
    pub(super) fn sweep(&self) -> Result<()> {
        for name in store::names_in(&self.store.notes())? {
            let path = self.store.notes().join(&name);
            let age = fs::metadata(&path)
                .ok()
                .and_then(|it| it.modified().ok()?.elapsed().ok());
            if name.starts_with(atomic::UNFINISHED) && age > Some(Duration::from_secs(60)) {
                store::remove(&path)?;
            }
        }
        Ok(())
    }

    fn path(&self, boot_id: &str, name: &str) -> PathBuf {
        self.store.notes().join(format!("{boot_id}.{name}{ENDING}"))
    }

    fn write(&self, note: &HookNote) -> Result<()> {
        let bytes = serde_json::to_vec(note).context("cannot write a note")?;
        store::write_private(&self.path(&note.start.boot_id, &note.name()), &bytes)
    }

    pub(super) fn remove(&self, note: &HookNote) -> Result<()> {
        store::remove(&self.path(&note.start.boot_id, &note.name()))
    }
}
