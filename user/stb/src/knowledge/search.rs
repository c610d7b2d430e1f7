// SPDX-License-Identifier: MIT OR Apache-2.0

//! Finds, in one search, the patterns and the rules that a message may match.

use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::{
    patterns::{Pattern, TABLE},
    Rule,
};

#[derive(Debug)]
pub(super) struct Search {
    needles: AhoCorasick,
    /// The pattern or rule that each needle belongs to. The patterns are numbered first, and then the rules.
    owners: Vec<usize>,
    /// Those that have no needle, and so are tried on every message.
    always: Vec<usize>,
}

impl Search {
    pub fn new(rules: &[Arc<Rule>]) -> Self {
        let patterns = TABLE.message.iter().map(|it| it.expression.needles());
        let patterns = patterns.map(|it| it.iter().map(String::as_str).collect());
        let rules = rules.iter().map(|rule| rule.needles().collect());
        let all = patterns.chain(rules).enumerate();
        let all = all.flat_map(|(owner, needles): (_, Vec<_>)| {
            needles.into_iter().map(move |needle| (owner, needle))
        });
        let (always, searched): (Vec<_>, Vec<_>) = all.partition(|(_, needle)| needle.is_empty());
        let needles = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .build(searched.iter().map(|(_, needle)| needle));
        Self {
            needles: needles.expect("a file of rules is far smaller than the automaton's limit"),
            owners: searched.iter().map(|&(owner, _)| owner).collect(),
            always: always.iter().map(|&(owner, _)| owner).collect(),
        }
    }

    /// The patterns, and the places of the rules, each in order.
    pub fn candidates(&self, message: &str) -> (Vec<&'static Pattern>, Vec<usize>) {
        let found = self.needles.find_overlapping_iter(message);
        let mut owners: Vec<_> = found.map(|it| self.owners[it.pattern()]).collect();
        owners.extend(&self.always);
        owners.sort_unstable();
        owners.dedup();
        let patterns = owners.iter().filter_map(|&at| TABLE.message.get(at));
        let rules = owners
            .iter()
            .filter_map(|at| at.checked_sub(TABLE.message.len()));
        (patterns.collect(), rules.collect())
    }
}
