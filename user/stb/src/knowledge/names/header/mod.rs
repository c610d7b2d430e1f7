// SPDX-License-Identifier: MIT OR Apache-2.0

//! Tables in C headers: each integer macro and enumerator is a code.
//!
//! The `cexpr` crate is not used because it only evaluates tokens that something else, usually
//! libclang, has split, and knows neither casts, enums nor calls of macros.

mod expression;
mod lexer;
mod scan;
mod scope;

use std::collections::{HashMap, HashSet};

use super::{rule::Draft, words::Key, Cause, Field, Pattern, Rule, TableError};
use expression::Fault;
use lexer::Comments;
use scan::{Definition, Kind};
use scope::Scope;

/// What firmware headers expect of the headers that they include.
const PRELUDE: &str = "
#define BIT(n) (1 << (n))
#define GENMASK(high, low) ((2 << (high)) - (1 << (low)))
#define U(x) (x)
#define UL(x) (x)
#define UINT32_C(x) (x)
#define _AC(x, suffix) (x)
";

/// Adds to `skipped` the definitions that need a name from an included file.
pub(super) fn parse(text: &str, skipped: &mut Vec<TableError>) -> Result<Vec<Rule>, TableError> {
    let (tokens, mut comments) = lexer::lex(text)?;
    let definitions = scan::scan(&tokens)?;
    let prelude = scan::scan(&lexer::lex(PRELUDE)?.0)?;
    let values = values(&definitions, Scope::new(&definitions, &prelude), skipped)?;
    if !skipped.is_empty() && !lexer::has_directive(&tokens, "include") {
        return Err(skipped.remove(0));
    }
    let by_name = HashMap::from_iter(values.iter().map(|&(item, value)| (item.name, value)));
    let compound = definitions.iter().filter(|item| item.body.len() > 1);
    let operands: HashSet<_> = compound.flat_map(|item| &item.body).collect();

    let mut settings = settings(&mut comments).into_iter().peekable();
    let (mut defaults, mut rules) = (Draft::default(), Vec::new());
    for (at, &(item, value)) in values.iter().enumerate() {
        while let Some((line, tags)) = settings.next_if(|&(line, _)| line <= item.line) {
            annotate(&mut defaults, &tags).map_err(|cause| cause.at(line))?;
        }
        if is_helper(item.name, value, &by_name) {
            continue;
        }
        let ends_line = values
            .get(at + 1)
            .is_none_or(|(next, _)| next.line > item.last_line);
        let mut trailing = comments.trailing.range(item.line..=item.last_line);
        let comment = match trailing.next_back() {
            Some((_, text)) if ends_line => text.clone(),
            _ => comments.alone.remove(&(item.line - 1)).unwrap_or_default(),
        };
        let mask = by_name.get(format!("{}_MASK", item.name).as_str()).copied();
        let rule = rule(defaults.clone(), item, value, mask, &comment);
        rules.push((item.name, rule.map_err(|cause| cause.at(item.line))?));
    }
    // The first of two equal rules wins, and `BASE + 0` says more than `BASE`.
    let endings = ["_BASE", "_START", "_FIRST", "_LAST", "_MAX"];
    let is_base = |name: &str| endings.iter().any(|end| name.ends_with(end));
    rules.sort_by_key(|(name, _)| (is_base(name), operands.contains(name)));
    Ok(rules.into_iter().map(|(_, rule)| rule).collect())
}

/// The definitions that are unsigned 32-bit integers.
fn values<'a>(
    definitions: &'a [Definition<'a>],
    mut scope: Scope<'a>,
    undefined: &mut Vec<TableError>,
) -> Result<Vec<(&'a Definition<'a>, u32)>, TableError> {
    // Enumerators come first, since a macro may use one that follows it.
    let enumerators = definitions.iter().filter(|item| item.is_enumerator());
    let macros = definitions.iter().filter(|item| item.kind == Kind::Macro);
    let (mut values, mut next) = (Vec::new(), Ok(0i64));
    for item in enumerators.chain(macros) {
        let fail =
            |why: &str| Cause::new(format!("cannot work out `{}`: {why}", item.name)).at(item.line);
        let value = match (&item.kind, item.body.as_slice()) {
            (Kind::Enumerator { first: true }, []) => Ok(0),
            (Kind::Enumerator { first: false }, []) => next.clone(),
            (_, body) => scope.evaluate(body),
        };
        // Unlike an enumerator, a macro need not be a number.
        let is_macro = !item.is_enumerator();
        if !is_macro {
            next = value.clone().map(|value| value.saturating_add(1));
        }
        let value = match value {
            Ok(value) => value,
            Err(Fault::NotAnInteger) if is_macro => continue,
            Err(_) if is_macro && !is_arithmetic(&item.body, &scope) => continue,
            Err(Fault::NotAnInteger) => return Err(fail("it is not an integer")),
            Err(Fault::Undefined(name)) => {
                undefined.push(fail(&format!("`{name}` is not defined in this file")));
                continue;
            }
            Err(Fault::Invalid(why)) => return Err(fail(&why)),
        };
        if !is_macro {
            scope.add_constant(item.name, value);
        }
        let is_long = |token: &&str| token.ends_with(['l', 'L']) && !lexer::is_name(token);
        match u32::try_from(value) {
            Ok(value) => values.push((item, value)),
            Err(_) if value < 0 || item.body.iter().any(is_long) => {}
            Err(_) => return Err(fail(&format!("{value:#x} does not fit in 32 bits"))),
        }
    }
    values.sort_by_key(|(item, _)| item.line);
    Ok(values)
}

/// Whether a macro that has no value was meant to have one, unlike a keyword or an attribute.
fn is_arithmetic(body: &[&str], scope: &Scope<'_>) -> bool {
    let is_number = |token: &&str| token.starts_with(|c: char| c.is_ascii_digit());
    let is_sum = body.iter().any(|token| matches!(*token, "+" | "|"));
    let is_other = |token: &&str| {
        (token.starts_with("__") && !scope.has_macro(token)) || token.starts_with(['{', '"'])
    };
    (body.iter().any(is_number) || is_sum) && !body.iter().any(is_other)
}

/// Whether a definition describes the header or the layout of codes, and is no code itself.
fn is_helper(name: &str, value: u32, by_name: &HashMap<&str, u32>) -> bool {
    let is_bits = || Field::new("mask", value).is_ok();
    match name.trim_end_matches('_').rsplit_once('_') {
        Some((owner, "MASK")) => by_name.contains_key(owner) || is_bits(),
        Some((_, "SHIFT")) => value < 32,
        Some((_, "H" | "INCLUDED")) => value == 1,
        _ => false,
    }
}

/// Takes out the `stbread:` comments, which set tags for every code below them.
fn settings(comments: &mut Comments) -> Vec<(usize, String)> {
    let mut settings = Vec::new();
    for (&line, comment) in &mut comments.alone {
        if let Some(at) = comment.find("stbread: @") {
            settings.push((line, comment.split_off(at)));
            comment.clear();
        }
    }
    settings
}

/// Applies the tags in `comment`, such as `@mask 0xFFFFFF00`, and gives the text around them.
fn annotate(draft: &mut Draft, comment: &str) -> Result<String, Cause> {
    let mut parts = vec![(None, String::new())];
    for word in comment.split_whitespace() {
        let key = word.strip_prefix('@').and_then(Key::from_word);
        match (key, parts.last_mut()) {
            (None | Some(Key::Code | Key::Name | Key::Description), Some((_, text))) => {
                text.extend([word, " "]);
            }
            _ => parts.push((key, String::new())),
        }
    }
    for (key, text) in &parts {
        key.map_or(Ok(()), |key| draft.set(key, text))?;
    }
    Ok(parts.swap_remove(0).1)
}

fn rule(
    mut draft: Draft,
    item: &Definition<'_>,
    code: u32,
    mask: Option<u32>,
    comment: &str,
) -> Result<Rule, Cause> {
    draft.code = Some(Pattern::exact(code));
    draft.set(Key::Name, item.name)?;
    // `NAME_MASK` covers either the bits that identify the code, or those of its payload.
    match mask.filter(|_| code != 0) {
        Some(mask) if code & !mask == 0 => draft.mask = Some(mask),
        Some(mask) if code & mask == 0 => draft.rule.fields.extend(Field::new("value", mask)),
        _ => {}
    }
    let description = annotate(&mut draft, comment)?;
    draft.set(Key::Description, &description)?;
    draft.finish(item.line)
}
