// SPDX-License-Identifier: MIT OR Apache-2.0

//! Bundles, whole and damaged, and what is taken out of them.

mod archives;
mod damage;
#[path = "../pipeline/mod.rs"]
mod pipeline;
mod stored;

use std::{io::Cursor, time::Duration};

use stb::{
    bundle::{self, About, Source},
    encode::Recorder,
    identity::Identity,
    Capture, Kind, WordOrder,
};

type Parts = Vec<(String, Kind, Vec<u8>)>;

fn parts() -> Parts {
    let mut machine = Recorder::new(100_000_000);
    machine.load(1, 0).prepare().check();
    machine.sleep(Duration::from_secs(5)).restore();
    let identity = Identity {
        bios: Some("03.05".into()),
        ..Identity::default()
    };
    let log = "[   10.000000] PM: suspend entry (s2idle)\n[   15.000000] PM: suspend exit\n";
    let snapshot = machine.snapshot(WordOrder::CodeFirst, 1024);
    vec![
        ("amd_stb/snapshot".into(), Kind::Snapshot, snapshot),
        ("/dev/kmsg".into(), Kind::KernelLog, log.into()),
        (Identity::PART.into(), Kind::Identity, identity.to_bytes()),
        ("notes".into(), Kind::Attachment, "It hung.\n".into()),
    ]
}

fn bundle_of(parts: &Parts, about: &About) -> Vec<u8> {
    let sources = parts.iter();
    let mut sources: Vec<_> = sources
        .map(|(name, kind, bytes)| Source::new(name, kind.key(), Cursor::new(bytes)))
        .collect();
    let mut file = Vec::new();
    bundle::write(&mut file, "b", about, &mut sources).unwrap();
    file
}

fn open(bytes: Vec<u8>) -> Result<(Parts, String), String> {
    let mut capture = Capture::default();
    capture.add("in", bytes).map_err(|e| e.to_string())?;
    let parts = capture.parts.into_iter();
    let parts = parts.map(|part| (part.name, part.kind, part.bytes.to_vec()));
    Ok((parts.collect(), capture.warnings.join("\n")))
}

#[test]
fn every_part_and_note_comes_back() {
    let about = About {
        notes: vec!["no pstore".into()],
        ..About::default()
    };
    let opened = open(bundle_of(&parts(), &about)).unwrap();
    assert_eq!(opened, (parts(), "in: when it was made: no pstore".into()));
}

#[test]
fn the_machine_reaches_the_report() {
    let mut capture = Capture::default();
    let file = bundle_of(&parts(), &About::default());
    capture.add("in", file).unwrap();
    let report = pipeline::report(&capture);
    let summary = report.identity.unwrap().summary();
    assert_eq!(summary, [("BIOS", "03.05".to_owned())]);
    assert_eq!(report.unread, [""; 0]);
}

#[test]
fn any_name_is_kept_and_no_path_leaves_the_folder() {
    let long = "x".repeat(400);
    let names = [
        "../../etc/passwd",
        "/",
        "..",
        "-rf",
        "a\nb",
        "log",
        "LOG",
        "d/log",
        &long,
    ];
    let part = |name: &str| (name.to_owned(), Kind::Attachment, name.as_bytes().to_vec());
    let parts: Parts = names.map(part).into();
    let file = bundle_of(&parts, &About::default());
    assert_eq!(open(file.clone()).unwrap(), (parts, String::new()));

    let tar = zstd::decode_all(&file[..]).unwrap();
    let mut archive = tar::Archive::new(&tar[..]);
    let entries = archive.entries().unwrap().map(Result::unwrap);
    let paths: Vec<_> = entries
        .map(|entry| entry.path().unwrap().display().to_string())
        .filter_map(|path| Some(path.strip_prefix("b/attachment/")?.to_owned()))
        .collect();
    let short = &long[..64];
    let plain = [
        "passwd",
        "unnamed",
        "2-unnamed",
        "rf",
        "a_b",
        "log",
        "2-LOG",
        "3-log",
        short,
    ];
    assert_eq!(paths, plain);
}

#[test]
fn a_bundle_takes_files_beside_it_and_no_other_bundle() {
    let mut capture = Capture::default();
    capture.add("/dev/kmsg", parts()[1].2.clone()).unwrap();
    let file = bundle_of(&parts(), &About::default());
    capture.add("good", file.clone()).unwrap();
    let logs: Vec<_> = capture.parts_of(Kind::KernelLog).map(|p| &p.name).collect();
    assert_eq!(logs, ["/dev/kmsg", "good: /dev/kmsg"]);
    let refusal = capture.add("bad", file).unwrap_err().to_string();
    assert!(refusal.starts_with("bad: bundles cannot be merged"));
}

#[test]
fn a_kind_from_a_later_release_is_kept_and_named() {
    let mut sources = [Source::new("x", "hologram".into(), Cursor::new("?"))];
    let mut file = Vec::new();
    bundle::write(&mut file, "b", &About::default(), &mut sources).unwrap();
    let mut capture = Capture::default();
    capture.add("in", file.clone()).unwrap();
    assert_eq!(capture.unread, ["in: x"]);
    let (parts, warnings) = open(file).unwrap();
    assert_eq!(parts, [("x".into(), Kind::Attachment, "?".into())]);
    assert_eq!(warnings, "in: x needs a newer stbread, and is not read");
}

#[test]
fn a_trace_that_cannot_be_read_does_not_cost_the_log() {
    let mut parts = parts();
    parts[0].2.truncate(20);
    let mut capture = Capture::default();
    let file = bundle_of(&parts, &About::default());
    capture.add("in", file).unwrap();
    let report = pipeline::report(&capture);
    assert_eq!(report.cycles.len(), 1);
    assert!(report.warnings[0].starts_with("amd_stb/snapshot: this snapshot's header"));
}
