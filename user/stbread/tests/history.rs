// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread history` on copies of stores. The hooks and `soak` run only in the guest.

use std::{
    fs,
    path::Path,
    process::{Command, Output},
};

use serde_json::{json, Value};
use stb::{
    cycles::{CycleKind, Outcome},
    history::{Battery, Event, Power, Record, Sleep},
    Capture, Kind,
};
use tempfile::TempDir;

/// What the hooks wrote in the rig, in the first version of each format.
const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/rig-store");

fn stbread(folder: impl AsRef<Path>, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stbread"));
    command.args(arguments.split(' ')).current_dir(folder);
    command.env("TZ", "CET-1").output().unwrap()
}

#[track_caller]
fn text(folder: impl AsRef<Path>, arguments: &str) -> String {
    let output = stbread(folder, arguments);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn parsed(folder: impl AsRef<Path>, arguments: &str) -> Value {
    serde_json::from_str(&text(folder, &format!("{arguments} --format json"))).unwrap()
}

#[track_caller]
fn refusal(folder: impl AsRef<Path>, arguments: &str) -> String {
    let output = stbread(folder, arguments);
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// A night of eight hours that cost `watts`.
fn night(outcome: Outcome, watts: f64, on_ac: bool) -> Sleep {
    let power = |hours: u64| Power {
        boottime_ns: hours * 3_600_000_000_000,
        on_ac,
        batteries: vec![Battery {
            energy_uwh: Some(50_000_000 - (watts * 1e6) as u64 * hours),
            full: Some(50_000_000),
            ..Battery::default()
        }],
    };
    Sleep {
        kind: Some(CycleKind::S2idle),
        outcome,
        wake: Some("IRQ 9 (acpi)".into()),
        asleep_us: Some(28_800_000_000),
        hw_sleep_us: Some(if outcome == Outcome::Slept {
            28_700_000_000
        } else {
            0
        }),
        suspend_us: Some(412_000),
        resume_us: Some(655_000),
        before: Some(power(0)),
        after: Some(power(8)),
        ..Sleep::default()
    }
}

/// A made-up week, in which a kernel update spoils the nights.
fn week() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("version"), "stbread store 1\n").unwrap();
    fs::create_dir(folder.path().join("records")).unwrap();
    let good = |watts, on_ac| Some(night(Outcome::Slept, watts, on_ac));
    let shallow = Some(night(Outcome::Shallow, 3.5, false));
    let sleeps = [
        good(0.4, false),
        good(0.0, true),
        good(0.5, false),
        None,
        shallow,
        good(0.6, false),
    ];
    for (id, sleep) in (1..).zip(sleeps) {
        let mut record = Record::new(sleep.map_or(Event::NoShutdown, |it| Event::Sleep(it.into())));
        (record.id, record.time) = (id, 1_790_000_000 + 86_400 * id as i64);
        let (kernel, line) = if id < 5 {
            ("7.2.9", "ro quiet")
        } else {
            ("7.3.8", "ro quiet iommu=off")
        };
        record.identity.kernel = Some(kernel.into());
        record.identity.command_line = Some(line.into());
        record.summary = (!record.is_good()).then(|| "=1+1, \x1b[2Jfrom a log".into());
        fs::write(
            folder.path().join(format!("records/{id:06}.json")),
            record.to_bytes(),
        )
        .unwrap();
    }
    folder
}

#[test]
fn the_text_and_the_csv_tell_of_a_week() {
    let week = week();
    insta::assert_snapshot!(
        "week",
        text(&week, "history .") + &text(&week, "history . --format csv --last 2")
    );
}

#[test]
fn json_has_the_rate_the_drain_and_the_changes() {
    let week = week();
    let history = parsed(&week, "history .");
    assert_eq!(
        history["failures"],
        json!({ "failed": 1, "of": 5, "rate": 0.2, "since_id": 1 })
    );
    let records = history["records"].as_array().unwrap();
    let watts: Value = records.iter().map(|it| it["drain_watts"].clone()).collect();
    assert_eq!(watts, json!([0.4, null, 0.5, null, 3.5, 0.6]));
    assert_eq!(records[1]["no_drain_because"], "on_ac");
    assert_eq!(history["usual_drain_watts"], 0.5);
    let changes = json!([
        { "what": "kernel", "from": "7.2.9", "to": "7.3.8" },
        { "what": "command_line", "from": "", "to": "iommu=off" },
    ]);
    assert_eq!(
        history["onset"],
        json!({ "last_good": 3, "first_bad": 5, "changes": changes })
    );
}

#[test]
fn check_fails_on_a_failure_within_last() {
    let week = week();
    let status = |arguments| stbread(&week, arguments).status.code();
    assert_eq!(status("history . --check"), Some(1));
    assert_eq!(status("history . --check --last 1"), Some(0));
}

#[test]
fn damage_costs_only_its_own_record() {
    let week = week();
    fs::write(week.path().join("records/000002.json"), "{\"stbread_rec").unwrap();
    let output = stbread(&week, "history .");
    assert!(String::from_utf8_lossy(&output.stderr).contains("000002.json"));
    assert!(
        output.stdout.starts_with(b"1 of 4 sleeps failed"),
        "{output:?}"
    );

    assert!(refusal(&week, "history . --bundle 9").contains("no record 9"));
    assert!(refusal(&week, "history . --bundle failure -o -").contains("has no bundle"));
    assert!(refusal(&week, "history records").contains("not a store"));
    assert!(refusal(&week, "history nowhere").contains("No such file"));
    fs::write(week.path().join("version"), "stbread store 2\n").unwrap();
    assert!(refusal(&week, "history .").contains("newer stbread"));
}

#[test]
fn the_sample_opens_and_its_hang_carries_its_lead_elsewhere() {
    let records = parsed(SAMPLE, "history .")["records"].clone();
    let hang = records.as_array().unwrap().last().unwrap();
    assert_eq!(
        [&hang["outcome"], &hang["last_code"]],
        ["never_resumed", "0x5b000101"]
    );

    let elsewhere = tempfile::tempdir().unwrap();
    let sent = stbread(SAMPLE, "history . --bundle failure -o -").stdout;
    fs::write(elsewhere.path().join("sent"), sent).unwrap();
    let lead = &parsed(&elsewhere, "--decode sent")["cycles"][0]["divergence"];
    assert_eq!(
        [&lead["last_code"], &lead["expected_code"]],
        ["0x5b000101", "0x5b000102"]
    );
}

#[test]
fn a_bundle_in_a_store_is_held_against_the_good_sleeps_beside_it() {
    let has_baseline = |folder: &Path, bundle: &str| {
        let mut capture = Capture::default();
        let collected = stbread(folder, &format!("collect {bundle} -o -")).stdout;
        capture.add("collected", collected).unwrap();
        let count = capture.parts_of(Kind::Baseline).count();
        count == 1
    };
    let (bundle, elsewhere) = ("records/000002.stb.tar.zst", tempfile::tempdir().unwrap());
    assert!(has_baseline(SAMPLE.as_ref(), bundle));
    fs::copy(
        Path::new(SAMPLE).join(bundle),
        elsewhere.path().join("alone"),
    )
    .unwrap();
    assert!(!has_baseline(elsewhere.path(), "alone"));
}

#[test]
fn a_check_cannot_pass_over_a_record_that_it_cannot_read() {
    let store = TempDir::new().unwrap();
    fs::copy(
        Path::new(SAMPLE).join("version"),
        store.path().join("version"),
    )
    .unwrap();
    let records = store.path().join("records");
    fs::create_dir(&records).unwrap();
    let good = Record::new(Event::Sleep(Box::new(Sleep {
        resume_us: Some(2000),
        resume_is_at_least: true,
        ..night(Outcome::Slept, 0.4, false)
    })));
    for (id, bytes) in (1..).zip([
        good.to_bytes(),
        "{".into(),
        good.to_bytes(),
        good.to_bytes(),
    ]) {
        fs::write(records.join(format!("{id:06}.json")), bytes).unwrap();
    }
    assert!(refusal(&store, "history . --check").contains("cannot tell"));
    assert!(text(&store, "history . --check --last 1").contains("≥2.0"));
}

#[test]
fn a_crash_after_a_good_sleep_fails_the_check_as_it_does_in_diagnose() {
    for has_error in [false, true] {
        let (week, mut sleep) = (week(), night(Outcome::Slept, 0.2, false));
        sleep.has_error = has_error;
        let mut record = Record::new(Event::Sleep(sleep.into()));
        record.time = 1_790_700_000;
        let path = week.path().join("records/000007.json");
        fs::write(path, record.to_bytes()).unwrap();
        for command in ["history . --last 1", "diagnose records/000007.json"] {
            let status = stbread(&week, &format!("{command} --check")).status.code();
            assert_eq!(status, Some(has_error.into()), "{command}");
        }
    }
}

#[test]
fn a_high_drain_alone_fails_the_check() {
    let week = week();
    let mut record = Record::new(Event::Sleep(night(Outcome::Slept, 1.3, false).into()));
    (record.time, record.identity.kernel) = (1_790_700_000, Some("7.3.9".into()));
    fs::write(week.path().join("records/000007.json"), record.to_bytes()).unwrap();
    let history = parsed(&week, "history . --last 2");
    assert_eq!(history["failures"]["failed"], 0);
    let finding = &history["findings"][0];
    assert_eq!(finding["rule"], "high-drain");
    assert!(finding["message"]
        .as_str()
        .unwrap()
        .ends_with("kernel 7.3.8 -> 7.3.9"));
    assert_eq!(
        stbread(&week, "history . --last 2 --check").status.code(),
        Some(1)
    );
}

#[test]
fn since_takes_a_local_time_or_a_length_of_time() {
    let week = week();
    let count = |since| {
        parsed(&week, &format!("history . --since {since}"))["records"]
            .as_array()
            .unwrap()
            .len()
    };
    // Record 5 is of 2026-09-26 at 15:13 in this zone.
    let times = [
        "2026-09-26",
        "2026-09-26T15:14",
        "2026-09-26T14:13Z",
        "9999w",
        "2999-01-01",
    ];
    assert_eq!(times.map(count), [2, 1, 2, 6, 0]);
    assert!(refusal(&week, "history . --since 7").contains("expected a date"));
}

#[test]
fn markdown_is_redacted_and_keeps_the_advice() {
    let store = week();
    let woken = include_str!("../../stb/tests/history/record-woken-1.json");
    let woken = woken.replace(
        r#""kernel""#,
        r#""command_line": "root=UUID=0b7d2a54-3f0c-4a3e-9d55-6a1f7c9e2b10", "kernel""#,
    );
    fs::write(store.path().join("records/000007.json"), woken).unwrap();
    let markdown = text(&store, "history . --format markdown");
    assert!(!markdown.contains("0b7d2a54"));
    assert!(text(&store, "history . --format markdown --no-redact").contains("0b7d2a54"));
    insta::assert_snapshot!(
        "markdown",
        markdown.replace(env!("CARGO_PKG_VERSION"), "VERSION")
    );
}

#[test]
fn a_range_keeps_the_change_that_came_just_before_it() {
    let week = week();
    for range in ["--since 2026-09-26", "--last 2"] {
        let found = parsed(&week, &format!("history . {range}"));
        assert_eq!(found["records"][0]["id"], 5);
        assert_eq!(found["failures"]["of"], 2);
        assert_eq!(found["onset"]["changes"][0]["to"], "7.3.8");
        assert_eq!(found["periods"][0]["changes"][0]["to"], "7.3.8");
        let drain = found["findings"][0]["message"].as_str().unwrap();
        assert!(
            drain.starts_with("1 of 2 ") && drain.contains("7.2.9 -> 7.3.8"),
            "{drain}"
        );
    }
    let after = parsed(&week, "history . --last 1");
    assert_eq!(
        [&after["onset"], &after["findings"]],
        [&Value::Null, &json!([])]
    );
}
