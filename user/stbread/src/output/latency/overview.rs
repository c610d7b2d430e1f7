// SPDX-License-Identifier: MIT OR Apache-2.0

//! Many cycles: a row for each, and their distribution.

use std::io::{self, Write};

use anstyle::Style;
use stb::{
    cycles::Cycle,
    latency::{Spread, Summary, Unit},
    Measure, Phase,
};

use super::{
    layout::{self, NOTABLE_US},
    Text,
};
use crate::{
    output::{diagnosis::words, summary::outcome},
    render::{
        table::{Cell, Column, Table},
        units,
    },
};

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

impl Text {
    pub(super) fn table(self, out: &mut impl Write, cycles: &[Cycle]) -> io::Result<()> {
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
            let (style, outcome) = outcome(cycle, self.palette);
            let mut row = vec![Cell::new(cycle.id.to_string())];
            row.extend(used.iter().map(|&&(name, _)| Cell::new(cell(cycle, name))));
            row.push(Cell::new(format!("{}, ", words::kind(cycle.kind))).and(style, outcome));
            row
        });
        Table::new(0, columns).write(out, self.palette, rows)
    }

    pub(super) fn summary(self, out: &mut impl Write, summary: &Summary) -> io::Result<()> {
        let (palette, heading) = (self.palette, self.palette.heading);
        let rows = layout::rows(|name| summary.durations.contains_key(name));
        if rows.is_empty() && summary.devices.is_empty() {
            return Ok(());
        }
        writeln!(out, "\n{heading}{}{heading:#}\n", layout::group(summary))?;
        let bars = layout::bars(&rows, 9, |name| {
            let spread = summary.durations.get(name)?;
            (spread.unit == Unit::Us).then_some(spread.median)
        });
        let cells = rows.iter().zip(bars).map(|(row, bar)| {
            let mut cells = vec![row.label(palette)];
            if let Some(spread) = summary.durations.get(row.name) {
                cells.extend(figures(spread, row.style(palette)));
                cells.push(Cell::styled(palette.landmark, bar));
            }
            cells
        });
        spread_table(vec![layout::label_column("")]).write(out, palette, cells)?;

        let devices = summary.devices.iter();
        let notable = devices.filter(|it| it.spread.worst >= NOTABLE_US);
        let devices = Vec::from_iter(notable.take(self.devices).map(|timed| {
            let mut cells = layout::device(timed.device);
            cells.extend(figures(&timed.spread, Style::new()));
            cells
        }));
        if devices.is_empty() {
            return Ok(());
        }
        writeln!(out)?;
        spread_table(layout::device_columns("slowest devices")).write(out, palette, devices)
    }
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
