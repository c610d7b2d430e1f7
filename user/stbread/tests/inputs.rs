// SPDX-License-Identifier: MIT OR Apache-2.0

//! The program on inputs as people send them. Each script finds the clean file in `$F`.

use std::{fs, process::Command, time::Duration};

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use serde_json::{json, Value};
use stb::{encode::Recorder, WordOrder};

struct Run {
    status: i32,
    json: Value,
    stderr: String,
}

/// Runs `script`, in which `decode` is `stbread --decode --format json`.
fn run(file: &[u8], script: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("clean"), file).unwrap();
    let script = format!(r#"decode() {{ "$STBREAD" --decode --format json "$@"; }}; {script}"#);
    let output = Command::new("bash")
        .args(["-c", &script])
        .current_dir(&folder)
        .env("STBREAD", env!("CARGO_BIN_EXE_stbread"))
        .env("F", "clean")
        .output()
        .unwrap();
    Run {
        status: output.status.code().unwrap(),
        json: serde_json::from_slice(&output.stdout).unwrap_or_default(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

#[track_caller]
fn refused(file: &[u8], script: &str, cause: &str) {
    let run = run(file, script);
    assert_eq!((run.status, run.json), (2, Value::Null), "{script}");
    assert!(run.stderr.contains(cause), "{script}: {}", run.stderr);
}

fn machine(seed: u32) -> Recorder {
    let mut machine = Recorder::new(100_000_000);
    let pause = |step: u32| Duration::from_micros(50 + u64::from(seed.rotate_left(step) % 9000));
    machine.load(seed, 0);
    for cycle in 0..4 {
        machine.prepare().wait(pause(cycle)).check();
        for step in 0..12 {
            machine.wait(pause(step)).post(0xea00_e000 + step);
        }
        machine.sleep(Duration::from_secs(3)).restore();
    }
    machine
}

/// Only tools that every Linux has; the library's tests try the others.
#[test]
fn every_form_gives_the_entries_and_cycles_of_the_clean_file() {
    let forms = (
        any::<u32>(),
        select(&[WordOrder::CodeFirst, WordOrder::TimeFirst][..]),
        0..4,
        select(&["cat", "cat", "gzip"][..]),
        select(
            &[
                "base64",
                "base64 -w0",
                "od",
                "od -x",
                "od -Ax -tx1z",
                "od -Ad -tx4 -w8",
            ][..],
        ),
        select(
            &[
                "cat",
                r"sed 's/$/\r/'",
                "sed 's/^/> /'",
                "iconv -t UTF-16",
                "gzip",
            ][..],
        ),
        select(
            &[
                "| decode -",
                ">sent; decode sent",
                ">sent; mkdir d; mv sent d; decode d",
            ][..],
        ),
    );
    let check = |(seed, order, kind, inner, form, outer, read)| {
        let file = match kind {
            0 => machine(seed).snapshot(order, 256),
            1 => machine(seed).snapshot(order, 40),
            2 => machine(seed).ring(order, 256),
            _ => machine(seed).dump(order),
        };
        let script = format!("(echo '$ sudo ./dump'; {inner} <$F | {form}) | {outer} {read}");
        let (clean, sent) = (run(&file, "decode $F"), run(&file, &script));
        prop_assert!(clean.json["entries"]
            .as_array()
            .is_some_and(|all| all.len() >= 40));
        prop_assert_eq!(&sent.json["entries"], &clean.json["entries"]);
        prop_assert_eq!(&sent.json["cycles"], &clean.json["cycles"]);
        prop_assert_eq!(sent.stderr.lines().count(), clean.stderr.lines().count());
        Ok(())
    };
    let config = Config {
        cases: 40,
        failure_persistence: None,
        ..Config::default()
    };
    let rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    TestRunner::new_with_rng(config, rng)
        .run(&forms, check)
        .unwrap();
}

#[test]
fn a_cut_file_gives_its_first_entries_and_a_warning() {
    let file = machine(1).dump(WordOrder::CodeFirst);
    let clean = run(&file, "decode $F").json;
    let cut = run(&file, "gzip <$F | base64 | head -n -1 | decode -");
    let entries = cut.json["entries"].as_array().unwrap();
    assert!(entries.len() > 40 && clean["entries"].as_array().unwrap().starts_with(entries));
    assert_eq!(cut.json["input"]["layers"], json!(["base64", "gzip"]));
    assert!(cut.status == 0 && cut.stderr.contains("the gzip is cut short"));
}

#[test]
fn the_size_limit_holds_for_files_pipes_devices_and_what_they_unpack_to() {
    for script in [
        "decode --max-size 1M /dev/zero",
        "yes | decode --max-size 1M -",
        "truncate -s 2M big; decode --max-size 1M big",
        "head -c 2M /dev/zero | gzip | decode --max-size 1M -",
        "head -c 2M /dev/zero | od | decode --max-size 1M -",
    ] {
        refused(b"", script, "limit of 1 MiB");
    }
    refused(b"", "truncate -s 513M big; decode big", "limit of 512 MiB");
}

#[test]
fn what_is_no_trace_is_refused_in_any_form() {
    let noise: Vec<_> = (0..999_u32)
        .flat_map(|i| {
            (i * i)
                .wrapping_mul(0x9e37_79b9)
                .rotate_left(i)
                .to_le_bytes()
        })
        .collect();
    for form in ["base64", "od", "od -Ax -tx1z", "gzip"] {
        refused(
            &noise,
            &format!("{form} <$F | decode -"),
            "not look like a trace",
        );
    }
    refused(&noise, "od -An -tx4 -w4 $F | decode -", "--hex-list");
    refused(&noise, "tar cz $F | decode -", "not look like a trace");
    refused(
        b"It hung again.\n",
        "base64 $F | decode -",
        "text in no known format",
    );
}

#[test]
fn the_flag_that_a_message_names_settles_it() {
    let dump = b"00000000: 01020304 85868788\n00000008: 99aabbcc 0d0e0f10\n";
    refused(dump, "decode $F", "--dump-endian");
    let told = run(
        dump,
        "decode --dump-endian little --word-order code-first $F",
    );
    assert_eq!(told.json["entries"][0]["code"], "0x01020304");

    refused(b"25 73 9c\n", "decode $F", "--hex-list postcodes");
    let told = run(b"25 73 9c\n", "decode --hex-list postcodes $F");
    assert_eq!(told.json["entries"][2]["code"], "0x0000009c");
    assert_eq!(told.stderr, "");
    assert!(run(b"3e05\n0013\n", "decode $F")
        .stderr
        .contains("--hex-list postcodes"));
}

#[test]
fn coreboots_dump_gives_the_entries_of_the_fifo() {
    let fifo = machine(1).dump(WordOrder::CodeFirst);
    // Colour and a level before each row, which holds four times "time,code".
    let print = r#"od -An -v -tx4 -w32 | awk '{ printf "\033[0m[DEBUG]  %04d,", 4 * (NR - 1)
        for (i = 1; i < NF; i += 2) printf " 0x%s,0x%s, ", $(i + 1), $i; print "\r" }'"#;
    let clean = run(&fifo, "decode $F").json;
    let printed = run(&fifo, &format!("<$F {print} | decode -"));
    assert_eq!(printed.json["entries"], clean["entries"]);
    assert_eq!(printed.stderr, "");

    let stray = run(
        &fifo,
        &format!("(echo abc; cat $F; echo def) | {print} | decode -"),
    );
    assert_eq!(stray.json["entries"], clean["entries"]);
    assert!(stray.stderr.contains("out of step"));
}

#[test]
fn a_port_80_code_gains_no_time_and_no_upper_half() {
    let json = run(b"> PORT80: 3E05\r\n> PORT80: 0013\r\n", "decode $F").json;
    assert_eq!(json["input"]["code_bits"], 16);
    let entry = &json["entries"][0];
    assert_eq!(entry["code"], "0x00003e05");
    assert_eq!([&entry["ticks"], &entry["time_us"]], [&Value::Null; 2]);

    let cycle = run(b"c6000001\nc6000003\nc6000002\n", "decode $F").json;
    assert_eq!(cycle["cycles"][0]["complete"], true);
    assert_eq!(
        cycle["cycles"][0]["durations"]["prepare_to_check"]["ticks"],
        Value::Null
    );
}

#[test]
fn a_serial_log_gives_coreboots_dump_and_the_kernels_sleeps() {
    let log = b"0000, 0x00001000,0xba000013,  0x00001800,0xba000079, \n\
                [ 10.000000] PM: suspend entry (s2idle)\n\
                [ 10.400000] PM: suspend-to-idle\n\
                [ 70.000000] PM: resume from suspend-to-idle\n\
                [ 70.250000] PM: suspend exit\n";
    assert_eq!(
        run(log, "decode $F").json["entries"][1]["code"],
        "0xba000079"
    );
    let script =
        r#"sed 's/^/> /' $F | iconv -t UTF-16 | gzip | "$STBREAD" latency --format json -"#;
    let latency = run(log, script).json;
    assert_eq!(
        latency["cycles"][0]["durations"]["resume"]["us"].as_f64(),
        Some(250_000.0)
    );
}

#[test]
fn a_dump_below_an_ftrace_is_found_whatever_it_ends_with() {
    // The last offset then has no letter, and so looks like a time.
    let dump = &machine(1).dump(WordOrder::CodeFirst)[..0x110];
    let ftrace = r"printf '# tracer: nop\nsh-1 [000] 1.5: irq: n=9\n'";
    let clean = run(dump, "decode $F").json;
    assert_eq!(clean["entries"].as_array().unwrap().len(), 34);
    for end in ["true", "echo '# exit'"] {
        let pasted = run(dump, &format!("({ftrace}; xxd $F; {end}) | decode -"));
        assert_eq!(pasted.json["entries"], clean["entries"], "{end}");
    }
}

#[test]
fn a_file_that_is_cut_while_it_is_read_gets_a_message() {
    // The pipe is opened after the log, and is read before the log's lines are.
    let script = "yes '[1.0] PM: suspend exit' | head -30000 >log; mkfifo pipe
        { : >log; cat $F; } >pipe & decode log pipe";
    let dump = machine(1).dump(WordOrder::CodeFirst);
    refused(&dump, script, "an input was cut while it was being read");
}

#[test]
fn a_folder_of_the_kernels_is_refused_before_any_file_in_it_is_read() {
    refused(b"", "decode /proc/sys/kernel/random", "could drain");
}
