// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a rule can look for in the firmware's trace: codes, and a limit on the time between two.

use std::fmt;

use serde::{de::Error, Deserialize, Deserializer};

use super::names::Pattern;
use crate::Duration;

/// The fields that the sentences of such a rule may use.
pub(super) const FIELDS: [&str; 7] = [
    "name",
    "from",
    "from_name",
    "to",
    "to_name",
    "took",
    "within",
];

/// A code as a number, or a set of them as text.
impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a postcode, such as \"0xEA00E3xx\"")]
        enum Written {
            Number(u32),
            Text(String),
        }
        match Written::deserialize(deserializer)? {
            Written::Number(code) => Ok(Self::exact(code)),
            Written::Text(text) => text.parse().map_err(D::Error::custom),
        }
    }
}

/// A length of time, or of ticks where there is no rate.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) enum Time {
    Us(f64),
    Ticks(f64),
}

impl TryFrom<String> for Time {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let number = text.trim().trim_end_matches(char::is_alphabetic);
        let unit = text.trim()[number.len()..].to_lowercase();
        let number = number.trim().parse::<f64>().ok();
        let number = number.filter(|it| it.is_finite() && *it >= 0.0);
        match (number, &*unit) {
            (Some(number), "s") => Ok(Self::Us(number * 1e6)),
            (Some(number), "ms") => Ok(Self::Us(number * 1e3)),
            (Some(number), "us" | "µs") => Ok(Self::Us(number)),
            (Some(number), "ticks") => Ok(Self::Ticks(number)),
            _ => Err("expected a time in s, ms, us or ticks, such as \"20ms\""),
        }
    }
}

impl Time {
    /// `time` in the unit of this limit, and whether it surely exceeds it. `None` if `time` is not
    /// known in that unit.
    pub fn judge(self, time: Duration) -> Option<(Self, bool)> {
        Some(match self {
            Self::Us(limit) => {
                let least = time.us? - time.uncertainty_us.unwrap_or(0.0);
                (Self::Us(time.us?), least > limit)
            }
            Self::Ticks(limit) => (Self::Ticks(time.ticks? as f64), time.ticks? as f64 > limit),
        })
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Us(us @ ..1e3) => write!(f, "{us:.0} us"),
            Self::Us(us @ ..1e6) => write!(f, "{:.1} ms", us / 1e3),
            Self::Us(us) => write!(f, "{:.2} s", us / 1e6),
            Self::Ticks(ticks) => write!(f, "{ticks:.0} ticks"),
        }
    }
}
