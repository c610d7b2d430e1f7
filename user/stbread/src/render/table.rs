// SPDX-License-Identifier: MIT OR Apache-2.0

//! Text in aligned columns. Widths are those on a terminal, where some characters take two columns.

use std::io::{self, Write};

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::{palette, plain, styled};

/// Text with its control characters spelled out and its styles applied.
#[derive(Clone, Default)]
pub struct Cell {
    text: String,
    width: usize,
}

impl Cell {
    pub fn new(text: impl AsRef<str>) -> Self {
        Self::styled(Style::new(), text)
    }

    pub fn styled(style: Style, text: impl AsRef<str>) -> Self {
        Self::default().and(style, text)
    }

    /// Appends text in a style of its own.
    pub fn and(mut self, style: Style, text: impl AsRef<str>) -> Self {
        let text = plain(text.as_ref());
        if style.is_plain() {
            self.text += &text;
        } else if !text.is_empty() {
            self.text += &styled(style, &text);
        }
        self.width += text.width();
        self
    }
}

/// A column grows to fit its title and its cells.
#[derive(Clone)]
pub struct Column {
    title: String,
    is_right_aligned: bool,
    width: usize,
    max_width: usize,
    gap: usize,
}

impl Column {
    pub fn left(title: &str) -> Self {
        Self {
            title: title.into(),
            is_right_aligned: false,
            width: 0,
            max_width: usize::MAX,
            gap: 2,
        }
    }

    pub fn right(title: &str) -> Self {
        Self {
            is_right_aligned: true,
            ..Self::left(title)
        }
    }

    pub fn min_width(self, width: usize) -> Self {
        Self { width, ..self }
    }

    /// A wider cell pushes the rest of its own row aside, and does not widen the column.
    pub fn max_width(self, max_width: usize) -> Self {
        Self { max_width, ..self }
    }

    /// The spaces between this column and the one before it: two, unless set.
    pub fn gap(self, gap: usize) -> Self {
        Self { gap, ..self }
    }
}

pub struct Table {
    columns: Vec<Column>,
}

impl Table {
    pub fn new(indent: usize, columns: impl IntoIterator<Item = Column>) -> Self {
        let mut columns = Vec::from_iter(columns);
        if let Some(first) = columns.first_mut() {
            first.gap = indent;
        }
        let mut table = Self { columns };
        table.fit(&table.titles(Style::new()));
        table
    }

    /// Writes the whole table: its titles, if it has any, and `rows`.
    pub fn write<R: AsRef<[Cell]>>(
        mut self,
        out: &mut impl Write,
        rows: impl IntoIterator<Item = R>,
    ) -> io::Result<()> {
        // No row can be written before the last is measured. They may be many, so they wait packed.
        let (mut text, mut cells, mut lengths) = (String::new(), Vec::new(), Vec::new());
        for row in rows {
            self.fit(row.as_ref());
            for cell in row.as_ref() {
                text += &cell.text;
                cells.push((cell.text.len(), cell.width));
            }
            lengths.push(row.as_ref().len());
        }
        if self.columns.iter().any(|column| !column.title.is_empty()) {
            self.write_titles(out)?;
        }
        let mut rest = text.as_str();
        let mut cells = cells.into_iter().map(|(len, width)| {
            let cell;
            (cell, rest) = rest.split_at(len);
            (cell, width)
        });
        lengths
            .into_iter()
            .try_for_each(|len| self.write_cells(out, cells.by_ref().take(len)))
    }

    /// Widens the columns for `row`.
    pub fn fit(&mut self, row: &[Cell]) {
        for (column, cell) in self.columns.iter_mut().zip(row) {
            if cell.width <= column.max_width {
                column.width = column.width.max(cell.width);
            }
        }
    }

    pub fn write_titles(&self, out: &mut impl Write) -> io::Result<()> {
        self.write_row(out, &self.titles(palette().heading))
    }

    /// A row may lack its last cells. It never ends in padding.
    pub fn write_row(&self, out: &mut impl Write, row: &[Cell]) -> io::Result<()> {
        self.write_cells(out, row.iter().map(|cell| (&*cell.text, cell.width)))
    }

    /// Takes all of `cells`, each a text and its width.
    fn write_cells<'c>(
        &self,
        out: &mut impl Write,
        cells: impl Iterator<Item = (&'c str, usize)>,
    ) -> io::Result<()> {
        let (mut spaces, mut columns) = (0, self.columns.iter());
        for (column, (text, width)) in cells.filter_map(|cell| Some((columns.next()?, cell))) {
            let padding = column.width.saturating_sub(width);
            let before = if column.is_right_aligned { padding } else { 0 };
            spaces += column.gap + before;
            if !text.is_empty() {
                (0..spaces).try_for_each(|_| out.write_all(b" "))?;
                out.write_all(text.as_bytes())?;
                spaces = 0;
            }
            spaces += padding - before;
        }
        writeln!(out)
    }

    fn titles(&self, style: Style) -> Vec<Cell> {
        let title = |column: &Column| Cell::styled(style, &column.title);
        self.columns.iter().map(title).collect()
    }
}

/// Writes an empty line and then `rows`, left-aligned. The first row holds the titles.
pub fn write_grid(out: &mut impl Write, rows: &[Vec<String>]) -> io::Result<()> {
    let columns = rows[0].iter().map(|title| Column::left(title));
    let cells = rows[1..]
        .iter()
        .map(|row| Vec::from_iter(row.iter().map(Cell::new)));
    writeln!(out)?;
    Table::new(0, columns).write(out, cells)
}

/// `rows` under their `titles`, without the columns that are empty. Other gaps get a dash.
pub fn grid<const N: usize>(titles: [&str; N], rows: &[[Option<String>; N]]) -> Vec<Vec<String>> {
    let used = Vec::from_iter((0..N).filter(|&at| rows.iter().any(|row| row[at].is_some())));
    let mut grid = vec![used.iter().map(|&at| titles[at].into()).collect()];
    for row in rows {
        let cell = |&at: &usize| row[at].clone().unwrap_or("-".into());
        grid.push(used.iter().map(cell).collect());
    }
    grid
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_whatever_the_characters() {
        let table = Table::new(1, [Column::left("name"), Column::right("n")]);
        let rows = [["触摸板", "1"], ["e\u{301}", "22"], ["a\n", ""]];
        let mut out = Vec::new();
        let cells = rows.map(|row| row.map(Cell::new));
        table.write(&mut out, cells).unwrap();
        let expected = " name     n\n 触摸板   1\n e\u{301}       22\n a\\n\n";
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }
}
