// SPDX-License-Identifier: MIT OR Apache-2.0

//! `rig sample`: captures of a sleep that never ended, and of a panic.

use anyhow::Result;
use rig::model::script::SECURITY;
use rig::model::{Config, Damage, Sleep, Smu, Soc};
use rig::vm::{repository, Guest};
use std::fs;
use std::process::ExitCode;
use std::time::Duration;

const LOAD: &str = "insmod amd_pmc.ko; insmod amd_stb.ko";
const BEFORE_MS: [u64; 3] = [1200, 800, 2500];
const AFTER_MS: [u64; 6] = [900, 3100, 1500, 700, 2200, 1800];
/// The firmware stops while it saves state, on the way down.
const NEVER_WRITTEN: u32 = SECURITY | 0x102;

pub fn run() -> Result<ExitCode> {
    hang()?;
    reset_and_panic()?;
    Ok(ExitCode::SUCCESS)
}

fn hang() -> Result<()> {
    let config = Config {
        trace_survives_reset: true,
        ..Config::default()
    };
    let mut guest = Guest::boot(Soc::PHOENIX, config)?;
    boot_and_sleep(&mut guest, &BEFORE_MS)?;

    sleep_for_good(&mut guest)?;
    guest.reset()?;
    boot_and_sleep(&mut guest, &AFTER_MS)?;

    let folder = repository().join("samples/rig-hang");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("snapshot"), guest.bytes("cat $STB/snapshot")?)?;
    fs::write(
        folder.join("smu_fw_info"),
        guest.bytes("cat $PMC/smu_fw_info")?,
    )?;
    fs::write(folder.join("README.md"), readme())?;
    eprintln!("Wrote {}", folder.display());
    Ok(())
}

/// These two folders keep their READMEs.
fn reset_and_panic() -> Result<()> {
    let samples = repository().join("samples");
    let mut guest = Guest::boot(Soc::PHOENIX, Config::default())?;
    guest.smu().burst(60);
    boot_and_sleep(&mut guest, &BEFORE_MS)?;
    sleep_for_good(&mut guest)?;
    guest.smu().spill();
    guest.smu().damage_at_reset = vec![Damage::Boot(40)];
    guest.reset()?;
    let file = guest.bytes(&format!("{LOAD} panic_tail=1; cat $STB/previous_boot"))?;
    fs::write(samples.join("rig-reset/previous_boot"), file)?;

    guest.smu().config.sleep = Config::default().sleep;
    guest.start("keep_panics; s2idle; echo c >/proc/sysrq-trigger")?;
    guest.await_boot()?;
    let record = guest.bytes("keep_panics; cat /sys/fs/pstore/dmesg-ramoops-0")?;
    Ok(fs::write(
        samples.join("rig-panic/dmesg-ramoops-0"),
        record,
    )?)
}

fn sleep_for_good(guest: &mut Guest) -> Result<()> {
    guest.smu().config.sleep = Sleep::lasting(Duration::ZERO).hanging_before(NEVER_WRITTEN);
    guest.start("s2idle")?;
    guest.await_smu(Smu::is_hung)
}

fn boot_and_sleep(guest: &mut Guest, lengths_ms: &[u64]) -> Result<()> {
    guest.text(LOAD)?;
    for &length in lengths_ms {
        guest.smu().config.sleep = Sleep::lasting(Duration::from_millis(length));
        guest.text("sleep 1; s2idle")?;
    }
    guest.check_health()
}

fn readme() -> String {
    format!(
        "# Sample: a sleep that never ended

This capture was taken in the rig, under emulation: Debian's stock kernel and `amd_stb` ran in QEMU
against a model of the SMU. It does not come from AMD hardware. The firmware's postcodes (`0x5A` to
`0x5C`), their timing and the clock's rate are made up.

```
stbread --decode samples/rig-hang
```

| Cycle | What the model did |
|---|---|
| 1 to {before} | Slept for {BEFORE_MS:?} ms. |
| {hung} | Stopped on the way down, where it would have written `{NEVER_WRITTEN:#010x}`. The machine was then reset. |
| {next} to {last} | Slept for {AFTER_MS:?} ms. |

The model kept the trace and its write position through the reset; whether a real machine does is not
public. The driver's anchors do not outlive a reset, so only the last boot has them.

`snapshot` is `amd_stb/snapshot` and `smu_fw_info` is `amd_pmc/smu_fw_info`, both read after the last
cycle. `cargo run -p rig -- sample` writes this folder again.
",
        before = BEFORE_MS.len(),
        hung = BEFORE_MS.len() + 1,
        next = BEFORE_MS.len() + 2,
        last = BEFORE_MS.len() + 1 + AFTER_MS.len(),
    )
}
