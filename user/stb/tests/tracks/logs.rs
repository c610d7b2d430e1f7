// SPDX-License-Identifier: MIT OR Apache-2.0

//! Kernel logs, in the forms in which people paste them.

use stb::tracks::{TimeBase, Tone};
use Unit::{Order, Time};

use super::*;

/// `LOG` with each line's stamp, in seconds, replaced.
fn restamped(stamp: impl Fn(f64) -> String) -> String {
    let line = |line: &str| {
        format!(
            "{}{}\n",
            stamp(line[1..13].trim().parse().unwrap()),
            &line[15..]
        )
    };
    LOG.lines().map(line).collect()
}

#[test]
fn stamps_place_lines_phases_and_callbacks() {
    let built = build(&[LOG.as_bytes()]);
    assert_eq!(built.axis(), [(Time, 1)]);
    let exit = built.find("Kernel log", "PM: suspend exit");
    assert_eq!(
        (exit.time_ns(), exit.line()),
        (Some(160_700_000_000), Some(31))
    );

    let span = |event: Event| {
        (
            event.time_ns().unwrap() / 1000,
            event.duration_ns().unwrap() / 1000,
        )
    };
    assert_eq!(
        span(built.find("Kernel phases", "dpm_suspend")),
        (100_064_000, 300_000)
    );
    assert_eq!(
        span(built.find("Kernel phases", "thaw_processes")),
        (160_667_000, 3000)
    );
    assert_eq!(
        span(built.find("Stages", "asleep")),
        (100_420_000, 59_500_000)
    );
    let nvme = built.on("Devices/0000:00:02.4/0000:01:00.0 (nvme)")[0];
    assert_eq!(span(nvme), (100_064_000, 40_000));
    let touchpad = built.on("Devices/quick devices/i2c-PIXA3854:00 (i2c_hid_acpi)")[0];
    assert_eq!(field(touchpad, "phase").unwrap(), "dpm_suspend_late");
    assert_eq!(built.tracks.asleep.len(), 1);
    assert_eq!(built.tracks.asleep[0], 100_420_000_000..160_000_000_000);
}

#[test]
fn without_stamps_there_is_order_and_what_the_lines_state() {
    for log in [
        restamped(|_| String::new()),
        restamped(|_| "[    0.000000] ".into()),
    ] {
        let built = build(&[log.as_bytes()]);
        assert_eq!(built.axis(), [(Order, 1)]);
        let nvme = built.on("Devices/0000:00:02.4/0000:01:00.0 (nvme)")[0];
        assert_eq!(
            (nvme.time_ns(), nvme.duration_ns()),
            (None, Some(40_000_000))
        );
        assert_eq!(
            built.find("Stages", "asleep").duration_ns(),
            Some(59_500_000_000)
        );
        assert_eq!(built.find("Stages", "resume").duration_ns(), None);
    }
}

#[test]
fn a_clock_that_stood_leaves_a_gap_and_keeps_its_stamps() {
    let log = restamped(|at| format!("[{:12.6}] ", if at > 150.0 { at - 59.57 } else { at }));
    let built = build(&[log.as_bytes()]);
    assert_eq!(built.axis(), [(Time, 1), (Time, 2)]);
    let line = |name| built.find("Kernel log", name);
    assert_eq!(
        built.apart(line("PM: suspend-to-idle"), line("Timekeeping")),
        None
    );
    assert_eq!(line("PM: suspend exit").time_ns(), Some(101_130_000_000));
    assert_eq!(built.on("Sleep cycles")[0].duration_ns(), None);
    assert_eq!(
        built.find("Stages", "asleep").duration_ns(),
        Some(59_500_000_000)
    );
    assert_eq!(
        built.find("Stages", "resume").duration_ns(),
        Some(700_000_000)
    );
}

#[test]
fn each_stop_of_the_clock_is_a_gap() {
    let built = build(&[b"[ 9.000000] PM: suspend-to-idle
[ 9.020000] Timekeeping suspended for 700.000 seconds
[ 9.020100] ACPI: PM: Rearming ACPI SCI for wakeup
[ 9.040000] Timekeeping suspended for 300.000 seconds
[ 9.050000] PM: resume from suspend-to-idle
[ 9.500000] PM: suspend exit"]);
    assert_eq!(built.axis(), [(Time, 1), (Time, 2), (Time, 3)]);
}

#[test]
fn each_boot_has_a_clock_of_its_own_whichever_way_the_log_runs() {
    let boot =
        format!("[    0.000000] Linux version 7.3.8\n[    3.100000] usb 1-1: new device\n{LOG}");
    let forward = boot.repeat(2);
    let backward: String = forward
        .lines()
        .rev()
        .map(|line| format!("{line}\n"))
        .collect();
    for log in [forward, backward] {
        let built = build(&[log.as_bytes()]);
        assert_eq!(built.axis(), [(Time, 1), (Time, 2)]);
        let ids: Vec<_> = built.tracks.cycles.iter().map(|place| place.id).collect();
        assert_eq!(ids, [1, 2]);
        assert_eq!(
            built.names("Kernel log")[..2],
            ["Linux version 7.3.8", "usb 1-1: new device"]
        );
    }
}

#[test]
fn a_loggers_seconds_keep_lines_in_order_and_time_no_phase() {
    let log = restamped(|at| {
        format!(
            "Mar 03 {} host kernel: ",
            if at < 100.01 { "10:00:00" } else { "12:00:00" }
        )
    });
    let built = build(&[log.as_bytes()]);
    assert_eq!(
        built.tracks.axis.sections[0].time_base,
        TimeBase::LoggerStamps
    );
    let lines = built.on("Kernel log");
    assert!(lines
        .windows(2)
        .all(|pair| pair[0].start() < pair[1].start()));
    assert!(lines[1..]
        .iter()
        .all(|it| it.time_ns() == Some(7_200_000_000_000)));
    let phase = built.find("Kernel phases", "dpm_suspend");
    assert_eq!(
        (phase.time_ns(), phase.duration_ns()),
        (None, Some(300_000_000))
    );
    assert_eq!(built.tracks.asleep.len(), 1);
    assert_eq!(built.tracks.asleep[0], 0..7_200_000_000_000);
}

#[test]
fn a_line_without_a_stamp_gets_no_time_from_its_neighbours() {
    let built = build(&[LOG
        .replacen("\n[  100.05", "\nWARNING: no stamp\n[  100.05", 1)
        .as_bytes()]);
    let line = built.find("Kernel log", "WARNING");
    assert_eq!((line.time_ns(), line.row, line.cycle()), (None, 2, Some(1)));
}

#[test]
fn a_paste_may_change_its_form_between_cycles() {
    let built = build(&[format!("{LOG}{}", restamped(|_| String::new())).as_bytes()]);
    assert_eq!(built.axis(), [(Time, 1), (Order, 2)]);
}

#[test]
fn a_callback_that_never_returned_is_shown_first_and_has_no_duration() {
    let cut: String = LOG
        .lines()
        .take(10)
        .map(|line| format!("{line}\n"))
        .collect();
    let hang = "[  100.2] amdgpu 0000:04:00.0: PM: calling pci_pm_suspend @ 72, parent: none\n\
        [  110.0] PM: late suspend of devices failed\n";
    let built = build(&[(cut + hang).as_bytes()]);
    let stuck = built.on("Devices/0000:04:00.0")[0];
    assert_eq!(
        (stuck.duration_ns(), stuck.label().tone),
        (None, Tone::Warning)
    );
    assert_eq!(built.tracks.tracks[stuck.track.id - 1].name, "Devices");
}

#[test]
fn the_longest_silences_give_way_when_the_axis_is_full() {
    // Twelve boots of 31 years each: the axis would hold nine.
    let boot = "[    0.000000] Linux version 7.3.0
[    5.000000] PM: suspend entry (s2idle)
[    6.000000] PM: suspend exit
[999999990.000000] PM: suspend entry (s2idle)
[999999991.000000] PM: suspend exit
";
    let built = build(&[boot.repeat(12).as_bytes()]);
    let lines = built.on("Kernel log");
    let seconds = lines.iter().map(|it| it.time_ns().unwrap() / 1_000_000_000);
    assert!(seconds.eq([0, 5, 6, 999_999_990, 999_999_991].repeat(12)));
    assert!(lines.windows(2).all(|it| it[0].start() < it[1].start()));
    assert_eq!(built.apart(lines[0], lines[1]), Some(5_000_000_000));
    assert_eq!(built.apart(lines[2], lines[3]), None);

    let mut comparer = stb::tracks::Comparer::new(&built.tracks, built.sources().report);
    assert!((1..=24).all(|id| comparer.compare(id).is_some()));
}

#[test]
fn a_resume_that_begins_before_its_first_line_is_not_folded_away() {
    let log = "[  100.000000] PM: suspend entry (s2idle)
[  100.420000] PM: suspend-to-idle
[  160.035000] printk: Suspending console(s) (use no_console_suspend to debug)
[  100.064000] nvme 0000:01:00.0: out of order
[  160.062000] PM: early resume of devices complete after 2.000 msecs
[  160.700000] PM: suspend exit
";
    let built = build(&[log.as_bytes()]);
    let start = built.find("Stages", "resume").start();
    assert!(built.tracks.asleep.iter().all(|it| !it.contains(&start)));
}
