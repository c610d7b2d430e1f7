// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the hooks read on each side of a sleep, to tell what ended it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::json;

/// The machine at one moment. What could not be read is missing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct Reading {
    /// Whether the lid is shut.
    pub lid_shut: Option<bool>,
    /// Whether an external display is in use, so that a shut lid does not mean that nobody is there.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub docked: bool,
    /// How often each of ACPI's events has fired, such as `gpe0B` and `ff_pwr_btn`.
    pub acpi_events: BTreeMap<String, u64>,
    /// How many wake events each device has reported, by its name in sysfs.
    pub wake_events: BTreeMap<String, u64>,
    /// Each thermal zone, in thousandths of a degree Celsius.
    pub temperatures: BTreeMap<String, i64>,
    /// The lines of amdgpu's `amdgpu_dm_ips_status`, on the display's idle states.
    pub display_idle: Vec<String>,
}

/// Both sides of the sleep that a capture was made for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct Readings {
    /// Just before it.
    pub before: Reading,
    /// Just after it.
    pub after: Reading,
}

impl Readings {
    /// What a capture calls this part.
    pub const PART: &'static str = "readings.json";
    pub(crate) const FORMAT: json::Format = json::Format {
        key: "stbread_readings",
        version: 1,
    };

    /// The content of a [`Kind::Readings`](crate::Kind::Readings) part.
    pub fn to_bytes(&self) -> Vec<u8> {
        Self::FORMAT.write(self)
    }

    /// The names of the `counts` that rose in the sleep.
    pub(crate) fn risen(
        &self,
        counts: fn(&Reading) -> &BTreeMap<String, u64>,
    ) -> impl Iterator<Item = &str> {
        let before = counts(&self.before);
        let after = counts(&self.after).iter();
        after
            .filter(|&(name, now)| before.get(name).is_some_and(|then| then < now))
            .map(|(name, _)| name.as_str())
    }
}
