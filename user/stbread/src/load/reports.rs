// SPDX-License-Identifier: MIT OR Apache-2.0

//! The reports that a command prints, and its exit status.

use std::{
    collections::{HashMap, HashSet},
    mem::ManuallyDrop,
    process::ExitCode,
};

use anyhow::{bail, Result};
use stb::{fleet, history::Record, Capture, Report};

use super::tree::Node;
use crate::render::{terminal, units};

/// One report, and what a command has kept beside it.
pub struct Member<T = ()> {
    /// No other has the same.
    pub name: String,
    pub report: Report,
    pub kept: T,
    /// Whether its lines and entries are to be had, which those of a bare record or a digest are not.
    pub has_evidence: bool,
    /// For the viewer: the hooks' record of its sleep. It is not redacted.
    pub record: Option<Box<Record>>,
    /// For the viewer: the checksum of the only report's parts, before any redaction.
    pub checksum: Option<u32>,
    /// Where to read it again. A digest's reports have none.
    pub(super) origin: Option<Node>,
}

/// One report or many. Among many, each sleep is in one report only.
pub struct Reports<T = ()> {
    /// A report is large, and the list grows and is sorted.
    #[allow(clippy::vec_box)]
    pub(super) members: Vec<Box<Member<T>>>,
    /// Whether the inputs were more than one machine's, even if only one could be read.
    is_many: bool,
    /// The files that gave no report, and why. It has no parts.
    pub(super) refused: Capture,
    /// Whether a file that was named on the command line is not there.
    pub(super) lacks_input: bool,
    /// How many cycles were left out because another report has them.
    pub repeated_cycles: usize,
}

impl From<Report> for Reports {
    fn from(report: Report) -> Self {
        Self::one(Box::new(Member {
            name: super::title(&[]),
            report,
            kept: (),
            has_evidence: true,
            record: None,
            checksum: None,
            origin: None,
        }))
    }
}

impl<T> Reports<T> {
    pub(super) fn one(member: Box<Member<T>>) -> Self {
        Self {
            members: vec![member],
            is_many: false,
            ..Self::many()
        }
    }

    /// With no members yet.
    pub(super) fn many() -> Self {
        Self {
            members: Vec::new(),
            is_many: true,
            refused: Capture::default(),
            lacks_input: false,
            repeated_cycles: 0,
        }
    }

    pub(super) fn followed_by(mut self, others: Self) -> Self {
        self.members.extend(others.members);
        self.refused.extend(others.refused);
        self.repeated_cycles = self.repeated_cycles.saturating_add(others.repeated_cycles);
        self
    }

    /// Leaves each sleep in one report, and drops the reports that are copies.
    pub(super) fn count_once(&mut self) {
        let mut reports = Vec::from_iter(self.iter_mut());
        let repeats = fleet::count_once(&mut reports);
        let mut is_kept = (0..).map(|place| repeats.copies.binary_search(&place).is_err());
        self.members.retain(|_| is_kept.next() == Some(true));
        self.repeated_cycles = self.repeated_cycles.saturating_add(repeats.cycles);
    }

    /// Gives each member its final `name`, and has its warnings start with that if there are many.
    pub(super) fn name_members(&mut self, name: impl Fn(&Member<T>) -> String) {
        let mut uses = HashMap::new();
        for member in &mut self.members {
            let name = name(member);
            let uses = uses.entry(name.clone()).or_insert(0);
            *uses += 1;
            member.name = if *uses > 1 {
                format!("{name} ({uses})")
            } else {
                name
            };
            let Member { name, report, .. } = &mut **member;
            for text in report.warnings.iter_mut().chain(&mut report.unread) {
                if self.is_many && !text.starts_with(&**name) {
                    *text = format!("{name}: {text}");
                }
            }
        }
    }

    /// The report, if the inputs were one machine's.
    pub fn only(&self) -> Option<&Report> {
        (!self.is_many).then(|| &self.members[0].report)
    }

    /// Each report, with its name if there are many.
    pub fn iter(&self) -> impl Iterator<Item = (Option<&str>, &Report)> + Clone {
        self.members()
            .map(|it| (self.is_many.then_some(&*it.name), &it.report))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Report> {
        self.members.iter_mut().map(|it| &mut it.report)
    }

    pub fn members(&self) -> impl ExactSizeIterator<Item = &Member<T>> + Clone {
        self.members.iter().map(|it| &**it)
    }

    /// The members, and what is known of the files that gave none.
    pub fn into_parts(self) -> (impl Iterator<Item = Member<T>>, Capture) {
        (self.members.into_iter().map(|it| *it), self.refused)
    }

    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        let own = self.members().flat_map(|it| &it.report.warnings);
        self.refused.warnings.iter().chain(own)
    }

    /// The names of the files and parts that could not be read.
    pub fn unread(&self) -> impl Iterator<Item = &String> {
        let own = self.members().flat_map(|it| &it.report.unread);
        self.refused.unread.iter().chain(own)
    }

    /// How many files gave no report, and how many reports lack a part.
    pub fn damaged(&self) -> usize {
        let partly = self.members().filter(|it| !it.report.unread.is_empty());
        self.refused.unread.len() + partly.count()
    }

    /// Prints the warnings. One that many sound reports share is printed once.
    pub fn warn(&self) {
        self.refused.warnings.iter().for_each(terminal::warn);
        let own = self.members().flat_map(|member| {
            let (name, is_sound) = (&member.name, member.report.unread.is_empty());
            member.report.warnings.iter().map(move |text| {
                let shared = text.strip_prefix(name).filter(|_| is_sound);
                (shared.unwrap_or(text), text)
            })
        });
        let (mut counts, mut told) = (HashMap::new(), HashSet::new());
        for (shared, _) in own.clone() {
            *counts.entry(shared).or_insert(0) += 1;
        }
        for (shared, text) in own.filter(|(shared, _)| told.insert(*shared)) {
            match counts[shared] - 1 {
                0 => terminal::warn(text),
                more => terminal::warn(format_args!("{text} (and {more} more like it)")),
            }
        }
        if self.is_many && self.damaged() > 0 {
            let files = units::count(self.damaged(), "file is", "files are");
            terminal::note(format_args!(
                "{files} damaged or no evidence; the rest is read"
            ));
        }
        if self.repeated_cycles > 0 {
            let cycles = units::count(self.repeated_cycles, "cycle", "cycles");
            terminal::note(format_args!(
                "left out: {cycles} that another report holds too"
            ));
        }
    }

    /// Fails if a named input is missing or, if all is `needed`, anything could not be read.
    pub fn ensure_read(&self, needed: bool) -> Result<()> {
        let mut unread = self.unread();
        if let Some(first) = unread.next().filter(|_| needed || self.lacks_input) {
            let more = match unread.count() {
                0 => String::new(),
                count => format!(" and {count} more"),
            };
            bail!("{first}{more} could not be read, so a failed sleep may have been missed");
        }
        Ok(())
    }

    /// The exit status, once the results are printed. `--check` passes only if all could be read.
    pub fn status(self, check: bool) -> Result<ExitCode> {
        // The program ends here, which frees them sooner than dropping them would.
        let all = ManuallyDrop::new(self);
        let has_failed = check && all.members().any(|it| it.report.has_error());
        all.ensure_read(check && !has_failed)?;
        Ok(ExitCode::from(u8::from(has_failed)))
    }
}
