// SPDX-License-Identifier: MIT OR Apache-2.0

//! From a capture to a timeline: entries, then steps, then the clock.

mod recording;
mod trace;

use std::{borrow::Borrow, fmt::Display};

use crate::{
    abi::{Anchor, Moment},
    baseline,
    clock::{self, Clock},
    identity::Identity,
    kernel,
    pmc::Stats,
    postmortem::{self, Present},
    recognise::holds_stats,
    steps::{self, anchor_parts},
    Capture, Error, Kind, Layout, Part, Step, Timeline,
};

/// What the caller knows that a capture may not show.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// How the entries lie. For a snapshot, only the word order counts.
    pub layout: Layout,
    /// The rate of the trace's clock, above zero.
    pub tick_hz: Option<f64>,
}

/// Decodes a capture. One that holds no trace gives a timeline with no entries.
///
/// A capture that is given by value is freed before the clock needs its memory.
pub fn decode(evidence: impl Borrow<Capture>, options: &Options) -> Result<Timeline, Error> {
    let capture = evidence.borrow();
    let mut timeline = Timeline {
        warnings: capture.warnings.clone(),
        ..Timeline::default()
    };
    let anchors = trace::read(&mut timeline, capture, options.layout)?;
    timeline.kernel = kernel::accounts(capture, &mut timeline.warnings);
    recording::attach(&mut timeline, capture)?;
    // A recording is of one boot, and its marks and pins count from its own first entry.
    if timeline.recording.is_none() {
        let present = Present {
            codes: &mut timeline.codes,
            ticks: &mut timeline.ticks,
            origin: &mut timeline.origin,
            header: timeline.header,
            kernel: &timeline.kernel,
            warnings: &mut timeline.warnings,
        };
        timeline.previous_boot = postmortem::recover(present, capture, options.layout)?;
    }
    for part in capture.parts.iter().filter(|part| holds_stats(part)) {
        let stats = match Stats::parse(&String::from_utf8_lossy(&part.bytes)) {
            Ok(stats) => stats,
            // Damaged figures must not cost the trace or the log beside them.
            Err(error) if timeline.origin.is_some() || !timeline.kernel.is_empty() => {
                warn(
                    &mut timeline,
                    part,
                    [format!("{error}; its figures are left out")],
                );
                continue;
            }
            Err(error) => return Err(error.in_part(&part.name)),
        };
        timeline.pmc.append(stats, &part.name);
    }
    for part in capture.parts_of(Kind::Baseline).take(1) {
        match baseline::parse(&part.bytes) {
            Ok(cycles) => timeline.baseline = cycles,
            Err(error) => warn(&mut timeline, part, [error]),
        }
    }
    for part in capture.parts_of(Kind::Identity).take(1) {
        match Identity::parse(&part.bytes) {
            Ok(identity) => timeline.identity = Some(identity),
            Err(error) => warn(&mut timeline, part, [error]),
        }
    }

    drop(evidence);
    calibrate(&mut timeline, anchors, options.tick_hz);
    Ok(timeline)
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
    timeline.steps = steps::find(&timeline.codes, is_pinned);
    timeline.lacks_last_sleep = (anchors.iter())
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

fn warn(timeline: &mut Timeline, part: &Part, warnings: impl IntoIterator<Item: Display>) {
    let named = (warnings.into_iter()).map(|text| format!("{}: {text}", part.name));
    timeline.warnings.extend(named);
}
