// SPDX-License-Identifier: MIT OR Apache-2.0

//! `rig bench-hook`: how long a sleep waits for the hook, against a unit that does nothing.

use super::bench::medians;
use anyhow::{Context, Result};
use rig::model::{Config, Soc};
use rig::vm::{build_release_stbread, Disk, Guest};
use std::fs;
use std::process::ExitCode;

const EMPTY_UNIT: &str = "[Unit]
DefaultDependencies=no
StartLimitIntervalSec=0
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=true
";

/// With no sleep to hold it, the hook's unit would stop by itself. Nothing is to be saved.
const SET_UP: &str = "stbread enable
mkdir /etc/systemd/system/stbread-sleep@.service.d
printf '[Unit]\\nStopWhenUnneeded=no\\n' >/etc/systemd/system/stbread-sleep@.service.d/rig.conf
ln -sf /dev/null /etc/systemd/system/stbread-save.service
systemctl daemon-reload";

pub fn run() -> Result<ExitCode> {
    let mut disk = Disk::default();
    disk.files.extend([
        (
            "usr/local/bin/stbread".into(),
            fs::read(build_release_stbread()?)?,
        ),
        ("etc/systemd/system/empty.service".into(), EMPTY_UNIT.into()),
    ]);
    let mut guest = Guest::boot_systemd(Soc::PHOENIX, Config::default(), &disk)?;
    guest.text(SET_UP)?;
    let [empty, ours] = medians(|| {
        let empty = start_ms(&mut guest, "empty")?;
        Ok([empty, start_ms(&mut guest, "stbread-sleep@suspend")?])
    })?;
    println!(
        "the hook before a sleep, emulated: {:.2} times an empty unit, {ours:.0} ms against {empty:.0} ms",
        ours / empty
    );
    Ok(ExitCode::SUCCESS)
}

/// From the moment that systemd starts a unit until those that are ordered after it may start.
fn start_ms(guest: &mut Guest, unit: &str) -> Result<f64> {
    let times = guest.text(&format!(
        "systemctl start {unit}; sleep 1
        systemctl show {unit} --value -p InactiveExitTimestampMonotonic,ActiveEnterTimestampMonotonic
        systemctl stop {unit}; sleep 1"
    ))?;
    let (from, to) = times
        .trim()
        .split_once('\n')
        .context("systemd gave no times")?;
    Ok(to.parse::<u64>()?.abs_diff(from.parse()?) as f64 / 1e3)
}
