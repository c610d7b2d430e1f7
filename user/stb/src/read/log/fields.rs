// SPDX-License-Identifier: MIT OR Apache-2.0

//! Records that have named fields: `journalctl -o json`, `json-pretty`, `json-seq`, `json-sse`,
//! `export` and `verbose`, and those of `dmesg --json`.

use serde_json::{Map, Value};

use super::prefix::Line;
use crate::{read::lines::printable, text::lines::split_run};

/// The keys of the message, in the journal and in `dmesg`.
pub const MESSAGES: [&str; 2] = ["MESSAGE", "msg"];
/// A record may also begin with one of these.
const OTHER_KEYS: [&str; 5] = ["PRIORITY", "pri", "fac", "time", "caller"];
/// A record is cut into several if it has more lines than this.
const MAX_LINES: usize = 1 << 16;

pub type Fields = Map<String, Value>;

/// Text, or the journal's array of bytes for text that is not printable.
pub fn text_of(value: &Value) -> Option<String> {
    let byte = |value: &Value| u8::try_from(value.as_u64()?).ok();
    match value {
        Value::String(text) => Some(printable(text.as_bytes()).into_owned()),
        Value::Array(values) => match values.iter().map(byte).collect::<Option<Vec<_>>>() {
            Some(bytes) => Some(printable(&bytes).into_owned()),
            // A field that was given more than once.
            None => text_of(values.first()?),
        },
        _ => None,
    }
}

/// The JSON object in a line that holds nothing else.
#[inline(always)]
pub fn json_object(line: &str) -> Option<&str> {
    // `json-seq` starts each record with a control character, by now a space.
    let line = line.trim_ascii_start();
    let object = line.strip_prefix("data: ").unwrap_or(line);
    (object.starts_with("{\"") || object.starts_with("{ \"")).then_some(object)
}

/// How a record of several lines is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// `KEY=value`, and an empty line after the last.
    Export,
    /// A heading with the time and the cursor, and then an indented `KEY=value`.
    Verbose,
    /// `"KEY" : value,` between lines with braces.
    Json,
}

/// The lines of one record.
pub struct FieldRecord {
    pub syntax: Syntax,
    pub lines: Vec<String>,
    /// An export has begun a field in binary, whose lines may look like anything.
    has_binary: bool,
    binary_message: Option<BinaryMessage>,
}

/// An export has a message with a line feed or a control character as a line `MESSAGE`, a length
/// in eight bytes, and the text. The length has gone with the line's control characters.
struct BinaryMessage {
    /// The index of the line `MESSAGE`.
    index: usize,
    text: String,
    has_ended: bool,
}

impl BinaryMessage {
    fn take(&mut self, text: &str) {
        let is_field = |(key, _): (&str, _)| !key.contains(|c: char| c.is_ascii_lowercase());
        if self.text.is_empty() {
            // A length that starts with a line feed leaves an empty line.
            self.text = text.to_owned();
        } else if self.has_ended || text.is_empty() || plain_field(text).is_some_and(is_field) {
            self.has_ended = true;
        } else {
            self.text.extend([" ", text]);
        }
    }
}

impl FieldRecord {
    /// The record that begins with this line, if any does.
    #[inline(always)]
    pub fn begin(text: &str) -> Option<Self> {
        let is_known = |key: &str| {
            let is_journals = key.starts_with('_') || key.starts_with("SYSLOG_");
            is_journals || OTHER_KEYS.contains(&key) || MESSAGES.contains(&key)
        };
        let syntax = match *text.trim_ascii_start().as_bytes().first()? {
            b'"' => {
                let (key, _) = json_field(text)?;
                let is_upper_case = !key.contains(|c: char| c.is_ascii_lowercase());
                (is_known(key) || is_upper_case).then_some(Syntax::Json)?
            }
            _ if text.ends_with(']') && text.contains(" [s=") => Syntax::Verbose,
            b'_' | b'M' | b'P' | b'S' if is_known(plain_field(text)?.0) => Syntax::Export,
            _ => return None,
        };
        Some(Self {
            syntax,
            lines: vec![text.to_owned()],
            has_binary: false,
            binary_message: None,
        })
    }

    /// Takes the next line, unless the record has ended before it.
    pub fn take(&mut self, text: &str) -> bool {
        let is_part = self.lines.len() < MAX_LINES
            && match self.syntax {
                Syntax::Export if self.is_second_cursor(text) => false,
                Syntax::Export => self.has_binary || !text.is_empty(),
                Syntax::Verbose => text.is_empty() || text.starts_with("    "),
                Syntax::Json => {
                    let is_in_value = |c: char| c.is_ascii_digit() || "\"[]n".contains(c);
                    text.is_empty() || text.trim_ascii_start().starts_with(is_in_value)
                }
            };
        // A log may follow a line that only looks like a field.
        let is_log = self.syntax != Syntax::Verbose
            && !self.has_binary
            && Line::parse(0, text).stamp.is_some();
        if is_part && !is_log {
            self.has_binary |= is_key(text) && self.lines[0].starts_with("__CURSOR=");
            match &mut self.binary_message {
                Some(message) => message.take(text),
                None if self.has_binary && text == MESSAGES[0] => {
                    self.binary_message = Some(BinaryMessage {
                        index: self.lines.len(),
                        text: String::new(),
                        has_ended: false,
                    });
                }
                None => {}
            }
            self.lines.push(text.to_owned());
        }
        is_part && !is_log
    }

    fn is_second_cursor(&self, text: &str) -> bool {
        let is_cursor = |line: &str| line.starts_with("__CURSOR=");
        is_cursor(text) && self.lines.iter().any(|line| is_cursor(line))
    }

    /// Each field, after the index of its first line.
    pub fn fields(&self) -> Vec<(usize, String, Value)> {
        let mut fields: Vec<(usize, &str, String)> = Vec::new();
        for (index, line) in self.lines.iter().enumerate() {
            let field = match self.syntax {
                Syntax::Json => json_field(line),
                Syntax::Export => plain_field(line),
                Syntax::Verbose => line.strip_prefix("    ").and_then(plain_field),
            };
            match (field, fields.last_mut()) {
                (Some((key, value)), _) => fields.push((index, key, value.to_owned())),
                (None, Some((.., value))) if self.syntax == Syntax::Json => value.push_str(line),
                (None, _) => {}
            }
        }
        if let Some(message) = &self.binary_message {
            fields.retain(|(_, key, _)| *key != MESSAGES[0]);
            fields.push((message.index, MESSAGES[0], message.text.clone()));
        }
        let parse = |(index, key, value): (usize, &str, String)| {
            let value = match self.syntax {
                Syntax::Json => serde_json::from_str(value.trim_end_matches(',')).ok()?,
                Syntax::Export | Syntax::Verbose => Value::String(value),
            };
            Some((index, key.to_owned(), value))
        };
        fields.into_iter().filter_map(parse).collect()
    }
}

fn is_in_key(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

fn is_key(key: &str) -> bool {
    !key.is_empty() && key.as_bytes().iter().all(is_in_key)
}

fn plain_field(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = split_run(line, is_in_key);
    Some((key, rest.strip_prefix('=').filter(|_| !key.is_empty())?))
}

pub fn json_field(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = line.trim_ascii_start().strip_prefix('"')?.split_once('"')?;
    let value = rest.trim_ascii_start().strip_prefix(':')?;
    is_key(key).then_some((key, value.trim_ascii_start()))
}

/// Whether a line has only the brackets around records.
pub fn is_structure(line: &str) -> bool {
    let line = line.trim_ascii();
    let brackets = line.strip_prefix("\"dmesg\":").unwrap_or(line);
    brackets.bytes().all(|byte| b"{}[], ".contains(&byte))
}
