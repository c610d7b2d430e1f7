// SPDX-License-Identifier: MIT OR Apache-2.0

//! How much some bytes look like a trace. This only chooses between readings of a dump; the
//! decoder decides whether they are one.

use byteorder::{ByteOrder, LE};

use super::Layer;
use crate::{
    abi::{self, ENTRY_LEN},
    model::entry::has_known_prefix,
    read::postmortem::Image,
    Snapshot,
};

const SAMPLE_ENTRIES: usize = 2048;

/// A longer step is as likely to be noise as the passing of time.
const MAX_STEP: u32 = 1 << 29;

/// The compression that `bytes` start with.
pub fn compression(bytes: &[u8]) -> Option<Layer> {
    match bytes {
        [0x1f, 0x8b, 8, 0..0x20, ..] => Some(Layer::Gzip),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Layer::Xz),
        // The second is a skippable frame, which `pzstd` starts with.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..0x60, 0x2a, 0x4d, 0x18, ..] => Some(Layer::Zstd),
        _ => None,
    }
}

fn is_from_the_driver(bytes: &[u8]) -> bool {
    Snapshot::has_magic(bytes) || Image::has_magic(bytes)
}

/// Whether `bytes` start as a snapshot, an archive or a compressed file does.
pub fn has_magic(bytes: &[u8]) -> bool {
    is_from_the_driver(bytes)
        || bytes.get(257..262) == Some(b"ustar")
        || bytes.starts_with(b"PK\x03\x04")
        || compression(bytes).is_some()
}

/// Whether `bytes` are a trace as they are, with nothing to unpack.
pub fn has_entries(bytes: &[u8]) -> bool {
    is_from_the_driver(bytes) || is_trace(bytes)
}

pub fn is_recognised(bytes: &[u8]) -> bool {
    has_magic(bytes) || is_trace(bytes)
}

pub fn is_blank(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0) || bytes.iter().all(|&byte| byte == 0xff)
}

fn is_linux(word: u32) -> bool {
    matches!(
        word,
        abi::LINUX_PREPARE..=abi::LINUX_CHECK | abi::LINUX_READ
    )
}

/// The two words of each of the first entries that are not blank.
fn columns(bytes: &[u8]) -> [Vec<u32>; 2] {
    let entries = bytes.chunks_exact(ENTRY_LEN).filter(|e| !is_blank(e));
    let words = entries.map(|entry| (LE::read_u32(entry), LE::read_u32(&entry[4..])));
    let (first, second) = words.take(SAMPLE_ENTRIES).unzip();
    [first, second]
}

fn count_known(column: &[u32]) -> usize {
    column.iter().filter(|&&w| has_known_prefix(w)).count()
}

fn is_clock(column: &[u32]) -> bool {
    let steps = column.windows(2).map(|w| w[1].wrapping_sub(w[0]));
    let forward = steps.clone().filter(|s| (1..MAX_STEP).contains(s)).count();
    let jumps = steps.filter(|&step| step >= MAX_STEP).count();
    forward > 0 && forward * 2 >= column.len() && jumps * 6 <= forward
}

/// Whether `bytes` hold one of Linux's codes, or codes beside a clock.
pub fn is_trace(bytes: &[u8]) -> bool {
    let [first, second] = &columns(bytes);
    let entries = first.len();
    let is_codes = |column| count_known(column) * 2 > entries;
    let timed =
        |codes, times| is_clock(times) && (is_codes(codes) || (entries >= 8 && !is_clock(codes)));
    let timed = timed(first, second) || timed(second, first);
    if is_codes(first) && is_codes(second) {
        // A list of postcodes, unless the clock is passing through some writer's prefix.
        let alike = first
            .iter()
            .zip(second)
            .filter(|&(a, b)| (a ^ b) >> 24 == 0);
        return timed && alike.count() * 2 < entries;
    }
    timed || first.iter().chain(second).any(|&word| is_linux(word))
}

/// Whether the first word is a trace's first timestamp, whatever magic number it spells.
pub fn starts_with_time(bytes: &[u8]) -> bool {
    let [times, _] = &columns(bytes);
    is_clock(times) && is_clock(&times[..times.len().min(3)]) && is_trace(bytes)
}

/// Whether the entries of `before` and `after` have a clock in the same column.
pub fn share_clock(before: &[u8], after: &[u8]) -> bool {
    let mut both = columns(before).into_iter().zip(columns(after));
    both.any(|(before, after)| is_clock(&before) && is_clock(&after))
}

/// How many words of `bytes` have a known prefix.
pub fn known_words(bytes: &[u8]) -> usize {
    columns(bytes).iter().map(|c| count_known(c)).sum()
}

/// Whether `bytes` are clearly more like a trace than `other`, the same bytes in another order.
pub fn is_likelier(bytes: &[u8], other: &[u8]) -> bool {
    // In bits: how well the column so far and the public codes predict each word.
    let score = |column: &Vec<u32>| {
        let steps = column.windows(2).map(|w| w[0].abs_diff(w[1]));
        let smooth: usize = steps.map(|step| step.leading_zeros() as usize).sum();
        let linux = column.iter().filter(|&&word| is_linux(word)).count();
        smooth + 4 * count_known(column) + 24 * linux
    };
    let total = |columns: &[Vec<u32>; 2]| columns.iter().map(score).sum::<usize>();
    let ours = columns(bytes);
    total(&ours) > total(&columns(other)) + 16 + ours[0].len()
}
