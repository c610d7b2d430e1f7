// SPDX-License-Identifier: MIT OR Apache-2.0

//! Maps regular files into memory, which spares copying them.

use std::{
    fs::File,
    io::{self, BufRead, Read},
    os::unix::fs::FileExt,
};

use memmap2::MmapOptions;
use stb::Bytes;

use super::files::size;

/// A shorter file is read sooner than it is mapped.
const MIN_LEN: u64 = 256 << 10;
const WINDOW_LEN: u64 = 4 << 20;

fn map(file: &File, offset: u64, len: u64) -> io::Result<Bytes> {
    let len = len.try_into().map_err(io::Error::other)?;
    // SAFETY: The bytes stay as they are unless another program rewrites or cuts the file while we
    // run. No reader of mapped files can rule that out; appending is harmless.
    unsafe { MmapOptions::new().offset(offset).len(len).map(file) }.map(Bytes::from_owner)
}

/// All of a regular `file`, if mapping is quicker than reading.
pub fn whole(file: Option<&File>) -> Option<Bytes> {
    let (file, len) = file.zip(size(file).filter(|&len| len >= MIN_LEN))?;
    // In sysfs, a device's registers can be mapped, but not read.
    file.read_exact_at(&mut [0], 0).ok()?;
    map(file, 0, len).ok()
}

/// Reads a file that [`whole`] can map, and keeps only one window of it in memory.
pub struct Windows {
    file: File,
    /// What is left of the window, and where in the file that ends.
    unread: Bytes,
    end: u64,
}

impl Windows {
    pub fn new(file: File) -> Self {
        Self {
            file,
            unread: Bytes::new(),
            end: 0,
        }
    }
}

impl BufRead for Windows {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.unread.is_empty() {
            // A log may have grown since the last window, or been cut.
            let left = self.file.metadata()?.len().saturating_sub(self.end);
            if left > 0 {
                self.unread = map(&self.file, self.end, left.min(WINDOW_LEN))?;
                self.end += self.unread.len() as u64;
            }
        }
        Ok(&self.unread)
    }

    fn consume(&mut self, len: usize) {
        self.unread = self.unread.slice(len..);
    }
}

impl Read for Windows {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(into)?;
        self.consume(len);
        Ok(len)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn windows_give_each_byte_and_end_where_the_file_is_cut() {
        let bytes = Vec::from_iter((0..2 * WINDOW_LEN + 5).map(|at| (at % 251) as u8));
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&bytes).unwrap();
        let (mut windows, mut read) = (Windows::new(file.try_clone().unwrap()), Vec::new());
        windows.read_to_end(&mut read).unwrap();
        assert!(read == bytes);

        let mut windows = Windows::new(file.try_clone().unwrap());
        let len = windows.fill_buf().unwrap().len();
        windows.consume(len);
        file.set_len(10).unwrap();
        assert!(windows.fill_buf().unwrap().is_empty());
    }
}
