// SPDX-License-Identifier: MIT OR Apache-2.0

//! A mark has one time, by the firmware's trace and by ftrace, whatever the hardware's clock does.

use super::{record, LOAD};
use crate::harness::{on_phoenix, Steps};
use anyhow::Result;
use rig::model::{ClockInSleep, Config, Sleep, WordOrder};
use stb::cycles::Outcome;
use stb::tracks::{Category, Event};
use stb_record::Reading;
use std::time::Duration;

const LABELS: [&str; 4] = ["warm", "before", "after", "last"];
const SCRIPT: &str = "-- sh -c 'stbread mark warm; stbread mark before; echo mem >/sys/power/state
    stbread mark after; stbread mark last'";

/// The mark in the firmware's trace, and in ftrace.
fn both<'a>(reading: &'a Reading, label: &str) -> [Event<'a>; 2] {
    let is_it = |it: &Event| it.track.category == Category::Marker && &*it.label().name == label;
    let (entries, traced): (Vec<_>, Vec<_>) =
        (reading.events().filter(is_it)).partition(|event| event.entry().is_some());
    assert_eq!([entries.len(), traced.len()], [1, 1], "{label}");
    assert_eq!(traced[0].part(), Some("ftrace.txt"));
    [entries[0], traced[0]]
}

fn agree(config: Config, asleep: Duration) -> Result<()> {
    on_phoenix(|guest| {
        let sleep = Sleep::lasting(asleep);
        guest.restart(Config { sleep, ..config }, LOAD)?;
        let reading = record(guest, SCRIPT)?;
        assert_eq!(reading.timeline.warnings, [""; 0]);

        let truth = guest.smu().log.entries.clone();
        let mut closest_ns = u64::MAX;
        let marks = LABELS.map(|label| {
            let events = both(&reading, label);
            let [stb_ns, ftrace_ns] = events.map(|event| event.time_ns().expect(label));
            let stated_ns: u64 = events.iter().map(|it| it.uncertainty_ns().unwrap()).sum();
            let apart_ns = stb_ns.abs_diff(ftrace_ns);
            println!("{label}: {apart_ns} ns apart, within {stated_ns}");
            assert!(apart_ns <= stated_ns, "{label}");
            closest_ns = closest_ns.min(stated_ns);
            let code = reading.timeline.codes[events[0].entry().unwrap()];
            let true_time = truth.iter().find(|entry| entry.code == code).unwrap().at;
            (events[0], true_time)
        });
        // A large uncertainty would excuse anything, though a busy host may stretch some.
        assert!(closest_ns < 50_000_000, "{closest_ns}");

        let [_, (before, then), (after, now), _] = marks;
        let across = reading
            .tracks
            .axis
            .between(before.start(), after.start())
            .unwrap();
        let own = [before, after].map(|it| it.uncertainty_ns().unwrap());
        let stated_ns = across.uncertainty_ns.unwrap() + own[0] + own[1];
        let true_ns = (now - then).as_nanos() as u64;
        assert!(
            across.amount.abs_diff(true_ns) <= stated_ns,
            "{across:?}, not {true_ns}"
        );

        let cycles = stb::join::join(&reading.timeline).cycles;
        assert_eq!((cycles.len(), cycles[0].outcome), (1, Outcome::Slept));
        let hw_sleep = cycles[0].durations.us("hw_sleep");
        assert_eq!(hw_sleep, Some(asleep.as_micros() as f64));
        assert!(!cycles[0].devices.is_empty());
        Ok(())
    })
}

#[test]
fn a_slow_clock() -> Result<()> {
    let config = Config {
        tick_hz: 32_768,
        word_order: WordOrder::TimeFirst,
        ..Config::default()
    };
    agree(config, Duration::from_millis(300))
}

#[test]
fn a_clock_that_wraps_in_the_sleep() -> Result<()> {
    let config = Config {
        tick_hz: 1_600_000_000,
        ..Config::default()
    };
    agree(config, Duration::from_secs(3))
}

#[test]
fn a_clock_that_stops_in_sleep() -> Result<()> {
    let config = Config {
        tick_hz: 100_000_000,
        clock_in_sleep: ClockInSleep::Stops,
        ..Config::default()
    };
    agree(config, Duration::from_millis(1200))
}

#[test]
fn a_clock_that_restarts_in_sleep_and_the_fifo() -> Result<()> {
    let config = Config {
        tick_hz: 48_000_000,
        clock_in_sleep: ClockInSleep::Restarts,
        region: None,
        ..Config::default()
    };
    agree(config, Duration::from_millis(700))
}
