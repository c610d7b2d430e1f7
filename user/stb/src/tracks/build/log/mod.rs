// SPDX-License-Identifier: MIT OR Apache-2.0

//! A kernel log's lines, and the cycles that they show.

mod failures;
mod runs;

use super::builder::Builder;
use super::clock_map::ClockMap;
use super::draft::Node;
use super::frames::{reading_of_us, Frame};
use super::stretch::{Scale, Stretch, FINE_NS};
use crate::model::StampClock;
use crate::read::log::{Log, Message};
use crate::tracks::extras::Extra;
use crate::tracks::{Category, Date, TimeBase, Tone};
use crate::Kind;
use failures::Failures;
use runs::stamp_on;

/// A recording's log may reach this far beyond its first and last reading of the clocks.
const RECORDING_SLACK_NS: i64 = 10_000_000_000;
/// What `stbread record` calls its log.
const RECORDED_LOG: &str = "kmsg.txt";

impl<'a> Builder<'a> {
    pub(super) fn add_logs(&mut self) {
        let failures = Failures::of(self.report);
        for log in &self.report.logs {
            self.add_log(log, &failures);
        }
    }

    fn add_log(&mut self, log: &'a Log, failures: &Failures) {
        let cycles = self.cycles_in(&log.name, &log.messages.order);
        let runs = runs::of(log, &cycles);
        let node = self.log_track(log);
        let mut first_own = self.frames.list.len();
        for (number, (rows, clock)) in runs.iter().cloned().enumerate() {
            let messages = &log.messages.list[rows];
            let subject = match runs.len() {
                1 => log.name.to_string(),
                count => format!("{}, stretch {} of {count}", log.name, number + 1),
            };
            let mut stretch = stretch(log, messages, clock, subject);
            stretch.take_cycles(&cycles);
            let has_true_stamps = stretch.cycles.iter().any(|it| it.key_lines.has_true_stamps);
            if has_true_stamps && stretch.clock == Some(StampClock::JournalMonotonic) {
                stretch.own.time_base = TimeBase::KernelStamps;
            }
            if stretch.own.time_base != TimeBase::KernelStamps {
                stretch.own.uncertainty_ns = None;
            }
            let anchored = self.anchored_map(log, &stretch);
            self.find_frame(&mut stretch, anchored, &mut first_own);
            self.add_lines(node, log, messages, &stretch, failures);
            for cycle in &stretch.cycles {
                self.add_work(&cycle.key_lines.work, &stretch);
            }
        }
    }

    fn log_track(&mut self, log: &Log) -> Node {
        let about = format!("The lines of {}", log.name);
        let top = self.draft.top(Category::Log);
        if self.report.logs.len() > 1 {
            return self.draft.child(top, &log.name, &about);
        }
        self.draft.columns(top).description = about;
        top
    }

    /// Set if the stretch is from the anchored boot: it names that boot's tag, or was recorded in it.
    fn anchored_map(&self, log: &Log, stretch: &Stretch) -> Option<ClockMap> {
        let timeline = &self.report.timeline;
        stretch.clock.filter(|&clock| clock == StampClock::Kernel)?;
        let tag = timeline.header.map(|header| header.boot_tag);
        let loads = log.tag_lines.iter().filter(|it| it.anchor.is_none());
        let mut own_loads = loads.filter(|it| Some(it.tag.0) == tag);
        let has_tag = own_loads.any(|it| stretch.row(it.line).is_some());
        let is_recorded = timeline.recording.is_some() && log.name.ends_with(RECORDED_LOG);
        let known_times = (has_tag || is_recorded).then(|| self.anchored.on_log_clock())?;
        let reach = known_times.first()?.reading - RECORDING_SLACK_NS
            ..=known_times.last()?.reading + RECORDING_SLACK_NS;
        let is_within = || stretch.rows.iter().any(|row| reach.contains(&row.1));
        (has_tag || is_within()).then(|| ClockMap::new(known_times))
    }

    fn add_lines(
        &mut self,
        node: Node,
        log: &'a Log,
        messages: &[Message],
        stretch: &Stretch<'a>,
        failures: &Failures,
    ) {
        let clock = stretch.clock.and_then(runs::family);
        for (row, message) in messages.iter().enumerate() {
            let at = self.place_row(stretch, row);
            let is_end = stretch.cycle_at(row).is_some_and(|cycle| {
                let (account, line) = (cycle.account, message.number);
                (account.timing.entered && line == account.first_line)
                    || (account.timing.exited && line == account.last_line)
            });
            let text = log.messages.text(message);
            let tone = match (message.level, failures.tone(text)) {
                (Some(..=3), _) => Tone::Error,
                (_, Some(tone)) => tone,
                (Some(4), _) => Tone::Warning,
                _ if is_end => Tone::Landmark,
                _ if !message.from_kernel => Tone::Faint,
                _ => Tone::Plain,
            };
            let level = message.level.map(|it| ("level", i64::from(it).into()));
            let extra = Extra {
                is_untimed: stamp_on(message, clock).is_none(),
                stamp_us: message.stamp.map(|it| it.us),
                dating: log.messages.dating(message),
                fields: level.into_iter().collect(),
                ..self.extra_on_row(stretch, row)
            };
            self.draft.instant(node, at, (text, tone), extra);
        }
    }
}

/// The readings of `clock` at which the dates begin to count anew, each with its date.
fn dates(log: &Log, messages: &[Message], clock: StampClock, base_us: u64) -> Vec<(i64, Date)> {
    let dated = messages.iter().filter_map(|message| {
        let us = stamp_on(message, Some(clock))?.us;
        let date = log.messages.dating(message)?.date(Some(us))?;
        Some((reading_of_us(us - base_us), date))
    });
    let mut dates: Vec<_> = dated.collect();
    dates.dedup_by_key(|(reading, date)| (date.us - *reading / 1000, date.form));
    dates.sort_by_key(|&(reading, _)| reading);
    dates.shrink_to_fit();
    dates
}

/// One run of a log, on `clock`.
fn stretch<'a>(
    log: &'a Log,
    messages: &[Message],
    clock: Option<StampClock>,
    subject: String,
) -> Stretch<'a> {
    let stamps = || messages.iter().filter_map(|it| stamp_on(it, clock));
    let is_journal = stamps().any(|stamp| stamp.clock == StampClock::JournalMonotonic);
    let own_clock = is_journal.then_some(StampClock::JournalMonotonic).or(clock);
    let time_base = match own_clock {
        None => TimeBase::Order,
        Some(clock) if clock.is_time_of_event() => TimeBase::KernelStamps,
        Some(_) => TimeBase::LoggerStamps,
    };
    let step_ns = stamps().map(|it| u64::from(it.resolution_us) * 1000).min();
    let is_date = clock != Some(StampClock::Kernel);
    let earliest = stamps().map(|it| it.us).min();
    let base_us = earliest.filter(|_| is_date).unwrap_or(0);
    let own = Frame {
        dates: clock
            .filter(|_| is_date)
            .map_or(Vec::new(), |it| dates(log, messages, it, base_us)),
        resolution: step_ns.filter(|&ns| is_date && ns >= FINE_NS).unwrap_or(1),
        uncertainty_ns: step_ns,
        ..Frame::new(time_base, subject)
    };
    let mut last = stamps()
        .next()
        .map_or(0, |it| reading_of_us(it.us - base_us));
    let row = |(message, row): (&Message, i64)| {
        last = stamp_on(message, clock).map_or(last, |it| reading_of_us(it.us - base_us));
        (message.number, if clock.is_some() { last } else { row })
    };
    let mut rows: Vec<_> = messages.iter().zip(0..).map(row).collect();
    // Lines that share a coarse stamp are spread over its length.
    for same in rows.chunk_by_mut(|a, b| a.1 == b.1) {
        let step = (own.resolution / same.len() as u64) as i64;
        for (row, place) in same.iter_mut().zip(0..) {
            row.1 += place * step;
        }
    }
    Stretch {
        kind: Kind::KernelLog,
        part: &log.name,
        log: Some(log),
        own,
        clock: own_clock,
        base_us,
        rows,
        cycles: Vec::new(),
        scale: Scale::default(),
    }
}
