// SPDX-License-Identifier: MIT OR Apache-2.0

//! C's integer arithmetic, after macros are expanded.

use super::lexer::is_name;

/// C promises 63 levels of parentheses; each macro in a chain adds one.
const MAX_DEPTH: usize = 400;

/// Binary operators, loosest first.
const PRECEDENCE: [&[&str]; 6] = [
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Clone, Debug)]
pub(super) enum Fault {
    /// A string, a type, a statement or the like.
    NotAnInteger,
    Undefined(String),
    Invalid(String),
}

type Constants<'c> = &'c dyn Fn(&str) -> Result<i64, Fault>;

pub(super) fn evaluate(tokens: &[&str], constant: Constants<'_>) -> Result<i64, Fault> {
    let mut parser = Parser { tokens, constant };
    let value = parser.binary(0, 0)?;
    match parser.tokens {
        [] | [";" | ","] => Ok(value),
        [token, ..] => Err(unexpected(token)),
    }
}

struct Parser<'t> {
    tokens: &'t [&'t str],
    constant: Constants<'t>,
}

impl Parser<'_> {
    fn binary(&mut self, loosest: usize, depth: usize) -> Result<i64, Fault> {
        let mut left = self.operand(depth + 1)?;
        while let [operator, rest @ ..] = self.tokens {
            let level = PRECEDENCE.iter().position(|level| level.contains(operator));
            let Some(level) = level.filter(|&level| level >= loosest) else {
                break;
            };
            self.tokens = rest;
            left = apply(left, operator, self.binary(level + 1, depth + 1)?).ok_or_else(|| {
                Fault::Invalid(format!("`{operator}` overflows or divides by zero"))
            })?;
        }
        Ok(left)
    }

    fn operand(&mut self, depth: usize) -> Result<i64, Fault> {
        if depth > MAX_DEPTH {
            return Err(Fault::Invalid("it is nested too deeply".into()));
        }
        let [token, rest @ ..] = self.tokens else {
            return Err(Fault::Invalid("a value is missing at the end".into()));
        };
        self.tokens = rest;
        match *token {
            "+" => self.operand(depth + 1),
            "-" => Ok(self.operand(depth + 1)?.wrapping_neg()),
            "~" => Ok(i64::from(!(self.operand(depth + 1)? as u32))),
            "(" => match self.cast() {
                Some(bits) => Ok(self.operand(depth + 1)? & bits),
                None => self.parenthesized(depth),
            },
            "sizeof" => Err(Fault::NotAnInteger),
            _ if token.starts_with(|c: char| c.is_ascii_digit()) => literal(token),
            _ if is_name(token) => match (self.constant)(token) {
                // A pointer type in a cast.
                Err(Fault::Undefined(_)) if self.is_pointer_type() => Err(Fault::NotAnInteger),
                value => value,
            },
            "*" | "&" | "{" | "!" => Err(Fault::NotAnInteger),
            _ if token.starts_with(['"', '\'']) => Err(Fault::NotAnInteger),
            _ => Err(unexpected(token)),
        }
    }

    fn parenthesized(&mut self, depth: usize) -> Result<i64, Fault> {
        let value = self.binary(0, depth)?;
        self.tokens = match self.tokens {
            [")", rest @ ..] => rest,
            [] => return Err(Fault::Invalid("a `)` is missing".into())),
            [token, ..] => return Err(unexpected(token)),
        };
        Ok(value)
    }

    fn after_names(&self) -> (&[&str], &[&str]) {
        let names = self.tokens.iter().take_while(|token| is_name(token));
        self.tokens.split_at(names.count())
    }

    fn is_pointer_type(&self) -> bool {
        matches!(self.after_names().1, ["*", ")" | "*", ..])
    }

    /// Takes the rest of a cast, and gives the bits that it keeps. Types are not declared here, so
    /// a cast is known by the operand that follows it.
    fn cast(&mut self) -> Option<i64> {
        let (words @ [.., last], [")", next, ..]) = self.after_names() else {
            return None;
        };
        let is_type =
            last.ends_with("_t") || matches!(*last, "char" | "short" | "int" | "long" | "unsigned");
        let is_operand = next.starts_with(|c: char| c.is_alphanumeric() || "_(~".contains(c));
        if !is_type && !is_operand {
            return None;
        }
        let name = last.trim_end_matches("_t");
        let bits = match (name, name.trim_start_matches(char::is_alphabetic)) {
            ("char", _) | (_, "8") => 0xFF,
            ("short", _) | (_, "16") => 0xFFFF,
            (_, "32") => 0xFFFF_FFFF,
            _ => -1,
        };
        self.tokens = &self.tokens[words.len() + 1..];
        Some(bits)
    }
}

fn unexpected(token: &str) -> Fault {
    Fault::Invalid(format!("unexpected `{token}`"))
}

fn apply(left: i64, operator: &str, right: i64) -> Option<i64> {
    match operator {
        "|" => Some(left | right),
        "^" => Some(left ^ right),
        "&" => Some(left & right),
        "<<" => left.checked_mul(1i64.checked_shl(right.try_into().ok()?)?),
        ">>" => left.checked_shr(right.try_into().ok()?),
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        _ => left.checked_rem(right),
    }
}

fn literal(token: &str) -> Result<i64, Fault> {
    if token.contains('.') {
        return Err(Fault::NotAnInteger);
    }
    let text = token.to_ascii_lowercase().replace('\'', "");
    let text = text.trim_end_matches(['u', 'l']);
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ if text.starts_with('0') => (text, 8),
        _ => (text, 10),
    };
    let value = u64::from_str_radix(digits, radix)
        .map_err(|_| Fault::Invalid(format!("`{token}` is not a number")))?;
    value.try_into().map_err(|_| Fault::NotAnInteger)
}
