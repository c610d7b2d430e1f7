// SPDX-License-Identifier: MIT OR Apache-2.0

//! Writes files: where to, and never half.

pub mod atomic;
pub mod bundle;
pub mod destination;

use std::{fs::DirBuilder, io, os::unix::fs::DirBuilderExt, path::Path};

/// Makes `folder` and those above it, as far as they are missing, with `mode` less the umask.
pub fn make_folder(folder: &Path, mode: u32) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(mode).create(folder)
}
