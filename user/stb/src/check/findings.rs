// SPDX-License-Identifier: MIT OR Apache-2.0

//! Gathers what the checks claim into findings, each thing once.

use std::{borrow::Cow, mem::take};

use rustc_hash::FxHashMap;

use crate::{
    knowledge::{devices, template},
    model::{Citation, Finding, FindingKey, Severity},
    Rule, Rules,
};

/// What one rule says at one place.
#[derive(Clone)]
pub(super) struct Claim<'r> {
    pub rule: &'r Rule,
    pub fields: Cow<'r, [(String, String)]>,
    pub citations: Vec<Citation>,
}

impl Claim<'_> {
    pub fn field(&self, name: &str) -> Option<&str> {
        template::get(&self.fields, name)
    }

    /// Whether its line or its check names the subject.
    pub fn is_named(&self) -> bool {
        self.field("subject").is_some()
    }

    pub fn subject(&self) -> Cow<'_, str> {
        let unnamed = self.rule.subject.as_deref().unwrap_or(&self.rule.id);
        let unnamed = || template::fill(unnamed, &self.fields).into();
        self.field("subject").map_or_else(unnamed, Cow::from)
    }

    /// The finding that it is part of.
    pub fn key(&self) -> FindingKey {
        FindingKey {
            rule: self.rule.id.clone(),
            subject: self.subject().into(),
        }
    }

    /// Its own fields, and those that follow from them.
    fn all_fields(&self) -> template::Fields {
        let mut fields = self.fields.to_vec();
        fields.push(("subject".into(), self.subject().into_owned()));
        devices::describe(&mut fields);
        fields
    }

    /// One of the rule's sentences, filled in.
    pub fn say(&self, sentence: &str) -> String {
        template::fill(sentence, &self.all_fields())
    }

    pub fn message(&self) -> String {
        self.say(&self.rule.message)
    }
}

/// How many lines or cycles make a claim.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub count: u64,
    /// Which copy of a boot's log has them, from 0. The copy with the most gives a finding's count.
    pub copy: usize,
    /// They are errors that lie far from any sleep, and so are only worth knowing.
    pub is_stray: bool,
}

impl Tally {
    pub fn of(count: u64) -> Self {
        Self {
            count,
            ..Self::default()
        }
    }
}

pub(super) struct Findings<'r> {
    rules: &'r Rules,
    /// The kernel's, or empty.
    command_line: &'r str,
    /// Whether the log has the lines of `pm_debug_messages`.
    has_debug: bool,
    list: Vec<Finding>,
    /// By rule and by whether they are far from any sleep, and then by subject.
    places: FxHashMap<(&'r str, bool), FxHashMap<String, usize>>,
    /// How many lines a finding has in each further copy of a log.
    counts_in_copies: FxHashMap<(usize, usize), u64>,
}

impl<'r> Findings<'r> {
    pub fn new(rules: &'r Rules, command_line: &'r str, has_debug: bool) -> Self {
        Self {
            rules,
            command_line,
            has_debug,
            list: Vec::new(),
            places: FxHashMap::default(),
            counts_in_copies: FxHashMap::default(),
        }
    }

    /// What to try. It switches nothing on that is on.
    pub fn advice(&self, claim: &Claim) -> Option<String> {
        let mut fields = claim.all_fields();
        fields.extend((!self.has_debug).then(|| ("without_debug".into(), String::new())));
        let advice = template::fill(claim.rule.advice.as_ref()?, &fields);
        let parameter = claim.rule.parameter.as_ref();
        let parameter = parameter.and_then(|it| template::fill_wholly(it, &fields));
        match parameter.and_then(|it| devices::how_to_boot_with(&it, self.command_line)) {
            Some(how) => Some(format!("{advice}\n{how}")),
            None => Some(advice),
        }
    }

    pub fn list(&mut self) -> &mut [Finding] {
        &mut self.list
    }

    /// The claim of the rule `id`, unless a user has turned that off.
    pub fn claim(
        &self,
        id: &str,
        subject: &str,
        fields: &[(&str, Option<String>)],
        citations: Vec<Citation>,
    ) -> Option<Claim<'r>> {
        let fields = fields.iter();
        let known = fields.filter_map(|(key, value)| Some((key.to_string(), value.clone()?)));
        Some(Claim {
            rule: self.rules.get(id)?,
            fields: known.chain([("subject".into(), subject.into())]).collect(),
            citations,
        })
    }

    /// Adds and returns [`Self::claim`].
    pub fn raise(
        &mut self,
        id: &str,
        subject: &str,
        fields: &[(&str, Option<String>)],
        cycles: impl IntoIterator<Item = usize>,
        citations: Vec<Citation>,
    ) -> Option<Claim<'r>> {
        let claim = self.claim(id, subject, fields, citations)?;
        self.add(&claim, Tally::of(1), cycles);
        Some(claim)
    }

    pub fn add(
        &mut self,
        claim: &Claim<'r>,
        mut tally: Tally,
        cycles: impl IntoIterator<Item = usize>,
    ) {
        let at = self.place_of(claim, tally.is_stray);
        if tally.copy > 0 {
            *self.counts_in_copies.entry((at, tally.copy)).or_default() += take(&mut tally.count);
        }
        self.list[at].recur(tally.count, cycles, &claim.citations);
    }

    /// Makes an error of the finding that `claim` is part of.
    pub fn make_error(&mut self, claim: &Claim<'r>) {
        let at = self.place_of(claim, false);
        self.list[at].severity = Severity::Error;
    }

    /// Where the finding that `claim` is part of lies in the list. It is made if it is new.
    fn place_of(&mut self, claim: &Claim<'r>, is_stray: bool) -> usize {
        let (rule, subject) = (claim.rule, claim.subject());
        let places = self.places.entry((&rule.id, is_stray)).or_default();
        if let Some(&at) = places.get(&*subject) {
            return at;
        }
        let at = self.list.len();
        places.insert(subject.to_string(), at);
        let (severity, remark) = if is_stray {
            (Severity::Info, " (not near a sleep)")
        } else {
            (rule.severity, "")
        };
        let advice = self.advice(claim);
        self.list.push(Finding {
            rule: rule.id.clone(),
            severity,
            subject: subject.into_owned(),
            driver: claim.field("driver").map(String::from),
            message: claim.message() + remark,
            guess: rule.guess,
            explanation: claim.say(&rule.explain),
            advice,
            cycles: Vec::new(),
            count: 0,
            evidence: claim.citations.clone(),
            effect_of: None,
            known_bug: None,
        });
        at
    }

    pub fn finish(mut self) -> Vec<Finding> {
        for ((at, _), count) in self.counts_in_copies {
            self.list[at].count = self.list[at].count.max(count);
        }
        for finding in &mut self.list {
            finding.cycles.sort_unstable();
            finding.cycles.dedup();
        }
        self.list
    }
}
