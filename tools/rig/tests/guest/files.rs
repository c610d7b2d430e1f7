// SPDX-License-Identifier: MIT OR Apache-2.0

//! The driver's files and parameters, and their lifetimes.

use crate::abi::{DriverCode, Mode, Moment, LINUX_READ};
use crate::harness::{assert_says, on_phoenix, Steps};
use crate::trace::{assert_whole_trace, codes, moment, stored, words};
use anyhow::Result;
use rig::model::{Config, Fault, Reply, WordOrder};

#[test]
fn enable_stb_0_touches_nothing() -> Result<()> {
    on_phoenix(|guest| {
        guest.text("insmod amd_stb.ko enable_stb=0")?;
        assert_says(&guest.text("dmesg")?, "enable_stb");
        guest.text("test ! -e $STB; test ! -e /sys/bus/platform/devices/amd_stb")?;
        assert_eq!(guest.smu().log.accesses, 0);
        guest.text("s2idle")?;
        assert_eq!(codes(guest), [0; 0]);
        Ok(())
    })
}

#[test]
fn info_and_idling_cause_no_traffic() -> Result<()> {
    on_phoenix(|guest| {
        for region in [Config::default().region, None] {
            guest.restart(
                Config {
                    region,
                    ..Config::default()
                },
                "insmod amd_stb.ko; cat $STB/snapshot >/dev/null",
            )?;
            let accesses = guest.smu().log.accesses;
            guest.text("cat $STB/info; sleep 1")?;
            assert_eq!(guest.smu().log.accesses, accesses);
        }
        Ok(())
    })
}

#[test]
fn info_and_the_header_describe_the_machine() -> Result<()> {
    on_phoenix(|guest| {
        guest.text("insmod amd_stb.ko")?;
        let listing = guest.text("cd $STB; stat -c '%n %a' *")?;
        assert_eq!(
            listing,
            "efr 400\ninfo 400\nprevious_boot 400\nsnapshot 400\nstb_read 400\n"
        );
        assert_eq!(
            guest.smu_mappings()?.len(),
            2,
            "the registers and the region"
        );

        let snapshot = guest.snapshot()?;
        snapshot.assert_true_to(&guest.smu().log.entries, WordOrder::CodeFirst);
        let (header, written) = (snapshot.header, codes(guest));
        assert_eq!(
            (header.root, header.family, header.model),
            (0x14E8, 0x19, 0x74)
        );
        assert_eq!((header.mode, header.flags), (Mode::S2d as u8, 0));
        assert_eq!(
            written[..4],
            [0, 32, 64, 96].map(|shift| (header.boot_tag >> shift) as u32)
        );

        let info = guest.info()?;
        let messages = guest.smu().log.requests.len();
        for (key, value) in [
            ("root_id", "0x14e8"),
            ("region_address", "0x10000000"),
            ("region_size", "16777216"),
            ("flush", "yes"),
            ("pushed", &(written.len() * 8).to_string()),
            ("smu_messages", &messages.to_string()),
            ("boot_tag", &format!("{:032x}", header.boot_tag)),
        ] {
            assert_eq!(info[key], value, "{key}");
        }
        Ok(())
    })
}

#[test]
fn only_snapshot_writes_anchors() -> Result<()> {
    on_phoenix(|guest| {
        guest.text("insmod amd_stb.ko")?;
        let loaded = codes(guest).len();
        guest.text("cat $STB/stb_read $STB/snapshot >/dev/null")?;
        let [read, first, second, closing] = codes(guest)[loaded..] else {
            panic!("wrote {:x?}", codes(guest));
        };
        assert_eq!([read, closing], [LINUX_READ; 2]);
        assert_eq!([first, second].map(moment), [Some(Moment::Snapshot); 2]);
        Ok(())
    })
}

#[test]
fn marker_takes_numbers_of_20_bits() -> Result<()> {
    on_phoenix(|guest| {
        guest.text("insmod amd_stb.ko")?;
        let loaded = codes(guest).len();
        guest.text("echo 0 >$MARKER; printf 42 >$MARKER; echo 0xFFFFF >$MARKER")?;
        for (text, error) in [
            ("1048576", "out of range"),
            ("hello", "Invalid"),
            ("", "Invalid"),
            ("1 2", "Invalid"),
        ] {
            assert_says(&guest.failure(&format!("echo '{text}' >$MARKER"))?, error);
        }
        guest.failure("echo -1 >$MARKER")?;
        guest.failure("echo 4294967297 >$MARKER")?;
        guest.failure("su user -c 'echo 1 >$MARKER'")?;
        assert_eq!(
            codes(guest)[loaded..],
            [0, 42, 0xF_FFFF].map(|n| DriverCode::Marker(n).encode())
        );
        Ok(())
    })
}

#[test]
fn a_file_holds_what_was_there_at_open() -> Result<()> {
    on_phoenix(|guest| {
        guest.text("insmod amd_stb.ko")?;
        let at_open = codes(guest).len() + 1;
        let script = "exec 4<$STB/stb_read; dd bs=3 count=1 <&4
            echo 7 >$MARKER; cat $STB/snapshot >/dev/null; cat <&4";
        let found = words(&guest.bytes(script)?);
        assert_eq!(
            found,
            stored(&guest.smu().log.entries[..at_open], WordOrder::CodeFirst)
        );
        Ok(())
    })
}

#[test]
fn an_open_file_survives_rmmod_and_unbind() -> Result<()> {
    on_phoenix(|guest| {
        guest.text("insmod amd_stb.ko")?;
        for file in ["stb_read", "snapshot", "efr", "info"] {
            let open = format!("cd /sys/bus/platform/drivers/amd_stb; exec 4<$STB/{file}");
            assert_says(
                &guest.failure(&format!("{open}; rmmod amd_stb"))?,
                "temporarily unavailable",
            );
            let error = guest.failure(&format!("{open}; echo amd_stb >unbind; cat <&4"))?;
            assert_says(&error, "Input/output error");
            assert_eq!(guest.smu_mappings()?, [""; 0]);
            guest.text("test ! -e $STB; echo amd_stb >/sys/bus/platform/drivers/amd_stb/bind")?;
        }
        assert_whole_trace(guest, "$STB/stb_read").map(drop)
    })
}

#[test]
fn unbind_waits_for_a_reader_that_waits_for_the_smu() -> Result<()> {
    on_phoenix(|guest| {
        guest.text("insmod amd_stb.ko")?;
        guest.smu().config.faults = vec![Fault::on_any(Reply::Silent)];
        let sent = guest.smu().log.requests.len();
        guest.text("(cat $STB/snapshot || true) >/dev/null 2>/tmp/error &")?;
        guest.await_smu(|smu| smu.log.requests.len() > sent)?;
        let error = guest.text(
            "echo amd_stb >/sys/bus/platform/drivers/amd_stb/unbind
            while pidof cat >/dev/null || [ ! -s /tmp/error ]; do usleep 10000; done; cat /tmp/error",
        )?;
        assert_says(&error, "timed out");
        Ok(())
    })
}
