// SPDX-License-Identifier: MIT OR Apache-2.0

//! The recordings that are running: where marks go, and what a killed recorder left behind.
//!
//! Each has a file, on which its recorder holds a lock; the kernel frees that when the recorder
//! dies. The files live in `/run`, and so exactly as long as the kernel's state that they list.

use std::{
    fs::{self, DirBuilder, File, OpenOptions},
    io::{self, Read},
    os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use rustix::{
    fs::{flock, FlockOperation},
    io::retry_on_intr,
    process::geteuid,
};
use serde::{Deserialize, Serialize};

use crate::{files, Error, Root};

const FOLDER: &str = "/run/stbread-record";
const ENDING: &str = ".json";

/// What others need to know of a recording.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// The name of its instances and probes.
    pub id: String,
    pub spool: PathBuf,
    /// Where those are.
    pub tracefs: Option<PathBuf>,
    /// Whether it is between its start and its stop.
    pub takes_marks: bool,
    /// The files to which its marks are written.
    pub stb_marker: Option<PathBuf>,
    pub trace_marker: Option<PathBuf>,
}

/// This user's registry, held exclusively.
pub(crate) struct Registry {
    folder: PathBuf,
    /// It also holds the count of marks so far.
    lock: File,
}

/// The lock that shows a recording to be alive.
pub(crate) struct Claim {
    file: File,
    path: PathBuf,
}

impl Registry {
    fn folder(root: &Root) -> PathBuf {
        match geteuid() {
            user if root.is_real() && !user.is_root() => {
                format!("/tmp/stbread-record-{}", user.as_raw()).into()
            }
            _ => root.join(FOLDER),
        }
    }

    /// Whether this user has ever recorded.
    pub fn exists(root: &Root) -> bool {
        Self::folder(root).exists()
    }

    /// Whether root may be recording, out of this user's reach.
    pub fn is_root_recording(root: &Root) -> bool {
        Self::folder(root) != root.join(FOLDER) && entries(&root.join(FOLDER)).next().is_some()
    }

    /// Waits for the registry, which is made if need be.
    pub fn lock(root: &Root) -> Result<Self, Error> {
        let folder = Self::folder(root);
        let open = || {
            let mut builder = DirBuilder::new();
            builder.recursive(true).mode(0o755).create(&folder)?;
            // Marks are written wherever its entries say.
            let found = fs::symlink_metadata(&folder)?;
            if !found.is_dir() || found.uid() != geteuid().as_raw() || found.mode() & 0o022 != 0 {
                return Err(io::Error::other("others can write to this folder"));
            }
            locked(&folder.join("marks"))
        };
        let lock = open().map_err(Error::at(&folder))?;
        Ok(Self { folder, lock })
    }

    pub fn claim(&self, entry: &Entry) -> Result<Claim, Error> {
        let path = self.folder.join(format!("{}{ENDING}", entry.id));
        let file = locked(&path).map_err(Error::at(&path))?;
        let claim = Claim { file, path };
        self.update(&claim, entry)?;
        Ok(claim)
    }

    pub fn update(&self, claim: &Claim, entry: &Entry) -> Result<(), Error> {
        let write = || {
            let mut json = serde_json::to_vec(entry)?;
            // Never shorter than before, so that one write replaces it.
            json.resize(json.len().max(claim.file.metadata()?.len() as usize), b' ');
            claim.file.write_all_at(&json, 0)
        };
        write().map_err(Error::at(&claim.path))
    }

    /// The recordings whose recorder lives.
    pub fn living(&self) -> Vec<Entry> {
        let all = self.all().filter(|(_, claim)| claim.is_none());
        all.map(|(entry, _)| entry).collect()
    }

    /// Takes over those whose recorder does not.
    pub fn abandoned(&self) -> Vec<(Entry, Claim)> {
        let all = self.all();
        all.filter_map(|(entry, claim)| Some((entry, claim?)))
            .collect()
    }

    fn all(&self) -> impl Iterator<Item = (Entry, Option<Claim>)> {
        entries(&self.folder).filter_map(|path| {
            let (mut file, mut json) = (File::open(&path).ok()?, Vec::new());
            file.read_to_end(&mut json).ok()?;
            let is_free = flock(&file, FlockOperation::NonBlockingLockExclusive).is_ok();
            let claim = is_free.then_some(Claim { file, path });
            let Ok(entry) = serde_json::from_slice(&json) else {
                // Its recorder got no further than this file.
                claim?.release();
                return None;
            };
            Some((entry, claim))
        })
    }

    /// Counts one more mark, and returns how many came before it.
    pub fn count_mark(&self) -> Result<u32, Error> {
        let count = || {
            let mut stored = [0; size_of::<u32>()];
            self.lock.read_at(&mut stored, 0)?;
            let count = u32::from_le_bytes(stored);
            self.lock
                .write_all_at(&count.wrapping_add(1).to_le_bytes(), 0)?;
            Ok(count)
        };
        count().map_err(Error::at(&self.folder))
    }
}

impl Claim {
    /// Nothing of the recording is left in the kernel.
    pub fn release(self) {
        // An entry that stays is cleared by the next recording.
        let _ = fs::remove_file(&self.path);
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = files::entries(folder).into_iter();
    paths.filter(|path| files::name(path).ends_with(ENDING))
}

fn locked(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    let file = options
        .read(true)
        .write(true)
        .create(true)
        .mode(0o600)
        .open(path)?;
    retry_on_intr(|| flock(&file, FlockOperation::LockExclusive))?;
    Ok(file)
}
