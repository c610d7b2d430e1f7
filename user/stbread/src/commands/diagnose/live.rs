// SPDX-License-Identifier: MIT OR Apache-2.0

//! Diagnoses this machine: this boot with all that it can tell, and earlier ones by their logs.

use anyhow::Result;
use stb::diagnose::{Diagnosis, Machine, Scan};

use crate::{
    gather::Gathering,
    machine::{self, journal},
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
    let mut diagnosis = now.diagnose(&Machine::default())?;

    let mut earlier = start();
    let mut scan = Scan::new(earlier.rules, "journal of earlier boots");
    let mut has_any = false;
    for boots_ago in (1..boots).rev() {
        // Not every machine has a journal, or one that outlives a boot.
        has_any |= journal::read(boots_ago, |bytes| scan.push(bytes)).unwrap_or(false);
    }
    if has_any {
        scan.push(&start_of_this_boot());
        earlier.add_scan(scan);
        diagnosis.add_earlier(earlier.diagnose(&Machine::default())?);
    }
    Ok(diagnosis)
}

/// The lines that show that the last boot is over, and why.
fn start_of_this_boot() -> Vec<u8> {
    const ENOUGH: usize = 2 << 20;
    let mut head = Vec::new();
    let _ = journal::read(0, |bytes| {
        head.extend(bytes.iter().take(ENOUGH - head.len()))
    });
    let head = String::from_utf8_lossy(&head);
    let reasons = head.lines().filter(|line| line.contains("reset reason"));
    let reasons: String = reasons.flat_map(|line| [line, "\n"]).collect();
    match reasons.is_empty() {
        true => b"-- Reboot --\n".into(),
        false => reasons.into_bytes(),
    }
}
