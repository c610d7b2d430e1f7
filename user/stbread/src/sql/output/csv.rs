// SPDX-License-Identifier: MIT OR Apache-2.0

//! CSV with a heading. NULL is an empty cell, and text is never a formula.

use std::io::{self, Write};

use rusqlite::types::Value;

use super::{is_number, spell};
use crate::{output::csv::cell, sql::Sink};

pub struct Csv<W>(W);

impl<W: Write> Csv<W> {
    pub fn new(out: W) -> Self {
        Self(out)
    }

    fn line(&mut self, cells: impl Iterator<Item = String>) -> io::Result<()> {
        match cells.collect::<Vec<_>>().join(",") {
            // Readers skip an empty line.
            line if line.is_empty() => writeln!(self.0, "\"\""),
            line => writeln!(self.0, "{line}"),
        }
    }
}

impl<W: Write> Sink for Csv<W> {
    fn begin(&mut self, columns: Vec<String>) -> io::Result<()> {
        self.line(columns.iter().map(|name| cell(name)))
    }

    fn row(&mut self, row: Vec<Value>) -> io::Result<()> {
        self.line(row.iter().map(|value| match spell(value) {
            Some(number) if is_number(value) => number.into_owned(),
            text => cell(&text.unwrap_or_default()),
        }))
    }

    fn end(&mut self) -> io::Result<()> {
        Ok(())
    }
}
