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

pub(crate) mod lead;
pub(crate) mod profile;
mod slow;
mod stall;
pub(crate) mod steps;
mod vocabulary;

pub use lead::Divergence;
pub use slow::SlowStep;
pub use stall::Stall;
pub(crate) use vocabulary::is_evidence;

use crate::abi::LINUX_CHECK;

/// The entries of one cycle, from Linux's prepare on.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    /// The index of the first entry in its trace.
    pub first_index: usize,
    /// Each entry's postcode.
    pub codes: &'a [u32],
    /// Each entry's timestamp, if the trace has them.
    pub ticks: Option<&'a [u32]>,
}

impl Run<'_> {
    /// Whether it can be learned from. One that turned back before its first check cannot.
    fn is_usable(&self) -> bool {
        self.codes.len() <= Baseline::MAX_ENTRIES && self.codes.contains(&LINUX_CHECK)
    }
}

/// What a machine's good cycles look like.
#[derive(Debug)]
pub struct Baseline {
    vocabulary: vocabulary::Vocabulary,
    paths: stall::Paths,
    timing: slow::Timing,
}

impl Baseline {
    /// With fewer good cycles, a required step cannot be told from chance.
    pub const MIN_CYCLES: usize = 3;
    /// More would add time and little else.
    pub(crate) const MAX_CYCLES: usize = 64;
    /// A longer run is a flood, not a sequence.
    const MAX_ENTRIES: usize = 1 << 16;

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

    /// The first required step that the unfinished cycle `run` lacks.
    pub fn stall(&self, run: Run<'_>) -> Option<Stall> {
        self.paths.stall(&self.vocabulary, run)
    }

    /// The steps of `run` that took far longer than usual, the worst first.
    pub fn slow_steps(&self, run: Run<'_>) -> Vec<SlowStep> {
        self.timing.slow_steps(&self.vocabulary, run)
    }
}

fn source_of(code: u32) -> usize {
    (code >> 24) as usize
}

/// The ticks from one stamp to a later one, unless the clock fell.
fn elapsed(from: u32, to: u32) -> Option<u32> {
    Some(to.wrapping_sub(from)).filter(|&ticks| ticks < 1 << 31)
}
