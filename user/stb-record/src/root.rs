// SPDX-License-Identifier: MIT OR Apache-2.0

//! Where the machine's files are.

use std::{
    fs,
    path::{Path, PathBuf},
};

use rustix::fs::{statfs, FsWord};

use crate::Error;

/// sysfs, debugfs and tracefs.
const KERNEL_FILE_SYSTEMS: [FsWord; 3] = [0x6265_6572, 0x6462_6720, 0x7472_6163];

/// The folder that holds `sys`, `proc`, `dev` and `run`. The default is this machine's `/`.
///
/// Under any other, nothing in the running kernel is changed, even through a link or a mount.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Root(PathBuf);

impl Default for Root {
    fn default() -> Self {
        Self("/".into())
    }
}

impl Root {
    /// A folder that stands in for the machine.
    pub fn new(folder: &Path) -> Result<Self, Error> {
        // The dot refuses what is no folder.
        let whole = fs::metadata(folder.join(".")).and_then(|_| folder.canonicalize());
        whole.map(Self).map_err(Error::at(folder))
    }

    /// Whether it is this machine.
    pub fn is_real(&self) -> bool {
        self.0.parent().is_none()
    }

    /// Its absolute path.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Where a kind of file system, such as `debugfs`, is first mounted.
    pub fn mount(&self, kind: &str) -> Option<PathBuf> {
        let table = fs::read(self.join("/proc/self/mounts")).ok()?;
        first_mount(&String::from_utf8_lossy(&table), kind).map(|path| self.join(path))
    }

    /// Where a path of the machine lies.
    pub fn join(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        self.0.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Where debugfs is, or would be.
    pub fn debugfs(&self) -> PathBuf {
        self.mount("debugfs")
            .unwrap_or_else(|| self.join("/sys/kernel/debug"))
    }

    /// `path`, unless it leads from a stand-in to a file of the kernel, whose use has effects.
    pub(crate) fn confine(&self, path: PathBuf) -> Option<PathBuf> {
        let is_kernels = statfs(&path).is_ok_and(|fs| KERNEL_FILE_SYSTEMS.contains(&fs.f_type));
        (self.is_real() || !is_kernels).then_some(path)
    }
}

fn first_mount(table: &str, kind: &str) -> Option<String> {
    const ESCAPES: [(&str, &str); 4] = [
        (r"\040", " "),
        (r"\011", "\t"),
        (r"\012", "\n"),
        (r"\134", r"\"),
    ];
    table.lines().find_map(|line| {
        let mut words = line.split(' ').skip(1);
        let path = words.next().filter(|_| words.next() == Some(kind))?;
        let unescape = |path: String, (escape, plain)| path.replace(escape, plain);
        Some(ESCAPES.into_iter().fold(path.to_owned(), unescape))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_is_found_by_its_type() {
        let table = "debugfs /decoy tmpfs rw 0 0\nnone /mnt/my\\040debug debugfs rw 0 0\n";
        assert_eq!(first_mount(table, "debugfs"), Some("/mnt/my debug".into()));
        assert_eq!(first_mount(table, "tracefs"), None);
    }
}
