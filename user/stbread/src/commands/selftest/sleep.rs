// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the trace's clock does in S0i3.
//!
//! The firmware's own times say what the stamp of the restore would be if the clock ran, stopped
//! or restarted. The clock wraps, so one sleep may fit several; more sleeps leave fewer.

use anyhow::{ensure, Context, Result};
use stb::{clock::Interval, Measure, Timeline};

use super::{
    probe::Probe,
    report::{InSleep, Report, Sample, Sleep},
};
use crate::{
    machine::{
        suspend::{self, Interrupt, MIN_SECONDS},
        DriverInfo,
    },
    render::terminal,
};

const MAX_SLEEPS: usize = 3;
const MAX_CODES: usize = 256;
const WRAP: f64 = (1u64 << 32) as f64;
/// The seconds that Linux may take on both sides of the firmware, together.
const KERNEL_S: f64 = 1.5;
/// What the firmware may take, where it does not say.
const FIRMWARE_S: f64 = 1.5;
/// The firmware times itself by another clock.
const TOLERANCE: f64 = 0.01;

/// A failure ends the test, and is noted.
pub fn measure(probe: &Probe, report: &mut Report) {
    let mut sleep = Sleep::default();
    if let Err(error) = sample_until_clear(probe, report, &mut sleep) {
        report.notes.push(format!("sleep: {error:#}"));
    }
    sleep.flush = DriverInfo::read().get("sleep_flush").map(Into::into);
    report.sleep = Some(sleep);
}

fn sample_until_clear(probe: &Probe, report: &Report, sleep: &mut Sleep) -> Result<()> {
    let rate = report.tick_hz.zip(report.tick_uncertainty_hz);
    let (hz, error) = rate.context("no tick rate")?;
    let (low, high) = (hz - error, hz + error);
    let hz = Interval { low, high };
    let interrupt = Interrupt::catch()?;
    let restarts = |timeline: &Timeline| timeline.header.map(|header| header.restarts);
    let before = restarts(&probe.read()?);

    let mut fitting = vec![InSleep::Runs, InSleep::Stops, InSleep::Restarts];
    for seconds in (MIN_SECONDS..).take(MAX_SLEEPS) {
        ensure!(!interrupt.has_come(), "interrupted");
        terminal::note(format!("suspending for {seconds} s"));
        ensure!(suspend::for_seconds(seconds)?, "the suspend failed");
        let timeline = probe.read()?;
        sleep.count_restarts = restarts(&timeline) != before;
        let Some(sample) = sample(&timeline) else {
            continue;
        };
        fitting.retain(|&clock| fits(clock, &sample, hz));
        sleep.samples.push(sample);
        if fitting.len() <= 1 {
            break;
        }
    }
    ensure!(
        !sleep.samples.is_empty(),
        "no sleep left one check and a restore, and reached S0i3; see stbread diagnose"
    );
    let left = fitting.len();
    ensure!(
        left == 1,
        "{left} of the three kinds of clock fit the samples"
    );
    sleep.clock = fitting.pop();
    Ok(())
}

fn sample(timeline: &Timeline) -> Option<Sample> {
    let cycle = stb::cycles::find(timeline).pop()?;
    let (check, restore) = cycle.marks.first_check.zip(cycle.marks.restore)?;
    let codes = timeline.codes[check..=restore].iter().take(MAX_CODES);
    let us = |measure: Measure| cycle.durations.us(measure);
    (cycle.marks.checks == 1).then_some(Sample {
        check_ticks: timeline.ticks[check],
        restore_ticks: timeline.ticks[restore],
        hw_sleep_us: us(Measure::HwSleep).filter(|&us| us > 0.0)?,
        firmware_entry_us: us(Measure::FirmwareEntry),
        firmware_resume_us: us(Measure::FirmwareResume),
        codes: codes.map(|code| format!("{code:#010x}")).collect(),
    })
}

/// Whether a clock of this kind and rate can have stamped the sample.
fn fits(clock: InSleep, sample: &Sample, hz: Interval) -> bool {
    let seconds = |us: Option<f64>| us.unwrap_or(0.0) / 1e6;
    let (entry, resume) = (sample.firmware_entry_us, sample.firmware_resume_us);
    let firmware = seconds(entry) + seconds(resume);
    let advance = sample.restore_ticks.wrapping_sub(sample.check_ticks);
    // Nothing says where in the firmware's work a clock would stop or start.
    let (ticks, least, most) = match clock {
        InSleep::Runs => {
            let asleep = sample.hw_sleep_us / 1e6;
            (advance, asleep, asleep + firmware)
        }
        InSleep::Stops => (advance, 0.0, firmware),
        InSleep::Restarts => (sample.restore_ticks, 0.0, seconds(resume)),
    };
    let slack = KERNEL_S + entry.and(resume).map_or(FIRMWARE_S, |_| 0.0);
    let least = least * (1.0 - TOLERANCE) * hz.low;
    let most = (most * (1.0 + TOLERANCE) + slack) * hz.high;
    (f64::from(ticks) - least).rem_euclid(WRAP) <= most - least
}

#[cfg(test)]
mod tests {
    use super::{InSleep::*, *};

    /// The kinds that fit a sleep of 10 s with 0.1 s of work at each end.
    fn fitting(hz: f64, check_s: f64, restore_s: f64) -> Vec<InSleep> {
        let sample = Sample {
            check_ticks: (check_s * hz) as u64 as u32,
            restore_ticks: (restore_s * hz) as u64 as u32,
            hw_sleep_us: 10e6,
            firmware_entry_us: Some(0.1e6),
            firmware_resume_us: Some(0.1e6),
            codes: Vec::new(),
        };
        let fits = |&clock: &InSleep| fits(clock, &sample, Interval { low: hz, high: hz });
        [Runs, Stops, Restarts].into_iter().filter(fits).collect()
    }

    #[test]
    fn each_kind_of_clock_is_told_from_the_others_even_through_a_wrap() {
        for check_s in [5.0, 40.0] {
            assert_eq!(fitting(100e6, check_s, check_s + 10.25), [Runs]);
            assert_eq!(fitting(100e6, check_s, check_s + 0.25), [Stops]);
            assert_eq!(fitting(100e6, check_s, 0.15), [Restarts]);
        }
        assert_eq!(fitting(100e6, 5.0, 10.0), []);
    }

    #[test]
    fn a_stamp_that_fits_two_kinds_decides_nothing() {
        assert_eq!(fitting(100e6, 0.1, 0.35), [Stops, Restarts]);
        assert_eq!(fitting(400e6, 5.0, 15.8), [Runs, Stops]);
    }
}
