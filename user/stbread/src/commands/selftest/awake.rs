// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a running machine shows in a few seconds.

use std::{
    collections::BTreeMap,
    ops::Range,
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use stb::{
    abi::{Header, Mode, LINUX_PREPARE, RING_LEN},
    Timeline,
};

use super::{
    probe::{self, Probe, FIRST, SRAM_ENTRIES},
    report::{Efr, Fifo, Report, WhenFull},
};
use crate::machine::{self, DriverInfo, Source};

const MARKERS: Range<u32> = FIRST..FIRST + 16;
const FLOOD: Range<u32> = FIRST + 0x1000..FIRST + 0x1000 + SRAM_ENTRIES * 3 / 2;
/// Each read writes anchors. The rate from one gap settles how often the next has wrapped.
const GAPS: [Duration; 3] = [
    Duration::from_millis(50),
    Duration::from_millis(450),
    Duration::from_millis(1500),
];
const INFO: [&str; 9] = [
    "soc",
    "root_id",
    "family",
    "model",
    "mode",
    "reason",
    "port",
    "message",
    "region_size",
];

pub fn measure(probe: &Probe) -> Result<Report> {
    let mut timeline = probe.read()?;
    probe.mark(MARKERS)?;
    let start = Instant::now();
    for gap in GAPS {
        thread::sleep(gap);
        timeline = probe.read()?;
    }
    let seconds = start.elapsed().as_secs_f64();

    let markers = probe::newest(&timeline, &MARKERS);
    let since = |&(index, _): &(usize, u32)| of_firmware(&timeline.codes[index..]).count();
    let hz = timeline.clock.rate.map(|rate| rate.hz());
    let mode = timeline.header.and_then(|header| header.driver_mode());
    let header = timeline.header.filter(|_| mode == Some(Mode::S2d));
    let flags = header.map(|header| header.flags);
    let flushed = flags.filter(|flags| flags & Header::NOT_FLUSHED == 0);
    let origin = timeline.origin.as_ref().filter(|_| !markers.is_empty());
    let mut report = Report {
        stbread_selftest: Report::VERSION,
        stbread: env!("CARGO_PKG_VERSION").into(),
        machine: versions(),
        driver: info(),
        markers_written: MARKERS.len(),
        markers_read: markers.len(),
        word_order: origin.and_then(|origin| origin.word_order),
        tick_hz: hz.map(|hz| hz.middle().round()),
        tick_uncertainty_hz: hz.map(|hz| hz.error_of(hz.middle()).ceil()),
        can_flush: flags.map(|_| flushed.is_some()),
        counts_bytes: flushed.map(|flags| flags & Header::END_UNCONFIRMED == 0),
        idle_entries_per_s: markers.first().map(|it| tenths(since(it) as f64 / seconds)),
        sources: sources(&timeline),
        payload_entries: timeline.clock.strays.len(),
        ..Report::default()
    };
    if hz.is_none() {
        let why = "tick rate: the driver's anchors did not come back";
        report.notes.push(why.into());
    }
    let extra = match mode {
        Some(Mode::Fifo) => flood(probe).map(|fifo| report.fifo = Some(fifo)),
        Some(Mode::S2d) => efr().map(|efr| report.efr = Some(efr)),
        _ => Ok(()),
    };
    if let Err(error) = extra {
        report.notes.push(format!("{error:#}"));
    }
    Ok(report)
}

fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

fn of_firmware(codes: &[u32]) -> impl Iterator<Item = &u32> {
    codes
        .iter()
        .filter(|&&code| code >> 24 != LINUX_PREPARE >> 24)
}

fn sources(timeline: &Timeline) -> BTreeMap<String, usize> {
    let mut counts = [0; 256];
    of_firmware(&timeline.codes).for_each(|code| counts[(code >> 24) as usize] += 1);
    let used = counts.into_iter().enumerate().filter(|it| it.1 > 0);
    used.map(|(top, count)| (format!("{top:#04x}"), count))
        .collect()
}

/// Named one by one, so that nothing personal comes along.
fn versions() -> BTreeMap<String, String> {
    let it = machine::identity::read();
    // A kernel that somebody built may have their name after its version.
    let version = |kernel: String| Some(kernel.split(['-', '+', '_']).next()?.to_owned());
    let fields = [
        ("vendor", it.vendor),
        ("product", it.product),
        ("cpu", it.cpu),
        ("bios", it.bios),
        ("smu", it.smu),
        ("kernel", it.kernel.and_then(version)),
    ];
    let known = |(key, value): (&str, Option<String>)| Some((key.to_owned(), value?));
    fields.into_iter().filter_map(known).collect()
}

fn info() -> BTreeMap<String, String> {
    let mut info = DriverInfo::read().0;
    info.retain(|key, _| INFO.contains(&key.as_str()));
    info
}

/// Overfills the FIFO just after a drain, when the firmware has least to lose.
fn flood(probe: &Probe) -> Result<Fifo> {
    probe.mark(FLOOD)?;
    let kept = probe::newest(&probe.read()?, &FLOOD);
    let has = |number| kept.iter().any(|&(_, other)| other == number);
    Ok(Fifo {
        entries: kept.len(),
        when_full: match (has(FLOOD.start), has(FLOOD.end - 1)) {
            (true, false) => Some(WhenFull::DropsNewest),
            (false, true) => Some(WhenFull::DropsOldest),
            _ => None,
        },
    })
}

fn efr() -> Result<Efr> {
    let start = Instant::now();
    let capture = machine::capture(Source::Efr)?;
    let read_ms = tenths(start.elapsed().as_secs_f64() * 1e3);
    let bytes = &capture.parts[0].bytes;
    let pages = bytes.get(RING_LEN..).unwrap_or_default().chunks(4096);
    let used = pages.filter(|page| *page != [0; 4096]).flatten();
    Ok(Efr {
        bytes: bytes.len(),
        used_after_ring: used.filter(|&&byte| byte != 0).count(),
        read_ms,
    })
}
