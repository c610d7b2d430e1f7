// SPDX-License-Identifier: MIT OR Apache-2.0

//! Follows a trace from one snapshot to the next, reading only what is new.

use std::ops::Range;

use crate::{
    abi::{Anchor, Header},
    read::{
        calibrate,
        trace::{
            clock::Time,
            unread::{unread, Place},
        },
    },
    Entries, Entry, Error, Options, Snapshot, Timeline, WordOrder,
};

/// Remembers how far the trace has been read.
///
/// ```
/// use stb::{encode::Recorder, follow::Follower, Options, WordOrder};
///
/// let mut machine = Recorder::new(100_000_000);
/// let mut follower = Follower::new(Options::default());
/// let mut poll = |file: Vec<u8>| follower.poll(|range| Ok::<_, stb::Error>(file[range].to_vec()));
///
/// poll(machine.load(1, 0).snapshot(WordOrder::CodeFirst, 64))?;
/// let news = poll(machine.post(0xAB).snapshot(WordOrder::CodeFirst, 64))?;
/// assert_eq!(news.timeline.codes[news.fresh.start], 0xAB);
/// # Ok::<(), stb::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Follower {
    options: Options,
    /// Where the last poll ended.
    place: Option<Place>,
    /// The newest entries, from an anchor on, so that those after them can be timed.
    tail: Vec<Entry>,
    /// How many entries have gone by, read or missed.
    count: u64,
    /// The newest anchor, and its time since the first poll's first.
    base: Option<(Anchor, u64)>,
}

/// What one poll found.
#[derive(Clone, Debug)]
pub struct News {
    /// The new entries, after a few that an earlier poll gave.
    pub timeline: Timeline,
    /// The new ones among them.
    pub fresh: Range<usize>,
    /// How many entries, read or missed, came before the timeline's first.
    pub earlier: u64,
    /// How many were overwritten since the last poll, unread.
    pub missed: u64,
    /// Whether the firmware began the ring anew. What that cost is unknown.
    pub restarted: bool,
    shift_ns: i128,
}

impl News {
    /// The time of an entry in [`Self::timeline`], on one scale for all polls.
    pub fn time(&self, index: usize) -> Time {
        let known = self.timeline.clock.time(index).known();
        let shifted = known.and_then(|ns| u64::try_from(i128::from(ns) + self.shift_ns).ok());
        shifted.map_or(Time::Unknown, Time::Known)
    }
}

impl Follower {
    /// A follower whose first poll gives the whole ring.
    pub fn new(options: Options) -> Self {
        Self {
            options,
            place: None,
            tail: Vec::new(),
            count: 0,
            base: None,
        }
    }

    /// Takes what is new from one snapshot, whose bytes `read` gives by their offsets.
    /// After an error, the next poll carries on from the last good one.
    pub fn poll<E: From<Error>>(
        &mut self,
        mut read: impl FnMut(Range<usize>) -> Result<Vec<u8>, E>,
    ) -> Result<News, E> {
        let header = Snapshot::header(&read(0..Header::LEN)?)?;
        let anchors = Snapshot::parse(&read(0..header.ring_offset())?)?.anchors;
        let unread = unread(self.place, header, read)?;
        let (ring, missed, restarted) = (&unread.bytes, unread.missed, unread.restarted);
        let snapshot = Snapshot {
            header,
            anchors,
            ring,
        };
        let order = self.word_order(&snapshot)?;

        if missed > 0 || restarted {
            self.tail.clear();
        }
        let known = self.tail.len();
        let earlier = (self.count - known as u64).saturating_add(missed);
        self.tail.extend(Entries::new(ring, order));
        let mut timeline = Timeline {
            header: Some(header),
            codes: self.tail.iter().map(|entry| entry.code).collect(),
            ticks: self.tail.iter().map(|entry| entry.ticks).collect(),
            ..Timeline::default()
        };
        calibrate(&mut timeline, snapshot.anchors, self.options.tick_hz);
        let news = News {
            fresh: known..self.tail.len(),
            shift_ns: self.shift_ns(&timeline).unwrap_or(0),
            timeline,
            earlier,
            missed,
            restarted,
        };
        self.remember(unread.place, &news);
        Ok(news)
    }

    /// The first poll that has entries decides the order, since later ones are likely to see fewer.
    fn word_order(&mut self, snapshot: &Snapshot) -> Result<WordOrder, Error> {
        let settled = &mut self.options.layout.word_order;
        let order = settled.map_or_else(|| snapshot.word_order(), Ok)?;
        if Entries::new(snapshot.ring, order).next().is_some() {
            *settled = Some(order);
        }
        Ok(order)
    }

    /// What to add to the timeline's times to carry on from the last poll's.
    fn shift_ns(&self, timeline: &Timeline) -> Option<i128> {
        let (base, base_ns) = self.base?;
        let pins = &timeline.clock.pins;
        let same = pins.iter().find(|pin| pin.kernel == base);
        let pin = same.or(pins.first())?;
        let since = i128::from(pin.kernel.boottime_ns) - i128::from(base.boottime_ns);
        let own = timeline.clock.time(pin.index).known()?;
        Some(i128::from(base_ns) + since - i128::from(own))
    }

    fn remember(&mut self, place: Place, news: &News) {
        let pins = &news.timeline.clock.pins;
        let newest = pins.last();
        let base = newest.and_then(|pin| Some((pin.kernel, news.time(pin.index).known()?)));
        self.base = base.or(self.base);
        self.place = Some(place);
        self.count = news.earlier.saturating_add(self.tail.len() as u64);
        // Two anchors are a close pair, which gives the rate.
        let pair = pins.iter().rev().take(2).map(|pin| pin.index).min();
        self.tail
            .drain(..pair.unwrap_or(self.tail.len().saturating_sub(1)));
    }
}
