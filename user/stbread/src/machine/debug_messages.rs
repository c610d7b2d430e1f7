// SPDX-License-Identifier: MIT OR Apache-2.0

//! Switches `pm_debug_messages` on for a sleep. Only with it does the kernel log what woke it.

use std::fs;

use stb_record::files::says;

const SWITCH: &str = "/sys/power/pm_debug_messages";
/// Exists while stbread has the switch on. As a file, it outlives a hook that is killed.
const MARKER: &str = "/run/stbread-debug-messages";

/// A sleep can do without them, so a failure is no error.
pub fn switch_on() {
    if says(SWITCH, "0") {
        let _ = fs::write(MARKER, "").and_then(|()| fs::write(SWITCH, "1"));
    }
}

/// Leaves them on for a user who had them on.
pub fn restore() {
    if fs::exists(MARKER).unwrap_or(false) {
        let _ = fs::write(SWITCH, "0").and_then(|()| fs::remove_file(MARKER));
    }
}
