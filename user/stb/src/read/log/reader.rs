// SPDX-License-Identifier: MIT OR Apache-2.0

//! Bytes to log records, in bounded memory.

use std::{
    borrow::Cow,
    sync::{Arc, LazyLock},
};

use aho_corasick::{AhoCorasick, MatchKind};

use super::date::{word, NO_SECONDS_US};
use super::entry::Entry;
use super::excerpt::{self, Excerpt};
use super::fields::{is_structure, FieldRecord, Fields, MESSAGES};
use super::prefix::{Line, LineParser, BANNER};
use super::s2idle;
use crate::model::stamp::{decimal, Stamp, SECOND};
use crate::read::ftrace::row as ftrace;
use crate::read::lines::{printable, unescaped, Lines, RawLine, MAX_LINE};
use crate::text::{as_plain_ascii_without, lines::unquote, markup, needles::Needles};

/// What the reader itself must see: boots, the cursor that begins a journal's record, and colour
/// codes, which can split any other needle.
const OWN_NEEDLES: [&str; 6] = [BANNER, "-- Boot ", "-- Reboot", "__CURSOR=", ";i=", "\x1b"];
/// So can HTML's colours and spaces.
const MARKUP_NEEDLES: [&str; 4] = ["</span>", "</font>", "]&nbsp;", ":&nbsp;"];
/// Mail programs seldom wrap earlier than this,
const WRAP_COLUMN: usize = 70;
/// and narrow windows no earlier than this.
const NARROW_COLUMN: usize = 50;
/// A line that is longer than any mail's was not wrapped.
const MAX_WRAPPED: usize = WRAP_COLUMN + 10;

/// What a log holds, in the order of the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Record<'a> {
    /// A message.
    Line(&'a Line<'a>),
    /// A message that holds no needle. Only [`LogReader::yielding_all`] gives these.
    Unwanted(&'a Line<'a>),
    /// A boundary between boots. One boundary can show more than once.
    Boot { line: u64, is_banner: bool },
    /// The start of a piece of a pstore dump. Part 1 is the newest.
    PstorePart { line: u64, dump: u32, part: u32 },
    /// A line of an ftrace that lies in the log, and that holds one of ftrace's needles.
    Traced { line: u64, text: &'a str },
}

/// Reads `dmesg`, `journalctl`, syslog, `/dev/kmsg`, pstore and amd_s2idle text.
///
/// The default reader wants every line. A wanted line that mail has wrapped is put together.
#[derive(Default)]
pub struct LogReader {
    lines: Lines,
    decoder: Decoder,
}

impl LogReader {
    /// `needles`, and those that any reader must see.
    pub fn needles<'a>(needles: impl IntoIterator<Item = &'a str>) -> Arc<Needles> {
        // In HTML, each of these signs may be an entity.
        let sure_part = |needle: &'a str| {
            let parts = needle.split(['\'', '"', '<', '>', '&']);
            let longest = parts.max_by_key(|it| it.len());
            longest.filter(|it| it.len() >= 4).unwrap_or(needle)
        };
        let plain = needles.into_iter().map(sure_part).map(String::from);
        let plain = plain.chain(OWN_NEEDLES.map(String::from));
        // The heading of a piece of a pstore dump, as in `Oops#1 Part6`.
        let plain = plain.chain((0..10).map(|digit| format!("{digit} Part")));
        let marked = ftrace::NEEDLES
            .into_iter()
            .chain(s2idle::SIGNS)
            .chain(MARKUP_NEEDLES);
        let marked = marked.map(String::from).chain(excerpt::long_needles());
        Arc::new(Needles::new(plain, marked))
    }

    /// After the `first_lines`, skips those that hold none of [`Self::needles`], at the speed of a
    /// search.
    pub fn filtered(needles: Arc<Needles>, first_lines: u64) -> Self {
        Self {
            lines: Lines::filtered(needles, first_lines),
            decoder: Decoder::default(),
        }
    }

    /// Also yields what it would skip. The wanted records stay the same.
    pub fn yielding_all(mut self, yields_all: bool) -> Self {
        self.decoder.yields_all = yields_all;
        if yields_all {
            self.lines.ask_until(u64::MAX);
        }
        self
    }

    pub fn with_excerpt(mut self) -> Self {
        self.decoder.excerpt = Some(Excerpt::default());
        self
    }

    /// Says whether what follows still has its quoting and markup, as a log does that is never held.
    pub fn take_as_sent(&mut self, is_as_sent: bool) {
        self.decoder.is_as_sent = is_as_sent;
    }

    pub fn lines_read(&self) -> u64 {
        self.lines.count
    }

    /// Takes the next piece of the log, which may end anywhere.
    pub fn push(&mut self, bytes: &[u8], mut sink: impl FnMut(Record)) {
        let Self { lines, decoder } = self;
        lines.push(bytes, &mut |raw: RawLine| decoder.push(raw, &mut sink));
    }

    /// Yields what was held back, at the end of a file.
    pub fn end_line(&mut self, mut sink: impl FnMut(Record)) {
        let Self { lines, decoder } = self;
        lines.end_line(&mut |raw: RawLine| decoder.push(raw, &mut sink));
        decoder.release_record(&mut sink);
        decoder.release(&mut sink);
    }

    pub fn finish(mut self, sink: impl FnMut(Record)) -> Excerpt {
        self.end_line(sink);
        self.decoder.excerpt.unwrap_or_default()
    }
}

/// Holds a wanted line that may be wrapped until the next shows whether it is, and the lines of a
/// record until its last.
#[derive(Default)]
struct Decoder {
    yields_all: bool,
    is_as_sent: bool,
    /// A report of amd-s2idle has begun, so every line is wanted.
    is_in_report: bool,
    /// Mail has wrapped the text here, so a needle may be broken, and every line is wanted.
    is_in_mail: bool,
    excerpt: Option<Excerpt>,
    parser: LineParser,
    held: String,
    held_number: u64,
    /// The width of the last piece of `held`.
    width: usize,
    /// Nothing was taken out of that piece, so the next line's first bytes count as they are.
    is_held_whole: bool,
    /// The number of its first line, and whether each of its lines is wanted.
    record: Option<(FieldRecord, u64, Vec<bool>)>,
    /// The log has records of several lines, whose other fields hold no needle.
    has_records: bool,
    boot_id: Option<String>,
    /// In `dmesg -H`: the last minute that was named, and how far the lines since have counted.
    minute: Option<(Stamp, u64)>,
}

impl Decoder {
    /// Returns the last line that it needs to see.
    fn push(&mut self, mut raw: RawLine, sink: &mut impl FnMut(Record)) -> u64 {
        // Quoting and most tags are at a line's ends, and the search has marked the other tags.
        let may_have_tag =
            raw.may_be_marked || matches!(raw.bytes, [b'<' | b'>' | b' ', ..] | [.., b'>']);
        let text = match as_plain_ascii_without(raw.bytes, b'&').filter(|_| !may_have_tag) {
            Some(text) => text.into(),
            None if self.is_as_sent => as_written(raw.bytes),
            None => printable(raw.bytes),
        };
        let aside = raw.may_be_marked.then(|| Aside::of(&text)).flatten();
        self.is_in_report |= aside == Some(Aside::Report);
        self.is_in_mail = self.is_in_mail && !is_unwrapped(&text);
        raw.is_wanted |= self.is_in_report || self.is_in_mail;
        let mut until = 0;
        if let Some(excerpt) = &mut self.excerpt {
            excerpt.push(raw.number, &text, aside == Some(Aside::Excerpt));
            until = excerpt.until;
        }
        if aside == Some(Aside::Ftrace) {
            let (line, text) = (raw.number, &*text);
            self.release(sink);
            sink(Record::Traced { line, text });
        } else if !self.push_field(&raw, &text, sink) {
            self.push_text(&raw, &text, sink);
        }
        let is_waiting = self.width > 0 || self.record.is_some();
        let wants_all = self.is_in_report || self.is_in_mail;
        if is_waiting || wants_all || self.has_records || self.minute.is_some() {
            until = until.max(raw.number + 1);
        }
        until
    }

    /// Takes a line if it belongs to a record of several.
    #[inline(always)]
    fn push_field(&mut self, raw: &RawLine, text: &str, sink: &mut impl FnMut(Record)) -> bool {
        if let Some((record, _, wanted)) = &mut self.record {
            if record.take(text) {
                wanted.push(raw.is_wanted);
                return true;
            }
            self.release_record(sink);
        }
        let may_begin = raw.is_wanted || self.has_records;
        let Some(record) = may_begin.then(|| FieldRecord::begin(text)).flatten() else {
            return false;
        };
        self.release(sink);
        self.record = Some((record, raw.number, vec![raw.is_wanted]));
        true
    }

    #[inline(always)]
    fn push_text(&mut self, raw: &RawLine, text: &str, sink: &mut impl FnMut(Record)) {
        let (number, is_whole) = (raw.number, text.len() == raw.bytes.len());
        // This must agree with the look at `following`, which is empty where a piece ends.
        let is_new = || self.is_held_whole && begins_a_line(raw.bytes, &self.held);
        if is_wrapped(&self.held, self.width, text) && !is_new() {
            self.held.push(' ');
            self.is_in_mail = true;
        } else {
            self.release(sink);
            if !raw.is_wanted {
                if self.yields_all || self.minute.is_some() {
                    self.give_text(number, text, false, sink);
                }
                return;
            }
            if text.len() > MAX_WRAPPED || is_whole && begins_a_line(raw.following, text) {
                return self.give_text(number, text.trim_ascii_end(), true, sink);
            }
            self.held_number = number;
        }
        self.held.push_str(text);
        (self.width, self.is_held_whole) = (text.len(), is_whole);
        if self.width > MAX_WRAPPED {
            self.release(sink);
        }
    }

    #[inline]
    fn release(&mut self, sink: &mut impl FnMut(Record)) {
        if self.held.is_empty() {
            return;
        }
        let mut held = std::mem::take(&mut self.held);
        self.give_text(self.held_number, held.trim_ascii_end(), true, sink);
        held.clear();
        (self.held, self.width) = (held, 0);
    }

    fn release_record(&mut self, sink: &mut impl FnMut(Record)) {
        let Some((record, first, wanted)) = self.record.take() else {
            return;
        };
        let (mut fields, mut message_at) = (Fields::new(), 0);
        for (at, key, value) in record.fields() {
            if MESSAGES.contains(&key.as_str()) {
                message_at = at;
            }
            fields.insert(key, value);
        }
        let Some(entry) = Entry::of(&fields) else {
            // It only began like a record.
            for ((number, text), is_wanted) in (first..).zip(&record.lines).zip(wanted) {
                let raw = RawLine {
                    number,
                    bytes: text.as_bytes(),
                    is_wanted,
                    may_be_marked: false,
                    following: &[],
                };
                self.push_text(&raw, text, sink);
            }
            return;
        };
        self.has_records = true;
        let message = entry.message();
        let mut line = entry.line(first + message_at as u64, &message);
        // `verbose` has the logger's date in its heading.
        line.logged = line
            .logged
            .or_else(|| Line::parse(0, &record.lines[0]).logged);
        line.stamp = line.stamp.or(line.logged);
        self.give(&line, entry.boot_id, wanted.contains(&true), sink);
    }

    /// Gives `sink` the line or the marker in `text`, if there is one.
    fn give_text(
        &mut self,
        number: u64,
        text: &str,
        is_wanted: bool,
        sink: &mut impl FnMut(Record),
    ) {
        if let Some(entry) = Entry::parse(text) {
            let message = entry.message();
            return self.give(
                &entry.line(number, &message),
                entry.boot_id,
                is_wanted,
                sink,
            );
        }
        let mut line = self.parser.parse(number, text);
        if line.stamp.is_none() {
            if let Some(marker) = marker(number, text).filter(|_| is_wanted) {
                return sink(marker);
            } else if is_structure(text) {
                return;
            }
        }
        self.count_on(&mut line.stamp, &text[..text.len() - line.message.len()]);
        let message = unescaped(line.message);
        line.message = &message;
        self.give(&line, None, is_wanted, sink);
    }

    #[inline(always)]
    fn give(
        &mut self,
        line: &Line,
        boot_id: Option<&str>,
        is_wanted: bool,
        sink: &mut impl FnMut(Record),
    ) {
        if !is_wanted {
            if self.yields_all {
                sink(Record::Unwanted(line));
            }
            return;
        }
        let boot = |is_banner| Record::Boot {
            line: line.number,
            is_banner,
        };
        let new_id = boot_id.filter(|&id| self.boot_id.as_deref() != Some(id));
        if new_id.is_some_and(|id| self.boot_id.replace(id.to_owned()).is_some()) {
            sink(boot(false));
        }
        if line.is_banner() {
            sink(boot(true));
        }
        sink(Record::Line(line));
    }

    /// Gives a line without a stamp the one that `dmesg -H`'s `[  +0.020000]` counts up to.
    #[inline]
    fn count_on(&mut self, stamp: &mut Option<Stamp>, prefix: &str) {
        match stamp {
            Some(own) if own.resolution_us == NO_SECONDS_US => self.minute = Some((*own, 0)),
            Some(_) => self.minute = None,
            None => *stamp = self.counted(prefix),
        }
    }

    fn counted(&mut self, prefix: &str) -> Option<Stamp> {
        let (minute, passed_us) = self.minute.as_mut()?;
        let (step, _) = prefix.split_once('+')?.1.split_once(']')?;
        *passed_us = passed_us.saturating_add(decimal(step, SECOND as u32)?.0);
        // Beyond that, the line that names the next minute has been cut.
        (*passed_us < 60 * SECOND).then(|| Stamp {
            us: minute.us + *passed_us,
            ..*minute
        })
    }
}

/// A line that is for another parser than the log's.
#[derive(Clone, Copy, PartialEq)]
enum Aside {
    Excerpt,
    Report,
    Ftrace,
}

impl Aside {
    fn of(text: &str) -> Option<Self> {
        static SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
            // Only this kind uses vector instructions.
            let built = AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostFirst)
                .build(
                    excerpt::NEEDLES
                        .iter()
                        .chain(&s2idle::SIGNS)
                        .chain(&ftrace::NEEDLES),
                );
            built.expect("they are few and short")
        });
        match SEARCH
            .find(text)?
            .pattern()
            .as_usize()
            .checked_sub(excerpt::NEEDLES.len())
        {
            None => Some(Self::Excerpt),
            Some(place) if place < s2idle::SIGNS.len() => Some(Self::Report),
            Some(_) => ftrace::is_traced(text).then_some(Self::Ftrace),
        }
    }
}

/// A line without what a terminal, mail or a web page has added.
#[inline(never)]
fn as_written(bytes: &[u8]) -> Cow<'_, str> {
    let shown = printable(bytes);
    let is_in_json = shown.trim_ascii_start().starts_with('"');
    let decoded = markup::fragments(&shown).filter(|_| !is_in_json);
    let decoded = decoded.map(|it| printable(it.as_bytes()).into_owned());
    let shown = decoded.map_or(shown, Cow::from);
    let bare = unquote(&shown);
    if bare.len() == shown.len() {
        return shown;
    }
    bare.to_owned().into()
}

/// Whether `text` goes on with the message `start`, whose last line is `width` bytes long.
#[inline(always)]
pub(crate) fn is_wrapped(start: &str, width: usize, text: &str) -> bool {
    // amd-s2idle's lines begin with a symbol.
    if !(1..=MAX_WRAPPED).contains(&width)
        || !text.starts_with(|it: char| it.is_ascii())
        || begins_a_line(text.as_bytes(), start)
    {
        return false;
    }
    let unwrapped = width + 1 + word(text).0.len();
    let is_stamped = || Line::parse(0, start).stamp.is_some();
    unwrapped > NARROW_COLUMN
        && start.len() < MAX_LINE
        && Line::parse(0, text).message.len() == text.len()
        && marker(0, text).is_none()
        && !text.starts_with("PM: suspend e")
        && if unwrapped > WRAP_COLUMN {
            is_stamped() || is_tail(text)
        } else {
            is_stamped() && is_tail(text)
        }
}

/// Whether mail would have wrapped `text`.
fn is_unwrapped(text: &str) -> bool {
    text.len() > MAX_WRAPPED && text.contains(' ')
}

/// Whether the first bytes of `text` show that it is not the end of the line `before`: they are a
/// prefix's, or are the same as that line's as far as a date would reach.
#[inline]
fn begins_a_line(text: &[u8], before: &str) -> bool {
    let date = before.as_bytes().first_chunk::<12>();
    let date = date.filter(|it| it[7].is_ascii_digit() || it[8].is_ascii_digit());
    matches!(text, [b'[' | b'<' | b'{' | b'>' | b' ' | b'|', ..])
        || (date.is_some() && date == text.first_chunk())
}

/// Whether `text` reads like the end of a message. Most begin with a capital or a `name: `.
fn is_tail(text: &str) -> bool {
    let names_someone = text.contains(": ") && !text.contains("error -") || text.contains("PM: ");
    !text.starts_with(|c: char| c.is_ascii_uppercase()) && !names_someone && !text.contains("task:")
}

/// `-- Boot 1a2b… --`, `-- Reboot --` or `Oops#1 Part6`.
pub(crate) fn marker(number: u64, text: &str) -> Option<Record<'static>> {
    let text = text.trim_start_matches([' ', '>']);
    if text.starts_with("-- Boot ") || text.starts_with("-- Reboot") {
        return Some(Record::Boot {
            line: number,
            is_banner: false,
        });
    }
    if !text.ends_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let (reason, part) = word(text);
    Some(Record::PstorePart {
        line: number,
        part: part.strip_prefix("Part")?.parse().ok()?,
        dump: reason.split_once('#')?.1.parse().ok()?,
    })
}

/// A paste is no longer than this. Mail can break its lines anywhere, so none is skipped.
pub(super) const PASTE_LINES: u64 = 2000;
