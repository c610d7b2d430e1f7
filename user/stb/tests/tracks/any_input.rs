// SPDX-License-Identifier: MIT OR Apache-2.0

//! Whatever decodes gives sound tracks: real captures, and damaged ones.

use rand::{rngs::SmallRng, seq::IndexedRandom, Rng, SeedableRng};
use stb::abi::{Anchor, ENTRY_LEN};
use stb::tracks::Category;
use stb::{Kind, Part};

use super::*;

fn count(built: &Built, category: Category) -> usize {
    let tracks = built
        .tracks
        .tracks
        .iter()
        .filter(|it| it.category == category);
    tracks.map(|track| track.label.len()).sum()
}

#[test]
fn real_captures_show_every_callback_and_all_evidence() {
    for folder in ["whole", "excerpts", "pmc", "postcodes"]
        .map(real::path)
        .into_iter()
        .flatten()
    {
        let paths = folder.read_dir().unwrap().map(|file| file.unwrap().path());
        for path in paths.filter(|it| it.extension().is_some_and(|it| it == "txt" || it == "log")) {
            println!("{}", path.display());
            let bytes = std::fs::read(&path).unwrap();
            // A few lines without stamps are a log only on the caller's word.
            let capture = capture(&[&bytes]).unwrap_or_else(|_| {
                let mut capture = Capture::default();
                capture.add_as("log", Kind::KernelLog, bytes.clone());
                capture
            });
            let built = Built::new(capture, &Options::default()).unwrap();
            let callbacks: usize = built
                .report
                .cycles
                .iter()
                .map(|cycle| cycle.devices.len())
                .sum();
            assert_eq!(count(&built, Category::Device), callbacks);
            if count(&built, Category::Log) > 0 {
                let places = built.tracks.findings.iter();
                assert!(places.flat_map(|it| &it.evidence).all(Option::is_some));
            }
        }
    }
}

fn damage(part: &mut Part, random: &mut SmallRng) {
    if !part.kind.is_text(&part.bytes) {
        let mut bytes = part.bytes.to_vec();
        for _ in 0..random.random_range(0..6) {
            let at = random.random_range(0..bytes.len());
            bytes[at] = *[0, 0xFF, 0x7F, random.random()].choose(random).unwrap();
        }
        part.bytes = bytes.into();
        return;
    }
    let text = String::from_utf8_lossy(&part.bytes).into_owned();
    let mut lines: Vec<_> = text.lines().map(String::from).collect();
    for _ in 0..random.random_range(0..6) {
        let [at, other] = [(); 2].map(|()| random.random_range(0..lines.len()));
        let digits = ["0", "9", "999999999", "99999999999999"]
            .choose(random)
            .unwrap();
        match random.random_range(0..5) {
            0 => lines.swap(at, other),
            1 => lines[at] = lines[other].clone(),
            2 => drop(lines.drain(at.min(other)..at.max(other))),
            3 => lines[at] = lines[at].replacen(&random.random_range(0..10).to_string(), digits, 1),
            _ => lines.insert(at, "[    0.000000] Linux version 7.3.8".into()),
        }
    }
    part.bytes = (lines.join("\n") + "\n").into();
}

#[test]
fn damaged_captures_give_sound_tracks() {
    let mut recording = capture(&[RECORDING]).unwrap();
    // Most of its events are callbacks, which cost time and add nothing here.
    for part in (recording.parts.iter_mut()).filter(|part| part.kind == Kind::Ftrace) {
        let text = String::from_utf8_lossy(&part.bytes).into_owned();
        let lines = text
            .split_inclusive('\n')
            .filter(|line| !line.contains("device_pm"));
        part.bytes = lines.collect::<String>().into();
    }
    let whole = [
        capture(&[HANG]).unwrap(),
        capture(&[LOG.repeat(2).as_bytes(), TRACE.as_bytes(), LOG.as_bytes()]).unwrap(),
        recording,
    ];
    let mut built = 0;
    for seed in 0..240 {
        println!("seed {seed}");
        let mut random = SmallRng::seed_from_u64(seed);
        let mut capture = whole[seed as usize % whole.len()].clone();
        (capture.parts.iter_mut()).for_each(|part| damage(part, &mut random));
        built += usize::from(Built::new(capture, &Options::default()).is_ok());
    }
    assert!(built > 160, "only {built} decoded");
}

#[test]
fn a_lost_anchor_with_a_wild_time_moves_no_entry_past_a_later_one() {
    let snapshot = stb::Snapshot::parse(HANG).unwrap();
    let ring = snapshot.header.ring_offset();
    for (place, lost) in snapshot.anchors.iter().enumerate().take(20) {
        let mut bytes = HANG.to_vec();
        let code = lost.code.to_le_bytes();
        let slot = (snapshot.ring.chunks(ENTRY_LEN)).position(|it| it.starts_with(&code));
        bytes[ring..][..(slot.unwrap() + 1) * ENTRY_LEN].fill(0);
        let wild = Anchor {
            monotonic_ns: lost.monotonic_ns + (1 << 40),
            boottime_ns: lost.boottime_ns + (1 << 40),
            ..*lost
        };
        let at = ring - (snapshot.anchors.len() - place) * Anchor::LEN;
        bytes[at..][..Anchor::LEN].copy_from_slice(&wild.to_bytes());
        build(&[&bytes]);
    }
}

/// The sections of a dump with these stamps, at one tick a second.
fn sections_at_1_hz(stamps: impl Iterator<Item = u32>) -> usize {
    let words = stamps.flat_map(|stamp| [0x5A00_0001, stamp]);
    let dump: Vec<_> = words.flat_map(u32::to_le_bytes).collect();
    let mut options = Options {
        tick_hz: Some(1.0),
        ..Options::default()
    };
    options.layout.word_order = Some(stb::WordOrder::CodeFirst);
    let built = Built::new(capture(&[&dump]).unwrap(), &options).unwrap();
    built.tracks.axis.sections.len()
}

#[test]
fn a_wild_rate_leaves_room_on_the_axis() {
    // Each run of stamps would last for 40 years.
    let stamps = (0..400).map(|count| 1 + count % 20 * (1 << 26));
    assert!(sections_at_1_hz(stamps) > 1);
}

#[test]
fn ticks_are_drawn_narrower_when_the_axis_is_full() {
    // Even at 10 kHz, each run of six stamps would take days: 319 years in all.
    let stamps = (0..300_000).map(|count| 1 + count % 6 * (3 << 27));
    assert_eq!(sections_at_1_hz(stamps), 50_000);
}

#[test]
fn a_tag_with_a_stray_stamp_has_no_time() {
    let mut machine = stb::encode::Recorder::new(25_000_000);
    for code in 0..20 {
        machine.wait(ms(3)).post(0xBA00_0000 | code);
    }
    machine.load(1, 0).wait(ms(5)).post(0x5A00_0001);
    machine.entries[20].ticks = 3_333_333_333;
    let built = build(&[&machine.snapshot(stb::WordOrder::CodeFirst, 64)]);
    assert_eq!(built.report.timeline.clock.time(20).known(), None);
    assert!(built.report.timeline.clock.time(21).known().is_some());
}

#[test]
fn an_empty_capture_is_a_machine_alone() {
    let built = build(&[]);
    assert_eq!(
        (built.tracks.tracks.len(), built.tracks.axis.extent()),
        (1, 0..0)
    );
}
