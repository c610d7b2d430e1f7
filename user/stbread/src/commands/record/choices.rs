// SPDX-License-Identifier: MIT OR Apache-2.0

//! The settings of a recording, as flags, variables and config files give them.

use std::{path::PathBuf, time::Duration};

use anyhow::{bail, Context, Result};
use itertools::Itertools;
use stb_record::{Domains, Metric, Settings};

use crate::args::{
    common,
    config::{self, UserFiles},
    root::{root, ROOT_VARIABLE},
};

const DOMAIN_FILES: UserFiles = UserFiles {
    folder: "domains",
    endings: ".toml",
    accepts: |file| file.extension().is_some_and(|ending| ending == "toml"),
};

/// The sources that `--sources` chooses from.
pub const SOURCES: [&str; 3] = ["stb", "ftrace", "log"];

/// Each is `None` until somebody chooses it.
#[derive(Clone, Default, clap::Args)]
pub struct Choices {
    /// The bundle to write [default: a new recording-N.stb.tar.zst]
    #[arg(long, short, value_name = "FILE", env = "STBREAD_OUTPUT")]
    pub output: Option<PathBuf>,

    /// Any of stb, ftrace and log; or all, or none [default: all]
    #[arg(long, value_name = "LIST", env = "STBREAD_SOURCES")]
    #[arg(value_delimiter = ',')]
    sources: Option<Vec<String>>,

    /// More ftrace events, as SYSTEM:EVENT, SYSTEM or EVENT
    #[arg(long, value_name = "LIST", value_delimiter = ',', env = "STBREAD_EVENTS", value_parser = event)]
    events: Option<Vec<String>>,

    /// Any of busy, temp, power, mem_usage, vcn_activity and jpeg_activity; or all, or none
    /// [default: all]
    #[arg(long, value_name = "LIST", env = "STBREAD_METRICS")]
    #[arg(value_delimiter = ',')]
    metrics: Option<Vec<String>>,

    /// The time between samples of those metrics [default: 100ms]
    #[arg(long, value_name = "TIME", env = "STBREAD_INTERVAL", value_parser = time)]
    interval: Option<Duration>,

    /// Trace the calls of any of va_api, rocdecode_api, rocjpeg_api and your own domains; or all
    /// [default: none]
    #[arg(long, value_name = "LIST", env = "STBREAD_DOMAINS")]
    #[arg(value_delimiter = ',')]
    domains: Option<Vec<String>>,

    /// More domains or functions: TOML files, or folders of them
    #[arg(long, value_name = "PATHS", env = "STBREAD_DOMAIN_FILES")]
    #[arg(value_delimiter = ':')]
    domain_files: Option<Vec<String>>,

    /// More folders in which the domains' libraries may be
    #[arg(long, value_name = "FOLDERS", env = "STBREAD_LIBRARY_PATH")]
    #[arg(value_delimiter = ':')]
    library_path: Option<Vec<String>>,

    /// ftrace's buffer for each CPU [default: 4MiB]
    #[arg(long, value_name = "SIZE", env = "STBREAD_BUFFER_SIZE", value_parser = kibibytes)]
    buffer_size: Option<u32>,

    /// A fixed time between drains of the firmware's trace [default: by how fast it fills]
    #[arg(long, value_name = "TIME", env = "STBREAD_DRAIN_INTERVAL", value_parser = time)]
    drain_interval: Option<Duration>,

    /// Where the recording is kept until it ends [default: $TMPDIR, or /var/tmp]
    #[arg(long, value_name = "FOLDER", env = "STBREAD_SPOOL")]
    spool: Option<PathBuf>,

    /// Read sys, proc and dev in this folder, and leave the real machine alone
    #[arg(long, value_name = "FOLDER", env = ROOT_VARIABLE)]
    root: Option<PathBuf>,
}

pub fn time(text: &str) -> Result<Duration, String> {
    common::time_in(text, 0.001..=365.0 * 86_400.0, "1 ms to a year")
}

fn kibibytes(text: &str) -> Result<u32, String> {
    match common::size(text)? {
        bytes if (4 << 10..=256 << 20).contains(&bytes) => Ok((bytes >> 10) as u32),
        _ => Err("expected a size from 4KiB to 256MiB".into()),
    }
}

/// `set_event` would take a space for a second event, and a `!` for the removal of one.
fn event(text: &str) -> Result<String, String> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || "_-:/*".contains(c);
    let name = Some(text.trim()).filter(|name| name.chars().all(is_name));
    name.map(String::from)
        .ok_or_else(|| "expected a name such as irq:irq_handler_entry".into())
}

/// The words of a list, each once. An empty variable is an empty list.
fn words(list: &Option<Vec<String>>) -> Vec<&str> {
    let words = list.iter().flatten().map(|word| word.trim());
    words.filter(|word| !word.is_empty()).unique().collect()
}

fn paths(list: &Option<Vec<String>>) -> Vec<PathBuf> {
    let paths = list.iter().flatten().filter(|path| !path.is_empty());
    paths.map(PathBuf::from).collect()
}

/// The items of `known` that a list names; `None` if no list was given.
fn pick<'a, T>(
    what: &str,
    list: &Option<Vec<String>>,
    known: impl IntoIterator<Item = (&'a str, T)>,
) -> Result<Option<Vec<T>>> {
    let (words, known) = (words(list), Vec::from_iter(known));
    let names: Vec<_> = known.iter().map(|(name, _)| *name).collect();
    let is_known = |word| names.contains(word) || ["all", "none"].contains(word);
    if let Some(word) = words.iter().find(|word| !is_known(word)) {
        let names = names.join(", ");
        bail!("`{word}` is no {what}; choose from {names}, all and none");
    }
    let is_picked = |(name, _): &(&str, T)| words.contains(name) || words.contains(&"all");
    let picked = known.into_iter().filter(is_picked).map(|(_, item)| item);
    Ok(list.is_some().then(|| picked.collect()))
}

impl Choices {
    /// These, and from `weaker` what they leave open.
    pub fn or(self, weaker: Self) -> Self {
        Self {
            output: self.output.or(weaker.output),
            sources: self.sources.or(weaker.sources),
            events: self.events.or(weaker.events),
            metrics: self.metrics.or(weaker.metrics),
            interval: self.interval.or(weaker.interval),
            domains: self.domains.or(weaker.domains),
            domain_files: self.domain_files.or(weaker.domain_files),
            library_path: self.library_path.or(weaker.library_path),
            buffer_size: self.buffer_size.or(weaker.buffer_size),
            drain_interval: self.drain_interval.or(weaker.drain_interval),
            spool: self.spool.or(weaker.spool),
            root: self.root.or(weaker.root),
        }
    }

    pub fn domain_files(&self) -> Vec<PathBuf> {
        paths(&self.domain_files)
    }

    /// The built-in domains, with the user's.
    pub fn known_domains(&self) -> Result<Domains> {
        let mut domains = Domains::builtin();
        DOMAIN_FILES.each(&self.domain_files(), |path, bytes| {
            let added = domains.add(&config::text(path, bytes)?);
            added.with_context(|| path.display().to_string())
        })?;
        Ok(domains)
    }

    pub fn settings(&self, known: &Domains) -> Result<Settings> {
        let default = Settings::default();
        let sources = pick("source", &self.sources, SOURCES.map(|name| (name, name)))?;
        let [stb, ftrace, log] =
            SOURCES.map(|name| sources.as_ref().is_none_or(|it| it.contains(&name)));
        let metrics = Metric::ALL.map(|metric| (metric.name(), metric));
        let domains = known
            .iter()
            .map(|(name, it)| (name.as_str(), (name.clone(), it.clone())));
        Ok(Settings {
            root: root(self.root.as_deref())?,
            spool: self.spool.clone(),
            stb,
            drain_interval: self.drain_interval,
            ftrace,
            events: words(&self.events).into_iter().map(Into::into).collect(),
            buffer_kib: self.buffer_size.unwrap_or(default.buffer_kib),
            domains: pick("domain", &self.domains, domains)?.unwrap_or(default.domains),
            library_path: paths(&self.library_path),
            log,
            metrics: pick("metric", &self.metrics, metrics)?.unwrap_or(default.metrics),
            interval: self.interval.unwrap_or(default.interval),
        })
    }
}
