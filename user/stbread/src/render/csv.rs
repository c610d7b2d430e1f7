// SPDX-License-Identifier: MIT OR Apache-2.0

//! Rows of CSV that are safe to open in a spreadsheet.

use std::{
    fmt::Display,
    io::{self, Write},
};

use serde_json::Value;

use super::plain;

/// One cell. The default is empty, which stands for an unknown value.
#[derive(Clone, Default)]
pub struct Cell(String);

impl Cell {
    /// Text that a spreadsheet will not take for a formula.
    pub fn text(text: &str) -> Self {
        let mut text = plain(text).into_owned();
        if text.trim_start().starts_with(['=', '+', '-', '@']) {
            text.insert(0, '\'');
        }
        Self(text)
    }

    /// A number, which keeps its minus sign.
    pub fn number(number: impl Display) -> Self {
        Self(number.to_string())
    }

    /// A field of the JSON output. An array's items are parted by spaces.
    pub fn json(value: &Value) -> Self {
        match value {
            Value::Null => Self::default(),
            Value::Number(number) => Self::number(number),
            Value::String(text) => Self::text(text),
            Value::Array(items) => {
                Self(Vec::from_iter(items.iter().map(|item| Self::json(item).0)).join(" "))
            }
            other => Self::text(&other.to_string()),
        }
    }
}

/// Writes a row and its line break.
pub fn write_row(out: &mut impl Write, cells: impl IntoIterator<Item = Cell>) -> io::Result<()> {
    // Not straight to `out`: the crate would flush it, and hide the kind of its errors.
    let mut line = Vec::new();
    csv::WriterBuilder::new()
        // This quotes a cell with a semicolon, where some spreadsheets would split it.
        .comment(Some(b';'))
        .buffer_capacity(256)
        .from_writer(&mut line)
        .write_record(cells.into_iter().map(|cell| cell.0))?;
    out.write_all(&line)
}

/// Writes the `fields` of a JSON object that `columns` names, as in "id,outcome".
pub fn write_fields(out: &mut impl Write, columns: &str, fields: &Value) -> io::Result<()> {
    write_row(out, columns.split(',').map(|it| Cell::json(&fields[it])))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The viewer's page is tested with the same rows.
    #[test]
    fn a_cell_stays_one_cell_of_text() {
        let rows = include_str!("../../tests/view/csv-rows.json");
        for (values, line) in serde_json::from_str::<Vec<(Vec<Value>, String)>>(rows).unwrap() {
            let mut out = Vec::new();
            write_row(&mut out, values.iter().map(Cell::json)).unwrap();
            assert_eq!(String::from_utf8(out).unwrap(), line + "\n");
        }
    }
}
