// SPDX-License-Identifier: MIT OR Apache-2.0

//! The regular files in a tar archive. Links, devices and the like are passed over.

use std::io::{self, Read, Write};

const BLOCK: usize = 512;

/// A file's path in its archive, and its content.
pub(super) type File = (String, Vec<u8>);

pub(super) fn is_header(block: &[u8]) -> bool {
    block.get(257..262) == Some(b"ustar")
}

/// Adds each whole file to `files`. Returns whether nothing was cut or damaged. `cut` becomes the
/// start of the file in which the archive ends, if it does.
pub(super) fn read(bytes: &[u8], files: &mut Vec<File>, cut: &mut Option<File>) -> bool {
    let (mut at, mut is_whole) = (0, true);
    while let Some(next) = bytes[at..].chunks(BLOCK).position(is_header) {
        at += next * BLOCK;
        let mut rest = &bytes[at..];
        let Err(good) = read_run(&mut rest, files, cut) else {
            break;
        };
        is_whole = false;
        at = (at + good.next_multiple_of(BLOCK) + BLOCK).min(bytes.len());
    }
    is_whole
}

/// Reads up to the end or the first fault, and then tells how many bytes were good.
fn read_run(bytes: &mut &[u8], files: &mut Vec<File>, cut: &mut Option<File>) -> Result<(), usize> {
    let (whole, mut good) = (*bytes, 0);
    let mut archive = tar::Archive::new(bytes);
    archive.set_ignore_zeros(true);
    for entry in archive.entries().map_err(|_| good)? {
        let entry = entry.map_err(|_| good)?;
        let start = usize::try_from(entry.raw_file_position()).map_err(|_| good)?;
        if !entry.header().entry_type().is_file() {
            good = start.min(whole.len());
            continue;
        }
        let size = usize::try_from(entry.size()).map_err(|_| good)?;
        let rest = whole.get(start..).ok_or(good)?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let Some(content) = rest.get(..size) else {
            // Another header shows that the size is damaged, and is read next.
            if !rest.chunks(BLOCK).any(is_header) {
                *cut = Some((path, rest.to_vec()));
            }
            return Err(good);
        };
        files.push((path, content.to_vec()));
        good = start + size;
    }
    Ok(())
}

/// Writes one file of exactly `size` bytes. `path` fits a plain header.
pub(super) fn write(
    out: &mut dyn Write,
    (path, size, time): (&str, u64, u64),
    content: impl Read,
) -> io::Result<()> {
    let mut header = tar::Header::new_ustar();
    header.set_path(path)?;
    header.set_size(size);
    header.set_mode(0o644);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(time);
    header.set_cksum();
    out.write_all(header.as_bytes())?;
    if io::copy(&mut content.take(size), out)? < size {
        return Err(io::Error::other(format!("{path} shrank as it was read")));
    }
    let padding = size.next_multiple_of(BLOCK as u64) - size;
    out.write_all(&[0; BLOCK][..padding as usize])
}

pub(super) fn write_end(out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&[0; 2 * BLOCK])
}
