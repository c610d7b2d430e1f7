// SPDX-License-Identifier: MIT OR Apache-2.0

//! How one figure varies from cycle to cycle.

use serde::Serialize;

/// What a [`Spread`] counts in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// Microseconds.
    Us,
    /// Ticks of the trace's clock, where nothing gives its rate.
    Ticks,
}

/// The distribution of one figure.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// How many cycles give it.
    pub count: usize,
    /// The unit of the figures below.
    pub unit: Unit,
    /// The middle value, or the mean of the middle two.
    pub median: f64,
    /// By nearest rank, so it is the worst value in fewer than 20.
    pub p95: f64,
    /// The greatest value.
    pub worst: f64,
    /// The id of the cycle that has it.
    pub worst_cycle: usize,
    /// Its place among the cycles, from 0: ids start again in each report.
    pub worst_index: usize,
    /// Where the true median lies: within the middle half, and closer with many samples.
    #[serde(skip)]
    median_range: [f64; 2],
}

impl Spread {
    /// With fewer samples, a change cannot be told from noise.
    pub(crate) const MIN_SAMPLES: usize = 3;

    /// Each sample is a value and its cycle's place and id.
    pub(crate) fn of(mut samples: Vec<(f64, (usize, usize))>, unit: Unit) -> Option<Self> {
        samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (&(worst, (worst_index, worst_cycle)), count) = (samples.last()?, samples.len());
        let percentile = |percent: usize| samples[(count * percent).div_ceil(100) - 1].0;
        // The rank of the true median is binomial; these lie two standard deviations from its mean.
        let (middle, reach) = (count as f64 / 2.0, (count as f64).sqrt());
        let value = |rank: f64| samples[(rank as usize).clamp(1, count) - 1].0;
        let [low, high] = [(middle - reach).floor(), (middle + reach).ceil() + 1.0].map(value);
        Some(Self {
            count,
            unit,
            median: (samples[(count - 1) / 2].0 + samples[count / 2].0) / 2.0,
            p95: percentile(95),
            worst,
            worst_cycle,
            worst_index,
            median_range: [low.max(percentile(25)), high.min(percentile(75))],
        })
    }

    /// Whether its median lies above that of `other` by more than the samples vary.
    pub(crate) fn is_clearly_above(self, other: Self) -> bool {
        self.count.min(other.count) >= Self::MIN_SAMPLES
            && self.median_range[0] > other.median_range[1]
    }
}
