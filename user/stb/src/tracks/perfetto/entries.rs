// SPDX-License-Identifier: MIT OR Apache-2.0

//! The packets of the trace's entries. They come by the million and differ in a few numbers, so
//! those are put around what `prost` has encoded once for their track.

use std::{
    io::{self, Write},
    ops::Range,
    slice,
};

use prost::Message;

use super::proto::SEQUENCE;
use super::proto::{Interned, TrackEvent};
use crate::tracks::{Event, Track, Tracks};
use crate::{text::batches, Timeline};

/// The annotations' names, each with its id and the field that holds its value. Perfetto shows
/// field 7, a pointer, in hex.
const ENTRY: (&str, u8, u8) = ("entry", 1, 3);
const CODE: (&str, u8, u8) = ("code", 2, 7);
const TICKS: (&str, u8, u8) = ("ticks", 3, 3);

/// More than a packet can take, and so little that each length fits one byte.
const MAX_PACKET_LEN: usize = 127;

pub(super) fn annotation_names() -> Vec<Interned> {
    let interned = |(name, iid, _): (&str, u8, u8)| Interned {
        iid: iid.into(),
        name: name.into(),
    };
    [ENTRY, CODE, TICKS].map(interned).into()
}

struct Packet<'a> {
    bytes: &'a mut [u8],
    len: usize,
}

impl Packet<'_> {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.bytes[self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }

    #[inline]
    fn number(&mut self, field: u8, mut value: u64) {
        self.put(&[field << 3]);
        while value >= 0x80 {
            self.put(&[value as u8 | 0x80]);
            value >>= 7;
        }
        self.put(&[value as u8]);
    }

    #[inline]
    fn message(&mut self, field: u8, fill: impl FnOnce(&mut Self)) {
        self.put(&[field << 3 | 2, 0]);
        let start = self.len;
        fill(self);
        self.bytes[start - 1] = (self.len - start) as u8;
    }

    #[inline]
    fn annotation(&mut self, (_, iid, field): (&str, u8, u8), value: u64) {
        self.message(4, |packet| {
            packet.put(&[1 << 3, iid]);
            packet.number(field, value);
        });
    }
}

/// Writes a track of entries. `common` is what all of its events have.
pub(super) fn write(
    out: &mut impl Write,
    (tracks, track): (&Tracks, &Track),
    timeline: &Timeline,
    common: &TrackEvent,
) -> io::Result<()> {
    let common = common.encode_to_vec();
    let batches = batches::of(slice::from_ref(&(0..track.label.len())));
    batches::write(out, batches.len(), || {
        let mut room = vec![0; batches[0].len() * MAX_PACKET_LEN];
        let (common, batches) = (&common, &batches);
        move |packets: &mut Vec<u8>, batch: usize| {
            let rows = batches[batch].clone();
            let len = encode(&mut room, (tracks, track), rows, timeline, common);
            packets.write_all(&room[..len])
        }
    })
}

/// Returns how many bytes of `room` the packets of these `rows` take.
fn encode(
    room: &mut [u8],
    (tracks, track): (&Tracks, &Track),
    rows: Range<usize>,
    timeline: &Timeline,
    common: &[u8],
) -> usize {
    let (mut sections, mut len) = (&tracks.axis.sections[..], 0);
    for event in rows.map(|row| Event::new(tracks, track, row)) {
        let (start, index) = (event.start(), event.entry().unwrap_or_default());
        if sections.first().is_some_and(|section| section.end <= start) {
            sections = &sections[sections.partition_point(|section| section.end <= start)..];
        }
        let mut packet = Packet {
            bytes: &mut room[len..len + MAX_PACKET_LEN],
            len: 0,
        };
        packet.message(1, |packet| {
            packet.number(8, start);
            packet.number(10, SEQUENCE.into());
            packet.message(11, |packet| {
                packet.put(common);
                packet.number(10, super::name_iid(track.label[event.row]));
                packet.annotation(ENTRY, index as u64);
                // An unknown code is its own name, and a known time says more than a stamp.
                if !event.label().name.starts_with("0x") {
                    packet.annotation(CODE, timeline.codes[index].into());
                }
                let has_time = sections.first().is_some_and(|it| event.has_time_in(it));
                if let Some(&ticks) = timeline.ticks.get(index).filter(|_| !has_time) {
                    packet.annotation(TICKS, ticks.into());
                }
            });
        });
        len += packet.len;
    }
    len
}
