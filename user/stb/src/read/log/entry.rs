// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the fields of one record of the journal, or of `dmesg --json`, mean.

use serde::Deserialize;
use serde_json::Value;

use super::{
    fields::{json_object, text_of, Fields},
    prefix::{Line, LEVELS},
};
use crate::model::{stamp::SECOND, Stamp, StampClock};

#[derive(Deserialize)]
pub(crate) struct Entry<'a> {
    #[serde(rename = "MESSAGE", alias = "msg")]
    message: Value,
    #[serde(rename = "_BOOT_ID")]
    pub boot_id: Option<&'a str>,
    #[serde(rename = "_TRANSPORT")]
    transport: Option<&'a str>,
    #[serde(rename = "SYSLOG_IDENTIFIER")]
    program: Option<Value>,
    #[serde(rename = "_PID")]
    pid: Option<Value>,
    /// A number, or from `dmesg -x` a name. `dmesg`'s number includes the facility.
    #[serde(rename = "PRIORITY", alias = "pri")]
    priority: Option<Value>,
    #[serde(rename = "fac")]
    facility: Option<&'a str>,
    #[serde(rename = "time")]
    uptime: Option<Value>,
    #[serde(rename = "_SOURCE_BOOTTIME_TIMESTAMP")]
    source_boottime: Option<&'a str>,
    #[serde(rename = "_SOURCE_MONOTONIC_TIMESTAMP")]
    source_monotonic: Option<&'a str>,
    #[serde(rename = "__REALTIME_TIMESTAMP")]
    realtime: Option<&'a str>,
}

impl<'a> Entry<'a> {
    /// Reads a record that is on one line.
    #[inline(always)]
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(json_object(text)?).ok()
    }

    pub fn of(fields: &'a Fields) -> Option<Self> {
        Self::deserialize(fields).ok()
    }

    fn priority(&self) -> Option<u64> {
        match self.priority.as_ref()? {
            Value::String(name) => {
                let named = LEVELS.iter().position(|level| level == name);
                named.map(|level| level as u64).or(name.parse().ok())
            }
            number => number.as_u64(),
        }
    }

    fn is_from_kernel(&self) -> bool {
        self.transport.is_none_or(|it| it == "kernel")
            && self.facility.is_none_or(|it| it == "kern")
            && self.priority().is_none_or(|it| it < 8)
    }

    /// A program's message comes after `name[pid]: `, as in every other form of a log.
    pub fn message(&self) -> String {
        let message = text_of(&self.message).unwrap_or_default();
        let sender = self.program.as_ref().zip(self.pid.as_ref());
        let sender = sender.filter(|_| !self.is_from_kernel());
        match sender.and_then(|(program, pid)| text_of(program).zip(text_of(pid))) {
            Some((program, pid)) => format!("{program}[{pid}]: {message}"),
            None => message,
        }
    }

    pub fn line<'m>(&self, number: u64, message: &'m str) -> Line<'m> {
        let stamp = |clock, us: Option<u64>| {
            Some(Stamp {
                clock,
                us: us?,
                resolution_us: 1,
            })
        };
        let parse = |us: Option<&str>| us?.parse::<u64>().ok();
        let seconds = self.uptime.as_ref().and_then(Value::as_f64);
        let by_dmesg = seconds.map(|it| (it * SECOND as f64).round() as u64);
        // By its version, journald keeps the kernel's stamp in one source field or in both.
        let by_journal = parse(self.source_boottime.or(self.source_monotonic));
        let logged = stamp(StampClock::Wall, parse(self.realtime));
        Line {
            number,
            stamp: stamp(StampClock::Kernel, by_journal.or(by_dmesg)).or(logged),
            logged,
            utc_offset_s: logged.map(|_| 0),
            zone: None,
            level: self.priority().map(|it| (it % 8) as u8),
            from_kernel: self.is_from_kernel(),
            message,
        }
    }
}
