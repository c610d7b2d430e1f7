// SPDX-License-Identifier: MIT OR Apache-2.0

//! Tables in TOML. What a TOML table sets holds for every code inside it.

use itertools::Itertools;
use toml::de::{DeTable, DeValue};

use super::{
    field::parse_bits, lines::Lines, parse_code, rule::Draft, words::Key, Cause, Field, Rule,
    TableError,
};
use crate::text::clean_words;

pub(super) fn parse(text: &str) -> Result<Vec<Rule>, TableError> {
    let mut reader = Reader {
        lines: Lines::new(text),
        in_each: false,
        rules: Vec::new(),
    };
    let root = DeTable::parse(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        Cause::new(error.message()).at(reader.lines.at(offset))
    })?;
    reader.table(root.get_ref(), Draft::default(), None, 1)?;
    reader.rules.sort_by_key(|rule| rule.line);
    Ok(reader.rules)
}

/// A key that is not a setting, its value and its line.
type Child<'t, 'i> = (&'t str, &'t DeValue<'i>, usize);

struct Reader {
    lines: Lines,
    /// `each` does not nest, so that the rules cannot multiply without bound.
    in_each: bool,
    rules: Vec<Rule>,
}

impl Reader {
    /// Reads a code or a group of them. `heading` names a code that has no `name`.
    fn table(
        &mut self,
        table: &DeTable<'_>,
        mut draft: Draft,
        heading: Option<&str>,
        line: usize,
    ) -> Result<(), TableError> {
        let mut children = self.settings(table, &mut draft)?;
        let Some(each) = children.iter().position(|&(word, ..)| word == "each") else {
            return self.contents(&children, draft, heading, line);
        };
        let (_, each, each_line) = children.remove(each);
        let misused = || {
            Cause::new("`each` takes a list of tables of settings, and does not nest").at(each_line)
        };
        let variants = each.as_array().filter(|_| !self.in_each);
        let variants = variants.ok_or_else(misused)?;
        self.in_each = true;
        for variant in variants.iter() {
            let mut draft = draft.clone();
            let variant = variant.get_ref().as_table().ok_or_else(misused)?;
            if let Some(&(word, _, line)) = self.settings(variant, &mut draft)?.first() {
                return Err(unknown_key(word).at(line));
            }
            self.contents(&children, draft, heading, line)?;
        }
        self.in_each = false;
        Ok(())
    }

    /// Applies the keys of `table` that are settings, and gives the others.
    fn settings<'t, 'i>(
        &self,
        table: &'t DeTable<'i>,
        draft: &mut Draft,
    ) -> Result<Vec<Child<'t, 'i>>, TableError> {
        let mut children = Vec::new();
        for (word, value) in table {
            let line = self.lines.at(word.span().start);
            let (word, value) = (word.get_ref().as_ref(), value.get_ref());
            match (!is_code(word)).then(|| Key::from_word(word)).flatten() {
                Some(Key::Fields) if holds_tables(value) => {
                    draft.rule.fields = fields(value).map_err(|cause| cause.at(line))?;
                }
                Some(key) if !holds_tables(value) => scalar(value)
                    .and_then(|text| draft.set(key, &text))
                    .map_err(|cause| cause.at(line))?,
                _ => children.push((word, value, line)),
            }
        }
        Ok(children)
    }

    /// Adds the rule that `draft` makes, if it is one, and then those of `children`.
    fn contents(
        &mut self,
        children: &[Child<'_, '_>],
        mut draft: Draft,
        heading: Option<&str>,
        line: usize,
    ) -> Result<(), TableError> {
        let is_rule = draft.code.is_some();
        if let Some(&(word, _, line)) = children.iter().find(|(word, ..)| is_rule && !is_code(word))
        {
            return Err(unknown_key(word).at(line));
        }
        if is_rule || (children.is_empty() && draft.rule.name.is_some()) {
            let mut own = draft.clone();
            own.rule.name = own.rule.name.or(heading.map(clean_words));
            self.push(own, line)?;
        }
        (draft.code, draft.rule.name, draft.rule.description) = (None, None, None);
        children
            .iter()
            .try_for_each(|&(word, value, line)| self.child(word, value, draft.clone(), line))
    }

    fn child(
        &mut self,
        word: &str,
        value: &DeValue<'_>,
        mut draft: Draft,
        line: usize,
    ) -> Result<(), TableError> {
        let mut set = |key, text: &str| draft.set(key, text).map_err(|cause| cause.at(line));
        match value {
            DeValue::Array(items) if holds_tables(value) => items.iter().try_for_each(|item| {
                let line = self.lines.at(item.span().start);
                let table = item.get_ref().as_table();
                let table = table.ok_or_else(|| unknown_key(word).at(line))?;
                self.table(table, draft.clone(), None, line)
            }),
            DeValue::Table(table) if is_code(word) => {
                set(Key::Code, word)?;
                self.table(table, draft, None, line)
            }
            DeValue::Table(table) => self.table(table, draft, Some(word), line),
            DeValue::String(name) if is_code(word) => {
                set(Key::Code, word)?;
                set(Key::Name, name)?;
                self.push(draft, line)
            }
            DeValue::Integer(code) if code.radix() == 16 => {
                set(Key::Code, code.as_str())?;
                set(Key::Name, word)?;
                self.push(draft, line)
            }
            _ => Err(unknown_key(word).at(line)),
        }
    }

    fn push(&mut self, draft: Draft, line: usize) -> Result<(), TableError> {
        let rule = draft.finish(line).map_err(|cause| cause.at(line))?;
        self.rules.push(rule);
        Ok(())
    }
}

fn unknown_key(word: &str) -> Cause {
    Cause::new(format!(
        "unknown key `{word}`; use a code, or one of code, name, description, mask, base, \
         fields, source, stage, severity, confidence, origin, socs"
    ))
}

/// Without a leading digit, only eight hex digits are a code: `face` and `ec` are words.
fn is_code(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
        || (word.len() >= 8 && word.parse::<super::Pattern>().is_ok())
}

fn holds_tables(value: &DeValue<'_>) -> bool {
    match value {
        DeValue::Array(items) => items.iter().any(|item| item.get_ref().is_table()),
        _ => value.is_table(),
    }
}

/// A value as a CSV cell would hold it.
fn scalar(value: &DeValue<'_>) -> Result<String, Cause> {
    match value {
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Integer(number) => u32::from_str_radix(number.as_str(), number.radix())
            .map(|number| format!("{number:#x}"))
            .map_err(|_| Cause::new(format!("{number} does not fit in 32 unsigned bits"))),
        DeValue::Array(items) => {
            let items = items.iter().map(|item| scalar(item.get_ref()));
            Ok(items.collect::<Result<Vec<_>, _>>()?.join(", "))
        }
        _ => Err(Cause::new(format!(
            "expected text or an integer, found {}",
            value.type_str()
        ))),
    }
}

/// Reads `[{ name = "lane", bits = "7:4" }]` or `{ lane = "7:4" }`.
fn fields(value: &DeValue<'_>) -> Result<Vec<Field>, Cause> {
    let Some(table) = value.as_table() else {
        let items = value.as_array().into_iter().flat_map(|it| it.iter());
        return items.map(|item| field("", item.get_ref())).collect();
    };
    let items = table.iter().sorted_by_key(|(_, item)| item.span().start);
    items
        .map(|(name, item)| field(name.get_ref(), item.get_ref()))
        .collect()
}

fn field(name: &str, value: &DeValue<'_>) -> Result<Field, Cause> {
    let Some(table) = value.as_table() else {
        return Field::new(name, parse_bits(&scalar(value)?)?);
    };
    let (mut name, mut mask, mut labels) = (name.to_owned(), None, None);
    for (word, value) in table {
        match (word.get_ref().as_ref(), value.get_ref()) {
            ("name", value) => name = scalar(value)?,
            ("mask", value) => mask = Some(parse_code(&scalar(value)?)?),
            ("bits", DeValue::String(bits)) => mask = Some(parse_bits(bits)?),
            ("values", DeValue::Table(values)) => labels = Some(values),
            (word, _) => {
                return Err(Cause::new(format!(
                    "cannot use `{word}` in a field; write name = \"lane\", bits = \"7:4\" or \
                     mask = 0xF0, and values = {{ 0 = \"idle\" }}"
                )));
            }
        }
    }
    let mask = mask.ok_or_else(|| Cause::new(format!("field `{name}` needs bits or a mask")))?;
    let mut field = Field::new(&name, mask)?;
    for (number, label) in labels.into_iter().flatten() {
        let number = number.get_ref();
        let number = number.parse().or_else(|_| parse_code(number))?;
        let label = clean_words(&scalar(label.get_ref())?);
        field.labels.insert(number, label);
    }
    Ok(field)
}
