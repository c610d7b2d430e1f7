// SPDX-License-Identifier: MIT OR Apache-2.0

//! A regular expression that costs next to nothing until a text may match it.

use std::sync::OnceLock;

use regex_automata::{meta::Regex, PatternID};
use serde::Deserialize;

use super::needles;

/// The built-in expressions, in order, each with its needles.
const PREPARED: &[(&str, &[&str])] = include!(concat!(env!("OUT_DIR"), "/needles.rs"));

/// The name and the text of each group that took part in a match.
pub(crate) type Groups<'e, 't> = Vec<(&'e str, &'t str)>;

#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub(crate) struct Expression {
    text: String,
    #[serde(skip)]
    needles: OnceLock<Vec<String>>,
    #[serde(skip)]
    compiled: OnceLock<Result<Regex, String>>,
}

impl Expression {
    /// Each text that matches holds one of these. The empty text stands for any.
    pub fn needles(&self) -> &[String] {
        self.needles.get_or_init(|| {
            match PREPARED.binary_search_by_key(&self.text.as_str(), |it| it.0) {
                Ok(at) => PREPARED[at].1.iter().map(|&it| it.into()).collect(),
                Err(_) => needles::of(&self.text),
            }
        })
    }

    #[cfg(test)]
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The error says what is wrong with it.
    pub fn compiled(&self) -> Result<&Regex, String> {
        // Texts are short and have passed the needles, so faster searches would not repay their set-up.
        let compile = || {
            let config = Regex::config().auto_prefilter(false).onepass(false);
            let built = Regex::builder()
                .configure(config.hybrid(false).dfa(false))
                .build(&needles::expand(&self.text));
            built.map_err(|it| {
                it.syntax_error()
                    .map_or(it.to_string(), ToString::to_string)
            })
        };
        let compiled = self.compiled.get_or_init(compile);
        compiled.as_ref().map_err(String::clone)
    }

    pub fn has_group(&self, name: &str) -> bool {
        let place = |it: &Regex| it.group_info().to_index(PatternID::ZERO, name);
        self.compiled().ok().and_then(place).is_some()
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.groups(text).is_some()
    }

    /// `None` if `text` does not match.
    pub fn groups<'t>(&self, text: &'t str) -> Option<Groups<'_, 't>> {
        let needle = self.needles().iter().find(|it| text.contains(*it))?;
        // Plain text is its own needle.
        if *needle == self.text {
            return Some(Groups::new());
        }
        let regex = self.compiled().ok()?;
        let mut found = regex.create_captures();
        regex.captures(text, &mut found);
        let names = regex.group_info().pattern_names(found.pattern()?);
        let group = |(name, span): (_, Option<regex_automata::Span>)| {
            Option::zip(name, span.map(|it| &text[it.range()]))
        };
        Some(names.zip(found.iter()).filter_map(group).collect())
    }
}
