// SPDX-License-Identifier: MIT OR Apache-2.0

//! From inputs to one report or many. What is not one machine's is opened, and each thing in it is
//! tried in the same way, on all cores.

use std::{
    path::{Path, PathBuf},
    sync::Mutex,
};

use anyhow::{bail, ensure, Context, Result};
use indicatif::ProgressBar;
use rayon::prelude::*;
use stb::{
    fleet::{digest::Digest, Arrangement},
    history::Record,
    redact::Redactor,
    Capture, Kind, Report,
};

use super::{
    checksum, ensure_parts,
    files::refusal,
    lock,
    reports::{Member, Reports},
    title,
    tree::{Content, Node},
    Loader, Need,
};
use crate::render::terminal;

/// More files than this are named by a pattern, and count as a folder.
const MAX_NAMED: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Grouping {
    /// By the files' [`Arrangement`].
    AsItSeems,
    /// Each file, and each entry of a folder.
    Each,
    /// As one machine's, unless there are several bundles.
    Together,
}

/// Turns a whole report into what a command keeps of it. The flag is set if it is the only one.
pub type Keep<'a, T> = &'a (dyn Fn(Report, bool) -> (Report, T) + Sync);

/// What a node turns out to be.
enum Opened<T> {
    One(Box<Member<T>>),
    /// The nodes in it, and what lay among them and could not be read.
    Several(Vec<Node>, Capture),
    Digest(Digest),
}

struct Walk<'a, T> {
    loader: Loader<'a>,
    /// Each report gets a copy, so that no result depends on the order of the work.
    redactor: Option<Redactor>,
    keep: Keep<'a, T>,
    grouping: Grouping,
    /// The command's inputs, if it opens them as a whole and not something in them.
    inputs: Option<&'a [PathBuf]>,
    bar: ProgressBar,
}

impl Loader<'_> {
    /// The reports on `inputs`, or without any on this machine. It prints their warnings.
    pub fn reports<T: Send>(
        self,
        inputs: &[PathBuf],
        grouping: Grouping,
        keep: Keep<T>,
    ) -> Result<Reports<T>> {
        self.reading.check_inputs(inputs)?;
        let whole = Walk::new(self, keep, grouping, Some(inputs));
        let mut reports = match whole.open(&whole.root(inputs)?)? {
            Opened::One(member) => Reports::one(member),
            opened => Walk::new(self, keep, Grouping::AsItSeems, None).many(opened, inputs)?,
        };
        reports.name_members(|member| self.redacted_name(member));
        reports.warn();
        Ok(reports)
    }

    /// Reads a member again, with every cycle that it holds, for what `keep` leaves of it.
    pub fn reopen<T, U: Send>(self, member: &Member<T>, keep: Keep<U>) -> Result<Member<U>> {
        let name = &member.name;
        let Some(origin) = &member.origin else {
            bail!("{name}: a digest holds no lines or entries; give the report itself");
        };
        let walk = Walk::new(self, keep, Grouping::Together, None);
        match walk.open(origin).context(name.clone())? {
            Opened::One(member) => Ok(*member),
            _ => bail!("{name}: its files have changed"),
        }
    }

    /// Folders get their aliases in the order of the calls.
    pub fn redacted_name<T>(self, member: &Member<T>) -> String {
        let content = member.origin.as_ref().map(|it| &it.content);
        // The viewer does not show the name of an only report.
        let redactor = self.redactor.filter(|_| member.checksum.is_none());
        match (redactor.map(lock), content) {
            (Some(mut redactor), Some(Content::Folder(_) | Content::Whole { .. })) => {
                redactor.folder_name(&member.name)
            }
            (Some(mut redactor), _) => redactor.file_name(&member.name),
            (None, _) => member.name.clone(),
        }
    }
}

impl<'a, T: Send> Walk<'a, T> {
    fn new(
        mut loader: Loader<'a>,
        keep: Keep<'a, T>,
        grouping: Grouping,
        inputs: Option<&'a [PathBuf]>,
    ) -> Self {
        loader.takes_many = true;
        loader.identifies |= inputs.is_none();
        if loader.is_for_viewer && inputs.is_none() {
            loader.need = Need::Results;
        }
        Self {
            loader,
            redactor: loader.redactor.map(|it| lock(it).for_another_report()),
            keep,
            grouping,
            inputs,
            bar: ProgressBar::hidden(),
        }
    }

    /// All the `inputs` as one node.
    fn root(&self, inputs: &[PathBuf]) -> Result<Node> {
        // A pipe can be read once, and files that turn out to be several machines' are read again.
        let mut loader = self.loader;
        if inputs.len() > 1 && self.grouping == Grouping::AsItSeems && loader.need == Need::Results
        {
            loader.need = Need::Ids;
        }
        let node = |path: &PathBuf| -> Result<_> {
            let name = path.display().to_string();
            Ok(if is_stream(path) {
                Node::held(&name, loader.input(path, &name, "")?)
            } else {
                // The files of a lone folder are named without it.
                Node::of_input(path, if inputs.len() > 1 { &name } else { "" })
            })
        };
        let mut nodes: Vec<_> = Result::from_iter(inputs.iter().map(node))?;
        match nodes.len() {
            0 => return Ok(Node::held(&title(inputs), self.loader.this_machine()?)),
            1 => return Ok(nodes.remove(0)),
            _ if self.grouping == Grouping::Each => {
                nodes = nodes.iter().flat_map(Node::entries).cloned().collect();
            }
            _ => {}
        }
        Ok(Node::folder(&title(inputs), nodes))
    }

    fn open(&self, node: &Node) -> Result<Opened<T>> {
        let mut capture = match &node.content {
            Content::Folder(_) => return self.open_folder(node, Capture::default()),
            Content::Whole { .. } if self.grouping == Grouping::Each => {
                return self.open_folder(node, Capture::default());
            }
            Content::Record(reader, id) => return self.record(reader.store.record(*id)?, node),
            _ => self.loader.leaf(node)?,
        };
        let named = || node.name.clone();
        let prefix = self.inputs.map_or(&*node.name, |_| "");
        if !capture.members.is_empty() {
            let archive = Node::folder(&node.name, Node::of_members(&mut capture, prefix));
            return match self.inputs {
                Some(_) => self.open_folder(&archive, capture),
                None => Ok(Opened::Several(vec![archive], capture)),
            };
        } else if self.inputs.is_some() {
            ensure_parts(&capture)?;
        } else if capture.parts.is_empty() {
            return Ok(Opened::Several(Vec::new(), capture));
        }
        if self.grouping == Grouping::Each {
            let file = Node::held(&node.name, capture);
            return Ok(Opened::Several(vec![file], Capture::default()));
        } else if let Some(part) = capture.parts_of(Kind::Digest).next() {
            return self.digest(&part.bytes).with_context(named);
        } else if let Some(part) = capture.parts_of(Kind::Record).next() {
            return self.record(Record::parse(&part.bytes).with_context(named)?, node);
        }
        let arrangement = match self.grouping {
            Grouping::Together => Arrangement::Together,
            _ => Arrangement::OneFile,
        };
        if let Some(member) = self.member(capture, arrangement, node)? {
            return Ok(Opened::One(member));
        }
        let mut bundle = self.loader.leaf(node)?;
        bundle.take_apart();
        let files = Node::of_members(&mut bundle, prefix);
        Ok(Opened::Several(files, bundle))
    }

    /// `refused` tells of what lay in it and could not be read.
    fn open_folder(&self, folder: &Node, refused: Capture) -> Result<Opened<T>> {
        let are_named = self.inputs.is_some_and(|inputs| {
            (2..=MAX_NAMED).contains(&inputs.len()) && !inputs.iter().any(|it| it.is_dir())
        });
        let gathered = match self.grouping {
            Grouping::Each => None,
            Grouping::Together => self.loader.gather(folder, Arrangement::Together),
            Grouping::AsItSeems if are_named => self.loader.gather(folder, Arrangement::Named),
            Grouping::AsItSeems => self.loader.gather(folder, Arrangement::OneFolder),
        };
        if let Some((mut capture, arrangement)) = gathered {
            capture.extend(refused.clone());
            if let Some(member) = self.member(capture, arrangement, folder)? {
                return Ok(Opened::One(member));
            }
        }
        Ok(Opened::Several(folder.entries().into(), refused))
    }

    fn digest(&self, bytes: &[u8]) -> Result<Opened<T>> {
        let digest = Digest::parse(bytes, self.loader.reading.unwrapping().max_size)?;
        ensure!(
            digest.is_redacted || self.redactor.is_none(),
            "this digest was made with --no-redact, and cannot be redacted now; give that flag again"
        );
        Ok(Opened::Digest(digest))
    }

    /// For a store's record that has no bundle.
    fn record(&self, record: Record, origin: &Node) -> Result<Opened<T>> {
        let mut report = match &self.redactor {
            Some(redactor) => redacted(&record, redactor.for_another_report())?.report(),
            None => record.report(),
        };
        report.machine = origin.store().map(|it| it.machine);
        let member = self.kept(origin.name.clone(), report, Some(origin), Some(record));
        Ok(Opened::One(member))
    }

    /// `None` if `capture` is not one machine's.
    fn member(
        &self,
        capture: Capture,
        arrangement: Arrangement,
        origin: &Node,
    ) -> Result<Option<Box<Member<T>>>> {
        let record = match &origin.content {
            Content::Stored(reader, id) => reader.store.record(*id).ok(),
            _ if self.loader.is_for_viewer => record_in(&capture),
            _ => None,
        };
        let is_viewed_alone = self.loader.is_for_viewer && self.inputs.is_some();
        let parts = capture.parts.iter().map(|it| &*it.bytes);
        let checksum = is_viewed_alone.then(|| checksum(parts));
        let own = self.redactor.as_ref().map(Redactor::for_another_report);
        let (own, named) = (own.map(Mutex::new), self.inputs.unwrap_or_default());
        let loader = self.loader.redacting(own.as_ref());
        let Some(mut report) = loader.analyse_as(arrangement, capture, named)? else {
            return Ok(None);
        };
        if let Some(reader) = origin.store() {
            report.machine = Some(reader.machine);
            report.id = record.as_ref().map(Record::report_id).or(report.id);
        }
        let mut name = origin.name.clone();
        if let Some((own, shared)) = own.as_ref().zip(self.loader.redactor) {
            let (mut own, mut shared) = (lock(own), lock(shared));
            // The report's own lines may have given away a name that its file has too.
            if !is_viewed_alone {
                name = own.text(&name);
            }
            match self.inputs {
                // What is written beside the only report needs the same aliases.
                Some(_) => std::mem::swap(&mut *shared, &mut *own),
                None => shared.add_counts(&own),
            }
        }
        let mut member = self.kept(name, report, Some(origin), record);
        member.checksum = checksum;
        Ok(Some(member))
    }

    fn kept(
        &self,
        name: String,
        report: Report,
        origin: Option<&Node>,
        record: Option<Record>,
    ) -> Box<Member<T>> {
        let has_evidence = !report.lacks_evidence;
        let (report, kept) = (self.keep)(report, self.inputs.is_some());
        Box::new(Member {
            name,
            report,
            kept,
            has_evidence,
            record: record.filter(|_| self.loader.is_for_viewer).map(Box::new),
            checksum: None,
            origin: origin.cloned(),
        })
    }

    /// `opened` is all the `inputs`.
    fn many(mut self, opened: Opened<T>, inputs: &[PathBuf]) -> Result<Reports<T>> {
        if let Opened::Several(nodes, _) = &opened {
            self.bar = terminal::progress(nodes.iter().flat_map(Node::leaves).count(), "read");
        }
        let mut all = self.finish(opened);
        if all.members.is_empty() {
            let why = String::from_iter(all.warnings().flat_map(|it| ["\n", it]));
            bail!("{}: nothing here can be read{why}", title(inputs));
        }
        self.loader.redact(&mut all.refused);
        self.loader.redact_names(&mut all.refused.unread);
        all.lacks_input = inputs.iter().any(|it| !is_stream(it) && !it.exists());
        all.count_once();
        Ok(all)
    }

    /// In the order of the nodes, whichever is done first.
    fn finish(&self, opened: Opened<T>) -> Reports<T> {
        let mut all = Reports::many();
        match opened {
            Opened::One(member) => all.members.push(member),
            Opened::Several(nodes, refused) => {
                all.refused = refused;
                let each = nodes.into_par_iter().map(|it| self.visit(&it));
                all = all.followed_by(each.reduce(Reports::many, Reports::followed_by));
            }
            Opened::Digest(digest) => {
                let member = |(name, report)| self.kept(name, report, None, None);
                all.members.extend(digest.reports.into_iter().map(member));
                (all.refused.unread, all.refused.warnings) = (digest.unread, digest.warnings);
                all.repeated_cycles = digest.repeated_cycles;
            }
        }
        all
    }

    fn visit(&self, node: &Node) -> Reports<T> {
        let node = node.innermost();
        let opened = self.open(node).unwrap_or_else(|error| {
            let (mut refused, mut error) = (Capture::default(), refusal(error));
            if !error.to_string().contains(&node.name) {
                error = stb::Error::Io(format!("{}: {error}", node.name));
            }
            refused.refuse(&node.name, &error);
            Opened::Several(Vec::new(), refused)
        });
        let files = node.leaves().count();
        let files_left = match &opened {
            Opened::Several(nodes, _) => nodes.iter().flat_map(Node::leaves).count(),
            _ => 0,
        };
        match files.checked_sub(files_left) {
            Some(done) => self.bar.inc(done as u64),
            None => self.bar.inc_length((files_left - files) as u64),
        }
        self.finish(opened)
    }
}

/// Whether it can be read only once.
fn is_stream(path: &Path) -> bool {
    let is_special = |about: std::fs::Metadata| !about.is_file() && !about.is_dir();
    path.as_os_str() == "-" || path.metadata().is_ok_and(is_special)
}

fn redacted(record: &Record, mut redactor: Redactor) -> Result<Record> {
    let mut capture = Capture::default();
    capture.add_as("record", Kind::Attachment, record.to_bytes());
    redactor.capture(&mut capture);
    let mut redacted = Record::parse(&capture.parts[0].bytes)?;
    redacted.identity.tags.clone_from(&record.identity.tags);
    Ok(redacted)
}

/// The record that `history --bundle` has put into a bundle.
fn record_in(capture: &Capture) -> Option<Record> {
    let mut attachments = capture.parts_of(Kind::Attachment);
    let part = attachments.find(|it| it.name.ends_with(Record::PART))?;
    Record::parse(&part.bytes).ok()
}
