// SPDX-License-Identifier: MIT OR Apache-2.0

//! A trace that is longer than the ring: what was new in each of a series of snapshots.
//!
//! The file is [`start`] and then one frame for each drain. Integers are little-endian.
//!
//! | Size | |
//! |---|---|
//! | 8 | entries that were overwritten, unread, since the last frame |
//! | 4 | flags; bit 0: the ring began anew |
//! | 4 | the size of the rest |
//! | the rest | a snapshot with only the new anchors, and the new entries, oldest first |

use std::{ops::Range, time::Duration};

use byteorder::{ByteOrder, ReadBytesExt, LE};

use super::{Cause, Loss};
use crate::{
    abi::{Anchor, DriverCode, Header, Mode, ENTRY_LEN},
    read::trace::{
        clock::{self, Pin},
        unread::{unread, Place, Unread},
    },
    Entries, Error, Snapshot, WordOrder,
};

/// Raised only by a change that older readers would misread.
pub(crate) const VERSION: u32 = 1;

/// Entries that the hardware's FIFO holds.
pub const FIFO_ENTRIES: usize = 2048;

const MAGIC: &[u8; 8] = b"STBDRAIN";
const RESTARTED: u32 = 1 << 0;

/// Anchors' numbers come round after 65536, so they are matched to entries in shorter stretches.
const STRETCH_ANCHORS: usize = 1 << 14;

/// The first bytes of the file.
pub fn start() -> Vec<u8> {
    [&MAGIC[..], &VERSION.to_le_bytes()].concat()
}

pub(crate) fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// Turns one snapshot after another into frames.
#[derive(Clone, Debug, Default)]
pub struct Drainer {
    /// Where the last snapshot that had a ring ended.
    place: Option<Place>,
    /// The monotonic time of the newest anchor so far.
    anchored_ns: Option<u64>,
}

/// What one drain found.
#[derive(Clone, Debug)]
pub struct Drain {
    /// What to append to the file.
    pub frame: Vec<u8>,
    /// The snapshot's header.
    pub header: Header,
    /// How many entries were written since the last drain, read or missed.
    pub written: u64,
    /// How many of them were overwritten, unread.
    pub missed: u64,
    /// The least time in which the trace's clock may wrap, by this drain's close pair of anchors.
    pub wrap: Option<Duration>,
}

impl Drainer {
    /// Takes what is new from one snapshot, whose bytes `read` gives by their offsets. The first
    /// gives only its own anchors and what follows them. After an error, the next drain carries on
    /// from the last good one.
    pub fn drain<E: From<Error>>(
        &mut self,
        mut read: impl FnMut(Range<usize>) -> Result<Vec<u8>, E>,
    ) -> Result<Drain, E> {
        let header = Snapshot::header(&read(0..Header::LEN)?)?;
        let mut anchors = Snapshot::parse(&read(0..header.ring_offset())?)?.anchors;
        let old = match self.anchored_ns {
            Some(ns) => anchors.partition_point(|anchor| anchor.monotonic_ns <= ns),
            None => anchors.len().saturating_sub(2),
        };
        anchors.drain(..old);

        let has_ring = header.driver_mode() != Some(Mode::Passive);
        let last = self.place.filter(|_| has_ring);
        let Unread {
            bytes: mut entries,
            missed,
            restarted,
            place,
        } = unread(last, header, read)?;
        if last.is_none() {
            let first = anchors.first().and_then(|it| last_slot(&entries, it.code));
            entries.drain(..first.unwrap_or(entries.len()));
        }

        self.place = has_ring.then_some(place).or(self.place);
        let newest = anchors.last().map(|it| it.monotonic_ns);
        self.anchored_ns = newest.or(self.anchored_ns);
        let stored = Header {
            header_len: Header::LEN as u16,
            anchor_len: Anchor::LEN as u16,
            anchor_count: anchors.len() as u16,
            ..header
        };
        let len = (stored.ring_offset() + entries.len()) as u32;
        let mut frame = missed.to_le_bytes().to_vec();
        frame.extend((u32::from(restarted) * RESTARTED).to_le_bytes());
        frame.extend(len.to_le_bytes());
        frame.extend(stored.to_bytes());
        frame.extend(anchors.iter().flat_map(|anchor| anchor.to_bytes()));
        frame.extend(&entries);
        Ok(Drain {
            frame,
            header,
            missed,
            wrap: least_wrap(&anchors, &entries),
            written: missed.saturating_add((entries.len() / ENTRY_LEN) as u64),
        })
    }
}

/// The offset of the last entry that has `code` for either of its words.
fn last_slot(entries: &[u8], code: u32) -> Option<usize> {
    let mut words = entries.chunks_exact(size_of::<u32>());
    let offset = words.rposition(|word| LE::read_u32(word) == code)? * size_of::<u32>();
    Some(offset - offset % ENTRY_LEN)
}

fn least_wrap(anchors: &[Anchor], entries: &[u8]) -> Option<Duration> {
    let [first, second] = anchors.last_chunk()?;
    let stamp = |anchor: &Anchor| {
        let slot = &entries[last_slot(entries, anchor.code)?..];
        let words = Entries::new(slot, WordOrder::CodeFirst).next()?;
        Some(words.code ^ words.ticks ^ anchor.code)
    };
    let ticks = f64::from(stamp(second)?.wrapping_sub(stamp(first)?)) + 1.0;
    let apart_ns = second.monotonic_ns.checked_sub(first.monotonic_ns)?;
    let least_ns = apart_ns.checked_sub(first.window_ns.into())?;
    Duration::try_from_secs_f64(least_ns as f64 / 1e9 / ticks * 2f64.powi(32)).ok()
}

struct Frame<'a> {
    missed: u64,
    restarted: bool,
    snapshot: Snapshot<'a>,
}

impl<'a> Frame<'a> {
    fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let mut rest = *bytes;
        let missed = rest.read_u64::<LE>().ok()?;
        let flags = rest.read_u32::<LE>().ok()?;
        let len = rest.read_u32::<LE>().ok()?;
        let (snapshot, rest) = rest.split_at_checked(len as usize)?;
        let snapshot = Snapshot::parse(snapshot).ok()?;
        *bytes = rest;
        Some(Self {
            missed,
            restarted: flags & RESTARTED != 0,
            snapshot,
        })
    }
}

/// A whole file.
#[derive(Default)]
pub(crate) struct Drains {
    /// The header of the last drain's snapshot.
    pub header: Option<Header>,
    pub word_order: Option<WordOrder>,
    pub codes: Vec<u32>,
    pub ticks: Vec<u32>,
    pub anchors: Vec<Anchor>,
    pub pins: Vec<Pin>,
    pub losses: Vec<Loss>,
    pub warnings: Vec<String>,
}

impl Drains {
    /// Reads a file. One that is cut or damaged gives the drains before that.
    pub fn parse(bytes: &[u8], word_order: Option<WordOrder>) -> Result<Self, Error> {
        let mut rest = bytes.strip_prefix(MAGIC).unwrap_or_default();
        match rest.read_u32::<LE>() {
            Ok(VERSION) => {}
            Ok(version) => return Err(Error::RecordingVersion(version)),
            Err(_) => return Err(Error::Foreign("a file with no drains in it")),
        }
        let frames: Vec<_> = std::iter::from_fn(|| Frame::take(&mut rest)).collect();
        let order = word_order.map_or_else(|| find_word_order(&frames), Ok)?;

        let mut drains = Self::default();
        for load in frames.chunk_by(|a, b| a.snapshot.header.boot_tag == b.snapshot.header.boot_tag)
        {
            let mut from = (drains.codes.len(), drains.anchors.len());
            for (count, frame) in (1..).zip(load) {
                drains.append(frame, order);
                if count == load.len() || drains.anchors.len() - from.1 >= STRETCH_ANCHORS {
                    drains.pin(from, frame.snapshot.header.boot_tag);
                    from = (drains.codes.len(), drains.anchors.len());
                }
            }
        }
        drains.word_order = (!drains.codes.is_empty()).then_some(order);
        drains.warn(rest.len());
        Ok(drains)
    }

    fn append(&mut self, frame: &Frame, order: WordOrder) {
        let mut lose = |index, entries, cause| {
            self.losses.push(Loss {
                index,
                entries,
                cause,
            });
        };
        let (snapshot, start) = (&frame.snapshot, self.codes.len());
        if frame.restarted {
            lose(start, None, Cause::Restarted);
        }
        if frame.missed > 0 {
            lose(start, Some(frame.missed), Cause::Overwritten);
        }
        let is_fifo = snapshot.header.driver_mode() == Some(Mode::Fifo);
        // The driver ends each emptying of the FIFO with a sentinel, which takes one slot.
        let mut queued = 0;
        for entry in Entries::new(snapshot.ring, order) {
            queued += 1;
            let is_sentinel = |code| matches!(code, DriverCode::Sentinel(_));
            if is_fifo && DriverCode::decode(entry.code).is_some_and(is_sentinel) {
                if queued >= FIFO_ENTRIES {
                    lose(self.codes.len(), None, Cause::FifoFull);
                }
                queued = 0;
            }
            self.codes.push(entry.code);
            self.ticks.push(entry.ticks);
        }
        self.anchors.extend(&snapshot.anchors);
        self.header = Some(snapshot.header);
    }

    /// Pins the entries and the anchors from these places on.
    fn pin(&mut self, (entry, anchor): (usize, usize), boot_tag: u128) {
        for Pin { index, kernel } in
            clock::pin(&self.codes[entry..], &self.anchors[anchor..], boot_tag)
        {
            let follows = |last: &Pin| {
                last.kernel.monotonic_ns <= kernel.monotonic_ns
                    && last.kernel.boottime_ns <= kernel.boottime_ns
            };
            if self.pins.last().is_none_or(follows) {
                let index = entry + index;
                self.pins.push(Pin { index, kernel });
            }
        }
    }

    fn warn(&mut self, unread_bytes: usize) {
        const LISTED: usize = 3;
        let losses = self.losses.iter().take(LISTED);
        self.warnings
            .extend(losses.map(|loss| format!("before entry {}, {loss}", loss.index)));
        if let places @ 1.. = self.losses.len().saturating_sub(LISTED) {
            let counts = self.losses.iter().filter_map(|loss| loss.entries);
            let counted = counts.fold(0, u64::saturating_add);
            self.warnings.push(format!(
                "entries are lost in {places} more places; {counted} were counted in all"
            ));
        }
        if unread_bytes > 0 {
            self.warnings.push(format!(
                "the file is cut or damaged: its last {unread_bytes} bytes are left out"
            ));
        }
        let Some(header) = self.header else { return };
        self.warnings.extend(header.doubts());
        if header.driver_mode() == Some(Mode::Passive) && !self.codes.is_empty() {
            let warning = "another driver took the trace, so the last entries are missing";
            self.warnings.push(warning.into());
        }
    }
}

/// The order that a ring's worth of the first entries shows.
fn find_word_order(frames: &[Frame]) -> Result<WordOrder, Error> {
    let (mut ring, mut anchors) = (Vec::new(), Vec::new());
    for Frame { snapshot, .. } in frames {
        ring.extend(&snapshot.ring[..snapshot.ring.len() - snapshot.ring.len() % ENTRY_LEN]);
        anchors.extend(&snapshot.anchors);
        if ring.len() >= crate::abi::RING_LEN {
            break;
        }
    }
    let (header, ring) = (Header::default(), &ring[..]);
    Snapshot {
        header,
        anchors,
        ring,
    }
    .word_order()
}
