// SPDX-License-Identifier: MIT OR Apache-2.0

//! Finds the details in one message, and replaces them.

use std::{borrow::Cow, cell::LazyCell, cmp::Reverse, ops::Range};

use itertools::Itertools;

use super::{
    addresses,
    aliases::{self, REDACTED},
    command_line,
    found::{Found, Reason},
    patterns::{self, Action, TRIGGERS},
    redactor::Announced,
    words::{self, tokens_of, words_of},
    Detail, Redactor,
};
use crate::read::log::Line;

/// Who worded a text.
#[derive(Clone, Copy, PartialEq)]
enum Author {
    Machine,
    Person,
}

impl Redactor {
    /// Redacts `text`, which is the message of `line` or the end of it.
    pub(super) fn message<'t>(&mut self, line: &Line, text: &'t str) -> Cow<'t, str> {
        let mut found = self.find_in_message(text);
        match self.announced(line, text) {
            Announced::Nothing => {}
            Announced::InitParameter => {
                found.retain(|it| it.reason == Reason::Pattern);
                found.extend(command_line::find_in_parameter(text, 0..text.len()));
            }
            Announced::ThunderboltName => {
                let start = text.find(": ").map_or(0, |colon| colon + 2);
                found.extend(self.device(text, start..text.len()));
            }
        }
        if found.is_empty() || self.is_learning {
            return text.into();
        }
        // These are the BIOS's words, with versions that look like addresses.
        if text.starts_with("DMI: ") || text.starts_with("Hardware name: ") {
            found.retain(|it| it.detail == Some(Detail::Serial));
        }
        let has_guess = found.iter().any(|it| it.reason != Reason::Pattern);
        if has_guess && self.is_evidence(line) {
            found.retain(|it| it.reason != Reason::KnownName);
            let start = &line.message[..line.message.len() - text.len()];
            let shape = replace(text, &mut found, |_, _| REDACTED.into());
            let message = &format!("{start}{shape}");
            if !self.is_evidence(&Line { message, ..*line }) {
                found.retain(|it| it.reason == Reason::Pattern);
            }
        }
        self.replace(text, found)
    }

    /// Redacts what a person wrote, such as a note.
    pub fn text(&mut self, text: &str) -> String {
        text.split('\n').map(|line| self.prose(line)).join("\n")
    }

    /// Redacts one line of what a person wrote.
    pub(super) fn prose<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        let found = self.find(text, Author::Person);
        self.replace(text, found)
    }

    /// Redacts text that names devices, in which a word is never taken for somebody's name.
    pub(super) fn device_text<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        let mut found = self.find_in_message(text);
        found.retain(|it| it.reason == Reason::Pattern);
        self.replace(text, found)
    }

    /// Replaces only addresses and what is known from elsewhere.
    pub(super) fn known_names<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        let (found, _) = self.scan_words(text, Author::Machine);
        self.replace(text, found)
    }

    /// Keeps only the numbers and the common words of `text`, and the keys in `key=value`.
    pub(super) fn unknown_fields<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        let mut found = self.find(text, Author::Machine);
        unlisted_words(text, 0..text.len(), &mut found);
        self.replace(text, found)
    }

    /// Redacts a kernel's command line.
    pub fn command_line(&mut self, text: &str) -> String {
        let mut found = self.find(text, Author::Machine);
        found.retain(|it| it.reason == Reason::Pattern);
        found.extend(command_line::find(text, 0..text.len()));
        self.replace(text, found).into_owned()
    }

    /// Learns from a line that is no evidence, and gives what takes its place.
    pub(super) fn blank(&mut self, text: &str) -> String {
        if self.is_learning {
            self.find(text, Author::Person);
        } else {
            self.blanked_lines += 1;
        }
        String::new()
    }

    /// What the message before says that this one is. Notes what this one says of the next.
    fn announced(&mut self, line: &Line, text: &str) -> Announced {
        let text = text.trim_ascii();
        let first = &text[..text.bytes().position(|it| it == b' ').unwrap_or(text.len())];
        let is_alone = first.len() == text.len();
        let has_value = || command_line::key_of(first).is_some();
        let is_thunderbolt = first == "thunderbolt";
        let this = match std::mem::take(&mut self.announced) {
            Announced::InitParameter if is_alone || has_value() => {
                self.announced = Announced::InitParameter;
                Announced::InitParameter
            }
            Announced::ThunderboltName if is_thunderbolt => Announced::ThunderboltName,
            // The heading is missing from an excerpt, and comes last in a log that runs backwards.
            _ if is_alone && has_value() && line.stamp.is_some() => Announced::InitParameter,
            _ => Announced::Nothing,
        };
        if matches!(text, "with arguments:" | "with environment:") {
            self.announced = Announced::InitParameter;
        } else if is_thunderbolt && text.contains(" found, vendor=") && !text.contains("retimer") {
            self.announced = Announced::ThunderboltName;
        }
        this
    }

    fn find_in_message(&mut self, text: &str) -> Vec<Found> {
        let knowledge = (!self.is_learning).then(|| self.names.changes());
        if let Some((_, found)) = self.searches.get(text).filter(|it| it.0 == knowledge) {
            return found.clone();
        }
        self.names.add_driver_of(text);
        let found = self.find(text, Author::Machine);
        self.searches.insert(text, (knowledge, found.clone()));
        found
    }

    fn find(&mut self, text: &str, author: Author) -> Vec<Found> {
        let (mut found, mut set) = self.scan_words(text, author);
        if author == Author::Machine {
            set &= !TRIGGERS.for_prose;
        }
        if self.is_learning {
            set &= TRIGGERS.for_learning;
        }
        let mut command_line = 0..0;
        for (action, place) in patterns::find(set, text) {
            let is_in_command_line = command_line.contains(&place.start);
            match action {
                Action::CommandLine if is_in_command_line => {}
                Action::CommandLine => {
                    command_line = place.clone();
                    found.retain(|it| {
                        it.reason == Reason::Pattern || !place.contains(&it.place.start)
                    });
                    self.act(action, text, place, &mut found);
                }
                // The values that are left there are harmless, whatever their words.
                Action::KeepCommonWords | Action::File if is_in_command_line => {}
                Action::KeepCommonWords if author == Author::Person => {}
                _ => self.act(action, text, place, &mut found),
            }
        }
        found
    }

    /// Finds the addresses and the known names, and which patterns are worth trying.
    fn scan_words(&mut self, text: &str, author: Author) -> (Vec<Found>, patterns::Set) {
        let (triggers, bytes) = (&*TRIGGERS, text.as_bytes());
        let (mut found, mut set) = (Vec::new(), 0);
        let (mut last_end, mut taken) = (0, 0);
        let is_in_stack_trace = LazyCell::new(|| text.contains("+0x"));
        for Range { start, end } in words_of(text) {
            let word = &text[start..end];
            let hash = words::hash(word);
            set |= triggers.of_sign(&bytes[last_end..start], last_end > 0);
            set |= triggers.of_word(word, hash);
            last_end = end;
            if start < taken {
                continue;
            }
            if word.ends_with(REDACTED) {
                let alias = end - REDACTED.len();
                self.aliases.reserve(&text[alias..]);
                taken = alias + aliases::len_at(&text[alias..]).unwrap_or(0);
            } else if let Some((detail, len)) = addresses::at(text, start, end) {
                taken = start + len;
                found.push(Found::new(start..taken, detail));
            } else if let Some((len, detail, value)) = self.names.find(hash, &text[start..]) {
                let mut name = Found::new(start..start + len, detail);
                name.value = Some(value.to_owned());
                if !matches!(detail, Detail::Serial | Detail::Id) {
                    name.reason = Reason::KnownName;
                }
                let is_symbol = text[start + len..].starts_with('_') && *is_in_stack_trace;
                if author == Author::Person || !is_symbol {
                    found.push(name);
                }
            }
        }
        (found, set | triggers.of_sign(&bytes[last_end..], false))
    }

    fn act(&mut self, action: Action, text: &str, place: Range<usize>, found: &mut Vec<Found>) {
        let value = &text[place.clone()];
        let is_in_alias = aliases::len_at(&text[place.start..]) >= Some(value.len());
        if value.is_empty() || is_in_alias || value == REDACTED {
            return;
        }
        match action {
            Action::Replace(detail) => found.push(Found::new(place, detail)),
            Action::Learn(Detail::Serial) if is_bus_address(&text[place.start..]) => {}
            Action::Learn(Detail::Serial) if value.contains("-hcd.") => {}
            Action::Learn(detail) => {
                let is_number = matches!(detail, Detail::Serial | Detail::Id | Detail::Value)
                    && value.contains(|c: char| c.is_ascii_digit());
                if is_number || !words::is_common(value) {
                    self.names.add(detail, value);
                    found.push(Found::new(place, detail));
                }
            }
            Action::Device => found.extend(self.device(text, place)),
            Action::File => found.extend(file(text, place)),
            Action::CommandLine => found.extend(command_line::find(text, place)),
            Action::KeepCommonWords => unlisted_words(text, place, found),
            Action::Blank => found.push(Found {
                detail: None,
                reason: Reason::Unlisted,
                ..Found::new(place, Detail::Value)
            }),
        }
    }

    /// A device's name, up to the words at its end that say what kind of device it is.
    fn device(&mut self, text: &str, place: Range<usize>) -> Option<Found> {
        let name = &text[place.clone()];
        // Whoever pairs a device names it, most often after themselves.
        let signs = ["BLUETOOTH", "AVRCP", "/uhid/", "/bluetooth/"];
        let is_paired = signs.iter().any(|sign| text.contains(sign));
        if !is_paired && words::is_model(name) {
            return None;
        }
        let last = tokens_of(name).rfind(|it| !words::is_kind_of_device(&name[it.clone()]))?;
        let own = &name[..last.end];
        if aliases::is_alias(own) {
            return None;
        }
        if is_paired {
            let words = words_of(own).map(|word| &own[word]);
            for word in words.filter(|word| word.chars().all(char::is_alphabetic)) {
                self.names.add(Detail::Name, word);
            }
        }
        self.names.add(Detail::Name, own);
        let own = place.start..place.start + last.end;
        Some(Found::new(own, Detail::Name))
    }

    fn replace<'t>(&mut self, text: &'t str, mut found: Vec<Found>) -> Cow<'t, str> {
        if found.is_empty() || self.is_learning {
            return text.into();
        }
        let alias = |detail, value: &str| self.alias(detail, value).into();
        replace(text, &mut found, alias).into()
    }
}

/// Of places that overlap, the first and longest gives the alias for all.
fn replace(
    text: &str,
    found: &mut [Found],
    mut alias: impl FnMut(Detail, &str) -> String,
) -> String {
    found.sort_by_key(|it| (it.place.start, Reverse(it.place.end)));
    let (mut out, mut done) = (String::with_capacity(text.len()), 0);
    for it in found {
        if it.place.start >= done {
            out.push_str(&text[done..it.place.start]);
            let value = it.value.as_deref().unwrap_or(&text[it.place.clone()]);
            out.push_str(&it.detail.map_or(REDACTED.into(), |it| alias(it, value)));
        }
        done = done.max(it.place.end);
    }
    out + &text[done..]
}

/// Finds each run of words that are not common. The keys in `key=value` stay.
fn unlisted_words(text: &str, place: Range<usize>, found: &mut Vec<Found>) {
    let is_edge = |c: char| c.is_ascii_punctuation() && !matches!(c, '/' | '\\');
    let mut run_end = None;
    for token in tokens_of(&text[place.clone()]) {
        let (start, end) = (place.start + token.start, place.start + token.end);
        let token = &text[start..end];
        let is_key = |key: &str| key.bytes().all(|b| b.is_ascii_lowercase() || b == b'_');
        let keyed = token.split_once('=').filter(|(key, _)| is_key(key));
        let value = keyed.map_or(token, |(_, value)| value);
        let value = value.trim_start_matches(is_edge);
        let core = value.trim_end_matches(is_edge);
        if words::is_common(core) {
            continue;
        }
        let core = end - value.len()..end - value.len() + core.len();
        match found.last_mut() {
            Some(run) if run_end.is_some_and(|end| end + 1 == core.start) => {
                run.place.end = core.end;
            }
            _ => found.push(Found {
                reason: Reason::Unlisted,
                ..Found::new(core.clone(), Detail::Name)
            }),
        }
        run_end = Some(core.end);
    }
}

/// A path that is not the system's. The name of a source file stays, for a warning's sake.
fn file(text: &str, place: Range<usize>) -> Option<Found> {
    let path = &text[place.clone()];
    let first = path.split(' ').next().unwrap_or(path);
    if first.starts_with('/') && patterns::is_system_path(first) {
        return None;
    }
    let is_source = [".c", ".h", ".rs"].iter().any(|it| path.ends_with(it));
    let len = path.rfind('/').filter(|_| is_source).unwrap_or(path.len());
    (len > 2).then(|| Found::new(place.start..place.start + len, Detail::Path))
}

/// Whether `text` starts with the name of a PCI, ACPI or serial-bus device. A USB root hub gives
/// one for its serial number.
fn is_bus_address(text: &str) -> bool {
    match text.as_bytes() {
        [_, _, _, _, b':', _, _, b':', _, _, b'.', ..] => true,
        [b'A'..=b'Z', _, _, _, _, _, _, b':', _, _, ..] => true,
        [b'A'..=b'Z', _, _, _, _, _, _, _, b':', _, _, ..] => true,
        [b'0', b'0', b':', _, _] | [b'0', b'0', b':', _, _, b',' | b' ', ..] => true,
        [b'0', b'0', b':', _, _, b':', b' ', ..] => true,
        _ => text.starts_with("serial") || text.starts_with("8250"),
    }
}
