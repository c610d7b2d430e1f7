// SPDX-License-Identifier: MIT OR Apache-2.0

//! Decides for each line of a log whether it is evidence, and redacts it if so.

use std::borrow::Cow;

use memchr::{memchr, memchr2};

use super::{
    journal,
    senders::{self, Unknown},
    Detail, Redactor,
};
use crate::{
    abi::TailLine,
    model::StampClock,
    read::log::{fields::json_object, marker, s2idle, Line, Sender},
};

/// What a line says about the one after it.
#[derive(Clone, Copy, PartialEq)]
enum Previous {
    Other,
    /// The kernel's message, at this indentation. It may go on in lines that are indented more.
    Kernel(usize),
    /// A program's message, likewise.
    Program(usize),
    /// A program's message in syslog or the journal, which goes on until a line has a date again.
    Logged,
    /// The name of a counter's file.
    CounterHeading,
    /// A line of a panic's tail that was cut before its end.
    Tail,
}

/// One printable line, and what the reader makes of it.
struct Row<'t> {
    text: &'t str,
    indent: usize,
    line: Line<'t>,
}

pub(super) struct Log<'r> {
    pub redactor: &'r mut Redactor,
    unknown: Unknown,
    previous: Previous,
    /// The last line that showed its form was one of `dmesg`, which names no host.
    is_dmesg: bool,
    /// The kernel's last line began with `kernel:` and no host, so any other name is a program's.
    has_bare_senders: bool,
}

impl<'r> Log<'r> {
    pub fn new(redactor: &'r mut Redactor, unknown: Unknown) -> Self {
        Self {
            redactor,
            unknown,
            previous: Previous::Other,
            is_dmesg: false,
            has_bare_senders: false,
        }
    }

    /// `text` is one printable line, or a wrapped one put together.
    pub fn line<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        let previous = std::mem::replace(&mut self.previous, Previous::Other);
        let body = text.trim_start_matches([' ', '>']);
        let indent = text.len() - body.len();
        if body.is_empty() {
            return text.into();
        }
        if let Some(object) = json_object(body) {
            if let Some(record) = journal::one_line(self.redactor, object, self.unknown) {
                return record.into();
            }
        }
        let (line, sender) = Line::with_sender(0, text);
        let row = Row { text, indent, line };
        let line = &row.line;
        let has_prefix = line.message.len() < body.len();
        // The end of an array of bytes begins like a record of /dev/kmsg.
        if memchr(b'"', &text.as_bytes()[..text.len() - line.message.len()]).is_some() {
            return journal::cut_record(self.redactor, body).into();
        }
        let without_pid = || self.sender_without_pid(line).filter(|_| has_prefix);
        let Some(sender) = sender.or_else(without_pid) else {
            let has_date = is_dated_by_a_logger(line);
            if has_prefix && !has_date {
                let first = line.message.split(' ').next().unwrap_or_default();
                if self.has_bare_senders && first.ends_with(':') && !self.redactor.is_evidence(line)
                {
                    self.previous = Previous::Program(indent);
                    return self.redactor.blank(line.message).into();
                }
                (self.is_dmesg, self.has_bare_senders) = (true, false);
                return self.in_kernels_log(&row, None);
            }
            return self.unattributed(&row, previous);
        };
        self.is_dmesg = sender.host.is_none();
        if sender.program.is_none() {
            self.has_bare_senders = sender.host.is_none();
        }
        // In dmesg, the first word of a program's name looks like a host.
        let is_sure = sender.program.is_none() || is_dated_by_a_logger(line);
        let is_sure = is_sure || sender.program.is_some_and(|it| it.starts_with("systemd"));
        if let Some(host) = sender.host.filter(|_| is_sure) {
            self.redactor.names.add_sender(host);
        }
        match sender.program {
            None => self.in_kernels_log(&row, sender.host),
            Some(_) => self.of_program(&row, sender),
        }
    }

    /// `host name: `, which reads like the kernel's `driver device: ` unless the host is known.
    fn sender_without_pid<'t>(&self, line: &Line<'t>) -> Option<Sender<'t>> {
        let has_date = is_dated_by_a_logger(line);
        if self.is_dmesg && !has_date {
            return None;
        }
        let (host, rest) = line.message.split_once(' ')?;
        let (program, text) = rest.split_once(": ").unwrap_or(("", rest));
        let is_host = self.redactor.names.is_sender(host)
            || (has_date && senders::is_about_sleep(program, text));
        is_host.then_some(Sender {
            host: Some(host),
            program: Some(program),
            text,
        })
    }

    /// Programs can write to the kernel's log too.
    fn in_kernels_log<'t>(&mut self, row: &Row<'t>, host: Option<&'t str>) -> Cow<'t, str> {
        let (text, line) = (row.text, &row.line);
        let mut writer = Sender::parse(line.message).filter(|it| it.program.is_some());
        // amd-s2idle copies what systemd wrote there, and leaves out its name.
        let is_copy = line.stamp.is_some_and(|it| it.clock == StampClock::Report);
        if is_copy && senders::looks_like_systemds(line.message) {
            writer = Some(Sender {
                host: None,
                program: Some("systemd"),
                text: line.message,
            });
        }
        if writer.is_some() || !line.from_kernel {
            let sender = Sender {
                host: host.or(writer.and_then(|it| it.host)),
                program: writer.map_or(Some(""), |it| it.program),
                text: writer.map_or(line.message, |it| it.text),
            };
            return self.of_program(row, sender);
        }
        self.previous = Previous::Kernel(row.indent);
        if self.is_tail(line.message) {
            return self.assemble(text, host, line.message, line.message.into());
        }
        let message = self.redactor.message(line, line.message);
        self.assemble(text, host, line.message, message)
    }

    fn of_program<'t>(&mut self, row: &Row<'t>, sender: Sender<'t>) -> Cow<'t, str> {
        let (text, line) = (row.text, &row.line);
        self.previous = if is_dated_by_a_logger(line) {
            Previous::Logged
        } else {
            Previous::Program(row.indent)
        };
        let program = sender.program.unwrap_or_default();
        if !senders::is_about_sleep(program, sender.text) && !self.redactor.is_evidence(line) {
            return self.redactor.blank(line.message).into();
        }
        // The reader drops a caller's id that the sender's text still has.
        let written = &text[text.len() - sender.text.len().min(line.message.len())..];
        let message = self.redactor.message(line, written);
        self.assemble(text, sender.host, written, message)
    }

    /// A line with no sender, and with no time that only the kernel gives.
    fn unattributed<'t>(&mut self, row: &Row<'t>, previous: Previous) -> Cow<'t, str> {
        let (text, line, message) = (row.text, &row.line, row.line.message);
        if previous == Previous::Tail && message.bytes().all(is_in_tail) {
            if !message.ends_with('.') {
                self.previous = Previous::Tail;
            }
            return text.into();
        }
        if marker(0, text).is_some() || self.is_tail(message) {
            return self.redactor.device_text(text);
        }
        if let Some(heading) = senders::counter_heading(message) {
            self.previous = Previous::CounterHeading;
            return self.redactor.device_text(heading);
        }
        let is_value = previous == Previous::CounterHeading && !message.contains(' ');
        if is_value || senders::is_counter(message) {
            return self.redactor.device_text(text);
        }
        if self.unknown == Unknown::Blank && message.contains("\",\"") {
            return journal::cut_record(self.redactor, message).into();
        }
        let is_continuation = match previous {
            Previous::Kernel(above) | Previous::Program(above) => row.indent > above,
            Previous::Logged => text.starts_with(' '),
            _ => false,
        };
        let is_kept = if is_continuation {
            self.previous = previous;
            matches!(previous, Previous::Kernel(_)) || self.redactor.is_evidence(line)
        } else if self.unknown == Unknown::Keep {
            return self.redactor.prose(text);
        } else {
            let is_logged = previous == Previous::Logged && !line.is_banner();
            if is_logged {
                self.previous = previous;
            }
            (!is_logged && senders::looks_like_the_kernels(message))
                || senders::is_from_a_report(message)
                || s2idle::ReportLine::parse(message).is_some()
                || self.redactor.is_evidence(line)
        };
        if !is_kept {
            return self.redactor.blank(message).into();
        }
        // Patterns look for a message's start, which follows a prefix of an unknown form.
        let (host, written) = split_unknown_prefix(message);
        let is_program = Sender::parse(written).is_some_and(|it| it.program.is_some());
        if is_program && !self.redactor.is_evidence(line) {
            return self.redactor.blank(message).into();
        }
        host.inspect(|host| self.redactor.names.add_sender(host));
        let redacted = self.redactor.message(line, written);
        self.assemble(text, host, written, redacted)
    }

    /// `text` with an alias for `host`, which lies in it, and with `redacted` for its end `message`.
    fn assemble<'t>(
        &mut self,
        text: &'t str,
        host: Option<&str>,
        message: &str,
        redacted: Cow<str>,
    ) -> Cow<'t, str> {
        let redactor = &mut *self.redactor;
        let prefix = &text[..text.len() - message.len()];
        // grep puts a file's name first.
        let has_file = memchr2(b'/', b'@', prefix.as_bytes()).is_some();
        let is_same = host.is_none() && !has_file && matches!(redacted, Cow::Borrowed(_));
        if is_same || redactor.is_learning {
            host.inspect(|host| redactor.aliases.reserve(host));
            return text.into();
        }
        let (before, alias, after) = match host.filter(|host| !host.is_empty()) {
            Some(host) => {
                let start = host.as_ptr() as usize - text.as_ptr() as usize;
                let alias = redactor.alias(Detail::Host, host);
                (&prefix[..start], alias, &prefix[start + host.len()..])
            }
            None => (prefix, "", ""),
        };
        if has_file {
            let alias = alias.to_owned();
            let (before, after) = (redactor.device_text(before), redactor.device_text(after));
            return [&*before, &alias, &after, &redacted].concat().into();
        }
        [before, alias, after, &redacted].concat().into()
    }

    /// Whether a message has a line of the trace that the driver logs in a panic. Its base64 must
    /// stay as it is.
    fn is_tail(&mut self, message: &str) -> bool {
        let rest = message.strip_prefix("amd_stb: ").unwrap_or(message);
        let is_tail = rest.starts_with(TailLine::WORD) && rest.bytes().all(is_in_tail);
        if is_tail && !rest.ends_with('.') {
            self.previous = Previous::Tail;
        }
        is_tail
    }
}

fn is_in_tail(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/ .".contains(&byte)
}

/// Whether the line has the date of syslog or the journal, after which a sender is due.
fn is_dated_by_a_logger(line: &Line) -> bool {
    line.stamp.is_some_and(|stamp| stamp.is_loggers_date())
}

/// The host and the message in `file:12:date host kernel: message` or `[a time] message`.
fn split_unknown_prefix(text: &str) -> (Option<&str>, &str) {
    let (host, rest) = match text.split_once(" kernel: ") {
        Some((before, rest)) => (before.rsplit(' ').next(), rest),
        None => (None, text),
    };
    let bracketed = rest.strip_prefix('[').and_then(|it| it.split_once("] "));
    let timed = bracketed.filter(|(time, _)| time.ends_with(|c: char| c.is_ascii_digit()));
    let message = timed.map_or(rest, |(_, rest)| rest.trim_ascii_start());
    (host, message)
}
