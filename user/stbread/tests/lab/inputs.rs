// SPDX-License-Identifier: MIT OR Apache-2.0

//! Folders at any depth, stores, logs, archives and digests, and what counts once.

use std::fs;

use serde_json::json;

use crate::units::{column, Lab, Unit};

fn mixed() -> Lab {
    let lab = Lab::new();
    lab.add_bios("lab/a/deep", "1.04", 3, 1)
        .add_bios("lab/b", "1.05", 2, 0);
    fs::write(lab.path("lab/b/loose.log"), Unit::new(7, "1.06").log()).unwrap();
    lab.text(r#"cp -r "$SAMPLES/rig-store" lab/store; cp -r "$SAMPLES/rig-hang" lab/b/hang"#);
    lab
}

#[test]
fn every_command_gives_the_same_reports_of_a_mixed_folder() {
    let lab = mixed();
    let rows = |command: &str| {
        let json = lab.json(command);
        let cycles = json.get("cycles").unwrap_or(&json["rows"]);
        ["report", "id", "outcome"].map(|field| column(cycles, field))
    };
    let diagnosed = rows("diagnose lab");
    assert_eq!(rows("latency lab"), diagnosed);
    assert_eq!(
        rows("query lab 'SELECT report, id, outcome FROM cycles'"),
        diagnosed
    );
    let reports = &lab.json("diagnose lab")["reports"];
    assert_eq!(reports.as_array().unwrap().len(), 3 + 2 + 1 + 1 + 8);
    assert_eq!(
        [&reports[0], &reports[5], &reports[6]],
        ["a/deep/000.stb.tar.zst", "b/loose.log", "b/hang"]
    );

    lab.text("tar -czf lab.tgz -C lab .; stbread export lab --format digest -o lab.digest");
    for input in ["lab.tgz", "lab.digest", "lab/a lab/b lab/store"] {
        assert_eq!(
            rows(&format!("diagnose {input}"))[1..],
            diagnosed[1..],
            "{input}"
        );
    }
}

#[test]
fn an_archive_of_many_is_many_on_standard_input_too() {
    let lab = mixed();
    lab.text("tar -czf lab.tgz -C lab .");
    for input in ["lab.tgz", "- <lab.tgz"] {
        let script = format!(r#"stbread view --html - {input} | grep -c '"overview":"[^"]'"#);
        assert_eq!(lab.text(&script), "1\n", "{input}");
    }
}

#[test]
fn the_order_of_the_work_changes_no_output() {
    let lab = mixed();
    for command in [
        "diagnose lab --by bios --format json",
        "diagnose lab --format markdown",
    ] {
        let [one, five] =
            [1, 5].map(|it| lab.text(&format!("RAYON_NUM_THREADS={it} stbread {command} 2>&1")));
        assert_eq!(one, five, "{command}");
    }
}

#[test]
fn only_a_terminal_gets_a_progress_bar() {
    let lab = mixed();
    let shown =
        lab.text("TERM=xterm script -qec 'stty cols 90 rows 24; $STBREAD diagnose lab' /dev/null");
    assert!(shown.contains("/16 read"), "{shown}");
    assert!(!lab.text("stbread diagnose lab 2>&1").contains("/16 read"));
}

#[test]
fn a_sleep_in_two_bundles_counts_once_and_two_machines_like_sleeps_twice() {
    let (lab, unit) = (Lab::new(), Unit::new(1, "1.04"));
    let later = Unit {
        good_sleeps: 2,
        hangs: true,
        ..unit.clone()
    };
    lab.add("lab/monday", [unit.clone(), Unit { number: 2, ..unit }]);
    lab.add("lab/tuesday", [later]);
    lab.text("cp lab/monday/002.stb.tar.zst lab/tuesday/copy.stb.tar.zst");
    let json = lab.json("diagnose lab");
    assert_eq!(column(&json["cycles"], "id"), json!([1, 1, 2, 3]));
    assert_eq!(
        (
            &json["repeated_cycles"],
            json["reports"].as_array().unwrap().len()
        ),
        (&json!(2), 3)
    );
    assert_eq!(
        lab.query("lab", "SELECT count(DISTINCT sleep), count(*) FROM cycles"),
        "4,4\n"
    );
}

#[test]
fn bare_logs_share_a_sleep_only_if_they_agree_on_the_others() {
    let (lab, unit) = (Lab::new(), Unit::new(1, "1.04"));
    let logs = [(2, false), (3, false), (1, true)];
    for (name, (good_sleeps, hangs)) in ["a", "b", "c"].into_iter().zip(logs) {
        let log = Unit {
            good_sleeps,
            hangs,
            ..unit.clone()
        }
        .log();
        fs::write(lab.path(&format!("lab/{name}/log")), log).unwrap();
    }
    let reports = column(&lab.json("diagnose lab")["cycles"], "report");
    assert_eq!(reports, json!(["a", "a", "b", "c", "c"]));
}

#[test]
fn named_logs_are_grouped_alike_in_a_digest_a_bundle_and_pipes() {
    let lab = Lab::new();
    let log = |bios| Unit::new(1, bios).log();
    fs::write(lab.path("first"), log("1.04")).unwrap();
    fs::write(lab.path("later"), log("1.04").replace("[  1", "[  2")).unwrap();
    fs::write(lab.path("other"), log("1.05").replace("[  1", "[  3")).unwrap();
    let sql = "SELECT id, bios FROM cycles JOIN reports USING (report)";
    for (second, expected) in [("later", "1,1.04\n2,1.04\n"), ("other", "1,1.04\n1,1.05\n")] {
        let files = format!("first {second}");
        lab.text(&format!(
            "stbread export {files} --format digest -o digest; stbread collect {files} -o bundle
            stbread collect {files} --tag unit=7 -o tagged; mkdir -p deep/er; cp bundle deep/er"
        ));
        let pipes = format!("<(cat first) <(cat {second})");
        for inputs in [&files, &pipes, "digest", "bundle", "tagged", "deep"] {
            assert_eq!(lab.query(inputs, sql), expected, "{inputs}");
        }
        let ids = |flags| {
            column(
                &lab.json(&format!("diagnose {files} {flags}"))["cycles"],
                "id",
            )
        };
        assert_eq!(ids("--by bios"), ids(""));
    }
    assert_eq!(
        lab.query("tagged", "SELECT tags ->> 'unit' FROM reports"),
        "7\n7\n"
    );
    assert!(lab.json("diagnose bundle --together")["reports"].is_null());
    let padding = "[    0.500000] wlan0: associated\n".repeat(200_000);
    fs::write(lab.path("padding"), padding).unwrap();
    let large = lab.json("diagnose first <(cat other padding)");
    assert_eq!(large["reports"].as_array().unwrap().len(), 2);
}

/// One sleep, in which each event comes `late_us` after a whole second.
fn ftrace(late_us: u32) -> String {
    let phases = [
        "suspend_enter[1]",
        "dpm_suspend[2]",
        "machine_suspend[1]",
        "dpm_resume[16]",
        "thaw_processes[0]",
    ];
    let events = phases
        .map(|it| [format!("{it} begin"), format!("{it} end")])
        .concat();
    let line =
        |(at, event)| format!("sh-1 [000] ..... {at}.{late_us:06}: suspend_resume: {event}\n");
    (100..).zip(events).map(line).collect()
}

#[test]
fn a_cut_copy_counts_once_beside_its_original_and_anywhere_in_a_lab() {
    let log = Unit::new(1, "1.06").log().replace("[  1", "[  2");
    for whole in [ftrace(1), log] {
        for cut in ["head -n 4", "tail -n 3"] {
            let lab = Lab::new();
            fs::write(lab.path("lab/whole"), &whole).unwrap();
            lab.text(&format!("{cut} lab/whole >lab/cut"));
            let sql = "SELECT id, outcome, complete FROM cycles";
            assert_eq!(lab.query("lab", sql), "1,resumed,1\n", "{cut} of {whole}");
            lab.add_bios("lab", "1.04", 2, 2);
            let sql = "SELECT report FROM cycles WHERE outcome != 'never_resumed'";
            assert_eq!(lab.query("lab", sql), "whole\n", "{cut} of {whole}");
        }
    }
}

#[test]
fn the_copy_that_shows_a_crash_after_a_sleep_is_kept() {
    let (lab, unit) = (Lab::new(), Unit::new(1, "1.04"));
    lab.add_bios("lab", "1.04", 2, 0);
    let panic = "[  140.000000] Kernel panic - not syncing: Fatal exception\n";
    fs::write(lab.path("lab/log"), unit.log() + panic).unwrap();
    let sql = "SELECT report FROM cycles";
    assert_eq!(lab.query("lab", sql), "000.stb.tar.zst\nlog\n");
    lab.text_with(1, "stbread diagnose lab --check");
}

#[test]
fn two_machines_ftraces_stay_apart_however_close_their_stamps() {
    let lab = Lab::new();
    fs::write(lab.path("lab/a"), ftrace(1)).unwrap();
    fs::write(lab.path("lab/b"), ftrace(2)).unwrap();
    assert_eq!(lab.query("lab", "SELECT report FROM cycles"), "a\nb\n");
}

#[test]
fn a_bare_log_of_a_bundles_boot_counts_once_unless_it_may_be_anothers() {
    let (lab, unit) = (Lab::new(), Unit::new(1, "1.04"));
    lab.add_bios("lab", "1.04", 2, 0);
    lab.text("stbread export lab --format digest -o digest");
    fs::write(lab.path("lab/log"), unit.log()).unwrap();
    let count = |inputs| {
        lab.query(
            inputs,
            "SELECT count(*), sum(report LIKE '%log') FROM cycles",
        )
    };
    assert_eq!([count("lab"), count("digest lab/log")], ["2,0\n"; 2]);

    fs::write(lab.path("other-log"), Unit::new(1, "1.05").log()).unwrap();
    assert_eq!(count("digest other-log"), "3,1\n");
    lab.add("lab", [Unit { number: 9, ..unit }]);
    assert_eq!(count("lab"), "4,1\n");
}

#[test]
fn a_lone_record_is_one_report() {
    let (lab, record) = (Lab::new(), "$SAMPLES/rig-store/records/000008.json");
    for command in ["doctor", "diagnose", "latency"] {
        assert!(lab.json(&format!("{command} {record}"))["reports"].is_null());
    }
    let told = lab.text_with(1, &format!("stbread diagnose --check {record}"));
    assert!(told.contains("0x5b000101"), "{told}");
    lab.text(&format!(
        "stbread view {record} --html page; stbread export {record} --format parquet -o out"
    ));
}

#[test]
fn the_copy_that_knows_the_end_of_a_sleep_is_kept() {
    let lab = Lab::new();
    lab.add("whole", [Unit::new(1, "1.04").hanging()]);
    lab.text(
        "mkdir lab; tar -xf whole/*; sed -i '$d' unit/kernel_log/kmsg
        stbread collect unit -o lab/a.stb.tar.zst; cp whole/* lab/b.stb.tar.zst",
    );
    assert_eq!(
        lab.query("lab/a.stb.tar.zst", "SELECT outcome FROM cycles"),
        "incomplete\n"
    );
    assert_eq!(
        lab.query("lab", "SELECT report, outcome FROM cycles"),
        "b.stb.tar.zst,never_resumed\n"
    );
}

#[test]
fn a_damaged_report_is_named_and_counted_and_stops_nothing() {
    let lab = Lab::new();
    lab.add_bios("lab", "1.04", 3, 0);
    lab.text("truncate -s 60 lab/001.stb.tar.zst; : >lab/empty.stb.tar.zst");
    for inputs in ["lab", "lab/*"] {
        let json = lab.json(&format!("diagnose {inputs}"));
        assert_eq!(
            (&json["damaged"], json["cycles"].as_array().unwrap().len()),
            (&json!(2), 2)
        );
        assert!(json["unread"][0]
            .as_str()
            .unwrap()
            .ends_with("001.stb.tar.zst"));
    }
    assert!(lab
        .text("stbread diagnose lab")
        .contains("2 files could not be read"));
    assert_eq!(lab.query("lab", "SELECT count(*) FROM reports"), "2\n");
    lab.text_with(2, "stbread diagnose lab --check");
    lab.text_with(2, "stbread diagnose lab/* missing.stb.tar.zst");
}

#[test]
fn a_stores_pruned_sleeps_still_count() {
    let lab = Lab::new();
    lab.text(r#"cp -r "$SAMPLES/rig-store" store"#);
    let outcomes = || {
        lab.query(
            "store",
            "SELECT outcome, bios FROM cycles JOIN reports USING (report)",
        )
    };
    let before = outcomes();
    lab.text("cp -r store whole; rm store/records/00000[123].stb.tar.zst");
    let sql = "SELECT count(*), min(report) FROM cycles";
    assert_eq!(
        lab.query("store whole", sql),
        "8,store/records/000004.stb.tar.zst\n"
    );
    assert_eq!(outcomes(), before);
    lab.text("stbread export store --format parquet -o tables");
}

#[test]
fn a_bundle_and_another_machines_log_are_two_reports() {
    let lab = Lab::new();
    lab.add("lab", [Unit::new(1, "1.04")]);
    fs::write(
        lab.path("lab/other.log"),
        "PM: suspend entry (deep)\nPM: suspend exit\n",
    )
    .unwrap();
    assert_eq!(
        lab.json("diagnose lab")["reports"],
        json!(["001.stb.tar.zst", "other.log"])
    );
}

#[test]
fn doctor_groups_many_machines_by_check() {
    let lab = Lab::new();
    lab.add_bios("lab", "1.04", 2, 0);
    lab.text("cp $SAMPLES/made-up/drain.log lab");
    let checks = &lab.json("doctor lab")["checks"];
    let own = &lab.json("doctor lab/drain.log")["checks"][0];
    assert_eq!(
        [&checks[0]["report"], &checks[0]["id"]],
        [&json!("drain.log"), &own["id"]]
    );
    assert!(lab
        .text_with(1, "stbread doctor lab --check")
        .starts_with("3 reports: 1 with a failed"));
}

#[test]
fn sql_joins_the_tables_of_many_reports() {
    let lab = mixed();
    let hung = "SELECT bios, count(*) FROM findings JOIN reports USING (report)
        WHERE rule = 'never-resumed' AND product = 'Book' GROUP BY bios";
    assert_eq!(lab.query("lab", hung), "1.04,1\n");
    let events = "SELECT count(*), sum(e.id), sum(t.count) FROM events e
        JOIN tracks t ON t.report = e.report AND t.id = e.track_id";
    let of_one = format!("{events} WHERE e.report = 'b/hang'");
    assert_eq!(lab.query("lab", &of_one), lab.query("lab/b/hang", events));
    let places = "SELECT position, time_us FROM cycles";
    let with_events = format!("{places} WHERE EXISTS (SELECT 1 FROM events)");
    assert_eq!(lab.query("lab", places), lab.query("lab", &with_events));
}

#[test]
fn a_query_on_cycles_holds_no_lines() {
    let lab = Lab::new();
    let chatter = format!("[    1.000000] wlan0: {}\n", "associated ".repeat(90)).repeat(5000);
    fs::write(lab.path("log"), chatter + &Unit::new(1, "1.04").log()).unwrap();
    assert_eq!(
        lab.query("log --max-size 1M", "SELECT outcome FROM cycles"),
        "resumed\n"
    );
    lab.text_with(
        2,
        "stbread query log --max-size 1M 'SELECT count(*) FROM events'",
    );
}

#[test]
fn a_digest_of_version_1_opens() {
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/digest-1");
    let lab = Lab::new();
    let sql =
        "SELECT count(*), count(DISTINCT sleep), sum(outcome = 'never_resumed'), count(resume_us),
        count(DISTINCT report), max(tags ->> 'unit') FROM cycles JOIN reports USING (report)";
    assert_eq!(lab.query(fixture, sql), "19,19,2,15,10,7\n");
    assert_eq!(
        lab.json(&format!("latency --compare {fixture} {fixture}"))["steps"],
        json!([])
    );
    lab.text(&format!("head -c 300 {fixture} >cut"));
    assert!(lab
        .text_with(2, "stbread diagnose cut 2>&1")
        .contains("this digest is damaged"));
}

#[test]
fn a_digest_with_personal_details_is_not_passed_off_as_redacted() {
    let lab = Lab::new();
    lab.add_bios("lab", "1.04", 2, 1);
    lab.text("stbread export lab --format digest --no-redact -o digest");
    assert!(lab
        .text_with(2, "stbread diagnose digest --format markdown 2>&1")
        .contains("cannot be redacted"));
}
