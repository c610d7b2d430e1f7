// SPDX-License-Identifier: MIT OR Apache-2.0

//! The kernel log, in the forms in which people keep and paste it.
//!
//! A log is read in one pass, whatever its size. [`LogReader`] turns its bytes into records, and
//! each record goes to everything that gathers something from it.

mod cycles;
mod date;
mod draft;
mod entry;
mod event;
mod excerpt;
mod facts;
pub(crate) mod fields;
mod key_lines;
mod logger_dates;
mod matcher;
mod matches;
mod messages;
mod order;
mod outcome;
mod prefix;
mod reader;
pub(crate) mod s2idle;
mod setup;
mod tags;
#[cfg(test)]
mod tests;
mod watch_lines;

use std::sync::Arc;

pub(crate) use entry::Entry;
pub(crate) use excerpt::Excerpt;
pub(crate) use matcher::{Hit, Matcher, Meaning};
pub(crate) use matches::Match;
pub(crate) use messages::{Message, Messages};
pub(crate) use order::{Order, Place};
pub(crate) use prefix::{Line, Sender};
pub(crate) use reader::{is_wrapped, marker, LogReader, Record};
pub(crate) use setup::describe_boot;
pub(crate) use tags::TagLine;
pub(crate) use watch_lines::{WatchLine, WatchMessage};

use crate::{
    knowledge::patterns::Notice,
    model::{description::Description, identity::Identity, Cycle, Panic},
    read::ftrace::{self, Ftrace},
    Capture, Error, Kind, Part, Rules,
};
use cycles::LogCycles;
use logger_dates::LoggerDates;
use matcher::Content;
use matches::Matches;

/// What the files of a pstore dump are called once they are one log.
pub const PSTORE: &str = "pstore";

/// All that one log holds.
#[derive(Debug, Default)]
pub(crate) struct Log {
    pub name: Arc<str>,
    /// If it is made of several files: how many lines come before each, and its name.
    pub files: Vec<(u64, Arc<str>)>,
    pub order: Order,
    /// Oldest first, as in each list below. [`crate::Evidence`] takes them.
    pub cycles: Vec<Cycle>,
    pub boots: Vec<Boot>,
    pub matches: Vec<Match>,
    pub tag_lines: Vec<TagLine>,
    pub watch_lines: Vec<WatchLine>,
    /// The lines that show a dock being unplugged, in the order of the file.
    pub undockings: Vec<u64>,
    /// The last one.
    pub panic: Option<Panic>,
    pub facts: facts::Facts,
    setup: setup::SetupLines,
    /// The machine, as a report of amd-s2idle names it.
    pub reported_machine: Option<Identity>,
    pub excerpt: Excerpt,
    /// A trace that lies among its lines. [`crate::Evidence`] takes it.
    pub ftrace: Option<Ftrace>,
    pub warnings: Vec<String>,
    /// Kept only for [`crate::Options::every_line`].
    pub messages: Messages,
}

/// A line that shows a new boot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Boot {
    pub line: u64,
    /// It is the kernel's banner, and not a journal's marker.
    pub is_banner: bool,
}

impl Log {
    /// Reads a log, or the files over which pstore or rotation has spread one, oldest first.
    pub fn read(parts: &[&Part], matcher: &mut Matcher, every_line: bool) -> Result<Self, Error> {
        let mut log = Self {
            name: match parts {
                [only] => only.name.as_str().into(),
                [.., newest] if !newest.is_pstore() => format!("{}*", newest.name).into(),
                _ => PSTORE.into(),
            },
            ..Self::default()
        };
        let mut reader = matcher.reader().with_excerpt().yielding_all(every_line);
        let mut cycles = LogCycles::new(log.name.clone(), every_line);
        let (mut matches, mut panics, mut files) = (Matches::default(), Vec::new(), Vec::new());
        let (mut reports, mut dates) = (s2idle::Reports::new(&log.name), LoggerDates::default());
        let mut traced = ftrace::Reader::new(log.name.clone(), every_line);
        let mut take = |record: Record| {
            let is_turn = match record {
                Record::Line(line) | Record::Unwanted(line) => {
                    if every_line {
                        log.messages.push(line);
                    }
                    if matches!(record, Record::Unwanted(_)) {
                        return;
                    }
                    let (content, number) = (matcher.content(line.message), line.number);
                    if line.from_kernel {
                        log.note(number, content);
                    }
                    panics.extend(tags::panic(&log.name, line));
                    let meaning = &content.meaning;
                    dates.push(line, meaning.as_deref());
                    if !reports.push(line) && cycles.push_line(line, meaning.as_ref()) {
                        matches.turn();
                    }
                    if let Some(meaning) = meaning {
                        let notice = meaning.statement.as_ref().and_then(|it| it.pattern.notice);
                        let is_undocking = matches!(notice, Some(Notice::Unplugged));
                        log.undockings.extend(is_undocking.then_some(number));
                        matches.push(line, &meaning.hits);
                    }
                    false
                }
                Record::Boot { line, is_banner } => {
                    log.boots.push(Boot { line, is_banner });
                    cycles.push_boot();
                    true
                }
                Record::PstorePart { line, dump, part } => {
                    cycles.push_pstore_part(line, dump, part);
                    true
                }
                Record::Traced { line, text } => {
                    traced.push(line, text, true);
                    false
                }
            };
            if is_turn {
                matches.turn();
            }
        };
        let mut warnings = Vec::new();
        for part in parts {
            files.push((reader.lines_read(), part.name.as_str().into()));
            reader.take_as_sent(part.stream.is_some());
            warnings.extend(part.for_each_piece(|piece| reader.push(piece, &mut take))?);
            reader.end_line(&mut take);
        }
        log.excerpt = reader.finish(take);
        log.ftrace = Some(traced.finish()).filter(Ftrace::has_events);
        log.warnings = warnings;
        log.files = if parts.len() > 1 { files } else { Vec::new() };

        (log.cycles, log.order) = cycles.finish();
        dates.measure(&mut log.cycles, &mut log.warnings);
        log.reported_machine = reports.finish(&mut log.cycles, &mut log.warnings);
        if log.cycles.iter().any(crosses_unknown_month) {
            log.warnings.push(
                "a cycle crosses the end of a month whose name is not English, so its length is \
                 unknown; take the log again with LC_ALL=C"
                    .into(),
            );
        }
        let order = &log.order;
        log.matches = matches.finish(order);
        order.sort(&mut log.boots, |it| it.line);
        order.sort(&mut log.tag_lines, |it| it.line);
        order.sort(&mut log.watch_lines, |it| it.line);
        log.panic = panics.into_iter().max_by_key(|it| order.place(it.line));
        log.facts.sort(order);
        log.setup.sort(order);
        log.messages.sort(order);
        Ok(log)
    }

    /// Keeps what one of the kernel's lines says of the machine, and of its boot.
    #[inline]
    fn note(&mut self, line: u64, content: &Content) {
        if let Some(text) = &content.setup {
            self.setup.push(line, text.clone());
        }
        let Some(of_boot) = &content.of_boot else {
            return;
        };
        let tag_line = |(tag, anchor)| TagLine { line, tag, anchor };
        self.tag_lines.extend(of_boot.tag.map(tag_line));
        if let Some(says) = of_boot.watch.clone() {
            self.watch_lines.push(WatchLine { line, says });
        }
        self.facts.push(line, of_boot.fact.clone());
    }

    /// Each log of a capture by itself, with no rules.
    pub fn read_alone(capture: &Capture) -> Result<Vec<Self>, Error> {
        let mut matcher = Matcher::new(Rules::none());
        let logs = capture.parts_of(Kind::KernelLog);
        logs.map(|part| Self::read(&[part], &mut matcher, false))
            .collect()
    }

    /// What it shows of the machine's set-up at `line`, or at its end. `None` if nothing.
    pub fn describe(&self, line: Option<u64>) -> Option<Description> {
        let line = line.or(self.setup.last_line(&self.order))?;
        let begun = self.boots_up_to(line);
        let start = self.boots[..begun].last().map(|it| self.place(it.line));
        let end = self.boots.get(begun).map(|it| self.place(it.line));
        Some(
            self.setup
                .describe(&self.name, &self.order, line, start..end),
        )
    }

    pub fn place(&self, line: u64) -> Place {
        self.order.place(line)
    }

    /// Whether `part` is its only file, or its first.
    pub fn begins_with(&self, part: &Part) -> bool {
        **self.file_of(1).0 == part.name
    }

    /// The file that holds one of its lines, and the line's number there.
    pub fn file_of(&self, line: u64) -> (&Arc<str>, u64) {
        let file = self.files.iter().rfind(|(before, _)| *before < line);
        file.map_or((&self.name, line), |(before, name)| (name, line - before))
    }

    fn boots_up_to(&self, line: u64) -> usize {
        let place = self.place(line);
        self.boots
            .partition_point(|it| self.place(it.line) <= place)
    }

    /// How many boots it shows from one line to another. One can show both as a journal's marker
    /// and as the kernel's banner.
    pub fn boots_between(&self, from: u64, to: u64) -> usize {
        let (from, to) = (self.boots_up_to(from), self.boots_up_to(to));
        let between = &self.boots[from.min(to)..from.max(to)];
        let banners = between.iter().filter(|boot| boot.is_banner).count();
        banners.max(between.len() - banners)
    }
}

/// Whether its dates cannot be subtracted, for want of a month's number.
fn crosses_unknown_month(cycle: &Cycle) -> bool {
    let clocks = [cycle.timing.start, cycle.timing.end].map(|it| Some(it?.clock));
    matches!(clocks, [Some(a), Some(b)] if a != b && (a.is_in_unknown_month() || b.is_in_unknown_month()))
}

/// Whether `text` has any of a sleep's messages.
pub(crate) fn tells_of_sleep(text: &[u8], rules: &Rules) -> bool {
    let mut matcher = Matcher::new(rules);
    any_record(matcher.reader(), text, |record| match record {
        Record::Line(line) => matcher
            .meaning(line.message)
            .is_some_and(|it| it.is_event(line)),
        _ => false,
    })
}

/// Whether `text` has a sleep's message, or one that a rule knows.
pub(crate) fn has_known_line(text: &[u8], rules: &Rules) -> bool {
    let mut matcher = Matcher::new(rules);
    any_record(matcher.reader(), text, |record| match record {
        Record::Line(line) => matcher
            .meaning(line.message)
            .is_some_and(|it| it.is_event(line) || it.has_hit(line)),
        _ => false,
    })
}

/// Whether `text` starts with stamped lines, or else shows a boot or a line that a rule knows.
pub(crate) fn looks_like_log(text: &[u8], rules: &Rules) -> bool {
    let mut matcher = Matcher::new(rules);
    any_record(matcher.reader(), text, |record| match record {
        Record::Line(line) if line.stamp.is_some() => true,
        Record::Line(line)
            if s2idle::ReportLine::parse(line.message).is_some_and(|it| it.is_result()) =>
        {
            true
        }
        Record::Line(line) => {
            let meaning = matcher.meaning(line.message);
            meaning.is_some_and(|it| it.has_hit(line))
        }
        Record::Boot { .. } | Record::PstorePart { .. } => true,
        Record::Unwanted(_) | Record::Traced { .. } => false,
    })
}

impl Part {
    /// Whether it is one of the files into which pstore cuts a dump.
    pub fn is_pstore(&self) -> bool {
        let head = &self.bytes[..self.bytes.len().min(256)];
        let first = head.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let marker = reader::marker(1, &String::from_utf8_lossy(first));
        self.kind == Kind::KernelLog && matches!(marker, Some(Record::PstorePart { .. }))
    }
}

/// Reads no further than the piece with the first such record.
fn any_record(mut reader: LogReader, text: &[u8], mut test: impl FnMut(Record) -> bool) -> bool {
    let mut is_found = false;
    for piece in text.chunks(16 << 10) {
        reader.push(piece, |record| is_found = is_found || test(record));
        if is_found {
            return true;
        }
    }
    reader.finish(|record| is_found = is_found || test(record));
    is_found
}
