// SPDX-License-Identifier: MIT OR Apache-2.0

//! What `dmesg`, loggers and other tools put before a message.

use std::array;

use super::date::{self, word};
use crate::model::stamp::{number, SECOND};
use crate::{
    model::{Stamp, StampClock},
    text::lines::split_run,
};

pub(super) const BANNER: &str = "Linux version ";
pub(super) const LEVELS: [&str; 8] = [
    "emerg", "alert", "crit", "err", "warn", "notice", "info", "debug",
];

/// One line of a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    /// Counts from 1.
    pub number: u64,
    /// The best of the times on the line.
    pub stamp: Option<Stamp>,
    /// The date at which a logger read it, even if the kernel's stamp is the better time.
    pub logged: Option<Stamp>,
    /// How far its date is ahead of UTC, if it says.
    pub utc_offset_s: Option<i32>,
    /// The start of its time zone's name, which only `journalctl -o short-full` gives.
    pub zone: Option<[u8; 4]>,
    /// From 0 (emergency) to 7 (debug).
    pub level: Option<u8>,
    /// False if the line shows that a program wrote it.
    pub from_kernel: bool,
    /// The text after the prefixes, free of control characters.
    pub message: &'a str,
}

/// Who wrote a line, as syslog and the journal say after its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sender<'a> {
    pub host: Option<&'a str>,
    /// `None` for the kernel.
    pub program: Option<&'a str>,
    /// What it wrote.
    pub text: &'a str,
}

impl<'a> Sender<'a> {
    /// Reads `host kernel: ` or `host name[pid]: `, where the host is optional.
    #[inline(always)]
    pub fn parse(text: &'a str) -> Option<Self> {
        let (first, rest) = word(text);
        let (host, (tag, text)) = if first.ends_with(':') {
            (None, (first, rest))
        } else {
            (Some(first), word(rest))
        };
        let program = match tag {
            "kernel:" => None,
            _ => Some(program_name(tag)?),
        };
        Some(Self {
            host,
            program,
            text,
        })
    }
}

/// What is in the brackets that `text` starts with, and what follows them.
fn bracketed(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix('[')?;
    let end = rest.bytes().position(|byte| byte == b']')?;
    Some((&rest[..end], &rest[end + 1..]))
}

/// Reads `   12.345678]`. Most lines have exactly this, which one pass can read.
#[inline(always)]
fn uptime(text: &str) -> Option<(Stamp, &str)> {
    let (seconds, rest) = split_run(text.trim_ascii_start(), u8::is_ascii_digit);
    let [b'.', _, _, _, _, _, _, b']', ..] = rest.as_bytes() else {
        return None;
    };
    let stamp = Stamp {
        clock: StampClock::Kernel,
        us: number(seconds)? * SECOND + number(&rest[1..7])?,
        resolution_us: 1,
    };
    Some((stamp, &rest[8..]))
}

fn program_name(tag: &str) -> Option<&str> {
    let (name, pid) = tag.strip_suffix("]:")?.rsplit_once('[')?;
    // Drivers write `name[0]: ` too, but no process has that id.
    (number(pid)? > 0).then_some(name)
}

/// Parses lines in turn. A logger puts the same prefix before all that it reads in one second, so
/// the last such prefix is kept.
#[derive(Default)]
pub(super) struct LineParser {
    prefix: String,
    /// What that says.
    line: Option<Line<'static>>,
}

impl LineParser {
    /// As [`Line::parse`].
    #[inline]
    pub fn parse<'a>(&mut self, number: u64, text: &'a str) -> Line<'a> {
        // A stamp or a caller in brackets would be more of the prefix.
        let message = text.strip_prefix(&self.prefix);
        let message = message.filter(|it| !matches!(it.as_bytes(), [] | [b' ' | b'[', ..]));
        if let Some((line, message)) = self.line.as_ref().zip(message) {
            return Line {
                number,
                message,
                ..*line
            };
        }
        let line = Line::parse(number, text);
        let prefix = &text[..text.len() - line.message.len()];
        if line.logged.is_some() && prefix.ends_with(" kernel: ") {
            prefix.clone_into(&mut self.prefix);
            self.line = Some(Line {
                message: "",
                ..line
            });
        }
        line
    }
}

impl<'a> Line<'a> {
    /// Each form is tried on each line, so a paste may mix them.
    #[inline]
    pub(crate) fn parse(number: u64, text: &'a str) -> Self {
        Self::with_sender(number, text).0
    }

    /// As [`Self::parse`], and who wrote the line if it says so.
    #[inline(always)]
    pub(crate) fn with_sender(number: u64, text: &'a str) -> (Self, Option<Sender<'a>>) {
        let mut line = Self {
            number,
            stamp: None,
            logged: None,
            utc_offset_s: None,
            zone: None,
            level: None,
            from_kernel: true,
            message: split_run(text, |it| matches!(it, b' ' | b'>')).1,
        };
        if line.take_bracketed().is_none() {
            if line.take_kmsg().is_some() {
                return (line, None);
            }
            line.take_priority().or_else(|| line.take_level_names());
            line.take_bracketed().or_else(|| line.take_date());
        }
        line.logged = line.stamp.filter(|stamp| stamp.is_loggers_date());
        let sender = Sender::parse(line.message);
        // A program's `host name[pid]: ` stays in the message.
        line.from_kernel &= sender.is_none_or(|sender| sender.program.is_none());
        if let Some(kernel) = sender.filter(|sender| sender.program.is_none()) {
            line.message = kernel.text;
            if let Some(stamp) = line
                .stamp
                .as_mut()
                .filter(|s| s.clock == StampClock::Kernel)
            {
                stamp.clock = StampClock::JournalMonotonic;
            }
            // syslog keeps the kernel's own stamp, which is the better one.
            line.take_bracketed();
        }
        line.take_caller();
        (line, sender)
    }

    /// Whether it is the first message of a boot.
    pub fn is_banner(&self) -> bool {
        let version = self.message.strip_prefix(BANNER);
        self.from_kernel && version.is_some_and(|v| v.starts_with(|c: char| c.is_ascii_digit()))
    }

    fn set_priority(&mut self, priority: u64) {
        self.level = Some((priority % 8) as u8);
        self.from_kernel = priority < 8;
    }

    /// `6,339,5140900,-;`
    fn take_kmsg(&mut self) -> Option<()> {
        let comma = self.message.bytes().take(5).position(|byte| byte == b',')?;
        let priority = number(&self.message[..comma])?;
        let (head, message) = self.message.split_once(';')?;
        let us = head.split(',').nth(2)?.parse().ok()?;
        self.set_priority(priority);
        self.stamp = Some(Stamp {
            clock: StampClock::Kernel,
            us,
            resolution_us: 1,
        });
        self.message = message;
        Some(())
    }

    /// `<6>`
    fn take_priority(&mut self) -> Option<()> {
        let (priority, rest) = self.message.strip_prefix('<')?.split_once('>')?;
        self.set_priority(number(priority)?);
        self.message = rest.trim_ascii_start();
        Some(())
    }

    /// `kern  :info  : `
    fn take_level_names(&mut self) -> Option<()> {
        let (facility, rest) = self.message.split_at_checked(6)?;
        let (level, rest) = rest.strip_prefix(':')?.split_once(':')?;
        self.level = Some(LEVELS.iter().position(|&name| name == level.trim_end())? as u8);
        self.from_kernel = facility.trim_end() == "kern";
        self.message = rest.trim_ascii_start();
        Some(())
    }

    /// `[   12.345678]` or `[Tue Dec 24 08:55:56 2024]`, either with the `<delta>` of `dmesg -d`.
    #[inline(always)]
    fn take_bracketed(&mut self) -> Option<()> {
        let Some((stamp, rest)) = uptime(self.message.strip_prefix('[')?) else {
            return self.take_rarer_bracketed();
        };
        (self.stamp, self.message) = (Some(stamp), rest.trim_ascii_start());
        Some(())
    }

    fn take_rarer_bracketed(&mut self) -> Option<()> {
        let (inside, rest) = bracketed(self.message)?;
        let inside = inside.trim_ascii_start();
        let first = word(inside).0;
        if let Some(stamp) = Stamp::parse(StampClock::Kernel, first).filter(|_| first.contains('.'))
        {
            self.stamp = Some(stamp);
        } else if let Some((stamp, _)) = date::named(inside).or_else(|| date::minute(inside)) {
            let clock = stamp.clock.by_dmesg();
            self.stamp = Some(Stamp { clock, ..stamp });
        } else {
            // `dmesg -H` counts from the line before, which only the reader knows.
            Stamp::parse(StampClock::Kernel, first.strip_prefix('+')?)?;
        }
        self.message = rest.trim_ascii_start();
        Some(())
    }

    fn take_date(&mut self) -> Option<()> {
        let (first, after_first) = word(self.message);
        let unix = || {
            let stamp = Stamp::parse(StampClock::Wall, first).filter(|_| first.len() == 17)?;
            Some((stamp, Some(0), after_first))
        };
        // `short-full` has a weekday before the date and a zone's name after it.
        let full = || {
            let dated = date::iso(after_first).filter(|_| first.starts_with(char::is_alphabetic));
            let (stamp, offset, rest) = dated?;
            let (zone, rest) = word(rest);
            self.zone = Some(array::from_fn(|at| {
                zone.as_bytes().get(at).copied().unwrap_or(0)
            }));
            Some((stamp, offset, rest))
        };
        let (mut stamp, offset, mut rest) = date::iso(self.message)
            .or_else(|| date::named(self.message).map(|(stamp, rest)| (stamp, None, rest)))
            .or_else(full)
            .or_else(unix)?;
        self.utc_offset_s = offset;
        if let ("DEBUG:" | "INFO:" | "WARNING:" | "ERROR:", message) = word(rest) {
            (stamp.clock, rest) = (StampClock::Report, message);
        } else if first.contains('T') && first.contains(',') {
            // Only `dmesg --time-format iso` writes a decimal comma.
            stamp.clock = StampClock::KernelAsDate;
        }
        self.stamp = Some(stamp);
        self.message = rest;
        Some(())
    }

    /// `[  T123]` or `[    C0]`, from `CONFIG_PRINTK_CALLER`.
    #[inline]
    fn take_caller(&mut self) -> Option<()> {
        let (inside, rest) = bracketed(self.message)?;
        number(inside.trim_ascii_start().strip_prefix(['T', 'C'])?)?;
        self.message = rest.trim_ascii_start();
        Some(())
    }
}
