// SPDX-License-Identifier: MIT OR Apache-2.0

//! The rows, words and bars that every view of latency shares.

use anstyle::Style;
use stb::{
    latency::{unaccounted_name, Device, Unit},
    Basis, Measure, Phase, Side,
};

use crate::{
    output::diagnosis::words,
    render::{
        palette, plain, shorten_from_left,
        table::{Cell, Column},
        units,
    },
};

const LABEL_WIDTH: usize = 23;
const DEVICE_WIDTH: usize = 36;

/// A device that is faster than this is not worth a line.
pub const NOTABLE_US: f64 = 1000.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Total(Side),
    /// A phase of one half, or the rest of it.
    Part(Side),
    /// A latency that stands by itself.
    Own,
    Asleep,
}

#[derive(Clone, Copy)]
pub struct Row {
    pub name: &'static str,
    label: &'static str,
    pub role: Role,
}

impl Row {
    /// A part is indented under its total, which stands out.
    pub fn label(self) -> Cell {
        let indent = if self.is_part() { "  " } else { "" };
        Cell::styled(self.style(), format!("{indent}{}", self.label))
    }

    pub fn style(self) -> Style {
        if self.is_part() {
            Style::new()
        } else {
            palette().heading
        }
    }

    fn is_part(self) -> bool {
        matches!(self.role, Role::Part(_))
    }
}

/// The column of [`Row::label`].
pub fn label_column(title: &str) -> Column {
    Column::left(title).min_width(LABEL_WIDTH)
}

/// A column of figures.
pub fn figure_column(title: &str, width: usize) -> Column {
    Column::right(title).min_width(width).gap(1)
}

/// The rows that `has` a figure for, in the order of a cycle. A half's parts bring its heading.
pub fn rows(has: impl Fn(&str) -> bool) -> Vec<Row> {
    let row = |name, label, role| Row { name, label, role };
    let half = |side: Side| {
        let phases = Phase::ALL.iter().filter(|phase| phase.side() == side);
        let parts = phases.map(|phase| (phase.name(), phase.label()));
        let mut rows: Vec<_> = parts
            .chain([(unaccounted_name(side), "in no phase")])
            .filter(|(name, _)| has(name))
            .map(|(name, label)| row(name, label, Role::Part(side)))
            .collect();
        let total = Measure::from(side).name();
        if has(total) || !rows.is_empty() {
            rows.insert(0, row(total, total, Role::Total(side)));
        }
        rows
    };
    let middle = [
        row("prepare_to_check", "prepare to check", Role::Own),
        row("firmware_entry", "firmware entry", Role::Own),
        row("asleep", "asleep", Role::Asleep),
        row("hw_sleep", "in S0i3", Role::Asleep),
        row("check_to_restore", "check to restore", Role::Asleep),
        row("prepare_to_restore", "prepare to restore", Role::Asleep),
        row("begin_to_end", "whole cycle", Role::Asleep),
        row("entry_to_exit", "whole cycle", Role::Asleep),
        row("firmware_resume", "firmware resume", Role::Own),
    ];
    let mut rows = half(Side::Suspend);
    rows.extend(middle.into_iter().filter(|row| has(row.name)));
    rows.extend(half(Side::Resume));
    rows
}

/// A bar for each of `rows`, which is empty for one that has no time in `us`.
pub fn bars(rows: &[Row], width: usize, us: impl Fn(&str) -> Option<f64>) -> Vec<String> {
    // A total leaves the bars to its parts, and a sleep would dwarf the rest.
    let length = |row: &Row| match row.role {
        Role::Total(side) if rows.iter().any(|it| it.role == Role::Part(side)) => None,
        Role::Asleep => None,
        _ => us(row.name),
    };
    let longest = rows.iter().filter_map(length).fold(0.0, f64::max);
    let draw = |row| length(row).map_or(String::new(), |us| bar(us, longest, width));
    rows.iter().map(draw).collect()
}

/// `value` out of `longest`, in eighths of `width` cells.
pub fn bar(value: f64, longest: f64, width: usize) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = ((value / longest).min(1.0) * (8 * width) as f64).round() as usize;
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

/// Latencies share one unit, so that a column of them can be read at a glance.
pub fn amount(value: f64, unit: Unit) -> String {
    match unit {
        Unit::Us if value > 0.0 && value < 50.0 => "<0.1 ms".into(),
        Unit::Us => format!("{:.1} ms", value / 1e3),
        Unit::Ticks => format!("{value:.0} ticks"),
    }
}

/// A device and its phase.
pub fn device(timed: Device) -> Vec<Cell> {
    let name = match timed.driver {
        Some(driver) => format!("{driver} {}", timed.device),
        None => timed.device.into(),
    };
    // The end of a long name is what tells it from its siblings.
    let name = shorten_from_left(&plain(&name), DEVICE_WIDTH);
    let phase = timed.phase.map_or("", Phase::name);
    vec![Cell::new(name), Cell::new(phase.trim_start_matches("dpm_"))]
}

/// The columns of [`device`].
pub fn device_columns(title: &str) -> Vec<Column> {
    vec![
        Column::left(title).min_width(DEVICE_WIDTH),
        Column::left("phase").min_width(13).gap(1),
    ]
}

/// Such as "3 aborted s2idle cycles".
pub fn group(summary: &stb::latency::Summary) -> String {
    let aborted = if summary.aborted { "aborted " } else { "" };
    let cycle = format!("{aborted}{} cycle", words::kind(summary.kind));
    units::count(summary.cycles, &cycle, &format!("{cycle}s"))
}

pub fn basis(basis: Basis) -> &'static str {
    match basis {
        Basis::Ticks => "trace, in ticks",
        Basis::Anchors | Basis::MeasuredRate => "trace",
        Basis::TickHz => "trace, at --tick-hz",
        Basis::Monotonic | Basis::Boottime => "the driver's anchors",
        Basis::SmuFwInfo => "smu_fw_info",
        Basis::S0ixStats => "s0ix_stats",
        Basis::SuspendStats => "suspend_stats",
        Basis::Fpdt => "ACPI FPDT",
        Basis::Ftrace => "ftrace",
        Basis::Log | Basis::LogStamps | Basis::LogTwoPhases => "log",
        Basis::LogAndAnchors => "log and anchors",
        Basis::LogNearest => "at least: no log line marks the sleep",
        Basis::StoppableClock => "at least: this clock may stop in sleep",
        Basis::LoggerDates => "the logger's dates",
        Basis::Record => "the history's record",
    }
}
