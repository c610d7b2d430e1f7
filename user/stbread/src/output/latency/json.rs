// SPDX-License-Identifier: MIT OR Apache-2.0

//! Latency as JSON.

use std::io::{self, Write};

use stb::{
    latency::{summarise, unaccounted_us},
    Side,
};

use super::compared::Compared;
use crate::{
    load::Reports,
    output::json::{in_reports, object, WithMessage, SCHEMA},
};

pub fn cycles(out: &mut impl Write, reports: &Reports) -> io::Result<()> {
    let account = |cycle| {
        object! {
            #[serde(flatten)]
            cycle,
            suspend_unaccounted_us: unaccounted_us(cycle, Side::Suspend),
            resume_unaccounted_us: unaccounted_us(cycle, Side::Resume),
        }
    };
    let document = object! {
        schema: SCHEMA,
        warnings: Vec::from_iter(reports.warnings()),
        cycles: Vec::from_iter(in_reports(reports, |it| it.cycles.iter().map(account))),
        summary: summarise(reports.iter().flat_map(|(_, it)| &it.cycles)),
    };
    serde_json::to_writer(&mut *out, &document)?;
    writeln!(out)
}

pub fn comparison(out: &mut impl Write, compared: &Compared) -> io::Result<()> {
    let gate = &compared.gate;
    let [a, b] = [0, 1].map(|side| {
        object! {
            input: &compared.inputs[side],
            kind: gate.sides[side].kind,
            aborted: gate.sides[side].aborted,
            cycles: gate.sides[side].cycles,
            left_out: gate.left_out[side],
            failures: object! {
                #[serde(flatten)]
                rate: gate.failures[side].rate,
                incomplete: gate.failures[side].incomplete,
                signatures: &gate.failures[side].signatures,
            },
        }
    });
    let steps = gate.steps.iter().flatten().map(|step| {
        object! {
            #[serde(flatten)]
            step,
            name: compared.name(step.code),
        }
    });
    let regression = |item| WithMessage {
        message: compared.message(item),
        item,
    };
    let document = object! {
        schema: SCHEMA,
        warnings: &compared.warnings,
        a,
        b,
        #[serde(flatten)]
        comparison: &gate.latency,
        steps: gate.steps.is_some().then(|| Vec::from_iter(steps)),
        threshold: gate.threshold,
        regressions: Vec::from_iter(gate.regressions().map(regression)),
        unread: &compared.unread,
    };
    serde_json::to_writer(&mut *out, &document)?;
    writeln!(out)
}
