// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread record` and `mark` on a running machine.

mod clock;
mod drains;
mod kernel;

use anyhow::Result;
use rig::vm::Guest;
use stb::Capture;
use stb_record::Reading;

const LOAD: &str = "insmod amd_pmc.ko; insmod amd_stb.ko";

/// Setting redaction up takes the emulated CPU longer than most of these recordings.
const RECORD: &str = "stbread record --no-redact";

/// Waits for a recording in the background.
const AWAIT: &str = "until stbread mark --check ready 2>/dev/null; do :; done";

fn read(bundle: Vec<u8>) -> Result<Reading> {
    let mut capture = Capture::default();
    capture.add("bundle", bundle)?;
    Ok(Reading::new(capture)?)
}

/// Records with these arguments.
fn record(guest: &mut Guest, arguments: &str) -> Result<Reading> {
    read(guest.bytes(&format!(
        "{RECORD} -o /tmp/b {arguments} >&2; cat /tmp/b; rm /tmp/b"
    ))?)
}
