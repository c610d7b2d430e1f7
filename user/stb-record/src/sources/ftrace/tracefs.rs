// SPDX-License-Identifier: MIT OR Apache-2.0

//! Instances in tracefs, and the removal of all that a recording made there.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use stb::recording::traced::{CALL, RETURN};

use crate::{error::Why, spool::Appender, Error, Root};

/// What the name of the instance for the log's clock adds to the recording's.
pub(super) const CLOCK_SUFFIX: &str = "_clock";

pub(super) const PROBES: &str = "uprobe_events";

/// Where tracefs is. It is not mounted for this, but debugfs mounts it on demand.
pub(crate) fn find(root: &Root) -> Result<PathBuf, Why> {
    if !root.is_real() {
        return Err("a folder cannot stand in for tracefs".into());
    }
    let folder = root
        .mount("tracefs")
        .unwrap_or_else(|| root.debugfs().join("tracing"));
    let instances = folder.join("instances");
    match fs::read_dir(&instances) {
        Ok(_) => Ok(folder),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err("tracefs is not mounted: sudo mount -t tracefs none /sys/kernel/tracing".into())
        }
        Err(error) => Err(Error::at(&instances)(error).into()),
    }
}

pub(super) struct Instance(PathBuf);

impl Instance {
    pub fn create(tracefs: &Path, name: &str) -> Result<Self, Error> {
        let folder = tracefs.join("instances").join(name);
        fs::create_dir(&folder).map_err(Error::at(&folder))?;
        Ok(Self(folder))
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.join(file)
    }

    pub fn set(&self, file: &str, value: &str) -> Result<(), Error> {
        command(&self.path(file), value)
    }
}

/// Always appends: truncating `set_event` or `uprobe_events` would remove what is there.
pub(super) fn command(file: &Path, line: &str) -> Result<(), Error> {
    Appender::open(file)?.append(format!("{line}\n").as_bytes())
}

/// Removes the instances and the probes of the recording `id`, as far as they exist.
pub(crate) fn clear(tracefs: &Path, id: &str) -> Result<(), Error> {
    let instances = [id.to_owned(), format!("{id}{CLOCK_SUFFIX}")].map(|name| {
        let instance = Instance(tracefs.join("instances").join(name));
        let remove = || fs::remove_dir(&instance.0).map_err(Error::at(&instance.0));
        // One that somebody holds open cannot go, but need not go on tracing.
        until_gone(remove).inspect_err(|_| drop(instance.set("events/enable", "0")))
    });
    let file = tracefs.join(PROBES);
    let probes = fs::read_to_string(&file).unwrap_or_default();
    let events = [CALL, RETURN].map(|event| format!(":{id}/{event}"));
    let present = events.iter().filter(|event| probes.contains(*event));
    let probes = present.map(|event| until_gone(|| command(&file, &format!("-{event}"))));
    // Collected first, so that each is tried even after an error.
    let probes: Vec<_> = probes.collect();
    probes.into_iter().chain(instances).collect()
}

/// A child between its fork and its exec has our files open for a moment.
fn until_gone(remove: impl Fn() -> Result<(), Error>) -> Result<(), Error> {
    let mut tries = 0..20;
    loop {
        let result = remove();
        match result.as_ref().err().and_then(Error::kind) {
            Some(ErrorKind::NotFound) => return Ok(()),
            Some(ErrorKind::ResourceBusy) if tries.next().is_some() => {
                thread::sleep(Duration::from_millis(25));
            }
            _ => return result,
        }
    }
}
