// SPDX-License-Identifier: MIT OR Apache-2.0

//! Removes what terminals, mail and Markdown add to text.

use std::borrow::Cow;

use super::Layer;
use crate::text::{
    clean_line, has_clean_lines,
    lines::{self, unquote},
};

/// `text` without quoting, fences, colour, odd spaces or control characters.
pub fn tidy<'a>(text: Cow<'a, str>, layers: &mut Vec<Layer>) -> Cow<'a, str> {
    let is_bare = |line: &str| unquote(line).len() == line.len();
    if has_clean_lines(&text) && (!may_be_quoted(&text) || lines::split(&text).all(is_bare)) {
        return text;
    }
    let mut tidied = String::with_capacity(text.len());
    let mut quoted = false;
    // Carriage returns at either end of a line belong to its line feed. Others end a line.
    for line in text
        .split('\n')
        .flat_map(|line| line.trim_matches('\r').split('\r'))
    {
        let line = clean_line(line);
        let bare = unquote(&line);
        quoted |= bare.len() != line.len();
        tidied.push_str(bare);
        tidied.push('\n');
    }
    tidied.pop();
    layers.extend(quoted.then_some(Layer::Quoting));
    tidied.into()
}

/// Whether `text` has a fence, or a line that begins with `>`.
fn may_be_quoted(text: &str) -> bool {
    let bytes = text.as_bytes();
    let before = |at: usize| bytes[..at].iter().rfind(|it| !matches!(it, b' ' | b'\t'));
    memchr::memchr3_iter(b'>', b'`', b'~', bytes).any(|at| match bytes[at] {
        b'>' => before(at).is_none_or(|&it| it == b'\n'),
        sign => bytes[at..].starts_with(&[sign; 3]),
    })
}

/// What follows a first line such as `$ cat stb_read`, or an editor's byte order mark.
pub fn after_preamble(bytes: &[u8]) -> Option<&[u8]> {
    if let Some(rest) = bytes.strip_prefix("\u{feff}".as_bytes()) {
        // Otherwise these are three bytes of a timestamp.
        return (rest.len() % size_of::<u32>() == 0).then_some(rest);
    }
    let is_printable = |byte: &&u8| matches!(byte, b' '..=b'~');
    let (line, rest) = bytes.split_at(bytes.iter().take(512).take_while(is_printable).count());
    let rest = rest
        .strip_prefix(b"\r")
        .unwrap_or(rest)
        .strip_prefix(b"\n")?;
    let has_prompt = line.windows(2).any(|w| matches!(w, [b'$' | b'#', b' ']));
    (has_prompt && line.len() > 8).then_some(rest)
}
