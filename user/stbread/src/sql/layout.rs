// SPDX-License-Identifier: MIT OR Apache-2.0

//! Numbers the rows of one table through all reports.

use std::{ops::Range, sync::Arc};

use rusqlite::types::Value;

use super::data::{Role, Row, Sheet, Table};

/// The rows of one track, or in a table without groups, of one report. It is never empty.
pub struct Group {
    pub numbers: Range<usize>,
    sheet: usize,
    /// Its place in the report.
    place: usize,
    /// The number of its report's first row.
    first_of_sheet: usize,
}

pub struct Layout {
    pub table: &'static Table,
    pub groups: Vec<Group>,
    pub row_count: usize,
    sheets: Arc<[Sheet]>,
}

impl Layout {
    pub fn new(table: &'static Table, sheets: Arc<[Sheet]>) -> Self {
        let (mut groups, mut row_count) = (Vec::new(), 0);
        for (sheet, content) in sheets.iter().enumerate() {
            let first_of_sheet = row_count;
            for (place, size) in (table.sizes)(content).into_iter().enumerate() {
                if size > 0 {
                    groups.push(Group {
                        numbers: row_count..row_count + size,
                        sheet,
                        place,
                        first_of_sheet,
                    });
                    row_count += size;
                }
            }
        }
        Self {
            table,
            groups,
            row_count,
            sheets,
        }
    }

    /// How a search can use a column. Among many reports, an id is not a row's number.
    pub fn role(&self, column: usize) -> Role {
        match self.table.columns[column].role {
            Role::Id if self.sheets.len() > 1 => Role::Plain,
            Role::Place | Role::Code => Role::Plain,
            role => role,
        }
    }

    pub fn group_of(&self, number: usize) -> usize {
        self.groups.partition_point(|it| it.numbers.end <= number)
    }

    pub fn row(&self, number: usize) -> Row<'_> {
        let group = &self.groups[self.group_of(number)];
        Row {
            sheet: &self.sheets[group.sheet],
            group: group.place,
            row: number - group.numbers.start,
            id: number - group.first_of_sheet,
        }
    }

    /// `None` is NULL.
    pub fn cell(&self, number: usize, column: usize) -> Option<Value> {
        (self.table.columns.get(column)?.cell)(self.row(number))
    }
}
