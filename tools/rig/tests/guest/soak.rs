// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread soak` where there is no systemd. `evidence/` has it with.

use crate::harness::{on_new, Steps};
use anyhow::Result;
use rig::model::{Action, Config, Sleep, Soc};
use std::time::Duration;

#[test]
fn it_can_go_on_after_a_failure() -> Result<()> {
    on_new(Soc::PHOENIX, |guest| {
        let steps = vec![(Duration::from_millis(300), Action::Wake)];
        let shallow = Config {
            sleep: Sleep { steps },
            ..Config::default()
        };
        guest.restart(shallow, "insmod amd_pmc.ko; insmod amd_stb.ko")?;
        let soak = "stbread soak -n 2 --awake 0 --keep-going --store /tmp/store --format json";
        let report = guest.json(soak)?;
        let records = report["records"].as_array().unwrap();
        assert_eq!(records.len(), 2, "{report:#}");
        for record in records {
            assert_eq!(record["outcome"], "shallow", "{record:#}");
            assert!(record["bundle"].is_string());
        }
        assert_eq!(guest.text("cat /sys/class/rtc/rtc0/wakealarm")?, "");
        Ok(())
    })
}
