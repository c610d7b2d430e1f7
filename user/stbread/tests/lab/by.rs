// SPDX-License-Identifier: MIT OR Apache-2.0

//! `diagnose --by`, tags and JUnit.

use std::fs;

use serde_json::json;

use crate::units::{column, Lab, Unit};

#[test]
fn the_bios_that_broke_it_is_named() {
    let lab = Lab::new();
    lab.add_bios("lab/new", "1.10", 60, 16)
        .add_bios("lab/old", "1.9", 60, 1);
    insta::assert_snapshot!(lab.text("stbread diagnose lab --by BIOS"));
    let by = &lab.json("diagnose lab --by bios")["by"];
    let fields = ["value", "cycles", "failed"].map(|it| column(by, it));
    assert_eq!(
        fields,
        [json!(["1.9", "1.10"]), json!([60, 60]), json!([1, 16])]
    );
    assert!(lab
        .text("stbread diagnose lab")
        .contains("BIOS 1.10 fails more often"));
    assert!(lab
        .text("stbread diagnose lab --by model")
        .starts_with("The only model is Book"));
    assert!(lab
        .text("stbread diagnose lab --by bios --format csv")
        .contains("\n1.10,60,16,0.26"));
    assert!(lab
        .text_with(2, "stbread diagnose lab --by bois 2>&1")
        .contains("no such field or tag"));
}

#[test]
fn a_digest_tells_of_copies_and_damaged_files_as_its_folder_does() {
    let lab = Lab::new();
    lab.add_bios("lab", "1.04", 3, 1);
    lab.text("cp lab/000* lab/copy.stb.tar.zst; truncate -s 60 lab/002*");
    lab.text("stbread export lab --format digest --no-redact -o digest");
    let text = |input| lab.text(&format!("stbread diagnose {input} --by bios 2>&1"));
    assert!(text("lab").contains("left out: 1 cycle") && text("lab").contains("002.stb"));
    assert_eq!(text("digest"), text("lab"));
}

#[test]
fn a_few_broken_machines_are_a_doubt_and_most_machines_a_difference() {
    let lab = Lab::new();
    let unit = |number, bios, good_sleeps, hangs| Unit {
        good_sleeps,
        hangs,
        ..Unit::new(number, bios)
    };
    // Each soak stops at its first failure.
    lab.add("soak/old", (0..6).map(|it| unit(it, "1", 100, false)));
    lab.add("soak/new", (0..5).map(|it| unit(it, "2", it, true)));
    lab.add("soak/new", [unit(5, "2", 100, false)]);
    assert!(lab
        .text("stbread diagnose soak --by bios")
        .starts_with("BIOS 2 fails more often"));

    lab.add("few/old", (0..6).map(|it| unit(it, "1", 20, false)));
    lab.add("few/new", (0..5).map(|it| unit(it, "2", 20, false)));
    fs::write(
        lab.path("few/new/log"),
        unit(9, "2", 0, true).log().repeat(20),
    )
    .unwrap();
    assert!(lab
        .text("stbread diagnose few --by bios")
        .starts_with("Too few machines to tell"));
    lab.text_with(1, "stbread latency --check --compare few/old few/new");
}

#[test]
fn logs_of_other_versions_are_never_one_machines() {
    let lab = Lab::new();
    fs::write(lab.path("a"), Unit::new(1, "1.04").log()).unwrap();
    fs::write(lab.path("b"), Unit::new(2, "1.05").hanging().log()).unwrap();
    let sql = "SELECT bios, outcome FROM cycles JOIN reports USING (report)";
    assert_eq!(lab.query("a b", sql), "1.04,resumed\n1.05,never_resumed\n");
}

#[test]
fn tags_outlive_redaction_and_hide_nothing_that_a_log_says() {
    let lab = Lab::new();
    fs::write(lab.path("log"), Unit::new(1, "1.04").log()).unwrap();
    lab.text(
        "mkdir lab; stbread collect log --tag unit=3c:a6:2f:01:02:03 --tag build=7 -o lab/a.stb.tar.zst
        stbread collect lab/a.stb.tar.zst --tag unit=b -o lab/b.stb.tar.zst",
    );
    let values = |field| {
        column(
            &lab.json(&format!("diagnose lab --by {field}"))["by"],
            "value",
        )
    };
    assert_eq!(values("unit"), json!(["3c:a6:2f:01:02:03", "b"]));
    assert_eq!(
        [values("tag:build"), values("bios")],
        [json!(["7"]), json!(["1.04"])]
    );
    lab.add("again", [Unit::new(1, "1.04")]);
    lab.text("stbread collect again --tag unit=7 -o again/tagged.stb.tar.zst");
    assert_eq!(
        column(&lab.json("diagnose again --by unit")["by"], "value"),
        json!(["7"])
    );
    for tag in ["unit", "=7", "unit=", "'a b=7'"] {
        lab.text_with(2, &format!("stbread collect log --tag {tag} -o c"));
    }
}

#[test]
fn a_journal_that_spans_an_update_counts_each_sleep_under_its_own_version() {
    let lab = Lab::new();
    let boots = [Unit::new(1, "1.04").hanging(), Unit::new(1, "1.05")];
    fs::write(lab.path("journal"), boots.map(|it| it.log()).concat()).unwrap();
    let by = &lab.json("diagnose journal --by bios")["by"];
    assert_eq!(
        [column(by, "value"), column(by, "failed")],
        [json!(["1.04", "1.05"]), json!([1, 0])]
    );
}

#[test]
fn junit_has_a_test_for_each_sleep_and_keeps_names_as_text() {
    let lab = Lab::new();
    lab.add_bios("lab/<a&\u{1b}>", "1.04", 2, 1);
    lab.text("echo 'Dear all, it hangs.' >lab/letter");
    let xml = lab.text_with(1, "stbread diagnose lab --format junit --check");
    assert!(
        xml.contains(r#"<testsuites name="stbread" tests="3""#)
            && xml.contains(r#"failures="1" errors="1""#),
        "{xml}"
    );
    assert!(
        xml.contains(r#"<testsuite name="&lt;a&amp;\u{1b}&gt;/000.stb.tar.zst""#),
        "{xml}"
    );
}

#[test]
fn a_report_without_a_sleep_is_in_no_group_of_the_viewer() {
    let lab = Lab::new();
    lab.add_bios("lab", "1.04", 2, 1);
    let overview = lab.text(
        r#"echo '[    0.000000] Linux version 7.3.0 (a@b) #1' >lab/awake.log
        printf '[    9.000000] PM: suspend entry (s2idle)\n[   19.000000] PM: suspend exit\n' >lab/slept.log
        stbread view lab --html - | grep -o '"overview":"[^"]*' | cut -d'"' -f4 | base64 -d | gunzip"#,
    );
    let overview: serde_json::Value = serde_json::from_str(&overview).unwrap();
    assert_eq!(overview["sleeps"].as_array().unwrap().len(), 4);
    let groups = overview["rates"][0]["groups"].as_array().unwrap();
    let unknown = groups.iter().find(|it| it["value"] == "(unknown)").unwrap();
    assert_eq!(unknown["sleeps"].as_array().unwrap().len(), 1);
}
