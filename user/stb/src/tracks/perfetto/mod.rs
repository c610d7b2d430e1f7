// SPDX-License-Identifier: MIT OR Apache-2.0

//! Writes [`Tracks`] in Perfetto's own format.
//!
//! A timestamp is a position on the axis, so the track `Axis` must say where that is no time.

mod entries;
mod proto;

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};

use prost::Message;

use crate::tracks::{self, Category, Event, Label, Position, Shape, Track, Tracks};
use crate::Timeline;
use proto::{
    name_iid, CounterDescriptor, DebugAnnotation, Interned, InternedData, Trace, TracePacket,
    TrackDescriptor, TrackEvent, Type, Value, SEQUENCE,
};

const NAMES_PER_PACKET: usize = 1024;

/// Perfetto drops slices from much deeper in a stack.
const MAX_DEPTH: usize = 200;

/// Writes `tracks`, which were built from `timeline`, in many small pieces.
pub fn write(out: impl Write, tracks: &Tracks, timeline: &Timeline) -> io::Result<()> {
    let mut writer = Writer {
        out,
        tracks,
        last_uuid: tracks.tracks.len() as u64,
    };
    writer.intern()?;
    for track in &tracks.tracks {
        writer.describe(descriptor(track))?;
    }
    for track in &tracks.tracks {
        let is_entries = tracks.events(track).next().and_then(Event::entry).is_some();
        match track.shape {
            Shape::Group => {}
            Shape::Instants if is_entries => {
                let common = named(Type::Instant, uuid(track.id), track.category, None);
                entries::write(&mut writer.out, (tracks, track), timeline, &common)?;
            }
            Shape::Instants => tracks
                .events(track)
                .try_for_each(|event| writer.begin(Type::Instant, uuid(track.id), event))?,
            Shape::Spans => writer.spans(track)?,
            Shape::Counter => writer.counter(track)?,
        }
    }
    Ok(())
}

struct Writer<'a, W> {
    out: W,
    tracks: &'a Tracks,
    last_uuid: u64,
}

impl<W: Write> Writer<'_, W> {
    fn packet(&mut self, packet: TracePacket) -> io::Result<()> {
        let packet = vec![TracePacket {
            trusted_packet_sequence_id: Some(SEQUENCE),
            ..packet
        }];
        self.out.write_all(&Trace { packet }.encode_to_vec())
    }

    fn event(&mut self, at: Position, event: TrackEvent) -> io::Result<()> {
        self.packet(TracePacket {
            timestamp: Some(at),
            track_event: Some(event),
            ..TracePacket::default()
        })
    }

    fn describe(&mut self, descriptor: TrackDescriptor) -> io::Result<()> {
        self.packet(TracePacket {
            track_descriptor: Some(descriptor),
            ..TracePacket::default()
        })
    }

    fn intern(&mut self) -> io::Result<()> {
        let categories: BTreeSet<_> = self.tracks.tracks.iter().map(|it| it.category).collect();
        let category = |category: Category| Interned {
            iid: category_iid(category),
            name: category.key().into(),
        };
        self.packet(TracePacket {
            sequence_flags: Some(proto::SEQ_INCREMENTAL_STATE_CLEARED),
            interned_data: Some(InternedData {
                event_categories: categories.into_iter().map(category).collect(),
                event_names: Vec::new(),
                debug_annotation_names: entries::annotation_names(),
            }),
            ..TracePacket::default()
        })?;
        let mut labels = self.tracks.labels.iter().zip(0..).peekable();
        let name = |(label, place): (&Label, u32)| Interned {
            iid: name_iid(place),
            name: label.name.to_string(),
        };
        while labels.peek().is_some() {
            self.packet(TracePacket {
                interned_data: Some(InternedData {
                    event_names: labels.by_ref().take(NAMES_PER_PACKET).map(name).collect(),
                    ..InternedData::default()
                }),
                ..TracePacket::default()
            })?;
        }
        Ok(())
    }

    /// Describes one more track beside `track`, and returns its id.
    fn sibling(&mut self, track: &Track, name: String) -> io::Result<u64> {
        self.last_uuid += 1;
        self.describe(TrackDescriptor {
            uuid: self.last_uuid,
            name,
            counter: None,
            ..descriptor(track)
        })?;
        Ok(self.last_uuid)
    }

    fn begin(&mut self, kind: Type, uuid: u64, event: Event) -> io::Result<()> {
        let label = event.track.label[event.row];
        let begin = TrackEvent {
            debug_annotations: annotations(event),
            ..named(kind, uuid, event.track.category, Some(label))
        };
        self.event(event.start(), begin)
    }

    fn end(&mut self, uuid: u64, at: Position) -> io::Result<()> {
        self.event(at, bare(Type::SliceEnd, uuid))
    }

    /// Perfetto's tracks are stacks. A span that only overlaps the one before goes on a track for
    /// its lane, which has the same name, and which Perfetto's UI therefore draws as part of this.
    fn spans(&mut self, track: &Track) -> io::Result<()> {
        let (own, mut open, mut lanes) = (uuid(track.id), Vec::new(), HashMap::new());
        for event in self.tracks.events(track) {
            let end = track.end[event.row];
            while let Some(&last) = open.last().filter(|&&last| last <= event.start()) {
                self.end(own, last)?;
                open.pop();
            }
            if open.last().is_none_or(|&last| end <= last) && open.len() < MAX_DEPTH {
                self.begin(Type::SliceBegin, own, event)?;
                open.push(end);
                continue;
            }
            let lane = match lanes.get(&track.lane[event.row]) {
                Some(&known) => known,
                None => self.sibling(track, track.name.clone())?,
            };
            lanes.insert(track.lane[event.row], lane);
            self.begin(Type::SliceBegin, lane, event)?;
            self.end(lane, end)?;
        }
        open.into_iter().rev().try_for_each(|at| self.end(own, at))
    }

    /// Perfetto draws a value until the next, so a track beside it shows where there was none.
    fn counter(&mut self, track: &Track) -> io::Result<()> {
        let absences = if track.value.contains(&None) {
            self.sibling(track, format!("{}: absent", track.name))?
        } else {
            0
        };
        let mut is_absent = false;
        for (&at, &value) in track.start.iter().zip(&track.value) {
            if is_absent && value.is_some() {
                self.end(absences, at)?;
            } else if !is_absent && value.is_none() {
                let begin = TrackEvent {
                    name: Some("absent".into()),
                    ..named(Type::SliceBegin, absences, track.category, None)
                };
                self.event(at, begin)?;
            }
            is_absent = value.is_none();
            if value.is_some() {
                let sample = TrackEvent {
                    double_counter_value: value,
                    ..bare(Type::Counter, uuid(track.id))
                };
                self.event(at, sample)?;
            }
        }
        let last = track.start.last().filter(|_| is_absent);
        last.map_or(Ok(()), |&at| self.end(absences, at))
    }
}

/// Perfetto reserves the id 0, so this function and the next two count from 1.
fn uuid(track: usize) -> u64 {
    track as u64 + 1
}

fn category_iid(category: Category) -> u64 {
    category as u64 + 1
}

fn descriptor(track: &Track) -> TrackDescriptor {
    let is_bytes = track.unit.as_deref() == Some("bytes");
    TrackDescriptor {
        uuid: uuid(track.id),
        name: track.name.clone(),
        parent_uuid: track.parent.map(uuid),
        counter: (track.shape == Shape::Counter).then(|| CounterDescriptor {
            unit: is_bytes.then_some(proto::UNIT_SIZE_BYTES),
            unit_name: track.unit.clone().filter(|_| !is_bytes),
        }),
        child_ordering: Some(proto::EXPLICIT),
        sibling_order_rank: track.id.try_into().ok(),
        description: track.description.clone(),
    }
}

fn bare(kind: Type, track_uuid: u64) -> TrackEvent {
    TrackEvent {
        r#type: kind.into(),
        track_uuid,
        ..TrackEvent::default()
    }
}

fn named(kind: Type, uuid: u64, category: Category, label: Option<u32>) -> TrackEvent {
    TrackEvent {
        category_iids: vec![category_iid(category)],
        name_iid: label.map(name_iid),
        ..bare(kind, uuid)
    }
}

/// An event's details, and whatever of its time and length Perfetto would show wrongly.
fn annotations(event: Event) -> Vec<DebugAnnotation> {
    let text = |text: &str| Value::Text(text.into());
    let us = |ns: u64| Value::Double(ns as f64 / 1e3);
    let drawn = event.end().map(|end| end - event.start());
    let duration = event.duration_ns();
    let is_misdrawn = duration
        .zip(drawn)
        .map_or(duration != drawn, |(a, b)| a.abs_diff(b) >= 1000);
    let duration = is_misdrawn.then(|| duration.map_or(text("unknown"), us));
    let fields = event.fields().map(|(key, value)| match value {
        tracks::Value::Integer(number) => (key, Some(Value::Signed(number))),
        tracks::Value::Text(words) => (key, Some(Value::Text(words.into()))),
    });
    let known = [
        ("time", event.time_ns().is_none().then(|| text("unknown"))),
        ("duration_us", duration),
        ("uncertainty_us", event.uncertainty_ns().map(us)),
        ("cycle", event.cycle().map(|id| Value::Unsigned(id as u64))),
        ("part", event.part().map(text)),
        ("line", event.line().map(Value::Unsigned)),
    ];
    let annotation = |(name, value): (&str, Option<Value>)| {
        value.is_some().then(|| DebugAnnotation {
            name: Some(name.into()),
            value,
        })
    };
    fields.chain(known).filter_map(annotation).collect()
}
