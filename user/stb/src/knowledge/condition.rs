// SPDX-License-Identifier: MIT OR Apache-2.0

//! The conditions of checks, such as `cpu.family = 0x19 and not any pci (driver = amdgpu)`.
//!
//! A condition is true, false or unknown. `Documentation/reference/rules.md` has the language.

use std::{collections::BTreeMap, iter::Peekable, vec::IntoIter};

use serde::Deserialize;

use crate::model::description::{Description, Item};

const MAX_DEPTH: usize = 32;

/// Conditions with a name, for others to use.
pub(crate) type Terms = BTreeMap<String, Condition>;

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) enum Condition {
    Or(Vec<Self>),
    And(Vec<Self>),
    Not(Box<Self>),
    /// Unknown counts as true.
    Maybe(Box<Self>),
    /// Unknown counts as false.
    Surely(Box<Self>),
    Any(String, Box<Self>),
    Known(String),
    Term(String),
    /// A name, one of the [`OPERATORS`], and what is wanted.
    Test(String, String, String),
}

const OPERATORS: [&str; 10] = [
    "=", "!=", "has", "<", "<=", ">", ">=", "in", "all_bits", "any_bit",
];

/// The facts that a condition is evaluated on.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub description: &'a Description,
    pub terms: &'a Terms,
    /// The member of a list that a name without a dot is a field of.
    pub item: Option<&'a Item>,
}

impl<'a> Scope<'a> {
    pub fn with(self, item: &'a Item) -> Self {
        let item = Some(item);
        Self { item, ..self }
    }

    pub fn get(self, name: &str) -> Option<&'a str> {
        match self.item {
            Some(item) if !name.contains('.') => item.get(name).map(String::as_str),
            _ => self.description.get(name),
        }
    }
}

/// True if one is; else unknown if one is.
pub(crate) fn any(truths: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for truth in truths {
        match truth {
            Some(true) => return truth,
            None => result = None,
            Some(false) => {}
        }
    }
    result
}

/// False if one is; else unknown if one is.
pub(crate) fn all(truths: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let not = |truth: Option<bool>| truth.map(|it| !it);
    not(any(truths.into_iter().map(not)))
}

impl Condition {
    /// `None` is unknown.
    pub fn holds(&self, scope: Scope) -> Option<bool> {
        match self {
            Self::Or(parts) => any(parts.iter().map(|it| it.holds(scope))),
            Self::And(parts) => all(parts.iter().map(|it| it.holds(scope))),
            Self::Not(inner) => inner.holds(scope).map(|it| !it),
            Self::Maybe(inner) => inner.holds(scope).or(Some(true)),
            Self::Surely(inner) => inner.holds(scope).or(Some(false)),
            Self::Any(list, inner) => {
                let items = scope.description.list(list).iter();
                let listed = items.map(|item| inner.holds(scope.with(item)));
                // A partial list may lack the very item that it holds for.
                let unlisted = scope.description.is_whole(list).then_some(false);
                any(listed.chain([unlisted]))
            }
            Self::Known(name) => Some(scope.get(name).is_some()),
            Self::Term(name) => scope.terms.get(name)?.holds(scope),
            Self::Test(name, operator, wanted) => {
                let other = wanted.strip_prefix('$');
                let wanted = other.map_or(Some(wanted.as_str()), |name| scope.get(name));
                compare(scope.get(name)?, operator, wanted?)
            }
        }
    }

    /// Gives `visit` itself and each condition within it.
    pub fn walk<'c>(&'c self, visit: &mut impl FnMut(&'c Self)) {
        visit(self);
        match self {
            Self::Or(parts) | Self::And(parts) => parts.iter().for_each(|it| it.walk(visit)),
            Self::Not(inner) | Self::Maybe(inner) | Self::Surely(inner) | Self::Any(_, inner) => {
                inner.walk(visit)
            }
            Self::Known(_) | Self::Term(_) | Self::Test(..) => {}
        }
    }
}

fn compare(value: &str, operator: &str, wanted: &str) -> Option<bool> {
    let order = |wanted| Some(numbers(value)?.cmp(&numbers(wanted)?));
    let bits = || Some((integer(value)? & integer(wanted)?, integer(wanted)?));
    match operator {
        "=" => Some(is_like(value, wanted)),
        "!=" => Some(!is_like(value, wanted)),
        "has" => Some(value.split(' ').any(|word| is_like(word, wanted))),
        // An empty value fails every comparison of numbers.
        _ if value.is_empty() => Some(false),
        "<" => Some(order(wanted)?.is_lt()),
        "<=" => Some(order(wanted)?.is_le()),
        ">" => Some(order(wanted)?.is_gt()),
        ">=" => Some(order(wanted)?.is_ge()),
        "in" => any(wanted.split('|').map(|range| {
            let (low, high) = range.split_once("..").unwrap_or((range, range));
            let (low, high) = (order(low)?, order(high)?);
            Some(low.is_ge() && high.is_le())
        })),
        "all_bits" => bits().map(|(set, mask)| set == mask),
        "any_bit" => bits().map(|(set, _)| set != 0),
        _ => None,
    }
}

/// Whether `text` fits one of the choices in `a|b*`, where a star stands for anything.
pub(crate) fn is_like(text: &str, choices: &str) -> bool {
    choices.split('|').any(|pattern| {
        let Some((start, rest)) = pattern.split_once('*') else {
            return text == pattern;
        };
        let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
        let between = text.strip_prefix(start).and_then(|it| it.strip_suffix(end));
        let mut pieces = middle.split('*');
        let fit = |left| pieces.try_fold(left, |left: &str, it| Some(left.split_once(it)?.1));
        between.and_then(fit).is_some()
    })
}

fn integer(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok(),
        None => text.parse().ok(),
    }
}

/// A number, or those at the start of a version such as `6.8.0-45`. Zeros at its end are dropped.
fn numbers(text: &str) -> Option<Vec<u64>> {
    let mut numbers = if text.starts_with("0x") {
        vec![integer(text)?]
    } else {
        let mut runs = text.split(|c: char| !c.is_ascii_digit() && c != '.');
        let each = runs.next()?.trim_end_matches('.').split('.');
        each.map(integer).collect::<Option<_>>()?
    };
    while numbers.last() == Some(&0) {
        numbers.pop();
    }
    Some(numbers)
}

impl TryFrom<String> for Condition {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut parser = Parser(tokens(&text)?.into_iter().peekable());
        let condition = parser.or(0)?;
        match parser.0.next() {
            Some(token) => Err(format!("expected `and` or `or` before `{token}`")),
            None => Ok(condition),
        }
    }
}

/// Words, parentheses and 'quoted texts'.
fn tokens(mut text: &str) -> Result<Vec<&str>, String> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        let len = match text.chars().next() {
            None => return Ok(tokens),
            Some('(' | ')') => 1,
            Some('\'') => 2 + text[1..].find('\'').ok_or("a quote is not closed")?,
            Some(_) => {
                let end = text.find(|c: char| c.is_whitespace() || "()".contains(c));
                end.unwrap_or(text.len())
            }
        };
        let token;
        (token, text) = text.split_at(len);
        tokens.push(token);
    }
}

struct Parser<'t>(Peekable<IntoIter<&'t str>>);

impl<'t> Parser<'t> {
    fn or(&mut self, depth: usize) -> Result<Condition, String> {
        let mut parts = vec![self.and(depth)?];
        while self.0.next_if_eq(&"or").is_some() {
            parts.push(self.and(depth)?);
        }
        Ok(Condition::Or(parts))
    }

    fn and(&mut self, depth: usize) -> Result<Condition, String> {
        let mut parts = vec![self.single(depth)?];
        while self.0.next_if_eq(&"and").is_some() {
            parts.push(self.single(depth)?);
        }
        Ok(Condition::And(parts))
    }

    fn single(&mut self, depth: usize) -> Result<Condition, String> {
        if depth > MAX_DEPTH {
            return Err("the condition is nested too deeply".into());
        }
        let inner = |parser: &mut Self| parser.single(depth + 1).map(Box::new);
        Ok(match self.next()? {
            "not" => Condition::Not(inner(self)?),
            "maybe" => Condition::Maybe(inner(self)?),
            "surely" => Condition::Surely(inner(self)?),
            "any" => Condition::Any(self.next()?.into(), inner(self)?),
            "known" => Condition::Known(self.next()?.into()),
            "(" => {
                let condition = self.or(depth + 1)?;
                self.0.next_if_eq(&")").ok_or("a `)` is missing")?;
                condition
            }
            name => self.test(name)?,
        })
    }

    fn test(&mut self, name: &str) -> Result<Condition, String> {
        let Some(operator) = self.0.next_if(|word| OPERATORS.contains(word)) else {
            return Ok(Condition::Term(name.into()));
        };
        let wanted = self.next()?.trim_matches('\'');
        // A comparison with a number is unknown only if the other side is no number.
        let is_valid = |text| compare("0", operator, text).is_some();
        let are_all_valid = is_valid(wanted) && wanted.split('|').all(is_valid);
        if !wanted.starts_with('$') && !are_all_valid {
            return Err(format!("`{wanted}` is no number"));
        }
        Ok(Condition::Test(name.into(), operator.into(), wanted.into()))
    }

    fn next(&mut self) -> Result<&'t str, String> {
        self.0.next().ok_or("the condition ends too early".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(text: &str) -> Option<bool> {
        let description = serde_json::json!({
            "facts": { "k.release": "6.9.0-45-generic", "c.model": "0x2f", "a.b": "", "m.s": "x yz" },
            "lists": { "pci": [{ "driver": "nvme" }, {}], "log": [{ "n": "1" }], "usb": [] },
            "partial": ["log"],
        });
        let scope = Scope {
            description: &serde_json::from_value(description).unwrap(),
            terms: &Terms::new(),
            item: None,
        };
        Condition::try_from(text.to_owned()).unwrap().holds(scope)
    }

    #[test]
    fn what_is_unknown_decides_nothing() {
        for (text, truth) in [
            ("k.release < 6.10 and k.release >= 6.9", Some(true)),
            ("c.model in 0x10|0x20..0x2f", Some(true)),
            ("c.model all_bits 0x31", Some(false)),
            ("c.model any_bit 0x31", Some(true)),
            ("c.model > $k.release", Some(true)),
            ("a.b = '' and not a.b < 1 and m.s has y*", Some(true)),
            ("k.release = 6*-45*c and k.release != 6*c*c", Some(true)),
            ("m.s > 1", None),
            ("no.such = 1", None),
            ("known a.b and not known no.such", Some(true)),
            ("not no.such = 1", None),
            ("no.such = 1 and a.b = 1", Some(false)),
            ("no.such = 1 or a.b = '' and m.s has x", Some(true)),
            ("maybe no.such = 1 and not surely no.such = 1", Some(true)),
            ("any pci (driver = nvme)", Some(true)),
            ("any pci (driver = ahci)", None),
            ("any log (n = 2)", None),
            ("any usb (n = 2)", Some(false)),
            ("any other (n = 2)", None),
        ] {
            assert_eq!(holds(text), truth, "{text}");
        }
    }

    #[test]
    fn a_faulty_condition_is_refused() {
        let deep = "not ".repeat(100_000) + "a";
        for text in ["", "a.b =", "(a", "a b", "a.b < c", "a.b = 'c", &deep] {
            assert!(Condition::try_from(text.to_owned()).is_err(), "{text:.20}");
        }
    }
}
