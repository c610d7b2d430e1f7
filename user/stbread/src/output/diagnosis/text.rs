// SPDX-License-Identifier: MIT OR Apache-2.0

//! Text for people: the verdict first, and then what it rests on.

use std::{
    collections::HashSet,
    io::{self, Write},
};

use stb::{redact::Redactor, Citation, Finding, Headline, Report, Rules, Severity, Topic};

use super::{by::By, words};
use crate::{
    load::Reports,
    render::{
        heading, hint, labelled, newest_and_bad, palette, paragraph, plain, styled,
        table::{write_grid, Cell, Column, Table},
        units,
    },
};

/// Without `--all`, the answer fits a terminal's window.
const MAX_LINES: usize = 30;
/// The most quoted lines, and the most effects, that it has beneath a headline.
const MAX_BENEATH: usize = 3;
const MAX_ROWS: usize = 5;

/// With `all`, nothing is left out.
pub fn write(out: &mut impl Write, reports: &Reports, all: bool) -> io::Result<()> {
    match reports.only() {
        None => groups(out, reports, all),
        Some(report) if all => everything(out, report),
        Some(report) => briefly(out, report),
    }
}

/// What matters most, for as long as there is room.
fn briefly(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let mut text = Vec::new();
    heading(&mut text, &words::tally(&report.cycles))?;
    let machine = words::machine_in_brief(report).unwrap_or_default();
    paragraph(&mut text, 0, &machine)?;
    previous_boot(&mut text, report)?;

    let count = |text: &[u8]| text.iter().filter(|&&byte| byte == b'\n').count();
    // The last line says where the rest is.
    let fits = |text: &[u8], more: &[u8]| count(text) + count(more) + 2 <= MAX_LINES;
    let (lines, mut heads) = (report.headlines(), Vec::new());
    for line in &lines {
        let mut head = Vec::from(*b"\n");
        headline(&mut head, line, false)?;
        heads.push(head);
    }
    let mut advised = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        if at > 0 && !fits(&text, &heads[at]) {
            continue;
        }
        text.extend(&heads[at]);
        let mut body = Vec::new();
        beneath(&mut body, report, line)?;
        let is_new = !advised.contains(&line.advice);
        advice(&mut body, line.advice.filter(|_| is_new))?;
        // To name the later failures matters more than to explain this one.
        if at == 0 || fits(&text, &[&body[..], &heads[at + 1..].concat()].concat()) {
            text.extend(body);
            advised.push(line.advice);
        }
    }
    let listed = newest_and_bad(&report.cycles, MAX_ROWS, |it| !it.outcome.is_good());
    let mut table = Vec::new();
    if !listed.is_empty() {
        write_grid(&mut table, &words::table(&listed))?;
    }
    if fits(&text, &table) {
        text.extend(table);
    }
    out.write_all(&text)?;
    if report.cycles.is_empty() && report.findings.is_empty() {
        return Ok(());
    }
    let cycles = units::count(report.cycles.len(), "cycle", "cycles");
    let findings = units::count(report.findings.len(), "finding", "findings");
    let rest = format!("--all prints {cycles} and {findings}, with their evidence.");
    hint(out, &rest)
}

/// A headline's evidence, and the findings that followed from it.
fn beneath(out: &mut impl Write, report: &Report, line: &Headline) -> io::Result<()> {
    let quoted = &line.evidence[..line.evidence.len().min(MAX_BENEATH)];
    evidence(out, quoted, words::only_part(report).is_some())?;
    // Two rules can have the same words, which are not printed twice.
    let is_new = |it: &&&Finding| !line.text.unwrap_or_default().contains(&it.message);
    for effect in line.effects.iter().filter(is_new).take(MAX_BENEATH) {
        let text = format!("{}.", effect.message);
        labelled(out, 2, palette().faint, "With it", &text)?;
    }
    Ok(())
}

fn everything(out: &mut impl Write, report: &Report) -> io::Result<()> {
    heading(out, &words::tally(&report.cycles))?;
    verdict(out, report, false)?;
    if !report.cycles.is_empty() {
        let cycles = Vec::from_iter(&report.cycles);
        write_grid(out, &words::table(&cycles))?;
    }

    let only_part = words::only_part(report);
    let source = only_part.map_or(String::new(), |part| format!(", from {}", plain(part)));
    for cycle in &report.cycles {
        let title = format!("Cycle {} {}", cycle.id, words::outcome(cycle.outcome));
        writeln!(out, "\n{}{source}:", styled(palette().heading, title))?;
        evidence(out, &cycle.citations, only_part.is_some())?;
    }
    let mut explained = HashSet::new();
    for finding in words::findings(report) {
        let label = words::severity(finding.severity);
        let text = format!("{} ({})", finding.message, words::particulars(finding));
        let indent = if finding.effect_of.is_some() { 2 } else { 0 };
        writeln!(out)?;
        labelled(out, indent, palette().of(finding.severity), label, &text)?;
        evidence(out, &finding.evidence, only_part.is_some())?;
        if explained.insert((&finding.rule, &finding.advice)) {
            paragraph(out, 2, &finding.explanation)?;
            let own = finding.advice.as_deref();
            advice(out, own.filter(|_| finding.effect_of.is_none()))?;
        }
    }
    // People paste this too, and would not think of the disks in the command line.
    let mut identity = report.identity.clone().unwrap_or_default();
    if let Some(line) = &mut identity.command_line {
        *line = Redactor::new(Rules::builtin()).command_line(line);
    }
    let machine = identity.summary();
    if !machine.is_empty() {
        writeln!(out)?;
    }
    let row = |(label, value)| [Cell::styled(palette().heading, label), Cell::new(value)];
    let columns = [Column::left("").min_width(12), Column::left("")];
    Table::new(0, columns).write(out, machine.into_iter().map(row))
}

/// What went wrong and what to try, in a few lines. `is_below_trace` if the reader has just
/// been shown where the trace stalled.
pub fn verdict(out: &mut impl Write, report: &Report, is_below_trace: bool) -> io::Result<()> {
    for (at, line) in report.headlines().iter().enumerate() {
        headline(out, line, is_below_trace)?;
        // Every failed cycle gets its advice. Any other headline does only if it is the first.
        if at == 0 || matches!(line.topic, Topic::Cycles { .. }) {
            advice(out, line.advice)?;
        }
    }
    previous_boot(out, report)
}

fn headline(out: &mut impl Write, line: &Headline, is_below_trace: bool) -> io::Result<()> {
    let (lead, text) = words::headline(line);
    let text = match line.text_before_stall() {
        Some(start) if is_below_trace => format!("{start}the stall above."),
        _ => format!("{text}."),
    };
    labelled(out, 0, palette().of(line.severity), &lead, &text)
}

fn previous_boot(out: &mut impl Write, report: &Report) -> io::Result<()> {
    for (label, text) in words::previous_boot(report) {
        labelled(out, 0, palette().heading, label, &text)?;
    }
    Ok(())
}

/// The start of a paragraph on something that is wrong, after an empty line.
pub fn problem(
    out: &mut impl Write,
    severity: Severity,
    label: &str,
    text: &str,
) -> io::Result<()> {
    writeln!(out)?;
    labelled(out, 0, palette().of(severity), label, text)
}

pub fn rules(out: &mut impl Write, rules: &Rules) -> io::Result<()> {
    let columns = [
        Column::left("").min_width(24),
        Column::left("").gap(1),
        Column::left(""),
    ];
    let rows = rules.iter().map(|rule| {
        let severity = Cell::styled(palette().of(rule.severity), words::severity(rule.severity));
        [Cell::new(&rule.id), severity, Cell::new(&rule.message)]
    });
    Table::new(0, columns).write(out, rows)
}

pub fn advice(out: &mut impl Write, advice: Option<&str>) -> io::Result<()> {
    for (at, line) in advice.unwrap_or_default().lines().enumerate() {
        match words::command(line) {
            Some(command) => writeln!(out, "    {}", plain(command))?,
            None if at == 0 => labelled(out, 2, palette().heading, "Try", line)?,
            None => paragraph(out, 2, line)?,
        }
    }
    Ok(())
}

pub fn evidence(out: &mut impl Write, all: &[Citation], one_part: bool) -> io::Result<()> {
    let faint = |text: &str| Cell::styled(palette().faint, text);
    let rows = all.iter().map(|evidence| {
        let (place, text) = words::quote(evidence, one_part);
        [faint(&place), faint("|"), Cell::new(text)]
    });
    Table::new(2, vec![Column::left("").gap(1); 3]).write(out, rows)
}

fn groups(out: &mut impl Write, reports: &Reports, all: bool) -> io::Result<()> {
    paragraph(out, 0, &words::overview(reports))?;
    let (heading, faint) = (palette().heading, palette().faint);
    for (group, label) in words::groups(reports) {
        let reports = units::count(group.reports.len(), "report", "reports");
        let times = units::count(group.count as usize, "time", "times");
        let signature = plain(words::signature(&group.signature, label));
        let title = format!("{reports}, {label}: {signature}");
        writeln!(out, "\n{heading}{title}{heading:#} ({times})")?;
        paragraph(out, 2, &group.example)?;
        labelled(out, 2, faint, "In", &words::names(group.reports, all))?;
    }
    if let Some(by) = By::most_telling(reports) {
        let sentence = by.sentences().into_iter().next().unwrap_or_default();
        writeln!(out)?;
        let text = format!("{sentence} --by {} shows more.", by.field.name());
        paragraph(out, 0, &text)?;
    }
    Ok(())
}
