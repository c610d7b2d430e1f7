// SPDX-License-Identifier: MIT OR Apache-2.0

//! The folder that keeps a record and a bundle of each sleep.
//!
//! Every file appears whole or not at all, and none is changed once it is in `records`. So readers
//! take no lock, and neither a kill nor a full disk can reach an earlier record.

pub mod baseline;
mod export;
pub mod hang;
pub mod stalls;
#[cfg(test)]
mod tests;
pub mod writer;

use std::{
    fs::{self, Permissions},
    io::{self, ErrorKind},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
};

use anyhow::{bail, ensure, Context, Result};
use stb::{bundle::ENDING, history::Record, Capture};

use crate::save::{atomic, make_folder};

pub const DEFAULT: &str = "/var/lib/stbread";
pub const VARIABLE: &str = "STBREAD_STORE";
/// Sets that variable for the hooks, if their store is not the default one.
pub const HOOKS_SETTINGS: &str = "/etc/systemd/system/stbread-boot.service.d/stbread-store.conf";

const VERSION_FILE: &str = "version";
const VERSION: &str = "stbread store 1";
const RECORDS: &str = "records";
const NOTES: &str = "notes";

/// The `--store` flag.
#[derive(clap::Args)]
pub struct Location {
    /// The folder that holds the history of sleeps
    #[arg(long = "store", id = "store", value_name = "FOLDER", env = VARIABLE, default_value = DEFAULT)]
    pub folder: PathBuf,
}

impl Location {
    /// For a command that has no such flag.
    pub fn usual() -> PathBuf {
        std::env::var_os(VARIABLE).map_or(DEFAULT.into(), PathBuf::from)
    }

    /// Where the hooks keep their records.
    pub fn of_hooks() -> String {
        let settings = fs::read_to_string(HOOKS_SETTINGS).unwrap_or_default();
        let mut lines = settings.lines();
        let set = lines.find_map(|line| line.split_once(&format!("{VARIABLE}=")));
        set.map_or(DEFAULT, |(_, folder)| folder).into()
    }
}

pub struct Store {
    folder: PathBuf,
}

/// All the records of a store, oldest first.
#[derive(Default)]
pub struct Contents {
    pub records: Vec<Record>,
    /// The ids of those that cannot be read.
    pub unread: Vec<u64>,
    /// Why not.
    pub warnings: Vec<String>,
}

impl Store {
    /// Does not look at `folder`. If it is missing, the store reads as empty.
    pub fn unchecked(folder: &Path) -> Self {
        let folder = folder.into();
        Self { folder }
    }

    /// `None` if nothing has been stored in `folder`.
    pub fn open(folder: &Path) -> Result<Option<Self>> {
        let name = folder.display();
        match fs::read(folder.join(VERSION_FILE)) {
            Ok(line) if line.trim_ascii() == VERSION.as_bytes() => {
                Ok(Some(Self::unchecked(folder)))
            }
            Ok(line) if line.starts_with(b"stbread store ") => {
                bail!("{name}: this store needs a newer stbread")
            }
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                bail!("{name}: only its owner may read it: run this command with sudo")
            }
            Err(error) if error.kind() == ErrorKind::NotFound && is_unused(folder)? => Ok(None),
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(error).with_context(|| name.to_string())
            }
            _ => bail!("{name}: this folder is not a store of stbread's"),
        }
    }

    /// Opens the store in `folder` for writing, and makes it if there is none.
    pub fn create(folder: &Path) -> Result<Self> {
        let is_new = Self::open(folder)?.is_none();
        let store = Self::unchecked(folder);
        let made = store.make(is_new);
        made.with_context(|| format!("cannot keep a store in {}", folder.display()))?;
        Ok(store)
    }

    fn make(&self, is_new: bool) -> Result<()> {
        make_folder(&self.folder, 0o700)?;
        ensure!(self.is_ours(), "it belongs to another user");
        if fs::metadata(&self.folder)?.mode() & 0o077 != 0 {
            fs::set_permissions(&self.folder, Permissions::from_mode(0o700))?;
        }
        if is_new {
            let version = format!("{VERSION}\n");
            write_private(&self.folder.join(VERSION_FILE), version.as_bytes())?;
        }
        make_folder(&self.folder.join(RECORDS), 0o700)?;
        Ok(make_folder(&self.notes(), 0o700)?)
    }

    /// Only its owner writes to a store: another could be made to write anywhere, by links in it.
    pub fn is_ours(&self) -> bool {
        let user = rustix::process::geteuid().as_raw();
        fs::metadata(&self.folder).is_ok_and(|folder| folder.uid() == user)
    }

    /// The store, if `folder` is one or is a store's folder of records. With it comes the path from
    /// `folder` to the records. `names` are the entries of `folder`.
    pub fn among<'a>(
        folder: &Path,
        mut names: impl Iterator<Item = &'a str>,
    ) -> Result<Option<(Self, &'static str)>> {
        let has_version = |folder: &Path| {
            let line = fs::read(folder.join(VERSION_FILE));
            line.is_ok_and(|line| line.starts_with(b"stbread store "))
        };
        let (folder, way) = match folder.parent() {
            _ if names.any(|name| name == VERSION_FILE) && has_version(folder) => (folder, RECORDS),
            Some(above) if folder.ends_with(RECORDS) && has_version(above) => (above, ""),
            _ => return Ok(None),
        };
        Ok(Self::open(folder)?.map(|store| (store, way)))
    }

    /// The folder of the hooks' notes on boots, sleeps and soaks that have no record yet.
    pub fn notes(&self) -> PathBuf {
        self.folder.join(NOTES)
    }

    pub fn record_path(&self, id: u64) -> PathBuf {
        self.folder.join(RECORDS).join(format!("{id:06}.json"))
    }

    pub fn bundle_path(&self, id: u64) -> PathBuf {
        self.folder.join(RECORDS).join(format!("{id:06}{ENDING}"))
    }

    /// The bundle of record `id`, unless it was pruned or found no room.
    pub fn bundle(&self, id: u64) -> Option<PathBuf> {
        Some(self.bundle_path(id)).filter(|path| path.is_file())
    }

    /// What that bundle holds.
    pub fn capture(&self, id: u64) -> Result<Capture> {
        let path = self.bundle(id).with_context(|| {
            format!("record {id} has no bundle: it was pruned, or the disk was full")
        })?;
        let mut capture = Capture::default();
        let bytes = fs::read(&path).with_context(|| path.display().to_string())?;
        capture.add(&format!("record {id}"), bytes)?;
        Ok(capture)
    }

    /// The ids of the records, in order.
    pub fn ids(&self) -> Result<Vec<u64>> {
        let names = names_in(&self.folder.join(RECORDS))?;
        let id = |name: &String| name.strip_suffix(".json")?.parse().ok();
        let mut ids = Vec::from_iter(names.iter().filter_map(id));
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }

    pub fn record(&self, id: u64) -> Result<Record> {
        let path = self.record_path(id);
        let read = || {
            // A copied store may hold anything, such as a pipe.
            ensure!(fs::metadata(&path)?.is_file(), "it is not a file");
            let record = Record::parse(&fs::read(&path)?)?;
            Ok(Record { id, ..record })
        };
        read().with_context(|| path.display().to_string())
    }

    pub fn contents(&self) -> Result<Contents> {
        let mut contents = Contents::default();
        for id in self.ids()? {
            match self.record(id) {
                Ok(record) => contents.records.push(record),
                Err(error) => {
                    contents.unread.push(id);
                    contents.warnings.push(format!("{error:#}; it is left out"));
                }
            }
        }
        Ok(contents)
    }
}

/// Atomically writes a file that only its owner may read.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    atomic::write(path, 0o600, |out| out.write_all(bytes))
}

/// The names in `folder`. One that is missing has none.
pub fn names_in(folder: &Path) -> Result<Vec<String>> {
    let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into());
    match fs::read_dir(folder).and_then(|entries| entries.map(name).collect()) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        names => names.with_context(|| folder.display().to_string()),
    }
}

/// Removes a file that may be gone already.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| format!("cannot remove {}", path.display())),
    }
}

fn is_unused(folder: &Path) -> Result<bool> {
    let is_nothing = |name: &String| name.starts_with(atomic::UNFINISHED) || name == "lost+found";
    Ok(names_in(folder)?.iter().all(is_nothing))
}
