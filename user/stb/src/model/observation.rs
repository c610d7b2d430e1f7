// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a program saw of one sleep from outside the kernel: that it was asked for, and what came next.

use serde::{Deserialize, Serialize};

use super::{json, Citation, Watch};

/// What the hooks saw of the sleep that a capture was made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(tag = "end", rename_all = "snake_case")]
pub enum Observation {
    /// The same boot ran again. The capture holds only the stretch between the two hooks.
    Returned {
        /// How far the kernel's counters moved.
        counts: Option<Counts>,
        /// How long the kernel's clock stood still.
        stopped_us: u64,
        /// Whether the hook after the sleep saw this, and not a later one.
        is_prompt: bool,
    },
    /// The next thing seen is a new boot. The capture holds what is left of the old one.
    NewBoot {
        /// Whether hibernation was asked for.
        is_hibernation: bool,
        /// Whether the batteries can have run out meanwhile.
        may_be_flat: bool,
        /// The kernel's counters when the sleep was asked for.
        counts_before: Option<Counts>,
        /// What was set to catch a hang then.
        #[serde(default, skip_serializing_if = "Watch::is_empty")]
        watch: Watch,
    },
}

/// How many suspends have ended. Hibernations are not among them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Counts {
    /// Those that came back.
    pub success: u64,
    /// Those that gave up.
    pub fail: u64,
}

/// What only an [`Observation`] shows of a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Observed {
    CountedFailure,
    NotBegun,
    NotRestored,
    MayBeFlat,
    NeverEnded,
}

impl Observation {
    /// What a capture calls this part.
    pub const PART: &'static str = "observation.json";
    pub(crate) const FORMAT: json::Format = json::Format {
        key: "stbread_observation",
        version: 1,
    };

    /// The content of a [`Kind::Observation`](crate::Kind::Observation) part.
    pub fn to_bytes(&self) -> Vec<u8> {
        Self::FORMAT.write(self)
    }

    pub(crate) fn citation() -> Citation {
        Citation::of_line(Self::PART, 1, "what the hooks saw")
    }
}
