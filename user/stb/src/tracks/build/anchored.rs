// SPDX-License-Identifier: MIT OR Apache-2.0

//! The clock that the trace's anchors and a recording's readings tie the kernel's clocks to.

use itertools::Itertools;

use super::clock_map::{ClockMap, KnownTime};
use super::frames::{reading, Break, Frame, FARTHEST};
use crate::abi::Anchor;
use crate::read::trace::clock::{Pin, RTC_UNDER_NS, SKEW_NS};
use crate::tracks::TimeBase;
use crate::Timeline;

/// User space reads the kernel's clocks one after the other, and may be held up between them.
const USER_WINDOW_NS: u64 = 1_000_000;

/// One moment on every clock.
#[derive(Clone, Copy)]
struct Moment {
    time: i64,
    boottime: i64,
    monotonic: i64,
    log: Option<i64>,
    error_ns: u64,
    /// Its entry, if that has a time. It was written up to `error_ns` later.
    entry: Option<usize>,
}

/// Time counts as the trace's entries count it or, if none has a time, from the first moment.
pub struct Anchored {
    moments: Vec<Moment>,
}

impl Anchored {
    pub fn new(timeline: &Timeline) -> Self {
        let anchor = |anchor: Anchor| Moment {
            time: 0,
            boottime: reading(anchor.boottime_ns),
            monotonic: reading(anchor.monotonic_ns),
            log: Some(reading(anchor.log_ns)),
            error_ns: anchor.window_ns.into(),
            entry: None,
        };
        let pinned = |(pin, ns): (Pin, f64)| Moment {
            time: (ns.round() as i64).clamp(-FARTHEST, FARTHEST),
            entry: Some(pin.index),
            ..anchor(pin.kernel)
        };
        let mut moments: Vec<_> = timeline.clock.noted_ns().map(pinned).collect();

        let recorded = timeline.recording.iter().flat_map(|it| &it.clocks);
        let recorded = recorded.map(|clocks| Moment {
            time: 0,
            boottime: reading(clocks.boottime_ns),
            monotonic: reading(clocks.monotonic_ns),
            log: clocks.log_ns.map(reading),
            error_ns: USER_WINDOW_NS,
            entry: None,
        });
        let others = timeline.anchors.iter().copied().map(anchor).chain(recorded);
        let others = others.sorted_by_key(|it| it.boottime).collect_vec();
        // Beyond the pins, boottime counts on from the nearest.
        let ends = moments.first().copied().zip(moments.last().copied());
        let timed = |from: Moment| {
            move |&moment: &Moment| Moment {
                time: from.time + (moment.boottime - from.boottime),
                ..moment
            }
        };
        if let Some((first, last)) = ends {
            let earlier = others.iter().filter(|it| it.boottime < first.boottime);
            moments.splice(..0, earlier.map(timed(first)));
            let later = others.iter().filter(|it| it.boottime > last.boottime);
            moments.extend(later.map(timed(last)));
        } else if let Some(&first) = others.first() {
            moments.extend(others.iter().map(timed(first)));
        }
        Self { moments }
    }

    /// Whether any entry has its time from an anchor.
    pub fn times_entries(&self) -> bool {
        self.moments.iter().any(|moment| moment.entry.is_some())
    }

    /// The time of the last anchor that the ring has lost, which is before all that it has kept.
    pub fn before_entries(&self, timeline: &Timeline) -> Option<i64> {
        let first = timeline.clock.pins.first()?.kernel;
        let earlier = timeline.anchors.iter().take_while(|&&it| it != first);
        let lost = earlier.last()?;
        let is_it = |moment: &&Moment| moment.boottime == reading(lost.boottime_ns);
        self.moments.iter().find(is_it).map(|moment| moment.time)
    }

    /// While the machine is awake, boottime and the monotonic clock differ by a constant.
    pub fn on_boottime(&self) -> ClockMap {
        let known = |moment: &Moment| KnownTime {
            reading: moment.boottime,
            time: moment.time,
            error_ns: 0,
        };
        ClockMap::new(self.moments.iter().map(known).collect())
    }

    pub fn on_log_clock(&self) -> Vec<KnownTime> {
        let known = |moment: &Moment| {
            Some(KnownTime {
                reading: moment.log?,
                time: moment.time,
                error_ns: moment.error_ns,
            })
        };
        self.moments.iter().filter_map(known).collect()
    }

    /// The frame, with what each sleep adds to its uncertainty.
    pub fn frame(&self, timeline: &Timeline) -> Frame {
        let subject = match (&timeline.recording, &timeline.origin) {
            (None, Some(origin)) => &origin.part,
            _ => "the recording",
        };
        let slip = |(a, b): (&Moment, &Moment)| {
            let ns = match a.entry.zip(b.entry) {
                Some((from, to)) if timeline.clock.may_sleep(from, to) => {
                    let all = timeline.between(from, to).uncertainty_us? * 1e3;
                    (all as u64).saturating_sub(a.error_ns + b.error_ns)
                }
                _ => {
                    let stood = (b.boottime - a.boottime) - (b.monotonic - a.monotonic);
                    (stood as f64 > SKEW_NS).then_some(RTC_UNDER_NS as u64)?
                }
            };
            Some((a.time + (b.time - a.time) / 2, Break::Slip(ns)))
        };
        let pairs = self.moments.iter().tuple_windows();
        let errors = self.moments.iter().map(|it| (it.time, it.error_ns));
        Frame {
            errors: errors.collect(),
            breaks: pairs.filter_map(slip).collect(),
            ..Frame::new(TimeBase::Anchors, subject)
        }
    }
}
