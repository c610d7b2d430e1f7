// SPDX-License-Identifier: MIT OR Apache-2.0

//! Maps regular files into memory, which spares copying them.

use std::{
    fs::File,
    io::{self, BufRead, Read},
    os::unix::fs::FileExt,
    sync::Once,
};

use memmap2::MmapOptions;
use nix::sys::signal::{signal, SigHandler, Signal};
use stb::Bytes;

use super::files::size;
use crate::render::terminal;

/// A shorter file is read sooner than it is mapped.
const MIN_LEN: u64 = 256 << 10;
const WINDOW_LEN: u64 = 4 << 20;

/// What a read beyond the end of a mapped file leads to.
extern "C" fn on_bus_error(_: i32) {
    terminal::exit_at_once("error: an input was cut while it was being read; give a copy of it\n");
}

fn map(file: &File, options: &MmapOptions) -> io::Result<Bytes> {
    static HANDLED: Once = Once::new();
    // SAFETY: The handler only calls `write` and `_exit`, which are async-signal-safe.
    HANDLED.call_once(|| _ = unsafe { signal(Signal::SIGBUS, SigHandler::Handler(on_bus_error)) });
    // SAFETY: The bytes stay as they are unless another program rewrites the file while we run,
    // which no reader of mapped files can rule out. Appending is harmless, and a cut ends the program.
    unsafe { options.map(file) }.map(Bytes::from_owner)
}

/// All of a regular `file`, if mapping is quicker than reading.
pub fn whole(file: Option<&File>) -> Option<Bytes> {
    let (file, len) = file.zip(size(file).filter(|&len| len >= MIN_LEN))?;
    // In sysfs, a device's registers can be mapped, but not read.
    file.read_exact_at(&mut [0], 0).ok()?;
    map(file, MmapOptions::new().len(len.try_into().ok()?)).ok()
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
            // A log may have grown since the last window.
            let left = self.file.metadata()?.len().saturating_sub(self.end);
            if left > 0 {
                // The search fetches ahead, which a page that is not yet mapped would hinder.
                let (mut options, len) = (MmapOptions::new(), left.min(WINDOW_LEN) as usize);
                self.unread = map(&self.file, options.offset(self.end).len(len).populate())?;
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
    fn windows_give_each_byte_even_of_a_file_that_grows() {
        let bytes = Vec::from_iter((0..2 * WINDOW_LEN + 5).map(|at| (at % 251) as u8));
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&bytes).unwrap();
        let (mut windows, mut read) = (Windows::new(file.try_clone().unwrap()), Vec::new());
        windows.fill_buf().unwrap();
        file.write_all(b"more").unwrap();
        windows.read_to_end(&mut read).unwrap();
        assert!(read == [&bytes[..], b"more"].concat());
    }
}
