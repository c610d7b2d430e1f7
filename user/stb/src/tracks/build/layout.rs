// SPDX-License-Identifier: MIT OR Apache-2.0

//! Lays the frames side by side, and so turns readings into positions.

use std::{collections::BinaryHeap, ops::Range};

use super::frames::{Break, Frame, FrameId, Frames, Spot, Within};
use crate::tracks::{Axis, Position, Section, TimeBase, Unit};

/// A gap of unknown length is drawn an eighth as wide as its lesser neighbour, within these bounds.
const GAP: [u64; 2] = [1000, 1_000_000_000];

/// The most room that is left on either side of a frame that lies within another.
const MARGIN: u64 = 1_000_000;

/// The axis has 2^63 positions. The frames that show time get half of them, or 146 years,
const ROOM_FOR_TIME: u128 = 1 << 62;
/// and the others an eighth. The rest is for the gaps, and for the time before the first frame.
const ROOM_FOR_COUNTS: f64 = (1u64 << 60) as f64;

/// A run of one frame's readings, with no unknown gap in it.
#[derive(Clone, Copy)]
pub struct Piece {
    /// The reading at `start`.
    first: i64,
    start: Position,
    /// The number of positions from `start` to its last.
    length: u64,
    stride: f64,
}

impl Piece {
    #[inline]
    pub fn position(self, reading: i64) -> Position {
        self.start + steps(reading - self.first, self.stride).min(self.length)
    }
}

/// The positions that `count` readings take.
#[inline]
fn steps(count: i64, stride: f64) -> u64 {
    if stride == 1.0 {
        count.max(0) as u64
    } else {
        (count as f64 * stride + 0.5) as u64
    }
}

#[derive(Default)]
pub struct Layout {
    pub axis: Axis,
    /// Each stretch with one clock, from its first position to its last, with its label.
    pub stretches: Vec<([Position; 2], Unit, String)>,
    /// The gaps of unknown length.
    pub gaps: Vec<[Position; 2]>,
    /// Where each of the trace's entries lies.
    pub entries: Vec<Position>,
    /// The pieces of each frame, in order.
    pieces: Vec<Vec<Piece>>,
    clocks: usize,
}

/// What interrupts a piece.
enum Interruption {
    Slip(u64),
    /// Another frame, with its stride and the readings that it covers up.
    Inset(FrameId, f64, u64),
}

impl Layout {
    pub fn new(frames: &mut Frames) -> Self {
        let mut layout = Self {
            pieces: vec![Vec::new(); frames.list.len()],
            ..Self::default()
        };
        for frame in &mut frames.list {
            frame.edges.sort_unstable();
        }
        let mut interruptions = insets(frames);
        let (shrink, longest_silence) = (shrinkage(frames), longest_kept_silence(frames));
        for &id in &frames.order {
            let frame = &frames.list[id];
            let Some([least, greatest]) = frame.extent else {
                continue;
            };
            let mut inside = std::mem::take(&mut interruptions[id]);
            // Each ends a piece, and holds the readings that are left out before the next.
            let too_long = silences(frame).filter(|it| it.end - it.start > longest_silence);
            let mut cuts: Vec<_> = too_long.collect();
            for &(at, kind) in &frame.breaks {
                match kind {
                    _ if at <= least || at > greatest => {}
                    Break::Stood => cuts.push(at..at),
                    Break::Slip(ns) => inside.push((at, Interruption::Slip(ns))),
                }
            }
            cuts.push(greatest + 1..greatest + 1);
            cuts.sort_by_key(|cut| cut.start);
            inside.sort_by_key(|&(at, _)| at);
            let stride = match frame.unit() {
                Unit::Time => 1.0,
                _ => frame.stride() * shrink,
            };
            let (mut first, mut inside) = (least, &inside[..]);
            for cut in cuts {
                if first < cut.start {
                    let own;
                    (own, inside) = inside.split_at(inside.partition_point(|it| it.0 < cut.start));
                    layout.add(frames, (id, stride), first..cut.start, own);
                }
                first = first.max(cut.end);
            }
        }
        layout
    }

    /// The piece of `frame` that holds `reading`; `None` if there was no room for the frame.
    pub fn piece(&self, frame: FrameId, reading: i64) -> Option<Piece> {
        let pieces = &self.pieces[frame];
        let begun = pieces.partition_point(|piece| piece.first <= reading);
        pieces.get(begun.saturating_sub(1)).copied()
    }

    pub fn position(&self, spot: Spot) -> Position {
        match spot {
            Spot::Reading(frame, at) => self.piece(frame, at).map_or(0, |it| it.position(at)),
            Spot::Entry(index) => self.entries[index],
            Spot::Placed(position) => position,
        }
    }

    /// Adds a piece to the right of the others.
    fn add(
        &mut self,
        frames: &Frames,
        (id, stride): (FrameId, f64),
        readings: Range<i64>,
        inside: &[(i64, Interruption)],
    ) {
        let (frame, count) = (&frames.list[id], readings.end - readings.start);
        let start = match self.stretches.last() {
            Some(&([from, to], ..)) => {
                let gap = ((to - from).min(steps(count, stride)) / 8).clamp(GAP[0], GAP[1]);
                let end = self.axis.extent().end;
                self.gaps.push([end, end + gap]);
                end + gap
            }
            // Other programs then show the same times as this one.
            None if frame.unit() == Unit::Time => readings.start.max(0) as u64,
            None => 0,
        };
        let piece = Piece {
            first: readings.start,
            start,
            length: steps(count - 1, stride),
            stride,
        };
        let first = self.axis.sections.len();
        let mut section = self.begin(frames, id, piece);
        for (at, interruption) in inside {
            let from = piece.position(*at).max(section.start);
            let mut rest = Section {
                start: from,
                ..section.clone()
            };
            section.end = from;
            let kept = (section.start < from).then(|| section.clone());
            self.axis.sections.extend(kept);
            match *interruption {
                Interruption::Slip(ns) => rest.slip_ns = rest.slip_ns.saturating_add(ns),
                Interruption::Inset(inset, stride, length) => {
                    let piece = Piece {
                        first: frames.list[inset].extent.unwrap_or_default()[0],
                        start: from,
                        length,
                        stride,
                    };
                    let own = self.begin(frames, inset, piece);
                    rest.start = own.end;
                    self.finish(piece, own);
                }
            }
            rest.origin += (rest.start - section.start) as i64;
            section = rest;
        }
        self.finish(piece, section);
        for section in &mut self.axis.sections[first..] {
            if section.unit == Unit::Time {
                let to = section.reading(section.end);
                section.uncertainty_ns = frame.uncertainty_between(section.origin, to);
            }
        }
    }

    /// Notes a piece of a frame, and returns a section for all of it.
    fn begin(&mut self, frames: &Frames, id: FrameId, piece: Piece) -> Section {
        let frame = &frames.list[id];
        self.pieces[id].push(piece);
        self.clocks += 1;
        Section {
            start: piece.start,
            end: piece.start + piece.length + 1,
            unit: frame.unit(),
            time_base: frame.time_base,
            clock: self.clocks,
            origin: piece.first,
            stride: piece.stride,
            resolution: frame.resolution,
            uncertainty_ns: None,
            slip_ns: 0,
            dates: frame.dates.clone(),
            label: frame.label(),
        }
    }

    /// Adds the last section of a piece.
    fn finish(&mut self, piece: Piece, last: Section) {
        let at = [piece.start, piece.start + piece.length];
        self.stretches.push((at, last.unit, last.label.clone()));
        self.axis.sections.push(last);
    }
}

/// The factor by which ticks and order must be drawn narrower to fit. It is 1 but for wild rates.
fn shrinkage(frames: &Frames) -> f64 {
    let counts = frames.side_by_side().filter(|it| it.unit() != Unit::Time);
    let wanted: f64 = counts.map(|it| it.length() as f64 * it.stride()).sum();
    ROOM_FOR_COUNTS / wanted.max(ROOM_FOR_COUNTS)
}

/// If the frames that show time do not fit, silences longer than this give way to gaps.
fn longest_kept_silence(frames: &Frames) -> i64 {
    let timed = || frames.side_by_side().filter(|it| it.unit() == Unit::Time);
    let mut wanted: u128 = timed().map(|it| it.length() as u128).sum();
    let mut longest = i64::MAX;
    if wanted > ROOM_FOR_TIME {
        let lengths = timed().flat_map(silences).map(|it| it.end - it.start);
        let mut lengths: BinaryHeap<_> = lengths.collect();
        while let Some(length) = lengths.pop().filter(|_| wanted > ROOM_FOR_TIME) {
            wanted -= length as u128;
            longest = length - 1;
        }
    }
    longest
}

/// The readings between one event and the next, in a frame that shows time and holds no entries.
/// The trace's own times always fit.
fn silences(frame: &Frame) -> impl Iterator<Item = Range<i64>> {
    use TimeBase::{Firmware, KernelStamps, LoggerStamps};
    let edges = match frame.time_base {
        KernelStamps | LoggerStamps | Firmware => &frame.edges[..],
        _ => &[],
    };
    let between = edges.windows(2).map(|pair| pair[0] + 1..pair[1]);
    between.filter(|it| !it.is_empty())
}

/// For each frame, where those that lie within it go: into the longest stretch in which nothing
/// else happens, so that they line up with nothing.
fn insets(frames: &Frames) -> Vec<Vec<(i64, Interruption)>> {
    let mut found: Vec<_> = frames.list.iter().map(|_| Vec::new()).collect();
    let inner = |(id, frame): (FrameId, &Frame)| {
        Some((frame.within?, id, frame.length() as f64 * frame.stride()))
    };
    let inner: Vec<_> = frames.list.iter().enumerate().filter_map(inner).collect();
    for group in inner.chunk_by(|a, b| a.0 == b.0) {
        let within = group[0].0;
        let hole = longest_hole(&frames.list[within.frame].edges, within);
        let room = (hole.end - hole.start).max(0) as u64;
        let margin = (room / 16 / group.len() as u64).min(MARGIN);
        if margin < 2 {
            continue;
        }
        let wanted: f64 = group.iter().map(|&(.., length)| length).sum();
        let scale = (room as f64 * 0.8 / wanted).min(1.0);
        let mut at = hole.start + margin as i64;
        for (place, &(_, id, length)) in group.iter().enumerate() {
            let length = (length * scale).ceil() as u64;
            // What follows the last fall of the clock is nearest to the wake.
            if place > 0 && place + 1 == group.len() {
                at = at.max(hole.end - (margin + length) as i64);
            }
            let stride = frames.list[id].stride() * scale;
            found[within.frame].push((at, Interruption::Inset(id, stride, length)));
            at += (length + margin) as i64;
        }
    }
    found
}

fn longest_hole(edges: &[i64], within: Within) -> Range<i64> {
    let later = &edges[edges.partition_point(|&edge| edge <= within.after)..];
    let ends = later.iter().take_while(|&&edge| edge < within.before);
    let (mut start, mut longest) = (within.after, within.after..within.after);
    for &end in ends.chain([&within.before]) {
        if end - start >= longest.end - longest.start {
            longest = start..end;
        }
        start = end;
    }
    longest
}
