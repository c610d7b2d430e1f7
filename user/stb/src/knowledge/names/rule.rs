// SPDX-License-Identifier: MIT OR Apache-2.0

//! One line of a table, whatever its format.

use super::{
    parse_code,
    words::{same_word, Key},
    Cause, Confidence, Field, Generation, Pattern, Severity,
};
use crate::text::clean_words;

/// What a table says about a set of codes. Its text holds no control characters.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rule {
    /// The codes.
    pub pattern: Pattern,
    /// Who writes them.
    pub source: Option<String>,
    /// What they mean. A rule without it only gives a source or a stage.
    pub name: Option<String>,
    /// More about it.
    pub description: Option<String>,
    /// The part of the writer's work that they belong to.
    pub stage: Option<String>,
    /// How bad it is to see one.
    pub severity: Severity,
    /// How far this can be trusted.
    pub confidence: Confidence,
    /// Where this is published.
    pub origin: Option<String>,
    /// The SoCs that this holds for; empty for all.
    pub generations: Vec<Generation>,
    /// The payload.
    pub fields: Vec<Field>,
    /// Where the rule stands in its table, from 1.
    pub line: usize,
}

impl Rule {
    /// Whether the rule can be asserted for `soc`, which is `None` when it is unknown.
    pub fn holds_for(&self, soc: Option<Generation>) -> bool {
        self.generations.is_empty() || soc.is_some_and(|soc| self.generations.contains(&soc))
    }
}

/// A rule that is being read.
#[derive(Clone, Debug, Default)]
pub(super) struct Draft {
    pub(super) rule: Rule,
    pub(super) code: Option<Pattern>,
    base: u32,
    pub(super) mask: Option<u32>,
}

impl Draft {
    /// Sets `key` from its text. Blank text sets nothing.
    pub(super) fn set(&mut self, key: Key, text: &str) -> Result<(), Cause> {
        let text = clean_words(text);
        if text.is_empty() {
            return Ok(());
        }
        let rule = &mut self.rule;
        match key {
            Key::Code => self.code = Some(text.parse()?),
            Key::Base => self.base = parse_code(&text)?,
            Key::Mask => self.mask = Some(parse_code(&text)?),
            Key::Name => rule.name = Some(text),
            Key::Description => rule.description = Some(text),
            Key::Source => rule.source = Some(text),
            Key::Stage => rule.stage = Some(text),
            Key::Severity => rule.severity = text.parse()?,
            Key::Confidence => rule.confidence = text.parse()?,
            Key::Origin => rule.origin = Some(text),
            Key::Socs if same_word(&text, "all") => rule.generations.clear(),
            Key::Socs => {
                let words = text.split([',', ';', '|']).map(str::trim);
                let socs = words.filter(|word| !word.is_empty()).map(str::parse);
                rule.generations = socs.collect::<Result<_, _>>()?;
            }
            Key::Fields => rule.fields = Field::parse_list(&text)?,
        }
        Ok(())
    }

    pub(super) fn finish(self, line: usize) -> Result<Rule, Cause> {
        let mut rule = self.rule;
        let code = self.code.ok_or_else(|| Cause::new("the code is missing"))?;
        let code = code.offset(self.base)?;
        let payload = rule.fields.iter().fold(0, |bits, it| bits | it.mask());
        rule.pattern = match self.mask {
            Some(mask) => code.masked(mask)?,
            None if code.count() == 1 => code.masked(!payload)?,
            None => code,
        };
        if rule.name.is_none() {
            rule.name = rule.description.take();
        }
        if rule.name.is_none() && rule.source.is_none() && rule.stage.is_none() {
            return Err(Cause::new(format!("{code} has no name, source or stage")));
        }
        Ok(Rule { line, ..rule })
    }
}

/// The upper half of a named rule's codes, if the lower half says enough to recognize it by.
pub(super) fn upper_half(rule: &Rule) -> Option<u32> {
    let pattern = rule.pattern;
    let is_fixed = (pattern.first ^ pattern.last) >> 16 == 0 && pattern.mask >> 16 == 0xFFFF;
    (rule.name.is_some() && is_fixed && pattern.count() <= 0x100)
        .then_some(pattern.first & 0xFFFF_0000)
}
