// SPDX-License-Identifier: MIT OR Apache-2.0

//! JSON: the checks, and all that they rest on.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use serde::Serialize;
use serde_json::json;
use stb::{
    acpi::Acpi,
    doctor::{self, Description, Verdict},
    identity::Identity,
    Report,
};

use super::Checked;
use crate::{
    load::Reports,
    output::json::{write_pretty, InReport, SCHEMA},
};

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    checks: &'a [Verdict],
    identity: Option<&'a Identity>,
    description: &'a Description,
    wake_routes: BTreeMap<String, String>,
    acpi: Option<&'a Acpi>,
    warnings: &'a [String],
}

pub fn one(out: &mut impl Write, report: &Report, checked: &Checked) -> io::Result<()> {
    let document = Document {
        schema: SCHEMA,
        checks: &checked.verdicts,
        identity: report.identity.as_ref(),
        description: &checked.description,
        wake_routes: doctor::wake_routes(report).into_iter().collect(),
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
