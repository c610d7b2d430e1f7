// SPDX-License-Identifier: MIT OR Apache-2.0

use std::time::Duration;

use stb::abi::{Header, Moment};
use stb::cycles::{Cycle, JoinedBy, Outcome};
use stb::encode::Recorder;
use stb::{Basis, Capture, Report, Snapshot, WordOrder};

const LOG: &str = include_str!("s2idle.log");
const TRACE: &str = include_str!("s2idle.ftrace");
const ABORT: &str = "[   50.000000] PM: suspend entry (s2idle)
[   50.200000] PM: Some devices failed to suspend, or early wake event detected
[   50.300000] PM: suspend exit
";

pub fn join(parts: &[&[u8]]) -> Report {
    let mut capture = Capture::default();
    for (number, part) in parts.iter().enumerate() {
        capture
            .add(&format!("part{number}"), part.to_vec())
            .unwrap();
    }
    crate::pipeline::report(&capture)
}

/// `text` a whole number of hundreds of seconds later.
pub fn later(text: &str, hundreds: u32) -> String {
    let shifted = text.replace("  100.", &format!(" {:2}00.", hundreds + 1));
    ["  130.", "  159.", "  160."]
        .iter()
        .fold(shifted, |text, old| {
            text.replace(old, &format!(" {:2}{}", hundreds + 1, &old[3..]))
        })
}

fn plain_log() -> String {
    let is_plain = |line: &&str| !line.contains("PM: ") || line.contains("PM: suspend e");
    LOG.lines()
        .filter(is_plain)
        .flat_map(|line| [line, "\n"])
        .collect()
}

fn smu_fw_info(asleep_us: u64) -> String {
    format!(
        "Hint Count: 1\nLast S0i3 Status: Success\nTime (in us) to S0i3: 372650\n\
         Time (in us) in S0i3: {asleep_us}\nTime (in us) to resume from S0i3: 121880\n"
    )
}

/// The cycle of `LOG`, `delay` seconds later.
fn machine(with_driver: bool, delay: u64) -> Recorder {
    let ms = Duration::from_millis;
    let mut machine = Recorder::new(100_000_000);
    (machine.monotonic_runs, machine.window) = (true, Duration::ZERO);
    machine.wait(ms(100_028 + 1000 * delay));
    if with_driver {
        machine.load(1, 0);
    }
    machine.anchor(Moment::SuspendBegin).wait(ms(385)).prepare();
    machine.wait(ms(6)).check().sleep(ms(59_581)).restore();
    machine.wait(ms(690)).anchor(Moment::SuspendEnd);
    machine
}

fn snapshot(delay: u64) -> Vec<u8> {
    machine(true, delay).snapshot(WordOrder::TimeFirst, 1024)
}

fn evidence(cycle: &Cycle) -> Vec<JoinedBy> {
    cycle
        .sources
        .iter()
        .filter_map(|source| source.joined_by)
        .collect()
}

fn measured(cycle: &Cycle, name: &str) -> (u64, Basis) {
    let duration = cycle.durations.get(name).expect(name);
    (duration.us.unwrap() as u64, duration.basis)
}

#[test]
fn every_source_gives_what_it_knows_best() {
    let smu = smu_fw_info(58_000_000);
    let joined = join(&[
        TRACE.as_bytes(),
        smu.as_bytes(),
        &snapshot(0),
        LOG.as_bytes(),
    ]);
    assert_eq!((joined.cycles.len(), joined.warnings), (1, vec![]));
    let cycle = &joined.cycles[0];
    assert_eq!(
        evidence(cycle),
        [JoinedBy::Clock, JoinedBy::Clock, JoinedBy::Last]
    );
    assert_eq!(measured(cycle, "suspend"), (421_000, Basis::LogAndAnchors));
    assert_eq!(measured(cycle, "dpm_suspend"), (300_010, Basis::Ftrace));
    assert_eq!(measured(cycle, "asleep"), (59_500_000, Basis::Log));
    assert_eq!(
        measured(cycle, "firmware_entry"),
        (372_650, Basis::SmuFwInfo)
    );
    assert_eq!(measured(cycle, "resume"), (700_000, Basis::LogStamps));
    assert_eq!(cycle.outcome, Outcome::Slept);
}

#[test]
fn the_traces_cycle_keeps_its_id_among_the_logs() {
    let log = format!("{ABORT}{LOG}{}", later(LOG, 1));
    let cycles = join(&[&snapshot(0), log.as_bytes()]).cycles;
    let ids: Vec<_> = cycles
        .iter()
        .map(|c| (c.id, c.first_index.is_some()))
        .collect();
    assert_eq!(ids, [(2, false), (1, true), (3, false)]);
}

#[test]
fn clocks_that_disagree_outweigh_an_equal_count() {
    let other_trace = later(TRACE, 3).replace("460.66", "460.96");
    for other in [
        &snapshot(7)[..],
        other_trace.as_bytes(),
        later(LOG, 1).as_bytes(),
    ] {
        let joined = join(&[other, LOG.as_bytes()]);
        assert_eq!(joined.cycles.len(), 2);
        assert!(joined.warnings[0].starts_with("not joined: part0, part1"));
    }
}

#[test]
fn equal_figures_join_sources_with_no_common_clock() {
    let journal: String = LOG
        .lines()
        .map(|l| format!("Dec 24 08:55:56 h kernel:{}\n", &l[14..]))
        .collect();
    for other in [journal, later(TRACE, 3)] {
        let cycles = join(&[LOG.as_bytes(), other.as_bytes()]).cycles;
        assert_eq!(
            (cycles.len(), evidence(&cycles[0])),
            (1, vec![JoinedBy::Figures])
        );
        // Two cycles with those figures leave it open which is meant.
        let twice = format!("{LOG}{}", later(LOG, 1));
        assert_eq!(join(&[twice.as_bytes(), other.as_bytes()]).cycles.len(), 3);
    }
}

#[test]
fn a_trace_without_anchors_is_joined_only_by_an_equal_count() {
    let dump = machine(false, 0).dump(WordOrder::TimeFirst);
    let cycles = join(&[&dump, format!("{ABORT}{LOG}").as_bytes()]).cycles;
    assert_eq!(
        (cycles.len(), evidence(&cycles[1])),
        (2, vec![JoinedBy::Order])
    );
    let joined = join(&[&dump, format!("{LOG}{}", later(LOG, 1)).as_bytes()]);
    assert_eq!((joined.cycles.len(), joined.warnings.len()), (3, 1));
}

#[test]
fn a_passive_drivers_anchors_time_a_plain_log() {
    let whole = snapshot(0);
    let parsed = Snapshot::parse(&whole).unwrap();
    let mut passive = whole[..parsed.header.ring_offset()].to_vec();
    let header = Header {
        mode: 2,
        reason: 8,
        pushed: 0,
        pushed_after: 0,
        ..parsed.header
    };
    passive[..Header::LEN].copy_from_slice(&header.to_bytes());
    assert_eq!(
        measured(&join(&[&passive]).cycles[0], "suspend"),
        (391_000, Basis::Monotonic)
    );
    let cycles = join(&[&passive, plain_log().as_bytes()]).cycles;
    assert_eq!(
        measured(&cycles[0], "resume"),
        (698_000, Basis::LogAndAnchors)
    );
}

#[test]
fn ftraces_phases_replace_a_plain_logs_rough_ones() {
    let cycle = join(&[plain_log().as_bytes(), TRACE.as_bytes()])
        .cycles
        .remove(0);
    assert_eq!(cycle.durations.get("suspend_devices"), None);
    assert_eq!(
        (measured(&cycle, "suspend"), cycle.devices.len()),
        ((420_000, Basis::Ftrace), 3)
    );
}

#[test]
fn the_firmwares_readings_go_to_the_cycles_that_they_fit() {
    let log = format!("{LOG}{}", later(LOG, 1));
    let residencies = |parts: &[&str]| -> Vec<_> {
        let parts: Vec<_> = parts.iter().map(|part| part.as_bytes()).collect();
        join(&parts)
            .cycles
            .iter()
            .map(|c| c.durations.us("hw_sleep"))
            .collect()
    };
    let [five, six, too_long] = [5, 6, 90_000_000].map(smu_fw_info);
    assert_eq!(residencies(&[&log, &five]), [None, Some(5.0)]);
    assert_eq!(residencies(&[&format!("{log}{five}")]), [None, Some(5.0)]);
    assert_eq!(residencies(&[&log, &five, &six]), [Some(5.0), Some(6.0)]);
    assert_eq!(residencies(&[&log, &too_long]), [None, None, Some(9e7)]);
    assert_eq!(
        residencies(&[LOG, &later(LOG, 1), &five]),
        [None, None, Some(5.0)]
    );
    let s0ix = "S0ix Entry Time: 48\nS0ix Exit Time: 480\nResidency Time: 9\n";
    assert_eq!(residencies(&[s0ix]), [Some(9.0)]);
    assert_eq!(residencies(&[s0ix, &five]), [Some(5.0)]);
}

#[test]
fn one_cycles_figures_give_the_offset_that_joins_the_rest() {
    let log = format!("{LOG}{}", later(&LOG.replace("600.000", "612.000"), 1));
    let trace = later(TRACE, 3) + &later(TRACE, 4).replace("560.662025", "560.650025");
    let cycles = join(&[log.as_bytes(), trace.as_bytes()]).cycles;
    let all: Vec<_> = cycles.iter().map(evidence).collect();
    assert_eq!(all, [[JoinedBy::Figures], [JoinedBy::Clock]]);
}

#[test]
fn an_offset_of_about_one_cycle_does_not_pair_neighbours() {
    let log = format!("{LOG}{}", later(&LOG.replace("600.000", "612.000"), 1));
    // The first cycle's trace, 0.2 s from where the log has the second.
    let trace = later(TRACE, 1).replace("200.000010", "199.800010");
    let cycles = join(&[log.as_bytes(), trace.as_bytes()]).cycles;
    let all: Vec<_> = cycles.iter().map(evidence).collect();
    assert_eq!(all, [vec![JoinedBy::Figures], vec![]]);
}

#[test]
fn a_log_whose_stamps_are_all_zero_joins_its_copy_in_either_order() {
    let messages = [
        "suspend entry (s2idle)",
        "suspend of devices complete after 120.000 msecs",
        "resume of devices complete after 340.000 msecs",
        "suspend exit",
    ];
    let log = |seconds: [u32; 4]| {
        let line = |at: usize| format!("[{:5}.000000] PM: {}\n", seconds[at], messages[at]);
        [0, 1, 2, 3].map(line).concat().into_bytes()
    };
    let (stamped, blank) = (log([100, 101, 102, 103]), log([0; 4]));
    assert_eq!(join(&[&blank, &stamped]).cycles.len(), 1);
    assert_eq!(join(&[&stamped, &blank]).cycles.len(), 1);
}
