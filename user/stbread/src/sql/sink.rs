// SPDX-License-Identifier: MIT OR Apache-2.0

//! Where the rows of a result go.

use std::io;

use rusqlite::types::Value;

/// Takes a result as it comes. It gets nothing from a query that fails before its first rows.
pub trait Sink {
    /// The names of the columns, which may repeat.
    fn begin(&mut self, columns: Vec<String>) -> io::Result<()>;
    fn row(&mut self, row: Vec<Value>) -> io::Result<()>;
    fn end(&mut self) -> io::Result<()>;
}
