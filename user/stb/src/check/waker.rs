// SPDX-License-Identifier: MIT OR Apache-2.0

//! Which device ended a sleep, by the machine's tables and by what the hooks counted.

use itertools::Itertools;

use super::hardware::{Hardware, Named};
use crate::model::{identity::Machine, readings::Readings, Signal};

/// ACPI's fixed events, by their counters in sysfs.
const FIXED_EVENTS: [(&str, &str); 3] = [
    ("ff_pwr_btn", POWER_BUTTON),
    ("ff_slp_btn", "sleep button"),
    ("ff_rt_clk", ALARM),
];
const POWER_BUTTON: &str = "power button";
const ALARM: &str = "alarm";
const LID: &str = "lid";

/// The devices of which one woke the machine.
#[derive(Default)]
pub(super) struct Waker {
    pub devices: Vec<Named>,
    /// The signal that they explain, if there is one.
    pub signal: Option<Signal>,
    /// Such as `GPE 0x08`.
    pub route: Option<String>,
    /// The counts also hold what came just before and after the sleep.
    pub is_guess: bool,
}

impl Waker {
    /// The device that has a pin or an interrupt to itself.
    pub fn of_signal(signal: &Signal, machine: &Machine, hardware: Hardware) -> Option<Self> {
        let name = match signal {
            Signal::Gpio(pin) => machine.gpios.get(pin),
            Signal::Irq(irq) => machine.irqs.get(irq),
            Signal::Source(name) => Some(name),
            Signal::Acpi(_) | Signal::Ec => None,
        };
        let mut waker = match (name.and_then(|it| hardware.called(it)), signal) {
            (Some(device), _) => Self::of(vec![device])?,
            (None, Signal::Gpio(pin)) => Self::of(hardware.on_pin(*pin))?,
            (None, _) => return None,
        };
        waker.signal = Some(signal.clone());
        Some(waker)
    }

    /// For a wake through an interrupt that many share. The surest sign comes first.
    pub fn of_counts(readings: &Readings, is_by_acpi: bool, hardware: Hardware) -> Option<Self> {
        let events: Vec<_> = readings.risen(|it| &it.acpi_events).collect();
        let reported = readings.risen(|it| &it.wake_events).take(64);
        let reported = reported.filter_map(|name| hardware.called(name));
        let mut reported: Vec<_> = reported.dedup().collect();
        let fixed = FIXED_EVENTS.iter().find(|(name, _)| events.contains(name));
        let has_reported = |part: &&str| reported.iter().any(|it| it.part == Some(part));
        let lids = [&readings.before, &readings.after].map(|it| it.lid_shut);
        let sure = (fixed.map(|&(_, part)| part))
            .or([POWER_BUTTON, LID].into_iter().find(has_reported))
            .or((lids == [Some(true), Some(false)]).then_some(LID));
        if let Some(part) = sure {
            return Self::of(vec![Named::only(part)]);
        }

        // The embedded controller's GPE fires all the time.
        let number = |name: &&str| u16::from_str_radix(name.strip_prefix("gpe")?, 16).ok();
        let is_telling = |&gpe: &u16| is_by_acpi && !hardware.is_ec_gpe(gpe);
        let gpes = events.iter().filter_map(number).filter(is_telling);
        let gpes: Vec<_> = gpes.take(4).collect();
        if !gpes.is_empty() {
            let names: Vec<_> = gpes.iter().map(|gpe| format!("GPE {gpe:#04X}")).collect();
            let mut devices: Vec<_> = gpes.iter().flat_map(|&it| hardware.on_gpe(it)).collect();
            if devices.iter().any(|it| reported.contains(it)) {
                devices.retain(|it| reported.contains(it));
            }
            return Some(Self {
                devices,
                signal: None,
                route: Some(names.join(" or ")),
                is_guess: gpes.len() > 1,
            });
        }
        // With the lid open, its owner has touched the machine since.
        reported.retain(|it| it.udev_rule.is_some() && readings.after.lid_shut == Some(true));
        let mut waker = Self::of(reported)?;
        waker.is_guess = true;
        Some(waker)
    }

    fn of(devices: Vec<Named>) -> Option<Self> {
        (!devices.is_empty()).then_some(Self {
            devices,
            ..Self::default()
        })
    }

    /// Such as "GPE 0x08: Wi-Fi card 0000:01:00.0".
    pub fn label(&self) -> String {
        let devices = Some(Named::list(&self.devices, " or ")).filter(|it| !it.is_empty());
        let mut pieces = self.route.iter().chain(&devices);
        let doubt = if self.is_guess { "perhaps " } else { "" };
        format!("{doubt}{}", pieces.join(": "))
    }

    /// Such as "the touchpad", if every device is of a known kind.
    pub fn in_words(&self) -> Option<String> {
        let part = |device: &Named| Some(format!("the {}", device.part?));
        let parts: Vec<_> = self.devices.iter().map(part).collect::<Option<_>>()?;
        let doubt = if self.is_guess { "perhaps " } else { "" };
        (!parts.is_empty()).then(|| format!("{doubt}{}", parts.iter().unique().join(" or ")))
    }

    /// Whether it is one of the ways in which people mean to wake a machine whose lid is shut.
    pub fn is_deliberate(&self) -> bool {
        let is_meant = |it: &Named| matches!(it.part, Some(POWER_BUTTON | ALARM | LID));
        self.devices.iter().any(is_meant)
    }

    /// The command that keeps it from waking the machine, and the file that this writes.
    pub fn udev_command(&self) -> Option<(String, String)> {
        let [device] = &self.devices[..] else {
            return None;
        };
        let (rule, name) = device.udev_rule.as_ref().zip(device.name.as_ref())?;
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let file = format!("/etc/udev/rules.d/90-no-wake-{name}.rules");
        Some((format!("echo '{rule}' | sudo tee {file}"), file))
    }
}
