// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a recording's journal adds: its command, its counters, and marks that no trace holds.

use super::builder::Builder;
use crate::read::recording::{Exit, Recording};
use crate::tracks::extras::{Extra, Lasted};
use crate::tracks::{Category, Tone};

impl Builder<'_> {
    pub(super) fn add_recording(&mut self, recording: &Recording) {
        let extra = self.draft.extra_in(Some(&recording.part));
        self.add_command(recording, &extra);

        for mark in &recording.marks {
            if mark.entry.is_some() || self.traced_marks.contains(&mark.boottime_ns) {
                continue;
            }
            let about = "Marks that neither trace holds";
            let node = self.draft.under(Category::Marker, "journal", about);
            let at = self.at_boottime(mark.boottime_ns);
            self.draft
                .instant(node, at, (&mark.label, Tone::Landmark), extra.clone());
        }

        for series in &recording.series {
            let about = "A GPU, by its PCI address";
            let gpu = self.draft.under(Category::Gpu, &series.gpu, about);
            let about = format!("{} of GPU {}, in {}", series.name, series.gpu, series.unit);
            let node = self.draft.child(gpu, &series.name, &about);
            self.draft.columns(node).unit = Some(series.unit.clone());
            for (&ns, &value) in series.times_ns.iter().zip(&series.values) {
                let at = self.at_boottime(ns);
                self.draft
                    .sample(node, at, value.filter(|it| it.is_finite()));
            }
        }
    }

    /// The recording's own span, and at its end the losses that were only counted.
    fn add_command(&mut self, recording: &Recording, extra: &Extra) {
        let Some(start) = recording.start_ns else {
            return;
        };
        let last_seen = recording.clocks.last().map(|clocks| clocks.boottime_ns);
        let end = recording.end_ns.or(last_seen).unwrap_or(start);
        let at = [start, end].map(|ns| self.at_boottime(ns));
        let mut own = extra.clone();
        if recording.end_ns.is_none() {
            own.lasted = Lasted::Unknown;
        }
        let exit = recording.exit.as_ref();
        own.add("exit", exit.map(Exit::to_string).as_deref());
        let tone = match exit {
            None | Some(Exit::Code(0)) => Tone::Plain,
            Some(_) => Tone::Warning,
        };
        let name = if recording.command.is_empty() {
            "recording".into()
        } else {
            recording.command.join(" ")
        };
        let node = self.draft.top(Category::Recording);
        self.draft.span(node, at, (&name, tone), own);

        let unshown = recording.ftrace_lost * u64::from(!self.shows_ftrace_loss);
        for (who, count, what) in [
            ("ftrace", unshown, "events"),
            ("the kernel's log", recording.log_lost, "records"),
        ] {
            if count > 0 {
                let name = format!("{who} lost {count} {what} at some time before this");
                self.add_loss(at[1], &name, Some(count), extra.clone());
            }
        }
    }
}
