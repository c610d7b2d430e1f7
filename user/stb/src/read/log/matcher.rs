// SPDX-License-Identifier: MIT OR Apache-2.0

//! Matches a message against the patterns of a sleep and against the rules.

use std::{hash::BuildHasher, rc::Rc, sync::Arc};

use rustc_hash::{FxBuildHasher, FxHashMap};
use twox_hash::XxHash3_128;

use super::{
    facts::{self, Fact},
    reader::PASTE_LINES,
    s2idle, setup, tags,
    watch_lines::{self, WatchMessage},
    Line, LogReader,
};
use crate::{
    knowledge::{
        patterns::{Statement, TABLE},
        template::{self, Fields},
    },
    model::Tag,
    Rule, Rules,
};

/// Enough of any message that matters, and a bound on what one line can make us keep.
const MAX_QUOTED: usize = 300;
/// Most messages recur in every cycle, so the contents of this many bytes of them are remembered.
const MAX_REMEMBERED: usize = 2 << 20;
/// A shorter message counts as this long, for what its content takes.
const MIN_COST: usize = 128;

/// What one message means.
pub(crate) struct Meaning {
    pub text: Arc<str>,
    pub statement: Option<Statement>,
    /// In the order of the rules.
    pub hits: Vec<Arc<Hit>>,
}

impl Meaning {
    pub fn of(message: &str, rules: &Rules) -> Option<Self> {
        let (patterns, rules) = rules.candidates(message);
        if patterns.is_empty() && rules.is_empty() {
            return None;
        }
        let ends = (0..=MAX_QUOTED.min(message.len())).rev();
        let text: Arc<str> = ends.filter_map(|end| message.get(..end)).next()?.into();
        let hit = |(rank, rule): (usize, &Arc<Rule>)| {
            let fields = rule.read(message)?;
            Some(Arc::new(Hit {
                subject_hash: FxBuildHasher.hash_one(template::get(&fields, "subject")) as u32,
                fields,
                rule: rule.clone(),
                rank,
                text: text.clone(),
            }))
        };
        let mut hits: Vec<_> = rules.into_iter().filter_map(hit).collect();
        if hits.iter().any(|it| it.rule.harmless) {
            hits.retain(|it| !it.rule.fallback);
        }
        Some(Self {
            statement: patterns.into_iter().find_map(|it| it.read(message)),
            hits,
            text,
        })
    }

    /// Whether, as the message of `line`, a rule knows it.
    pub fn has_hit(&self, line: &Line) -> bool {
        self.hits
            .iter()
            .any(|hit| hit.applies_to(line) && !hit.rule.fallback)
    }

    /// Whether, as the message of `line`, it tells of a sleep's course.
    pub fn is_event(&self, line: &Line) -> bool {
        let statement = self.statement.as_ref();
        statement.is_some_and(|it| line.from_kernel || it.pattern.program)
    }
}

/// A message that a rule matches.
#[derive(Debug)]
pub(crate) struct Hit {
    pub rule: Arc<Rule>,
    /// The rule's place among the others.
    pub rank: usize,
    pub fields: Fields,
    /// Tells most subjects apart without a look at the fields.
    pub subject_hash: u32,
    pub text: Arc<str>,
}

impl Hit {
    pub fn applies_to(&self, line: &Line) -> bool {
        line.from_kernel || self.rule.programs
    }
}

/// All that is read from the text of one message.
pub(super) struct Content {
    pub meaning: Option<Rc<Meaning>>,
    /// These count only if the kernel wrote it.
    pub setup: Option<Arc<str>>,
    pub of_boot: Option<Box<OfBoot>>,
}

/// What only a few messages in each boot or sleep say.
pub(super) struct OfBoot {
    pub fact: Option<Arc<Fact>>,
    pub tag: Option<(Tag, Option<u32>)>,
    pub watch: Option<WatchMessage>,
}

impl Content {
    #[cold]
    fn of(message: &str, rules: &Rules) -> Self {
        let fact = Fact::of(message).map(Arc::new);
        let (tag, watch) = (tags::tag_and_anchor(message), WatchMessage::of(message));
        let is_of_boot = fact.is_some() || tag.is_some() || watch.is_some();
        Self {
            meaning: Meaning::of(message, rules).map(Rc::new),
            setup: setup::is_wanted(message).then(|| message.into()),
            of_boot: is_of_boot.then(|| Box::new(OfBoot { fact, tag, watch })),
        }
    }
}

pub(crate) struct Matcher<'r> {
    rules: &'r Rules,
    /// By a hash of the message that is too long to be another's. To compare the texts would fetch
    /// each from memory.
    remembered: FxHashMap<u128, Content>,
    remembered_bytes: usize,
}

impl<'r> Matcher<'r> {
    pub fn new(rules: &'r Rules) -> Self {
        Self {
            rules,
            remembered: FxHashMap::default(),
            remembered_bytes: 0,
        }
    }

    /// A reader that wants each line that may mean something.
    pub fn reader(&self) -> LogReader {
        let needles = self.rules.log_needles.get_or_init(|| {
            let patterns = TABLE.needles.iter().map(String::as_str);
            let needles = patterns
                .chain(tags::NEEDLES)
                .chain(watch_lines::NEEDLES)
                .chain(facts::NEEDLES)
                .chain(setup::NEEDLES)
                .chain(s2idle::NEEDLES);
            LogReader::needles(needles.chain(self.rules.needles()))
        });
        LogReader::filtered(needles.clone(), PASTE_LINES)
    }

    pub fn meaning(&mut self, message: &str) -> Option<Rc<Meaning>> {
        self.content(message).meaning.clone()
    }

    #[inline]
    pub(super) fn content(&mut self, message: &str) -> &Content {
        if self.remembered_bytes > MAX_REMEMBERED {
            self.remembered.clear();
            self.remembered_bytes = 0;
        }
        let hash = XxHash3_128::oneshot(message.as_bytes());
        self.remembered.entry(hash).or_insert_with(|| {
            self.remembered_bytes += message.len().max(MIN_COST);
            Content::of(message, self.rules)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One such needle would make a large log take a sixth longer.
    #[test]
    fn no_builtin_needle_is_short_and_begins_with_a_common_byte() {
        let patterns = TABLE.needles.iter().map(String::as_str);
        for needle in patterns.chain(Rules::builtin().needles()) {
            let is_rare = !needle.starts_with(|it: char| it.is_ascii() && it != '|');
            assert!(needle.len() >= 6 || is_rare, "{needle:?}");
        }
    }
}
