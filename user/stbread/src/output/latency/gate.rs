// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a comparison has beside the times: failure rates, the firmware's steps, and its verdict.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use stb::{
    fleet::{Gate, Rate, StepChange, Subject},
    latency::{Spread, Unit},
    names::{Generation, Names},
};

use super::{changes::change_table, layout, Text};
use crate::{
    output::diagnosis::{
        by::{rate_and_interval, share},
        words,
    },
    render::{
        labelled,
        table::{Cell, Column, Table},
        units,
    },
};

/// The most steps that the text shows for each kind of change.
const MAX_STEPS: usize = 20;

/// Two inputs and what changed between them.
pub struct Compared<'a> {
    pub inputs: [String; 2],
    pub gate: Gate<'a>,
    pub names: &'a Names,
    pub soc: Option<Generation>,
    pub warnings: Vec<String>,
    pub unread: Vec<String>,
}

pub fn change(change: StepChange) -> &'static str {
    match change {
        StepChange::Slower => "slower",
        StepChange::Faster => "faster",
        StepChange::New => "new",
        StepChange::Gone => "gone",
        StepChange::Reordered => "reordered",
    }
}

impl Compared<'_> {
    pub fn name(&self, code: u32) -> Option<String> {
        self.names.lookup(code, self.soc).full_name()
    }

    fn named(&self, code: u32) -> String {
        units::code(code, self.name(code))
    }

    /// Such as "resume: 90.0 ms against 60.0 ms (+50%)".
    pub fn message(&self, subject: &Subject) -> String {
        let (name, figures) = self.words(subject);
        format!("{name}: {figures}")
    }

    /// What a test is about, and its figures.
    pub fn words(&self, subject: &Subject) -> (String, String) {
        let times = |a: Spread, b: Spread| {
            let [before, after] = [a, b].map(|it| layout::amount(it.median, it.unit));
            let growth = (a.median > 0.0)
                .then(|| format!(" ({:+.0}%)", 100.0 * (b.median / a.median - 1.0)));
            format!("{after} against {before}{}", growth.unwrap_or_default())
        };
        let of_kind = |name: &str, kind| {
            if kind == self.gate.sides[1].kind {
                name.to_owned()
            } else {
                format!("{name} of {}", words::kind(kind))
            }
        };
        let rates = |a: &Rate, b: &Rate| format!("{} against {}", share(*b), share(*a));
        match subject {
            Subject::FailureRate { failure, a, b } => {
                let name = failure.as_ref().map(words::failure);
                (name.unwrap_or("failed sleeps".into()), rates(a, b))
            }
            Subject::Median { kind, name, a, b } => (of_kind(name, *kind), times(*a, *b)),
            Subject::Tail {
                kind,
                name,
                limit_us,
                a,
                b,
            } => {
                let (name, limit) = (of_kind(name, *kind), layout::amount(*limit_us, Unit::Us));
                (format!("{name} over {limit}"), rates(a, b))
            }
            Subject::Step(step) => {
                let name = format!("firmware step {}", self.named(step.code));
                let figures = step.time.a.zip(step.time.b).map(|(a, b)| times(a, b));
                (name, figures.unwrap_or_default())
            }
        }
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
