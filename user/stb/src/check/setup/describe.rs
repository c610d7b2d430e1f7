// SPDX-License-Identifier: MIT OR Apache-2.0

//! Makes one description of all that a capture shows of the machine.

use std::collections::BTreeSet;

use super::{fix::blacklists, tables};
use crate::{
    check::hardware::{Hardware, Named},
    model::{
        description::{field, Description},
        identity::Identity,
        Cycle, CycleKind,
    },
    read::log::{describe_boot, Log},
    Report,
};

/// AMD's GPIO controller has no more.
const MAX_PINS: usize = 256;

/// The machine as it was last seen: its own description first, and then its tables and its log.
pub fn describe(report: &Report) -> Description {
    let stored = report.setup.description.clone().unwrap_or_default();
    let logged = report.logs.iter().rev().find_map(|it| it.describe(None));
    let identity = report.identity.clone().unwrap_or_default();
    let is_suspend = |it: &&Cycle| matches!(it.kind, CycleKind::S2idle | CycleKind::S3);
    let last = report.cycles.iter().rfind(is_suspend);
    complete(stored, logged, &identity, last, report)
}

/// The machine as it was in one cycle, which begins `at` this line of a log.
pub(super) fn describe_at(report: &Report, cycle: &Cycle, at: Option<(&Log, u64)>) -> Description {
    let logged = at.and_then(|(log, line)| log.describe(Some(line)));
    let mut stored = report.setup.description.clone().unwrap_or_default();
    let mut identity = report.identity.clone().unwrap_or_default();
    // Only a machine knows its boot's id. Any other command line may be that of another boot.
    let is_own = identity.boot_id.is_some();
    identity.command_line.take_if(|_| !is_own);
    stored.add_identity(&identity);

    let then = logged.as_ref().and_then(|it| it.get("boot.command_line"));
    let now = stored.get("boot.command_line");
    // The log may have cut a long one.
    let is_other_boot = then
        .zip(now)
        .is_some_and(|(then, now)| !now.starts_with(then));
    if is_other_boot || (!is_own && report.setup.description.is_none()) {
        stored = Description::default();
        let own = at.and_then(|(log, line)| log.facts.identity(Some(line), &log.order));
        stored.add_identity(&Identity {
            command_line: None,
            ..own.unwrap_or_default()
        });
    }
    complete(stored, logged, &identity, Some(cycle), report)
}

/// Adds what a kernel log shows of the boot, for a capture that will not hold those lines.
pub fn add_boot_log(description: &mut Description, log: &[u8]) {
    description.add_missing(describe_boot(log));
}

/// Each GPIO pin and each GPE that the ACPI tables have a device for, and those devices in words.
pub fn wake_routes(report: &Report) -> Vec<(String, String)> {
    let Some(acpi) = report.acpi() else {
        return Vec::new();
    };
    let hardware = Hardware(&report.setup);
    let interrupts = acpi.devices.iter().flat_map(|it| &it.gpio);
    let claimed = interrupts.map(|it| &it.pin);
    let pins = BTreeSet::from_iter(claimed.chain(acpi.gpio_events.keys())).into_iter();
    let pins = pins.map(|&pin| (format!("GPIO {pin}"), hardware.on_pin(pin.into())));
    let gpes = acpi.gpe_devices.keys();
    let gpes = gpes.map(|&gpe| (format!("GPE {gpe:#04X}"), hardware.on_gpe(gpe)));
    let named = pins.chain(gpes).filter(|(_, devices)| !devices.is_empty());
    named
        .map(|(route, it)| (route, Named::list(&it, " or ")))
        .collect()
}

fn complete(
    mut description: Description,
    logged: Option<Description>,
    identity: &Identity,
    cycle: Option<&Cycle>,
    report: &Report,
) -> Description {
    description.add_missing(tables::describe(&report.setup.tables));
    description.add_missing(logged.unwrap_or_default());
    description.add_identity(identity);
    match cycle.map(|it| it.kind) {
        Some(CycleKind::S2idle) => description.offer("sleep.mode", "s2idle"),
        Some(CycleKind::S3) => description.offer("sleep.mode", "deep"),
        _ => {}
    }
    add_consequences(&mut description);

    let pins = description.lists.get_mut("gpio").into_iter().flatten();
    for pin in pins.take(MAX_PINS) {
        let number = field(pin, "name").parse();
        let devices = number.map(|it| Hardware(&report.setup).on_pin(it));
        let devices = Named::list(&devices.unwrap_or_default(), " or ");
        pin.insert("device".into(), devices);
    }
    description
}

/// The facts that follow from others.
fn add_consequences(description: &mut Description) {
    let date = description.get("bios.date").unwrap_or_default();
    let year = date.rsplit_once('/').map(|(_, year)| year.to_owned());
    let command_line = description.get("boot.command_line").unwrap_or_default();
    let mut words = command_line.rsplit(' ');
    let mask = words.find_map(|it| it.strip_prefix("amdgpu.ppfeaturemask="));
    let in_files = description.list("blacklist").iter();
    let blocked = blacklists(command_line).flat_map(|(_, modules)| modules);
    let blocked = blocked.chain(in_files.map(|it| field(it, "modules")));
    let blocked = blocked.collect::<Vec<_>>().join(" ").replace('-', "_");
    for (key, value) in [
        ("bios.year", year),
        ("amdgpu.ppfeaturemask", mask.map(String::from)),
        ("modules.blocked", Some(blocked).filter(|it| !it.is_empty())),
    ] {
        if let Some(value) = value {
            description.offer(key, value);
        }
    }
}
