// SPDX-License-Identifier: MIT OR Apache-2.0

//! The pins of AMD's GPIO controller that can interrupt or wake the machine.

use std::{collections::BTreeMap, fs, io::ErrorKind, thread, time::Duration};

use stb_record::files::{says, text};

use super::draft::{named, Draft};

/// Bits of a pin's register, from Linux's `pinctrl-amd.h`.
const INTERRUPT_OR_WAKE: u32 = 1 << 11 | 0b111 << 13;
const PENDING: u32 = 1 << 28;
/// A driver serves an interrupt in far less.
const SERVING_TIME: Duration = Duration::from_millis(50);

pub fn describe(draft: &mut Draft) {
    // The file asks every controller for its lines, such as one on USB.
    let mut chips = draft.entries("/sys/bus/gpio/devices").into_iter();
    if chips.any(|chip| says(chip.join("../power/runtime_status"), "suspended")) {
        let why = "Another GPIO controller is asleep, and a look would wake it.";
        return draft.explain("gpio", why);
    }
    let file = draft.root.debugfs().join("gpio");
    let first = match fs::read_to_string(&file) {
        Ok(table) => registers(&table),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            let how = "Run this with sudo, on a kernel that is not locked down.";
            return draft.explain("gpio", how);
        }
        Err(_) => return draft.explain("gpio", "Mount debugfs, and run this with sudo."),
    };
    let mut again = first.clone();
    if first.values().any(|register| register & PENDING != 0) {
        thread::sleep(SERVING_TIME);
        again = registers(&text(&file).unwrap_or_default());
    }
    let hex = |register: &u32| format!("{register:#x}");
    let used = first
        .iter()
        .filter(|(_, register)| *register & INTERRUPT_OR_WAKE != 0);
    let pins = used.map(|(pin, register)| {
        let fields = [
            ("register", Some(hex(register))),
            ("register_again", again.get(pin).map(hex)),
        ];
        named(pin.to_string(), fields)
    });
    if !first.is_empty() {
        draft.set_list("gpio", pins.collect());
    }
}

/// A pin's line begins with `#18` or `pin18` and a tab, and ends in its register.
fn registers(table: &str) -> BTreeMap<u32, u32> {
    let pin = |line: &str| {
        let (label, _) = line.split_once('\t')?;
        let number = label.trim_start_matches(|c: char| !c.is_ascii_digit());
        let register = u32::from_str_radix(line.rsplit_once("0x")?.1.trim(), 16).ok()?;
        Some((number.parse().ok()?, register))
    };
    table.lines().filter_map(pin).collect()
}
