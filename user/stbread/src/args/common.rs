// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the flags of several commands share.

use std::{ops::RangeInclusive, time::Duration};

/// How results are written.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Csv,
}

/// How results that are no table are written.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum DocumentFormat {
    Text,
    Json,
}

/// Reads a number with an optional unit out of `units`, which gives each one's factor.
pub fn scaled(text: &str, units: &[(&str, f64)]) -> Result<f64, String> {
    let text = text.trim().replace('_', "");
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = &text[number.len()..];
    let known = units.iter().find(|it| it.0.eq_ignore_ascii_case(unit));
    let factor = known.map(|it| it.1).or(unit.is_empty().then_some(1.0));
    match (number.trim_end().parse::<f64>(), factor) {
        (Ok(number), Some(factor)) if number.is_finite() && number >= 0.0 => Ok(number * factor),
        _ => {
            let names: Vec<_> = units.iter().map(|unit| unit.0).collect();
            let names = names.join(", ");
            Err(format!("expected a number, with or without one of {names}"))
        }
    }
}

/// Reads a time in seconds. Every flag that takes a time takes these units.
pub fn seconds(text: &str) -> Result<f64, String> {
    const DAY: f64 = 86_400.0;
    const UNITS: [(&str, f64); 13] = [
        ("us", 1e-6),
        ("ms", 1e-3),
        ("s", 1.0),
        ("m", 60.0),
        ("min", 60.0),
        ("h", 3600.0),
        ("hours", 3600.0),
        ("d", DAY),
        ("day", DAY),
        ("days", DAY),
        ("w", 7.0 * DAY),
        ("week", 7.0 * DAY),
        ("weeks", 7.0 * DAY),
    ];
    scaled(text, &UNITS)
        .map_err(|_| "expected a number, with or without one of us, ms, s, min, h, d, w".into())
}

/// Reads a time within a `range` of seconds, which `words` gives for the error.
pub fn time_in(text: &str, range: RangeInclusive<f64>, words: &str) -> Result<Duration, String> {
    match seconds(text)? {
        time if range.contains(&time) => Ok(Duration::from_micros((time * 1e6).round() as u64)),
        _ => Err(format!("expected a time from {words}")),
    }
}

/// Reads a size in bytes.
pub fn size(text: &str) -> Result<usize, String> {
    let [k, m, g] = [10, 20, 30].map(|shift| f64::from(1 << shift));
    let units = [
        ("K", k),
        ("KiB", k),
        ("M", m),
        ("MiB", m),
        ("G", g),
        ("GiB", g),
    ];
    match scaled(text, &units)? {
        size if (1.0..isize::MAX as f64).contains(&size) => Ok(size as usize),
        _ => Err("expected a size above 0 that can be addressed".into()),
    }
}
