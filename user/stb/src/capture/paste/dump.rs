// SPDX-License-Identifier: MIT OR Apache-2.0

//! Finds the dump in a text, which may have prose or a log around it.

use super::{
    base64::Blocks,
    candidate::{Candidate, Inner},
    encoding, hex, likeness, Error, Options, Warning,
};
use crate::text::lines::{lines, split, Extent};

/// More lines than this around a dump are a log, not a covering note.
const MAX_PROSE_LINES: usize = 100;

/// A dump starts within so many bytes. Of a large log, only the head is searched.
pub const MAX_START: usize = 3 << 20;

/// Addresses in a log jump far. A small part of a text may not unpack to more than a DRAM region.
const MAX_EXCERPT_SIZE: usize = 16 << 20;

/// Whether [`decode`] may find a dump in a text that starts with `head`.
pub fn may_start_in(head: &[u8], options: &Options) -> bool {
    let text = encoding::decode(head.into(), &mut Vec::new());
    let found = decode(&text, options, &mut Vec::new());
    !matches!(found, Ok(None))
}

/// Whether `piece`, which is cut from a log, has a dump of 4 KiB of text or more. To search all of a
/// log would take longer than reading it, so a look at one line in every 4 KiB comes first.
pub fn has_long_dump(piece: &[u8]) -> bool {
    const STRIDE: usize = 4 << 10;
    const ROW_START: usize = 32;
    let is_hex = |byte: &u8| byte.is_ascii_hexdigit() || b"x: >".contains(byte);
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    let has_row = |block: &[u8]| {
        let line = &block[memchr::memchr(b'\n', block).map_or(0, |end| end + 1)..];
        let start = line.first_chunk::<ROW_START>();
        start.is_some_and(|it| it.iter().all(is_hex) || it[2..].iter().all(is_base64))
    };
    piece.chunks(STRIDE).any(has_row) && may_start_in(piece, &Options::default())
}

/// The bytes that `text` is a dump of, if it is one.
pub fn decode(
    text: &str,
    options: &Options,
    warnings: &mut Vec<Warning>,
) -> Result<Option<Inner>, Error> {
    let (mut shapes, mut blocks, mut lengths) = <(hex::Shapes, Blocks, hex::Lengths)>::default();
    let mut whole = Extent::default();
    for line in lines(text) {
        whole.add(line);
        blocks.add(line);
        if line.text.starts_with(|c: char| c.is_ascii_hexdigit()) {
            shapes.add(line);
            lengths.add(line);
        }
    }
    let found: [Option<Box<dyn Candidate>>; 3] = [
        shapes.commonest().map(|found| Box::new(found) as _),
        blocks.largest().map(|found| Box::new(found) as _),
        lengths.commonest().map(|found| Box::new(found) as _),
    ];
    for candidate in found.into_iter().flatten() {
        let extent = candidate.extent();
        let others = whole.lines - extent.lines;
        let dominant = extent.bytes * 2 > whole.bytes || extent.lines > others;
        let inner = if dominant {
            candidate.decode(text, options)?
        } else {
            let max_size = options.max_size.min(MAX_EXCERPT_SIZE);
            let options = Options {
                max_size,
                ..*options
            };
            let is_requested = options.dump_endian.is_some() || options.hex_list.is_some();
            let inner = candidate.decode(text, &options).ok().flatten();
            inner.filter(|inner| is_requested || likeness::is_recognised(&inner.bytes))
        };
        let Some(inner) = inner else { continue };
        let (layer, line, lines) = (inner.layer, extent.first, others);
        // Drivers log firmware and crash dumps, which can start as an archive does.
        let is_quoted =
            others > MAX_PROSE_LINES && !dominant && !likeness::has_entries(&inner.bytes);
        let start: usize = split(text).take(line - 1).map(|it| it.len() + 1).sum();
        if is_quoted || start > MAX_START {
            warnings.push(Warning::DumpIgnored { layer, line });
            continue;
        }
        // Within the dump, other lines are its `*` runs and wrapped ASCII columns.
        let within = extent.onwards(text).take_while(|l| l.number <= extent.last);
        if others > MAX_PROSE_LINES && whole.lines - within.count() > MAX_PROSE_LINES {
            warnings.push(Warning::TextIgnored { layer, lines });
        }
        return Ok(Some(inner));
    }
    Ok(None)
}
