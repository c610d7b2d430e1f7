// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread soak`.

use super::{deaths, Laptop};
use crate::harness::assert_says;
use anyhow::Result;
use rig::model::{Action, Config, Damage, Sleep, RING_ENTRIES};
use stb::abi::LINUX_RESTORE;
use std::time::Duration;

const ALARM: &str = "/sys/class/rtc/rtc0/wakealarm";

/// Waits until the model has seen `more` sleeps end, in a script that this starts.
fn start_and_await(laptop: &mut Laptop, script: &str, more: usize) -> Result<()> {
    let ended = |smu: &rig::model::Smu| {
        let entries = smu.log.entries.iter();
        entries.filter(|entry| entry.code == LINUX_RESTORE).count()
    };
    let before = ended(&laptop.guest.smu());
    laptop.guest.start(script)?;
    (1..=more).try_for_each(|n| laptop.guest.await_smu(|smu| ended(smu) >= before + n))
}

pub fn it_stops_at_the_first_failure(laptop: &mut Laptop) -> Result<()> {
    let alarm = laptop.text(&format!("echo +7200 >{ALARM}; cat {ALARM}"))?;
    start_and_await(
        laptop,
        "stbread soak -n 5 --awake 0 --check -o /tmp/failure",
        1,
    )?;
    let steps = vec![(Duration::from_millis(300), Action::Wake)];
    laptop.guest.smu().config.sleep = Sleep { steps };
    let output = laptop.guest.finish()?;
    laptop.guest.smu().config.sleep = Config::default().sleep;

    assert_eq!(output.status, 1, "{output:?}");
    assert_says(&output.stderr, "1/5 slept: ");
    assert_says(&output.stderr, "\n2/5 shallow");
    assert_says(&String::from_utf8(output.stdout)?, "1 of 2 sleeps failed");
    assert_eq!(
        laptop.text(&format!("cat {ALARM}; echo 0 >{ALARM}"))?,
        alarm
    );
    // The hooks are on, and each sleep has one record.
    let [good, bad] = laptop.new_records()?;
    assert_eq!([&good["soak_round"], &bad["soak_round"]], [1, 2]);
    let diagnosis = deaths::diagnose(laptop.guest.bytes("cat /tmp/failure")?)?;
    assert_eq!(diagnosis["cycles"][0]["outcome"], "shallow");
    assert_eq!(diagnosis["cycles"].as_array().unwrap().len(), 1);
    Ok(())
}

pub fn an_interrupt_leaves_nothing_behind(laptop: &mut Laptop) -> Result<()> {
    // The key is pressed on a terminal once the alarm is set, on the way down.
    let script = format!(
        "{{ until [ -n \"$(cat {ALARM})\" ]; do sleep 0.1; done; printf '\\003'; }} |
        TERM=xterm script -qec 'stty cols 80 rows 24; exec stbread soak -n 50' /dev/null"
    );
    let screen = laptop.text(&script)?;
    assert_says(&screen, " 1/50  slept");
    assert_says(&screen, "stopped after 1 of 50 sleeps");
    let left = format!("cat {ALARM}; ls /var/lib/stbread/notes | grep -v boot.json || true");
    assert_eq!(laptop.text(&left)?, "");
    let [record] = laptop.new_records()?;
    assert_eq!(record["outcome"], "slept");
    Ok(())
}

pub fn a_hang_is_reported_with_the_hooks_off_and_dram_wiped(laptop: &mut Laptop) -> Result<()> {
    start_and_await(laptop, "stbread soak -n 9 --awake 0", 1)?;
    deaths::hang(laptop)?;
    laptop.guest.smu().damage_at_reset = vec![Damage::Wipe(0..RING_ENTRIES)];
    laptop.guest.reset()?;

    let history = laptop.guest.run("stbread history --check --last 2")?;
    let text = String::from_utf8(history.stdout)?.replace("\n  ", " ");
    assert_eq!(history.status, 1);
    assert_says(&text, "It cut a soak short, in round 2 of 9.");
    let [good, hung] = laptop.new_records()?;
    assert_eq!(
        [&good["outcome"], &hung["outcome"]],
        ["slept", "never_resumed"]
    );
    assert!(hung["last_code"].is_null(), "{hung:#}");
    assert_says(&text, "Nothing in DRAM is proven");
    Ok(())
}
