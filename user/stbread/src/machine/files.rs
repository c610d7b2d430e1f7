// SPDX-License-Identifier: MIT OR Apache-2.0

//! Small readers for sysfs and its like. What cannot be read is `None`, or an empty list.

use std::{
    fs,
    path::{Path, PathBuf},
    str::FromStr,
};

/// A file's text, without the space around it.
pub fn text(path: impl AsRef<Path>) -> Option<String> {
    let bytes = fs::read(path).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim().to_owned())
}

/// A file's text, unless it has none.
pub fn line(path: impl AsRef<Path>) -> Option<String> {
    text(path).filter(|text| !text.is_empty())
}

pub fn number<T: FromStr>(path: impl AsRef<Path>) -> Option<T> {
    text(path)?.parse().ok()
}

/// Whether a file's text is `value`.
pub fn says(path: impl AsRef<Path>, value: &str) -> bool {
    text(path).is_some_and(|text| text == value)
}

/// The paths in a folder, in order.
pub fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths
}

/// The last part of a path.
pub fn name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// The driver of a device; empty if it has none.
pub fn driver(device: &Path) -> String {
    name(&fs::read_link(device.join("driver")).unwrap_or_default())
}

/// The word in brackets, of a choice such as `[s2idle] deep`.
pub fn selected(choices: &str) -> Option<String> {
    Some(choices.split_once('[')?.1.split_once(']')?.0.into())
}
