// SPDX-License-Identifier: MIT OR Apache-2.0

//! Diagnoses this machine: this boot with all that it can tell, the one before by what is left of
//! it, and earlier ones by their logs.

use anyhow::Result;
use stb::diagnose::{Diagnosis, Machine, Scan};

use crate::{
    gather::Gathering,
    machine::{self, journal, postmortem, Source},
    store::baseline,
};

pub fn diagnose<'a>(start: impl Fn() -> Gathering<'a>, boots: u32) -> Result<Diagnosis> {
    let mut now = start();
    now.capture = match now.reading.read {
        Some(source) => machine::capture(source)?,
        None => machine::sleep_evidence()?,
    };
    machine::identity::add(&mut now.capture);
    baseline::add_here(&mut now.capture);
    let is_trace = matches!(now.reading.read, None | Some(Source::Trace));
    let remains = (is_trace && boots > 1).then(|| postmortem::remains(&now.capture));
    let remains = remains.flatten();
    let has_last = remains.is_some() || matches!(now.reading.read, Some(Source::PreviousBoot));
    let mut diagnosis = now.diagnose(&Machine::default())?;

    if let Some(capture) = remains {
        let mut last = start();
        last.capture = capture;
        baseline::add_here(&mut last.capture);
        diagnosis.add_earlier(last.diagnose(&Machine::default())?);
    }

    let mut earlier = start();
    let mut scan = Scan::new(earlier.rules, "journal of earlier boots");
    let (mut has_any, newest) = (false, 1 + u32::from(has_last));
    for boots_ago in (newest..boots).rev() {
        // Not every machine has a journal, or one that outlives a boot.
        has_any |= journal::read(boots_ago, |bytes| scan.push(bytes)).unwrap_or(false);
    }
    if has_any {
        scan.push(postmortem::start_of_boot(newest - 1).as_bytes());
        earlier.add_scan(scan);
        diagnosis.add_earlier(earlier.diagnose(&Machine::default())?);
    }
    Ok(diagnosis)
}
