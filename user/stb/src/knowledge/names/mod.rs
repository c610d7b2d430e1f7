// SPDX-License-Identifier: MIT OR Apache-2.0

//! What postcodes mean: built-in tables, and a user's own on top of them.
//!
//! ```
//! use stb::names::Names;
//!
//! let names = Names::builtin();
//! let marker = names.lookup(0xC6C0_002A, None);
//! assert_eq!(marker.source, Some("amd_stb"));
//! assert_eq!(marker.to_string(), "marker (number=42)");
//! assert_eq!(names.lookup(0x1234_5678, None).name, None);
//! ```

mod builtin;
mod csv;
mod error;
mod field;
mod header;
mod index;
mod lines;
mod meaning;
mod partial;
mod pattern;
mod reading;
mod rule;
mod table;
mod toml;
mod words;

pub use error::{Cause, TableError};
pub use field::Field;
pub use meaning::Meaning;
pub use pattern::{parse_code, Pattern};
pub use reading::{Reading, Status};
pub use rule::Rule;
pub use table::{parse_table, Format, Table};
pub use words::{Confidence, Generation, Severity};

use std::{collections::BTreeSet, sync::OnceLock};

use index::Index;
use itertools::Itertools;

/// Postcode tables. The built-in ones are not read until the first lookup.
#[derive(Clone, Debug)]
pub struct Names {
    own_tables: Vec<Vec<Rule>>,
    indexed: OnceLock<Indexed>,
}

/// The rules of all tables, ready for lookup.
#[derive(Clone, Debug)]
struct Indexed {
    /// In order of precedence: later tables first, and in each the narrowest rule first.
    rules: Vec<Rule>,
    index: Index,
    /// The upper halves of the known codes, for completing a 16-bit one.
    upper_halves: BTreeSet<u32>,
}

impl Indexed {
    fn new(own_tables: &[Vec<Rule>]) -> Self {
        let mut rules = Vec::new();
        for mut table in own_tables.iter().rev().cloned().chain([builtin::rules()]) {
            // The sort is stable, so the first of two equal rules stays first.
            table.sort_by_key(|rule| (rule.pattern.count(), rule.generations.is_empty()));
            rules.extend(table);
        }
        let index = Index::new(rules.iter().map(|rule| rule.pattern));
        let halves = rules.iter().filter_map(rule::upper_half);
        let upper_halves = halves.filter(|&upper| upper != 0).collect();
        Self {
            rules,
            index,
            upper_halves,
        }
    }
}

impl Names {
    /// The tables that are built into the library.
    pub fn builtin() -> Self {
        Self::with_tables([])
    }

    /// The built-in tables under `tables`, each of which overrides those before it.
    pub fn with_tables(tables: impl IntoIterator<Item = Vec<Rule>>) -> Self {
        Self {
            own_tables: tables.into_iter().collect(),
            indexed: OnceLock::new(),
        }
    }

    /// These, with `table` over the built-in ones and under the user's.
    pub(crate) fn over(&self, table: Vec<Rule>) -> Self {
        Self::with_tables([table].into_iter().chain(self.own_tables.clone()))
    }

    fn indexed(&self) -> &Indexed {
        self.indexed.get_or_init(|| Indexed::new(&self.own_tables))
    }

    /// What `code` means on `soc`. Only the first lookup allocates.
    ///
    /// A rule for some generations only is not used for another, nor for an unknown one.
    pub fn lookup(&self, code: u32, soc: Option<Generation>) -> Meaning<'_> {
        let Indexed { rules, index, .. } = self.indexed();
        // The places of the first rules that give a name, a source and a stage.
        let (mut named, mut sourced, mut staged) = (usize::MAX, usize::MAX, usize::MAX);
        for id in index.matches(code) {
            let rule = &rules[id];
            if !rule.holds_for(soc) {
                continue;
            }
            if rule.name.is_some() {
                named = named.min(id);
            }
            if rule.source.is_some() {
                sourced = sourced.min(id);
            }
            if rule.stage.is_some() {
                staged = staged.min(id);
            }
        }
        let rule = |id: usize| rules.get(id);
        Meaning::new(code, rule(named), rule(sourced), rule(staged))
    }

    /// Every rule that covers `code` on any SoC, in order of precedence.
    pub fn rules_for(&self, code: u32) -> Vec<&Rule> {
        let Indexed { rules, index, .. } = self.indexed();
        index.matches(code).sorted().map(|id| &rules[id]).collect()
    }

    /// Every rule, in order of precedence.
    pub fn rules(&self) -> &[Rule] {
        &self.indexed().rules
    }
}
