// SPDX-License-Identifier: MIT OR Apache-2.0

//! What every other module speaks of. Data and its stored forms: nothing here reads evidence or decides.

mod account;
pub(crate) mod archive;
mod boot;
pub(crate) mod capture;
mod citation;
mod cycle;
mod date;
pub(crate) mod description;
pub(crate) mod divergence;
mod duration;
pub(crate) mod entry;
pub(crate) mod error;
mod finding;
pub(crate) mod firmware;
mod id;
pub mod identity;
pub(crate) mod json;
mod kind;
mod measure;
mod observation;
mod outcome;
mod phase;
pub(crate) mod product;
pub(crate) mod readings;
mod source;
mod stall;
pub(crate) mod stamp;
pub(crate) mod stream;
mod work;
pub(crate) mod wrapping;

pub(crate) use account::{Account, Proof, Signal, Timing, Unfinished, Wake, SCI_IRQ};
pub use boot::{Panic, Tag};
pub use citation::{Citation, Position};
pub(crate) use cycle::KeptTrace;
pub use cycle::{Cause, Cycle, GoodCycle, Marks};
pub(crate) use date::Dating;
pub use date::{Date, DateForm};
pub use duration::{Basis, Duration, Durations};
pub(crate) use duration::{Point, Span};
pub use finding::{Finding, FindingKey, KnownBug, Severity};
pub use id::Id;
pub use kind::Kind;
pub use measure::Measure;
pub(crate) use observation::Observed;
pub use observation::{Counts, Observation};
pub use outcome::{CycleKind, Outcome};
pub use phase::{Phase, Side};
pub use source::{JoinedBy, Source};
pub(crate) use stall::{HashMatch, Unrecorded};
pub use stall::{RecorderState, Stall, StalledTask, Watch};
pub(crate) use stamp::{Stamp, StampClock};
pub use work::Callback;
pub(crate) use work::{KeyLines, Length, Task, Work};
