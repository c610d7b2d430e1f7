// SPDX-License-Identifier: MIT OR Apache-2.0

//! The names that a header defines, and their expansion.

use std::collections::HashMap;

use super::{
    expression::{self, Fault},
    scan::{Definition, Kind},
};

/// Bounds on one expansion, which is otherwise exponential in the size of the header.
const MAX_DEPTH: usize = 400;
const MAX_STEPS: usize = 10_000;

/// A name has `None` once two of its definitions disagree, as those in conditional branches may.
#[derive(Default)]
pub(super) struct Scope<'a> {
    macros: HashMap<&'a str, Option<&'a Definition<'a>>>,
    /// Enumerators.
    constants: HashMap<&'a str, Option<i64>>,
}

#[derive(Default)]
struct Expansion<'a> {
    tokens: Vec<&'a str>,
    steps: usize,
}

impl<'a> Scope<'a> {
    /// The macros among `definitions`, and those of `prelude` that they do not replace.
    pub(super) fn new(definitions: &'a [Definition<'a>], prelude: &'a [Definition<'a>]) -> Self {
        let mut scope = Self::default();
        for new in definitions.iter().filter(|item| !item.is_enumerator()) {
            let known = scope.macros.entry(new.name).or_insert(Some(new));
            *known = known.filter(|old| old.kind == new.kind && old.body == new.body);
        }
        for item in prelude {
            scope.macros.entry(item.name).or_insert(Some(item));
        }
        scope
    }

    pub(super) fn add_constant(&mut self, name: &'a str, value: i64) {
        let known = self.constants.entry(name).or_insert(Some(value));
        *known = known.filter(|&old| old == value);
    }

    pub(super) fn has_macro(&self, name: &str) -> bool {
        self.macros.contains_key(name)
    }

    pub(super) fn evaluate(&self, body: &[&'a str]) -> Result<i64, Fault> {
        let mut expansion = Expansion::default();
        self.expand(body, 0, &mut expansion)?;
        expression::evaluate(&expansion.tokens, &|name| match self.constants.get(name) {
            Some(value) => value.ok_or_else(|| ambiguous(name)),
            None => Err(Fault::Undefined(name.to_owned())),
        })
    }

    fn expand(
        &self,
        mut body: &[&'a str],
        depth: usize,
        out: &mut Expansion<'a>,
    ) -> Result<(), Fault> {
        out.steps += body.len() + 1;
        if depth > MAX_DEPTH || out.steps > MAX_STEPS {
            return Err(Fault::Invalid(
                "it refers to itself, or expands too far".into(),
            ));
        }
        while let [token, rest @ ..] = body {
            body = rest;
            let definition = match self.macros.get(token) {
                // `#define X X` only tells `#ifdef` about an enumerator.
                Some(Some(only)) if only.body != [*token] => only,
                Some(None) => return Err(ambiguous(token)),
                _ => {
                    out.tokens.push(token);
                    continue;
                }
            };
            let Kind::Function(parameters) = &definition.kind else {
                self.expand(&definition.body, depth + 1, out)?;
                continue;
            };
            // Without arguments, the name is that of an enumerator, if there is one.
            if body.first() != Some(&"(") && self.constants.contains_key(token) {
                out.tokens.push(token);
                continue;
            }
            let (arguments, rest) = arguments(body).ok_or(Fault::NotAnInteger)?;
            if arguments.len() != parameters.len().max(1) {
                return Err(Fault::NotAnInteger);
            }
            let substituted = definition.body.iter().flat_map(|token| {
                let parameter = parameters.iter().position(|parameter| parameter == token);
                parameter.map_or(std::slice::from_ref(token), |at| arguments[at])
            });
            let substituted: Vec<_> = substituted.copied().take(MAX_STEPS).collect();
            self.expand(&substituted, depth + 1, out)?;
            body = rest;
        }
        Ok(())
    }
}

fn ambiguous(name: &str) -> Fault {
    Fault::Invalid(format!(
        "`{name}` has more than one definition; keep one, for example with unifdef"
    ))
}

/// Splits `(a, b) rest` into the arguments and the rest.
fn arguments<'t, 'a>(tokens: &'t [&'a str]) -> Option<(Vec<&'t [&'a str]>, &'t [&'a str])> {
    let tokens = tokens.strip_prefix(&["("])?;
    let (mut arguments, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, &token) in tokens.iter().enumerate() {
        match token {
            "(" => depth += 1,
            ")" if depth > 0 => depth -= 1,
            "," | ")" if depth == 0 => {
                arguments.push(&tokens[start..at]);
                start = at + 1;
                if token == ")" {
                    return Some((arguments, &tokens[start..]));
                }
            }
            _ => {}
        }
    }
    None
}
