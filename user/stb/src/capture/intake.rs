// SPDX-License-Identifier: MIT OR Apache-2.0

//! Takes what somebody sent into a [`Capture`]: unwrapped, unpacked and recognised.

use std::{borrow::Cow, collections::HashSet};

use bytes::Bytes;
use indexmap::IndexMap;

use crate::{
    capture::{
        acpidump, apport,
        bundle::{self, Archive},
        joined,
        paste::{self, Content, HexList, Layer, Unwrapped, Warning},
        recognise::{recognise_binary, recognise_text, refuse_derived, SQLITE},
    },
    read::{acpi, ftrace, log},
    text::markup,
    Capture, Dump, Error, Kind, Layout, Part, Product, Rules,
};

/// A bundle in a tar archive is as far as anyone packs.
const MAX_DEPTH: usize = 2;

/// A machine has a few dozen ACPI tables.
const MAX_TABLES: usize = 512;

/// Gives the text of a report for a database, and adds to the warnings.
type ReadDatabase = fn(&[u8], &mut Vec<String>) -> Result<String, Error>;

/// How to take files in.
#[derive(Clone, Copy, Debug)]
pub struct Intake<'a> {
    /// How to remove what they were sent in.
    pub unwrapping: paste::Options,
    /// Text with no stamps and no step of a sleep is a log if one of these knows a line of it.
    pub rules: &'a Rules,
    /// With this, binary data that is no trace in this layout is refused at once. Without it, only
    /// reading finds out.
    pub layout: Option<Layout>,
    /// Take a file that is no evidence as an attachment.
    pub keeps_unknown: bool,
    /// The caller can read many reports: an archive's files stay apart, as [`Capture::members`],
    /// and a digest is taken.
    pub takes_many: bool,
    /// Makes a report of amd-s2idle's database. The library has no SQLite, so without this it is
    /// refused.
    pub read_database: Option<ReadDatabase>,
}

impl Default for Intake<'_> {
    fn default() -> Self {
        Self {
            unwrapping: paste::Options::default(),
            rules: Rules::builtin(),
            layout: None,
            keeps_unknown: false,
            takes_many: false,
            read_database: None,
        }
    }
}

impl Capture {
    /// Adds `bytes` as whatever they turn out to be. A bundle gives each of its parts.
    pub fn add(&mut self, name: &str, bytes: Vec<u8>) -> Result<(), Error> {
        self.add_with(name, bytes.into(), &Intake::default())
    }

    /// As [`Self::add`], with a say in how `sent` is taken.
    pub fn add_with(&mut self, name: &str, sent: Bytes, intake: &Intake) -> Result<(), Error> {
        let mut new = Self::default();
        new.take(name, sent, intake, 0)
            .map_err(|error| error.in_part(name))?;
        self.append(name, new)
    }

    /// Adds a bundle that was unpacked into a folder, given each file's path and content.
    pub fn add_unpacked(
        &mut self,
        name: &str,
        files: Vec<(String, Vec<u8>)>,
        intake: &Intake,
    ) -> Result<(), Error> {
        let mut new = Self::default();
        let taken = new.take_archive(name, Archive::from_files(files), &[], intake, 0);
        taken.map_err(|error| error.in_part(name))?;
        self.append(name, new)
    }

    /// Adds all that was taken from the file or folder `name`.
    pub fn append(&mut self, name: &str, other: Self) -> Result<(), Error> {
        if self.is_from_bundle() && other.is_from_bundle() {
            return Err(Error::from(bundle::Error::Second).in_part(name));
        }
        // Evidence cites a part by its name, and a file beside an archive may have the same.
        let clashes =
            |new: &Part| new.name != name && self.parts.iter().any(|it| it.name == new.name);
        let needs_prefix = other.parts.iter().any(clashes);
        for mut part in other.parts {
            if needs_prefix {
                part.name = format!("{name}: {}", part.name);
            }
            self.push(part);
        }
        self.warnings.extend(other.warnings);
        self.unread.extend(other.unread);
        self.members.extend(other.members);
        Ok(())
    }

    /// Notes that the file `name`, which lies among others, cannot be taken. A page or an export
    /// holds nothing that its inputs do not, so it is not counted as unread.
    pub fn refuse(&mut self, name: &str, why: &Error) {
        self.warnings.push(why.to_string());
        if !matches!(why.cause(), Error::Derived(_)) {
            self.unread.push(name.to_owned());
        }
    }

    /// Whether any part came out of a bundle.
    pub fn is_from_bundle(&self) -> bool {
        self.parts
            .iter()
            .any(|part| part.layers.contains(&Layer::Bundle))
    }

    fn take(
        &mut self,
        name: &str,
        sent: Bytes,
        intake: &Intake,
        depth: usize,
    ) -> Result<(), Error> {
        if let Some(kind) = Product::kind_of_results(&sent).filter(|_| intake.takes_many) {
            self.push(Part::new(name, kind, sent, Vec::new()));
            return Ok(());
        }
        refuse_derived(&sent)?;
        if let Some(archive) = Archive::from_frames(&sent, intake.unwrapping.max_size)? {
            drop(sent);
            return self.take_archive(name, archive, &[Layer::Zstd], intake, depth);
        }
        if paste::is_text(&sent) && self.take_acpidump(name, &sent, intake.rules) {
            return Ok(());
        }
        let clean = paste::unwrap(&sent, &intake.unwrapping)?;
        let text = match (&clean.around, &clean.content) {
            (Some((text, _)), _) | (None, Content::Text(text)) => text.as_bytes(),
            (None, Content::Binary(_)) => &[],
        };
        if self.take_acpidump(name, text, intake.rules) {
            return Ok(());
        }
        if let Content::Text(text) = &clean.content {
            refuse_derived(text.as_bytes())?;
            let may_be_joined = !clean.is_only_ftrace && !markup::is_page(text);
            let split = may_be_joined.then(|| joined::split(text)).flatten();
            if let Some((layer, plain)) = split.or_else(|| markup::remove(text)) {
                let (plain, mut shown) = (Bytes::from(plain), Self::default());
                let mut inner = paste::unwrap(&plain, &intake.unwrapping)?;
                let outer = clean.layers.iter().copied().chain([layer]);
                if let Some((_, layers)) = &mut inner.around {
                    *layers += outer.clone().count();
                }
                inner.layers.splice(..0, outer);
                inner.warnings.extend_from_slice(&clean.warnings);
                let strict = Intake {
                    keeps_unknown: false,
                    ..*intake
                };
                // What is no evidence is attached as it came.
                let taken = shown.take_unwrapped(name, &plain, inner, &strict, depth);
                if taken.is_ok() || !intake.keeps_unknown {
                    return taken.and_then(|()| self.append(name, shown));
                }
            }
        }
        self.take_unwrapped(name, &sent, clean, intake, depth)
    }

    /// Takes the text around a dump if it is a log, and returns whether it is.
    fn take_log_around(&mut self, name: &str, clean: &mut Unwrapped, rules: &Rules) -> bool {
        let Some((text, layers)) = clean.around.take() else {
            return false;
        };
        let text = markup::remove(&text).map_or(text, |(_, plain)| plain.into());
        let is_of_text = |it: &Warning| matches!(it, Warning::TextIgnored { .. });
        let is_long = clean.warnings.iter().any(is_of_text);
        let is_log = log::has_known_line(text.as_bytes(), rules)
            || (is_long && log::looks_like_log(text.as_bytes(), rules));
        if !is_log {
            return false;
        }
        clean.warnings.retain(|it| !is_of_text(it));
        let layers = clean.layers[..layers].to_vec();
        self.push(Part::new(
            name,
            Kind::KernelLog,
            text.into_owned().into(),
            layers,
        ));
        true
    }

    /// A folder of ACPI tables has many that tell nothing of a sleep, and some with licence keys.
    fn take_table(&mut self, name: &str, bytes: &[u8], layers: &[Layer]) {
        let Some(table) = acpi::allowed_table(bytes) else {
            return;
        };
        if bytes[table.len()..].iter().any(|&byte| byte != 0) {
            let why = "what follows the table is left out; give each table as a file of its own";
            self.warnings.push(format!("{name}: {why}"));
        }
        let table = Bytes::copy_from_slice(table);
        self.push(Part::new(name, Kind::AcpiTable, table, layers.to_vec()));
    }

    /// Takes the tables if `text` is what `acpidump` prints, and returns whether it is.
    fn take_acpidump(&mut self, name: &str, text: &[u8], rules: &Rules) -> bool {
        let mut tables = acpidump::tables(text);
        tables.retain(|table| acpi::signature(table).is_some());
        for (number, table) in (1..).zip(&tables).take(MAX_TABLES) {
            self.take_table(&format!("{name}, table {number}"), table, &[Layer::HexDump]);
        }
        if !tables.is_empty() && log::tells_of_sleep(text, rules) {
            let why =
                "only the ACPI tables are read; give the log beside them as a file of its own";
            self.warnings.push(format!("{name}: {why}"));
        }
        !tables.is_empty()
    }

    /// `clean` is what was found in `sent`.
    fn take_unwrapped(
        &mut self,
        name: &str,
        sent: &Bytes,
        mut clean: Unwrapped,
        intake: &Intake,
        depth: usize,
    ) -> Result<(), Error> {
        if let Content::Binary(bytes) = &clean.content {
            if acpi::signature(bytes).is_some() {
                self.take_table(name, bytes, &clean.layers);
                return Ok(());
            }
            if let Some(read) = intake.read_database.filter(|_| bytes.starts_with(SQLITE)) {
                let mut warnings = Vec::new();
                match read(bytes, &mut warnings) {
                    Ok(report) => {
                        self.warnings
                            .extend(warnings.iter().map(|it| format!("{name}: {it}")));
                        clean.layers.push(Layer::Database);
                        self.push(Part::new(
                            name,
                            Kind::KernelLog,
                            report.into(),
                            clean.layers,
                        ));
                        return Ok(());
                    }
                    Err(_) if intake.keeps_unknown => {}
                    Err(error) => return Err(error),
                }
            }
        }
        let has_log = self.take_log_around(name, &mut clean, intake.rules);
        // What a log quotes in hex is seldom a trace.
        let layout = intake.layout.or(has_log.then(Layout::default));
        let warnings = clean.warnings.iter().map(|text| format!("{name}: {text}"));
        self.warnings.extend(warnings);
        let kind = match &clean.content {
            Content::Binary(bytes) => match Archive::from_bytes(bytes, intake.unwrapping.max_size)?
            {
                Some(archive) => {
                    return self.take_archive(name, archive, &clean.layers, intake, depth)
                }
                None => recognise_binary(bytes).and_then(|kind| match (kind, layout) {
                    (Kind::Dump, Some(_)) if bytes.is_empty() => Err(Error::Empty),
                    (Kind::Dump, Some(layout)) => Dump::parse(bytes, layout).map(|_| kind),
                    _ => Ok(kind),
                }),
            },
            Content::Text(_) if clean.is_only_ftrace => Ok(Kind::Ftrace),
            Content::Text(text) => {
                let is_postcodes = intake.unwrapping.hex_list == Some(HexList::Postcodes);
                recognise_text(text, is_postcodes, intake.rules)
            }
        };
        let log_beside = match (&kind, &clean.content) {
            (Ok(Kind::Ftrace), Content::Text(text)) if !clean.is_only_ftrace => {
                Some(ftrace::other_lines(text))
            }
            _ => None,
        };
        let bytes = match clean.content {
            Content::Binary(Cow::Owned(bytes)) => bytes.into(),
            Content::Text(Cow::Owned(text)) => text.into(),
            Content::Binary(Cow::Borrowed(bytes)) => sent.slice_ref(bytes),
            Content::Text(Cow::Borrowed(text)) => sent.slice_ref(text.as_bytes()),
        };
        // An export or a page would give its cycles a second time.
        refuse_derived(&bytes)?;
        let kind = match kind {
            Err(_) if has_log => {
                let why = "only the log is read; if the dump in it is a trace, give that by itself";
                self.warnings.push(format!("{name}: {why}"));
                return Ok(());
            }
            Err(_) if intake.keeps_unknown && depth == 0 => Kind::Attachment,
            kind => kind?,
        };
        if kind == Kind::KernelLog {
            for log in apport::logs(&bytes, intake.rules) {
                self.push(Part::new(name, kind, log, clean.layers.clone()));
            }
            return Ok(());
        }
        let part = Part::new(name, kind, bytes, clean.layers);
        // A serial console goes on from the firmware to the kernel.
        if kind == Kind::Coreboot && log::tells_of_sleep(&part.bytes, intake.rules) {
            self.push(Part {
                kind: Kind::KernelLog,
                ..part.clone()
            });
        }
        if let Some(log) = log_beside.filter(|it| log::has_known_line(it.as_bytes(), intake.rules))
        {
            self.push(Part::new(
                name,
                Kind::KernelLog,
                log.into(),
                part.layers.clone(),
            ));
        }
        self.push(part);
        Ok(())
    }

    fn take_archive(
        &mut self,
        name: &str,
        archive: Archive,
        layers: &[Layer],
        intake: &Intake,
        depth: usize,
    ) -> Result<(), Error> {
        if depth >= MAX_DEPTH {
            return Err(bundle::Error::TooDeep.into());
        }
        let (mut inner, is_sosreport) = (Self::default(), archive.is_sosreport());
        let members = archive.open(&mut inner.warnings, &mut inner.unread)?;
        let bundles: HashSet<_> = members.iter().filter_map(|it| it.bundle.clone()).collect();
        let is_bundle = bundles.len() < 2 && members.iter().any(|it| it.kind.is_some());
        let keeps_apart = intake.takes_many && !is_bundle && !is_sosreport;
        if bundles.len() > 1 && !keeps_apart {
            return Err(bundle::Error::Second.into());
        }
        let mut intake = Intake {
            layout: Some(intake.layout.unwrap_or_default()),
            takes_many: keeps_apart,
            ..*intake
        };
        let mut apart = IndexMap::<String, Self>::new();
        for member in members {
            let (name, mut new) = (&member.name, Self::default());
            match member.kind.as_deref().map(Kind::from_key) {
                Some(Some(kind)) => new.add_as(name, kind, member.bytes),
                Some(None) => {
                    new.warnings
                        .push(format!("{name} needs a newer stbread, and is not read"));
                    new.unread.push(name.clone());
                    new.add_as(name, Kind::Attachment, member.bytes);
                }
                None => {
                    if let Err(why) = new.take(name, member.bytes.into(), &intake, depth + 1) {
                        inner.refuse(name, &why.in_part(name));
                        continue;
                    }
                }
            }
            // Members may be compressed again, and the limit is for all of them together.
            let limit = &mut intake.unwrapping.max_size;
            *limit = limit.saturating_sub(new.size());
            let layer = if is_bundle || member.bundle.is_some() {
                Layer::Bundle
            } else {
                Layer::Archive
            };
            for part in &mut new.parts {
                part.layers
                    .splice(..0, layers.iter().copied().chain([layer]));
            }
            if keeps_apart {
                let path = member.bundle.unwrap_or(member.name);
                apart.entry(path).or_default().extend(new);
            } else if is_bundle {
                inner.extend(new);
            } else {
                inner.append(name, new)?;
            }
        }
        apart.retain(|_, member| !member.parts.is_empty() || !member.members.is_empty());
        if inner.parts.is_empty() && apart.is_empty() {
            return Err(bundle::Error::NothingReadable(inner.warnings).into());
        }
        let within = |text: &String| format!("{name}: {text}");
        self.warnings.extend(inner.warnings.iter().map(within));
        self.unread.extend(inner.unread.iter().map(within));
        self.parts.extend(inner.parts);
        self.members.extend(apart);
        Ok(())
    }

    fn size(&self) -> usize {
        let own = self.parts.iter().map(|part| part.bytes.len());
        own.chain(self.members.iter().map(|it| it.1.size())).sum()
    }
}
