// SPDX-License-Identifier: MIT OR Apache-2.0

//! Text for people: the verdict first, and then what it rests on.

use std::io::{self, Write};

use anstyle::Style;
use stb::diagnose::{Diagnosis, Evidence, Rules, Severity};

use super::{words, Subject};
use crate::{
    output::units,
    terminal::{plain, Palette},
};

const WIDTH: usize = 100;

#[derive(Clone, Copy)]
pub struct Text {
    pub palette: Palette,
    /// Leave nothing out.
    pub all: bool,
}

impl Text {
    pub fn write(self, out: &mut impl Write, subject: &Subject) -> io::Result<()> {
        let Subject::One(diagnosis) = subject else {
            return self.groups(out, subject);
        };
        let heading = self.palette.heading;
        writeln!(
            out,
            "{heading}{}{heading:#}",
            words::tally(&diagnosis.cycles)
        )?;
        self.verdict(out, diagnosis)?;
        self.table(out, diagnosis)?;

        let only_part = words::only_part(diagnosis);
        for cycle in words::detailed(diagnosis, self.all) {
            let source = only_part.map_or(String::new(), |part| format!(", from {}", plain(part)));
            let outcome = words::outcome(cycle.outcome);
            writeln!(
                out,
                "\n{heading}Cycle {} {outcome}{heading:#}{source}:",
                cycle.id
            )?;
            self.evidence(out, &cycle.evidence, only_part.is_some())?;
        }
        let (findings, hidden) = words::findings(diagnosis, self.all);
        for (at, finding) in findings.iter().enumerate() {
            writeln!(out)?;
            let label = format!("{}:", words::severity(finding.severity));
            let text = format!("{} ({})", finding.message, words::particulars(finding));
            paragraph(out, 0, (self.style(finding.severity), &label), &text)?;
            self.evidence(out, &finding.evidence, only_part.is_some())?;
            if findings[..at]
                .iter()
                .all(|other| other.rule != finding.rule)
            {
                paragraph(out, 2, (Style::new(), ""), &finding.explanation)?;
                self.advice(out, finding.advice.as_deref())?;
            }
        }
        self.more(out, hidden, "other finding")?;
        for (at, (label, value)) in words::machine(diagnosis).iter().enumerate() {
            let gap = if at == 0 { "\n" } else { "" };
            writeln!(out, "{gap}{heading}{label:12}{heading:#}  {}", plain(value))?;
        }
        Ok(())
    }

    /// What went wrong and what to try, in a few lines.
    pub fn verdict(self, out: &mut impl Write, diagnosis: &Diagnosis) -> io::Result<()> {
        for line in words::headlines(diagnosis) {
            let lead = (self.style(line.severity), &*format!("{}:", line.lead));
            paragraph(out, 0, lead, &format!("{}.", line.text))?;
            self.advice(out, line.advice)?;
        }
        for (label, text) in words::previous_boot(diagnosis) {
            paragraph(out, 0, (self.palette.heading, label), &text)?;
        }
        Ok(())
    }

    pub fn rules(self, out: &mut impl Write, rules: &Rules) -> io::Result<()> {
        rules.iter().try_for_each(|rule| {
            let (style, severity) = (self.style(rule.severity), words::severity(rule.severity));
            let (id, message) = (&rule.id, plain(&rule.message));
            writeln!(out, "{id:24} {style}{severity:7}{style:#}  {message}")
        })
    }

    fn style(self, severity: Severity) -> Style {
        match severity {
            Severity::Error => self.palette.bad,
            Severity::Warning => self.palette.warning,
            Severity::Info => self.palette.landmark,
        }
    }

    fn advice(self, out: &mut impl Write, advice: Option<&str>) -> io::Result<()> {
        advice.map_or(Ok(()), |text| {
            paragraph(out, 2, (self.palette.heading, "Try:"), text)
        })
    }

    pub fn more(self, out: &mut impl Write, count: usize, what: &str) -> io::Result<()> {
        let (faint, more) = (
            self.palette.faint,
            units::count(count, what, &format!("{what}s")),
        );
        match count {
            0 => Ok(()),
            _ => writeln!(out, "{faint}({more}: --all prints them){faint:#}"),
        }
    }

    fn table(self, out: &mut impl Write, diagnosis: &Diagnosis) -> io::Result<()> {
        let listed = words::listed(diagnosis, self.all);
        if !listed.is_empty() {
            self.columns(out, &words::table(&listed))?;
        }
        self.more(out, diagnosis.cycles.len() - listed.len(), "other cycle")
    }

    pub fn columns(self, out: &mut impl Write, rows: &[Vec<String>]) -> io::Result<()> {
        let width = |at: usize| rows.iter().map(|row| plain(&row[at]).chars().count()).max();
        let widths: Vec<_> = (0..rows[0].len()).filter_map(width).collect();
        writeln!(out)?;
        let mut style = self.palette.heading;
        for row in rows {
            let cells = row.iter().zip(&widths);
            let cells: Vec<_> = cells
                .map(|(cell, &w)| format!("{:w$}", plain(cell)))
                .collect();
            writeln!(out, "{style}{}{style:#}", cells.join("  ").trim_end())?;
            style = Style::new();
        }
        Ok(())
    }

    fn evidence(self, out: &mut impl Write, all: &[Evidence], one_part: bool) -> io::Result<()> {
        let quotes: Vec<_> = all.iter().map(|e| words::quote(e, one_part)).collect();
        let width = quotes
            .iter()
            .map(|(place, _)| place.len())
            .max()
            .unwrap_or(0);
        let faint = self.palette.faint;
        quotes.iter().try_for_each(|(place, text)| {
            writeln!(
                out,
                "  {faint}{:width$} |{faint:#} {}",
                plain(place),
                plain(text)
            )
        })
    }

    fn groups(self, out: &mut impl Write, subject: &Subject) -> io::Result<()> {
        paragraph(out, 0, (Style::new(), ""), &words::overview(subject))?;
        let (heading, most) = (self.palette.heading, if self.all { usize::MAX } else { 5 });
        for (group, label) in words::groups(subject) {
            let reports = units::count(group.reports.len(), "report", "reports");
            let times = units::count(group.count as usize, "time", "times");
            // These rules say no more than the outcome does.
            let is_general =
                ["resume-failed", &label.replace(' ', "-")].contains(&&*group.signature);
            let signature = plain(if is_general {
                "no cause named"
            } else {
                &group.signature
            });
            writeln!(
                out,
                "\n{heading}{reports}, {label}: {signature}{heading:#} ({times})"
            )?;
            paragraph(out, 2, (Style::new(), ""), &group.example)?;
            paragraph(
                out,
                2,
                (self.palette.faint, "In:"),
                &words::list(group.reports, most),
            )?;
        }
        Ok(())
    }
}

/// `text` after its `lead`, broken between words.
pub fn paragraph(
    out: &mut impl Write,
    indent: usize,
    (style, lead): (Style, &str),
    text: &str,
) -> io::Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    write!(out, "{:indent$}{style}{lead}{style:#}", "")?;
    let (mut column, mut gap) = (indent + lead.len(), if lead.is_empty() { "" } else { " " });
    let words: Vec<_> = text.split_whitespace().map(plain).collect();
    for word in words {
        let len = word.chars().count();
        if column + 1 + len > WIDTH && !gap.is_empty() {
            (column, gap) = (0, "\n  ");
        }
        write!(out, "{gap}{word}")?;
        (column, gap) = (column + gap.len() + len, " ");
    }
    writeln!(out)
}
