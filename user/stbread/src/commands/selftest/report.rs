// SPDX-License-Identifier: MIT OR Apache-2.0

//! The report. It holds models, versions and figures: no serial number, name, path or id.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stb::{clock::InSleep, WordOrder};

/// `None` is a test that did not run or could not tell; `notes` says why.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Report {
    pub stbread_selftest: u32,
    pub stbread: String,
    pub machine: BTreeMap<String, String>,
    /// Lines of the driver's `info`.
    pub driver: BTreeMap<String, String>,
    pub markers_written: usize,
    /// How many came back, in order.
    pub markers_read: usize,
    /// In DRAM; in FIFO mode, in the FIFO.
    pub word_order: Option<WordOrder>,
    pub tick_hz: Option<f64>,
    pub tick_uncertainty_hz: Option<f64>,
    /// Whether the SMU can flush SRAM.
    pub can_flush: Option<bool>,
    /// Whether the SMU's count is one of bytes.
    pub counts_bytes: Option<bool>,
    pub idle_entries_per_s: Option<f64>,
    /// How many entries the trace has with each top byte, ours and Linux's left out.
    pub sources: BTreeMap<String, usize>,
    /// How many of them have a second word that is no stamp.
    pub payload_entries: usize,
    pub fifo: Option<Fifo>,
    pub efr: Option<Efr>,
    pub sleep: Option<Sleep>,
    pub reboot: Option<Reboot>,
    pub notes: Vec<String>,
}

impl Report {
    /// Raised only when a field changes its meaning or goes away.
    pub const VERSION: u32 = 1;
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Fifo {
    /// How many of the markers that flooded it came back.
    pub entries: usize,
    pub when_full: Option<WhenFull>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WhenFull {
    DropsOldest,
    DropsNewest,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Efr {
    pub bytes: usize,
    /// How many bytes after the ring are not zero.
    pub used_after_ring: usize,
    pub read_ms: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Sleep {
    pub clock: Option<InSleep>,
    /// Whether the SMU's count started again in any of the sleeps.
    pub count_restarts: bool,
    /// The driver's `sleep_flush` after the last of them.
    pub flush: Option<String>,
    pub samples: Vec<Sample>,
}

/// One sleep that reached S0i3.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Sample {
    pub check_ticks: u32,
    pub restore_ticks: u32,
    pub hw_sleep_us: f64,
    pub firmware_entry_us: Option<f64>,
    pub firmware_resume_us: Option<f64>,
    /// The codes from the check to the restore, if they are few enough to list.
    pub codes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Reboot {
    pub dram: Option<Survival>,
    /// The markers that lay where this boot had not written.
    pub compared: usize,
    pub intact: usize,
    pub cleared: usize,
    pub write_position_survives: Option<bool>,
    pub sram_survives: Option<bool>,
    /// How many entries the firmware had pushed in this boot when the driver loaded.
    pub entries_before_load: Option<usize>,
    /// How many of the earlier boot's entries `--read previous-boot` proves.
    pub proven: usize,
    pub reset_reasons: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Survival {
    Survives,
    PartlySurvives,
    Cleared,
    Overwritten,
}
