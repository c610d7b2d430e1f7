// SPDX-License-Identifier: MIT OR Apache-2.0

//! Which events a page gets: all of them, or as many as an attachment has room for.

use std::ops::Range;

use stb::tracks::{Label, Position, Track, Tracks};

/// About what an event takes in the file beside its name, once it is compressed.
const ROW_BYTES: usize = 40;

pub struct Kept {
    /// For each track, the runs of rows that are kept, in order.
    rows: Vec<Vec<Range<usize>>>,
    /// The labels that those rows use, in order; `None` for all.
    labels: Option<Vec<u32>>,
}

impl Kept {
    pub fn all(tracks: &Tracks) -> Self {
        let whole = |track: &Track| std::iter::once(0..track.start.len()).collect();
        Self {
            rows: tracks.tracks.iter().map(whole).collect(),
            labels: None,
        }
    }

    /// Keeps small tracks whole. Large ones share what is left of `budget` bytes, and keep the
    /// rows that are nearest to `anchors`. The first anchor gets half.
    pub fn near(tracks: &Tracks, anchors: &[Position], mut budget: usize) -> Self {
        let with_size = |track| (bytes(tracks, track), track);
        let mut by_size = Vec::from_iter(tracks.tracks.iter().map(with_size));
        by_size.sort_by_key(|&(bytes, _)| bytes);
        let mut kept = Self::all(tracks);
        for (done, &(bytes, track)) in by_size.iter().enumerate() {
            let share = budget / (by_size.len() - done);
            if bytes > share {
                let quota = (track.start.len() as u64 * share as u64 / bytes as u64) as usize;
                kept.rows[track.id] = windows(&track.start, anchors, quota);
            }
            budget -= bytes.min(share);
        }
        let mut used = Vec::new();
        for track in &tracks.tracks {
            used.extend(kept.rows(track).filter_map(|row| track.label.get(row)));
        }
        kept.labels = Some(distinct(used));
        kept
    }

    pub fn rows<'a>(&'a self, track: &Track) -> impl Iterator<Item = usize> + use<'a> {
        self.rows[track.id].iter().cloned().flatten()
    }

    pub fn count_of(&self, track: &Track) -> usize {
        self.rows[track.id].iter().map(Range::len).sum()
    }

    pub fn count(&self) -> usize {
        self.rows.iter().flatten().map(Range::len).sum()
    }

    /// The place of one of the capture's labels among [`Self::labels`].
    pub fn label(&self, label: u32) -> u32 {
        self.labels
            .as_ref()
            .map_or(label, |kept| kept.partition_point(|&it| it < label) as u32)
    }

    pub fn labels<'a>(&self, tracks: &'a Tracks) -> Vec<&'a Label> {
        match &self.labels {
            Some(kept) => kept.iter().map(|&it| &tracks.labels[it as usize]).collect(),
            None => tracks.labels.iter().collect(),
        }
    }
}

fn distinct(mut labels: Vec<u32>) -> Vec<u32> {
    labels.sort_unstable();
    labels.dedup();
    labels
}

/// About what a whole track takes in the file.
fn bytes(tracks: &Tracks, track: &Track) -> usize {
    let labels = distinct(track.label.clone()).into_iter();
    let names = labels.map(|it| tracks.labels[it as usize].name.len() + ROW_BYTES);
    names.sum::<usize>() + track.start.len() * ROW_BYTES
}

/// At most `quota` rows, in runs around `anchors`; without any, the last.
fn windows(starts: &[Position], anchors: &[Position], quota: usize) -> Vec<Range<usize>> {
    let anchors = if anchors.is_empty() {
        &[Position::MAX]
    } else {
        anchors
    };
    let others = anchors.len() - 1;
    let each = (quota / 2).checked_div(others).unwrap_or(0);
    let window = |(at, anchor): (usize, &Position)| {
        let len = if at == 0 { quota - each * others } else { each };
        let middle = starts.partition_point(|start| start < anchor);
        let first = middle.saturating_sub(len / 2).min(starts.len() - len);
        first..first + len
    };
    let mut windows: Vec<_> = anchors.iter().enumerate().map(window).collect();
    windows.sort_by_key(|window| window.start);
    windows.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    windows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_lie_around_their_anchors_within_the_quota() {
        let starts: Vec<Position> = (0..1000).map(|row| row * 10).collect();
        let spans = |anchors, quota| -> Vec<_> {
            let windows = windows(&starts, anchors, quota).into_iter();
            windows.map(|it| (it.start, it.end)).collect()
        };
        assert_eq!(spans(&[], 100), [(900, 1000)]);
        assert_eq!(spans(&[5000], 100), [(450, 550)]);
        assert_eq!(
            spans(&[5000, 0, 99_999], 100),
            [(0, 25), (475, 525), (975, 1000)]
        );
        assert_eq!(spans(&[5000, 5100], 100), [(475, 535)]);
        assert_eq!(spans(&[5000, 0], 0), [(0, 0), (500, 500)]);
    }
}
