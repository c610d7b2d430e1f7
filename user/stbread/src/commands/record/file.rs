// SPDX-License-Identifier: MIT OR Apache-2.0

//! `record.toml`: each key is one of the settings' flags, and is read by that flag's parser.

use std::{
    error::Error,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{anyhow, bail, Context, Result};
use clap::{Args, Command, FromArgMatches};
use serde_json::json;
use stb_record::Settings;
use toml::{Table, Value};

use super::choices::{Choices, SOURCES};
use crate::args::config;

const NAME: &str = "record.toml";

fn flags() -> Command {
    let command = Choices::augment_args(Command::new(NAME).no_binary_name(true));
    command.mut_args(|flag| flag.env(None))
}

/// The file that was named, or else the usual ones.
pub fn load(named: Option<&Path>) -> Result<Choices> {
    let usual = config::config_folders().into_iter().map(|it| it.join(NAME));
    let files = match named {
        Some(file) => vec![file.to_owned()],
        None => usual.filter(|file| file.exists()).collect(),
    };
    let mut choices = Choices::default();
    for file in &files {
        let parsed = parse(&config::text(file, &config::read(file)?)?);
        choices = parsed.context(file.display().to_string())?.or(choices);
    }
    Ok(choices)
}

fn parse(text: &str) -> Result<Choices> {
    let mut choices = Choices::default();
    for (key, value) in toml::from_str::<Table>(text)? {
        let (command, id) = (flags(), key.replace('-', "_"));
        let Some(flag) = command.get_arguments().find(|flag| *flag.get_id() == *id) else {
            bail!("`{key}` is no setting; stbread record --print-config shows them all");
        };
        let values = match value {
            Value::Array(_) if flag.get_value_delimiter().is_none() => {
                bail!("{key}: expected one value, not a list")
            }
            Value::Array(values) if values.is_empty() => vec![Value::String(String::new())],
            Value::Array(values) => values,
            value => vec![value],
        };
        let long = id.replace('_', "-");
        let words = values.iter().map(|value| match value {
            Value::String(text) => Ok(format!("--{long}={text}")),
            Value::Integer(number) => Ok(format!("--{long}={number}")),
            Value::Float(number) => Ok(format!("--{long}={number}")),
            _ => Err(anyhow!("{key}: expected text or a number")),
        });
        let matches = flags().try_get_matches_from(words.collect::<Result<Vec<_>>>()?);
        let one = matches.and_then(|matches| Choices::from_arg_matches(&matches));
        let why = |error: clap::Error| match error.source() {
            Some(cause) => anyhow!("{key}: {cause}"),
            None => anyhow!("{key}: {}", error.kind()),
        };
        choices = one.map_err(why)?.or(choices);
    }
    Ok(choices)
}

/// A file that gives these settings. One that is left to its default rule is a comment.
pub fn text(choices: &Choices, settings: &Settings) -> String {
    let path = |path: &Path| json!(path.to_string_lossy());
    let paths = |paths: &[PathBuf]| Vec::from_iter(paths.iter().map(|it| path(it)));
    let time = |time: Duration| json!(format!("{}ms", time.as_micros() as f64 / 1e3));
    let is_on = [settings.stb, settings.ftrace, settings.log];
    let sources = SOURCES.iter().zip(is_on).filter(|(_, is_on)| *is_on);
    let root = &settings.root;
    let values = json!({
        "output": choices.output.as_deref().map(path),
        "sources": Vec::from_iter(sources.map(|(name, _)| name)),
        "events": settings.events,
        "metrics": Vec::from_iter(settings.metrics.iter().map(|metric| metric.name())),
        "interval": time(settings.interval),
        "domains": Vec::from_iter(settings.domains.iter().map(|(name, _)| name)),
        "domain_files": paths(&choices.domain_files()),
        "library_path": paths(&settings.library_path),
        "buffer_size": format!("{}KiB", settings.buffer_kib),
        "drain_interval": settings.drain_interval.map(time),
        "spool": settings.spool.as_deref().map(path),
        "root": (!root.is_real()).then(|| path(root.path())),
    });
    let mut text =
        format!("# Settings of stbread record. Save this as ~/.config/stbread/{NAME}.\n");
    for flag in flags().get_arguments() {
        let (key, help) = (flag.get_id(), flag.get_help().cloned().unwrap_or_default());
        // JSON's strings and lists are TOML's, but for one character.
        let line = match &values[key.as_str()] {
            serde_json::Value::Null => format!("# {key} = \"...\""),
            value => format!("{key} = {value}").replace('\x7F', r"\u007F"),
        };
        text += &format!("\n# {help}\n{line}\n");
    }
    text
}
