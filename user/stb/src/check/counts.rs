// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the counters hold and no log shows.

use super::findings::{Claim, Findings};
use crate::model::{Account, Citation, Cycle, Outcome};
use crate::read::counters::pmc::Stats;

/// The rule for counters that show no time in the deepest state.
pub(super) const NO_RESIDENCY: &str = "no-residency";

/// Returns the cause of the one failed cycle whose failure no log or ftrace shows, with its id.
pub(super) fn explain<'r>(
    stats: &Stats,
    cycles: &[Cycle],
    findings: &mut Findings<'r>,
) -> Option<(usize, Claim<'r>)> {
    let stats = stats.suspend_stats.last()?;
    let is_counted = |c: &&Cycle| matches!(c.outcome, Outcome::Aborted | Outcome::ResumeFailed);
    let shows_nothing = |it: &Account| it.timing.is_bare() && it.proof.decisive.is_none();
    let (own, shown): (Vec<_>, Vec<_>) = cycles
        .iter()
        .filter(is_counted)
        .partition(|cycle| cycle.accounts().all(|(_, it)| shows_nothing(it)));
    let failed = match stats.failures() {
        count if count <= shown.len() as u64 => return None,
        1 => "1 failure".into(),
        count => format!("{count} failures"),
    };
    let fields = [
        ("failed", Some(failed)),
        ("step", stats.last_failed_step.clone()),
        ("device", stats.last_failed_dev.clone()),
        ("errno", stats.last_failed_errno.map(|n| n.to_string())),
    ];
    let subject = stats.culprit().unwrap_or("suspend_stats");
    let line = Citation::of_line(&stats.found.part, stats.found.line, "suspend_stats");
    let ids = own.iter().map(|cycle| cycle.id);
    let claim = findings.raise("counted-failures", subject, &fields, ids, vec![line])?;
    let ([cycle], Some(_)) = (&own[..], stats.culprit()) else {
        return None;
    };
    Some((cycle.id, claim))
}

/// Reports counters that are still at zero. That decides no outcome, since they also are
/// before the first sleep and after S3.
pub(super) fn find_no_residency(stats: &Stats, cycles: &[Cycle], findings: &mut Findings) {
    let is_open = |cycle: &Cycle| {
        cycle.kind.may_be_s2idle() && !cycle.is_dry_run && cycle.outcome == Outcome::Resumed
    };
    let counted = stats.suspend_stats.last();
    let sleeps = counted.and_then(|counted| counted.success);
    if sleeps == Some(0) || !cycles.last().is_none_or(is_open) {
        return;
    }
    let total = counted.filter(|c| sleeps.is_some() && c.total_hw_sleep_us == Some(0));
    let last = stats.s0ix_stats.last();
    let last = last.filter(|it| it.residency_us == Some(0));
    let (file, found, text) = match (total, last) {
        (Some(total), _) => ("suspend_stats", &total.found, "total_hw_sleep: 0"),
        (_, Some(last)) => ("s0ix_stats", &last.found, "Residency Time: 0"),
        _ => return,
    };
    let words = |count| format!("{count} sleep{}", if count == 1 { "" } else { "s" });
    let fields = [("sleeps", total.and(sleeps).map(words))];
    let line = Citation::of_line(&found.part, found.line, text);
    let ids = cycles.last().map(|cycle| cycle.id);
    findings.raise(NO_RESIDENCY, file, &fields, ids, vec![line]);
}
