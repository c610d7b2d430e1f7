// SPDX-License-Identifier: MIT OR Apache-2.0

//! SQL over one report or many: read-only, with no access to files, and with limits.
//!
//! The tables are views of the model's own columns, so nothing is loaded or copied.

mod data;
mod error;
mod layout;
pub mod output;
mod plan;
mod sandbox;
mod scan;
mod sink;
mod tables;
mod vtab;

use std::{
    sync::{
        mpsc::{self, Receiver, RecvTimeoutError, SyncSender},
        Arc,
    },
    thread,
    time::{Duration, Instant},
};

use rusqlite::types::Value;

pub use data::{places, Column, Depth, Kind, Places, Sheet, Table};
pub use error::Error;
use sandbox::Query;
pub use sink::Sink;
pub use tables::{describe, TABLES};

/// SQLite's parser and planner recurse, and an unoptimised build has large frames.
const STACK: usize = 16 << 20;

/// What one query may take.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The time spent waiting for its rows, without that spent writing them.
    pub time: Duration,
    /// In bytes. SQLite has one heap, so queries that run at once share the latest limit.
    pub memory: usize,
}

impl Limits {
    pub const DEFAULT: Self = Self {
        time: Duration::from_secs(10),
        memory: 512 << 20,
    };
}

/// What `sql` reads. A statement that cannot run fails here, before any input is read.
pub fn depth(sql: &str, limits: Limits) -> Result<Depth, Error> {
    let caller = Arc::new(());
    let query = Query {
        sql: sql.to_owned(),
        memory: limits.memory,
        caller: Arc::downgrade(&caller),
        ..Query::default()
    };
    wait(&start(move |_| query.depth())?, limits.time, limits)
}

/// SQLite cannot be stopped within one function, so it runs on a thread that can be left behind.
/// The receiver gets what `work` sends, and then what it returns.
fn start<T: Send + 'static>(
    work: impl FnOnce(&SyncSender<T>) -> T + Send + 'static,
) -> Result<Receiver<T>, Error> {
    let (sender, receiver) = mpsc::sync_channel(1);
    let thread = thread::Builder::new().stack_size(STACK);
    match thread.spawn(move || _ = sender.send(work(&sender))) {
        Ok(_) => Ok(receiver),
        Err(error) => Err(Error::Sql(format!("cannot start the query: {error}"))),
    }
}

fn wait<T>(
    receiver: &Receiver<Result<T, Error>>,
    left: Duration,
    limits: Limits,
) -> Result<T, Error> {
    match receiver.recv_timeout(left) {
        Ok(result) if !left.is_zero() => result,
        Ok(_) | Err(RecvTimeoutError::Timeout) => Err(Error::Time(limits.time)),
        Err(RecvTimeoutError::Disconnected) => Err(Error::Sql("the query died".into())),
    }
}

/// The tables over some reports.
pub struct Database(Arc<[Sheet]>);

impl Database {
    pub fn new(sheets: impl IntoIterator<Item = Sheet>) -> Self {
        Self(sheets.into_iter().collect())
    }

    /// Gives the result of one statement to `sink`.
    pub fn each(
        &self,
        sql: &str,
        parameters: &[Value],
        limits: Limits,
        sink: &mut dyn Sink,
    ) -> Result<(), Error> {
        let caller = Arc::new(());
        let mut query = Query {
            sql: sql.to_owned(),
            parameters: parameters.to_vec(),
            memory: limits.memory,
            caller: Arc::downgrade(&caller),
            ..Query::default()
        };
        query.data.sheets = self.0.clone();
        let batches = start(move |sender| query.run(sender))?;

        let mut left = limits.time;
        loop {
            let since = Instant::now();
            let batch = wait(&batches, left, limits)?;
            left = left.saturating_sub(since.elapsed());
            if let Some(columns) = batch.columns {
                sink.begin(columns)?;
            }
            batch.rows.into_iter().try_for_each(|row| sink.row(row))?;
            if batch.is_last {
                return Ok(sink.end()?);
            }
        }
    }
}
