// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread query`, from files to its output.

use std::{path::Path, process::Command};

use serde_json::{json, Value};
use tempfile::TempDir;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const MANUAL: &str = include_str!("../../../Documentation/reference/query.md");
const HANG: &str = "samples/rig-hang";
const RECORDING: &str = "samples/rig-record/recording.stb.tar.zst";

/// The exit status, standard output and standard error.
fn run_in(folder: &Path, args: &[&str]) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stbread"));
    command.args(args).current_dir(folder).env_clear();
    let output = command.env("SQLITE_TMPDIR", folder).output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    (output.status.code().unwrap(), out, errors)
}

fn output(args: &[&str]) -> String {
    let (status, out, errors) = run_in(Path::new(ROOT), args);
    assert_eq!(status, 0, "{args:?}: {errors}");
    out
}

fn json(args: &[&str]) -> Value {
    serde_json::from_str(&output(&[args, &["--format", "json"]].concat())).unwrap()
}

/// What standard error says of a query that must fail, print nothing and leave no file.
fn refusal(sql: &str, flags: &[&str]) -> String {
    let (folder, input) = (TempDir::new().unwrap(), format!("{ROOT}/{HANG}"));
    let (status, out, errors) = run_in(folder.path(), &[&["query", &input, sql], flags].concat());
    assert_eq!((status, &*out), (2, ""), "{sql}: {errors}");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0, "{sql}");
    errors
}

#[test]
fn the_manuals_examples_print_what_it_shows() {
    let blocks = MANUAL.split("```console\n$ stbread query ").skip(1);
    let examples: Vec<_> = blocks.map(|it| it.split_once("```").unwrap().0).collect();
    assert!(examples.len() >= 5);
    for example in examples {
        let (flags, rest) = example.split_once(" \"").unwrap();
        let (sql, shown) = rest.split_once("\"\n").unwrap();
        let args = ["query"].into_iter().chain(flags.split(' ')).chain([sql]);
        assert_eq!(output(&args.collect::<Vec<_>>()), shown, "{sql}");
    }
}

#[test]
fn entries_and_cycles_are_those_of_the_other_commands() {
    let pick = |rows: &Value, keys: &[&str]| -> Vec<Vec<Value>> {
        let cells = |row: &Value| keys.iter().map(|&key| row[key].clone()).collect();
        rows.as_array().unwrap().iter().map(cells).collect()
    };
    let sql = "SELECT entry AS 'index', * FROM events WHERE entry IS NOT NULL ORDER BY entry";
    let keys = ["index", "ticks", "time_us", "code", "source"];
    let ours = pick(&json(&["query", HANG, sql])["rows"], &keys);
    assert_eq!(ours, pick(&json(&["--decode", HANG])["entries"], &keys));

    let inputs = [HANG, "user/stb/tests/kernel/s2idle.log"];
    let ours = json(&["query", inputs[0], inputs[1], "SELECT * FROM cycles"]);
    let keys = ["id", "outcome", "culprit", "wake"];
    let theirs = json(&["diagnose", inputs[0], inputs[1]]);
    assert_eq!(pick(&ours["rows"], &keys), pick(&theirs["cycles"], &keys));
    assert_eq!(ours["rows"].as_array().unwrap().len(), 11);
}

/// Reading a column of `events` in the plain way has everything built.
#[test]
fn what_a_statement_reads_is_built_however_it_is_named() {
    for from in [
        "EVENTS",
        "reports JOIN events USING (report)",
        "cycles a JOIN cycles b USING (position)",
    ] {
        let count = |more: &str| {
            let sql = format!("SELECT count(*) AS n {more} FROM {from}");
            json(&["query", HANG, &sql])["rows"][0]["n"].clone()
        };
        assert_eq!(count(""), count(", (SELECT max(id) FROM events)"), "{from}");
        assert_ne!(count(""), 0, "{from}");
    }
}

/// A copy of each table, which SQLite searches by itself, gives the same rows.
#[test]
fn narrowed_searches_find_what_a_full_one_does() {
    let at = "(SELECT position FROM cycles)";
    let queries = [
        "SELECT id FROM e WHERE id = 7 OR id > 570 OR id BETWEEN -5 AND 1 ORDER BY id".into(),
        "SELECT id FROM e WHERE id < 2.5 AND id >= '1' ORDER BY id".into(),
        "SELECT id FROM e WHERE id < -1 OR id = NULL OR id > 9223372036854775807".into(),
        "SELECT id FROM e WHERE track_id IN (2, '3', 4.0, NULL, 'x') ORDER BY id DESC".into(),
        "SELECT id FROM e WHERE category IN ('log', 'marker') ORDER BY position, id".into(),
        "SELECT id FROM e WHERE category = 'LOG' COLLATE NOCASE ORDER BY id".into(),
        "SELECT id FROM e WHERE cycle IN (1, 2) AND tone IN ('plain', 'good') ORDER BY position, id".into(),
        "SELECT id FROM e ORDER BY position DESC, id DESC LIMIT 90 OFFSET 400".into(),
        format!("SELECT id FROM e WHERE position > {at} AND position <= {at} + 9000000 ORDER BY id"),
        format!("SELECT id FROM e WHERE position = {at} ORDER BY id"),
        "SELECT a.id * 1000 + b.id AS id FROM e a JOIN e b ON a.name = b.name AND a.cycle = b.cycle
            AND a.category = b.category ORDER BY 1".into(),
        "SELECT (SELECT max(b.id) FROM e b WHERE b.line = a.line + 1) AS id FROM e a ORDER BY a.id".into(),
        "SELECT count(*) AS id FROM e GROUP BY position ORDER BY position".into(),
        "SELECT id FROM s WHERE name = 'busy' AND position >= 1000000000 ORDER BY position DESC".into(),
    ];
    let all = |how: &str| {
        let list = |sql: &String| format!("(SELECT json_group_array(id) FROM ({sql}))");
        let lists: Vec<_> = queries.iter().map(list).collect();
        let sql = format!(
            "WITH e AS {how} (SELECT * FROM events), s AS {how} (SELECT * FROM samples) VALUES ({})",
            lists.join("), (")
        );
        output(&[
            "query",
            RECORDING,
            &sql,
            "--format",
            "csv",
            "--timeout",
            "300",
        ])
    };
    let (narrowed, full) = (all("NOT MATERIALIZED"), all("MATERIALIZED"));
    for ((narrowed, full), sql) in narrowed.lines().zip(full.lines()).skip(1).zip(&queries) {
        assert_eq!(narrowed, full, "{sql}");
    }
    assert_eq!(narrowed.lines().filter(|&line| line == "[]").count(), 1);
}

#[test]
fn every_kind_of_value_survives_each_format() {
    let sql = "SELECT 9223372036854775807 AS n, -1.5 AS n, NULL AS 'n:2', x'00ff' AS '=b',
        '=1+1' AS t, 'a,\"' || char(10, 27) AS u, 1e999 AS v, CAST(x'ff' AS TEXT) AS w";
    assert_eq!(
        json(&["query", HANG, sql]),
        json!({
            "schema": 1,
            "columns": ["n", "n:3", "n:2", "=b", "t", "u", "v", "w"],
            "rows": [{
                "n": i64::MAX, "n:3": -1.5, "n:2": null, "=b": "x'00ff'",
                "t": "=1+1", "u": "a,\"\n\x1b", "v": "inf", "w": "\u{fffd}",
            }],
        })
    );
    assert_eq!(
        output(&["query", HANG, sql, "--format", "csv"]),
        "n,n,n:2,'=b,t,u,v,w\n\
         9223372036854775807,-1.5,,x'00ff','=1+1,\"a,\"\"\\n\\u{1b}\",inf,\u{fffd}\n"
    );
    assert_eq!(
        output(&["query", HANG, sql]),
        "                  n     n  n:2   =b       t     u            v    w\n\
         9223372036854775807  -1.5  NULL  x'00ff'  =1+1  a,\"\\n\\u{1b}  inf  \u{fffd}\n"
    );
}

#[test]
fn no_rows_still_have_their_columns_and_many_rows_stream() {
    let none = "SELECT id FROM samples";
    assert_eq!(
        json(&["query", HANG, none]),
        json!({"schema": 1, "columns": ["id"], "rows": []})
    );
    assert_eq!(output(&["query", HANG, none]), "id\n");
    let many = "SELECT a.id, b.name FROM events a, events b";
    let count = json(&["query", HANG, "SELECT count(*) AS n FROM events"])["rows"][0]["n"].clone();
    let lines = output(&["query", HANG, many, "--timeout", "300"])
        .lines()
        .count();
    assert_eq!(lines as u64, 1 + count.as_u64().unwrap().pow(2));
}

#[test]
fn parameters_are_values_and_never_sql() {
    let args = ["query", HANG, "SELECT ? AS a, ? AS b, ? AS c;"];
    let values = [
        "--param",
        "-7",
        "--param",
        "0.5",
        "--param",
        "'; DROP TABLE x",
    ];
    let rows = &json(&[&args[..], &values].concat())["rows"];
    assert_eq!(*rows, json!([{"a": -7, "b": 0.5, "c": "'; DROP TABLE x"}]));
}

#[test]
fn nothing_can_be_changed_and_no_file_touched() {
    for sql in [
        "DELETE FROM events",
        "WITH x AS (SELECT 1) INSERT INTO cycles (id) SELECT * FROM x RETURNING id",
        "DROP TABLE tracks",
        "CREATE TEMP TABLE t AS SELECT 1",
        "ATTACH 'attached.db' AS other",
        "VACUUM INTO 'copy.db'",
        "PRAGMA temp_store = FILE",
        "PRAGMA hard_heap_limit = 0",
        "SELECT * FROM pragma_database_list",
        "SELECT load_extension('./missing')",
        "BEGIN",
    ] {
        let errors = refusal(sql, &[]);
        assert!(errors.contains("SQL is read-only"), "{sql}: {errors}");
    }
}

#[test]
fn time_and_memory_have_limits() {
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";
    // The second never leaves one function, where SQLite itself cannot be stopped.
    let slow = "SELECT instr(printf('%.*c', 40000000, 'a'), printf('%.*cb', 20000000, 'a'))";
    for sql in [&format!("{endless} SELECT count(*) FROM n"), slow] {
        let errors = refusal(sql, &["--timeout", "300ms"]);
        assert!(
            errors.contains("time limit of 300ms; --timeout"),
            "{errors}"
        );
    }
    let sorted = format!("{endless} SELECT zeroblob(9000) || i FROM n ORDER BY -i");
    for sql in [&sorted, "SELECT randomblob(900000000)"] {
        let errors = refusal(sql, &["--max-memory", "16M", "--timeout", "300"]);
        assert!(
            errors.contains("memory limit of 16.0 MiB; --max-memory"),
            "{errors}"
        );
    }
}

#[test]
fn mistakes_are_named() {
    for (sql, cause) in [
        ("SELEC 1", "near \"SELEC\": syntax error"),
        ("SELECT \"nmae\" FROM events", "no such column: \"nmae\""),
        ("SELECT * FROM slices", "--schema lists"),
        ("SELECT 1; SELECT 2", "only one statement"),
        ("SELECT ?", "has 1 parameter"),
        (" /* nothing */ ", "no SELECT"),
        (".", ". is an input; the SQL must follow"),
    ] {
        let errors = refusal(sql, &[]);
        assert!(errors.contains(cause), "{sql}: {errors}");
    }
}

#[test]
fn the_schema_is_listed_by_the_flag_by_sql_and_in_the_manual() {
    let sql = "SELECT t.name AS 'table', c.name AS 'column', c.type
        FROM sqlite_schema t, pragma_table_info(t.name) c";
    let mut listed = json(&["query", "--schema"]);
    for row in listed["rows"].as_array_mut().unwrap() {
        row.as_object_mut().unwrap().remove("meaning").unwrap();
        let column = row["column"].as_str().unwrap();
        assert!(MANUAL.contains(&format!("`{column}`")), "{column}");
    }
    assert_eq!(json(&["query", HANG, sql])["rows"], listed["rows"]);
}
