// SPDX-License-Identifier: MIT OR Apache-2.0

//! Builds tracks, and checks all that their users rely on. The fuzz target runs this too.

use std::{collections::HashSet, sync::LazyLock};

use stb::tracks::{Category, Shape, Sources, Track, Tracks, Unit};
use stb::{Capture, Knowledge, Options, Report};

static KNOWLEDGE: LazyLock<Knowledge> = LazyLock::new(Knowledge::default);

pub struct Built {
    pub report: Report,
    pub tracks: Tracks,
}

impl Built {
    pub fn new(capture: Capture, options: &Options) -> Result<Self, stb::Error> {
        let options = Options {
            every_line: true,
            ..*options
        };
        let mut built = Self {
            report: stb::analyse(stb::read(capture, &KNOWLEDGE, &options)?, &KNOWLEDGE),
            tracks: Tracks::default(),
        };
        built.tracks = Tracks::build(built.sources());
        built.check_axis();
        built
            .tracks
            .tracks
            .iter()
            .for_each(|it| built.check_track(it));
        built.check_entries();
        built.check_places();
        stb::perfetto::write(std::io::sink(), &built.tracks, &built.report.timeline).unwrap();
        Ok(built)
    }

    pub fn sources(&self) -> Sources<'_> {
        Sources {
            report: &self.report,
            names: &KNOWLEDGE.names,
        }
    }

    fn check_axis(&self) {
        let sections = &self.tracks.axis.sections;
        assert!(sections
            .iter()
            .all(|it| it.start < it.end && it.end <= i64::MAX as u64));
        assert!(sections.windows(2).all(|pair| pair[0].end <= pair[1].start));
        assert!(self
            .tracks
            .asleep
            .windows(2)
            .all(|it| it[0].end <= it[1].start));
    }

    fn check_track(&self, track: &Track) {
        let tracks = &self.tracks;
        assert!(track.parent < Some(track.id) && track.start.is_sorted());
        let len = track.start.len();
        let lengths = [&track.label, &track.lane].map(Vec::len);
        let expected = match track.shape {
            Shape::Group => [0; 4],
            Shape::Instants => [len, 0, 0, 0],
            Shape::Spans => [len, len, len, 0],
            Shape::Counter => [0, 0, 0, len],
        };
        assert_eq!(
            [lengths[0], lengths[1], track.end.len(), track.value.len()],
            expected
        );

        let mut free = vec![0; len];
        for event in tracks.events(track) {
            assert_eq!(tracks.event(event.id()).map(|it| it.row), Some(event.row));
            let (name, details) = (&*event.label().name, event.details(self.sources()));
            let section = tracks.axis.section(event.start());
            assert!(
                section.is_some() || name == "gap of unknown length",
                "{name}: {details:?}"
            );
            let is_timed = section.is_some_and(|it| it.unit == Unit::Time);
            assert!(is_timed || event.time_ns().is_none());
            if let Some(end) = event.end() {
                let free = &mut free[track.lane[event.row] as usize];
                assert!(*free <= event.start() && event.start() <= end);
                *free = end;
            }
            let fold = tracks.asleep.partition_point(|it| it.end <= event.start());
            let is_folded = (tracks.asleep.get(fold)).is_some_and(|it| it.start < event.start());
            assert!(!is_folded || track.name == "Axis", "{name}: {details:?}");
        }
    }

    /// Each entry is there once, in order, with the time that the clock gives it.
    fn check_entries(&self) {
        let events = (self.tracks.tracks.iter()).flat_map(|track| self.tracks.events(track));
        let mut entries: Vec<_> = events.filter_map(|it| Some((it.entry()?, it))).collect();
        entries.sort_by_key(|&(index, _)| index);
        assert!(entries
            .iter()
            .map(|it| it.0)
            .eq(0..self.report.timeline.codes.len()));
        assert!(entries.is_sorted_by_key(|(_, event)| event.start()));
        for (index, event) in entries {
            let time = self.report.timeline.clock.time(index).known();
            assert_eq!(
                event.time_ns(),
                time.map(|ns| ns.min(1 << 60) as i64),
                "{index}"
            );
        }
    }

    fn check_places(&self) {
        let tracks = &self.tracks;
        let main = tracks.cycles.iter().filter(|place| place.is_main);
        let mut ids: Vec<_> = main.map(|place| place.id).collect();
        ids.sort_unstable();
        assert!(ids.into_iter().eq(1..=self.report.cycles.len()));
        for place in &tracks.cycles {
            let span = tracks.event(place.event).unwrap();
            assert_eq!((span.start(), span.cycle()), (place.start, Some(place.id)));
        }
        assert_eq!(tracks.findings.len(), self.report.findings.len());
        let own = tracks
            .tracks
            .iter()
            .filter(|it| it.category == Category::Finding);
        let instants = own.flat_map(|track| tracks.events(track));
        let shown: HashSet<_> = instants.map(|it| (it.start(), &*it.label().name)).collect();
        for (place, finding) in tracks.findings.iter().zip(&self.report.findings) {
            assert!(shown.contains(&(place.at, &*finding.message)));
        }
    }
}
