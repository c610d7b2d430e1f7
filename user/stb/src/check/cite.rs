// SPDX-License-Identifier: MIT OR Apache-2.0

//! Quotes the lines of a cycle's logs and ftraces.

use crate::model::{Account, Citation, Cycle};

/// The lines that `pick` takes from the first of a cycle's accounts that has any.
pub(super) fn cite<I: IntoIterator<Item = Citation>>(
    cycle: &Cycle,
    pick: impl Fn(&Account) -> I,
) -> Vec<Citation> {
    let mut each = cycle.accounts().map(|(_, it)| Vec::from_iter(pick(it)));
    each.find(|lines| !lines.is_empty()).unwrap_or_default()
}
