// SPDX-License-Identifier: MIT OR Apache-2.0

//! One line of a dump with offsets.

use super::{endian, group::Group};
use crate::{capture::paste::Endian, text::lines::split_hex};

/// The widest row that `xxd` prints.
const MAX_WIDTH: usize = 256;

/// A line that starts with an offset.
pub struct Row<'a> {
    pub offset: &'a str,
    /// As `xxd` puts after the offset.
    pub colon: bool,
    /// The groups, and perhaps an ASCII column.
    pub body: &'a str,
}

/// What followed the groups of a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Column {
    None,
    /// Text that does not spell the bytes.
    Garbled,
    /// The bytes as ASCII, with the order that this proves, if only one fits.
    Ascii(Option<Endian>),
}

impl<'a> Row<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (offset, rest) = split_hex(line);
        let after_colon = rest.strip_prefix(':');
        let (colon, rest) = (after_colon.is_some(), after_colon.unwrap_or(rest));
        let body = rest.trim_ascii_start();
        let shortest = if colon { 1 } else { 4 };
        let separated = body.len() < rest.len() || rest.is_empty();
        (separated && (shortest..=16).contains(&offset.len())).then_some(Self {
            offset,
            colon,
            body,
        })
    }

    /// The kind of group that the row starts with.
    pub fn group(&self) -> Option<Group> {
        let (digits, _) = next_group(self.body)?;
        let group = if self.colon { Group::hex } else { Group::od };
        group(digits.len()).filter(|group| group.bytes <= MAX_WIDTH)
    }

    /// Puts the row's bytes in `out`, as printed, if it has all `width` of them. This is quicker
    /// than [`Self::read`], but could fill a short row from its ASCII column.
    pub fn read_full(&self, group: Group, width: usize, out: &mut Vec<u8>) -> bool {
        self.scan(group, width, out, |_, _| {});
        out.len() == width
    }

    /// Puts the row's bytes in `out`, as printed. The data ends where the rest of the line spells
    /// it, so an ASCII column that looks like hex is not taken for more.
    pub fn read(&self, group: Group, width: Option<usize>, out: &mut Vec<u8>) -> Column {
        let mut spelled = None;
        let rest = self.scan(group, width.unwrap_or(MAX_WIDTH), out, |bytes, rest| {
            if let Some(column) = ascii_column(group, bytes, rest) {
                spelled = Some((bytes.len(), column));
            }
        });
        match spelled {
            Some((len, column)) => {
                out.truncate(len);
                column
            }
            // `hexdump -e` fills its last row with what the format has around each number.
            None if rest.split_whitespace().all(|word| word == "0x") => Column::None,
            None => Column::Garbled,
        }
    }

    /// Reads up to `width` bytes, and returns the rest of the line.
    fn scan(
        &self,
        group: Group,
        width: usize,
        out: &mut Vec<u8>,
        mut after_group: impl FnMut(&[u8], &str),
    ) -> &'a str {
        out.clear();
        let mut rest = self.body;
        while let Some((digits, after)) = next_group(rest) {
            if out.len() >= width || group.push(digits, out).is_none() {
                break;
            }
            rest = after;
            after_group(out, rest);
            if digits.len() < group.digits {
                break;
            }
        }
        rest
    }
}

fn next_group(text: &str) -> Option<(&str, &str)> {
    let (digits, rest) = split_hex(text);
    let after = rest.trim_ascii_start();
    (!digits.is_empty() && (after.len() < rest.len() || rest.is_empty())).then_some((digits, after))
}

/// [`Column::Ascii`] if `column` is `bytes` as ASCII, in either order. Spaces are not compared:
/// web pages and mail change them.
fn ascii_column(group: Group, bytes: &[u8], column: &str) -> Option<Column> {
    let framed = |open, close| column.strip_prefix(open)?.strip_suffix(close);
    let columns = [Some(column), framed('|', '|'), framed('>', '<')];
    let spells = |endian| {
        let ordered = bytes.chunks(group.bytes).flat_map(move |group| {
            (0..group.len()).map(move |i| match endian {
                Endian::Big => group[i],
                Endian::Little => group[group.len() - 1 - i],
            })
        });
        let shown = |byte: u8| if byte.is_ascii_graphic() { byte } else { b'.' };
        let expected = ordered.filter(|&byte| byte != b' ').map(shown);
        let is_expected = |text: &&str| text.bytes().filter(|&b| b != b' ').eq(expected.clone());
        columns.iter().flatten().any(is_expected)
    };
    let (little, big) = (spells(Endian::Little), spells(Endian::Big));
    (little || big).then_some(Column::Ascii(endian::only(little, big)))
}
