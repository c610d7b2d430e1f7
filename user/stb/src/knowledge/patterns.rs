// SPDX-License-Identifier: MIT OR Apache-2.0

//! The messages that mark a sleep's progress, from `data/patterns.toml`.

use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use super::expression::{Expression, Groups};
use crate::model::stamp::{decimal, SECOND};
use crate::model::{Callback, CycleKind, Measure, Outcome, Phase, Side};

const BUILTIN: &str = include_str!(concat!(env!("OUT_DIR"), "/patterns.json"));

pub(crate) static TABLE: LazyLock<Table> =
    LazyLock::new(|| serde_json::from_str(BUILTIN).expect("the built-in table is tested"));

#[derive(Deserialize)]
pub(crate) struct Table {
    pub needles: Vec<String>,
    pub message: Vec<Pattern>,
    pub span: Vec<MarkedPhase>,
}

/// How far a cycle has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    Entry,
    Freeze,
    Down,
    Asleep,
    Up,
    Thaw,
    Exit,
    After,
}

/// What else must hold for a message to prove its outcome.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Condition {
    NeverAsleep,
    CameBack,
    Rising,
    NeverEnded,
}

/// What a message tells of the wake, or of a callback.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Notice {
    Irq,
    Gpio,
    Source,
    Ec,
    Armed,
    Absorbed,
    Woke,
    Calling,
    Asked,
    Returned,
    DryRun,
    Absent,
    Unplugged,
    NotRestored,
}

/// The table's head describes the fields.
#[derive(Deserialize)]
pub(crate) struct Pattern {
    #[serde(rename = "match")]
    pub expression: Expression,
    #[cfg(test)]
    example: String,
    pub stage: Option<Stage>,
    #[serde(default)]
    pub mark: String,
    pub edge: Option<Side>,
    #[serde(default)]
    pub exact: bool,
    pub states: Option<Measure>,
    #[serde(default)]
    pub ahead: bool,
    pub includes: Option<Phase>,
    pub kind: Option<CycleKind>,
    outcome: Option<Outcome>,
    #[serde(default)]
    pub weak: bool,
    #[serde(default)]
    pub hint: bool,
    #[serde(default)]
    pub boot: bool,
    #[serde(default)]
    pub once: bool,
    #[serde(default)]
    pub program: bool,
    pub late: Option<u64>,
    pub when: Option<Condition>,
    pub notice: Option<Notice>,
}

/// A phase that lies between two marks.
#[derive(Deserialize)]
pub(crate) struct MarkedPhase {
    pub phase: Phase,
    pub from: String,
    pub to: String,
    pub unless: Option<Phase>,
    pub includes: Option<Phase>,
}

/// What a message that matches a pattern says.
pub(crate) struct Statement {
    pub pattern: &'static Pattern,
    /// The duration that it states.
    pub us: Option<u64>,
    pub outcome: Option<Outcome>,
    pub callback: Option<Callback>,
    /// What its notice is about.
    pub what: Option<Arc<str>>,
    /// The parent of a device that is being called.
    pub parent: Option<Arc<str>>,
}

impl Pattern {
    /// What `message` says, if it matches.
    pub fn read(&'static self, message: &str) -> Option<Statement> {
        let groups = self.expression.groups(message)?;
        let us = duration(&groups);
        let aborted = group(&groups, "aborted").map(|_| Outcome::Aborted);
        Some(Statement {
            pattern: self,
            us,
            outcome: aborted.or(self.outcome),
            callback: us.and_then(|us| callback(&groups, us)),
            what: group(&groups, "what").map(Arc::from),
            parent: group(&groups, "parent").map(Arc::from),
        })
    }
}

fn group<'t>(groups: &Groups<'_, 't>, name: &str) -> Option<&'t str> {
    groups.iter().find(|it| it.0 == name).map(|it| it.1)
}

fn duration(groups: &Groups) -> Option<u64> {
    let read = |name, unit_us: u64| Some(decimal(group(groups, name)?, unit_us as u32)?.0);
    let us = read("s", SECOND).or_else(|| read("ms", 1000).or_else(|| read("us", 1)))?;
    let minutes = read("h", 60).unwrap_or(0) + read("m", 1).unwrap_or(0);
    minutes.checked_mul(60 * SECOND)?.checked_add(us)
}

fn callback(groups: &Groups, us: u64) -> Option<Callback> {
    let text = |name| group(groups, name);
    let error = text("error")?.parse().ok()?;
    let phase = text("function").and_then(Phase::of_callback);
    let who = text("who").or(text("device"))?;
    Some(Callback {
        us,
        error,
        ..Callback::new(who, phase)
    })
}

#[cfg(test)]
mod tests {
    use proptest::{
        strategy::{Strategy, ValueTree},
        test_runner::TestRunner,
    };

    use super::*;

    #[test]
    fn whatever_a_pattern_matches_passes_the_filter() {
        let mut runner = TestRunner::deterministic();
        for pattern in &TABLE.message {
            // The generator takes no anchors.
            let text = pattern
                .expression
                .text()
                .replace("[^", "[\0")
                .replace(['^', '$'], "");
            let matches = proptest::string::string_regex(&text.replace("[\0", "[^")).unwrap();
            for _ in 0..100 {
                let message = matches.new_tree(&mut runner).unwrap().current();
                assert!(
                    TABLE.needles.iter().any(|it| message.contains(it)),
                    "{message}"
                );
            }
        }
    }

    #[test]
    fn each_example_passes_the_filter_and_reaches_its_own_pattern() {
        for pattern in &TABLE.message {
            let example = &pattern.example;
            assert!(
                TABLE.needles.iter().any(|n| example.contains(n)),
                "{example}"
            );
            let found = TABLE
                .message
                .iter()
                .find_map(|it| it.read(example))
                .expect(example);
            assert!(std::ptr::eq(found.pattern, pattern), "{example}");
            assert!(pattern.states.is_none() || found.us.is_some(), "{example}");
        }
    }

    #[test]
    fn each_span_runs_between_known_marks() {
        for mark in TABLE.span.iter().flat_map(|span| [&span.from, &span.to]) {
            assert!(TABLE.message.iter().any(|p| p.mark == *mark), "{mark}");
        }
    }
}
