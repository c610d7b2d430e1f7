// SPDX-License-Identifier: MIT OR Apache-2.0

//! Loads users' postcode tables, from `--codes` and the configuration folders.

use std::path::{Path, PathBuf};

use anyhow::{anyhow, Result};
use stb::names::{parse_table, Format, Generation, Names, Rule, TableError};
use stb::{acpi, Capture};
use stb_record::Root;

use crate::{args::config::UserFiles, machine, render::terminal};

const FILES: UserFiles = UserFiles {
    folder: "codes",
    endings: ".toml, .csv or .h",
    accepts: |file| Format::of_file(file).is_some(),
};

#[derive(clap::Args)]
#[command(next_help_heading = "Names")]
pub struct Codes {
    /// Name codes from this TOML, CSV or C header file too, or from a folder of them; may be repeated
    #[arg(long = "codes", value_name = "FILE")]
    tables: Vec<PathBuf>,

    /// Use the meanings of this SoC generation, such as renoir, phoenix or strix
    #[arg(long, value_name = "NAME")]
    pub soc: Option<Generation>,
}

impl Codes {
    /// For output that others may get. A configured table may be private, so redacted output uses
    /// only those on the command line.
    pub fn load_for_sharing(&self, is_redacted: bool) -> Result<Names> {
        if !is_redacted {
            return self.load();
        }
        let tables = FILES.each_named(&self.tables, parse)?;
        if !tables.is_empty() {
            terminal::note("this has the names from your own postcode tables");
        }
        Ok(Names::with_tables(tables))
    }

    /// The command line overrides the configured tables, and those override the built-in ones.
    pub fn load(&self) -> Result<Names> {
        Ok(Names::with_tables(FILES.each(&self.tables, parse)?))
    }
}

/// `names` with the codes of this machine's ACPI tables, if this user may read those.
pub fn with_own_codes(names: &Names) -> Option<Names> {
    let mut capture = Capture::default();
    machine::setup::add_tables(&mut capture, &Root::default());
    let tables = capture.parts.iter().map(|it| (&*it.name, &it.bytes[..]));
    (!capture.parts.is_empty()).then(|| names.with_acpi(&acpi::read(tables)))
}

fn parse(file: &Path, bytes: &[u8]) -> Result<Vec<Rule>> {
    let name = file.display();
    let located = |fault: &TableError| format!("{name}:{}: {}", fault.line, fault.cause);
    let table = parse_table(file, bytes).map_err(|fault| anyhow!(located(&fault)))?;
    if let Some(first) = table.skipped.first() {
        let (first, count) = (located(first), table.skipped.len());
        terminal::warn(format!(
            "{first}\n#include is not followed, so this leaves out {count} of its definitions"
        ));
    }
    Ok(table.rules)
}
