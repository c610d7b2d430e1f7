// SPDX-License-Identifier: MIT OR Apache-2.0

//! Finds the lines that report a failure by their words. Most logs lack the kernel's levels.

use std::{collections::HashSet, sync::LazyLock};

use regex::bytes::Regex;

use crate::{model::Severity, tracks::Tone, Report};

/// Whole words only, so that `errors=remount-ro` and `fail_fast` do not match.
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?ix-u) (?:^|[^\w.=/-]) (?:
        (?: fail(?:s|ed|ure)? | error | abort(?:ed|ing) | timed\ out | unable\ to | not\ responding
          | didn't\ reach | refusing\ to | corruption | kernel\ panic | general\ protection\ fault
          | returns\ -\d+ ) (?:$|[^\w=/-])
        | time-?out (?:[.!]?$|,|\ waiting)
        | (?:bug|oops|warning): )";
    Regex::new(pattern).expect("the tests compile it")
});

/// The lines that the diagnosis quotes for an error.
pub struct Failures<'a>(HashSet<&'a str>);

impl<'a> Failures<'a> {
    pub fn of(report: &'a Report) -> Self {
        let failed = report.cycles.iter().filter(|it| it.outcome.is_failure());
        let errors = report.findings.iter();
        let errors = errors.filter(|it| it.severity == Severity::Error);
        let quoted = failed.flat_map(|it| &it.citations);
        let quoted = quoted.chain(errors.flat_map(|it| &it.evidence));
        Self(quoted.map(|it| &*it.text).collect())
    }

    /// A line that reports a failure is an error if it is quoted for one, and else a warning.
    pub fn tone(&self, message: &str) -> Option<Tone> {
        let is_harmless = |end: usize| {
            let (said, rest) = message.as_bytes().split_at(end);
            said.to_ascii_lowercase().ends_with(b"error ")
                && (rest == b"0" || rest.starts_with(b"containment"))
        };
        FAILURE
            .find_iter(message.as_bytes())
            .find(|it| !is_harmless(it.end()))?;
        Some(if self.0.contains(message) {
            Tone::Error
        } else {
            Tone::Warning
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_report_a_failure() {
        let failures = Failures(HashSet::from(["BUG: here"]));
        let tones = |lines: &[&str]| Vec::from_iter(lines.iter().map(|it| failures.tone(it)));
        let failed = [
            "x: Failed (-5)",
            "ring timeout, seq=5",
            "returns -16",
            "error 05",
        ];
        assert_eq!(tones(&failed), [Some(Tone::Warning); 4]);
        let harmless = [
            "errors=ro",
            "a.fail",
            "timeout 30 s",
            "error 0",
            "error containment",
        ];
        assert_eq!(tones(&harmless), [None; 5]);
        assert_eq!(failures.tone("BUG: here"), Some(Tone::Error));
    }
}
