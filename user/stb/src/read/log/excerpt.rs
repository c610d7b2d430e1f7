// SPDX-License-Identifier: MIT OR Apache-2.0

//! The lines of a log that are not messages: pasted counters, and the tail of a trace.
//!
//! Their parsers need a few whole lines at a time, so those are set aside as the log goes by.

/// Each begins, or lies within, a panic's tail, `smu_fw_info`, `s0ix_stats` or `suspend_stats`.
pub(super) const NEEDLES: [&str; 13] = [
    "amd_stb: tail",
    "Table Version",
    "Hint Count",
    "S0i3 Status",
    "S0ix Entry",
    "success:",
    FAIL,
    "failed_resume",
    "last_failed_",
    "_hw_sleep",
    "suspend_stats",
    "success <==",
    "fail <==",
];

const FAIL: &str = "fail:";

/// [`NEEDLES`] for a whole log. [`FAIL`] is short and of common letters, which would slow its search
/// down, and so it is spelled out with the start of each count.
pub(super) fn long_needles() -> impl Iterator<Item = String> {
    let ends = |digit| [" ", "\r", "\n"].map(|end| format!("{FAIL}{digit}{end}"));
    let one_digit = (0..10).flat_map(ends);
    let spaced = (0..10).map(|digit| format!("{FAIL} {digit}"));
    let more_digits = (10..100).map(|count| format!("{FAIL}{count}"));
    let others = NEEDLES
        .into_iter()
        .filter(|&it| it != FAIL)
        .map(String::from);
    others.chain(one_digit).chain(spaced).chain(more_digits)
}

/// How many lines are kept after one that holds a needle: `smu_fw_info` has one for each block.
const REACH: u64 = 48;

#[derive(Debug, Default)]
pub(crate) struct Excerpt {
    pub text: String,
    /// The number that each of its lines has in the log.
    numbers: Vec<u64>,
    /// The last line that is to be kept.
    pub(super) until: u64,
}

impl Excerpt {
    #[inline(always)]
    pub(super) fn push(&mut self, number: u64, text: &str, has_needle: bool) {
        if has_needle {
            self.until = number + REACH;
        }
        if number <= self.until {
            self.text.push_str(text);
            self.text.push('\n');
            self.numbers.push(number);
        }
    }

    /// The log's number for one of these lines, both counted from 1.
    pub fn line_in_log(&self, line: u64) -> u64 {
        let number = line
            .checked_sub(1)
            .and_then(|at| self.numbers.get(at as usize));
        number.copied().unwrap_or(0)
    }
}
