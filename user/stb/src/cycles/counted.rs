// SPDX-License-Identifier: MIT OR Apache-2.0

//! Finds the aborts that only the kernel's count of failures shows.
//!
//! When a notifier refuses a sleep, the kernel logs just an entry and an exit. So does a good
//! sleep in a log that has been thinned out.

use super::{Cycle, CycleKind, Outcome};
use crate::{
    model::{Counts, Observation},
    Timeline,
};

/// Calls the last boot's bare cycles aborted, if there are enough counted failures for all of them.
/// `cycles` are in the order of time.
pub(super) fn find_aborts(
    cycles: &mut [Cycle],
    observation: Option<Observation>,
    timeline: &Timeline,
) {
    let (Some(counts), Some(last)) = (counts(observation, timeline), cycles.last()) else {
        return;
    };
    let boot = last.timing.boot;
    let is_counted = |it: &&mut Cycle| it.timing.boot == boot && it.kind != CycleKind::Hibernate;
    let counted = cycles.iter_mut().filter(is_counted);
    let (bare, others): (Vec<_>, Vec<_>) = counted.partition(|it| is_bare(it));
    let aborted = others.iter().filter(|it| it.outcome == Outcome::Aborted);
    let are_enough = (aborted.count() + bare.len()) as u64 <= counts.fail;
    let mut accounts = others.iter().flat_map(|it| it.accounts());
    let is_whole_log = accounts.any(|(_, it)| it.timing.has_frozen);
    if are_enough && (counts.success == 0 || is_whole_log) {
        for cycle in bare {
            cycle.conclude(Outcome::Aborted);
        }
    }
}

fn is_bare(cycle: &Cycle) -> bool {
    cycle.outcome == Outcome::Resumed
        && cycle.first_index.is_none()
        && cycle.accounts().all(|(_, it)| it.timing.is_bare())
}

/// The hooks count over the stretch that their capture holds, and `suspend_stats` over the boot.
fn counts(observation: Option<Observation>, timeline: &Timeline) -> Option<Counts> {
    match observation {
        Some(Observation::Returned { counts, .. }) => counts,
        Some(Observation::NewBoot { .. }) => None,
        None => {
            let stats = timeline.pmc.suspend_stats.last()?;
            Some(Counts {
                success: stats.success?,
                fail: stats.fail,
            })
        }
    }
}
