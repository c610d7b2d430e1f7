// SPDX-License-Identifier: MIT OR Apache-2.0

//! Polls each source on a thread of its own, so that a slow one delays no other.

use std::{
    sync::{
        mpsc::{self, RecvTimeoutError, Sender},
        Arc,
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use crate::{error::Why, spool::Spool};

/// Something that is read again and again. An error ends it, and no other.
pub(crate) trait Source: Send + 'static {
    /// Stores what is new, and returns the time until the next call.
    fn poll(&mut self, spool: &Spool) -> Result<Duration, Why>;

    /// Stores the rest.
    fn finish(&mut self, spool: &Spool) -> Result<(), Why> {
        self.poll(spool).map(drop)
    }
}

/// Dropping it finishes its source, and waits for that.
pub(crate) struct Worker(Option<(Sender<()>, JoinHandle<()>)>);

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            // A panic has been reported, and must not keep the kernel from being restored.
            let _ = thread.join();
        }
    }
}

pub(super) struct Workers<'a> {
    spool: &'a Arc<Spool>,
    all: Vec<Worker>,
}

impl<'a> Workers<'a> {
    pub fn new(spool: &'a Arc<Spool>) -> Self {
        let all = Vec::new();
        Self { spool, all }
    }

    /// The first poll is done by the time that this returns.
    pub fn add(&mut self, name: &'static str, source: Result<impl Source, Why>) {
        match source.and_then(|source| self.spawn(name, source)) {
            Ok(worker) => self.all.push(worker),
            Err(why) => self.spool.skip(name, why),
        }
    }

    fn spawn(&self, name: &'static str, mut source: impl Source) -> Result<Worker, Why> {
        let mut wait = source.poll(self.spool)?;
        let (spool, (stop, stopped)) = (Arc::clone(self.spool), mpsc::channel());
        let run = move || {
            let mut poll = || {
                while stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                    wait = source.poll(&spool)?;
                }
                source.finish(&spool)
            };
            if let Err(Why(why)) = poll() {
                spool.skip(name, Why(format!("it stopped early: {why}")));
            }
        };
        let thread = thread::Builder::new()
            .name(format!("record-{name}"))
            .spawn(run);
        let thread = thread.map_err(|error| Why(format!("no thread can be started: {error}")))?;
        Ok(Worker(Some((stop, thread))))
    }

    pub fn into_inner(self) -> Vec<Worker> {
        self.all
    }
}
