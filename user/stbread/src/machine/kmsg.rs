// SPDX-License-Identifier: MIT OR Apache-2.0

//! The running kernel's log.

use std::{io, path::Path};

use rustix::fs::{major, minor, stat, FileType};
use stb_record::files;

pub const PATH: &str = "/dev/kmsg";

/// Whether `path` is the log's device, on which an ordinary read would wait for ever.
pub fn is_at(path: &Path) -> bool {
    stat(path).is_ok_and(|file| {
        FileType::from_raw_mode(file.st_mode) == FileType::CharacterDevice
            && (major(file.st_rdev), minor(file.st_rdev)) == (1, 11)
    })
}

/// Every record that the kernel still holds.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut log = Vec::new();
    files::drain(&files::open_stream(path)?, &mut log, usize::MAX)?;
    Ok(log)
}
