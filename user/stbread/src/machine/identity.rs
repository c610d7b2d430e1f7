// SPDX-License-Identifier: MIT OR Apache-2.0

//! This machine's model and versions, which any user may read.

use std::path::PathBuf;

use stb::{abi::Soc, identity::Identity};
use stb_record::{files, Root};

use super::{
    facts::{key_values, soc_id, DriverInfo, AMD_PMC},
    sleep,
};

pub fn read() -> Identity {
    let soc = soc_id().and_then(Soc::identify);
    Identity {
        soc: soc.map(|soc| soc.name().into()),
        driver_mode: DriverInfo::read().get("mode").map(Into::into),
        machine: sleep::describe(),
        ..versions(&Root::default())
    }
}

/// `amd_pmc` asks the SMU for its version once in a boot, under its own lock.
pub fn versions(root: &Root) -> Identity {
    let line = |path: &str| files::line(root.join(path));
    let dmi = |name: &str| line(&format!("/sys/class/dmi/id/{name}"));
    let cpu = key_values(&line("/proc/cpuinfo").unwrap_or_default());
    Identity {
        vendor: dmi("sys_vendor"),
        product: dmi("product_name"),
        board: dmi("board_name"),
        cpu: cpu.get("model name").cloned(),
        bios: dmi("bios_version"),
        bios_date: dmi("bios_date"),
        ec: dmi("ec_firmware_release"),
        smu: smu_version_file(root).and_then(files::line),
        microcode: cpu.get("microcode").cloned(),
        os: line("/etc/os-release").and_then(|text| {
            let name = text.lines().find_map(|l| l.strip_prefix("PRETTY_NAME="))?;
            Some(name.trim_matches(['"', '\'']).into())
        }),
        kernel: line("/proc/sys/kernel/osrelease"),
        kernel_build: line("/proc/sys/kernel/version"),
        command_line: line("/proc/cmdline"),
        mem_sleep: line("/sys/power/mem_sleep").and_then(|kinds| files::selected(&kinds)),
        boot_id: line("/proc/sys/kernel/random/boot_id"),
        ..Identity::default()
    }
}

pub(super) fn smu_version_file(root: &Root) -> Option<PathBuf> {
    let devices = files::entries(root.join(AMD_PMC));
    let mut paths = devices.iter().map(|it| it.join("smu_fw_version"));
    paths.find(|it| it.exists())
}
