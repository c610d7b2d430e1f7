// SPDX-License-Identifier: MIT OR Apache-2.0

//! The tracks' columns, as typed arrays for the page. `page/model/scene.js` reads them.
//!
//! Each track has, in this order and as far as its shape has them: starts, ends, durations, lanes,
//! values, labels, and whether each event lacks a stamp. Each column is padded to 8 bytes.

use stb::tracks::{Shape, Tracks, Unit};

use super::trim::Kept;

pub fn pack(tracks: &Tracks, kept: &Kept) -> Vec<u8> {
    let mut out = Vec::with_capacity(16 * kept.count());
    for track in &tracks.tracks {
        let rows = || kept.rows(track);
        let events = || rows().filter_map(|row| tracks.event(track.first_event + row));
        column(&mut out, rows().map(|row| float(track.start[row])));
        if track.shape == Shape::Spans {
            column(&mut out, rows().map(|row| float(track.end[row])));
            let took = events().map(|event| event.duration_ns().map_or(f64::NAN, |ns| ns as f64));
            column(&mut out, took.map(f64::to_le_bytes));
            column(&mut out, rows().map(|row| track.lane[row].to_le_bytes()));
        }
        if track.shape == Shape::Counter {
            let values = rows().map(|row| track.value[row].unwrap_or(f64::NAN));
            column(&mut out, values.map(f64::to_le_bytes));
            continue;
        }
        let labels = rows().map(|row| kept.label(track.label[row]));
        column(&mut out, labels.map(u32::to_le_bytes));
        let is_time = |at| tracks.axis.section(at).map(|it| it.unit) == Some(Unit::Time);
        let untimed = events().map(|event| event.time_ns().is_none() && is_time(event.start()));
        column(&mut out, untimed.map(|is_untimed| [u8::from(is_untimed)]));
    }
    out
}

/// It is exact for 104 days of nanoseconds, and off by a few after that.
fn float(position: u64) -> [u8; 8] {
    (position as f64).to_le_bytes()
}

fn column<const N: usize>(out: &mut Vec<u8>, cells: impl Iterator<Item = [u8; N]>) {
    cells.for_each(|cell| out.extend_from_slice(&cell));
    out.resize(out.len().next_multiple_of(8), 0);
}
