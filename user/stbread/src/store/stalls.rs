// SPDX-License-Identifier: MIT OR Apache-2.0

//! This machine's records of stalls: the one in the EFI variable, and those moved into a store.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use stb::{stall::Stall, Capture, Kind};

use super::{names_in, remove, write_private, Store};
use crate::{
    machine::{efi::Variables, moment},
    save::{atomic, make_folder},
};

const FOLDER: &str = "stalls";
const MAX_KEPT: usize = 64;
pub const PART: &str = "stall record";
const SEARCH_PART: &str = "search for stall records";

pub struct Found {
    bytes: Vec<u8>,
    /// `None` if it is damaged.
    pub stall: Option<Stall>,
    /// Whether the variable holds it, or did when this boot began.
    pub is_recent: bool,
}

impl Found {
    fn new(bytes: Vec<u8>, is_recent: bool) -> Self {
        Self {
            stall: Stall::parse(PART, &bytes).ok(),
            bytes,
            is_recent,
        }
    }

    pub fn is(&self, test: impl FnOnce(&Stall) -> bool) -> bool {
        self.stall.as_ref().is_some_and(test)
    }
}

/// The records that have not been given to a capture yet.
#[derive(Default)]
pub struct Search {
    found: Vec<Found>,
    /// Whether there are EFI variables, and no record can have been missed.
    is_complete: bool,
    /// Why the store could not be read.
    pub refusal: Option<anyhow::Error>,
    warnings: Vec<String>,
}

impl Search {
    /// `store` need not exist. To a user who may not read it, the search is only incomplete.
    pub fn new(store: &Path) -> Self {
        let mut search = Self::default();
        // The variable comes first, so that a record which is being moved is seen at least once.
        let variable = Variables::open().and_then(|it| it.map(|it| it.stall_record()).transpose());
        match variable {
            Ok(None) => {}
            Ok(Some(record)) => {
                search.found.extend(record.map(|it| Found::new(it, true)));
                search.is_complete = true;
            }
            Err(error) => {
                let why = format!("the record of a stall cannot be looked for: {error:#}");
                search.warnings.push(why);
            }
        }
        let boot_time = moment::boot_time();
        let stored = files(store).and_then(|files| {
            let read = |(written, path): (i64, PathBuf)| {
                Ok(Found::new(fs::read(path)?, written >= boot_time))
            };
            files.into_iter().map(read).collect::<Result<Vec<_>>>()
        });
        search.is_complete &= stored.is_ok();
        let stored = stored.map_err(|error| search.refusal = Some(error));
        for new in stored.into_iter().flatten() {
            if search.found.iter().all(|it| it.bytes != new.bytes) {
                search.found.push(new);
            }
        }
        search
    }

    /// The first record that is left, and is `wanted`.
    pub fn find(&self, wanted: impl Fn(&Stall) -> bool) -> Option<&Stall> {
        let mut stalls = self.found.iter().filter_map(|it| it.stall.as_ref());
        stalls.find(|it| wanted(it))
    }

    /// Takes out the records that are `wanted`, to be added to a capture.
    pub fn take(&mut self, wanted: impl Fn(&Found) -> bool) -> Capture {
        let mut capture = Capture::default();
        let (taken, left): (Vec<_>, _) = self.found.drain(..).partition(wanted);
        for found in taken {
            capture.add_as(PART, Kind::StallRecord, found.bytes);
        }
        if self.is_complete {
            capture.add_as(SEARCH_PART, Kind::StallRecord, Vec::new());
        }
        (self.found, capture.warnings) = (left, std::mem::take(&mut self.warnings));
        capture
    }

    /// Whether any record that is left is [recent](Found::is_recent).
    pub fn has_recent(&self) -> bool {
        self.found.iter().any(|it| it.is_recent)
    }
}

/// The stored records, each with the time at which it was stored, oldest first.
fn files(store: &Path) -> Result<Vec<(i64, PathBuf)>> {
    let folder = store.join(FOLDER);
    let mut files = Vec::new();
    for name in names_in(&folder)? {
        let path = folder.join(&name);
        let about = path
            .metadata()
            .with_context(|| path.display().to_string())?;
        if about.is_file() && !name.starts_with(atomic::UNFINISHED) {
            files.push((about.mtime(), path));
        }
    }
    files.sort();
    Ok(files)
}

impl Store {
    pub fn search_for_stalls(&self) -> Search {
        Search::new(&self.folder)
    }

    /// Puts `record` on disk, and returns it parsed unless it is damaged. The oldest make room.
    pub fn keep_stall(&self, record: &[u8]) -> Result<Option<Stall>> {
        let folder = self.folder.join(FOLDER);
        make_folder(&folder, 0o700)
            .and_then(|()| fs::File::open(&self.folder)?.sync_all())
            .with_context(|| format!("cannot make {}", folder.display()))?;
        let stall = Stall::parse(PART, record).ok();
        let name = stall.as_ref().map(Stall::name);
        let path = folder.join(name.as_deref().unwrap_or("unreadable"));
        write_private(&path, record)?;
        let synced = fs::File::open(&folder).and_then(|it| it.sync_all());
        synced.with_context(|| format!("cannot sync {}", folder.display()))?;

        // After a hang the clock may be wrong, and make the new one look the oldest.
        let others = files(&self.folder)?.into_iter().filter(|it| it.1 != path);
        let mut oldest = others.rev().skip(MAX_KEPT - 1);
        oldest.try_for_each(|(_, path)| remove(&path))?;
        Ok(stall)
    }
}
