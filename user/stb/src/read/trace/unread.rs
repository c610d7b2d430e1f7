// SPDX-License-Identifier: MIT OR Apache-2.0

//! Which bytes of a snapshot are new since the one before.

use std::ops::Range;

use crate::abi::{Header, Mode, ENTRY_LEN};

/// How far the trace has been read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    header: Header,
    /// The last entry that was read.
    newest: Option<[u8; ENTRY_LEN]>,
}

pub(crate) struct Unread {
    /// The new entries, oldest first.
    pub bytes: Vec<u8>,
    /// How many are gone.
    pub missed: u64,
    /// Whether the count began anew.
    pub restarted: bool,
    pub place: Place,
}

/// Rounds down to whole entries.
fn whole(bytes: u64) -> u64 {
    bytes - bytes % ENTRY_LEN as u64
}

/// Takes what follows `last` from the snapshot with `header`, whose bytes `read` gives.
pub(crate) fn unread<E>(
    last: Option<Place>,
    header: Header,
    mut read: impl FnMut(Range<usize>) -> Result<Vec<u8>, E>,
) -> Result<Unread, E> {
    let end = whole(header.pushed);
    let lost = u64::from(header.lost).next_multiple_of(ENTRY_LEN as u64);
    let oldest = end.saturating_sub(header.ring_len.into());
    let oldest = oldest.saturating_add(lost).min(end);
    let mut read_pushed = |pushed| {
        let pieces: Result<Vec<_>, E> = file_ranges(&header, pushed).map(&mut read).collect();
        pieces.map(|pieces| pieces.concat())
    };

    let seen = last.map_or(oldest, |last| whole(last.header.pushed));
    let restarted = match last {
        None => false,
        Some(last) if header.pushed < last.header.pushed => true,
        // A new load of the driver counts restarts from zero, while the firmware's count goes on.
        // The FIFO's history is the driver's own, and goes with it.
        Some(last) if header.boot_tag != last.header.boot_tag => {
            header.driver_mode() == Some(Mode::Fifo)
        }
        Some(last) if header.restarts == last.header.restarts => false,
        // Around a hibernation the driver starts again at each read, though the firmware may not.
        Some(last) => match last.newest.filter(|_| seen > oldest) {
            Some(newest) => read_pushed(seen - ENTRY_LEN as u64..seen)? != newest,
            None => true,
        },
    };
    let (seen, last) = if restarted { (0, None) } else { (seen, last) };
    let bytes = read_pushed(seen.max(oldest)..end)?;
    let newest = bytes
        .last_chunk()
        .copied()
        .or(last.and_then(|last| last.newest));
    Ok(Unread {
        bytes,
        missed: oldest.saturating_sub(seen) / ENTRY_LEN as u64,
        restarted,
        place: Place { header, newest },
    })
}

/// Where some of the pushed bytes, at most a ring's worth, lie in the snapshot.
fn file_ranges(header: &Header, pushed: Range<u64>) -> impl Iterator<Item = Range<usize>> {
    let (ring, ring_len) = (header.ring_offset(), header.ring_len as usize);
    let start = pushed.start.checked_rem(ring_len as u64).unwrap_or(0) as usize;
    let end = start + (pushed.end - pushed.start) as usize;
    [start..end.min(ring_len), 0..end.saturating_sub(ring_len)]
        .into_iter()
        .filter(|range| !range.is_empty())
        .map(move |range| ring + range.start..ring + range.end)
}
