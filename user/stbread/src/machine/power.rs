// SPDX-License-Identifier: MIT OR Apache-2.0

//! The batteries and chargers in sysfs.

use std::path::Path;

use stb::history::{Battery, Power};
use stb_record::files::{self, entries};

const SUPPLIES: &str = "/sys/class/power_supply";

/// This can be slow: it waits for each battery's controller.
pub fn read(boottime_ns: u64) -> Power {
    Power {
        boottime_ns,
        ..read_folder(SUPPLIES.as_ref())
    }
}

fn read_folder(supplies: &Path) -> Power {
    let mut power = Power::default();
    for supply in entries(supplies) {
        let says = |name, value| files::says(supply.join(name), value);
        let number = |name| files::number::<u64>(supply.join(name));
        if says("scope", "Device") {
            // A mouse or a pen. Asking it could wake it.
        } else if !says("type", "Battery") {
            power.on_ac |= number("online").is_some_and(|online| online > 0);
        } else if !says("present", "0") {
            power.on_ac |= says("status", "Charging");
            let energy_uwh = number("energy_now");
            let (charge_uah, full) = match energy_uwh {
                Some(_) => (None, number("energy_full")),
                None => (number("charge_now"), number("charge_full")),
            };
            let voltage = number("voltage_now").filter(|&uv| uv > 0);
            power.batteries.push(Battery {
                name: files::name(&supply),
                energy_uwh,
                charge_uah,
                full,
                voltage_uv: voltage.or_else(|| number("voltage_min_design")),
            });
        }
    }
    power
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn supplies(list: &[(&str, &str)]) -> Power {
        let folder = tempfile::tempdir().unwrap();
        for (name, files) in list {
            fs::create_dir(folder.path().join(name)).unwrap();
            for (file, value) in files.split(' ').filter_map(|pair| pair.split_once('=')) {
                fs::write(folder.path().join(name).join(file), format!("{value}\n")).unwrap();
            }
        }
        read_folder(folder.path())
    }

    #[test]
    fn only_the_machines_own_batteries_count() {
        let power = supplies(&[
            (
                "BAT1",
                "type=Battery charge_now=3 charge_full=4 voltage_now=0 voltage_min_design=5",
            ),
            (
                "BAT0",
                "type=Battery energy_now=1 energy_full=2 charge_full=9 voltage_now=6",
            ),
            ("BAT2", "type=Battery present=0"),
            (
                "mouse",
                "type=Battery scope=Device status=Charging energy_now=7",
            ),
            ("AC", "type=Mains online=0"),
        ]);
        let figures = |it: &Battery| [it.energy_uwh, it.charge_uah, it.full, it.voltage_uv];
        assert_eq!(
            power.batteries.iter().map(figures).collect::<Vec<_>>(),
            [
                [Some(1), None, Some(2), Some(6)],
                [None, Some(3), Some(4), Some(5)]
            ]
        );
        assert!(!power.on_ac);
    }

    #[test]
    fn any_charger_or_a_charging_battery_is_ac() {
        assert!(supplies(&[("ucsi", "type=USB online=2")]).on_ac);
        assert!(supplies(&[("BAT0", "type=Battery status=Charging")]).on_ac);
    }
}
