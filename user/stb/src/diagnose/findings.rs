// SPDX-License-Identifier: MIT OR Apache-2.0

//! What was found, each thing once, with the lines that show it.

use std::collections::HashMap;

use serde::Serialize;

use super::template::{self, Fields};
use super::{Rule, Rules, Severity};
use crate::kernel::Quote;

/// A finding quotes no more lines than this, however often it recurs.
const MOST_EVIDENCE: usize = 4;

/// Where in a part something is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Position {
    /// In text, counted from 1.
    Line(u64),
    /// In a trace, counted from 0.
    Index(usize),
}

/// A line or an entry that shows something.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Evidence {
    /// The name of the capture's part.
    pub part: String,
    /// Where in it.
    #[serde(flatten)]
    pub position: Position,
    /// The message, free of control characters, or the entry's code.
    pub text: String,
}

impl Evidence {
    pub(super) fn of(part: &str, quote: &Quote) -> Self {
        Self::line(part, quote.line, &quote.text)
    }

    pub(super) fn line(part: &str, line: u64, text: &str) -> Self {
        Self {
            part: part.to_owned(),
            position: Position::Line(line),
            text: text.to_owned(),
        }
    }
}

/// What one rule found about one subject.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// The rule's id.
    pub rule: String,
    /// How much it matters.
    pub severity: Severity,
    /// The device, task, function or block that it is about.
    pub subject: String,
    /// The subject's driver or module.
    pub driver: Option<String>,
    /// What was found, the first time.
    pub message: String,
    /// Whether the message is an inference that could be wrong.
    pub guess: bool,
    /// What it means.
    pub explanation: String,
    /// What to try.
    pub advice: Option<String>,
    /// The cycles in or after which it was found.
    pub cycles: Vec<usize>,
    /// How many lines or cycles showed it.
    pub count: u64,
    /// The first of them.
    pub evidence: Vec<Evidence>,
}

impl Finding {
    pub(super) fn new(rule: &Rule, mut fields: Fields, evidence: Vec<Evidence>) -> Self {
        let unnamed = template::fill(rule.subject.as_deref().unwrap_or(&rule.id), &fields);
        fields.push(("subject".into(), unnamed));
        let fill = |text: &String| template::fill(text, &fields);
        Self {
            rule: rule.id.clone(),
            severity: rule.severity,
            subject: template::fill("{subject}", &fields),
            driver: template::get(&fields, "driver").map(String::from),
            message: fill(&rule.message),
            guess: rule.guess,
            explanation: fill(&rule.explain),
            advice: rule.advice.as_ref().map(fill),
            cycles: Vec::new(),
            count: 1,
            evidence,
        }
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        (&self.rule, &self.subject, self.severity) == (&other.rule, &other.subject, other.severity)
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.count += other.count;
        for id in other.cycles {
            if self.cycles.last() != Some(&id) {
                self.cycles.push(id);
            }
        }
        for evidence in other.evidence {
            let is_new = self.evidence.iter().all(|e| e.text != evidence.text);
            if is_new && self.evidence.len() < MOST_EVIDENCE {
                self.evidence.push(evidence);
            }
        }
    }
}

pub(super) struct Findings<'r> {
    rules: &'r Rules,
    list: Vec<Finding>,
    index: HashMap<(String, String, Severity), usize>,
}

impl<'r> Findings<'r> {
    pub fn new(rules: &'r Rules) -> Self {
        Self {
            rules,
            list: Vec::new(),
            index: HashMap::new(),
        }
    }

    pub fn add(&mut self, finding: Finding) {
        let key = (
            finding.rule.clone(),
            finding.subject.clone(),
            finding.severity,
        );
        let at = *self.index.entry(key).or_insert(self.list.len());
        match self.list.get_mut(at) {
            Some(known) => known.absorb(finding),
            None => self.list.push(finding),
        }
    }

    /// Adds and returns a finding of the rule `id`, unless a user has turned that off.
    pub fn raise(
        &mut self,
        id: &str,
        subject: &str,
        fields: &[(&str, Option<String>)],
        cycles: impl IntoIterator<Item = usize>,
        evidence: Vec<Evidence>,
    ) -> Option<Finding> {
        let finding = self.prepare(id, subject, fields, cycles, evidence)?;
        self.add(finding.clone());
        Some(finding)
    }

    /// As [`Self::raise`], but leaves the adding to the caller.
    pub fn prepare(
        &self,
        id: &str,
        subject: &str,
        fields: &[(&str, Option<String>)],
        cycles: impl IntoIterator<Item = usize>,
        evidence: Vec<Evidence>,
    ) -> Option<Finding> {
        let known = (fields.iter()).filter_map(|(k, v)| Some((k.to_string(), v.clone()?)));
        let fields = known.chain([("subject".into(), subject.into())]).collect();
        let mut finding = Finding::new(self.rules.get(id)?, fields, evidence);
        finding.cycles.extend(cycles);
        Some(finding)
    }

    pub fn finish(mut self) -> Vec<Finding> {
        for finding in &mut self.list {
            finding.cycles.sort_unstable();
            finding.cycles.dedup();
        }
        self.list.sort_by_key(|finding| finding.severity);
        self.list
    }
}
