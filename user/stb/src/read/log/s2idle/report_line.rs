// SPDX-License-Identifier: MIT OR Apache-2.0

//! The lines in which amd-s2idle, and `amd_s2idle.py` before it, report a sleep.

use crate::model::{
    stamp::{decimal, number, SECOND},
    Signal, SCI_IRQ,
};

/// What one such line says.
#[derive(Clone, Debug, PartialEq)]
pub enum ReportLine<'a> {
    /// A report begins.
    Title,
    /// The kernel's messages for the test with this number follow.
    Heading(u64),
    /// A test begins.
    Start,
    Irq(u32),
    /// The pins that were active at the wake.
    Gpios(Vec<u32>),
    /// How often the kernel suspended in one test.
    Suspends(u64),
    /// How often the hardware went to sleep in it.
    HardwareSleeps(u64),
    /// From the request to the return, in microseconds.
    Length(u64),
    /// Microseconds in hardware sleep. In a table, it comes with the number of its test.
    Residency {
        us: u64,
        test: Option<u64>,
    },
    /// Millionths of the length in hardware sleep, from a row that was typed out as a list.
    Share(u64),
    Row(Row<'a>),
}

/// A row of the summary.
#[derive(Clone, Debug, PartialEq)]
pub struct Row<'a> {
    /// The test's number, which the console's table lacks.
    pub test: Option<u64>,
    pub start: &'a str,
    pub length_us: u64,
    pub residency_us: u64,
    pub signals: Vec<Signal>,
}

const BARS: [char; 2] = ['|', '│'];

impl<'a> ReportLine<'a> {
    pub fn parse(message: &'a str) -> Option<Self> {
        if let Some(row) = Row::parse(message) {
            return Some(Self::Row(row));
        }
        let text = message.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
        let word_after = |start: &str| text.strip_prefix(start)?.split([' ', ':']).next();
        let count_after = |start| number(word_after(start)?);
        let time_after =
            |start: &str| length_us(text.strip_prefix(start)?.trim_ascii().split(" (").next()?);
        Some(if text.starts_with("s2idle report created") {
            Self::Title
        } else if let Some(test) = text.strip_prefix("Cycle ").and_then(number) {
            Self::Heading(test)
        } else if text.starts_with("Suspend timer programmed")
            || (text.starts_with("Started at ") && text.contains("(cycle finish"))
        {
            Self::Start
        } else if let Some(irq) = count_after("Woke up from IRQ ") {
            Self::Irq(irq.try_into().ok()?)
        } else if let Some(count) = count_after("Suspend count: ") {
            Self::Suspends(count)
        } else if let Some(count) = count_after("Hardware sleep cycle count: ") {
            Self::HardwareSleeps(count)
        } else if let Some(pins) = text.strip_prefix("GPIOs active: ") {
            let pins = pins.split(|c: char| !c.is_ascii_digit());
            Self::Gpios(pins.filter_map(|pin| pin.parse().ok()).collect())
        } else if let Some(us) = time_after("Userspace suspended for ").or(time_after("Duration:"))
        {
            Self::Length(us)
        } else if let Some(percent) = text.strip_prefix("Hardware Sleep:") {
            Self::Share(share(percent.trim_ascii())?)
        } else if text.starts_with("Did not reach hardware sleep") {
            let test = cells(message).next().and_then(number);
            Self::Residency { us: 0, test }
        } else {
            let us = time_after("In a hardware sleep state for ")?;
            Self::Residency { us, test: None }
        })
    }

    /// Whether it says how a sleep went.
    pub fn is_result(&self) -> bool {
        matches!(
            self,
            Self::Length(_) | Self::Residency { .. } | Self::Share(_) | Self::Row(_)
        )
    }
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    let line = line.strip_prefix(BARS).unwrap_or(line);
    let line = line.strip_suffix(BARS).unwrap_or(line);
    line.split(BARS).map(str::trim_ascii)
}

impl<'a> Row<'a> {
    /// The columns of the battery and the power, which lie before the last two, come and go.
    fn parse(line: &'a str) -> Option<Self> {
        let mut cells = cells(line).peekable();
        let test = cells.next_if(|it| number(it).is_some()).and_then(number);
        let start = cells
            .next()
            .filter(|it| it.len() == 19 && it.starts_with("20"))?;
        let length_us = length_us(cells.next()?)?;
        let share = share(cells.next()?)?;
        // A report that was made of the database also has the exact time.
        let exact = cells.peek().and_then(|it| self::length_us(it));
        let rest: Vec<_> = cells.collect();
        let mut signals = Vec::new();
        if let [.., pins, interrupts] = rest[..] {
            signals.extend(interrupts.split(", ").filter_map(interrupt));
            let pins = pins.split(", ").filter_map(|pin| pin.parse().ok());
            signals.extend(pins.map(Signal::Gpio));
        }
        Some(Self {
            test,
            start,
            length_us,
            residency_us: exact.unwrap_or(part_of(length_us, share)),
            signals,
        })
    }
}

/// Reads `97.50%` as millionths.
fn share(text: &str) -> Option<u64> {
    Some(decimal(text.strip_suffix('%')?, 10_000)?.0)
}

pub(super) fn part_of(length_us: u64, millionths: u64) -> u64 {
    (length_us as f64 * millionths as f64 / 1e6) as u64
}

/// The table names an interrupt by its handler, where it knows that.
fn interrupt(name: &str) -> Option<Signal> {
    match name {
        "ACPI SCI" => Some(Signal::Irq(SCI_IRQ)),
        _ if name.contains(char::is_alphabetic) && !name.ends_with(['%', 'W']) => {
            // The pin has its own cell, and is the more exact source.
            (name != "GPIO Controller").then(|| Signal::Source(name.to_owned()))
        }
        _ => name.parse().ok().map(Signal::Irq),
    }
}

/// Reads `0:02:00`, `0:00:12.386591` or `2 days, 1:00:00`.
fn length_us(text: &str) -> Option<u64> {
    let (days, time) = match text.rsplit_once(' ') {
        Some((days, time)) => (number(days.split_once(" day")?.0)?, time),
        None => (0, text),
    };
    let (hours, rest) = time.split_once(':')?;
    let (minutes, seconds) = rest.split_once(':')?;
    let minutes = (days * 24 + number(hours)?) * 60 + number(minutes)?;
    let (us, _) = decimal(seconds, SECOND as u32)?;
    minutes.checked_mul(60 * SECOND)?.checked_add(us)
}
