// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread diagnose`: against ripgrep on 1 GB of kernel logs, and against `--version` on ten lines.

use std::{
    fs,
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{ensure, Result};

use crate::{
    export::output,
    harness::{need, Bench},
    logs,
};

const BYTES: usize = 1_000_000_000;

pub fn run(bench: &mut Bench) -> Result<()> {
    large(bench)?;
    small(bench)
}

fn large(bench: &mut Bench) -> Result<()> {
    need("rg", "ripgrep")?;
    need("zstd", "zstd")?;
    let [log, packed, tenth] = ["log", "log.zst", "tenth"].map(|name| bench.scratch(name));
    println!("1 GB of {}", logs::write(&log, BYTES)?);
    logs::write(&tenth, BYTES / 10)?;
    output(Command::new("zstd").args(["-q", "-1"]).arg(&log))?;
    let mut peer = Command::new("rg");
    peer.args(["-c", "PM: "]).arg(&log);
    let [mut plain, mut unpacking, shorter] =
        [&log, &packed, &tenth].map(|it| bench.stbread(["diagnose".as_ref(), it.as_os_str()]));

    let tally = |text: String| text.lines().next().unwrap_or_default().to_owned();
    let found = tally(output(&mut plain)?);
    ensure!(found.contains("sleep cycles"), "no sleep was found");
    ensure!(found == tally(output(&mut unpacking)?), "zstd changes it");
    println!("  {found}");
    let costs = bench.measure(9, [&peer, &plain, &unpacking, &shorter])?;
    [log, packed, tenth].iter().try_for_each(fs::remove_file)?;
    let names = ["rg -c 'PM: '", "diagnose", "compressed", "a tenth of it"];
    for (name, cost) in names.into_iter().zip(costs) {
        cost.print_with_processor(name);
    }
    let [peer, plain, unpacking, shorter] = costs;
    let ratio = plain.cpu_seconds / peer.cpu_seconds;
    bench.at_most("times the processor time of rg", ratio, 8.0);
    bench.at_most("peak MiB", plain.peak_mib, 100.0);
    bench.at_most("peak MiB, compressed", unpacking.peak_mib, 100.0);
    let ratio = plain.seconds / shorter.seconds;
    bench.at_most("times as long for 10x", ratio, 13.0);
    Ok(())
}

/// These runs are too short to share a process with GNU time.
fn small(bench: &mut Bench) -> Result<()> {
    let log = bench.scratch("short");
    fs::write(&log, logs::short())?;
    let diagnose = bench.stbread(["diagnose".as_ref(), log.as_os_str()]);
    let mut commands = [bench.stbread(["--version"]), diagnose];
    let mut fastest = [f64::INFINITY; 2];
    for _ in 0..50 {
        for (command, fastest) in commands.iter_mut().zip(&mut fastest) {
            let start = Instant::now();
            ensure!(command.stdout(Stdio::null()).status()?.success());
            *fastest = fastest.min(start.elapsed().as_secs_f64());
        }
    }
    let [version, diagnose] = fastest.map(|seconds| seconds * 1e3);
    println!("ten lines: {diagnose:.2} ms, and {version:.2} ms for --version");
    bench.at_most("times as long as --version", diagnose / version, 4.0);
    Ok(())
}
