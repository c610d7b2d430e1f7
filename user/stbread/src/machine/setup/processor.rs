// SPDX-License-Identifier: MIT OR Apache-2.0

//! The processor: its model, its threads and its idle states.

use std::{fs::File, os::unix::fs::FileExt, path::Path};

use stb_record::{
    files::{entries, name, text},
    Root,
};

use super::draft::{item, named, Draft};
use crate::machine::facts::key_values;

const CPUS: &str = "/sys/devices/system/cpu";
/// The registers that allow C6 for the package and for a core, as amd-s2idle reads them.
const PC6: u64 = 0xC001_0292;
const CC6: u64 = 0xC001_0296;
/// The low byte of this leaf's ECX is the number of threads in the package, less one.
const SIZES_LEAF: u32 = 0x8000_0008;

pub fn describe(draft: &mut Draft) {
    let cpu = key_values(&draft.text("/proc/cpuinfo").unwrap_or_default());
    let hex = |key: &str| Some(format!("{:#x}", cpu.get(key)?.parse::<u32>().ok()?));
    draft.fact("cpu.vendor", cpu.get("vendor_id"));
    draft.fact("cpu.family", hex("cpu family"));
    draft.fact("cpu.model", hex("model"));
    let is_virtual = cpu
        .get("flags")
        .map(|it| it.split(' ').any(|it| it == "hypervisor"));
    draft.flag("cpu.virtual", is_virtual);

    let cpus = draft.root.join(CPUS);
    // Each of these files ends in the highest number of a CPU.
    let count = |file: &str| {
        let list = text(cpus.join(file))?;
        let last: u32 = list.rsplit(['-', ',']).next()?.parse().ok()?;
        Some(last.saturating_add(1).to_string())
    };
    draft.fact("cpu.kernel_limit", count("kernel_max"));
    draft.fact("cpu.possible", count("possible"));
    draft.fact("smt.control", draft.setting(&format!("{CPUS}/smt/control")));
    draft.fact("cpuidle.driver", text(cpus.join("cpuidle/current_driver")));
    let states = entries(cpus.join("cpu0/cpuidle"));
    let states = Vec::from_iter(states.iter().filter_map(|it| text(it.join("name"))));
    draft.fact("cpuidle.states", cpus.exists().then(|| states.join(" ")));
    draft.list("cpu", CPUS, |cpu| {
        name(cpu).strip_prefix("cpu")?.parse::<u32>().ok()?;
        let deepest = entries(cpu.join("cpuidle")).pop();
        let disabled = deepest.map_or(Some(String::new()), |it| text(it.join("disable")));
        Some(item(cpu, [("deepest_idle_disabled", disabled)]))
    });

    if draft.description.get("cpu.vendor") == Some("AuthenticAMD") {
        draft.fact("cpu.threads", threads(draft.root).map(|it| it.to_string()));
        let is_zen = cpu.get("cpu family").and_then(|it| it.parse().ok()) >= Some(0x17);
        if is_zen && is_virtual == Some(false) {
            registers(draft);
        }
    }
}

fn registers(draft: &mut Draft) {
    let read = |cpu: &Path| {
        let file = cpu.join("msr");
        let value = |register| read_at(&file, register).map(u64::from_le_bytes);
        let hex = |register| value(register).map(|it| format!("{it:#x}"));
        let fields = [("pc6", Some(hex(PC6)?)), ("cc6", Some(hex(CC6)?))];
        Some(named(format!("cpu{}", name(cpu)), fields))
    };
    let items = Vec::from_iter(draft.entries("/dev/cpu").iter().filter_map(|cpu| read(cpu)));
    if items.is_empty() {
        draft.explain("msr", "Run `sudo modprobe msr`, and then this with sudo.");
    } else {
        draft.set_list("msr", items);
    }
}

fn read_at<const N: usize>(path: &Path, offset: u64) -> Option<[u8; N]> {
    let (file, mut bytes) = (File::open(path).ok()?, [0; N]);
    file.read_exact_at(&mut bytes, offset).ok()?;
    Some(bytes)
}

/// How many the processor has, whether or not the kernel runs them.
#[allow(unused_unsafe)] // Later compilers call CPUID safe.
fn threads(root: &Root) -> Option<u32> {
    #[cfg(target_arch = "x86_64")]
    if root.is_real() {
        // SAFETY: Every x86-64 processor has CPUID, and this leaf of it.
        let leaf = unsafe { std::arch::x86_64::__cpuid(SIZES_LEAF) };
        return Some((leaf.ecx & 0xFF) + 1);
    }
    // EAX, EBX, ECX and EDX.
    let leaf: [u8; 16] = read_at(&root.join("/dev/cpu/0/cpuid"), SIZES_LEAF.into())?;
    Some(u32::from(leaf[8]) + 1)
}
