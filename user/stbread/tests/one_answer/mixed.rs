// SPDX-License-Identifier: MIT OR Apache-2.0

//! Files that hold two kinds of evidence, and archives that hold what a folder would.

use stb::{cycles::Outcome::*, Intake};

use crate::{
    answer::Folder,
    sleeps::{ftrace, log, padding, snapshot, Sleep},
};

/// The outcomes that `diagnose --check` gives, and its exit status.
fn checked(folder: &Folder, inputs: &[&str]) -> (Vec<String>, i32) {
    let (json, status) = folder.json("diagnose --check", inputs);
    let cycles = json["cycles"].as_array().unwrap().iter();
    let outcomes = cycles.map(|it| it["outcome"].as_str().unwrap().to_owned());
    (outcomes.collect(), status)
}

#[test]
fn a_trace_pasted_into_a_log_of_any_size_has_the_same_answer() {
    let (folder, sleeps) = (Folder::new(), [Slept, Aborted].map(Sleep::new));
    folder.write("log", log(&sleeps));
    folder.write("snapshot", snapshot(&sleeps));
    let apart = folder.answer(&["log", "snapshot"], true);
    for (before, after) in [(0, 0), (1 << 20, 0), (1 << 20, Intake::HEAD)] {
        folder.write("before", padding(before));
        folder.write("after", padding(after));
        folder.shell("(cat before log; od -Ax -tx1 snapshot; cat after) >paste");
        let pasted = folder.results(&["paste"], true);
        assert_eq!(pasted.cycles, apart.cycles, "{before} and {after}");
    }
}

#[test]
fn of_a_log_and_an_ftrace_in_one_file_both_are_read() {
    let (folder, sleeps) = (Folder::new(), [Slept, Shallow].map(Sleep::new));
    folder.write("log", log(&sleeps));
    folder.write("ftrace", ftrace(&sleeps));
    folder.write("padding", padding(Intake::HEAD));
    let apart = folder.answer(&["log", "ftrace"], false);
    assert_eq!(apart.outcomes()[1], "shallow");
    for files in [
        "log ftrace",
        "ftrace log",
        "log ftrace padding",
        "padding log ftrace",
        "log padding ftrace",
    ] {
        folder.shell(&format!("cat {files} >both"));
        assert_eq!(
            folder.results(&["both"], false).cycles,
            apart.cycles,
            "{files}"
        );
    }
    folder.shell("(echo '# tracer: nop'; head -n 3 ftrace; cat log; tail -n +4 ftrace) >within");
    assert_eq!(folder.results(&["within"], false).cycles, apart.cycles);
}

#[test]
fn a_dump_that_is_too_late_in_a_log_is_warned_of_whether_or_not_the_log_is_held() {
    let (folder, sleeps) = (Folder::new(), [Slept; 200].map(Sleep::new));
    folder.write(
        "log",
        log(&sleeps[..1]) + &padding(Intake::HEAD + (1 << 20)),
    );
    folder.write("snapshot", snapshot(&sleeps));
    let is_warned_of = |command: &str, input: &str| {
        let errors = folder.run(command, &[input]).stderr;
        String::from_utf8_lossy(&errors).contains("was not read; put it in a file of its own")
    };
    assert!(!is_warned_of("diagnose", "log"));
    for tool in ["xxd", "od -Ax -tx4", "base64"] {
        folder.shell(&format!("(cat log; {tool} snapshot) >paste"));
        assert!(is_warned_of("diagnose", "paste"), "{tool}");
        assert!(is_warned_of("export -o /dev/null", "paste"), "{tool}");
    }
}

#[test]
fn an_ftrace_below_a_log_is_redacted_as_an_ftrace() {
    let folder = Folder::new();
    let events = "    bash-812 [001] ..... 100: tracing_mark_write: zanzibar\n    \
                  bash-812 [001] ..... 101: suspend_resume: suspend_enter[1] begin\n";
    folder.write("both", log(&[Sleep::new(Slept)]) + events);
    folder.shell("\"$STBREAD\" collect both -o bundle && zstd -dc bundle >tar");
    folder.shell("grep -aq suspend_enter tar && ! grep -aq zanzibar tar");
}

#[test]
fn quoting_and_entities_are_removed_however_late_they_come() {
    let folder = Folder::new();
    let plain = log(&[Shallow, Aborted].map(Sleep::new));
    let wrapped = plain.replace(" deepest state", "\ndeepest state");
    let quoted = String::from_iter(wrapped.lines().map(|line| format!("> {line}\n")));
    for late in [
        plain.replace('\'', "&#39;"),
        plain.replace(' ', "&nbsp;"),
        plain.replace("deepest", "<span>deepest</span>"),
        quoted,
    ] {
        assert_ne!(late, plain);
        folder.write("log", padding(Intake::HEAD) + &late);
        let (outcomes, status) = checked(&folder, &["log"]);
        assert_eq!(
            (outcomes.join(" "), status),
            ("shallow aborted".into(), 1),
            "{late}"
        );
    }
}

#[test]
fn a_second_trace_never_passes_the_check_unread() {
    let folder = Folder::new();
    folder.write("good", snapshot(&[Sleep::new(Slept)]));
    folder.write("more", snapshot(&[Slept, Slept].map(Sleep::new)));
    folder.shell("cp good copy");
    let status = |inputs: &[&str]| folder.run("--decode --check", inputs).status.code();
    assert_eq!(status(&["good", "more"]), Some(2));
    assert_eq!(status(&["good", "copy"]), Some(0));
    folder.write("codes", "c6000001\nc6000003\nc6000002\n");
    folder.write("others", "c6000001\nba000013\nc6000003\nc6000002\n");
    assert_eq!(status(&["codes", "others"]), Some(2));
    let (json, status) = folder.json("diagnose --check", &["good", "more"]);
    assert_eq!((json["reports"].is_array(), status), (true, 0));
}

#[test]
fn suspend_stats_are_read_in_an_archive() {
    let folder = Folder::new();
    folder.write("all/log", log(&[Sleep::new(Slept)]));
    for (name, value) in [
        ("success", "1"),
        ("fail", "1"),
        ("failed_freeze", "0"),
        ("last_failed_dev", "0000:03:00.0"),
        ("last_failed_step", "suspend"),
        ("max_hw_sleep", "0"),
    ] {
        folder.write(&format!("all/suspend_stats/{name}"), format!("{value}\n"));
    }
    folder.shell("tar cf all.tar all");
    folder.write("all/suspend_stats/failed_log", log(&[Sleep::new(Aborted)]));
    folder.shell(
        "rm all/log; tar cf beside.tar all; mv all/suspend_stats/failed_log .; tar xf all.tar",
    );
    assert!(checked(&folder, &["beside.tar"])
        .0
        .contains(&"aborted".into()));
    let found = |input| {
        let (json, status) = folder.json("diagnose --check", &[input]);
        let findings = json["findings"].as_array().unwrap().iter();
        (
            Vec::from_iter(findings.map(|it| it["message"].to_string())),
            status,
        )
    };
    assert!(found("all").0.concat().contains("0000:03:00.0"));
    assert_eq!(found("all.tar"), found("all"));
}

#[test]
fn a_stores_records_are_read_in_an_archive() {
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/made-up");
    let folder = Folder::new();
    folder.shell(&format!(
        "cp -r '{samples}/week' . && tar czf week.tgz week"
    ));
    let unpacked = checked(&folder, &["week"]);
    assert_eq!((unpacked.0.len(), unpacked.1), (5, 1));
    assert_eq!(checked(&folder, &["week.tgz"]), unpacked);
}

#[test]
fn a_cut_archive_gives_the_start_of_its_last_file() {
    let folder = Folder::new();
    folder.write("log", log(&[Sleep::new(Shallow)]) + &padding(1 << 16));
    folder.shell("tar cf whole.tar log; head -c 30000 whole.tar >cut.tar");
    assert_eq!(checked(&folder, &["cut.tar"]), (vec!["shallow".into()], 1));
}

#[test]
fn a_dmesg_and_its_journal_are_one_machines_in_two_folders_too() {
    let folder = Folder::new();
    let messages = [
        "PM: suspend entry (s2idle)",
        "Filesystems sync: 0.019 seconds",
        "Freezing user space processes completed (elapsed 0.002 seconds)",
        "PM: suspend exit",
    ];
    let log = |prefix: fn(usize) -> String| {
        let lines = messages.iter().enumerate();
        String::from_iter(lines.map(|(at, text)| format!("{} {text}\n", prefix(at))))
    };
    folder.write("all/a/dmesg", log(|at| format!("[  10{at}.000000]")));
    folder.write(
        "all/b/journal",
        log(|at| format!("Mar 03 10:00:0{at} h kernel:")),
    );
    assert_eq!(checked(&folder, &["all"]).0, ["resumed"]);
}

#[test]
fn a_bundle_of_no_evidence_fails_the_check_as_its_file_does() {
    let folder = Folder::new();
    folder.write("text", "hello\n");
    folder.shell("\"$STBREAD\" collect text -o bundle");
    for input in ["text", "bundle"] {
        let status = folder.run("diagnose --check", &[input]).status.code();
        assert_eq!(status, Some(2), "{input}");
    }
}
