// SPDX-License-Identifier: MIT OR Apache-2.0

//! Gathers one report from files and folders. A large log can be scanned as it is read.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::mpsc,
    thread,
};

use anyhow::{bail, Context, Result};
use stb::{
    diagnose::{diagnose, Diagnosis, Machine, Position, Report, Rules, Scan, Sightings},
    kernel::{log, Account},
    paste::{self, Content, Layer},
    Capture, Kind,
};

use crate::{
    input::{self, Reading},
    machine,
    store::baseline,
};

/// A log of this size or more is streamed.
const LARGE: usize = 8 << 20;
/// Small enough to stay in the processor's cache between the read and the search.
const PIECE: usize = 128 << 10;
/// How deep a report's files may lie in its folder.
const MOST_DEPTH: usize = 3;
/// What the files of a pstore dump are called once they are one log.
const PSTORE: &str = "pstore";

/// One capture of all `inputs`; of this machine if there are none.
pub fn whole(rules: &Rules, reading: &Reading, inputs: &[PathBuf]) -> Result<Capture> {
    reading.check_inputs(inputs)?;
    if inputs.is_empty() {
        let mut capture = reading
            .read
            .map_or_else(machine::sleep_evidence, machine::capture)?;
        machine::identity::add(&mut capture);
        baseline::add_here(&mut capture);
        return Ok(capture);
    }
    let mut gathering = Gathering::new(rules, reading);
    for path in inputs {
        gathering.add(path, &path.display().to_string())?;
    }
    Ok(gathering.into_capture())
}

pub struct Gathering<'a> {
    pub rules: &'a Rules,
    pub reading: &'a Reading,
    pub capture: Capture,
    is_streaming: bool,
    keeps_everything: bool,
    streamed: Vec<(Account, Sightings)>,
    pstore: Vec<u8>,
    /// Each file in `pstore`, and how many lines come before it.
    pstore_files: Vec<(u64, String)>,
}

impl<'a> Gathering<'a> {
    pub fn new(rules: &'a Rules, reading: &'a Reading) -> Self {
        Self {
            rules,
            reading,
            capture: Capture::default(),
            is_streaming: false,
            keeps_everything: false,
            streamed: Vec::new(),
            pstore: Vec::new(),
            pstore_files: Vec::new(),
        }
    }

    /// Holds no large log, which leaves [`Self::diagnose`] as the only way on.
    pub fn streaming(mut self) -> Self {
        self.is_streaming = true;
        self
    }

    /// Takes a file that is no evidence as an attachment.
    pub fn keeping_everything(mut self) -> Self {
        self.keeps_everything = true;
        self
    }

    /// Adds a file, a folder or standard input.
    pub fn add(&mut self, path: &Path, name: &str) -> Result<()> {
        if !path.is_dir() || path.as_os_str() == "-" {
            return self.add_file(path, name);
        }
        let mut refusals = Vec::new();
        if self.add_folder(path, name, MOST_DEPTH, &mut refusals)? == 0 {
            refusals.insert(0, format!("{name}: nothing in this folder can be read"));
            bail!(refusals.join("\n"));
        }
        self.capture.warnings.extend(refusals);
        Ok(())
    }

    /// Returns how many files were taken. One that is no evidence is only refused.
    fn add_folder(
        &mut self,
        folder: &Path,
        name: &str,
        depth: usize,
        refusals: &mut Vec<String>,
    ) -> Result<usize> {
        if let Some(text) = machine::sleep::suspend_stats(folder) {
            self.capture.add_as(name, Kind::PmcStats, text);
            return Ok(1);
        }
        if input::is_unpacked_bundle(folder) {
            input::add_unpacked_bundle(&mut self.capture, folder, &self.reading.unwrapping())?;
            return Ok(1);
        }
        let mut taken = 0;
        for (file, path) in input::list(folder)? {
            let name = format!("{}/{file}", name.trim_end_matches('/'));
            let added = match path.is_dir() {
                true if depth == 0 => continue,
                true => self.add_folder(&path, &name, depth - 1, refusals),
                false => self.add_file(&path, &name).map(|()| 1),
            };
            match added {
                Ok(count) => taken += count,
                Err(error) => refusals.push(format!("{error:#}")),
            }
        }
        Ok(taken)
    }

    fn add_file(&mut self, path: &Path, name: &str) -> Result<()> {
        let named = || path.display().to_string();
        if path.as_os_str() == "-" {
            self.add_stream("standard input", io::stdin())
        } else if machine::kmsg::is_at(path) {
            let log = machine::kmsg::read(path).with_context(named)?;
            self.capture.add_as(name, Kind::KernelLog, log);
            Ok(())
        } else {
            self.add_stream(name, File::open(path).with_context(named)?)?;
            baseline::add_around(&mut self.capture, path);
            Ok(())
        }
    }

    fn add_stream(&mut self, name: &str, mut reader: impl Read + Send) -> Result<()> {
        let (named, options) = (|| name.to_owned(), self.reading.unwrapping());
        let mut head = Vec::new();
        let read = reader.by_ref().take(LARGE as u64).read_to_end(&mut head);
        let is_large = read.with_context(named)? == LARGE;
        if head.trim_ascii().is_empty() {
            bail!("{name}: this is empty");
        }
        if self.is_streaming && is_large && is_plain_log(&head[..PIECE]) {
            let mut scan = Scan::new(self.rules, name);
            scan.push(&head);
            drop(head);
            read_ahead(reader, |piece| scan.push(piece)).with_context(named)?;
            self.add_scan(scan);
            return Ok(());
        }
        let bytes = input::read_all(head.chain(reader), 0, options.max_size).with_context(named)?;
        if log::is_pstore_part(&bytes) {
            let lines = self.pstore.iter().filter(|&&byte| byte == b'\n').count();
            self.pstore_files.push((lines as u64, name.to_owned()));
            self.pstore.extend(bytes);
            self.pstore.push(b'\n');
            return Ok(());
        }
        let copy = (!is_large || self.keeps_everything).then(|| bytes.clone());
        let Err(refusal) = self.capture.add_with(name, bytes, &options) else {
            return Ok(());
        };
        let Some(bytes) = copy else {
            bail!(refusal);
        };
        let text = match paste::unwrap(&bytes, &options).map(|clean| clean.content) {
            Ok(Content::Text(text)) => Some(text.into_owned().into_bytes()),
            _ => None,
        };
        match text {
            Some(text) if self.is_known_to_rules(&text) => {
                self.capture.add_as(name, Kind::KernelLog, text)
            }
            _ if self.keeps_everything => {
                (self.capture).add_as(name, Kind::Attachment, text.unwrap_or(bytes))
            }
            _ => bail!(refusal),
        }
        Ok(())
    }

    /// With no stamps and no step of a cycle, only the rules can tell that text is a log.
    fn is_known_to_rules(&self, text: &[u8]) -> bool {
        let mut scan = Scan::new(self.rules, "");
        scan.push(text);
        !scan.finish().1.is_empty()
    }

    pub fn add_scan(&mut self, scan: Scan) {
        let (account, sightings) = scan.finish();
        // An empty part keeps its place among the inputs, which the cycles' ids follow.
        self.capture
            .add_as(&account.part, Kind::KernelLog, Vec::new());
        self.streamed.push((account, sightings));
    }

    pub fn into_capture(mut self) -> Capture {
        self.join_pstore();
        self.capture
    }

    fn join_pstore(&mut self) {
        if !self.pstore.is_empty() {
            let log = std::mem::take(&mut self.pstore);
            self.capture.add_as(PSTORE, Kind::KernelLog, log);
        }
    }

    pub fn diagnose(mut self, machine: &Machine) -> Result<Diagnosis> {
        self.join_pstore();
        let mut timeline = stb::decode(&self.capture, &self.reading.options())?;
        let mut logs = Vec::new();
        for (account, sightings) in self.streamed {
            if let Some(kept) = timeline.kernel.iter_mut().find(|a| a.part == account.part) {
                *kept = account;
            }
            logs.push(sightings);
        }
        let mut report = Report::new(self.rules, &self.capture, &timeline);
        logs.into_iter().for_each(|log| report.add(log));
        let mut diagnosis = diagnose(&report, machine);
        diagnosis
            .warnings
            .splice(..0, timeline.warnings.iter().cloned());
        cite_pstore_files(&mut diagnosis, &self.pstore_files);
        Ok(diagnosis)
    }
}

/// Gives `sink` each piece while a thread reads the next: copying costs as much as searching.
fn read_ahead(mut reader: impl Read + Send, mut sink: impl FnMut(&[u8])) -> io::Result<()> {
    const AHEAD: usize = 8;
    let (fill, full) = mpsc::sync_channel(AHEAD);
    let (recycle, empty) = mpsc::channel::<Vec<u8>>();
    thread::scope(|scope| {
        scope.spawn(move || loop {
            let mut piece = empty.try_recv().unwrap_or_else(|_| vec![0; PIECE]);
            let read = match reader.read(&mut piece) {
                Ok(0) => return,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                read => read.map(|len| (piece, len)),
            };
            let has_failed = read.is_err();
            if fill.send(read).is_err() || has_failed {
                return;
            }
        });
        for read in full {
            let (piece, len) = read?;
            sink(&piece[..len]);
            // At the end, the reader needs no more.
            let _ = recycle.send(piece);
        }
        Ok(())
    })
}

/// Whether this is the start of text that needs no unwrapping, and is no other kind of input.
fn is_plain_log(head: &[u8]) -> bool {
    let is_light = |layer: &Layer| matches!(layer, Layer::Quoting | Layer::Windows1252);
    let is_plain = paste::unwrap(head, &paste::Options::default()).is_ok_and(|clean| {
        matches!(clean.content, Content::Text(_)) && clean.layers.iter().all(is_light)
    });
    let mut capture = Capture::default();
    is_plain
        && (capture.add("", head.to_vec()).is_err() || capture.parts[0].kind == Kind::KernelLog)
}

fn cite_pstore_files(diagnosis: &mut Diagnosis, files: &[(u64, String)]) {
    let cycles = diagnosis.cycles.iter_mut().map(|cycle| &mut cycle.evidence);
    let findings = diagnosis
        .findings
        .iter_mut()
        .map(|found| &mut found.evidence);
    for evidence in cycles.chain(findings).flatten() {
        if let (PSTORE, Position::Line(line)) = (&*evidence.part, evidence.position) {
            if let Some((before, file)) = files.iter().rfind(|(before, _)| *before < line) {
                (evidence.part, evidence.position) = (file.clone(), Position::Line(line - before));
            }
        }
    }
}
