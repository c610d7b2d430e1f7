// SPDX-License-Identifier: MIT OR Apache-2.0

//! Latency as JSON.

use std::io::{self, Write};

use serde::Serialize;
use stb::{
    cycles::{Cycle, CycleKind},
    fleet::{Rate, SignatureRate, Step, Subject},
    latency::{summarise, unaccounted_us, Comparison, Summary},
    Side,
};

use super::Compared;
use crate::{
    load::Reports,
    output::json::{in_reports, InReport, WithMessage, SCHEMA},
};

#[derive(Serialize)]
struct Report<'a> {
    schema: u32,
    warnings: Vec<&'a String>,
    cycles: Vec<InReport<'a, Accounted<'a>>>,
    summary: Vec<Summary<'a>>,
}

#[derive(Serialize)]
struct Accounted<'a> {
    #[serde(flatten)]
    cycle: &'a Cycle,
    suspend_unaccounted_us: Option<f64>,
    resume_unaccounted_us: Option<f64>,
}

#[derive(Serialize)]
struct Changes<'a> {
    schema: u32,
    warnings: &'a [String],
    a: Input<'a>,
    b: Input<'a>,
    #[serde(flatten)]
    comparison: &'a Comparison<'a>,
    steps: Option<Vec<NamedStep<'a>>>,
    threshold: f64,
    regressions: Vec<WithMessage<&'a Subject<'a>>>,
    unread: &'a [String],
}

#[derive(Serialize)]
struct NamedStep<'a> {
    #[serde(flatten)]
    step: &'a Step,
    name: Option<String>,
}

#[derive(Serialize)]
struct Input<'a> {
    input: &'a str,
    kind: CycleKind,
    aborted: bool,
    cycles: usize,
    left_out: usize,
    failures: Failures<'a>,
}

#[derive(Serialize)]
struct Failures<'a> {
    #[serde(flatten)]
    rate: Rate,
    incomplete: usize,
    signatures: &'a [SignatureRate],
}

pub fn cycles(out: &mut impl Write, reports: &Reports) -> io::Result<()> {
    let account = |cycle| Accounted {
        cycle,
        suspend_unaccounted_us: unaccounted_us(cycle, Side::Suspend),
        resume_unaccounted_us: unaccounted_us(cycle, Side::Resume),
    };
    let report = Report {
        schema: SCHEMA,
        warnings: reports.warnings().collect(),
        cycles: in_reports(reports, |it| it.cycles.iter().map(account)).collect(),
        summary: summarise(reports.iter().flat_map(|(_, it)| &it.cycles)),
    };
    serde_json::to_writer(&mut *out, &report)?;
    writeln!(out)
}

pub fn comparison<'a>(out: &mut impl Write, compared: &'a Compared) -> io::Result<()> {
    let gate = &compared.gate;
    let [a, b] = [0, 1].map(|side| Input {
        input: &compared.inputs[side],
        kind: gate.sides[side].kind,
        aborted: gate.sides[side].aborted,
        cycles: gate.sides[side].cycles,
        left_out: gate.left_out[side],
        failures: Failures {
            rate: gate.failures[side].rate,
            incomplete: gate.failures[side].incomplete,
            signatures: &gate.failures[side].signatures,
        },
    });
    let named = |step: &'a Step| NamedStep {
        step,
        name: compared.name(step.code),
    };
    let regression = |item| WithMessage {
        message: compared.message(item),
        item,
    };
    let changes = Changes {
        schema: SCHEMA,
        warnings: &compared.warnings,
        a,
        b,
        comparison: &gate.latency,
        steps: gate.steps.as_ref().map(|it| it.iter().map(named).collect()),
        threshold: gate.threshold,
        regressions: gate.regressions().map(regression).collect(),
        unread: &compared.unread,
    };
    serde_json::to_writer(&mut *out, &changes)?;
    writeln!(out)
}
