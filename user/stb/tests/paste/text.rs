// SPDX-License-Identifier: MIT OR Apache-2.0

//! Text that is no dump comes out as text.

#[path = "../real/mod.rs"]
mod real;

use std::borrow::Cow;
use std::fs;

use stb::paste::{unwrap, Content, Layer, Options, Warning};

use crate::{binary, shell, trace};

const LOG: &str = "[ 1.5] PM: suspend entry (s2idle)\n\n  [ 2.5]\tPM: suspend exit, 40\u{b0}C\n";

#[track_caller]
fn text(sent: &[u8]) -> Cow<'_, str> {
    match unwrap(sent, &Options::default()).unwrap().content {
        Content::Text(text) => text,
        Content::Binary(_) => panic!("{:.600}", String::from_utf8_lossy(sent)),
    }
}

#[test]
fn clean_text_is_borrowed() {
    assert!(matches!(text(LOG.as_bytes()), Cow::Borrowed(LOG)));
}

#[test]
fn a_log_comes_back_line_for_line() {
    for script in [
        r"sed 's/$/\r/'",
        r"sed 's/$/\r\r/'",
        "sed 's/^/> > /'",
        "iconv -f UTF-8 -t UTF-16",
        r"printf '\xfe\xff'; iconv -f UTF-8 -t UTF-16BE",
        r"printf '\xef\xbb\xbf'; cat",
        r"sed 's/ /\xc2\xa0/g; s/PM/\x1b[33mPM\x1b[0m\xe2\x80\x8b/'",
        r"cat; head -c 3000 /dev/zero",
        "xz -1 | base64",
        "base64",
        "hexdump -C",
    ] {
        if let Some(sent) = shell(script, LOG.as_bytes()) {
            assert_eq!(text(&sent), LOG, "{script}");
        }
    }
}

#[test]
fn an_invalid_byte_costs_only_itself() {
    let sent = b"[ 2.5] PM: suspend exit, 40\xb0C\n";
    assert_eq!(text(sent), "[ 2.5] PM: suspend exit, 40\u{fffd}C\n");
}

#[test]
fn utf16_without_its_mark_is_refused_with_advice() {
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let sent = LOG.repeat(20).encode_utf16().flat_map(unit).collect();
        let error = stb::Capture::default().add("log", sent).unwrap_err();
        assert!(error.to_string().contains("save it as UTF-8"), "{error}");
    }
}

#[test]
fn fences_leave_their_lines() {
    assert_eq!(
        text(b"```dmesg\nPM: a\n```\n```PM: b c```"),
        "\nPM: a\n\nPM: b c"
    );
}

#[test]
fn hex_in_a_log_stays_in_the_log() {
    let registers = "00000000: 00000000 12003400 00000011 00000000\n\
                     00000010: 00a00000 00000000 0f00ee00 00000000\n";
    let others = [
        "5d41402abc4b2a76b9719d911017c592\n",
        "SomeLongIdentifier42\n",
        "deadbeef\n",
    ];
    for insert in [&[registers][..], &others].concat() {
        let log = format!("{LOG}{LOG}{insert}{LOG}");
        assert_eq!(text(log.as_bytes()), log);
    }
}

#[test]
fn a_dump_that_is_not_understood_stays_text() {
    for form in [
        "xxd -b",
        "od -c",
        "od -tu4",
        "od -td8",
        "xxd -c32 | fold -s -w72",
    ] {
        if let Some(sent) = shell(form, &trace(0, 40)) {
            assert_eq!(text(&sent).as_bytes(), sent, "{form}");
        }
    }
}

#[test]
fn lists_of_postcodes_stay_text() {
    let rising: String = (0..40)
        .map(|i| format!("{:x}\n", 0xea00_e000_u32 + i))
        .collect();
    for list in [
        &rising,
        "c6000001\nc6000003\nc6000002\n",
        "25 73 93 74 75 76 77 79 9c 7a\n",
    ] {
        assert_eq!(text(list.as_bytes()), list);
    }
}

#[test]
fn a_trace_is_found_in_a_log_of_any_share() {
    let (log, layer) = (LOG.repeat(100), Layer::HexDump);
    for entries in [20, 999] {
        let Some(dump) = shell("xxd", &trace(0, entries)) else {
            return;
        };
        let ignored = vec![Warning::TextIgnored { layer, lines: 200 }];
        assert_eq!(
            binary(&[log.as_bytes(), &dump].concat(), "both"),
            (trace(0, entries), ignored)
        );
    }
}

#[test]
fn something_packed_in_a_larger_log_is_only_reported() {
    let Some(dump) = shell("gzip | xxd", &trace(0, 20)) else {
        return;
    };
    let (sent, layer) = ([LOG.repeat(100).as_bytes(), &dump].concat(), Layer::HexDump);
    let clean = unwrap(&sent, &Options::default()).unwrap();
    assert!(matches!(clean.content, Content::Text(_)));
    assert_eq!(clean.warnings, [Warning::DumpIgnored { layer, line: 301 }]);
}

#[test]
fn real_logs_are_text() {
    for folder in ["excerpts", "pmc", "postcodes", "whole"] {
        let Some(path) = real::path(folder) else {
            continue;
        };
        let files = fs::read_dir(path).unwrap();
        for file in files {
            let path = file.unwrap().path();
            let sent = fs::read(&path).unwrap();
            let lines = String::from_utf8_lossy(&sent).lines().count();
            assert_eq!(text(&sent).lines().count(), lines, "{path:?}");
            assert_eq!(
                unwrap(&sent, &Options::default()).unwrap().warnings,
                [],
                "{path:?}"
            );
        }
    }
}
