// SPDX-License-Identifier: MIT OR Apache-2.0

//! What tells one boot from another, and how one ended.

use serde::Serialize;

use super::id::in_hex;
use crate::abi;

/// The random number that one load of the driver writes into the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag(pub u128);

impl Tag {
    /// Whether the two were made in one boot. Two boots pass for one about once in a million.
    pub fn shares_boot_with(self, other: Self) -> bool {
        abi::boot_key(self.0) == abi::boot_key(other.0)
    }
}

in_hex!(Tag);

/// The line with which a kernel panicked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Panic {
    /// The log's name.
    pub part: String,
    /// Counted from 1.
    pub line: u64,
    /// From `Kernel panic` on.
    pub message: String,
}
