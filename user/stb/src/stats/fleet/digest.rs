// SPDX-License-Identifier: MIT OR Apache-2.0

//! Many reports in one small file, without their evidence: a baseline to keep, or one worker's
//! share of a lab.
//!
//! The stored form is a magic number, a little-endian version of 32 bits, and JSON in a zstd frame.

use std::{
    collections::BTreeMap,
    io::{self, BufReader, BufWriter, Read, Write},
    num::NonZeroU64,
    sync::Arc,
};

use byteorder::{ReadBytesExt, WriteBytesExt, LE};
use serde::{Deserialize, Serialize};

use crate::{
    model::{
        identity::Identity, Callback, Cause, Citation, Cycle, CycleKind, Duration, Finding,
        FindingKey, Id, KeptTrace, Measure, Outcome,
    },
    paste, Error, Product, Report,
};

const VERSION: u32 = 1;

/// What a digest holds.
#[derive(Debug, Default)]
pub struct Digest {
    /// Whether personal details were taken out before it was made.
    pub is_redacted: bool,
    /// Each report, with its name.
    pub reports: Vec<(String, Report)>,
    /// The names of the files that gave no report.
    pub unread: Vec<String>,
    /// Why not.
    pub warnings: Vec<String>,
    /// How many cycles were left out because another of its reports has them.
    pub repeated_cycles: usize,
}

#[derive(Deserialize, Serialize)]
struct Stored {
    redacted: bool,
    unread: Vec<String>,
    warnings: Vec<String>,
    #[serde(default)]
    repeated_cycles: usize,
    reports: Vec<StoredReport>,
}

#[derive(Deserialize, Serialize)]
struct StoredReport {
    name: String,
    id: Option<Id>,
    machine: Option<Id>,
    identity: Option<Identity>,
    soc: Option<String>,
    cycles: Vec<StoredCycle>,
    findings: Vec<Finding>,
    warnings: Vec<String>,
    unread: Vec<String>,
}

#[derive(Deserialize, Serialize)]
struct StoredCycle {
    id: usize,
    sleep: Option<Id>,
    #[serde(default)]
    ends: [Option<NonZeroU64>; 2],
    identity: Option<Arc<Identity>>,
    kind: CycleKind,
    outcome: Outcome,
    complete: bool,
    dry_run: bool,
    cause: Arc<Cause>,
    /// For a cycle that is not good: the finding of its cause, and then the cause's other findings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    findings: Vec<FindingKey>,
    wake: Option<String>,
    evidence: Vec<Citation>,
    durations: BTreeMap<String, Duration>,
    devices: Vec<Callback>,
    trace: Option<Box<KeptTrace>>,
}

impl Digest {
    /// Writes the file.
    pub fn write(self, mut out: impl Write) -> io::Result<()> {
        out.write_all(Product::DIGEST_MAGIC)?;
        out.write_u32::<LE>(VERSION)?;
        let mut packer = zstd::Encoder::new(out, 0)?;
        packer.include_checksum(true)?;
        let mut text = BufWriter::new(packer);
        let stored = Stored {
            redacted: self.is_redacted,
            unread: self.unread,
            warnings: self.warnings,
            repeated_cycles: self.repeated_cycles,
            reports: self.reports.into_iter().map(StoredReport::from).collect(),
        };
        serde_json::to_writer(&mut text, &stored)?;
        text.into_inner()?.finish().map(drop)
    }

    /// The reverse of [`Self::write`]. It unpacks no more than `limit` bytes.
    pub fn parse(bytes: &[u8], limit: usize) -> Result<Self, Error> {
        let damaged =
            |why: &dyn ToString| Error::Io(format!("this digest is damaged: {}", why.to_string()));
        let mut rest = bytes
            .strip_prefix(Product::DIGEST_MAGIC)
            .unwrap_or_default();
        let version = rest.read_u32::<LE>().map_err(|it| damaged(&it))?;
        if version > VERSION {
            let why = format!(
                "this digest has format version {version}; a newer stbread is needed to read it"
            );
            return Err(Error::Io(why));
        }
        let unpacker = zstd::Decoder::with_buffer(rest).map_err(|it| damaged(&it))?;
        let mut text = unpacker.take(limit as u64);
        let stored: Stored = match serde_json::from_reader(BufReader::new(&mut text)) {
            Err(_) if text.limit() == 0 => return Err(paste::Error::TooLarge(limit).into()),
            stored => stored.map_err(|it| damaged(&it))?,
        };
        Ok(Self {
            is_redacted: stored.redacted,
            reports: stored.reports.into_iter().map(Into::into).collect(),
            unread: stored.unread,
            warnings: stored.warnings,
            repeated_cycles: stored.repeated_cycles,
        })
    }
}

impl From<(String, Report)> for StoredReport {
    fn from((name, report): (String, Report)) -> Self {
        Self {
            name,
            id: report.id,
            machine: report.machine,
            identity: report.identity,
            soc: report.soc.map(|soc| soc.key().into()),
            cycles: report.cycles.into_iter().map(StoredCycle::from).collect(),
            findings: report.findings,
            warnings: report.warnings,
            unread: report.unread,
        }
    }
}

impl From<StoredReport> for (String, Report) {
    fn from(stored: StoredReport) -> Self {
        let report = Report {
            id: stored.id,
            machine: stored.machine,
            identity: stored.identity,
            soc: stored.soc.and_then(|it| it.parse().ok()),
            cycles: stored.cycles.into_iter().map(Cycle::from).collect(),
            findings: stored.findings,
            warnings: stored.warnings,
            unread: stored.unread,
            lacks_evidence: true,
            ..Report::default()
        };
        (stored.name, report)
    }
}

impl From<Cycle> for StoredCycle {
    fn from(cycle: Cycle) -> Self {
        let durations = cycle.durations.iter();
        let findings = cycle
            .cause
            .finding
            .iter()
            .chain(&cycle.cause.other_findings);
        Self {
            findings: findings
                .filter(|_| !cycle.outcome.is_good())
                .cloned()
                .collect(),
            durations: durations
                .map(|(it, length)| (it.name().into(), length))
                .collect(),
            id: cycle.id,
            sleep: cycle.sleep,
            ends: cycle.exact_ends,
            identity: cycle.own_identity,
            kind: cycle.kind,
            outcome: cycle.outcome,
            complete: cycle.complete,
            dry_run: cycle.is_dry_run,
            cause: cycle.cause,
            wake: cycle.wake,
            evidence: cycle.citations,
            devices: cycle.devices,
            trace: cycle.trace,
        }
    }
}

impl From<StoredCycle> for Cycle {
    fn from(stored: StoredCycle) -> Self {
        let is_sound = |it: &KeptTrace| it.ticks.is_empty() || it.ticks.len() == it.codes.len();
        let mut cycle = Self {
            id: stored.id,
            sleep: stored.sleep,
            exact_ends: stored.ends,
            own_identity: stored.identity,
            kind: stored.kind,
            outcome: stored.outcome,
            complete: stored.complete,
            is_dry_run: stored.dry_run,
            cause: stored.cause,
            wake: stored.wake,
            citations: stored.evidence,
            devices: stored.devices,
            trace: stored.trace.filter(|it| is_sound(it)),
            ..Self::default()
        };
        let (cause, mut findings) = (Arc::make_mut(&mut cycle.cause), stored.findings.into_iter());
        cause.finding = findings.next();
        cause.other_findings = findings.collect();
        for (name, length) in stored.durations {
            if let Some(measure) = Measure::from_name(&name) {
                cycle.durations.set(measure, length, None);
            }
        }
        cycle
    }
}
