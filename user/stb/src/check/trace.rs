// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a trace adds to a cycle: its bounds, and where it left the usual path.

use rustc_hash::FxHashMap;

use super::findings::{Claim, Findings};
use crate::knowledge::{
    names::{Generation, Meaning, Names},
    trace_rule::Time,
};
use crate::model::{Citation, Cycle, Position};
use crate::Timeline;

/// The rule for a trace that stops where good cycles go on.
pub(super) const STALLED: &str = "trace-stalled";
/// A cycle's later slow steps are smaller.
const MAX_SLOW_STEPS: usize = 3;

/// The entries, and what names their codes.
#[derive(Clone, Copy)]
pub(super) struct Trace<'a> {
    pub timeline: &'a Timeline,
    pub names: &'a Names,
    pub soc: Option<Generation>,
}

impl<'a> Trace<'a> {
    pub fn meaning(self, code: u32) -> Meaning<'a> {
        self.names.lookup(code, self.soc)
    }

    pub fn name(self, code: u32) -> Option<String> {
        self.meaning(code).full_name()
    }

    pub fn entry(self, index: usize, what: &str) -> Option<Citation> {
        Some(Citation {
            part: self.timeline.part_of(index)?.into(),
            position: Position::Index(index),
            text: format!("{:#010x}: {what}", self.timeline.codes.get(index)?).into(),
        })
    }

    /// Cites the two ends of a stretch, each with what it is.
    pub fn entries(self, ends: [(usize, &str); 2]) -> Vec<Citation> {
        let cite = |(index, what)| self.entry(index, what);
        ends.into_iter().filter_map(cite).collect()
    }

    pub fn stall<'r>(self, cycle: &Cycle, findings: &mut Findings<'r>) -> Option<Claim<'r>> {
        let divergence = cycle.divergence.as_ref()?;
        let stall = divergence.stall?;
        let fields = [
            ("name", self.name(stall.last_code)),
            ("expected_name", self.name(stall.expected_code)),
            ("expected", Some(format!("{:#010x}", stall.expected_code))),
            ("followed", Some(stall.followed.to_string())),
            ("cycles", Some(divergence.baseline_cycles.to_string())),
        ];
        let last = self.entry(stall.last_index, "the last code of its source");
        let subject = format!("{:#010x}", stall.last_code);
        let lines = last.into_iter().collect();
        findings.raise(STALLED, &subject, &fields, [cycle.id], lines)
    }

    /// Raises a finding for the steps of a cycle that took far longer than in good ones.
    pub fn find_slow_steps(self, cycle: &Cycle, findings: &mut Findings) {
        let Some(divergence) = &cycle.divergence else {
            return;
        };
        let time = |ticks: u32| match self.timeline.clock.rate {
            Some(rate) => Time::Us(rate.ns(ticks.into()) / 1e3).to_string(),
            None => Time::Ticks(ticks.into()).to_string(),
        };
        for step in divergence.slow_steps.iter().take(MAX_SLOW_STEPS) {
            let fields = [
                ("name", self.name(step.to_code)),
                ("from", Some(format!("{:#010x}", step.from_code))),
                ("from_name", self.name(step.from_code)),
                ("took", Some(time(step.ticks))),
                ("usual", step.usual_ticks.map(time)),
            ];
            let (from, to) = (step.from_index, step.to_index);
            let lines = self.entries([(from, "the step begins"), (to, "it ends")]);
            let subject = format!("{:#010x}", step.to_code);
            findings.raise("trace-slow-step", &subject, &fields, [cycle.id], lines);
        }
    }
}

/// Citations by code and wording, since each cycle cites much the same as the last.
#[derive(Default)]
pub(super) struct CitationCache(FxHashMap<(u32, &'static str), Citation>);

impl CitationCache {
    pub fn bounds_of(&mut self, cycle: &Cycle, trace: Trace) -> Vec<Citation> {
        let marks = cycle.marks;
        let moments = [
            (marks.begin, "the sleep begins"),
            (marks.prepare, "devices are suspended"),
            (marks.first_check, "Linux goes idle"),
            (marks.restore, "Linux is woken"),
            (marks.end, "tasks run again"),
        ];
        let is_marked = moments.iter().any(|&(index, _)| index == cycle.last_index);
        let unmarked_last = cycle.last_index.filter(|_| !is_marked);
        let last = (unmarked_last, "the cycle's last entry");
        let cite = |(index, what): (Option<usize>, _)| self.cite(trace, index?, what);
        moments.into_iter().chain([last]).filter_map(cite).collect()
    }

    fn cite(&mut self, trace: Trace, index: usize, what: &'static str) -> Option<Citation> {
        let key = (*trace.timeline.codes.get(index)?, what);
        let part = trace.timeline.part_of(index)?;
        let known = self.0.get(&key).filter(|it| *it.part == *part).cloned();
        let mut citation = known.or_else(|| {
            self.0.insert(key, trace.entry(index, what)?);
            self.0.get(&key).cloned()
        })?;
        citation.position = Position::Index(index);
        Some(citation)
    }
}
