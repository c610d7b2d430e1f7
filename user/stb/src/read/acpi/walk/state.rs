// SPDX-License-Identifier: MIT OR Apache-2.0

//! What is known at one point of a method, over all the ways of getting there.

use itertools::{
    merge_join_by,
    EitherOrBoth::{Both, Left, Right},
};

use crate::read::acpi::value::{Cell, Value};

#[derive(Clone, Default)]
pub struct State {
    /// Only the cells that have been written, in order. They are few, and often copied.
    pub cells: Vec<(Cell, Value)>,
    pub min_delay_us: u64,
    pub max_delay_us: u64,
}

impl State {
    fn position(&self, cell: Cell) -> Result<usize, usize> {
        self.cells.binary_search_by_key(&cell, |(cell, _)| *cell)
    }

    pub fn get(&self, cell: Cell) -> Option<&Value> {
        Some(&self.cells[self.position(cell).ok()?].1)
    }

    pub fn set(&mut self, cell: Cell, value: Value) {
        match self.position(cell) {
            Ok(at) => self.cells[at].1 = value,
            Err(at) => self.cells.insert(at, (cell, value)),
        }
    }

    /// Merges the values of each cell. `unwritten` gives the value of one that a side lacks.
    pub fn merge<E>(
        self,
        other: State,
        merge: fn(&Value, &Value) -> Value,
        mut unwritten: impl FnMut(Cell) -> Result<Option<Value>, E>,
    ) -> Result<State, E> {
        let mut cells = Vec::with_capacity(self.cells.len().max(other.cells.len()));
        for pair in merge_join_by(self.cells, other.cells, |a, b| a.0.cmp(&b.0)) {
            let (cell, a, b) = match pair {
                Both((cell, a), (_, b)) => (cell, a, Some(b)),
                Left((cell, a)) | Right((cell, a)) => (cell, a, unwritten(cell)?),
            };
            let merged = b.filter(|b| *b != a).map(|b| merge(&a, &b));
            cells.push((cell, merged.unwrap_or(a)));
        }
        Ok(State {
            cells,
            min_delay_us: self.min_delay_us.min(other.min_delay_us),
            max_delay_us: self.max_delay_us.max(other.max_delay_us),
        })
    }
}
