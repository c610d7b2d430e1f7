// SPDX-License-Identifier: MIT OR Apache-2.0

//! `export --format parquet`. `make release-check` reads the result with DuckDB and pandas too.

use std::fs::{self, File};

use parquet::file::{reader::FileReader, serialized_reader::SerializedFileReader};

use crate::units::{Lab, Unit};

/// Each row of a table, as its columns' names and values, in no order.
fn rows(lab: &Lab, table: &str) -> Vec<Vec<(String, String)>> {
    let mut rows = Vec::new();
    for file in fs::read_dir(lab.path(table)).unwrap() {
        let reader = SerializedFileReader::new(File::open(file.unwrap().path()).unwrap()).unwrap();
        for row in reader.get_row_iter(None).unwrap() {
            let cells = row.unwrap().into_columns().into_iter();
            rows.push(
                cells
                    .map(|(name, value)| (name, value.to_string()))
                    .collect(),
            );
        }
    }
    rows.sort();
    rows
}

#[test]
fn the_tables_are_those_of_query() {
    let lab = Lab::new();
    lab.add_bios("lab", "1.04", 3, 1);
    lab.text(r#"cp "$SAMPLES"/rig-record/*.zst lab; stbread export lab --format parquet --no-redact -o out"#);
    for table in [
        "events", "samples", "tracks", "cycles", "findings", "reports",
    ] {
        let rows = rows(&lab, &format!("out/{table}"));
        let queried = lab.json(&format!("query lab 'SELECT * FROM {table}'"));
        assert_eq!(
            queried["rows"].as_array().unwrap().len(),
            rows.len(),
            "{table}"
        );
        let names = Vec::from_iter(rows[0].iter().map(|(name, _)| name.as_str()));
        assert_eq!(queried["columns"], serde_json::json!(names), "{table}");
    }
    let resumes = rows(&lab, "out/cycles").concat();
    assert!(
        resumes.contains(&("resume_us".into(), "537000.0".into())),
        "{resumes:?}"
    );
}

#[test]
fn shards_are_one_data_set_and_nothing_is_added_twice() {
    let lab = Lab::new();
    lab.add_bios("lab/x", "1.04", 3, 1)
        .add_bios("lab/y", "1.05", 3, 0);
    lab.text(
        "parquet() { stbread export $1 --format parquet -o $2; }
        parquet lab whole; parquet lab/x shards; parquet lab/y other; cp -r other/* shards
        cp -r lab moved; mv moved/x/000.stb.tar.zst moved/renamed.stb.tar.zst
        find whole -type f | sort >before; parquet moved whole; find whole -type f | sort | cmp - before",
    );
    for table in ["cycles", "events", "findings"] {
        assert_eq!(
            rows(&lab, &format!("shards/{table}")),
            rows(&lab, &format!("whole/{table}")),
            "{table}"
        );
    }

    lab.add(
        "later",
        [Unit {
            good_sleeps: 3,
            ..Unit::new(1, "1.05")
        }],
    );
    lab.text("stbread export later --format parquet -o whole");
    assert_eq!(
        [
            rows(&lab, "whole/reports").len(),
            rows(&lab, "whole/cycles").len()
        ],
        [7, 6 + 2]
    );
}

#[test]
fn a_sleep_has_one_row_whichever_export_brings_its_end() {
    let lab = Lab::new();
    let unit = Unit {
        hangs: true,
        ..Unit::new(1, "1.04")
    };
    lab.add("whole", [unit]);
    lab.text(
        "mkdir lab; tar -xf whole/*; sed -i '$d' unit/kernel_log/kmsg
        stbread collect unit -o lab/a.stb.tar.zst; cp whole/* lab/b.stb.tar.zst
        parquet() { stbread export $1 --format parquet -o $2; }
        parquet lab once; parquet lab/a.* twice; parquet lab/b.* twice; parquet lab/a.* twice",
    );
    assert_eq!(rows(&lab, "once/cycles").len(), 2);
    for table in ["cycles", "findings"] {
        let [once, twice] = ["once", "twice"].map(|it| rows(&lab, &format!("{it}/{table}")));
        assert_eq!(once, twice, "{table}");
    }
}

#[test]
fn a_crash_that_only_one_copy_of_a_sleep_has_is_kept_once() {
    let lab = Lab::new();
    let unit = Unit {
        hangs: true,
        ..Unit::new(1, "1.04")
    };
    lab.add("whole", [unit]);
    lab.text(
        "mkdir lab; tar -xf whole/*; sed -i '$s/.*/BUG: kernel NULL pointer dereference/' unit/kernel_log/kmsg
        stbread collect unit -o lab/a.stb.tar.zst; cp whole/* lab/b.stb.tar.zst
        parquet() { stbread export $1 --format parquet -o $2; }
        parquet lab once; parquet lab/a.* ab; parquet lab/b.* ab; parquet lab/b.* ba; parquet lab/a.* ba",
    );
    let sql = "SELECT count(*) FROM findings WHERE rule = 'crash'";
    assert_eq!(lab.query("lab", sql), "1\n");
    for folder in ["once", "ab", "ba"] {
        let findings = rows(&lab, &format!("{folder}/findings")).concat();
        let crashes = findings
            .iter()
            .filter(|it| it.0 == "rule" && it.1 == "\"crash\"");
        assert_eq!(crashes.count(), 1, "{folder}");
        assert_eq!(rows(&lab, &format!("{folder}/cycles")).len(), 2, "{folder}");
    }
}

#[test]
fn two_machines_that_print_the_same_few_lines_both_count() {
    let lab = Lab::new();
    for name in ["lab/a/log", "lab/b/log", "lab/c/log"] {
        fs::write(
            lab.path(name),
            "PM: suspend entry (deep)\nPM: suspend exit\n",
        )
        .unwrap();
    }
    lab.text("for _ in 1 2; do stbread export lab --format parquet -o out; done");
    assert_eq!(lab.query("lab", "SELECT count(*) FROM cycles"), "3\n");
    assert_eq!(rows(&lab, "out/cycles").len(), 3);
}

#[test]
fn a_data_set_of_version_1_is_added_to() {
    let (lab, fixture) = (
        Lab::new(),
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/tables-1"),
    );
    lab.text(&format!("cp -r {fixture} out"));
    assert_eq!(rows(&lab, "out/cycles").len(), 1);
    lab.text(
        "stbread export $SAMPLES/rig-store/records/00000[34].stb.tar.zst --format parquet -o out",
    );
    assert_eq!(rows(&lab, "out/cycles").len(), 2);
}

#[test]
fn ids_never_change() {
    let sql = "SELECT report_id, sleep FROM reports JOIN cycles USING (report) LIMIT 1";
    let lab = Lab::new();
    let ids = ["rig-store/records/000003.stb.tar.zst", "rig-hang"]
        .map(|it| lab.query(&format!("$SAMPLES/{it}"), sql));
    let expected = [
        "c45fae6b90fa49f8732b23d4384f53bb,3792ae682d28f7b51db7c4bc999ffca2\n",
        "86965136c2ab74496e00313745e3f2f6,84b671acc75225c91c96677085116be5\n",
    ];
    assert_eq!(ids, expected);
}

#[test]
fn an_export_that_was_killed_between_two_tables_is_finished() {
    let lab = Lab::new();
    lab.add_bios("lab", "1.04", 2, 1);
    lab.text(
        "stbread export lab --format parquet -o out
        printf %s $(basename out/reports/* .parquet) >out/.pending; rm out/reports/* out/findings/*",
    );
    lab.add("lab", [Unit::new(5, "1.04")]);
    lab.text("stbread export lab --format parquet -o out; test ! -e out/.pending");
    assert_eq!(
        [
            rows(&lab, "out/reports").len(),
            rows(&lab, "out/cycles").len()
        ],
        [3, 3]
    );
}

#[test]
fn a_full_disk_leaves_no_file() {
    let lab = Lab::new();
    lab.add_bios("lab", "1.04", 2, 1);
    assert!(!lab
        .run("ulimit -f 1; stbread export lab --format parquet -o out")
        .status
        .success());
    assert_eq!(lab.text("find out -type f"), "");
}

#[test]
fn personal_details_reach_no_table() {
    let lab = Lab::new();
    let log = "Dec 24 08:55:55 walnut sudo[7]: alex : COMMAND=/usr/bin/login hunter2
Dec 24 08:55:56 walnut kernel: wlan0: associate with 3c:a6:2f:01:02:03
Dec 24 08:55:57 walnut kernel: PM: suspend entry (s2idle)
Dec 24 08:55:59 walnut kernel: PM: suspend exit\n";
    fs::write(lab.path("lab/Alex Doe/walnut.log"), log).unwrap();
    fs::write(lab.path("lab/Alex Doe/other.log"), log.replace("24", "25")).unwrap();
    lab.text(
        "stbread export lab --format parquet -o out; stbread export lab --format digest -o digest",
    );
    let tables = ["events", "tracks", "cycles", "findings", "reports"]
        .map(|it| rows(&lab, &format!("out/{it}")));
    let digest = lab.text("tail -c +13 digest | zstd -dc");
    let all = format!("{tables:?}{digest}").to_lowercase();
    for secret in ["walnut", "alex", "hunter2", "3c:a6"] {
        assert!(!all.contains(secret), "{secret}: {all}");
    }
    assert!(lab
        .text_with(
            2,
            "stbread export lab --format parquet --no-redact -o out 2>&1"
        )
        .contains("without --no-redact"));
}
