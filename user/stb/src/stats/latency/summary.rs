// SPDX-License-Identifier: MIT OR Apache-2.0

//! Distributions over cycles that are alike.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{unaccounted_name, unaccounted_us, Spread, Unit};
use crate::model::{Callback, Cycle, CycleKind, Phase, Side};
use crate::{Basis, Duration};

/// A device in one phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Device<'a> {
    /// Its name.
    pub device: &'a str,
    /// Its driver.
    pub driver: Option<&'a str>,
    /// The phase.
    pub phase: Option<Phase>,
}

impl<'a> Device<'a> {
    /// The device and the phase of a callback.
    pub fn of(callback: &'a Callback) -> Self {
        Self {
            device: &callback.device,
            driver: callback.driver.as_deref(),
            phase: callback.phase,
        }
    }
}

/// How long one device takes in one phase.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct DeviceSpread<'a> {
    /// Which.
    #[serde(flatten)]
    pub device: Device<'a>,
    /// How long.
    #[serde(flatten)]
    pub spread: Spread,
}

/// The latencies of cycles of one kind. Time asleep is not among them.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary<'a> {
    /// Their kind.
    pub kind: CycleKind,
    /// Aborted cycles and dry runs skip work, so they have a summary of their own.
    pub aborted: bool,
    /// How many there are.
    pub cycles: usize,
    /// Each duration, by name.
    pub durations: BTreeMap<&'a str, Spread>,
    /// What each duration's samples rest on.
    pub bases: BTreeMap<&'a str, BTreeSet<Basis>>,
    /// The devices, slowest median first.
    pub devices: Vec<DeviceSpread<'a>>,
}

/// One summary for each kind of cycle: the finished before the aborted, then the most common.
pub fn summarise<'a>(cycles: impl IntoIterator<Item = &'a Cycle>) -> Vec<Summary<'a>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (place, cycle) in cycles.into_iter().enumerate() {
        let key = (cycle.kind, cycle.turned_back());
        let group = groups.entry(key).or_default();
        group.push(((place, cycle.id), cycle));
    }
    let mut all = Vec::new();
    for ((kind, aborted), cycles) in groups {
        let mut summary = Summary {
            kind,
            aborted,
            cycles: cycles.len(),
            durations: BTreeMap::new(),
            bases: BTreeMap::new(),
            devices: devices(&cycles),
        };
        add_durations(&mut summary, &cycles);
        all.push(summary);
    }
    all.sort_by_key(|s| (s.durations.is_empty(), s.aborted, Reverse(s.cycles)));
    all
}

/// A cycle's place and id.
type Which = (usize, usize);

fn add_durations(summary: &mut Summary, cycles: &[(Which, &Cycle)]) {
    let mut samples: BTreeMap<_, Vec<(Duration, Which)>> = BTreeMap::new();
    for &(which, cycle) in cycles {
        for (measure, duration) in cycle.durations.iter().filter(|it| it.0.is_latency()) {
            let own = samples.entry(measure.name()).or_default();
            own.push((duration, which));
        }
    }
    let (spreads, bases) = (&mut summary.durations, &mut summary.bases);
    for (name, samples) in samples {
        let unit = if samples.iter().any(|(duration, _)| duration.us.is_some()) {
            Unit::Us
        } else {
            Unit::Ticks
        };
        let value = |duration: &Duration| match unit {
            Unit::Us => duration.us,
            Unit::Ticks => duration.ticks.map(|ticks| ticks as f64),
        };
        let values = samples.iter().filter_map(|(d, id)| Some((value(d)?, *id)));
        if let Some(spread) = Spread::of(values.collect(), unit) {
            spreads.insert(name, spread);
            let used = samples.iter().filter(|(d, _)| value(d).is_some());
            bases.insert(name, used.map(|(duration, _)| duration.basis).collect());
        }
    }
    for side in [Side::Suspend, Side::Resume] {
        let rests = cycles
            .iter()
            .filter_map(|&(which, it)| Some((unaccounted_us(it, side)?, which)));
        let spread = Spread::of(rests.collect(), Unit::Us);
        spreads.extend(spread.map(|spread| (unaccounted_name(side), spread)));
    }
}

fn devices<'a>(cycles: &[(Which, &'a Cycle)]) -> Vec<DeviceSpread<'a>> {
    let mut samples: FxHashMap<Device, Vec<(f64, Which)>> = FxHashMap::default();
    samples.reserve(cycles.first().map_or(0, |(_, it)| it.devices.len()));
    for &(which, cycle) in cycles {
        for callback in &cycle.devices {
            let device = Device::of(callback);
            let times = samples
                .entry(device)
                .or_insert_with(|| Vec::with_capacity(1));
            let us = callback.us as f64;
            match times.last_mut() {
                // A device can be called twice in a phase, and still counts as one sample.
                Some((sum, id)) if *id == which => *sum += us,
                _ => times.push((us, which)),
            }
        }
    }
    let mut all = Vec::with_capacity(samples.len());
    for (device, times) in samples {
        all.extend(Spread::of(times, Unit::Us).map(|spread| DeviceSpread { device, spread }));
    }
    all.sort_unstable_by(|a, b| {
        let by_median = b.spread.median.total_cmp(&a.spread.median);
        by_median.then_with(|| a.device.cmp(&b.device))
    });
    all
}
