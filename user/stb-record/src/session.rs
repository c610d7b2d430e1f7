// SPDX-License-Identifier: MIT OR Apache-2.0

//! A recording, from its start to its stop.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    process,
    sync::Arc,
};

use rustix::rand::{getrandom, GetRandomFlags};
use stb::{
    recording::{journal::Note, Exit, Skipped},
    Kind,
};

use crate::{
    registry::{Claim, Entry, Registry},
    sources::{self, ftrace::tracefs, Worker},
    spool::Spool,
    time, Error, Reading, Root, Settings,
};

/// A recording that is running, on threads of its own. Dropping it stops and discards it.
pub struct Session {
    root: Root,
    entry: Entry,
    claim: Option<Claim>,
    workers: Vec<Worker>,
    spool: Arc<Spool>,
    abandoned: Vec<PathBuf>,
}

/// A recording that has stopped: files in a folder, which goes when this is dropped.
pub struct Recorded(Spool);

impl Session {
    /// Starts every source that is there, after clearing what killed recordings left in the kernel.
    pub fn start(settings: &Settings) -> Result<Self, Error> {
        let spool = Arc::new(Spool::create(settings.spool.as_deref())?);
        let mut session = Self {
            root: settings.root.clone(),
            entry: Entry {
                id: new_id(),
                spool: spool.path().to_owned(),
                tracefs: tracefs::find(&settings.root).ok(),
                ..Entry::default()
            },
            claim: None,
            workers: Vec::new(),
            spool: Arc::clone(&spool),
            abandoned: Vec::new(),
        };
        // The entry comes first, so that there is no moment at which a kill leaves no record.
        if let Err(error) = session.register() {
            spool.skip("marks", error);
        }
        session.workers = sources::start(settings, &mut session.entry, &spool);
        spool.note(&Note::Start {
            boottime_ns: time::boottime_ns(),
            unix_ns: time::unix_ns(),
        })?;
        session.take_marks(true);
        Ok(session)
    }

    /// The sources that are missing so far.
    pub fn skipped(&self) -> Vec<Skipped> {
        self.spool.skipped().clone()
    }

    /// The folders of the killed recordings that [`Self::start`] found. Each is still an input.
    pub fn abandoned(&self) -> &[PathBuf] {
        &self.abandoned
    }

    /// Notes the command that is being recorded.
    pub fn note_command(&self, words: &[impl AsRef<OsStr>], pid: u32) {
        let words = words.iter().map(|it| it.as_ref().to_string_lossy().into());
        let words = words.collect();
        self.spool.note_or_skip(&Note::Command { words, pid });
    }

    /// Notes how it ended.
    pub fn note_exit(&self, exit: Exit) {
        self.spool.note_or_skip(&Note::Exit(exit));
    }

    /// Decodes what has been drained so far.
    pub fn read(&self) -> Result<Reading, Error> {
        Reading::of(&self.spool)
    }

    /// Drains each source a last time, and restores the kernel.
    pub fn stop(self) -> Recorded {
        let spool = Arc::clone(&self.spool);
        drop(self);
        Recorded(Arc::into_inner(spool).expect("each thread has been joined"))
    }

    /// Enters this recording in the registry, and clears what killed ones left in the kernel.
    fn register(&mut self) -> Result<(), Error> {
        let registry = Registry::lock(&self.root)?;
        let mut abandoned = registry.abandoned();
        self.claim = Some(registry.claim(&self.entry)?);
        // Clearing takes a while, and marks must not wait for it.
        for (entry, claim) in &mut abandoned {
            entry.takes_marks = false;
            let _ = registry.update(claim, entry);
        }
        drop(registry);
        for (entry, claim) in abandoned {
            self.clear(&entry, Some(claim));
            if entry.spool.exists() {
                self.abandoned.push(entry.spool);
            }
        }
        Ok(())
    }

    fn take_marks(&mut self, takes_marks: bool) {
        self.entry.takes_marks = takes_marks;
        let Some(claim) = &self.claim else { return };
        let registry = Registry::lock(&self.root);
        if let Err(error) = registry.and_then(|registry| registry.update(claim, &self.entry)) {
            self.spool.skip("marks", error);
        }
    }

    /// What cannot be removed stays in the registry, for the next recording to try.
    fn clear(&self, entry: &Entry, claim: Option<Claim>) {
        let folder = entry.tracefs.clone().and_then(|it| self.root.confine(it));
        match folder.map_or(Ok(()), |folder| tracefs::clear(&folder, &entry.id)) {
            Ok(()) => claim.into_iter().for_each(Claim::release),
            Err(error) => self.spool.skip("clean-up", error),
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.take_marks(false);
        let boottime_ns = time::boottime_ns();
        // In the reverse of their start, one by one.
        while self.workers.pop().is_some() {}
        let claim = self.claim.take();
        self.clear(&self.entry, claim);
        self.spool.note_or_skip(&Note::End { boottime_ns });
    }
}

/// A pid alone would not do: pids are reused, and are not unique among containers.
fn new_id() -> String {
    let mut random = (time::boottime_ns() as u32).to_le_bytes();
    // Without the kernel's help, the clock will do.
    let _ = getrandom(&mut random, GetRandomFlags::NONBLOCK);
    let random = u32::from_le_bytes(random);
    format!("stbread_{}_{random:08x}", process::id())
}

impl Recorded {
    /// The name, the kind and the path of each part.
    pub fn parts(&self) -> Vec<(&'static str, Kind, PathBuf)> {
        self.0.parts()
    }

    /// The sources that were missing, or stopped early.
    pub fn skipped(&self) -> Vec<Skipped> {
        self.0.skipped().clone()
    }

    /// The losses that were counted as it went, for people. Only [`Self::read`] shows where they
    /// are, and whether the FIFO was ever full.
    pub fn losses(&self) -> Vec<String> {
        let lost = self.0.lost();
        lost.iter()
            .map(|(what, count)| format!("lost {count} {what}"))
            .collect()
    }

    /// Decodes it, in memory.
    pub fn read(&self) -> Result<Reading, Error> {
        Reading::of(&self.0)
    }

    /// Its folder, which every `stbread` command takes as an input.
    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    /// Leaves the folder on disk.
    pub fn keep(self) -> PathBuf {
        self.0.keep()
    }
}
