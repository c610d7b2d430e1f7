// SPDX-License-Identifier: MIT OR Apache-2.0

//! A cycle has one id, one outcome and one set of durations in every command, track and table,
//! whatever the input's size, wrapping or depth in a folder.

mod answer;
#[path = "one_answer/mixed.rs"]
mod mixed;
#[path = "../../stb/tests/real/mod.rs"]
mod real;
mod sleeps;

use std::{fs, time::Duration};

use answer::Folder;
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{json, Value};
use sleeps::{counters, ftrace, log, padding, snapshot, Sleep};
use stb::{cycles::Outcome::*, encode::Recorder, Intake, WordOrder};

#[derive(Clone, Copy, Debug)]
enum Wrapping {
    Plain,
    Compressed(&'static str),
    Tar,
    Bundle,
    Stdin,
    Folder(usize),
}

impl Wrapping {
    /// Wraps the files with these names, and returns the inputs that stand for them.
    fn apply<'a>(self, folder: &Folder, names: &[&'a str]) -> Vec<&'a str> {
        let all = names.join(" ");
        let (script, inputs) = match self {
            Self::Plain => return names.to_vec(),
            Self::Compressed(tool) => (
                format!("for name in {all}; do {tool} -1 <$name >packed; mv packed $name; done"),
                names,
            ),
            Self::Tar => (format!("tar cf all.tar {all}"), &["all.tar"][..]),
            Self::Bundle => (
                format!("\"$STBREAD\" collect {all} -o bundle"),
                &["bundle"][..],
            ),
            Self::Stdin if names.len() == 1 => (format!("mv {all} stdin"), &["-"][..]),
            Self::Stdin => (format!("tar czf stdin {all}"), &["-"][..]),
            Self::Folder(depth) => {
                let path = format!("top{}", "/below".repeat(depth));
                (format!("mkdir -p {path}; mv {all} {path}"), &["top"][..])
            }
        };
        folder.shell(&script);
        inputs.to_vec()
    }
}

/// Sleeps, and which sources tell of them.
#[derive(Clone, Debug)]
struct Story {
    sleeps: Vec<Sleep>,
    has_log: bool,
    has_ftrace: bool,
    has_trace: bool,
    has_counters: bool,
}

impl Story {
    /// Writes a file for each source, and returns their names. The log starts with `padding`.
    fn write(&self, folder: &Folder, padding: &str) -> Vec<&'static str> {
        let sleeps = &self.sleeps;
        let files = [
            ("ftrace", self.has_ftrace.then(|| ftrace(sleeps).into())),
            (
                "log",
                self.has_log
                    .then(|| [padding, &log(sleeps)].concat().into()),
            ),
            (
                "smu_fw_info",
                counters(sleeps)
                    .filter(|_| self.has_counters)
                    .map(Vec::from),
            ),
            ("snapshot", self.has_trace.then(|| snapshot(sleeps))),
        ];
        let mut names = Vec::new();
        for (name, content) in files {
            if let Some(content) = content {
                folder.write(name, content);
                names.push(name);
            }
        }
        names
    }

    /// Holds the answer on the wrapped files against that on the plain ones, and against the truth.
    fn check(&self, wrapping: Wrapping, padding: &str) {
        let (plain, wrapped) = (Folder::new(), Folder::new());
        let (expected, status) = plain.json("latency --check", &self.write(&plain, ""));
        let inputs = wrapping.apply(&wrapped, &self.write(&wrapped, padding));
        let answer = wrapped.answer(&inputs, self.has_trace);
        assert_eq!(
            (&answer.cycles, answer.status),
            (&answer::of_latency(&expected), status)
        );
        assert_eq!(answer.cycles.len(), self.sleeps.len());
        assert_eq!(answer.undrawn, []);
        for (cycle, sleep) in answer.cycles.iter().zip(&self.sleeps) {
            if self.has_log {
                assert_eq!(json!(cycle.outcome), json!(sleep.outcome));
            }
            if sleep.outcome == Aborted {
                assert_eq!(cycle.asleep, None);
                continue;
            }
            // The sources' ends lie up to 3 ms apart.
            let truth = [sleep.suspend_ms, sleep.asleep_ms, sleep.resume_ms];
            for (us, ms) in [cycle.suspend, cycle.asleep, cycle.resume]
                .into_iter()
                .zip(truth)
            {
                assert!(
                    us.is_some_and(|us| (us / 1e3 - ms as f64).abs() < 4.0),
                    "{cycle:?}"
                );
            }
        }
    }
}

fn stories() -> impl Strategy<Value = Story> {
    let outcomes = select(&[Slept, Slept, Slept, Shallow, Aborted, ResumeFailed][..]);
    let sleep = (outcomes, 50..3000u64, 2000..80_000u64, 50..3000u64).prop_map(
        |(outcome, suspend_ms, asleep_ms, resume_ms)| Sleep {
            outcome,
            suspend_ms,
            asleep_ms,
            resume_ms,
        },
    );
    (vec(sleep, 1..4), any::<[bool; 4]>()).prop_map(
        |(sleeps, [has_log, has_ftrace, has_trace, has_counters])| Story {
            sleeps,
            has_log: has_log || !(has_ftrace || has_trace),
            has_ftrace,
            has_trace,
            has_counters,
        },
    )
}

fn wrappings() -> impl Strategy<Value = Wrapping> {
    prop_oneof![
        1 => Just(Wrapping::Plain),
        3 => select(&["gzip", "zstd", "xz"][..]).prop_map(Wrapping::Compressed),
        1 => Just(Wrapping::Tar),
        1 => Just(Wrapping::Bundle),
        1 => Just(Wrapping::Stdin),
        2 => (0..=6usize).prop_map(Wrapping::Folder),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        max_shrink_iters: 16,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_sleeps_in_any_wrapping_have_one_answer(story in stories(), wrapping in wrappings()) {
        story.check(wrapping, "");
    }
}

#[test]
fn a_log_that_is_streamed_has_the_same_answer() {
    let padding = padding(Intake::HEAD);
    for (wrapping, has_others) in [
        (Wrapping::Compressed("zstd"), true),
        (Wrapping::Stdin, false),
        (Wrapping::Folder(6), true),
    ] {
        let story = Story {
            sleeps: [Slept, Aborted, Shallow].map(Sleep::new).into(),
            has_log: true,
            has_ftrace: has_others,
            has_trace: has_others,
            has_counters: has_others,
        };
        story.check(wrapping, &padding);
    }
}

#[test]
fn each_real_log_has_one_answer() {
    let Some(real) = real::path("") else { return };
    let (folder, mut cycles) = (Folder::new(), 0);
    for group in ["excerpts", "long", "pmc", "reports", "whole"] {
        for file in fs::read_dir(real.join(group)).unwrap() {
            let path = file.unwrap().path();
            let path = path.to_str().unwrap();
            if !path.ends_with(".log") && !path.ends_with(".txt") {
                continue;
            }
            let is_refused = |command| folder.run(command, &[path]).status.code() == Some(2);
            if is_refused("latency") {
                assert!(is_refused("diagnose"), "{path}");
            } else {
                cycles += folder.answer(&[path], false).cycles.len();
            }
        }
    }
    assert!(cycles > 100, "only {cycles} cycles");
}

#[test]
fn counters_pasted_after_a_large_log_fail_the_check_packed_or_not() {
    let Some(path) = real::path("../made-up/big-smu.log.zst") else {
        return;
    };
    let folder = Folder::new();
    folder.write("log.zst", fs::read(path).unwrap());
    folder.shell("zstd -qd log.zst");
    let packed = folder.answer(&["log.zst"], false);
    assert_eq!((packed.outcomes(), packed.status), (vec!["shallow"], 1));
    assert_eq!(folder.results(&["log"], false).cycles, packed.cycles);
}

#[test]
fn a_large_log_keeps_its_newest_failures_cause_and_its_panics_tail() {
    let mut text = padding(7 << 20);
    for number in 0..17_000 {
        let fault = "AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x000b";
        text += &format!("[    2.{number:06}] nvme 0000:01:00.0: {fault} address={number:#x}]\n");
    }
    text += &log(&[Sleep::new(Aborted)]);
    let mut machine = Recorder::new(100_000_000);
    machine
        .load(1, 0)
        .wait(Duration::from_secs(200))
        .begin_sleep();
    machine.prepare().check().post(0x7100_0001);
    text += "[  201.000000] Kernel panic - not syncing: Fatal exception\n";
    for line in machine.panic_tail(WordOrder::CodeFirst) {
        text += &format!("[  201.000100] {line}\n");
    }
    assert!(text.len() > 8 << 20);
    let folder = Folder::new();
    folder.write("log", text);

    let (diagnosis, status) = folder.json("diagnose --check log", &[]);
    let cycles = diagnosis["cycles"].as_array().unwrap();
    let with = |outcome| cycles.iter().find(|it| it["outcome"] == outcome).unwrap();
    assert_eq!((cycles.len(), status), (2, 1));
    assert_eq!(with("aborted")["culprit"], "0000:c1:00.3");
    assert_eq!(with("never_resumed")["id"], 1);
    assert_eq!(diagnosis["previous_boot"]["source"], "panic_tail");
    let mut findings = diagnosis["findings"].as_array().unwrap().iter();
    let faults = findings.find(|it| it["rule"] == "iommu-fault").unwrap();
    assert_eq!(faults["count"], 17_000);

    let (listing, status) = folder.json("--decode --check log", &[]);
    let last = listing["entries"].as_array().unwrap().last().unwrap();
    assert_eq!((&last["code"], status), (&json!("0x71000001"), 1));
}

#[test]
fn an_aborted_log_beside_a_good_snapshot_fails_every_check() {
    for name in ["machine/log", "machine/var/log/dmesg"] {
        let folder = Folder::new();
        folder.write("machine/snapshot", snapshot(&[Sleep::new(Slept)]));
        folder.write(name, log(&[Slept, Aborted].map(Sleep::new)));
        assert_eq!(folder.results(&["machine/snapshot"], true).status, 0);
        let answer = folder.answer(&["machine"], true);
        assert_eq!(
            (answer.outcomes(), answer.status),
            (vec!["slept", "aborted"], 1)
        );
    }
}

#[test]
fn sources_that_measure_differently_give_one_figure() {
    let (folder, sleeps) = (Folder::new(), [Sleep::new(Slept)]);
    folder.write("log", log(&sleeps));
    folder.write("ftrace", ftrace(&sleeps));
    folder.write("snapshot", snapshot(&sleeps));
    let latencies = |inputs: &[&str]| {
        let answer = folder.answer(inputs, inputs.contains(&"snapshot"));
        assert_eq!(answer.undrawn, []);
        [answer.cycles[0].suspend, answer.cycles[0].resume].map(|us| (us.unwrap() / 1e3).round())
    };
    assert_eq!(latencies(&["snapshot"]), [397.0, 698.0]);
    assert_eq!(latencies(&["ftrace"]), [400.0, 697.0]);
    assert_eq!(latencies(&["snapshot", "ftrace", "log"]), [400.0, 700.0]);

    folder.write(
        "journal",
        "Dec 24 01:00:00 host kernel: PM: suspend entry (s2idle)\n\
         Dec 24 06:48:00 host kernel: PM: suspend exit\n",
    );
    let asleep = folder.answer(&["journal"], false).cycles[0].asleep;
    assert_eq!(asleep, Some(20_880e6));
}

#[test]
fn a_line_that_is_diagnosed_as_a_file_is_diagnosed_in_any_wrapping() {
    let findings = |wrapping: Wrapping| -> Vec<Value> {
        let folder = Folder::new();
        folder.write(
            "line",
            "nvme 0000:01:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x000b]\n",
        );
        let (diagnosis, _) = folder.json("diagnose", &wrapping.apply(&folder, &["line"]));
        let findings = diagnosis["findings"].as_array().unwrap().iter();
        findings.map(|it| it["rule"].clone()).collect()
    };
    for wrapping in [
        Wrapping::Plain,
        Wrapping::Tar,
        Wrapping::Bundle,
        Wrapping::Folder(2),
    ] {
        assert_eq!(findings(wrapping), ["iommu-fault"], "{wrapping:?}");
    }
}

/// The exit status of a command, which must name `unread` on standard error.
#[track_caller]
fn status(folder: &Folder, arguments: &str, unread: &str) -> i32 {
    let output = folder.run(arguments, &[]);
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(said.contains(unread), "{arguments}: {said}");
    output.status.code().unwrap()
}

#[test]
fn a_named_input_that_is_missing_is_an_error() {
    let folder = Folder::new();
    folder.write("snapshot", snapshot(&[Sleep::new(Slept)]));
    for command in [
        "--decode",
        "--decode --check",
        "diagnose",
        "diagnose --check",
        "diagnose --each",
        "diagnose --each --check",
        "latency",
        "latency --check",
        "view --html -",
    ] {
        let arguments = format!("{command} snapshot missing");
        assert_eq!(status(&folder, &arguments, "missing"), 2, "{command}");
    }
}

#[test]
fn a_file_that_cannot_be_read_among_others_is_a_warning_and_fails_the_check() {
    let folder = Folder::new();
    folder.write("snapshot", snapshot(&[Sleep::new(Slept)]));
    folder.write("log", log(&[Sleep::new(Aborted)]));
    folder.shell(
        r#"for name in junk cut link; do mkdir $name; cp snapshot $name; done
        echo 'Dear Sir, my laptop is warm.' >junk/bad
        "$STBREAD" collect log -o whole; head -c 60 whole >cut/bad.stb.tar.zst
        ln -s nowhere link/bad
        tar cf junk.tar junk"#,
    );
    for input in ["junk", "cut", "link", "junk.tar"] {
        for command in ["--decode", "diagnose", "diagnose --each", "latency"] {
            let statuses = ["", " --check"]
                .map(|check| status(&folder, &format!("{command}{check} {input}"), "bad"));
            assert_eq!(statuses, [0, 2], "{command} {input}");
        }
    }
}

#[test]
fn a_damaged_bundle_gives_what_is_left_and_fails_the_check() {
    let (folder, sleeps) = (Folder::new(), [Sleep::new(Slept)]);
    folder.write("snapshot", snapshot(&sleeps));
    folder.write("log", log(&sleeps));
    folder.shell(r#""$STBREAD" collect snapshot log -o whole; tar xf whole --one-top-level=out --strip-components=1; rm out/kernel_log/log"#);
    for command in ["--decode", "diagnose", "latency"] {
        let statuses =
            ["", " --check"].map(|check| status(&folder, &format!("{command}{check} out"), "log"));
        assert_eq!(statuses, [0, 2], "{command}");
    }
}
