// SPDX-License-Identifier: MIT OR Apache-2.0

//! ftrace text by itself.

use stb::tracks::Tone;

use super::*;

fn trace(lines: &[&str]) -> Built {
    build(&[format!("# tracer: nop\n{}\n", lines.join("\n")).as_bytes()])
}

#[test]
fn phases_nest_and_callbacks_overlap_under_their_parents() {
    let built = build(&[TRACE.as_bytes()]);
    let phases = built.on("Kernel phases");
    let lanes = phases
        .iter()
        .map(|it| (&*it.label().name, it.track.lane[it.row]));
    let expected = [
        ("suspend_enter", 0),
        ("sync_filesystems", 1),
        ("freeze_processes", 1),
    ];
    assert!(lanes.take(3).eq(expected));

    let nvme = built.on("Devices/0000:00:02.4/0000:01:00.0 (nvme)")[0];
    let wifi = built.on("Devices/0000:02:00.0/phy0 (ieee80211)")[0];
    assert!(wifi.start() < nvme.end().unwrap() && wifi.track.id < nvme.track.id);
    assert_eq!(
        (wifi.duration_ns(), wifi.line()),
        (Some(290_000_000), Some(15))
    );
    assert_eq!(field(wifi, "phase").unwrap(), "dpm_suspend");
    assert_eq!(
        built.find("Stages", "asleep").duration_ns(),
        Some(59_579_980_000)
    );
}

#[test]
fn probes_become_nested_calls_by_process_and_thread() {
    let built = trace(&[
        "play-7 (7) [000] ..... 1.000100: open_entry: (0x7f10) fd=3",
        "io-8 (7) [001] ..... 1.000150: open_entry: (0x7f10) fd=4",
        "play-7 (7) [000] ..... 1.000200: msleep_cal: (msleep+0x0/0x40)",
        "play-7 (7) [000] ..... 1.000300: msleep_ret: (f+0x14/0x50 [snd] <- msleep)",
        "play-7 (7) [000] ..... 1.000400: open__return: (0x55aa <- 0x7f10) ret=0",
        "io-8 (7) [001] ..... 1.000500: lonely: (0x7f99)",
        "play-7 (7) [000] ..... 1.000600: open__return: (0x55aa <- 0x7f10) ret=1",
    ]);
    let main = built.on("Processes/play 7/play 7");
    let seen = main
        .iter()
        .map(|it| (&*it.label().name, it.track.lane[it.row], it.duration_ns()));
    let expected = [
        ("open", 0, Some(300_000)),
        ("msleep", 1, Some(100_000)),
        ("open", 0, None),
    ];
    assert!(seen.eq(expected));
    assert_eq!(field(main[0], "arguments").unwrap(), "fd=3");
    assert_eq!(field(main[2], "missing").unwrap(), "its start");
    assert_eq!(
        field(built.on("Processes/play 7/io 8")[0], "missing").unwrap(),
        "its end"
    );
    assert_eq!(built.names("Kernel events/lonely"), ["lonely"]);
}

#[test]
fn markers_losses_failures_and_any_other_event_are_shown() {
    let built = trace(&[
        "sh-1 [000] ..... 5.000000: tracing_mark_write: hello: world",
        "<idle>-0 [003] d.h1. 5.000010: irq_handler_entry: irq=9 name=acpi",
        "CPU:3 [LOST 12 EVENTS]",
        "sh-1 [000] ..... 5.100000: device_pm_callback_start: usb 1-1, parent: 1-1, type [suspend]",
        "sh-1 [000] ..... 5.200000: device_pm_callback_end: usb 1-1, err=-16",
        "sh-1 [000] ..... 5.300000: device_pm_callback_end: usb 1-2, err=0",
    ]);
    assert_eq!(built.names("Markers/ftrace"), ["hello: world"]);
    let irq = built.on("Kernel events/irq_handler_entry")[0];
    let fields = ["task", "cpu", "text"].map(|key| field(irq, key).unwrap());
    assert_eq!(fields, ["<idle>", "3", "irq=9 name=acpi"]);
    let loss = built.find("Losses", "ftrace lost 12 events");
    assert_eq!(
        (loss.time_ns(), loss.line()),
        (Some(5_100_000_000), Some(4))
    );
    assert_eq!(built.on("Devices/1-1 (usb)")[0].label().tone, Tone::Error);
    assert_eq!(built.on("Kernel events/device_pm_callback_end").len(), 1);
}

#[test]
fn a_clock_that_counts_no_time_gives_only_order() {
    let built = trace(&[
        "sh-1 [000] ..... 400: suspend_resume: dpm_suspend[2] begin",
        "sh-1 [000] ..... 900: suspend_resume: dpm_suspend[2] end",
    ]);
    assert_eq!(built.axis(), [(Unit::Order, 1)]);
    assert_eq!(built.on("Kernel phases")[0].duration_ns(), None);
}

#[test]
fn parents_that_form_a_ring_or_an_endless_line_still_make_a_tree() {
    let mut lines = Vec::new();
    for (device, parent) in [(0, 1), (1, 0)]
        .into_iter()
        .chain((2..200).map(|it| (it, it + 1)))
    {
        let head = "sh-1 [000] ..... 5.000000: device_pm_callback";
        lines.push(format!(
            "{head}_start: x d{device}, parent: d{parent}, [suspend]"
        ));
        lines.push(format!("{head}_end: x d{device}, err=0"));
    }
    let built = trace(&lines.iter().map(String::as_str).collect::<Vec<_>>());
    let devices = built
        .tracks
        .tracks
        .iter()
        .filter(|it| it.name.ends_with("(x)"));
    assert_eq!(devices.clone().map(|it| it.start.len()).sum::<usize>(), 200);
    assert!(
        devices
            .map(|it| built.tracks.path(it).split('/').count())
            .max()
            < Some(60)
    );
}
