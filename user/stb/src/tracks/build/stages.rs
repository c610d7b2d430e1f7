// SPDX-License-Identifier: MIT OR Apache-2.0

//! Each cycle's way down, its sleep and its way up, drawn where their durations were measured.

use super::builder::Builder;
use super::extent::Extent;
use super::frames::{reading_of_us, Spot};
use super::layout::Layout;
use crate::model::{Measure, Point};
use crate::tracks::extras::Lasted;
use crate::tracks::{Category, Tone};

impl Builder<'_> {
    /// `extents` are those of one cycle, the main one first.
    pub(super) fn add_stages(&mut self, extents: &[Extent], layout: &Layout) {
        let cycle = extents[0].cycle;
        let node = self.draft.top(Category::Stage);
        let has_length = |&[from, to]: &[Spot; 2]| layout.position(from) < layout.position(to);
        for measure in [Measure::Suspend, Measure::Asleep, Measure::Resume] {
            let span = cycle.durations.span(measure);
            let ends = span.and_then(|span| span.ends.as_deref());
            let measured =
                ends.and_then(|[from, to]| Some([self.spot_of(from)?, self.spot_of(to)?]));
            let mut shown = extents.iter().filter_map(|extent| extent.stage(measure));
            let measured = measured.filter(has_length);
            let Some(at) = measured.or_else(|| shown.find(has_length)) else {
                continue;
            };
            let holds = |it: &&Extent| {
                let [first, last] = it.ends.map(|it| layout.position(it));
                (first..=last).contains(&layout.position(at[1]))
            };
            let extent = extents.iter().find(holds).unwrap_or(&extents[0]);
            // A trace without anchors, or the firmware alone, measures only a part of the stage.
            let part = extent.part_of(measure).filter(|_| span.is_none());
            let drawn = part.and_then(|part| cycle.durations.span(part)).or(span);
            let name = drawn.map_or(measure, |span| span.measure).name();
            let us = drawn.and_then(|span| span.length.us);
            let mut extra = extent.extra_between(at, &self.draft.extras);
            extra.lasted = us.map_or(Lasted::Unknown, Lasted::of_us);
            let mut tone = Tone::Plain;
            if measure == Measure::Asleep {
                tone = Tone::Faint;
                let deepest = cycle.durations.us(Measure::HwSleep);
                extra.add("hw_sleep_us", deepest.map(|us| us as i64));
            }
            self.stage_edges.extend(at.map(|it| layout.position(it)));
            self.draft.span(node, at, (name, tone), extra);
        }
    }

    fn spot_of(&self, point: &Point) -> Option<Spot> {
        match point {
            Point::Entry(index) => Some(Spot::Entry(*index)),
            Point::Anchor(place) => self.lone_anchors.get(place).copied(),
            Point::Line {
                part,
                line,
                earlier_us,
            } => match (*self.lines.get(&(&**part, *line))?)? {
                Spot::Reading(frame, at) => {
                    Some(Spot::Reading(frame, at - reading_of_us(*earlier_us)))
                }
                spot => Some(spot),
            },
        }
    }
}
