// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a recording holds beside its trace.

use std::io::{self, Write};

use serde_json::{json, Value};
use stb::recording::{Recording, Series};

use crate::render::{limit, palette, plain, units};

/// The most marks that a short output lists.
const FEW_MARKS: usize = 10;

/// The least, the mean and the most of the samples that have a value, and their number.
fn spread(series: &Series) -> Option<([f64; 3], usize)> {
    let values = || series.values.iter().flatten().copied();
    let (count, sum) = (values().count(), values().sum::<f64>());
    let (least, most) = (values().reduce(f64::min)?, values().reduce(f64::max)?);
    Some(([least, sum / count as f64, most], count))
}

pub fn write(out: &mut impl Write, recording: &Recording, short: bool) -> io::Result<()> {
    let Some(start_ns) = recording.start_ns else {
        return Ok(());
    };
    let since_start = |ns: u64| units::micros(ns.saturating_sub(start_ns) as f64 / 1e3);
    let facts = [
        Some(recording.end_ns.map_or("cut short".into(), since_start)),
        (!recording.command.is_empty()).then(|| format!("`{}`", recording.command.join(" "))),
        recording.exit.as_ref().map(ToString::to_string),
    ];
    let facts = Vec::from_iter(facts.into_iter().flatten()).join(", ");
    let heading = palette().heading;
    writeln!(out, "\n{heading}Recording:{heading:#} {}", plain(&facts))?;

    let shown = limit(!short, FEW_MARKS);
    for mark in recording.marks.iter().take(shown) {
        let time = since_start(mark.boottime_ns);
        writeln!(out, "  mark after {time}: {}", plain(&mark.label))?;
    }
    if let hidden @ 1.. = recording.marks.len().saturating_sub(shown) {
        let hidden = units::count(hidden, "other mark", "other marks");
        writeln!(out, "  ({hidden}: --all prints them)")?;
    }
    for series in &recording.series {
        let (per_unit, unit) = match series.unit.as_str() {
            "bytes" => (f64::from(1 << 20), "MiB"),
            unit => (1.0, unit),
        };
        let figures = spread(series).map_or("absent".into(), |(figures, count)| {
            let [least, mean, most] = figures.map(|figure| figure / per_unit);
            let all = units::count(series.values.len(), "sample", "samples");
            format!("{least:.1} to {most:.1} {unit}, mean {mean:.1}, in {count} of {all}")
        });
        let line = format!("{} {}: {figures}", series.gpu, series.name);
        writeln!(out, "  {}", plain(&line))?;
    }
    for skipped in &recording.skipped {
        writeln!(out, "  skipped {}", plain(&skipped.to_string()))?;
    }
    Ok(())
}

pub fn json(recording: &Recording) -> Value {
    let since_start = |ns: u64| Some(ns.saturating_sub(recording.start_ns?) as f64 / 1e3);
    let marks = recording.marks.iter().map(|mark| {
        json!({
            "label": mark.label,
            "number": mark.number,
            "pid": mark.pid,
            "index": mark.entry,
            "since_start_us": since_start(mark.boottime_ns),
            "window_us": mark.window_ns as f64 / 1e3,
        })
    });
    let metrics = recording.series.iter().map(|series| {
        let spread = spread(series);
        let figure = |at: usize| spread.map(|(figures, _)| figures[at]);
        json!({
            "gpu": series.gpu,
            "name": series.name,
            "unit": series.unit,
            "samples": series.values.len(),
            "values": spread.map_or(0, |(_, count)| count),
            "min": figure(0),
            "mean": figure(1),
            "max": figure(2),
        })
    });
    json!({
        "command": recording.command,
        "exit": recording.exit,
        "duration_us": recording.end_ns.and_then(since_start),
        "marks": Vec::from_iter(marks),
        "metrics": Vec::from_iter(metrics),
        "losses": recording.losses,
        "ftrace_lost": recording.ftrace_lost,
        "log_lost": recording.log_lost,
        "skipped": recording.skipped,
    })
}
