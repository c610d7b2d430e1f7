// SPDX-License-Identifier: MIT OR Apache-2.0

//! Where one source shows a cycle.

use super::frames::Spot;
use super::layout::Layout;
use crate::model::{Cycle, Measure};
use crate::tracks::extras::{Extra, Extras};
use crate::Kind;

pub struct Extent<'a> {
    pub cycle: &'a Cycle,
    pub ends: [Spot; 2],
    /// Whether those are its true start and its true end.
    pub has_ends: [bool; 2],
    /// Where it went to sleep, and where it woke.
    pub down: Option<Spot>,
    pub up: Option<Spot>,
    pub kind: Kind,
    pub extra: Extra,
}

impl Extent<'_> {
    /// What this source measures in the place of a stage.
    pub fn part_of(&self, stage: Measure) -> Option<Measure> {
        match (self.kind, stage) {
            (Kind::PmcStats, Measure::Suspend) => Some(Measure::FirmwareEntry),
            (Kind::PmcStats, Measure::Asleep) => Some(Measure::HwSleep),
            (Kind::PmcStats, _) => Some(Measure::FirmwareResume),
            (Kind::Snapshot, Measure::Suspend) => Some(Measure::PrepareToCheck),
            _ => None,
        }
    }

    /// Where this source shows a stage, whether or not it can say how long that took.
    pub fn stage(&self, measure: Measure) -> Option<[Spot; 2]> {
        let [start, end] = [0, 1].map(|side| self.has_ends[side].then_some(self.ends[side]));
        // Where a log stops on the way down, its last line is not the sleep.
        let is_down = self.kind != Kind::KernelLog || self.up.is_some();
        match measure {
            Measure::Suspend if is_down => Some([start?, self.down?]),
            Measure::Asleep if !self.cycle.turned_back() => Some([self.down?, self.up?]),
            Measure::Resume => Some([self.up?, end?]),
            _ => None,
        }
    }

    /// The extra of a span of its cycle.
    pub fn extra_between(&self, at: [Spot; 2], extras: &Extras) -> Extra {
        let [from, to] = at.map(|spot| match spot {
            Spot::Entry(index) => extras.entry_error(index),
            _ => self.extra.uncertainty_ns,
        });
        Extra {
            cycle: Some(self.cycle.id),
            uncertainty_ns: from.zip(to).map(|(a, b)| a.saturating_add(b)),
            ..self.extra.clone()
        }
    }
}

/// Merges the extents of a cycle that overlap, which only those on one clock can.
pub fn merge<'a>(extents: Vec<Extent<'a>>, layout: &Layout) -> Vec<Extent<'a>> {
    let at = |extent: &Extent| extent.ends.map(|it| layout.position(it));
    let mut merged: Vec<Extent> = Vec::with_capacity(extents.len());
    for new in extents {
        let [start, end] = at(&new);
        let mut same = merged
            .iter_mut()
            .rev()
            .take_while(|it| it.cycle.id == new.cycle.id);
        let Some(known) = same.find(|it| at(it)[0] <= end && start <= at(it)[1]) else {
            merged.push(new);
            continue;
        };
        for (side, is_wider) in [(0, start < at(known)[0]), (1, end > at(known)[1])] {
            known.has_ends[side] |= new.has_ends[side];
            if is_wider {
                known.ends[side] = new.ends[side];
            }
        }
        if known.down.is_none() && known.up.is_none() {
            known.kind = new.kind;
        }
        (known.down, known.up) = (known.down.or(new.down), known.up.or(new.up));
    }
    merged
}
