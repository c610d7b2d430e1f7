// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the hooks read on each side of a sleep, to tell what ended it.

use stb::doctor::Reading;
use stb_record::{
    files::{entries, name, number, says, text},
    Root,
};

/// The counts of events. They are the kernel's own, and so quick to read.
pub fn counts(root: &Root) -> Reading {
    let mut reading = Reading::default();
    for file in entries(root.join("/sys/firmware/acpi/interrupts")) {
        let event = name(&file);
        if event.starts_with("ff_") || (event.starts_with("gpe") && event != "gpe_all") {
            let count = text(&file).and_then(|it| it.split_whitespace().next()?.parse().ok());
            if let Some(count) = count {
                reading.acpi_events.insert(event, count);
            }
        }
    }
    for source in entries(root.join("/sys/class/wakeup")) {
        let count = number::<u64>(source.join("event_count"));
        // A source without a device may be a program's, under any name.
        let device = text(source.join("name")).filter(|_| source.join("device").exists());
        if let Some((device, count)) = device.zip(count) {
            *reading.wake_events.entry(device).or_default() += count;
        }
    }
    reading
}

/// Adds what the firmware must be asked for, which can be slow.
pub fn with_sensors(root: &Root, mut reading: Reading) -> Reading {
    reading.lid_shut = lid_shut(root);
    reading.docked = is_docked(root);
    for zone in entries(root.join("/sys/class/thermal")) {
        // Another kind of zone belongs to a device, which a read could wake.
        if says(zone.join("type"), "acpitz") {
            let temperature = number(zone.join("temp")).map(|it| (name(&zone), it));
            reading.temperatures.extend(temperature);
        }
    }
    // Only an integrated GPU has this file, under several names.
    let mut gpus = entries(root.debugfs().join("dri")).into_iter();
    let status = gpus.find_map(|it| text(it.join("amdgpu_dm_ips_status")));
    let status = status.unwrap_or_default();
    reading.display_idle = status.lines().map(String::from).collect();
    reading
}

pub fn lid_shut(root: &Root) -> Option<bool> {
    let lids = entries(root.join("/proc/acpi/button/lid"));
    match text(lids.first()?.join("state"))?.rsplit(' ').next()? {
        "closed" => Some(true),
        "open" => Some(false),
        _ => None,
    }
}

/// Whether an external display is in use. These files show what the driver last saw, so reading
/// them wakes no GPU.
pub fn is_docked(root: &Root) -> bool {
    const BUILT_IN: [&str; 3] = ["-eDP-", "-LVDS-", "-DSI-"];
    const NO_SOCKET: [&str; 3] = ["-Writeback-", "-Virtual-", "-Unknown-"];
    let connectors = entries(root.join("/sys/class/drm"));
    connectors.iter().any(|connector| {
        let mut others = BUILT_IN.iter().chain(&NO_SOCKET);
        !others.any(|kind| name(connector).contains(kind))
            && says(connector.join("status"), "connected")
            && says(connector.join("enabled"), "enabled")
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_an_external_display_that_is_in_use_is_a_dock() {
        let folder = tempfile::tempdir().unwrap();
        let root = Root::new(folder.path()).unwrap();
        for (connector, status, enabled, expected) in [
            ("card1-eDP-1", "connected", "enabled", false),
            ("card1-DP-1", "disconnected", "enabled", false),
            ("card1-HDMI-A-1", "connected", "disabled", false),
            ("card1-DP-2", "connected", "enabled", true),
        ] {
            let path = folder.path().join("sys/class/drm").join(connector);
            fs::create_dir_all(&path).unwrap();
            fs::write(path.join("status"), format!("{status}\n")).unwrap();
            fs::write(path.join("enabled"), format!("{enabled}\n")).unwrap();
            assert_eq!(is_docked(&root), expected, "{connector}");
        }
    }

    #[test]
    fn the_files_give_what_the_stored_readings_hold() {
        let folder = tempfile::tempdir().unwrap();
        for (path, content) in [
            (
                "sys/firmware/acpi/interrupts/gpe08",
                "      13  EN     enabled      unmasked",
            ),
            ("sys/firmware/acpi/interrupts/gpe_all", "      13"),
            (
                "sys/firmware/acpi/interrupts/ff_pwr_btn",
                "       0  EN     enabled      unmasked",
            ),
            ("sys/class/wakeup/wakeup1/name", "i2c-PIXA3854:00"),
            ("sys/class/wakeup/wakeup1/event_count", "4"),
            ("sys/class/wakeup/wakeup1/device", ""),
            ("sys/class/wakeup/wakeup2/name", "a program's lock"),
            ("sys/class/wakeup/wakeup2/event_count", "9"),
            ("sys/class/thermal/thermal_zone0/type", "acpitz"),
            ("sys/class/thermal/thermal_zone0/temp", "31000"),
            ("sys/class/thermal/thermal_zone1/type", "iwlwifi_1"),
            ("sys/class/thermal/thermal_zone1/temp", "40000"),
            (
                "sys/kernel/debug/dri/1/amdgpu_dm_ips_status",
                "IPS config: 0",
            ),
            ("proc/acpi/button/lid/LID0/state", "state:      closed"),
        ] {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{content}\n")).unwrap();
        }
        let root = Root::new(folder.path()).unwrap();
        let stored = include_str!("../../tests/doctor/readings-1.json");
        let stored: stb::doctor::Readings = serde_json::from_str(stored).unwrap();
        assert_eq!(with_sensors(&root, counts(&root)), stored.after);
    }
}
