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
    let export = |name| {
        lab.text(&format!(
            "stbread export lab/{name}.* --format parquet -o out 2>&1"
        ))
    };
    assert!(["a", "b"]
        .map(export)
        .iter()
        .all(|it| it.contains("with 1 cycle")));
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
