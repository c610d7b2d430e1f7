// SPDX-License-Identifier: MIT OR Apache-2.0

//! Runs the tests in `browser/`.

use std::{fs, path::Path, process::Command, time::Duration};

use stb::{encode::Recorder, WordOrder};

use crate::{real, serving::STBREAD};

const HERE: &str = env!("CARGO_MANIFEST_DIR");

/// What the next boot finds of a sleep that hung after `0x71000002`.
fn previous_boot() -> Vec<u8> {
    const SLOTS: usize = 1024;
    let ms = Duration::from_millis;
    let mut machine = Recorder::new(25_000_000);
    machine.load(1, 1000).wait(ms(9000)).begin_sleep();
    machine.wait(ms(300)).prepare().wait(ms(5)).check();
    machine.wait(ms(20)).post(0x7100_0002);
    let dram = machine.ring(WordOrder::CodeFirst, SLOTS);
    machine.reboot().entries.clear();
    machine.wait(ms(4000)).load(2, 2000);
    machine.previous_boot(&dram, SLOTS, 0)
}

/// Runs a script, whose path starts from `browser/`.
fn run(script: &str) {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("previous_boot"), previous_boot()).unwrap();
    let mut node = Command::new("node");
    node.arg("--test-reporter=spec");
    node.arg(Path::new(HERE).join("tests/view/browser").join(script));
    node.env("STBREAD", STBREAD).env("SCRATCH", scratch.path());
    node.envs(real::path("whole").map(|folder| ("REAL", folder)));
    assert!(node.status().unwrap().success());
}

#[test]
fn the_page_writes_csv_as_the_program_does() {
    run("../csv.js");
}

#[test]
fn the_page_works_in_chromium() {
    let mut install = Command::new(Path::new(HERE).join("../../tools/toolchain/node.sh"));
    assert!(install.arg("--browser").status().unwrap().success());
    run("main.js");
}

#[test]
#[ignore = "make release-check STEPS=firefox installs Firefox, and runs this"]
fn the_page_works_in_firefox() {
    run("firefox.js");
}
