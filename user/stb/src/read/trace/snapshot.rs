// SPDX-License-Identifier: MIT OR Apache-2.0

//! The driver's `snapshot` file: a header, clock anchors, and the ring as it lies in memory.

use std::{cmp::Ordering, collections::HashSet};

use crate::{
    abi::{Anchor, Header, Mode, Reason, Soc, SocId, ENTRY_LEN},
    read::trace::dump::Columns,
    Entries, Error, WordOrder,
};

/// A parsed snapshot that borrows its ring.
#[derive(Clone, Debug)]
pub struct Snapshot<'a> {
    /// The header, as stored.
    pub header: Header,
    /// The newest anchors of this load of the driver, oldest first.
    pub anchors: Vec<Anchor>,
    /// The written part of the ring; less than that in a cut file.
    pub ring: &'a [u8],
}

impl<'a> Snapshot<'a> {
    /// Whether `bytes` start like a snapshot.
    pub fn has_magic(bytes: &[u8]) -> bool {
        bytes.starts_with(&Header::MAGIC.to_le_bytes())
    }

    /// Parses a snapshot. One that is cut after its header gives what it holds.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let header = Self::header(bytes)?;
        let ring_at = header.ring_offset();
        let anchors = bytes
            .get(header.header_len.into()..ring_at.min(bytes.len()))
            .unwrap_or_default()
            .chunks_exact(header.anchor_len.max(1).into())
            .filter_map(Anchor::from_bytes)
            .collect();
        let ring = bytes.get(ring_at..).unwrap_or_default();
        Ok(Self {
            header,
            anchors,
            ring: &ring[..ring.len().min(header.stored_len())],
        })
    }

    /// Parses and checks the header alone, from the first [`Header::LEN`] bytes.
    pub fn header(bytes: &[u8]) -> Result<Header, Error> {
        let damaged = |what| Err(Error::SnapshotHeader(what));
        if !Self::has_magic(bytes) {
            return damaged("it lacks the magic number");
        }
        let Some(header) = Header::from_bytes(bytes) else {
            return damaged("the file ends inside it");
        };
        if header.version != Header::VERSION {
            return Err(Error::SnapshotVersion(header.version));
        }
        if usize::from(header.header_len) < Header::LEN {
            return damaged("header_len is too small");
        }
        if header.anchor_count > 0 && usize::from(header.anchor_len) < Anchor::LEN {
            return damaged("anchor_len is too small");
        }
        if header.ring_len as usize % ENTRY_LEN != 0 || (header.ring_len == 0 && header.pushed > 0)
        {
            return damaged("ring_len is not a number of entries");
        }
        Ok(header)
    }

    /// The word order that the columns show, or else the one in which the anchors turn up.
    pub fn word_order(&self) -> Result<WordOrder, Error> {
        let anchors: HashSet<_> = self.anchors.iter().map(|anchor| anchor.code).collect();
        let columns = Columns::of(self.ring);
        if columns.is_empty() {
            return Ok(WordOrder::CodeFirst);
        }
        columns.word_order().or_else(|_| {
            let hits = |order| {
                let entries = self.entries(order);
                entries.filter(|e| anchors.contains(&e.code)).count()
            };
            match hits(WordOrder::CodeFirst).cmp(&hits(WordOrder::TimeFirst)) {
                Ordering::Greater => Ok(WordOrder::CodeFirst),
                Ordering::Less => Ok(WordOrder::TimeFirst),
                Ordering::Equal => Err(Error::AmbiguousWordOrder),
            }
        })
    }

    /// The entries, oldest first.
    pub fn entries(&self, order: WordOrder) -> Entries<'a> {
        Entries::ring(self.ring, self.header.oldest(), order)
    }

    /// What the header says is missing or doubtful.
    pub fn warnings(&self) -> Vec<String> {
        let header = &self.header;
        let mut warnings = Vec::new();
        let missing = header.stored_len() - self.ring.len();
        if missing > 0 || self.anchors.len() < header.anchor_count.into() {
            let entries = missing.div_ceil(ENTRY_LEN);
            warnings.push(format!("the file is cut: {entries} entries are missing"));
        }
        if header.lost > 0 {
            let entries = (header.lost as usize).div_ceil(ENTRY_LEN);
            warnings.push(format!(
                "the firmware overwrote the oldest {entries} entries while they were copied"
            ));
        }
        warnings.extend(header.doubts());
        warnings
    }
}

impl Header {
    /// What the flags and counters say against the newest entries and the clock.
    pub(crate) fn doubts(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.flags & Header::NOT_FLUSHED != 0 {
            warnings.push(
                "this firmware cannot flush: up to 2048 of the newest entries are missing".into(),
            );
        }
        if self.flags & Header::END_UNCONFIRMED != 0 {
            warnings.push(
                "the ring does not end where the SMU says: entries may be out of order".into(),
            );
        }
        if self.anchors_failed > 0 {
            let count = self.anchors_failed;
            warnings.push(format!("the driver could not write {count} clock anchors"));
        }
        warnings
    }

    /// The offset of the ring in the file.
    pub fn ring_offset(&self) -> usize {
        usize::from(self.header_len) + usize::from(self.anchor_len) * usize::from(self.anchor_count)
    }

    /// How many bytes of the ring the file holds.
    pub fn stored_len(&self) -> usize {
        self.pushed.min(self.ring_len.into()) as usize
    }

    /// The offset of the oldest entry in the ring.
    pub(crate) fn oldest(&self) -> usize {
        match u64::from(self.ring_len) {
            len if len > 0 && self.pushed > len => (self.pushed % len) as usize,
            _ => 0,
        }
    }

    /// The SoC, if this release knows it.
    pub(crate) fn soc(&self) -> Option<Soc> {
        Soc::identify(SocId {
            root: self.root,
            family: self.family,
            model: self.model,
        })
    }

    /// The driver's mode, if this release knows it.
    pub fn driver_mode(&self) -> Option<Mode> {
        Mode::from_number(self.mode)
    }

    /// Why the driver is in that mode, if this release knows it.
    pub fn driver_reason(&self) -> Option<Reason> {
        Reason::from_number(self.reason)
    }
}
