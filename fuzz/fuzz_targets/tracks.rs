// SPDX-License-Identifier: MIT OR Apache-2.0

//! Several parts as tracks, and those in Perfetto's format.

#![no_main]

#[path = "../../user/stb/tests/tracks/sound.rs"]
mod sound;

/// No log holds this byte, and a snapshot seldom.
const BETWEEN_PARTS: u8 = 0xF5;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut capture = stb::Capture::default();
    for (number, part) in input.splitn(3, |&byte| byte == BETWEEN_PARTS).enumerate() {
        if capture.add(&number.to_string(), part.to_vec()).is_err() {
            return;
        }
    }
    let _ = sound::Built::new(capture, &stb::Options::default());
});
