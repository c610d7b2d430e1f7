// SPDX-License-Identifier: MIT OR Apache-2.0

//! The kernel's `suspend_stats`: the debugfs file, or the sysfs folder as `grep` or `head` show it.

use serde::Serialize;

use crate::model::Outcome;
use crate::{
    model::firmware::Found,
    read::counters::figures::{fields, micros},
};

/// The kernel's counts of its suspends since boot.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct SuspendStats {
    /// How many sleeps came back.
    pub success: Option<u64>,
    /// How many gave up on the way down.
    pub fail: u64,
    /// How often a device failed in `resume`, `resume_early` and `resume_noirq`.
    pub failed_resume: [u64; 3],
    /// The last device that failed.
    pub last_failed_dev: Option<String>,
    /// The last error.
    pub last_failed_errno: Option<i32>,
    /// The step of the last failure, such as `freeze` or `suspend_noirq`.
    pub last_failed_step: Option<String>,
    /// The last sleep's time in the deepest state.
    pub last_hw_sleep_us: Option<u64>,
    /// The time in the deepest state of all sleeps since boot.
    pub total_hw_sleep_us: Option<u64>,
    /// Where it was read.
    #[serde(skip)]
    pub found: Found,
}

impl SuspendStats {
    /// Words that only this text has.
    pub(crate) const SIGNS: [&'static str; 3] = ["last_failed_", "last_hw_sleep", "suspend_stats/"];

    /// The files of the sysfs folder that are read. Only this folder has the first.
    pub(crate) const FILES: [&'static str; 8] = [
        "last_failed_step",
        "fail",
        "failed_resume",
        "failed_resume_early",
        "failed_resume_noirq",
        "last_failed_dev",
        "last_failed_errno",
        "last_hw_sleep",
    ];

    /// Whether the sysfs folder has a file of this name.
    pub(crate) fn is_file(name: &str) -> bool {
        let step = name.strip_prefix("failed_").unwrap_or_default();
        let step = step.trim_end_matches("_noirq").trim_end_matches("_late");
        Self::FILES.contains(&name)
            || matches!(name, "success" | "max_hw_sleep" | "total_hw_sleep")
            || matches!(step, "freeze" | "prepare" | "suspend")
    }

    /// The sysfs folder as one text, in the form that `grep -r .` gives. `None` if the files that
    /// `read` finds by their names are another folder's.
    pub fn text_of_folder(read: impl Fn(&str) -> Option<Vec<u8>>) -> Option<Vec<u8>> {
        let line =
            |name: &str| Some([name.as_bytes(), b":", read(name)?.trim_ascii(), b"\n"].concat());
        let [first, others @ ..] = Self::FILES;
        let mut text = line(first)?;
        text.extend(others.into_iter().filter_map(line).flatten());
        Some(text)
    }

    /// `None` unless `text` has values of it. Of two readings, the later counts.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (mut stats, mut is_sure) = (Self::default(), false);
        let mut heading = None;
        for (line, content) in (1..).zip(text.lines()) {
            let content = content.trim();
            let named = content
                .strip_prefix("==> ")
                .and_then(|c| c.strip_suffix(" <=="));
            // A prompt with `cat FILE` names the next line as well.
            let named = named.or(content.split_once("cat /sys/").map(|(_, path)| path));
            let pair = match (std::mem::replace(&mut heading, named), named) {
                (_, Some(_)) => None,
                (Some(path), None) => Some((path, content)),
                (None, None) => fields(content),
            };
            let Some((path, value)) = pair else { continue };
            if stats.set(path.rsplit('/').next().unwrap_or(path), value) {
                is_sure |= Self::SIGNS.iter().any(|sign| path.contains(sign));
                if stats.found.line == 0 {
                    stats.found.line = line;
                }
            }
        }
        is_sure.then_some(stats)
    }

    /// Returns whether the key is known and its value fits it.
    fn set(&mut self, key: &str, value: &str) -> bool {
        let is_name = !value.is_empty() && !value.contains(char::is_control);
        let name = is_name.then(|| value.to_owned());
        match (key, value.parse::<u64>()) {
            ("success", Ok(count)) => self.success = Some(count),
            ("total_hw_sleep", Ok(us)) => self.total_hw_sleep_us = Some(us),
            ("fail", Ok(count)) => self.fail = count,
            ("failed_resume", Ok(count)) => self.failed_resume[0] = count,
            ("failed_resume_early", Ok(count)) => self.failed_resume[1] = count,
            ("failed_resume_noirq", Ok(count)) => self.failed_resume[2] = count,
            ("last_hw_sleep", Ok(_)) => self.last_hw_sleep_us = micros(value).ok().flatten(),
            ("last_failed_errno", _) => {
                self.last_failed_errno = value.parse().ok().filter(|&n| n < 0)
            }
            ("last_failed_dev", _) => self.last_failed_dev = name,
            ("last_failed_step", _) => self.last_failed_step = name,
            _ => return false,
        }
        true
    }

    /// How many failures it counts, on either side.
    pub(crate) fn failures(&self) -> u64 {
        let counted = self
            .failed_resume
            .iter()
            .fold(self.fail, |sum, &n| sum.saturating_add(n));
        counted.max(self.last_failed_step.is_some().into())
    }

    /// How the last failed cycle ended.
    pub(crate) fn last_failure(&self) -> Option<Outcome> {
        match self.last_failed_step.as_deref() {
            Some(step) if step.starts_with("resume") => Some(Outcome::ResumeFailed),
            step => (step.is_some() || self.fail > 0).then_some(Outcome::Aborted),
        }
    }

    /// The device, unless the last failure was the freezer's and so names none.
    pub(crate) fn culprit(&self) -> Option<&str> {
        let by_device = self.last_failed_step.as_deref() != Some("freeze");
        self.last_failed_dev.as_deref().filter(|_| by_device)
    }
}
