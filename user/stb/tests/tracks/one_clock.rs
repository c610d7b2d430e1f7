// SPDX-License-Identifier: MIT OR Apache-2.0

//! Sources share a clock where something shows that they do, and nowhere else.

use stb::abi::{Anchor, DriverCode, Moment};
use stb::encode::{InSleep, Recorder};
use stb::recording::journal::Note;
use stb::recording::{traced, Mark};
use stb::{Kind, Snapshot, WordOrder::CodeFirst};
use Unit::{Ticks, Time};

use super::*;

/// A machine whose kernel writes its log and ftrace beside the firmware's trace.
struct Machine {
    recorder: Recorder,
    log: String,
    ftrace: String,
    journal: Vec<u8>,
}

impl Machine {
    fn new(in_sleep: InSleep, monotonic_runs: bool) -> Self {
        let mut recorder = Recorder::new(1_000_000);
        (recorder.in_sleep, recorder.monotonic_runs) = (in_sleep, monotonic_runs);
        recorder.wait(ms(8000)).load(1, 0);
        Self {
            recorder,
            log: String::new(),
            ftrace: traced::HEADER.into(),
            journal: Note::StbreadRecording(1).to_line(),
        }
    }

    /// The kernel's clocks, as an anchor would note them now.
    fn clocks(&self) -> Anchor {
        let bytes = self.recorder.clone().snapshot(CodeFirst, 0);
        *Snapshot::parse(&bytes)
            .unwrap()
            .anchors
            .iter()
            .nth_back(1)
            .unwrap()
    }

    fn say(&mut self, message: &str) -> &mut Recorder {
        self.log += &format!("[{:.6}] {message}\n", self.clocks().log_ns as f64 / 1e9);
        &mut self.recorder
    }

    fn mark(&mut self, number: u32, label: &str) {
        let boottime_ns = self.clocks().boottime_ns;
        self.recorder.post(DriverCode::Marker(number).encode());
        let (at, text) = (boottime_ns as f64 / 1e9, traced::marker_text(number, label));
        self.ftrace += &format!("sh-1 (1) [000] ..... {at:.6}: tracing_mark_write: {text}");
        self.journal.extend(
            Note::Mark(Mark {
                number,
                label: label.into(),
                pid: 1,
                boottime_ns,
                window_ns: 0,
                entry: None,
            })
            .to_line(),
        );
    }

    fn sleep(&mut self) {
        self.recorder.wait(ms(400));
        self.say("PM: suspend entry (s2idle)").wait(ms(1));
        self.recorder
            .anchor(Moment::SuspendBegin)
            .wait(ms(300))
            .prepare();
        self.say("PM: suspend-to-idle").wait(ms(1)).check();
        self.recorder
            .wait(ms(20))
            .post(0x7100_0001)
            .sleep(ms(100_700));
        self.say("PM: resume from suspend-to-idle")
            .wait(ms(3))
            .restore();
        self.recorder
            .wait(ms(500))
            .anchor(Moment::SuspendEnd)
            .wait(ms(1));
        self.say("PM: suspend exit").wait(ms(200));
    }

    fn snapshot(&mut self) -> Vec<u8> {
        self.recorder.snapshot(CodeFirst, 256)
    }
}

fn every_machine() -> impl Iterator<Item = Machine> {
    let behaviours = [InSleep::Runs, InSleep::Stops, InSleep::Restarts].into_iter();
    behaviours.flat_map(|it| [false, true].map(|runs| Machine::new(it, runs)))
}

fn assert_apart(built: &Built, from: Event, to: Event, ns: i64) {
    let error = from.uncertainty_ns().unwrap() + to.uncertainty_ns().unwrap();
    let apart = built.apart(from, to).unwrap();
    assert!(apart.abs_diff(ns) <= error, "{apart} is not {ns} ± {error}");
    assert!(apart.abs_diff(ns) < 1_000_000, "{apart} is far from {ns}");
}

#[test]
fn a_log_is_anchored_on_each_side_of_each_sleep() {
    for mut machine in every_machine() {
        machine.sleep();
        machine.sleep();
        let built = build(&[&machine.snapshot(), machine.log.as_bytes()]);
        let (lines, codes) = (built.on("Kernel log"), built.on("Firmware/linux"));
        for (lines, codes) in lines.chunks(4).zip(codes.chunks(3)) {
            assert_apart(&built, lines[1], codes[1], 1_004_000);
            assert_apart(&built, lines[2], codes[2], 3_004_000);
            assert!(built.apart(lines[1], lines[2]) > Some(97_000_000_000));
        }
        assert_eq!(built.tracks.cycles.len(), 2);
        let cycle = built.on("Sleep cycles")[1];
        assert_eq!(
            (cycle.start(), cycle.end()),
            (lines[4].start(), Some(lines[7].start()))
        );
    }
}

#[test]
fn a_mark_has_one_time_in_both_traces_before_and_after_a_sleep() {
    for mut machine in every_machine() {
        machine.mark(1, "before");
        machine.sleep();
        machine.mark(2, "after");
        let built = build(&[
            &machine.snapshot(),
            machine.ftrace.as_bytes(),
            &machine.journal,
        ]);
        let (ours, theirs) = (
            built.on("Markers/firmware trace"),
            built.on("Markers/ftrace"),
        );
        assert_eq!(built.names("Markers/firmware trace"), ["before", "after"]);
        assert_eq!(built.names("Markers/ftrace"), ["before", "after"]);
        (0..2).for_each(|at| assert_apart(&built, ours[at], theirs[at], 0));
    }
}

#[test]
fn a_log_of_no_sleep_is_anchored_only_by_the_boot_tag() {
    for names_tag in [true, false] {
        let mut machine = Machine::new(InSleep::Stops, false);
        let tag = machine.recorder.tag().unwrap() + u128::from(!names_tag);
        machine.say(&format!(
            "amd_stb amd_stb: Phoenix, s2d mode: fine; boot tag {tag:032x}"
        ));
        machine.recorder.wait(ms(70)).post(0x7100_0001);
        let built = build(&[&machine.snapshot(), machine.log.as_bytes()]);
        let (line, code) = (
            built.on("Kernel log")[0],
            built.on("Firmware/0x71xxxxxx")[0],
        );
        assert_eq!(
            built.apart(line, code).map(|ns| (ns + 500_000) / 1_000_000),
            names_tag.then_some(70)
        );
    }
}

#[test]
fn sources_that_are_joined_by_order_alone_lie_side_by_side() {
    let mut machine = Machine::new(InSleep::Stops, true);
    machine.sleep();
    let built = build(&[&machine.recorder.dump(CodeFirst), machine.log.as_bytes()]);
    assert_eq!(built.axis(), [(Ticks, 1), (Time, 2)]);
    let places: Vec<_> = built
        .tracks
        .cycles
        .iter()
        .map(|it| (it.id, it.is_main))
        .collect();
    assert_eq!(places, [(1, true), (1, false)]);
}

#[test]
fn earlier_boots_of_a_log_come_before_the_anchored_one() {
    let mut machine = Machine::new(InSleep::Runs, true);
    machine.sleep();
    let log = format!("{LOG}[    0.000000] Linux version 7.3.8\n{}", machine.log);
    let built = build(&[&machine.snapshot(), log.as_bytes()]);
    assert_eq!(built.axis(), [(Time, 1), (Time, 2)]);
    let ids: Vec<_> = built.tracks.cycles.iter().map(|place| place.id).collect();
    assert_eq!(ids, [2, 1]);
    assert_eq!(
        built.find("Kernel log", "Linux version").time_ns(),
        Some(-8_000_001_000)
    );
}

#[test]
fn ftrace_is_tied_to_its_log_even_on_another_clock_and_is_believed_first() {
    let elsewhere = TRACE.replace(" 100.", " 700.").replace(" 130.", " 730.");
    let elsewhere = elsewhere
        .replace(" 159.", " 759.")
        .replace(" 160.", " 760.");
    for (trace, error_ns) in [(TRACE, 11_000), (&elsewhere, 30_001_000)] {
        let built = build(&[trace.as_bytes(), LOG.as_bytes()]);
        assert_eq!(
            (built.axis(), built.tracks.cycles.len()),
            (vec![(Time, 1)], 1)
        );
        let phase = built.find("Kernel phases", "dpm_resume_early");
        assert_eq!(
            (phase.part(), phase.duration_ns()),
            (Some("part 0"), Some(2_005_000))
        );
        assert_eq!(phase.uncertainty_ns(), Some(error_ns));
        assert!(phase.time_ns().unwrap().abs_diff(160_060_010_000) <= 20_000);
        assert_eq!(
            built.on("Devices/0000:00:02.4/0000:01:00.0 (nvme)").len(),
            1
        );
    }
}

#[test]
fn the_sample_recording_is_on_one_clock() {
    let built = build(&[RECORDING]);
    assert_eq!(
        (built.axis(), built.tracks.cycles.len()),
        (vec![(Time, 1)], 1)
    );
    let marks = built.on("Markers/firmware trace").into_iter();
    for (ours, theirs) in marks.zip(built.on("Markers/ftrace")) {
        let error = ours.uncertainty_ns().unwrap() + theirs.uncertainty_ns().unwrap();
        assert!(built.apart(ours, theirs).unwrap().unsigned_abs() <= error);
    }
    // Anchors that took long to write must not bend ftrace's own measures.
    for phase in built.on("Kernel phases") {
        let drawn = phase.end().unwrap() - phase.start();
        assert!(
            drawn.abs_diff(phase.duration_ns().unwrap()) < 50_000,
            "{:?}",
            phase.label()
        );
    }
    let counter = |name: &str| {
        built
            .tracks
            .tracks
            .iter()
            .find(|it| it.name == name)
            .unwrap()
    };
    assert!(counter("jpeg_activity").value.iter().all(Option::is_none));
    assert!(counter("vcn_activity").value.contains(&Some(64.0)));
    assert_eq!(counter("power").unit.as_deref(), Some("W"));
}

#[test]
fn a_recording_without_the_driver_or_ftrace_still_has_its_marks_and_losses() {
    let mut machine = Machine::new(InSleep::Stops, false);
    machine.mark(1, "only here");
    let (boottime_ns, unix_ns) = (8_000_000_000, 0);
    let notes = [
        Note::Start {
            boottime_ns,
            unix_ns,
        },
        Note::LogLost(3),
    ];
    machine.journal.extend(notes.iter().flat_map(Note::to_line));
    let mut capture = capture(&[&machine.journal]).unwrap();
    capture.add_as("kmsg.txt", Kind::KernelLog, b"6,1,8001000,-;hello\n".into());
    let built = Built::new(capture, &Options::default()).unwrap();
    assert_eq!(built.names("Markers/journal"), ["only here"]);
    assert_eq!(field(built.on("Losses")[0], "count").unwrap(), "3");
    // Nothing shows what the log's clock read.
    assert_eq!(
        built.apart(built.on("Markers/journal")[0], built.on("Kernel log")[0]),
        None
    );
}
