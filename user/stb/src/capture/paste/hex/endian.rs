// SPDX-License-Identifier: MIT OR Apache-2.0

//! The order of the bytes within a dump's groups.

use super::group::Group;
use crate::capture::paste::likeness::{has_magic, is_blank, is_likelier, is_trace};
use crate::capture::paste::{Endian, Error};

const SAMPLE_LEN: usize = 32 << 10;

/// What a dump's text says of its byte order.
pub struct Hints<'a> {
    /// From the user or the ASCII column.
    pub certain: Option<Endian>,
    /// What the tools that print this layout do, if they agree.
    pub usual: Option<Endian>,
    pub line_above: &'a str,
}

/// Turns `bytes`, which are as printed in rows of `width`, into the file's order.
pub fn restore(bytes: &mut [u8], group: Group, width: usize, hints: &Hints) -> Result<(), Error> {
    let flip = |bytes: &mut [u8]| bytes.chunks_mut(width).for_each(|row| group.flip(row));
    let endian = hints.certain.or_else(|| {
        let step = width * crate::abi::ENTRY_LEN;
        let blank = bytes.chunks(step).take_while(|b| is_blank(b));
        let start = blank.map(<[u8]>::len).sum();
        let big = &bytes[start..bytes.len().min(start + SAMPLE_LEN)];
        let mut little = big.to_vec();
        flip(&mut little);
        choose(&little, big, of_command(hints.line_above).or(hints.usual))
    });
    if endian.ok_or(Error::AmbiguousEndian(group.bytes))? == Endian::Little {
        flip(bytes);
    }
    Ok(())
}

/// The order for which a test holds, if it holds for just one.
pub fn only(little: bool, big: bool) -> Option<Endian> {
    match (little, big) {
        (true, false) => Some(Endian::Little),
        (false, true) => Some(Endian::Big),
        _ => None,
    }
}

fn choose(little: &[u8], big: &[u8], expected: Option<Endian>) -> Option<Endian> {
    if little == big {
        return Some(Endian::Big);
    }
    only(has_magic(little), has_magic(big))
        .or_else(|| only(is_trace(little), is_trace(big)))
        .or(expected)
        .or_else(|| only(is_likelier(little, big), is_likelier(big, little)))
}

/// The order in which the command on a prompt line prints.
fn of_command(line: &str) -> Option<Endian> {
    let (_, command) = line.split_once(['$', '#', '%'])?;
    let has = |wanted: fn(&str) -> bool| command.split_whitespace().any(wanted);
    if has(|word| word == "xxd") {
        let little = has(|word| word.starts_with("-e"));
        Some(if little { Endian::Little } else { Endian::Big })
    } else if has(|word| word == "--endian=big") {
        Some(Endian::Big)
    } else {
        has(|word| matches!(word, "od" | "hexdump")).then_some(Endian::Little)
    }
}
