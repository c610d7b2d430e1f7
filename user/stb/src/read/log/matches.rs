// SPDX-License-Identifier: MIT OR Apache-2.0

//! The lines that rules match, with their repeats folded.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Hit, Line, Order};
use crate::{knowledge::template, model::Stamp};

/// Between two steps of a cycle, a rule keeps this many subjects apart.
const MAX_SUBJECTS: usize = 16;

/// A line that a rule matches, and its repeats up to the next step of a cycle.
#[derive(Debug)]
pub(crate) struct Match {
    pub first: Occurrence,
    /// The last repeat, if there is one.
    pub last: Option<Box<Occurrence>>,
    pub count: u64,
}

#[derive(Debug)]
pub(crate) struct Occurrence {
    pub hit: Arc<Hit>,
    pub line: u64,
    pub stamp: Option<Stamp>,
}

#[derive(Default)]
pub(super) struct Matches {
    list: Vec<Match>,
    /// Repeats fold into the last matches. These are their ranks and their subjects' hashes, which
    /// are quicker to search.
    recent: Vec<(u32, u32)>,
    /// The ranks of the rules that have shown some hardware, and need not do so again.
    present: FxHashSet<usize>,
}

impl Matches {
    /// A cycle has taken a step, so what follows is no repeat.
    pub fn turn(&mut self) {
        self.recent.clear();
    }

    pub fn push(&mut self, line: &Line, hits: &[Arc<Hit>]) {
        for hit in hits.iter().filter(|hit| hit.applies_to(line)) {
            if !hit.rule.is_presence || self.present.insert(hit.rank) {
                self.add(hit, line);
            }
        }
    }

    fn add(&mut self, hit: &Arc<Hit>, line: &Line) {
        let new = || Occurrence {
            hit: hit.clone(),
            line: line.number,
            stamp: line.stamp,
        };
        let (rank, hash) = (hit.rank as u32, hit.subject_hash);
        let start = self.list.len() - self.recent.len();
        let recent = self.list[start..].iter_mut().zip(&self.recent);
        let same_rule = recent.filter(|(_, it)| it.0 == rank);
        for (earlier, (known, key)) in same_rule.enumerate() {
            if key.1 == hash && have_one_subject(&known.first.hit, hit) {
                match &mut known.last {
                    Some(last) if Arc::ptr_eq(&last.hit, hit) => {
                        (last.line, last.stamp) = (line.number, line.stamp);
                    }
                    Some(last) => **last = new(),
                    None => known.last = Some(Box::new(new())),
                }
                known.count += 1;
                return;
            }
            if earlier + 1 == MAX_SUBJECTS {
                return;
            }
        }
        self.recent.push((rank, hash));
        self.list.push(Match {
            first: new(),
            last: None,
            count: 1,
        });
    }

    /// In the order of time, and on one line in that of the rules.
    pub fn finish(mut self, order: &Order) -> Vec<Match> {
        for Match { first, last, .. } in &mut self.list {
            if let Some(last) = last.as_mut().filter(|_| order.newest_first) {
                std::mem::swap(first, last);
            }
        }
        if *order != Order::default() {
            let key = |it: &Match| (order.place(it.first.line), it.first.hit.rank);
            self.list.sort_unstable_by_key(key);
        }
        self.list
    }
}

fn have_one_subject(a: &Hit, b: &Hit) -> bool {
    std::ptr::eq(a, b) || template::get(&a.fields, "subject") == template::get(&b.fields, "subject")
}
