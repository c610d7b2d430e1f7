// SPDX-License-Identifier: MIT OR Apache-2.0

//! Fills a timeline from the part that holds its entries: the columns, the steps and the clock.

pub mod clock;
pub mod console;
pub(crate) mod dump;
pub mod encode;
pub mod follow;
pub(crate) mod snapshot;
pub(crate) mod steps;
pub(crate) mod unread;

use std::collections::HashSet;

use super::{evidence::warn, Evidence};
use crate::{
    abi::{Anchor, Mode, Moment, LINUX_READ},
    model::wrapping::Layer,
    read::recording::{drains::Drains, Recording},
    Capture, Dump, Entries, Entry, Error, Kind, Layout, Origin, Part, Snapshot, Step, Timeline,
    WordOrder,
};
use clock::Clock;
use console::{coreboot, port80};
use dump::Columns;
use steps::anchor_parts;

/// The kinds of part that hold entries, from the one that tells most about them.
const BEST_FIRST: [Kind; 6] = [
    Kind::Drains,
    Kind::Snapshot,
    Kind::Dump,
    Kind::Coreboot,
    Kind::Port80,
    Kind::HexList,
];

/// Whether `other` has entries that `decoded` lacks, besides the mark that each read leaves.
fn has_other_entries(other: &Timeline, decoded: &Timeline) -> bool {
    let entry = |of: &Timeline, at: usize| (of.codes[at], of.ticks.get(at).copied());
    let known = HashSet::<_>::from_iter((0..decoded.codes.len()).map(|at| entry(decoded, at)));
    let mut entries = (0..other.codes.len()).map(|at| entry(other, at));
    entries.any(|it| it.0 != LINUX_READ && !known.contains(&it))
}

/// Fills the columns from the best part that holds entries, and returns the snapshot's anchors.
///
/// A passive driver's snapshot holds none; its anchors then time the next part's entries.
pub(super) fn read(
    evidence: &mut Evidence,
    capture: &Capture,
    layout: Layout,
) -> Result<Vec<Anchor>, Error> {
    let (mut anchors, mut refusals) = (Vec::new(), Vec::new());
    for part in BEST_FIRST
        .into_iter()
        .flat_map(|kind| capture.parts_of(kind))
    {
        let timeline = &mut evidence.timeline;
        let read = if timeline.codes.is_empty() {
            read_part(timeline, &mut anchors, part, layout)
        } else {
            let mut other = Timeline::default();
            read_part(&mut other, &mut Vec::new(), part, layout).map(|()| {
                warn(timeline, part, ["left out: one trace is decoded at a time"]);
                if has_other_entries(&other, timeline) {
                    evidence.unread.push(format!("the trace in {}", part.name));
                }
            })
        };
        refusals.extend(read.err().map(|error| (part, error)));
    }
    let has_more = !evidence.timeline.codes.is_empty() || capture.has_account_of_sleeps();
    for (part, error) in refusals {
        if !has_more {
            return Err(error.in_part(&part.name));
        }
        warn(&mut evidence.timeline, part, [error]);
        // `collect` keeps any file that it does not know as a dump.
        if part.kind != Kind::Dump || !part.layers.contains(&Layer::Bundle) {
            evidence.unread.push(part.name.clone());
        }
    }
    let timeline = &mut evidence.timeline;
    if let (Some(origin), true) = (&timeline.origin, timeline.codes.is_empty()) {
        let why = match timeline.header.and_then(|header| header.driver_mode()) {
            Some(Mode::Passive) => "the driver was passive, so its snapshot holds no entries",
            _ => "the trace is empty",
        };
        timeline.warnings.push(format!("{}: {why}", origin.part));
    }
    Ok(anchors)
}

/// Finds the steps and the clock of a timeline that has its entries.
pub(crate) fn calibrate(timeline: &mut Timeline, anchors: Vec<Anchor>, tick_hz: Option<f64>) {
    let boot_tag = timeline.header.map_or(0, |header| header.boot_tag);
    let dead = timeline.dead_entries();
    // A recording comes with its pins.
    let pins = match std::mem::take(&mut timeline.clock.pins) {
        pins if pins.is_empty() => {
            let mut pins = clock::pin(&timeline.codes[dead..], &anchors, boot_tag);
            pins.iter_mut().for_each(|pin| pin.index += dead);
            pins
        }
        pins => pins,
    };
    let is_pinned = |index| pins.binary_search_by_key(&index, |pin| pin.index).is_ok();
    let recorded = timeline
        .previous_boot
        .as_ref()
        .and_then(|it| it.recorded_start());
    let is_vouched = |index| is_pinned(index) || recorded == Some(index);
    timeline.steps = steps::find(&timeline.codes, is_vouched);
    timeline.lacks_last_sleep = anchors
        .iter()
        .rfind(|anchor| matches!(anchor_parts(anchor.code), Some((Moment::Restore, _))))
        .is_some_and(|last| pins.iter().all(|pin| pin.kernel != *last));
    let is_own_restore = |step: &Step| step.moment == Moment::Restore && step.index >= dead;
    timeline.lacks_last_sleep |= dead > 0 && !timeline.steps.iter().any(is_own_restore);
    let entries = (
        &timeline.codes[..],
        &timeline.ticks[..],
        &timeline.steps[..],
    );
    let (clock, warnings) = Clock::calibrate(entries, &pins, tick_hz);
    timeline.clock = clock;
    timeline.anchors = anchors;
    timeline.warnings.extend(warnings);
}

fn read_part(
    timeline: &mut Timeline,
    anchors: &mut Vec<Anchor>,
    part: &Part,
    layout: Layout,
) -> Result<(), Error> {
    match part.kind {
        Kind::Drains => *anchors = read_drains(timeline, part, layout)?,
        Kind::Snapshot => *anchors = read_snapshot(timeline, part, layout)?,
        Kind::Dump => read_dump(timeline, part, layout)?,
        Kind::Coreboot => read_coreboot(timeline, part, layout)?,
        _ => read_port80(timeline, part)?,
    }
    Ok(())
}

fn read_snapshot(
    timeline: &mut Timeline,
    part: &Part,
    layout: Layout,
) -> Result<Vec<Anchor>, Error> {
    let snapshot = Snapshot::parse(&part.bytes)?;
    let order = match layout.word_order {
        Some(order) => order,
        None => snapshot.word_order()?,
    };
    fill(timeline, part, order, snapshot.entries(order));
    warn(timeline, part, snapshot.warnings());
    timeline.header = Some(snapshot.header);
    Ok(snapshot.anchors)
}

fn read_drains(timeline: &mut Timeline, part: &Part, layout: Layout) -> Result<Vec<Anchor>, Error> {
    let drains = Drains::parse(&part.bytes, layout.word_order)?;
    (timeline.codes, timeline.ticks) = (drains.codes, drains.ticks);
    (timeline.header, timeline.clock.pins) = (drains.header, drains.pins);
    timeline.origin = Some(Origin {
        word_order: drains.word_order,
        ..Origin::of(part)
    });
    timeline.recording.insert(Recording::default()).losses = drains.losses;
    warn(timeline, part, drains.warnings);
    Ok(drains.anchors)
}

fn read_dump(timeline: &mut Timeline, part: &Part, layout: Layout) -> Result<(), Error> {
    let dump = Dump::parse(&part.bytes, layout)?;
    fill(timeline, part, dump.word_order, dump.entries());
    warn(timeline, part, dump.warnings);
    Ok(())
}

fn read_coreboot(timeline: &mut Timeline, part: &Part, layout: Layout) -> Result<(), Error> {
    let dump = coreboot::parse(&String::from_utf8_lossy(&part.bytes));
    let dump = dump.ok_or(Error::Foreign("text with no dump in it"))?;
    // coreboot takes the first word that it reads for a code, whatever read the FIFO before it.
    let out_of_step = layout.word_order.is_none()
        && Columns::of(&dump.fifo).word_order() == Ok(WordOrder::TimeFirst);
    if out_of_step && !layout.skip_word {
        let warning = "coreboot read the FIFO one word out of step: its first word is left out \
                       (--word-order code-first keeps it)";
        warn(timeline, part, [warning]);
    }
    let skipped = usize::from(out_of_step || layout.skip_word) * size_of::<u32>();
    let fifo = dump.fifo.get(skipped..).unwrap_or_default();
    let order = layout.word_order.unwrap_or(WordOrder::CodeFirst);
    fill(timeline, part, order, Entries::new(fifo, order));
    warn(timeline, part, dump.warnings);
    Ok(())
}

fn read_port80(timeline: &mut Timeline, part: &Part) -> Result<(), Error> {
    let log = port80::parse(&String::from_utf8_lossy(&part.bytes), true)?;
    let log = log.ok_or(Error::Foreign("text with no postcodes in it"))?;
    if part.kind == Kind::HexList {
        let warning = "nothing shows that these numbers are port-80 codes; --hex-list postcodes \
                       confirms it, and --hex-list dump reads them as the bytes of a trace";
        warn(timeline, part, [warning]);
    }
    timeline.codes = log.codes;
    timeline.origin = Some(Origin {
        code_bits: log.bits,
        ..Origin::of(part)
    });
    warn(timeline, part, log.warnings);
    Ok(())
}

fn fill(
    timeline: &mut Timeline,
    part: &Part,
    order: WordOrder,
    entries: impl Iterator<Item = Entry>,
) {
    let most = entries.size_hint().1.unwrap_or_default();
    let (mut codes, mut ticks) = (Vec::with_capacity(most), Vec::with_capacity(most));
    entries.for_each(|entry| {
        codes.push(entry.code);
        ticks.push(entry.ticks);
    });
    (timeline.codes, timeline.ticks) = (codes, ticks);
    timeline.origin = Some(Origin {
        word_order: (!timeline.codes.is_empty()).then_some(order),
        ..Origin::of(part)
    });
}
