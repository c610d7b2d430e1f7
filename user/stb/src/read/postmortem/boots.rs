// SPDX-License-Identifier: MIT OR Apache-2.0

//! Matches boot tags to boots, using the logs and notes.

use super::{
    chain::begins_sleep,
    previous::{Link, Run},
    Note, Panic, Tag,
};
use crate::{
    abi,
    model::{Account, Cycle},
    read::{
        log::{Log, TagLine},
        trace::steps::anchor_parts,
    },
};

/// The boot that a tag belongs to. When DRAM holds several, the first in this order is recovered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Owner {
    Previous,
    /// Another boot's, and nothing shows which.
    Unknown,
    This,
    Older,
}

/// What the logs and notes say about this boot and the previous one.
pub(super) struct Boots<'a> {
    /// The tags of the boot that read the evidence.
    own: Vec<Tag>,
    /// The notes of the newest other boot, oldest first, each with the name of its part.
    notes: Vec<(&'a str, Note)>,
    logs: &'a [Log],
}

impl<'a> Boots<'a> {
    pub fn new(own: Option<Tag>, mut notes: Vec<(&'a str, Note)>, logs: &'a [Log]) -> Self {
        let is_own = |tag: Tag| own.is_some_and(|own| own.shares_boot_with(tag));
        let own_note = notes.iter().find(|(_, note)| note.tag.is_some_and(is_own));
        let boot_id = own_note.map(|(_, note)| note.boot_id.clone());
        let is_of_this_boot = |note: &Note| Some(&note.boot_id) == boot_id.as_ref();

        // A driver with no key makes unrelated tags at each load.
        let noted = notes.iter().filter(|(_, note)| is_of_this_boot(note));
        let mut tags: Vec<_> = noted.filter_map(|(_, note)| note.tag).chain(own).collect();
        for log in logs {
            let load = log.tag_lines.iter().find(|it| Some(it.tag) == own);
            let is_near = |it: &&TagLine| {
                load.is_some_and(|load| log.is_one_boot(it, load)) && it.anchor.is_none()
            };
            tags.extend(log.tag_lines.iter().filter(is_near).map(|it| it.tag));
        }

        notes.retain(|(_, note)| !is_of_this_boot(note));
        notes.sort_by_key(|(_, note)| note.unix_s);
        let newest = notes.last().map(|(_, note)| note.boot_id.clone());
        notes.retain(|(_, note)| Some(&note.boot_id) == newest.as_ref());
        Self {
            own: tags,
            notes,
            logs,
        }
    }

    pub fn owner(&self, tag: Tag) -> Owner {
        let is_logged = |log: &Log| log.tag_lines.iter().any(|it| it.tag.shares_boot_with(tag));
        if self.is_own(tag) {
            Owner::This
        } else if self.identifying_part(tag).is_some() {
            Owner::Previous
        } else if !self.notes.is_empty() || self.logs.iter().any(is_logged) {
            // A last boot whose notes have no tag ran without the driver.
            Owner::Older
        } else {
            Owner::Unknown
        }
    }

    /// As [`Self::owner`] without the logs, which may go on into the boot after the one wanted.
    pub fn may_be_previous(&self, tag: Tag) -> bool {
        !self.is_own(tag) && (!self.has_noted_tag() || self.identifying_part(tag).is_some())
    }

    fn has_noted_tag(&self) -> bool {
        self.notes.iter().any(|(_, note)| note.tag.is_some())
    }

    fn is_own(&self, tag: Tag) -> bool {
        self.own.iter().any(|own| own.shares_boot_with(tag))
    }

    /// The part that names `tag` as the last boot's. Logs count only if no note has a tag.
    pub fn identifying_part(&self, tag: Tag) -> Option<&str> {
        let notes = self.notes.iter();
        let noted = notes.filter_map(|(part, note)| Some((*part, note.tag?)));
        let logged = self.logs.iter().filter_map(|log| {
            let last = log.tag_lines.iter().rfind(|it| !self.is_own(it.tag))?;
            Some((&*log.name, last.tag))
        });
        let mut named: Vec<_> = noted.collect();
        if named.is_empty() {
            named.extend(logged);
        }
        let found = named.iter().find(|(_, named)| named.shares_boot_with(tag));
        found.map(|&(part, _)| part)
    }

    /// The last panic in the logs, skipping those that belong to a boot other than `tag`'s.
    pub fn panic(&self, tag: Option<Tag>) -> Option<Panic> {
        self.logs.iter().rev().find_map(|log| {
            let panic = log.panic.as_ref()?;
            let is_earlier = |it: &&TagLine| log.place(it.line) < log.place(panic.line);
            let mut own = log.tag_lines.iter().filter(is_earlier);
            let own = own.rfind(|it| log.boots_between(it.line, panic.line) == 0);
            let is_wanted = own.is_none_or(|own| match tag {
                Some(tag) => tag.shares_boot_with(own.tag),
                None => self.may_be_previous(own.tag),
            });
            is_wanted.then(|| panic.clone())
        })
    }

    pub fn boot_id(&self) -> Option<String> {
        self.notes.last().map(|(_, note)| note.boot_id.clone())
    }

    /// Whether the boot is known to have been awake after the run's last sleep began.
    pub fn went_on(&self, run: &Run) -> bool {
        let (Some(tag), Some(&(_, begin))) = (run.tag, begins(run).last()) else {
            return false;
        };
        let since = |number: u16| number.wrapping_sub(begin as u16) as i16;
        let notes = || self.notes.iter().map(|(_, note)| note);
        let mut anchors = notes().filter_map(|note| note.anchor.filter(|_| note.tag == Some(tag)));
        let is_unseen_load = |noted: Tag| {
            let word = abi::tag_words(noted.0)[0];
            noted != tag && run.entries.iter().all(|entry| entry.code != word)
        };
        let newest = notes().rev().find_map(|note| note.tag);
        let noted = anchors.any(|number| since(number) >= 0)
            || newest.is_some_and(|it| it.shares_boot_with(tag) && is_unseen_load(it));
        let logged = |log: &Log| {
            let mut sleeps = log.tag_lines.iter().filter(|it| it.tag == tag);
            sleeps.any(|it| match it.anchor.map(|code| since(code as u16)) {
                Some(0) => log.cycle_at(it.line).is_some_and(|it| it.timing.exited),
                later => later > Some(0),
            })
        };
        noted || self.logs.iter().any(logged)
    }

    /// The logs' cycles that are the run's. Indices count in the run.
    pub fn links(&self, run: &Run) -> Vec<Link> {
        let begins = begins(run);
        let mut links = Vec::new();
        for log in self.logs {
            let link = |index, cycle: &Account| Link {
                index,
                part: log.name.to_string(),
                first_line: cycle.first_line,
            };
            let is_ours = |it: &&TagLine| run.tag.is_some_and(|tag| tag.shares_boot_with(it.tag));
            let place = |it: &TagLine| begins.iter().rposition(|b| Some(b.1) == it.anchor);
            let tag_lines = || log.tag_lines.iter().filter(is_ours);
            let linked = |it| Some(link(begins[place(it)?].0, log.cycle_at(it.line)?));
            links.extend(tag_lines().filter_map(linked));

            // A journal freezes before it has the driver's line for the sleep that never ends.
            let Some(last) = tag_lines().next_back().filter(|it| Some(it.tag) == run.tag) else {
                continue;
            };
            let mut later = log.accounts().filter(|cycle| {
                log.place(cycle.first_line) > log.place(last.line)
                    && log.boots_between(last.line, cycle.first_line) == 0
            });
            let next = place(last).map_or(0, |place| place + 1);
            if let ([(index, _)], Some(cycle), None) = (&begins[next..], later.next(), later.next())
            {
                links.extend((!cycle.timing.exited).then(|| link(*index, cycle)));
            }
        }
        links
    }
}

impl Log {
    fn accounts(&self) -> impl Iterator<Item = &Account> {
        let accounts = self.cycles.iter().flat_map(|cycle| cycle.accounts());
        accounts.map(|(_, account)| account)
    }

    /// Whether it shows that two lines are of one boot. An excerpt may lack a boot's start.
    fn is_one_boot(&self, a: &TagLine, b: &TagLine) -> bool {
        let first = self.boots.first();
        first.is_some_and(|boot| self.place(boot.line) < self.place(a.line))
            && self.boots_between(a.line, b.line) == 0
    }

    /// The cycle during which the driver logged `line`, which may be the last that was kept.
    fn cycle_at(&self, line: u64) -> Option<&Account> {
        let now = self.place(line);
        let is_earlier = |account: &Account| self.place(account.first_line) < now;
        let has_begun = |cycle: &Cycle| cycle.accounts().all(|(_, it)| is_earlier(it));
        let last = self.cycles[..self.cycles.partition_point(has_begun)].last()?;
        let (_, cycle) = last.accounts().next()?;
        let is_running = now < self.place(cycle.last_line) || !cycle.timing.exited;
        (is_running && self.boots_between(cycle.first_line, line) == 0).then_some(cycle)
    }
}

/// The index and the code of each anchor that begins a sleep.
fn begins(run: &Run) -> Vec<(usize, u32)> {
    let codes = run.entries.iter().map(|entry| entry.code).enumerate();
    let is_begin = |code| anchor_parts(code).is_some_and(|(moment, _)| begins_sleep(moment));
    codes.filter(|&(_, code)| is_begin(code)).collect()
}
