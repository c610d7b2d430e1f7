// SPDX-License-Identifier: MIT OR Apache-2.0

//! The lines in which amd-s2idle names the machine.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::identity::Identity;

/// Only the first form that matches a line is used. Each group is named after a field.
const FORMS: [&str; 7] = [
    r"^[💻✅][ |]*(?<cpu>AMD .+?) \(family [0-9a-f]+ model",
    r"^💻[ |]*(?<product>.+?) \(.*\) running BIOS \S+ \((?<bios>.+)\) released (?<date>\S+)(?: and EC (?<ec>\S+))?",
    r"^💻[ |]*(?<product>.+?)(?: \([^(]*\))?$",
    r"^🐧[ |]*(?:Kernel (?<kernel>[0-9]\S+)|(?<os>.+))",
    r"^✅.*amd_pmc.* Firmware (?<smu>[0-9.]+)",
    r"^bios_version *\| *(?<bios>.+)",
    r"^/proc/cmdline: (?<command_line>.+)",
];

/// Adds what `message` says, unless an earlier line has said it.
pub(super) fn read(message: &str, machine: &mut Identity) {
    static COMPILED: LazyLock<[Regex; 7]> =
        LazyLock::new(|| FORMS.map(|form| Regex::new(form).expect("the forms are tested")));
    let starts = ["💻", "✅", "🐧", "bios_version", "/proc/cmdline"];
    if !starts.iter().any(|start| message.starts_with(start)) {
        return;
    }
    let Some(groups) = COMPILED.iter().find_map(|form| form.captures(message)) else {
        return;
    };
    for (name, field) in [
        ("cpu", &mut machine.cpu),
        ("product", &mut machine.product),
        ("bios", &mut machine.bios),
        ("date", &mut machine.bios_date),
        ("ec", &mut machine.ec),
        ("kernel", &mut machine.kernel),
        ("os", &mut machine.os),
        ("smu", &mut machine.smu),
        ("command_line", &mut machine.command_line),
    ] {
        if let Some(value) = groups.name(name) {
            field.get_or_insert_with(|| value.as_str().trim().to_owned());
        }
    }
}
