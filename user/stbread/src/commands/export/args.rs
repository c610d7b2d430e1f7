// SPDX-License-Identifier: MIT OR Apache-2.0

//! The flags of `stbread export`.

use std::{os::unix::fs::MetadataExt, path::PathBuf};

use crate::{args::privacy::Privacy, model, save::destination::Replacing};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  stbread export hang.stb.tar.zst -o hang.pftrace    # then open it at ui.perfetto.dev
  stbread export dmesg.txt ftrace.txt -o sleep.pftrace
  stbread export stb.bin --tick-hz 100MHz -o - | gzip > stb.pftrace.gz
  stbread export lab/ --format parquet -o tables/    # for DuckDB, pandas or Spark
  stbread export good/ --format digest -o good.digest   # for --baseline and --compare")]
pub struct Args {
    /// Bundles, traces, kernel logs, ftrace text, folders of them, or - for standard input
    /// [default: this machine]
    #[arg(value_name = "INPUT")]
    pub(super) inputs: Vec<PathBuf>,

    /// The file to write, or - for standard output; for Parquet, the folder to add to
    #[arg(long, short, value_name = "FILE")]
    pub(super) output: PathBuf,

    /// What to write
    #[arg(long, default_value = "perfetto")]
    pub(super) format: Format,

    #[command(flatten)]
    pub(super) replacing: Replacing,

    #[command(flatten)]
    pub(super) privacy: Privacy,

    #[command(flatten)]
    pub(super) model: model::Args,
}

impl Args {
    /// The permissions of what is written. What only root or its owner could read must not become
    /// everyone's.
    pub(super) fn mode(&self) -> u32 {
        let is_private = |path: &PathBuf| path.metadata().is_ok_and(|it| it.mode() & 0o044 == 0);
        let is_private = self.inputs.is_empty() || self.inputs.iter().any(is_private);
        if is_private || !self.privacy.is_on() {
            0o600
        } else {
            0o666
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Format {
    /// One machine's capture, for ui.perfetto.dev
    Perfetto,
    /// The tables of `stbread query`
    Parquet,
    /// Every report's results in one small file, which is an input like the reports themselves
    #[value(alias = "baseline")]
    Digest,
}
