// SPDX-License-Identifier: MIT OR Apache-2.0

//! A bundle of each format version, as it was written then.

use stb::{cycles::Outcome, Capture};

#[test]
fn version_1_opens_whole() {
    let mut capture = Capture::default();
    let file = include_bytes!("../../../../samples/bundle-v1.stb.tar.zst");
    capture.add("v1", file.into()).unwrap();
    let timeline = stb::decode(&capture, &stb::Options::default()).unwrap();

    assert_eq!((capture.parts.len(), &timeline.warnings[..]), (12, &[][..]));
    let cycles = stb::join::join(&timeline).cycles;
    let outcomes: Vec<_> = cycles.iter().map(|cycle| cycle.outcome).collect();
    assert_eq!(outcomes, [Outcome::Resumed, Outcome::Slept]);
    assert_eq!(timeline.identity.unwrap().smu.unwrap(), "76.87.0");
}
