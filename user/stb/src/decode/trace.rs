// SPDX-License-Identifier: MIT OR Apache-2.0

//! Fills a timeline's columns from the part that holds its entries.

use super::warn;
use crate::{
    abi::{Anchor, Mode},
    console::{coreboot, port80},
    dump::Columns,
    paste::Layer,
    recording::{drains::Drains, Recording},
    Capture, Dump, Entries, Entry, Error, Kind, Layout, Origin, Part, Snapshot, Timeline,
    WordOrder,
};

/// Fills the columns from the best part that holds entries, and returns the snapshot's anchors.
///
/// A passive driver's snapshot holds none; its anchors then time the next part's entries.
pub(super) fn read(
    timeline: &mut Timeline,
    capture: &Capture,
    layout: Layout,
) -> Result<Vec<Anchor>, Error> {
    let mut parts: Vec<_> = capture.parts.iter().collect();
    parts.sort_by_key(|part| part.kind);
    let has_logs = (parts.iter()).any(|part| matches!(part.kind, Kind::KernelLog | Kind::Ftrace));
    let mut anchors = Vec::new();
    let mut refusals = Vec::new();
    for part in parts {
        let read = match part.kind {
            Kind::PmcStats | Kind::Ftrace | Kind::KernelLog => continue,
            Kind::Recording | Kind::Identity | Kind::Baseline | Kind::Attachment => continue,
            Kind::PreviousBoot | Kind::Mp2 | Kind::BootNotes => continue,
            _ if !timeline.codes.is_empty() => {
                warn(timeline, part, ["left out: one trace is decoded at a time"]);
                continue;
            }
            Kind::Drains => read_drains(timeline, part, layout).map(|found| anchors = found),
            Kind::Snapshot => read_snapshot(timeline, part, layout).map(|found| anchors = found),
            Kind::Dump => read_dump(timeline, part, layout),
            Kind::Coreboot => read_coreboot(timeline, part, layout),
            Kind::Port80 | Kind::HexList => read_port80(timeline, part),
        };
        // Nobody can take one part out of a bundle, so it must not cost the logs beside it.
        match read {
            Err(error) if has_logs && part.layers.contains(&Layer::Bundle) => {
                warn(timeline, part, [error])
            }
            _ => refusals.extend(read.err().map(|error| error.in_part(&part.name))),
        }
    }
    if timeline.codes.is_empty() && !refusals.is_empty() {
        return Err(refusals.swap_remove(0));
    }
    (timeline.warnings).extend(refusals.iter().map(Error::to_string));
    if let (Some(origin), true) = (&timeline.origin, timeline.codes.is_empty()) {
        let why = match timeline.header.and_then(|header| header.driver_mode()) {
            Some(Mode::Passive) => "the driver was passive, so its snapshot holds no entries",
            _ => "the trace is empty",
        };
        timeline.warnings.push(format!("{}: {why}", origin.part));
    }
    Ok(anchors)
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
    (timeline.recording.insert(Recording::default())).losses = drains.losses;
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
    timeline.codes.reserve_exact(most);
    timeline.ticks.reserve_exact(most);
    for entry in entries {
        timeline.codes.push(entry.code);
        timeline.ticks.push(entry.ticks);
    }
    timeline.origin = Some(Origin {
        word_order: (!timeline.codes.is_empty()).then_some(order),
        ..Origin::of(part)
    });
}
