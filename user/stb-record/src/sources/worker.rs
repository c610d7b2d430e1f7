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

impl Worker {
    /// The first poll is done by the time that this returns. A source that fails is skipped.
    pub fn start(
        name: &'static str,
        source: Result<impl Source, Why>,
        spool: &Arc<Spool>,
    ) -> Option<Self> {
        let started = source.and_then(|source| Self::spawn(name, source, Arc::clone(spool)));
        started.map_err(|why| spool.skip(name, why)).ok()
    }

    fn spawn(name: &'static str, mut source: impl Source, spool: Arc<Spool>) -> Result<Self, Why> {
        let mut wait = source.poll(&spool)?;
        let (stop, stopped) = mpsc::channel();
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
        let builder = thread::Builder::new().name(format!("record-{name}"));
        match builder.spawn(run) {
            Ok(thread) => Ok(Self(Some((stop, thread)))),
            Err(error) => Err(Why(format!("no thread can be started: {error}"))),
        }
    }
}
