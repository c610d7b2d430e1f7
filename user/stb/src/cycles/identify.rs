// SPDX-License-Identifier: MIT OR Apache-2.0

//! What tells one sleep from every other, and the versions that it ran under.
//!
//! To take two machines' sleeps for one would hide a failure, so a sleep gets an id only from
//! evidence that no other is likely to share.

use std::{collections::HashMap, num::NonZeroU64, sync::Arc};

use super::Cycle;
use crate::{
    model::{identity::Identity, Id, Outcome, Stamp},
    read::log::Log,
    Timeline,
};

/// All of a capture that the ids rest on.
#[derive(Clone, Copy)]
pub(crate) struct IdSources<'a> {
    pub timeline: &'a Timeline,
    pub logs: &'a [Log],
    pub identity: Option<&'a Identity>,
    /// The id of the whole capture.
    pub id: Option<Id>,
}

impl IdSources<'_> {
    pub fn identify(self, cycles: &mut [Cycle]) {
        self.find_own_identities(cycles);
        let (mut uses, mut before) = (HashMap::<Id, u64>::new(), None);
        for cycle in cycles {
            // Two attempts can begin within the second that a journal's dates count in.
            cycle.sleep = self.id_of(cycle, before).map(|id| {
                let count = uses.entry(id).or_default();
                *count += 1;
                Id::of([&id.to_bytes()[..], &count.to_le_bytes()])
            });
            cycle.exact_ends = exact_ends(cycle);
            before = cycle.timing.end;
        }
    }

    /// `before` is the end of the cycle before it.
    fn id_of(self, cycle: &Cycle, before: Option<Stamp>) -> Option<Id> {
        let (timing, entries) = (cycle.timing, self.entries(cycle));
        let us = |stamp: Option<Stamp>| stamp.map_or(0, |it| it.us).to_le_bytes();
        let start = timing.start.map(|it| Id::of([it.us.to_le_bytes()]));
        if let Some((boot, mark)) = self.boot_of(cycle).zip(start.or(entries)) {
            return Some(Id::of([boot.as_bytes(), &mark.to_bytes()]));
        }

        // With no boot to go by, far more must agree. Machines in a lab sleep in the same second.
        let is_exact = timing.start.is_some_and(|it| it.resolution_us == 1);
        let stamps = is_exact.then(|| {
            let before = before.filter(|_| !timing.exited);
            let mut lines = cycle.accounts().map(|(_, it)| &it.proof.decisive);
            let line = lines.find_map(|it| Some(it.as_ref()?.text.as_bytes()));
            let stamps = [timing.start, timing.end, before].map(us).concat();
            Id::of([&stamps[..], line.unwrap_or_default()])
        });
        let is_dated = timing.start.is_some() || cycle.first_index.is_some();
        let in_this_capture = self.id.filter(|_| is_dated);
        let identity = cycle.own_identity.as_deref().or(self.identity);
        let machine = identity.map(|it| {
            let versions = [&it.product, &it.bios, &it.kernel, &it.tags_in_words()];
            Id::of(versions.map(|it| it.as_deref().unwrap_or_default()))
        });
        let mark = stamps.or(entries).or(in_this_capture)?;
        Some(Id::of(machine.into_iter().chain([mark]).map(Id::to_bytes)))
    }

    /// Its entries with their stamps, if the trace has both.
    fn entries(self, cycle: &Cycle) -> Option<Id> {
        let entries = cycle.entries().filter(|it| it.start() < it.end())?;
        let codes = self.timeline.codes.get(entries.clone())?;
        let words = codes.iter().chain(self.timeline.ticks.get(entries)?);
        let bytes: Vec<_> = words.flat_map(|it| it.to_le_bytes()).collect();
        Some(Id::of([bytes]))
    }

    /// The id of its boot. For an earlier boot that no note names, that of the capture stands in.
    fn boot_of(&self, cycle: &Cycle) -> Option<&str> {
        let previous = self.timeline.previous_boot.as_ref();
        let is_earlier = || {
            let is_before_a_boot = |(log, line): (&Log, u64)| {
                let last = log.boots.last();
                last.is_some_and(|boot| log.order.place(line) < log.order.place(boot.line))
            };
            let is_dead = |at| previous.is_some_and(|boot| boot.entries.contains(&at));
            cycle.first_index.is_some_and(is_dead)
                || self.line_of(cycle).is_some_and(is_before_a_boot)
        };
        let noted = previous.and_then(|boot| boot.boot_id.as_deref());
        let own = self.identity.and_then(|it| it.boot_id.as_deref());
        noted.filter(|_| is_earlier()).or(own)
    }

    /// The first log that tells of it, and its first line there.
    fn line_of(&self, cycle: &Cycle) -> Option<(&Log, u64)> {
        cycle.accounts().find_map(|(source, account)| {
            let log = self.logs.iter().find(|log| log.name == source.part)?;
            Some((log, account.first_line))
        })
    }

    /// A journal can span an update, whose earlier sleeps must not count against the new version.
    fn find_own_identities(self, cycles: &mut [Cycle]) {
        let Some(general) = self.identity else {
            return;
        };
        let at_end = |log: &Log| log.facts.identity(None, &log.order);
        let newest = self.logs.iter().rev().find_map(at_end).unwrap_or_default();
        let mut by_boot = HashMap::new();
        for cycle in cycles {
            let Some((log, line)) = self.line_of(cycle) else {
                continue;
            };
            let boot = by_boot.entry((&log.name, cycle.timing.boot));
            let own = boot.or_insert_with(|| {
                let then = log.facts.identity(Some(line), &log.order)?;
                // Only a capture of a running machine has an identity that no log has given.
                let is_live = general.boot_id.is_some() && self.logs.len() > 1;
                let now = if is_live { general } else { &newest };
                with_changes(general, &then, now).map(Arc::new)
            });
            cycle.own_identity.clone_from(own);
        }
    }
}

/// A sleep that never resumed ends with its last line.
fn exact_ends(cycle: &Cycle) -> [Option<NonZeroU64>; 2] {
    let timing = cycle.timing;
    let has_end = timing.exited || cycle.outcome == Outcome::NeverResumed;
    [(timing.start, timing.entered), (timing.end, has_end)].map(|(stamp, is_known)| {
        NonZeroU64::new(stamp.filter(|it| is_known && it.resolution_us == 1)?.us)
    })
}

/// `general`, with the version from `then` wherever that differs from `now`; `None` if none does.
fn with_changes(general: &Identity, then: &Identity, now: &Identity) -> Option<Identity> {
    let version = |field: fn(&Identity) -> &Option<String>| match (field(then), field(now)) {
        (Some(then), Some(now)) if then != now => Some(then.clone()),
        _ => field(general).clone(),
    };
    let own = Identity {
        bios: version(|it| &it.bios),
        bios_date: version(|it| &it.bios_date),
        smu: version(|it| &it.smu),
        kernel: version(|it| &it.kernel),
        ..general.clone()
    };
    (own != *general).then_some(own)
}
