// SPDX-License-Identifier: MIT OR Apache-2.0

//! One cycle in full.

use std::io::{self, Write};

use anstyle::Style;
use stb::{
    cycles::Cycle,
    join::{Evidence, Source},
    kernel::{Phase, Side},
    latency::{phases_us, unaccounted_name, unaccounted_us, Device, Unit},
    Basis,
};

use super::{
    layout::{self, Role, Row, NOTABLE_US},
    Text,
};
use crate::{
    output::{summary::outcome, units},
    terminal::plain,
};

const BAR_WIDTH: usize = 24;

impl Text {
    pub(super) fn cycle(self, out: &mut impl Write, cycle: &Cycle) -> io::Result<()> {
        let (heading, faint) = (self.palette.heading, self.palette.faint);
        let (id, kind) = (cycle.id, layout::kind(cycle.kind));
        let (style, outcome) = outcome(cycle, self.palette);
        writeln!(
            out,
            "{heading}Cycle {id}{heading:#}: {kind}, {style}{outcome}{style:#}"
        )?;
        if let Some((first, last)) = cycle.entries().map(|entries| entries.into_inner()) {
            writeln!(
                out,
                "{faint}from the trace, entries {first}-{last}{faint:#}"
            )?;
        }
        for source in &cycle.sources {
            writeln!(out, "{faint}{}{faint:#}", source_words(source))?;
        }

        let us = |name: &str| {
            let mut sides = [Side::Suspend, Side::Resume].into_iter();
            match sides.find(|&side| unaccounted_name(side) == name) {
                Some(side) => unaccounted_us(cycle, side),
                None => cycle.durations.us(name),
            }
        };
        let rows = layout::rows(|name| us(name).is_some() || cycle.durations.get(name).is_some());
        let barred = |row: Row| us(row.name).filter(|_| layout::has_bar(row, &rows));
        let longest = rows
            .iter()
            .filter_map(|&row| barred(row))
            .fold(0.0, f64::max);
        match rows.is_empty() {
            true => writeln!(out, "\n  Nothing in it can be timed.")?,
            false => writeln!(out)?,
        }
        for &row in &rows {
            let duration = cycle.durations.get(row.name);
            let value = match (us(row.name), duration) {
                (Some(us), _) if row.role != Role::Asleep => layout::amount(us, Unit::Us),
                (_, Some(duration)) => units::duration(duration),
                (_, None) => "unknown".into(),
            };
            let bar = barred(row).map(|us| layout::bar(us, longest, BAR_WIDTH));
            let note = note(cycle, row);
            let style = match row.role {
                Role::Part(_) => Style::new(),
                _ => heading,
            };
            write!(out, "  {style}{}{value:>12}{style:#}", row.label())?;
            self.end_row(out, &bar.unwrap_or_default(), faint, &note)?;
        }
        self.callbacks(out, cycle)
    }

    /// The slowest callbacks, and any that failed.
    fn callbacks(self, out: &mut impl Write, cycle: &Cycle) -> io::Result<()> {
        let slowest = cycle.devices.iter().take(self.devices);
        let slow = slowest.take_while(|c| c.us as f64 >= NOTABLE_US).count();
        let failed = cycle.devices[slow..].iter().filter(|c| c.error < 0);
        let mut listed = (cycle.devices[..slow]
            .iter()
            .chain(failed.take(self.devices)))
        .peekable();
        let Some(longest) = listed.peek().map(|callback| callback.us as f64) else {
            return Ok(());
        };
        let heading = self.palette.heading;
        let title = layout::device_heading("slowest devices");
        writeln!(out, "\n  {heading}{title}{:>11}{heading:#}", "time")?;
        for callback in listed {
            let device = layout::device(Device::of(callback));
            let us = callback.us as f64;
            write!(out, "  {device}{:>11}", layout::amount(us, Unit::Us))?;
            let error = match callback.error {
                error @ ..0 => format!("error {error}"),
                _ => String::new(),
            };
            self.end_row(out, &layout::bar(us, longest, 12), self.palette.bad, &error)?;
        }
        Ok(())
    }

    /// Writes whichever of a bar and a note there is, with no trailing spaces.
    pub(super) fn end_row(
        self,
        out: &mut impl Write,
        bar: &str,
        style: Style,
        note: &str,
    ) -> io::Result<()> {
        for (style, text) in [(self.palette.landmark, bar), (style, note)] {
            if !text.is_empty() {
                write!(out, "  {style}{text}{style:#}")?;
            }
        }
        writeln!(out)
    }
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
    let part = plain(&source.part);
    let lines = (source.lines).map_or(String::new(), |[first, last]| {
        format!(", lines {first}-{last}")
    });
    let evidence = match source.joined_by {
        None => return format!("from {part}{lines}"),
        Some(Evidence::Clock) => "by the clock",
        Some(Evidence::Figures) => "by equal figures",
        Some(Evidence::Order) => "by count and order",
        Some(Evidence::Tag) => "by the boot's tag",
        Some(Evidence::Last) => "as the last sleep",
    };
    format!("and {part}{lines}, joined {evidence}")
}
