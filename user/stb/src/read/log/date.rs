// SPDX-License-Identifier: MIT OR Apache-2.0

//! Dates at the start of a line.

use std::hash::BuildHasher;

use jiff::{
    civil::{Date, DateTime, Time},
    fmt::temporal::Pieces,
    tz::Offset,
};
use rustc_hash::FxBuildHasher;

use crate::model::stamp::{decimal, number, DAY, SECOND};
use crate::model::{Stamp, StampClock};

/// Stands in for a year that is not given. It has a 29 February.
const LEAP_YEAR: i16 = 1972;

/// The resolution of a time that is given without its seconds: they were 59 at most.
pub(super) const NO_SECONDS_US: u32 = 59 * SECOND as u32;

/// Reads `2024-02-16T10:00:26.051836-08:00`, or the same with a space for the `T`. Also returns
/// the seconds by which its zone is ahead of UTC, if it has one.
pub(super) fn iso(text: &str) -> Option<(Stamp, Option<i32>, &str)> {
    let [_, _, _, _, b'-', _, _, b'-', _, _, b'T' | b' ', ..] = text.as_bytes() else {
        return None;
    };
    let (time, rest) = word(&text[11..]);
    let pieces = Pieces::parse(&text[..11 + time.len()]).ok()?;
    let offset = pieces.to_numeric_offset();
    let date = pieces.date().to_datetime(pieces.time()?);
    let stamp = Stamp {
        clock: StampClock::Wall,
        us: us_since_1970(date, offset.unwrap_or(Offset::UTC))?,
        resolution_us: resolution_us(time)?,
    };
    Some((stamp, offset.map(|it| it.seconds()), rest))
}

/// Reads `Dec 24 08:55:56` or `Tue Dec 24 08:55:56 2024`, in any language.
pub(super) fn named(text: &str) -> Option<(Stamp, &str)> {
    let (mut month, rest) = word(text);
    let (mut day, mut rest) = word(rest);
    // A weekday, and names of two words, may come first.
    for _ in 0..4 {
        let (time, after) = word(rest);
        if time.as_bytes().get(2) == Some(&b':') {
            let day = number(day.trim_end_matches('.'))?.try_into().ok()?;
            let (year, after_year) = word(after);
            return match number(year) {
                Some(year @ 1970..=2999) => {
                    Some((stamp(Some(year as i16), month, day, time)?, after_year))
                }
                _ => Some((stamp(None, month, day, time)?, after)),
            };
        }
        (month, day, rest) = (day, time, after);
    }
    None
}

/// Reads `Mar 4 10:01` or `Mar14 10:01`, as `dmesg -H` dates the first line of each minute.
pub(super) fn minute(text: &str) -> Option<(Stamp, &str)> {
    let (date, time) = text.rsplit_once(' ').filter(|(_, time)| time.len() == 5)?;
    let (month, day) = date.split_at_checked(date.len().checked_sub(2)?)?;
    let day = number(day.trim_ascii_start())?.try_into().ok()?;
    let stamp = Stamp {
        resolution_us: NO_SECONDS_US,
        ..stamp(None, month.trim_ascii(), day, &format!("{time}:00"))?
    };
    Some((stamp, ""))
}

/// The first word, and what follows the spaces after it.
#[inline]
pub(super) fn word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_at(first_space(text.as_bytes()));
    (word, rest.trim_ascii_start())
}

/// The place of the first space, or the length if there is none. Words are too short to repay a
/// call of `memchr`, so this looks at eight bytes at a time.
#[inline]
fn first_space(bytes: &[u8]) -> usize {
    const EACH_BYTE: u64 = u64::MAX / 0xFF;
    let mut at = 0;
    while let Some(eight) = bytes[at..].first_chunk() {
        // The lowest byte that is zero is the lowest whose top bit a borrow sets.
        let bits = u64::from_le_bytes(*eight) ^ (EACH_BYTE * u64::from(b' '));
        let zeros = bits.wrapping_sub(EACH_BYTE) & !bits & (EACH_BYTE << 7);
        if zeros != 0 {
            return at + zeros.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at + bytes[at..].iter().take_while(|&&byte| byte != b' ').count()
}

fn stamp(year: Option<i16>, month: &str, day: i8, time: &str) -> Option<Stamp> {
    let (time, resolution_us) = time_of_day(time)?;
    let (clock, days) = match (month_number(month), year) {
        (Some(month), Some(year)) => {
            let date = Date::new(year, month, day).ok()?;
            let since_1970 = date.duration_since(Date::constant(1970, 1, 1));
            (StampClock::Wall, since_1970.as_hours() as u64 / 24)
        }
        (Some(month), None) => {
            let date = Date::new(LEAP_YEAR, month, day).ok()?;
            (StampClock::WallNoYear, date.day_of_year() as u64 - 1)
        }
        (None, _) => {
            let [a, b, c, ..] = FxBuildHasher.hash_one((month, year)).to_le_bytes();
            let day = (1..=31).contains(&day).then_some(day)?;
            (StampClock::WallInMonth([a, b, c]), day as u64 - 1)
        }
    };
    Some(Stamp {
        clock,
        us: days * DAY + time.duration_since(Time::midnight()).as_micros() as u64,
        resolution_us,
    })
}

/// The time, and the value of its last digit.
fn time_of_day(text: &str) -> Option<(Time, u32)> {
    // Each line of a journal has this form, which needs no general parser.
    let in_seconds = || {
        let [_, _, b':', _, _, b':', _, _] = text.as_bytes() else {
            return None;
        };
        let part = |at: usize| Some(number(&text[at..at + 2])? as i8);
        Some((
            Time::new(part(0)?, part(3)?, part(6)?, 0).ok()?,
            SECOND as u32,
        ))
    };
    in_seconds().or_else(|| Some((text.parse().ok()?, resolution_us(text)?)))
}

/// Knows English names, and names that are numbers, such as `12月`. Each line of a journal comes
/// here, so it does not use jiff's `%b`, which interprets a format at each call.
fn month_number(name: &str) -> Option<i8> {
    const NAMES: &[u8] = b"janfebmaraprmayjunjulaugsepoctnovdec";
    let short = <[u8; 3]>::try_from(name.as_bytes()).ok();
    let short = short.map(|it| it.map(|byte| byte.to_ascii_lowercase()));
    let named = short.and_then(|short| NAMES.chunks_exact(3).position(|it| it == short));
    let numbered = || number(name.trim_matches(|c: char| !c.is_ascii_digit()));
    match named.map(|at| at as u64 + 1).or_else(numbered)? {
        month @ 1..=12 => Some(month as i8),
        _ => None,
    }
}

fn us_since_1970(time: DateTime, offset: Offset) -> Option<u64> {
    offset
        .to_timestamp(time)
        .ok()?
        .as_microsecond()
        .try_into()
        .ok()
}

/// The value of the last digit of the seconds in `08:55:56.25`, which a zone may follow.
fn resolution_us(time: &str) -> Option<u32> {
    let seconds = time.get(6..)?.split(['+', '-', 'Z']).next()?;
    Some(decimal(seconds, SECOND as u32)?.1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_form_of_a_zone_gives_its_offset() {
        let zones = ["", "Z", "+01:00", "-0800", "+03"];
        let offset = |zone| {
            super::iso(&format!("2024-02-16T10:00:26{zone} a"))
                .unwrap()
                .1
        };
        let offsets = [None, Some(0), Some(3600), Some(-28_800), Some(10_800)];
        assert_eq!(zones.map(offset), offsets);
    }
}
