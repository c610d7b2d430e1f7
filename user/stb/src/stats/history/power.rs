// SPDX-License-Identifier: MIT OR Apache-2.0

//! Readings of the batteries, and what two of them show.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};

const HOUR_S: f64 = 3600.0;
const MICRO: f64 = 1e-6;

/// The machine's supplies at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct Power {
    /// When, on the clock that counts through sleeps.
    pub boottime_ns: u64,
    /// Whether a charger is connected.
    pub on_ac: bool,
    /// Those that feed the machine, by name.
    pub batteries: Vec<Battery>,
}

/// A battery's files in sysfs. It counts either energy or charge.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct Battery {
    /// Such as `BAT0`.
    pub name: String,
    /// `energy_now`.
    pub energy_uwh: Option<u64>,
    /// `charge_now`.
    pub charge_uah: Option<u64>,
    /// `energy_full` or `charge_full`, whichever goes with what it counts.
    pub full: Option<u64>,
    /// `voltage_now`, or else `voltage_min_design`.
    pub voltage_uv: Option<u64>,
}

/// The mean rate at which the batteries emptied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Drain {
    /// In watts.
    pub watts: f64,
    /// As a share of what they hold when full.
    pub percent_per_hour: Option<f64>,
    /// The time between the two readings.
    pub hours: f64,
}

impl Drain {
    /// The night that percentages are given for.
    pub(crate) const NIGHT_HOURS: f64 = 8.0;

    /// What a night would cost at this rate.
    pub fn percent_per_night(self) -> Option<f64> {
        Some(self.percent_per_hour? * Self::NIGHT_HOURS)
    }
}

/// Such as "6% a night (0.40 W)".
impl fmt::Display for Drain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.percent_per_night() {
            Some(percent) => write!(f, "{percent:.0}% a night ({:.2} W)", self.watts),
            None => write!(f, "{:.2} W", self.watts),
        }
    }
}

/// Why a sleep has no [`Drain`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NoDrain {
    /// A reading is missing, or lacks a figure.
    Unread,
    /// The machine has no battery.
    NoBattery,
    /// A charger was connected at either end, or a battery gained.
    OnAc,
    /// A battery was put in or taken out.
    BatteriesChanged,
    /// The sleep was shorter than ten minutes, or the gauge did not move.
    TooShort,
}

impl Battery {
    fn volts(&self) -> Option<f64> {
        Some(self.voltage_uv.filter(|&uv| uv > 0)? as f64 * MICRO)
    }

    /// What it holds and what it can hold, in watt-hours. A charge counts at `volts`.
    fn watt_hours(&self, volts: Option<f64>) -> Option<(f64, Option<f64>)> {
        let (count, factor) = match self.energy_uwh {
            Some(energy) => (energy, MICRO),
            None => (self.charge_uah?, MICRO * volts?),
        };
        let full = self.full.filter(|&full| full > 0);
        Some((count as f64 * factor, full.map(|full| full as f64 * factor)))
    }
}

impl Power {
    /// In a shorter sleep, the gauge's steps and the seconds awake at each end outweigh the drain.
    pub(crate) const SHORTEST: Duration = Duration::from_secs(600);
    /// At this percentage, a battery that was flat has only been on the charger for the boot.
    const EMPTY_PERCENT: f64 = 5.0;
    /// The drain that is assumed of a machine whose own is not known yet.
    const ASSUMED_WATTS: f64 = 1.0;

    /// The drain from this reading to a later one of the same boot.
    pub fn drain_until(&self, later: &Self) -> Result<Drain, NoDrain> {
        let pairs = || self.batteries.iter().zip(&later.batteries);
        if self.batteries.len() != later.batteries.len() || pairs().any(|(a, b)| a.name != b.name) {
            return Err(NoDrain::BatteriesChanged);
        }
        if self.batteries.is_empty() {
            return Err(NoDrain::NoBattery);
        }
        if self.on_ac || later.on_ac {
            return Err(NoDrain::OnAc);
        }
        let elapsed = Duration::from_nanos(later.boottime_ns.saturating_sub(self.boottime_ns));
        if elapsed < Self::SHORTEST {
            return Err(NoDrain::TooShort);
        }
        let (mut used, mut full) = (0.0, Some(0.0));
        for (before, after) in pairs() {
            // One voltage for both ends: its sag under load is no energy spent.
            let both = before.volts().zip(after.volts());
            let volts = both.map(|(a, b)| (a + b) / 2.0);
            let ends = before.watt_hours(volts).zip(after.watt_hours(volts));
            let ((from, capacity), (to, _)) = ends.ok_or(NoDrain::Unread)?;
            used += from - to;
            full = full.zip(capacity).map(|(sum, capacity)| sum + capacity);
        }
        let hours = elapsed.as_secs_f64() / HOUR_S;
        let watts = used / hours;
        match used {
            ..0.0 => Err(NoDrain::OnAc),
            0.0 => Err(NoDrain::TooShort),
            _ => Ok(Drain {
                watts,
                percent_per_hour: full.map(|full| 100.0 * watts / full),
                hours,
            }),
        }
    }

    /// What the batteries hold and can hold together, in watt-hours.
    fn watt_hours(&self) -> Option<(f64, Option<f64>)> {
        let each = self.batteries.iter().map(|it| it.watt_hours(it.volts()));
        let each: Vec<_> = each.collect::<Option<_>>()?;
        (!each.is_empty()).then(|| {
            let (held, full) = (each.iter().map(|it| it.0), each.iter().map(|it| it.1));
            (held.sum(), full.sum())
        })
    }

    /// How full the batteries are together.
    pub(crate) fn percent(&self) -> Option<f64> {
        let (held, full) = self.watt_hours()?;
        Some(100.0 * held / full?)
    }

    /// Whether there are batteries, with next to nothing in them.
    pub fn is_empty(&self) -> bool {
        self.percent().is_some_and(|it| it <= Self::EMPTY_PERCENT)
    }

    /// Whether a sleep that began at this reading can have outlasted the batteries, given the
    /// reading at the next boot, the time between them and the machine's usual drain.
    pub fn may_have_run_out(&self, at_boot: &Self, elapsed: Duration, watts: Option<f64>) -> bool {
        let needed = watts.unwrap_or(Self::ASSUMED_WATTS) * elapsed.as_secs_f64() / HOUR_S;
        let held = |power: &Self| power.watt_hours().map(|(held, _)| held);
        let was_too_little = self.is_empty() || held(self).is_some_and(|held| held <= needed);
        let was_charged_since = if at_boot.on_ac {
            !self.on_ac
        } else {
            held(at_boot) > held(self)
        };
        at_boot.is_empty() || (was_too_little && was_charged_since)
    }
}
