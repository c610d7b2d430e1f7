// SPDX-License-Identifier: MIT OR Apache-2.0

//! The kernel's settings and modules.

use stb_record::files::{line, name, selected};

use super::draft::Draft;
use crate::machine::identity::smu_version_file;

/// Each is a fact under the name `MODULE.PARAMETER`.
const PARAMETERS: [(&str, &str); 5] = [
    ("acpi", "ec_no_wakeup"),
    ("amd_pmc", "disable_workarounds"),
    ("amdgpu", "ppfeaturemask"),
    ("nvme", "noacpi"),
    ("rtc_cmos", "use_acpi_alarm"),
];

pub fn describe(draft: &mut Draft) {
    for (module, name) in PARAMETERS {
        draft.fact(&format!("{module}.{name}"), parameter(draft, module, name));
    }
    let no_lps0 = ["acpi", "acpi_x86"].map(|module| parameter(draft, module, "sleep_no_lps0"));
    draft.fact("acpi.sleep_no_lps0", no_lps0.into_iter().flatten().max());
    let policy = parameter(draft, "pcie_aspm", "policy");
    let policy = policy.map(|it| selected(&it).unwrap_or(it));
    draft.fact("pcie_aspm.policy", policy);
    let backend = parameter(draft, "pstore", "backend");
    draft.fact("pstore.backend", backend.map(|it| it.replace("(null)", "")));

    // The identity gives these. If the kernel lacks the file, the fact is empty and not unknown.
    for (key, path) in [
        ("sleep.mode", "/sys/power/mem_sleep"),
        ("dmi.product", "/sys/class/dmi/id/product_name"),
    ] {
        draft.fact(key, draft.setting(path).filter(|_| !draft.has(path)));
    }
    let has_version = draft.description.get("smu.version").is_some();
    let answers = smu_version_file(draft.root).map(|_| has_version);
    draft.flag("smu.answers", answers);
    let iommus = draft.folder("/sys/class/iommu");
    draft.flag("iommu.present", iommus.map(|it| !it.is_empty()));
    draft.fact("kernel.taint", draft.text("/proc/sys/kernel/tainted"));
    draft.fact("kernel.hsmp", build_option(draft, "CONFIG_AMD_HSMP"));

    if let Some(modules) = draft.folder("/sys/module") {
        let tainting = modules.iter().filter(|it| line(it.join("taint")).is_some());
        let tainting = Vec::from_iter(tainting.map(|it| name(it)));
        let loaded = Vec::from_iter(modules.iter().map(|it| name(it)));
        draft.fact("modules.loaded", Some(loaded.join(" ")));
        draft.fact("modules.tainting", Some(tainting.join(" ")));
    }
    nvidia(draft);
}

fn parameter(draft: &Draft, module: &str, name: &str) -> Option<String> {
    draft.setting(&format!("/sys/module/{module}/parameters/{name}"))
}

/// `y`, `m`, or empty.
fn build_option(draft: &Draft, option: &str) -> Option<String> {
    let release = draft.description.get("kernel.release")?;
    let config = draft.text(&format!("/boot/config-{release}"))?;
    let mut values = config
        .lines()
        .filter_map(|it| it.strip_prefix(option)?.strip_prefix('='));
    Some(values.next().unwrap_or_default().into())
}

/// Unlike the files on each GPU, `params` wakes none.
fn nvidia(draft: &mut Draft) {
    let Some(parameters) = draft.text("/proc/driver/nvidia/params") else {
        return;
    };
    let value = |label| {
        let found = parameters.lines().find_map(|it| it.strip_prefix(label));
        Some(found.unwrap_or_default())
    };
    let preserves_memory = value("PreserveVideoMemoryAllocations: ");
    let uses_notifiers = value("UseKernelSuspendNotifiers: ");
    draft.fact("nvidia.preserves_memory", preserves_memory);
    draft.fact("nvidia.uses_notifiers", uses_notifiers);
    let mut links = ["/etc", "/usr/lib"].into_iter().flat_map(|top| {
        ["wants", "requires"].map(|kind| {
            format!("{top}/systemd/system/systemd-suspend.service.{kind}/nvidia-suspend.service")
        })
    });
    let is_on = links.any(|it| draft.root.join(it).symlink_metadata().is_ok());
    let has_systemd = draft.has("/run/systemd/system");
    draft.flag("nvidia.suspend_service", has_systemd.then_some(is_on));
}
