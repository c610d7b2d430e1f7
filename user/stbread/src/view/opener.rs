// SPDX-License-Identifier: MIT OR Apache-2.0

//! Opens one of many reports when its page is asked for.
//!
//! That has a thread of its own, which takes only the keys of the reports that the overview lists.
//! Under sudo it alone can still read root's files, such as those of a store.

use std::{
    collections::VecDeque,
    sync::{
        mpsc::{self, Sender},
        Arc,
    },
    thread,
};

use anyhow::{Context, Result};

use super::{opened::Opened, sudo::Invoker};

/// So many stay open, for the tabs that show them.
const KEPT_OPEN: usize = 4;

/// The key of a report, and where to send it once it is open.
type Job = (String, Sender<Result<Arc<Opened>>>);

pub struct Opener(Sender<Job>);

impl Opener {
    /// Returns once the thread has given up root.
    pub fn start(
        invoker: Option<Invoker>,
        open: impl Fn(&str) -> Result<Opened> + Send + 'static,
    ) -> Result<Self> {
        let (sender, jobs) = mpsc::channel::<Job>();
        let (ready, is_ready) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let _ = ready.send(invoker.map_or(Ok(()), |it| it.assume_but_for_reading()));
            let mut kept = VecDeque::<(String, Arc<Opened>)>::new();
            for (key, answer) in jobs {
                let known = kept.iter().position(|it| it.0 == key);
                let known = known.and_then(|at| kept.remove(at)).map(|it| it.1);
                let opened = known.map_or_else(|| open(&key).map(Arc::new), Ok);
                if let Ok(opened) = &opened {
                    kept.push_front((key, opened.clone()));
                    kept.truncate(KEPT_OPEN);
                }
                let _ = answer.send(opened);
            }
        })?;
        is_ready.recv()?.context("cannot give up root")?;
        Ok(Self(sender))
    }

    pub fn open(&self, key: &str) -> Result<Arc<Opened>> {
        let (sender, answer) = mpsc::channel();
        let _ = self.0.send((key.into(), sender));
        answer.recv().context("no more reports can be opened")?
    }
}
