// SPDX-License-Identifier: MIT OR Apache-2.0

//! Running text: making it safe to print, and fitting it to a width and a length.

use std::{
    borrow::Cow,
    fmt::Display,
    io::{self, Write},
};

use anstyle::Style;
use textwrap::{wrap_algorithms::wrap_first_fit, WordSeparator};
use unicode_width::UnicodeWidthStr;

use super::palette;

/// The columns of a paragraph's first line, with its indent.
const FIRST_LINE_WIDTH: usize = 100;
/// The columns of its other lines, after their indent.
const OTHER_LINE_WIDTH: usize = 97;

/// `text` with its control characters spelled out, so that a terminal cannot act on them.
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(is_control) {
        return text.into();
    }
    let mut spelled = String::new();
    for c in text.chars() {
        if is_control(c) {
            spelled.extend(c.escape_default());
        } else {
            spelled.push(c);
        }
    }
    spelled.into()
}

/// The marks that change the direction of text count too.
fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// The end of `text` after an ellipsis, if all of it is more than `width` columns wide.
pub fn shorten_from_left(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let ends = text.char_indices().rev().map(|(at, _)| &text[at..]);
    let end = ends.take_while(|end| end.width() < width).last();
    format!("…{}", end.unwrap_or_default())
}

/// `text` in a style. Its control characters are left as they are.
pub fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn heading(out: &mut impl Write, text: &str) -> io::Result<()> {
    writeln!(out, "{}", styled(palette().heading, text))
}

/// A faint line.
pub fn aside(out: &mut impl Write, text: &str) -> io::Result<()> {
    writeln!(out, "{}", styled(palette().faint, text))
}

/// A last line that says how to see more.
pub fn hint(out: &mut impl Write, text: &str) -> io::Result<()> {
    writeln!(out)?;
    aside(out, text)
}

/// Writes `text`, broken between words. An empty one writes nothing.
pub fn paragraph(out: &mut impl Write, indent: usize, text: &str) -> io::Result<()> {
    with_lead(out, indent, (Style::new(), ""), text)
}

/// A [`paragraph`] that starts with a label and a colon, as in "Try: this".
pub fn labelled(
    out: &mut impl Write,
    indent: usize,
    style: Style,
    label: &str,
    text: &str,
) -> io::Result<()> {
    with_lead(out, indent, (style, &format!("{label}:")), text)
}

/// A [`paragraph`] whose first words are in a style of their own.
pub fn with_lead(
    out: &mut impl Write,
    indent: usize,
    (style, lead): (Style, &str),
    text: &str,
) -> io::Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    let lead = (!lead.is_empty()).then(|| styled(style, plain(lead)).into());
    let words = lead.into_iter().chain(text.split_whitespace().map(plain));
    let text = Vec::from_iter(words).join(" ");
    let words = Vec::from_iter(WordSeparator::AsciiSpace.find_words(&text));
    let widths = [(FIRST_LINE_WIDTH - indent) as f64, OTHER_LINE_WIDTH as f64];
    for (at, line) in wrap_first_fit(&words, &widths).iter().enumerate() {
        let indent = if at == 0 { indent } else { 2 };
        let line = Vec::from_iter(line.iter().map(|word| word.word)).join(" ");
        writeln!(out, "{:indent$}{line}", "")?;
    }
    Ok(())
}

/// How many items to show: `usual`, or with `--all` any number.
pub fn limit(all: bool, usual: usize) -> usize {
    if all {
        usize::MAX
    } else {
        usual
    }
}

/// The last `count` of `items`.
pub fn tail<T>(items: &[T], count: usize) -> &[T] {
    &items[items.len().saturating_sub(count)..]
}

/// The newest `count` items, and before them as many older ones that went wrong.
pub fn newest_and_bad<T>(items: &[T], count: usize, is_bad: impl Fn(&T) -> bool) -> Vec<&T> {
    let (older, newest) = items.split_at(items.len().saturating_sub(count));
    let bad = Vec::from_iter(older.iter().filter(|it| is_bad(it)));
    tail(&bad, count).iter().copied().chain(newest).collect()
}

/// Says that `count` of `one`, or of `many`, were left out, if any were.
pub fn hidden(out: &mut impl Write, count: usize, [one, many]: [&str; 2]) -> io::Result<()> {
    if count == 0 {
        return Ok(());
    }
    let what = if count == 1 { one } else { many };
    aside(out, &format!("({count} other {what}: --all prints them)"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paragraph_breaks_by_columns_and_ignores_colour() {
        let mut out = Vec::new();
        labelled(&mut out, 0, Style::new().bold(), "Try", &"休眠 ".repeat(20)).unwrap();
        let expected = format!("\x1B[1mTry:\x1B[0m{}\n  休眠\n", " 休眠".repeat(19));
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }

    #[test]
    fn a_long_name_keeps_its_end() {
        assert_eq!(shorten_from_left("abcde", 5), "abcde");
        assert_eq!(shorten_from_left("abcdef", 5), "…cdef");
        assert_eq!(shorten_from_left("触摸板a", 5), "…板a");
    }
}
