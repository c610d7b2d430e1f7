// SPDX-License-Identifier: MIT OR Apache-2.0

//! An entry's time.

/// When an entry was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Time {
    /// Nanoseconds since the first entry that has a known time.
    Known(u64),
    /// Nanoseconds since the start of its segment, if no gap in it hides a wrap.
    Local(u64),
    /// Its wrap count, or its side of a sleep, cannot be shown.
    Unknown,
}

impl Time {
    pub(super) const LOCAL: u64 = 1 << 63;
    pub(super) const UNKNOWN: u64 = u64::MAX;
    pub(super) const LATEST: u64 = Self::LOCAL - 2;

    /// The time on the timeline, in nanoseconds.
    pub fn known(self) -> Option<u64> {
        match self {
            Self::Known(ns) => Some(ns),
            _ => None,
        }
    }

    /// Half the size, for a column of millions.
    #[inline]
    pub(super) fn pack(self) -> u64 {
        match self {
            Self::Known(ns) => ns.min(Self::LATEST),
            Self::Local(ns) => ns.min(Self::LATEST) | Self::LOCAL,
            Self::Unknown => Self::UNKNOWN,
        }
    }

    #[inline]
    pub(super) fn unpack(packed: u64) -> Self {
        match packed {
            Self::UNKNOWN => Self::Unknown,
            Self::LOCAL.. => Self::Local(packed - Self::LOCAL),
            _ => Self::Known(packed),
        }
    }
}
