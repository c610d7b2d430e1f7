// SPDX-License-Identifier: MIT OR Apache-2.0

//! The JSON of a digest, through all that is worked out over many reports.

#![no_main]

use stb::fleet::{self, digest::Digest, Breakdown, Field, Gate};

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    let packed = zstd::encode_all(json, -5).unwrap();
    let Ok(digest) = Digest::parse(&[b"STBDIGST\x01\0\0\0", &packed[..]].concat(), 1 << 24) else {
        return;
    };
    let mut reports = Vec::from_iter(digest.reports.into_iter().map(|(_, report)| report));
    fleet::count_once(&mut Vec::from_iter(&mut reports));
    for row in Breakdown::new(&reports, &Field::new("bios")).rows {
        assert!(row.rate.low <= row.rate.rate && row.rate.rate <= row.rate.high);
    }
    let reports = Vec::from_iter(&reports);
    if let Ok(same) = Gate::new([&reports, &reports], 0.2) {
        assert_eq!(same.regressions().count(), 0);
    }
    let (a, b) = reports.split_at(reports.len() / 2);
    let _ = Gate::new([a, b], 0.2);
});
