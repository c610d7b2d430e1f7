// SPDX-License-Identifier: MIT OR Apache-2.0

//! Lines of text, and where a dump lies among them.

/// A regular expression for the date and the time with which syslog and the journal begin a line.
macro_rules! loggers_date {
    () => {
        r"(?:[A-Z][a-z]{2} +\d+ |\d{4}-\d\d-\d\dT)\d\d:\d\d:\d\d"
    };
}
pub(crate) use loggers_date;

/// A line that is not blank, without the space around it.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// Counts from 1, blank lines included.
    pub number: usize,
    pub text: &'a str,
}

/// As `text.split('\n')`, at several times its speed.
pub fn split(text: &str) -> impl Iterator<Item = &str> + Clone {
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    ends.scan(0, |start, end| {
        Some(&text[std::mem::replace(start, end + 1)..end])
    })
}

pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> + Clone {
    let trimmed = split(text).map(str::trim_ascii);
    (1..)
        .zip(trimmed)
        .filter(|(_, text)| !text.is_empty())
        .map(|(number, text)| Line { number, text })
}

/// Splits `text` after the ASCII characters at its start that `wanted` accepts.
pub fn split_run(text: &str, wanted: impl Fn(&u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().take_while(wanted).count())
}

/// Splits `text` after the hex digits at its start, and drops a `0x` before them.
pub fn split_hex(text: &str) -> (&str, &str) {
    let digits = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => &text[2..],
        _ => text,
    };
    split_run(digits, u8::is_ascii_hexdigit)
}

/// Shorter output before a prompt is taken for a word.
pub const MIN_GLUED: usize = 32;

/// Whether `rest` is the next prompt, which shares a line with output that ends without a
/// line feed.
pub fn is_glued_prompt(output: &str, rest: &str) -> bool {
    output.len() >= MIN_GLUED && !rest.starts_with(' ') && rest.contains(['$', '#', '%'])
}

/// A tally of some of a text's lines.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub first: usize,
    pub last: usize,
    pub lines: usize,
    pub bytes: usize,
}

impl Extent {
    pub fn add(&mut self, line: Line) {
        if self.lines == 0 {
            self.first = line.number;
        }
        self.lines += usize::from(line.number > self.last);
        self.last = line.number;
        self.bytes += line.text.len();
    }

    /// The lines of `text` from the first of these on.
    pub fn onwards(self, text: &str) -> impl Iterator<Item = Line<'_>> + Clone {
        lines(text).skip_while(move |line| line.number < self.first)
    }

    /// The line of `text` before the first of these: often the command that printed them.
    pub fn line_above(self, text: &str) -> &str {
        let above = lines(text).take_while(|line| line.number < self.first);
        above.last().map_or("", |line| line.text)
    }
}

/// `line` without the marks of a quotation in mail, or of a fence in Markdown.
pub fn unquote(mut line: &str) -> &str {
    while let Some(rest) = line.trim_ascii_start().strip_prefix('>') {
        line = rest.strip_prefix(' ').unwrap_or(rest);
    }
    let start = line.trim_ascii_start();
    if start.starts_with("```") || start.starts_with("~~~") {
        // In chats, the first line shares the fence's. Otherwise a language's name may.
        line = start.trim_start_matches(['`', '~']);
        let name = line.trim_ascii();
        if name.len() < 16 && name.bytes().all(|b| b.is_ascii_alphabetic() || b == b'-') {
            return "";
        }
    }
    line.strip_suffix("```").unwrap_or(line)
}
