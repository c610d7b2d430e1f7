// SPDX-License-Identifier: MIT OR Apache-2.0

//! `rig sample-record`: a recording with a sleep, marks, libva's calls and a GPU's counters.

use anyhow::Result;
use rig::model::{Config, Sleep, Soc};
use rig::vm::{repository, Guest};
use std::fs;
use std::process::ExitCode;
use std::time::Duration;

/// The guest has no GPU, so files stand in for one.
const SCRIPT: &str = r#"
insmod amd_pmc.ko; insmod amd_stb.ko
echo 1 >/sys/power/pm_debug_messages
mount -t tmpfs none /sys/class; ln -s /sys/devices/virtual/dmi /sys/class/dmi
gpu=/sys/class/drm/card0/device
mkdir -p $gpu/hwmon/hwmon0; cd $gpu
echo PCI_SLOT_NAME=0000:c1:00.0 >uevent
cat >/tmp/script <<'END'
load() {
    for pair in gpu_busy_percent=$1 vcn_busy_percent=$2 mem_info_vram_used=$(($3 << 20)) \
        hwmon/hwmon0/temp1_input=${4}000 hwmon/hwmon0/power1_input=${5}000000; do
        echo ${pair#*=} >new; mv new ${pair%=*}
    done
}
[ "$1" = idle ] && { load 2 0 310 41 4; exit; }
stbread mark decode; load 35 60 480 47 11; va_calls >/dev/null; load 2 0 310 44 4
stbread mark 'before the sleep'; echo mem >/sys/power/state; stbread mark 'after the sleep'
load 38 64 480 43 12; va_calls >/dev/null; load 3 0 310 42 4; sleep 0.3
END
sh /tmp/script idle
stbread record --domains va_api -o /tmp/bundle -- sh /tmp/script
cat /tmp/bundle"#;

const README: &str = "# Sample: a recording

This recording was taken in the rig, under emulation: Debian's stock kernel, `amd_stb` and Debian's
libva ran in QEMU against a model of the SMU. It does not come from AMD hardware. The firmware's
postcodes are made up, and so are the GPU's counters, for which files stood in.

```
stbread --decode samples/rig-record/recording.stb.tar.zst
```

It holds three marks, a sleep of 1.5 s between the last two, and two runs of a program that calls
libva from three threads. With no GPU, each call fails at once. Tests open it as the fixture of the
recording's formats, version 1. `cargo run -p rig -- sample-record` writes this folder again.
";

pub fn run() -> Result<ExitCode> {
    let config = Config {
        sleep: Sleep::lasting(Duration::from_millis(1500)),
        ..Config::default()
    };
    let mut guest = Guest::boot_with_libva(Soc::PHOENIX, config)?;
    let bundle = guest.bytes(SCRIPT)?;
    guest.check_health()?;

    let folder = repository().join("samples/rig-record");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("recording.stb.tar.zst"), bundle)?;
    fs::write(folder.join("README.md"), README)?;
    eprintln!("Wrote {}", folder.display());
    Ok(ExitCode::SUCCESS)
}
