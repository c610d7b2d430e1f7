// SPDX-License-Identifier: MIT OR Apache-2.0

//! Describes how a machine is set up. It judges nothing, changes nothing, and wakes no device.
//!
//! Only what the kernel has cached is read of a device: never its configuration space, nor an
//! ACPI device's `status`.

mod devices;
mod draft;
mod gpio;
mod kernel;
mod processor;
mod system;

use std::fs;

use stb::{
    acpi,
    doctor::{self, Description},
    history::changes,
    identity::Identity,
    Capture, Kind, Part,
};
use stb_record::{
    files::{entries, name},
    Root,
};

use super::{identity, journal, kmsg};
use draft::Draft;

const NEEDS_ROOT: &str = "Run this with sudo.";
const TABLES: &str = "/sys/firmware/acpi/tables";
/// What the checks take from the tables.
const FROM_TABLES: [&str; 6] = [
    "fadt.low_power_idle",
    "acpi.lps0_device",
    "acpi.entry_delay_ms",
    "ivrs.dma_protection",
    "acpi_undefined",
    "acpi_trace_port",
];
/// What they take from the kernel's lines at boot.
const FROM_LOG: [&str; 5] = [
    "nvme_setup",
    "sata_disk",
    "ahci",
    "missing_firmware",
    "ath11k.firmware",
];

/// All that `doctor` needs of the machine under `root`.
pub fn capture(root: &Root) -> Capture {
    let (mut capture, identity) = (Capture::default(), identity::versions(root));
    capture.add_as(Identity::PART, Kind::Identity, identity.to_bytes());
    add(&mut capture, root, &identity);
    capture
}

/// Adds this machine's identity, its description and its ACPI tables.
pub fn add_with_identity(capture: &mut Capture) {
    let identity = identity::read();
    capture.add_as(Identity::PART, Kind::Identity, identity.to_bytes());
    add(capture, &Root::default(), &identity);
}

/// Adds the description and the tables, unless a version has changed since the machine was `then`.
pub fn add_if_unchanged(capture: &mut Capture, then: &Identity) {
    let root = Root::default();
    let now = identity::versions(&root);
    if then.kernel.is_some() && changes(then, &now).is_empty() {
        add(capture, &root, &now);
    }
}

fn add(capture: &mut Capture, root: &Root, identity: &Identity) {
    let mut draft = Draft::new(root);
    draft.description.add_identity(identity);
    kernel::describe(&mut draft);
    processor::describe(&mut draft);
    devices::describe(&mut draft);
    gpio::describe(&mut draft);
    system::describe(&mut draft);
    let mut refused = Vec::new();
    if !add_tables(capture, root) {
        refused.extend(FROM_TABLES);
    }
    // A log that has those lines shows them itself, and they need not be read twice.
    let has_boot = |part: &Part| part.name == kmsg::PATH && is_whole(&part.bytes);
    if !capture.parts.iter().any(has_boot) {
        match boot_log(root) {
            Some(log) => doctor::add_boot_log(&mut draft.description, &log),
            None => refused.extend(FROM_LOG),
        }
    }
    for key in refused {
        draft.explain(key, NEEDS_ROOT);
    }
    let description = draft.description.to_bytes();
    capture.add_as(Description::PART, Kind::Description, description);
}

/// Returns whether all could be read. A table that is not allowed is not even opened.
pub fn add_tables(capture: &mut Capture, root: &Root) -> bool {
    let folder = root.join(TABLES);
    let mut has_all = true;
    for path in [entries(&folder), entries(folder.join("dynamic"))].concat() {
        let file = name(&path);
        if !acpi::is_allowed(file.trim_end_matches(|c: char| c.is_ascii_digit())) {
            continue;
        }
        match fs::read(&path) {
            Ok(table) if acpi::signature(&table).is_some_and(acpi::is_allowed) => {
                capture.add_as(&file, Kind::AcpiTable, table)
            }
            Ok(_) => {}
            Err(_) => has_all = false,
        }
    }
    has_all
}

/// Whether the kernel's own log still starts with record 0.
fn is_whole(log: &[u8]) -> bool {
    log.split(|&byte| byte == b',').nth(1) == Some(b"0")
}

/// The kernel's own log loses its first lines in time, and the journal keeps them.
fn boot_log(root: &Root) -> Option<Vec<u8>> {
    let own = kmsg::read(&root.join(kmsg::PATH)).ok();
    if own.as_deref().is_some_and(is_whole) || !root.is_real() {
        return own;
    }
    Some(journal::head(0)).filter(|it| !it.is_empty()).or(own)
}
