// SPDX-License-Identifier: MIT OR Apache-2.0

//! Boots that end badly, and some that only seem to.

use super::Laptop;
use crate::harness::{assert_says, Steps};
use anyhow::Result;
use rig::model::script::{POWER, SECURITY};
use rig::model::{Config, Damage, Smu, RING_ENTRIES};
use rig::vm::build_stbread;
use serde_json::Value;
use stb::abi::LINUX_CHECK;
use std::{fs, process::Command};

/// The firmware hangs between these.
const LAST: u32 = SECURITY | 0x101;
const NEVER: u32 = SECURITY | 0x102;

/// What a maintainer, on the host, makes of a bundle.
pub fn diagnose(bundle: Vec<u8>) -> Result<Value> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, bundle)?;
    let mut command = Command::new(build_stbread()?);
    let output = command
        .args(["diagnose", "--format", "json"])
        .arg(file.path())
        .output()?;
    assert!(output.status.success(), "{output:?}");
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// Hangs the sleep that is about to begin, and spills what the firmware wrote until then.
pub fn hang(laptop: &mut Laptop) -> Result<()> {
    laptop.guest.smu().config.sleep = Config::default().sleep.hanging_before(NEVER);
    laptop.guest.await_smu(Smu::is_hung)?;
    let mut smu = laptop.guest.smu();
    smu.spill();
    smu.config.sleep = Config::default().sleep;
    Ok(())
}

/// The one record of the boot that follows a hang and `damage`, which is given the write position.
fn hang_and_reset(laptop: &mut Laptop, damage: fn(usize) -> Vec<Damage>) -> Result<Value> {
    laptop.guest.start("s2idle")?;
    hang(laptop)?;
    let end = laptop.guest.smu().pushed() as usize / 8;
    laptop.guest.smu().damage_at_reset = damage(end);
    laptop.guest.reset()?;
    laptop.await_boot_hook()?;
    laptop.new_records().map(|[record]| record)
}

fn summary(record: &Value) -> &str {
    record["summary"].as_str().unwrap_or_default()
}

fn hex(code: u32) -> String {
    format!("{code:#010x}")
}

pub fn a_reload_a_hibernation_and_a_reboot_are_none(laptop: &mut Laptop) -> Result<()> {
    laptop.text("rmmod amd_stb; modprobe amd_stb; stbread hook boot")?;
    // A smaller image is written sooner.
    laptop.text("sync; echo 3 >/proc/sys/vm/drop_caches; hibernate")?;
    let [record] = laptop.new_records()?;
    assert_eq!(
        [&record["kind"], &record["outcome"]],
        ["hibernate", "resumed"],
        "{record:#}"
    );
    assert!(record["hw_sleep_us"].is_null());

    laptop.guest.check_health()?;
    laptop.text("cp /var/lib/stbread/notes/* /root")?;
    laptop.guest.reboot()?;
    laptop.await_boot_hook()?;
    laptop.text("test -d /sys/module/amd_stb")?;
    // As if the shutdown's hook had been killed: the journal still shows the shutdown.
    laptop.text("mv /root/*.boot.json /var/lib/stbread/notes; stbread hook save")?;
    assert_eq!(laptop.text("ls /var/lib/stbread/notes")?.lines().count(), 1);
    laptop.new_records().map(|[]| ())
}

/// It is the boot's first sleep, so only the store knows what should have come next.
pub fn a_hang_names_the_last_code(laptop: &mut Laptop) -> Result<()> {
    // Each boot's clock starts alike, so an older one's entries could carry this one's on by chance.
    let record = hang_and_reset(laptop, |end| vec![Damage::Wipe(end..RING_ENTRIES)])?;
    assert_eq!(record["outcome"], "never_resumed", "{record:#}");
    assert_eq!(record["last_code"], hex(LAST));
    let verdict = laptop.text("journalctl -b -t stbread -p warning -o cat")?;
    assert_eq!(verdict.lines().count(), 1, "{verdict}");
    for part in [&hex(LAST), &hex(NEVER), record["bundle"].as_str().unwrap()] {
        assert_says(&verdict, part);
    }

    let sent = laptop
        .guest
        .bytes("stbread history --bundle failure -o -")?;
    let mut capture = stb::Capture::default();
    capture.add("sent", sent.clone())?;
    let mut parts = capture.parts.iter();
    assert!(parts.all(|part| !String::from_utf8_lossy(&part.bytes).contains("rig-laptop")));
    let diagnosis = diagnose(sent)?;
    let cycle = diagnosis["cycles"].as_array().unwrap().last().unwrap();
    assert_eq!(cycle["outcome"], "never_resumed", "{diagnosis:#}");
    assert_eq!(cycle["suspect"], hex(LAST));
    assert_says(summary(cycle), &hex(NEVER));
    Ok(())
}

pub fn overwritten_dram_proves_only_what_is_left(laptop: &mut Laptop) -> Result<()> {
    let record = hang_and_reset(laptop, |end| vec![Damage::Noise(end - 3..end + 500)])?;
    assert_eq!(record["outcome"], "never_resumed", "{record:#}");
    // The entry beside the noise has no neighbour to vouch for it, and may be left out too.
    let intact = [POWER | 0x101, LINUX_CHECK].map(hex);
    assert!(
        intact.iter().any(|code| record["last_code"] == *code),
        "{record:#}"
    );
    // The firmware got further than DRAM shows, so no step may be blamed.
    assert!(!summary(&record).contains("Possible cause"), "{record:#}");
    Ok(())
}

pub fn wiped_or_noisy_dram_names_no_code(laptop: &mut Laptop) -> Result<()> {
    let wiped = hang_and_reset(laptop, |_| vec![Damage::Wipe(0..RING_ENTRIES)])?;
    let noisy = hang_and_reset(laptop, |_| vec![Damage::Noise(0..RING_ENTRIES)])?;
    for record in [wiped, noisy] {
        assert_eq!(record["outcome"], "never_resumed", "{record:#}");
        assert!(record["last_code"].is_null() && record["bundle"].is_string());
        assert_says(summary(&record), "Nothing in DRAM is proven");
    }
    Ok(())
}

pub fn noise_and_an_empty_battery_prove_no_hang(laptop: &mut Laptop) -> Result<()> {
    let script = "mkdir -p /root/supplies/BAT0; cd /root/supplies/BAT0
        echo Battery >type; echo 400000 >energy_now; echo 50000000 >energy_full
        echo 'options ramoops mem_address=0x13400000 mem_size=0x100000' >/etc/modprobe.d/ramoops.conf
        echo ramoops >/etc/modules-load.d/ramoops.conf";
    laptop.text(script)?;
    let record = hang_and_reset(laptop, |_| vec![Damage::Noise(0..RING_ENTRIES)])?;
    assert_eq!(record["outcome"], "incomplete", "{record:#}");
    assert!(record["last_code"].is_null());
    assert_says(summary(&record), "the battery may have run flat");
    assert_says(summary(&record), "Nothing in DRAM is proven");
    laptop
        .text("umount /sys/class/power_supply; rm -r /root/supplies; sync")
        .map(drop)
}

pub fn a_panic_comes_back_through_ramoops(laptop: &mut Laptop) -> Result<()> {
    // It strikes between two sleeps of a soak.
    let soak = "stbread soak -n 3 --awake 1h 2>/tmp/progress &
        until grep -qs ^1/3 /tmp/progress; do kill -0 $!; sleep 1; done";
    laptop.text(soak)?;
    // With DRAM wiped, only the panic's log can hold this.
    laptop.guest.smu().post(POWER | 0x777);
    laptop.guest.smu().damage_at_reset = vec![Damage::Wipe(0..RING_ENTRIES)];
    laptop.guest.start("echo c >/proc/sysrq-trigger")?;
    laptop.guest.await_boot()?;
    laptop.await_boot_hook()?;
    let [sleep, record] = laptop.new_records()?;
    assert_eq!(
        [&sleep["outcome"], &record["event"]],
        ["slept", "panic"],
        "{record:#}"
    );
    assert_eq!(record["soak_cut_short"], true);
    assert_says(summary(&record), "sysrq triggered crash");
    let trace = format!("stbread --format json {}", record["bundle"]);
    assert_says(
        &laptop.guest.json(&trace)?["entries"].to_string(),
        &hex(POWER | 0x777),
    );
    Ok(())
}
