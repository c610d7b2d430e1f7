// SPDX-License-Identifier: MIT OR Apache-2.0

//! A line that tells of a sleep's course.

use std::{rc::Rc, sync::Arc};

use super::matcher::Meaning;
use crate::{
    knowledge::patterns::{Pattern, Statement},
    model::{Citation, Position, Stamp},
};

pub(super) struct Event {
    pub line: u64,
    pub stamp: Option<Stamp>,
    pub pattern: &'static Pattern,
    meaning: Rc<Meaning>,
}

impl Event {
    pub fn of(line: &super::Line, meaning: &Rc<Meaning>) -> Option<Self> {
        let statement = meaning.statement.as_ref()?;
        meaning.is_event(line).then(|| Self {
            line: line.number,
            stamp: line.stamp,
            pattern: statement.pattern,
            meaning: meaning.clone(),
        })
    }

    pub fn says(&self) -> &Statement {
        let statement = self.meaning.statement.as_ref();
        statement.expect("an event is made only of a message with a statement")
    }

    pub fn text(&self) -> &Arc<str> {
        &self.meaning.text
    }

    pub fn cite(&self, part: &Arc<str>) -> Citation {
        Citation {
            part: part.clone(),
            position: Position::Line(self.line),
            text: self.text().clone(),
        }
    }
}

/// Stamps decide, and the order of the stages where they cannot. One step back is not
/// enough, since a reboot or a new year makes one.
pub(super) fn is_newest_first<'a>(events: impl Iterator<Item = &'a Event> + Clone) -> bool {
    let by_stamp = trend(events.clone().filter_map(|e| e.stamp.map(|s| s.us)));
    let by_stage = trend(events.filter_map(|event| event.pattern.stage));
    match by_stamp {
        ..=-2 => true,
        -1 => by_stage < 0,
        0 => by_stage < -1,
        1.. => false,
    }
}

/// Rises less falls.
fn trend<T: Ord>(values: impl Iterator<Item = T> + Clone) -> i64 {
    let pairs = values.clone().zip(values.skip(1));
    pairs.map(|(a, b)| b.cmp(&a) as i64).sum()
}
