// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a comparison has beside the times: failure rates, the firmware's steps, and its verdict.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use stb::fleet::{Gate, StepChange, Subject};

use super::{changes::change_table, layout, Compared, Text};
use crate::{
    output::diagnosis::{by::rate_and_interval, words},
    render::{
        labelled,
        table::{Cell, Column, Table},
    },
};

/// The most steps that the text shows for each kind of change.
const MAX_STEPS: usize = 20;

pub fn change(change: StepChange) -> &'static str {
    match change {
        StepChange::Slower => "slower",
        StepChange::Faster => "faster",
        StepChange::New => "new",
        StepChange::Gone => "gone",
        StepChange::Reordered => "reordered",
    }
}

impl Text {
    /// A row for all failures, and one for each signature.
    pub(super) fn failure_rates(self, out: &mut impl Write, gate: &Gate) -> io::Result<()> {
        if gate.failures.iter().all(|it| it.signatures.is_empty()) {
            return Ok(());
        }
        let rows = gate.tests.iter().filter_map(|test| {
            let Subject::FailureRate { failure, a, b } = &test.subject else {
                return None;
            };
            let name = match failure {
                Some(failure) => Cell::new(format!("  {}", words::failure(failure))),
                None => Cell::styled(self.palette.heading, "failed"),
            };
            let mut cells = vec![name];
            for rate in [a, b] {
                cells.push(Cell::new(format!("{}/{}", rate.failed, rate.cycles)));
                cells.extend(rate_and_interval(*rate).map(Cell::new));
            }
            Some(cells)
        });
        let mut columns = vec![layout::label_column("sleeps")];
        for side in ["A", "B"] {
            columns.extend([side, "rate", "95% interval"].map(Column::right));
        }
        writeln!(out)?;
        Table::new(2, columns).write(out, self.palette, rows)
    }

    pub(super) fn steps(self, out: &mut impl Write, compared: &Compared) -> io::Result<()> {
        let Some(steps) = &compared.gate.steps else {
            return Ok(());
        };
        if steps.is_empty() {
            return writeln!(
                out,
                "\n  The firmware takes the same steps in the same order, and none is clearly slower."
            );
        }
        let (mut rows, mut counts) = (Vec::new(), BTreeMap::new());
        for step in steps {
            let count = counts.entry(step.change).or_insert(0);
            *count += 1;
            if *count <= MAX_STEPS {
                let (name, after) = (compared.named(step.code), format!("{:#010x}", step.after));
                let what = [change(step.change), &name, &after].map(Cell::new);
                rows.push([what.into(), self.change(&step.time, false)].concat());
            }
        }
        writeln!(out)?;
        let columns = ["firmware", "step", "after"].map(Column::left);
        change_table(columns.into()).write(out, self.palette, &rows)?;
        match steps.len() - rows.len() {
            0 => Ok(()),
            more => writeln!(out, "  and {more} more, which --format json lists"),
        }
    }

    /// The regressions, or that there is none.
    pub(super) fn verdict(self, out: &mut impl Write, compared: &Compared) -> io::Result<()> {
        let threshold = format!("{}%", (compared.gate.threshold * 1e4).round() / 100.0);
        writeln!(out)?;
        if compared.gate.regressions().next().is_none() {
            let text = format!("nothing is clearly worse by more than {threshold} (--threshold).");
            return labelled(out, 0, self.palette.good, "No regression", &text);
        }
        for subject in compared.gate.regressions() {
            let text = compared.message(subject) + ".";
            labelled(out, 0, self.palette.bad, "Regression", &text)?;
        }
        writeln!(out, "The threshold is {threshold} (--threshold).")
    }
}
