// SPDX-License-Identifier: MIT OR Apache-2.0

//! Two inputs side by side: their times, the firmware's steps, failure rates, and the verdict.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use anstyle::Style;
use stb::{
    fleet::{Gate, Subject},
    latency::{Change, Spread},
};

use super::{
    compared::{step_change, Compared},
    layout::{self, NOTABLE_US},
};
use crate::{
    output::diagnosis::{by::rate_and_interval, words},
    render::{
        aside, hint, labelled, palette, plain, styled,
        table::{Cell, Column, Table},
    },
};

/// The most steps that the text shows for each kind of change.
const MAX_STEPS: usize = 20;

pub fn comparison(
    out: &mut impl Write,
    compared: &Compared,
    most_devices: usize,
) -> io::Result<()> {
    for (side, letter) in ["A", "B"].into_iter().enumerate() {
        let input = plain(&compared.inputs[side]);
        let cycles = layout::group(&compared.gate.sides[side]);
        write!(
            out,
            "{}: {input}, {cycles}",
            styled(palette().heading, letter)
        )?;
        match compared.gate.left_out[side] {
            0 => writeln!(out)?,
            others => writeln!(out, " (and {others} of other kinds, not shown)")?,
        }
    }
    let durations = &compared.gate.latency.durations;
    let rows = layout::rows(|name| durations.contains_key(name));
    let cells = rows.iter().map(|row| {
        let mut cells = vec![row.label()];
        if let Some(duration) = durations.get(row.name) {
            cells.extend(change(&duration.change, duration.bases_differ));
        }
        cells
    });
    writeln!(out)?;
    change_table(vec![layout::label_column("median")]).write(out, cells)?;

    let changed = compared.gate.latency.devices.iter().take(most_devices);
    let notable = changed.filter(|timed| timed.change.size() >= NOTABLE_US);
    let devices = Vec::from_iter(notable.map(|timed| {
        let mut cells = layout::device(timed.device);
        cells.extend(change(&timed.change, false));
        cells
    }));
    if !devices.is_empty() {
        writeln!(out)?;
        let columns = layout::device_columns("devices that changed most");
        change_table(columns).write(out, devices)?;
    }
    steps(out, compared)?;
    let legend = "* beyond the spread between cycles, which takes three or more on each side";
    hint(out, legend)?;
    let mut shown = rows.iter().filter_map(|row| durations.get(row.name));
    if shown.any(|it| it.bases_differ) {
        aside(out, "? A and B were measured in different ways")?;
    }
    failure_rates(out, &compared.gate)?;
    verdict(out, compared)
}

fn change(change: &Change, bases_differ: bool) -> Vec<Cell> {
    let mut cells = Vec::new();
    for side in [change.a, change.b] {
        let median = side.map(|spread| layout::amount(spread.median, spread.unit));
        cells.push(Cell::new(median.as_deref().unwrap_or("-")));
        cells.push(Cell::new(side.map_or(0, |spread| spread.count).to_string()));
    }
    let [size, remarks] = difference(change);
    cells.push(size);
    cells.push(remarks.and(Style::new(), if bases_differ { " ?" } else { "" }));
    cells
}

/// The difference, and after it its percentage and its star.
fn difference(change: &Change) -> [Cell; 2] {
    let Some((delta, Spread { median, unit, .. })) = change.delta.zip(change.a) else {
        return Default::default();
    };
    let size = layout::amount(delta.abs(), unit);
    if delta == 0.0 || size.starts_with('<') {
        return [Cell::new("none"), Cell::default()];
    }
    let (sign, colour) = if delta > 0.0 {
        ('+', palette().bad)
    } else {
        ('-', palette().good)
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

/// `columns`, then those of [`change`].
fn change_table(mut columns: Vec<Column>) -> Table {
    let figures = [("A", 11), ("n", 3), ("B", 11), ("n", 3), ("change", 12)];
    columns.extend(figures.map(|(title, width)| layout::figure_column(title, width)));
    columns.push(Column::left("").gap(0));
    Table::new(2, columns)
}

/// A row for all failures, and one for each signature.
fn failure_rates(out: &mut impl Write, gate: &Gate) -> io::Result<()> {
    if gate.failures.iter().all(|it| it.signatures.is_empty()) {
        return Ok(());
    }
    let rows = gate.tests.iter().filter_map(|test| {
        let Subject::FailureRate { failure, a, b } = &test.subject else {
            return None;
        };
        let name = match failure {
            Some(failure) => Cell::new(format!("  {}", words::failure(failure))),
            None => Cell::styled(palette().heading, "failed"),
        };
        let mut cells = vec![name];
        for rate in [a, b] {
            cells.push(Cell::new(format!("{}/{}", rate.failed, rate.cycles)));
            cells.extend(rate_and_interval(*rate).map(Cell::new));
        }
        Some(cells)
    });
    let mut columns = vec![layout::label_column("sleeps")];
    for side in ["A", "B"] {
        columns.extend([side, "rate", "95% interval"].map(Column::right));
    }
    writeln!(out)?;
    Table::new(2, columns).write(out, rows)
}

fn steps(out: &mut impl Write, compared: &Compared) -> io::Result<()> {
    let Some(steps) = &compared.gate.steps else {
        return Ok(());
    };
    if steps.is_empty() {
        let same =
            "The firmware takes the same steps in the same order, and none is clearly slower.";
        return writeln!(out, "\n  {same}");
    }
    let (mut rows, mut counts) = (Vec::new(), BTreeMap::new());
    for step in steps {
        let count = counts.entry(step.change).or_insert(0);
        *count += 1;
        if *count <= MAX_STEPS {
            let (name, after) = (compared.named(step.code), format!("{:#010x}", step.after));
            let what = [step_change(step.change), &name, &after].map(Cell::new);
            rows.push([what.into(), change(&step.time, false)].concat());
        }
    }
    writeln!(out)?;
    let columns = ["firmware", "step", "after"].map(Column::left);
    change_table(columns.into()).write(out, &rows)?;
    match steps.len() - rows.len() {
        0 => Ok(()),
        more => writeln!(out, "  and {more} more, which --format json lists"),
    }
}

/// The regressions, or that there is none.
fn verdict(out: &mut impl Write, compared: &Compared) -> io::Result<()> {
    let threshold = format!("{}%", (compared.gate.threshold * 1e4).round() / 100.0);
    writeln!(out)?;
    if compared.gate.regressions().next().is_none() {
        let text = format!("nothing is clearly worse by more than {threshold} (--threshold).");
        return labelled(out, 0, palette().good, "No regression", &text);
    }
    for subject in compared.gate.regressions() {
        let text = compared.message(subject) + ".";
        labelled(out, 0, palette().bad, "Regression", &text)?;
    }
    writeln!(out, "The threshold is {threshold} (--threshold).")
}
