// SPDX-License-Identifier: MIT OR Apache-2.0

//! Quantities for people.

use stb::Duration;

/// Microseconds in the unit that suits them, to about four digits.
pub fn micros(us: f64) -> String {
    let (value, unit) = match us {
        ..999.95 => (us, "us"),
        ..999_950.0 => (us / 1e3, "ms"),
        ..7200e6 => (us / 1e6, "s"),
        _ => (us / 3600e6, "h"),
    };
    let places = match value {
        _ if unit == "us" && value.fract() == 0.0 => 0,
        ..9.9995 if unit != "us" => 3,
        ..99.995 if unit != "us" => 2,
        _ => 1,
    };
    format!("{value:.places$} {unit}")
}

/// A duration, with its uncertainty where that is over 1%.
pub fn duration(duration: Duration) -> String {
    match (duration.us, duration.uncertainty_us, duration.ticks) {
        (Some(us), Some(error), _) if error > us / 100.0 => {
            let (scale, unit) = match us.max(error) {
                ..1e3 => (1.0, "us"),
                ..1e6 => (1e3, "ms"),
                _ => (1e6, "s"),
            };
            // As many places as give the uncertainty two digits.
            let places = (1.0 - (error / scale).log10().floor()).clamp(0.0, 3.0) as usize;
            format!("{:.places$}±{:.places$} {unit}", us / scale, error / scale)
        }
        (Some(us), ..) => micros(us),
        (None, _, Some(ticks)) => format!("{ticks} ticks"),
        (None, _, None) => "unknown".into(),
    }
}

pub fn hertz(hz: f64) -> String {
    match hz {
        ..1e3 => format!("{hz:.2} Hz"),
        ..1e6 => format!("{:.3} kHz", hz / 1e3),
        _ => format!("{:.2} MHz", hz / 1e6),
    }
}

/// A postcode, with its name if it has one.
pub fn code(code: u32, name: Option<String>) -> String {
    match name {
        Some(name) => format!("{code:#010x} ({name})"),
        None => format!("{code:#010x}"),
    }
}

/// Such as "1 entry" and "2 entries".
pub fn count(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_change_where_rounding_would_add_a_digit() {
        let shown = [0.0, 12.34, 999.96, 45_678.0, 999_960.0, 61e6, 9e9].map(micros);
        let expected = [
            "0 us", "12.3 us", "1.000 ms", "45.68 ms", "1.000 s", "61.00 s", "2.500 h",
        ];
        assert_eq!(shown, expected);
    }

    #[test]
    fn an_uncertainty_is_shown_when_it_matters() {
        let with_error = |us, error| Duration {
            uncertainty_us: Some(error),
            ..Duration::from_us(us, stb::Basis::Boottime)
        };
        assert_eq!(duration(with_error(8.2e6, 3e6)), "8.2±3.0 s");
        assert_eq!(duration(with_error(600e6, 3e6)), "600.0 s");
        assert_eq!(duration(Duration::from_ticks(Some(7))), "7 ticks");
    }
}
