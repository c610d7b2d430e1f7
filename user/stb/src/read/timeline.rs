// SPDX-License-Identifier: MIT OR Apache-2.0

//! The decoded trace that every analysis and output shares.

use crate::{
    abi::{Anchor, Header, Soc},
    model::GoodCycle,
    read::{counters::pmc, postmortem::PreviousBoot, recording::Recording, trace::clock::Clock},
    Duration, Origin, Step,
};

/// Entries in columns, oldest first, with what is known around them. Data only.
///
/// An entry is an index into the columns.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// Where the entries came from; `None` if the capture holds no trace.
    pub origin: Option<Origin>,
    /// The header of the capture's snapshot.
    pub header: Option<Header>,
    /// Each entry's postcode.
    pub codes: Vec<u32>,
    /// Each entry's stamp, as stored. Empty if the source has none, as in a port-80 log.
    pub ticks: Vec<u32>,
    /// The moments that the entries mark, in order.
    pub steps: Vec<Step>,
    /// Each entry's time, as far as it can be shown.
    pub clock: Clock,
    /// The snapshot's anchors, whether or not the trace holds their entries.
    pub anchors: Vec<Anchor>,
    /// The firmware's own figures.
    pub pmc: pmc::Stats,
    /// Whether the trace is known to lack a later sleep, which is then the one that `pmc` is about.
    pub lacks_last_sleep: bool,
    /// What `stbread record` kept beside the trace and the kernel's text.
    pub recording: Option<Recording>,
    /// What is left of the boot before, if the capture has anything on it.
    pub previous_boot: Option<PreviousBoot>,
    /// Good cycles from the machine's past, which these are held against as well as each other.
    pub baseline: Vec<GoodCycle>,
    /// What was missing, guessed or left out.
    pub warnings: Vec<String>,
}

impl Timeline {
    /// The time from one entry to a later one, with what it rests on.
    ///
    /// # Panics
    /// If either index is not an entry's.
    pub fn between(&self, from: usize, to: usize) -> Duration {
        self.clock.between(&self.ticks, from, to)
    }

    /// How many low bits of each code are known, for [`crate::names::Names::lookup_low`].
    pub fn code_bits(&self) -> u32 {
        self.origin
            .as_ref()
            .map(|origin| origin.code_bits)
            .unwrap_or(u32::BITS)
    }

    /// The SoC that wrote the trace, if the capture says.
    pub fn soc(&self) -> Option<Soc> {
        let own = self.header.and_then(|header| header.soc());
        own.or(self.previous_boot.as_ref().and_then(|boot| boot.soc))
    }

    /// The name of the part that the entry at `index` came from.
    pub fn part_of(&self, index: usize) -> Option<&str> {
        match &self.previous_boot {
            Some(boot) if index < self.dead_entries() => boot.part.as_deref(),
            _ => self.origin.as_ref().map(|origin| origin.part.as_str()),
        }
    }

    /// The places at which entries are lost, or may be, in order. Each is the index of what follows.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = usize> {
        let dead = self
            .previous_boot
            .iter()
            .filter(|_| self.dead_entries() > 0);
        let dead = dead.flat_map(|boot| {
            let end = (boot.doubt.is_some() || boot.is_blurred).then_some(boot.entries.end);
            boot.gaps.iter().copied().chain(end)
        });
        let losses = self.recording.iter().flat_map(|it| &it.losses);
        dead.chain(losses.map(|loss| loss.index))
    }

    /// How many entries of a dead boot were put before the trace's own. No clock joins the two.
    pub fn dead_entries(&self) -> usize {
        let apart = self
            .previous_boot
            .as_ref()
            .filter(|it| !it.is_in_this_trace);
        apart.map_or(0, |boot| boot.entries.end)
    }

    /// Whether it holds the last entry of `other`, with the same stamp.
    pub fn holds_end_of(&self, other: &Self) -> bool {
        let last = other.codes.last().zip(other.ticks.last());
        let mut entries = self.codes.iter().zip(&self.ticks);
        entries.any(|entry| Some(entry) == last)
    }

    /// Whether its only entries are those in the record of a stall.
    pub(crate) fn is_end_of_stall(&self) -> bool {
        let boot = self.previous_boot.as_ref();
        let is_recorded = boot.is_some_and(|it| it.recorded_start().is_some());
        is_recorded && self.dead_entries() == self.codes.len()
    }
}
