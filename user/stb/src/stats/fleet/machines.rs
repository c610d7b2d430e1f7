// SPDX-License-Identifier: MIT OR Apache-2.0

//! Tells one machine's files from many machines' reports.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::{
    model::{identity::Identity, Cycle, JoinedBy},
    paste::Layer,
    Capture, Kind, Part, Report,
};

/// No machine gives more logs, or more ftraces.
const MAX_TEXTS: usize = 5;

/// How the files of a capture were given. The further apart, the more must show that they are one
/// machine's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    /// The user says that they are one machine's.
    Together,
    /// In a single file. A bundle that was made of named files counts as those.
    OneFile,
    /// Named one by one.
    Named,
    /// In one folder, or below it.
    OneFolder,
    /// In folders side by side that each tell of sleeps, as in a lab.
    SeveralFolders,
}

/// What the report on a capture must show, for its files to be one machine's.
#[derive(Debug, Default)]
pub struct Proof {
    /// The parts that must all tell of one and the same sleep.
    parts: HashSet<String>,
    needs_trace: bool,
    needs_same_versions: bool,
    /// The ways of joining them that prove too little.
    doubted: &'static [JoinedBy],
}

impl Arrangement {
    /// Whether `capture` holds no more than one machine would give.
    pub fn allows(self, capture: &Capture) -> bool {
        let count = |kind| capture.parts_of(kind).count();
        match self {
            Self::Together => return true,
            Self::OneFile => return count_traces(capture) <= 1 || !is_of_named_files(capture),
            Self::Named => return count_traces(capture) <= 1,
            Self::OneFolder | Self::SeveralFolders => {}
        }
        let tables = capture.parts_of(Kind::AcpiTable).map(|it| &it.bytes);
        let dsdts = HashSet::<_>::from_iter(tables.filter(|it| it.starts_with(b"DSDT")));
        let single = [Kind::PreviousBoot, Kind::Identity, Kind::Description];
        count_traces(capture) <= 1
            && dsdts.len() <= 1
            && single.into_iter().all(|kind| count(kind) <= 1)
            && logs(capture).filter(|it| !it.is_pstore()).count() <= MAX_TEXTS
            && count(Kind::Ftrace) <= MAX_TEXTS
            && count(Kind::PmcStats) <= 3
    }

    /// `None` if nothing could show that the files of `capture` are one machine's.
    pub fn proof(self, capture: &Capture) -> Option<Proof> {
        let mut proof = Proof::default();
        let (ftraces, name) = (capture.parts_of(Kind::Ftrace), |it: &Part| it.name.clone());
        match self {
            Self::Together => {}
            Self::OneFile => {
                proof.needs_same_versions = are_bare_logs(capture) && is_of_named_files(capture);
            }
            Self::Named => proof.needs_same_versions = are_bare_logs(capture),
            Self::OneFolder => {
                proof.needs_same_versions = are_bare_logs(capture);
                if has_spare_logs(capture) {
                    let loose = logs(capture).filter(|it| !it.layers.contains(&Layer::Bundle));
                    proof.parts.extend(loose.map(name));
                }
                if capture.parts_of(Kind::Ftrace).nth(1).is_some() {
                    proof.parts.extend(ftraces.map(name));
                }
            }
            // Each folder of a lab is a machine, and may have a log much like the next one's.
            // Copies count once anyway, but one machine's `dmesg` and journal must be joined.
            Self::SeveralFolders => {
                proof.doubted = match logs(capture).count() {
                    0 | 1 => &[JoinedBy::Order],
                    2 => &[JoinedBy::Order, JoinedBy::Clock],
                    _ => return None,
                };
                proof.parts.extend(logs(capture).chain(ftraces).map(name));
                proof.needs_trace = count_traces(capture) > 0;
                proof.needs_same_versions = true;
            }
        }
        self.allows(capture).then_some(proof)
    }
}

impl Proof {
    /// Whether the files are many reports unless they share a sleep.
    pub fn needs_shared_sleep(&self) -> bool {
        !self.parts.is_empty()
    }

    /// Whether `report` shows it.
    pub fn is_in(&self, report: &Report) -> bool {
        (!self.needs_shared_sleep() || report.cycles.iter().any(|it| self.is_shared(it)))
            && !(self.needs_same_versions && report.has_logs_of_other_versions())
    }

    fn is_shared(&self, cycle: &Cycle) -> bool {
        let is_sure = |by: Option<_>| by.is_none_or(|it| !self.doubted.contains(&it));
        let sources = cycle.sources.iter().filter(|it| is_sure(it.joined_by));
        let named = HashSet::<_>::from_iter(sources.map(|it| &*it.part));
        let has_trace = cycle.first_index.is_some();
        // Two ftraces of one machine have the very same stamps.
        let ftraces = cycle.accounts().filter(|it| it.0.kind == Kind::Ftrace);
        let timings = Vec::from_iter(ftraces.map(|it| it.1.timing));
        let mut pairs = timings.iter().zip(timings.iter().skip(1));
        self.parts.iter().all(|part| named.contains(&**part))
            && (has_trace || !self.needs_trace)
            && named.len() + usize::from(has_trace) > 1
            && pairs.all(|(a, b)| a.start == b.start || a.end == b.end)
    }
}

impl Capture {
    /// Moves the files that a bundle was made of to [`Self::members`], each with the bundle's tags.
    pub fn take_apart(&mut self) {
        let parts = std::mem::take(&mut self.parts).into_iter();
        let (asides, evidence): (Vec<_>, Vec<_>) = parts.partition(is_aside);
        let mut files = IndexMap::<_, Self>::new();
        for mut part in evidence {
            part.layers.clear();
            files.entry(part.name.clone()).or_default().push(part);
        }
        for file in files.values_mut() {
            let tags = asides.iter().filter(|it| it.kind == Kind::Identity);
            tags.for_each(|it| file.add_as(&it.name, it.kind, it.bytes.to_vec()));
        }
        self.members.extend(files);
    }
}

/// The first file of each log.
fn logs(capture: &Capture) -> impl Iterator<Item = &Part> {
    capture.logs().into_iter().map(|files| files[0])
}

fn count_traces(capture: &Capture) -> usize {
    let count = |kind| capture.parts_of(kind).count();
    count(Kind::Snapshot).max(count(Kind::Dump))
}

/// One machine gives a log. With a trace, it gives `dmesg` and the journal; with a dead boot, that
/// boot's logs too. A bundle needs no log beside it.
fn has_spare_logs(capture: &Capture) -> bool {
    let dead = capture.parts_of(Kind::PreviousBoot).count();
    let logs = Vec::from_iter(logs(capture).filter(|it| !it.is_pstore()));
    let has_loose = logs.iter().any(|it| !it.layers.contains(&Layer::Bundle));
    logs.len() > 1 + count_traces(capture) + 3 * dead || (has_loose && capture.is_from_bundle())
}

/// Whether it is an attachment, or holds only tags.
fn is_aside(part: &Part) -> bool {
    let is_tags = || Identity::parse(&part.bytes).is_ok_and(|it| it.is_only_tags());
    part.kind == Kind::Attachment || (part.kind == Kind::Identity && is_tags())
}

fn are_bare_logs(capture: &Capture) -> bool {
    let is_log = |part: &Part| part.kind == Kind::KernelLog && !part.is_pstore();
    capture.parts_of(Kind::KernelLog).nth(1).is_some()
        && capture.parts.iter().all(|it| is_log(it) || is_aside(it))
}

/// Whether it is a bundle that was made neither on its machine nor of a sosreport. A sosreport
/// names its journals after their commands.
fn is_of_named_files(capture: &Capture) -> bool {
    let is_of_sosreport = |part: &Part| part.name.contains("journalctl_--");
    capture.is_from_bundle()
        && capture.parts_of(Kind::Identity).all(is_aside)
        && !capture.parts.iter().any(is_of_sosreport)
}
