// SPDX-License-Identifier: MIT OR Apache-2.0

//! Finds the frame for a stretch of a log or an ftrace. It shares one only on evidence.

use super::builder::{Builder, FirstSeen};
use super::clock_map::{ClockMap, KnownTime, SHORTEST_SLEEP_NS};
use super::extent::Extent;
use super::frames::{reading_of_us, Break, FrameId};
use super::stretch::{CycleRows, Scale, Stretch};
use crate::model::{Cycle, JoinedBy, Measure, StampClock};
use crate::read::trace::clock::RTC_UNDER_NS;
use crate::tracks::TimeBase;
use crate::{Kind, Timeline};

/// A slow console holds a message up for no longer than this. So ftrace is on the log's clock if
/// the two agree this well, and is tied to it no better than this if they do not.
const HELD_UP_NS: u64 = 30_000_000;

impl<'a> Builder<'a> {
    /// Finds the stretch its frame, and notes its cycles. `anchored` is set if it is known to be
    /// from the anchored boot. `first_own` is the first frame that its part has made: if this
    /// stretch shares a frame, those before it are earlier boots.
    pub(super) fn find_frame(
        &mut self,
        stretch: &mut Stretch<'a>,
        anchored: Option<ClockMap>,
        first_own: &mut FrameId,
    ) {
        if let Some(shared) = self.share(stretch, anchored) {
            stretch.scale = shared;
            self.frames.move_left(*first_own);
            *first_own = self.frames.list.len();
        } else {
            stretch.scale.frame = self.frames.add(stretch.own.clone());
        }
        let reading = |line| Some(stretch.reading(stretch.row(line)?) + stretch.scale.shift);
        let sides = stretch.cycles.iter().flat_map(|it| &it.key_lines.sides);
        let hints = sides.filter_map(|&(line, side)| Some((reading(line)?, side)));
        stretch.scale.map.set_hints(hints.collect());
        for own in &stretch.cycles {
            self.add_extent(stretch, own);
        }
    }

    pub(super) fn mark_where_clocks_stood(&mut self) {
        for (&(frame, _), wakes) in &self.stood {
            let breaks = wakes.iter().map(|&at| (at, Break::Stood));
            self.frames.list[frame].breaks.extend(breaks);
        }
    }

    /// The scale onto another source's frame, if the evidence allows one.
    fn share(&self, stretch: &Stretch, anchored: Option<ClockMap>) -> Option<Scale> {
        let clock = stretch.clock?;
        let by_map = |frame, map| Scale {
            frame,
            map,
            ..Scale::default()
        };
        if let Some(map) = anchored {
            return Some(by_map(self.main, map));
        }
        let on_log_clock = |frame, shift, error_ns| {
            let known_times = (frame == self.main).then(|| self.anchored.on_log_clock());
            let map = ClockMap::new(known_times.unwrap_or_default());
            Some(Scale {
                frame,
                map,
                shift,
                error_ns,
            })
        };
        let is_ftrace = stretch.kind == Kind::Ftrace;
        let seen = |own: &CycleRows| self.seen.get(&own.cycle.id);
        let mut met = stretch.cycles.iter().filter_map(seen);
        let met = met.find(|it| it.clock == clock);
        if let Some(met) = met.filter(|_| is_ftrace) {
            let in_frame = |own: &'_ CycleRows| seen(own).filter(|it| it.frame == met.frame);
            let ties = stretch.cycles.iter().flat_map(|own| {
                let theirs = in_frame(own).map_or([None; 2], |seen| seen.ties);
                let pairs = own.key_lines.ties.into_iter().zip(theirs);
                pairs.filter_map(|(line, theirs)| {
                    Some((stretch.reading(stretch.row(line?)?), theirs?))
                })
            });
            let apart = ties.clone().map(|(ours, it)| ours.abs_diff(it.0)).max();
            let known = |(reading, (_, time))| KnownTime {
                reading,
                time,
                error_ns: HELD_UP_NS,
            };
            let by_ties = || ClockMap::new(ties.map(known).collect());
            match apart {
                Some(ns @ ..=HELD_UP_NS) => return on_log_clock(met.frame, 0, ns),
                Some(_) => return Some(by_map(met.frame, by_ties())),
                None => {}
            }
        }

        // ftrace does not say which clock it used.
        let error_ns = if is_ftrace { HELD_UP_NS } else { 0 };
        let cycles = || stretch.cycles.iter().map(|own| own.cycle);
        if clock == StampClock::Kernel
            && cycles().any(|it| agrees_with_anchors(it, &self.report.timeline))
        {
            return on_log_clock(self.main, 0, error_ns);
        }
        let by_clock = |cycle: &Cycle| {
            let mut sources = cycle.sources.iter();
            sources.any(|it| it.kind == stretch.kind && it.joined_by == Some(JoinedBy::Clock))
        };
        let met = met.filter(|_| cycles().any(by_clock))?;
        let apart = reading_of_us(stretch.base_us.abs_diff(met.base_us));
        let shift = if stretch.base_us < met.base_us {
            -apart
        } else {
            apart
        };
        on_log_clock(met.frame, shift, error_ns)
    }

    fn add_extent(&mut self, stretch: &Stretch, own: &CycleRows<'a>) {
        let (scale, reading) = (&stretch.scale, |row| stretch.reading(row));
        let extra = self.extra_on_row(stretch, *own.rows.start());
        let mut spot = |row: usize| stretch.spot(&mut self.frames, reading(row));
        // A logger stamps both sides of a sleep once it is over.
        let shows_sleep = stretch.own.time_base != TimeBase::LoggerStamps;
        let edge = |line: Option<u64>| stretch.row(line?).filter(|_| shows_sleep);
        let (first, last) = (*own.rows.start(), *own.rows.end());
        let extent = Extent {
            cycle: own.cycle,
            ends: [spot(first), spot(last)],
            // Lines out of order can put the two ends of a cycle into different stretches.
            has_ends: [
                own.account.timing.entered && stretch.rows[first].0 == own.account.first_line,
                own.account.timing.exited && stretch.rows[last].0 == own.account.last_line,
            ],
            down: edge(own.key_lines.down).map(&mut spot),
            up: edge(own.key_lines.up).map(&mut spot),
            kind: stretch.kind,
            extra,
        };
        self.extents.push(extent);

        let Some(clock) = stretch.clock else { return };
        let time = |row: usize| stretch.time(reading(row)).0;
        let tie = |line: Option<u64>| stretch.row(line?).map(|row| (reading(row), time(row)));
        self.seen.entry(own.cycle.id).or_insert(FirstSeen {
            frame: scale.frame,
            clock,
            base_us: stretch.base_us,
            ties: own.key_lines.ties.map(tie),
        });
        let [from, to] = around_sleep(stretch, own);
        let is_measured = clock.is_loggers_date() || scale.map.covers(reading(from), reading(to));
        if let Some(wakes) = stood(stretch, own).filter(|_| !is_measured) {
            // ftrace is added last, and is the most exact source.
            let key = (scale.frame, own.cycle.id);
            let times = wakes.into_iter().map(time);
            self.stood.insert(key, times.collect());
        }
    }
}

/// Whether the join found the cycle at the same time in the anchors and in the kernel's text.
fn agrees_with_anchors(cycle: &Cycle, timeline: &Timeline) -> bool {
    let mut sources = cycle.sources.iter().peekable();
    let is_passive = sources.next_if(|it| it.kind == Kind::Snapshot).is_some();
    (is_passive || cycle.last_index >= Some(timeline.dead_entries()))
        && sources.next().and_then(|it| it.joined_by) == Some(JoinedBy::Clock)
}

/// The first row after each stop of the stretch's clock, if that does not show the sleep.
fn stood(stretch: &Stretch, own: &CycleRows) -> Option<Vec<usize>> {
    let cycle = own.cycle;
    let [from, to] = around_sleep(stretch, own);
    let gap = |row: usize| stretch.rows[row].1 - stretch.rows[row - 1].1;
    let hides = |shown: i64, us: f64| us * 1e3 > shown as f64 + RTC_UNDER_NS;
    let is_brief = |row: usize| gap(row) < SHORTEST_SLEEP_NS + stretch.own.resolution as i64;
    let longest = (from + 1..=to).max_by_key(|&row| gap(row))?;
    let stated = [Measure::Asleep, Measure::HwSleep].map(|it| cycle.durations.us(it));
    let shown = stretch.rows[to].1 - stretch.rows[from].1;
    let has_slept =
        !own.key_lines.wakes.is_empty() || (cycle.outcome.came_back() && !cycle.is_dry_run);
    let is_hidden = stated.into_iter().flatten().any(|us| hides(shown, us));
    if !has_slept || !(is_brief(longest) || is_hidden) {
        return None;
    }
    let hidden_wake = |&(line, us): &(u64, Option<u64>)| {
        let row = stretch.row(line).filter(|&row| row > 0)?;
        (is_brief(row) || us.is_some_and(|us| hides(gap(row), us as f64))).then_some(row)
    };
    let rows: Vec<_> = own.key_lines.wakes.iter().filter_map(hidden_wake).collect();
    Some(if rows.is_empty() { vec![longest] } else { rows })
}

/// The last row on the way down and the first on the way up, or else the ends of `rows`.
fn around_sleep(stretch: &Stretch, own: &CycleRows) -> [usize; 2] {
    let [down, up] = own.key_lines.around_sleep.map(|line| stretch.row(line?));
    let up = up.unwrap_or(*own.rows.end());
    // An excerpt that starts on the way up holds no sleep.
    [down.unwrap_or(up), up]
}
