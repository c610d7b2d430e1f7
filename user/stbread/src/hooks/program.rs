// SPDX-License-Identifier: MIT OR Apache-2.0

//! Which file systemd may run as root.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use anyhow::{bail, ensure, Context, Result};
use rustix::fs::{statvfs, StatVfsMountFlags};

use crate::{
    save::{atomic, make_folder},
    store,
};

/// Where systemd looks for a program that a unit names without a path.
const SEARCHED: [&str; 4] = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin"];
/// A copy goes to the first of these that can take it. Some systems have `/usr` read-only, or all of `/`.
const COPIES: [&str; 3] = [
    "/usr/local/libexec/stbread",
    "/opt/stbread-hooks/stbread",
    "/var/lib/stbread-hooks/stbread",
];

/// What the units are to run.
pub enum Program {
    /// This program, which systemd finds by its name.
    Found,
    /// This program, by its path, since a user could put another where systemd looks first.
    At(PathBuf),
    /// A copy of it, made because a user could replace the original, or a boot could lack it.
    Copy(PathBuf),
}

impl Program {
    pub fn install() -> Result<Self> {
        let this = std::env::current_exe().context("cannot find this program's file")?;
        let paths = SEARCHED.map(|folder| Path::new(folder).join("stbread"));
        let is_this = |path: &PathBuf| path.canonicalize().is_ok_and(|it| it == this);
        let is_usable = |path: &PathBuf| is_this(path) && only_root_can_change(path);
        if let Some(at) = paths.iter().position(is_usable) {
            remove_copies_but(None)?;
            let stays_absent = |path: &PathBuf| {
                let nearest = path.ancestors().find(|it| it.exists());
                !path.exists() && nearest.is_some_and(only_root_can_change)
            };
            return Ok(if paths[..at].iter().all(stays_absent) {
                Self::Found
            } else {
                Self::At(paths[at].clone())
            });
        }
        let mut refusals = String::new();
        for copy in COPIES.map(Path::new) {
            match copy_to(copy) {
                Ok(()) => {
                    remove_copies_but(Some(copy))?;
                    return Ok(Self::Copy(copy.into()));
                }
                Err(error) => refusals += &format!("\n  {}: {error:#}", copy.display()),
            }
        }
        bail!(
            "there is no place for the copy of this program that systemd would run:{refusals}\n\
             Install stbread in /usr/bin, and run that one."
        )
    }
}

fn copy_to(copy: &Path) -> Result<()> {
    let existing = copy.ancestors().skip(1).find(|it| it.exists());
    let existing = existing.unwrap_or(Path::new("/"));
    ensure!(
        only_root_can_change(existing),
        "others than root may write to a folder on this path"
    );
    let runs_programs = !statvfs(existing)?
        .f_flag
        .contains(StatVfsMountFlags::NOEXEC);
    ensure!(runs_programs, "its file system runs no programs");
    make_folder(copy.parent().unwrap_or(existing), 0o755)?;
    // The file that is running, whatever has taken its name since.
    let mut running = File::open("/proc/self/exe")?;
    atomic::write(copy, 0o755, |out| io::copy(&mut running, out).map(drop))
}

/// A copy on a file system that has become read-only stays, and no unit names it.
pub fn remove_copies_but(kept: Option<&Path>) -> Result<()> {
    let is_read_only =
        |path| statvfs(path).is_ok_and(|it| it.f_flag.contains(StatVfsMountFlags::RDONLY));
    for copy in COPIES.map(Path::new) {
        if Some(copy) != kept && copy.exists() && !is_read_only(copy) {
            store::remove(copy)?;
            if let Some(own) = copy.parent().filter(|it| it.ends_with("stbread-hooks")) {
                let _ = fs::remove_dir(own);
            }
        }
    }
    Ok(())
}

/// Whether only root can change what `path` leads to.
pub fn only_root_can_change(path: &Path) -> bool {
    let is_safe = |path: &Path| {
        fs::metadata(path).is_ok_and(|file| file.uid() == 0 && file.mode() & 0o022 == 0)
    };
    let real = path.canonicalize();
    real.is_ok_and(|real| real.ancestors().chain(path.ancestors()).all(is_safe))
}
