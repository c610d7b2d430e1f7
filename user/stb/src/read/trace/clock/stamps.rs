// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the stamps show by themselves: steps forward, wraps and falls.

use std::ops::{Range, RangeInclusive};

use crate::{
    model::entry::advance,
    read::trace::steps::{anchor_parts, linux_moment},
};

/// The entries whose second word is no stamp: a few in a row that jump away from a clock
/// which then carries on as if they were not there. Records of several words leave such entries.
pub(super) fn strays(codes: &[u32], ticks: &[u32]) -> Vec<usize> {
    const NEAR: u32 = 1 << 24;
    const LONGEST_RUN: usize = 4;
    let is_marker = |&code: &u32| linux_moment(code).is_some() || anchor_parts(code).is_some();
    let mut strays = Vec::new();
    let mut at = 1;
    let is_jump = |pair: &[u32]| pair[1].wrapping_sub(pair[0]) >= NEAR;
    let to_next_jump = |at: usize| ticks.get(at - 1..)?.windows(2).position(is_jump);
    while let Some(distance) = to_next_jump(at) {
        at += distance;
        let is_near = |index: &usize| ticks[*index].wrapping_sub(ticks[at - 1]) < NEAR;
        let back = (at..ticks.len()).take(LONGEST_RUN + 1).find(is_near);
        // A young clock that restarts is soon back where it was.
        let restarts = ticks[at] < ticks[at - 1] && ticks[at - 1] < NEAR;
        let is_run = |&back: &usize| !restarts && !codes[at..back].iter().any(is_marker);
        if let Some(back) = back.filter(is_run) {
            strays.extend(at..back);
            at = back;
        }
        at += 1;
    }
    strays
}

/// The column of stamps, less the strays.
#[derive(Clone, Copy)]
pub(super) struct Stamps<'a> {
    pub ticks: &'a [u32],
    pub strays: &'a [usize],
}

impl Stamps<'_> {
    /// Each entry in `range` after the first, with the stamp before it and its own.
    pub(super) fn pairs(
        self,
        range: RangeInclusive<usize>,
    ) -> impl Iterator<Item = (usize, u32, u32)> {
        let (first, last) = range.into_inner();
        self.after(self.ticks[first], first + 1..last + 1)
    }

    /// Each entry in `range`, with the stamp before it and its own. The first has `before`.
    #[inline]
    pub(super) fn after(
        self,
        mut before: u32,
        range: Range<usize>,
    ) -> impl Iterator<Item = (usize, u32, u32)> {
        let mut strays = &self.strays[self.strays.partition_point(|&at| at < range.start)..];
        let stamps = self.ticks.get(range.clone()).unwrap_or_default();
        range.zip(stamps).filter_map(move |(index, &stamp)| {
            if strays.first() == Some(&index) {
                strays = &strays[1..];
                return None;
            }
            Some((index, std::mem::replace(&mut before, stamp), stamp))
        })
    }

    /// The least that a clock which ran throughout `range` has counted.
    pub(super) fn least(self, range: RangeInclusive<usize>) -> u64 {
        let steps = self.pairs(range).map(|(_, from, to)| to.wrapping_sub(from));
        steps.map(u64::from).sum()
    }

    /// As [`Self::least`], but `None` if the clock fell.
    pub(super) fn counted(self, range: RangeInclusive<usize>) -> Option<u64> {
        let steps = self.pairs(range).map(|(_, from, to)| advance(from, to));
        steps.map(|step| step.map(u64::from)).sum()
    }

    /// The least that the clock has counted if every lower stamp is a restart from zero.
    pub(super) fn if_restarted(self, range: RangeInclusive<usize>) -> u64 {
        let steps = self
            .pairs(range)
            .map(|(_, from, to)| to.checked_sub(from).unwrap_or(to));
        steps.map(u64::from).sum()
    }
}
