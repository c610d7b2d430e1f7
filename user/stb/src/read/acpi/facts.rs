// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the tables say: plain data, and ways to look things up in it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use itertools::Itertools;
use serde::{Serialize, Serializer};

use crate::Side;

/// What one machine's tables say about its sleep. `None` means that they do not settle it.
///
/// A path has no padding: `\_SB.PCI0.GPP0`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Acpi {
    /// Whether the FADT says that suspend-to-idle saves as much as S3.
    pub low_power_idle: Option<bool>,
    /// Whether `\_S3` exists.
    pub has_s3: Option<bool>,
    /// The `_HID` of the LPS0 device.
    pub pep_hid: Option<String>,
    /// Each pin that `_AEI` may list, and every device that its handler may notify.
    pub gpio_events: BTreeMap<u16, BTreeSet<String>>,
    /// Each pin that is the interrupt of one device only. [`Device::gpio`] has all the claims.
    pub gpio_devices: BTreeMap<u16, String>,
    /// The number of LPS0 constraints, disabled ones too.
    pub constraints: Option<usize>,
    /// Whether some device has `StorageD3Enable` set.
    pub storage_d3: Option<bool>,
    /// What the LPS0 `_DSM`, `_PTS(3)` and `_WAK(3)` may write to port 0x80, and the methods that
    /// hold each constant. [`Acpi::postcode`] knows the codes of other calls too.
    pub postcodes: BTreeMap<Hex, BTreeSet<String>>,
    /// Each GPE, and the devices that wake through it or that its handler may notify.
    pub gpe_devices: BTreeMap<u16, BTreeSet<String>>,
    /// The device whose `_DSM` is called around suspend-to-idle.
    pub lps0: Option<Lps0>,
    /// The IOMMU's table.
    pub ivrs: Option<Ivrs>,
    /// Each constant in the page of the SMU's mailboxes, `0x03B10xxx`, and the methods or scopes
    /// that hold it.
    pub smu_addresses: BTreeMap<Hex, BTreeSet<String>>,
    /// Every device, ordered by path.
    pub devices: Vec<Device>,
    /// What the firmware may do when it is called. A call with nothing to tell is left out.
    pub calls: Vec<Call>,
    /// Whether there is a DSDT, and every definition in it and in the SSDTs could be read.
    /// If not, a missing name proves nothing, and none is reported.
    pub complete: bool,
    /// What is damaged or was left out.
    pub warnings: Vec<String>,
}

/// A postcode or an address, written as `0xB0003E03`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hex(pub u32);

/// A device of the namespace.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Device {
    /// Its path.
    pub path: String,
    /// Its `_HID`, if that is always the same.
    pub hid: Option<String>,
    /// Every value that its `_HID` and `_CID` may have.
    pub ids: BTreeSet<String>,
    /// Its `_UID`.
    pub uid: Option<String>,
    /// Its `_ADR`. On PCI, the device is in the high 16 bits and the function in the low.
    pub adr: Option<u64>,
    /// Whether it exists, by its `_STA` and the conditions around its definition.
    pub present: Option<bool>,
    /// The interrupt pins of AMD's GPIO controller that its `_CRS` may list.
    pub gpio: BTreeSet<GpioInterrupt>,
    /// The GPEs that its `_PRW` or `_GPE` may name.
    pub gpes: BTreeSet<u16>,
    /// Whether its `_DSD` sets `StorageD3Enable`.
    pub storage_d3: Option<bool>,
}

/// A GPIO pin that is used as an interrupt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct GpioInterrupt {
    /// The pin's number.
    pub pin: u16,
    /// Whether it is marked as able to wake the machine.
    pub wake: Option<bool>,
}

/// The device `PNP0D80`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Lps0 {
    /// Its path.
    pub path: String,
    /// The functions that it offers under AMD's UUID at revision 0: bit N for function N.
    pub amd_mask: Option<u32>,
    /// The functions that it offers under Microsoft's UUID: bit N for function N.
    pub microsoft_mask: Option<u32>,
    /// The power states that devices must reach for the deepest sleep.
    pub constraints: Vec<Constraint>,
}

/// One LPS0 constraint. A value that depends on the firmware's settings is `None`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Constraint {
    /// The device's path.
    pub device: String,
    /// Whether the tables define that device.
    pub defined: bool,
    /// Whether the constraint applies.
    pub enabled: Option<bool>,
    /// The shallowest D-state that will do.
    pub min_d_state: Option<u64>,
}

/// What the IVRS says.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Ivrs {
    /// Bit 1 of `IVinfo`.
    pub preboot_dma_protection: bool,
    /// The devices that it lists by `_HID`, such as `MSFT0201`.
    pub devices: Vec<IvrsDevice>,
    /// Whether all of it could be read. If not, a device or its memory may be missing.
    pub complete: bool,
}

/// A device that the IOMMU serves and that is not on PCI.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct IvrsDevice {
    /// Its `_HID`.
    pub hid: String,
    /// Its `_UID`.
    pub uid: Option<String>,
    /// Whether the table sets memory aside that it may use.
    pub has_memory: bool,
}

/// One call from the operating system into the firmware, and what may happen in it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Call {
    /// The method that is called.
    pub method: String,
    /// Why it is called.
    pub trigger: Trigger,
    /// Whether Linux makes this call in every suspend-to-idle, if the LPS0 device is present.
    pub in_s2idle: Option<bool>,
    /// What it may write to port 0x80, in order.
    pub postcodes: Vec<Postcode>,
    /// The devices that it may notify.
    pub notifies: BTreeSet<String>,
    /// The time that it spends in `Sleep` and `Stall`.
    pub delay: Delay,
    /// The names that it may use and that no table defines. The first one reached aborts the call.
    pub undefined: Vec<Undefined>,
    /// Whether all of it was followed: nothing was damaged, too deep or too long.
    pub complete: bool,
}

/// Why a method is called. It displays as a few words, such as "screen off (Microsoft function 3)".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Trigger {
    /// A function of the LPS0 device's `_DSM`.
    Lps0 {
        /// The set that the function belongs to.
        uuid: Uuid,
        /// The function's number.
        function: u8,
    },
    /// `_PTS`.
    PrepareToSleep {
        /// The sleep state: 3 or 4.
        state: u8,
    },
    /// `_WAK`.
    Wake {
        /// The sleep state: 3 or 4.
        state: u8,
    },
    /// An event on a GPIO pin.
    Gpio {
        /// The pin's number.
        pin: u16,
    },
    /// A general-purpose event.
    Gpe {
        /// The event's number.
        gpe: u16,
    },
    /// A device or a power resource is switched on: `_PS0` or `_ON`.
    PowerOn,
    /// A device or a power resource is switched off: `_PS3` or `_OFF`.
    PowerOff,
    /// A query of the embedded controller: `_Qxx`.
    EcQuery {
        /// The query's number.
        query: u16,
    },
}

/// The vendor whose UUID names a set of LPS0 functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Uuid {
    /// `e3f32452-febc-43ce-9039-932122d37721`
    Amd,
    /// `11e00d56-ce64-47ce-837b-1f898f9aa461`
    Microsoft,
    /// `c4eb40a0-6cd2-11e2-bcfd-0800200c9a66`, which Linux does not use on AMD processors.
    Intel,
}

/// A write to port 0x80.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Postcode {
    /// The value at the port.
    pub code: Hex,
    /// The method that holds the constant, which is seldom the one that writes it.
    pub method: String,
    /// Whether no unknown condition stands before it.
    pub certain: bool,
}

/// A use of a name that no table defines.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Undefined {
    /// The name.
    pub name: String,
    /// The method that uses it.
    pub method: String,
    /// Whether no unknown condition stands before it.
    pub certain: bool,
}

/// Time spent in `Sleep` and `Stall`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Delay {
    /// Along the quickest branches.
    pub min_us: u64,
    /// Along the slowest branches, with one pass of each loop that polls.
    pub max_us: u64,
    /// Whether it can take longer still: a loop polls, or the length of a wait is unknown.
    pub open_ended: bool,
}

impl Acpi {
    /// The device at this path, which may be padded as in sysfs.
    pub fn device(&self, path: &str) -> Option<&Device> {
        let path = plain_path(path);
        let found = self.devices.binary_search_by(|it| it.path.cmp(&path));
        self.devices.get(found.ok()?)
    }

    /// The devices that may have this `_HID` or `_CID`.
    pub fn devices_with_id<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a Device> {
        self.devices.iter().filter(move |it| it.ids.contains(id))
    }

    /// The paths of the devices that may be behind a GPIO pin: those whose interrupt it is, then
    /// those that its handler may notify. A device that cannot be present is left out.
    pub fn gpio(&self, pin: u16) -> Vec<&str> {
        let claims = |device: &&Device| device.gpio.iter().any(|it| it.pin == pin);
        let claimants = self.devices.iter().filter(claims).map(|it| &it.path);
        self.possible(claimants.chain(self.gpio_events.get(&pin).into_iter().flatten()))
    }

    /// The paths of the devices that may be behind a GPE, without those that cannot be present.
    pub fn gpe(&self, gpe: u16) -> Vec<&str> {
        self.possible(self.gpe_devices.get(&gpe).into_iter().flatten())
    }

    fn possible<'a>(&self, paths: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
        let is_absent = |path| self.device(path).and_then(|it| it.present) == Some(false);
        let possible = paths.map(String::as_str).filter(|path| !is_absent(path));
        possible.unique().collect()
    }

    /// Each call that may write this code. Those that Linux makes in suspend-to-idle come first.
    pub fn postcode(&self, code: u32) -> Vec<(&Call, &Postcode)> {
        let mut sites = Vec::new();
        for call in &self.calls {
            let writes = call.postcodes.iter().filter(|it| it.code.0 == code);
            sites.extend(writes.map(|write| (call, write)));
        }
        sites.sort_by_key(|(call, _)| call.in_s2idle == Some(false));
        sites
    }

    /// The delay of all the calls that Linux makes, or may make, on one side of a suspend-to-idle.
    pub fn s2idle_delay(&self, side: Side) -> Delay {
        let is_on_side = |call: &&Call| match call.trigger {
            Trigger::Lps0 { uuid, function } => lps0_function(uuid, function).1 == Some(side),
            _ => false,
        };
        let calls = self.calls.iter().filter(|it| it.in_s2idle != Some(false));
        let mut sum = Delay::default();
        for call in calls.filter(is_on_side) {
            if call.in_s2idle == Some(true) {
                sum.min_us = sum.min_us.saturating_add(call.delay.min_us);
            }
            sum.max_us = sum.max_us.saturating_add(call.delay.max_us);
            sum.open_ended |= call.delay.open_ended || !call.complete;
        }
        sum
    }

    /// The undefined names that a suspend-to-idle, or a GPIO event that ends it, may run into.
    pub fn undefined_on_sleep_path(&self) -> impl Iterator<Item = (&Call, &Undefined)> {
        let is_on_path = |call: &&Call| {
            call.in_s2idle != Some(false) || matches!(call.trigger, Trigger::Gpio { .. })
        };
        let calls = self.calls.iter().filter(is_on_path);
        calls.flat_map(|call| call.undefined.iter().map(move |name| (call, name)))
    }
}

/// The numbers are those of Linux's `drivers/acpi/x86/s2idle.c`.
fn lps0_function(uuid: Uuid, function: u8) -> (&'static str, Option<Side>) {
    use {Side::*, Uuid::*};
    match (uuid, function) {
        (_, 0) => ("list of functions", None),
        (Amd | Intel, 1) => ("list of constraints", None),
        (Amd, 4) | (Microsoft | Intel, 3) => ("screen off", Some(Suspend)),
        (Amd, 5) | (Microsoft | Intel, 4) => ("screen on", Some(Resume)),
        (Amd, 2) | (Microsoft | Intel, 5) => ("low-power entry", Some(Suspend)),
        (Amd, 3) | (Microsoft | Intel, 6) => ("low-power exit", Some(Resume)),
        (Microsoft, 7) => ("Modern Standby entry", Some(Suspend)),
        (Microsoft, 8) => ("Modern Standby exit", Some(Resume)),
        (Microsoft, 9) => ("intent to turn the display on", Some(Resume)),
        _ => ("unknown purpose", None),
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Trigger::Lps0 { uuid, function } => {
                let owner = match uuid {
                    Uuid::Amd => "AMD",
                    Uuid::Microsoft => "Microsoft",
                    Uuid::Intel => "Intel",
                };
                let (purpose, _) = lps0_function(uuid, function);
                write!(f, "{purpose} ({owner} function {function})")
            }
            Trigger::PrepareToSleep { state } => write!(f, "prepare for S{state}"),
            Trigger::Wake { state } => write!(f, "wake from S{state}"),
            Trigger::Gpio { pin } => write!(f, "event on GPIO {pin}"),
            Trigger::Gpe { gpe } => write!(f, "GPE 0x{gpe:02X}"),
            Trigger::PowerOn => f.write_str("power on"),
            Trigger::PowerOff => f.write_str("power off"),
            Trigger::EcQuery { query } => write!(f, "embedded controller query 0x{query:02X}"),
        }
    }
}

impl fmt::Display for Hex {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "0x{:08X}", self.0)
    }
}

impl Serialize for Hex {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A path without the padding that sysfs and the log show: `\_SB_.PEP_` becomes `\_SB.PEP`.
pub(crate) fn plain_path(path: &str) -> String {
    let segments = path.trim().trim_start_matches('\\').split('.');
    format!("\\{}", segments.map(unpadded).join("."))
}

pub(super) fn unpadded(segment: &str) -> &str {
    match segment.trim_end_matches('_') {
        "" => &segment[..segment.len().min(1)],
        trimmed => trimmed,
    }
}

/// Text from a table, made safe to print.
pub(super) fn printable(bytes: &[u8]) -> String {
    let safe = |&byte: &u8| match byte {
        b' '..=b'~' => char::from(byte),
        _ => '?',
    };
    bytes.iter().map(safe).collect()
}
