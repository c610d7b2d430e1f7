// SPDX-License-Identifier: MIT OR Apache-2.0

//! The driver's `previous_boot` file: the ring as the driver found it.

use std::ops::Range;

use crate::{
    abi::{PreviousHeader, Soc, SocId, ENTRY_LEN, RING_LEN},
    Entries, Entry, Error, WordOrder,
};

/// A parsed `previous_boot` that borrows its ring.
#[derive(Clone, Copy, Debug)]
pub struct Image<'a> {
    /// The header, as stored.
    pub header: PreviousHeader,
    /// The ring without the zeroes at its end; less than that in a cut file.
    pub ring: &'a [u8],
}

/// Slots in the order in which they were written. A slot's number is taken modulo the ring.
#[derive(Clone, Debug)]
pub(super) struct Area {
    pub slots: Range<usize>,
    /// Whether the SMU's count covers it. The newest boot then comes last in it, and not first.
    pub is_counted: bool,
}

impl<'a> Image<'a> {
    /// Whether `bytes` start like this file.
    pub(crate) fn has_magic(bytes: &[u8]) -> bool {
        bytes.starts_with(&PreviousHeader::MAGIC.to_le_bytes())
    }

    /// Parses the file. One that is cut after its header gives what it holds.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let damaged = |what| Err(Error::SnapshotHeader(what));
        if !Self::has_magic(bytes) {
            return damaged("it lacks the magic number");
        }
        let Some(header) = PreviousHeader::from_bytes(bytes) else {
            return damaged("the file ends inside it");
        };
        if header.version != PreviousHeader::VERSION {
            return Err(Error::SnapshotVersion(header.version));
        }
        if usize::from(header.header_len) < PreviousHeader::LEN {
            return damaged("header_len is too small");
        }
        let (ring_len, stored_len) = (header.ring_len as usize, header.stored_len as usize);
        if ring_len % ENTRY_LEN != 0 || ring_len > RING_LEN || stored_len > ring_len {
            return damaged("ring_len or stored_len cannot be right");
        }
        let ring = bytes.get(header.header_len.into()..).unwrap_or_default();
        Ok(Self {
            header,
            ring: &ring[..ring.len().min(stored_len)],
        })
    }

    /// The SoC, if this release knows it.
    pub(crate) fn soc(&self) -> Option<Soc> {
        Soc::identify(SocId {
            root: self.header.root,
            family: self.header.family,
            model: self.header.model,
        })
    }

    pub(super) fn is_cut(&self) -> bool {
        self.ring.len() < self.header.stored_len as usize
    }

    /// How many slots the ring has.
    pub(super) fn len(&self) -> usize {
        self.header.ring_len as usize / ENTRY_LEN
    }

    /// How many entries the writer had pushed since it last started, as far as is known.
    pub(super) fn counted(&self) -> usize {
        match self.header.flags & PreviousHeader::NO_COUNT {
            0 => self.header.pushed as usize / ENTRY_LEN,
            _ => 0,
        }
    }

    pub(super) fn entry(&self, slot: usize, order: WordOrder) -> Option<Entry> {
        let at = slot % self.len() * ENTRY_LEN;
        Entries::new(self.ring.get(at..at + ENTRY_LEN)?, order).next()
    }

    /// What the count covers, and then what the writer has not reached again.
    ///
    /// If it has overwritten nothing, an old run may go on from the last slot to the first, so
    /// the second area goes round twice.
    pub(super) fn areas(&self) -> [Area; 2] {
        let (len, counted) = (self.len(), self.counted());
        let stale = match counted {
            0 if self.ring.len() == len * ENTRY_LEN => 0..2 * len,
            _ => counted.min(len)..len,
        };
        [(counted.saturating_sub(len)..counted, true), (stale, false)].map(|(slots, is_counted)| {
            Area {
                slots: self.up_to_first_unstored(slots),
                is_counted,
            }
        })
    }

    /// Of the slots at the end that the file leaves out, the first tells all that the others would.
    fn up_to_first_unstored(&self, slots: Range<usize>) -> Range<usize> {
        let Some(last) = slots.clone().next_back() else {
            return slots;
        };
        let needless = (last % self.len()).saturating_sub(self.ring.len() / ENTRY_LEN);
        slots.start..(slots.end - needless).max(slots.start)
    }
}
