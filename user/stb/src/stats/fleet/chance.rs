// SPDX-License-Identifier: MIT OR Apache-2.0

//! How sure a failure rate is, and whether two differ by more than chance.

use serde::Serialize;
use statrs::distribution::{DiscreteCDF, Hypergeometric};

/// The normal quantile that leaves 2.5% on each side.
const Z: f64 = 1.959_964;

/// How many sleeps failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Rate {
    /// The sleeps whose outcome is known.
    pub cycles: usize,
    /// The failures among them.
    pub failed: usize,
    /// From 0 to 1; `None` without sleeps.
    pub rate: Option<f64>,
    /// The lower end of Wilson's 95% interval.
    pub low: Option<f64>,
    /// Its upper end.
    pub high: Option<f64>,
}

impl Rate {
    /// `failed` of `cycles`.
    pub(crate) fn new(failed: usize, cycles: usize) -> Self {
        let (n, is_known) = (cycles as f64, cycles > 0);
        let rate = failed as f64 / n;
        let middle = (rate + Z * Z / (2.0 * n)) / (1.0 + Z * Z / n);
        let reach =
            Z * (rate * (1.0 - rate) / n + Z * Z / (4.0 * n * n)).sqrt() / (1.0 + Z * Z / n);
        Self {
            cycles,
            failed,
            rate: is_known.then_some(rate),
            // Rounding must not put an end on the wrong side of a rate of 0 or 1.
            low: is_known.then(|| (middle - reach).clamp(0.0, rate)),
            high: is_known.then(|| (middle + reach).clamp(rate, 1.0)),
        }
    }

    /// The chance that it lies at least this far above `other` if both are truly the same, by
    /// Fisher's exact test. The counts are first divided by the `design_effect`.
    pub(super) fn chance_above(self, other: Self, design_effect: f64) -> f64 {
        let shrunk = |count: usize| (count as f64 / design_effect).round() as u64;
        let [failed, cycles] = [self.failed, self.cycles].map(shrunk);
        let all_failed = failed + shrunk(other.failed);
        match Hypergeometric::new(cycles + shrunk(other.cycles), all_failed, cycles) {
            Ok(draws) if failed > 0 && self.rate > other.rate => draws.sf(failed - 1).min(1.0),
            _ => 1.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Rate;

    #[test]
    fn the_interval_is_wilsons() {
        let ends = |failed, of| {
            let rate = Rate::new(failed, of);
            [rate.low, rate.high].map(|it| (it.unwrap() * 1e4).round())
        };
        assert_eq!(ends(81, 263), [2553.0, 3662.0]);
        assert_eq!(ends(0, 20), [0.0, 1611.0]);
        assert_eq!(Rate::new(0, 0), Rate::default());
    }

    #[test]
    fn the_test_is_fishers() {
        // Of the 70 ways to pick four of eight, 17 have three or more of a given four.
        let chance = Rate::new(3, 4).chance_above(Rate::new(1, 4), 1.0);
        assert!((chance - 17.0 / 70.0).abs() < 1e-12);
        assert_eq!(Rate::new(1, 4).chance_above(Rate::new(3, 4), 1.0), 1.0);
    }
}
