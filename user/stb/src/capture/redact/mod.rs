// SPDX-License-Identifier: MIT OR Apache-2.0

//! Keeps what is evidence of a sleep, and takes personal details out of that.
//!
//! Allow-lists decide first which lines, fields and values stay at all. Patterns then find the
//! details in what is left. Each detail gets one alias, so that lines can still be related, and
//! every line keeps its number.
//!
//! ```
//! use stb::{redact::Redactor, Capture, Rules};
//!
//! let log = "Dec 24 08:55:55 walnut sudo[7]: alex : COMMAND=/usr/bin/true\n\
//!            Dec 24 08:55:56 walnut kernel: wlan0: associate with 3c:a6:2f:01:02:03\n";
//! let mut capture = Capture::default();
//! capture.add("journal", log.into())?;
//! Redactor::new(Rules::builtin()).capture(&mut capture);
//! assert_eq!(
//!     &capture.parts[0].bytes[..],
//!     b"\nDec 24 08:55:56 redacted-host-1 kernel: wlan0: associate with redacted-mac-1\n"
//! );
//! # Ok::<(), stb::Error>(())
//! ```

mod addresses;
mod aliases;
mod binary;
mod command_line;
mod found;
mod ftrace;
mod journal;
mod log;
mod message;
mod names;
mod part;
mod patterns;
mod recent;
pub(super) mod senders;
mod stall;
mod stored;
mod tables;
mod words;

use std::{
    collections::HashMap,
    io::{self, BufRead, Write},
};

use crate::{
    model::identity::Identity,
    read::log::{Line, Meaning},
    Capture, Kind, Part, Rules,
};
use aliases::Aliases;
use found::Found;
use message::{Announced, Author};
use names::Names;
use recent::Recent;

pub use aliases::Detail;

/// Redacts the parts of one report, and whatever else goes with them.
pub struct Redactor {
    rules: Rules,
    names: Names,
    aliases: Aliases,
    /// What a search found, and how much was known of names then. That is `None` in the first pass.
    searches: Recent<(Option<usize>, Vec<Found>)>,
    /// Whether a message is evidence from a program, and from the kernel.
    evidence: Recent<[bool; 2]>,
    blanked_lines: u64,
    /// In the first pass, nothing is written.
    is_learning: bool,
    announced: Announced,
    /// The boot id of the journal's last record in this part.
    last_boot_id: Option<serde_json::Value>,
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

    /// Redacts the parts, their names and the warnings. A binary part that is no trace cannot be
    /// redacted, and gives way to a warning.
    pub fn capture(&mut self, capture: &mut Capture) {
        let identity = capture.parts_of(Kind::Identity).next();
        let identity = identity.and_then(|part| Identity::parse(&part.bytes).ok());
        let (parts, warnings) = (&mut capture.parts, &mut capture.warnings);
        for part in parts.iter_mut() {
            warnings.extend(part.hold());
            self.learn(part.kind, &part.bytes[..])
                .expect("memory can be read");
        }
        parts.retain_mut(|part| {
            let mut is_kept = !binary::is_opaque(part);
            if part.kind == Kind::StallRecord && !part.bytes.is_empty() {
                let redacted = stall::redact(self, &part.bytes);
                is_kept = redacted.map(|it| part.bytes = it.into()).is_some();
            }
            if !is_kept {
                let why = "it is neither a trace nor text, so only --no-redact keeps it";
                warnings.push(format!("{}: left out: {why}", part.name));
                if part.kind != Kind::Attachment {
                    capture.unread.push(part.name.clone());
                }
            }
            is_kept
        });
        for part in parts.iter_mut().filter(|it| it.kind.is_text(&it.bytes)) {
            let mut redacted = Vec::with_capacity(part.bytes.len());
            self.copy(part.kind, &part.bytes[..], &mut redacted)
                .expect("memory can be read and written");
            part.bytes = redacted.into();
        }
        for part in parts.iter_mut().filter(|it| it.kind == Kind::AcpiTable) {
            part.bytes = tables::without_addresses(&part.bytes);
        }
        self.rename(parts);
        for warning in warnings {
            *warning = self.warning(warning);
        }
        // Tags are written for the reader, and an alias would be the same for every unit.
        if let Err(error) = capture.tag(&identity.unwrap_or_default().tags) {
            capture.warnings.push(error.to_string());
        }
    }

    /// Reads a part for the names that it gives away, which may stand bare in an earlier line or
    /// in another part. Parts that are not in the capture need this before [`Self::capture`].
    pub fn learn(&mut self, kind: Kind, mut content: impl BufRead) -> io::Result<()> {
        if !kind.is_text(content.fill_buf()?) {
            return Ok(());
        }
        self.is_learning = true;
        let copied = self.copy(kind, content, io::sink());
        self.is_learning = false;
        copied
    }

    /// Redacts a part that is too large to hold. A binary one is copied as it is.
    pub fn copy(
        &mut self,
        kind: Kind,
        mut content: impl BufRead,
        mut out: impl Write,
    ) -> io::Result<()> {
        if !kind.is_text(content.fill_buf()?) {
            return io::copy(&mut content, &mut out).map(drop);
        }
        (self.announced, self.last_boot_id) = (Announced::Nothing, None);
        part::copy(self, kind, content, out)
    }

    /// Redacts what a person wrote, such as a note.
    pub fn text(&mut self, text: &str) -> String {
        let lines = text.split('\n').map(|line| self.prose(line));
        lines.collect::<Vec<_>>().join("\n")
    }

    /// Redacts the name of a file. Its folders stay only if they say nothing of their owner.
    pub fn file_name(&mut self, name: &str) -> String {
        let Some(folder) = private_folder(name) else {
            return self.text(name);
        };
        let alias = self.alias(Detail::Path, folder).to_owned();
        format!("{alias}/{}", self.text(last_name(name)))
    }

    /// Redacts the name of a folder, likewise.
    pub fn folder_name(&mut self, name: &str) -> String {
        let redacted = self.file_name(&format!("{name}/"));
        redacted.trim_end_matches('/').to_owned()
    }

    /// Redacts lines of the form `bundle: file: what is wrong with it`.
    pub fn warning(&mut self, warning: &str) -> String {
        let mut lines = Vec::new();
        for line in warning.split('\n') {
            let mut pieces: Vec<_> = line.split(": ").map(String::from).collect();
            let last = pieces.len() - 1;
            for (index, piece) in pieces.iter_mut().enumerate() {
                let may_be_name = index < last || (index > 0 && !piece.contains(' '));
                if may_be_name && piece.contains('/') {
                    *piece = self.file_name(piece);
                }
            }
            lines.push(pieces.join(": "));
        }
        self.text(&lines.join("\n"))
    }

    /// How many different details of each kind have been replaced.
    pub fn counts(&self) -> impl Iterator<Item = (Detail, usize)> + '_ {
        self.aliases.counts.clone().into_iter()
    }

    /// How many lines were no evidence, and have been blanked.
    pub fn blanked_lines(&self) -> u64 {
        self.blanked_lines
    }

    /// An alias for a folder is only worth having if it tells two files apart.
    fn rename(&mut self, parts: &mut [Part]) {
        let mut uses = HashMap::<String, usize>::new();
        for part in parts.iter() {
            *uses.entry(last_name(&part.name).into()).or_default() += 1;
        }
        for part in parts {
            let file = last_name(&part.name);
            part.name = if uses[file] == 1 && private_folder(&part.name).is_some() {
                self.text(file)
            } else {
                self.file_name(&part.name)
            };
        }
    }

    fn is_evidence(&mut self, line: &Line) -> bool {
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

    fn alias<'a>(&'a mut self, detail: Detail, value: &'a str) -> &'a str {
        if self.is_learning || aliases::is_alias(value) {
            self.aliases.reserve(value);
            return value;
        }
        self.aliases.of(detail, value)
    }

    /// Learns from a line that is no evidence, and gives what takes its place.
    fn blank(&mut self, text: &str) -> String {
        if self.is_learning {
            self.find(text, Author::Person);
        } else {
            self.blanked_lines += 1;
        }
        String::new()
    }
}

fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The folders in a file's name, if they may say something of their owner.
fn private_folder(name: &str) -> Option<&str> {
    let (folder, _) = name.rsplit_once('/')?;
    let is_harmless = if folder.starts_with('/') {
        patterns::is_system_path(name)
    } else {
        words::is_common(folder)
    };
    (!is_harmless).then_some(folder)
}
