// SPDX-License-Identifier: MIT OR Apache-2.0

//! Cuts an apport report, whose fields hold several logs of one boot, into those logs.

use bytes::Bytes;

use crate::{read::log, Rules};

/// More than apport has fields for.
const MAX_LOGS: usize = 8;

/// Cuts `text` so that each piece has one field that mentions sleep. A piece begins with an empty
/// line for each line before it, so that its lines keep their numbers.
pub(super) fn logs(text: &Bytes, rules: &Rules) -> Vec<Bytes> {
    if !text.starts_with(b"ProblemType: ") {
        return vec![text.clone()];
    }
    // A field's further lines are indented.
    let is_field = |&at: &usize| text.get(at).is_some_and(u8::is_ascii_uppercase);
    let line_starts = memchr::memchr_iter(b'\n', text).map(|end| end + 1);
    let fields: Vec<_> = line_starts.filter(is_field).chain([text.len()]).collect();
    let has_several_lines = |field: &[u8]| memchr::memmem::find(field, b":\n ").is_some();
    let is_log = |field: &[u8]| has_several_lines(field) && log::tells_of_sleep(field, rules);
    let later = fields
        .windows(2)
        .filter(|it| is_log(&text[it[0]..it[1]]))
        .skip(1);
    let cuts = later.map(|field| field[0]).take(MAX_LOGS - 1);
    let cuts: Vec<_> = [0].into_iter().chain(cuts).chain([text.len()]).collect();
    let piece = |cut: &[usize]| {
        let mut piece = vec![b'\n'; memchr::memchr_iter(b'\n', &text[..cut[0]]).count()];
        piece.extend_from_slice(&text[cut[0]..cut[1]]);
        piece.into()
    };
    cuts.windows(2).map(piece).collect()
}
