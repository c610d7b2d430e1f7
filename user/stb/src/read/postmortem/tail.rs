// SPDX-License-Identifier: MIT OR Apache-2.0

//! The end of the trace, as the driver logs it in a panic.
//!
//! Each line stands alone, with its number and its checksum, so pstore may reorder them, and a
//! serial line or a mail may lose, break or garble some.

use std::{collections::BTreeMap, sync::LazyLock};

use base64::{engine::general_purpose::STANDARD_NO_PAD, Engine};
use regex::bytes::{Captures, Regex};

use super::{
    previous::{PanicTail, Run},
    Doubt, Tag,
};
use crate::{
    abi::{Soc, TailHeader, TailLine, ENTRY_LEN},
    read::trace::dump::Columns,
    Entries, WordOrder,
};

/// What a log with a tail has somewhere, unless every line is broken there.
const NEEDLE: &str = "amd_stb: tail";
/// A log is searched for the tails of so many panics, the newest.
const MAX_TAILS: usize = 16;

static LINE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)WORD_([0-9a-f]{4})_([0-9]{1,3})/([0-9]{1,3})_([0-9a-f]{8})_([A-Za-z0-9+/\s>]{1,200})\.";
    let pattern = pattern.replace("WORD", TailLine::WORD);
    Regex::new(&pattern.replace('_', r"[\s>]+")).expect("the pattern is valid")
});

/// The intact lines of one panic.
pub(super) struct Tail {
    id: u16,
    last: u8,
    lines: BTreeMap<u8, Vec<u8>>,
}

pub(crate) fn is_in(text: &[u8]) -> bool {
    memchr::memmem::find(text, NEEDLE.as_bytes()).is_some()
}

/// The tails in a log, in the order in which they begin.
pub(super) fn find(text: &[u8]) -> Vec<Tail> {
    let mut tails: Vec<Tail> = Vec::new();
    if !is_in(text) {
        return tails;
    }
    for line in LINE.captures_iter(text).filter_map(|found| intact(&found)) {
        match tails.iter_mut().find(|tail| tail.is_same(&line)) {
            Some(tail) => tail.merge(line),
            None => tails.push(line),
        }
        tails.drain(..tails.len().saturating_sub(MAX_TAILS));
    }
    tails
}

fn intact(found: &Captures) -> Option<Tail> {
    let number = |group: usize, radix| {
        u32::from_str_radix(std::str::from_utf8(&found[group]).ok()?, radix).ok()
    };
    let mut digits = found[5].to_vec();
    digits.retain(|digit| !digit.is_ascii_whitespace() && *digit != b'>');
    let bytes = STANDARD_NO_PAD.decode(digits).ok()?;
    let line = TailLine {
        id: number(1, 16)? as u16,
        number: number(2, 10)?.try_into().ok()?,
        last: number(3, 10)?.try_into().ok()?,
        bytes: &bytes,
    };
    let fits = line.number <= line.last && (line.number == 0 || bytes.len() % ENTRY_LEN == 0);
    (fits && Some(line.checksum()) == number(4, 16)).then(|| Tail {
        id: line.id,
        last: line.last,
        lines: [(line.number, bytes.clone())].into(),
    })
}

impl Tail {
    pub fn is_same(&self, other: &Self) -> bool {
        (self.id, self.last) == (other.id, other.last)
    }

    pub fn merge(&mut self, mut other: Self) {
        self.lines.append(&mut other.lines);
    }

    fn header(&self) -> Option<TailHeader> {
        TailHeader::from_bytes(self.lines.get(&0)?)
    }

    pub fn tag(&self) -> Option<Tag> {
        self.header().map(|header| Tag(header.boot_tag))
    }

    pub fn soc(&self) -> Option<Soc> {
        self.header()?.soc()
    }

    /// Whether the load with this tag logged it. Without line 0, the id must do.
    pub fn is_of(&self, tag: Tag) -> bool {
        self.tag()
            .map_or(self.id == tag.0 as u16, |own| own.shares_boot_with(tag))
    }

    pub fn state(&self, part: &str) -> PanicTail {
        let lines = usize::from(self.last) + 1;
        PanicTail {
            part: part.to_owned(),
            lines,
            lost: lines - self.lines.len(),
            flushed: self
                .header()
                .map(|header| header.flags & TailHeader::NOT_FLUSHED == 0),
        }
    }

    /// Its entries, unless it has none or their word order cannot be told.
    pub fn run(&self, order: Option<WordOrder>) -> Option<Run> {
        let lines = || self.lines.range(1..);
        let bytes: Vec<u8> = lines().flat_map(|(_, bytes)| bytes).copied().collect();
        let flags = self.header().map_or(0, |header| header.flags);
        let order = match order {
            Some(order) => order,
            None if flags & TailHeader::CODE_FIRST != 0 => WordOrder::CodeFirst,
            None if flags & TailHeader::TIME_FIRST != 0 => WordOrder::TimeFirst,
            None => Columns::of(&bytes).word_order().ok()?,
        };
        let (mut entries, mut gaps, mut before) = (Vec::new(), Vec::new(), 0);
        for (&number, bytes) in lines() {
            if number != before + 1 && !entries.is_empty() {
                gaps.push(entries.len());
            }
            entries.extend(Entries::new(bytes, order));
            before = number;
        }
        let doubt = match self.state("").flushed {
            _ if before != self.last => Some(Doubt::Overwritten),
            Some(true) => None,
            _ => Some(Doubt::Unflushed),
        };
        (!entries.is_empty()).then_some(Run {
            is_blurred: false,
            entries,
            gaps,
            order,
            tag: self.tag(),
            doubt,
        })
    }
}
