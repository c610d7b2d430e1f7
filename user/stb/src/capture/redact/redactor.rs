// SPDX-License-Identifier: MIT OR Apache-2.0

//! What redaction remembers from one line and one part to the next.

use super::{
    aliases::{self, Aliases, Detail},
    found::Found,
    names::Names,
    recent::Recent,
};
use crate::{
    read::log::{Line, Meaning},
    Rules,
};

/// Redacts the parts of one report, and whatever else goes with them.
pub struct Redactor {
    rules: Rules,
    pub(super) names: Names,
    pub(super) aliases: Aliases,
    /// What a search found, and how much was known of names then. That is `None` in the first pass.
    pub(super) searches: Recent<(Option<usize>, Vec<Found>)>,
    /// Whether a message is evidence from a program, and from the kernel.
    evidence: Recent<[bool; 2]>,
    pub(super) blanked_lines: u64,
    /// In the first pass, nothing is written.
    pub(super) is_learning: bool,
    pub(super) announced: Announced,
    /// The boot id of the journal's last record in this part.
    pub(super) last_boot_id: Option<serde_json::Value>,
}

/// What one of the kernel's messages says that the next will be.
#[derive(Clone, Copy, Default)]
pub(super) enum Announced {
    #[default]
    Nothing,
    /// One of the arguments or variables that init gets from the command line.
    InitParameter,
    /// The name of a device, or of the computer at the other end of the cable.
    ThunderboltName,
}

impl Redactor {
    /// A line that one of the `rules` matches is evidence whoever wrote it, and still matches
    /// afterwards. So is each message that marks a step of a sleep.
    pub fn new(rules: &Rules) -> Self {
        Self {
            rules: rules.clone(),
            names: Names::default(),
            aliases: Aliases::default(),
            searches: Recent::default(),
            evidence: Recent::default(),
            blanked_lines: 0,
            is_learning: false,
            announced: Announced::Nothing,
            last_boot_id: None,
        }
    }

    /// One for another report, which knows the names that this one knows now.
    pub fn for_another_report(&self) -> Self {
        Self {
            names: self.names.clone(),
            ..Self::new(&self.rules)
        }
    }

    /// Counts what `other` has taken out as this one's work too.
    pub fn add_counts(&mut self, other: &Self) {
        self.blanked_lines += other.blanked_lines;
        for (detail, count) in other.counts() {
            *self.aliases.counts.entry(detail).or_default() += count;
        }
    }

    /// Adds a detail that is known from elsewhere, such as this machine's name.
    pub fn add(&mut self, detail: Detail, value: &str) {
        self.names.add(detail, value);
    }

    /// How many different details of each kind have been replaced.
    pub fn counts(&self) -> impl Iterator<Item = (Detail, usize)> + '_ {
        self.aliases.counts.clone().into_iter()
    }

    /// How many lines were no evidence, and have been blanked.
    pub fn blanked_lines(&self) -> u64 {
        self.blanked_lines
    }

    pub(super) fn is_evidence(&mut self, line: &Line) -> bool {
        // The first pass learns the same from a line, whether it is kept or not.
        if self.is_learning {
            return false;
        }
        let known = self.evidence.get(line.message).copied();
        let by_sender = known.unwrap_or_else(|| {
            let meaning = Meaning::of(line.message, &self.rules);
            let by_sender = [false, true].map(|from_kernel| {
                let line = Line {
                    from_kernel,
                    ..*line
                };
                meaning
                    .iter()
                    .any(|it| it.is_event(&line) || it.has_hit(&line))
            });
            self.evidence.insert(line.message, by_sender);
            by_sender
        });
        by_sender[usize::from(line.from_kernel)]
    }

    pub(super) fn alias<'a>(&'a mut self, detail: Detail, value: &'a str) -> &'a str {
        if self.is_learning || aliases::is_alias(value) {
            self.aliases.reserve(value);
            return value;
        }
        self.aliases.of(detail, value)
    }
}
