// SPDX-License-Identifier: MIT OR Apache-2.0

//! Reads this machine.

pub mod accounts;
pub mod collect;
pub mod crash_setup;
pub mod debug_messages;
mod debugfs;
pub mod efi;
mod facts;
pub mod identity;
pub mod journal;
pub mod kmsg;
pub mod module;
pub mod moment;
pub mod personal;
pub mod postmortem;
pub mod power;
mod pstore;
pub mod readings;
pub mod setup;
pub mod sleep;
mod status;
pub mod suspend;
pub mod watch;

use std::{
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{bail, Result};
use rustix::fs::{statfs, FsWord, PROC_SUPER_MAGIC};
use rustix::io::Errno;
use stb::{abi::Mode, Capture, Kind, Part, Snapshot};
use stb_record::files;

use crate::render::terminal;

pub use debugfs::explain;
use debugfs::{add_firmware_figures, read, MP2};
pub use facts::{DriverInfo, Facts};
use status::Problem;
pub use status::{Route, Status};

const SNAPSHOT: &str = "amd_stb/snapshot";
const AMD_PMC_TRACE: &str = "amd_pmc/stb_read";

/// What to read from this machine.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Source {
    /// The trace, through amd_stb or else amd_pmc
    #[default]
    Trace,
    /// The whole Enhanced Firmware Reporting region, through amd_stb
    Efr,
    /// What DRAM, pstore and the journal kept of the previous boot
    PreviousBoot,
    /// What the MP2 kept from the previous boot, on Chromebooks
    Mp2,
    /// The trace of a Navi 2x GPU; reading drains it
    Gpu,
}

/// Whether `path` lies where reading a file has effects, or never ends: as with the driver's files,
/// `trace_pipe` and `/proc/kmsg`.
pub fn is_kernel_file(path: &Path) -> bool {
    const DEBUGFS_MAGIC: FsWord = 0x6462_6720;
    const TRACEFS_MAGIC: FsWord = 0x7472_6163;
    let kinds = [DEBUGFS_MAGIC, TRACEFS_MAGIC, PROC_SUPER_MAGIC];
    statfs(path).is_ok_and(|fs| kinds.contains(&fs.f_type))
}

/// As [`load_driver_if_needed`], if `source` comes through the driver.
pub fn load_driver_for(source: Source) {
    if !matches!(source, Source::Mp2 | Source::Gpu) {
        load_driver_if_needed();
    }
}

/// Loads the installed driver for a user who asks for the trace and has no other way to it.
pub fn load_driver_if_needed() {
    let facts = Facts::gather();
    let status = Status::of(&facts);
    let is_needed = status.soc.is_some() && !status.works && !facts.module_loaded;
    if is_needed && facts.installation.installed && facts.can_read_debugfs() {
        match module::load() {
            Ok(true) => terminal::note("loaded amd_stb; to have it at each boot: stbread enable"),
            Ok(false) => terminal::note("amd_stb is blacklisted, and was not loaded"),
            Err(error) => terminal::warn(format!("{error:#}")),
        }
    }
}

/// Reads one file at a time: `amd_pmc` switches its port outside its lock.
pub fn capture(source: Source) -> Result<Capture> {
    capture_with(&Facts::gather(), source)
}

fn capture_with(facts: &Facts, source: Source) -> Result<Capture> {
    let mut capture = Capture::default();
    let file = match source {
        Source::Trace => return trace(facts),
        Source::PreviousBoot => return postmortem::capture(),
        Source::Efr if facts.info.is_none() => bail!(refusal(&Status::of(facts))),
        Source::Efr => "amd_stb/efr".into(),
        Source::Mp2 => MP2.into(),
        Source::Gpu => gpu_file(debugfs::root(facts)?)?,
    };
    capture.add_as(&file, Kind::Dump, read(facts, &file)?);
    Ok(capture)
}

fn trace(facts: &Facts) -> Result<Capture> {
    let status = Status::of(facts);
    let mut capture = Capture::default();
    let mut has_entries = false;
    // `info` shows the mode of the last read; a read may find that the port has changed hands.
    if facts.info.is_some() {
        let bytes = read(facts, SNAPSHOT)?;
        has_entries = Snapshot::header(&bytes)?.driver_mode() != Some(Mode::Passive);
        capture.add_as(SNAPSHOT, Kind::Snapshot, bytes);
    }
    let now = facts.info.is_some().then(|| Status::of(&Facts::gather()));
    let status = now.unwrap_or(status);
    if !has_entries {
        if !matches!(status.route, Some(Route::Joined | Route::AmdPmc)) {
            bail!(refusal(&status));
        }
        capture.add_as(AMD_PMC_TRACE, Kind::Dump, read(facts, AMD_PMC_TRACE)?);
    }
    // This read worked, so an earlier error needs no warning.
    for Problem { what, fix, .. } in status.problems.iter().filter(|p| p.cause != "last_error") {
        capture.warnings.push(format!("{what}\n{fix}"));
    }

    add_firmware_figures(facts, &mut capture);
    Ok(capture)
}

/// As [`sleep_evidence`], but it is the trace that must be there, and the log that may be missing.
pub fn trace_evidence() -> Result<Capture> {
    let mut capture = trace(&Facts::gather())?;
    let _ = add_log(&mut capture);
    sleep::add_stats(&mut capture);
    Ok(capture)
}

/// Whatever this machine has on its sleeps. The kernel log is enough.
pub fn sleep_evidence() -> Result<Capture> {
    let facts = Facts::gather();
    // Most machines have no trace to read, so that gives no warning.
    let trace = Status::of(&facts).route.map(|_| trace(&facts));
    let (capture, logged) = with_log_and_figures(&facts, trace.unwrap_or(Ok(Capture::default())));
    let is_stats = |part: &Part| part.name == sleep::SUSPEND_STATS;
    match logged {
        Err(problem) if capture.parts.iter().all(is_stats) && !facts.has_suspended => {
            bail!(problem)
        }
        _ => Ok(capture),
    }
}

/// Adds the firmware's figures, the kernel's log and its statistics to a trace. What is missing,
/// the trace too, is a warning. Also returns whether the log could be read.
fn with_log_and_figures(facts: &Facts, trace: Result<Capture>) -> (Capture, Result<(), String>) {
    let mut capture = trace.unwrap_or_else(|error| Capture {
        warnings: vec![format!("{error:#}")],
        ..Capture::default()
    });
    if capture.parts_of(Kind::PmcStats).next().is_none() {
        add_firmware_figures(facts, &mut capture);
    }
    let logged = add_log(&mut capture);
    capture.warnings.extend(logged.clone().err());
    sleep::add_stats(&mut capture);
    (capture, logged)
}

/// Adds this boot's kernel log. Most systems keep its device from users, but not the journal.
fn add_log(capture: &mut Capture) -> Result<(), String> {
    let (part, log) = match kmsg::read(kmsg::PATH.as_ref()) {
        Ok(log) => {
            if let Some(complaints) = journal::complaints() {
                capture.add_as(journal::PART, Kind::KernelLog, complaints);
            }
            (kmsg::PATH, log)
        }
        Err(error) => {
            let mut log = Vec::new();
            if journal::Boots::one(0).read_to_end(&mut log).unwrap_or(0) == 0 {
                return Err(format!(
                    "{}: {error}, and journalctl shows no kernel messages\n\
                     Run this with sudo, join the group systemd-journal, or give a saved log.",
                    kmsg::PATH
                ));
            }
            (journal::PART, log)
        }
    };
    capture.add_as(part, Kind::KernelLog, log);
    Ok(())
}

/// The driver's snapshot file, for reading again and again.
pub fn snapshot_path() -> Result<PathBuf> {
    load_driver_if_needed();
    let facts = Facts::gather();
    let status = Status::of(&facts);
    match status.route {
        Some(Route::AmdStb) => Ok(debugfs::root(&facts)?.join(SNAPSHOT)),
        Some(_) => bail!("only amd_stb tells which entries are new; see stbread status"),
        None => bail!(refusal(&status)),
    }
}

/// Whether an error from the driver is the SMU's, so that a later try may work.
pub fn is_passing(error: &io::Error) -> bool {
    use Errno as E;
    let errno = E::from_io_error(error);
    matches!(
        errno,
        Some(E::TIMEDOUT | E::BUSY | E::IO | E::PROTO | E::AGAIN)
    )
}

fn refusal(status: &Status) -> String {
    let problems = status.problems.iter();
    let lines: String = problems
        .map(|p| format!("\n{}\n  {}", p.what, p.fix))
        .collect();
    format!("the trace cannot be read here{lines}")
}

/// The dump file of the only GPU that has one. A GPU's folder has several names.
fn gpu_file(debugfs: &Path) -> Result<String> {
    let folders = files::entries(debugfs.join("dri")).into_iter();
    let folders = folders.filter(|folder| !folder.is_symlink());
    let mut files: Vec<_> = folders
        .map(|folder| format!("dri/{}/amdgpu_smu_stb_dump", files::name(&folder)))
        .filter(|file| debugfs.join(file).exists())
        .collect();
    match files.len() {
        0 => bail!("no GPU here has amdgpu_smu_stb_dump; only Navi 2x offers it"),
        1 => Ok(files.remove(0)),
        _ => {
            let (root, files) = (debugfs.display(), files.join(", "));
            bail!("several GPUs have a trace; give one as the input, from {root}: {files}")
        }
    }
}
