// SPDX-License-Identifier: MIT OR Apache-2.0

//! Takes in a log that is too large to hold: it is read in pieces, as they come.

use std::io::BufRead;

use bytes::Bytes;

use crate::{
    capture::paste::{self, Layer},
    model::stream::{Stream, PIECE},
    Capture, Error, Intake, Kind, Part, Product,
};

impl Intake<'_> {
    /// How much of a file [`Self::is_large_log`] needs.
    pub const HEAD: usize = paste::MAX_DUMP_START + (1 << 20);
    /// How much of a large log is best read at a time.
    pub const PIECE: usize = PIECE;

    /// Whether the file that starts with `head` is a log that is better not held: plain or
    /// compressed once, longer than [`Self::HEAD`], and with no dump in sight.
    pub fn is_large_log(&self, head: &[u8]) -> bool {
        if Product::of(head) == Some(Product::Bundle) {
            return false;
        }
        let mut unpacked = Vec::new();
        let text = paste::compression(head).map_or(head, |layer| {
            // It ends with an error, at the latest where `head` does.
            let _ = paste::unpack(layer, head, |piece| {
                unpacked.extend(piece);
                let has_room = unpacked.len() < Self::HEAD;
                has_room
                    .then_some(())
                    .ok_or(paste::Error::TooLarge(Self::HEAD))
            });
            &unpacked
        });
        if text.len() < Self::HEAD {
            return false;
        }
        let mut sample = Capture::default();
        let start = Bytes::copy_from_slice(&text[..PIECE]);
        let is_plain = |part: &Part| {
            part.layers
                .iter()
                .all(|it| matches!(it, Layer::Quoting | Layer::Entities))
        };
        sample.add_with("", start, self).is_ok()
            && matches!(&sample.parts[..], [part] if part.kind == Kind::KernelLog && is_plain(part))
            && text[..PIECE].contains(&b'\n')
            && !paste::may_have_dump(&text[..Self::HEAD], &self.unwrapping)
    }
}

impl Capture {
    /// Adds a log for which [`Intake::is_large_log`] holds. Only [`crate::read`] can use such a
    /// part, and only once.
    pub fn add_large_log(&mut self, name: &str, sent: impl BufRead + Send + 'static) {
        self.add_as(name, Kind::KernelLog, Vec::new());
        let part = self.parts.last_mut().expect("it has just been added");
        part.stream = Some(Stream::new(Box::new(|sink| read(sent, sink))));
    }
}

/// Gives `sink` the text of a log, and returns the warnings.
fn read(sent: impl BufRead, sink: &mut dyn FnMut(&[u8])) -> Result<Vec<String>, Error> {
    let (mut offset, mut dump_offset) = (0, None);
    let warning = for_each_piece(sent, |piece| {
        sink(piece);
        let is_late = offset >= paste::MAX_DUMP_START;
        if is_late && dump_offset.is_none() && paste::has_long_dump(piece) {
            dump_offset = Some(offset);
        }
        offset = offset.saturating_add(piece.len());
    })?;
    let late_dump = dump_offset.map(|it| paste::Warning::LateDumpIgnored { mib: it >> 20 });
    let warnings = warning.into_iter().chain(late_dump);
    Ok(warnings.map(|it| it.to_string()).collect())
}

/// Gives `sink` what `sent` holds, unpacked if it is compressed.
fn for_each_piece(
    mut sent: impl BufRead,
    mut sink: impl FnMut(&[u8]),
) -> Result<Option<paste::Warning>, Error> {
    let failed = |error: std::io::Error| Error::Io(error.to_string());
    if let Some(layer) = paste::compression(sent.fill_buf().map_err(failed)?) {
        return Ok(paste::unpack(layer, sent, |piece| {
            sink(piece);
            Ok(())
        })?);
    }
    while let piece @ [_, ..] = sent.fill_buf().map_err(failed)? {
        let len = piece.len().min(PIECE);
        sink(&piece[..len]);
        sent.consume(len);
    }
    Ok(None)
}
