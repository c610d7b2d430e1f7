// SPDX-License-Identifier: MIT OR Apache-2.0

//! A description that is being read.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use stb::doctor::{Description, Item};
use stb_record::{
    files::{entries, name, text},
    Root,
};

pub struct Draft<'a> {
    pub root: &'a Root,
    pub description: Description,
}

impl<'a> Draft<'a> {
    pub fn new(root: &'a Root) -> Self {
        let description = Description::default();
        Self { root, description }
    }

    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    pub fn text(&self, path: &str) -> Option<String> {
        text(self.root.join(path))
    }

    pub fn entries(&self, folder: &str) -> Vec<PathBuf> {
        entries(self.root.join(folder))
    }

    /// `None` leaves the fact unknown.
    pub fn fact(&mut self, key: &str, value: Option<impl Into<String>>) {
        if let Some(value) = value {
            self.description.offer(key, value);
        }
    }

    pub fn flag(&mut self, key: &str, is_so: Option<bool>) {
        self.fact(key, is_so.map(yes_or_no));
    }

    /// A file of sysfs. If the kernel lacks it, it is empty; without sysfs, it is unknown.
    pub fn setting(&self, path: &str) -> Option<String> {
        match fs::read_to_string(self.root.join(path)) {
            Ok(text) => Some(text.trim().into()),
            Err(error) if error.kind() == ErrorKind::NotFound => self.has_sysfs().then(String::new),
            Err(_) => None,
        }
    }

    /// A folder of sysfs, likewise.
    pub fn folder(&self, path: &str) -> Option<Vec<PathBuf>> {
        let folder = self.root.join(path);
        let is_refused = fs::read_dir(&folder).is_err_and(|it| it.kind() != ErrorKind::NotFound);
        (self.has_sysfs() && !is_refused).then(|| entries(folder))
    }

    fn has_sysfs(&self) -> bool {
        self.has("/sys/module") && self.has("/sys/bus")
    }

    /// Makes a list of the entries of a folder of sysfs that `describe` gives an item for.
    pub fn list(&mut self, list: &str, folder: &str, describe: impl Fn(&Path) -> Option<Item>) {
        if let Some(paths) = self.folder(folder) {
            let items = paths.iter().filter_map(|path| describe(path));
            self.set_list(list, items.collect());
        }
    }

    pub fn set_list(&mut self, list: &str, items: Vec<Item>) {
        self.description.lists.insert(list.into(), items);
    }

    /// Says what would show a fact or a list that is unknown.
    pub fn explain(&mut self, key: &str, how: &str) {
        self.description.unread.insert(key.into(), how.into());
    }
}

pub fn yes_or_no(is_so: bool) -> String {
    if is_so { "yes" } else { "no" }.into()
}

/// An item with the name of `path`, and those of the fields that are known.
pub fn item<const N: usize>(path: &Path, fields: [(&str, Option<String>); N]) -> Item {
    named(name(path), fields)
}

pub fn named<const N: usize>(name: String, fields: [(&str, Option<String>); N]) -> Item {
    let known = fields
        .into_iter()
        .filter_map(|(key, value)| Some((key.into(), value?)));
    known.chain([("name".into(), name)]).collect()
}
