// SPDX-License-Identifier: MIT OR Apache-2.0

//! A cycle's stall and slow steps, and the pair of codes to look at first.

use serde::{Serialize, Serializer};

use super::{Baseline, Run, SlowStep, Stall};

/// Where a cycle parted from the good ones.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Divergence {
    /// That of the stall, or else where the worst slow step began.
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

impl Baseline {
    /// How `run` differs from the good cycles, if it does. Only an unfinished one can have stalled.
    pub fn divergence(&self, run: Run<'_>, finished: bool) -> Option<Divergence> {
        let stall = (!finished).then(|| self.stall(run)).flatten();
        let slow_steps = self.slow_steps(run);
        let (last_code, expected_code) = match (stall, slow_steps.first()) {
            (Some(stall), _) => (stall.last_code, stall.expected_code),
            (None, Some(step)) if finished => (step.from_code, step.to_code),
            _ => return None,
        };
        Some(Divergence {
            last_code,
            expected_code,
            baseline_cycles: self.paths.cycles,
            stall,
            slow_steps,
        })
    }
}

pub(crate) fn hex<S: Serializer>(code: &u32, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{code:#010x}"))
}
