// SPDX-License-Identifier: MIT OR Apache-2.0

//! Which bytes of a snapshot are new since the one before.

use std::ops::Range;

use crate::abi::{Header, Mode, ENTRY_LEN};

/// The pushed bytes to read, the entries that are gone, and whether the count began anew.
pub(crate) fn unread(last: Option<&Header>, header: &Header) -> (Range<u64>, u64, bool) {
    let whole = |bytes: u64| bytes - bytes % ENTRY_LEN as u64;
    let end = whole(header.pushed);
    let lost = u64::from(header.lost).next_multiple_of(ENTRY_LEN as u64);
    let oldest = end.saturating_sub(header.ring_len.into());
    let oldest = oldest.saturating_add(lost).min(end);
    let Some(last) = last else {
        return (oldest..end, 0, false);
    };
    // A new load of the driver counts restarts from zero, while the firmware's count goes on.
    // The FIFO's history is the driver's own, and goes with it.
    let restarted = header.pushed < last.pushed
        || match header.boot_tag == last.boot_tag {
            true => header.restarts != last.restarts,
            false => header.driver_mode() == Some(Mode::Fifo),
        };
    let seen = if restarted { 0 } else { whole(last.pushed) };
    let missed = oldest.saturating_sub(seen) / ENTRY_LEN as u64;
    (seen.max(oldest)..end, missed, restarted)
}

/// Where some of the pushed bytes, at most a ring's worth, lie in the snapshot.
pub(crate) fn file_ranges(
    header: &Header,
    pushed: Range<u64>,
) -> impl Iterator<Item = Range<usize>> {
    let (ring, ring_len) = (header.ring_offset(), header.ring_len as usize);
    let start = pushed.start.checked_rem(ring_len as u64).unwrap_or(0) as usize;
    let end = start + (pushed.end - pushed.start) as usize;
    [start..end.min(ring_len), 0..end.saturating_sub(ring_len)]
        .into_iter()
        .filter(|range| !range.is_empty())
        .map(move |range| ring + range.start..ring + range.end)
}
