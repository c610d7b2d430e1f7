// SPDX-License-Identifier: MIT OR Apache-2.0

//! The output of `stbread latency`.

mod changes;
mod compared;
pub mod csv;
mod cycle;
mod gate;
pub mod json;
mod layout;
mod overview;

pub use compared::Compared;

use std::io::{self, Write};

use stb::{
    cycles::Cycle,
    latency::{slowest, summarise},
    Basis, Kind,
};

use crate::{
    load::Reports,
    render::{plain, Palette},
};

/// More cycles than this get a table, and only the slowest is shown in full.
const FEW: usize = 3;

/// How the text looks.
#[derive(Clone, Copy)]
pub struct Text {
    pub palette: Palette,
    /// The most devices in a list.
    pub devices: usize,
}

impl Text {
    /// The cycles of each report, and then the spread over all of them.
    pub fn reports(self, out: &mut impl Write, reports: &Reports, in_full: bool) -> io::Result<()> {
        let Palette { heading, faint, .. } = self.palette;
        let cycles: Vec<_> = reports.iter().flat_map(|(_, it)| &it.cycles).collect();
        for (count, (name, report)) in reports.iter().enumerate() {
            let Some(name) = name else {
                self.cycles(out, &report.cycles, in_full)?;
                continue;
            };
            let gap = if count == 0 { "" } else { "\n" };
            writeln!(out, "{gap}{heading}{}{heading:#}", plain(name))?;
            if in_full || cycles.len() <= FEW || report.cycles.is_empty() {
                self.cycles(out, &report.cycles, true)?;
            } else {
                self.table(out, &report.cycles)?;
            }
        }
        if cycles.len() > 1 {
            let summaries = summarise(cycles.iter().copied());
            for summary in summaries.iter().filter(|it| it.cycles > 1) {
                self.summary(out, summary)?;
            }
        }
        match hint(&cycles).filter(|_| !cycles.is_empty()) {
            Some(hint) => writeln!(out, "\n{faint}{hint}{faint:#}"),
            None => Ok(()),
        }
    }

    fn cycles(self, out: &mut impl Write, cycles: &[Cycle], in_full: bool) -> io::Result<()> {
        if cycles.is_empty() {
            return writeln!(out, "No sleep cycles.");
        }
        if in_full || cycles.len() <= FEW {
            for (count, cycle) in cycles.iter().enumerate() {
                out.write_all(if count == 0 { b"" } else { b"\n" })?;
                self.cycle(out, cycle)?;
            }
        } else {
            self.table(out, cycles)?;
            if let Some(slowest) = slowest(cycles) {
                writeln!(out, "\nThe slowest follows; --cycle ID shows any other.\n")?;
                self.cycle(out, slowest)?;
            }
        }
        Ok(())
    }
}

/// How to get the most useful figures that no cycle has.
fn hint(cycles: &[&Cycle]) -> Option<&'static str> {
    let any = |name: &str| cycles.iter().any(|c| c.durations.us(name).is_some());
    let mut sources = cycles.iter().flat_map(|cycle| &cycle.sources);
    let mut bases = cycles.iter().flat_map(|cycle| cycle.durations.iter());
    let has_stamps =
        any("suspend") || any("resume") || bases.any(|(_, d)| d.basis == Basis::LogStamps);
    let has_phases = any("dpm_suspend_noirq");
    if !sources.any(|it| matches!(it.kind, Kind::KernelLog | Kind::Ftrace)) {
        Some("For the kernel's phases, add its log: the output of dmesg.")
    } else if !has_stamps {
        Some("Totals need the kernel's own stamps on a whole cycle: dmesg, or journalctl -k -o json.")
    } else if cycles.iter().any(|cycle| !cycle.devices.is_empty()) {
        None
    } else if has_phases {
        Some("To time each device: echo 1 | sudo tee /sys/power/pm_print_times")
    } else {
        Some("To time each phase and device: echo 1 | sudo tee /sys/power/pm_{debug_messages,print_times}")
    }
}
