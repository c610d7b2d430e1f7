// SPDX-License-Identifier: MIT OR Apache-2.0

//! Where each cycle lies, by all of its sources, and the spans of its way down, sleep and way up.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use super::draft::MACHINE;
use super::frames::{reading, Frame, Spot};
use super::{Builder, Placed};
use crate::abi::Moment;
use crate::cycles::{Cycle, Outcome};
use crate::steps::anchor_parts;
use crate::tracks::event::{Lasted, Note, Value};
use crate::tracks::{Category, CyclePlace, Ground, Position, Tone};
use crate::{Basis, Kind};

/// One source's view of a cycle.
pub struct Sighting<'a> {
    pub cycle: &'a Cycle,
    pub ends: [Spot; 2],
    /// Whether those are its true start and its true end.
    pub has_ends: [bool; 2],
    /// Where it went to sleep, and where it woke.
    pub down: Option<Spot>,
    pub up: Option<Spot>,
    /// Sources are believed in the order of their kinds.
    pub kind: Kind,
    pub note: Note,
}

impl<'a> Builder<'a> {
    pub(super) fn sight_in_entries(&mut self) {
        for cycle in self.sources.cycles {
            let (Some(entries), marks) = (cycle.entries(), cycle.marks) else {
                continue;
            };
            let ends = [
                marks.begin.unwrap_or(*entries.start()),
                marks.end.unwrap_or(*entries.end()),
            ];
            let sighting = Sighting {
                cycle,
                ends: ends.map(Spot::Entry),
                has_ends: [marks.begin.or(marks.prepare), marks.end.or(marks.restore)]
                    .map(|it| it.is_some()),
                down: marks.first_check.map(Spot::Entry),
                up: marks.restore.map(Spot::Entry),
                kind: Kind::Snapshot,
                note: self.note_on_entry(ends[0]),
            };
            self.sightings.push(sighting);
        }
    }

    /// A passive driver's cycles, from the code and the spot of each of its anchors.
    pub(super) fn sight_in_anchors(&mut self, anchors: &[(u32, Spot)]) {
        use Moment::*;
        let moments = (anchors.iter()).filter_map(|&(code, at)| Some((anchor_parts(code)?.0, at)));
        let moments: Vec<_> = moments
            .filter(|it| !matches!(it.0, Load | Snapshot))
            .collect();
        let begins = |moment| matches!(moment, SuspendBegin | HibernateBegin);
        let ends = |moment| matches!(moment, SuspendEnd | HibernateEnd);
        let is_passive = |it: &&Cycle| it.sources.iter().any(|it| it.kind == Kind::Snapshot);
        let cycles = self.sources.cycles.iter().filter(is_passive);
        for (cycle, own) in cycles.zip(moments.chunk_by(|a, b| !ends(a.0) && !begins(b.0))) {
            let (first, last) = (own[0], own[own.len() - 1]);
            let find = |moment| own.iter().find(|it| it.0 == moment).map(|it| it.1);
            let sighting = Sighting {
                cycle,
                ends: [first.1, last.1],
                has_ends: [begins(first.0), ends(last.0)],
                down: find(Check),
                up: find(Restore),
                kind: Kind::Snapshot,
                note: self.note_on_entry(self.sources.timeline.dead_entries()),
            };
            self.sightings.push(sighting);
        }
    }

    /// Gives each cycle that only figures tell of a frame of its own.
    pub(super) fn sight_the_rest(&mut self) {
        let seen: HashSet<_> = self.sightings.iter().map(|it| it.cycle.id).collect();
        for cycle in self
            .sources
            .cycles
            .iter()
            .filter(|it| !seen.contains(&it.id))
        {
            let part = cycle.sources.first().map_or("", |source| &source.part);
            let ns = |name| Some(reading((cycle.durations.us(name)? * 1e3) as u64));
            let asleep = ns("hw_sleep").filter(|&ns| ns > 0);
            let ground = asleep.map_or(Ground::Order, |_| Ground::Firmware);
            let frame = self.frames.add(Frame::new(ground, part));
            let [entry, resume] =
                ["firmware_entry", "firmware_resume"].map(|it| asleep.and(ns(it)));
            let down = entry.unwrap_or(0);
            let up = down + asleep.unwrap_or(1);
            let [start, down, up, end] =
                [0, down, up, up + resume.unwrap_or(0)].map(|it| self.frames.spot(frame, it));
            let sighting = Sighting {
                cycle,
                ends: [start, end],
                has_ends: [entry.is_some(), resume.is_some()],
                down: asleep.map(|_| down),
                up: asleep.map(|_| up),
                kind: Kind::PmcStats,
                note: Note {
                    part: self.draft.part(part),
                    ..Note::default()
                },
            };
            self.sightings.push(sighting);
        }
    }

    /// Returns the places in order. In each, `event` is still the place of its note.
    pub(super) fn add_cycles(&mut self, placed: &Placed) -> Vec<CyclePlace> {
        let mut sightings = take(&mut self.sightings);
        sightings.sort_by_key(|it| (it.cycle.id, it.kind));
        let verdicts = self.sources.diagnosis.cycles.iter();
        let verdicts: HashMap<_, _> = verdicts.map(|verdict| (verdict.id, verdict)).collect();
        let about = "Each attempt to sleep, and how it ended";
        let node = (self.draft).track(MACHINE, Category::Cycle, "Sleep cycles", about);
        let mut places: Vec<CyclePlace> = Vec::with_capacity(sightings.len());
        for sighting in merge(sightings, placed) {
            let cycle = sighting.cycle;
            let mut note = self.between(&sighting, sighting.ends, placed);
            if sighting.has_ends != [true; 2] {
                note.lasted = Lasted::Unknown;
            }
            let outcome = word(cycle.outcome);
            let verdict = verdicts.get(&cycle.id);
            let texts = [
                ("outcome", Some(&outcome)),
                ("culprit", verdict.and_then(|it| it.culprit.as_ref())),
                ("summary", verdict.and_then(|it| it.summary.as_ref())),
                ("wake", verdict.and_then(|it| it.wake.as_ref())),
            ];
            let texts = texts.into_iter();
            (note.fields).extend(texts.filter_map(|(key, it)| Some((key, it?.as_str().into()))));
            let name = format!("cycle {}: {}", cycle.id, outcome.replace('_', " "));
            let label = (name.as_str(), tone(cycle.outcome));
            let [start, end] = sighting.ends.map(|it| placed.position(it));
            let asleep = self.add_stages(&sighting, placed);
            places.push(CyclePlace {
                id: cycle.id,
                outcome: cycle.outcome,
                start,
                end: end.max(start),
                asleep,
                is_main: places.last().is_none_or(|last| last.id != cycle.id),
                event: self.draft.span(node, sighting.ends, label, note),
            });
        }
        places.sort_by_key(|place| place.start);
        places
    }

    /// Returns where it slept.
    fn add_stages(&mut self, sighting: &Sighting, placed: &Placed) -> Option<[Position; 2]> {
        let cycle = sighting.cycle;
        let ([start, end], [has_start, has_end]) = (sighting.ends, sighting.has_ends);
        let in_order = |&[from, to]: &[Spot; 2]| placed.position(from) <= placed.position(to);
        let both = |from: Option<Spot>, to: Option<Spot>| Some([from?, to?]).filter(in_order);
        let turned_back = cycle.outcome == Outcome::Aborted || cycle.is_dry_run;
        let asleep = both(sighting.down, sighting.up).filter(|_| !turned_back);
        // Where a log stops on the way down, its last line is not the sleep.
        let is_down = sighting.kind != Kind::KernelLog || sighting.up.is_some();
        let down = sighting.down.filter(|_| is_down);
        let about = "Each cycle's way down, its sleep and its way up";
        let node = self.draft.track(MACHINE, Category::Stage, "Stages", about);
        for (name, at) in [
            ("suspend", both(has_start.then_some(start), down)),
            ("asleep", asleep),
            ("resume", both(sighting.up, has_end.then_some(end))),
        ] {
            let Some(at) = at.filter(|at| placed.position(at[0]) < placed.position(at[1])) else {
                continue;
            };
            let (mut note, mut tone) = (self.between(sighting, at, placed), Tone::Plain);
            if name == "asleep" {
                tone = Tone::Faint;
                let logged = cycle
                    .durations
                    .get(name)
                    .filter(|it| it.basis == Basis::Log);
                let is_shown = placed.time_between(at).is_some();
                if let Some(us) = logged.and_then(|it| it.us).filter(|_| !is_shown) {
                    note.lasted = Lasted::Stated((us * 1e3) as u64);
                }
                let deepest = cycle.durations.us("hw_sleep");
                (note.fields).extend(deepest.map(|us| ("hw_sleep_us", Value::Integer(us as i64))));
            }
            self.draft.span(node, at, (name, tone), note);
        }
        asleep.map(|at| at.map(|it| placed.position(it)))
    }

    /// The note of one of a cycle's spans. Entries with no time can still be a known time apart.
    fn between(&self, sighting: &Sighting, at: [Spot; 2], placed: &Placed) -> Note {
        let timeline = self.sources.timeline;
        let counted = match at {
            [Spot::Entry(from), Spot::Entry(to)]
                if timeline.clock.rate.is_some() && placed.time_between(at).is_none() =>
            {
                timeline.between(from, to).us
            }
            _ => None,
        };
        let error = |spot| match spot {
            Spot::Entry(index) => self.draft.notes.entry_error(index),
            _ => sighting.note.uncertainty_ns,
        };
        Note {
            cycle: Some(sighting.cycle.id),
            uncertainty_ns: error(at[0])
                .zip(error(at[1]))
                .map(|(a, b)| a.saturating_add(b)),
            lasted: counted.map_or(Lasted::AsShown, |us| {
                Lasted::Stated((us * 1e3).round() as u64)
            }),
            ..sighting.note.clone()
        }
    }
}

/// Makes one of the sightings of a cycle that overlap, which only those on one clock can.
fn merge<'a>(sightings: Vec<Sighting<'a>>, placed: &Placed) -> Vec<Sighting<'a>> {
    let at = |sighting: &Sighting| sighting.ends.map(|it| placed.position(it));
    let mut merged: Vec<Sighting> = Vec::with_capacity(sightings.len());
    for new in sightings {
        let [start, end] = at(&new);
        let mut same = (merged.iter_mut().rev()).take_while(|it| it.cycle.id == new.cycle.id);
        let Some(known) = same.find(|it| at(it)[0] <= end && start <= at(it)[1]) else {
            merged.push(new);
            continue;
        };
        for (side, is_wider) in [(0, start < at(known)[0]), (1, end > at(known)[1])] {
            known.has_ends[side] |= new.has_ends[side];
            known.ends[side] = if is_wider {
                new.ends[side]
            } else {
                known.ends[side]
            };
        }
        if known.down.is_none() && known.up.is_none() {
            known.kind = new.kind;
        }
        (known.down, known.up) = (known.down.or(new.down), known.up.or(new.up));
    }
    merged
}

/// Whether a cycle went all the way down, and came up again.
pub fn came_back(outcome: Outcome) -> bool {
    use Outcome::*;
    !matches!(outcome, Aborted | NeverResumed | Incomplete)
}

fn tone(outcome: Outcome) -> Tone {
    match outcome {
        _ if outcome.is_failure() => Tone::Error,
        Outcome::Incomplete => Tone::Warning,
        _ => Tone::Good,
    }
}

/// What JSON calls a value of a plain enum.
pub fn word(value: impl serde::Serialize) -> String {
    let json = serde_json::to_value(value).unwrap_or_default();
    json.as_str().unwrap_or_default().to_owned()
}
