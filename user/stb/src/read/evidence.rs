// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the readers fill in.

use std::fmt::Display;

use super::{ftrace::Ftrace, log::Log, setup, stall};
use crate::{
    model::{
        identity::{Identity, Tags},
        Cycle, Observation,
    },
    Part, Timeline,
};

/// All that a capture holds, parsed.
#[derive(Debug, Default)]
pub struct Evidence {
    /// The trace, the firmware's figures, and the warnings about any part.
    pub timeline: Timeline,
    /// The machine and its versions, if the capture says.
    pub identity: Option<Identity>,
    /// The names of the files and parts that could not be read. A warning says why.
    pub unread: Vec<String>,
    pub(crate) tags: Tags,
    pub(crate) observation: Option<Observation>,
    pub(crate) stalls: stall::Stalls,
    pub(crate) setup: setup::Setup,
    pub(crate) logs: Vec<Log>,
    pub(crate) ftraces: Vec<Ftrace>,
    /// The cycles of each log and each ftrace, in the order of the parts.
    pub(crate) cycles: Vec<Vec<Cycle>>,
}

impl Evidence {
    /// What was parsed of a part that the others can do without.
    pub(super) fn or_warn<T>(&mut self, part: &Part, parsed: Result<T, impl Display>) -> Option<T> {
        let refuse = |error| {
            warn(&mut self.timeline, part, [error]);
            self.unread.push(part.name.clone());
        };
        parsed.map_err(refuse).ok()
    }
}

pub(super) fn warn(
    timeline: &mut Timeline,
    part: &Part,
    warnings: impl IntoIterator<Item: Display>,
) {
    let named = warnings
        .into_iter()
        .map(|text| format!("{}: {text}", part.name));
    timeline.warnings.extend(named);
}
