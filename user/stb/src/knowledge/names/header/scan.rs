// SPDX-License-Identifier: MIT OR Apache-2.0

//! Finds the macros and enumerators among C's tokens.

use super::lexer::{has_directive, is_name, Token};
use crate::knowledge::names::{Cause, TableError};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind<'a> {
    Macro,
    Function(Vec<&'a str>),
    /// An empty body means one more than the last, or 0 for the first.
    Enumerator {
        first: bool,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Definition<'a> {
    pub(super) name: &'a str,
    pub(super) kind: Kind<'a>,
    pub(super) body: Vec<&'a str>,
    pub(super) line: usize,
    pub(super) last_line: usize,
}

impl<'a> Definition<'a> {
    fn new(name: &Token<'a>, kind: Kind<'a>, body: &[Token<'a>]) -> Self {
        Self {
            name: name.text,
            kind,
            body: body.iter().map(|token| token.text).collect(),
            line: name.line,
            last_line: body.last().unwrap_or(name).line,
        }
    }

    pub(super) fn is_enumerator(&self) -> bool {
        matches!(self.kind, Kind::Enumerator { .. })
    }
}

/// One `#if`. The build's settings are unknown, so only `0` and `1` rule a branch out.
struct Conditional {
    /// The present branch is read.
    live: bool,
    /// No later branch is.
    settled: bool,
}

/// The definitions, in the order of their lines.
pub(super) fn scan<'a>(tokens: &[Token<'a>]) -> Result<Vec<Definition<'a>>, TableError> {
    let (mut definitions, mut code) = (Vec::new(), Vec::new());
    let mut conditionals = Vec::<Conditional>::new();
    for line in tokens.chunk_by(|_, next| !next.starts_line) {
        let live = conditionals.last().is_none_or(|innermost| innermost.live);
        let [Token { text: "#", .. }, directive, rest @ ..] = line else {
            // A pasted patch or mail would otherwise lose its codes in silence.
            if live && has_directive(line, "define") {
                let cause = format!("unexpected `{}` before `#define`", line[0].text);
                return Err(Cause::new(cause).at(line[0].line));
            }
            code.extend(line.iter().filter(|_| live));
            continue;
        };
        let is = |number| matches!(rest, [only] if only.text == number);
        match directive.text {
            "if" | "ifdef" | "ifndef" => conditionals.push(Conditional {
                live: live && !is("0"),
                settled: !live || is("1"),
            }),
            "elif" | "else" => {
                if let Some(innermost) = conditionals.last_mut() {
                    innermost.live = !innermost.settled && !is("0");
                    innermost.settled |= is("1");
                }
            }
            "endif" => drop(conditionals.pop()),
            "define" if live => {
                definitions.push(define(rest).map_err(|cause| cause.at(directive.line))?)
            }
            _ => {}
        }
    }
    enumerators(&code, &mut definitions)?;
    definitions.sort_by_key(|definition| definition.line);
    Ok(definitions)
}

fn define<'a>(tokens: &[Token<'a>]) -> Result<Definition<'a>, Cause> {
    let Some((name, body)) = tokens.split_first().filter(|(name, _)| is_name(name.text)) else {
        return Err(Cause::new("`#define` lacks a name"));
    };
    let has_parameters = matches!(body, [next, ..] if next.text == "(" && next.glued);
    if !has_parameters {
        return Ok(Definition::new(name, Kind::Macro, body));
    }
    let Some(close) = body.iter().position(|token| token.text == ")") else {
        return Err(Cause::new(format!("`{}` lacks a `)`", name.text)));
    };
    let words = body[1..close].iter().map(|token| token.text);
    let kind = Kind::Function(words.filter(|&word| word != ",").collect());
    Ok(Definition::new(name, kind, &body[close + 1..]))
}

fn enumerators<'a>(
    mut code: &[Token<'a>],
    found: &mut Vec<Definition<'a>>,
) -> Result<(), TableError> {
    while let Some(at) = code.iter().position(|token| token.text == "enum") {
        let line = code[at].line;
        code = &code[at + 1..];
        // A tag, a base type or an attribute may stand before the brace. So may a function's
        // parameters, where `enum` is only its type.
        let ends_head = |token: &Token<'_>| matches!(token.text, "{" | ";" | "=" | ",");
        let (head, rest) = code.split_at(code.iter().position(ends_head).unwrap_or(code.len()));
        code = rest;
        let is_call = |pair: &[Token<'_>]| {
            pair[1].text == "(" && is_name(pair[0].text) && !pair[0].text.starts_with("__")
        };
        let is_parameter = head.iter().find(|token| matches!(token.text, "(" | ")"));
        if rest.first().is_none_or(|token| token.text != "{")
            || head.windows(2).any(is_call)
            || is_parameter.is_some_and(|token| token.text == ")")
        {
            continue;
        }
        let close = code
            .iter()
            .position(|token| token.text == "}")
            .ok_or_else(|| Cause::new("an `enum` is never closed").at(line))?;
        let mut depth = 0;
        let items = code[1..close].split(|token| {
            depth += i32::from(token.text == "(") - i32::from(token.text == ")");
            depth == 0 && token.text == ","
        });
        for (index, item) in items.filter(|item| !item.is_empty()).enumerate() {
            let body = match &item[1..] {
                [] if is_name(item[0].text) => &[],
                [equals, body @ ..] if equals.text == "=" && !body.is_empty() => body,
                _ => {
                    let cause = format!("expected `= VALUE` or `,` after `{}`", item[0].text);
                    return Err(Cause::new(cause).at(item[0].line));
                }
            };
            let kind = Kind::Enumerator { first: index == 0 };
            found.push(Definition::new(&item[0], kind, body));
        }
        code = &code[close..];
    }
    Ok(())
}
