// SPDX-License-Identifier: MIT OR Apache-2.0

//! The entries of one cycle, as they are learned from and judged.

use crate::abi::LINUX_CHECK;

/// A longer run is a flood, not a sequence.
const MAX_ENTRIES: usize = 1 << 16;

/// The entries of one cycle, from Linux's prepare on.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    /// The index of the first entry in its trace.
    pub first_index: usize,
    /// Each entry's postcode.
    pub codes: &'a [u32],
    /// Each entry's timestamp, if the trace has them.
    pub ticks: Option<&'a [u32]>,
}

impl Run<'_> {
    /// Whether it can be learned from. One that turned back before its first check cannot.
    pub(super) fn is_usable(&self) -> bool {
        self.codes.len() <= MAX_ENTRIES && self.codes.contains(&LINUX_CHECK)
    }
}

pub(super) fn source_of(code: u32) -> usize {
    (code >> 24) as usize
}

/// The ticks from one stamp to a later one, unless the clock fell.
pub(super) fn elapsed(from: u32, to: u32) -> Option<u32> {
    Some(to.wrapping_sub(from)).filter(|&ticks| ticks < 1 << 31)
}
