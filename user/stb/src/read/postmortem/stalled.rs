// SPDX-License-Identifier: MIT OR Apache-2.0

//! The end of the trace, as the record of a stall holds it.

use super::{
    previous::{Link, Run},
    Doubt, Tag,
};
use crate::{
    abi::{DriverCode, Soc, TailHeader, LINUX_READ},
    read::stall::{Place, Recorded},
    Entries, WordOrder,
};

/// The record's entries, unless it has none.
pub(super) fn run(recorded: &Recorded) -> Option<(Run, Option<Soc>)> {
    let trace = recorded.trace.as_ref()?;
    let has = |flag| trace.header.flags & flag != 0;
    let order = if has(TailHeader::TIME_FIRST) {
        WordOrder::TimeFirst
    } else {
        WordOrder::CodeFirst
    };
    let mut entries: Vec<_> = Entries::new(&trace.entries, order).collect();
    // The recorder's own read has left its mark, which is no part of the sleep.
    let is_read = |code| {
        code == LINUX_READ || matches!(DriverCode::decode(code), Some(DriverCode::Sentinel(_)))
    };
    if entries.last().is_some_and(|it| is_read(it.code)) {
        entries.pop();
    }
    let run = Run {
        entries,
        gaps: Vec::new(),
        order,
        tag: Some(Tag(trace.header.boot_tag)),
        doubt: has(TailHeader::NOT_FLUSHED).then_some(Doubt::Overwritten),
        is_blurred: false,
    };
    (!run.entries.is_empty()).then(|| (run, trace.header.soc()))
}

/// Says which cycle of a log the entries are of. They are all of one sleep, but may lack its start.
pub(super) fn link(recorded: &Recorded, run: &Run) -> Option<Link> {
    let Place::At(part, first_line) = &recorded.place else {
        return None;
    };
    let has_start = run.entries[0].code == recorded.trace.as_ref()?.anchor;
    Some(Link {
        index: if has_start { 0 } else { run.entries.len() - 1 },
        part: part.to_string(),
        first_line: *first_line,
    })
}
