// SPDX-License-Identifier: MIT OR Apache-2.0

//! Kinds of device, from `data/devices.toml`: what an owner calls each, and what helps with it.

use std::sync::LazyLock;

use itertools::Itertools;
use serde::Deserialize;

use super::{
    condition::is_like,
    template::{self, Fields},
};

/// The table's head describes the fields.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Device {
    pub part: String,
    drivers: Vec<String>,
    classes: Vec<String>,
    children: Vec<String>,
    pci_class: Option<String>,
    ids: Vec<String>,
    blocks: Option<String>,
    pub is_single: bool,
    is_module: bool,
    pub is_minor: bool,
    remedy: Option<String>,
}

#[derive(Deserialize)]
struct Table {
    device: Vec<Device>,
    remedy: String,
    in_docks: Vec<String>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/devices.toml")).expect("the built-in table is tested")
});

impl Device {
    /// The kind of device that has this driver, or is of this class.
    pub fn of(driver: &str) -> Option<&'static Self> {
        // Each matched line asks, and its first letter rules out most of the table.
        static BY_INITIAL: LazyLock<[Vec<&Device>; 256]> = LazyLock::new(|| {
            let mut lists = [const { Vec::new() }; 256];
            for device in &TABLE.device {
                let names = device.drivers.iter().chain(&device.classes);
                for initial in names.map(|name| name.as_bytes()[0]).unique() {
                    lists[usize::from(initial)].push(device);
                }
            }
            lists
        });
        let initial = usize::from(driver.bytes().next()?);
        let mut all = BY_INITIAL[initial].iter().copied();
        all.find(|it| it.has_driver(driver) || it.has_class(driver))
    }

    /// The kind of a PCI device of this class, such as `0x028000`.
    pub fn of_pci_class(class: &str) -> Option<&'static Self> {
        let mut all = TABLE.device.iter();
        all.find(|it| it.pci_class.as_ref().is_some_and(|own| is_like(class, own)))
    }

    /// The kind of a device with this ACPI id.
    pub fn with_id(id: &str) -> Option<&'static Self> {
        let mut all = TABLE.device.iter();
        all.find(|it| it.ids.iter().any(|own| own == id))
    }

    /// The kind of device that a block in the firmware's counters belongs to.
    pub fn of_block(block: &str) -> Option<&'static Self> {
        let mut all = TABLE.device.iter();
        all.find(|it| it.blocks.as_ref().is_some_and(|own| is_like(block, own)))
    }

    pub fn has_driver(&self, driver: &str) -> bool {
        self.drivers.iter().any(|it| match it.strip_suffix('*') {
            Some(start) => driver.starts_with(start),
            None => driver == it,
        })
    }

    /// Whether a message with this prefix is about a child that stands for the device itself.
    pub fn has_class(&self, prefix: &str) -> bool {
        self.classes.iter().any(|class| class == prefix)
    }

    /// Whether a device of the other kind fails when one of this kind does.
    pub fn carries(&self, other: &Self) -> bool {
        self.part == other.part || self.children.contains(&other.part)
    }
}

/// Whether the PCI device at `address` can be a part of a dock. The processor's own devices lie on
/// bus 0, or are further functions of one device.
pub(crate) fn may_be_in_dock(driver: &str, address: &str) -> bool {
    let is_on_own_bus = address.split(':').nth(1).is_some_and(|bus| bus != "00");
    is_on_own_bus && address.ends_with(".0") && TABLE.in_docks.iter().any(|it| it == driver)
}

/// The fields that follow from a claim's `driver` and `subject`. Each that may stand in a command
/// is there only if it has a form that means nothing to a shell.
pub(crate) fn describe(fields: &mut Fields) {
    let get = |name| template::get(fields, name).unwrap_or_default().to_owned();
    let (driver, subject) = (get("driver"), get("subject"));
    let device = Device::of(&driver);
    let is_made_of = |text: &str, test: fn(u8) -> bool| !text.is_empty() && text.bytes().all(test);
    let is_name = is_made_of(&driver, |b| b.is_ascii_alphanumeric() || b"_-".contains(&b));
    let is_known = is_name && device.is_some_and(|it| it.has_driver(&driver));
    let address = subject.as_bytes();
    let is_pci = is_made_of(&subject, |b| b.is_ascii_hexdigit() || b":.".contains(&b))
        && matches!(address, [_, _, _, _, b':', _, _, b':', _, _, b'.', _]);
    let is_module = is_known && device.is_some_and(|it| it.is_module);
    let in_sysfs = format!("/sys/bus/pci/drivers/{driver}");
    let derived = [
        ("part", device.map(|it| it.part.clone())),
        ("module", is_module.then(|| driver.replace('-', "_"))),
        ("pci", is_pci.then(|| subject.clone())),
        ("sysfs_driver", (is_known && is_pci).then_some(in_sysfs)),
    ];
    let known = derived.into_iter();
    fields.extend(known.filter_map(|(name, value)| Some((name.into(), value?))));
    let remedy = device.and_then(|it| it.remedy.as_ref());
    let remedy = template::fill(remedy.unwrap_or(&TABLE.remedy), fields);
    fields.push(("remedy".into(), remedy));
}

/// Whether a name or a parameter means nothing to a shell or to sed, and is no option.
pub(crate) fn is_safe_in_a_command(text: &str) -> bool {
    let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.,:=@".contains(&byte);
    text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.bytes().all(is_safe)
}

/// How to boot with `parameter`, unless the kernel's `command_line` has it.
pub(crate) fn how_to_boot_with(parameter: &str, command_line: &str) -> Option<String> {
    let is_set = |word| command_line.split(' ').any(|it| it == word);
    (!parameter.split(' ').all(is_set)).then(|| {
        format!(
            "Boot once with `{parameter}`: press e in the boot menu, and add it to the line that \
             starts with linux. To keep it, add it to GRUB_CMDLINE_LINUX in /etc/default/grub and \
             run update-grub; on Fedora (undo with --remove-args):\n\
             $ sudo grubby --update-kernel=ALL --args='{parameter}'"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn remedy(driver: &str, subject: &str) -> String {
        let mut fields = vec![
            ("driver".into(), driver.into()),
            ("subject".into(), subject.into()),
        ];
        describe(&mut fields);
        template::get(&fields, "remedy").unwrap().into()
    }

    #[test]
    fn a_command_holds_only_names_that_are_safe_and_real() {
        assert!(remedy("mt7921e", "0000:01:00.0").contains("$ sudo modprobe -r mt7921e &&"));
        assert!(remedy("xhci_hcd", "0000:c1:00.3").contains("$ echo 0000:c1:00.3 | sudo tee"));
        for (driver, subject) in [
            ("mt7921e;reboot", "0000:01:00.0"),
            ("xhci_hcd", "0000:c1:00.3;reboot"),
            ("xhci_hcd$(id)", "0000:c1:00.3"),
            ("ieee80211", "phy0"),
            ("nvme", "0000:02:00.0"),
            ("port", "0000:02:00.1:0.0"),
        ] {
            let text = remedy(driver, subject);
            assert!(!text.contains("\n$ ") && !text.contains('?'), "{text}");
        }
    }
}
