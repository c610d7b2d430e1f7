// SPDX-License-Identifier: MIT OR Apache-2.0

//! What sysfs and procfs tell any user about this machine's sleeps.

use std::{
    fs,
    path::{Path, PathBuf},
};

use stb::{identity::Machine, Capture, Kind};
use stb_record::files::{self, entries, name, number};

use super::facts;

pub const SUSPEND_STATS: &str = "/sys/power/suspend_stats";

/// A `suspend_stats` folder as one text, in the form that `grep -r .` gives.
pub fn suspend_stats(folder: &Path) -> Option<Vec<u8>> {
    stb::pmc::SuspendStats::text_of_folder(|name| fs::read(folder.join(name)).ok())
}

pub fn add_stats(capture: &mut Capture) {
    if let Some(text) = suspend_stats(SUSPEND_STATS.as_ref()) {
        capture.add_as(SUSPEND_STATS, Kind::PmcStats, text);
    }
}

pub fn describe() -> Machine {
    let text = |path| files::text(path).unwrap_or_default();
    // A driver's folder has a link to each of its devices, and ACPI's names have a colon.
    let is_device = |entry: &PathBuf| name(entry).contains(':');
    Machine {
        wakeup_irq: number("/sys/power/pm_wakeup_irq"),
        lacks_amd_pmc: facts::soc_id().and_then(stb::abi::Soc::identify).is_some()
            && text("/sys/power/mem_sleep").contains("[s2idle]")
            && !entries(facts::AMD_PMC).iter().any(is_device),
        ..interrupts(&text("/proc/interrupts"))
    }
}

/// Reads lines such as `7:  0  12  IR-IO-APIC  7-fasteoi  pinctrl_amd`.
fn interrupts(table: &str) -> Machine {
    let mut machine = Machine::default();
    for (irq, rest) in table.lines().filter_map(|line| line.split_once(':')) {
        let is_count = |word: &&str| word.bytes().all(|byte| byte.is_ascii_digit());
        let mut words = rest.split_whitespace().skip_while(is_count);
        let (Ok(irq), Some(chip), Some(pin)) = (irq.trim().parse(), words.next(), words.next())
        else {
            continue;
        };
        let is_trigger = |word: &&str| matches!(*word, "Edge" | "Level");
        let devices = words.skip_while(is_trigger).collect::<Vec<_>>().join(" ");
        if devices.is_empty() {
            continue;
        }
        if let ("amd_gpio", Ok(pin)) = (chip, pin.parse()) {
            machine.gpios.insert(pin, devices.clone());
        }
        machine.irqs.insert(irq, devices);
    }
    machine
}

#[cfg(test)]
mod tests {
    #[test]
    fn interrupts_and_pins_get_their_devices_names() {
        let machine = super::interrupts(
            "      CPU0  CPU1
  7:     0    12  IR-IO-APIC    7-fasteoi   pinctrl_amd
 41:     3     0  amd_gpio    8  PIXA3854:00
 50:     0     0  IR-PCI-MSI-0000:00:02.2    0-edge      PCIe PME, aerdrv
 51:     0     0  IR-IO-APIC    4-edge
NMI:     0     0  Non-maskable interrupts",
        );
        let irqs: Vec<_> = machine.irqs.iter().map(|(n, s)| (*n, &**s)).collect();
        assert_eq!(
            irqs,
            [
                (7, "pinctrl_amd"),
                (41, "PIXA3854:00"),
                (50, "PCIe PME, aerdrv")
            ]
        );
        assert_eq!(machine.gpios, [(8, "PIXA3854:00".into())].into());
    }
}
