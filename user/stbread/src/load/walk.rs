// SPDX-License-Identifier: MIT OR Apache-2.0

//! Reads each report below some nodes, on all cores.

use std::{path::PathBuf, sync::Mutex};

use anyhow::{bail, ensure, Context, Result};
use indicatif::ProgressBar;
use rayon::prelude::*;
use stb::{
    fleet::digest::Digest, history::Record, redact::Redactor, Capture, Kind, Product, Report,
};

use super::{
    lock, refusal,
    reports::Member,
    tree::{Content, Node},
    Loader,
};
use crate::render::terminal;

/// Turns a whole report into what a command keeps of it.
pub type Keep<'a, T> = &'a (dyn Fn(Report) -> (Report, T) + Sync);

/// What a file or a folder gave.
pub enum Found<T> {
    Report(Box<Member<T>>),
    /// What could not be read, and why. It has no parts.
    Refused(Box<Capture>),
    /// How many cycles a digest has left out, because another of its reports has them.
    Repeated(usize),
}

pub struct Walk<'a, T> {
    pub loader: Loader<'a>,
    /// Each report gets a copy, so that no result depends on the order of the work.
    redactor: Option<Redactor>,
    keep: Keep<'a, T>,
    bar: ProgressBar,
}

impl Loader<'_> {
    /// What a node that is no folder holds.
    pub(super) fn leaf(self, node: &Node) -> Result<Capture> {
        match &node.content {
            Content::File { path, is_named } => self.file(path, &node.name, *is_named),
            Content::Whole { path, prefix } => self.input(path, &node.name, prefix),
            Content::Stored(reader, id) => {
                let mut capture = self.file(&reader.store.bundle_path(*id), &node.name, false)?;
                reader.add_for_id(&mut capture, *id);
                Ok(capture)
            }
            Content::Held(capture) => Ok((**capture).clone()),
            Content::Refused(error) => Err((**error).clone().into()),
            Content::Folder(_) | Content::Record(..) => bail!("{}: this is no evidence", node.name),
        }
    }
}

impl<'a, T: Send> Walk<'a, T> {
    pub fn new(loader: Loader<'a>, keep: Keep<'a, T>) -> Self {
        Self {
            loader: Loader {
                takes_many: true,
                ..loader
            },
            redactor: loader.redactor.map(|it| lock(it).for_another_report()),
            keep,
            bar: ProgressBar::hidden(),
        }
    }

    /// In the order of `nodes`, whichever is done first.
    pub fn all(mut self, nodes: &[Node]) -> Vec<Found<T>> {
        self.loader = self.loader.identifying();
        self.bar = terminal::progress(nodes.iter().flat_map(Node::leaves).count(), "read");
        self.each(nodes)
    }

    fn each(&self, nodes: &[Node]) -> Vec<Found<T>> {
        nodes
            .par_iter()
            .flat_map_iter(|it| self.visit(it))
            .collect()
    }

    fn visit(&self, node: &Node) -> Vec<Found<T>> {
        let one = |member| vec![Found::Report(member)];
        let found = match &node.content {
            Content::Folder(nodes) => {
                // A report is named after its bundle, or after the innermost folder that holds it.
                let is_wrapper =
                    matches!(&nodes[..], [only] if only.is_bundle() || only.is_folder());
                match (!is_wrapper)
                    .then(|| self.loader.gather(nodes, true))
                    .flatten()
                {
                    Some(capture) => self.member(capture, node.clone(), &[]).map(one),
                    None => return self.each(nodes),
                }
            }
            Content::Record(..) => self.one_report(node).map(one),
            _ => self.file(node),
        };
        self.bar.inc(node.leaves().count() as u64);
        found.unwrap_or_else(|error| {
            let (mut refused, mut error) = (Capture::default(), refusal(error));
            if !error.to_string().contains(&node.name) {
                error = stb::Error::Io(format!("{}: {error}", node.name));
            }
            refused.refuse(&node.name, &error);
            vec![Found::Refused(refused.into())]
        })
    }

    /// A file is one report, unless it is a digest or an archive.
    fn file(&self, node: &Node) -> Result<Vec<Found<T>>> {
        let mut capture = self.loader.leaf(node)?;
        if let Some(part) = capture.parts_of(Kind::Digest).next() {
            let found = match Product::of(&part.bytes) {
                Some(Product::Digest) => self.digest(&part.bytes),
                _ => self.sent_record(&node.name, &part.bytes),
            };
            return found.context(node.name.clone());
        }
        if !capture.parts.is_empty() {
            return Ok(vec![Found::Report(self.member(
                capture,
                node.clone(),
                &[],
            )?)]);
        }
        let members = std::mem::take(&mut capture.members);
        let archive = Node::folder(&node.name, Node::of_members(members, &node.name, 0));
        self.bar.inc_length(archive.leaves().count() as u64);
        let mut found = self.visit(&archive);
        found.push(Found::Refused(capture.into()));
        Ok(found)
    }

    fn digest(&self, bytes: &[u8]) -> Result<Vec<Found<T>>> {
        let digest = Digest::parse(bytes, self.loader.reading.unwrapping().max_size)?;
        ensure!(
            digest.is_redacted || self.redactor.is_none(),
            "this digest was made with --no-redact, and cannot be redacted now; give that flag again"
        );
        let refused = Capture {
            unread: digest.unread,
            warnings: digest.warnings,
            ..Capture::default()
        };
        let reports = digest.reports.into_iter();
        let reports = reports.map(|(name, report)| Found::Report(self.kept(name, report, None)));
        let left_out = [
            Found::Refused(refused.into()),
            Found::Repeated(digest.repeated_cycles),
        ];
        Ok(reports.chain(left_out).collect())
    }

    /// A record that is no longer in its store, or whose store is packed.
    fn sent_record(&self, name: &str, bytes: &[u8]) -> Result<Vec<Found<T>>> {
        let record = Record::parse(bytes)?;
        let report = self.redacted(record.clone())?.report();
        let mut member = self.kept(name.to_owned(), report, None);
        member.record = self.loader.keeps_records.then(|| record.into());
        Ok(vec![Found::Report(member)])
    }

    /// For a node that is known to be one report.
    pub fn one_report(&self, node: &Node) -> Result<Box<Member<T>>> {
        if let Content::Record(reader, id) = &node.content {
            let mut report = self.redacted(reader.store.record(*id)?)?.report();
            report.machine = Some(reader.machine);
            return Ok(self.kept(node.name.clone(), report, Some(node.clone())));
        }
        let capture = match &node.content {
            Content::Folder(nodes) => self
                .loader
                .gather(nodes, false)
                .context("its files have changed")?,
            _ => self.loader.leaf(node)?,
        };
        self.member(capture, node.clone(), &[])
    }

    fn redacted(&self, record: Record) -> Result<Record> {
        let Some(redactor) = &self.redactor else {
            return Ok(record);
        };
        let mut capture = Capture::default();
        capture.add_as("record", Kind::Attachment, record.to_bytes());
        redactor.for_another_report().capture(&mut capture);
        let mut redacted = Record::parse(&capture.parts[0].bytes)?;
        redacted.identity.tags = record.identity.tags;
        Ok(redacted)
    }

    /// Fails if a part that cannot be read is one of the `named` files.
    pub fn member(
        &self,
        capture: Capture,
        origin: Node,
        named: &[PathBuf],
    ) -> Result<Box<Member<T>>> {
        let own = self
            .redactor
            .as_ref()
            .map(|it| Mutex::new(it.for_another_report()));
        let sent = self.loader.keeps_records.then(|| record_in(&capture));
        let mut report = self
            .loader
            .redacting(own.as_ref())
            .analyse(capture, named)?;
        if let Content::Stored(reader, id) = &origin.content {
            report.machine = Some(reader.machine);
            report.id = reader
                .store
                .record(*id)
                .map_or(report.id, |it| Some(it.report_id()));
        }
        let mut name = origin.name.clone();
        if let Some((own, shared)) = own.as_ref().zip(self.loader.redactor) {
            // The report's own lines may have given away a name that its file has too.
            name = lock(own).text(&name);
            lock(shared).add_counts(&lock(own));
        }
        let mut member = self.kept(name, report, Some(origin));
        member.record = member.record.or(sent.flatten());
        Ok(member)
    }

    fn kept(&self, name: String, report: Report, origin: Option<Node>) -> Box<Member<T>> {
        let (report, kept) = (self.keep)(report);
        let record = match origin.as_ref().map(|it| &it.content) {
            Some(Content::Stored(reader, id) | Content::Record(reader, id))
                if self.loader.keeps_records =>
            {
                reader.store.record(*id).ok()
            }
            _ => None,
        };
        Box::new(Member {
            record: record.map(Box::new),
            name,
            report,
            kept,
            origin,
        })
    }
}

/// The record that `history --bundle` has put into a bundle.
fn record_in(capture: &Capture) -> Option<Box<Record>> {
    let mut attachments = capture.parts_of(Kind::Attachment);
    let part = attachments.find(|it| it.name.ends_with(Record::PART))?;
    Record::parse(&part.bytes).ok().map(Box::new)
}
