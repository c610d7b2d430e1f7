// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a week of nights says about the batteries.

use stb::{
    cycles::Outcome,
    history::{findings_since, Battery, Event, Power, Record, Sleep},
    Finding, Severity,
};

const HOUR_US: u64 = 3_600_000_000;

fn findings(records: &[Record]) -> Vec<Finding> {
    findings_since(records, 0)
}

fn power(at_us: u64, percent: f64) -> Option<Power> {
    let battery = Battery {
        energy_uwh: Some((percent * 500_000.0) as u64),
        full: Some(50_000_000),
        ..Battery::default()
    };
    Some(Power {
        boottime_ns: at_us * 1000,
        on_ac: false,
        batteries: vec![battery],
    })
}

/// A good sleep that began with the battery at 90%.
fn sleep(us: u64, lost_percent: f64) -> Sleep {
    Sleep {
        outcome: Outcome::Slept,
        asleep_us: Some(us),
        hw_sleep_us: Some(us / 100 * 99),
        before: power(0, 90.0),
        after: power(us, 90.0 - lost_percent),
        ..Sleep::default()
    }
}

fn nights(lost_percent: &[f64]) -> Vec<Sleep> {
    lost_percent
        .iter()
        .map(|&it| sleep(8 * HOUR_US, it))
        .collect()
}

fn records(sleeps: Vec<Sleep>) -> Vec<Record> {
    let record = |(id, sleep): (u64, Sleep)| Record {
        id,
        ..Record::new(Event::Sleep(sleep.into()))
    };
    (1..).zip(sleeps).map(record).collect()
}

#[track_caller]
fn only(records: &[Record], rule: &str) -> Finding {
    let [finding] = findings(records).try_into().unwrap();
    assert_eq!((&*finding.rule, finding.severity), (rule, Severity::Error));
    finding
}

#[test]
fn a_healthy_week_and_short_sleeps_are_no_news() {
    let mut sleeps = nights(&[4.0, 5.0, 3.0, 7.0, 4.0, 6.0, 4.0]);
    // One step of the gauge, and a test of two minutes.
    sleeps.extend([sleep(HOUR_US / 2, 1.0), sleep(HOUR_US / 5, 2.0)]);
    sleeps.push(Sleep {
        hw_sleep_us: Some(1),
        ..sleep(HOUR_US / 30, 1.0)
    });
    // A day's work has emptied the battery.
    sleeps[3].before = power(0, 6.0);
    sleeps[3].after = power(8 * HOUR_US, 2.0);
    assert_eq!(findings(&records(sleeps)), []);
}

#[test]
fn high_drain_names_the_bios_that_came_with_it() {
    let mut week = records(nights(&[4.0, 4.0, 4.0, 4.0, 20.0, 20.0, 20.0]));
    for record in &mut week {
        record.identity.bios = Some(if record.id < 5 { "1.05" } else { "1.07" }.into());
        record.identity.kernel = Some(
            if record.id < 2 || record.id == 7 {
                "7.2"
            } else {
                "7.3"
            }
            .into(),
        );
    }
    let finding = only(&week, "high-drain");
    assert_eq!(finding.cycles, [5, 6, 7]);
    assert_eq!(
        finding.message,
        "3 of 7 measured sleeps lost too much of the battery: 20% a night (1.25 W), against 4% a \
         night (0.25 W) in the others. It began with sleep 5, after this change: BIOS 1.05 -> 1.07"
    );
}

#[test]
fn twice_the_usual_drain_is_high_and_a_setting_is_named() {
    let mut sleeps = nights(&[4.0, 4.0, 4.0, 11.0, 11.0]);
    for (at, sleep) in sleeps.iter_mut().enumerate() {
        let policy = if at < 3 { "default" } else { "performance" };
        sleep
            .settings
            .insert("pcie_aspm.policy".into(), policy.into());
    }
    let message = only(&records(sleeps), "high-drain").message;
    assert!(
        message.ends_with("ASPM policy default -> performance"),
        "{message}"
    );
    assert_eq!(findings(&records(nights(&[11.0; 5]))), []);
}

#[test]
fn low_residency_names_the_block() {
    let mut sleeps = nights(&[4.0, 6.0]);
    sleeps[1].hw_sleep_us = Some(5 * HOUR_US);
    sleeps[1].active_block = Some("USB3_1 stayed active".into());
    let message = only(&records(sleeps), "low-residency").message;
    assert!(
        message.contains("62% of the time") && message.ends_with("USB3_1 stayed active"),
        "{message}"
    );
}

#[test]
fn a_wake_in_the_bag_that_empties_the_battery_is_found() {
    let (mut cut_short, mut next) = (sleep(HOUR_US / 15, 0.0), sleep(HOUR_US / 60, 0.0));
    next.before = power(0, 3.0);
    assert!(
        only(
            &records(vec![cut_short.clone(), next.clone()]),
            "drained-awake"
        )
        .guess
    );
    cut_short.lid_shut = Some(false);
    assert_eq!(findings(&records(vec![cut_short, next])), []);
}

#[test]
fn the_first_stored_records_of_a_wake_and_an_empty_battery_still_open() {
    let stored = [
        &include_bytes!("record-woken-1.json")[..],
        include_bytes!("record-ran-empty-1.json"),
    ];
    let records = stored.map(|it| Record::parse(it).unwrap());
    let (empty, woken) = (power(0, 2.0).unwrap(), &records[0]);
    assert_eq!(
        woken.of_shutdown_after(&empty, Some(true)).unwrap().event,
        records[1].event
    );
    assert_eq!(woken.of_shutdown_after(&empty, Some(false)), None);
    assert_eq!(
        woken.of_shutdown_after(&power(0, 40.0).unwrap(), Some(true)),
        None
    );

    let [drained, unasked] = findings(&records).try_into().unwrap();
    assert_eq!(
        [drained.rule, unasked.rule],
        ["drained-awake", "woken-unasked"]
    );
    assert!(
        drained
            .message
            .contains("the touchpad woke it after 4 minutes")
            && !drained.guess
    );
    assert!(drained.advice.unwrap().contains("udev"));
}

#[test]
fn the_present_drain_names_its_own_change_and_one_that_has_ended_asks_for_no_rollback() {
    let percents = [
        [4.0; 10].as_slice(),
        &[20.0; 3],
        &[4.0; 2],
        &[20.0; 5],
        &[4.0; 3],
    ]
    .concat();
    let mut all = records(nights(&percents));
    for record in &mut all {
        record.identity.bios = Some(if record.id < 11 { "1.0" } else { "1.1" }.into());
        record.identity.kernel = Some(if record.id < 16 { "7.2" } else { "7.3" }.into());
    }
    let present = only(&all[..20], "high-drain");
    assert!(present
        .message
        .ends_with("sleep 16, after this change: kernel 7.2 -> 7.3"));
    let ended = findings(&all).remove(0);
    assert_eq!(ended.severity, stb::Severity::Warning);
    assert!(!ended.advice.unwrap().contains("back"));
}

#[test]
fn use_at_a_dock_with_the_lid_shut_is_no_wake_in_a_bag() {
    let rules = |docked: [bool; 3]| {
        let (mut woke, mut next) = (sleep(HOUR_US, 0.0), sleep(HOUR_US / 60, 0.0));
        (woke.lid_shut, next.before) = (Some(true), power(0, 3.0));
        [woke.docked_before, woke.docked_after, next.docked_before] = docked;
        let records = records(vec![woke, next]);
        let shutdown = records[0].of_shutdown_after(&power(0, 2.0).unwrap(), Some(true));
        assert_eq!(shutdown.is_none(), docked[1]);
        Vec::from_iter(findings(&records).into_iter().map(|it| it.rule))
    };
    assert_eq!(rules([true, true, true]), [""; 0]);
    assert_eq!(rules([false, true, false]), [""; 0]);
    assert_eq!(rules([false, false, true]), [""; 0]);
    // It was taken from the dock while it slept.
    assert_eq!(rules([true, false, false]), ["drained-awake"]);
}
