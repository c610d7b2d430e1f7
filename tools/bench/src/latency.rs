// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread latency` against sleepgraph, on the same ftrace.

use std::{
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{ensure, Context, Result};

use crate::harness::{need, Bench, MIB, ROOT};

const REAL_TRACE: &str = "../shared/real/whole/ftrace-ivybridge-mem-usb.txt";
const SLEEPGRAPH: &str = "sleepgraph==5.6";

/// So many, with two lines in each of eight phases, make a trace of 1 MB.
const DEVICES: u64 = 560;

/// One s2idle cycle, as sleepgraph records it.
fn generate() -> String {
    let (mut text, mut us) = (
        String::from("# suspend-010126-120000 host freeze 6.12.0\n# tracer: nop\n"),
        100_000_000,
    );
    let mut event = |wait_us: u64, event: &str| {
        us += wait_us;
        let (seconds, fraction) = (us / 1_000_000, us % 1_000_000);
        let _ = writeln!(
            text,
            "      sleepgraph-1754  [001] .... {seconds:5}.{fraction:06}: {event}"
        );
    };
    event(0, "tracing_mark_write: SUSPEND START");
    event(50, "suspend_resume: suspend_enter[1] begin");
    event(5000, "suspend_resume: suspend_enter[1] end");
    for (phase, verb) in [
        ("dpm_prepare[2]", Some("suspend")),
        ("dpm_suspend[2]", Some("suspend")),
        ("dpm_suspend_late[2]", Some("suspend")),
        ("dpm_suspend_noirq[2]", Some("suspend")),
        ("machine_suspend[1]", None),
        ("dpm_resume_noirq[16]", Some("resume")),
        ("dpm_resume_early[16]", Some("resume")),
        ("dpm_resume[16]", Some("resume")),
        ("dpm_complete[16]", Some("resume")),
        ("thaw_processes[0]", None),
    ] {
        event(1, &format!("suspend_resume: {phase} begin"));
        for (device, verb) in (0..DEVICES).zip(verb.into_iter().cycle()) {
            let who = format!("usb 1-{device}");
            event(
                1,
                &format!("device_pm_callback_start: {who}, parent: usb1, type [{verb}]"),
            );
            event(
                device * 7919 % 401,
                &format!("device_pm_callback_end: {who}, err=0"),
            );
        }
        event(2000, &format!("suspend_resume: {phase} end"));
    }
    event(100, "tracing_mark_write: RESUME COMPLETE");
    text
}

/// Installs sleepgraph from PyPI, once, among cargo's outputs.
fn sleepgraph() -> Result<PathBuf> {
    let venv = Path::new(ROOT).join("target/sleepgraph");
    let program = venv.join("bin/sleepgraph");
    if !program.exists() {
        need("python3", "python3")?;
        let made = Command::new("python3")
            .args(["-m", "venv"])
            .arg(&venv)
            .status()?;
        ensure!(
            made.success(),
            "cannot make a virtual environment: install python3-venv"
        );
        let pip = Command::new(venv.join("bin/pip"))
            .args(["install", "-q", SLEEPGRAPH])
            .status()?;
        ensure!(pip.success(), "cannot install {SLEEPGRAPH}");
    }
    Ok(program)
}

/// How far our totals are from those in sleepgraph's result file, at most, in percent.
fn disagreement(ours: &serde_json::Value, theirs: &str) -> Result<f64> {
    let mut most: f64 = 0.0;
    for side in ["suspend", "resume"] {
        let line = theirs
            .lines()
            .find_map(|line| line.strip_prefix(side)?.strip_prefix(": "));
        let ms: f64 = line.context("sleepgraph gives no total")?.parse()?;
        let us = ours["cycles"][0]["durations"][side]["us"].as_f64();
        most = most.max((us.context("stbread gives no total")? / 10.0 / ms - 100.0).abs());
    }
    Ok(most)
}

pub fn run(bench: &mut Bench) -> Result<()> {
    let (trace, origin) = match fs::read_to_string(Path::new(ROOT).join(REAL_TRACE)) {
        Ok(trace) => (trace, "a real"),
        Err(_) => (generate(), "a generated"),
    };
    let (small, large) = (bench.scratch("small.txt"), bench.scratch("large.txt"));
    fs::write(&small, &trace)?;
    fs::write(&large, trace.repeat(10))?;

    let latency = |input: &Path, format| {
        let mut command = bench.stbread(["latency", "--format", format]);
        command.arg(input);
        command
    };
    let result = bench.scratch("result");
    let mut peer = Command::new(sleepgraph()?);
    peer.arg("-ftrace").arg(&small).arg("-result").arg(&result);
    let [text, mut json] = ["text", "json"].map(|format| latency(&small, format));
    let costs = bench.measure(15, [&peer, &text, &json, &latency(&large, "text")])?;
    let ours = serde_json::from_slice(&json.output()?.stdout)?;

    println!("{origin} ftrace of {:.2} MiB", trace.len() as f64 / MIB);
    let names = [
        "sleepgraph",
        "stbread, text",
        "stbread, JSON",
        "stbread, text, 10x input",
    ];
    for (name, cost) in names.into_iter().zip(costs) {
        println!("  {name:25} {cost}");
    }
    let [peer, text, json, tenfold] = costs;
    let percent = disagreement(&ours, &fs::read_to_string(result)?)?;
    bench.at_most("percent from sleepgraph's totals", percent, 2.0);
    // The JSON has every device, and is half as long as the input.
    for (format, cost, target) in [("text", text, 60.0), ("JSON", json, 45.0)] {
        let what = format!("times as fast as sleepgraph, {format}");
        bench.at_least(&what, peer.seconds / cost.seconds, target);
    }
    bench.at_most(
        "times as long for 10x",
        tenfold.seconds / text.seconds,
        13.0,
    );
    bench.at_most(
        "times the memory for 10x",
        tenfold.peak_mib / text.peak_mib,
        10.0,
    );
    Ok(())
}
