// SPDX-License-Identifier: MIT OR Apache-2.0

//! Tables in CSV, as spreadsheets save them and as people type them.

use super::{
    lines::Lines, pattern::split_range, rule::Draft, words::Key, Cause, Pattern, Rule, TableError,
};
use crate::text::clean_words;

struct Row {
    line: usize,
    cells: Vec<String>,
    /// The row runs over several lines, and a quote in it is never closed.
    open_quote: bool,
}

struct Layout {
    /// `None` for a column that means nothing here. Exactly one is the code.
    columns: Vec<Option<Key>>,
    heading: Option<Vec<String>>,
    /// The index of the heading, or else of the first row of data.
    start: usize,
}

pub(super) fn parse(text: &str) -> Result<Vec<Rule>, TableError> {
    let lines = Lines::new(text);
    let readings = b",;\t|".iter().filter_map(|&delimiter| {
        let rows = rows(text, delimiter, &lines);
        Some((layout(&rows)?, rows, char::from(delimiter)))
    });
    let (layout, rows, delimiter) = readings
        .min_by_key(|(layout, rows, _)| {
            let known = layout.columns.iter().flatten().count();
            (rows[layout.start].line, std::cmp::Reverse(known))
        })
        .ok_or_else(|| {
            Cause::new("found no columns; start with a row such as `code,name,description`").at(1)
        })?;

    if let Some(row) = rows.iter().find(|row| row.open_quote) {
        return Err(Cause::new("a quote is never closed").at(row.line));
    }
    let rows: Vec<_> = rows[layout.start..]
        .iter()
        .filter(|row| layout.is_data(row))
        .collect();
    let decimal = layout.is_decimal(&rows)?;
    let rule = |row: &Row| {
        let rule = layout.rule(row, decimal, delimiter);
        rule.map_err(|cause| cause.at(row.line))
    };
    rows.into_iter().map(rule).collect()
}

fn rows(text: &str, delimiter: u8, lines: &Lines) -> Vec<Row> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    let (mut rows, mut record, mut start) = (Vec::new(), csv::StringRecord::new(), 0);
    // Valid UTF-8 in memory, with rows of any length, leaves the reader no way to fail.
    while let Ok(true) = reader.read_record(&mut record) {
        let end = reader.position().byte() as usize;
        let raw = text.get(start..end).unwrap_or_default();
        let raw = raw.trim_start_matches('\n');
        let mut cells: Vec<_> = record.iter().map(unwrapped).collect();
        while cells.last().is_some_and(String::is_empty) {
            cells.pop();
        }
        rows.push(Row {
            line: lines.at(end - raw.len()),
            cells,
            open_quote: raw.trim_end().contains('\n') && raw.matches('"').count() % 2 == 1,
        });
        start = end;
    }
    rows
}

/// A cell without the quoting that keeps a spreadsheet from converting it: `="0012"`, `'0012`.
fn unwrapped(cell: &str) -> String {
    let cell = clean_words(cell);
    let quoted = cell.trim_start_matches('=').strip_prefix('"');
    let quoted = quoted.and_then(|it| it.strip_suffix('"'));
    let marked = cell.strip_prefix('\'');
    let marked = marked.filter(|code| code.parse::<Pattern>().is_ok());
    quoted.or(marked).unwrap_or(&cell).to_owned()
}

fn is_comment(row: &Row) -> bool {
    row.cells
        .first()
        .is_some_and(|cell| cell.starts_with('#') || cell.starts_with("//"))
}

/// Words such as `Face` and `Dec` are hexadecimal too, so a code needs a digit or its full width.
fn is_code(cell: &str) -> bool {
    cell.parse::<Pattern>().is_ok()
        && (cell.len() >= 8 || cell.contains(|c: char| c.is_ascii_digit()))
}

/// Finds the heading, under any title rows, or else takes the columns as code, name, description.
fn layout(rows: &[Row]) -> Option<Layout> {
    let mut headless = None;
    for (start, row) in rows.iter().enumerate() {
        if row.cells.len() < 2 {
            continue;
        }
        let Some(first_code) = row.cells.iter().position(|cell| is_code(cell)) else {
            if let Some(columns) = heading(&row.cells) {
                return Some(Layout {
                    columns,
                    heading: Some(row.cells.clone()),
                    start,
                });
            }
            continue;
        };
        let is_prefixed = |cell: &String| cell.starts_with("0x") && is_code(cell);
        let prefixed = row.cells.iter().position(is_prefixed);
        let code_column = prefixed.unwrap_or(first_code);
        if code_column < 2 && !is_comment(row) {
            let mut columns = vec![Some(Key::Name), Some(Key::Description)];
            columns.insert(code_column, Some(Key::Code));
            headless.get_or_insert(Layout {
                columns,
                heading: None,
                start,
            });
            // A bare number may still be part of a title, such as a revision.
            if prefixed.is_some() || row.cells[code_column].len() >= 8 {
                break;
            }
        }
    }
    headless
}

/// The key of each column, if `cells` name the code and at least one other.
fn heading(cells: &[String]) -> Option<Vec<Option<Key>>> {
    let word = |cell: &String| cell.split('(').next().unwrap_or(cell).to_lowercase();
    let words: Vec<_> = cells.iter().map(word).collect();
    let keys = words.iter().map(|word| {
        Key::from_word(word)
            .or_else(|| Key::from_word(word.rsplit([' ', '_']).find(|w| !w.is_empty())?))
    });
    let mut columns: Vec<_> = keys.collect();
    // `id` or `value` is the code only where no column says `code`.
    let code_column = (0..columns.len())
        .filter(|&at| columns[at] == Some(Key::Code))
        .min_by_key(|&at| {
            let says_code = words[at].contains("code") || words[at].contains("hex");
            (!says_code, words[at].ends_with("id"))
        })?;
    for at in 0..columns.len() {
        let repeats = match columns[at] {
            Some(Key::Code) => at != code_column,
            key => key.is_some() && columns[..at].contains(&key),
        };
        if repeats {
            columns[at] = None;
        }
    }
    (columns.iter().flatten().count() >= 2).then_some(columns)
}

impl Layout {
    fn code<'a>(&self, cells: &'a [String]) -> &'a str {
        let column = self.columns.iter().position(|&key| key == Some(Key::Code));
        column.and_then(|at| cells.get(at)).map_or("", |cell| cell)
    }

    /// A lone cell is a section's title, a note, or a code that is only reserved.
    fn is_data(&self, row: &Row) -> bool {
        let mut filled = row.cells.iter().filter(|cell| !cell.is_empty());
        let says_something = match (filled.next(), filled.next()) {
            (Some(lone), None) => lone.starts_with("0x") && !is_code(lone),
            (_, second) => second.is_some(),
        };
        says_something && !is_comment(row) && self.heading.as_ref() != Some(&row.cells)
    }

    /// Whether codes that hold digits alone are decimal. It is an error if nothing shows which.
    fn is_decimal(&self, rows: &[&Row]) -> Result<bool, TableError> {
        let heading = self.heading.as_deref().unwrap_or_default();
        let title = self.code(heading).to_lowercase();
        if title.contains("dec") || title.contains("hex") {
            return Ok(title.contains("dec"));
        }
        let codes = || rows.iter().map(|row| (row.line, self.code(&row.cells)));
        let bare = || codes().filter(|(_, code)| is_digits(code));
        let unprefixed_hex = |code: &str| {
            let is_padded = code.len() > 1 && code.starts_with('0');
            let has_letter = code.contains(|c: char| c.is_ascii_alphabetic());
            code.chars().all(|c| c.is_ascii_hexdigit()) && (is_padded || has_letter)
        };
        if codes().any(|(_, code)| unprefixed_hex(code)) {
            return Ok(false);
        }
        if bare().any(|(_, code)| code.len() > 8) {
            return Ok(true);
        }
        match bare().find(|(_, code)| (2..8).contains(&code.len())) {
            Some((line, code)) => Err(Cause::new(format!(
                "`{code}` may be decimal or hexadecimal; write 0x before it, \
                 or head the column `code (hex)` or `code (dec)`"
            ))
            .at(line)),
            None => Ok(false),
        }
    }

    fn rule(&self, row: &Row, decimal: bool, delimiter: char) -> Result<Rule, Cause> {
        let mut cells = row.cells.clone();
        if cells.len() > self.columns.len() {
            // Only free text may hold a delimiter without quotes.
            let last = self.columns.last().copied().flatten();
            if !matches!(last, Some(Key::Name | Key::Description) | None) {
                return Err(Cause::new(format!(
                    "more cells than columns; quote text that holds `{delimiter}`"
                )));
            }
            let text = cells.split_off(self.columns.len() - 1);
            cells.push(text.join(&format!("{delimiter} ")));
        }
        let mut draft = Draft::default();
        for (key, cell) in self.columns.iter().zip(&cells) {
            match *key {
                Some(key @ (Key::Code | Key::Mask | Key::Base)) if decimal => {
                    draft.set(key, &decimal_to_hex(cell)?)?;
                }
                Some(key) => draft.set(key, cell)?,
                None => {}
            }
        }
        draft.finish(row.line)
    }
}

/// Respells a decimal number, or a range of them. Any other cell stays as it is.
fn decimal_to_hex(cell: &str) -> Result<String, Cause> {
    let hex = |digits: &str| match digits.parse::<u32>() {
        Ok(number) => Ok(format!("{number:#x}")),
        Err(_) => Err(Cause::new(format!("{digits} does not fit in 32 bits"))),
    };
    match split_range(cell) {
        Some((first, last)) if is_digits(first) && is_digits(last) => {
            Ok(format!("{}..{}", hex(first)?, hex(last)?))
        }
        _ if is_digits(cell) => hex(cell),
        _ => Ok(cell.to_owned()),
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
