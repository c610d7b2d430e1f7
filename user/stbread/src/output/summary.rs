// SPDX-License-Identifier: MIT OR Apache-2.0

//! The end of the text output: the cycles, and in words what went wrong.

use std::io::{self, Write};

use anstyle::Style;
use itertools::Itertools;
use stb::{
    clock::Rate,
    cycles::{Cycle, CycleKind, Outcome},
    pmc::SmuFwInfo,
    Duration, Measure, Severity,
};

use super::{diagnosis::words, divergence, Listing};
use crate::render::{
    hidden, limit, newest_and_bad, palette, plain, styled,
    table::{Cell, Column, Table},
    units,
};

/// The durations that get a column, if any cycle has them.
const COLUMNS: [(Measure, &str); 6] = [
    (Measure::Suspend, "suspend"),
    (Measure::PrepareToCheck, "prepare-check"),
    (Measure::CheckToRestore, "check-restore"),
    (Measure::PrepareToRestore, "prepare-restore"),
    (Measure::Resume, "resume"),
    (Measure::BeginToEnd, "begin-end"),
];

/// A short output lists this many of the newest cycles, and as many older ones that went wrong.
const SHORT_LIST: usize = 10;

pub(super) fn write(out: &mut impl Write, listing: &Listing, short: bool) -> io::Result<()> {
    let is_bad = |cycle: &Cycle| cycle.outcome.is_failure() || cycle.divergence.is_some();
    let listed = newest_and_bad(listing.cycles, limit(!short, SHORT_LIST), is_bad);
    if !listed.is_empty() {
        write_table(out, &listed, listing.timeline.clock.rate)?;
    }
    let others = listing.cycles.len() - listed.len();
    hidden(out, others, ["cycle", "cycles"])?;
    writeln!(out)?;
    write_firmware(out, listing)?;
    for cycle in listed {
        write_note(out, cycle, listing)?;
        out.write_all(divergence::words(cycle, listing).as_bytes())?;
    }
    write_verdict(out, listing)
}

/// A count of ticks across a sleep is no time, but at a known rate it is a lower bound.
fn cell(duration: Duration, rate: Option<Rate>) -> String {
    match (duration.us, duration.ticks.zip(rate)) {
        (None, Some((ticks, rate))) => format!("≥{}", units::micros(rate.ns(ticks) / 1e3)),
        _ => units::duration(duration),
    }
}

fn write_table(out: &mut impl Write, cycles: &[&Cycle], rate: Option<Rate>) -> io::Result<()> {
    let width = match rate {
        Some(_) => "100.0±10.0 ms".chars().count(),
        None => "4294967295 ticks".len(),
    };
    let is_used = |name: Measure| cycles.iter().any(|c| c.durations.get(name).is_some());
    let used = Vec::from_iter(COLUMNS.into_iter().filter(|(name, _)| is_used(*name)));
    // Room for two indices as long as the last.
    let last_index = cycles.last().and_then(|cycle| cycle.last_index);
    let span_width = 2 * last_index.unwrap_or(0).to_string().len() + 1;
    let mut columns = vec![
        Column::right("cycle"),
        Column::right("entries").min_width(span_width),
    ];
    for (_, title) in &used {
        columns.push(Column::right(title).min_width(width));
    }
    columns.push(Column::left("outcome"));

    let rows = cycles.iter().map(|cycle| {
        let span = cycle
            .entries()
            .map_or("-".into(), |e| format!("{}-{}", e.start(), e.end()));
        let mut row = Vec::with_capacity(used.len() + 3);
        row.extend([Cell::new(cycle.id.to_string()), Cell::new(span)]);
        for (name, _) in &used {
            let duration = cycle.durations.get(*name).map(|taken| cell(taken, rate));
            row.push(Cell::new(duration.as_deref().unwrap_or("-")));
        }
        let (style, outcome) = outcome(cycle);
        let remark = match (cycle.kind, cycle.marks.checks) {
            _ if cycle.first_index.is_none() => " (not in the trace)".into(),
            (CycleKind::Hibernate, _) => " (hibernation)".into(),
            (CycleKind::Suspend, _) => " (no s2idle)".into(),
            _ if cycle.marks.prepare.is_none() => " (start missing)".into(),
            (_, checks @ 2..) => format!(" ({checks} checks)"),
            _ => String::new(),
        };
        row.push(Cell::styled(style, outcome).and(Style::new(), remark));
        row
    });
    writeln!(out)?;
    Table::new(0, columns).write(out, rows)
}

pub(super) fn outcome(cycle: &Cycle) -> (Style, &'static str) {
    let style = match cycle.outcome.severity() {
        Severity::Info => palette().good,
        severity => palette().of(severity),
    };
    (style, words::outcome(cycle.outcome))
}

fn write_firmware(out: &mut impl Write, listing: &Listing) -> io::Result<()> {
    let pmc = &listing.timeline.pmc;
    let Some(info) = pmc.smu_fw_info.iter().rfind(|info| info.is_filled()) else {
        let residency = pmc.s0ix_stats.last().and_then(|stats| stats.residency_us);
        if let Some(us @ 1..) = residency {
            let time = units::micros(us as f64);
            writeln!(out, "The last stay in S0i3 took {time}.")?;
        }
        return Ok(());
    };
    let is_described = |cycle: &&Cycle| cycle.durations.get(Measure::HwSleep).is_some();
    match listing.cycles.iter().rfind(is_described) {
        Some(cycle) => write!(out, "Firmware, cycle {}: ", cycle.id)?,
        None => write!(out, "Firmware, on a sleep that is not listed here: ")?,
    }
    writeln!(out, "{}.", firmware_words(info))
}

fn firmware_words(info: &SmuFwInfo) -> String {
    let times = [
        (info.entry_us, "to enter"),
        (info.asleep_us, "in S0i3"),
        (info.resume_us, "to resume"),
    ];
    let time = |(us, what): (Option<u64>, &str)| {
        us.filter(|&us| us > 0)
            .map(|us| format!("{} {what}", units::micros(us as f64)))
    };
    let mut words: Vec<_> = times.into_iter().filter_map(time).collect();
    if info.reached_s0i3 == Some(false) {
        words.insert(0, "S0i3 was not reached".into());
        let active = info.active.iter().filter_map(|it| time((it.us, &it.name)));
        words.extend(active.map(|block| block + " active"));
    }
    if words.is_empty() {
        return "no times".into();
    }
    words.join(", ")
}

/// Says in words what a row of the table cannot.
fn write_note(out: &mut impl Write, cycle: &Cycle, listing: &Listing) -> io::Result<()> {
    let (id, marks, style) = (cycle.id, cycle.marks, outcome(cycle).0);
    let tail = match (cycle.outcome, cycle.kind) {
        _ if cycle.first_index.is_none() => return Ok(()),
        (Outcome::NeverResumed, _) if cycle.stall.is_some() => "the sleep stood still after that",
        (Outcome::NeverResumed, _) => "a reset loses later ones that were still in SRAM",
        (Outcome::Incomplete, _) => "the trace ends there, hung or cut",
        (_, CycleKind::Suspend) => {
            let causes = "an early abort, S3, or no amd_pmc";
            return writeln!(out, "Cycle {id} has none of Linux's sleep codes: {causes}.");
        }
        _ => return Ok(()),
    };
    let place = match (marks.restore, marks.first_check, marks.prepare) {
        _ if cycle.kind == CycleKind::Hibernate => "hibernation began, and no end follows",
        (Some(_), ..) => "it woke, but its devices or tasks did not all resume",
        (_, Some(_), _) => "Linux went idle, and no restore follows",
        (.., Some(_)) => "devices were suspended, and no check follows",
        _ => "the suspend began, and no prepare follows",
    };
    writeln!(out, "{style}In cycle {id},{style:#} {place}.")?;
    let timeline = listing.timeline;
    let Some(code) = cycle.last_index.map(|last| timeline.codes[last]) else {
        return Ok(());
    };
    let stall = cycle.divergence.as_ref().and_then(|lead| lead.stall);
    if stall.is_some_and(|stall| Some(stall.last_index) == cycle.last_index) {
        return writeln!(out, "  Its last code is that of the stall below; {tail}.");
    }
    let meaning = listing.meaning(code);
    let name = meaning.full_name().or(meaning.source.map(String::from));
    let code = units::code(code, name);
    writeln!(out, "  Its last code is {}; {tail}.", plain(&code))
}

fn write_verdict(out: &mut impl Write, listing: &Listing) -> io::Result<()> {
    if listing.cycles.is_empty() {
        return writeln!(out, "No sleep cycles in the trace.");
    }
    // The bad outcomes come last, so that the output ends on them.
    let firsts = listing.cycles.iter().unique_by(|it| it.outcome);
    let firsts = firsts.sorted_by_key(|it| !it.outcome.is_good());
    let counts = listing.cycles.iter().counts_by(|it| it.outcome);
    let mut words = firsts.map(|first| {
        let (style, word) = outcome(first);
        styled(style, format!("{} {word}", counts[&first.outcome]))
    });
    let cycles = units::count(listing.cycles.len(), "sleep cycle", "sleep cycles");
    writeln!(out, "{cycles}: {}.", words.join(", "))
}
