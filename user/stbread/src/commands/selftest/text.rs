// SPDX-License-Identifier: MIT OR Apache-2.0

//! The report, for its owner.

use std::io::{self, Write};

use stb::clock::InSleep;

use super::report::{Reboot, Report, Survival, WhenFull};
use crate::render::{
    plain,
    table::{Cell, Column, Table},
    units,
};

type Row = (&'static str, Option<String>);

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let rows = rows(report).into_iter().map(|(label, value)| {
        [format!("{label}:"), value.unwrap_or("unknown".into())].map(Cell::new)
    });
    let columns = [Column::left("").min_width(24), Column::left("").gap(1)];
    Table::new(0, columns).write(out, rows)?;
    for note in &report.notes {
        writeln!(out, "Not measured: {}", plain(note))?;
    }
    Ok(())
}

fn yes_or_no(answer: Option<bool>) -> Option<String> {
    answer.map(|yes| if yes { "yes" } else { "no" }.into())
}

fn rows(report: &Report) -> Vec<Row> {
    let driver = |key| report.driver.get(key).cloned();
    let (written, read) = (report.markers_written, report.markers_read);
    let rate = |(hz, error): (f64, f64)| {
        let wrap = units::micros(f64::from(u32::MAX) / hz * 1e6);
        let percent = error / hz * 100.0;
        format!("{} ±{percent:.2}%; wraps every {wrap}", units::hertz(hz))
    };
    let hz = report.tick_hz.zip(report.tick_uncertainty_hz);
    let idle = |rate| format!("{rate} entries a second");
    let mut rows = vec![
        ("SoC", driver("soc")),
        ("Mode", driver("mode")),
        ("Markers read back", Some(format!("{read} of {written}"))),
        ("Word order", report.word_order.map(|it| it.to_string())),
        ("Tick rate", hz.map(rate)),
        ("Idle firmware", report.idle_entries_per_s.map(idle)),
    ];
    if report.can_flush.is_some() {
        rows.push(("SMU can flush", yes_or_no(report.can_flush)));
        rows.push(("SMU counts bytes", yes_or_no(report.counts_bytes)));
    }
    if let Some(efr) = &report.efr {
        let used = format!("{} bytes in use", efr.used_after_ring);
        rows.push(("Region after the ring", Some(used)));
    }
    if let Some(fifo) = &report.fifo {
        let words = |it| match it {
            WhenFull::DropsOldest => format!("keeps the newest {}", fifo.entries),
            WhenFull::DropsNewest => format!("keeps the oldest {}", fifo.entries),
        };
        rows.push(("A full FIFO", fifo.when_full.map(words)));
    }
    let clock = |it| match it {
        InSleep::Runs => "runs".into(),
        InSleep::Stops => "stops".into(),
        InSleep::Restarts => "restarts".into(),
    };
    rows.push(match &report.sleep {
        Some(sleep) => ("Clock in sleep", sleep.clock.map(clock)),
        None => ("Clock in sleep", Some("not tested (--sleep)".into())),
    });
    match &report.reboot {
        Some(reboot) => rows.extend(reboot_rows(reboot)),
        None => rows.push(("DRAM at a reboot", Some("not tested yet (--reboot)".into()))),
    }
    rows
}

fn reboot_rows(reboot: &Reboot) -> [Row; 3] {
    let dram = |it| {
        let word = match it {
            Survival::Survives => "survives",
            Survival::PartlySurvives => "partly survives",
            Survival::Cleared => "is cleared",
            Survival::Overwritten => "is overwritten",
        };
        let (intact, compared) = (reboot.intact, reboot.compared);
        format!("{word}: {intact} of {compared} markers intact")
    };
    let position = reboot.write_position_survives;
    [
        ("DRAM at a reboot", reboot.dram.map(dram)),
        ("Write position survives", yes_or_no(position)),
        ("SRAM survives", yes_or_no(reboot.sram_survives)),
    ]
}
