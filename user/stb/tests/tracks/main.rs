// SPDX-License-Identifier: MIT OR Apache-2.0

//! The tracks of every kind of input.

mod any_input;
mod entries;
mod ftrace;
mod logs;
mod one_clock;
#[path = "../real/mod.rs"]
mod real;
mod sound;

use std::time::Duration;

use sound::Built;
use stb::tracks::{Event, Unit, Value};
use stb::{Capture, Options};

const LOG: &str = include_str!("../kernel/s2idle.log");
const TRACE: &str = include_str!("../kernel/s2idle.ftrace");
const HANG: &[u8] = include_bytes!("../../../../samples/rig-hang/snapshot");
const RECORDING: &[u8] = include_bytes!("../../../../samples/rig-record/recording.stb.tar.zst");

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn capture(parts: &[&[u8]]) -> Result<Capture, stb::Error> {
    let mut capture = Capture::default();
    for (number, part) in parts.iter().enumerate() {
        capture.add(&format!("part {number}"), part.to_vec())?;
    }
    Ok(capture)
}

fn build(parts: &[&[u8]]) -> Built {
    Built::new(capture(parts).unwrap(), &Options::default()).unwrap()
}

impl Built {
    /// The events of the track with this path.
    fn on(&self, path: &str) -> Vec<Event<'_>> {
        let mut tracks = self.tracks.tracks.iter();
        let track = tracks.find(|it| self.tracks.path(it) == path).expect(path);
        self.tracks.events(track).collect()
    }

    fn names(&self, path: &str) -> Vec<&str> {
        self.on(path).iter().map(|it| &*it.label().name).collect()
    }

    /// The first event there whose name starts so.
    fn find(&self, path: &str, name: &str) -> Event<'_> {
        let mut events = self.on(path).into_iter();
        events
            .find(|it| it.label().name.starts_with(name))
            .expect(name)
    }

    /// The unit and the clock of each section.
    fn axis(&self) -> Vec<(Unit, usize)> {
        let sections = self.tracks.axis.sections.iter();
        let mut axis: Vec<_> = sections.map(|it| (it.unit, it.clock)).collect();
        axis.dedup();
        axis
    }

    /// The nanoseconds from one event to another, if they share a clock.
    fn apart(&self, from: Event, to: Event) -> Option<i64> {
        let clock = |event: Event| Some(self.tracks.axis.section(event.start())?.clock);
        Some(to.time_ns()? - from.time_ns()?).filter(|_| clock(from) == clock(to))
    }
}

fn field(event: Event, key: &str) -> Option<String> {
    let found = event.fields().find(|field| field.0 == key);
    found.map(|(_, value)| match value {
        Value::Integer(number) => number.to_string(),
        Value::Text(text) => text.into(),
    })
}
