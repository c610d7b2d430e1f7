// SPDX-License-Identifier: MIT OR Apache-2.0

//! One rule: what to look for in a log, what it means and what to try.

use serde::Deserialize;

use super::{
    expression::Expression,
    names::Pattern,
    template::{self, Fields},
    trace_rule::{self, Time},
};
use crate::model::{Outcome, Severity};

/// The fields that a rule may use without a group for them.
const DERIVED: [&str; 6] = ["subject", "part", "remedy", "module", "pci", "sysfs_driver"];

/// Where in a log a rule's line means something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scope {
    /// In a cycle, soon after one, or in an excerpt that shows neither a cycle nor a boot.
    #[default]
    Sleep,
    Cycle,
    Anywhere,
    /// It tells how the previous boot ended.
    Boot,
    /// It holds for the rest of its boot.
    Setup,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Example {
    pub log: String,
    pub subject: Option<String>,
}

/// One rule. `Documentation/reference/rules.md` describes the fields.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    /// Its name.
    pub id: String,
    /// How much its findings matter.
    pub severity: Severity,
    /// What it says, before the fields are filled in.
    pub message: String,
    pub(crate) explain: String,
    pub(crate) advice: Option<String>,
    pub(crate) subject: Option<String>,
    #[serde(rename = "match")]
    expressions: Vec<Expression>,
    needles: Vec<String>,
    pub(crate) codes: Vec<Pattern>,
    pub(crate) from: Option<Pattern>,
    pub(crate) to: Option<Pattern>,
    pub(crate) within: Option<Time>,
    pub(crate) programs: bool,
    pub(crate) scope: Scope,
    pub(crate) only: Vec<Outcome>,
    pub(crate) after: Option<String>,
    pub(crate) many: bool,
    pub(crate) proves: Vec<Outcome>,
    pub(crate) yields: bool,
    pub(crate) suggests: Vec<Outcome>,
    pub(crate) guess: bool,
    pub(crate) parameter: Option<String>,
    pub(crate) harmless: bool,
    pub(crate) fallback: bool,
    pub(crate) effect: bool,
    pub(crate) examples: Vec<Example>,
    pub(crate) counterexamples: Vec<String>,
    pub(super) off: bool,
    /// It only finds lines for a known bug.
    #[serde(skip)]
    pub(crate) is_search: bool,
    /// It is a search for a sign of some hardware, so its first line is enough.
    #[serde(skip)]
    pub(crate) is_presence: bool,
}

impl Rule {
    pub(super) fn search(id: String, expressions: &[Expression], is_presence: bool) -> Self {
        let needles = expressions.iter().flat_map(Expression::needles);
        Self {
            id,
            needles: needles.cloned().collect(),
            expressions: expressions.to_vec(),
            is_search: true,
            is_presence,
            ..Self::default()
        }
    }

    /// Whether it looks for lines, and is not raised by an analysis.
    pub(crate) fn has_expressions(&self) -> bool {
        !self.expressions.is_empty()
    }

    /// Each line that it can match holds one of these. The empty text stands for any.
    pub(crate) fn needles(&self) -> impl Iterator<Item = &str> {
        let any = self.needles.is_empty().then_some("");
        let needles = self.needles.iter().map(String::as_str).chain(any);
        needles.filter(|_| self.has_expressions())
    }

    /// The named groups of the first expression that matches `message`.
    pub(crate) fn read(&self, message: &str) -> Option<Fields> {
        let groups = self.expressions.iter().find_map(|it| it.groups(message))?;
        let field = |(name, text): (&str, &str)| (name.into(), text.trim().into());
        Some(groups.into_iter().map(field).collect())
    }

    /// `replaced` is the rule that has its id so far, and `is_known` tells any other's id.
    pub(super) fn validate(
        &self,
        replaced: Option<&Self>,
        is_known: impl Fn(&str) -> bool,
    ) -> Result<(), String> {
        match (self.off, replaced) {
            (true, None) => return Err("no rule with this id is there to turn off".into()),
            (true, _) => return Ok(()),
            _ if self.message.is_empty() && !self.harmless => {
                return Err("it needs a message".into())
            }
            _ if self.reads_trace() => return self.validate_for_trace(),
            (_, Some(old))
                if !old.reads_trace() && !old.has_expressions() && !self.has_expressions() =>
            {
                return Ok(())
            }
            _ if !self.has_expressions() => {
                return Err("it needs a match, codes, or from, to and within".into())
            }
            _ => {}
        }
        for expression in &self.expressions {
            expression.compiled()?;
        }
        if let Some(leader) = &self.after {
            return is_known(leader)
                .then_some(())
                .ok_or(format!("no rule is named {leader}"));
        }
        self.validate_fields(|name| self.expressions.iter().any(|it| it.has_group(name)))
            .map_err(|name| format!("no expression has a group named {name}"))
    }

    /// Whether it looks at the firmware's entries.
    pub(crate) fn reads_trace(&self) -> bool {
        !self.codes.is_empty() || self.from.or(self.to).is_some() || self.within.is_some()
    }

    fn validate_for_trace(&self) -> Result<(), String> {
        let limit = [
            self.from.is_some(),
            self.to.is_some(),
            self.within.is_some(),
        ];
        if limit != [self.codes.is_empty(); 3] {
            return Err("it needs either codes, or all of from, to and within".into());
        }
        let for_logs = [
            ("match", self.has_expressions()),
            ("after", self.after.is_some()),
            ("proves", !self.proves.is_empty()),
            ("suggests", !self.suggests.is_empty()),
            ("harmless", self.harmless),
            ("examples", !self.examples.is_empty()),
            ("counterexamples", !self.counterexamples.is_empty()),
        ];
        if let Some((key, _)) = for_logs.iter().find(|(_, is_set)| *is_set) {
            return Err(format!("a rule on postcodes cannot have {key}"));
        }
        self.validate_fields(|name| trace_rule::FIELDS.contains(&name))
            .map_err(|name| format!("a rule on postcodes has no field named {name}"))
    }

    /// The error is the name of a field that a sentence uses, and nothing gives.
    fn validate_fields(&self, is_given: impl Fn(&str) -> bool) -> Result<(), &str> {
        let mut names = [&self.message, &self.explain]
            .into_iter()
            .chain(&self.advice)
            .chain(&self.subject)
            .flat_map(|text| template::names(text));
        let unknown = names.find(|&name| !DERIVED.contains(&name) && !is_given(name));
        unknown.map_or(Ok(()), Err)
    }
}
