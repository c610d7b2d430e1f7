// SPDX-License-Identifier: MIT OR Apache-2.0

//! Markdown for a bug report: the faults, and what a maintainer would ask for next.

use std::io::{self, Write};

use stb::{doctor::Status, Report};

use super::examination::{firmware, shared_faults, tally_of_many, Checked};
use crate::{
    load::Reports,
    output::diagnosis::{
        markdown::{advice, block, end, list, machine, prose, table},
        words,
    },
};

/// The lists of the description that get a table, and their columns.
const TABLES: [(&str, &[&str]); 5] = [
    (
        "pci",
        &["vendor", "device", "class", "driver", "wakeup", "acpi"],
    ),
    ("gpu", &["display", "display_firmware", "smc_fw_version"]),
    ("nvme", &["model", "firmware"]),
    ("panel", &["maker", "model"]),
    ("battery", &["health_percent", "cycles"]),
];

pub fn one(out: &mut impl Write, report: &Report, checked: &Checked) -> io::Result<()> {
    writeln!(out, "### {}", checked.tally())?;
    machine(out, report)?;
    for (word, verdict) in checked.faults() {
        let (message, id) = (prose(&verdict.message), prose(&verdict.id));
        writeln!(out, "\n**{word}:** {message} ({id}).")?;
        block(out, &verdict.evidence, false)?;
        let (why, links) = (prose(&verdict.why), prose(&verdict.links.join(", ")));
        writeln!(out, "\n{why} Source: {links}")?;
        advice(out, verdict.fix.as_deref())?;
    }
    for sentence in checked.unknowns() {
        writeln!(out, "\n**Unknown:** {}", prose(&sentence))?;
    }
    let passed = Vec::from_iter(checked.with(Status::Pass).map(|it| &*it.id));
    if !passed.is_empty() {
        writeln!(out, "\n**Passed:** {}.", prose(&passed.join(", ")))?;
    }

    for (name, fields) in TABLES {
        let titles = [name].into_iter().chain(fields.iter().copied());
        let mut rows = vec![Vec::from_iter(titles.map(String::from))];
        for item in checked.description.list(name) {
            let cell = |&field: &&str| item.get(field).cloned().unwrap_or_default();
            rows.push(["name"].iter().chain(fields).map(cell).collect());
        }
        if rows.len() > 1 {
            table(out, &rows)?;
        }
    }
    let firmware = firmware(report);
    if !firmware.is_empty() {
        writeln!(out, "\n#### The ACPI tables")?;
        list(out, firmware)?;
    }
    end(out, report.warnings.iter())
}

pub fn many(out: &mut impl Write, reports: &Reports<Checked>, all: bool) -> io::Result<()> {
    writeln!(out, "### {}", tally_of_many(reports))?;
    let titles = ["reports", "status", "check", "example", "in"];
    let mut rows = vec![Vec::from(titles.map(String::from))];
    for (word, verdict, names) in shared_faults(reports) {
        let (count, names) = (names.len().to_string(), words::names(names, all));
        let (id, example) = (verdict.id.clone(), verdict.message.clone());
        rows.push(vec![count, word.into(), id, example, names]);
    }
    table(out, &rows)?;
    end(out, reports.warnings())
}
