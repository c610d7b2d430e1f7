// SPDX-License-Identifier: MIT OR Apache-2.0

//! The clock that the trace's anchors and a recording's readings tie the kernel's clocks to.

use super::frames::{reading, Break, Frame};
use super::ruler::Knot;
use crate::clock::{Pin, RTC_UNDER_NS, SKEW_NS};
use crate::tracks::Ground;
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
    /// Its entry, if that has a time.
    entry: Option<usize>,
}

/// Time counts as the trace's entries count it or, if none has a time, from the first moment.
pub struct Anchored {
    moments: Vec<Moment>,
}

impl Anchored {
    pub fn new(timeline: &Timeline) -> Self {
        let anchor = |anchor: crate::abi::Anchor| {
            let middle = |ns: u64| reading(ns.saturating_add(u64::from(anchor.window_ns) / 2));
            Moment {
                time: 0,
                boottime: middle(anchor.boottime_ns),
                monotonic: middle(anchor.monotonic_ns),
                log: Some(middle(anchor.log_ns)),
                error_ns: anchor.window_ns.into(),
                entry: None,
            }
        };
        let pinned = |pin: &Pin| {
            Some(Moment {
                time: reading(timeline.clock.time(pin.index).known()?),
                entry: Some(pin.index),
                ..anchor(pin.kernel)
            })
        };
        let mut moments: Vec<_> = timeline.clock.pins.iter().filter_map(pinned).collect();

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
        let mut others: Vec<_> = others.collect();
        others.sort_by_key(|moment| moment.boottime);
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
        let lost = timeline
            .anchors
            .iter()
            .take_while(|&&it| it != first)
            .last()?;
        let knots = self.on_boottime();
        let at = knots.partition_point(|knot| knot.reading < reading(lost.boottime_ns));
        knots.get(at).map(|knot| knot.time)
    }

    pub fn on_boottime(&self) -> Vec<Knot> {
        self.knots(|moment| Some(moment.boottime))
    }

    pub fn on_log_clock(&self) -> Vec<Knot> {
        self.knots(|moment| moment.log)
    }

    fn knots(&self, clock: impl Fn(&Moment) -> Option<i64>) -> Vec<Knot> {
        let knot = |moment: &Moment| {
            Some(Knot {
                reading: clock(moment)?,
                time: moment.time,
                error_ns: moment.error_ns,
            })
        };
        self.moments.iter().filter_map(knot).collect()
    }

    /// The frame, with what each sleep adds to its uncertainty.
    pub fn frame(&self, timeline: &Timeline) -> Frame {
        let subject = match (&timeline.recording, &timeline.origin) {
            (None, Some(origin)) => &origin.part,
            _ => "the recording",
        };
        let slip = |pair: &[Moment]| {
            let (a, b) = (pair[0], pair[1]);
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
            (ns as f64 > SKEW_NS).then_some((a.time + (b.time - a.time) / 2, Break::Slip(ns)))
        };
        Frame {
            uncertainty_ns: self.moments.iter().map(|moment| moment.error_ns).max(),
            breaks: self.moments.windows(2).filter_map(slip).collect(),
            ..Frame::new(Ground::Anchors, subject)
        }
    }
}
