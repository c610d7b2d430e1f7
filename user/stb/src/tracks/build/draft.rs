// SPDX-License-Identifier: MIT OR Apache-2.0

//! The tree of tracks while it is built, and how it becomes sorted columns.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::mem::take;

use indexmap::IndexSet;
use itertools::Itertools;

use super::frames::Spot;
use crate::model::Phase;
use crate::tracks::extras::{Extra, Extras, Origin};
use crate::tracks::{Category, Label, Position, Shape, Tone, Track};

/// A track's place in the [`Draft`], which is not its final id.
pub type Node = usize;

const MACHINE: Node = 0;

struct Pending {
    start: Spot,
    label: u32,
    extra: u32,
}

#[derive(Default)]
struct DraftTrack {
    track: Track,
    events: Vec<Pending>,
    /// One for each of the `events`, if they are spans.
    ends: Vec<Spot>,
    samples: Vec<(Spot, Option<f64>)>,
}

#[derive(Default)]
pub struct Draft {
    nodes: Vec<DraftTrack>,
    named: HashMap<(Node, String), Node>,
    labels: IndexSet<Label>,
    pub extras: Extras,
}

/// The name and the description of the track that holds all of a category.
#[rustfmt::skip]
fn heading(category: Category) -> (&'static str, &'static str) {
    use Category::*;
    match category {
        Machine => ("Machine", ""),
        Axis => ("Axis", "What the horizontal axis measures in each stretch"),
        Recording => ("Recording", "From the recording's start to its end"),
        Cycle => ("Sleep cycles", "Each attempt to sleep, and how it ended"),
        Stage => ("Stages", "Each cycle's way down, its sleep and its way up"),
        Finding => ("Findings", "What the diagnosis found, each at its first evidence"),
        Divergence => ("Divergence", "Where a cycle left the path of the good ones: a lead, not a verdict"),
        Loss => ("Losses", "Where events are missing"),
        Marker => ("Markers", "Marks from software"),
        Firmware => ("Firmware", "The entries of the firmware's trace, by who wrote them"),
        Phase => ("Kernel phases", "The steps that the kernel takes on each side of a sleep"),
        Device => ("Devices", "Each device's callbacks, under its parent; failed and slow ones first"),
        Log => ("Kernel log", "Each log's lines"),
        Ftrace => ("Kernel events", "ftrace's other events, by name"),
        Call => ("Processes", "Calls of probed functions"),
        Gpu => ("GPU", "Sampled counters"),
    }
}

impl Draft {
    /// A tree that has only the machine.
    pub fn new(name: Option<&str>, description: String) -> Self {
        let mut machine = DraftTrack::default();
        machine.track.name = name.unwrap_or(heading(Category::Machine).0).into();
        machine.track.description = description;
        Self {
            nodes: vec![machine],
            ..Self::default()
        }
    }

    /// The track that holds all of a category.
    pub fn top(&mut self, category: Category) -> Node {
        let (name, about) = heading(category);
        let node = self.child(MACHINE, name, about);
        self.columns(node).category = category;
        node
    }

    /// The child with this name of the track that holds all of a category.
    pub fn under(&mut self, category: Category, name: &str, about: &str) -> Node {
        let top = self.top(category);
        self.child(top, name, about)
    }

    /// The child of `parent` with this name, which is made if need be. It has its parent's
    /// category, gets its shape from what is put on it, and is left out if nothing is.
    pub fn child(&mut self, parent: Node, name: &str, about: &str) -> Node {
        *self.named.entry((parent, name.into())).or_insert_with(|| {
            let track = Track {
                parent: Some(parent),
                name: name.into(),
                description: about.into(),
                category: self.nodes[parent].track.category,
                ..Track::default()
            };
            self.nodes.push(DraftTrack {
                track,
                ..DraftTrack::default()
            });
            self.nodes.len() - 1
        })
    }

    /// How many ancestors a track has.
    pub fn depth(&self, node: Node) -> usize {
        let parent = |&node: &Node| self.nodes[node].track.parent;
        std::iter::successors(parent(&node), parent).count()
    }

    /// For filling a track's columns directly, in order.
    pub fn columns(&mut self, node: Node) -> &mut Track {
        &mut self.nodes[node].track
    }

    pub fn label(&mut self, name: &str, tone: Tone, phase: Option<Phase>) -> u32 {
        let name = name.into();
        self.labels.insert_full(Label { name, tone, phase }).0 as u32
    }

    /// An extra that names the part of the capture that its event comes from.
    pub fn extra_in(&mut self, part: Option<&str>) -> Extra {
        let parts = &mut self.extras.parts;
        Extra {
            part: part.map(|name| match parts.get_index_of(name) {
                Some(known) => known as u32,
                None => parts.insert_full(name.into()).0 as u32,
            }),
            ..Extra::default()
        }
    }

    pub fn instant(&mut self, node: Node, start: Spot, (name, tone): (&str, Tone), extra: Extra) {
        let event = Pending {
            start,
            label: self.label(name, tone, extra.phase),
            extra: self.extras.push(extra) as u32,
        };
        self.columns(node).shape = Shape::Instants;
        self.nodes[node].events.push(event);
    }

    pub fn span(&mut self, node: Node, [start, end]: [Spot; 2], label: (&str, Tone), extra: Extra) {
        self.instant(node, start, label, extra);
        self.columns(node).shape = Shape::Spans;
        self.nodes[node].ends.push(end);
    }

    pub fn sample(&mut self, node: Node, at: Spot, value: Option<f64>) {
        self.columns(node).shape = Shape::Counter;
        self.nodes[node].samples.push((at, value));
    }

    /// The tracks in the order of display, their labels, and their extras.
    pub fn finish(
        mut self,
        position: impl Fn(Spot) -> Position,
    ) -> (Vec<Track>, Vec<Label>, Extras) {
        // A child is always made after its parent.
        let mut children = vec![Vec::new(); self.nodes.len()];
        for (node, DraftTrack { track, .. }) in self.nodes.iter().enumerate().rev() {
            let is_used = track.shape != Shape::Group || !children[node].is_empty();
            if let Some(parent) = track.parent.filter(|_| is_used) {
                children[parent].push((track.category, node));
            }
        }
        let mut tracks: Vec<Track> = Vec::new();
        let mut waiting = vec![(MACHINE, None)];
        while let Some((node, parent)) = waiting.pop() {
            let id = tracks.len();
            children[node].sort_unstable();
            waiting.extend(children[node].iter().rev().map(|it| (it.1, Some(id))));
            let first_event = tracks.last().map_or(0, |track| track.event_ids().end);
            tracks.push(Track {
                id,
                parent,
                first_event,
                ..take(&mut self.nodes[node]).finish(&position)
            });
        }
        (tracks, self.labels.into_iter().collect(), self.extras)
    }
}

impl DraftTrack {
    fn finish(self, position: impl Fn(Spot) -> Position) -> Track {
        let mut track = self.track;
        let mut ends = self.ends.into_iter().map(&position);
        let placed = |event: Pending| {
            let start = position(event.start);
            let end = ends.next().map_or(start, |end| end.max(start));
            (start, Reverse(end), event.extra, event.label)
        };
        let events = self.events.into_iter().map(placed).sorted_unstable();
        for (start, Reverse(end), extra, label) in events {
            track.start.push(start);
            track.label.push(label);
            track.origin.push(Origin::extra(extra as usize));
            if track.shape == Shape::Spans {
                track.end.push(end);
            }
        }
        track.lane = lanes(&track.start, &track.end);

        let samples = self.samples.into_iter().map(|(at, it)| (position(at), it));
        for (at, value) in samples.sorted_by_key(|&(at, _)| at) {
            track.start.push(at);
            track.value.push(value);
        }
        track
    }
}

/// Gives each span the first lane that is free.
fn lanes(starts: &[Position], ends: &[Position]) -> Vec<u32> {
    let (mut busy, mut free) = (BinaryHeap::new(), BinaryHeap::new());
    let place = |(&start, &end): (&Position, &Position)| {
        while let Some(&Reverse((_, lane))) = busy.peek().filter(|&&Reverse((it, _))| it <= start) {
            free.push(Reverse(lane));
            busy.pop();
        }
        let lane = free.pop().map_or(busy.len() as u32, |Reverse(lane)| lane);
        busy.push(Reverse((end, lane)));
        lane
    };
    starts.iter().zip(ends).map(place).collect()
}
