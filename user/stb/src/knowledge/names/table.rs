// SPDX-License-Identifier: MIT OR Apache-2.0

//! A user's table: its format and its rules.

use std::path::Path;

use super::{csv, header, toml, Cause, Rule, TableError};
use crate::text::{self, clean_words};

/// The syntax of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// TOML, as the built-in tables are written.
    Toml,
    /// Comma-, semicolon-, tab- or bar-separated columns.
    Csv,
    /// A C header: `#define` and `enum`.
    Header,
}

impl Format {
    /// The format that the extension of `file` stands for.
    pub fn of_file(file: &Path) -> Option<Self> {
        match file.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "toml" => Some(Self::Toml),
            "csv" | "tsv" => Some(Self::Csv),
            "h" | "hpp" => Some(Self::Header),
            _ => None,
        }
    }

    fn of_text(text: &str) -> Self {
        let lines = || text.lines().map(str::trim);
        let c_starts = ["#define", "enum ", "typedef "];
        let is_c = |line: &str| c_starts.iter().any(|start| line.starts_with(start));
        let is_toml = |line: &str| {
            let key = line.split_once('=').map(|(key, _)| key.trim());
            line.starts_with('[')
                || key.is_some_and(|key| !key.contains([',', ';']) && key != "sep")
        };
        let first = lines().find(|line| !line.is_empty() && !line.starts_with('#'));
        if lines().any(is_c) {
            Self::Header
        } else if first.is_some_and(is_toml) {
            Self::Toml
        } else {
            Self::Csv
        }
    }
}

/// What a file defines.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// For [`super::Names::with_tables`].
    pub rules: Vec<Rule>,
    /// A header's definitions that were left out, because they need a file that it includes.
    pub skipped: Vec<TableError>,
}

/// Reads the table that was in `file`, whose name gives the format and each rule's default origin.
///
/// Without a known extension, the content decides. The text is UTF-8, or UTF-16 with a byte order
/// mark.
///
/// ```
/// use stb::names::{parse_table, Names};
///
/// let table = parse_table("smu.h".as_ref(), b"#define SMU_IDLE 0x5A000001 // nothing to do")?;
/// let names = Names::with_tables([table.rules]);
/// assert_eq!(names.lookup(0x5A00_0001, None).name, Some("SMU_IDLE"));
/// # Ok::<(), stb::names::TableError>(())
/// ```
pub fn parse_table(file: &Path, bytes: &[u8]) -> Result<Table, TableError> {
    let text = text::decode(bytes).map_err(|error| Cause::new(error.to_string()).at(error.line))?;
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    // Web pages put in no-break spaces, and DOS editors close a file with Ctrl-Z.
    let text = text.replace('\u{A0}', " ");
    let text = text.trim_end_matches('\x1A');
    let mut skipped = Vec::new();
    let mut rules = match Format::of_file(file).unwrap_or_else(|| Format::of_text(text)) {
        Format::Toml => toml::parse(text)?,
        Format::Csv => csv::parse(text)?,
        Format::Header => header::parse(text, &mut skipped)?,
    };
    if rules.is_empty() {
        let empty = || Cause::new("the table defines no codes").at(1);
        return Err(skipped.into_iter().next().unwrap_or_else(empty));
    }
    let file = clean_words(&file.to_string_lossy());
    for rule in &mut rules {
        rule.origin
            .get_or_insert_with(|| format!("{file}:{}", rule.line));
    }
    Ok(Table { rules, skipped })
}
