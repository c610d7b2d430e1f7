// SPDX-License-Identifier: MIT OR Apache-2.0

//! Markdown for a bug report. Nothing from a log can become a link, a mention or markup.

use std::{
    fmt::Display,
    io::{self, Write},
};

use itertools::Itertools;
use stb::{cycles::Cycle, identity::Identity, Citation, Report};

use super::{by::By, words};
use crate::{
    load::Reports,
    render::{limit, newest_and_bad, plain, tail},
};

/// Without `--all`, the most cycles in the table, cycles with their evidence, and findings.
const MAX_CYCLES: usize = 10;
const MAX_QUOTED: usize = 5;
const MAX_FINDINGS: usize = 20;

pub fn write(
    out: &mut impl Write,
    reports: &Reports,
    by: Option<&By>,
    all: bool,
) -> io::Result<()> {
    match reports.only() {
        Some(report) => one(out, report, all)?,
        None => many(out, reports, all)?,
    }
    if let Some(by) = by {
        for sentence in by.sentences() {
            writeln!(out, "\n{}", prose(&sentence))?;
        }
        table(out, &by.table(all))?;
    }
    end(out, reports.warnings())
}

/// The warnings, and the program's version.
pub fn end<'a>(out: &mut impl Write, warnings: impl Iterator<Item = &'a String>) -> io::Result<()> {
    for warning in warnings {
        writeln!(out, "\nNote: {}", prose(warning))?;
    }
    writeln!(out, "\nFrom stbread {}.", env!("CARGO_PKG_VERSION"))
}

fn one(out: &mut impl Write, report: &Report, all: bool) -> io::Result<()> {
    writeln!(out, "### {}", words::tally(&report.cycles))?;
    for (lead, text) in report.headlines().iter().map(words::headline) {
        writeln!(out, "\n**{lead}:** {}.", prose(text))?;
    }
    for (label, text) in words::previous_boot(report) {
        writeln!(out, "\n**{label}:** {}", prose(&text))?;
    }
    machine(out, report)?;
    let most = limit(all, MAX_CYCLES);
    let listed = newest_and_bad(&report.cycles, most, |it| !it.outcome.is_good());
    if !listed.is_empty() {
        table(out, &words::table(&listed))?;
    }
    not_listed(out, "Cycles", report.cycles.len() - listed.len())?;
    let one_part = words::only_part(report).is_some();
    for cycle in quoted(&report.cycles, all) {
        let outcome = words::outcome(cycle.outcome);
        writeln!(out, "\n**Cycle {} {outcome}**", cycle.id)?;
        block(out, &cycle.citations, one_part)?;
    }
    let mut findings = words::findings(report);
    findings.truncate(limit(all, MAX_FINDINGS));
    if !findings.is_empty() {
        writeln!(out, "\n#### Findings")?;
    }
    for finding in &findings {
        let (severity, message) = (words::severity(finding.severity), prose(&finding.message));
        let particulars = prose(&words::particulars(finding));
        writeln!(out, "\n**{severity}:** {message} ({particulars})")?;
        block(out, &finding.evidence, one_part)?;
        if !finding.explanation.is_empty() {
            writeln!(out, "\nMeaning: {}", prose(&finding.explanation))?;
        }
        if finding.effect_of.is_none() {
            advice(out, finding.advice.as_deref())?;
        }
    }
    not_listed(out, "Findings", report.findings.len() - findings.len())
}

/// The cycles whose evidence is shown: the last that went wrong, or else the last of all.
fn quoted(cycles: &[Cycle], all: bool) -> Vec<&Cycle> {
    let bad = Vec::from_iter(cycles.iter().filter(|it| !it.outcome.is_good()));
    if all || bad.is_empty() {
        tail(cycles, limit(all, 1)).iter().collect()
    } else {
        tail(&bad, MAX_QUOTED).to_vec()
    }
}

pub fn not_listed(out: &mut impl Write, what: &str, count: usize) -> io::Result<()> {
    match count {
        0 => Ok(()),
        _ => writeln!(out, "\n{what} not listed: {count}."),
    }
}

/// The machine and its versions.
pub fn machine(out: &mut impl Write, report: &Report) -> io::Result<()> {
    list(out, report.identity.iter().flat_map(Identity::summary))
}

pub fn list(
    out: &mut impl Write,
    items: impl IntoIterator<Item = (impl Display, String)>,
) -> io::Result<()> {
    for (at, (label, value)) in items.into_iter().enumerate() {
        let gap = if at == 0 { "\n" } else { "" };
        writeln!(out, "{gap}- {label}: {}", prose(&value))?;
    }
    Ok(())
}

pub fn advice(out: &mut impl Write, advice: Option<&str>) -> io::Result<()> {
    for (at, line) in advice.unwrap_or_default().lines().enumerate() {
        match words::command(line) {
            Some(command) => fenced(out, "sh", &plain(command))?,
            None if at == 0 => writeln!(out, "\nTry: {}", prose(line))?,
            None => writeln!(out, "\n{}", prose(line))?,
        }
    }
    Ok(())
}

fn many(out: &mut impl Write, reports: &Reports, all: bool) -> io::Result<()> {
    writeln!(out, "### {}", prose(&words::overview(reports)))?;
    let heading = ["reports", "times", "outcome", "signature", "example", "in"];
    let mut rows = vec![heading.map(String::from).to_vec()];
    for (group, label) in words::groups(reports) {
        let (reports, times) = (group.reports.len().to_string(), group.count.to_string());
        let names = words::names(group.reports, all);
        let (label, signature, example) = (label.into(), group.signature, group.example);
        rows.push(vec![reports, times, label, signature, example, names]);
    }
    table(out, &rows)
}

pub fn table(out: &mut impl Write, rows: &[Vec<String>]) -> io::Result<()> {
    writeln!(out)?;
    for (at, row) in rows.iter().enumerate() {
        // A bar ends a cell even inside code, and parsers differ on how one is escaped there.
        let mut cells = row.iter().map(|cell| prose(&cell.replace('|', "¦")));
        writeln!(out, "| {} |", cells.join(" | "))?;
        if at == 0 {
            writeln!(out, "{}|", "|---".repeat(row.len()))?;
        }
    }
    Ok(())
}

pub fn block(out: &mut impl Write, evidence: &[Citation], one_part: bool) -> io::Result<()> {
    let quotes = evidence.iter().map(|e| words::quote(e, one_part));
    let mut lines = quotes.map(|(place, text)| plain(&format!("{place}: {text}")).into_owned());
    match lines.join("\n").as_str() {
        "" => Ok(()),
        text => fenced(out, "text", text),
    }
}

fn fenced(out: &mut impl Write, language: &str, text: &str) -> io::Result<()> {
    let fence = backticks(text, 3);
    writeln!(out, "\n{fence}{language}\n{text}\n{fence}")
}

/// More backticks than `text` has in a row.
fn backticks(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// `text` with every word that could mean something to Markdown or to a forge as code.
pub fn prose(text: &str) -> String {
    let words = |text: &str| text.split([' ', '\n']).map(word).join(" ");
    let pieces: Vec<_> = text.split('`').collect();
    if !has_code_spans(&pieces) {
        return words(text);
    }
    let piece = |(at, piece): (usize, &&str)| match at % 2 {
        0 => words(piece),
        _ => format!("`{}`", plain(piece)),
    };
    pieces.iter().enumerate().map(piece).collect()
}

/// Whether the backticks between `pieces` mark commands, as they do in the rules' own sentences:
/// in pairs, each after a space and before a space or punctuation.
fn has_code_spans(pieces: &[&str]) -> bool {
    let is_span = |three: &[&str]| {
        let (before, code, after) = (three[0], three[1], three[2]);
        let is_tight = !code.is_empty() && code.trim() == code;
        is_tight && before.ends_with(' ') && after.starts_with([' ', ',', '.', ':'])
    };
    pieces.len() % 2 == 1 && pieces.windows(3).step_by(2).all(is_span)
}

/// The word as it is if that is safe, and else as code, with its punctuation outside.
fn word(word: &str) -> String {
    let word = plain(word);
    let rest = word.trim_start_matches('(');
    let core = rest.trim_end_matches([')', ',', '.', ':', ';']);
    let is_inert = |c: char| c.is_alphanumeric() || "-'\"%=+/".contains(c);
    let is_number = core.chars().all(|c| c.is_ascii_digit() || c == '.');
    if core.chars().all(is_inert) || is_number {
        return word.into_owned();
    }
    let (before, after) = (&word[..word.len() - rest.len()], &rest[core.len()..]);
    let ticks = backticks(core, 1);
    let pad = if core.contains('`') { " " } else { "" };
    format!("{before}{ticks}{pad}{core}{pad}{ticks}{after}")
}

#[cfg(test)]
mod tests {
    use super::prose;

    #[test]
    fn markup_from_a_log_becomes_code() {
        assert_eq!(
            prose("The task <img src=x> @all (#12) [a](http://b.c) froze, at 1.5 s."),
            "The task `<img` `src=x>` `@all` (`#12`) `[a](http://b.c`) froze, at 1.5 s."
        );
        assert_eq!(
            prose("Run `journalctl -k`, a_b."),
            "Run `journalctl -k`, `a_b`."
        );
        assert_eq!(prose("a` <b> x"), "`` a` `` `<b>` x");
    }
}
