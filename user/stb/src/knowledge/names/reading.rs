// SPDX-License-Identifier: MIT OR Apache-2.0

//! All that the tables say about a code, including what a lookup passes over.

use serde::Serialize;

use super::{Generation, Meaning, Names, Rule};

/// What a code means according to one rule.
#[derive(Clone, Copy, Debug)]
pub struct Reading<'a> {
    /// Whether a lookup uses the rule.
    pub status: Status,
    /// The rule.
    pub rule: &'a Rule,
    /// What it says. Wider rules fill in the source and the stage.
    pub meaning: Meaning<'a>,
}

/// Whether [`Names::lookup`] uses a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It does.
    Applies,
    /// Another rule takes precedence.
    Overridden,
    /// It would on the rule's own SoCs, but no SoC was given.
    OnlyOnSocs,
    /// The rule is for a longer code that ends in this one.
    Guess,
}

impl Names {
    /// Each rule that names `code` on `soc`, or on any SoC if that is `None`, in order of
    /// precedence. Without any, the rule for its range. Guesses follow if a lookup finds no name.
    pub fn readings(&self, code: u32, soc: Option<Generation>) -> Vec<Reading<'_>> {
        let in_view = |rule: &Rule| soc.is_none() || rule.holds_for(soc);
        let rules = self.rules_for(code);
        let (mut readings, mut is_named) = (Vec::new(), false);
        for rule in rules.iter().filter(|it| it.name.is_some() && in_view(it)) {
            let status = if is_named {
                Status::Overridden
            } else if rule.holds_for(soc) {
                Status::Applies
            } else {
                Status::OnlyOnSocs
            };
            is_named |= status == Status::Applies;
            readings.push(self.reading(status, code, rule));
        }
        if readings.is_empty() {
            let holding = || rules.iter().filter(|it| it.holds_for(soc));
            let staged = holding().find(|it| it.stage.is_some());
            let range = staged.or(holding().find(|it| it.source.is_some()));
            readings.extend(range.map(|rule| self.reading(Status::Applies, code, rule)));
        }
        if !is_named {
            let guesses = self.completions(code).into_iter();
            let guesses = guesses.filter(|(_, rule)| in_view(rule));
            readings.extend(guesses.map(|(whole, rule)| self.reading(Status::Guess, whole, rule)));
        }
        readings
    }

    fn reading<'a>(&'a self, status: Status, code: u32, rule: &'a Rule) -> Reading<'a> {
        let around = self.lookup(code, rule.generations.first().copied());
        let named = rule.name.is_some().then_some(rule);
        let own = Meaning::new(code, named, Some(rule), Some(rule));
        let meaning = Meaning {
            source: own.source.or(around.source),
            stage: own.stage.or(around.stage),
            ..own
        };
        Reading {
            status,
            rule,
            meaning,
        }
    }
}
