// SPDX-License-Identifier: MIT OR Apache-2.0

//! The devices on each bus, with their drivers and the versions of their firmware.

use std::{
    fs,
    path::{Path, PathBuf},
};

use byteorder::{BigEndian, LittleEndian, ReadBytesExt};
use stb::doctor::Item;
use stb_record::files::{driver, entries, name, number, says, text};

use super::draft::{item, yes_or_no, Draft};

const PCI: &str = "/sys/bus/pci/devices";

pub fn describe(draft: &mut Draft) {
    draft.list("pci", PCI, pci);
    draft.list("platform", "/sys/bus/platform/devices", |path| {
        let iommu = yes_or_no(path.join("iommu").is_symlink());
        Some(device(path, [("iommu", Some(iommu))]))
    });
    draft.list("i2c", "/sys/bus/i2c/devices", |path| {
        let bus = name(path).strip_prefix("i2c-").map(str::parse::<u32>);
        let is_adapter = matches!(bus, Some(Ok(_)));
        (!is_adapter).then(|| device(path, []))
    });
    let serio = |path: &Path| Some(device(path, []));
    draft.list("serio", "/sys/bus/serio/devices", serio);
    draft.list("usb", "/sys/bus/usb/devices", usb);
    draft.list("acpi", "/sys/bus/acpi/devices", |path| {
        let is_unused = name(path).starts_with("device:") && !path.join("physical_node").exists();
        let acpi = text(path.join("path"));
        (!is_unused).then(|| item(path, [("driver", Some(driver(path))), ("acpi", acpi)]))
    });
    draft.list("input", "/sys/class/input", input);
    draft.list("nvme", "/sys/class/nvme", |path| {
        let [model, firmware] = ["model", "firmware_rev"].map(|it| text(path.join(it)));
        Some(item(path, [("model", model), ("firmware", firmware)]))
    });
    draft.list("panel", "/sys/class/drm", panel);
    draft.list("battery", "/sys/class/power_supply", battery);
    graphics(draft);
    gamepad(draft);

    let is_sata = |disk: &PathBuf| {
        name(disk).starts_with("sd") && above(disk, |it| it.starts_with("ata")).is_some()
    };
    let disks = draft.folder("/sys/block");
    let count = disks.map(|all| all.into_iter().filter(is_sata).count());
    draft.fact("sata.disks", count.map(|it| it.to_string()));

    let is_bridge = |it: &Item| it.get("class").is_some_and(|it| it.starts_with("0x06"));
    let lacks_driver = |it: &&Item| it["driver"].is_empty() && !is_bridge(it);
    let unbound = draft.description.lists.get("pci").map(|all| {
        Vec::from_iter(all.iter().filter(lacks_driver).map(|it| &*it["name"])).join(" ")
    });
    draft.fact("pci.unbound", unbound);

    let has_lid = !draft.entries("/proc/acpi/button/lid").is_empty();
    draft.flag("lid.present", draft.has("/proc/acpi").then_some(has_lid));
}

/// An item with `fields`, and with what a device on any bus has. `wakeup` is empty if it cannot
/// wake the machine.
fn device<const N: usize>(path: &Path, fields: [(&str, Option<String>); N]) -> Item {
    let mut device = item(path, fields);
    let wakeup = text(path.join("power/wakeup")).unwrap_or_default();
    device.insert("wakeup".into(), wakeup);
    device.insert("driver".into(), driver(path));
    device.extend(text(path.join("firmware_node/path")).map(|it| ("acpi".into(), it)));
    device
}

/// The name of the nearest device above this one that `is_wanted`.
fn above(device: &Path, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    let whole = device.canonicalize().ok()?;
    let mut names = whole
        .ancestors()
        .skip(1)
        .map(name)
        .take_while(|it| it != "devices");
    names.find(|it| is_wanted(it))
}

/// Such as `0000:c1:00.3`.
fn is_pci(name: &str) -> bool {
    matches!(name.as_bytes(), [b'0'..=b'9', .., b':', _, _, b'.', _])
}

fn pci(path: &Path) -> Option<Item> {
    let fields = [
        ("vendor", text(path.join("vendor"))),
        ("device", text(path.join("device"))),
        ("class", text(path.join("class"))),
        ("parent", above(path, is_pci)),
        ("firmware", text(path.join("fw_version"))),
    ];
    Some(device(path, fields))
}

/// An interface is part of a device, and a root hub is part of its controller.
fn usb(path: &Path) -> Option<Item> {
    let [vendor, id] = ["idVendor", "idProduct"].map(|it| text(path.join(it)));
    let parent = above(path, is_pci).filter(|_| !name(path).starts_with("usb"));
    let fields = [
        ("vendor", Some(vendor?)),
        ("device", id),
        ("parent", parent),
    ];
    Some(device(path, fields))
}

/// Only a built-in one: the name of a device on USB or Bluetooth may be its owner's.
fn input(path: &Path) -> Option<Item> {
    let is_built_in =
        |it: &str| it.starts_with("serio") || (it.starts_with("i2c-") && it.contains(':'));
    let fields = [
        ("label", Some(text(path.join("name"))?)),
        ("parent", Some(above(path, is_built_in)?)),
        ("properties", text(path.join("properties"))),
    ];
    Some(item(path, fields))
}

/// Only the maker and the model are taken from an EDID, which also holds a serial number.
fn panel(path: &Path) -> Option<Item> {
    let edid = name(path)
        .contains("-eDP-")
        .then(|| fs::read(path.join("edid")).ok())??;
    let mut ids = edid.get(8..)?;
    let letters = ids.read_u16::<BigEndian>().ok()?;
    let model = format!("{:#06x}", ids.read_u16::<LittleEndian>().ok()?);
    let letter = |shift: u16| char::from(b'@' + (letters >> shift & 31) as u8);
    let maker = String::from_iter([10, 5, 0].map(letter));
    Some(item(path, [("maker", Some(maker)), ("model", Some(model))]))
}

fn battery(path: &Path) -> Option<Item> {
    // Asking a mouse or a pen could wake it.
    if says(path.join("scope"), "Device") || !says(path.join("type"), "Battery") {
        return None;
    }
    let health = ["energy", "charge"].into_iter().find_map(|unit| {
        let full: u64 = number(path.join(format!("{unit}_full")))?;
        let design = number(path.join(format!("{unit}_full_design")))?;
        Some(full.saturating_mul(100).checked_div(design)?.to_string())
    });
    let cycles = text(path.join("cycle_count"));
    Some(item(path, [("health_percent", health), ("cycles", cycles)]))
}

fn graphics(draft: &mut Draft) {
    let dri = draft.root.debugfs().join("dri");
    draft.list("gpu", PCI, |path| {
        if driver(path) != "amdgpu" {
            return None;
        }
        let block = path.join("ip_discovery/die/0/DMU/0");
        let display = ["major", "minor", "revision"].map(|it| text(block.join(it)));
        let display = Vec::from_iter(display.into_iter().flatten()).join(".");
        let files = entries(path.join("fw_version")).into_iter();
        let versions = files.filter_map(|it| Some((name(&it), text(&it)?)));
        let mut gpu: Item = versions.collect();
        // Older kernels have this one only in debugfs.
        let firmware = gpu.remove("dmcub_fw_version").or_else(|| {
            let all = text(dri.join(name(path)).join("amdgpu_firmware_info"))?;
            let line = all.lines().find(|it| it.starts_with("DMCUB"))?;
            line.rsplit(' ').next().map(String::from)
        });
        let fields = [("display", Some(display)), ("display_firmware", firmware)];
        gpu.extend(item(path, fields));
        Some(gpu)
    });
    let gpus = draft.description.list("gpu").iter();
    let versions = gpus.filter_map(|it| it.get("display_firmware").cloned());
    let versions = versions.reduce(|a, b| format!("{a} {b}"));
    draft.fact("amdgpu.display_firmware", versions);
}

/// The ROG Ally's built-in gamepad.
fn gamepad(draft: &mut Draft) {
    let with_version = |path: &PathBuf| {
        let version = text(path.join("mcu_version"))?;
        Some(item(path, [("mcu_version", Some(version))]))
    };
    let devices = draft.entries("/sys/bus/hid/devices");
    let items = Vec::from_iter(devices.iter().filter_map(with_version));
    if !items.is_empty() {
        draft.set_list("hid", items);
    }
    let mut owners = draft.entries("/sys/class/firmware-attributes").into_iter();
    let saving = owners.find_map(|it| text(it.join("attributes/mcu_powersave/current_value")));
    let older = || draft.text("/sys/devices/platform/asus-nb-wmi/mcu_powersave");
    draft.fact("ally.mcu_powersave", saving.or_else(older));
}
