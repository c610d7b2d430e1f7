// SPDX-License-Identifier: MIT OR Apache-2.0

//! Which machine a capture is from, and what it was running.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{model::json, Error};

/// A machine's versions, each as its source words it. `None` is unknown.
///
/// It holds no serial number and no name of a host or user, but the command line may.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct Identity {
    /// The maker, from DMI.
    pub vendor: Option<String>,
    /// The model, from DMI.
    pub product: Option<String>,
    /// The mainboard's model, from DMI.
    pub board: Option<String>,
    /// The processor's own name for itself.
    pub cpu: Option<String>,
    /// The SoC's code name.
    pub soc: Option<String>,
    /// The BIOS's version.
    pub bios: Option<String>,
    /// The BIOS's date.
    pub bios_date: Option<String>,
    /// The version of the embedded controller's firmware.
    pub ec: Option<String>,
    /// The version of the SMU's firmware.
    pub smu: Option<String>,
    /// The processor's microcode revision.
    pub microcode: Option<String>,
    /// The distribution.
    pub os: Option<String>,
    /// As `uname -r` prints it.
    pub kernel: Option<String>,
    /// As `uname -v` prints it.
    pub kernel_build: Option<String>,
    /// The kernel's command line.
    pub command_line: Option<String>,
    /// The kind of sleep that a suspend is: `s2idle` or `deep`.
    pub mem_sleep: Option<String>,
    /// The kernel's random id for this boot.
    pub boot_id: Option<String>,
    /// The mode of `amd_stb`, if it is loaded.
    pub driver_mode: Option<String>,
    /// What its owner calls the unit, the build or anything else.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tags: Tags,
    /// What diagnosis needs to name a wake's source.
    pub machine: Machine,
}

/// Each `--tag KEY=VALUE`.
pub type Tags = BTreeMap<String, String>;

/// The name of one of the texts in an [`Identity`], and the way to it.
pub type Field = (&'static str, fn(&Identity) -> Option<&str>);

macro_rules! fields {
    ($($name:ident)*) => {
        &[$((stringify!($name), |identity| identity.$name.as_deref()),)*]
    };
}

/// What only the running machine can tell. The default is for a report from elsewhere.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct Machine {
    /// The devices on each interrupt.
    pub irqs: BTreeMap<u32, String>,
    /// The devices on each pin of AMD's GPIO controller.
    pub gpios: BTreeMap<u32, String>,
    /// The interrupt that ended the last sleep.
    pub wakeup_irq: Option<u32>,
    /// It is an AMD machine that uses suspend-to-idle, and `amd_pmc` is not bound.
    pub lacks_amd_pmc: bool,
}

#[derive(Deserialize, Serialize)]
struct Stored<T> {
    identity: T,
}

impl Identity {
    /// What a capture calls this part.
    pub const PART: &'static str = "identity.json";
    pub(crate) const FORMAT: json::Format = json::Format {
        key: "stbread_identity",
        version: 1,
    };

    /// Each text, by its name in JSON.
    pub const FIELDS: &'static [Field] = fields! {
        vendor product board cpu soc bios bios_date ec smu microcode os kernel kernel_build
        command_line mem_sleep boot_id driver_mode
    };

    /// Whether it has only tags, as when they were put on a bare log.
    pub(crate) fn is_only_tags(&self) -> bool {
        let is_unknown = |(_, field): &Field| field(self).is_none();
        Self::FIELDS.iter().all(is_unknown) && self.machine == Machine::default()
    }

    /// The tags, as `build=7, unit=a`.
    pub(crate) fn tags_in_words(&self) -> Option<String> {
        let each = self.tags.iter().map(|(key, it)| format!("{key}={it}"));
        each.reduce(|a, b| format!("{a}, {b}"))
    }

    /// The content of a [`Kind::Identity`](crate::Kind::Identity) part.
    pub fn to_bytes(&self) -> Vec<u8> {
        Self::FORMAT.write(&Stored { identity: self })
    }

    /// The reverse of [`Self::to_bytes`]. Fields from later releases are passed over.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        Ok(Self::FORMAT.read::<Stored<Self>>(bytes)?.identity)
    }

    /// What is known of the machine and its versions, each with a label for people.
    pub fn summary(&self) -> Vec<(&'static str, String)> {
        let tags = self.tags_in_words();
        let lines: [(_, &[_]); 8] = [
            ("Machine", &[(&self.vendor, ""), (&self.product, "")]),
            ("Processor", &[(&self.cpu, ""), (&self.soc, "SoC ")]),
            ("BIOS", &[(&self.bios, ""), (&self.bios_date, "of ")]),
            ("Firmware", &[(&self.smu, "SMU "), (&self.ec, "EC ")]),
            ("System", &[(&self.os, "")]),
            ("Kernel", &[(&self.kernel, "")]),
            ("Command line", &[(&self.command_line, "")]),
            ("Tags", &[(&tags, "")]),
        ];
        let line = |fields: &[(&Option<String>, &str)]| {
            let known = fields.iter().filter_map(|(value, word)| {
                let value = value.as_ref()?;
                Some(format!("{word}{value}"))
            });
            Some(known.collect::<Vec<_>>().join(", ")).filter(|line| !line.is_empty())
        };
        lines
            .into_iter()
            .filter_map(|(label, fields)| Some((label, line(fields)?)))
            .collect()
    }
}
