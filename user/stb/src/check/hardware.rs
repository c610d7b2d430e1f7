// SPDX-License-Identifier: MIT OR Apache-2.0

//! Names the devices behind a pin, a GPE or a block, as their owner would.

use itertools::Itertools;

use crate::{
    knowledge::{
        condition::is_like,
        devices::{is_safe_in_a_command, Device},
    },
    model::description::{field, Item},
    read::{acpi::plain_path, setup::Setup},
};

/// The lists of a description that hold devices. An ACPI device only stands for one on another bus.
const BUSES: [&str; 6] = ["pci", "i2c", "serio", "usb", "platform", "acpi"];
const PCI_BRIDGE: &str = "0x0604*";
/// The bits of an input device's properties, from Linux's `input-event-codes.h`.
const INPUT_KINDS: [(u64, &str); 2] = [(1 << 1, "touchscreen"), (1 << 2, "touchpad")];
/// A wake names no more devices than this.
const MAX_NAMED: usize = 8;

/// One device.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Named {
    /// Such as `Wi-Fi card`.
    pub part: Option<&'static str>,
    /// Its name in sysfs, or else its ACPI path. `None` if a machine has only one of its kind.
    pub name: Option<String>,
    /// The udev rule that keeps it from waking the machine, if it may now.
    pub udev_rule: Option<String>,
}

impl Named {
    pub fn only(part: &'static str) -> Self {
        Self {
            part: Some(part),
            ..Self::default()
        }
    }

    /// Such as "Wi-Fi card 0000:01:00.0 or lid".
    pub fn list(devices: &[Self], joint: &str) -> String {
        let label = |it: &Self| it.part.into_iter().chain(it.name.as_deref()).join(" ");
        let labels = devices.iter().take(MAX_NAMED).map(label);
        let rest = (devices.len() > MAX_NAMED).then(|| "others".into());
        labels.chain(rest).join(joint)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Hardware<'a>(pub &'a Setup);

impl<'a> Hardware<'a> {
    pub fn on_pin(self, pin: u32) -> Vec<Named> {
        let tables = self.0.tables.get().zip(u16::try_from(pin).ok());
        self.at_paths(tables.map_or(Vec::new(), |(acpi, pin)| acpi.gpio(pin)))
    }

    pub fn on_gpe(self, gpe: u16) -> Vec<Named> {
        self.at_paths(self.0.tables.get().map_or(Vec::new(), |it| it.gpe(gpe)))
    }

    pub fn is_ec_gpe(self, gpe: u16) -> bool {
        let tables = self.0.tables.get().into_iter();
        let mut controllers = tables.flat_map(|acpi| acpi.devices_with_id("PNP0C09"));
        controllers.any(|it| it.gpes.contains(&gpe))
    }

    /// The device that sysfs, or the list of interrupts, calls `name`.
    pub fn called(self, name: &str) -> Option<Named> {
        let is_it = |item: &Item| {
            field(item, "name").trim_start_matches("i2c-") == name.trim_start_matches("i2c-")
        };
        match self.devices().find(|(_, item)| is_it(item))? {
            ("acpi", item) => self.at_path(field(item, "acpi")),
            (bus, item) => Some(self.name(bus, item)),
        }
    }

    /// The devices that a block of the firmware's counters may stand for, and what is plugged in.
    pub fn of_block(self, block: &str) -> Vec<Named> {
        let Some(kind) = Device::of_block(block) else {
            return Vec::new();
        };
        let is_own =
            |&(bus, it): &(&str, &Item)| bus != "acpi" && self.part(it) == Some(&kind.part);
        let own: Vec<_> = self.devices().filter(is_own).collect();
        let is_attached = |(bus, item): &(&str, &Item)| {
            let is_parent = |(_, it): &(&str, &Item)| field(it, "name") == field(item, "parent");
            *bus == "usb" && own.iter().take(MAX_NAMED).any(is_parent)
        };
        let attached = self.devices().filter(is_attached);
        let all = own.iter().copied().chain(attached).take(MAX_NAMED + 1);
        all.map(|(bus, it)| self.name(bus, it)).collect()
    }

    fn list(self, name: &'static str) -> impl Iterator<Item = &'a Item> {
        self.0.description.iter().flat_map(move |it| it.list(name))
    }

    fn devices(self) -> impl Iterator<Item = (&'static str, &'a Item)> {
        let on = move |bus| self.list(bus).map(move |item| (bus, item));
        BUSES.into_iter().flat_map(on)
    }

    /// The tables list every device that a model may have. Those that sysfs shows are there.
    fn at_paths(self, mut paths: Vec<&str>) -> Vec<Named> {
        paths.truncate(4 * MAX_NAMED);
        let mut found = paths.iter().filter_map(|it| self.at_path(it)).collect_vec();
        if found.is_empty() {
            found.extend(paths.iter().map(|path| self.by_tables(path)));
        }
        found.into_iter().unique().collect()
    }

    fn at_path(self, path: &str) -> Option<Named> {
        let path = plain_path(path);
        let is_there = |(bus, item): &(&str, &Item)| {
            let is_real = *bus != "acpi" || !field(item, "driver").is_empty();
            is_real && plain_path(field(item, "acpi")) == path
        };
        let (bus, item) = self.devices().find(is_there)?;
        Some(self.name(bus, item))
    }

    fn by_tables(self, path: &str) -> Named {
        let device = self.0.tables.get().and_then(|acpi| acpi.device(path));
        let mut ids = device.into_iter().flat_map(|it| &it.ids);
        let kind = ids.find_map(|id| Device::with_id(id));
        Named {
            part: kind.map(|it| it.part.as_str()),
            name: (!kind.is_some_and(|it| it.is_single)).then(|| path.into()),
            udev_rule: None,
        }
    }

    /// A PCIe port stands for the card in it.
    fn name(self, bus: &str, item: &'a Item) -> Named {
        let is_card =
            |(bus, it): &(&str, &Item)| *bus == "pci" && field(it, "parent") == field(item, "name");
        let is_port = is_like(field(item, "class"), PCI_BRIDGE);
        let card = is_port.then(|| self.devices().find(is_card)).flatten();
        let device = card.map_or(item, |(_, card)| card);
        let is_single = Device::with_id(acpi_id(device)).is_some_and(|it| it.is_single);
        let rule = || udev_rule(bus, device).or_else(|| udev_rule(bus, item));
        Named {
            part: self.part(device),
            name: (!is_single).then(|| field(device, "name").into()),
            udev_rule: (!is_single).then(rule).flatten(),
        }
    }

    fn part(self, item: &Item) -> Option<&'static str> {
        let inputs = self.list("input");
        let mut inputs = inputs.filter(|it| field(it, "parent") == field(item, "name"));
        let by_input = inputs.find_map(|input| {
            let properties = u64::from_str_radix(field(input, "properties"), 16).unwrap_or(0);
            let is_named = |kind| field(input, "label").to_lowercase().contains(kind);
            let mut kinds = INPUT_KINDS.into_iter();
            kinds.find(|&(bit, kind)| properties & bit != 0 || is_named(kind))
        });
        let kind = Device::of(field(item, "driver"))
            .or_else(|| Device::of_pci_class(field(item, "class")))
            .or_else(|| Device::with_id(acpi_id(item)));
        by_input.map(|it| it.1).or(kind.map(|it| it.part.as_str()))
    }
}

/// `PNP0C0D` of `PNP0C0D:00`.
fn acpi_id(item: &Item) -> &str {
    field(item, "name").split(':').next().unwrap_or_default()
}

/// A driver allows the wake when it binds, so the rule must run after that too.
fn udev_rule(bus: &str, item: &Item) -> Option<String> {
    let name = field(item, "name");
    (field(item, "wakeup") == "enabled" && is_safe_in_a_command(name)).then(|| {
        format!(
            "ACTION==\"add|bind\", SUBSYSTEM==\"{bus}\", KERNEL==\"{name}\", \
             ATTR{{power/wakeup}}=\"disabled\""
        )
    })
}
