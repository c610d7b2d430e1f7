// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread explain`, and users' tables on the command line and in the configuration folder.

use std::{fs, process::Command};

use serde_json::{json, Value};
use tempfile::TempDir;

/// A home folder, which is also the working folder.
struct Home(TempDir);

impl Home {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let home = TempDir::new().unwrap();
        for (name, bytes) in files {
            let file = home.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, bytes).unwrap();
        }
        Self(home)
    }

    fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_stbread"));
        command
            .args(args.split(' '))
            .current_dir(&self.0)
            .env_clear()
            .env("HOME", self.0.path());
        command
    }

    fn run(&self, args: &str) -> (i32, String, String) {
        let output = self.command(args).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (
            output.status.code().unwrap(),
            text(output.stdout),
            text(output.stderr),
        )
    }

    fn json(&self, args: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{args} --format json")).1).unwrap()
    }
}

fn column(list: &Value, key: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[key].clone())
        .collect()
}

#[test]
fn text_shows_each_kind_of_answer() {
    let (status, out, _) =
        Home::with(&[]).run("explain c6c0002a 0xEA00E10B ED80000F EA00E021 3E05 13 12345678");
    assert_eq!(status, 0);
    insta::assert_snapshot!(out);
}

#[test]
fn soc_picks_a_generation() {
    let home = Home::with(&[]);
    for (flag, name, meanings) in [
        ("", json!(null), 4),
        (" --soc Picasso", json!("ABL 6 ends"), 1),
        (
            " --soc cezanne",
            json!("the saved APOB fails authentication"),
            1,
        ),
    ] {
        let code = &home.json(&format!("explain EA00E10B{flag}"))["codes"][0];
        assert_eq!(
            (&code["name"], code["meanings"].as_array().unwrap().len()),
            (&name, meanings)
        );
    }
    let (_, out, _) = home.run("explain EA00E10B --soc strix");
    assert!(out.starts_with("0xea00e10b  unknown on strix"), "{out}");
}

#[test]
fn bad_input_stops_with_its_cause() {
    let home = Home::with(&[("bad.h", b"\n#define A (B + 1)"), ("empty/notes.txt", b"")]);
    for (args, cause) in [
        ("explain banana", "`banana` is not a hexadecimal code"),
        ("explain 123456789", "does not fit in 32 bits"),
        (
            "explain 1 --soc zen",
            "unknown SoC generation `zen`; use one of picasso",
        ),
        (
            "explain 1 --codes bad.h",
            "bad.h:2: cannot work out `A`: `B` is not defined",
        ),
        ("explain 1 --codes missing.csv", "missing.csv: No such file"),
        (
            "explain 1 --codes empty",
            "empty: holds no .toml, .csv or .h file",
        ),
        ("explain 1 --codes /dev/zero", "16 MiB at most"),
    ] {
        let (status, out, error) = home.run(args);
        assert!(
            status == 2 && out.is_empty() && error.contains(cause),
            "{args}: {error}"
        );
    }
}

#[test]
fn a_header_that_is_read_in_part_says_so() {
    let home = Home::with(&[(
        "a.h",
        b"#include <b.h>\n#define A (B + 1)\n#define C 0x5A000001",
    )]);
    let (_, out, warning) = home.run("explain 5A000001 --codes a.h");
    assert!(out.starts_with("0x5a000001  C\n"), "{out}");
    assert!(
        warning.contains("a.h:2: ") && warning.contains("leaves out 1 "),
        "{warning}"
    );
}

#[test]
fn tables_override_in_order() {
    let home = Home::with(&[
        (".config/stbread/codes/a.toml", b"0xC6000001 = 'a'"),
        (".config/stbread/codes/b.csv", b"0xC6000001,b"),
        (".config/stbread/codes/broken.toml", b"\n="),
        (".config/stbread/codes/b.csv~", b"0xC6000001,backup"),
        ("xdg/stbread/codes/x.csv", b"0xC6000001,from xdg"),
        ("c.h", b"#define c 0xC6000001"),
        ("d.csv", b"0xC6000001,d"),
    ]);
    let meanings = &home.json("explain C6000001 --codes c.h --codes d.csv")["codes"][0]["meanings"];
    assert_eq!(
        column(meanings, "name"),
        json!(["d", "c", "b", "a", "s2idle prepare"])
    );
    assert_eq!(
        (&meanings[0]["status"], &meanings[1]["status"]),
        (&json!("applies"), &json!("overridden"))
    );

    let (status, _, warning) = home.run("explain C6000001");
    assert!(
        status == 0 && warning.contains("broken.toml:2: "),
        "{warning}"
    );

    let mut with_xdg = home.command("explain C6000001");
    let output = with_xdg
        .env("XDG_CONFIG_HOME", home.0.path().join("xdg"))
        .output()
        .unwrap();
    assert!(output.stdout.starts_with(b"0xc6000001  from xdg\n"));
}

#[test]
fn csv_holds_no_formula_and_no_control_character() {
    let home = Home::with(&[("a.csv", b"0x5A000001,\"=1+1\x1B[2J\",\"a, b\"")]);
    let (_, out, _) = home.run("explain 5A000001 5A000002 --codes a.csv --format csv");
    assert_eq!(
        out.lines().skip(1).collect::<Vec<_>>(),
        [
            "0x5a000001,applies,0x5a000001,,'=1+1,\"a, b\",,info,all,documented,a.csv:1",
            "0x5a000002,unknown,,,,,,,,,",
        ]
    );
}

#[test]
fn the_decoder_uses_the_tables_and_the_soc() {
    let words = [
        0xC600_0001u32,
        100,
        0x5A00_0107,
        200,
        0xEA00_E10B,
        300,
        0xC600_0002,
        400,
    ];
    let trace: Vec<_> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    let home = Home::with(&[
        ("trace", &trace),
        ("a.h", b"#define LINK 0x5A000100 // @fields lane[3:0]"),
    ]);
    assert_eq!(
        column(
            &home.json("--decode trace --codes a.h --soc picasso")["entries"],
            "name"
        ),
        json!([
            "s2idle prepare",
            "LINK (lane=7)",
            "ABL 6 ends",
            "s2idle restore"
        ])
    );
}

#[test]
fn the_manuals_examples_mean_what_they_say() {
    let manual = include_str!("../../../Documentation/reference/postcodes.md");
    for (language, file, link) in [
        ("toml", "a.toml", "link down (port=wlan, lane=2)"),
        ("csv", "a.csv", "link down (port=1, lane=2)"),
        ("c", "a.h", "SMU_LINK (port=1, lane=2)"),
    ] {
        let (_, rest) = manual.split_once(&format!("```{language}\n")).unwrap();
        let home = Home::with(&[(file, rest.split("```").next().unwrap().as_bytes())]);
        let (_, out, error) = home.run(&format!("explain 5A000112 --codes {file}"));
        assert!(
            out.starts_with(&format!("0x5a000112  {link}\n")),
            "{out}{error}"
        );
    }
}
