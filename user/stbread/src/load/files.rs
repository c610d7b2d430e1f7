// SPDX-License-Identifier: MIT OR Apache-2.0

//! Lists and reads the files that a user names.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{bail, Context, Result};
use stb::{
    bundle::{self, MANIFEST, SPARE_MANIFEST},
    paste, sos, Bytes, Error,
};

use crate::machine;

/// What the viewer adds to a capture's name, for the file of its annotations and bookmarks.
pub const NOTES_ENDING: &str = ".notes.json";

/// A file or a folder in a folder.
pub struct Entry {
    pub name: String,
    pub path: PathBuf,
    pub is_folder: bool,
}

/// What lies in `folder`, without hidden files, READMEs, notes, and what belongs to a bundle beside
/// it. Files come first, so its own trace is the one read.
pub fn list(folder: &Path) -> Result<Vec<Entry>> {
    let name = folder.display().to_string();
    if machine::is_kernel_file(folder) {
        bail!("{name}: reading every file here could drain or reset them; name one, or no input");
    }
    let listing = fs::read_dir(folder).and_then(|files| files.collect::<io::Result<Vec<_>>>());
    let entry = |file: &fs::DirEntry| {
        let (name, path) = (file.file_name().to_string_lossy().into_owned(), file.path());
        let kind = file.file_type().ok().filter(|kind| !kind.is_symlink());
        let kind = kind.or_else(|| Some(path.metadata().ok()?.file_type()));
        // A pipe or a device may never end. A link to nothing is listed, so that it is refused.
        let is_plain = kind.is_none_or(|kind| kind.is_file() || kind.is_dir());
        let is_hidden = name.starts_with('.') || name.starts_with("README");
        let is_folder = kind.is_some_and(|kind| kind.is_dir());
        (is_plain && !is_hidden && !name.ends_with(NOTES_ENDING)).then_some(Entry {
            name,
            path,
            is_folder,
        })
    };
    let mut entries = Vec::from_iter(listing.context(name)?.iter().filter_map(entry));
    let bundles = entries
        .iter()
        .filter_map(|it| it.name.strip_suffix(bundle::ENDING));
    let bundles = HashSet::<String>::from_iter(bundles.map(String::from));
    entries.retain(|it| match it.name.strip_suffix(".json") {
        // A store keeps a record beside each bundle.
        Some(stem) => !bundles.contains(stem),
        None => !(bundles.contains(&it.name) && is_unpacked_bundle(&it.path)),
    });
    entries.sort_unstable_by(|a, b| (a.is_folder, &a.name).cmp(&(b.is_folder, &b.name)));
    Ok(entries)
}

/// Why a file among others is not read, as the library keeps it.
pub fn refusal(error: anyhow::Error) -> Error {
    match error.chain().count() {
        1 => error
            .downcast()
            .unwrap_or_else(|it: anyhow::Error| Error::Io(it.to_string())),
        _ => Error::Io(format!("{error:#}")),
    }
}

fn is_sosreport(folder: &Path) -> bool {
    folder.join(sos::SIGN).is_dir()
}

/// Whether the files in `folder` mean something only together.
pub fn is_read_whole(folder: &Path) -> bool {
    is_sosreport(folder)
        || is_unpacked_bundle(folder)
        || machine::sleep::suspend_stats(folder).is_some()
}

/// As [`list`], but of a sosreport only the logs.
pub fn list_evidence(folder: &Path) -> Result<Vec<Entry>> {
    if !is_sosreport(folder) {
        return list(folder);
    }
    let mut logs = Vec::new();
    for inner in sos::FOLDERS.iter().filter(|it| folder.join(it).is_dir()) {
        logs.extend(list_within(inner, &folder.join(inner))?);
    }
    logs.retain(|it| sos::is_log(&it.name) && it.path.metadata().is_ok_and(|it| it.len() > 0));
    Ok(logs)
}

/// As [`list`], with names that start with that of the folder.
fn list_within(name: &str, folder: &Path) -> Result<Vec<Entry>> {
    let mut entries = list(folder)?;
    for entry in &mut entries {
        entry.name = format!("{name}/{}", entry.name);
    }
    Ok(entries)
}

pub fn is_unpacked_bundle(folder: &Path) -> bool {
    let is_manifest = |path: PathBuf| {
        path.is_file() && read_file(&path, 16 << 20).is_ok_and(|it| bundle::is_manifest(&it))
    };
    is_manifest(folder.join(MANIFEST)) || is_manifest(folder.join(SPARE_MANIFEST))
}

/// Reads the files that are there, and none that the manifest only names.
pub fn read_unpacked_bundle(folder: &Path, limit: usize) -> Result<Vec<(String, Vec<u8>)>> {
    let mut paths = vec![(SPARE_MANIFEST.to_owned(), folder.join(SPARE_MANIFEST))];
    for entry in list(folder)? {
        let files = if entry.is_folder {
            list_within(&entry.name, &entry.path)?
        } else {
            vec![entry]
        };
        paths.extend(files.into_iter().map(|it| (it.name, it.path)));
    }
    // A link in somebody else's archive may point at anything on this machine.
    let root = folder.canonicalize()?;
    paths.retain(|(_, path)| {
        path.canonicalize()
            .is_ok_and(|p| p.is_file() && p.starts_with(&root))
    });
    let read = |(name, path): (String, PathBuf)| Ok((name, read_file(&path, limit)?));
    paths.into_iter().map(read).collect()
}

fn read_file(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let read = |file| Ok(read_rest(file, None, Vec::new(), limit)?.into());
    File::open(path)
        .and_then(read)
        .with_context(|| path.display().to_string())
}

/// The size of a regular file. Those of debugfs claim to be empty, and pipes have none.
pub fn size(file: Option<&File>) -> Option<u64> {
    let about = file?.metadata().ok()?;
    about.is_file().then_some(about.len())
}

/// The first `len` bytes of `reader`, which reads `file` if there is one.
pub fn read_head(reader: impl Read, file: Option<&File>, len: usize) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(size(file).unwrap_or(0).min(len as u64) as usize);
    reader.take(len as u64).read_to_end(&mut head)?;
    Ok(head)
}

/// All of `reader`, from which `head` has been read. It reads `file`, if there is one.
pub fn read_rest(
    reader: impl Read,
    file: Option<&File>,
    mut head: Vec<u8>,
    limit: usize,
) -> io::Result<Bytes> {
    let too_large = || io::Error::other(paste::Error::TooLarge(limit));
    if size(file) > Some(limit as u64) {
        return Err(too_large());
    }
    let room = (limit + 1).saturating_sub(head.len());
    reader.take(room as u64).read_to_end(&mut head)?;
    (head.len() <= limit)
        .then(|| head.into())
        .ok_or_else(too_large)
}
