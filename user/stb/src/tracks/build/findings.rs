// SPDX-License-Identifier: MIT OR Apache-2.0

//! Puts the findings and the points of divergence where their evidence lies.

use std::collections::HashMap;

use super::builder::Builder;
use super::frames::{reading, Frame, Spot};
use super::layout::Layout;
use crate::model::{self, json, Citation, Severity};
use crate::tracks::{
    Category, CyclePlace, DivergencePlace, FindingPlace, Position, TimeBase, Tone,
};

impl Builder<'_> {
    /// Findings need somewhere to lie, even if nothing else does.
    pub(super) fn make_room_for_findings(&mut self) {
        let is_empty = self.frames.list.iter().all(|frame| frame.extent.is_none());
        if is_empty && !self.report.findings.is_empty() {
            let frame = self.frames.add(Frame::new(TimeBase::Order, "findings"));
            self.frames.spot(frame, 0);
        }
    }

    pub(super) fn add_findings(
        &mut self,
        layout: &Layout,
        cycles: &[CyclePlace],
    ) -> Vec<FindingPlace> {
        let main = cycles.iter().filter(|place| place.is_main);
        let starts: HashMap<_, _> = main.map(|place| (place.id, place.start)).collect();
        let node = self.draft.top(Category::Finding);
        let mut places = Vec::new();
        for finding in &self.report.findings {
            let evidence = finding.evidence.iter().map(|it| self.locate(it, layout));
            let evidence: Vec<_> = evidence.collect();
            let shown = evidence.iter().flatten().next().copied();
            let cycle = finding.cycles.first().copied();
            let at = shown.or(cycle.and_then(|id| starts.get(&id).copied()));
            let first = finding.evidence.first();
            let mut extra = self.draft.extra_in(first.map(|it| &*it.part));
            extra.line = first.and_then(Citation::line);
            extra.is_untimed = shown.is_none();
            extra.cycle = cycle;
            extra.add("rule", Some(&*finding.rule));
            extra.add("severity", Some(&*json::word(finding.severity)));
            extra.add("subject", Some(&*finding.subject));
            extra.add("explanation", Some(&*finding.explanation));
            extra.add("advice", finding.advice.as_deref());
            extra.add("count", Some(reading(finding.count)));
            let tone = match finding.severity {
                Severity::Error => Tone::Error,
                Severity::Warning => Tone::Warning,
                Severity::Info => Tone::Plain,
            };
            let at = at.unwrap_or(layout.axis.extent().start);
            let label = (finding.message.as_str(), tone);
            self.draft.instant(node, Spot::Placed(at), label, extra);
            places.push(FindingPlace { at, evidence });
        }
        places
    }

    fn locate(&self, evidence: &Citation, layout: &Layout) -> Option<Position> {
        match evidence.position {
            model::Position::Index(index) => layout.entries.get(index).copied(),
            model::Position::Line(line) => {
                let spot = self.lines.get(&(&*evidence.part, line))?.as_ref()?;
                Some(layout.position(*spot))
            }
        }
    }

    pub(super) fn add_divergences(&mut self, layout: &Layout) -> Vec<DivergencePlace> {
        let node = self.draft.top(Category::Divergence);
        let mut places = Vec::new();
        for cycle in &self.report.cycles {
            let Some(divergence) = &cycle.divergence else {
                continue;
            };
            let Some((from, to)) = divergence.indices() else {
                continue;
            };
            let last = format!("{:#010x}", divergence.last_code);
            let expected = format!("{:#010x}", divergence.expected_code);
            let name = match to {
                None => format!("stalled after {last}: {expected} never came"),
                Some(_) => format!("slow from {last} to {expected}"),
            };
            let tone = to.map_or(Tone::Error, |_| Tone::Warning);
            let mut extra = self.extra_on_entry(from);
            extra.cycle = Some(cycle.id);
            extra.add("last_code", Some(&*last));
            extra.add("expected_code", Some(&*expected));
            extra.add("baseline_cycles", Some(divergence.baseline_cycles as i64));
            self.draft
                .instant(node, Spot::Entry(from), (&name, tone), extra);
            places.push(DivergencePlace {
                cycle: cycle.id,
                at: layout.entries[from],
                until: to.map(|index| layout.entries[index]),
            });
        }
        places
    }
}
