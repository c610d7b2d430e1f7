// SPDX-License-Identifier: MIT OR Apache-2.0

//! The cycles of the input: a few in full, or a row for each, and then their distribution.

use std::io::{self, Write};

use anstyle::Style;
use stb::{
    cycles::Cycle,
    latency::{slowest, summarise, Spread, Summary, Unit},
    Basis, Kind, Measure, Phase,
};

use super::{
    cycle,
    layout::{self, NOTABLE_US},
};
use crate::{
    load::Reports,
    output::{diagnosis::words, summary::outcome},
    render::{
        heading, hint, palette, plain, styled,
        table::{Cell, Column, Table},
        units,
    },
};

/// More cycles than this get a table, and only the slowest is shown in full.
const FEW: usize = 3;

/// Each column's title, and the durations that can fill it, best first.
/// The first that any cycle has gives the column its meaning.
const COLUMNS: [&[(Measure, &str)]; 6] = [
    &[
        (Measure::Suspend, "suspend"),
        (Measure::Phase(Phase::Suspend), "devices down"),
        (Measure::PrepareToCheck, "prepare-check"),
    ],
    &[(Measure::FirmwareEntry, "fw entry")],
    &[
        (Measure::Asleep, "asleep"),
        (Measure::CheckToRestore, "check-restore"),
        (Measure::EntryToExit, "whole cycle"),
    ],
    &[(Measure::HwSleep, "in S0i3")],
    &[(Measure::FirmwareResume, "fw resume")],
    &[
        (Measure::Resume, "resume"),
        (Measure::Phase(Phase::Resume), "devices up"),
    ],
];

/// The cycles of each report, and then the spread over all of them.
pub fn reports(
    out: &mut impl Write,
    reports: &Reports,
    in_full: bool,
    most_devices: usize,
) -> io::Result<()> {
    let cycles: Vec<_> = reports.iter().flat_map(|(_, it)| &it.cycles).collect();
    for (count, (name, report)) in reports.iter().enumerate() {
        let Some(name) = name else {
            of_report(out, &report.cycles, in_full, most_devices)?;
            continue;
        };
        out.write_all(if count == 0 { b"" } else { b"\n" })?;
        heading(out, &plain(name))?;
        if in_full || cycles.len() <= FEW || report.cycles.is_empty() {
            of_report(out, &report.cycles, true, most_devices)?;
        } else {
            table(out, &report.cycles)?;
        }
    }
    if cycles.len() > 1 {
        let summaries = summarise(cycles.iter().copied());
        for summary in summaries.iter().filter(|it| it.cycles > 1) {
            spread(out, summary, most_devices)?;
        }
    }
    let advice = advice(&cycles).filter(|_| !cycles.is_empty());
    advice.map_or(Ok(()), |advice| hint(out, advice))
}

fn of_report(
    out: &mut impl Write,
    cycles: &[Cycle],
    in_full: bool,
    most_devices: usize,
) -> io::Result<()> {
    if cycles.is_empty() {
        return writeln!(out, "No sleep cycles.");
    }
    if in_full || cycles.len() <= FEW {
        for (count, cycle) in cycles.iter().enumerate() {
            out.write_all(if count == 0 { b"" } else { b"\n" })?;
            cycle::write(out, cycle, most_devices)?;
        }
    } else {
        table(out, cycles)?;
        if let Some(slowest) = slowest(cycles) {
            writeln!(out, "\nThe slowest follows; --cycle ID shows any other.\n")?;
            cycle::write(out, slowest, most_devices)?;
        }
    }
    Ok(())
}

/// How to get the most useful figures that no cycle has.
fn advice(cycles: &[&Cycle]) -> Option<&'static str> {
    let any = |name: &str| cycles.iter().any(|c| c.durations.us(name).is_some());
    let mut sources = cycles.iter().flat_map(|cycle| &cycle.sources);
    let mut bases = cycles.iter().flat_map(|cycle| cycle.durations.iter());
    let has_stamps =
        any("suspend") || any("resume") || bases.any(|(_, d)| d.basis == Basis::LogStamps);
    let has_phases = any("dpm_suspend_noirq");
    if !sources.any(|it| matches!(it.kind, Kind::KernelLog | Kind::Ftrace)) {
        Some("For the kernel's phases, add its log: the output of dmesg.")
    } else if !has_stamps {
        Some("Totals need the kernel's own stamps on a whole cycle: dmesg, or journalctl -k -o json.")
    } else if cycles.iter().any(|cycle| !cycle.devices.is_empty()) {
        None
    } else if has_phases {
        Some("To time each device: echo 1 | sudo tee /sys/power/pm_print_times")
    } else {
        Some("To time each phase and device: echo 1 | sudo tee /sys/power/pm_{debug_messages,print_times}")
    }
}

fn table(out: &mut impl Write, cycles: &[Cycle]) -> io::Result<()> {
    let cell = |cycle: &Cycle, name: Measure| match cycle.durations.get(name) {
        None => "-".into(),
        Some(duration) => match duration.us.filter(|_| name.is_latency()) {
            Some(us) => layout::amount(us, Unit::Us),
            None => units::duration(duration),
        },
    };
    let is_known = |name: Measure| cycles.iter().any(|c| c.durations.get(name).is_some());
    let used: Vec<_> = COLUMNS
        .iter()
        .filter_map(|choices| choices.iter().find(|(name, _)| is_known(*name)))
        .collect();
    let mut columns = vec![Column::right("cycle")];
    columns.extend(used.iter().map(|(_, title)| Column::right(title)));
    columns.push(Column::left("outcome"));
    let rows = cycles.iter().map(|cycle| {
        let (style, outcome) = outcome(cycle);
        let mut row = vec![Cell::new(cycle.id.to_string())];
        row.extend(used.iter().map(|&&(name, _)| Cell::new(cell(cycle, name))));
        row.push(Cell::new(format!("{}, ", words::kind(cycle.kind))).and(style, outcome));
        row
    });
    Table::new(0, columns).write(out, rows)
}

fn spread(out: &mut impl Write, summary: &Summary, most_devices: usize) -> io::Result<()> {
    let rows = layout::rows(|name| summary.durations.contains_key(name));
    if rows.is_empty() && summary.devices.is_empty() {
        return Ok(());
    }
    let title = styled(palette().heading, layout::group(summary));
    writeln!(out, "\n{title}\n")?;
    let bars = layout::bars(&rows, 9, |name| {
        let spread = summary.durations.get(name)?;
        (spread.unit == Unit::Us).then_some(spread.median)
    });
    let cells = rows.iter().zip(bars).map(|(row, bar)| {
        let mut cells = vec![row.label()];
        if let Some(spread) = summary.durations.get(row.name) {
            cells.extend(figures(spread, row.style()));
            cells.push(Cell::styled(palette().landmark, bar));
        }
        cells
    });
    spread_table(vec![layout::label_column("")]).write(out, cells)?;

    let devices = summary.devices.iter();
    let notable = devices.filter(|it| it.spread.worst >= NOTABLE_US);
    let devices = Vec::from_iter(notable.take(most_devices).map(|timed| {
        let mut cells = layout::device(timed.device);
        cells.extend(figures(&timed.spread, Style::new()));
        cells
    }));
    if devices.is_empty() {
        return Ok(());
    }
    writeln!(out)?;
    spread_table(layout::device_columns("slowest devices")).write(out, devices)
}

/// `columns`, then those of [`figures`], then one for a bar.
fn spread_table(mut columns: Vec<Column>) -> Table {
    columns.push(layout::figure_column("n", 4));
    columns.extend(["median", "p95", "worst"].map(|title| layout::figure_column(title, 12)));
    columns.push(Column::left(""));
    Table::new(2, columns)
}

fn figures(spread: &Spread, style: Style) -> [Cell; 4] {
    let [median, p95, worst] =
        [spread.median, spread.p95, spread.worst].map(|value| layout::amount(value, spread.unit));
    [spread.count.to_string(), median, p95, worst].map(|text| Cell::styled(style, text))
}
