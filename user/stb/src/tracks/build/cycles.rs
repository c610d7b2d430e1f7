// SPDX-License-Identifier: MIT OR Apache-2.0

//! Where each cycle lies, by all of its sources.

use std::collections::HashSet;
use std::mem::take;

use super::builder::Builder;
use super::extent::{merge, Extent};
use super::frames::{reading, Frame, Spot};
use super::layout::Layout;
use crate::abi::Moment;
use crate::model::{json, Measure};
use crate::read::trace::steps::anchor_parts;
use crate::tracks::extras::Lasted;
use crate::tracks::{Category, CyclePlace, TimeBase, Tone};
use crate::Kind;

impl<'a> Builder<'a> {
    pub(super) fn add_extents_in_entries(&mut self) {
        for cycle in &self.report.cycles {
            let (Some(entries), marks) = (cycle.entries(), cycle.marks) else {
                continue;
            };
            let ends = [
                marks.begin.unwrap_or(*entries.start()),
                marks.end.unwrap_or(*entries.end()),
            ];
            let extent = Extent {
                cycle,
                ends: ends.map(Spot::Entry),
                has_ends: [marks.begin.or(marks.prepare), marks.end.or(marks.restore)]
                    .map(|it| it.is_some()),
                down: marks.first_check.map(Spot::Entry),
                up: marks.restore.map(Spot::Entry),
                kind: Kind::Snapshot,
                extra: self.extra_on_entry(ends[0]),
            };
            self.extents.push(extent);
        }
    }

    /// The cycles of a passive driver.
    pub(super) fn add_extents_in_anchors(&mut self) {
        let timeline = &self.report.timeline;
        let cycles = &self.report.cycles;
        for cycle in cycles.iter().filter(|it| it.first_index.is_none()) {
            let anchors = cycle.anchors.clone().filter_map(|place| {
                let (moment, _) = anchor_parts(timeline.anchors[place].code)?;
                Some((moment, *self.lone_anchors.get(&place)?))
            });
            let anchors: Vec<_> = anchors.collect();
            let Some((first, last)) = anchors.first().zip(anchors.last()) else {
                continue;
            };
            let find = |moment| anchors.iter().find(|it| it.0 == moment).map(|it| it.1);
            let extent = Extent {
                cycle,
                ends: [first.1, last.1],
                has_ends: [
                    matches!(first.0, Moment::SuspendBegin | Moment::HibernateBegin),
                    matches!(last.0, Moment::SuspendEnd | Moment::HibernateEnd),
                ],
                down: find(Moment::Check),
                up: find(Moment::Restore),
                kind: Kind::Snapshot,
                extra: self.extra_on_entry(timeline.dead_entries()),
            };
            self.extents.push(extent);
        }
    }

    /// Makes a frame for each cycle that is known only from figures.
    pub(super) fn add_extents_of_figures(&mut self) {
        let seen: HashSet<_> = self.extents.iter().map(|it| it.cycle.id).collect();
        let cycles = &self.report.cycles;
        for cycle in cycles.iter().filter(|it| !seen.contains(&it.id)) {
            let part = cycle.sources.first().map_or("", |source| &source.part);
            let ns = |measure: Measure| Some(reading((cycle.durations.us(measure)? * 1e3) as u64));
            let asleep = ns(Measure::HwSleep).filter(|&ns| ns > 0);
            let time_base = asleep.map_or(TimeBase::Order, |_| TimeBase::Firmware);
            let frame = self.frames.add(Frame::new(time_base, part));
            let [entry, resume] =
                [Measure::FirmwareEntry, Measure::FirmwareResume].map(|it| asleep.and(ns(it)));
            let down = entry.unwrap_or(0);
            let up = down + asleep.unwrap_or(1);
            let [start, down, up, end] =
                [0, down, up, up + resume.unwrap_or(0)].map(|it| self.frames.spot(frame, it));
            let extent = Extent {
                cycle,
                ends: [start, end],
                has_ends: [entry.is_some(), resume.is_some()],
                down: asleep.map(|_| down),
                up: asleep.map(|_| up),
                kind: Kind::PmcStats,
                extra: self.draft.extra_in(Some(part)),
            };
            self.extents.push(extent);
        }
    }

    /// Returns the places in order, as yet without the ids of their spans.
    pub(super) fn add_cycles(&mut self, layout: &Layout) -> Vec<CyclePlace> {
        let mut extents = take(&mut self.extents);
        // The source that places a cycle best gives its main place.
        let rank = |kind| match kind {
            Kind::Snapshot => 0,
            Kind::PmcStats => 1,
            Kind::Ftrace => 2,
            _ => 3,
        };
        extents.sort_by_key(|it| (it.cycle.id, rank(it.kind)));
        let extents = merge(extents, layout);
        let mut places = Vec::with_capacity(extents.len());
        let with_errors = self.report.cycles_with_errors();
        for own in extents.chunk_by(|a, b| a.cycle.id == b.cycle.id) {
            self.add_stages(own, layout);
            let cycle = own[0].cycle;
            let tone = Tone::of_cycle(cycle.outcome, with_errors.contains(&cycle.id));
            for (number, extent) in own.iter().enumerate() {
                places.push(self.add_cycle(extent, tone, number == 0, layout));
            }
        }
        places.sort_by_key(|place| place.start);
        places
    }

    fn add_cycle(
        &mut self,
        extent: &Extent,
        tone: Tone,
        is_main: bool,
        layout: &Layout,
    ) -> CyclePlace {
        let (cycle, timeline) = (extent.cycle, &self.report.timeline);
        let [start, end] = extent.ends.map(|it| layout.position(it));
        let mut extra = extent.extra_between(extent.ends, &self.draft.extras);
        extra.lasted = match extent.ends {
            _ if extent.has_ends != [true; 2] => Lasted::Unknown,
            // Entries with no time can still be a known time apart.
            [Spot::Entry(from), Spot::Entry(to)]
                if timeline.clock.rate.is_some()
                    && layout.axis.time_between(start, end).is_none() =>
            {
                let us = timeline.between(from, to).us;
                us.map_or(Lasted::AsShown, Lasted::of_us)
            }
            _ => Lasted::AsShown,
        };
        let outcome = json::word(cycle.outcome);
        let stack = cycle.stall.as_ref().map(|it| it.tasks[0].stack.join(" < "));
        extra.add("outcome", Some(&*outcome));
        extra.add("stack", stack.as_deref());
        extra.add("culprit", cycle.cause.culprit.as_deref());
        extra.add("summary", cycle.cause.summary.as_deref());
        extra.add("wake", cycle.wake.as_deref());
        let node = self.draft.top(Category::Cycle);
        let name = format!("cycle {}: {}", cycle.id, outcome.replace('_', " "));
        self.draft.span(node, extent.ends, (&name, tone), extra);
        let asleep = extent.stage(Measure::Asleep);
        let asleep = asleep.map(|at| at.map(|it| layout.position(it)));
        CyclePlace {
            id: cycle.id,
            outcome: cycle.outcome,
            tone,
            start,
            end: end.max(start),
            asleep: asleep.filter(|[down, up]| down <= up),
            is_main,
            event: 0,
        }
    }
}
