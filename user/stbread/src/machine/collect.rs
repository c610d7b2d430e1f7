// SPDX-License-Identifier: MIT OR Apache-2.0

//! Everything about this machine that a report may need.

use std::fs;

use stb::{Capture, Kind};

use super::{capture_with, debugfs::read, postmortem, setup, with_log_and_figures, Facts, Source};

/// What maintainers ask for next. Reading them wakes no device.
const ATTACHMENTS: [&str; 3] = [
    "/proc/interrupts",
    "/proc/acpi/wakeup",
    "/proc/bus/input/devices",
];
const DEBUGFS_ATTACHMENTS: [&str; 2] = ["amd_stb/info", "wakeup_sources"];

/// The evidence of this boot and the one before. What cannot be read is a warning.
pub fn everything(source: Source) -> Capture {
    let mut all = match source {
        Source::Trace => postmortem::gather(),
        _ => Capture::default(),
    };
    all.extend(this_boot(source));
    all
}

fn this_boot(source: Source) -> Capture {
    let facts = Facts::gather();
    let (mut capture, _) = with_log_and_figures(&facts, capture_with(&facts, source));
    setup::add_with_identity(&mut capture);

    let files = ATTACHMENTS.map(|path| (path, fs::read(path).ok()));
    let in_debugfs = DEBUGFS_ATTACHMENTS.map(|file| (file, read(&facts, file).ok()));
    for (name, bytes) in files.into_iter().chain(in_debugfs) {
        if let Some(bytes) = bytes.filter(|bytes| !bytes.is_empty()) {
            capture.add_as(name, Kind::Attachment, bytes);
        }
    }
    capture
}
