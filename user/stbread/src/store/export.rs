// SPDX-License-Identifier: MIT OR Apache-2.0

//! Prepares a store's records and bundles to be read elsewhere.

use anyhow::{Context, Result};
use stb::{history::Record, redact::Redactor, Capture, Kind};

use super::{baseline, Contents, Store};

impl Store {
    /// A record's bundle, with all that a reader elsewhere lacks: its baseline, and the record itself.
    pub fn export(&self, id: u64) -> Result<Capture> {
        let (mut capture, record) = (self.capture(id)?, self.record(id)?);
        baseline::add_observation(&mut capture, &record);
        baseline::add(&mut capture, self, &record.identity);
        capture.add_as(Record::PART, Kind::Attachment, record.to_bytes());
        Ok(capture)
    }
}

impl Contents {
    /// Redacts the records as they would be in a bundle.
    pub fn redact_records(&mut self, redactor: &mut Redactor) -> Result<()> {
        let stored = Vec::from_iter(self.records.iter().map(Record::to_bytes));
        for bytes in &stored {
            redactor.learn(Kind::Attachment, &bytes[..])?;
        }
        for (record, bytes) in self.records.iter_mut().zip(&stored) {
            let mut copy = Vec::new();
            redactor.copy(Kind::Attachment, &bytes[..], &mut copy)?;
            *record = Record::parse(&copy).context("cannot redact a record")?;
        }
        Ok(())
    }
}
