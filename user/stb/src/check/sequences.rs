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

/// The matches of a log, and how they are linked.
pub(super) struct Sequences<'l> {
    log: &'l Log,
    links: Vec<Links>,
}

impl<'l> Sequences<'l> {
    pub fn of(log: &'l Log) -> Self {
        let links = link_all(&log.matches);
        Self { log, links }
    }

    /// Each match that stands for a claim, with its place, in order.
    pub fn ends(&self) -> impl Iterator<Item = (usize, &'l Match)> + '_ {
        let all = self.log.matches.iter().enumerate();
        all.filter(|&(at, _)| !self.links[at].is_dropped)
    }

    /// The places of the match `at` and of those that it follows, the last first.
    fn chain(&self, at: usize) -> impl Iterator<Item = usize> + '_ {
        // A user's rule that follows itself could chain every line of a log.
        const MAX_CHAIN: usize = 8;
        let leader = |&at: &usize| self.links[at].leader.map(|leader| leader as usize);
        std::iter::successors(Some(at), leader).take(MAX_CHAIN)
    }

    /// It has no citations yet, as most claims come to nothing.
    pub fn claim(&self, at: usize) -> Claim<'l> {
        let fields_at = |at: usize| &self.log.matches[at].first.hit.fields;
        let mut fields = Cow::from(fields_at(at));
        for link in self.chain(at) {
            if link != at {
                fields.to_mut().extend_from_slice(fields_at(link));
            }
            if let Some(named_by) = self.links[link].named_by {
                let names = fields_at(named_by as usize).iter();
                let names = names.filter(|(key, _)| key == "subject" || key == "driver");
                fields.to_mut().extend(names.cloned());
            }
        }
        Claim {
            rule: &self.log.matches[at].first.hit.rule,
            fields,
            citations: Vec::new(),
        }
    }

    pub fn citation(&self, at: usize) -> Citation {
        let first = &self.log.matches[at].first;
        Citation {
            part: self.log.name.clone(),
            position: Position::Line(first.line),
            text: first.hit.text.clone(),
        }
    }

    pub fn citations(&self, at: usize) -> Vec<Citation> {
        let mut citations = Vec::from_iter(self.chain(at).map(|link| self.citation(link)));
        citations.reverse();
        citations
    }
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
