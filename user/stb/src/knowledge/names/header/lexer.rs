// SPDX-License-Identifier: MIT OR Apache-2.0

//! Splits C into tokens, and keeps the comments beside them.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::Regex;

use crate::knowledge::names::{lines::Lines, Cause, TableError};

/// One piece of C. What lies between two matches is space.
const PIECE: &str = r#"(?x)
      /\* (?s:.*?) \*/ | //.*                # a comment
    | /\*                                    # one that is never closed
    | \n | \\ [\x20\t]* \n                   # the end of a line, or its continuation
    | [0-9] [\w.']*                          # a number
    | \w+                                    # a name
    | " (?: \\. | [^"\\\n] )* ["\\]?         # a string, which ends with its line at the latest
    | ' (?: \\. | [^'\\\n] )* ['\\]?         # a character, likewise
    | << | >> | \#\# | [^\s\x{FEFF}]         # punctuation
"#;

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    pub(super) line: usize,
    /// No token comes before it on its line, continued lines counted as one.
    pub(super) starts_line: bool,
    /// It touches the token before it.
    pub(super) glued: bool,
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

/// Whether `#` and `name` follow each other anywhere in `tokens`.
pub(super) fn has_directive(tokens: &[Token<'_>], name: &str) -> bool {
    tokens
        .windows(2)
        .any(|pair| pair[0].text == "#" && pair[1].text == name)
}

#[derive(Default)]
pub(super) struct Comments {
    /// Those that follow code, by their first line.
    pub(super) trailing: BTreeMap<usize, String>,
    /// Those that stand alone, by their last line.
    pub(super) alone: BTreeMap<usize, String>,
}

pub(super) fn lex(text: &str) -> Result<(Vec<Token<'_>>, Comments), TableError> {
    static PIECES: LazyLock<Regex> = LazyLock::new(|| Regex::new(PIECE).expect("it is tested"));
    let lines = Lines::new(text);
    let (mut tokens, mut comments) = (Vec::new(), Comments::default());
    let (mut starts_line, mut token_end) = (true, None);
    let (mut line_start, mut code_indent) = (0, 0);
    // The last `//` comment's line, and the line of the code that it follows.
    let mut open: Option<(usize, Option<usize>)> = None;
    for piece in PIECES.find_iter(text) {
        let (line, indent) = (lines.at(piece.start()), piece.start() - line_start);
        match piece.as_str() {
            "\n" => (starts_line, line_start) = (true, piece.end()),
            continuation if continuation.ends_with('\n') => {}
            "/*" => return Err(Cause::new("a comment is never closed").at(line)),
            text if text.starts_with("/*") => {
                let comment = if starts_line {
                    comments.alone.entry(lines.at(piece.end()))
                } else {
                    comments.trailing.entry(line)
                };
                append(comment.or_default(), &text[2..text.len() - 2]);
            }
            text if text.starts_with("//") => {
                let above = open.filter(|&(last_line, _)| last_line + 1 == line);
                // Only indentation tells a trailing comment's second line from a new comment.
                let after_code = if starts_line {
                    above.and_then(|(_, code)| code.filter(|_| indent > code_indent))
                } else {
                    Some(line)
                };
                let comment = match after_code {
                    Some(line) => comments.trailing.entry(line).or_default(),
                    None => {
                        let above = comments.alone.remove(&(line - 1)).unwrap_or_default();
                        comments.alone.entry(line).or_insert(above)
                    }
                };
                append(comment, text);
                open = Some((line, after_code));
            }
            text => {
                if starts_line {
                    code_indent = indent;
                }
                tokens.push(Token {
                    text,
                    line,
                    starts_line,
                    glued: token_end == Some(piece.start()),
                });
                (starts_line, token_end) = (false, Some(piece.end()));
            }
        }
    }
    Ok((tokens, comments))
}

/// Adds the words of `comment`, without the rulers and Doxygen's marks.
fn append(text: &mut String, comment: &str) {
    for line in comment.lines() {
        let line = line
            .trim()
            .trim_start_matches(['/', '*', '!', '<'])
            .trim_end_matches('*');
        let is_word = |word: &&str| {
            !matches!(*word, "@brief" | "\\brief")
                && (word.len() < 3 || word.contains(|c| !"-=*/".contains(c)))
        };
        for word in line.split_whitespace().filter(is_word) {
            text.push_str(word);
            text.push(' ');
        }
    }
}
