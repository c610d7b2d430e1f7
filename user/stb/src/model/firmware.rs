// SPDX-License-Identifier: MIT OR Apache-2.0

//! The firmware's account of the last sleep.

use serde::Serialize;

/// One reading of `smu_fw_info`. A value that is missing or garbage is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct SmuFwInfo {
    /// 0 until the firmware has filled the table.
    pub table_version: Option<u64>,
    /// How often Linux has announced a sleep since the table was reset.
    pub hint_count: Option<u64>,
    /// Whether the last sleep reached S0i3, the deepest state.
    pub reached_s0i3: Option<bool>,
    /// The firmware's time to enter S0i3.
    pub entry_us: Option<u64>,
    /// The time in S0i3.
    pub asleep_us: Option<u64>,
    /// The firmware's time to resume.
    pub resume_us: Option<u64>,
    /// How long each block stayed active, and so kept the SoC from sleeping.
    pub active: Vec<Block>,
    /// Where it was read.
    #[serde(skip)]
    pub found: Found,
}

impl SmuFwInfo {
    /// Whether this describes a sleep, and not the zeroes from before the first.
    pub fn is_filled(&self) -> bool {
        // An excerpt may lack the count.
        let was_active = || self.active.iter().any(|block| block.us > Some(0));
        self.reached_s0i3 == Some(true)
            || self.hint_count.map_or_else(was_active, |count| count > 0)
    }
}

/// One line under "Active time".
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Block {
    /// Letters, digits and underscores, such as `USB4_0`.
    pub name: String,
    /// `None` for garbage.
    pub us: Option<u64>,
}

/// Where a reading is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Found {
    /// The name of the capture's part.
    pub part: String,
    /// The line that says most, counted from 1.
    pub line: u64,
}
