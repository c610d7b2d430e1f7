// SPDX-License-Identifier: MIT OR Apache-2.0

//! What is known of the previous boot.

use std::ops::Range;

use serde::{Serialize, Serializer};

use crate::{
    abi::Soc,
    model::{Panic, Tag},
    Entry, WordOrder,
};

/// What a capture shows of the boot before the one that made it. `Display` says it in a line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct PreviousBoot {
    /// Whether any of its entries was found.
    pub status: Status,
    /// Where they were found.
    pub source: Option<Source>,
    /// The part that holds them, or else the one that was searched.
    pub part: Option<String>,
    /// Its id, from a note.
    pub boot_id: Option<String>,
    /// The tag among its entries.
    pub boot_tag: Option<Tag>,
    /// The part that names this tag as the last boot's. Without one, the boot may be older.
    pub identified_by: Option<String>,
    /// How many entries are proven to be its own.
    pub proven: usize,
    /// Their indices in the timeline.
    pub entries: Range<usize>,
    /// The indices of those that follow a stretch of lost entries.
    pub gaps: Vec<usize>,
    /// The last of them. Later ones may have died in SRAM.
    #[serde(serialize_with = "hex")]
    pub last_code: Option<u32>,
    /// Whether they end within a sleep.
    pub ends_in_sleep: bool,
    /// Whether the boot itself ended within a sleep: the entries do, and there is no doubt.
    #[serde(rename = "never_resumed")]
    pub(crate) died_in_sleep: bool,
    /// Why the boot may have got much further than they do.
    pub doubt: Option<Doubt>,
    /// Whether its last entries cannot be told from an older boot's, and are left out.
    #[serde(skip)]
    pub(crate) is_blurred: bool,
    /// Whether this boot's trace holds them too, and with them what SRAM held at the reset.
    pub is_in_this_trace: bool,
    /// The byte offset in the ring at which it would have written next, if no more is lost.
    pub write_position: Option<usize>,
    /// How many slots at the start of the ring this boot had written before the copy.
    pub overwritten: usize,
    /// How many other slots hold something. They are not in the timeline.
    pub unverified: usize,
    /// Its panic, if a log has one.
    pub panic: Option<Panic>,
    /// What the driver logged then.
    pub panic_tail: Option<PanicTail>,
    /// The SoC that it ran on.
    #[serde(skip)]
    pub soc: Option<Soc>,
    #[serde(skip)]
    pub(crate) links: Vec<Link>,
}

impl PreviousBoot {
    /// Whether a flat battery is ruled out: DRAM does not outlive one, and a panic needs none.
    pub(crate) fn kept_power(&self) -> bool {
        self.source == Some(Source::Dram) || self.panic.is_some()
    }

    /// The index of the first entry of a stall's record. The driver chose it, so an anchor there
    /// needs no other to vouch for it.
    pub(crate) fn recorded_start(&self) -> Option<usize> {
        let is_recorded = self.source == Some(Source::StallRecord) && !self.entries.is_empty();
        is_recorded.then_some(self.entries.start)
    }

    /// Whether its entries show that it ended within a sleep.
    pub fn never_resumed(&self) -> bool {
        self.died_in_sleep
    }
}

/// What became of the search for a boot's entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Some are proven to be its own.
    Proven,
    /// DRAM holds no tag: it was wiped or overwritten, or the driver never flushed.
    Unproven,
    /// DRAM holds what this boot wrote before the driver was loaded again.
    Reload,
    /// DRAM holds a boot that came before the last one.
    OlderBoot,
    /// The driver had no access to DRAM, or was not loaded.
    #[default]
    NoDram,
}

/// Where a boot's entries were kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// In the ring, around its tag.
    Dram,
    /// In the log of its panic.
    PanicTail,
    /// In the record of its stall.
    StallRecord,
    /// By the MP2. Nothing else shows that they are the previous boot's.
    Mp2,
}

/// Why the end of a boot's entries does not show where the boot ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    /// Later entries were overwritten, or lost from the log.
    Overwritten,
    /// Nothing flushed SRAM around its last sleep.
    Unflushed,
    /// A note or a log shows it awake later.
    WentOn,
    /// Its last sleep is a hibernation, which ends in a reset when all goes well.
    Hibernated,
}

/// Says which cycle of a log is the sleep that begins at the entry `index`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Link {
    pub index: usize,
    pub part: String,
    pub first_line: u64,
}

/// One boot's entries from one source, oldest first. Never empty.
pub(super) struct Run {
    pub entries: Vec<Entry>,
    pub gaps: Vec<usize>,
    pub order: WordOrder,
    /// The tag of the boot's last load of the driver.
    pub tag: Option<Tag>,
    pub doubt: Option<Doubt>,
    pub is_blurred: bool,
}

fn hex<S: Serializer>(code: &Option<u32>, serializer: S) -> Result<S::Ok, S::Error> {
    code.map(|code| format!("{code:#010x}"))
        .serialize(serializer)
}

/// How much of a panic's tail a log holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PanicTail {
    /// The log's name.
    pub part: String,
    /// How many lines the driver logged.
    pub lines: usize,
    /// How many of them are missing, or fail their checksum.
    pub lost: usize,
    /// Whether SRAM was flushed first; `None` if the line that tells is lost.
    pub flushed: Option<bool>,
}
