// SPDX-License-Identifier: MIT OR Apache-2.0

//! Reads the kernel's files in debugfs, and explains their errors.

use std::{fs, io, path::PathBuf};

use anyhow::{anyhow, bail, Result};
use rustix::io::Errno;
use stb::{Capture, Kind};

use super::facts::{DriverInfo, Facts};

pub(super) const MP2: &str = "amd_pmc/stb_read_previous_boot";

pub(super) fn add_firmware_figures(facts: &Facts, capture: &mut Capture) {
    // Before the first suspend, reading smu_fw_info would reset the SMU's logging.
    if facts.has_suspended {
        for file in ["amd_pmc/smu_fw_info", "amd_pmc/s0ix_stats"] {
            // Lockdown, Picasso and a machine without amd_pmc have no figures to give.
            if let Ok(bytes) = read(facts, file) {
                capture.add_as(file, Kind::PmcStats, bytes);
            }
        }
    }
}

pub(super) fn root(facts: &Facts) -> Result<&PathBuf> {
    match &facts.debugfs {
        None => bail!("debugfs is not mounted: sudo mount -t debugfs none /sys/kernel/debug"),
        Some(_) if facts.denied => bail!("only root may read debugfs: run this command with sudo"),
        Some(root) => Ok(root),
    }
}

pub(super) fn read(facts: &Facts, file: &str) -> Result<Vec<u8>> {
    fs::read(root(facts)?.join(file)).map_err(|error| explain(file, &error))
}

/// What an error from one of the kernel's files means.
pub fn explain(file: &str, error: &io::Error) -> anyhow::Error {
    let ours = file.contains("amd_stb/");
    let meaning = match Errno::from_io_error(error) {
        Some(Errno::TIMEDOUT) => "the SMU did not answer; try again, and reboot if it stays silent",
        Some(Errno::BUSY) => "the SMU is busy; try again",
        Some(Errno::IO) => "the SMU rejected the request",
        Some(Errno::PROTO) => "the SMU's reply makes no sense",
        Some(Errno::AGAIN) => "something else is using the SMU's port; stop ryzenadj or the like",
        Some(Errno::BADMSG) => "the MP2 holds no trace of the previous boot",
        Some(Errno::PERM) => "the kernel is locked down (Secure Boot), and refuses this file",
        Some(Errno::ACCESS) => "only root may read it: run this command with sudo",
        Some(Errno::NOENT) => "this machine has no such file in debugfs",
        Some(Errno::NOMEM) if !ours => "amd_pmc cannot hold this much; use amd_stb's --read efr",
        _ => return anyhow!("{file}: {error}"),
    };
    let info = ours.then(DriverInfo::read);
    match info.as_ref().and_then(|info| info.get("last_error")) {
        Some(detail) => anyhow!("{file}: {meaning}\nThe driver says: {detail}"),
        None => anyhow!("{file}: {meaning}"),
    }
}
