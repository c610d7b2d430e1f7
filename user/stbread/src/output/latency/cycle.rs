// SPDX-License-Identifier: MIT OR Apache-2.0

//! One cycle in full.

use std::io::{self, Write};

use anstyle::Style;
use stb::{
    cycles::{Cycle, JoinedBy, Source},
    latency::{phases_us, unaccounted_name, unaccounted_us, Device, Unit},
    Basis, Phase, Side,
};

use super::layout::{self, Role, Row, NOTABLE_US};
use crate::{
    output::{diagnosis::words, summary::outcome},
    render::{
        aside, palette, plain, styled,
        table::{Cell, Column, Table},
        units,
    },
};

const BAR_WIDTH: usize = 24;

pub(super) fn write(out: &mut impl Write, cycle: &Cycle, most_devices: usize) -> io::Result<()> {
    let (id, kind) = (cycle.id, words::kind(cycle.kind));
    let (style, outcome) = outcome(cycle);
    let title = styled(palette().heading, format!("Cycle {id}"));
    writeln!(out, "{title}: {kind}, {style}{outcome}{style:#}")?;
    if let Some((first, last)) = cycle.first_index.zip(cycle.last_index) {
        aside(out, &format!("from the trace, entries {first}-{last}"))?;
    }
    for source in &cycle.sources {
        aside(out, &source_words(source))?;
    }

    let us = |name: &str| {
        let mut sides = [Side::Suspend, Side::Resume].into_iter();
        match sides.find(|&side| unaccounted_name(side) == name) {
            Some(side) => unaccounted_us(cycle, side),
            None => cycle.durations.us(name),
        }
    };
    let rows = layout::rows(|name| us(name).is_some() || cycle.durations.get(name).is_some());
    let bars = layout::bars(&rows, BAR_WIDTH, us);
    writeln!(out)?;
    if rows.is_empty() {
        writeln!(out, "  Nothing in it can be timed.")?;
    }
    let cells = rows.iter().zip(bars).map(|(&row, bar)| {
        let value = match (us(row.name), cycle.durations.get(row.name)) {
            (Some(us), _) if row.role != Role::Asleep => layout::amount(us, Unit::Us),
            (_, Some(duration)) => units::duration(duration),
            (_, None) => "unknown".into(),
        };
        [
            row.label(),
            Cell::styled(row.style(), value),
            bar_and_note(&bar, palette().faint, &note(cycle, row)),
        ]
    });
    let columns = [
        layout::label_column(""),
        layout::figure_column("", 11),
        Column::left(""),
    ];
    Table::new(2, columns).write(out, cells)?;
    callbacks(out, cycle, most_devices)
}

/// The slowest callbacks, and any that failed.
fn callbacks(out: &mut impl Write, cycle: &Cycle, most_devices: usize) -> io::Result<()> {
    let slowest = cycle.devices.iter().take(most_devices);
    let slow = slowest.take_while(|c| c.us as f64 >= NOTABLE_US).count();
    let failed = cycle.devices[slow..].iter().filter(|c| c.error < 0);
    let mut listed = Vec::from_iter(&cycle.devices[..slow]);
    listed.extend(failed.take(most_devices));
    let Some(longest) = listed.first().map(|callback| callback.us as f64) else {
        return Ok(());
    };
    let mut columns = layout::device_columns("slowest devices");
    columns.extend([layout::figure_column("time", 10), Column::left("")]);
    let rows = listed.iter().map(|callback| {
        let us = callback.us as f64;
        let error = match callback.error {
            error @ ..0 => format!("error {error}"),
            _ => String::new(),
        };
        let mut row = layout::device(Device::of(callback));
        row.push(Cell::new(layout::amount(us, Unit::Us)));
        row.push(bar_and_note(
            &layout::bar(us, longest, 12),
            palette().bad,
            &error,
        ));
        row
    });
    writeln!(out)?;
    Table::new(2, columns).write(out, rows)
}

/// Either may be empty.
fn bar_and_note(bar: &str, style: Style, note: &str) -> Cell {
    let has_both = !bar.is_empty() && !note.is_empty();
    let gap = if has_both { "  " } else { "" };
    Cell::styled(palette().landmark, bar)
        .and(Style::new(), gap)
        .and(style, note)
}

/// Says what a figure rests on, except for an ordinary phase.
fn note(cycle: &Cycle, row: Row) -> String {
    let basis = cycle.durations.get(row.name).map(|duration| duration.basis);
    match (row.role, basis) {
        (Role::Total(side), None) => {
            let sum = layout::amount(phases_us(cycle, side).unwrap_or(0.0), Unit::Us);
            format!("these phases add up to {sum}")
        }
        (_, Some(Basis::LogTwoPhases)) => match Phase::from_name(row.name) {
            Some(Phase::Suspend) => "with prepare".into(),
            Some(Phase::Resume) => "with complete".into(),
            _ => "with notifiers".into(),
        },
        (Role::Part(_), _) | (_, None) => String::new(),
        (_, Some(basis)) => layout::basis(basis).into(),
    }
}

fn source_words(source: &Source) -> String {
    let mut place = plain(&source.part).into_owned();
    if let Some([first, last]) = source.lines {
        place += &format!(", lines {first}-{last}");
    }
    let evidence = match source.joined_by {
        None => return format!("from {place}"),
        Some(JoinedBy::Clock) => "by the clock",
        Some(JoinedBy::Figures) => "by equal figures",
        Some(JoinedBy::Order) => "by count and order",
        Some(JoinedBy::Tag) => "by the boot's tag",
        Some(JoinedBy::Hook) => "by the hooks",
        Some(JoinedBy::Last) => "as the last sleep",
    };
    format!("and {place}, joined {evidence}")
}
