// SPDX-License-Identifier: MIT OR Apache-2.0

//! Writes a file so that a crash or a full disk leaves the old one or the new one, whole.

use std::{
    fs::{self, File, Permissions},
    io::{BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{ensure, Context, Result};
use tempfile::NamedTempFile;

/// What the name of a file starts with until it is whole. Only a killed writer leaves one.
pub const UNFINISHED: &str = ".stbread-";

/// Lets `fill` write the file at `path`, with the permissions `mode` less the umask.
pub fn write(
    path: &Path,
    mode: u32,
    fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
) -> Result<()> {
    let buffered = |file: &File| {
        let mut out = BufWriter::with_capacity(64 << 10, file);
        fill(&mut out)?;
        Ok(out.flush()?)
    };
    let written = match is_stream(path) {
        true => (File::create(path).map_err(Into::into)).and_then(|file| buffered(&file)),
        false => replace(path, mode, buffered),
    };
    written.with_context(|| cannot_write(path))
}

/// Fails now if a later [`write`] to `path` is bound to, or would replace one of `inputs`.
pub fn check(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    if !is_stream(path) {
        let is_input = path.exists()
            && inputs
                .iter()
                .any(|input| target(path).starts_with(target(input)));
        ensure!(!is_input, "{}: it is an input", cannot_write(path));
        beside(&target(path), 0o600).with_context(|| cannot_write(path))?;
    }
    Ok(())
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// A pipe or a device, such as `/dev/stdout`, which a rename would destroy.
fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| !file.is_file() && !file.is_dir())
}

/// A link stays a link.
fn target(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn folder_of(path: &Path) -> &Path {
    let folder = path.parent().filter(|f| !f.as_os_str().is_empty());
    folder.unwrap_or(Path::new("."))
}

fn beside(path: &Path, mode: u32) -> Result<NamedTempFile> {
    let names_folder = path.as_os_str().as_encoded_bytes().ends_with(b"/");
    ensure!(!path.is_dir() && !names_folder, "it is a folder");
    let folder = folder_of(path);
    ensure!(folder.is_dir(), "there is no folder {}", folder.display());
    let mut builder = tempfile::Builder::new();
    let builder = (builder.prefix(UNFINISHED)).permissions(Permissions::from_mode(mode));
    // tempfile's message would name the temporary file, which means nothing to the user.
    let plain = |error: std::io::Error| anyhow::anyhow!(error.kind());
    builder.tempfile_in(folder).map_err(plain)
}

fn replace(path: &Path, mode: u32, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let path = target(path);
    let file = beside(&path, mode)?;
    fill(file.as_file())?;
    file.as_file().sync_all()?;
    file.persist(&path).map_err(|error| error.error)?;
    // Some file systems cannot sync a folder, and the file is whole all the same.
    let _ = File::open(folder_of(&path)).and_then(|folder| folder.sync_all());
    Ok(())
}
