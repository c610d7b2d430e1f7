// SPDX-License-Identifier: MIT OR Apache-2.0

//! JSON, with one row on each line, as an object.

use std::{
    collections::HashSet,
    io::{self, Write},
};

use rusqlite::types::Value;
use serde_json::json;

use super::value::{is_number, spell};
use crate::{output::json::SCHEMA, sql::Sink};

pub struct Json<W> {
    out: W,
    /// Each column's name, in quotes.
    keys: Vec<String>,
    has_rows: bool,
}

impl<W: Write> Json<W> {
    pub fn new(out: W) -> Self {
        Self {
            out,
            keys: Vec::new(),
            has_rows: false,
        }
    }
}

/// The second `id` becomes `id:2`, or the next number that no column has.
fn unique(columns: &[String]) -> Vec<String> {
    let mut taken: HashSet<_> = columns.iter().cloned().collect();
    let mut seen = HashSet::new();
    let key = |name: &String| {
        if seen.insert(name.clone()) {
            Some(name.clone())
        } else {
            (2..)
                .map(|it| format!("{name}:{it}"))
                .find(|it| taken.insert(it.clone()))
        }
    };
    columns.iter().filter_map(key).collect()
}

impl<W: Write> Sink for Json<W> {
    fn begin(&mut self, columns: Vec<String>) -> io::Result<()> {
        let quoted = |key| json!(key).to_string();
        self.keys = unique(&columns).iter().map(quoted).collect();
        let columns = self.keys.join(",");
        write!(
            self.out,
            "{{\"schema\":{SCHEMA},\n\"columns\":[{columns}],\n\"rows\":["
        )
    }

    fn row(&mut self, row: Vec<Value>) -> io::Result<()> {
        let is_first = !std::mem::replace(&mut self.has_rows, true);
        self.out.write_all(if is_first { b"\n" } else { b",\n" })?;
        for (place, (key, value)) in self.keys.iter().zip(&row).enumerate() {
            write!(self.out, "{}{key}:", if place == 0 { '{' } else { ',' })?;
            match spell(value) {
                Some(number) if is_number(value) => self.out.write_all(number.as_bytes())?,
                text => serde_json::to_writer(&mut self.out, &text)?,
            }
        }
        self.out.write_all(b"}")
    }

    fn end(&mut self) -> io::Result<()> {
        self.out.write_all(b"\n]}\n")
    }
}
