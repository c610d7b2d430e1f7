// SPDX-License-Identifier: MIT OR Apache-2.0

//! Finds the dead boot in an image of DRAM.

use std::cmp::Reverse;

use itertools::iproduct;
use rustc_hash::FxHashSet;

use super::{
    boots::{Boots, Owner},
    chain::{self, Chain, FoundAnchor},
    extent,
    image::{Area, Image},
    previous::Run,
    slots::{self, Slot},
    Doubt, Status, Tag,
};
use crate::{
    abi::{Moment, PreviousHeader, ENTRY_LEN, SLEEP_UNFLUSHED},
    read::trace::steps::{anchor_parts, is_boot_tag},
    WordOrder,
};

/// Anchors with no tag are taken for a later part of a run if so few are missing before them.
const MAX_MISSING: u16 = 64;

#[derive(Default)]
pub(super) struct Recovered {
    pub status: Status,
    pub run: Option<Run>,
    /// The slots of the ring that the run's entries lay in.
    pub slots: FxHashSet<usize>,
    /// The byte offset after the run's last entry.
    pub write_position: Option<usize>,
    /// How many slots at the start of the ring hold this boot's entries.
    pub overwritten: usize,
}

/// One area, read in one word order.
struct DecodedArea {
    area: Area,
    order: WordOrder,
    slots: Vec<Slot>,
    chains: Vec<Chain>,
}

pub(super) fn recover(image: &Image, boots: &Boots, order: Option<WordOrder>) -> Recovered {
    let orders = [WordOrder::CodeFirst, WordOrder::TimeFirst].into_iter();
    let orders = orders.filter(|&other| order.is_none_or(|given| given == other));
    let areas: Vec<_> = iproduct!(image.areas(), orders)
        .filter_map(|(area, order)| DecodedArea::of(image, area, order))
        .collect();

    let has_key = image.header.flags & PreviousHeader::NO_BOOT_KEY == 0;
    let tagged = areas.iter().flat_map(|decoded| {
        let mut tags = Vec::from_iter(decoded.chains.iter().filter_map(|chain| chain.tag));
        if decoded.area.is_counted {
            tags.reverse();
        }
        tags.into_iter().map(move |tag| match boots.owner(tag) {
            // Only a writer that has started again then shows that there was a reset.
            Owner::Unknown if !has_key && decoded.area.is_counted => (Owner::This, decoded, tag),
            owner => (owner, decoded, tag),
        })
    });
    let mut recovered = Recovered {
        overwritten: image.counted().min(image.len()),
        ..Recovered::default()
    };
    recovered.status = match tagged.min_by_key(|&(owner, ..)| owner) {
        Some((Owner::Previous | Owner::Unknown, decoded, tag)) => {
            decoded.extract(tag, image, &mut recovered);
            Status::Proven
        }
        Some((Owner::This, ..)) => Status::Reload,
        Some((Owner::Older, ..)) => Status::OlderBoot,
        None if image.len() == 0 => Status::NoDram,
        None => Status::Unproven,
    };
    recovered
}

impl DecodedArea {
    /// `None` if no tag can be in it.
    fn of(image: &Image, area: Area, order: WordOrder) -> Option<Self> {
        let entries = area.slots.clone().map(|slot| image.entry(slot, order));
        let entries: Vec<_> = entries.collect();
        entries.iter().flatten().find(|it| is_boot_tag(it.code))?;
        let slots = slots::classify(entries);
        Some(Self {
            area,
            order,
            chains: chain::find(&slots),
            slots,
        })
    }

    fn extract(&self, boot: Tag, image: &Image, recovered: &mut Recovered) {
        let in_ring = |at: usize| (self.area.slots.start + at) % image.len();
        let (chains, is_ordered) = self.chains_of(boot, image.len());
        let Some(newest) = chains.last() else { return };
        let (mut entries, mut gaps, mut end) = (Vec::new(), Vec::new(), 0);
        let mut is_blurred = false;
        for chain in &chains {
            gaps.extend(Some(entries.len()).filter(|&len| len > 0));
            let proven;
            (proven, is_blurred) = extent::proven(&self.slots, chain);
            for at in proven {
                if recovered.slots.insert(in_ring(at)) {
                    entries.extend(self.slots[at].entry());
                    end = at + 1;
                }
            }
        }

        let is_cut = if self.area.is_counted {
            extent::is_cut_short(&self.slots[end..], false)
        } else {
            let to_ring_end = image.len() - 1 - in_ring(end - 1);
            let after = &self.slots[end..self.slots.len().min(end + to_ring_end)];
            image.is_cut() || extent::is_cut_short(after, image.counted() > 0)
        };
        let doubt = if is_cut || !is_ordered || self.goes_on_after(newest) {
            Some(Doubt::Overwritten)
        } else {
            self.was_unflushed(newest).then_some(Doubt::Unflushed)
        };
        if self.area.is_counted {
            recovered.overwritten = 0;
        }
        recovered.write_position = Some(in_ring(end) * ENTRY_LEN);
        recovered.run = Some(Run {
            entries,
            gaps,
            order: self.order,
            tag: newest.tag,
            doubt,
            is_blurred,
        });
    }

    /// The chains of one boot, oldest first, and whether that order is certain.
    fn chains_of(&self, boot: Tag, ring_len: usize) -> (Vec<&Chain>, bool) {
        let is_ours = |chain: &&Chain| chain.tag.is_some_and(|tag| tag.shares_boot_with(boot));
        let mut chains: Vec<_> = self.chains.iter().filter(is_ours).collect();
        // An area that goes round twice has each chain twice, or once whole and once in halves.
        chains.sort_by_key(|chain| Reverse(chain.anchors.len()));
        let mut seen = FxHashSet::default();
        let mut is_new = |anchor: &FoundAnchor| seen.insert(anchor.slot % ring_len);
        chains.retain(|chain| chain.anchors.iter().all(&mut is_new));
        chains.sort_by_key(|chain| chain.first().slot);

        let reloads = chains
            .windows(2)
            .filter(|pair| pair[1].first().moment == Moment::Load && pair[0].tag != pair[1].tag);
        let mut loads: Vec<_> = reloads.map(|pair| pair[0].tag).collect();
        let replaced = loads.len();
        for chain in &chains {
            if !loads.contains(&chain.tag) {
                loads.push(chain.tag);
            }
        }
        let numbers: Vec<_> = chains.iter().map(|it| (it.tag, it.last().number)).collect();
        chains.sort_by_cached_key(|chain| {
            let base = numbers.iter().find(|(tag, _)| *tag == chain.tag);
            let age = base.map(|&(_, base)| chain.last().number.wrapping_sub(base) as i16);
            (loads.iter().position(|&tag| tag == chain.tag), age)
        });
        (chains, loads.len() == replaced + 1)
    }

    fn goes_on_after(&self, newest: &Chain) -> bool {
        self.chains.iter().any(|chain| {
            let missing = chain.first().number.wrapping_sub(newest.last().number);
            chain.tag.is_none() && (1..=MAX_MISSING).contains(&missing)
        })
    }

    /// Whether the driver noted that it could not flush, since the chain's last sleep began.
    fn was_unflushed(&self, chain: &Chain) -> bool {
        let mut anchors = chain.anchors.iter();
        let Some(begin) = anchors.rfind(|it| chain::begins_sleep(it.moment)) else {
            return false;
        };
        let (anchored, tail) = self.slots.split_at(chain.last().slot + 1);
        let anchored = anchored[begin.slot..].iter().filter_map(|it| it.entry());
        let tail = tail.iter().map_while(|it| it.entry());
        anchored
            .chain(tail.take_while(|entry| anchor_parts(entry.code).is_none()))
            .any(|entry| entry.code == SLEEP_UNFLUSHED)
    }
}
