// SPDX-License-Identifier: MIT OR Apache-2.0

//! Where a cycle left the path that a machine's good cycles take.
//!
//! This needs no postcode names, only good cycles to compare with. A *source* is taken to be a
//! code's top byte. What comes out is a lead, not a verdict.
//!
//! ```
//! use stb::divergence::{Baseline, Run};
//!
//! let good = [0xC600_0001, 0xC600_0003, 0x7100_0010, 0x7100_0020, 0xC600_0002];
//! let run = |codes| Run { first_index: 0, codes, ticks: None };
//! let baseline = Baseline::learn(&[run(&good); 3]).unwrap();
//!
//! let stall = baseline.stall(run(&good[..3])).unwrap();
//! assert_eq!((stall.last_code, stall.expected_code), (0x7100_0010, 0x7100_0020));
//! ```

pub(crate) mod profile;
mod run;
mod slow;
mod stall;
pub(crate) mod steps;
mod vocabulary;

pub use crate::model::divergence::{Divergence, SlowStep, Stall};
pub use run::Run;
pub(crate) use vocabulary::is_evidence;

/// What a machine's good cycles look like.
#[derive(Debug)]
pub struct Baseline {
    vocabulary: vocabulary::Vocabulary,
    paths: stall::Paths,
    timing: slow::Timing,
}

impl Baseline {
    /// With fewer good cycles, a required step cannot be told from chance.
    pub(crate) const MIN_CYCLES: usize = 3;
    /// More would add time and little else.
    pub(crate) const MAX_CYCLES: usize = 64;

    /// Learns from the last of the `good` cycles, unless they are too few.
    pub fn learn(good: &[Run<'_>]) -> Option<Self> {
        let newest = good.iter().rev().copied().filter(Run::is_usable);
        let runs: Vec<_> = newest.take(Self::MAX_CYCLES).collect();
        (runs.len() >= Self::MIN_CYCLES).then(|| {
            let vocabulary = vocabulary::Vocabulary::learn(&runs);
            Self {
                paths: stall::Paths::learn(&vocabulary, &runs),
                timing: slow::Timing::learn(&vocabulary, &runs),
                vocabulary,
            }
        })
    }

    /// How `run` differs from the good cycles, if it does. Only an unfinished one can have stalled.
    pub(crate) fn divergence(&self, run: Run<'_>, finished: bool) -> Option<Divergence> {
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

    /// The first required step that the unfinished cycle `run` lacks.
    pub fn stall(&self, run: Run<'_>) -> Option<Stall> {
        self.paths.stall(&self.vocabulary, run)
    }

    /// The steps of `run` that took far longer than usual, the worst first.
    pub fn slow_steps(&self, run: Run<'_>) -> Vec<SlowStep> {
        self.timing.slow_steps(&self.vocabulary, run)
    }
}
