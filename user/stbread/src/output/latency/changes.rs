// SPDX-License-Identifier: MIT OR Apache-2.0

//! Two inputs side by side.

use std::io::{self, Write};

use anstyle::Style;
use stb::latency::{Change, Spread};

use super::{
    layout::{self, NOTABLE_US},
    Compared, Text,
};
use crate::render::{
    plain,
    table::{Cell, Column, Table},
};

impl Text {
    pub fn comparison(self, out: &mut impl Write, compared: &Compared) -> io::Result<()> {
        let (heading, faint) = (self.palette.heading, self.palette.faint);
        for (side, letter) in ["A", "B"].into_iter().enumerate() {
            let input = plain(&compared.inputs[side]);
            let cycles = layout::group(&compared.gate.sides[side]);
            write!(out, "{heading}{letter}{heading:#}: {input}, {cycles}")?;
            match compared.gate.left_out[side] {
                0 => writeln!(out)?,
                others => writeln!(out, " (and {others} of other kinds, not shown)")?,
            }
        }
        let durations = &compared.gate.latency.durations;
        let rows = layout::rows(|name| durations.contains_key(name));
        let cells = rows.iter().map(|row| {
            let mut cells = vec![row.label(self.palette)];
            if let Some(duration) = durations.get(row.name) {
                cells.extend(self.change(&duration.change, duration.bases_differ));
            }
            cells
        });
        writeln!(out)?;
        change_table(vec![layout::label_column("median")]).write(out, self.palette, cells)?;

        let changed = compared.gate.latency.devices.iter().take(self.devices);
        let notable = changed.filter(|timed| timed.change.size() >= NOTABLE_US);
        let devices = Vec::from_iter(notable.map(|timed| {
            let mut cells = layout::device(timed.device);
            cells.extend(self.change(&timed.change, false));
            cells
        }));
        if !devices.is_empty() {
            writeln!(out)?;
            let columns = layout::device_columns("devices that changed most");
            change_table(columns).write(out, self.palette, devices)?;
        }
        self.steps(out, compared)?;
        writeln!(out, "\n{faint}* beyond the spread between cycles, which takes three or more on each side{faint:#}")?;
        let mut shown = rows.iter().filter_map(|row| durations.get(row.name));
        if shown.any(|it| it.bases_differ) {
            let legend = "? A and B were measured in different ways";
            writeln!(out, "{faint}{legend}{faint:#}")?;
        }
        self.failure_rates(out, &compared.gate)?;
        self.verdict(out, compared)
    }

    pub(super) fn change(self, change: &Change, bases_differ: bool) -> Vec<Cell> {
        let mut cells = Vec::new();
        for side in [change.a, change.b] {
            let median = side.map(|spread| layout::amount(spread.median, spread.unit));
            cells.push(Cell::new(median.as_deref().unwrap_or("-")));
            cells.push(Cell::new(side.map_or(0, |spread| spread.count).to_string()));
        }
        let [size, remarks] = self.difference(change);
        cells.push(size);
        cells.push(remarks.and(Style::new(), if bases_differ { " ?" } else { "" }));
        cells
    }

    /// The difference, and after it its percentage and its star.
    fn difference(self, change: &Change) -> [Cell; 2] {
        let Some((delta, Spread { median, unit, .. })) = change.delta.zip(change.a) else {
            return Default::default();
        };
        let size = layout::amount(delta.abs(), unit);
        if delta == 0.0 || size.starts_with('<') {
            return [Cell::new("none"), Cell::default()];
        }
        let (sign, colour) = if delta > 0.0 {
            ('+', self.palette.bad)
        } else {
            ('-', self.palette.good)
        };
        let mut remarks = String::new();
        if median > 0.0 {
            remarks += &format!(" {:+5.0}%", 100.0 * delta / median);
        }
        if change.clear {
            remarks += " *";
        }
        let style = if change.clear { colour } else { Style::new() };
        [format!("{sign}{size}"), remarks].map(|text| Cell::styled(style, text))
    }
}

/// `columns`, then those of [`Text::change`].
pub(super) fn change_table(mut columns: Vec<Column>) -> Table {
    let figures = [("A", 11), ("n", 3), ("B", 11), ("n", 3), ("change", 12)];
    columns.extend(figures.map(|(title, width)| layout::figure_column(title, width)));
    columns.push(Column::left("").gap(0));
    Table::new(2, columns)
}
