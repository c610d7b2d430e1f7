// SPDX-License-Identifier: MIT OR Apache-2.0

//! The messages of the kernel and of systemd-sleep, as journald has kept them.

use std::{
    io::{self, Read},
    ops::Range,
    process::{Child, Command, Stdio},
};

pub const PART: &str = "journal";

/// All that the log's reader uses. The boot's id always comes with them.
const FIELDS: &str = "--output-fields=MESSAGE,_TRANSPORT,SYSLOG_IDENTIFIER,_PID,\
                      _SOURCE_MONOTONIC_TIMESTAMP,_SOURCE_BOOTTIME_TIMESTAMP";
const OF_KERNEL: &str = "_TRANSPORT=kernel";
const OF_SYSTEMD_SLEEP: &str = "SYSLOG_IDENTIFIER=systemd-sleep";

/// The messages of some boots, oldest first: 0 is this one, and 1 the one before.
///
/// A boot has none where there is no journal, or for a user who may not read the system's.
pub struct Boots {
    left: Range<u32>,
    running: Option<Child>,
}

impl Boots {
    pub fn new(boots_ago: Range<u32>) -> Self {
        Self {
            left: boots_ago,
            running: None,
        }
    }

    pub fn one(boots_ago: u32) -> Self {
        Self::new(boots_ago..boots_ago + 1)
    }

    fn end_child(&mut self) {
        if let Some(mut child) = self.running.take() {
            // With its pipe closed it ends by itself, and its status says nothing new.
            drop(child.stdout.take());
            let _ = child.wait();
        }
    }
}

impl Read for Boots {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(output) = self.running.as_mut().and_then(|it| it.stdout.as_mut()) {
                if let len @ 1.. = output.read(buffer)? {
                    return Ok(len);
                }
            }
            self.end_child();
            match self.left.next_back() {
                Some(boots_ago) => {
                    let both = [OF_KERNEL, "+", OF_SYSTEMD_SLEEP];
                    self.running = journalctl(boots_ago).args(both).spawn().ok();
                }
                None => return Ok(0),
            }
        }
    }
}

impl Drop for Boots {
    fn drop(&mut self) {
        self.end_child();
    }
}

/// The start of a boot's messages, which has the kernel's lines on the hardware and the last reset.
pub fn head(boots_ago: u32) -> Vec<u8> {
    let mut head = Vec::new();
    let _ = Boots::one(boots_ago).take(2 << 20).read_to_end(&mut head);
    head
}

/// When the first message that [`Boots`] gives was logged, in seconds since 1970.
pub fn first_time(start: &[u8]) -> Option<u64> {
    let mut records = serde_json::Deserializer::from_slice(start).into_iter();
    let first: serde_json::Value = records.next()?.ok()?;
    let us: u64 = first["__REALTIME_TIMESTAMP"].as_str()?.parse().ok()?;
    Some(us / 1_000_000)
}

/// What systemd-sleep has complained of in this boot, which the kernel's own log lacks.
pub fn complaints() -> Option<Vec<u8>> {
    let mut command = journalctl(0);
    let output = command.args(["--priority=warning", OF_SYSTEMD_SLEEP]);
    Some(output.output().ok()?.stdout).filter(|it| !it.is_empty())
}

fn journalctl(boots_ago: u32) -> Command {
    let mut command = Command::new("journalctl");
    command
        .args(["--quiet", "--no-pager", "--all", "--output=json", FIELDS])
        .arg(format!("--boot={}", -i64::from(boots_ago)))
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    command
}
