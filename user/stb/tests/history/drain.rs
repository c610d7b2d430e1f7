// SPDX-License-Identifier: MIT OR Apache-2.0

//! Watts out of two readings of the batteries.

use std::time::Duration;

use stb::history::{Battery, NoDrain, Power};

/// Of 50 Wh.
fn energy(watt_hours: f64) -> Battery {
    Battery {
        name: "BAT0".into(),
        energy_uwh: Some((watt_hours * 1e6) as u64),
        full: Some(50_000_000),
        ..Battery::default()
    }
}

/// Of 4 Ah.
fn charge(amp_hours: f64, volts: f64) -> Battery {
    Battery {
        name: "BAT1".into(),
        charge_uah: Some((amp_hours * 1e6) as u64),
        full: Some(4_000_000),
        voltage_uv: Some((volts * 1e6) as u64),
        ..Battery::default()
    }
}

fn at(minutes: u64, batteries: &[Battery]) -> Power {
    Power {
        boottime_ns: minutes * 60_000_000_000,
        on_ac: false,
        batteries: batteries.into(),
    }
}

fn on_ac(power: Power) -> Power {
    Power {
        on_ac: true,
        ..power
    }
}

/// Watts and percent an hour, to three places.
fn drain(before: &[Battery], minutes: u64, after: &[Battery]) -> Result<[f64; 2], NoDrain> {
    let drain = at(5, before).drain_until(&at(5 + minutes, after))?;
    Ok([drain.watts, drain.percent_per_hour.unwrap()].map(|it| (it * 1e3).round() / 1e3))
}

#[test]
fn energy_and_charge_both_give_watts() {
    assert_eq!(drain(&[energy(40.0)], 480, &[energy(36.0)]), Ok([0.5, 1.0]));
    // 0.1 Ah at a mean of 15 V. The fall of the voltage is no energy spent.
    assert_eq!(
        drain(&[charge(3.0, 16.0)], 120, &[charge(2.9, 14.0)]),
        Ok([0.75, 1.25])
    );
    let (before, after) = (
        [energy(40.0), charge(3.0, 12.5)],
        [energy(40.0), charge(2.6, 12.5)],
    );
    assert_eq!(drain(&before, 300, &after), Ok([1.0, 1.0]));
}

#[test]
fn what_cannot_be_told_has_a_reason() {
    let (full, less) = ([energy(40.0)], [energy(39.0)]);
    assert_eq!(drain(&full, 9, &less), Err(NoDrain::TooShort));
    assert_eq!(drain(&full, 60, &full), Err(NoDrain::TooShort));
    assert_eq!(drain(&less, 60, &full), Err(NoDrain::OnAc));
    assert_eq!(drain(&[], 60, &[]), Err(NoDrain::NoBattery));
    assert_eq!(drain(&full, 60, &[]), Err(NoDrain::BatteriesChanged));
    assert_eq!(
        drain(&full, 60, &[charge(1.0, 12.0)]),
        Err(NoDrain::BatteriesChanged)
    );
    assert_eq!(
        drain(&[charge(3.0, 0.0)], 60, &[charge(2.0, 0.0)]),
        Err(NoDrain::Unread)
    );
    assert_eq!(
        on_ac(at(0, &full)).drain_until(&at(60, &less)),
        Err(NoDrain::OnAc)
    );
    assert_eq!(
        at(0, &full).drain_until(&on_ac(at(60, &less))),
        Err(NoDrain::OnAc)
    );
}

#[test]
fn a_battery_may_have_run_flat_only_if_it_is_empty_or_had_the_time() {
    let holding = |watt_hours| at(0, &[energy(watt_hours)]);
    let hours = |count: u64| Duration::from_secs(count * 3600);
    let (before, recharged) = (holding(20.0), on_ac(holding(50.0)));
    assert!(before.may_have_run_out(&on_ac(holding(1.0)), hours(1), None));
    assert!(!before.may_have_run_out(&holding(15.0), hours(8), Some(0.5)));
    assert!(!before.may_have_run_out(&recharged, hours(30), Some(0.5)));
    assert!(before.may_have_run_out(&recharged, hours(41), Some(0.5)));
    // On its dock over a weekend, and a desktop.
    assert!(!on_ac(before.clone()).may_have_run_out(&recharged, hours(70), Some(0.5)));
    assert!(!at(0, &[]).may_have_run_out(&at(0, &[]), hours(900), None));
    // It holds too much to have been flat, and nothing is charging it.
    assert!(!holding(50.0).may_have_run_out(&holding(30.0), hours(60), None));
}
