// SPDX-License-Identifier: MIT OR Apache-2.0

//! Raw evidence: named parts, out of whatever they were sent in.

use bytes::Bytes;

use super::stream::{Stream, PIECE};
use crate::{
    model::{
        identity::{Identity, Tags},
        wrapping::Layer,
    },
    Error, Id, Kind, WordOrder,
};

/// Everything that was read from a machine, a folder or a file. Nothing in it is decoded.
#[derive(Clone, Debug, Default)]
pub struct Capture {
    /// The parts, in the order in which they were added.
    pub parts: Vec<Part>,
    /// What whoever gathered the parts has to say about them.
    pub warnings: Vec<String>,
    /// The names of the files that lay among the parts, and could not be taken.
    pub unread: Vec<String>,
    /// The files and bundles of an archive, by their paths, if [`crate::Intake::takes_many`].
    pub members: Vec<(String, Capture)>,
}

/// One file's worth of evidence.
#[derive(Clone, Debug)]
pub struct Part {
    /// What messages call it: a file's name.
    pub name: String,
    /// How to read it.
    pub kind: Kind,
    /// Its content.
    pub bytes: Bytes,
    /// What it was sent in, outermost first.
    pub layers: Vec<Layer>,
    /// Stands for the content of a log that is too large to hold.
    pub(crate) stream: Option<Stream>,
}

impl Part {
    pub(crate) fn new(name: &str, kind: Kind, bytes: Bytes, layers: Vec<Layer>) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            bytes,
            layers,
            stream: None,
        }
    }

    /// Reads a log that was to be streamed into memory, and returns the warnings.
    pub(crate) fn hold(&mut self) -> Vec<String> {
        let Some(stream) = self.stream.take() else {
            return Vec::new();
        };
        let mut bytes = Vec::new();
        let drained = stream.drain(|piece| bytes.extend_from_slice(piece));
        self.bytes = bytes.into();
        let warnings = drained.unwrap_or_else(|error| vec![error.to_string()]);
        let named = |warning| format!("{}: {warning}", self.name);
        warnings.into_iter().map(named).collect()
    }

    /// Gives `sink` the content in pieces, and returns the warnings of a stream.
    pub(crate) fn for_each_piece(&self, sink: impl FnMut(&[u8])) -> Result<Vec<String>, Error> {
        let Some(stream) = &self.stream else {
            self.bytes.chunks(PIECE).for_each(sink);
            return Ok(Vec::new());
        };
        stream
            .drain(sink)
            .map_err(|error| error.in_part(&self.name))
    }
}

/// The part of a capture that the entries came from.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Origin {
    /// Its name.
    pub part: String,
    /// Its kind.
    pub kind: Kind,
    /// How it was read; `None` for text.
    pub word_order: Option<WordOrder>,
    /// What it was sent in, outermost first.
    pub layers: Vec<Layer>,
    /// How many low bits of each code it has kept: 32, or in a port-80 log perhaps 16 or 8.
    pub code_bits: u32,
}

impl Origin {
    pub(crate) fn of(part: &Part) -> Self {
        Self {
            part: part.name.clone(),
            kind: part.kind,
            word_order: None,
            layers: part.layers.clone(),
            code_bits: u32::BITS,
        }
    }
}

impl Capture {
    /// Adds `bytes` whose kind is known.
    pub fn add_as(&mut self, name: &str, kind: Kind, bytes: Vec<u8>) {
        self.push(Part::new(name, kind, bytes.into(), Vec::new()));
    }

    /// Adds the parts and the warnings of `other`.
    pub fn extend(&mut self, other: Self) {
        other.parts.into_iter().for_each(|part| self.push(part));
        self.warnings.extend(other.warnings);
        self.unread.extend(other.unread);
        self.members.extend(other.members);
    }

    /// Evidence cites a part by its name, so a second one of a name and kind gets a number.
    pub(crate) fn push(&mut self, mut part: Part) {
        let name = part.name.clone();
        for number in 2.. {
            if self.parts_of(part.kind).all(|it| it.name != part.name) {
                break;
            }
            part.name = format!("{name} ({number})");
        }
        self.parts.push(part);
    }

    /// Follows from the evidence alone, whatever its names, order and wrapping. `None` if a log is
    /// to be read as it comes.
    pub fn id(&self) -> Option<Id> {
        let is_own = |part: &&Part| !matches!(part.kind, Kind::Baseline | Kind::Attachment);
        let id = |part: &Part| part.stream.is_none().then(|| Id::of([&part.bytes]));
        let ids: Option<Vec<_>> = self.parts.iter().filter(is_own).map(id).collect();
        let mut ids = ids?;
        ids.sort_unstable();
        Some(Id::of(ids.into_iter().map(Id::to_bytes)))
    }

    /// Adds `tags` to the machine's identity, in place of any with the same keys.
    pub fn tag(&mut self, tags: &Tags) -> Result<(), Error> {
        if tags.is_empty() {
            return Ok(());
        }
        if self.parts_of(Kind::Identity).next().is_none() {
            let blank = Identity::default().to_bytes();
            self.add_as(Identity::PART, Kind::Identity, blank);
        }
        for part in self.parts.iter_mut().filter(|it| it.kind == Kind::Identity) {
            let mut identity = Identity::parse(&part.bytes).map_err(|it| it.in_part(&part.name))?;
            identity.tags.extend(tags.clone());
            part.bytes = identity.to_bytes().into();
        }
        Ok(())
    }

    /// Whether a part shows sleeps or boots without a trace or counters, so that damage to those is
    /// no error.
    pub(crate) fn has_account_of_sleeps(&self) -> bool {
        let is_account = |kind| {
            matches!(
                kind,
                Kind::KernelLog | Kind::Ftrace | Kind::Observation | Kind::BootNotes
            )
        };
        self.parts.iter().any(|part| is_account(part.kind))
    }

    /// The parts of one kind.
    pub fn parts_of(&self, kind: Kind) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(move |part| part.kind == kind)
    }
}
