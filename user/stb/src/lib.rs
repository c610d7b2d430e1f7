// SPDX-License-Identifier: MIT OR Apache-2.0

//! Reads AMD Smart Trace Buffer captures and kernel logs, and says what happened in each sleep.
//!
//! Data flows one way: a [`Capture`] holds raw parts, [`read`] parses each of them once, and
//! [`analyse`] makes a [`Report`]. Nothing here touches a file, a clock or a terminal.
//!
//! ```
//! use stb::{cycles::Outcome, Capture, Knowledge, Options};
//!
//! let log = "PM: suspend entry (s2idle)\n\
//!            xhci_hcd 0000:c1:00.3: PM: failed to suspend async: error -16\n\
//!            PM: suspend exit\n";
//! let (mut capture, knowledge) = (Capture::default(), Knowledge::default());
//! capture.add("dmesg", log.into())?;
//! let evidence = stb::read(capture, &knowledge, &Options::default())?;
//! let report = stb::analyse(evidence, &knowledge);
//!
//! assert_eq!(report.cycles[0].outcome, Outcome::Aborted);
//! assert_eq!(report.cycles[0].cause.culprit.as_deref(), Some("0000:c1:00.3"));
//! # Ok::<(), stb::Error>(())
//! ```
//!
//! To walk entries without copying them, use [`Dump`], [`Snapshot`] or [`Entries`].

#![warn(unnameable_types)]

#[path = "../../../kmod/abi.rs"]
pub mod abi;
mod analyse;
mod capture;
mod check;
pub mod cycles;
mod knowledge;
mod model;
mod read;
mod report;
mod stats;
pub mod text;
pub mod tracks;

// `Documentation/library.md` lists each of these.
pub use analyse::analyse;
pub use bytes::Bytes;
pub use capture::{bundle, intake::Intake, paste, redact, sos};
pub use check::{
    headlines::{Headline, Topic},
    setup as doctor,
};
pub use knowledge::{divergence, names, Knowledge, Reference, Rule, RuleError, Rules};
pub use model::{
    capture::{Capture, Origin, Part},
    entry::{Entries, Entry, WordOrder},
    error::Error,
    identity,
    product::Product,
    Basis, Callback, Citation, Duration, Finding, FindingKey, Id, Kind, KnownBug, Measure, Phase,
    Position, Severity, Side,
};
pub use read::{
    acpi, baseline,
    counters::pmc,
    decode, gpu,
    log::{s2idle::database as s2idle_database, PSTORE},
    postmortem, read, recording, stall,
    timeline::Timeline,
    trace::{
        clock, console,
        dump::{Dump, Layout, RingStart},
        encode, follow,
        snapshot::Snapshot,
        steps::Step,
    },
    Evidence, Options,
};
pub use report::Report;
pub use stats::{fleet, history, latency};
pub use tracks::perfetto;

#[cfg(doctest)]
#[doc = include_str!("../../../Documentation/library.md")]
struct Manual;
