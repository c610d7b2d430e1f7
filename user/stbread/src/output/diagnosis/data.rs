// SPDX-License-Identifier: MIT OR Apache-2.0

//! A diagnosis for programs. JSON has a cycle, a finding or a group on each line, and CSV has the
//! same fields as columns.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;
use stb::{
    cycles::{Cause, Cycle, CycleKind, Outcome},
    fleet,
    stall::Stall,
    Citation, Measure,
};

use super::{by::By, words};
use crate::{
    load::Reports,
    output::json::{in_reports, write_items, InReport, WithMessage, SCHEMA},
    render::csv::write_fields,
};

#[derive(Serialize)]
struct CycleView<'a> {
    id: usize,
    outcome: Outcome,
    kind: CycleKind,
    #[serde(flatten)]
    cause: &'a Cause,
    wake: Option<&'a str>,
    hw_sleep_us: Option<u64>,
    asleep_us: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stall: Option<&'a Stall>,
    evidence: &'a [Citation],
}

impl<'a> CycleView<'a> {
    fn of(cycle: &'a Cycle) -> Self {
        Self {
            id: cycle.id,
            outcome: cycle.outcome,
            kind: cycle.kind,
            cause: &cycle.cause,
            wake: cycle.wake.as_deref(),
            hw_sleep_us: cycle.durations.whole_us(Measure::HwSleep),
            asleep_us: cycle.durations.whole_us(Measure::Asleep),
            stall: cycle.stall.as_deref(),
            evidence: &cycle.citations,
        }
    }
}

pub fn json(out: &mut impl Write, reports: &Reports, by: Option<&By>) -> io::Result<()> {
    write!(out, "{{\"schema\":{SCHEMA}")?;
    if let Some(report) = reports.only() {
        if let Some(identity) = &report.identity {
            field(out, "identity", identity)?;
        }
        if let Some(boot) = &report.previous_boot {
            field(out, "previous_boot", boot)?;
        }
    } else {
        let named = || reports.members().map(|it| (&*it.name, &it.report));
        array(out, "reports", named().map(|(name, _)| name))?;
        array(out, "groups", fleet::group(named()))?;
        array(out, "unread", reports.unread())?;
        field(out, "damaged", reports.damaged())?;
        write!(out, ",\"repeated_cycles\":{}", reports.repeated_cycles)?;
    }
    if let Some(by) = by {
        field(out, "by_field", by.field.name())?;
        array(out, "by", &by.breakdown.rows)?;
        let with = |message, item| WithMessage { message, item };
        let (differences, doubts) = (by.breakdown.differences.iter(), by.breakdown.doubts.iter());
        let differences = differences.map(|it| with(by.sentence(it), it));
        array(out, "differences", differences)?;
        array(out, "doubts", doubts.map(|it| with(by.doubt(it), it)))?;
    }
    let cycles = in_reports(reports, |it| it.cycles.iter().map(CycleView::of));
    array(out, "cycles", cycles)?;
    array(out, "findings", in_reports(reports, |it| &it.findings))?;
    array(out, "warnings", reports.warnings())?;
    out.write_all(b"}\n")
}

fn field(out: &mut impl Write, key: &str, value: impl Serialize) -> io::Result<()> {
    write!(out, ",\n\"{key}\":{}", serde_json::to_string(&value)?)
}

fn array(
    out: &mut impl Write,
    key: &str,
    items: impl IntoIterator<Item: Serialize>,
) -> io::Result<()> {
    write!(out, ",\n\"{key}\":[")?;
    write_items(out, items)?;
    out.write_all(b"]")
}

pub fn csv_of_cycles(out: &mut impl Write, reports: &Reports) -> io::Result<()> {
    let columns =
        "id,outcome,culprit,wake,hw_sleep_us,asleep_us,kind,suspect,driver,rule,summary,advice";
    let cycles = in_reports(reports, |it| it.cycles.iter().map(CycleView::of));
    csv(out, reports, columns, cycles, |it| it.evidence)
}

pub fn csv_of_findings(out: &mut impl Write, reports: &Reports) -> io::Result<()> {
    let columns = "rule,severity,subject,message,guess,driver,cycles,count,advice";
    let findings = in_reports(reports, |it| &it.findings);
    csv(out, reports, columns, findings, |it| &it.evidence)
}

/// A row for each value of `--by`.
pub fn csv_of_rates(out: &mut impl Write, by: &By) -> io::Result<()> {
    let columns = "value,cycles,failed,rate,low,high,incomplete,reports";
    writeln!(out, "{columns}")?;
    let mut rows = by.breakdown.rows.iter();
    rows.try_for_each(|row| write_fields(out, columns, &json!(row)))
}

/// Each row has its report if there are many, then `columns`, and then where its evidence is.
fn csv<'a, T: Serialize>(
    out: &mut impl Write,
    reports: &Reports,
    columns: &str,
    rows: impl Iterator<Item = InReport<'a, T>>,
    evidence: impl Fn(&T) -> &[Citation],
) -> io::Result<()> {
    let first = reports.only().map_or("report,", |_| "");
    let columns = format!("{first}{columns},evidence");
    writeln!(out, "{columns}")?;
    for row in rows {
        let mut fields = serde_json::to_value(&row)?;
        let places = Vec::from_iter(evidence(&row.item).iter().map(words::place));
        fields["evidence"] = places.join("; ").into();
        write_fields(out, &columns, &fields)?;
    }
    Ok(())
}
