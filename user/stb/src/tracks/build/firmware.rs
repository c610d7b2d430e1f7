// SPDX-License-Identifier: MIT OR Apache-2.0

//! Puts the trace's entries on a track for each source, and shows where some are missing.

use std::collections::HashSet;

use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::draft::Node;
use super::frames::Spot;
use crate::abi::{DriverCode, ENTRY_LEN};
use crate::knowledge::names::{Meaning, Severity};
use crate::tracks::extras::{Extra, Origin};
use crate::tracks::{Category, Position, Shape, Tone};

impl Builder<'_> {
    pub(super) fn add_entries(&mut self, positions: &[Position]) {
        let timeline = &self.report.timeline;
        let mut known = FxHashMap::default();
        for (index, (&code, &position)) in timeline.codes.iter().zip(positions).enumerate() {
            let (node, label) = match DriverCode::decode(code) {
                Some(DriverCode::Marker(_)) => self.marker(index, code),
                _ => *known.entry(code).or_insert_with(|| self.entry(code)),
            };
            let track = self.draft.columns(node);
            track.shape = Shape::Instants;
            track.start.push(position);
            track.label.push(label);
            track.origin.push(Origin::entry(index));
        }
        let parts =
            [0, timeline.dead_entries()].map(|first| (first, self.extra_on_entry(first).part));
        self.draft.extras.entry_parts = parts.into();
        self.draft.extras.entry_errors = timeline.clock.errors_ns().collect();
    }

    /// The track and the label of an entry with this code.
    fn entry(&mut self, code: u32) -> (Node, u32) {
        let meaning = self.sources.meaning(code);
        let (source, about) = match meaning.source {
            Some(source) => (source.to_owned(), format!("The codes of {source}")),
            None if self.report.timeline.code_bits() < u32::BITS => (
                "unknown".into(),
                "Codes of which too few bits were kept to tell who wrote them".into(),
            ),
            None => (
                format!("{:#04x}xxxxxx", code >> 24),
                "Codes with one top byte, which is taken to name their writer".into(),
            ),
        };
        let node = self.draft.under(Category::Firmware, &source, &about);
        let label = self.draft.label(&name(&meaning), tone(&meaning), None);
        (node, label)
    }

    fn marker(&mut self, index: usize, code: u32) -> (Node, u32) {
        let recording = self.report.timeline.recording.as_ref();
        let label = recording.and_then(|it| it.label(index)).map(String::from);
        let label = label.unwrap_or_else(|| name(&self.sources.meaning(code)));
        let about = "Markers among the trace's entries";
        let node = self.draft.under(Category::Marker, "firmware trace", about);
        (node, self.draft.label(&label, Tone::Landmark, None))
    }

    /// The anchors whose entries the ring has lost, or a passive driver never read.
    pub(super) fn add_lone_anchors(&mut self) {
        let timeline = &self.report.timeline;
        let key = |anchor: &crate::abi::Anchor| (anchor.code, anchor.boottime_ns);
        let pins = timeline.clock.pins.iter();
        let pinned: HashSet<_> = pins.map(|pin| key(&pin.kernel)).collect();
        let about = "The driver's anchors whose entries are not in the trace";
        let node = self.draft.under(Category::Firmware, "anchors alone", about);
        let anchors = timeline.anchors.iter().enumerate();
        for (place, anchor) in anchors.filter(|(_, it)| !pinned.contains(&key(it))) {
            let at = self.at_boottime(anchor.boottime_ns);
            let extra = Extra {
                uncertainty_ns: Some(anchor.window_ns.into()),
                ..self.extra_on_entry(timeline.dead_entries())
            };
            let name = name(&self.sources.meaning(anchor.code));
            self.draft.instant(node, at, (&name, Tone::Faint), extra);
            self.lone_anchors.insert(place, at);
        }
    }

    pub(super) fn add_lost_entries(&mut self) {
        let timeline = &self.report.timeline;
        let mut losses = Vec::new();
        if let Some(recording) = &timeline.recording {
            let each = recording.losses.iter();
            losses.extend(each.map(|loss| (loss.index, loss.to_string(), loss.entries)));
        } else if let Some(header) = timeline.header {
            let turned = header.pushed.saturating_sub(header.ring_len.into());
            let count = turned.saturating_add(header.lost.into()) / ENTRY_LEN as u64;
            let name = format!("{count} older entries lost: the ring went round");
            losses.extend((count > 0).then_some((timeline.dead_entries(), name, Some(count))));
        }
        if let Some(boot) = timeline.previous_boot.as_ref().filter(|it| it.proven > 0) {
            let name = "entries of the previous boot are missing before this";
            losses.extend(boot.gaps.iter().map(|&index| (index, name.into(), None)));
            let last = boot.entries.end.saturating_sub(1);
            let caveats = boot.caveats().join(". ");
            let name = format!("the previous boot's proven entries end. {caveats}");
            losses.extend((!caveats.is_empty()).then_some((last, name, None)));
        }
        for (index, name, count) in losses {
            if let Some(last) = timeline.codes.len().checked_sub(1) {
                let extra = self.extra_on_entry(index);
                self.add_loss(Spot::Entry(index.min(last)), &name, count, extra);
            }
        }
    }
}

fn name(meaning: &Meaning) -> String {
    match (meaning.name, meaning.stage) {
        (Some(_), _) => meaning.to_string(),
        (None, Some(stage)) => format!("{:#010x} ({stage})", meaning.code),
        (None, None) => format!("{:#010x}", meaning.code),
    }
}

fn tone(meaning: &Meaning) -> Tone {
    match (meaning.severity, meaning.source) {
        (Some(Severity::Error), _) => Tone::Error,
        (Some(Severity::Warning), _) => Tone::Warning,
        (_, Some("linux")) => Tone::Landmark,
        (_, Some("amd_stb")) => Tone::Faint,
        _ => Tone::Plain,
    }
}
