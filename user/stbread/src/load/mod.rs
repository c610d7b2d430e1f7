// SPDX-License-Identifier: MIT OR Apache-2.0

//! From inputs to a capture for each machine, and on to its report. No command reads another way.

mod database;
mod files;
mod gather;
pub mod knowledge;
mod live;
mod mapped;
mod reading;
mod reports;
mod tree;
mod walk;

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io::{self, BufReader, Cursor, Read},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use anyhow::{anyhow, bail, Context, Result};
use stb::{
    fleet::Arrangement, redact::Redactor, Capture, Error, Intake, Kind, Knowledge, Options, Report,
};

use crate::{machine, memory, render::terminal, store::baseline::StoreReader};
use files::refusal;
pub use files::NOTES_ENDING;
use mapped::Windows;
pub use reading::Reading;
pub use reports::{Member, Reports};
use tree::{Content, Node};
pub use walk::Grouping;

/// What a command needs of its inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// Only the results, so a large log is read as it comes.
    Results,
    /// As [`Self::Results`]. An empty file is a trace with no entries, and this machine must have
    /// a trace.
    Trace,
    /// Only the results, but with each report's id, for which all is held.
    Ids,
    /// Every line, so all is held.
    EveryLine,
    /// The files themselves, even those that are no evidence.
    Files,
}

#[derive(Clone, Copy)]
pub struct Loader<'a> {
    reading: &'a Reading,
    knowledge: &'a Knowledge,
    need: Need,
    redactor: Option<&'a Mutex<Redactor>>,
    identifies: bool,
    is_for_viewer: bool,
    /// See [`Intake::takes_many`].
    takes_many: bool,
}

/// The library's two steps.
pub fn report(capture: Capture, knowledge: &Knowledge, options: &Options) -> Result<Report> {
    Ok(stb::analyse(
        stb::read(capture, knowledge, options)?,
        knowledge,
    ))
}

/// What a baseline or a comparison keeps of a report.
pub fn with_good_traces(mut report: Report, _is_alone: bool) -> (Report, ()) {
    report.keep_good_traces();
    (report.without_evidence(), ())
}

impl<'a> Loader<'a> {
    pub fn new(reading: &'a Reading, knowledge: &'a Knowledge, need: Need) -> Self {
        Self {
            reading,
            knowledge,
            need,
            redactor: None,
            identifies: false,
            is_for_viewer: false,
            takes_many: false,
        }
    }

    /// Redacts each capture before it is analysed, so that no result can quote what was taken out.
    pub fn redacting(self, redactor: Option<&'a Mutex<Redactor>>) -> Self {
        Self { redactor, ..self }
    }

    /// [Identifies](Report::identify) a single report too, as it does each of many.
    pub fn identifying(self) -> Self {
        Self {
            identifies: true,
            ..self
        }
    }

    /// Reads only the results of many reports, whatever the need, and fills in [`Member::record`]
    /// and [`Member::checksum`].
    pub fn for_viewer(self) -> Self {
        Self {
            is_for_viewer: true,
            ..self
        }
    }

    fn redact(self, capture: &mut Capture) {
        if let Some(redactor) = self.redactor {
            lock(redactor).capture(capture);
        }
    }

    /// Each is the name of a file, after those of any archives that it lies in.
    fn redact_names(self, names: &mut [String]) {
        if let Some(mut redactor) = self.redactor.map(lock) {
            for name in names {
                let files = name.split(": ").map(|it| redactor.file_name(it));
                *name = Vec::from_iter(files).join(": ");
            }
        }
    }

    /// One capture of all `inputs`; without any, of this machine.
    pub fn capture(self, inputs: &[PathBuf]) -> Result<Capture> {
        if inputs.is_empty() {
            return self.this_machine();
        }
        self.reading.check_inputs(inputs)?;
        let mut capture = Capture::default();
        for (path, short) in inputs.iter().zip(short_names(inputs)) {
            let is_shared = self.need == Need::Files;
            let name = if is_shared {
                short
            } else {
                path.display().to_string()
            };
            // The files of a lone folder are named without it.
            let prefix = if inputs.len() == 1 && !is_shared {
                ""
            } else {
                &name
            };
            capture.append(&name, self.input(path, &name, prefix)?)?;
        }
        ensure_parts(&capture)?;
        Ok(capture)
    }

    /// The report on [`Self::capture`], whose warnings it prints.
    pub fn report(self, inputs: &[PathBuf]) -> Result<Report> {
        let report = self.analyse(self.capture(inputs)?, inputs)?;
        report.warnings.iter().for_each(terminal::warn);
        Ok(report)
    }

    /// Fails if a part that cannot be read is one of the `named` files.
    pub fn analyse(self, capture: Capture, named: &[PathBuf]) -> Result<Report> {
        let report = self.analyse_as(Arrangement::Together, capture, named)?;
        Ok(report.expect("files that are taken together need no proof"))
    }

    /// As [`Self::analyse`], but `None` if the files turn out not to be one machine's.
    fn analyse_as(
        self,
        arrangement: Arrangement,
        mut capture: Capture,
        named: &[PathBuf],
    ) -> Result<Option<Report>> {
        let id = self.identifies.then(|| capture.id());
        self.redact(&mut capture);
        let Some(proof) = arrangement.proof(&capture) else {
            return Ok(None);
        };
        let options = Options {
            every_line: self.need == Need::EveryLine,
            ..self.reading.options()
        };
        let mut report = match report(capture, self.knowledge, &options) {
            Ok(report) if proof.is_in(&report) => report,
            Err(error) if !proof.needs_shared_sleep() => return Err(error),
            _ => return Ok(None),
        };
        if let Some(id) = id {
            report.identify(id);
        }
        let is_named = |name: &&String| named.iter().any(|it| it.as_os_str() == name.as_str());
        if let Some(name) = report.unread.iter().find(is_named) {
            // Redaction may have taken the folders from the name.
            let file = name.rsplit('/').next().unwrap_or(name);
            let why = report.warnings.iter().rfind(|it| it.contains(file));
            bail!(why.unwrap_or(name).clone());
        }
        self.redact_names(&mut report.unread);
        Ok(Some(report))
    }

    /// What a node that is no folder holds.
    fn leaf(self, node: &Node) -> Result<Capture> {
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

    /// A file, standard input, or a folder whose files' names start with `prefix`.
    fn input(self, path: &Path, name: &str, prefix: &str) -> Result<Capture> {
        if path.as_os_str() == "-" {
            return self.stream("standard input", io::stdin(), None, true);
        } else if !path.is_dir() {
            return self.file(path, name, true);
        }
        let capture = self.folder(path, prefix, &mut HashSet::new())?;
        if capture.parts.is_empty() {
            let why: String = capture.warnings.iter().flat_map(|it| ["\n", it]).collect();
            let name = name.trim_end_matches('/');
            bail!("{name}/: nothing in this folder can be read{why}");
        }
        Ok(capture)
    }

    /// `seen` are the folders so far, to which a link may lead back.
    fn folder(self, folder: &Path, prefix: &str, seen: &mut HashSet<PathBuf>) -> Result<Capture> {
        let (mut capture, name) = (Capture::default(), folder.display().to_string());
        if !seen.insert(folder.canonicalize().context(name.clone())?) {
            return Ok(capture);
        }
        if let Some(text) = machine::sleep::suspend_stats(folder) {
            capture.add_as(&name, Kind::PmcStats, text);
        } else if files::is_unpacked_bundle(folder) {
            let intake = self.intake(false);
            let files = files::read_unpacked_bundle(folder, intake.unwrapping.max_size)?;
            capture.add_unpacked(&name, files, &intake)?;
        } else {
            let whole = Self {
                takes_many: false,
                ..self
            };
            for entry in files::list_evidence(folder)? {
                let name = Path::new(prefix).join(entry.name).display().to_string();
                let found = if entry.is_folder {
                    whole.folder(&entry.path, &name, seen)
                } else {
                    whole.file(&entry.path, &name, false)
                };
                match found {
                    Ok(found) => capture.append(&name, found)?,
                    Err(error) if is_second_bundle(&error) => return Err(error),
                    Err(error) => capture.refuse(&name, &refusal(error)),
                }
            }
        }
        Ok(capture)
    }

    fn file(self, path: &Path, name: &str, is_named: bool) -> Result<Capture> {
        let whole_name = || path.display().to_string();
        if is_named && machine::kmsg::is_at(path) {
            let mut capture = Capture::default();
            let log = machine::kmsg::read(path).with_context(whole_name)?;
            capture.add_as(name, Kind::KernelLog, log);
            return Ok(capture);
        }
        let file = File::open(path).with_context(whole_name)?;
        let mut capture = self.stream(name, file.try_clone()?, Some(&file), is_named)?;
        if let Some((reader, id)) = is_named.then(|| StoreReader::around(path)).flatten() {
            reader.add_for_id(&mut capture, id);
        }
        Ok(capture)
    }

    /// `file` is what `reader` reads, if that may be a regular file.
    fn stream(
        self,
        name: &str,
        mut reader: impl Read + Send + 'static,
        file: Option<&File>,
        is_named: bool,
    ) -> Result<Capture> {
        let (mut capture, intake) = (Capture::default(), self.intake(is_named));
        let (limit, named) = (intake.unwrapping.max_size, || name.to_owned());
        let mapped = mapped::whole(file);
        let len = if mapped.is_some() { 0 } else { Intake::HEAD };
        let head = files::read_head(&mut reader, file, len).with_context(named)?;
        // Redaction reads a log twice: a name may stand bare before the line that gives it away.
        let may_stream =
            matches!(self.need, Need::Results | Need::Trace) && self.redactor.is_none();
        let start = mapped.as_deref().unwrap_or(&head);
        if may_stream && start.len() >= Intake::HEAD {
            memory::expect_many_small_blocks();
        }
        if may_stream && intake.is_large_log(start) {
            match file.filter(|_| mapped.is_some()) {
                Some(file) => capture.add_large_log(name, Windows::new(file.try_clone()?)),
                None => {
                    let all = Cursor::new(head).chain(reader);
                    capture.add_large_log(name, BufReader::with_capacity(Intake::PIECE, all));
                }
            }
            return Ok(capture);
        }
        let bytes = match mapped.filter(|it| it.len() <= limit) {
            Some(mapped) => mapped,
            None => files::read_rest(reader, file, head, limit).with_context(named)?,
        };
        if bytes.is_empty() && !(is_named && self.need == Need::Trace) {
            return Err(anyhow!(Error::Empty).context(named()));
        }
        capture.add_with(name, bytes, &intake)?;
        Ok(capture)
    }

    /// Among the files of a folder, one that is no trace must not be taken for the only one.
    fn intake(&self, is_named: bool) -> Intake<'_> {
        let keeps_unknown = self.need == Need::Files;
        Intake {
            unwrapping: self.reading.unwrapping(),
            rules: &self.knowledge.rules,
            layout: (!is_named && !keeps_unknown).then(|| self.reading.options().layout),
            keeps_unknown,
            takes_many: self.takes_many,
            read_database: Some(database::report),
        }
    }
}

/// Anything but such a table that gives no part is an error by itself.
fn ensure_parts(capture: &Capture) -> Result<()> {
    if capture.parts.is_empty() {
        bail!("of ACPI tables, only the DSDT, the SSDTs, the FACP and the IVRS are read");
    }
    Ok(())
}

/// To go on without a second bundle would hide its sleeps, so that is never just a warning.
fn is_second_bundle(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(Error::is_second_bundle)
}

/// A thread that panics ends the program, so nobody sees what it has left half done.
pub fn lock(redactor: &Mutex<Redactor>) -> MutexGuard<'_, Redactor> {
    redactor.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The CRC-32 of all the `pieces`. It names stored notes, so it must never change.
pub fn checksum<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> u32 {
    let mut sum = flate2::Crc::new();
    pieces.into_iter().for_each(|it| sum.update(it));
    sum.sum()
}

/// What to call all the `inputs` together.
pub fn title(inputs: &[PathBuf]) -> String {
    let name = |name: String| {
        if name == "-" {
            "standard input".into()
        } else {
            name
        }
    };
    let names = short_names(inputs).map(name);
    let names = Vec::from_iter(names);
    match names.len() {
        0 => "this machine".into(),
        1..=4 => names.join(", "),
        count => format!("{} and {} more", names[..3].join(", "), count - 3),
    }
}

/// The folders above an input are nobody else's business, unless they tell two apart.
fn short_names(inputs: &[PathBuf]) -> impl Iterator<Item = String> + '_ {
    let mut uses = HashMap::new();
    for path in inputs {
        *uses.entry(path.file_name()).or_insert(0) += 1;
    }
    inputs.iter().map(move |path| {
        let short = path.file_name().filter(|_| uses[&path.file_name()] == 1);
        short.unwrap_or(path.as_os_str()).to_string_lossy().into()
    })
}
