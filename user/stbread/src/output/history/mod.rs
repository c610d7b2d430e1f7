// SPDX-License-Identifier: MIT OR Apache-2.0

//! Writes a history of sleeps as text, JSON, CSV or Markdown.

pub mod data;
pub mod markdown;
pub mod text;
pub mod words;

use stb::{
    history::{self, Record, Trend},
    Finding, Severity,
};

use crate::store::{Contents, Store};

pub struct Report<'a> {
    store: &'a Store,
    records: &'a [Record],
    pub trend: Trend,
    pub findings: Vec<Finding>,
}

impl<'a> Report<'a> {
    pub fn new(store: &'a Store, contents: &'a Contents) -> Self {
        Self::since(store, contents, 0)
    }

    /// On the records from the id `first` on.
    pub fn since(store: &'a Store, contents: &'a Contents, first: u64) -> Self {
        let records = &contents.records;
        Self {
            store,
            records: &records[records.partition_point(|it| it.id < first)..],
            trend: Trend::since(records, &contents.unread, first),
            findings: history::findings_since(records, first),
        }
    }

    /// Whether a sleep failed or had an error, or a finding is one. That is what `--check` asks, so
    /// a panic while awake does not count.
    pub fn has_error(&self) -> bool {
        let is_error = |finding: &Finding| finding.severity == Severity::Error;
        self.records.iter().any(Record::is_sleep_with_error) || self.findings.iter().any(is_error)
    }
}
