// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a capture is judged by, beside its own evidence: rules, names and other captures.

use std::path::{Path, PathBuf};

use anyhow::Result;
use stb::{fleet, names::Names, Knowledge};

use crate::{
    args::{codes::Codes, rules::UserRules},
    load::{title, with_good_traces, Grouping, Loader, Need, Reading, Reports},
};

#[derive(clap::Args)]
#[group(id = "knowledge")]
pub struct Args {
    /// Learn what good cycles look like from this capture, folder or digest, and not from the input [repeatable]
    #[arg(long, value_name = "INPUT")]
    baseline: Vec<PathBuf>,

    #[command(flatten)]
    pub codes: Codes,

    #[command(flatten)]
    rules: UserRules,
}

impl Args {
    /// `names` come from [`Self::codes`], whole or for sharing.
    pub fn load(&self, names: Names, reading: &Reading) -> Result<Knowledge> {
        let mut knowledge = self.rules.add_to(Knowledge::with_names(names))?;
        knowledge.soc = self.codes.soc;
        let loader = Loader::new(reading, &knowledge, Need::Trace);
        let all = self.baseline.iter().map(|path| reference(loader, path));
        let all: Vec<_> = all.collect::<Result<_>>()?;
        if !all.is_empty() {
            let reports = all.iter().flat_map(Reports::members).map(|it| &it.report);
            knowledge.references = fleet::references(&title(&self.baseline), reports);
        }
        Ok(knowledge)
    }
}

/// The reports of an input that others are compared with, each with its good cycles' entries.
pub fn reference(loader: Loader, input: &Path) -> Result<Reports> {
    loader.reports(&[input.into()], Grouping::AsItSeems, &with_good_traces)
}
