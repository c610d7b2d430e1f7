// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread selftest` reports what the model was told to be.

use crate::harness::{assert_says, on_phoenix, Steps};
use anyhow::Result;
use rig::model::{
    ClockInSleep, Config, Damage, Fault, Overflow, Region, Reply, Request, Sleep, WordOrder,
    RING_ENTRIES, SRAM_ENTRIES,
};
use rig::vm::Guest;
use serde_json::{json, Value};
use std::time::Duration;

const LOAD: &str = "insmod amd_pmc.ko; insmod amd_stb.ko";
const RUN: &str = "cd /tmp; stbread selftest --format json";
const PENDING: &str = "/tmp/stbread-selftest.json.pending";

fn small() -> Config {
    Config {
        region: Some(Region::SMALL),
        // The test tells kinds of clock apart only in a sleep of over 1.5 s.
        sleep: Sleep::lasting(Duration::from_secs(2)),
        ..Config::default()
    }
}

/// Runs the test, and checks what every machine shows.
fn run(guest: &mut Guest, config: Config, flags: &str, order: &str) -> Result<Value> {
    let hz = config.tick_hz as f64;
    guest.restart(config, LOAD)?;
    let report = guest.json(&format!("{RUN} {flags}"))?;
    assert_eq!(guest.json("cat /tmp/stbread-selftest.json")?, report);
    assert_eq!(report["notes"], json!([]), "{report:#}");
    assert_eq!(report["markers_read"], report["markers_written"]);
    assert_eq!(report["word_order"], order);
    let [found, error] = ["tick_hz", "tick_uncertainty_hz"].map(|it| report[it].as_f64().unwrap());
    assert!(
        (found - hz).abs() <= error && error < hz / 10.0,
        "{report:#}"
    );
    Ok(report)
}

#[test]
fn each_kind_of_clock_and_of_firmware_is_told_apart() -> Result<()> {
    on_phoenix(|guest| {
        let restarts = Config {
            word_order: WordOrder::TimeFirst,
            tick_hz: 32_768,
            clock_in_sleep: ClockInSleep::Restarts,
            ..small()
        };
        let report = run(guest, restarts, "--sleep", "time-first")?;
        assert_eq!(report["sleep"]["clock"], "restarts");
        assert_eq!([&report["can_flush"], &report["counts_bytes"]], [true; 2]);
        let boot_id = guest.text("cat /proc/sys/kernel/random/boot_id")?;
        for private in [boot_id.trim(), &guest.info()?["boot_tag"], "console="] {
            assert!(!report.to_string().contains(private), "{private}");
        }

        let cannot_flush = Config {
            tick_hz: 100_000_000,
            faults: vec![Fault::on(Request::Flush, Reply::Status(0xFE))],
            ..small()
        };
        let report = run(guest, cannot_flush, "--sleep", "code-first")?;
        assert_eq!(report["sleep"]["clock"], "runs");
        assert_eq!(report["can_flush"], false);

        let fifo = Config {
            region: None,
            clock_in_sleep: ClockInSleep::Stops,
            overflow: Overflow::DropNewest,
            ..small()
        };
        let report = run(guest, fifo, "--sleep", "code-first")?;
        assert_eq!(report["sleep"]["clock"], "stops");
        let full = json!({ "entries": SRAM_ENTRIES, "when_full": "drops_newest" });
        assert_eq!(report["fifo"], full);
        Ok(())
    })
}

#[test]
fn a_second_run_after_a_reboot_tells_what_survived() -> Result<()> {
    on_phoenix(|guest| {
        let first = run(guest, small(), "--reboot", "code-first")?;
        assert_eq!(first["reboot"], Value::Null);
        let pending = guest.text(&format!("cat {PENDING}"))?;
        guest.smu().damage_at_reset = vec![Damage::Boot(1000)];
        guest.reset()?;

        let second = |guest: &mut Guest| {
            let restore = format!("echo '{}' >{PENDING}", pending.trim());
            let script = format!("{restore}; insmod amd_stb.ko; {RUN}; rmmod amd_stb");
            let report = guest.json(&format!("{script}; test ! -e {PENDING}"))?;
            assert_eq!(report["tick_hz"], first["tick_hz"]);
            anyhow::Ok(report["reboot"].clone())
        };
        let reboot = second(guest)?;
        assert_eq!(reboot["dram"], "survives", "{reboot:#}");
        assert_eq!(reboot["entries_before_load"], 1000);
        let lost = [&reboot["write_position_survives"], &reboot["sram_survives"]];
        assert_eq!(lost, [false; 2]);

        for (damage, dram) in [
            (Damage::Noise(0..3000), "partly_survives"),
            (Damage::Wipe(0..RING_ENTRIES), "cleared"),
        ] {
            guest.smu().damage(damage);
            assert_eq!(second(guest)?["dram"], dram);
        }
        assert_says(&guest.failure(RUN)?, "needs the amd_stb driver");
        Ok(())
    })
}
