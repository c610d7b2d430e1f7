// SPDX-License-Identifier: MIT OR Apache-2.0

//! A line's time, and what that time can be trusted for.

use std::ops::Range;

pub(crate) const SECOND: u64 = 1_000_000;
pub(crate) const DAY: u64 = 86_400 * SECOND;

/// What made a [`Stamp`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StampClock {
    /// The kernel, at the event, counting from boot. It stops in sleep on some machines.
    Kernel,
    /// The kernel's clock, which `dmesg` has turned into a date.
    KernelAsDate,
    /// `journalctl -o short-monotonic`: by systemd's version, the kernel's stamp or the
    /// moment at which journald read the line.
    JournalMonotonic,
    /// The date at which a logger read the line. Loggers are frozen for most of a cycle.
    Wall,
    /// As [`Self::Wall`], counted from the start of a leap year because the year is not given.
    WallNoYear,
    /// As [`Self::Wall`], counted from the start of a month whose name is not English. Each such
    /// month is a clock of its own, which a hash of the name tells from the others. With a longer
    /// hash, each stamp would take half as much memory again.
    WallInMonth([u8; 3]),
    /// As [`Self::KernelAsDate`], in such a month.
    KernelInMonth([u8; 3]),
    /// The date at which a tool copied the line into its report, long after the event.
    Report,
}

impl StampClock {
    /// Whether it gives the dates at which a logger read the lines.
    pub(crate) fn is_loggers_date(self) -> bool {
        matches!(self, Self::Wall | Self::WallNoYear | Self::WallInMonth(_))
    }

    /// Whether it is known to give the times at which the kernel wrote the lines.
    pub(crate) fn is_time_of_event(self) -> bool {
        matches!(
            self,
            Self::Kernel | Self::KernelAsDate | Self::KernelInMonth(_)
        )
    }

    pub(crate) fn is_in_unknown_month(self) -> bool {
        matches!(self, Self::WallInMonth(_) | Self::KernelInMonth(_))
    }

    /// The clock of the same date, where `dmesg` wrote it and not a logger.
    pub(crate) fn by_dmesg(self) -> Self {
        match self {
            Self::WallInMonth(name) => Self::KernelInMonth(name),
            _ => Self::KernelAsDate,
        }
    }
}

/// The time on one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// What made it.
    pub clock: StampClock,
    /// Microseconds since boot or, for a date, since 1970.
    pub us: u64,
    /// The value of its last digit.
    pub resolution_us: u32,
}

impl Stamp {
    /// Reads `12.345678`.
    pub(crate) fn parse(clock: StampClock, seconds: &str) -> Option<Self> {
        let (us, resolution_us) = decimal(seconds, SECOND as u32)?;
        Some(Self {
            clock,
            us,
            resolution_us,
        })
    }

    /// Whether it is the kernel's own count from boot, which ftrace and anchors share.
    pub fn is_kernels(self) -> bool {
        self.clock == StampClock::Kernel
    }

    /// Whether it is the date at which a logger read the line.
    pub fn is_loggers_date(self) -> bool {
        self.clock.is_loggers_date()
    }

    /// The time since `earlier`, if they share a clock that is fine enough to show it.
    pub fn since(self, earlier: Self) -> Option<u64> {
        const LEAP_DAY: Range<u64> = 59 * DAY..60 * DAY;
        if self.clock != earlier.clock {
            return None;
        }
        let mut now = self.us;
        if self.clock == StampClock::WallNoYear {
            if earlier.us.saturating_sub(now) > 300 * DAY {
                now += 366 * DAY;
            }
            // Without the year, nothing says whether there was a 29 February.
            if earlier.us < LEAP_DAY.start && now >= LEAP_DAY.end || now >= 366 * DAY + LEAP_DAY.end
            {
                return None;
            }
        }
        let resolution = u64::from(self.resolution_us.max(earlier.resolution_us));
        now.checked_sub(earlier.us).filter(|&us| us > resolution)
    }
}

/// Reads a decimal number of `unit_us` as microseconds, with the value of its last digit.
pub(crate) fn decimal(text: &str, unit_us: u32) -> Option<(u64, u32)> {
    let point = text.bytes().position(|byte| matches!(byte, b'.' | b','));
    let (whole, fraction) = text.split_at(point.unwrap_or(text.len()));
    let mut us = number(whole)? * u64::from(unit_us);
    let mut step = unit_us;
    for digit in fraction.bytes().skip(1) {
        let digit = char::from(digit).to_digit(10)?;
        if step > 1 {
            step /= 10;
            us += u64::from(digit * step);
        }
    }
    Some((us, step))
}

/// Reads digits alone, and few enough that microseconds made from them cannot overflow.
#[inline]
pub(crate) fn number(text: &str) -> Option<u64> {
    let add = |sum: u64, byte: u8| {
        byte.is_ascii_digit()
            .then(|| sum * 10 + u64::from(byte - b'0'))
    };
    (1..=12)
        .contains(&text.len())
        .then(|| text.bytes().try_fold(0, add))?
}
