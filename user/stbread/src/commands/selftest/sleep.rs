// SPDX-License-Identifier: MIT OR Apache-2.0

//! Sleeps until only one kind of clock fits the trace's stamps.

use anyhow::{ensure, Context, Result};
use stb::{
    clock::{InSleep, Interval},
    cycles::Cycle,
    Knowledge, Measure, Options, Timeline,
};

use super::{
    probe::Probe,
    report::{Report, Sample, Sleep},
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

    let knowledge = Knowledge::default();
    let mut fitting = vec![InSleep::Runs, InSleep::Stops, InSleep::Restarts];
    for seconds in (MIN_SECONDS..).take(MAX_SLEEPS) {
        ensure!(!interrupt.has_come(), "interrupted");
        terminal::note(format!("suspending for {seconds} s"));
        ensure!(suspend::for_seconds(seconds)?, "the suspend failed");
        let evidence = stb::read(probe.capture()?, &knowledge, &Options::default())?;
        let stb::Report {
            timeline, cycles, ..
        } = stb::analyse(evidence, &knowledge);
        sleep.count_restarts = restarts(&timeline) != before;
        let cycle = cycles.iter().rfind(|it| it.first_index.is_some());
        let Some((cycle, sample)) = cycle.and_then(|it| Some((it, sample(it, &timeline)?))) else {
            continue;
        };
        let ticks = [sample.check_ticks, sample.restore_ticks];
        fitting.retain(|clock| clock.fits(ticks, &cycle.durations, hz));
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

fn sample(cycle: &Cycle, timeline: &Timeline) -> Option<Sample> {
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
