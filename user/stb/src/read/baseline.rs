// SPDX-License-Identifier: MIT OR Apache-2.0

//! Good cycles from a machine's past, carried beside a capture that is to be held against them.
//!
//! The stored form is a magic number and a version, and then for each cycle its number of entries
//! and the entries, each a code and its ticks. All are little-endian words of 32 bits.

use byteorder::{ReadBytesExt, LE};

use crate::{Entries, Error, WordOrder};

pub use crate::model::GoodCycle;

/// What a capture calls this part.
pub const PART: &str = "baseline";

const MAGIC: &[u8; 8] = b"STBGOOD\0";
const VERSION: u32 = 1;

pub(crate) fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// The content of a [`Kind::Baseline`](crate::Kind::Baseline) part. The oldest cycle comes first.
pub fn to_bytes(cycles: &[GoodCycle]) -> Vec<u8> {
    let mut words = vec![VERSION];
    for cycle in cycles {
        let entries = cycle.codes.iter().zip(&cycle.ticks);
        words.push(entries.len() as u32);
        words.extend(entries.flat_map(|(&code, &ticks)| [code, ticks]));
    }
    let words = words.into_iter().flat_map(u32::to_le_bytes);
    MAGIC.iter().copied().chain(words).collect()
}

/// The reverse of [`to_bytes`]. A cut one gives its whole cycles.
pub fn parse(bytes: &[u8]) -> Result<Vec<GoodCycle>, Error> {
    let mut rest = bytes.strip_prefix(MAGIC).unwrap_or_default();
    let Ok(version) = rest.read_u32::<LE>() else {
        return Err(Error::Foreign("a baseline without its header"));
    };
    if version != VERSION {
        return Err(Error::Foreign("a baseline that needs a newer stbread"));
    }
    let mut cycles = Vec::new();
    while let Ok(count) = rest.read_u32::<LE>() {
        let len = (count as usize).saturating_mul(crate::abi::ENTRY_LEN);
        let Some((entries, after)) = rest.split_at_checked(len) else {
            break;
        };
        let entries = Entries::new(entries, WordOrder::CodeFirst);
        let (codes, ticks): (Vec<_>, _) = entries.map(|entry| (entry.code, entry.ticks)).unzip();
        if !codes.is_empty() {
            cycles.push(GoodCycle { codes, ticks });
        }
        rest = after;
    }
    Ok(cycles)
}
