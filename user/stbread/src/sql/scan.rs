// SPDX-License-Identifier: MIT OR Apache-2.0

//! Walks the rows of one table that may pass a [`Plan`]'s tests.

use std::{
    cmp::Reverse,
    collections::BinaryHeap,
    hash::{DefaultHasher, Hash, Hasher},
    ops::Range,
};

use rusqlite::types::Value;

use super::{
    data::Role,
    layout::Layout,
    plan::{Order, Plan, Test},
};

/// The values that SQLite gave for one test; `None` if one of them cannot narrow the search.
pub type Wanted = Option<Vec<Value>>;

/// It knows rows by their numbers in a [`Layout`], which must be the same in every call.
#[derive(Default)]
pub struct Scan {
    /// `None` at the end.
    pub current: Option<usize>,
    plan: Plan,
    searches: usize,
    /// For a join: every row, sorted by a hash of its cells in the columns that are tested.
    index: Option<Vec<(u64, usize)>>,
    /// The rows still to come, as runs within groups, the last run first.
    runs: Vec<Range<usize>>,
    /// Merges the runs by position. It has each run's next row: its position, its number, and the
    /// run's place in `runs`. For a falling order, the first two are negated.
    heap: BinaryHeap<Reverse<(i128, i64, usize)>>,
}

impl Scan {
    /// Goes to the first row.
    pub fn start(&mut self, layout: &Layout, plan: Plan, wanted: &[Wanted]) {
        if plan != self.plan {
            (self.plan, self.searches, self.index) = (plan, 0, None);
        }
        self.searches += 1;
        let indexed = self.look_up(layout, wanted);
        self.runs = indexed.unwrap_or_else(|| self.narrow(layout, wanted));
        self.runs.reverse();
        self.heap.clear();
        if self.plan.order != Order::ById {
            (0..self.runs.len()).for_each(|run| self.queue(layout, run));
        }
        self.advance(layout);
    }

    pub fn advance(&mut self, layout: &Layout) {
        if self.plan.order == Order::ById {
            while self.runs.last().is_some_and(Range::is_empty) {
                self.runs.pop();
            }
            self.current = self.runs.last_mut().and_then(Range::next);
        } else {
            self.current = self.heap.pop().map(|Reverse((_, number, run))| {
                self.queue(layout, run);
                number.unsigned_abs() as usize
            });
        }
    }

    /// Moves the next row of a run to the heap.
    fn queue(&mut self, layout: &Layout, run: usize) {
        let (next, sign) = match self.plan.order {
            Order::Falling => (self.runs[run].next_back(), -1),
            _ => (self.runs[run].next(), 1),
        };
        if let Some(number) = next {
            let position = i128::from(layout.row(number).position()) * i128::from(sign);
            let key = (position, number as i64 * sign, run);
            self.heap.push(Reverse(key));
        }
    }

    /// The least and the greatest value that the tests leave to the column with this role.
    fn bounds(&self, layout: &Layout, role: Role, wanted: &[Wanted]) -> [i64; 2] {
        let [mut least, mut greatest] = [0, i64::MAX];
        for (&(column, test), wanted) in self.plan.tests.iter().zip(wanted) {
            let wanted = wanted.as_deref().filter(|_| layout.role(column) == role);
            if let Some(&[Value::Integer(value)]) = wanted {
                if test != Test::AtMost {
                    least = least.max(value);
                }
                if test != Test::AtLeast {
                    greatest = greatest.min(value);
                }
            }
        }
        [least, greatest]
    }

    /// The runs that are left by the tests on ids, on positions and on whole groups.
    fn narrow(&self, layout: &Layout, wanted: &[Wanted]) -> Vec<Range<usize>> {
        let [first, last] = self.bounds(layout, Role::Id, wanted);
        let ids = first as usize..(last.saturating_add(1).max(0) as usize).min(layout.row_count);
        let [earliest, latest] = self.bounds(layout, Role::Position, wanted);
        if ids.is_empty() || latest < earliest {
            return Vec::new();
        }
        let mut runs = Vec::new();
        for group in &layout.groups[layout.group_of(ids.start)..=layout.group_of(ids.end - 1)] {
            let first = group.numbers.start;
            let passes = |(&(column, _), wanted): (&(usize, Test), &Wanted)| match wanted {
                Some(values) if layout.role(column) == Role::OfGroup => {
                    let cell = layout.cell(first, column);
                    cell.is_some_and(|cell| values.contains(&cell))
                }
                _ => true,
            };
            if !self.plan.tests.iter().zip(wanted).all(passes) {
                continue;
            }
            let mut run = group.numbers.clone();
            if [earliest, latest] != [0, i64::MAX] {
                let starts = &layout.row(first).track().start;
                run.start = first + starts.partition_point(|&at| at < earliest as u64);
                run.end = first + starts.partition_point(|&at| at <= latest as u64);
            }
            runs.push(run.start.max(ids.start)..run.end.min(ids.end));
        }
        runs
    }

    /// Finds rows through the index. That is built at the second search by the same columns, which
    /// shows this to be the inner loop of a join.
    fn look_up(&mut self, layout: &Layout, wanted: &[Wanted]) -> Option<Vec<Range<usize>>> {
        let tests = self.plan.tests.iter().zip(wanted);
        let keys = tests.filter(|((_, test), _)| *test == Test::Equals);
        let columns = || keys.clone().map(|(&(column, _), _)| column);
        let has = |role| columns().any(|column| layout.role(column) == role);
        if self.searches < 2 || !has(Role::Plain) || has(Role::Id) || has(Role::Position) {
            return None;
        }
        let mut hasher = DefaultHasher::new();
        for (_, values) in keys.clone() {
            match values.as_ref()?.first() {
                Some(value) => hash(value, &mut hasher),
                None => return Some(Vec::new()),
            }
        }
        let hashed = |number| {
            let mut hasher = DefaultHasher::new();
            for column in columns() {
                hash(&layout.cell(number, column)?, &mut hasher);
            }
            Some((hasher.finish(), number))
        };
        let index = self.index.get_or_insert_with(|| {
            let mut index = Vec::from_iter((0..layout.row_count).filter_map(hashed));
            index.sort_unstable();
            index
        });
        let key = hasher.finish();
        let from_key = &index[index.partition_point(|it| it.0 < key)..];
        let found = from_key.iter().take_while(|it| it.0 == key);
        Some(found.map(|&(_, number)| number..number + 1).collect())
    }
}

/// A plan tests only integers and texts.
fn hash(value: &Value, hasher: &mut DefaultHasher) {
    match value {
        Value::Integer(number) => number.hash(hasher),
        Value::Text(text) => text.hash(hasher),
        _ => {}
    }
}
