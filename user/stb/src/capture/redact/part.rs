// SPDX-License-Identifier: MIT OR Apache-2.0

//! Cuts a text part into lines, and gives each to the code for its kind.

use std::{
    borrow::Cow,
    io::{self, BufRead, Write},
};

use super::{
    ftrace, journal,
    log::Log,
    redactor::Announced,
    senders::{self, Unknown},
    stored, Redactor,
};
use crate::{
    read::{
        lines::printable,
        log::{
            fields::{is_structure, FieldRecord},
            is_wrapped, Line,
        },
    },
    Kind,
};

/// Output is written in pieces of about this many bytes.
const PIECE: usize = 64 << 10;

/// The state between two lines. It holds back no more than a line, or one record of the journal.
struct Stream<'r> {
    kind: Kind,
    log: Log<'r>,
    held: Held,
    record: Option<FieldRecord>,
    out: Vec<u8>,
}

/// A line that waits until the next shows whether it was wrapped.
#[derive(Default)]
struct Held {
    /// Printable, and put together.
    text: String,
    /// As it came, with its line breaks.
    raw: Vec<u8>,
    /// The length of its last piece.
    width: usize,
    /// What became of the line before, if that was changed.
    changed_before: String,
}

impl Redactor {
    /// Redacts a part that is too large to hold. A binary one is copied as it is.
    pub fn copy(
        &mut self,
        kind: Kind,
        mut content: impl BufRead,
        mut out: impl Write,
    ) -> io::Result<()> {
        if !kind.is_text(content.fill_buf()?) {
            return io::copy(&mut content, &mut out).map(drop);
        }
        (self.announced, self.last_boot_id) = (Announced::Nothing, None);
        // A record of the store is attached to its bundle.
        let is_record = kind == Kind::Attachment && stored::is_stored(content.fill_buf()?);
        let unknown = match kind {
            Kind::KernelLog | Kind::Ftrace | Kind::PmcStats => Unknown::Blank,
            _ => Unknown::Keep,
        };
        let mut stream = Stream {
            kind: if is_record { Kind::Identity } else { kind },
            log: Log::new(self, unknown),
            held: Held::default(),
            record: None,
            out: Vec::new(),
        };
        let mut lacks_line_feed = false;
        loop {
            // Only a line that runs past the end of the buffer is copied.
            let (buffer, mut line) = (content.fill_buf()?, Vec::new());
            if let Some(end) = memchr::memchr(b'\n', buffer) {
                stream.take(&buffer[..=end]);
                content.consume(end + 1);
            } else if content.read_until(b'\n', &mut line)? > 0 {
                stream.take(&line);
                lacks_line_feed = !line.ends_with(b"\n");
            } else {
                break;
            }
            if stream.out.len() >= PIECE {
                out.write_all(&stream.out)?;
                stream.out.clear();
            }
        }
        stream.release();
        let is_in_record = stream.record.is_some();
        stream.release_record();
        if is_in_record && lacks_line_feed {
            stream.out.pop();
        }
        out.write_all(&stream.out)
    }
}

impl Stream<'_> {
    fn take(&mut self, raw: &[u8]) {
        let text = printable(raw.trim_ascii_end());
        let text = text.trim_ascii_end();
        let redactor = &mut *self.log.redactor;
        let redacted = match self.kind {
            Kind::Recording => Some(stored::recording_line(redactor, text)),
            Kind::Identity | Kind::BootNotes | Kind::Observation => {
                Some(stored::json_line(redactor, text))
            }
            Kind::Description | Kind::Readings => Some(stored::hardware_line(redactor, text)),
            Kind::Ftrace => ftrace::line(redactor, text),
            Kind::Coreboot | Kind::Port80 | Kind::HexList if is_codes(text) => Some(text.into()),
            _ => None,
        };
        match redacted {
            Some(redacted) => {
                self.release();
                self.release_record();
                write(&mut self.out, raw, text, &redacted);
            }
            None => self.take_log_line(raw, text),
        }
    }

    fn take_log_line(&mut self, raw: &[u8], text: &str) {
        if self.record.as_mut().is_some_and(|it| it.take(text)) {
            return;
        }
        self.release_record();
        self.record = FieldRecord::begin(text);
        if self.record.is_some() {
            return self.release();
        }
        if self.is_continued_by(text) {
            self.held.text.push(' ');
        } else {
            self.release();
        }
        self.held.text.push_str(text);
        self.held.raw.extend(raw);
        self.held.width = text.len();
    }

    fn is_continued_by(&self, text: &str) -> bool {
        let start = &self.held.text;
        is_wrapped(start, self.held.width, text)
            && (self.kind == Kind::KernelLog || Line::parse(0, start).stamp.is_some())
            // Their readers go by the lines as they are.
            && !senders::is_counter(text)
            && senders::counter_heading(text).is_none()
            && !is_structure(text)
    }

    /// A wrapped line that has changed is written as one, since its new width would hide the wrap.
    fn release(&mut self) {
        let held = &mut self.held;
        if held.raw.is_empty() {
            return;
        }
        let redacted = if is_structure(&held.text) {
            Cow::Borrowed(held.text.as_str())
        } else {
            self.log.line(&held.text)
        };
        if !self.log.redactor.is_learning {
            // Nor may the new width of the line before make this one look like its end.
            let before = &mut held.changed_before;
            if self.kind == Kind::KernelLog && is_wrapped(before, before.len(), &redacted) {
                self.out.push(b' ');
            }
            before.clear();
            let is_changed = write(&mut self.out, &held.raw, &held.text, &redacted);
            if is_changed && held.width == held.text.len() {
                before.push_str(&redacted);
            }
        }
        held.text.clear();
        held.raw.clear();
        held.width = 0;
    }

    fn release_record(&mut self) {
        if let Some(record) = self.record.take() {
            self.held.changed_before.clear();
            for line in journal::several_lines(self.log.redactor, &record) {
                self.out.extend(line.bytes().chain([b'\n']));
            }
        }
    }
}

/// Writes `raw` if redaction left its `text` alone, and otherwise `redacted` with as many line breaks.
/// Returns whether the text has changed.
fn write(out: &mut Vec<u8>, raw: &[u8], text: &str, redacted: &str) -> bool {
    let is_changed = !std::ptr::eq(redacted, text) && redacted != text;
    // An escape sequence, such as a link's, may hold what the text does not show.
    if is_changed || memchr::memchr(0x1b, raw).is_some() {
        out.extend(redacted.as_bytes());
        out.extend(memchr::memchr_iter(b'\n', raw).map(|_| b'\n'));
    } else {
        out.extend(raw);
    }
    is_changed
}

/// Whether a line of a firmware's console has nothing but hex numbers.
fn is_codes(text: &str) -> bool {
    let is_part = |byte: u8| byte.is_ascii_hexdigit() || b"xX, ".contains(&byte);
    text.bytes().all(is_part)
}
