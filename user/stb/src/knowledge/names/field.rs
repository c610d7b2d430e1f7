// SPDX-License-Identifier: MIT OR Apache-2.0

//! Payload: bits of a postcode that carry a number.

use std::collections::BTreeMap;

use super::{parse_code, Cause};
use crate::text::clean_words;

/// A run of bits in a postcode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// What the bits hold.
    pub name: String,
    /// Invariant: one run of set bits.
    mask: u32,
    pub(super) labels: BTreeMap<u32, String>,
}

impl Field {
    pub(super) fn new(name: &str, mask: u32) -> Result<Self, Cause> {
        let name = clean_words(name);
        if name.is_empty() {
            return Err(Cause::new("a field needs a name"));
        }
        if mask == 0 || mask.leading_zeros() + mask.count_ones() + mask.trailing_zeros() != 32 {
            return Err(Cause::new(format!(
                "the mask {mask:#x} of field `{name}` is not one run of bits"
            )));
        }
        Ok(Self {
            name,
            mask,
            labels: BTreeMap::new(),
        })
    }

    /// Reads a list such as `channel[7:4] dimm[3:0]` or `channel=0xF0; dimm=3:0`.
    pub(super) fn parse_list(text: &str) -> Result<Vec<Self>, Cause> {
        let parse = |item: &str| {
            let (name, bits) = item.split_once(['[', '=', ':']).ok_or_else(|| {
                Cause::new(format!("`{item}` is not a field such as `lane[7:4]`"))
            })?;
            Self::new(name, parse_bits(bits)?)
        };
        let items = text.split([',', ';', ']']).map(str::trim);
        items.filter(|item| !item.is_empty()).map(parse).collect()
    }

    /// The bits that the field takes up.
    pub(crate) fn mask(&self) -> u32 {
        self.mask
    }

    /// The field's number in `code`.
    pub fn value(&self, code: u32) -> u32 {
        (code & self.mask) >> self.mask.trailing_zeros()
    }

    /// The table's word for the field's number in `code`.
    pub fn label(&self, code: u32) -> Option<&str> {
        self.labels.get(&self.value(code)).map(String::as_str)
    }
}

/// The mask of `7:4`, `4..7`, `4-7`, the single bit `4`, or `0xF0`.
pub(super) fn parse_bits(text: &str) -> Result<u32, Cause> {
    let text = text.trim();
    if text.starts_with("0x") || text.starts_with("0X") {
        return parse_code(text);
    }
    let (a, b) = [":", "..", "-"]
        .iter()
        .find_map(|dash| text.split_once(dash))
        .unwrap_or((text, text));
    let bit = |number: &str| number.trim().parse::<u32>().ok().filter(|&bit| bit < 32);
    let (a, b) = bit(a)
        .zip(bit(b))
        .ok_or_else(|| Cause::new(format!("`{text}` is not a range of bits within 31:0")))?;
    Ok((u32::MAX >> (31 - a.max(b))) & (u32::MAX << a.min(b)))
}
