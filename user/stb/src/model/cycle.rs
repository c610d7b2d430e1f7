// SPDX-License-Identifier: MIT OR Apache-2.0

//! One attempt to sleep.

use std::{
    cmp::Reverse,
    num::NonZeroU64,
    ops::{Range, RangeInclusive},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::{
    divergence::Divergence, firmware::SmuFwInfo, identity::Identity, Account, Callback, Citation,
    CycleKind, Durations, FindingKey, Id, Observed, Outcome, Source, Stall, Timing, Unrecorded,
};
use crate::Kind;

/// One attempt to sleep. Each reader gives these, and joining makes one of those that are the same.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Cycle {
    /// Counted from 1: first those that the trace holds, and then the others.
    pub id: usize,
    /// Its prepare; without one, the first entry that marks it. `None` if the trace lacks it.
    pub first_index: Option<usize>,
    /// Its restore, or without LPS0 codes its closing anchor; else the last entry that may be its.
    pub last_index: Option<usize>,
    /// Whether both its ends are in the input, and it finished.
    pub complete: bool,
    /// What kind of sleep it was.
    pub kind: CycleKind,
    /// How it ended.
    pub outcome: Outcome,
    /// Whether `pm_test` turned it back on purpose.
    #[serde(skip)]
    pub is_dry_run: bool,
    /// The entries that mark its moments.
    pub marks: Marks,
    /// How long its parts took.
    pub durations: Durations,
    /// Its devices' callbacks, slowest first.
    pub devices: Vec<Callback>,
    /// The logs, ftraces and counters that show it.
    pub sources: Vec<Source>,
    /// The firmware's reading that is about it.
    #[serde(skip)]
    pub firmware: Option<Box<SmuFwInfo>>,
    /// Where it parted from the good cycles, if it did.
    pub divergence: Option<Box<Divergence>>,
    /// Where it stood still, by the record of the driver's stall recorder.
    #[serde(skip)]
    pub stall: Option<Box<Stall>>,
    /// What was watching it, if it did not end and left no such record.
    #[serde(skip)]
    pub(crate) unrecorded: Option<Box<Unrecorded>>,
    /// Why it ended as it did. Cycles with the same cause share one.
    #[serde(skip)]
    pub cause: Arc<Cause>,
    /// What woke it.
    #[serde(skip)]
    pub wake: Option<String>,
    /// What proves the outcome and names the cause.
    #[serde(skip)]
    pub citations: Vec<Citation>,
    /// An id that is equal in every report that holds this sleep. [`crate::Report::identify`] sets
    /// it, if anything distinguishes this sleep from another machine's.
    #[serde(skip)]
    pub sleep: Option<Id>,
    /// The stamps of its start and its end, each if it is known to the microsecond.
    /// [`crate::Report::identify`] sets them.
    #[serde(skip)]
    pub(crate) exact_ends: [Option<NonZeroU64>; 2],
    /// The versions that it ran under, if a log shows that they are not its report's.
    #[serde(skip)]
    pub own_identity: Option<Arc<Identity>>,
    /// Set for a good cycle by [`crate::Report::keep_good_traces`].
    #[serde(skip)]
    pub(crate) trace: Option<Box<KeptTrace>>,
    /// What only the hooks show of its outcome.
    #[serde(skip)]
    pub(crate) observed: Option<Observed>,
    /// When it began and ended, by the source with the best clock.
    #[serde(skip)]
    pub(crate) timing: Timing,
    /// The indices of its anchors in [`crate::Timeline::anchors`].
    #[serde(skip)]
    pub(crate) anchors: Range<usize>,
}

impl Cycle {
    /// From its first index to its last, if the trace holds it.
    pub fn entries(&self) -> Option<RangeInclusive<usize>> {
        Some(self.first_index?..=self.last_index?)
    }

    /// Whether it came up again without a sleep, by an abort or as a dry run.
    pub(crate) fn turned_back(&self) -> bool {
        self.outcome == Outcome::Aborted || self.is_dry_run
    }

    /// Makes it the cycle of one log or ftrace, which may not show what `kind` of sleep it was.
    pub(crate) fn with_account(
        mut self,
        part: Arc<str>,
        source: Kind,
        kind: Option<CycleKind>,
        account: Account,
    ) -> Self {
        self.kind = kind.unwrap_or(CycleKind::Suspend);
        self.timing = account.timing;
        self.complete = self.timing.entered && self.timing.exited;
        self.devices.sort_by_key(|callback| Reverse(callback.us));
        self.devices.shrink_to_fit();
        self.sources = vec![Source {
            part,
            kind: source,
            lines: Some([account.first_line, account.last_line]),
            joined_by: None,
            account: Some(Box::new(account)),
        }];
        self
    }

    /// Each log and ftrace that shows it, with what was read there.
    pub(crate) fn accounts(&self) -> impl Iterator<Item = (&Source, &Account)> {
        let sources = self.sources.iter();
        sources.filter_map(|source| Some((source, source.account.as_deref()?)))
    }

    /// Whether a reading of the counters is its only evidence.
    pub(crate) fn is_firmware_only(&self) -> bool {
        self.first_index.is_none() && self.sources.iter().all(|it| it.kind == Kind::PmcStats)
    }

    /// Takes `outcome`, unless the one that it has takes precedence.
    pub(crate) fn conclude(&mut self, outcome: Outcome) {
        self.outcome = self.outcome.min(outcome);
    }
}

/// A good cycle's entries from its prepare on, kept when the rest of the trace is freed.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct KeptTrace {
    pub codes: Vec<u32>,
    /// Empty if the source has none.
    pub ticks: Vec<u32>,
    pub tick_hz: Option<f64>,
    /// The name of the SoC that wrote them.
    pub soc: Option<String>,
}

/// The indices of the entries that mark a cycle's moments: Linux's code, else the driver's anchor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Marks {
    /// The suspend or hibernation begins, before tasks freeze.
    pub begin: Option<usize>,
    /// Devices are suspended.
    pub prepare: Option<usize>,
    /// The CPUs are about to idle for the first time.
    pub first_check: Option<usize>,
    /// How many checks there are: one more for each wake that Linux absorbed.
    pub checks: usize,
    /// The sleep is over; devices resume next.
    pub restore: Option<usize>,
    /// Tasks run again.
    pub end: Option<usize>,
}

/// Why a cycle ended as it did. All is `None` for one that simply worked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Cause {
    /// The device, task or block that the evidence names.
    pub culprit: Option<String>,
    /// Without a culprit, what may have been the cause.
    pub suspect: Option<String>,
    /// The driver of the culprit or the suspect.
    pub driver: Option<String>,
    /// The id of the rule that explains the outcome best.
    pub rule: Option<String>,
    /// The finding that it gave.
    #[serde(skip)]
    pub finding: Option<FindingKey>,
    /// The other findings that the summary states, such as how the boot was ended.
    #[serde(skip)]
    pub(crate) other_findings: Vec<FindingKey>,
    /// The explanation, in a sentence or two.
    pub summary: Option<String>,
    /// What to try next.
    pub advice: Option<String>,
}

/// The entries of a good cycle, from Linux's prepare to its restore.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GoodCycle {
    /// Each entry's postcode.
    pub codes: Vec<u32>,
    /// Each entry's stamp.
    pub ticks: Vec<u32>,
}
