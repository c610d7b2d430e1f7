// SPDX-License-Identifier: MIT OR Apache-2.0

//! Diagnoses of scripted reports. Each rule's own examples are tested beside the rules.

mod advice;
mod causes;
mod firmware;
mod forms;
mod headlines;
mod outcomes;
#[path = "../pipeline/mod.rs"]
mod pipeline;
mod stalls;
mod user_rules;

use pipeline::report;
use stb::{Capture, Citation, Finding, Kind, Position, Report};

const ENTRY: &str = "PM: suspend entry (s2idle)";
const EXIT: &str = "PM: suspend exit";

fn log(lines: &[&str]) -> Capture {
    let mut capture = Capture::default();
    capture.add_as("log", Kind::KernelLog, lines.join("\n").into());
    capture
}

fn of(lines: &[&str]) -> Report {
    report(&log(lines))
}

/// Each cycle as `outcome`, `outcome culprit` or `outcome suspect?`.
fn verdicts(diagnosis: &Report) -> Vec<String> {
    let words = diagnosis
        .cycles
        .iter()
        .map(|c| match (&c.cause.culprit, &c.cause.suspect) {
            (Some(culprit), _) => format!("{:?} {culprit}", c.outcome),
            (_, Some(suspect)) => format!("{:?} {suspect}?", c.outcome),
            _ => format!("{:?}", c.outcome),
        });
    words.collect()
}

fn found<'a>(diagnosis: &'a Report, rule: &str) -> Option<&'a Finding> {
    diagnosis.findings.iter().find(|found| found.rule == rule)
}

fn lines(evidence: &[Citation]) -> Vec<u64> {
    let line = |evidence: &Citation| match evidence.position {
        Position::Line(line) => Some(line),
        Position::Index(_) => None,
    };
    evidence.iter().filter_map(line).collect()
}
