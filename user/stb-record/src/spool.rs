// SPDX-License-Identifier: MIT OR Apache-2.0

//! The folder in which a recording grows. It is an input like any other, even after a crash.

use std::{
    collections::BTreeMap,
    env,
    fs::{File, OpenOptions, Permissions},
    io::Write,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use stb::{
    recording::{
        journal::{Note, VERSION},
        Skipped,
    },
    Kind,
};
use tempfile::TempDir;

use crate::{error::Why, Error};

/// A file's name, and what it holds.
pub(crate) type Part = (&'static str, Kind);

pub(crate) const JOURNAL: Part = ("recording.jsonl", Kind::Recording);
pub(crate) const DRAINS: Part = ("stb.drains", Kind::Drains);
pub(crate) const DUMP: Part = ("stb_read", Kind::Dump);
pub(crate) const FIRMWARE: Part = ("smu_fw_info", Kind::PmcStats);
pub(crate) const FTRACE: Part = ("ftrace.txt", Kind::Ftrace);
pub(crate) const LOG: Part = ("kmsg.txt", Kind::KernelLog);

/// A file that is only appended to, unbuffered, so that a killed recorder loses nothing.
pub(crate) struct Appender {
    file: File,
    path: PathBuf,
}

impl Appender {
    /// Opens a file that is there.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::with(path, &mut OpenOptions::new())
    }

    fn with(path: &Path, options: &mut OpenOptions) -> Result<Self, Error> {
        let file = options.append(true).open(path).map_err(Error::at(path))?;
        let path = path.to_owned();
        Ok(Self { file, path })
    }

    /// What one call appends stays together, whoever else appends.
    pub fn append(&self, bytes: &[u8]) -> Result<(), Error> {
        (&self.file).write_all(bytes).map_err(Error::at(&self.path))
    }
}

pub(crate) struct Spool {
    folder: TempDir,
    journal: Appender,
    skipped: Mutex<Vec<Skipped>>,
    /// For each thing that was lost, how many of it.
    lost: Mutex<BTreeMap<&'static str, u64>>,
}

impl Spool {
    /// `/tmp` comes last, since it is often in memory.
    pub fn create(parent: Option<&Path>) -> Result<Self, Error> {
        let create = |parent: &Path| {
            let mut builder = tempfile::Builder::new();
            builder.prefix("stbread-record-");
            builder.permissions(Permissions::from_mode(0o700));
            // tempfile's message would name the folder that it could not make.
            let plain = |error: std::io::Error| Error::at(parent)(error.kind().into());
            builder.tempdir_in(parent).map_err(plain)
        };
        let folder = match (parent, env::var_os("TMPDIR").filter(|it| !it.is_empty())) {
            (Some(parent), _) => create(parent),
            (None, Some(parent)) => create(parent.as_ref()),
            (None, None) => create("/var/tmp".as_ref()).or_else(|_| create("/tmp".as_ref())),
        }?;
        let journal = folder.path().join(JOURNAL.0);
        let spool = Self {
            journal: Appender::with(&journal, OpenOptions::new().create(true))?,
            skipped: Mutex::default(),
            lost: Mutex::default(),
            folder,
        };
        spool.note(&Note::StbreadRecording(VERSION))?;
        Ok(spool)
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The free bytes of its disk, if that has a limit.
    pub fn room(&self) -> Option<u64> {
        let disk = rustix::fs::statvfs(self.path()).ok()?;
        (disk.f_blocks > 0).then(|| disk.f_bavail.saturating_mul(disk.f_frsize))
    }

    /// Opens a part, which is made if need be.
    pub fn part(&self, (name, _): Part) -> Result<Appender, Error> {
        Appender::with(&self.path().join(name), OpenOptions::new().create(true))
    }

    /// The parts that hold something.
    pub fn parts(&self) -> Vec<(&'static str, Kind, PathBuf)> {
        let all = [JOURNAL, DRAINS, DUMP, FIRMWARE, FTRACE, LOG].into_iter();
        all.map(|(name, kind)| (name, kind, self.path().join(name)))
            .filter(|(.., path)| path.metadata().is_ok_and(|file| file.len() > 0))
            .collect()
    }

    pub fn note(&self, note: &Note) -> Result<(), Error> {
        self.journal.append(&note.to_line())
    }

    /// As [`Self::note`], where nothing is left to stop: a failure is only remembered.
    pub fn note_or_skip(&self, note: &Note) {
        if let Err(error) = self.note(note) {
            self.skip("journal", error);
        }
    }

    /// Notes that a source is missing from here on.
    pub fn skip(&self, source: &str, why: impl Into<Why>) {
        let skipped = Skipped {
            source: source.to_owned(),
            why: why.into().0,
        };
        let mut all = self.skipped();
        if !all.contains(&skipped) {
            // On a full disk, this fails, and only the list in memory has it.
            let _ = self.note(&Note::Skipped(skipped.clone()));
            all.push(skipped);
        }
    }

    pub fn skipped(&self) -> MutexGuard<'_, Vec<Skipped>> {
        self.skipped.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts a loss, so that it can be reported without decoding the parts.
    pub fn lose(&self, what: &'static str, count: u64) {
        if count > 0 {
            let mut lost = self.lost();
            let sum = lost.entry(what).or_default();
            *sum = sum.saturating_add(count);
        }
    }

    pub fn lost(&self) -> MutexGuard<'_, BTreeMap<&'static str, u64>> {
        self.lost.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Leaves the folder on disk.
    pub fn keep(self) -> PathBuf {
        self.folder.keep()
    }
}
