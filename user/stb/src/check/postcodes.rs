// SPDX-License-Identifier: MIT OR Apache-2.0

//! Findings from single entries: codes that a table calls errors, and the rules on postcodes.

use std::{collections::BTreeMap, ops::RangeInclusive};

use itertools::Itertools;

use super::{
    findings::{Findings, Tally},
    trace::Trace,
};
use crate::{
    knowledge::{
        names::{Pattern, Severity},
        trace_rule::Time,
    },
    model::Cycle,
    Rule, Rules,
};

/// More different codes than this for one rule are noise, or one table's payload.
const MAX_CODES: usize = 16;
const CACHE_BITS: u32 = 14;

/// Adds the findings, and returns a warning for each rule that could not be checked.
pub(super) fn find(
    cycles: &[Cycle],
    trace: Trace,
    rules: &Rules,
    findings: &mut Findings,
) -> Vec<String> {
    // Which code a port-80 byte is the end of is only a guess.
    if trace.timeline.codes.is_empty() || trace.timeline.code_bits() < u32::BITS {
        return Vec::new();
    }
    let spans = cycles.iter().filter_map(|it| Some((it.entries()?, it)));
    let spans = spans.sorted_by_key(|it| *it.0.start()).collect();
    let search = Search { trace, spans };
    if let Some(rule) = rules.get("trace-error-code") {
        let is_error = |code| trace.meaning(code).severity == Some(Severity::Error);
        search.find_codes(rule, is_error, findings);
    }
    let mut warnings = Vec::new();
    for rule in rules.iter().filter(|rule| rule.reads_trace()) {
        if let Some(((from, to), limit)) = rule.from.zip(rule.to).zip(rule.within) {
            warnings.extend(search.find_delays(rule, [from, to], limit, findings));
        } else {
            let is_listed = |code| rule.codes.iter().any(|it| it.matches(code));
            search.find_codes(rule, is_listed, findings);
        }
    }
    warnings
}

struct Search<'a> {
    trace: Trace<'a>,
    /// Each cycle with its entries, in their order.
    spans: Vec<(RangeInclusive<usize>, &'a Cycle)>,
}

impl Search<'_> {
    fn cycle_at(&self, index: usize) -> Option<&Cycle> {
        let begun = self.spans.partition_point(|it| *it.0.start() <= index);
        let (entries, cycle) = self.spans[..begun].last()?;
        entries.contains(&index).then_some(*cycle)
    }

    /// Whether the rule is about the cycle, if any, that the entry at `index` lies in.
    fn counts_at(&self, rule: &Rule, index: usize) -> bool {
        let is_listed = |cycle: &Cycle| rule.only.contains(&cycle.outcome);
        rule.only.is_empty() || self.cycle_at(index).is_some_and(is_listed)
    }

    fn find_codes(&self, rule: &Rule, is_wanted: impl Fn(u32) -> bool, findings: &mut Findings) {
        let mut found = BTreeMap::<u32, Vec<usize>>::new();
        // A trace has few different codes, and looking one up costs more than all the rest.
        let bits = CACHE_BITS.min(self.trace.timeline.codes.len().ilog2() + 1);
        let mut unwanted = vec![None; 1 << bits];
        for (index, &code) in self.trace.timeline.codes.iter().enumerate() {
            let slot = &mut unwanted[(code.wrapping_mul(0x9E37_79B9) >> (32 - bits)) as usize];
            if *slot == Some(code) {
                continue;
            }
            if !found.contains_key(&code) && (found.len() == MAX_CODES || !is_wanted(code)) {
                *slot = Some(code);
            } else if self.counts_at(rule, index) {
                found.entry(code).or_default().push(index);
            }
        }
        for (code, indices) in found {
            let name = self.trace.name(code);
            let what = name.as_deref().unwrap_or("the first");
            let lines = Vec::from_iter(self.trace.entry(indices[0], what));
            let (subject, fields) = (format!("{code:#010x}"), [("name", name)]);
            let cycles = indices.iter().filter_map(|&at| Some(self.cycle_at(at)?.id));
            if let Some(claim) = findings.claim(&rule.id, &subject, &fields, lines) {
                findings.add(&claim, Tally::of(indices.len() as u64), cycles);
            }
        }
    }

    /// From each `from` to the next `to` in the same cycle or, if none comes, to its last entry.
    /// Outside a cycle, only a `to` that comes is judged.
    fn stretches(&self, [from, to]: [Pattern; 2]) -> Vec<(usize, usize)> {
        let (mut stretches, mut open) = (Vec::new(), None);
        let last_of = |index| self.cycle_at(index).and_then(|cycle| cycle.last_index);
        for (index, &code) in self.trace.timeline.codes.iter().enumerate() {
            let is_end = |&mut (_, last): &mut _| to.matches(code) || last == Some(index);
            stretches.extend(open.take_if(is_end).map(|(start, _)| (start, index)));
            // Within a cycle, a code that is repeated does not start the time again.
            if from.matches(code) && open.is_none_or(|(_, last): (_, Option<_>)| last.is_none()) {
                let last = last_of(index);
                open = (last != Some(index)).then_some((index, last));
            }
        }
        let gaps = Vec::from_iter(self.trace.timeline.gaps());
        let gaps_up_to = |index| gaps.partition_point(|&gap| gap <= index);
        stretches.retain(|&(start, end)| gaps_up_to(start) == gaps_up_to(end));
        stretches
    }

    fn find_delays(
        &self,
        rule: &Rule,
        ends: [Pattern; 2],
        limit: Time,
        findings: &mut Findings,
    ) -> Option<String> {
        let (timeline, mut untimed) = (self.trace.timeline, 0);
        let stretches = self.stretches(ends).into_iter();
        for (start, end) in stretches.filter(|it| self.counts_at(rule, it.0)) {
            let (from, to) = (timeline.codes[start], timeline.codes[end]);
            let has_come = ends[1].matches(to);
            let judged = limit.judge(timeline.between(start, end));
            untimed += usize::from(judged.is_none() && has_come);
            let Some((took, true)) = judged else {
                continue;
            };
            let (expected, took, last) = if has_come {
                (Pattern::exact(to), took.to_string(), "it ends")
            } else {
                let took = format!("more than {took}");
                (ends[1], took, "the cycle's last entry")
            };
            let fields = [
                ("from", Some(format!("{from:#010x}"))),
                ("from_name", self.trace.name(from)),
                ("to", Some(expected.to_string())),
                ("to_name", self.trace.name(to).filter(|_| has_come)),
                ("took", Some(took)),
                ("within", Some(limit.to_string())),
            ];
            let lines = self
                .trace
                .entries([(start, "the time begins"), (end, last)]);
            let (subject, cycle) = (format!("{} to {}", ends[0], ends[1]), self.cycle_at(start));
            findings.raise(&rule.id, &subject, &fields, cycle.map(|it| it.id), lines);
        }
        (untimed > 0).then(|| {
            format!(
                "rule {}: {untimed} of its stretches have no known time, and are not checked; \
                 --tick-hz may give one, or give the limit in ticks",
                rule.id
            )
        })
    }
}
