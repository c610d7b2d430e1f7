// SPDX-License-Identifier: MIT OR Apache-2.0

//! What changed between two sets of cycles.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Device, Spread, Summary};

/// One figure, before and after. A side that does not give it is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Change {
    /// Before.
    pub a: Option<Spread>,
    /// After.
    pub b: Option<Spread>,
    /// The second median less the first, if they share a unit.
    pub delta: Option<f64>,
    /// Each side has at least three samples, and the medians differ by more than those vary.
    pub clear: bool,
}

/// The change in one duration.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct DurationChange {
    /// The change.
    #[serde(flatten)]
    pub change: Change,
    /// The sides were measured in different ways, which may explain the change.
    pub bases_differ: bool,
}

/// The change in one device.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct DeviceChange<'a> {
    /// Which.
    #[serde(flatten)]
    pub device: Device<'a>,
    /// The change.
    #[serde(flatten)]
    pub change: Change,
}

/// Two summaries, figure by figure.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison<'a> {
    /// Each duration, by name.
    pub durations: BTreeMap<&'a str, DurationChange>,
    /// The greatest change first. Empty unless both sides time their devices.
    pub devices: Vec<DeviceChange<'a>>,
}

impl Change {
    pub(crate) fn new(a: Option<Spread>, b: Option<Spread>) -> Self {
        let both = a.zip(b).filter(|(a, b)| a.unit == b.unit);
        let is_clear = |(a, b): (Spread, Spread)| a.is_clearly_above(b) || b.is_clearly_above(a);
        Self {
            a,
            b,
            delta: both.map(|(a, b)| b.median - a.median),
            clear: both.is_some_and(is_clear),
        }
    }

    /// The size of the change, in which a missing side counts as nothing.
    pub fn size(&self) -> f64 {
        let median = |side: Option<Spread>| side.map_or(0.0, |spread| spread.median);
        (median(self.b) - median(self.a)).abs()
    }
}

impl<'a> Comparison<'a> {
    /// Compares `b` with the earlier `a`.
    pub fn new(a: &Summary<'a>, b: &Summary<'a>) -> Self {
        let mut durations = BTreeMap::new();
        for &name in a.durations.keys().chain(b.durations.keys()) {
            let [before, after] = [a, b].map(|side| side.durations.get(name).copied());
            let bases = a.bases.get(name).zip(b.bases.get(name));
            let change = DurationChange {
                change: Change::new(before, after),
                bases_differ: bases.is_some_and(|(a, b)| a != b),
            };
            durations.insert(name, change);
        }

        let mut sides: BTreeMap<Device, [Option<Spread>; 2]> = BTreeMap::new();
        if !a.devices.is_empty() && !b.devices.is_empty() {
            for (side, summary) in [a, b].into_iter().enumerate() {
                for timed in &summary.devices {
                    sides.entry(timed.device).or_default()[side] = Some(timed.spread);
                }
            }
        }
        let mut devices = Vec::new();
        for (device, [a, b]) in sides {
            let change = Change::new(a, b);
            devices.push(DeviceChange { device, change });
        }
        devices.sort_by(|a, b| b.change.size().total_cmp(&a.change.size()));
        Self { durations, devices }
    }
}
