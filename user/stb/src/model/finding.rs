// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a check has found.

use serde::{Deserialize, Serialize};

use super::Citation;

/// How much a finding matters. The gravest sorts first.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Something failed.
    Error,
    /// Something is amiss, and may or may not matter.
    #[default]
    Warning,
    /// Worth knowing, and no fault.
    Info,
}

/// What one rule found about one subject.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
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
    pub evidence: Vec<Citation>,
    /// The finding that is its cause, and beneath which it belongs.
    pub effect_of: Option<FindingKey>,
    /// The bug that it is. The fix is in `advice`.
    pub known_bug: Option<KnownBug>,
}

/// What identifies a finding within its report.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct FindingKey {
    /// The rule's id.
    pub rule: String,
    /// What it is about.
    pub subject: String,
}

/// A bug that has been reported elsewhere.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct KnownBug {
    /// Its name.
    pub id: String,
    /// The releases of Linux that fix it, the mainline first.
    pub fixed_in: Vec<String>,
    /// Its sources.
    pub links: Vec<String>,
    /// Whether the evidence shows only some of its conditions.
    pub guess: bool,
    #[serde(skip)]
    pub(crate) advice: String,
    /// Whether that has something to do before the fix comes.
    #[serde(skip)]
    pub(crate) has_remedy: bool,
}

impl Finding {
    /// A finding quotes no more lines than this, however often it recurs.
    const MAX_CITATIONS: usize = 4;

    /// What [`Self::effect_of`] and a cycle's cause call it.
    pub fn key(&self) -> FindingKey {
        FindingKey {
            rule: self.rule.clone(),
            subject: self.subject.clone(),
        }
    }

    pub(crate) fn has_key(&self, key: &FindingKey) -> bool {
        self.rule == key.rule && self.subject == key.subject
    }

    /// Counts further occurrences of the same thing.
    pub(crate) fn recur(
        &mut self,
        count: u64,
        cycles: impl IntoIterator<Item = usize>,
        citations: &[Citation],
    ) {
        self.count += count;
        for id in cycles {
            if self.cycles.last() != Some(&id) {
                self.cycles.push(id);
            }
        }
        for citation in citations {
            let has_room = self.evidence.len() < Self::MAX_CITATIONS;
            if has_room && self.evidence.iter().all(|it| it.text != citation.text) {
                self.evidence.push(citation.clone());
            }
        }
    }
}
