// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the ACPI tables add to a description.

use crate::{
    model::{
        description::{Description, Item},
        Citation, Side,
    },
    read::{acpi::Acpi, setup::Tables},
};

/// The security processor of Ryzen AI 300.
const PLUTON: &str = "MSFT0201";
/// The registers of the SMU's port for the trace.
const TRACE_PORT: [u32; 2] = [0x03B1_0524, 0x03B1_0A20];

pub(super) fn describe(tables: &Tables) -> Description {
    let mut description = Description::default();
    let Some(acpi) = tables.get() else {
        return description;
    };
    let has_lps0 = Some(acpi.lps0.is_some()).filter(|&has| has || acpi.complete);
    // The methods may call into a table that is missing.
    let delay_ms = |side| {
        let ms = || (acpi.s2idle_delay(side).min_us / 1000).to_string();
        acpi.complete.then(ms)
    };
    let ivrs = acpi.ivrs.as_ref();
    let whole_ivrs = ivrs.filter(|it| it.complete).map(|it| it.devices.iter());
    let maps_pluton = whole_ivrs.map(|mut all| all.any(|it| it.hid == PLUTON && it.has_memory));
    let protects_dma = ivrs.map(|it| it.preboot_dma_protection);
    let yes_or_no = |truth: Option<bool>| truth.map(|it| if it { "yes" } else { "no" }.into());
    let low_power_idle = yes_or_no(acpi.low_power_idle);
    for (table, key, value) in [
        ("FACP", "fadt.low_power_idle", low_power_idle),
        ("IVRS", "ivrs.dma_protection", yes_or_no(protects_dma)),
        ("IVRS", "ivrs.maps_msft0201", yes_or_no(maps_pluton)),
        ("DSDT", "acpi.pep_hid", acpi.pep_hid.clone()),
        ("DSDT", "acpi.lps0_device", yes_or_no(has_lps0)),
        ("DSDT", "acpi.entry_delay_ms", delay_ms(Side::Suspend)),
        ("DSDT", "acpi.exit_delay_ms", delay_ms(Side::Resume)),
    ] {
        let Some(value) = value else { continue };
        description.offer(key, value);
        if let Some(part) = tables.name_of(table) {
            let origin = Citation::of_line(part, 1, "");
            description.origins.insert(key.into(), origin);
        }
    }
    for (list, items) in [
        ("acpi", devices(acpi)),
        ("acpi_undefined", undefined_names(acpi)),
        ("acpi_trace_port", users_of_the_trace_port(acpi)),
    ] {
        description.lists.insert(list.into(), items);
        if !acpi.complete {
            description.partial.insert(list.into());
        }
    }
    description
}

fn item<const N: usize>(fields: [(&str, String); N]) -> Item {
    fields.map(|(key, value)| (key.into(), value)).into()
}

/// Under the names that sysfs would give them, but for the number.
fn devices(acpi: &Acpi) -> Vec<Item> {
    let possible = acpi.devices.iter().filter(|it| it.present != Some(false));
    let ids = possible.flat_map(|device| device.ids.iter().map(move |id| (id, device)));
    let items = ids.map(|(id, it)| item([("name", format!("{id}:")), ("acpi", it.path.clone())]));
    items.collect()
}

fn undefined_names(acpi: &Acpi) -> Vec<Item> {
    let uses = acpi.undefined_on_sleep_path().map(|(call, undefined)| {
        item([
            ("name", undefined.name.clone()),
            ("method", undefined.method.clone()),
            ("call", call.trigger.to_string()),
        ])
    });
    uses.collect()
}

fn users_of_the_trace_port(acpi: &Acpi) -> Vec<Item> {
    let addresses = acpi.smu_addresses.iter();
    let own = addresses.filter(|(address, _)| TRACE_PORT.contains(&address.0));
    let users = own.flat_map(|(address, users)| users.iter().map(move |user| (address, user)));
    let items = users.map(|(at, user)| item([("name", user.clone()), ("address", at.to_string())]));
    items.collect()
}
