// SPDX-License-Identifier: MIT OR Apache-2.0

//! Aligned columns for people. Their widths come from the first rows, so that the rest can stream.

use std::io::{self, Write};

use rusqlite::types::Value;

use super::value::{is_number, spell};
use crate::{
    render::{
        table::{Cell, Column, Table},
        Palette,
    },
    sql::{sandbox, Sink},
};

/// So many bytes of rows are held back to be measured.
const SAMPLE: usize = 4 << 20;

const MAX_COLUMN_WIDTH: usize = 72;

pub struct Text<W> {
    out: W,
    palette: Palette,
    titles: Vec<String>,
    held: Vec<Vec<Value>>,
    held_bytes: usize,
    /// `None` until the rows have been measured.
    table: Option<Table>,
}

impl<W: Write> Text<W> {
    pub fn new(out: W, palette: Palette) -> Self {
        Self {
            out,
            palette,
            titles: Vec::new(),
            held: Vec::new(),
            held_bytes: 0,
            table: None,
        }
    }

    /// Measures the rows that are held back, and writes them.
    fn release(&mut self) -> io::Result<()> {
        let held = std::mem::take(&mut self.held);
        let columns = self.titles.iter().enumerate().map(|(at, title)| {
            let is_numeric = held.iter().any(|row| is_number(&row[at]));
            let column = if is_numeric {
                Column::right
            } else {
                Column::left
            };
            column(title).max_width(MAX_COLUMN_WIDTH)
        });
        let mut table = Table::new(0, columns);
        for row in &held {
            table.fit(&cells(row, self.palette));
        }
        table.write_titles(&mut self.out)?;
        self.table = Some(table);
        held.into_iter().try_for_each(|row| self.row(row))
    }
}

fn cells(row: &[Value], palette: Palette) -> Vec<Cell> {
    let cell = |value| spell(value).map_or_else(|| Cell::styled(palette.faint, "NULL"), Cell::new);
    row.iter().map(cell).collect()
}

impl<W: Write> Sink for Text<W> {
    fn begin(&mut self, columns: Vec<String>) -> io::Result<()> {
        self.titles = columns;
        Ok(())
    }

    fn row(&mut self, row: Vec<Value>) -> io::Result<()> {
        if let Some(table) = &self.table {
            return table.write_row(&mut self.out, &cells(&row, self.palette));
        }
        self.held_bytes += sandbox::size(&row);
        self.held.push(row);
        if self.held_bytes >= SAMPLE {
            self.release()?;
        }
        Ok(())
    }

    fn end(&mut self) -> io::Result<()> {
        if self.table.is_none() {
            self.release()?;
        }
        Ok(())
    }
}
