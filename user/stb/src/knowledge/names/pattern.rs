// SPDX-License-Identifier: MIT OR Apache-2.0

//! Sets of postcodes, and how they are spelled.

use std::{fmt, str::FromStr};

use super::Cause;

/// Reads a postcode: hex, with or without `0x` or a closing `h`.
pub fn parse_code(text: &str) -> Result<u32, Cause> {
    match hex_with_wildcards(text)? {
        (code, u32::MAX) => Ok(code),
        _ => Err(not_hex(text)),
    }
}

/// The two ends of `text`, if it is spelled as a range.
pub(super) fn split_range(text: &str) -> Option<(&str, &str)> {
    let dashes = ["..=", "..", "-", "\u{2013}"];
    let (first, last) = dashes.iter().find_map(|dash| text.split_once(dash))?;
    Some((first.trim(), last.trim()))
}

fn not_hex(text: &str) -> Cause {
    Cause::new(format!("`{}` is not a hexadecimal code", text.trim()))
}

/// The value of `text`, and the mask of its digits that are not `x` or `?`.
fn hex_with_wildcards(text: &str) -> Result<(u32, u32), Cause> {
    let word = text.trim();
    let digits = word
        .strip_prefix("0x")
        .or_else(|| word.strip_prefix("0X"))
        .or_else(|| word.strip_suffix(['h', 'H']))
        .unwrap_or(word);
    if digits.trim_matches('_').is_empty() {
        return Err(not_hex(text));
    }
    let (mut value, mut wild) = (0u32, 0u32);
    for c in digits.chars().filter(|&c| c != '_') {
        let (digit, wild_digit) = match c {
            'x' | 'X' | '?' => (0, 0xF),
            _ => (c.to_digit(16).ok_or_else(|| not_hex(text))?, 0),
        };
        if (value | wild) >> 28 != 0 {
            return Err(Cause::new(format!(
                "`{word}`, read as hexadecimal, does not fit in 32 bits"
            )));
        }
        (value, wild) = ((value << 4) | digit, (wild << 4) | wild_digit);
    }
    Ok((value, !wild))
}

/// The codes whose bits under a mask lie in a range.
///
/// Spelled `0xEA00E316`, `0xEA00E3xx`, `0xEA00E300..0xEA00E37F` or `0xEA00E300/0xFF00FF00`.
/// The default is every code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pattern {
    // Invariant: `first <= last`, both lie within `mask`, and they are equal unless `mask` is full.
    pub(super) first: u32,
    pub(super) last: u32,
    pub(super) mask: u32,
}

impl Pattern {
    /// One code.
    pub(crate) const fn exact(code: u32) -> Self {
        Self {
            first: code,
            last: code,
            mask: u32::MAX,
        }
    }

    /// The lowest code in the set.
    pub fn first(self) -> u32 {
        self.first
    }

    /// Whether `code` is in the set.
    pub fn matches(self, code: u32) -> bool {
        (self.first..=self.last).contains(&(code & self.mask))
    }

    /// How many codes are in the set.
    pub fn count(self) -> u64 {
        (u64::from(self.last - self.first) + 1) << self.mask.count_zeros()
    }

    /// This pattern with the bits outside `mask` ignored too.
    pub(super) fn masked(self, mask: u32) -> Result<Self, Cause> {
        if self.first != self.last && mask != u32::MAX {
            return Err(Cause::new("a range cannot have a mask"));
        }
        Ok(Self {
            first: self.first & mask,
            last: self.last & mask,
            mask: self.mask & mask,
        })
    }

    /// This pattern, counted from `base`.
    pub(super) fn offset(self, base: u32) -> Result<Self, Cause> {
        let last = self
            .last
            .checked_add(base)
            .ok_or_else(|| Cause::new("the base plus the code does not fit in 32 bits"))?;
        Self {
            first: self.first + base,
            last,
            ..self
        }
        .masked(self.mask)
    }
}

impl FromStr for Pattern {
    type Err = Cause;

    fn from_str(text: &str) -> Result<Self, Cause> {
        if let Some((first, last)) = split_range(text) {
            let end = |code| parse_code(code).map_err(|_| not_hex(text));
            let (first, last) = (end(first)?, end(last)?);
            if first > last {
                return Err(Cause::new(format!("the range `{text}` runs backwards")));
            }
            return Ok(Self {
                first,
                last,
                mask: u32::MAX,
            });
        }
        let (code, mask) = match text.split_once('/') {
            Some((code, mask)) => (parse_code(code)?, parse_code(mask)?),
            None => hex_with_wildcards(text)?,
        };
        Self::exact(code).masked(mask)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { first, last, mask } = *self;
        let nibble = |word: u32, at: u32| (word >> (4 * at)) & 0xF;
        if first != last {
            return write!(f, "{first:#010x}..{last:#010x}");
        }
        if (0..8).any(|at| !matches!(nibble(mask, at), 0 | 0xF)) {
            return write!(f, "{first:#010x}/{mask:#010x}");
        }
        f.write_str("0x")?;
        (0..8).rev().try_for_each(|at| match nibble(mask, at) {
            0 => f.write_str("x"),
            _ => write!(f, "{:x}", nibble(first, at)),
        })
    }
}
