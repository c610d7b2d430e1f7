// SPDX-License-Identifier: MIT OR Apache-2.0

//! Aligned columns for people. Their widths come from the first rows, so that the rest can stream.

use std::io::{self, Write};

use anstyle::Style;
use rusqlite::types::Value;

use super::{is_number, spell};
use crate::{
    sql::{sandbox, Sink},
    terminal::{plain, Palette},
};

/// So many bytes of rows are held back to be measured.
const SAMPLE: usize = 4 << 20;

/// A longer cell pushes the rest of its row aside, and not the whole column.
const WIDEST: usize = 72;

#[derive(Clone, Copy)]
struct Column {
    width: usize,
    is_numeric: bool,
}

pub struct Text<W> {
    out: W,
    palette: Palette,
    heading: Vec<Value>,
    held: Vec<Vec<Value>>,
    held_bytes: usize,
    /// Empty until the rows have been measured.
    columns: Vec<Column>,
}

fn shown(value: &Value) -> String {
    plain(&spell(value).unwrap_or("NULL".into())).into_owned()
}

impl<W: Write> Text<W> {
    pub fn new(out: W, palette: Palette) -> Self {
        Self {
            out,
            palette,
            heading: Vec::new(),
            held: Vec::new(),
            held_bytes: 0,
            columns: Vec::new(),
        }
    }

    fn release(&mut self) -> io::Result<()> {
        let (heading, held) = (
            std::mem::take(&mut self.heading),
            std::mem::take(&mut self.held),
        );
        let column = |(place, name): (usize, &Value)| {
            let cells = held.iter().map(|row| &row[place]);
            let widths = cells
                .clone()
                .chain([name])
                .map(|it| shown(it).chars().count());
            Column {
                width: widths.filter(|&it| it <= WIDEST).max().unwrap_or(WIDEST),
                is_numeric: cells.clone().any(is_number),
            }
        };
        self.columns = heading.iter().enumerate().map(column).collect();
        self.line(&heading, self.palette.heading)?;
        held.iter().try_for_each(|row| self.line(row, Style::new()))
    }

    fn line(&mut self, row: &[Value], style: Style) -> io::Result<()> {
        let mut space = 0;
        for (value, column) in row.iter().zip(&self.columns) {
            let text = shown(value);
            let padding = column.width.saturating_sub(text.chars().count());
            let before = if column.is_numeric { padding } else { 0 };
            let style = if *value == Value::Null {
                self.palette.faint
            } else {
                style
            };
            write!(self.out, "{:1$}{style}{text}{style:#}", "", space + before)?;
            space = padding - before + 2;
        }
        writeln!(self.out)
    }
}

impl<W: Write> Sink for Text<W> {
    fn begin(&mut self, columns: Vec<String>) -> io::Result<()> {
        self.heading = columns.into_iter().map(Value::Text).collect();
        Ok(())
    }

    fn row(&mut self, row: Vec<Value>) -> io::Result<()> {
        if !self.columns.is_empty() {
            return self.line(&row, Style::new());
        }
        self.held_bytes += sandbox::size(&row);
        self.held.push(row);
        match self.held_bytes < SAMPLE {
            true => Ok(()),
            false => self.release(),
        }
    }

    fn end(&mut self) -> io::Result<()> {
        match self.columns.is_empty() {
            true => self.release(),
            false => Ok(()),
        }
    }
}
