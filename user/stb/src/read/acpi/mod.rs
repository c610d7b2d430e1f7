// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a machine's ACPI tables say about its sleep. Nothing in them is executed.
//!
//! [`read`] parses the AML into a tree, and follows the methods that matter along every branch
//! that they may take. What depends on the hardware or on the firmware's settings stays unknown.

mod calls;
mod code_names;
mod devices;
mod facts;
mod lps0;
mod namespace;
mod operators;
mod parse;
mod reach;
mod resources;
mod stores;
mod table;
mod term;
mod value;
mod walk;

use crate::knowledge::condition::any;
pub(crate) use facts::plain_path;
pub use facts::{
    Acpi, Call, Constraint, Delay, Device, GpioInterrupt, Hex, Ivrs, IvrsDevice, Lps0, Postcode,
    Trigger, Undefined, Uuid,
};
use namespace::{Namespace, ROOT};
use parse::Fault;
pub(crate) use table::allowed_table;
use table::Table;
pub use table::{is_allowed, signature};
use walk::Walker;

/// Reads one machine's tables, in any order. Each comes with the name that its warnings give it.
///
/// It cannot fail: a damaged table gives what it holds and a warning, and so does a set of tables
/// that lacks some. A table that [`is_allowed`] refuses is not looked into.
pub fn read<'a>(tables: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Acpi {
    let mut acpi = Acpi::default();
    let mut usable = Vec::new();
    for (name, bytes) in tables {
        match Table::new(name, bytes) {
            Ok(table) => {
                if let Some(damage) = table.damage() {
                    acpi.warn(format!("{name}: {damage}"));
                }
                usable.push(table);
            }
            Err(why) => acpi.warn(format!("{name}: {why}")),
        }
    }
    // The DSDT is loaded first. `SSDT2` comes before `SSDT10`.
    usable.sort_by_key(|table| (table.signature, table.name.len(), table.name));
    read_fixed_tables(&mut acpi, &usable);
    let namespace = load(&mut acpi, &usable);
    read_namespace(&mut acpi, namespace);
    acpi
}

impl Acpi {
    fn warn(&mut self, text: impl Into<String>) {
        self.warnings.push(text.into());
    }
}

fn read_fixed_tables(acpi: &mut Acpi, tables: &[Table]) {
    let first = |signature| tables.iter().find(|it| it.signature == signature);
    acpi.low_power_idle = first("FACP").and_then(Table::low_power_idle);
    if let Some(table) = first("IVRS") {
        acpi.ivrs = table.ivrs();
        if acpi.ivrs.as_ref().is_none_or(|it| !it.complete) && !table.is_cut() {
            acpi.warn(format!("{}: some devices could not be read", table.name));
        }
    }
}

fn load(acpi: &mut Acpi, tables: &[Table]) -> Namespace {
    let tables: Vec<_> = tables.iter().filter(|it| it.holds_aml()).collect();
    let dsdt = tables.first().filter(|it| it.signature == "DSDT");
    if dsdt.is_none() {
        acpi.warn("the ACPI tables include no DSDT, so most devices are missing");
    }
    let is_narrow = dsdt.is_some_and(|it| it.revision() < 2);
    let ones = if is_narrow { u32::MAX.into() } else { u64::MAX };
    let (namespace, faults) = parse::load(&tables, ones);
    let lacks_ssdts = dsdt.is_some() && tables.len() == 1 && namespace.has_externals;
    if lacks_ssdts {
        acpi.warn("the ACPI tables include none of the SSDTs that the DSDT refers to");
    }
    acpi.complete = dsdt.is_some() && !lacks_ssdts;
    for (table, faults) in tables.iter().zip(faults) {
        acpi.complete &= !table.is_cut() && faults.iter().all(|it| it.is_in_method);
        let first = faults.iter().min_by_key(|it| it.offset);
        if let Some(Fault { what, offset, .. }) = first.filter(|_| !table.is_cut()) {
            let others = match faults.len() {
                1 => String::new(),
                count => format!(", the first of {count} faults"),
            };
            acpi.warn(format!(
                "{}: some AML could not be read: {what} at offset {offset:#x}{others}",
                table.name
            ));
        }
    }
    namespace
}

fn read_namespace(acpi: &mut Acpi, mut namespace: Namespace) {
    let stores = stores::find(&namespace);
    let guards = Walker::new(&namespace, Some(&stores), &[]).guards();
    namespace.settle(&guards);
    let reaches = reach::find(&namespace);
    let mut walker = Walker::new(&namespace, Some(&stores), &reaches);
    let is_complete = acpi.complete;
    let is_proven = |found: &bool| *found || is_complete;

    let s3 = namespace.child(ROOT, b"_S3_");
    let has_s3 = s3.map_or(Some(false), |id| namespace[id].exists());
    acpi.has_s3 = has_s3.filter(is_proven);
    for &(address, scope) in &namespace.smu_addresses {
        let scopes = acpi.smu_addresses.entry(Hex(address)).or_default();
        scopes.insert(namespace.path(scope));
    }

    let devices = devices::find(&mut walker, is_complete);
    acpi.gpio_devices = devices::sole_claimants(&devices);
    let storage_d3 = any(devices.values().map(|it| it.storage_d3));
    acpi.storage_d3 = storage_d3.filter(is_proven);

    lps0::describe(acpi, &mut walker, &devices);
    for (pin, calls) in calls::gpio_events(&mut walker, &devices) {
        let notified = calls.iter().flat_map(|it| it.notifies.clone());
        acpi.gpio_events.insert(pin, notified.collect());
        acpi.calls.extend(calls);
    }
    acpi.calls.extend(calls::sleep_states(&mut walker));
    acpi.calls.extend(calls::handlers(&mut walker));
    if walker.is_exhausted() {
        acpi.warn("the ACPI tables take too many steps, so some methods were not followed");
    }

    acpi.devices = devices.into_values().collect();
    acpi.devices.sort_by(|a, b| a.path.cmp(&b.path));
    summarise(acpi);
}

/// Fills the maps that gather from several calls or devices, and drops what tells nothing.
fn summarise(acpi: &mut Acpi) {
    for device in &acpi.devices {
        for &gpe in &device.gpes {
            let devices = acpi.gpe_devices.entry(gpe).or_default();
            devices.insert(device.path.clone());
        }
    }
    for call in &mut acpi.calls {
        if !acpi.complete {
            call.undefined.clear();
        }
        match call.trigger {
            Trigger::Gpe { gpe } => {
                let devices = acpi.gpe_devices.entry(gpe).or_default();
                devices.extend(call.notifies.clone());
            }
            Trigger::Lps0 { .. }
            | Trigger::PrepareToSleep { state: 3 }
            | Trigger::Wake { state: 3 } => {
                for postcode in &call.postcodes {
                    let methods = acpi.postcodes.entry(postcode.code).or_default();
                    methods.insert(postcode.method.clone());
                }
            }
            _ => {}
        }
    }
    acpi.calls.retain(|call| {
        let has_lists =
            !(call.postcodes.is_empty() && call.notifies.is_empty() && call.undefined.is_empty());
        has_lists || call.delay != Delay::default() || call.in_s2idle != Some(false)
    });
}
