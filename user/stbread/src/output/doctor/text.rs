// SPDX-License-Identifier: MIT OR Apache-2.0

//! Text for people: what is wrong comes first.

use std::io::{self, Write};

use stb::{
    doctor::{Status, Verdict},
    Report,
};

use super::examination::{firmware, severity, shared_faults, tally_of_many, Checked};
use crate::{
    load::Reports,
    output::diagnosis::{
        text::{advice, evidence, problem},
        words,
    },
    render::{
        heading, hint, labelled, palette, paragraph,
        table::{Cell, Column, Table},
    },
};

pub fn one(out: &mut impl Write, report: &Report, checked: &Checked, all: bool) -> io::Result<()> {
    let palette = palette();
    heading(out, &checked.tally())?;
    paragraph(out, 0, &words::machine_in_brief(report).unwrap_or_default())?;

    for (word, verdict) in checked.faults() {
        headline(out, word, verdict)?;
        evidence(out, &verdict.evidence, false)?;
        paragraph(out, 2, &verdict.why)?;
        advice(out, verdict.fix.as_deref())?;
        labelled(out, 2, palette.faint, "Source", &verdict.links.join(", "))?;
    }
    for (at, sentence) in checked.unknowns().iter().enumerate() {
        write!(out, "{}", if at == 0 { "\n" } else { "" })?;
        labelled(out, 0, palette.heading, "Unknown", sentence)?;
    }
    if all {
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
        Table::new(0, vec![Column::left(""); 3]).write(out, rows)?;
    }

    // An input with no identity is only ACPI tables, so those are what the user asks about.
    let firmware = firmware(report);
    if !firmware.is_empty() && (all || report.identity.is_none()) {
        writeln!(out)?;
        heading(out, "The ACPI tables")?;
        for (label, words) in firmware {
            labelled(out, 0, palette.landmark, &label, &words)?;
        }
    }
    if all {
        return Ok(());
    }
    let more = "--all lists every check, and what is on each pin and GPE.";
    hint(out, more)
}

/// Each check that fails or warns, with the reports in which it does.
pub fn many(out: &mut impl Write, reports: &Reports<Checked>, all: bool) -> io::Result<()> {
    heading(out, &tally_of_many(reports))?;
    for (word, verdict, names) in shared_faults(reports) {
        headline(out, &format!("{word} in {}", names.len()), verdict)?;
        paragraph(out, 2, &verdict.why)?;
        let names = words::names(names, all);
        labelled(out, 2, palette().faint, "In", &names)?;
    }
    let more = "Give one report for its fixes, and for the checks that it cannot show.";
    hint(out, more)
}

fn headline(out: &mut impl Write, label: &str, verdict: &Verdict) -> io::Result<()> {
    let message = format!("{} ({}).", verdict.message, verdict.id);
    problem(out, severity(verdict), label, &message)
}
