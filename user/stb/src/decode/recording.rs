// SPDX-License-Identifier: MIT OR Apache-2.0

//! Adds a recording's journal to a timeline.

use crate::{
    recording::{is_on_boottime, journal},
    Capture, Error, Kind, Timeline,
};

/// Reads the capture's journal into a timeline that has its entries and the kernel's accounts.
pub(super) fn attach(timeline: &mut Timeline, capture: &Capture) -> Result<(), Error> {
    let mut journals = capture.parts_of(Kind::Recording);
    let Some(part) = journals.next() else {
        return Ok(());
    };
    let (mut recording, warnings) =
        journal::parse(&part.bytes).map_err(|error| error.in_part(&part.name))?;
    let named = (warnings.iter()).map(|text| format!("{}: {text}", part.name));
    timeline.warnings.extend(named);
    let others = journals.map(|other| &other.name);
    (timeline.warnings)
        .extend(others.map(|name| format!("{name}: left out: one recording is read at a time")));

    recording.losses = timeline.recording.take().unwrap_or_default().losses;
    recording.find_marks(&timeline.codes);
    // Cycles are joined on the log's clock.
    let traces = (capture.parts_of(Kind::Ftrace)).map(|part| is_on_boottime(&part.bytes));
    let accounts = (timeline.kernel.iter_mut()).filter(|account| account.kind == Kind::Ftrace);
    for (account, _) in accounts.zip(traces).filter(|(_, is_ours)| *is_ours) {
        for cycle in &mut account.cycles {
            for (stamp, use_later) in [(&mut cycle.start, false), (&mut cycle.end, true)] {
                if let Some(stamp) = stamp {
                    recording.to_log_clock(stamp, use_later);
                }
            }
        }
    }
    timeline.recording = Some(recording);
    Ok(())
}
