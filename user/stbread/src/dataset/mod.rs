// SPDX-License-Identifier: MIT OR Apache-2.0

//! A folder of Parquet files with the tables of `query`: `TABLE/PART.parquet`.
//!
//! A part is some reports' share of every table, and is named after them. So parts from several
//! machines can be copied into one folder, and none is ever changed.

mod table;

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File},
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{ensure, Context, Result};
use rayon::prelude::*;
use rustix::fs::{flock, FlockOperation};
use stb::{
    cycles::{Cycle, Outcome},
    Id,
};

use crate::{
    render::terminal,
    save::atomic::{self, cannot_write, Unnamed},
    sql::{Sheet, TABLES},
    store::{names_in, remove},
};
use table::Writer;

/// Names the part whose files are being put in place. Readers pass over hidden files.
const PENDING: &str = ".pending";
const ENDING: &str = ".parquet";

pub struct Dataset {
    folder: PathBuf,
    /// The permissions of its files, less the umask.
    mode: u32,
    is_redacted: bool,
    /// Keeps a second export waiting, which would add the same reports.
    _lock: File,
    /// The reports that it holds.
    pub reports: HashSet<Id>,
    /// The sleeps that it holds, each with whether its end is known.
    sleeps: HashMap<Id, bool>,
}

/// A part that has no name in the folder yet.
pub struct Part {
    files: Vec<(Unnamed, Writer)>,
    reports: Vec<Id>,
}

impl Dataset {
    /// Opens the data set in `folder`, which may be empty or missing.
    pub fn open(folder: &Path, mode: u32, is_redacted: bool) -> Result<Self> {
        ensure!(
            !folder.is_file(),
            "{}: Parquet is written into a folder",
            folder.display()
        );
        fs::create_dir_all(folder).with_context(|| cannot_write(folder))?;
        let lock = File::open(folder).with_context(|| cannot_write(folder))?;
        if flock(&lock, FlockOperation::NonBlockingLockExclusive)
            == Err(rustix::io::Errno::WOULDBLOCK)
        {
            terminal::note("waiting for another export into that folder");
            flock(&lock, FlockOperation::LockExclusive)?;
        }
        let mut dataset = Self {
            folder: folder.into(),
            mode,
            is_redacted,
            _lock: lock,
            reports: HashSet::new(),
            sleeps: HashMap::new(),
        };
        dataset.undo_pending()?;
        for [report] in dataset.texts("reports", ["report"])? {
            dataset.reports.extend(report.parse::<Id>());
        }
        for [outcome, sleep] in dataset.texts("cycles", ["outcome", "sleep"])? {
            if let Ok(sleep) = sleep.parse() {
                *dataset.sleeps.entry(sleep).or_default() |= outcome != "incomplete";
            }
        }
        Ok(dataset)
    }

    /// Whether it has no row for this sleep, or only one that does not show how it ended.
    pub fn lacks(&self, cycle: &Cycle) -> bool {
        let has_end = cycle.sleep.and_then(|it| self.sleeps.get(&it));
        has_end.is_none_or(|has_end| !has_end && cycle.outcome != Outcome::Incomplete)
    }

    /// Takes out a part that a killed export has put in some tables only.
    fn undo_pending(&self) -> Result<()> {
        let pending = self.folder.join(PENDING);
        let name = match fs::read_to_string(&pending) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            name => name.with_context(|| pending.display().to_string())?,
        };
        if let Ok(part) = name.parse() {
            for table in &TABLES {
                remove(&self.path(table.name, part))?;
            }
        }
        remove(&pending)
    }

    fn texts<const N: usize>(&self, table: &str, columns: [&str; N]) -> Result<Vec<[String; N]>> {
        let (folder, mut rows) = (self.folder.join(table), Vec::new());
        for name in names_in(&folder)?.iter().filter(|it| it.ends_with(ENDING)) {
            let path = folder.join(name);
            let read = table::read_texts(&path, columns, self.is_redacted);
            rows.extend(read.with_context(|| path.display().to_string())?);
        }
        Ok(rows)
    }

    fn path(&self, table: &str, part: Id) -> PathBuf {
        self.folder.join(table).join(format!("{part}{ENDING}"))
    }

    pub fn begin_part(&self) -> Result<Part> {
        let file = |table| -> Result<_> {
            let file = Unnamed::within(&self.folder, self.mode)?;
            let writer = Writer::new(table, file.handle()?, self.is_redacted)?;
            Ok((file, writer))
        };
        let files = TABLES.iter().map(file).collect::<Result<_>>();
        Ok(Part {
            files: files.with_context(|| cannot_write(&self.folder))?,
            reports: Vec::new(),
        })
    }

    /// Puts the part into every table, unless it is empty.
    pub fn add(&self, part: Part) -> Result<()> {
        if part.reports.is_empty() {
            return Ok(());
        }
        let name = Id::of(part.reports.iter().map(|id| id.to_bytes()));
        let mut files = Vec::new();
        for ((file, writer), table) in part.files.into_iter().zip(&TABLES) {
            let path = self.path(table.name, name);
            let finish = || -> Result<_> {
                writer.finish()?;
                fs::create_dir_all(self.folder.join(table.name))?;
                Ok(file.synced_as(&path)?)
            };
            files.push(finish().with_context(|| cannot_write(&path))?);
        }
        let pending = self.folder.join(PENDING);
        atomic::write(&pending, self.mode, |out| write!(out, "{name}"))?;
        let placed = atomic::without_signals(|| {
            files.iter().try_for_each(|file| file.replace().map(drop))?;
            fs::remove_file(&pending)
        });
        placed
            .with_context(|| cannot_write(&self.folder))
            .or_else(|error| self.undo_pending().and(Err(error)))
    }
}

impl Part {
    /// How many reports it holds.
    pub fn len(&self) -> usize {
        self.reports.len()
    }

    /// Adds a row group to each table. The sheets' keys are their reports' ids.
    pub fn write(&mut self, sheets: &[Sheet]) -> Result<()> {
        self.reports
            .extend(sheets.iter().filter_map(|it| it.model.report.id));
        self.files
            .par_iter_mut()
            .try_for_each(|(_, writer)| writer.write(sheets))
    }
}
