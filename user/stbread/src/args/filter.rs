// SPDX-License-Identifier: MIT OR Apache-2.0

//! Which entries and cycles to show.

use std::{
    collections::BTreeSet,
    ops::{Range, RangeInclusive},
};

use anyhow::{bail, Result};
use stb::{
    cycles::Cycle,
    names::{Meaning, Names, Pattern},
    Report, Timeline,
};

use crate::{args::common, render::terminal};

/// An entry is shown if it passes every flag, and a flag if it matches any of its values.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Filters")]
pub struct Filter {
    /// Only entries from these sources, such as linux; `unknown` for those with none
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    source: Vec<String>,

    /// Only these codes: 0xC6000001, 0xEA00E3xx or 0xEA00E300..0xEA00E37F
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    code: Vec<Pattern>,

    /// Only these cycles: 3, 3..5 or last
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = cycle_ids)]
    cycle: Vec<CycleIds>,

    /// Only entries at or after this time, such as 1.5s or 200ms
    #[arg(long, value_name = "TIME", value_parser = common::seconds)]
    since: Option<f64>,

    /// Only entries at or before this time
    #[arg(long, value_name = "TIME", value_parser = common::seconds)]
    until: Option<f64>,
}

#[derive(Clone)]
pub enum CycleIds {
    Range(RangeInclusive<usize>),
    Last,
}

pub fn cycle_ids(text: &str) -> Result<CycleIds, String> {
    let ends = text.split_once("..").or(text.split_once('-'));
    let (first, last) = ends.unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(first @ 1..), Ok(last)) if first <= last => Ok(CycleIds::Range(first..=last)),
        _ if text == "last" => Ok(CycleIds::Last),
        _ => Err("expected an id from 1, a range such as 3..5, or `last`".into()),
    }
}

/// Keeps the `wanted` cycles of each report, or all if none is named.
pub fn keep_cycles<'a>(
    reports: impl IntoIterator<Item = &'a mut Report>,
    wanted: &[CycleIds],
) -> Result<()> {
    let mut most = 0;
    for report in reports {
        // A report lacks the cycles that another holds too, so its ids can exceed their count.
        let ids = report.cycles.iter().map(|cycle| cycle.id);
        most = ids.fold(most, usize::max);
        // Ids need not rise, since the trace's cycles keep theirs among a log's.
        let last = report.cycles.last().map(|cycle| cycle.id);
        let holds = |ids: &CycleIds, id| match ids {
            CycleIds::Range(range) => range.contains(&id),
            CycleIds::Last => Some(id) == last,
        };
        report.keep_cycles(
            |it| wanted.is_empty() || wanted.iter().any(|ids| holds(ids, it.id)),
            |_| false,
        );
    }
    let first_ids = wanted.iter().map(|ids| match ids {
        CycleIds::Range(range) => *range.start(),
        CycleIds::Last => 1,
    });
    match first_ids.max().filter(|&id| id > most) {
        Some(id) => bail!("there is no cycle {id}: the input has {most}"),
        None => Ok(()),
    }
}

/// The entries of a cycle, with the driver's anchors around it; empty if the trace lacks it.
pub fn extent(cycle: &Cycle) -> RangeInclusive<usize> {
    let first = cycle.marks.begin.or(cycle.first_index);
    let last = cycle.marks.end.or(cycle.last_index);
    first.unwrap_or(1)..=last.unwrap_or(0)
}

/// All that `--source` can name.
pub fn sources(names: &Names) -> BTreeSet<&str> {
    let sources = names.rules().iter().filter_map(|it| it.source.as_deref());
    sources.chain(["unknown"]).collect()
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        self.source.is_empty() && self.code.is_empty() && self.cycle.is_empty() && !self.has_times()
    }

    fn has_times(&self) -> bool {
        self.since.is_some() || self.until.is_some()
    }

    /// A mistyped source would otherwise look like one that wrote nothing.
    pub fn warn_of_unknown_sources(&self, names: &Names) {
        let known = Vec::from_iter(sources(names));
        for name in &self.source {
            if !known.iter().any(|source| name.eq_ignore_ascii_case(source)) {
                let known = known.join(", ");
                terminal::warn(format!("no table has a source {name:?}; there are {known}"));
            }
        }
    }

    pub fn shows_code(&self, meaning: &Meaning) -> bool {
        let source = meaning.source.unwrap_or("unknown");
        let is_source = |name: &String| name.eq_ignore_ascii_case(source);
        (self.source.is_empty() || self.source.iter().any(is_source))
            && (self.code.is_empty() || self.code.iter().any(|code| code.matches(meaning.code)))
    }

    /// Drops the cycles that were not asked for, and returns the entries to look at, in order.
    ///
    /// An entry with no time of its own counts as in a span of time if it lies between two that are.
    pub fn narrow(&self, report: &mut Report) -> Result<Vec<Range<usize>>> {
        keep_cycles([&mut *report], &self.cycle)?;
        let span = self.span(&report.timeline)?;
        let clip = |cycle: &Cycle| {
            let (first, last) = extent(cycle).into_inner();
            first.max(span.start)..span.end.min(last + 1)
        };
        if self.has_times() {
            report.keep_cycles(|cycle| !clip(cycle).is_empty(), |_| false);
        }
        if self.cycle.is_empty() {
            return Ok(vec![span]);
        }
        let spans = report.cycles.iter().map(clip);
        Ok(spans.filter(|it| !it.is_empty()).collect())
    }

    fn span(&self, timeline: &Timeline) -> Result<Range<usize>> {
        let len = timeline.codes.len();
        if !self.has_times() {
            return Ok(0..len);
        }
        let ns = |seconds: f64| (seconds * 1e9).round() as u64;
        let wanted = self.since.map_or(0, ns)..=self.until.map_or(u64::MAX, ns);
        if wanted.is_empty() {
            bail!("--since is later than --until");
        }
        let times = || (0..len).filter_map(|at| Some((at, timeline.clock.time(at).known()?)));
        let Some((last_timed, last_ns)) = times().next_back() else {
            bail!("--since and --until need times, and this trace has only ticks; see --tick-hz");
        };
        let untimed = len - 1 - last_timed;
        if untimed > 1 && last_ns < *wanted.end() {
            terminal::warn(format_args!(
                "the last {untimed} entries have no time, and are left out; --cycle selects them"
            ));
        }
        let mut inside = times().filter(|(_, ns)| wanted.contains(ns));
        let Some((first, _)) = inside.next() else {
            return Ok(0..0);
        };
        Ok(first..inside.next_back().map_or(first, |(last, _)| last) + 1)
    }
}
