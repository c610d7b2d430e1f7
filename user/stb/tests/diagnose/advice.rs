// SPDX-License-Identifier: MIT OR Apache-2.0

//! From a verdict to its fix: one cause, a known bug, and no failure where there is none.

use stb::{cycles::Outcome, doctor, Capture, Report, Rules, Severity};

fn report(log: &str) -> Report {
    let mut capture = Capture::default();
    capture.add("log", log.as_bytes().to_vec()).unwrap();
    crate::pipeline::report(&capture)
}

fn cycle(lines: &str) -> String {
    format!(
        "PM: suspend entry (s2idle)\nPM: resume from suspend-to-idle\n{lines}\nPM: suspend exit\n"
    )
}

fn outcomes(log: &str) -> Vec<Outcome> {
    report(log).cycles.iter().map(|it| it.outcome).collect()
}

#[test]
fn a_known_bug_is_named_only_for_a_kernel_that_can_have_it() {
    let failure = cycle("mt7925e 0000:01:00.0: PM: failed to restore async: error -110");
    let bug = |kernel: &str| {
        let report = report(&format!("{kernel}\n{failure}"));
        let advice = report.cycles[0].cause.advice.clone().unwrap();
        (
            report.findings[0].known_bug.as_ref().map(|it| it.guess),
            advice,
        )
    };
    let (guess, advice) = bug("Linux version 6.16.4 (a@b)");
    assert_eq!(guess, Some(false));
    assert!(
        advice.contains("fixed in Linux 6.18, 6.17.8; you run 6.16.4"),
        "{advice}"
    );
    assert_eq!(bug("").0, Some(true));
    let (guess, advice) = bug("Linux version 6.18.1 (a@b)");
    assert!(guess.is_none() && !advice.contains("6.18"), "{advice}");
    for fixed in ["6.18.1", "6.17.8", "7.3.8"] {
        let (_, advice) = bug(&format!("Linux version {fixed} (a@b)"));
        assert!(
            advice.starts_with("Your kernel already has the fix"),
            "{advice}"
        );
        assert!(advice.contains("Update linux-firmware. "), "{advice}");
    }
}

#[test]
fn a_log_names_its_machine() {
    let log = "Linux version 6.11.4-arch1 (a@b)\n\
        DMI: ASUSTeK COMPUTER INC. ROG Flow X13/GV302, BIOS R1M (1.13 ) 11/05/2021\n";
    let identity = report(&(log.to_owned() + &cycle(""))).identity.unwrap();
    let found = [
        identity.vendor,
        identity.product,
        identity.bios,
        identity.kernel,
    ];
    let wanted = [
        "ASUSTeK COMPUTER INC.",
        "ROG Flow X13",
        "R1M (1.13 )",
        "6.11.4-arch1",
    ];
    assert_eq!(found.map(Option::unwrap), wanted);
}

#[test]
fn a_dead_card_is_one_story_and_its_child_is_not_blamed() {
    let report = report(&cycle(
        "mt7921e 0000:01:00.0: Message 00000046 (seq 3) timeout\n\
         ieee80211 phy0: PM: failed to resume async: error -110\n\
         WARNING: CPU: 1 PID: 4 at net/mac80211/util.c:1818 ieee80211_reconfig+0x9f/0x14e0",
    ));
    assert_eq!(
        report.cycles[0].cause.culprit.as_deref(),
        Some("0000:01:00.0")
    );
    let causes: Vec<_> = report
        .findings
        .iter()
        .map(|it| it.effect_of.clone())
        .collect();
    let first = Some(report.findings[0].key());
    assert_eq!(causes, [None, first.clone(), first]);
}

#[test]
fn what_was_unplugged_is_no_failure_and_hides_none() {
    let gone = "xhci_hcd 0000:05:00.0: PM: failed to resume async: error -19";
    let slot = "pcieport 0000:00:03.1: pciehp: Slot(0): Card not present";
    let other = "nvme 0000:02:00.0: PM: failed to resume async: error -16";
    for (lines, outcome) in [
        (
            &["usb 1-2: PM: failed to resume async: error -19"][..],
            Outcome::Resumed,
        ),
        (&[slot, gone], Outcome::Resumed),
        (&[gone], Outcome::ResumeFailed),
        (&[slot, gone, other], Outcome::ResumeFailed),
    ] {
        let report = report(&cycle(&lines.join("\n")));
        assert_eq!(report.cycles[0].outcome, outcome, "{lines:?}");
        assert_eq!(report.has_error(), outcome.is_failure(), "{lines:?}");
    }
}

#[test]
fn a_sleep_that_never_began_is_aborted_and_excerpts_out_of_order_are_no_hang() {
    let late_sync = "PM: suspend entry (s2idle)\nPM: suspend exit\n\
        Filesystems sync: 3.210 seconds\n-- Boot 5d1c0a6f --\n";
    assert_eq!(outcomes(late_sync), [Outcome::Aborted]);
    let refused = "[  100.000000] PM: suspend entry (s2idle)\n[  100.003000] PM: suspend exit\n";
    assert_eq!(outcomes(refused), [Outcome::Aborted]);
    let start = "[  900.000000] PM: suspend entry (s2idle)\n[    3.100000] usb 1-1: new device\n";
    assert_eq!(outcomes(start), [Outcome::NeverResumed]);
    let whole = format!("{start}[  960.700000] PM: suspend exit\n");
    assert_eq!(outcomes(&whole), [Outcome::Resumed]);
}

#[test]
fn an_unexplained_error_is_a_warning_unless_the_good_cycles_have_it() {
    let noisy = cycle("frob 0000:07:00.0: calibration failed");
    let severity = |log: &str| {
        let mut findings = report(log).findings.into_iter();
        findings
            .find(|it| it.rule == "unexplained")
            .unwrap()
            .severity
    };
    assert_eq!(severity(&(cycle("").repeat(3) + &noisy)), Severity::Warning);
    assert_eq!(severity(&noisy.repeat(3)), Severity::Info);
}

#[test]
fn advice_is_filled_in_and_switches_nothing_on_that_is_on() {
    let advice = |boot: &str| {
        let wake = "PM: suspend entry (s2idle)\nGPIO 18 is active: 0x30057c00\nPM: suspend exit";
        let mut findings = report(&format!("{boot}\n{wake}")).findings.into_iter();
        findings
            .find(|it| it.rule == "woken")
            .unwrap()
            .advice
            .unwrap()
    };
    let parameter = "gpiolib_acpi.ignore_wake=AMDI0030:00@18";
    assert!(advice("").contains(parameter));
    assert!(!advice(&format!("Kernel command line: ro {parameter}")).contains(parameter));
}

#[test]
fn a_boots_own_lines_on_hibernation_are_no_sign_of_one() {
    let is_named = |line: &str| {
        let failure = cycle("ccp 0000:c3:00.2: tee: command 0x5 timed out, disabling PSP");
        let log = format!("Linux version 6.17.1 (a@b)\nPM: hibernation: {line}\n{failure}");
        let mut bugs = report(&log)
            .findings
            .into_iter()
            .filter_map(|it| it.known_bug);
        bugs.any(|it| it.id == "psp-not-restored-after-hibernation")
    };
    assert!(is_named("hibernation exit"));
    assert!(!is_named(
        "Registered nosave memory: [mem 0x00000000-0x00000fff]"
    ));
}

#[test]
fn a_module_shows_its_hardware_wherever_it_stands_in_the_list() {
    for modules in ["btmtk rfcomm", "rfcomm btmtk", "btmtk(E) rfcomm(E)"] {
        let crash =
            format!("Modules linked in: {modules}\nRIP: 0010:hci_unregister_dev+0x45/0x1f0");
        let findings = report(&format!("Linux version 6.12.1 (a@b)\n{}", cycle(&crash))).findings;
        assert!(
            findings.iter().any(|it| it.known_bug.is_some()),
            "{modules}"
        );
    }
}

#[test]
fn a_wrapped_entry_of_a_hibernation_is_read_late_in_a_log() {
    let prefix = "Jan 05 08:40:48 a-laptop-of-somebodys kernel: PM: hibernation:";
    for (start, rest) in [(" hibernation ", "entry"), ("", "hibernation entry")] {
        let log = format!("{}{prefix}{start}\n{rest}\n", "x\n".repeat(2100));
        let cycle = &report(&log).cycles[0];
        assert_eq!(cycle.kind, stb::cycles::CycleKind::Hibernate, "{rest}");
        assert_eq!(cycle.sources[0].lines, Some([2101, 2101]), "{rest}");
    }
}

#[test]
fn a_common_symptom_is_not_blamed_on_one_models_bug() {
    let report = report(&cycle("atkbd serio0: Spurious ACK on isa0060/serio0."));
    assert_eq!(report.findings[0].rule, "keyboard-failed");
    assert!(report.findings[0].known_bug.is_none());
}

#[test]
fn an_unplugged_dock_excuses_only_what_can_be_in_it() {
    let slot = "pcieport 0000:00:03.1: pciehp: Slot(0): Card not present";
    for device in ["xhci_hcd 0000:c1:00.3", "nvme 0000:02:00.0"] {
        let log = cycle(&format!(
            "{slot}\n{device}: PM: failed to resume async: error -19"
        ));
        assert_eq!(outcomes(&log), [Outcome::ResumeFailed], "{device}");
    }
    let after = |lines: &str| report(&(cycle("") + lines));
    let died = |address| format!("xhci_hcd {address}: HC died; cleaning up\n");
    assert!(after(&died("0000:05:00.0")).has_error());
    assert!(after(&format!("{slot}\n{}", died("0000:c1:00.3"))).has_error());
    let undocked = after(&format!("{slot}\n{}", died("0000:05:00.0")));
    assert!(undocked
        .findings
        .iter()
        .all(|it| it.severity == Severity::Info));
}

#[test]
fn a_distributions_banner_shows_which_fixes_it_has() {
    let is_named = |build: &str| {
        let banner =
            format!("Linux version 6.1.0-37-amd64 (a@b) (gcc (Debian 12.2.0-14)) #1 {build}");
        let report = report(&format!(
            "{banner}\n{}",
            cycle("Unable to read current time from RTC")
        ));
        report.findings.iter().any(|it| it.known_bug.is_some())
    };
    assert!(is_named("SMP Debian 6.1.69-1 (2023-12-30)"));
    assert!(!is_named("SMP Debian 6.1.140-1 (2025-05-22)"));
    assert!(!is_named(
        "SMP Fri Aug 30 2024 (Ubuntu 6.1.0-37.37-generic 6.1.80)"
    ));
}

#[test]
fn a_hang_is_not_put_down_to_firmware_of_an_unknown_version() {
    let log = "smpboot: CPU0: AMD Ryzen 7 7840U w/ Radeon 780M Graphics\n\
        PM: suspend entry (s2idle)\n-- Boot 5d1c0a6f --\n";
    assert!(report(log).findings.iter().all(|it| it.known_bug.is_none()));
}

#[test]
fn the_failure_that_an_owner_would_notice_is_the_culprit() {
    let culprit = |lines| {
        report(&cycle(lines)).cycles[0]
            .cause
            .culprit
            .clone()
            .unwrap()
    };
    let two = "spd5118 0-0050: PM: failed to resume async: error -6\n\
        amdgpu 0000:03:00.0: PM: failed to resume async: error -62";
    assert_eq!(culprit(two), "0000:03:00.0");
    let child = "rtw89_8852ae 0000:04:00.0: mac init fail, ret:-16\n\
        ieee80211 phy0: PM: failed to resume async: error -16";
    assert_eq!(culprit(child), "0000:04:00.0");
}

#[test]
fn a_failure_that_only_systemd_or_a_short_test_shows_is_an_error() {
    let refused = "systemd-sleep[22]: Performing sleep operation 'suspend'...\n\
        systemd-sleep[22]: Failed to put system to sleep. System resumed again: Invalid argument\n";
    assert_eq!(outcomes(refused), [Outcome::Aborted]);
    let short = "Timekeeping suspended for 9.600 seconds\n\
        amd_pmc AMDI0009:00: Last suspend in deepest state for 1000000us";
    assert!(report(&cycle(short)).has_error());
    let corrected = "mce: [Hardware Error]: Machine check events logged\n\
        [Hardware Error]: Corrected error, no action required.\n";
    assert!(!report(&(cycle("") + corrected)).has_error());
}

#[test]
fn a_check_takes_the_worst_of_amd_s2idles_lines() {
    let line = |name: &str, mark: &str| {
        doctor::Item::from([("name".into(), name.into()), ("mark".into(), mark.into())])
    };
    let lines = vec![
        line("GPIO driver is old", "warn"),
        line("GPIO driver is missing", "fail"),
    ];
    let mut description = doctor::Description::default();
    description.lists.insert("reported".into(), lines);
    let verdicts = doctor::examine(&description, Rules::builtin());
    let verdict = verdicts.iter().find(|it| it.id == "gpio-driver").unwrap();
    assert_eq!(verdict.status, doctor::Status::Fail);
    assert_eq!(verdict.message, "amd-s2idle found: GPIO driver is missing");
}
