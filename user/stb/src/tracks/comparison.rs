// SPDX-License-Identifier: MIT OR Apache-2.0

//! Lays a cycle beside good ones. [`crate::divergence`] decides where they part.

use std::{
    collections::{BTreeMap, HashSet},
    hash::BuildHasher,
    rc::Rc,
};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Category, CyclePlace, Event, Position, Tone, Tracks, Unit};
use crate::{
    abi::{LINUX_CHECK, LINUX_PREPARE, LINUX_RESTORE},
    cycles::is_traced_whole,
    knowledge::divergence::{
        is_evidence,
        steps::{Parting, Step, Steps, Traced, Trouble},
        Baseline,
    },
    model::{Cycle, CycleKind, Finding, Severity},
    Report,
};

/// The most good cycles that one is compared with.
const PEERS: usize = 12;
/// More events of one track in a cycle are a flood, not a sequence.
const MAX_STEPS: usize = 1 << 16;

/// How a cycle differs from the good ones. It is a lead, not a verdict.
#[derive(Clone, Copy)]
pub enum Difference<'a> {
    /// It lacks no usual step, and has no trouble of its own.
    None,
    /// After this entry, the code that should follow never came.
    Stall(Event<'a>, u32),
    /// After the first entry, the second came late.
    Slow(Event<'a>, Event<'a>),
    /// No good cycle has this trouble.
    Trouble(Event<'a>),
    /// No good cycle has this finding, whose evidence is not on the axis.
    Finding(&'a Finding),
    /// After the first event, which is its own, the good cycles all have the second.
    Missing(Event<'a>, Event<'a>),
}

/// A cycle beside the good ones.
pub struct Comparison<'a> {
    /// How it differs.
    pub difference: Difference<'a>,
    /// Where it parts from them. A cycle that went well has not parted by lacking a step.
    pub at: Option<Position>,
    /// Its end, or the trouble that followed that.
    pub end: Position,
    /// The good cycles, the most alike first. Never empty.
    pub peers: Vec<Peer<'a>>,
}

/// A good cycle in a [`Comparison`].
pub struct Peer<'a> {
    /// Its id.
    pub id: usize,
    /// Where the last step that they share lies in the compared cycle, and in this one.
    pub level: [Position; 2],
    /// What this one did next, where the other did not or was late.
    pub expected: Option<Event<'a>>,
    /// Its end, with as much of what followed as the other shows.
    pub end: Position,
}

/// A cycle at its main place.
struct Member<'a> {
    cycle: &'a Cycle,
    place: &'a CyclePlace,
    /// The last position before the next cycle.
    reach: Position,
    unit: Option<Unit>,
}

/// A cycle's steps, each with its event.
struct CycleSteps<'a> {
    steps: Steps,
    events: Vec<Event<'a>>,
    categories: HashSet<Category>,
}

/// Compares the cycles of one report, and reads the steps of each only once.
pub struct Comparer<'a> {
    tracks: &'a Tracks,
    report: &'a Report,
    /// In the order of the axis.
    members: Vec<Member<'a>>,
    by_id: FxHashMap<usize, usize>,
    /// The members that went well, by their kind, their unit and whether an error followed.
    good: BTreeMap<(CycleKind, Option<Unit>, bool), Vec<usize>>,
    /// The lines that findings quote.
    quoted: FxHashMap<&'a str, Trouble>,
    gaps: Vec<usize>,
    steps_by_member: FxHashMap<usize, Rc<CycleSteps<'a>>>,
}

impl<'a> Comparer<'a> {
    /// `tracks` must be those of `report`.
    pub fn new(tracks: &'a Tracks, report: &'a Report) -> Self {
        let cycles: FxHashMap<_, _> = report.cycles.iter().map(|it| (it.id, it)).collect();
        let mut members = Vec::new();
        for (at, place) in tracks.cycles.iter().enumerate() {
            let Some(cycle) = cycles.get(&place.id).filter(|_| place.is_main) else {
                continue;
            };
            let next = tracks.cycles.get(at + 1);
            let limit = next.map_or(Position::MAX, |it| it.start.saturating_sub(1));
            members.push(Member {
                cycle,
                place,
                reach: end_of_clock(tracks, place.end, limit).max(place.end),
                unit: tracks.axis.section(place.start).map(|it| it.unit),
            });
        }
        let mut good = BTreeMap::<_, Vec<_>>::new();
        for (at, it) in members.iter().enumerate() {
            if it.cycle.outcome.is_good() {
                let class = (it.cycle.kind, it.unit, it.place.tone != Tone::Good);
                good.entry(class).or_default().push(at);
            }
        }
        let mut quoted = FxHashMap::default();
        for finding in report.findings.iter().rev() {
            let trouble = match finding.severity {
                Severity::Error => Trouble::Error,
                Severity::Warning => Trouble::Warning,
                Severity::Info => continue,
            };
            quoted.extend(finding.evidence.iter().map(|it| (&*it.text, trouble)));
        }
        Self {
            tracks,
            report,
            by_id: members.iter().map(|it| it.cycle.id).zip(0..).collect(),
            members,
            good,
            quoted,
            gaps: report.timeline.gaps().collect(),
            steps_by_member: FxHashMap::default(),
        }
    }

    /// The cycle with this id beside the good ones, if there are any.
    pub fn compare(&mut self, id: usize) -> Option<Comparison<'a>> {
        let own = *self.by_id.get(&id)?;
        let (peers, alike) = self.peers(own)?;
        let ours = self.steps(own);
        let theirs: Vec<_> = peers.iter().map(|&peer| self.steps(peer)).collect();
        let Member { cycle, place, .. } = self.members[own];

        let usual: Vec<_> = theirs[..alike].iter().map(|it| &it.steps).collect();
        let is_whole = is_traced_whole(cycle, &self.report.timeline, &self.gaps);
        let would_show = |at: usize| {
            let event = theirs[0].events[at];
            let is_sure = self.code(event).is_none_or(|code| {
                let is_linux = matches!(code, LINUX_PREPARE | LINUX_CHECK | LINUX_RESTORE);
                is_whole && (is_linux || alike >= Baseline::MIN_CYCLES)
            });
            is_sure
                && event.start() <= self.members[peers[0]].place.end
                && ours.categories.contains(&event.track.category)
        };
        let parting = ours.steps.parting(&usual, traced(cycle, &ours), would_show);
        let finding = self.own_finding(cycle, &peers[..alike]);
        let difference = match (parting, finding) {
            (Some(Parting::Traced(Traced { last, .. })), _) => {
                let (divergence, last) = (cycle.divergence.as_deref()?, ours.events[last]);
                match divergence.indices()? {
                    (_, None) => Difference::Stall(last, divergence.expected_code),
                    (_, Some(late)) => Difference::Slow(last, self.tracks.entry(late)?),
                }
            }
            (Some(Parting::Extra(at)), _) => Difference::Trouble(ours.events[at]),
            (None, Some(finding)) => Difference::Finding(finding),
            (_, Some(finding)) if cycle.outcome.is_good() => Difference::Finding(finding),
            (Some(missing @ Parting::Missing { last, .. }), _) => {
                let (_, expected) = ours.steps.level_with(usual[0], missing)?;
                Difference::Missing(ours.events[last], theirs[0].events[expected?])
            }
            (None, None) => Difference::None,
        };
        let at = match difference {
            Difference::None | Difference::Finding(_) => None,
            Difference::Missing(..) if place.tone == Tone::Good => None,
            Difference::Stall(event, _)
            | Difference::Slow(event, _)
            | Difference::Trouble(event)
            | Difference::Missing(event, _) => Some(event.start()),
        };
        let end = place.end.max(at.unwrap_or(0));
        let peer = |(&peer, theirs): (&usize, &Rc<CycleSteps<'a>>)| {
            let good = &self.members[peer];
            let level = parting.filter(|_| at.is_some());
            let level = level.and_then(|it| ours.steps.level_with(&theirs.steps, it));
            Peer {
                id: good.cycle.id,
                level: level.map_or([place.start, good.place.start], |([a, b], _)| {
                    [ours.events[a].start(), theirs.events[b].start()]
                }),
                expected: level.and_then(|(_, next)| Some(theirs.events[next?])),
                end: good
                    .reach
                    .min(good.place.end.saturating_add(end - place.end)),
            }
        };
        Some(Comparison {
            difference,
            at,
            end,
            peers: peers.iter().zip(&theirs).map(peer).collect(),
        })
    }

    /// The good members to lay `own` beside, and how many of the first tell what is usual for it.
    fn peers(&self, own: usize) -> Option<(Vec<usize>, usize)> {
        let Member { cycle, unit, .. } = self.members[own];
        let mut near = Vec::new();
        for (&(kind, their_unit, has_error), members) in &self.good {
            let middle = members.partition_point(|&it| it < own);
            let around = members[middle.saturating_sub(PEERS)..].iter();
            for &peer in around.take(2 * PEERS + 1).filter(|&&it| it != own) {
                let has_diverged = self.members[peer].cycle.divergence.is_some();
                let unlike = (has_error, kind != cycle.kind);
                let rank = (their_unit != unit, has_diverged, peer.abs_diff(own));
                near.push((unlike, rank, peer));
            }
        }
        near.sort_unstable();
        near.truncate(PEERS);
        let best = near.first()?.0;
        let alike = near.iter().take_while(|it| it.0 == best).count();
        Some((near.into_iter().map(|it| it.2).collect(), alike))
    }

    fn code(&self, event: Event) -> Option<u32> {
        Some(self.report.timeline.codes[event.entry()?])
    }

    fn steps(&mut self, member: usize) -> Rc<CycleSteps<'a>> {
        if let Some(known) = self.steps_by_member.get(&member) {
            return known.clone();
        }
        let Member { place, reach, .. } = self.members[member];
        let mut found = Vec::new();
        for track in &self.tracks.tracks {
            let first = track.start.partition_point(|&at| at < place.start);
            let rows = (first..track.label.len()).take_while(|&row| track.start[row] <= reach);
            let events = rows.map(|row| Event::new(self.tracks, track, row));
            let step = |event| Some((event, self.step(event, place)?));
            found.extend(events.take(MAX_STEPS).filter_map(step));
        }
        found.sort_by_key(|(event, _)| (event.start(), event.entry()));
        let (events, steps): (Vec<_>, _) = found.into_iter().unzip();
        let steps = Rc::new(CycleSteps {
            steps: Steps::new(steps),
            categories: events.iter().map(|it| it.track.category).collect(),
            events,
        });
        self.steps_by_member.insert(member, steps.clone());
        steps
    }

    /// `None` for what says nothing of how the cycle at `place` went, such as a clock anchor.
    fn step(&self, event: Event, place: &CyclePlace) -> Option<Step> {
        let label = event.label();
        let key = match event.track.category {
            Category::Firmware => self.code(event).filter(|&it| is_evidence(it))?.into(),
            Category::Phase | Category::Device => {
                FxBuildHasher.hash_one((&label.name, label.phase, label.tone))
            }
            // The numbers in a message differ from cycle to cycle.
            Category::Log => {
                let words = label.name.split(|c: char| !c.is_alphanumeric());
                let words = words.filter(|it| !it.is_empty() && !it.contains(char::is_numeric));
                FxBuildHasher.hash_one(words.collect::<Vec<_>>())
            }
            _ => return None,
        };
        let quoted = self.quoted.get(&*label.name).copied();
        let trouble = match (quoted, label.tone) {
            // Most of the time awake has nothing to do with the sleep before it.
            _ if event.start() > place.end && !self.is_quoted_for(event, place.id) => Trouble::None,
            (Some(trouble), _) => trouble,
            (None, Tone::Error) if event.track.category != Category::Log => Trouble::Error,
            (None, Tone::Error | Tone::Warning) => Trouble::Reported,
            (None, _) => Trouble::None,
        };
        Some(Step { key, trouble })
    }

    /// Whether a finding that quotes `event` is about the cycle with this id.
    fn is_quoted_for(&self, event: Event, id: usize) -> bool {
        let name = &*event.label().name;
        let quotes = |it: &&Finding| it.evidence.iter().any(|line| *line.text == *name);
        self.quoted.contains_key(name) && {
            let mut findings = self.report.findings.iter().filter(quotes);
            findings.any(|it| it.cycles.contains(&id))
        }
    }

    /// The gravest warning or error about `cycle`, of a kind that none of the `good` members has.
    fn own_finding(&self, cycle: &Cycle, good: &[usize]) -> Option<&'a Finding> {
        let findings = self.report.findings.iter();
        let mut findings = findings.filter(|it| it.severity != Severity::Info);
        let is_about_good = |finding: &&Finding| {
            let mut ids = good.iter().map(|&at| self.members[at].cycle.id);
            ids.any(|id| finding.cycles.contains(&id))
        };
        // A device that comes back after each sleep has a new number each time.
        let kind = |it: &'a Finding| (&it.rule, it.subject.replace(char::is_numeric, ""));
        let usual: HashSet<_> = findings.clone().filter(is_about_good).map(kind).collect();
        findings.find(|it| it.cycles.contains(&cycle.id) && !usual.contains(&kind(it)))
    }
}

/// The cycle's divergence in the trace, among its steps.
fn traced(cycle: &Cycle, steps: &CycleSteps) -> Option<Traced> {
    let divergence = cycle.divergence.as_deref()?;
    let (index, late) = divergence.indices()?;
    let mut events = steps.events.iter();
    Some(Traced {
        last: events.position(|it| it.entry() == Some(index))?,
        expected: divergence.expected_code.into(),
        is_stall: late.is_none(),
    })
}

/// The last position before the gap of unknown length that follows `position`, or else `limit`.
fn end_of_clock(tracks: &Tracks, position: Position, limit: Position) -> Position {
    let sections = &tracks.axis.sections;
    let mut end = position;
    for section in &sections[sections.partition_point(|it| it.end <= position)..] {
        if section.start > end + 1 || end >= limit {
            break;
        }
        end = section.end - 1;
    }
    end.min(limit)
}
