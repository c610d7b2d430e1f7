// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread export` against `stbread --decode`, which prints the same entries as text.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{ensure, Context, Result};
use serde_json::Value;
use stb::{abi::Moment, encode::Recorder, WordOrder};

use crate::harness::{Bench, MIB, ROOT};

/// As many as a snapshot has anchors for.
const SLEEPS: usize = 800;
pub const ENTRIES: usize = 2_000_000;

/// Writes a snapshot of two million entries, from four sources with 256 codes apiece. A tenth of
/// them lie within sleeps, in which the trace's clock stops.
pub fn input(bench: &Bench) -> Result<PathBuf> {
    let mut machine = Recorder::new(100_000_000);
    machine.load(1, 0);
    for count in 0..ENTRIES {
        let noise = (count as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        let source = [0xEA00_E000, 0xBA00_0000, 0x5A01_0000, 0x3C00_0000][noise as usize % 4];
        machine.wait(Duration::from_nanos(1000 + noise % 400_000));
        match count % (ENTRIES / SLEEPS) {
            200 => machine.anchor(Moment::SuspendBegin),
            1000 => machine.prepare(),
            1100 => machine.check(),
            1225 => machine.sleep(Duration::from_secs(600)).post(source),
            1350 => machine.restore(),
            2300 => machine.anchor(Moment::SuspendEnd),
            _ => machine.post(source | (noise >> 24) as u32),
        };
    }
    let (path, slots) = (bench.scratch("sleeps.snapshot"), 2 * ENTRIES);
    fs::write(&path, machine.snapshot(WordOrder::CodeFirst, slots))?;
    Ok(path)
}

/// What `command` prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.stdin(Stdio::null()).output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed: {errors}");
    Ok(String::from_utf8(output.stdout)?)
}

/// How long Perfetto's trace processor takes to load the export of [`input`], all of it.
pub fn perfetto_seconds(bench: &Bench, input: &Path) -> Result<f64> {
    let (tools, trace) = (Path::new(ROOT).join("tools"), bench.scratch("peer.pftrace"));
    output(bench.stbread(["export", "-o"]).arg(&trace).arg(input))?;
    output(&mut Command::new(tools.join("toolchain/node.sh")))?;
    let ui = output(&mut Command::new(tools.join("perfetto/fetch.sh")))?;
    let mut node = Command::new("node");
    node.arg(tools.join("perfetto/query.mjs"))
        .arg(ui.trim_end());
    node.arg(&trace)
        .arg("SELECT count(*) FROM slice WHERE category = 'firmware'");
    let answer: Value = serde_json::from_str(&output(&mut node)?)?;
    let loaded = answer["rows"][0][0][0].as_u64().unwrap_or(0);
    ensure!(loaded >= ENTRIES as u64, "Perfetto found {loaded} entries");
    answer["seconds"].as_f64().context("no time")
}

pub fn run(bench: &mut Bench) -> Result<()> {
    let input = input(bench)?;
    let stbread = |args: &[&str]| {
        let mut command = bench.stbread(args);
        command.arg(&input);
        command
    };
    let (text, piped) = (stbread(&["--decode"]), stbread(&["export", "-o", "-"]));
    let saved = stbread(&["export", "-o", "out.pftrace"]);
    let mut saved_text = Command::new("sh");
    saved_text.args(["-c", r#"exec "$@" >out.txt"#, "sh"]);
    saved_text.arg(text.get_program()).args(text.get_args());
    let mut tracks = stbread(&["query"]);
    tracks.arg("SELECT count(*) FROM tracks");

    let costs = bench.measure(7, [&text, &piped, &saved_text, &saved, &tracks])?;
    let [text, piped, saved_text, saved, tracks] = costs;
    let mib = |name| Ok::<_, std::io::Error>(fs::metadata(bench.scratch(name))?.len() as f64 / MIB);
    println!("{ENTRIES} entries in {SLEEPS} sleeps");
    println!("  --decode, to /dev/null      {text}");
    println!("  export, to /dev/null        {piped}");
    println!(
        "  --decode, to a file         {saved_text} {:6.1} MiB written",
        mib("out.txt")?
    );
    println!(
        "  export, to a file, synced   {saved} {:6.1} MiB written",
        mib("out.pftrace")?
    );
    println!("  query, which builds tracks  {tracks}");
    println!(
        "  Perfetto loads the export   {:8.3} s",
        perfetto_seconds(bench, &input)?
    );
    bench.at_most(
        "times as long, to /dev/null",
        piped.seconds / text.seconds,
        2.0,
    );
    bench.at_most(
        "times as long, to a file",
        saved.seconds / saved_text.seconds,
        2.0,
    );
    Ok(())
}
