// SPDX-License-Identifier: MIT OR Apache-2.0

//! The stall recorder's records: whose sleep each is, and who is blamed.

use stb::{
    abi::stall::{Header, Phase, Record},
    history::Observation,
    postmortem::Source,
    redact::Redactor,
    stall::Watch,
    Capture, Kind, Knowledge, Options, Report,
};

use super::{found, log, report, verdicts, ENTRY, EXIT};

const REBOOT: &str = "-- Reboot --";
const WIFI: &str = "20010\t-\tmt7921e\t0000:01:00.0
 mt76_mcu_get_response+0x7a/0x140 [mt76]
 mt7921_pci_suspend+0x9c/0x2d0 [mt7921e]
 pci_pm_suspend+0x80/0x170
";

/// The record of the `sleep`th sleep of the recorder `recorder`.
fn record(recorder: u64, sleep: u32, phase: Phase, tasks: &str) -> Vec<u8> {
    let header = Header {
        recorder,
        sleep,
        limit_secs: 20,
        event: 2,
        phase: phase as u8,
        ..Header::default()
    };
    let (text, trace) = (&format!("7.3.8\n{tasks}"), &[]);
    Vec::from_iter(
        Record {
            header,
            text,
            trace,
        }
        .bytes(),
    )
}

fn armed(recorder: u64, sleeps: u32) -> String {
    format!("amd_stb: stall recorder {recorder:016x}: limit 20 s, sleeps {sleeps}, writes left 8")
}

/// A boot with `good` sleeps, whose journal ends as the next one begins.
fn hung_boot(recorder: u64, good: u32) -> String {
    let sleep = |n| format!("{ENTRY}\n{}; a sleep begins\n{EXIT}\n", armed(recorder, n));
    let good: String = (1..=good).map(sleep).collect();
    format!("{}\n{good}{ENTRY}\n{REBOOT}", armed(recorder, 0))
}

/// A log of a machine that was searched, and what was found.
fn searched(lines: &[&str], records: &[Vec<u8>]) -> Capture {
    let mut capture = log(lines);
    for record in records.iter().chain([&Vec::new()]) {
        capture.add_as("record", Kind::StallRecord, record.clone());
    }
    capture
}

fn of_tasks(phase: Phase, tasks: &str) -> Report {
    report(&searched(
        &[&hung_boot(1, 0)],
        &[record(1, 1, phase, tasks)],
    ))
}

#[test]
fn a_record_alone_makes_a_history_record() {
    let (bytes, mut capture) = (record(1, 3, Phase::Suspend, WIFI), Capture::default());
    let stall = stb::stall::Stall::parse("record", &bytes).unwrap();
    capture.add_as("record", Kind::StallRecord, bytes);
    let observation = stall.observation().to_bytes();
    capture.add_as(Observation::PART, Kind::Observation, observation);

    let record = stb::history::Record::of_sleep(&report(&capture)).unwrap();
    assert!(record.is_failed_sleep());
    assert_eq!(record.identity.kernel.as_deref(), Some("7.3.8"));
    assert_eq!(record.sleep().unwrap().stall, Some(stall.name()));
}

fn summary(diagnosis: &Report) -> &str {
    let last = diagnosis.cycles.last().unwrap();
    last.cause.summary.as_deref().unwrap()
}

#[test]
fn the_device_its_callback_and_its_function_are_named() {
    let stall = record(1, 12, Phase::Suspend, WIFI);
    let diagnosis = report(&searched(&[&hung_boot(1, 11)], &[stall]));
    assert_eq!(
        verdicts(&diagnosis)[10..],
        ["Resumed", "NeverResumed 0000:01:00.0"]
    );
    assert_eq!(
        summary(&diagnosis),
        "The Wi-Fi card 0000:01:00.0 (mt7921e) was stuck in its suspend callback for 20 s, in \
         mt76_mcu_get_response"
    );
}

#[test]
fn a_record_needs_no_log_and_may_be_the_file_of_efivarfs() {
    let file = [&[7, 0, 0, 0], &record(1, 12, Phase::SuspendNoirq, WIFI)[..]].concat();
    let mut capture = Capture::default();
    capture.add("AmdStbStall", file).unwrap();
    let diagnosis = report(&capture);
    assert_eq!(verdicts(&diagnosis), ["NeverResumed 0000:01:00.0"]);
    assert!(summary(&diagnosis).contains("its suspend_noirq callback"));
    assert_eq!(diagnosis.identity.unwrap().kernel.unwrap(), "7.3.8");
}

#[test]
fn a_stale_record_is_not_blamed_on_a_later_boot() {
    let stale = [record(1, 1, Phase::Suspend, WIFI)];
    let (first, second) = (hung_boot(1, 0), hung_boot(2, 0));
    let unwatched = format!("{ENTRY}\n{REBOOT}");
    for (boots, later) in [
        (&[&*first, &*second][..], "NeverResumed firmware?"),
        (&[&*second], "NeverResumed firmware?"),
        (&[&*first, &*unwatched], "NeverResumed"),
        (&[&*unwatched], "NeverResumed"),
    ] {
        let diagnosis = report(&searched(boots, &stale));
        assert_eq!(verdicts(&diagnosis), ["NeverResumed 0000:01:00.0", later]);
    }
}

#[test]
fn a_sleep_that_the_journal_lost_is_a_cycle_of_its_own() {
    let begins = format!("{}; a sleep begins", armed(1, 1));
    let lines = [ENTRY, &begins, EXIT, REBOOT, ENTRY, EXIT];
    let diagnosis = report(&searched(&lines, &[record(1, 2, Phase::Suspend, WIFI)]));
    assert_eq!(
        verdicts(&diagnosis),
        ["Resumed", "NeverResumed 0000:01:00.0", "Resumed"]
    );
}

#[test]
fn a_record_that_its_boot_outlived_is_no_hang() {
    let stall = record(1, 1, Phase::Suspend, WIFI);
    let diagnosis = report(&searched(&[&hung_boot(1, 1)], &[stall]));
    assert_eq!(verdicts(&diagnosis), ["Resumed", "NeverResumed firmware?"]);
    assert_eq!(found(&diagnosis, "stall-outlived").unwrap().cycles, [1]);
}

#[test]
fn a_callback_that_waits_for_another_is_not_blamed() {
    let for_device = "20500\t-\tusb\t1-1\n dpm_wait+0x2c/0x40\n";
    for waiter in ["20500\tlock\tusb\t1-1\n", for_device] {
        let diagnosis = of_tasks(Phase::Suspend, &format!("{waiter}{WIFI}"));
        assert_eq!(verdicts(&diagnosis), ["NeverResumed 0000:01:00.0"]);
        assert_eq!(found(&diagnosis, "stall-waiter").unwrap().subject, "1-1");
    }
    let diagnosis = of_tasks(Phase::Suspend, for_device);
    assert_eq!(verdicts(&diagnosis), ["NeverResumed"]);
    assert!(summary(&diagnosis).ends_with("for the power management of a device"));
}

#[test]
fn a_phase_with_no_callback_blames_nobody() {
    let tasks = "20000\t-\t\t\n msleep+0x1/0x2\n acpi_ex_system_do_sleep+0x1/0x2\n";
    let diagnosis = of_tasks(Phase::SuspendNoirq, tasks);
    assert_eq!(verdicts(&diagnosis), ["NeverResumed"]);
    assert!(summary(&diagnosis).contains("dpm_suspend_noirq, in acpi_ex_system_do_sleep;"));
}

#[test]
fn a_notifier_is_named_by_its_function() {
    let tasks = "20000\t-\t\t
 hci_suspend_sync+0x1/0x2 [bluetooth]
 hci_suspend_notifier+0x1/0x2 [bluetooth]
 notifier_call_chain+0x1/0x2
 blocking_notifier_call_chain_robust+0x1/0x2
";
    let diagnosis = of_tasks(Phase::Notifiers, tasks);
    assert_eq!(verdicts(&diagnosis), ["NeverResumed hci_suspend_notifier"]);
    assert_eq!(
        diagnosis.cycles[0].cause.driver.as_deref(),
        Some("bluetooth")
    );
}

#[test]
fn a_known_bug_is_found_by_the_stack_and_the_kernel() {
    for (fixed_in, is_named) in [("7.4", true), ("7.3", false)] {
        let mut knowledge = Knowledge::default();
        let bug = format!(
            "[[bug]]\nid = 'mute'\ncause = 'It is mute.'\nmatch = ['mt76_mcu_get_response']
            fixed_in = ['{fixed_in}']\nlinks = ['https://bugs.example.org/17']"
        );
        knowledge.add_rules(&bug).unwrap();
        let capture = searched(&[], &[record(1, 1, Phase::Suspend, WIFI)]);
        let evidence = stb::read(capture, &knowledge, &Options::default()).unwrap();
        let diagnosis = stb::analyse(evidence, &knowledge);
        let advice = diagnosis.cycles[0].cause.advice.as_deref().unwrap();
        assert_eq!(advice.contains("It is mute."), is_named, "{advice}");
    }
}

#[test]
fn only_a_search_shows_that_there_is_no_record() {
    let boot = hung_boot(1, 1);
    let unsearched = report(&log(&[&boot]));
    assert_eq!(verdicts(&unsearched)[1], "NeverResumed");
    assert!(found(&unsearched, "stall-record-unread").is_some());

    let mut damaged = record(1, 2, Phase::Suspend, WIFI);
    damaged[70] ^= 1;
    assert!(Capture::default().add("sent", damaged.clone()).is_err());
    let diagnosis = report(&searched(&[&boot], &[damaged]));
    assert_eq!(verdicts(&diagnosis)[1], "NeverResumed");
    assert!(diagnosis.warnings.concat().contains("fails its checksum"));
}

#[test]
fn pm_trace_is_offered_where_it_exists_and_read_where_it_was_on() {
    let (boot, magic) = (hung_boot(1, 0), "PM:   Magic number: 0:791:321");
    let matches = "pci 0000:01:00.0: hash matches";
    let advice = |lines: &[&str]| {
        let diagnosis = report(&searched(lines, &[]));
        assert_eq!(verdicts(&diagnosis), ["NeverResumed firmware?"]);
        diagnosis.cycles[0].cause.advice.clone().unwrap()
    };
    assert!(advice(&[&boot]).contains("pm_test") && !advice(&[&boot]).contains("pm_trace"));
    assert!(advice(&[&boot, magic, matches]).contains("/sys/power/pm_trace"));

    let on = "PM: Enabling pm_trace changes system date and time during resume.";
    let diagnosis = report(&searched(&[on, &boot, magic, matches], &[]));
    assert_eq!(verdicts(&diagnosis), ["NeverResumed 0000:01:00.0?"]);
}

#[test]
fn redaction_takes_an_address_out_of_a_name_and_keeps_the_verdict() {
    let tasks = format!("{WIFI}20000\t-\thid\thid-3c:a6:2f:01:02:03-battery\n");
    let mut capture = searched(&[&hung_boot(1, 1)], &[record(1, 2, Phase::Suspend, &tasks)]);
    let before = report(&capture);
    Redactor::new(&Knowledge::default().rules).capture(&mut capture);
    let after = report(&capture);
    assert_eq!(
        (verdicts(&after), summary(&after)),
        (verdicts(&before), summary(&before))
    );
    assert!(found(&before, "stall-too")
        .unwrap()
        .subject
        .contains("3c:a6"));
    assert!(!found(&after, "stall-too")
        .unwrap()
        .subject
        .contains("3c:a6"));
}

/// From the guest, with Spill-to-DRAM off.
#[test]
fn the_first_version_gives_its_entries_to_its_cycle() {
    let mut capture = Capture::default();
    capture
        .add("record", include_bytes!("stall-1").to_vec())
        .unwrap();
    let diagnosis = report(&capture);
    assert_eq!(verdicts(&diagnosis), ["NeverResumed rig_stall.0"]);
    assert_eq!(diagnosis.cycles[0].marks.begin, Some(0));
    // The sleep's anchor, and not the mark of the recorder's own read.
    let boot = diagnosis.previous_boot.unwrap();
    assert_eq!(boot.last_code, Some(0xC6A2_6B18));
    assert_eq!((boot.source, boot.proven), (Some(Source::StallRecord), 1));

    // It is the boot's third sleep, whether the log has its start or has lost it.
    let recorder = diagnosis.cycles[0].stall.as_ref().unwrap().recorder;
    let whole = hung_boot(recorder, 2);
    let lost = whole.rsplit_once(ENTRY).unwrap().0;
    let observation = Observation::NewBoot {
        is_hibernation: false,
        may_be_flat: true,
        counts_before: None,
        watch: Watch {
            recorder: format!("{recorder:x}: limit 20 s, sleeps 2, writes left 8")
                .try_into()
                .ok(),
            pm_trace: None,
        },
    };
    for (text, is_observed) in [
        (&*whole, false),
        (&whole, true),
        (lost, false),
        (lost, true),
    ] {
        let mut joined = log(&[text]);
        if is_observed {
            joined.add_as(Observation::PART, Kind::Observation, observation.to_bytes());
        }
        joined.extend(capture.clone());
        let joined = report(&joined);
        assert_eq!(joined.warnings, [""; 0]);
        let last = &joined.cycles[2];
        assert_eq!(
            (last.id, last.stall.is_some(), joined.cycles.len()),
            (3, true, 3)
        );
    }
}
