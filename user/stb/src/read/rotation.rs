// SPDX-License-Identifier: MIT OR Apache-2.0

//! Knows the files of a rotated log by their names.

use std::cmp::Reverse;

use crate::{Capture, Kind, Part};

/// The logs that a syslog daemon writes. Other numbered files may be from different machines.
const LOGS: [&str; 6] = [
    "kern.log",
    "kernel.log",
    "syslog",
    "messages",
    "debug",
    "everything.log",
];

/// Sorts the files of one log, oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Age {
    /// `messages-20250302`
    Dated(u64),
    /// `kern.log.2.gz`. The present file has number 0.
    Numbered(Reverse<u64>),
}

/// The path of the present file of the log that `path` belongs to, and its age.
pub(crate) fn split(path: &str) -> Option<(&str, Age)> {
    let endings = [".gz", ".xz", ".zst"];
    let path = endings
        .iter()
        .find_map(|it| path.strip_suffix(it))
        .unwrap_or(path);
    let numbered = |separator| {
        let (log, number) = path.rsplit_once(separator)?;
        Some((log, number.parse::<u64>().ok()?))
    };
    let (log, age) = match (numbered('.'), numbered('-')) {
        (Some((log, number)), _) => (log, Age::Numbered(Reverse(number.saturating_add(1)))),
        (_, Some((log, date))) => (log, Age::Dated(date)),
        _ => (path, Age::Numbered(Reverse(0))),
    };
    LOGS.contains(&log.rsplit('/').next()?)
        .then_some((log, age))
}

impl Capture {
    /// The files of each kernel log, oldest first. Rotation and pstore spread one over several.
    pub fn logs(&self) -> Vec<Vec<&Part>> {
        #[derive(PartialEq, Eq, Hash)]
        enum Key<'a> {
            Pstore,
            Rotated(&'a str),
            Alone(usize),
        }
        let mut logs = indexmap::IndexMap::<_, Vec<&Part>>::new();
        for (place, part) in self.parts_of(Kind::KernelLog).enumerate() {
            let key = match split(&part.name) {
                _ if part.is_pstore() => Key::Pstore,
                Some((log, _)) => Key::Rotated(log),
                None => Key::Alone(place),
            };
            logs.entry(key).or_default().push(part);
        }
        for files in logs.values_mut() {
            files.sort_by_key(|part| split(&part.name).map(|(_, age)| age));
        }
        logs.into_values().collect()
    }
}
