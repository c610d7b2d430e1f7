// SPDX-License-Identifier: MIT OR Apache-2.0

//! Kills and starves a writer, which is this program again, running one test.

use std::{
    env,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    sync::Arc,
    thread,
    time::Duration,
};

use rustix::process::{setrlimit, Resource, Rlimit};
use stb::{
    cycles::Outcome,
    history::{Event, Limits, Sleep},
    Kind,
};

use super::{writer::Writer, *};

/// Set in the writer's process: its store.
const WRITER: &str = "WRITER_OF";

fn sleep(outcome: Outcome) -> Record {
    let sleep = Sleep {
        outcome,
        ..Sleep::default()
    };
    Record::new(Event::Sleep(sleep.into()))
}

/// Bytes that do not compress.
fn evidence(len: usize) -> Capture {
    let mut state = 1_u64;
    let next = |_| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 56) as u8
    };
    let mut capture = Capture::default();
    capture.add_as("noise", Kind::Attachment, (0..len).map(next).collect());
    capture
}

fn start_writer(test: &str, folder: &Path) -> Child {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", "--nocapture", &format!("store::tests::{test}")]);
    command.env(WRITER, folder).stdout(Stdio::null());
    command.stderr(Stdio::piped()).spawn().unwrap()
}

fn assert_whole(store: &Store, ids: &[u64], len: usize) {
    let contents = store.contents().unwrap();
    assert_eq!(contents.warnings, [""; 0]);
    for &id in ids {
        assert!(
            contents.records.iter().any(|record| record.id == id),
            "{id} is lost"
        );
        let capture = store.capture(id).unwrap();
        assert_eq!(capture.warnings, [""; 0]);
        assert!(capture.parts[0].bytes == evidence(len).parts[0].bytes);
    }
}

#[test]
fn a_killed_writer_loses_no_failure() {
    const LEN: usize = 2000;
    if let Some(folder) = env::var_os(WRITER) {
        eprintln!("started");
        let store = Store::create(folder.as_ref()).unwrap();
        loop {
            // So tight that each good sleep prunes the one before.
            let failures = store.contents().unwrap().records;
            let records = failures.iter().filter(|it| !it.is_good()).count() + 2;
            let limits = Limits {
                records,
                ..Limits::default()
            };
            let mut writer = Writer::lock(&store, limits).unwrap();
            let failure = writer.add(sleep(Outcome::Aborted), evidence(LEN)).unwrap();
            eprintln!("{}", failure.id);
            writer.add(sleep(Outcome::Slept), evidence(LEN)).unwrap();
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let mut stored = Vec::new();
    for round in 0..100 {
        let mut child = start_writer("a_killed_writer_loses_no_failure", folder.path());
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let mut next_id = || Some(lines.next()?.unwrap().parse::<u64>());
        next_id();
        // The first few die while they make the store, and the others at any point of a write.
        if round >= 10 {
            stored.push(next_id().unwrap().unwrap());
        }
        thread::sleep(Duration::from_micros(round * round * 2));
        child.kill().unwrap();
        child.wait().unwrap();
        stored.extend(std::iter::from_fn(next_id).map(Result::unwrap));
        Store::open(folder.path()).unwrap();
    }
    assert!(stored.is_sorted_by(|a, b| a < b), "an id was used twice");
    let store = Store::create(folder.path()).unwrap();
    assert_whole(&store, &stored, LEN);

    let mut writer = Writer::lock(&store, Limits::default()).unwrap();
    writer.add(sleep(Outcome::Slept), evidence(LEN)).unwrap();
    for name in names_in(&folder.path().join(RECORDS)).unwrap() {
        let id = name.split('.').next().unwrap().parse();
        assert!(
            id.is_ok_and(|id| store.record(id).is_ok()),
            "{name} is litter"
        );
    }
}

#[test]
fn a_write_that_finds_no_room_costs_only_itself() {
    const LEN: usize = 50_000;
    if let Some(folder) = env::var_os(WRITER) {
        // Past this limit a write fails half-way, as on a full disk, once the signal is caught.
        signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default()).unwrap();
        let room = |bytes| Rlimit {
            current: Some(bytes),
            maximum: Some(bytes),
        };
        let store = Store::create(folder.as_ref()).unwrap();
        let mut writer = Writer::lock(&store, Limits::default()).unwrap();
        setrlimit(Resource::Fsize, room(10_000)).unwrap();
        writer.add(sleep(Outcome::Aborted), evidence(LEN)).unwrap();
        setrlimit(Resource::Fsize, room(100)).unwrap();
        writer
            .add(sleep(Outcome::Aborted), evidence(LEN))
            .unwrap_err();
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let store = Store::create(folder.path()).unwrap();
    Writer::lock(&store, Limits::default())
        .unwrap()
        .add(sleep(Outcome::Slept), evidence(LEN))
        .unwrap();
    let child = start_writer(
        "a_write_that_finds_no_room_costs_only_itself",
        folder.path(),
    );
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");

    assert_whole(&store, &[1], LEN);
    let mut names = names_in(&folder.path().join(RECORDS)).unwrap();
    names.sort();
    assert_eq!(names, ["000001.json", "000001.stb.tar.zst", "000002.json"]);
}

#[test]
fn the_limits_hold_and_a_failure_outlives_the_good_sleeps() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::create(folder.path()).unwrap();
    let limits = Limits {
        records: 5,
        bundle_bytes: 35_000,
    };
    let mut writer = Writer::lock(&store, limits).unwrap();
    for id in 1..=20 {
        let outcome = if id == 2 {
            Outcome::NeverResumed
        } else {
            Outcome::Slept
        };
        writer.add(sleep(outcome), evidence(10_000)).unwrap();
    }
    let mut ids = store.ids().unwrap();
    assert_eq!(ids, [2, 17, 18, 19, 20]);
    ids.retain(|&id| store.bundle(id).is_some());
    assert_eq!(ids, [2, 19, 20]);
}

#[test]
fn a_store_is_private_and_takes_over_no_other_folder() {
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(folder.path(), Permissions::from_mode(0o755)).unwrap();
    fs::write(folder.path().join("thesis.tex"), "").unwrap();
    let mode = |path: &Path| fs::metadata(path).unwrap().mode() & 0o777;
    let refusal = Store::create(folder.path()).err().unwrap().to_string();
    assert!(refusal.contains("not a store"), "{refusal}");
    assert_eq!(mode(folder.path()), 0o755);

    fs::remove_file(folder.path().join("thesis.tex")).unwrap();
    let store = Store::create(folder.path()).unwrap();
    let mut writer = Writer::lock(&store, Limits::default()).unwrap();
    writer.add(sleep(Outcome::Slept), evidence(10)).unwrap();
    let paths = [
        folder.path().into(),
        store.record_path(1),
        store.bundle_path(1),
    ];
    assert_eq!(paths.map(|path| mode(&path)), [0o700, 0o600, 0o600]);
}
