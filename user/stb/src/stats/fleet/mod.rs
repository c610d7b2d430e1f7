// SPDX-License-Identifier: MIT OR Apache-2.0

//! Many machines' reports together: what fails, under which version, and whether that is chance.
//!
//! ```
//! use stb::{fleet::{Breakdown, Field}, Capture, Knowledge, Options};
//!
//! let report = |bios: &str, end: &str| {
//!     let log = format!("DMI: Acme Book/B1, BIOS {bios} 01/02/2026\nPM: suspend entry (s2idle)\n{end}\n");
//!     let (mut capture, knowledge) = (Capture::default(), Knowledge::default());
//!     capture.add("dmesg", log.into()).unwrap();
//!     stb::analyse(stb::read(capture, &knowledge, &Options::default()).unwrap(), &knowledge)
//! };
//! let good = (0..10).map(|_| report("1.04", "PM: suspend exit"));
//! let hung = (0..10).map(|_| report("1.05", "-- Reboot --"));
//! let reports: Vec<_> = good.chain(hung).collect();
//!
//! let by_bios = Breakdown::new(&reports, &Field::new("bios"));
//! assert_eq!(by_bios.rows[1].rate.failed, 10);
//! assert_eq!(by_bios.differences[0].value, "1.05");
//! ```

mod breakdown;
mod chance;
pub mod digest;
mod field;
mod gate;
mod group;
mod machines;
mod repeats;
mod steps;
mod tally;

use std::collections::BTreeMap;

pub use breakdown::{Breakdown, Difference, Row, SignatureRate};
pub use chance::Rate;
pub use field::Field;
pub use gate::{Gate, NothingToCompare, Subject, Test};
pub use group::{group, other_errors, signature, Group};
pub use machines::{Arrangement, Proof};
pub use repeats::{count_once, Repeats};
pub use steps::{Step, StepChange};
pub use tally::Failure;

use crate::{baseline::GoodCycle, Reference, Report};

/// What other captures can be held against: one reference for each SoC among the `reports`, which
/// must have [kept their good traces](Report::keep_good_traces). Messages call them `name`.
pub fn references<'a>(name: &str, reports: impl IntoIterator<Item = &'a Report>) -> Vec<Reference> {
    let cycles = reports.into_iter().flat_map(|report| &report.cycles);
    let mut by_soc = BTreeMap::<_, Vec<_>>::new();
    for trace in cycles.filter_map(|cycle| cycle.trace.as_deref()) {
        let (codes, ticks) = (trace.codes.clone(), trace.ticks.clone());
        let of_soc = by_soc.entry(trace.soc.as_deref()).or_default();
        of_soc.push(GoodCycle { codes, ticks });
    }
    if by_soc.is_empty() {
        return vec![Reference::new(name, None, Vec::new())];
    }
    let reference = |(soc, cycles)| Reference::new(name, soc, cycles);
    by_soc.into_iter().map(reference).collect()
}
