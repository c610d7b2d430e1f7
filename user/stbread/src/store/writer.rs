// SPDX-License-Identifier: MIT OR Apache-2.0

//! Adds records to a store, and keeps it within its limits.

use std::fs::{self, File};

use anyhow::{Context, Result};
use rustix::fs::{flock, FlockOperation};
use stb::{
    history::{prune, Limits, Record, Removal, Stored},
    Capture,
};

use super::{names_in, remove, write_private, Contents, Store, RECORDS};
use crate::{
    render::terminal,
    save::{atomic, bundle::Draft, destination::Destination},
};

/// The one process that may change a store's records.
pub struct Writer<'a> {
    pub store: &'a Store,
    pub contents: Contents,
    limits: Limits,
    _lock: File,
}

impl<'a> Writer<'a> {
    /// Waits for the writer before it, and clears away what a killed one left.
    pub fn lock(store: &'a Store, limits: Limits) -> Result<Self> {
        let folder = store.folder.join(RECORDS);
        let lock = File::open(&folder).with_context(|| folder.display().to_string())?;
        rustix::io::retry_on_intr(|| flock(&lock, FlockOperation::LockExclusive))?;
        for name in names_in(&folder)? {
            if name.starts_with(atomic::UNFINISHED) {
                remove(&folder.join(name))?;
            }
        }
        Ok(Self {
            store,
            contents: store.contents()?,
            limits,
            _lock: lock,
        })
    }

    /// Gives `record` the next id and stores it, with `evidence` as its bundle if that fits.
    pub fn add(&mut self, mut record: Record, evidence: Capture) -> Result<Record> {
        let ids = self.contents.records.iter().map(|record| &record.id);
        let newest = ids.chain(&self.contents.unread).max().unwrap_or(&0);
        record.id = newest
            .checked_add(1)
            .context("the store's ids are used up")?;

        // The record is written last, since a bundle without one is ignored.
        // A killed writer may have left a bundle.
        let bundle = self.store.bundle_path(record.id);
        remove(&bundle)?;
        if !evidence.parts.is_empty() {
            let destination = Destination::new_bundle(&bundle);
            if let Err(error) = Draft::from(evidence).save(&destination, None) {
                terminal::warn(format_args!("{error:#}"));
            }
        }
        if let Err(error) = write_private(&self.store.record_path(record.id), &record.to_bytes()) {
            remove(&bundle)?;
            return Err(error);
        }
        self.contents.records.push(record.clone());
        self.prune()?;
        Ok(record)
    }

    fn prune(&mut self) -> Result<()> {
        let (store, contents) = (self.store, &mut self.contents);
        let stored = |id, record| Stored {
            id,
            record,
            bundle_bytes: fs::metadata(store.bundle_path(id)).map_or(0, |file| file.len()),
        };
        let read = contents.records.iter().map(|it| stored(it.id, Some(it)));
        let unread = contents.unread.iter().map(|&id| stored(id, None));
        for removal in prune(&read.chain(unread).collect::<Vec<_>>(), self.limits) {
            let (Removal::Bundle(id) | Removal::Record(id)) = removal;
            remove(&store.bundle_path(id))?;
            if removal == Removal::Record(id) {
                remove(&store.record_path(id))?;
                contents.records.retain(|record| record.id != id);
                contents.unread.retain(|&unread| unread != id);
            }
        }
        Ok(())
    }
}
