// SPDX-License-Identifier: MIT OR Apache-2.0

//! A history for a bug report. It names no file of the store.

use std::io::{self, Write};

use super::{text, words, Report};
use crate::output::diagnosis::{
    markdown::{advice, end, list, not_listed, prose, table},
    words::severity,
};

pub fn write(out: &mut impl Write, report: &Report, all: bool) -> io::Result<()> {
    let Some(newest) = report.records.last() else {
        return writeln!(out, "{}", text::NO_RECORDS);
    };
    writeln!(out, "### {}", text::overview(report))?;
    list(out, newest.identity.summary())?;
    let normal = text::what_is_normal(report);
    if !normal.is_empty() {
        writeln!(out, "\n{normal}")?;
    }
    for finding in &report.findings {
        let (severity, message) = (severity(finding.severity), prose(&finding.message));
        writeln!(out, "\n**{severity}:** {message}.")?;
        writeln!(out, "\n{}", prose(&finding.explanation))?;
        advice(out, finding.advice.as_deref())?;
    }
    let listed = text::listed(report, all);
    table(out, &text::table(&listed))?;
    not_listed(out, "Records", report.records.len() - listed.len())?;
    for record in text::explained(report, all) {
        let explanation = prose(&words::explanation(record));
        writeln!(out, "\n**{}:** {explanation}", words::lead(record))?;
    }
    let onset = report.trend.onset.as_ref();
    if let Some(onset) = onset.filter(|it| !it.changes.is_empty()) {
        let changes = prose(&text::changes(&onset.changes));
        writeln!(out, "\nWhat changed {}: {changes}.", text::between(onset))?;
    }
    end(out, [].iter())
}
