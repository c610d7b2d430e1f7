// SPDX-License-Identifier: MIT OR Apache-2.0

//! Where a capture's notes are kept: beside it, or else among the user's own files.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    sync::Mutex,
};

use anyhow::{bail, Result};
use rustix::fs::{flock, FlockOperation};
use serde::Serialize;

use super::notes::{load, store, Change, Note};
use crate::{
    load::{checksum, NOTES_ENDING},
    save::make_folder,
};

/// What notes are about.
pub enum Subject<'a> {
    /// Whatever the input is: `--notes` has named this file for the notes.
    Chosen(&'a Path),
    /// The file or folder at this path.
    Stored(&'a Path),
    /// What has this name, but no folder that notes belong in: a record, or a part of an archive.
    Named(&'a str),
    /// Standard input, a pipe or this machine, which only the checksum of their bytes tells apart.
    Passing(u32),
}

pub struct NoteStore {
    /// In order of preference. Notes are read from all, and written to the first that takes them.
    files: Vec<PathBuf>,
    /// The last of `files`, if it is in a folder of ours.
    spare: Option<PathBuf>,
    is_passing: bool,
    /// Tells its subject from others.
    pub id: String,
    /// Why the last change did not go to the best file. Its lock keeps changes apart.
    refusals: Mutex<Vec<String>>,
}

#[derive(Default, Serialize)]
pub struct Listing {
    pub notes: Vec<Note>,
    /// Where they are, if there are any.
    file: Option<String>,
    pub warnings: Vec<String>,
}

impl NoteStore {
    /// `state` is the user's folder for the state of programs.
    pub fn new(subject: Subject, state: Option<PathBuf>) -> Self {
        let best = match subject {
            Subject::Chosen(path) => std::path::absolute(path).ok(),
            Subject::Stored(path) => beside(path),
            Subject::Named(_) | Subject::Passing(_) => None,
        };
        let sum = match (&best, &subject) {
            (Some(path), _) => checksum([path.as_os_str().as_encoded_bytes()]),
            (_, Subject::Named(name)) => checksum([name.as_bytes()]),
            (_, Subject::Passing(sum)) => *sum,
            _ => 0,
        };
        let id = format!("{sum:08x}");
        let name = format!("stbread/notes/{id}{NOTES_ENDING}");
        let spare = state.map(|folder| folder.join(name));
        Self {
            id,
            is_passing: best.is_none() && !matches!(subject, Subject::Named(_)),
            files: best.into_iter().chain(spare.clone()).collect(),
            spare,
            refusals: Mutex::default(),
        }
    }

    pub fn read(&self) -> Listing {
        let refusals = self.refusals.lock().unwrap_or_else(|it| it.into_inner());
        let mut listing = self.gather().0;
        listing.warnings.extend(refusals.iter().cloned());
        if self.is_passing && !listing.notes.is_empty() {
            listing.warnings.push(
                "The input is no file, so these notes come back only with the very same bytes, \
                 or with --notes and the file below."
                    .into(),
            );
        }
        listing
    }

    /// Also returns the files that may be replaced: one that cannot be read is left alone.
    fn gather(&self) -> (Listing, Vec<&PathBuf>) {
        let (mut listing, mut usable) = (Listing::default(), Vec::new());
        for path in &self.files {
            match load(path) {
                Ok(notes) => {
                    if !notes.is_empty() {
                        listing.file = Some(path.display().to_string());
                    }
                    // The spare holds what could not be written to the best, and so is newer.
                    let is_replaced = |old: &Note| notes.iter().any(|new| new.id == old.id);
                    listing.notes.retain(|old| !is_replaced(old));
                    listing.notes.extend(notes);
                    usable.push(path);
                }
                Err(error) => listing.warnings.push(format!(
                    "{} cannot be read, and is left as it is: {error:#}",
                    path.display()
                )),
            }
        }
        (listing, usable)
    }

    pub fn change(&self, change: Change) -> Result<Listing> {
        let deleted = change.was.clone().filter(|_| change.now.is_none());
        let conflict = self.save(change)?;
        let mut listing = self.read();
        let is_back = deleted.is_some_and(|note| listing.notes.contains(&note));
        let stuck = is_back.then_some("That note is in a file that cannot be changed.");
        listing
            .warnings
            .extend(conflict.or(stuck).map(String::from));
        Ok(listing)
    }

    fn save(&self, change: Change) -> Result<Option<&'static str>> {
        let mut refusals = self.refusals.lock().unwrap_or_else(|it| it.into_inner());
        let _lock = self.files.first().and_then(|path| lock_folder(path));
        let (mut listing, usable) = self.gather();
        let conflict = change.apply(&mut listing.notes);
        refusals.clear();
        for (at, path) in usable.iter().enumerate() {
            if let Some(folder) = path.parent().filter(|_| self.spare.as_ref() == Some(path)) {
                // If this fails, so does the next step, with a better message.
                let _ = make_folder(folder, 0o700);
            }
            match store(path, &listing.notes) {
                Ok(()) => {
                    // Its notes have moved. If it stays, they are only there twice.
                    let _ = usable.get(at + 1).map(fs::remove_file);
                    return Ok(conflict);
                }
                Err(error) => refusals.push(format!("{error:#}")),
            }
        }
        listing.warnings.append(&mut refusals);
        if self.spare.is_none() {
            let why = "there is no home folder to keep them in";
            listing.warnings.push(why.into());
        }
        bail!(listing.warnings.join("; "))
    }
}

/// `dmesg.txt.notes.json` for `dmesg.txt`, and the same beside a folder.
fn beside(capture: &Path) -> Option<PathBuf> {
    let path = capture.canonicalize().ok()?;
    let mut name = path.file_name()?.to_owned();
    name.push(NOTES_ENDING);
    Some(path.with_file_name(name))
}

/// Keeps another `stbread view` from saving meanwhile, where the file system has locks.
fn lock_folder(path: &Path) -> Option<File> {
    let folder = File::open(path.parent()?).ok()?;
    flock(&folder, FlockOperation::LockExclusive).ok()?;
    Some(folder)
}
