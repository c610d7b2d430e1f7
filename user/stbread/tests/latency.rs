// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread latency`, from files to its output.

use std::{fs, process::Command};

use serde_json::{json, Value};
use tempfile::TempDir;

const LOG: &str = include_str!("../../stb/tests/kernel/s2idle.log");
const TRACE: &str = include_str!("../../stb/tests/kernel/s2idle.ftrace");
const SMU_FW_INFO: &str = "Hint Count: 1\nLast S0i3 Status: Success\n\
    Time (in us) to S0i3: 372650\nTime (in us) in S0i3: 58900000\n\
    Time (in us) to resume from S0i3: 121880\n";

/// The exit status, standard output and standard error of a run among `files`.
fn latency(files: &[(&str, &str)], args: &str) -> (i32, String, String) {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_stbread"));
    command.arg("latency").args(args.split(' '));
    let output = command.current_dir(&folder).env_clear().output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    (output.status.code().unwrap(), out, errors)
}

fn json(files: &[(&str, &str)], args: &str) -> Value {
    serde_json::from_str(&latency(files, &format!("{args} --format json")).1).unwrap()
}

/// A cycle for each number of milliseconds by which the GPU is slower than in `LOG`.
fn slower_by(delays: &[u32]) -> String {
    let mut log = String::new();
    for (count, &ms) in (0..).zip(delays) {
        for line in LOG.lines() {
            let stamp: f64 = line[1..13].trim().parse().unwrap();
            let delay = if stamp > 160.5 {
                f64::from(ms) / 1e3
            } else {
                0.0
            };
            let message = line[15..]
                .replace("590000 us", &format!("{}000 us", 590 + ms))
                .replace("600.000 ms", &format!("{}.000 ms", 600 + ms))
                .replace("0.604 s", &format!("0.{} s", 604 + ms));
            log += &format!(
                "[{:.6}] {message}\n",
                stamp + delay + f64::from(100 * count)
            );
        }
    }
    log
}

const FOLDER: [(&str, &str); 3] = [
    ("dmesg", LOG),
    ("smu_fw_info", SMU_FW_INFO),
    ("trace", TRACE),
];

#[test]
fn a_folder_gives_one_account() {
    let (status, text, errors) = latency(&FOLDER, ". --check");
    assert_eq!((status, errors.as_str()), (0, ""));
    insta::assert_snapshot!(text);
}

#[test]
fn many_cycles_give_a_table_and_their_spread() {
    insta::assert_snapshot!(
        latency(&[("log", &slower_by(&[0, 300, 10, 20]))], "log --devices 2").1
    );
}

#[test]
fn a_comparison_names_the_phase_and_the_device() {
    let (a, b) = (slower_by(&[0, 10, 20]), slower_by(&[200, 210, 220, 230]));
    let files = [("a", &*a), ("b", &*b)];
    insta::assert_snapshot!(latency(&files, "--compare a b").1);
    let changes = json(&files, "--compare a b");
    assert_eq!(changes["durations"]["resume"]["delta"], 205_000.0);
    assert_eq!(changes["devices"][0]["b"]["count"], 4);
    let csv = latency(&files, "--compare a b --format csv").1;
    let row = "dpm_resume,0000:04:00.0,amdgpu,3,us,600000,610000,610000,4,us,805000,820000,820000,205000,true";
    assert!(csv.lines().any(|line| line == row), "{csv}");
}

#[test]
fn json_has_the_cycles_durations_and_devices() {
    let report = json(&FOLDER, "dmesg smu_fw_info");
    let cycle = &report["cycles"][0];
    assert_eq!(
        [&report["schema"], &cycle["id"], &cycle["first_index"]],
        [&json!(1), &json!(1), &json!(null)]
    );
    assert_eq!(
        cycle["durations"]["dpm_suspend"],
        json!({"ticks": null, "us": 300_000.0, "uncertainty_us": null, "basis": "log"})
    );
    assert_eq!(cycle["durations"]["firmware_resume"]["us"], 121_880.0);
    assert_eq!(cycle["resume_unaccounted_us"], 11_000.0);
    assert_eq!(
        cycle["devices"][0],
        json!({"device": "0000:04:00.0", "driver": "amdgpu", "phase": "dpm_resume", "us": 590_000, "error": 0})
    );
}

#[test]
fn what_no_source_gives_is_null() {
    let journal = "Dec 24 08:55:56 host kernel: PM: suspend entry (s2idle)\n\
                   Dec 24 08:55:56 host kernel: PM: suspend exit\n";
    let report = json(&[("journal", journal)], "journal");
    let durations = report["cycles"][0]["durations"].as_object().unwrap();
    assert!(durations.values().all(Value::is_null));
    for name in [
        "suspend",
        "resume",
        "firmware_entry",
        "firmware_resume",
        "hw_sleep",
    ] {
        assert!(durations.contains_key(name), "{name}");
    }
}

#[test]
fn a_devices_name_stays_text() {
    let log = LOG.replace("amdgpu 0000:04:00.0", "=cmd \x1b[2J\x07a,b");
    let csv = latency(&[("log", &log)], "log --format csv").1;
    assert!(
        csv.contains("1,s2idle,resumed,dpm_resume,\"a,b\",'=cmd,590000,,,0\n"),
        "{csv}"
    );
    assert!(
        csv.contains("1,s2idle,resumed,suspend,,,420000,,log_stamps,\n"),
        "{csv}"
    );
    assert!(!latency(&[("log", &log)], "log")
        .1
        .contains(['\x1b', '\x07']));
}

#[test]
fn check_fails_only_for_a_chosen_cycle_that_failed() {
    let log =
        slower_by(&[0, 0]).replacen("returned 0 after 590000", "returned -110 after 590000", 1);
    let status = |args| latency(&[("log", &log)], args).0;
    assert_eq!(
        ["log", "log --check", "log --check --cycle last"].map(status),
        [0, 1, 0]
    );
}

#[test]
fn bad_input_is_named() {
    let files = [
        ("log", LOG),
        ("boot", "[0.000000] Linux version 6.12.1\n"),
        ("note", "Hello\n"),
    ];
    for (args, cause) in [
        ("note", "note: this is text in no known format"),
        ("log --cycle 2", "there is no cycle 2"),
        ("--compare log boot", "boot: no sleep cycle"),
        ("--compare log", "2 values required"),
    ] {
        let (status, out, errors) = latency(&files, args);
        assert!(
            status == 2 && out.is_empty() && errors.contains(cause),
            "{args}: {errors}"
        );
    }
}

#[test]
fn a_cycle_keeps_its_id_when_another_report_holds_the_earlier_ones() {
    let (a, b) = (slower_by(&[0, 10]), slower_by(&[0, 10, 20]));
    let files = [("a/log", &*a), ("b/log", &*b)];
    assert_eq!(json(&files, ". --cycle 3")["cycles"][0]["report"], "b");
    assert_eq!(latency(&files, ". --cycle 4").0, 2);
}

#[test]
fn a_failure_that_is_filtered_out_fails_no_test() {
    let log = "PM: suspend entry (s2idle)\n\
               xhci_hcd 0000:c1:00.3: PM: failed to suspend async: error -16\n\
               PM: suspend exit\nPM: suspend entry (s2idle)\nPM: suspend exit\n";
    let (status, junit, _) = latency(&[("log", log)], "log --cycle 2 --check --format junit");
    assert_eq!(status, 0);
    assert!(!junit.contains("<failure"), "{junit}");
}
