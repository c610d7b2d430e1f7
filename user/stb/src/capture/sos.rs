// SPDX-License-Identifier: MIT OR Apache-2.0

//! Which of a sosreport's thousands of files tell of sleep.

use crate::read::rotation;

/// The folder that only a sosreport has.
pub const SIGN: &str = "sos_commands";

/// The folders that hold its logs.
pub const FOLDERS: [&str; 4] = [
    "sos_commands/kernel",
    "sos_commands/logs",
    "var/log",
    "sys/fs/pstore",
];

/// Whether `path` leads through the folder [`SIGN`].
pub(super) fn is_sign_in(path: &str) -> bool {
    path.split('/').any(|it| it == SIGN)
}

/// Whether the file at `path` in a sosreport is a log with the kernel's messages.
pub fn is_log(path: &str) -> bool {
    let (folder, file) = path.rsplit_once('/').unwrap_or_default();
    let has_log_name = file.starts_with("dmesg")
        || (file.starts_with("journalctl")
            && !file.contains("--disk-usage")
            && !file.contains("--list-boots"))
        || rotation::split(path).is_some();
    has_log_name && FOLDERS.iter().any(|it| folder.ends_with(it))
}
