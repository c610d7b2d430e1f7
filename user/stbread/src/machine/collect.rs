// SPDX-License-Identifier: MIT OR Apache-2.0

//! Everything about this machine that a report may need.

use std::fs;

use stb::{Capture, Kind};

use super::{capture_with, identity, postmortem, read, with_accounts, Facts, Source};

/// What maintainers ask for next. Reading them wakes no device.
const ATTACHMENTS: [&str; 3] = [
    "/proc/interrupts",
    "/proc/acpi/wakeup",
    "/proc/bus/input/devices",
];
const DEBUGFS_ATTACHMENTS: [&str; 2] = ["amd_stb/info", "wakeup_sources"];

/// The evidence of this boot and the one before. What cannot be read is a warning.
pub fn everything(source: Source) -> Capture {
    let mut all = Capture::default();
    if matches!(source, Source::Trace) {
        postmortem::add(&mut all, &[]);
    }
    let now = this_boot(source);
    all.parts.extend(now.parts);
    all.warnings.extend(now.warnings);
    all
}

fn this_boot(source: Source) -> Capture {
    let facts = Facts::gather();
    let (mut capture, _) = with_accounts(&facts, capture_with(&facts, source));
    identity::add(&mut capture);

    let files = ATTACHMENTS.map(|path| (path, fs::read(path).ok()));
    let in_debugfs = DEBUGFS_ATTACHMENTS.map(|file| (file, read(&facts, file).ok()));
    let listed = [("pci_devices", Some(pci_devices()))];
    for (name, bytes) in files.into_iter().chain(in_debugfs).chain(listed) {
        if let Some(bytes) = bytes.filter(|bytes| !bytes.is_empty()) {
            capture.add_as(name, Kind::Attachment, bytes);
        }
    }
    capture
}

/// What the addresses in a log stand for. Unlike `lspci`, this reads no configuration space.
fn pci_devices() -> Vec<u8> {
    let devices = fs::read_dir("/sys/bus/pci/devices").into_iter().flatten();
    let describe = |device: fs::DirEntry| {
        let field = |name| identity::line(device.path().join(name)).unwrap_or_default();
        let [vendor, id, class] = ["vendor", "device", "class"].map(field);
        let driver = fs::read_link(device.path().join("driver")).unwrap_or_default();
        let driver = driver.file_name().unwrap_or("-".as_ref()).to_string_lossy();
        let address = device.file_name().to_string_lossy().into_owned();
        format!("{address} {vendor}:{id} class {class} {driver}\n")
    };
    let mut lines: Vec<_> = devices.flatten().map(describe).collect();
    lines.sort();
    lines.concat().into_bytes()
}
