// SPDX-License-Identifier: MIT OR Apache-2.0

//! A folder of Parquet files with the tables of `query`: `TABLE/PART.parquet`.
//!
//! A part is some reports' share of every table, and is named after them. So parts from several
//! machines can be copied into one folder. A part changes only to lose a sleep that a later one
//! knows better.

mod table;

use std::{
    collections::{HashMap, HashSet},
    fmt::Display,
    fs::{self, File},
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{ensure, Context, Result};
use rayon::prelude::*;
use rusqlite::types::Value;
use rustix::fs::{flock, FlockOperation};
use stb::{
    cycles::{Cycle, Outcome},
    Id, Report,
};

use crate::{
    render::terminal,
    save::atomic::{self, cannot_write, Unnamed},
    sql::{Sheet, TABLES},
    store::{names_in, remove},
};
use table::{text, StoredRow, Writer};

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
    /// The sleeps that it holds, each with the outcome that takes precedence.
    sleeps: HashMap<Id, Outcome>,
    /// The sleep and the rule of each error that it holds, and of those that this export adds.
    errors: HashSet<(Id, String)>,
    new_errors: HashSet<(Id, String)>,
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
            errors: HashSet::new(),
            new_errors: HashSet::new(),
        };
        dataset.undo_pending()?;
        for part in dataset.parts("reports")? {
            for row in dataset.read("reports", &part, &["report"])? {
                dataset.reports.extend(text(&row, "report").parse::<Id>());
            }
        }
        for part in dataset.parts("cycles")? {
            let cycles = dataset.cycles(&part)?;
            for &(sleep, outcome) in cycles.values() {
                note_outcome(&mut dataset.sleeps, sleep, outcome);
            }
            let columns = ["rule", "severity", "cycles", "report"];
            for row in dataset
                .read("findings", &part, &columns)?
                .iter()
                .filter(|it| is_error(it))
            {
                let own = cycles_of(row).filter_map(|it| cycles.get(&it));
                dataset
                    .errors
                    .extend(own.map(|it| (it.0, text(row, "rule").into())));
            }
        }
        Ok(dataset)
    }

    /// Leaves in `report` the cycles that need a row, and the errors that would else be lost.
    pub fn take_sleeps(&mut self, report: &mut Report) {
        let errors = report.errors_by_sleep(|_| true);
        let is_repeat = |cycle: &Cycle| {
            cycle
                .sleep
                .is_some_and(|it| !note_outcome(&mut self.sleeps, it, cycle.outcome))
        };
        report.drop_repeats(is_repeat, &self.errors);
        self.new_errors.extend(report.errors_by_sleep(|_| true));
        self.errors.extend(errors);
    }

    /// Takes out each cycle whose sleep has a better row, with the findings on it alone. As in
    /// [`Report::drop_repeats`], an error that the better row lacks stays.
    pub fn drop_superseded(&self) -> Result<()> {
        let is_superseded = |(sleep, own): (Id, Outcome)| self.sleeps.get(&sleep) != Some(&own);
        for part in self.parts("cycles")? {
            let mut old = self.cycles(&part)?;
            old.retain(|_, it| is_superseded(*it));
            if old.is_empty() {
                continue;
            }
            // The cycles come last, so that the next export finishes what a killed one began.
            self.rewrite("findings", &part, |row| {
                let (gone, left): (Vec<_>, Vec<_>) =
                    cycles_of(row).partition(|it| old.contains_key(it));
                let is_only_here = |&(sleep, outcome): &(Id, Outcome)| {
                    !outcome.is_failure()
                        && !self.new_errors.contains(&(sleep, text(row, "rule").into()))
                };
                let stays = is_error(row) && gone.iter().map(|it| &old[it]).any(is_only_here);
                let ids = serde_json::Value::from_iter(left.iter().map(|it| it.1));
                row.insert("cycles".into(), Value::Text(ids.to_string()));
                stays || gone.is_empty() || !left.is_empty()
            })?;
            self.rewrite("cycles", &part, |row| {
                !sleep_in(row).is_some_and(is_superseded)
            })?;
        }
        Ok(())
    }

    /// The sleep and the outcome of each of a part's cycles, by its report and its id.
    fn cycles(&self, part: &str) -> Result<HashMap<(String, i64), (Id, Outcome)>> {
        let rows = self.read("cycles", part, &["id", "outcome", "sleep", "report"])?;
        let cycle = |row: &StoredRow| match row.get("id")? {
            Value::Integer(id) => Some(((text(row, "report").into(), *id), sleep_in(row)?)),
            _ => None,
        };
        Ok(rows.iter().filter_map(cycle).collect())
    }

    /// Replaces a part's file in one table by the rows that `keep` leaves.
    fn rewrite(
        &self,
        table: &str,
        part: &str,
        keep: impl FnMut(&mut StoredRow) -> bool,
    ) -> Result<()> {
        let table = TABLES
            .iter()
            .find(|it| it.name == table)
            .expect("it is a table");
        let columns = Vec::from_iter(table.columns.iter().map(|it| it.name));
        let (mut rows, path) = (
            self.read(table.name, part, &columns)?,
            self.path(table.name, part),
        );
        rows.retain_mut(keep);
        let write = || -> Result<_> {
            let file = Unnamed::within(&self.folder, self.mode)?;
            let mut writer = Writer::new(table, file.handle()?, self.is_redacted)?;
            writer.write_rows(rows, |row, column| row.get(column.name).cloned())?;
            writer.finish()?;
            Ok(file.synced_as(&path)?.replace()?)
        };
        write().map(drop).with_context(|| cannot_write(&path))
    }

    /// Takes out a part that a killed export has put in some tables only.
    fn undo_pending(&self) -> Result<()> {
        let pending = self.folder.join(PENDING);
        let name = match fs::read_to_string(&pending) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            name => name.with_context(|| pending.display().to_string())?,
        };
        if let Ok(part) = name.parse::<Id>() {
            for table in &TABLES {
                remove(&self.path(table.name, part))?;
            }
        }
        remove(&pending)
    }

    /// The names of the parts that a table has.
    fn parts(&self, table: &str) -> Result<Vec<String>> {
        let files = names_in(&self.folder.join(table))?;
        let parts = files.iter().filter_map(|it| it.strip_suffix(ENDING));
        Ok(parts.map(String::from).collect())
    }

    fn read(&self, table: &str, part: &str, columns: &[&str]) -> Result<Vec<StoredRow>> {
        let path = self.path(table, part);
        table::read(&path, columns, self.is_redacted).with_context(|| path.display().to_string())
    }

    fn path(&self, table: &str, part: impl Display) -> PathBuf {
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

/// Returns whether the sleep needs a row: it has none, or one whose outcome gives way to this.
fn note_outcome(sleeps: &mut HashMap<Id, Outcome>, sleep: Id, outcome: Outcome) -> bool {
    let is_better = sleeps.get(&sleep).is_none_or(|it| outcome < *it);
    sleeps.extend(is_better.then_some((sleep, outcome)));
    is_better
}

fn is_error(finding: &StoredRow) -> bool {
    text(finding, "severity") == "error"
}

/// The report and the id of each cycle that a finding is about.
fn cycles_of(finding: &StoredRow) -> impl Iterator<Item = (String, i64)> + '_ {
    let ids: Vec<i64> = serde_json::from_str(text(finding, "cycles")).unwrap_or_default();
    ids.into_iter()
        .map(|id| (text(finding, "report").into(), id))
}

fn sleep_in(row: &StoredRow) -> Option<(Id, Outcome)> {
    let outcome = serde_json::from_value(text(row, "outcome").into()).ok()?;
    Some((text(row, "sleep").parse().ok()?, outcome))
}

impl Part {
    /// How many reports it holds.
    pub fn len(&self) -> usize {
        self.reports.len()
    }

    /// Adds a row group to each table. The sheets' keys are their reports' ids.
    pub fn write(&mut self, sheets: &[Sheet]) -> Result<()> {
        let ids = sheets.iter().filter_map(|it| it.key.parse::<Id>().ok());
        self.reports.extend(ids);
        self.files
            .par_iter_mut()
            .try_for_each(|(_, writer)| writer.write(sheets))
    }
}
