// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a copied store holds: records, each after a zero byte, and baselines.

#![no_main]

use stb::history::{Record, Trend};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(cycles) = stb::baseline::parse(input) {
        let again = stb::baseline::parse(&stb::baseline::to_bytes(&cycles));
        assert_eq!(again.ok(), Some(cycles));
    }
    let files = input.split(|&byte| byte == 0);
    let mut records: Vec<_> = files.filter_map(|file| Record::parse(file).ok()).collect();
    records.sort_by_key(|record| record.id);
    let trend = Trend::of(&records, &[]);
    assert!(trend.tally.failed <= trend.tally.of);
    assert!(stb::history::findings_since(&records, 0)
        .iter()
        .all(|it| it.count > 0));
    for sleep in records.iter().filter_map(Record::sleep) {
        assert!(sleep.drain().ok().is_none_or(|drain| drain.watts > 0.0));
        assert!(sleep.residency().is_none_or(|share| share <= 100.0));
    }
});
