// SPDX-License-Identifier: MIT OR Apache-2.0

//! The user who ran sudo. Only reading the machine needs root: the rest is done as them.

use std::{env, fs::File, io, path::PathBuf};

use rustix::{
    fs::fchown,
    process::{Gid, Uid},
    thread::{
        set_capabilities, set_keep_capabilities, set_thread_groups, set_thread_res_gid,
        set_thread_res_uid, CapabilitySet, CapabilitySets,
    },
};

use crate::machine::accounts;

#[derive(Clone)]
pub struct Invoker {
    pub uid: Uid,
    gid: Gid,
    pub home: Option<PathBuf>,
}

impl Invoker {
    /// `None` without sudo, and if root ran it.
    pub fn find() -> Option<Self> {
        let uid = accounts::sudo_id("SUDO_UID").filter(|&uid| uid != 0)?;
        Some(Self {
            uid: Uid::from_raw(uid),
            gid: Gid::from_raw(accounts::sudo_id("SUDO_GID")?),
            home: accounts::home(uid),
        })
    }

    /// Gives up root for good, in this thread and in those that have read the inputs. Linux changes
    /// one thread at a time, so any other that is running would keep it.
    pub fn assume(&self) -> io::Result<()> {
        let in_pool = rayon::broadcast(|_| self.assume_in_this_thread());
        in_pool.into_iter().collect::<io::Result<()>>()?;
        self.assume_in_this_thread()
    }

    fn assume_in_this_thread(&self) -> io::Result<()> {
        set_thread_groups(&[])?;
        set_thread_res_gid(self.gid, self.gid, self.gid)?;
        Ok(set_thread_res_uid(self.uid, self.uid, self.uid)?)
    }

    /// Gives up root in this thread, but for reading what root can.
    pub fn assume_but_for_reading(&self) -> io::Result<()> {
        // In a container, root itself may lack this.
        let reading =
            rustix::thread::capabilities(None)?.permitted & CapabilitySet::DAC_READ_SEARCH;
        set_keep_capabilities(true)?;
        self.assume_in_this_thread()?;
        let kept = CapabilitySets {
            effective: reading,
            permitted: reading,
            inheritable: CapabilitySet::empty(),
        };
        Ok(set_capabilities(None, kept)?)
    }

    /// Makes a new file theirs. A device stays as it is, and so does a file on FAT.
    pub fn give(&self, file: &File) {
        if file.metadata().is_ok_and(|file| file.is_file()) {
            let _ = fchown(file, Some(self.uid), Some(self.gid));
        }
    }
}

/// The user's folder for the state of programs.
pub fn state_folder(invoker: Option<&Invoker>) -> Option<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from);
    let named = |name| variable(name).filter(|it| it.is_absolute());
    let home = invoker.map_or_else(|| named("HOME"), |invoker| invoker.home.clone());
    named("XDG_STATE_HOME").or(home.map(|home| home.join(".local/state")))
}
