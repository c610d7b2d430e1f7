// SPDX-License-Identifier: MIT OR Apache-2.0

//! Tells text from binary, and turns it into UTF-8.

use std::borrow::Cow;

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::{evidence, Layer};

const SAMPLE_LEN: usize = 4096;

/// How a text is stored.
#[derive(Clone, Copy)]
pub enum Encoding {
    /// UTF-8, and Windows-1252 where it is not.
    Bytes,
    Utf16(&'static encoding_rs::Encoding),
}

/// The encoding of `bytes`, if they are text. A byte order mark proves nothing: a timestamp
/// can start with one.
pub fn detect(bytes: &[u8]) -> Option<Encoding> {
    let sample = &bytes[..bytes.len().min(SAMPLE_LEN)];
    if evidence::has_magic(sample) {
        None
    } else if is_utf16(sample, u16::from_le_bytes) {
        Some(Encoding::Utf16(UTF_16LE))
    } else if is_utf16(sample, u16::from_be_bytes) {
        Some(Encoding::Utf16(UTF_16BE))
    } else {
        is_text(sample).then_some(Encoding::Bytes)
    }
}

fn is_plain(byte: u8) -> bool {
    matches!(byte, b' '..=b'~' | b'\t' | b'\n' | b'\r' | 0x1b)
}

/// Mostly ASCII, which leaves room for prose in any language, and next to no controls.
fn is_utf16(sample: &[u8], unit: fn([u8; 2]) -> u16) -> bool {
    let (mut plain, mut controls) = (0, 0);
    for pair in sample.chunks_exact(2) {
        match u8::try_from(unit([pair[0], pair[1]])) {
            Ok(byte) if is_plain(byte) => plain += 1,
            Ok(..0x80) => controls += 1,
            _ => {}
        }
    }
    plain > sample.len() / 4 && controls <= plain / 32
}

/// Logs have stray bytes, and a run of zeros where a crash left a block unwritten. In a
/// trace, more than one byte in each entry is odd.
fn is_text(sample: &[u8]) -> bool {
    const NO_BREAK_SPACE: u8 = 0xa0;
    let (mut odd, mut total, mut zeros) = (0, 0, 0);
    for chunk in sample.utf8_chunks() {
        for byte in chunk.valid().bytes() {
            zeros = if byte == 0 { zeros + 1 } else { 0 };
            if zeros <= 4 {
                odd += usize::from(byte.is_ascii() && !is_plain(byte));
                total += 1;
            }
        }
        let invalid = chunk.invalid();
        odd += invalid.iter().filter(|&&b| b != NO_BREAK_SPACE).count();
        total += invalid.len();
    }
    odd * 10 < total
}

impl Encoding {
    pub fn decode<'a>(self, bytes: Cow<'a, [u8]>, layers: &mut Vec<Layer>) -> Cow<'a, str> {
        if let Self::Utf16(encoding) = self {
            layers.push(Layer::Utf16);
            let (text, _) = encoding.decode_without_bom_handling(&bytes[..bytes.len() & !1]);
            return text.into_owned().into();
        }
        let mut repair = |bytes: &[u8]| {
            layers.push(Layer::Windows1252);
            let pieces = bytes.utf8_chunks().flat_map(|chunk| {
                let (invalid, _) = WINDOWS_1252.decode_without_bom_handling(chunk.invalid());
                [chunk.valid().into(), invalid]
            });
            Cow::Owned(pieces.collect())
        };
        match bytes {
            Cow::Borrowed(bytes) => {
                std::str::from_utf8(bytes).map_or_else(|_| repair(bytes), Cow::Borrowed)
            }
            Cow::Owned(bytes) => {
                String::from_utf8(bytes).map_or_else(|error| repair(error.as_bytes()), Cow::Owned)
            }
        }
    }
}
