// SPDX-License-Identifier: MIT OR Apache-2.0

//! A log or statistics through the whole diagnosis, and a file of rules.

#![no_main]

mod pipeline;

use std::io::{BufReader, Cursor};

use pipeline::{report, KNOWLEDGE};
use stb::{fleet::group, Capture, Kind, Position};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let (true, Ok(text)) = (input.starts_with(b"[[rule]]"), std::str::from_utf8(input)) {
        let mut knowledge = KNOWLEDGE.clone();
        if knowledge.add_rules(text).is_err() {
            assert_eq!(
                knowledge.rules.iter().count(),
                KNOWLEDGE.rules.iter().count()
            );
        }
        return;
    }
    let mut capture = Capture::default();
    capture.add_as("log", Kind::KernelLog, input.to_vec());
    let Some(diagnosis) = report(&capture, false) else {
        return;
    };
    // A stream unpacks what starts like a compressed file, as no text does.
    if input
        .iter()
        .take(4)
        .all(|byte| (b' '..=b'~').contains(byte))
        && !input.starts_with(b"BZh")
    {
        let streamed = |size| {
            let (mut stream, bytes) = (Capture::default(), Cursor::new(input.to_vec()));
            stream.add_large_log("log", BufReader::with_capacity(size, bytes));
            let report = report(&stream, false).unwrap();
            (report.cycles, report.findings)
        };
        let in_pieces = streamed(1 + input.len() % 97);
        // A stream loses its quoting and its markup, which `add_as` leaves.
        if input.iter().any(|byte| b"&<>`~".contains(byte)) {
            assert_eq!(in_pieces, streamed(input.len()));
        } else {
            assert_eq!(in_pieces.0, diagnosis.cycles);
            assert_eq!(in_pieces.1, diagnosis.findings);
        }
    }

    group([("log", &diagnosis)]);
    let lines = 1 + input.iter().filter(|&&byte| byte == b'\n').count() as u64;
    let of_cycles = diagnosis.cycles.iter().map(|c| &c.citations);
    for evidence in of_cycles
        .chain(diagnosis.findings.iter().map(|f| &f.evidence))
        .flatten()
    {
        assert!(matches!(evidence.position, Position::Line(line) if (1..=lines).contains(&line)));
        assert!(!evidence.text.contains(char::is_control));
    }
    for finding in &diagnosis.findings {
        assert!(!finding.message.contains(char::is_control));
        assert!(finding
            .cycles
            .iter()
            .all(|&id| id <= diagnosis.cycles.len()));
    }
});
