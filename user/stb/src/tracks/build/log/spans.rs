// SPDX-License-Identifier: MIT OR Apache-2.0

//! The phases and the callbacks that a log shows of one cycle.

use std::collections::HashMap;

use super::{Run, FINE_NS};
use crate::kernel::log::landmark::{marked_phases, Landmark, Stated};
use crate::kernel::{Callback, Phase};
use crate::tracks::build::frames::reading_of_us;
use crate::tracks::build::stamped::{Scale, Stretch, Told};
use crate::tracks::build::work::{Call, Step, Work};
use crate::tracks::build::Builder;
use crate::tracks::event::Lasted;
use crate::tracks::Ground;

/// One cycle in one run of a log.
struct Reader<'r> {
    run: &'r Run<'r>,
    stretch: &'r Stretch<'r>,
    told: &'r Told<'r>,
    scale: &'r Scale,
}

impl Reader<'_> {
    fn landmarks(&self) -> impl Iterator<Item = (usize, &Landmark)> + Clone {
        let rows = self.told.rows.clone();
        rows.filter_map(|row| Some((row, self.run.landmarks[row].as_deref()?)))
    }

    fn reading(&self, row: usize) -> i64 {
        self.stretch.rows[row].1
    }

    /// Whether the stamps say when things happened, and finely.
    fn has_fine_stamps(&self) -> bool {
        let own = &self.stretch.own;
        own.ground == Ground::KernelStamps && own.uncertainty_ns <= Some(FINE_NS)
    }

    /// Work that took `us` and ended at `row`. Without fine stamps, it is drawn from `since` on.
    fn ended(&self, builder: &mut Builder, since: usize, row: usize, us: u64) -> Work {
        let start = match self.has_fine_stamps() {
            true => {
                (self.reading(row) - reading_of_us(us)).max(self.reading(*self.told.rows.start()))
            }
            false => self.reading(since),
        };
        let lasted = Lasted::Stated(us.saturating_mul(1000));
        self.work(builder, [start, self.reading(row)], row, lasted)
    }

    fn work(&self, builder: &mut Builder, readings: [i64; 2], row: usize, lasted: Lasted) -> Work {
        let mut note = self.run.note(self.stretch, self.scale, row);
        (note.lasted, note.cycle) = (lasted, Some(self.told.cycle.id));
        note.is_untimed |= !self.has_fine_stamps();
        Work {
            at: readings.map(|it| self.scale.spot(&mut builder.frames, it)),
            ns: match lasted {
                Lasted::Stated(ns) => ns,
                _ => readings[0].abs_diff(readings[1]),
            },
            kind: self.stretch.kind,
            frame: self.scale.frame,
            note,
        }
    }

    fn add_stated_phases(&self, builder: &mut Builder) {
        let stated = || {
            self.landmarks()
                .filter_map(|(row, it)| Some((row, it.stated?)))
        };
        let mut drawn: Vec<_> = (stated().filter(|(_, it)| it.includes.is_none()))
            .map(|(_, it)| it.phase)
            .collect();
        drawn.sort_unstable();
        drawn.dedup();
        let mut since = *self.told.rows.start();
        for (row, landmark) in self.landmarks() {
            let is_new = |it: &Stated| it.includes.is_none() || !drawn.contains(&it.phase);
            if let Some(stated) = landmark.stated.filter(|it| it.us > 0 && is_new(it)) {
                let mut work = match stated.is_ahead && self.has_fine_stamps() {
                    true => {
                        let at = [0, stated.us].map(|us| self.reading(row) + reading_of_us(us));
                        self.work(builder, at, row, Lasted::AsShown)
                    }
                    false => self.ended(builder, since, row, stated.us),
                };
                if let Some(other) = stated.includes {
                    work.note.fields.push(("includes", other.name().into()));
                    drawn.push(stated.phase);
                }
                builder.steps.push(Step::of(stated.phase, work));
            }
            since = if landmark.callback.is_none() && landmark.side.is_some() {
                row
            } else {
                since
            };
        }
    }

    /// The phases that only the stamps of two messages measure.
    fn add_marked_phases(&self, builder: &mut Builder) {
        let last = |mark| self.landmarks().filter(|(_, it)| it.mark == mark).last();
        let mut drawn = Vec::new();
        for (phase, from, to) in marked_phases() {
            let is_wanted = self.told.kernel.us(phase.name()).is_some() && !drawn.contains(&phase);
            let rows = last(from).zip(last(to)).map(|(a, b)| [a.0, b.0]);
            if let Some(rows) = rows.filter(|rows| is_wanted && rows[0] < rows[1]) {
                let at = rows.map(|row| self.reading(row));
                let work = self.work(builder, at, rows[0], Lasted::AsShown);
                builder.steps.push(Step::of(phase, work));
                drawn.push(phase);
            }
        }
    }

    fn add_callbacks(&self, builder: &mut Builder) {
        let mut called = HashMap::new();
        let mut unconfirmed = builder.calls.len();
        for (row, landmark) in self.landmarks() {
            if let Some(calling) = &landmark.calling {
                called.insert(calling.device.as_str(), (row, calling));
            }
            if let Some(callback) = &landmark.callback {
                let calling = called.remove(callback.device.as_str());
                let since = calling.map_or(row, |(row, _)| row);
                let work = self.ended(builder, since, row, callback.us);
                builder.calls.push(Call {
                    callback: callback.clone(),
                    parent: calling.map(|(_, calling)| calling.parent.clone()),
                    work,
                });
            }
            // A function's name can mislead; the message that ends its phase cannot.
            let ended = landmark.stated.map(|stated| stated.phase);
            if let Some(ended) = ended.filter(|phase| phase.calls_devices()) {
                let is_same_side = |it: Phase| it.side() == ended.side();
                for Call { callback, .. } in &mut builder.calls[unconfirmed..] {
                    if callback.phase.is_none_or(is_same_side) {
                        callback.phase = Some(ended);
                    }
                }
                unconfirmed = builder.calls.len();
            }
        }

        // In a cycle that went on, a missing return is only a missing line.
        let mut stuck: Vec<_> = called.into_values().collect();
        stuck.retain(|_| !self.told.kernel.exited);
        stuck.sort_by_key(|&(row, _)| row);
        for (row, calling) in stuck {
            let at = [row, *self.told.rows.end()].map(|row| self.reading(row));
            let work = self.work(builder, at, row, Lasted::Unknown);
            builder.calls.push(Call {
                callback: Callback {
                    device: calling.device.clone(),
                    driver: None,
                    phase: None,
                    us: 0,
                    error: 0,
                },
                parent: Some(calling.parent.clone()),
                work,
            });
        }
    }
}

impl Builder<'_> {
    pub(super) fn add_log_spans(
        &mut self,
        run: &Run,
        stretch: &Stretch,
        told: &Told,
        scale: &Scale,
    ) {
        let reader = Reader {
            run,
            stretch,
            told,
            scale,
        };
        reader.add_stated_phases(self);
        reader.add_marked_phases(self);
        reader.add_callbacks(self);
    }
}
