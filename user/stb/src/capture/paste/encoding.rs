// SPDX-License-Identifier: MIT OR Apache-2.0

//! Tells text from binary, and turns it into UTF-8.

use std::borrow::Cow;

use encoding_rs::UTF_8;

use super::{likeness, Layer};

const SAMPLE_LEN: usize = 4096;
/// More zeros than this at the start are an unwritten block.
const MAX_SHORT_RUN: usize = 64;

/// Whether under a tenth of the first characters are controls or invalid; a trace has more than
/// one such in each entry. Runs of zeros, which a crash leaves in a log, hardly count.
pub fn is_text(bytes: &[u8]) -> bool {
    let start = bytes.iter().position(|&byte| byte != 0);
    let start = start.filter(|&start| start > MAX_SHORT_RUN && bytes[start..].contains(&b'\n'));
    let rest = &bytes[start.unwrap_or(0)..];
    let sample = &rest[..rest.len().min(SAMPLE_LEN)];
    let (text, is_utf16) = to_text(sample);
    let (mut odd, mut plain, mut total, mut zeros) = (0, 0, 0, 0);
    for c in text.chars() {
        zeros = if c == '\0' { zeros + 1 } else { 0 };
        match c {
            _ if zeros > 4 => continue,
            ' '..='~' | '\t' | '\n' | '\r' | '\x1b' => plain += 1,
            '\0'..='\x7f' | char::REPLACEMENT_CHARACTER => odd += 1,
            _ => {}
        }
        total += 1;
    }
    // A timestamp can start like a byte order mark, and nearly any two bytes are valid UTF-16.
    let is_false_mark = is_utf16 && plain * 2 <= total;
    odd * 10 < total && !is_false_mark && !likeness::has_magic(sample)
}

/// The text in `bytes`. A large log that needs no change is not copied.
pub fn decode<'a>(bytes: Cow<'a, [u8]>, layers: &mut Vec<Layer>) -> Cow<'a, str> {
    let (text, is_utf16) = match bytes {
        Cow::Borrowed(bytes) => to_text(bytes),
        Cow::Owned(bytes) => match to_text(&bytes) {
            (Cow::Borrowed(text), _) if text.len() == bytes.len() => {
                let text = String::from_utf8(bytes).expect("it was just decoded");
                (text.into(), false)
            }
            (text, is_utf16) => (text.into_owned().into(), is_utf16),
        },
    };
    layers.extend(is_utf16.then_some(Layer::Utf16));
    text
}

/// Reads UTF-8, or UTF-16 after a byte order mark, and says which. An invalid byte becomes U+FFFD.
fn to_text(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, encoding, _) = UTF_8.decode(bytes);
    (text, encoding != UTF_8)
}
