// SPDX-License-Identifier: MIT OR Apache-2.0

//! Finds the open DRM files in `/proc`.
//!
//! A desktop has tens of thousands of descriptors, too many to look at for each sample. So new
//! processes are searched at once, and the others in turn, within a small share of the time.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use stb::gpu::fdinfo::{self, Client};

use crate::{
    root::{list, name, small_file},
    Root,
};

/// The time between two searches.
const PERIOD: Duration = Duration::from_millis(500);

/// How long one search may go on with old processes.
const BUDGET: Duration = Duration::from_micros(750);

/// A program opens the GPU some moments after its start. New processes are searched at these ages,
/// counted in searches.
const YOUNG: [u64; 5] = [0, 1, 2, 4, 8];

pub(super) struct Clients {
    proc: PathBuf,
    /// Each process, with the search that first saw it; `None` for those from before the first.
    processes: BTreeMap<u32, Option<u64>>,
    /// The fdinfo files of DRM descriptors.
    files: BTreeSet<PathBuf>,
    searches: u64,
    /// The last of the old processes that was searched.
    turn: u32,
    due: Instant,
}

impl Clients {
    /// Searches every process.
    pub fn find(root: &Root) -> Self {
        let proc = root.join("/proc");
        let processes: BTreeMap<_, _> = pids(&proc).map(|pid| (pid, None)).collect();
        let files = processes.keys().flat_map(|&pid| drm_files(&proc, pid));
        Self {
            files: files.collect(),
            proc,
            processes,
            searches: 0,
            turn: 0,
            due: Instant::now(),
        }
    }

    /// Every descriptor's client, so one client may be there several times.
    pub fn read(&mut self) -> Vec<Client> {
        if Instant::now() >= self.due {
            self.search();
        }
        let mut clients = Vec::new();
        self.files.retain(|file| {
            let client = read(file);
            let is_open = client.is_some();
            clients.extend(client);
            is_open
        });
        clients
    }

    fn search(&mut self) {
        self.searches += 1;
        let since = |pid| *self.processes.get(&pid).unwrap_or(&Some(self.searches));
        self.processes = pids(&self.proc).map(|pid| (pid, since(pid))).collect();
        for (&pid, since) in &self.processes {
            if since.is_some_and(|since| YOUNG.contains(&(self.searches - since))) {
                self.files.extend(drm_files(&self.proc, pid));
            }
        }
        let (started, turn) = (Instant::now(), self.turn);
        let later = self.processes.keys().filter(|&&pid| pid > turn);
        for &pid in later.chain(self.processes.keys().filter(|&&pid| pid <= turn)) {
            self.files.extend(drm_files(&self.proc, pid));
            self.turn = pid;
            if started.elapsed() >= BUDGET {
                break;
            }
        }
        self.due = Instant::now() + PERIOD;
    }
}

fn pids(proc: &Path) -> impl Iterator<Item = u32> + use<> {
    let entries = fs::read_dir(proc).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

fn read(file: &Path) -> Option<Client> {
    fdinfo::parse(&String::from_utf8_lossy(&small_file(file)?))
}

/// The link is looked at first, since the fdinfo of some other files is long.
fn drm_files(proc: &Path, pid: u32) -> Vec<PathBuf> {
    let process = proc.join(pid.to_string());
    let mut files = list(process.join("fdinfo"));
    files.retain(|file| {
        let target = fs::read_link(process.join("fd").join(name(file))).ok();
        target.is_none_or(|target| target.starts_with("/dev/dri")) && read(file).is_some()
    });
    files
}
