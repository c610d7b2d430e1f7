// SPDX-License-Identifier: MIT OR Apache-2.0

//! Text for people: what is wrong comes first.

use std::io::{self, Write};

use stb::{
    doctor::{Status, Verdict},
    Severity,
};

use super::examination::{shared_faults, tally_of_many, Checked, Examination};
use crate::{
    load::Reports,
    output::diagnosis::{words, Text},
    render::{
        labelled, paragraph,
        table::{Cell, Column, Table},
    },
};

pub fn one(out: &mut impl Write, examination: &Examination, text: Text) -> io::Result<()> {
    let (&Examination { report, checked }, palette) = (examination, text.palette);
    text.heading(out, &examination.tally())?;
    paragraph(out, 0, &words::machine_in_brief(report).unwrap_or_default())?;

    for (word, verdict) in checked.faults() {
        headline(out, text, word, verdict)?;
        text.evidence(out, &verdict.evidence, false)?;
        paragraph(out, 2, &verdict.why)?;
        text.advice(out, verdict.fix.as_deref())?;
        labelled(out, 2, palette.faint, "Source", &verdict.links.join(", "))?;
    }
    for (at, sentence) in examination.unknowns().iter().enumerate() {
        write!(out, "{}", if at == 0 { "\n" } else { "" })?;
        labelled(out, 0, palette.heading, "Unknown", sentence)?;
    }
    if text.all {
        writeln!(out)?;
        let verdicts = checked.verdicts.iter();
        let rows = verdicts.filter(|it| it.status > Status::Warn).map(|it| {
            let status = match it.status {
                Status::Pass if it.applies => Cell::styled(palette.good, "pass"),
                Status::Pass => Cell::styled(palette.faint, "-"),
                _ => Cell::new("unknown"),
            };
            [status, Cell::new(&it.id), Cell::new(&it.message)]
        });
        Table::new(0, vec![Column::left(""); 3]).write(out, palette, rows)?;
    }

    // An input with no identity is only ACPI tables, so those are what the user asks about.
    let firmware = examination.firmware();
    if !firmware.is_empty() && (text.all || report.identity.is_none()) {
        writeln!(out)?;
        text.heading(out, "The ACPI tables")?;
        for (label, words) in firmware {
            labelled(out, 0, palette.landmark, &label, &words)?;
        }
    }
    if text.all {
        return Ok(());
    }
    let hint = "--all lists every check, and what is on each pin and GPE.";
    text.hint(out, hint)
}

/// Each check that fails or warns, with the reports in which it does.
pub fn many(out: &mut impl Write, reports: &Reports<Checked>, text: Text) -> io::Result<()> {
    text.heading(out, &tally_of_many(reports))?;
    for (word, verdict, names) in shared_faults(reports) {
        headline(out, text, &format!("{word} in {}", names.len()), verdict)?;
        paragraph(out, 2, &verdict.why)?;
        let names = words::names(names, text.all);
        labelled(out, 2, text.palette.faint, "In", &names)?;
    }
    let hint = "Give one report for its fixes, and for the checks that it cannot show.";
    text.hint(out, hint)
}

fn headline(out: &mut impl Write, text: Text, label: &str, verdict: &Verdict) -> io::Result<()> {
    let severity = match verdict.status {
        Status::Fail => Severity::Error,
        _ => Severity::Warning,
    };
    let message = format!("{} ({}).", verdict.message, verdict.id);
    text.problem(out, severity, label, &message)
}
