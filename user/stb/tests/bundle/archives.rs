// SPDX-License-Identifier: MIT OR Apache-2.0

//! Bundles that people have packed again, and tar archives of their own.

use stb::{bundle::About, Kind};

use crate::{bundle_of, open, parts};

fn tar_of(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, path, *bytes).unwrap();
    }
    archive.into_inner().unwrap()
}

fn edited(from: &str, to: &str) -> Vec<u8> {
    let mut tar = zstd::decode_all(&bundle_of(&parts(), &About::default())[..]).unwrap();
    while let Some(at) = memchr::memmem::find(&tar, from.as_bytes()) {
        tar[at..][..to.len()].copy_from_slice(to.as_bytes());
    }
    zstd::encode_all(&tar[..], 0).unwrap()
}

#[test]
fn a_log_that_was_edited_is_read_and_flagged() {
    let (parts, warnings) = open(edited("15.000000", "16.000000")).unwrap();
    assert!(String::from_utf8_lossy(&parts[1].2).contains("16.000000"));
    assert_eq!(warnings, "in: /dev/kmsg was changed after it was bundled");
}

#[test]
fn a_later_version_is_refused_by_name() {
    let refusal = open(edited("\"version\": 1", "\"version\": 2")).unwrap_err();
    assert!(refusal.contains("format version 2; a newer stbread"));
}

#[test]
fn any_tar_archive_is_read_like_a_folder() {
    let parts = parts();
    let long = format!("{}/dmesg", "folder".repeat(30));
    let files = [
        (&long[..], &parts[1].2[..]),
        ("._dmesg", b"\0\x05\x16\x07"),
        ("story.txt", b"It hung."),
    ];
    let (opened, warnings) = open(tar_of(&files)).unwrap();
    assert_eq!(opened, [(long, Kind::KernelLog, parts[1].2.clone())]);
    assert!(warnings.starts_with("in: story.txt: this is text in no known format"));
}

#[test]
fn a_bundle_may_lie_in_a_tar_archive_but_no_deeper() {
    let once = tar_of(&[("a", &bundle_of(&parts(), &About::default()))]);
    for sent in [zstd::encode_all(&once[..], 0).unwrap(), once.clone()] {
        assert_eq!(open(sent).unwrap(), (parts(), String::new()));
    }
    let refusal = open(tar_of(&[("b", &once)])).unwrap_err();
    assert!(refusal.contains("too deep"), "{refusal}");
}

#[test]
fn a_second_bundle_in_an_archive_is_not_passed_over() {
    let bundle = bundle_of(&parts(), &About::default());
    let refusal = open(tar_of(&[("a", &bundle), ("b", &bundle)])).unwrap_err();
    assert!(refusal.contains("cannot be merged"), "{refusal}");
}

#[test]
fn a_bundle_may_be_compressed_again() {
    let bundle = bundle_of(&parts(), &About::default());
    for level in [-5, 3] {
        let sent = zstd::encode_all(&bundle[..], level).unwrap();
        assert_eq!(open(sent).unwrap(), (parts(), String::new()));
    }
}
