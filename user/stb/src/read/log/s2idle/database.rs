// SPDX-License-Identifier: MIT OR Apache-2.0

//! Writes the rows of amd-s2idle's database as a report like that tool's own.
//!
//! The report is read like any other. A bundle keeps it, and citations count its lines.

use std::collections::BTreeMap;

use jiff::civil::DateTime;

use crate::model::stamp::SECOND;

/// The GPIO controller's interrupt. It is left out if the pin is known.
const GPIO_IRQ: &str = "7";

/// The rows of a table, by the start of their test: a local time such as 20250102030405.
pub type Rows<T> = BTreeMap<i64, Vec<T>>;

/// The tables of amd-s2idle's database. The library has no SQLite, so the caller reads them.
#[derive(Clone, Debug, Default)]
pub struct Database {
    /// `prereq_data`: the symbol and the message of each check.
    pub checks: Rows<String>,
    /// `debug`: the messages of the kernel and of the tool.
    pub debug: Rows<String>,
    /// `cycle_data`: the symbol and the message of each remark on a test.
    pub remarks: Rows<String>,
    /// `cycle`.
    pub tests: Rows<Test>,
    /// `battery`; `None` for a row that lacks a figure.
    pub batteries: Rows<Option<Battery>>,
}

/// One test, which is one sleep as a rule.
#[derive(Clone, Debug, Default)]
pub struct Test {
    /// When it ended, in the form of its start.
    pub end: i64,
    /// The time in hardware sleep.
    pub hardware_s: f64,
    /// The time for which the kernel was suspended.
    pub kernel_s: f64,
    /// The time that the test was to take.
    pub requested_s: f64,
    /// The numbers of the pins that were active at the wake, with any text between them.
    pub pins: String,
    /// The numbers of the interrupts that woke the machine, with any text between them.
    pub interrupts: String,
}

/// A battery's levels around a test, in µWh or µAh.
#[derive(Clone, Debug, Default)]
pub struct Battery {
    /// At the start.
    pub before: f64,
    /// At the end.
    pub after: f64,
    /// When it is full.
    pub full: f64,
    /// It has a `W` if the levels are energy.
    pub unit: String,
}

impl Database {
    /// The last run of the checks, and every test. A test that is left out gives a warning.
    pub fn report(&self, warnings: &mut Vec<String>) -> String {
        let lines = |rows: &Rows<String>, start| {
            let rows = rows.get(start).into_iter().flatten();
            String::from_iter(rows.flat_map(|line| [line, "\n"]))
        };
        let mut report = String::from("# s2idle report created from its database\n\n");
        if let Some(start) = self.checks.keys().last() {
            report += &(lines(&self.checks, start) + &lines(&self.debug, start));
        }
        let (mut messages, mut summary) = (String::new(), String::new());
        let tests = self.tests.iter();
        let tests = tests.filter_map(|(start, rows)| Some((start, rows.first()?)));
        for (number, (start, test)) in tests.enumerate() {
            match self.cells(*start, test) {
                Ok(cells) => summary += &format!("| {number} | {} |\n", cells.join(" | ")),
                Err(why) => {
                    let start = date(*start).map_or(start.to_string(), written_date);
                    warnings.push(format!("the test of {start} is left out: {why}"));
                    continue;
                }
            }
            for line in lines(&self.remarks, start).lines() {
                report += &format!("| {number} | {line} |\n");
            }
            messages += &format!("\nCycle {number}\n\n{}", lines(&self.debug, start));
        }
        format!("{report}{messages}\n## Summary\n{summary}")
    }

    /// A test's row in the summary, or why it has none.
    fn cells(&self, start: i64, test: &Test) -> Result<Vec<String>, &'static str> {
        // The tool writes a row of zeros before the sleep, and replaces it afterwards.
        let is_blank = [test.hardware_s, test.kernel_s, test.requested_s] == [0.0; 3];
        if is_blank && !self.remarks.contains_key(&start) {
            return Err("it has no result, so the machine may not have come back from it");
        }
        let dates = date(start).zip(date(test.end));
        let (from, to) = dates.ok_or("its times are damaged")?;
        let seconds = from.duration_until(to).as_secs_f64();
        // Both dates are cut to whole seconds.
        if seconds < 0.0 || !(0.0..=seconds + 1.0).contains(&test.hardware_s) {
            return Err("its time in hardware sleep does not fit its length");
        }
        let length = seconds.max(1.0);
        let hardware_s = test.hardware_s.min(length);
        let mut cells = vec![
            written_date(from),
            written_length(seconds),
            format!("{:.2}%", 100.0 * hardware_s / length),
            // The tool's own reports lack this cell. In a night, the share is seconds off.
            written_length(hardware_s),
        ];
        let battery = self
            .batteries
            .get(&start)
            .and_then(|it| it.first()?.as_ref());
        cells.extend(
            battery
                .and_then(|it| it.cells(length))
                .into_iter()
                .flatten(),
        );
        let [pins, mut interrupts] = [&test.pins, &test.interrupts].map(|text| {
            let numbers = text.split(|c: char| !c.is_ascii_digit());
            Vec::from_iter(numbers.filter(|it| !it.is_empty()))
        });
        interrupts.retain(|&it| it != GPIO_IRQ || pins.is_empty());
        cells.extend([pins.join(", "), interrupts.join(", ")]);
        Ok(cells)
    }
}

impl Battery {
    /// Its level, its change and the power. A battery that counts charge gives none of them.
    fn cells(&self, seconds: f64) -> Option<[String; 3]> {
        let change = self.after - self.before;
        (self.full > 0.0 && self.unit.contains('W')).then(|| {
            [
                format!("{:.2}%", 100.0 * self.before / self.full),
                format!("{:.2}%", 100.0 * change / self.full),
                format!("{:.2}W", change / 1e6 / (seconds / 3600.0)),
            ]
        })
    }
}

fn date(digits: i64) -> Option<DateTime> {
    DateTime::strptime("%Y%m%d%H%M%S", digits.to_string()).ok()
}

fn written_date(date: DateTime) -> String {
    date.strftime("%F %T").to_string()
}

/// Such as `8:00:00` or `0:00:12.386591`.
fn written_length(seconds: f64) -> String {
    let us = (seconds * 1e6).round() as u64;
    let (seconds, fraction) = (us / SECOND, us % SECOND);
    let (hours, minutes, seconds) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
    match fraction {
        0 => format!("{hours}:{minutes:02}:{seconds:02}"),
        _ => format!("{hours}:{minutes:02}:{seconds:02}.{fraction:06}"),
    }
}
