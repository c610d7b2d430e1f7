// SPDX-License-Identifier: MIT OR Apache-2.0

//! Small readers for sysfs and its like. `stbread` uses them too, but they are not part of the API.
//!
//! What cannot be read is `None`, or an empty list.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
    str::FromStr,
};

use rustix::fs::{Mode, OFlags};

/// A file's text, without the space around it.
pub fn text(path: impl AsRef<Path>) -> Option<String> {
    let bytes = fs::read(path).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim().to_owned())
}

/// A file's text, unless it has none.
pub fn line(path: impl AsRef<Path>) -> Option<String> {
    text(path).filter(|text| !text.is_empty())
}

/// The number in a file.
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

/// All of a `range` of bytes. Whatever the range, it takes no more memory than the file has bytes.
pub fn read_range(mut file: &File, range: Range<usize>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(range.start as u64))?;
    if file.take(range.len() as u64).read_to_end(&mut bytes)? == range.len() {
        Ok(bytes)
    } else {
        Err(ErrorKind::UnexpectedEof.into())
    }
}

/// Opens a file on which an ordinary read would wait: the kernel's log, or ftrace's pipe.
pub fn open_stream(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

/// Appends the records that such a stream has now to `bytes`, until those reach `limit`.
///
/// Returns whether records were overwritten before the first could be read.
pub fn drain(mut stream: &File, bytes: &mut Vec<u8>, limit: usize) -> io::Result<bool> {
    // A read of the log gives one record, and fails if that does not fit. ftrace gives whole lines.
    let (mut buffer, mut lacks_start) = ([0; 16 << 10], false);
    while bytes.len() < limit {
        match stream.read(&mut buffer) {
            Ok(0) => break,
            Ok(len) => bytes.extend(&buffer[..len]),
            Err(error) => match error.kind() {
                ErrorKind::WouldBlock => break,
                // The next record was overwritten, and the read goes on with the oldest.
                ErrorKind::BrokenPipe => lacks_start |= bytes.is_empty(),
                ErrorKind::Interrupted => {}
                _ => return Err(error),
            },
        }
    }
    Ok(lacks_start)
}
