// SPDX-License-Identifier: MIT OR Apache-2.0

//! Files that are read for each sample, and so are kept open.
//!
//! The kernel writes a file of sysfs or procfs anew for each read from its start, and opening it
//! costs several times as much. An open one holds neither its device nor its driver.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    fs::File,
    io,
    os::unix::fs::{FileExt, MetadataExt},
    path::PathBuf,
};

pub(super) struct Held {
    path: PathBuf,
    file: Option<File>,
}

impl Held {
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: None }
    }

    pub fn read(&mut self) -> Option<Vec<u8>> {
        // In a folder that stands in for the machine, a file may have been replaced.
        let is_linked = |file: &File| file.metadata().is_ok_and(|it| it.nlink() > 0);
        let held = self.file.take().filter(is_linked);
        let file = held.or_else(|| File::open(&self.path).ok())?;
        let bytes = from_start(&file).ok()?;
        self.file = Some(file);
        Some(bytes)
    }

    pub fn close(&mut self) {
        self.file = None;
    }
}

/// The kernel gives all that fits, so a short read is the end.
fn from_start(file: &File) -> io::Result<Vec<u8>> {
    let (mut bytes, mut page) = (Vec::new(), [0; 4096]);
    loop {
        let len = file.read_at(&mut page, bytes.len() as u64)?;
        bytes.extend(&page[..len]);
        if len < page.len() {
            return Ok(bytes);
        }
    }
}

/// A folder of such files.
pub(super) struct Folder {
    path: PathBuf,
    files: RefCell<BTreeMap<&'static str, Held>>,
}

impl Folder {
    pub fn new(path: PathBuf) -> Self {
        let files = RefCell::default();
        Self { path, files }
    }

    pub fn bytes(&self, name: &'static str) -> Option<Vec<u8>> {
        let mut files = self.files.borrow_mut();
        let held = files.entry(name);
        held.or_insert_with(|| Held::new(self.path.join(name)))
            .read()
    }

    /// A file's text, without its line break.
    pub fn line(&self, name: &'static str) -> Option<String> {
        let mut text = String::from_utf8(self.bytes(name)?).ok()?;
        text.truncate(text.trim_end().len());
        Some(text)
    }

    pub fn number(&self, name: &'static str) -> Option<i64> {
        self.line(name)?.trim_start().parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_file_is_read_as_it_is_now() {
        let folder = tempfile::tempdir().unwrap();
        let (path, other) = (folder.path().join("a"), folder.path().join("b"));
        let mut held = Held::new(path.clone());
        assert_eq!(held.read(), None);
        for content in [vec![1; 9000], vec![2; 4096], vec![3]] {
            fs::write(&path, &content).unwrap();
            assert_eq!(held.read(), Some(content));
        }
        fs::write(&other, [4]).unwrap();
        fs::rename(&other, &path).unwrap();
        assert_eq!(held.read(), Some(vec![4]));
        fs::remove_file(&path).unwrap();
        assert_eq!(held.read(), None);
    }

    #[test]
    fn the_kernel_writes_an_open_fdinfo_anew() {
        use std::{io::Write, os::fd::AsRawFd};
        let mut file = tempfile::tempfile().unwrap();
        let mut held = Held::new(format!("/proc/self/fdinfo/{}", file.as_raw_fd()).into());
        assert!(held.read().unwrap().starts_with(b"pos:\t0\n"));
        file.write_all(b"1234").unwrap();
        assert!(held.read().unwrap().starts_with(b"pos:\t4\n"));
    }
}
