// SPDX-License-Identifier: MIT OR Apache-2.0

//! Two inputs and what changed between them.

use stb::{
    fleet::{Gate, Rate, StepChange, Subject},
    latency::{Spread, Unit},
    names::{Generation, Names},
};

use super::layout;
use crate::{
    output::diagnosis::{by::share, words},
    render::units,
};

/// Two inputs and what changed between them.
pub struct Compared<'a> {
    pub inputs: [String; 2],
    pub gate: Gate<'a>,
    pub names: &'a Names,
    pub soc: Option<Generation>,
    pub warnings: Vec<String>,
    pub unread: Vec<String>,
}

impl Compared<'_> {
    pub fn name(&self, code: u32) -> Option<String> {
        self.names.lookup(code, self.soc).full_name()
    }

    pub(super) fn named(&self, code: u32) -> String {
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

pub fn step_change(change: StepChange) -> &'static str {
    match change {
        StepChange::Slower => "slower",
        StepChange::Faster => "faster",
        StepChange::New => "new",
        StepChange::Gone => "gone",
        StepChange::Reordered => "reordered",
    }
}
