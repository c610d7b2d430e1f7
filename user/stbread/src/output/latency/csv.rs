// SPDX-License-Identifier: MIT OR Apache-2.0

//! Latency as CSV: a row for each duration and each callback. An unknown value is an empty cell.

use std::io::{self, Write};

use serde_json::{json, Value};
use stb::{
    latency::{Change, Device},
    Duration,
};

use super::compared::{step_change, Compared};
use crate::{
    load::Reports,
    output::json::{in_reports, InReport},
    render::csv::{write_row, Cell},
};

pub fn cycles(out: &mut impl Write, reports: &Reports) -> io::Result<()> {
    let columns = "cycle,kind,outcome,name,device,driver,us,ticks,basis,error";
    writeln!(out, "{columns}{}", reports.only().map_or(",report", |_| ""))?;
    for InReport { report, item } in in_reports(reports, |it| &it.cycles) {
        let mut rows = Vec::new();
        for (measure, duration) in item.durations.iter() {
            let (name, Duration { us, ticks, .. }) = (measure.name(), duration);
            rows.push(json!([name, null, null, us, ticks, duration.basis, null]));
        }
        for callback in &item.devices {
            let (it, us, error) = (Device::of(callback), callback.us, callback.error);
            let row = json!([it.phase, it.device, it.driver, us, null, null, error]);
            rows.push(row);
        }
        if rows.is_empty() {
            rows.push(json!([null, null, null, null, null, null, null]));
        }
        for row in rows {
            let cycle = json!([item.id, item.kind, item.outcome]);
            write_values(out, &[cycle, row, json!(report.as_slice())])?;
        }
    }
    Ok(())
}

pub fn comparison(out: &mut impl Write, compared: &Compared) -> io::Result<()> {
    let comparison = &compared.gate.latency;
    let a = "a_count,a_unit,a_median,a_p95,a_worst";
    let b = "b_count,b_unit,b_median,b_p95,b_worst";
    writeln!(out, "name,device,driver,{a},{b},delta,clear")?;
    for (name, duration) in &comparison.durations {
        write_change(out, json!([name, null, null]), &duration.change)?;
    }
    for timed in &comparison.devices {
        let it = timed.device;
        write_change(out, json!([it.phase, it.device, it.driver]), &timed.change)?;
    }
    for step in compared.gate.steps.iter().flatten() {
        let name = format!("{} step {:#010x}", step_change(step.change), step.code);
        write_change(out, json!([name, null, null]), &step.time)?;
    }
    Ok(())
}

fn write_change(out: &mut impl Write, subject: Value, change: &Change) -> io::Result<()> {
    let [a, b] = [change.a, change.b].map(|side| match side {
        Some(it) => json!([it.count, it.unit, it.median, it.p95, it.worst]),
        None => json!([0, null, null, null, null]),
    });
    write_values(out, &[subject, a, b, json!([change.delta, change.clear])])
}

/// Writes the items of `arrays` as one row. A whole number has no point.
fn write_values(out: &mut impl Write, arrays: &[Value]) -> io::Result<()> {
    let values = arrays.iter().filter_map(Value::as_array).flatten();
    let cells = values.map(|value| match value.as_f64() {
        Some(number) if value.is_f64() => Cell::number(number),
        _ => Cell::json(value),
    });
    write_row(out, cells)
}
