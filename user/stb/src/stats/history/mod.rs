// SPDX-License-Identifier: MIT OR Apache-2.0

//! A machine's past sleeps: what each cost, how many failed, and what changed before they did.
//!
//! ```
//! use stb::cycles::Outcome;
//! use stb::history::{Event, Record, Sleep, Trend};
//!
//! let record = |id, kernel: &str, outcome| {
//!     let mut record = Record::new(Event::Sleep(Box::new(Sleep { outcome, ..Sleep::default() })));
//!     (record.id, record.identity.kernel) = (id, Some(kernel.into()));
//!     record
//! };
//! let records = [record(1, "7.2.9", Outcome::Slept), record(2, "7.3.0", Outcome::Aborted)];
//!
//! let trend = Trend::of(&records, &[]);
//! assert_eq!(trend.tally.rate(), Some(0.5));
//! assert_eq!(trend.onset.unwrap().changes[0].to, "7.3.0");
//! ```

mod changes;
mod drain;
pub mod excerpt;
mod judge;
mod power;
mod prune;
mod record;
mod report;
mod trend;

pub use crate::model::{Counts, Observation};
pub use changes::{changes, changes_before_each, Change};
pub use drain::{findings_since, NORMAL_DRAIN};
pub use power::{Battery, Drain, NoDrain, Power};
pub use prune::{prune, Limits, Removal, Stored};
pub use record::{Event, Operation, Record, Round, Sleep};
pub use trend::{Onset, Period, Tally, Trend};
