// SPDX-License-Identifier: MIT OR Apache-2.0

//! From a capture to evidence: one parser for each kind of part, and each part parsed once.

pub mod acpi;
pub mod baseline;
pub(crate) mod counters;
mod evidence;
pub(crate) mod ftrace;
pub mod gpu;
pub(crate) mod lines;
pub(crate) mod log;
pub mod postmortem;
pub mod recording;
pub(crate) mod rotation;
pub(crate) mod setup;
pub mod stall;
pub(crate) mod timeline;
pub(crate) mod trace;

use std::{borrow::Borrow, mem::take};

use crate::{
    model::{
        description::Description, identity::Identity, readings::Readings, wrapping::Layer,
        Observation,
    },
    Capture, Error, Kind, Knowledge, Layout, Part, Rules, Timeline,
};
use evidence::warn;
pub use evidence::Evidence;
use ftrace::Ftrace;
use log::{Log, Matcher};
use recording::journal;
pub(crate) use trace::calibrate;

/// What the caller knows that a capture may not show, and how much it wants kept.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// How the entries lie. For a snapshot, only the word order counts.
    pub layout: Layout,
    /// The rate of the trace's clock, above zero.
    pub tick_hz: Option<f64>,
    /// Keep every line of logs and ftrace, as [tracks](crate::tracks) need. It changes no result.
    pub every_line: bool,
}

/// Parses each part of a capture. One that is given by value is freed as early as can be.
pub fn read(
    capture: impl Borrow<Capture>,
    knowledge: &Knowledge,
    options: &Options,
) -> Result<Evidence, Error> {
    let evidence = read_by(capture, &knowledge.rules, options)?;
    let (references, ours) = (&knowledge.references, evidence.timeline.soc());
    if let Some((first, ours)) = references.first().zip(ours) {
        if !references.iter().any(|it| it.is_for(Some(ours))) {
            let theirs = first.soc.clone().unwrap_or_default();
            return Err(Error::OtherSoc { theirs, ours }.in_part(&first.name));
        }
    }
    Ok(evidence)
}

/// The trace alone, as [`read`] gives it. A capture without one gives a timeline with no entries.
pub fn decode(capture: impl Borrow<Capture>, options: &Options) -> Result<Timeline, Error> {
    Ok(read_by(capture, Rules::none(), options)?.timeline)
}

fn read_by(
    held: impl Borrow<Capture>,
    rules: &Rules,
    options: &Options,
) -> Result<Evidence, Error> {
    let capture = held.borrow();
    let mut evidence = Evidence {
        unread: capture.unread.clone(),
        ..Evidence::default()
    };
    evidence.timeline.warnings.clone_from(&capture.warnings);
    let anchors = trace::read(&mut evidence, capture, options.layout)?;
    let order = evidence.read_texts(capture, rules, options.every_line)?;
    evidence.read_recording(capture)?;
    let (stalls, refused) = stall::read(capture, &evidence.logs);
    evidence.stalls = stalls;
    for (part, error) in refused {
        evidence.or_warn(part, Err::<(), _>(error));
    }
    let timeline = &mut evidence.timeline;
    // A recording is of one boot, and its marks and pins count from its own first entry.
    if timeline.recording.is_none() {
        let (logs, stalls) = (&evidence.logs, &evidence.stalls.records);
        timeline.previous_boot =
            postmortem::recover(timeline, capture, logs, stalls, options.layout)?;
    }
    counters::read(&mut evidence, capture)?;
    if let Some(part) = capture.parts_of(Kind::Baseline).next() {
        let cycles = evidence.or_warn(part, baseline::parse(&part.bytes));
        evidence.timeline.baseline = cycles.unwrap_or_default();
    }
    if let Some(part) = capture.parts_of(Kind::Identity).next() {
        let own = evidence.or_warn(part, Identity::parse(&part.bytes));
        let own = own.unwrap_or_default();
        evidence.tags.clone_from(&own.tags);
        if !own.is_only_tags() {
            evidence.identity = Some(own);
        }
    }
    let is_aside = |part: &Part| matches!(part.kind, Kind::Attachment | Kind::Identity);
    if evidence.identity.is_none() && capture.parts.iter().all(is_aside) {
        let why = "this is no evidence, and nothing beside it is";
        for part in capture.parts_of(Kind::Attachment) {
            evidence.or_warn(part, Err::<(), _>(why));
        }
    }
    if let Some(part) = capture.parts_of(Kind::Observation).next() {
        evidence.observation = evidence.or_warn(part, Observation::FORMAT.read(&part.bytes));
    }
    evidence.read_setup(capture);
    drop(held);
    calibrate(&mut evidence.timeline, anchors, options.tick_hz);

    let (mut logs, mut ftraces) = (evidence.logs.iter_mut(), evidence.ftraces.iter_mut());
    let cycles = order.into_iter().filter_map(|kind| match kind {
        Kind::Ftrace => Some(take(&mut ftraces.next()?.cycles)),
        _ => Some(take(&mut logs.next()?.cycles)),
    });
    evidence.cycles = cycles.collect();
    Ok(evidence)
}

impl Evidence {
    /// Reads the logs and the ftraces. Returns their kinds, in the order in which they were read.
    fn read_texts(
        &mut self,
        capture: &Capture,
        rules: &Rules,
        every_line: bool,
    ) -> Result<Vec<Kind>, Error> {
        let is_text = |part: &&Part| matches!(part.kind, Kind::KernelLog | Kind::Ftrace);
        let mut parts: Vec<_> = capture.parts.iter().filter(is_text).collect();
        // A bundle's figures and wake source are about the last sleep of its own log.
        parts.sort_by_key(|part| part.layers.contains(&Layer::Bundle));
        let logs = capture.logs();
        let (mut order, mut matcher) = (Vec::new(), Matcher::new(rules));
        for part in parts {
            let trace = if part.kind == Kind::Ftrace {
                Some(Ftrace::read(part, every_line))
            } else {
                let Some(files) = logs.iter().find(|files| std::ptr::eq(files[0], part)) else {
                    continue;
                };
                let mut log = Log::read(files, &mut matcher, every_line)?;
                self.identity = self.identity.take().or(log.reported_machine.take());
                warn(&mut self.timeline, part, take(&mut log.warnings));
                let trace = log.ftrace.take();
                self.logs.push(log);
                order.push(Kind::KernelLog);
                trace
            };
            if let Some(trace) = trace {
                self.add_ftrace(part, trace);
                order.push(Kind::Ftrace);
            }
        }
        Ok(order)
    }

    fn read_setup(&mut self, capture: &Capture) {
        if let Some(part) = capture.parts_of(Kind::Description).next() {
            let description = Description::parse(&part.name, &part.bytes);
            self.setup.description = self.or_warn(part, description);
        }
        if let Some(part) = capture.parts_of(Kind::Readings).next() {
            self.setup.readings = self.or_warn(part, Readings::FORMAT.read(&part.bytes));
        }
        self.setup.tables = setup::Tables::of(capture);
    }

    fn add_ftrace(&mut self, part: &Part, trace: Ftrace) {
        let lost = "ftrace lost events, so phases may be missing; raise buffer_size_kb";
        let untimed = "events with no time in seconds are left out; set trace_clock to local";
        warn(&mut self.timeline, part, trace.gaps.first().map(|_| lost));
        warn(
            &mut self.timeline,
            part,
            trace.has_untimed_events.then_some(untimed),
        );
        self.ftraces.push(trace);
    }

    fn read_recording(&mut self, capture: &Capture) -> Result<(), Error> {
        let mut journals = capture.parts_of(Kind::Recording);
        let Some(part) = journals.next() else {
            return Ok(());
        };
        let timeline = &mut self.timeline;
        let (mut recording, warnings) =
            journal::parse(&part.bytes).map_err(|error| error.in_part(&part.name))?;
        warn(timeline, part, warnings);
        for other in journals {
            warn(
                timeline,
                other,
                ["left out: one recording is read at a time"],
            );
        }
        recording.part.clone_from(&part.name);
        recording.losses = timeline.recording.take().unwrap_or_default().losses;
        recording.find_marks(&timeline.codes);
        // Cycles are joined on the log's clock.
        let traces = self.ftraces.iter_mut().filter(|it| it.is_on_boottime);
        for timing in traces
            .flat_map(|it| &mut it.cycles)
            .map(|it| &mut it.timing)
        {
            for (stamp, use_later) in [(&mut timing.start, false), (&mut timing.end, true)] {
                if let Some(stamp) = stamp {
                    recording.to_log_clock(stamp, use_later);
                }
            }
        }
        timeline.recording = Some(recording);
        Ok(())
    }
}
