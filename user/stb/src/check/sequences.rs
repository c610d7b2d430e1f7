// SPDX-License-Identifier: MIT OR Apache-2.0

//! Joins matched lines that are about one event, such as an oops and the line with its address.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::findings::Claim;
use crate::{
    knowledge::template,
    model::{Citation, Position},
    read::log::{Log, Match},
};

/// How far a line may be from the one that it follows.
const REACH_LINES: u64 = 300;

/// How one match is linked to others, by their places in the log's list.
#[derive(Clone, Copy, Default)]
struct Links {
    /// The match that it follows.
    leader: Option<u32>,
    /// A later match of its rule, which names the device.
    named_by: Option<u32>,
    /// It makes no claim: a later line replaces it, or the line that it must follow is missing.
    is_dropped: bool,
}

/// Each match that stands for a claim, with that claim, in order.
pub(super) fn claims(log: &Log) -> impl Iterator<Item = (&Match, Claim<'_>)> {
    let links = link_all(&log.matches);
    let kept: Vec<_> = (0..links.len())
        .filter(|&at| !links[at].is_dropped)
        .collect();
    kept.into_iter()
        .map(move |at| (&log.matches[at], claim(log, &links, at)))
}

fn link_all(matches: &[Match]) -> Vec<Links> {
    let mut links = vec![Links::default(); matches.len()];
    // For each rule, its last match and the line that a follower must be near.
    let mut leaders: FxHashMap<&str, (usize, u64)> = FxHashMap::default();
    let is_named = |at: usize| template::get(&matches[at].first.hit.fields, "subject").is_some();
    let mut last_follower_line = None;
    for (at, Match { first, .. }) in matches.iter().enumerate() {
        let rule = &*first.hit.rule;
        // A line that continues another's event does not also start an event of its own.
        if rule.harmless && last_follower_line == Some(first.line) {
            leaders.remove(&*rule.id);
            continue;
        }
        let id = rule.after.as_deref().unwrap_or(&rule.id);
        let near = leaders
            .get(id)
            .filter(|(_, line)| line.abs_diff(first.line) <= REACH_LINES);
        match (&rule.after, near.map(|&(earlier, _)| earlier)) {
            (Some(_), Some(leader)) if !links[leader].is_dropped || rule.many => {
                links[leader].is_dropped = true;
                links[at].leader = Some(leader as u32);
                last_follower_line = Some(first.line);
                leaders.insert(id, (leader, first.line));
            }
            (Some(_), _) => {
                links[at].is_dropped = true;
                continue;
            }
            // Drivers often name the device only on a later line about the same failure.
            (None, Some(earlier)) if !is_named(earlier) && is_named(at) => {
                links[earlier].named_by = Some(at as u32);
            }
            (None, _) => {}
        }
        leaders.insert(&rule.id, (at, first.line));
    }
    links
}

fn claim<'l>(log: &'l Log, links: &[Links], at: usize) -> Claim<'l> {
    // A user's rule that follows itself could chain every line of a log.
    const MAX_CHAIN: usize = 8;
    let own = &log.matches[at].first.hit;
    let (mut fields, mut citations) = (Cow::from(&own.fields), Vec::new());
    let leader = |&at: &usize| links[at].leader.map(|leader| leader as usize);
    for link in std::iter::successors(Some(at), leader).take(MAX_CHAIN) {
        let first = &log.matches[link].first;
        if link != at {
            fields.to_mut().extend_from_slice(&first.hit.fields);
        }
        if let Some(named_by) = links[link].named_by {
            let names = log.matches[named_by as usize].first.hit.fields.iter();
            let names = names.filter(|(key, _)| key == "subject" || key == "driver");
            fields.to_mut().extend(names.cloned());
        }
        let citation = Citation {
            part: log.name.clone(),
            position: Position::Line(first.line),
            text: first.hit.text.clone(),
        };
        citations.insert(0, citation);
    }
    Claim {
        rule: &own.rule,
        fields,
        citations,
    }
}
