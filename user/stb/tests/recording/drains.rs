// SPDX-License-Identifier: MIT OR Apache-2.0

//! A trace that outlives its ring.

use proptest::{prelude::*, test_runner::RngSeed};
use stb::{
    abi::{DriverCode, Header, Moment},
    cycles::Outcome::{Incomplete, Resumed},
    encode::{InSleep, Recorder},
    recording::{
        drains::{self, Drainer},
        Cause, Loss,
    },
    Error, WordOrder,
};

use super::*;

const SLOTS: usize = 64;

struct Rig {
    machine: Recorder,
    drainer: Drainer,
    order: WordOrder,
    file: Vec<u8>,
    /// The machine's first entry that belongs to the recording.
    first: usize,
    /// How often the driver says that it has started again.
    restarts: u32,
}

impl Rig {
    fn start(order: WordOrder) -> Self {
        let mut machine = Recorder::new(100_000_000);
        machine.load(1, 65_500).wait(ms(50)).post(0x3C00_FFFF);
        let mut rig = Self {
            first: machine.entries.len(),
            machine,
            restarts: 0,
            drainer: Drainer::default(),
            order,
            file: drains::start(),
        };
        rig.drain();
        rig
    }

    fn drain_from(&mut self, slots: usize) {
        let mut snapshot = self.machine.snapshot(self.order, slots);
        let mut header = stb::Snapshot::header(&snapshot).unwrap();
        header.restarts = self.restarts;
        snapshot[..Header::LEN].copy_from_slice(&header.to_bytes());
        let read = |range: std::ops::Range<usize>| Ok::<_, Error>(snapshot[range].to_vec());
        let drain = self.drainer.drain(read).unwrap();
        assert_eq!(drain.wrap.map(|it| it.as_secs()), (slots > 0).then_some(42));
        self.file.extend(drain.frame);
    }

    fn drain(&mut self) {
        self.drain_from(SLOTS);
    }

    fn post(&mut self, count: u32) -> &mut Self {
        for code in 0..count {
            self.machine.wait(ms(3)).post(0x3C00_0000 + code);
        }
        self
    }

    fn sleep(&mut self) -> &mut Self {
        let machine = self.machine.anchor(Moment::SuspendBegin).wait(ms(300));
        machine.prepare().wait(ms(4)).check().sleep(ms(90_000));
        machine.restore().wait(ms(200)).anchor(Moment::SuspendEnd);
        self
    }

    fn written(&self) -> Vec<u32> {
        let entries = self.machine.entries[self.first..].iter();
        entries.map(|entry| entry.code).collect()
    }

    fn decode(&self) -> Timeline {
        decode(&[&self.file]).unwrap()
    }
}

fn losses(timeline: &Timeline) -> &[Loss] {
    &timeline.recording.as_ref().unwrap().losses
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_entry_is_kept_or_counted_in_its_place(
        bursts in prop::collection::vec(0..150u32, 1..12),
        order in prop::sample::select(&[WordOrder::CodeFirst, WordOrder::TimeFirst]),
    ) {
        let mut rig = Rig::start(order);
        bursts.iter().for_each(|&count| rig.post(count).drain());
        let timeline = rig.decode();
        let (mut losses, mut place) = (losses(&timeline).iter().peekable(), rig.first);
        let origin = rig.machine.truth_ns[rig.first];
        for (index, &code) in timeline.codes.iter().enumerate() {
            if let Some(loss) = losses.next_if(|loss| loss.index == index) {
                place += loss.entries.unwrap() as usize;
            }
            prop_assert_eq!(code, rig.machine.entries[place].code);
            let time = timeline.clock.time(index).known().unwrap();
            prop_assert!(time.abs_diff(rig.machine.truth_ns[place] - origin) < 10_000);
            place += 1;
        }
        prop_assert_eq!(place, rig.machine.entries.len());
    }
}

#[test]
fn a_sleep_whose_end_was_overwritten_is_no_hang() {
    let mut rig = Rig::start(WordOrder::CodeFirst);
    (0..3).for_each(|_| rig.sleep().drain());
    rig.machine.anchor(Moment::SuspendBegin);
    rig.drain();
    let machine = rig.machine.prepare().wait(ms(4)).check().sleep(ms(90_000));
    machine.restore().wait(ms(200)).anchor(Moment::SuspendEnd);
    rig.post(2 * SLOTS as u32).sleep().drain();

    let cycles = stb::cycles::find(&rig.decode());
    let outcomes: Vec<_> = cycles.iter().map(|cycle| cycle.outcome).collect();
    assert_eq!(outcomes, [Resumed, Resumed, Resumed, Incomplete, Resumed]);
    assert!(cycles.iter().all(|cycle| cycle.divergence.is_none()));
}

#[test]
fn each_side_of_each_sleep_has_its_times() {
    for in_sleep in [InSleep::Runs, InSleep::Stops, InSleep::Restarts] {
        let mut rig = Rig::start(WordOrder::TimeFirst);
        rig.machine.in_sleep = in_sleep;
        for _ in 0..5 {
            rig.post(20).sleep().post(20).drain();
        }
        let timeline = rig.decode();
        assert_eq!(timeline.codes, rig.written());
        assert_eq!(stb::cycles::find(&timeline).len(), 5);
        let times = (0..timeline.codes.len()).map(|index| timeline.clock.time(index).known());
        assert_eq!(
            times.flatten().count(),
            timeline.codes.len(),
            "{in_sleep:?}"
        );
    }
}

#[test]
fn a_drain_amid_a_suspend_is_no_sleep_and_hides_none() {
    let mut rig = Rig::start(WordOrder::CodeFirst);
    rig.machine.anchor(Moment::SuspendBegin);
    rig.drain();
    rig.machine.prepare().check().sleep(ms(9000)).restore();
    rig.drain();
    rig.machine.anchor(Moment::SuspendEnd);
    rig.drain();
    assert_eq!(rig.decode().clock.sleeps.len(), 1);

    // S3 has no codes of its own, so any gap between its ends may be the sleep.
    rig.machine.anchor(Moment::SuspendBegin);
    rig.drain();
    rig.machine.sleep(ms(9000));
    let after = rig.written().len();
    rig.drain();
    rig.machine.anchor(Moment::SuspendEnd);
    rig.drain();
    assert!(rig.decode().clock.may_sleep(after - 1, after));
}

#[test]
fn anchors_are_still_matched_after_their_numbers_come_round() {
    // A day's frames are written directly: that many whole snapshots would take minutes.
    let mut rig = Rig::start(WordOrder::CodeFirst);
    let mut header = stb::Snapshot::header(&rig.file[28..]).unwrap();
    (header.anchor_count, header.pushed) = (1, 8);
    for count in 0..70_000u64 {
        let (moment, number) = (Moment::Snapshot, count as u16);
        let ns = (count + 1) * 900_000_000;
        let anchor = stb::abi::Anchor {
            code: DriverCode::Anchor { moment, number }.encode(),
            window_ns: 4000,
            monotonic_ns: ns,
            boottime_ns: ns,
            log_ns: ns,
        };
        let entry = [anchor.code, (ns / 10) as u32]
            .map(u32::to_le_bytes)
            .concat();
        let rest = [&header.to_bytes()[..], &anchor.to_bytes(), &entry].concat();
        let len = (rest.len() as u32).to_le_bytes();
        rig.file.extend([&[0; 12][..], &len, &rest].concat());
    }
    let timeline = rig.decode();
    assert_eq!(timeline.clock.pins.len(), 70_002);
    let taken = timeline.between(3, timeline.codes.len() - 1).us.unwrap();
    assert!((taken - 69_999.0 * 900e3).abs() < 10.0, "{taken}");
}

#[test]
fn a_reload_or_a_spell_as_passive_repeats_nothing() {
    let mut rig = Rig::start(WordOrder::CodeFirst);
    rig.post(5).drain();
    rig.machine.wait(ms(100)).load(2, 7);
    rig.post(5).drain_from(0);
    assert!(rig.decode().warnings[0].contains("the last entries are missing"));
    rig.post(5).drain();
    let timeline = rig.decode();
    assert_eq!(
        (&timeline.codes, losses(&timeline)),
        (&rig.written(), &[][..])
    );
    assert!(timeline.clock.time(3).known().is_some());
    assert!(timeline
        .clock
        .time(timeline.codes.len() - 4)
        .known()
        .is_some());
}

#[test]
fn a_driver_that_starts_again_repeats_nothing_unless_the_firmware_did() {
    let mut rig = Rig::start(WordOrder::CodeFirst);
    for _ in 0..3 {
        rig.restarts += 1;
        rig.post(5).drain();
    }
    let timeline = rig.decode();
    assert_eq!(
        (&timeline.codes, losses(&timeline)),
        (&rig.written(), &[][..])
    );

    // It has passed its old count by the next drain.
    let (before, count) = (rig.written(), rig.machine.entries.len() as u32);
    rig.machine.entries.clear();
    (rig.restarts, rig.first) = (4, 0);
    rig.post(count + 1).drain();
    let timeline = rig.decode();
    assert_eq!(timeline.codes, [before, rig.written()].concat());
    assert_eq!(losses(&timeline)[0].cause, Cause::Restarted);
}

#[test]
fn a_loss_is_told_and_a_cut_file_gives_its_whole_drains() {
    let mut rig = Rig::start(WordOrder::CodeFirst);
    rig.post(100).drain();
    let (whole, timeline) = (rig.file.len(), rig.decode());
    let loss = Loss {
        index: 3,
        entries: Some(103 - SLOTS as u64),
        cause: Cause::Overwritten,
    };
    assert_eq!(losses(&timeline), [loss]);
    assert!(timeline.warnings[0].contains("before entry 3, 39 entries lost"));

    rig.post(9).drain();
    for len in whole + 1..rig.file.len() {
        let cut = decode(&[&rig.file[..len]]).unwrap();
        assert_eq!(cut.codes, timeline.codes);
        assert!(cut.warnings[1].contains("cut or damaged"));
    }
    rig.file[8] = 2;
    let error = decode(&[&rig.file]).unwrap_err().to_string();
    assert!(error.contains("format version 2"), "{error}");
}
