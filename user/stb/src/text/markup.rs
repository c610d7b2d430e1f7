// SPDX-License-Identifier: MIT OR Apache-2.0

//! The text that a browser shows for an HTML page, or for Markdown with HTML in it.
//!
//! A line keeps its number, unless the page has several on one line of its own.

use std::{borrow::Cow, sync::LazyLock};

use html5gum::{DefaultEmitter, Token, Tokenizer};
use memchr::{memchr2_iter, memchr_iter};
use regex::{Captures, Regex};

use crate::model::wrapping::Layer;

/// A table with fewer columns only lays out text, such as a log beside its line numbers.
const MIN_COLUMNS: usize = 4;

/// What was removed from `text`, and what is left. `None` if it has no markup.
pub(crate) fn remove(text: &str) -> Option<(Layer, String)> {
    if is_page(text) {
        return Some((Layer::Html, page(text)));
    }
    Some((Layer::Entities, fragments(text)?))
}

/// Whether `text` is HTML throughout.
pub(crate) fn is_page(text: &str) -> bool {
    let tags = ["<!doctype html", "<html", "<head", "<body", "<table"];
    tags.iter().any(|tag| begins(text, tag))
        || ((begins(text, "<div") || begins(text, "<p>")) && text.contains("<br"))
}

fn begins(text: &str, start: &str) -> bool {
    let own = text.trim_ascii_start().as_bytes().get(..start.len());
    own.is_some_and(|it| it.eq_ignore_ascii_case(start.as_bytes()))
}

/// `text` without entities and tags, if it has any. The kernel prints `<TASK>` and the like, so only
/// the tags that go around a log are removed.
pub(crate) fn fragments(text: &str) -> Option<String> {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        let markup =
            Regex::new("&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-z]{2,8});|</?(?:pre|code|b|font|span)(?: [a-z]+=[^<>\n]*)?>");
        markup.expect("it is tested")
    });
    let is_markup = |at: usize| match &text.as_bytes()[at..] {
        [b'&', name @ ..] => name.iter().take(10).any(|&byte| byte == b';'),
        tag => ["<pre>", "<code>", "</font>", "</span>"]
            .iter()
            .any(|it| tag.starts_with(it.as_bytes())),
    };
    // In JSON, a decoded quote would end its string.
    let is_json = begins(text, "{") || begins(text, "data: {");
    if is_json || !memchr2_iter(b'&', b'<', text.as_bytes()).any(is_markup) {
        return None;
    }
    match MARKUP.replace_all(text, |found: &Captures| {
        page(&found[0]).replace(['\n', '\r'], " ")
    }) {
        Cow::Owned(plain) => Some(plain),
        Cow::Borrowed(_) => None,
    }
}

fn page(html: &str) -> String {
    let mut emitter = DefaultEmitter::<usize>::new_with_span();
    emitter.naively_switch_states(true);
    let mut out = Layout::default();
    // How many of the open elements hide their text.
    let mut hiding = 0_usize;
    // The line of the page that an offset lies on.
    let (mut offset, mut line) = (0, 0);
    // A paste site repeats the text in the page's first box, for copying.
    let (mut boxes, mut is_in_first_box) = (0, false);
    for token in Tokenizer::new_with_emitter(html, emitter).flatten() {
        let (name, is_start) = match token {
            Token::StartTag(tag) if tag.self_closing && *tag.name == b"svg" => continue,
            Token::StartTag(tag) => {
                let id = tag.attributes.get(&b"id"[..]);
                if let Some(heading) = id.and_then(|id| heading_for(&id.value)) {
                    out.end_row();
                    out.write(&heading, line);
                }
                (tag.name, true)
            }
            Token::EndTag(tag) => (tag.name, false),
            Token::String(text) if hiding == 0 => {
                let start = text.span.start.clamp(offset, html.len());
                line += memchr_iter(b'\n', &html.as_bytes()[offset..start]).count();
                offset = start;
                let text = String::from_utf8_lossy(&text.value);
                let is_shown = |line: &str| out.text.contains(line.trim_ascii());
                if !(is_in_first_box && text.trim_ascii().lines().take(3).all(is_shown)) {
                    out.write(&text, line);
                }
                continue;
            }
            _ => continue,
        };
        match &name[..] {
            b"script" | b"style" | b"title" | b"select" | b"svg" => {
                hiding = hiding.saturating_add_signed(if is_start { 1 } else { -1 });
            }
            b"textarea" => {
                is_in_first_box = is_start && boxes == 0;
                (boxes, out.ends_line) = (boxes + 1, true);
            }
            b"td" | b"th" if is_start => out.begin_cell(),
            b"tr" | b"table" => out.end_row(),
            b"br" | b"div" | b"p" | b"pre" | b"li" | b"h1" | b"h2" | b"h3" | b"h4" | b"summary" => {
                out.ends_line = true;
            }
            _ => {}
        }
    }
    out.text
}

/// amd-s2idle's page puts a test's messages in an element with such an `id`. This gives the
/// heading that its text reports have instead.
fn heading_for(id: &[u8]) -> Option<String> {
    let place = std::str::from_utf8(id.strip_prefix(b"debugdata")?).ok()?;
    Some(format!(
        "Cycle {}",
        place.parse::<u64>().ok()?.checked_sub(1)?
    ))
}

/// Lines of text, with the cells of a table's row on one, between bars.
#[derive(Default)]
struct Layout {
    text: String,
    /// The line that is being written, counted from 0, and whether it has any text.
    line: usize,
    has_text: bool,
    /// The next text begins another line.
    ends_line: bool,
    /// How many cells the row has had, and how many of them since the last text.
    cells: usize,
    new_cells: usize,
}

impl Layout {
    /// `text` begins on this `line` of the page.
    fn write(&mut self, text: &str, line: usize) {
        for (further, piece) in text.split('\n').enumerate() {
            self.ends_line |= further > 0 && self.cells == 0;
            let is_blank = piece.trim_ascii().is_empty();
            if piece.is_empty() || (is_blank && (self.cells > 0 || self.ends_line)) {
                continue;
            }
            self.ends_line |= further > 0 && self.new_cells == 0;
            if self.ends_line || !self.has_text {
                let line = (line + further).max(self.line + usize::from(self.has_text));
                self.text.push_str(&"\n".repeat(line - self.line));
                self.line = line;
            } else {
                self.text.push_str(&" | ".repeat(self.new_cells));
            }
            self.text.push_str(piece);
            (self.has_text, self.ends_line, self.new_cells) = (true, false, 0);
        }
    }

    fn begin_cell(&mut self) {
        self.cells += 1;
        self.new_cells += 1;
    }

    fn end_row(&mut self) {
        if self.cells >= MIN_COLUMNS && !self.ends_line {
            self.text.push_str(&" |".repeat(self.new_cells + 1));
        }
        (self.ends_line, self.cells, self.new_cells) = (true, 0, 0);
    }
}
