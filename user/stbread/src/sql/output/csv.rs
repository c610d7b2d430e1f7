// SPDX-License-Identifier: MIT OR Apache-2.0

//! CSV with a heading. NULL is an empty cell, and text is never a formula.

use std::io::{self, Write};

use rusqlite::types::Value;

use super::value::{is_number, spell};
use crate::{
    render::csv::{write_row, Cell},
    sql::Sink,
};

pub struct Csv<W>(W);

impl<W: Write> Csv<W> {
    pub fn new(out: W) -> Self {
        Self(out)
    }
}

impl<W: Write> Sink for Csv<W> {
    fn begin(&mut self, columns: Vec<String>) -> io::Result<()> {
        write_row(&mut self.0, columns.iter().map(|name| Cell::text(name)))
    }

    fn row(&mut self, row: Vec<Value>) -> io::Result<()> {
        let cells = row.iter().map(|value| match spell(value) {
            Some(number) if is_number(value) => Cell::number(number),
            text => Cell::text(&text.unwrap_or_default()),
        });
        write_row(&mut self.0, cells)
    }

    fn end(&mut self) -> io::Result<()> {
        Ok(())
    }
}
