// SPDX-License-Identifier: MIT OR Apache-2.0

//! The `key: value` lines in which the kernel gives its figures.

/// No counter holds more than a year; firmware leaves garbage in some.
const MAX_US: u64 = 366 * 24 * 3600 * 1_000_000;

/// Splits `key: value`, without the spaces and quoting that pasting adds.
pub(crate) fn fields(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let key = key.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '>' | '\u{FEFF}'));
    Some((key.trim_end(), value.trim()))
}

/// The kernel prints unsigned counters as signed, so garbage is often negative.
pub(crate) fn counter(value: &str) -> Result<Option<u64>, String> {
    match value.parse::<i128>() {
        Ok(number) => Ok(u64::try_from(number).ok()),
        Err(_) => Err(format!("{value:?} is not a whole number")),
    }
}

pub(crate) fn micros(value: &str) -> Result<Option<u64>, String> {
    Ok(counter(value)?.filter(|&us| us <= MAX_US))
}
