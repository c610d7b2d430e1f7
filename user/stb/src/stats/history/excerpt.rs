// SPDX-License-Identifier: MIT OR Apache-2.0

//! Cuts one sleep out of a trace and a log that hold many.

use std::ops::{Range, RangeInclusive};

use crate::{
    abi::{Anchor, Header, Moment, LINUX_PREPARE},
    read::trace::steps::anchor_parts,
    Capture, Error, Kind, Options, Timeline, WordOrder,
};

/// The number of the newest record in what was read from `/dev/kmsg`.
pub fn newest_in_log(log: &[u8]) -> Option<u64> {
    log.rsplit(|&byte| byte == b'\n').find_map(record_number)
}

/// The records of such a log after number `after`, up to and with number `last`.
pub fn log(log: &[u8], after: u64, last: u64) -> Vec<u8> {
    let mut is_wanted = false;
    let lines = log.split_inclusive(|&byte| byte == b'\n').filter(|line| {
        // A line without a number belongs to the record above it.
        if let Some(number) = record_number(line) {
            is_wanted = after < number && number <= last;
        }
        is_wanted
    });
    lines.flatten().copied().collect()
}

/// Reads the 612 of `6,612,18954855,-;PM: suspend entry (s2idle)`.
fn record_number(line: &[u8]) -> Option<u64> {
    line.first().filter(|first| first.is_ascii_digit())?;
    let field = line.split(|&byte| byte == b',').nth(1)?;
    std::str::from_utf8(field).ok()?.parse().ok()
}

/// The snapshot and the dump of `capture`, with only the sleeps that began within `boottime_ns`.
///
/// A dump with no anchors has no times. Of that, the `newest` sleeps are kept.
pub fn trace(
    capture: &Capture,
    boottime_ns: RangeInclusive<u64>,
    newest: usize,
) -> Result<Capture, Error> {
    let timeline = crate::decode(capture, &Options::default())?;
    let anchors = &timeline.anchors[anchors_within(&timeline.anchors, &boottime_ns)];
    let entries = match timeline.header {
        Some(_) => entries_at(&timeline, anchors),
        None => newest_sleeps(&timeline.codes, newest),
    };
    let mut excerpt = Capture::default();
    let Some(origin) = &timeline.origin else {
        return Ok(excerpt);
    };
    let words = entries.flat_map(|at| {
        let (code, ticks) = (timeline.codes[at], timeline.ticks.get(at).copied());
        match origin.word_order {
            Some(WordOrder::TimeFirst) => [ticks, Some(code)],
            _ => [Some(code), ticks],
        }
    });
    let ring: Vec<_> = words.flatten().flat_map(u32::to_le_bytes).collect();

    let snapshots = capture.parts_of(Kind::Snapshot).zip(timeline.header);
    if let (Some((part, header)), false) = (snapshots.last(), anchors.is_empty()) {
        // A passive driver's entries are in the dump.
        let own = if origin.kind == Kind::Snapshot {
            &ring[..]
        } else {
            &[]
        };
        excerpt.add_as(&part.name, Kind::Snapshot, snapshot(header, anchors, own));
    }
    if origin.kind == Kind::Dump && !ring.is_empty() {
        excerpt.add_as(&origin.part, Kind::Dump, ring);
    }
    Ok(excerpt)
}

/// From the first sleep's begin up to the next one's. The reads between them give the tick rate.
fn anchors_within(anchors: &[Anchor], boottime_ns: &RangeInclusive<u64>) -> Range<usize> {
    let begins = |anchor: &Anchor| {
        let moment = anchor_parts(anchor.code).map(|(moment, _)| moment);
        matches!(moment, Some(Moment::SuspendBegin | Moment::HibernateBegin))
    };
    let is_ours = |anchor: &Anchor| boottime_ns.contains(&anchor.boottime_ns);
    let Some(first) = anchors.iter().position(|it| begins(it) && is_ours(it)) else {
        return 0..0;
    };
    let next = anchors[first..]
        .iter()
        .position(|it| begins(it) && !is_ours(it));
    first..next.map_or(anchors.len(), |next| first + next)
}

fn entries_at(timeline: &Timeline, anchors: &[Anchor]) -> Range<usize> {
    let (Some(first), Some(last)) = (anchors.first(), anchors.last()) else {
        return 0..0;
    };
    let pins = &timeline.clock.pins;
    let from = pins.partition_point(|pin| pin.kernel.boottime_ns < first.boottime_ns);
    let to = pins.partition_point(|pin| pin.kernel.boottime_ns <= last.boottime_ns);
    let start = match pins.get(from..to).and_then(<[_]>::first) {
        Some(pin) if pin.kernel == *first => pin.index,
        // The sleep is overwritten, or still in the SRAM of a firmware that cannot flush.
        None => return 0..0,
        // Its first entries were overwritten.
        Some(_) => pins[..from].last().map_or(0, |pin| pin.index + 1),
    };
    start..pins.get(to).map_or(timeline.codes.len(), |pin| pin.index)
}

fn newest_sleeps(codes: &[u32], count: usize) -> Range<usize> {
    let prepares = (0..codes.len())
        .rev()
        .filter(|&at| codes[at] == LINUX_PREPARE);
    prepares.take(count).last().unwrap_or(codes.len())..codes.len()
}

/// A snapshot whose ring has not wrapped.
fn snapshot(whole: Header, anchors: &[Anchor], ring: &[u8]) -> Vec<u8> {
    let header = Header {
        header_len: Header::LEN as u16,
        anchor_len: Anchor::LEN as u16,
        anchor_count: anchors.len() as u16,
        pushed: ring.len() as u64,
        pushed_after: ring.len() as u64,
        lost: 0,
        ..whole
    };
    let anchors: Vec<_> = anchors.iter().flat_map(|it| it.to_bytes()).collect();
    [&header.to_bytes()[..], &anchors, ring].concat()
}
