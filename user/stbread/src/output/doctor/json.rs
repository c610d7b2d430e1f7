// SPDX-License-Identifier: MIT OR Apache-2.0

//! JSON: the checks, and all that they rest on.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use serde_json::json;
use stb::{doctor, Report};

use super::Checked;
use crate::{
    load::Reports,
    output::json::{object, write_pretty, InReport, SCHEMA},
};

pub fn one(out: &mut impl Write, report: &Report, checked: &Checked) -> io::Result<()> {
    let document = object! {
        schema: SCHEMA,
        checks: &checked.verdicts,
        identity: &report.identity,
        description: &checked.description,
        wake_routes: BTreeMap::from_iter(doctor::wake_routes(report)),
        acpi: report.acpi(),
        warnings: &report.warnings,
    };
    write_pretty(out, &document)
}

/// Only the checks that fail or warn.
pub fn many(out: &mut impl Write, reports: &Reports<Checked>) -> io::Result<()> {
    let checks = reports.members().flat_map(|member| {
        let (report, faults) = (Some(&*member.name), member.kept.faults());
        faults.map(move |(_, item)| InReport { report, item })
    });
    let document = json!({
        "schema": SCHEMA,
        "reports": Vec::from_iter(reports.members().map(|it| &it.name)),
        "checks": Vec::from_iter(checks),
        "unread": Vec::from_iter(reports.unread()),
        "warnings": Vec::from_iter(reports.warnings()),
    });
    write_pretty(out, &document)
}
