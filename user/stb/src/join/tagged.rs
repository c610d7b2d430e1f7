// SPDX-License-Identifier: MIT OR Apache-2.0

//! Pairs a dead boot's cycles with its log's. The times of its anchors died with it.

use std::collections::HashMap;

use super::{sleep::Sleep, Evidence, Pairs};
use crate::postmortem::Link;

pub(super) fn pair<'a>(
    links: impl Iterator<Item = &'a Link>,
    traced: &[Sleep],
    others: &[Sleep],
    pairs: &mut Pairs,
) {
    let linked: HashMap<_, _> = links
        .map(|link| ((link.part.as_str(), link.first_line), link.index))
        .collect();
    for (other, pair) in others.iter().zip(pairs) {
        let mut starts = (other.cycle.sources.iter())
            .filter_map(|source| Some((source.part.as_str(), source.lines?[0])));
        if let Some(&begin) = starts.find_map(|start| linked.get(&start)) {
            let at = (traced.iter()).position(|sleep| sleep.cycle.marks.begin == Some(begin));
            *pair = at.map(|at| (at, Evidence::Tag)).or(*pair);
        }
    }
}
