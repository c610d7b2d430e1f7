// SPDX-License-Identifier: MIT OR Apache-2.0

//! Living beside `amd_pmc`, which puts the SoC to sleep, and `ryzen_smu`, which shares the port.

use crate::abi::{Mode, Moment, Reason, LINUX_CHECK, LINUX_PREPARE, LINUX_RESTORE};
use crate::harness::{assert_says, on_phoenix, Steps};
use crate::trace::{assert_whole_trace, codes, moment};
use anyhow::Result;
use rig::model::Config;
use rig::vm::Guest;

const SLEEP_MOMENTS: [Moment; 5] = [
    Moment::SuspendBegin,
    Moment::Prepare,
    Moment::Check,
    Moment::Restore,
    Moment::SuspendEnd,
];

/// Sleeps once, and asserts that our anchors mark each step. Returns the codes written.
fn anchored_sleep(guest: &mut Guest) -> Result<Vec<u32>> {
    let before = codes(guest).len();
    guest.text("s2idle")?;
    let written = codes(guest).split_off(before);
    assert_eq!(
        written
            .iter()
            .copied()
            .filter_map(moment)
            .collect::<Vec<_>>(),
        SLEEP_MOMENTS
    );
    Ok(written)
}

#[test]
fn amd_pmc_sleeps_in_either_load_order() -> Result<()> {
    on_phoenix(|guest| {
        for (load, mode, file) in [
            (
                "insmod amd_pmc.ko; insmod amd_stb.ko",
                "s2d/valid_region",
                "$STB/stb_read",
            ),
            (
                "insmod amd_stb.ko; insmod amd_pmc.ko",
                "s2d/valid_region",
                "$STB/stb_read",
            ),
            (
                "insmod amd_pmc.ko enable_stb=1; insmod amd_stb.ko",
                "passive/amd_pmc",
                "$PMC/stb_read",
            ),
            (
                "insmod amd_stb.ko; insmod amd_pmc.ko enable_stb=1",
                "passive/amd_pmc",
                "$PMC/stb_read",
            ),
        ] {
            guest.restart(Config::default(), load)?;
            let mut linux = anchored_sleep(guest)?;
            linux.retain(|code| code >> 8 == LINUX_PREPARE >> 8);
            assert_eq!(linux, [LINUX_PREPARE, LINUX_CHECK, LINUX_RESTORE], "{load}");
            assert_says(&guest.text("cat $PMC/smu_fw_info")?, "in S0i3: 200000\n");
            assert_eq!(guest.mode()?, mode, "{load}");
            assert_whole_trace(guest, file)?;
        }
        Ok(())
    })
}

#[test]
fn sleeps_are_anchored_without_amd_pmc() -> Result<()> {
    on_phoenix(|guest| {
        guest.text("insmod amd_stb.ko")?;
        let tag_words = 4;
        assert_eq!(
            anchored_sleep(guest)?.len(),
            tag_words + SLEEP_MOMENTS.len()
        );
        Ok(())
    })
}

#[test]
fn the_port_is_left_to_its_owner_and_taken_back() -> Result<()> {
    on_phoenix(|guest| {
        for (owner, parameters, reason) in [
            ("amd_pmc", "enable_stb=1", Reason::AmdPmc),
            ("ryzen_smu", "", Reason::RyzenSmu),
        ] {
            for ours_first in [true, false] {
                let (ours, nothing) = ("insmod amd_stb.ko", "true");
                let (before, after) = if ours_first {
                    (ours, nothing)
                } else {
                    (nothing, ours)
                };
                guest.restart(
                    Config::default(),
                    &format!("{before}; insmod {owner}.ko {parameters}"),
                )?;
                let accesses = guest.smu().log.s2d_accesses;
                guest.text(after)?;

                assert_eq!(guest.mode()?, format!("passive/{}", reason.key()));
                for file in ["stb_read", "efr"] {
                    assert_says(&guest.failure(&format!("cat $STB/{file}"))?, "busy");
                }
                let snapshot = guest.snapshot()?;
                assert_eq!(snapshot.header.mode, Mode::Passive as u8);
                assert_eq!(snapshot.header.reason, reason as u8);
                assert!(snapshot.entries.is_empty());
                let mut anchors = codes(guest);
                anchors.retain(|&code| moment(code).is_some());
                assert_eq!(
                    snapshot
                        .anchors
                        .iter()
                        .map(|it| it.code)
                        .collect::<Vec<_>>(),
                    anchors
                );
                assert_eq!(guest.smu().log.s2d_accesses, accesses);

                guest.text(&format!("rmmod {owner}"))?;
                assert_whole_trace(guest, "$STB/stb_read")?;
                assert_eq!(guest.mode()?, "s2d/valid_region");
            }
        }
        Ok(())
    })
}
