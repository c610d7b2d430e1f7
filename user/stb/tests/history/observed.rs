// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the hooks saw is evidence, so a record and its bundle tell the same story.

use stb::{
    cycles::Outcome,
    history::{Counts, Event, Observation, Power, Record, Sleep},
    Capture, Kind, Knowledge, Measure, Options, Report, Severity,
};

const BEGUN: &str = "[  20.000000] PM: suspend entry (s2idle)\n";
const WHOLE: &str = "[  10.000000] PM: suspend entry (s2idle)\n[  11.000000] PM: suspend exit\n";

fn report(log: &str, observation: &[u8]) -> Report {
    let mut capture = Capture::default();
    if !log.is_empty() {
        capture.add("log", log.as_bytes().to_vec()).unwrap();
    }
    capture.add("observation", observation.to_vec()).unwrap();
    crate::pipeline::report(&capture)
}

fn sleep(report: &Report) -> Sleep {
    Record::of_sleep(report).unwrap().sleep().unwrap().clone()
}

fn returned(success: u64, fail: u64, stopped_us: u64, is_prompt: bool) -> Vec<u8> {
    let counts = Some(Counts { success, fail });
    let observation = Observation::Returned {
        counts,
        stopped_us,
        is_prompt,
    };
    observation.to_bytes()
}

fn new_boot(is_hibernation: bool, may_be_flat: bool, success: u64) -> Vec<u8> {
    let observation = Observation::NewBoot {
        watch: Default::default(),
        is_hibernation,
        may_be_flat,
        counts_before: Some(Counts { success, fail: 0 }),
    };
    observation.to_bytes()
}

#[test]
fn the_record_and_the_last_cycle_have_one_outcome() {
    use Outcome::*;
    let hung = format!("{WHOLE}{BEGUN}");
    for (log, observation, cycles, outcome, rule) in [
        (
            "",
            returned(0, 1, 0, true),
            1,
            Aborted,
            "hook-counted-failure",
        ),
        ("", returned(0, 0, 0, true), 1, Aborted, "hook-not-begun"),
        ("", returned(1, 0, 0, false), 1, Resumed, "depth-unknown"),
        (WHOLE, returned(0, 0, 0, true), 1, Resumed, "depth-unknown"),
        (
            "",
            new_boot(true, true, 0),
            1,
            NeverResumed,
            "hook-not-restored",
        ),
        (
            &hung,
            new_boot(false, false, 1),
            2,
            NeverResumed,
            "hook-never-ended",
        ),
        (
            &hung,
            new_boot(false, true, 1),
            2,
            Incomplete,
            "hook-flat-battery",
        ),
        // The log ends before the sleep's first line.
        (
            WHOLE,
            new_boot(false, false, 1),
            2,
            NeverResumed,
            "hook-never-ended",
        ),
        // The sleep ended, and the machine died later.
        (
            WHOLE,
            new_boot(false, false, 0),
            1,
            Resumed,
            "depth-unknown",
        ),
    ] {
        let report = report(log, &observation);
        let last = report.cycles.last().unwrap();
        let found = (
            report.cycles.len(),
            last.outcome,
            last.cause.rule.as_deref(),
        );
        assert_eq!(found, (cycles, outcome, Some(rule)), "{log}");

        assert_eq!(sleep(&report).outcome, outcome, "{rule}");
    }
}

#[test]
fn a_late_hook_that_saw_no_sleep_makes_none() {
    let report = report("", &returned(0, 0, 0, false));
    assert!(report.cycles.is_empty() && Record::of_sleep(&report).is_none());
}

#[test]
fn the_stopped_clock_gives_the_time_asleep_that_a_log_lacks() {
    let report = report(WHOLE, &returned(1, 0, 3_600_000_000, true));
    let asleep = report.cycles[0].durations.whole_us(Measure::Asleep);
    assert_eq!(asleep, Some(3_600_000_000));
    assert_eq!(sleep(&report).asleep_us, asleep);
}

#[test]
fn a_record_has_the_time_asleep_of_its_one_cycle_or_the_total_of_several() {
    let aborted = report("", &returned(0, 1, 60_000_000, true));
    assert_eq!(aborted.cycles[0].durations.us(Measure::Asleep), None);
    assert_eq!(sleep(&aborted).asleep_us, None);

    let twice = format!("{WHOLE}{BEGUN}[  21.000000] PM: suspend exit\n");
    let twice = report(&twice, &returned(2, 0, 60_000_000, true));
    assert_eq!(sleep(&twice).asleep_us, Some(60_000_000));
}

#[test]
fn a_crash_after_a_good_sleep_makes_its_record_an_error() {
    let crashed =
        format!("{WHOLE}[  11.100000] BUG: kernel NULL pointer dereference, address: 0\n");
    for (log, severity) in [(WHOLE, Severity::Info), (&crashed, Severity::Error)] {
        let record = Record::of_sleep(&report(log, &returned(1, 0, 0, true))).unwrap();
        assert!(record.is_good());
        assert_eq!(record.severity(), severity);
    }
}

#[test]
fn a_dead_boot_ended_in_its_last_sleep_or_after_it() {
    let records = |log, is_too_late| {
        let report = report(log, &new_boot(false, false, 0));
        Record::of_dead_boot(&report, &Power::default(), is_too_late)
    };
    let (finished, death) = records(BEGUN, false);
    assert!(finished.is_none() && death.is_failed_sleep());

    let (finished, death) = records(WHOLE, false);
    assert!(finished.unwrap().is_good());
    assert_eq!(death.event, Event::NoShutdown);

    let summary = records("", true).1.summary.unwrap();
    assert!(summary.ends_with(". A later boot has replaced its evidence"));
}

#[test]
fn a_damaged_part_is_an_error_alone_and_a_warning_beside_an_observation() {
    for kind in [Kind::Snapshot, Kind::PreviousBoot, Kind::PmcStats] {
        let mut capture = Capture::default();
        capture.add_as("damaged", kind, "Time (in us) in S0i3: many\n".into());
        let alone = stb::read(&capture, &Knowledge::default(), &Options::default());
        assert!(alone.is_err(), "{kind:?}");

        let observation = returned(1, 0, 0, true);
        capture.add("observation", observation).unwrap();
        let report = crate::pipeline::report(&capture);
        assert!(report.warnings[0].starts_with("damaged: "), "{kind:?}");
        assert!(sleep(&report).is_good());
    }
}

#[test]
fn a_record_stands_in_for_the_observation_that_its_bundle_lacks() {
    for (log, observation) in [
        (BEGUN, new_boot(false, true, 0)),
        (BEGUN, new_boot(false, false, 0)),
        ("", returned(0, 1, 0, true)),
        (WHOLE, returned(1, 0, 60_000_000, true)),
    ] {
        let stored = Record::of_sleep(&report(log, &observation)).unwrap();
        let again = report(log, &stored.sleep().unwrap().observation().to_bytes());
        assert_eq!(Record::of_sleep(&again).unwrap(), stored);
    }
}

#[test]
fn version_1_opens() {
    let report = report(BEGUN, include_bytes!("observation-1.json"));
    let summary = Record::of_sleep(&report).unwrap().summary.unwrap();
    assert!(
        summary.contains("the battery may have run flat"),
        "{summary}"
    );
}
