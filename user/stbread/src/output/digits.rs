// SPDX-License-Identifier: MIT OR Apache-2.0

//! Numbers as bytes. `std::fmt` would take most of the time of a large decode.

/// How many bytes before a number's start [`whole`] and [`fixed`] may blank.
pub const MARGIN: usize = 7;

/// Twenty digits and a point, after the margin.
const MAX_LEN: usize = MARGIN + 21;

const EIGHT_DIGITS: u64 = 100_000_000;
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// The digits of each value below 10^4, one to a byte and the first lowest.
static FOUR_DIGITS: [u32; 10_000] = {
    let (mut table, mut value) = ([0; 10_000], 1);
    while value < table.len() {
        table[value] = (table[value / 10] >> 8) | ((value as u32 % 10) << 24);
        value += 1;
    }
    table
};

/// The digits of a value below 10^8, one to a byte and the first lowest.
#[inline(always)]
fn spread(value: u64) -> u64 {
    let four = |value: u32| u64::from(FOUR_DIGITS[value as usize]);
    four(value as u32 / 10_000) | (four(value as u32 % 10_000) << 32)
}

#[inline(always)]
fn put(line: &mut [u8], end: usize, digits: u64, blanks: u64) {
    let text = (digits | (EACH_BYTE * u64::from(b'0'))) - blanks;
    line[end - 8..end].copy_from_slice(&text.to_le_bytes());
}

/// Writes `value` so that it ends at `end`, and returns where it starts. It does not branch on the
/// length, which a processor cannot predict from row to row.
#[inline(always)]
pub fn whole(line: &mut [u8], mut end: usize, mut value: u64) -> usize {
    while value >= EIGHT_DIGITS {
        put(line, end, spread(value % EIGHT_DIGITS), 0);
        (end, value) = (end - 8, value / EIGHT_DIGITS);
    }
    let digits = spread(value);
    let zeroes = (digits | (1 << 56)).trailing_zeros() / 8;
    let blanks = (EACH_BYTE * u64::from(b'0' - b' ')) & ((1 << (8 * zeroes)) - 1);
    put(line, end, digits, blanks);
    end - 8 + zeroes as usize
}

/// Like [`whole`], with the last `PLACES` digits after a point.
#[inline(always)]
pub fn fixed<const PLACES: usize>(line: &mut [u8], end: usize, value: u64) -> usize {
    let (one, point) = (10u64.pow(PLACES as u32), end - 1 - PLACES);
    put(line, end, spread(value % one), 0);
    line[point] = b'.';
    whole(line, point, value / one)
}

/// Appends a whole number, or `absent`.
#[inline]
pub fn push_whole(row: &mut Vec<u8>, value: Option<u64>, absent: &[u8]) {
    let mut digits = [0; MAX_LEN];
    let start = value.map(|value| whole(&mut digits, MAX_LEN, value));
    row.extend_from_slice(start.map_or(absent, |start| &digits[start..]));
}

/// Appends nanoseconds as microseconds, or `absent`.
#[inline]
pub fn push_micros(row: &mut Vec<u8>, ns: Option<u64>, absent: &[u8]) {
    let mut digits = [0; MAX_LEN];
    let start = ns.map(|ns| fixed::<3>(&mut digits, MAX_LEN, ns));
    row.extend_from_slice(start.map_or(absent, |start| &digits[start..]));
}

/// Appends a postcode, such as `0xc6000001`.
pub fn push_code(row: &mut Vec<u8>, code: u32) {
    let digit = |place: u32| b"0123456789abcdef"[(code >> (4 * place)) as usize & 0xF];
    row.extend_from_slice(b"0x");
    row.extend((0..8).rev().map(digit));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_match_the_standard_formatter() {
        let near_powers = (0..20).flat_map(|n| [10u64.pow(n) - 1, 10u64.pow(n), 10u64.pow(n) + 7]);
        for value in near_powers
            .chain([u64::MAX])
            .chain((0..10_000).map(|n| n * 10_001))
        {
            let mut row = Vec::new();
            push_whole(&mut row, Some(value), b"");
            push_micros(&mut row, Some(value), b"");
            push_code(&mut row, value as u32);
            let (us, ns, code) = (value / 1000, value % 1000, value as u32);
            assert_eq!(row, format!("{value}{us}.{ns:03}{code:#010x}").as_bytes());
        }
    }
}
