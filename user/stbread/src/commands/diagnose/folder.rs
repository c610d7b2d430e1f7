// SPDX-License-Identifier: MIT OR Apache-2.0

//! Tells a folder of many reports from one machine's files.

use std::path::{Path, PathBuf};

use anyhow::{bail, Result};
use stb::{diagnose::Diagnosis, kernel::log::is_pstore_part, Kind};

use super::Judge;
use crate::{input, machine, output::diagnosis::Subject};

#[derive(Default)]
struct Survey {
    reports: Vec<(String, Diagnosis)>,
    refusals: Vec<String>,
    /// Those of the parts in all the reports.
    kinds: Vec<Kind>,
}

impl Survey {
    /// Each entry is diagnosed and dropped before the next is read.
    fn of(judge: Judge, entries: Vec<(String, PathBuf)>) -> Self {
        let mut survey = Self::default();
        for (name, path) in entries {
            let mut gathering = judge.gathering();
            let added = gathering.add(&path, &name);
            let found = gathering.finish();
            // One crash fills many files of pstore.
            let parts = (found.capture.parts.iter()).filter(|p| !is_pstore_part(&p.bytes));
            let kinds: Vec<_> = parts.map(|p| p.kind).collect();
            match added.and_then(|()| judge.diagnose(found)) {
                Ok(diagnosis) => {
                    survey.reports.push((name, diagnosis));
                    survey.kinds.extend(kinds);
                }
                Err(error) => survey.refusals.push(format!("{error:#}")),
            }
        }
        survey
    }

    /// One machine gives a log, an ftrace and a trace. With a trace, `dmesg` and the journal too;
    /// with a dead boot, its journal and pstore.
    fn is_one_machine(&self) -> bool {
        let count = |kind| self.kinds.iter().filter(|&&known| known == kind).count();
        let traces = count(Kind::Snapshot).max(count(Kind::Dump));
        let dead = count(Kind::PreviousBoot);
        traces <= 1
            && dead <= 1
            && count(Kind::Identity) <= 1
            && count(Kind::KernelLog) <= 1 + traces + 3 * dead
            && count(Kind::Ftrace) <= 1
            && count(Kind::PmcStats) <= 3
    }

    fn into_subject(mut self) -> Result<Subject> {
        if self.reports.is_empty() {
            self.refusals.insert(0, "no report can be read".into());
            bail!(self.refusals.join("\n"));
        }
        Ok(Subject::Many {
            reports: self.reports,
            refusals: self.refusals,
        })
    }
}

/// Every file, and every entry of a folder, is a report.
pub fn each(judge: Judge, inputs: &[PathBuf]) -> Result<Subject> {
    let mut entries = Vec::new();
    for input in inputs {
        let paths = match input.is_dir() && !input::is_unpacked_bundle(input) {
            true => input::list(input)?
                .into_iter()
                .map(|(_, path)| path)
                .collect(),
            false => vec![input.clone()],
        };
        entries.extend(paths.into_iter().map(|p| (p.display().to_string(), p)));
    }
    Survey::of(judge, entries).into_subject()
}

pub fn as_it_seems(judge: Judge, folder: &Path) -> Result<Subject> {
    if machine::sleep::suspend_stats(folder).is_none() && !input::is_unpacked_bundle(folder) {
        let entries = input::list(folder)?;
        let folders = entries.iter().filter(|(_, path)| path.is_dir()).count();
        let survey = Survey::of(judge, entries);
        if !survey.is_one_machine() || (folders > 1 && survey.reports.len() > 1) {
            return survey.into_subject();
        }
    }
    Ok(Subject::One(judge.together(&[folder.to_owned()])?.into()))
}
