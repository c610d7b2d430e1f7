// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread --decode` against babeltrace2, which prints the same events from CTF.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{ensure, Context, Result};
use stb::{
    abi::ENTRY_LEN,
    encode::{InSleep, Recorder},
    WordOrder,
};

use crate::harness::{need, Bench, MIB};

/// The size of an EFR dump.
const INPUT_MIB: usize = 15;

/// One event of one field, and a clock that stamps it.
const CTF_METADATA: &str = r#"/* CTF 1.8 */
trace { major = 1; minor = 8; byte_order = le; };
clock { name = stb; freq = 100000000; };
stream { event.header := struct {
    integer { size = 32; align = 8; map = clock.stb.value; } timestamp;
}; };
event { name = "post"; fields := struct { integer { size = 32; align = 8; base = 16; } code; }; };
"#;

/// Sleeps of 200 entries each, from four sources with 256 codes apiece; some have names.
fn trace(mib: usize) -> Recorder {
    let len = (mib << 20) / ENTRY_LEN;
    let mut machine = Recorder::new(100_000_000);
    machine.in_sleep = InSleep::Runs;
    for count in 0..len {
        let noise = (count as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        let source = [0xEA00_E000, 0xBA00_0000, 0x5A01_0000, 0x3C00_0000][noise as usize % 4];
        machine.wait(Duration::from_nanos(1000 + noise % 400_000));
        match count % 200 {
            40 => machine.prepare(),
            60 => machine.check(),
            120 => machine.sleep(Duration::from_secs(2)).post(source),
            160 => machine.restore(),
            _ => machine.post(source | (noise >> 24) as u32),
        };
    }
    machine
}

fn write_ctf(folder: &Path, machine: &Recorder) -> Result<()> {
    fs::create_dir(folder)?;
    fs::write(folder.join("metadata"), CTF_METADATA)?;
    fs::write(folder.join("stream"), machine.dump(WordOrder::TimeFirst))?;
    Ok(())
}

/// Neither program may win by printing less.
fn check_prints_all(command: &mut Command, entries: usize) -> Result<()> {
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let mut printed = 0;
    for line in BufReader::new(child.stdout.take().context("no output")?).lines() {
        printed += usize::from(line?.contains(" 0x"));
    }
    ensure!(
        child.wait()?.success() && printed >= entries,
        "{command:?} printed {printed} of {entries} entries"
    );
    Ok(())
}

pub fn run(bench: &mut Bench) -> Result<()> {
    need("babeltrace2", "babeltrace2")?;
    let (small, large) = (bench.scratch("small.bin"), bench.scratch("large.bin"));
    let machine = trace(INPUT_MIB);
    let entries = machine.entries.len();
    fs::write(&small, machine.dump(WordOrder::CodeFirst))?;
    write_ctf(&bench.scratch("ctf"), &machine)?;
    fs::write(&large, trace(10 * INPUT_MIB).dump(WordOrder::CodeFirst))?;

    // With a rate there are times to work out and print, as the peer does.
    let decode = |input: &Path, format| {
        let mut command = bench.stbread(["--decode", "--tick-hz", "100MHz", "--format", format]);
        command.arg(input);
        command
    };
    let mut peer = Command::new("babeltrace2");
    peer.arg(bench.scratch("ctf"));
    let [mut text, json, csv] = ["text", "json", "csv"].map(|format| decode(&small, format));
    check_prints_all(&mut peer, entries)?;
    check_prints_all(&mut text, entries)?;

    let costs = bench.measure(9, [&peer, &text, &json, &csv, &decode(&large, "text")])?;
    let [peer, text, json, csv, tenfold] = costs;
    println!("{entries} entries in {INPUT_MIB} MiB");
    for (name, cost, entries) in [
        ("babeltrace2", peer, entries),
        ("stbread, text", text, entries),
        ("stbread, JSON", json, entries),
        ("stbread, CSV", csv, entries),
        ("stbread, text, 10x input", tenfold, 10 * entries),
    ] {
        let millions = entries as f64 / cost.seconds / 1e6;
        println!("  {name:25} {cost} {millions:6.1} million entries/s");
    }
    let budget = |input: &Path| {
        Ok::<_, std::io::Error>(3.0 * fs::metadata(input)?.len() as f64 / MIB + 20.0)
    };
    let peak = text.peak_mib.max(json.peak_mib).max(csv.peak_mib);
    bench.at_least(
        "times as fast as babeltrace2",
        peer.seconds / text.seconds,
        10.0,
    );
    bench.at_most("peak MiB", peak, budget(&small)?);
    bench.at_most(
        "times as long for 10x",
        tenfold.seconds / text.seconds,
        13.0,
    );
    bench.at_most("peak MiB for 10x", tenfold.peak_mib, budget(&large)?);
    Ok(())
}
