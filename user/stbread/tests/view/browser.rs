// SPDX-License-Identifier: MIT OR Apache-2.0

//! Runs the tests in `browser/`.

use std::{fs, path::Path, process::Command, time::Duration};

use stb::{encode::Recorder, WordOrder};

use crate::{real, serving::STBREAD};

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

#[test]
fn the_page_works_in_chromium() {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut install = Command::new(here.join("../../tools/toolchain/node.sh"));
    assert!(install.arg("--browser").status().unwrap().success());

    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("previous_boot"), previous_boot()).unwrap();
    let mut node = Command::new("node");
    node.arg("--test-reporter=spec");
    node.arg(here.join("tests/view/browser/main.js"));
    node.env("STBREAD", STBREAD).env("SCRATCH", scratch.path());
    node.envs(real::path("whole").map(|folder| ("REAL", folder)));
    assert!(node.status().unwrap().success());
}
