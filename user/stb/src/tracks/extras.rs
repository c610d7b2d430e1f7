// SPDX-License-Identifier: MIT OR Apache-2.0

//! What is kept of events beyond their tracks' columns.

use std::num::NonZeroU64;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use crate::model::{Dating, Phase};

/// The value of one of an event's fields.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum Value {
    /// A number.
    Integer(i64),
    /// Untrusted text.
    Text(Box<str>),
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// An entry's index or an extra's, in four bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin(u32);

impl Origin {
    const EXTRA: u32 = 1 << 31;

    pub fn entry(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn extra(index: usize) -> Self {
        Self(index as u32 | Self::EXTRA)
    }

    #[inline]
    pub fn as_entry(self) -> Option<usize> {
        (self.0 < Self::EXTRA).then_some(self.0 as usize)
    }

    pub fn as_extra(self) -> Option<usize> {
        self.0.checked_sub(Self::EXTRA).map(|index| index as usize)
    }
}

/// How long a span took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Lasted {
    /// What the axis shows between its ends.
    #[default]
    AsShown,
    /// The nanoseconds that its source states.
    Stated(u64),
    /// One of its ends is missing.
    Unknown,
}

impl Lasted {
    pub fn of_us(us: f64) -> Self {
        Self::Stated((us * 1e3).round() as u64)
    }
}

/// What is kept of an event that is no entry.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Extra {
    /// Its place in [`Extras::parts`].
    pub part: Option<u32>,
    pub line: Option<u64>,
    /// As its line gives it.
    pub stamp_us: Option<u64>,
    pub dating: Option<Dating>,
    /// The phase of a callback.
    pub phase: Option<Phase>,
    /// It has no stamp, and lies beside its neighbour.
    pub is_untimed: bool,
    pub lasted: Lasted,
    /// Set where it differs from the section's.
    pub uncertainty_ns: Option<u64>,
    /// Set where it does not follow from the position.
    pub cycle: Option<usize>,
    pub fields: Vec<(&'static str, Value)>,
}

impl Extra {
    /// Adds a field, if its value is known.
    pub fn add(&mut self, key: &'static str, value: Option<impl Into<Value>>) {
        self.fields.extend(value.map(|it| (key, it.into())));
    }
}

/// An [`Extra`] in few bytes, since each line of a log has one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Packed {
    line: Option<NonZeroU64>,
    stamp_us_plus_one: Option<NonZeroU64>,
    /// Where the rest of it is in [`Extras::shared`].
    rest: usize,
}

impl Packed {
    pub fn line(self) -> Option<u64> {
        self.line.map(NonZeroU64::get)
    }

    pub fn stamp_us(self) -> Option<u64> {
        self.stamp_us_plus_one.map(|us| us.get() - 1)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Extras {
    pub list: Vec<Packed>,
    /// Each without its line and stamp, which leaves few different ones.
    shared: IndexSet<Extra, FxBuildHasher>,
    pub parts: IndexSet<String, FxBuildHasher>,
    /// The first entry that each part of the trace holds, and its place in `parts`.
    pub entry_parts: Vec<(usize, Option<u32>)>,
    /// The entries that have no time though their section has, in order.
    pub untimed_entries: Vec<usize>,
    /// The first entry of each run, and how far its times may be from the kernel's clock.
    pub entry_errors: Vec<(usize, u64)>,
}

impl Extras {
    /// Returns its place in the list.
    pub fn push(&mut self, mut extra: Extra) -> usize {
        let stamp_us = extra.stamp_us.take();
        let line = extra.line.take().and_then(NonZeroU64::new);
        extra.fields.shrink_to_fit();
        self.list.push(Packed {
            line,
            stamp_us_plus_one: stamp_us.and_then(|us| NonZeroU64::new(us.saturating_add(1))),
            rest: self.shared.insert_full(extra).0,
        });
        self.list.len() - 1
    }

    /// All of an extra but its line and stamp.
    pub fn rest(&self, packed: Packed) -> &Extra {
        &self.shared[packed.rest]
    }

    pub fn entry_error(&self, index: usize) -> Option<u64> {
        let begun = self
            .entry_errors
            .partition_point(|&(first, _)| first <= index);
        self.entry_errors[..begun].last().map(|&(_, error)| error)
    }
}
