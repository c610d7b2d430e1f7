// SPDX-License-Identifier: MIT OR Apache-2.0

//! The kinds of evidence.

use serde::{de::IntoDeserializer, Deserialize, Serialize};

/// What a [`Part`](crate::Part) holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A recording's trace: its [`drains`](crate::recording::drains).
    Drains,
    /// The driver's `snapshot` file.
    Snapshot,
    /// Bare entries: a ring, a FIFO or an image of DRAM.
    Dump,
    /// coreboot's console, with a dump of the FIFO in it.
    Coreboot,
    /// A log of port-80 codes.
    Port80,
    /// A list of hex numbers, taken for port-80 codes for want of anything else.
    HexList,
    /// `amd_pmc`'s `smu_fw_info` or `s0ix_stats`, or both.
    PmcStats,
    /// ftrace text with the kernel's power events.
    Ftrace,
    /// The kernel log, as text.
    KernelLog,
    /// A recording's [`journal`](crate::recording::journal).
    Recording,
    /// The machine and its versions: an [`Identity`](crate::identity::Identity).
    Identity,
    /// The driver's `previous_boot` file.
    PreviousBoot,
    /// A record of the driver's [`stall`](crate::stall) recorder.
    StallRecord,
    /// What the MP2 kept from the previous boot: bare entries.
    Mp2,
    /// [`Note`](crate::postmortem::Note)s that tell boots apart.
    BootNotes,
    /// What the hooks saw of a sleep: an [`Observation`](crate::history::Observation).
    Observation,
    /// The machine's earlier good cycles: a [`baseline`](crate::baseline).
    Baseline,
    /// How the machine is set up: a [`Description`](crate::doctor::Description).
    Description,
    /// What the hooks read around a sleep: [`Readings`](crate::doctor::Readings).
    Readings,
    /// One of the ACPI tables that [`acpi::is_allowed`](crate::acpi::is_allowed) lets in.
    AcpiTable,
    /// Many reports without their evidence: a [`digest`](crate::fleet::digest).
    Digest,
    /// A store's [`Record`](crate::history::Record), without its bundle.
    Record,
    /// Something for people to read, which is kept and not decoded.
    Attachment,
}

impl Kind {
    /// Its name in JSON and in bundles.
    pub fn key(self) -> String {
        super::json::word(self)
    }

    /// Whether a part of this kind that starts with `head` is text.
    pub fn is_text(self, head: &[u8]) -> bool {
        match self {
            Self::Drains | Self::Snapshot | Self::Dump | Self::PreviousBoot | Self::Mp2 => false,
            Self::Baseline | Self::StallRecord | Self::AcpiTable | Self::Digest => false,
            // A reset leaves zeros in a log.
            Self::KernelLog | Self::Ftrace | Self::Coreboot => true,
            _ => !head[..head.len().min(4096)].contains(&0),
        }
    }

    pub(crate) fn from_key(key: &str) -> Option<Self> {
        let kind: Result<_, serde::de::value::Error> = Self::deserialize(key.into_deserializer());
        kind.ok()
    }
}
