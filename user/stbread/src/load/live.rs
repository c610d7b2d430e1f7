// SPDX-License-Identifier: MIT OR Apache-2.0

//! This machine as an input.

use std::io::{BufRead, BufReader, Cursor, Read};

use anyhow::Result;
use stb::{stall::Stall, Capture, Report};
use stb_record::Root;

use super::{Loader, Need};
use crate::{
    machine::{self, journal, postmortem, watch, Source},
    store::{
        baseline,
        stalls::{Found, Search},
        Location, Store,
    },
};

impl Loader<'_> {
    /// All the evidence of this boot.
    pub(super) fn this_machine(self) -> Result<Capture> {
        self.with_stalls(&mut search_for_stalls())
    }

    /// As [`Self::this_machine`]. Takes from `stalls` the records about the boots in the capture.
    fn with_stalls(self, stalls: &mut Search) -> Result<Capture> {
        let source = self.reading.read;
        if matches!(self.need, Need::Trace | Need::Files) {
            machine::load_driver_for(source.unwrap_or_default());
        }
        let mut capture = match (self.need, source) {
            (Need::Files, _) => machine::collect::everything(source.unwrap_or_default()),
            (Need::Trace, None) | (_, Some(Source::Trace)) => machine::trace_evidence()?,
            (_, None) => machine::sleep_evidence()?,
            (_, Some(source)) => machine::capture(source)?,
        };
        if self.need != Need::Files {
            machine::setup::add_with_identity(&mut capture);
        }
        baseline::add_here(&mut capture);

        let has_last_boot =
            self.need == Need::Files || matches!(source, Some(Source::PreviousBoot));
        let own = watch::read().recorder.map(|it| it.0.id);
        let is_here = |found: &Found| {
            found.is(|it| own == Some(it.recorder) || it.is_named_in(&capture))
                || (has_last_boot && found.is_recent)
        };
        let mut taken = stalls.take(is_here);
        // Only a boot that is over can have left a record that is missed.
        if !has_last_boot {
            taken.parts.retain(|part| !part.bytes.is_empty());
        }
        capture.extend(taken);
        Ok(capture)
    }

    /// Only how the machine under `root` is set up. It asks the firmware for no trace.
    pub fn set_up(self, root: &Root) -> Result<Report> {
        self.analyse(machine::setup::capture(root), &[])
    }

    /// This boot, the one before by what is left of it, and earlier ones by their logs.
    pub fn boots(self, boots: u32) -> Result<Report> {
        let mut stalls = search_for_stalls();
        let (now, source) = (self.with_stalls(&mut stalls)?, self.reading.read);
        let mut report = self.analyse(now, &[])?;
        let is_trace = matches!(source, None | Some(Source::Trace));
        let remains = (is_trace && boots > 1).then(|| {
            let hang = Store::unchecked(Location::of_hooks().as_ref()).last_hang();
            postmortem::remains(&report.timeline, hang)
        });
        let remains = remains.flatten();
        let has_last = remains.is_some() || matches!(source, Some(Source::PreviousBoot));

        let newest = 1 + u32::from(has_last);
        // Not every machine has a journal, or one that outlives a boot.
        let mut log = BufReader::new(journal::Boots::new(newest..boots));
        let since = journal::first_time(log.fill_buf().unwrap_or_default());
        if let Some(mut last) = remains {
            let is_last = |it: &Found| {
                it.is(|stall| stall.is_named_in(&last)) || (it.is_recent && since.is_none())
            };
            last.extend(stalls.take(is_last));
            baseline::add_here(&mut last);
            report.add_earlier(self.analyse(last, &[])?);
        }

        let mut earlier = Capture::default();
        if log.fill_buf().is_ok_and(|start| !start.is_empty()) {
            let end = Cursor::new(postmortem::start_of_boot(newest - 1));
            earlier.add_large_log("journal of earlier boots", log.chain(end));
        }
        if !earlier.parts.is_empty() || (boots > 1 && stalls.has_recent()) {
            let is_in_reach = |stall: &Stall| since.is_some_and(|since| stall.time >= since);
            earlier.extend(stalls.take(|it| it.is_recent || it.is(is_in_reach)));
            report.add_earlier(self.analyse(earlier, &[])?);
        }
        // A journal often lacks the sleep that hung, so nothing else would show what is missed.
        let is_watched = boots > 1 && watch::read().recorder.is_some_and(|it| it.0.limit_secs > 0);
        if let Some(why) = stalls.refusal.filter(|_| is_watched) {
            let advice = "Run this with sudo.";
            let warning = format!("a hang's record may be missed: {why:#}\n{advice}");
            report.warnings.push(warning);
        }
        Ok(report)
    }
}

/// Only the hooks and their switch move a record, and always into their own store.
fn search_for_stalls() -> Search {
    Search::new(Location::of_hooks().as_ref())
}
