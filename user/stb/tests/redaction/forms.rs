// SPDX-License-Identifier: MIT OR Apache-2.0

//! Whose a line is, in each form of the journal.

use serde_json::{json, Value};
use stb::{cycles::Cycle, redact::Redactor, Capture, Kind, Knowledge};

use crate::{assert_lacks, check, redacted, redactor};

fn cycles(log: &[u8]) -> Vec<Cycle> {
    let mut capture = Capture::default();
    capture.add_as("log", Kind::KernelLog, log.into());
    crate::pipeline::report(&capture).cycles
}

#[test]
fn only_the_kernel_and_the_programs_that_sleep_keep_their_lines() {
    let prefixes = [
        "Dec 24 08:55:56",
        "Dez 24 08:55:56.123456",
        "декабря 24 08:55:56",
        "2026-12-24T08:55:56+01:00",
        "Thu 2026-12-24 08:55:56 CET",
        "1733220002.123456",
        "[   12.345678]",
        "> > Dec 24 08:55:56",
        "/var/log/syslog:Dec 24 08:55:56",
    ];
    let log = "@ «walnut» systemd-logind[8]: The system will suspend now!
✗@ walnut systemd-logind[8]: New session 2 of user tobias.
@ «walnut» systemd[1]: Starting systemd-suspend.service - System Suspend...
✗@ walnut systemd[1]: Mounting Vandelay.mount - /mnt/Vandelay...
@ «walnut» systemd-sleep[9]: Performing sleep operation 'suspend'...
@ «walnut» kernel: PM: suspend entry (s2idle)
                                    and a second line of «tobias»
✗@ walnut sudo[7]: tobias : COMMAND=/usr/bin/grep PM: suspend exit
✗                                   ACPI: and its second line
✗@ walnut sudo: tobias : COMMAND=/usr/bin/true
✗@ walnut Isolated Web Co[77]: a title
✗@ walnut kernel: systemd[1]: Hostname set to <walnut>.
✗@ walnut kernel: diary[12]: segfault at 0 ip 0 sp 0 error 4 in diary
@ «walnut» systemd-sleep: System returned from sleep operation 'suspend'.
-- Boot 0123456789abcdef0123456789abcdef --";
    for prefix in prefixes {
        check(Kind::KernelLog, &log.replace('@', prefix));
    }
}

#[test]
fn programs_lose_their_lines_in_the_kernels_own_log() {
    check(
        Kind::KernelLog,
        "[    1.000000] nvme nvme0: Shutdown timeout set
✗[    1.000000] systemd[1]: Hostname set to <acorn>.
[Thu Dec 24 08:55:56 2026] usb 1-1: reset by «acorn»
2026-12-24T08:55:56,123456+01:00 usb 1-1: reset high-speed USB device
[apr18 16:58] input: «Gundula» Mouse as /devices/virtual/input/input2
6,339,5140900,-;wlan0: associate with «3c:a6:2f:01:02:03»
 SUBSYSTEM=pci
✗14,340,5140901,-;a note to self
✗30,341,5140902,-;systemd[1]: Mounted Vandelay
2024-10-25 17:16:39,527 DEBUG: usb 1-1: new device
✗2024-10-25 17:16:39,527 DEBUG: Mounted Vandelay.mount - /mnt/Vandelay.
✗<14>[    1.000000] a note to self
✗daemon:info  : [    1.000000] a note to self",
    );
}

#[test]
fn a_line_with_no_sender_stays_only_if_it_is_known() {
    check(
        Kind::KernelLog,
        "✗Hello, I am Tobias and work at Vandelay.

✗tobias@walnut:~$ journalctl -o cat
PM: suspend entry (s2idle)
✗active login: somebody
xhci_hcd 0000:c1:00.3: xHCI host not responding to stop endpoint command
 hub_event+0x1/0x2 [usbcore]
Restarting tasks ... done.
syslog:12:2026-12-24T08:55:56.123456+01:00 «elm» kernel: usb 1-1: new device
✗syslog:13:2026-12-24T08:55:56.123456+01:00 elm sudo[1]: a command
❌ Did not reach hardware sleep state
Last S0i3 Status: Success
DISPLAY  : 0
==> /sys/power/suspend_stats/last_failed_dev <==
0000:c1:00.3",
    );
}

#[test]
fn a_terminals_link_hides_nothing() {
    let log = "[    1.000000] \x1b]8;;file://walnut/x\x07PM\x1b]8;;\x07: suspend exit";
    assert_eq!(
        redacted(Kind::KernelLog, log),
        "[    1.000000] PM: suspend exit"
    );
}

#[test]
fn a_wrapped_line_is_read_as_it_was() {
    let log = "Dec 24 08:55:56 ab kernel: PM: suspend entry (s2idle)
Dec 24 08:55:57 ab kernel: nvme 0000:03:00.0: PM: failed to
resume async: error -16
Dec 24 08:55:57 ab kernel: input: Tobias Lindqvist and his
wonderfully-long-named Keyboard as /devices/virtual/input/input2
Dec 24 08:55:58 ab sudo[1]: tobias : COMMAND=/usr/bin/mount -o
password=Sw0rdfish99
Dec 24 08:55:59 ab kernel: PM: suspend exit
";
    let after = redacted(Kind::KernelLog, log);
    assert_lacks(&after, "Tobias wonderfully Sw0rdfish99");
    assert!(cycles(log.as_bytes())[0].outcome.is_failure());
    assert_eq!(cycles(after.as_bytes()), cycles(log.as_bytes()));
}

fn records() -> [Value; 4] {
    let record = |transport, name, message: Value| {
        json!({
            "__CURSOR": "s=6d6e28cdcc;i=1", "__REALTIME_TIMESTAMP": "1741082400000000",
            "_BOOT_ID": "1111", "_MACHINE_ID": "feedfacefeed", "_HOSTNAME": "walnut",
            "_CMDLINE": "run --token=hunter2", "_TRANSPORT": transport,
            "SYSLOG_IDENTIFIER": name, "MESSAGE": message,
        })
    };
    let bytes = b"\x1b[31mwlan0: associate with 3c:a6:2f:01:02:03\x1b[0m".to_vec();
    [
        record("kernel", "kernel", "PM: suspend entry (s2idle)".into()),
        record("kernel", "kernel", bytes.into()),
        record("syslog", "sudo", "COMMAND=/usr/bin/Vandelay".into()),
        record("kernel", "systemd", "Mounted Vandelay".into()),
    ]
}

const IN_RECORDS: &str = "6d6e28cdcc feedfacefeed walnut hunter2 3c:a6 Vandelay";

#[test]
fn a_json_record_keeps_only_the_fields_that_are_evidence() {
    for form in [serde_json::to_string, serde_json::to_string_pretty] {
        let log = records()
            .map(|it: Value| form(&it).unwrap() + "\n")
            .concat();
        let after = redacted(Kind::KernelLog, &log);
        assert_lacks(&after, IN_RECORDS);
        assert_eq!(after.lines().count(), log.lines().count());
        let values = serde_json::Deserializer::from_str(&after).into_iter::<Value>();
        let mut values: Vec<_> = values.map(Result::unwrap).collect();
        values.retain(|value| *value != json!({}));
        let want = |message: &str| {
            json!({
                "__CURSOR": "redacted", "__REALTIME_TIMESTAMP": "1741082400000000",
                "_BOOT_ID": "1111", "_HOSTNAME": "redacted-host-1", "_TRANSPORT": "kernel",
                "SYSLOG_IDENTIFIER": "kernel", "MESSAGE": message,
            })
        };
        let messages = [
            "PM: suspend entry (s2idle)",
            "wlan0: associate with redacted-mac-1",
        ];
        assert_eq!(values, messages.map(want));
        assert_eq!(redacted(Kind::KernelLog, &after), after);
    }
}

#[test]
fn a_json_record_that_is_cut_anywhere_gives_nothing_away() {
    let log = records().map(|it| it.to_string() + "\n").concat();
    let mut redactor = redactor();
    for end in (0..log.len()).step_by(7) {
        for piece in [&log[..end], &log[end..]] {
            let mut after = Vec::new();
            let copied = redactor.copy(Kind::KernelLog, piece.as_bytes(), &mut after);
            copied.unwrap();
            assert_lacks(std::str::from_utf8(&after).unwrap(), IN_RECORDS);
        }
    }
}

#[test]
fn export_and_verbose_keep_their_shape() {
    let heading = "Tue 2025-03-04 10:00:00.000001 UTC [s=6d6e28cdcc;i=1;b=1111]\n";
    for (start, indent, end) in [("", "", "\n"), (heading, "    ", "")] {
        let mut log = String::new();
        for record in records() {
            log += start;
            let fields = record.as_object().unwrap().iter().rev();
            for (key, value) in fields.filter(|(_, value)| value.is_string()) {
                log += &format!("{indent}{key}={}\n", value.as_str().unwrap());
            }
            log += end;
        }
        let after = redacted(Kind::KernelLog, &log);
        assert_lacks(&after, IN_RECORDS);
        let place = |text: &str| text.lines().position(|it| it.ends_with("entry (s2idle)"));
        assert_eq!(place(&after), place(&log));
        let first_record = after.lines().take(place(&log).unwrap());
        assert!(first_record.into_iter().all(|it| !it.is_empty()), "{after}");
        assert_eq!(redacted(Kind::KernelLog, &after), after);
    }
}

#[test]
fn a_boot_that_only_programs_wrote_in_still_ends_a_sleep() {
    let log = r#"{"_BOOT_ID":"1","_TRANSPORT":"kernel","MESSAGE":"PM: suspend entry (s2idle)"}
{"_BOOT_ID":"2","_TRANSPORT":"syslog","MESSAGE":"Vandelay"}"#;
    let after = redacted(Kind::KernelLog, log);
    assert_lacks(&after, "Vandelay");
    let outcome = |log: &str| cycles(log.as_bytes())[0].outcome;
    assert_eq!(outcome(&after), outcome(log));
    assert_ne!(outcome(&after), outcome(log.lines().next().unwrap()));
}

#[test]
fn a_line_that_a_users_rule_matches_still_matches() {
    let mut knowledge = Knowledge::default();
    let rule = r#"[[rule]]
        id = "own"
        programs = true
        match = ["dock refused", "CIFS: zorp"]
        message = "It refused"
        examples = [{ log = "dock refused" }]"#;
    knowledge.add_rules(rule).unwrap();
    let log = "Dec 24 08:55:56 walnut dockd[4]: dock refused 3c:a6:2f:01:02:03
Dec 24 08:55:56 walnut dockd[4]: dock accepted
Dec 24 08:55:56 walnut kernel: CIFS: zorp";
    let mut after = Vec::new();
    let mut redactor = Redactor::new(&knowledge.rules);
    let copied = redactor.copy(Kind::KernelLog, log.as_bytes(), &mut after);
    copied.unwrap();
    assert_eq!(
        String::from_utf8(after).unwrap(),
        "Dec 24 08:55:56 redacted-host-1 dockd[4]: dock refused redacted-mac-1\n
Dec 24 08:55:56 redacted-host-1 kernel: CIFS: zorp"
    );
}

#[test]
fn a_message_that_repeats_loses_a_name_from_when_it_is_known() {
    let message = "[    1.000000] some_driver: hello from pantry\n";
    let log = message.repeat(2000) + "[    2.000000] systemd[1]: Hostname set to <pantry>.\n";
    assert_lacks(&redacted(Kind::KernelLog, &log), "pantry");

    // Without a first pass.
    let (log, mut out) = (
        log + "[    3.000000] pantry kernel: x\n" + message,
        Vec::new(),
    );
    redactor()
        .copy(Kind::KernelLog, log.as_bytes(), &mut out)
        .unwrap();
    assert!(out.ends_with(b"from redacted-host-1\n"));
}

#[test]
fn the_size_of_the_pieces_does_not_matter() {
    let log = include_str!("../../../stbread/tests/fixtures/private/leak-dmesg.log");
    let in_pieces = |size| {
        let (log, mut out) = (
            std::io::BufReader::with_capacity(size, log.as_bytes()),
            Vec::new(),
        );
        redactor().copy(Kind::KernelLog, log, &mut out).unwrap();
        out
    };
    for size in [1, 7, 100] {
        assert_eq!(in_pieces(size), in_pieces(log.len()));
    }
}

#[test]
fn what_only_looks_like_evidence_goes() {
    check(
        Kind::KernelLog,
        "✗Dec 03 11:01:10 walnut systemd-sleep[1001]: + nmcli dev wifi connect Linden password Sword
Dec 03 11:01:11 «walnut» kernel: PM: suspend entry (s2idle)
✗Dec 03 11:01:13 walnut python3[5]: the job could not be done, for this reason.....
✗WARNING: could not log in with Sword
Dec 03 11:01:14 «walnut» kernel: PM: suspend exit «Dec 03 11:01:15 walnut app[5]: Sword»
[   11.000000] kernel: PM: suspend exit
✗[   12.000000] backup.sh: mysql -pSword",
    );
    let export = "__CURSOR=s=a\n_TRANSPORT=journal\nSYSLOG_IDENTIFIER=job\nMESSAGE\n\
        8 failed\n\nWARNING: Sword\n[    1.000000] Sword\n\n\
        __CURSOR=s=b\n_TRANSPORT=kernel\nMESSAGE=PM: suspend entry (s2idle)\n";
    let after = redacted(Kind::KernelLog, export);
    assert_lacks(&after, "Sword");
    assert_eq!(cycles(after.as_bytes()).len(), 1);
    let attached = "quiet rd.lvm.lv=Sword/root\n  iSerial 3 Sword1\nSerial Number: SWORDX\n\
        LU WWN Device Id: 5 002538 e40a22954\n\tAlias: Swordsman\n";
    assert_lacks(
        &redacted(Kind::Attachment, attached),
        "Sword SWORD e40a22954",
    );
}
