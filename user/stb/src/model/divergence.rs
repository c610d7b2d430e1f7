// SPDX-License-Identifier: MIT OR Apache-2.0

//! Where a cycle parted from the good ones.

use serde::{Serialize, Serializer};

/// Where a cycle parted from the good ones.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Divergence {
    /// The last code before the stall, or else the code at which the worst slow step began.
    #[serde(serialize_with = "hex")]
    pub last_code: u32,
    /// The code that never came, or else the one that came late.
    #[serde(serialize_with = "hex")]
    pub expected_code: u32,
    /// How many good cycles this rests on.
    pub baseline_cycles: usize,
    /// Set for a cycle that never finished.
    pub stall: Option<Stall>,
    /// The worst first.
    pub slow_steps: Vec<SlowStep>,
}

impl Divergence {
    /// The index of the entry with `last_code` and, unless that never came, with `expected_code`.
    pub(crate) fn indices(&self) -> Option<(usize, Option<usize>)> {
        let slow = self
            .slow_steps
            .first()
            .map(|it| (it.from_index, Some(it.to_index)));
        self.stall.map(|it| (it.last_index, None)).or(slow)
    }
}

/// The first required step that an unfinished cycle lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Stall {
    /// The index of the entry with `last_code`.
    pub last_index: usize,
    /// The stalled source's last code. If it wrote none in this cycle, the last of any source.
    #[serde(serialize_with = "hex")]
    pub last_code: u32,
    /// The required code that the source should have written next.
    #[serde(serialize_with = "hex")]
    pub expected_code: u32,
    /// In how many good cycles it did.
    pub followed: usize,
}

/// A step that took far longer than in good cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct SlowStep {
    /// The index of the entry with `from_code`.
    pub from_index: usize,
    /// The index of the entry with `to_code`.
    pub to_index: usize,
    /// The source's previous code, or the cycle's first.
    #[serde(serialize_with = "hex")]
    pub from_code: u32,
    /// The code that came late.
    #[serde(serialize_with = "hex")]
    pub to_code: u32,
    /// How long it took.
    pub ticks: u32,
    /// The median in good cycles. `None` if they give no time for this step, and it shows only by
    /// holding up one for which they do; it then runs from the last step of any source.
    pub usual_ticks: Option<u32>,
}

impl SlowStep {
    pub(crate) fn excess(&self) -> u32 {
        self.ticks - self.usual_ticks.unwrap_or(0)
    }
}

pub(crate) fn hex<S: Serializer>(code: &u32, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{code:#010x}"))
}
