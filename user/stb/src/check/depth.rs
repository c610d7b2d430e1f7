// SPDX-License-Identifier: MIT OR Apache-2.0

//! How long the hardware slept, and which blocks kept it awake.

use std::cmp::Reverse;

use super::{
    cite::cite,
    findings::{Claim, Findings},
    hardware::{Hardware, Named},
};
use crate::model::{Citation, Cycle, Measure, Outcome};

/// A smaller share of the time in the deepest state is low, as amd_s2idle has it too,
const GOOD_SHARE: f64 = 0.9;
/// unless the rest is no more than going down, coming up and a few absorbed events take.
const OVERHEAD_US: f64 = 20e6;
/// Under this share the sleep has failed its purpose, even in a test of ten seconds,
const BAD_SHARE: f64 = 0.5;
/// of which going down takes the first.
const MIN_TEST_US: f64 = 8e6;
/// Good sleeps show tens of milliseconds of activity.
const MIN_ACTIVE_US: u64 = 100_000;
/// With no time asleep to compare with, a counter beyond a week is garbage.
const MAX_ACTIVE_US: f64 = 7.0 * 86_400e6;
/// These are on whenever any other block is.
const SHARED: [&str; 4] = ["CPU", "VDD", "DF", "SOC"];

/// Quotes the firmware's reading of a cycle.
pub(super) fn citation(cycle: &Cycle) -> Option<Citation> {
    let info = cycle.firmware.as_ref()?;
    let text = match (info.reached_s0i3, info.asleep_us) {
        (Some(false), _) => "Last S0i3 Status: Unknown/Fail".into(),
        (_, Some(us)) => format!("{us} us in S0i3"),
        (Some(true), None) => "Last S0i3 Status: Success".into(),
        (None, None) => return None,
    };
    Some(Citation::of_line(&info.found.part, info.found.line, &text))
}

fn is_bad(slept_us: f64, all_us: f64) -> bool {
    slept_us < all_us * BAD_SHARE && all_us >= MIN_TEST_US
}

/// Whether too little of a sleep was spent in the deepest state.
pub(crate) fn is_low(slept_us: f64, all_us: f64) -> bool {
    is_bad(slept_us, all_us) || (slept_us < all_us * GOOD_SHARE && all_us - slept_us > OVERHEAD_US)
}

/// Whether the cycle was shallow, or its residency low.
pub(super) fn is_poor(cycle: &Cycle) -> bool {
    cycle.outcome == Outcome::Shallow || low_residency(cycle).is_some()
}

/// The time in the deepest state and the time asleep, if the first is too small a share.
fn low_residency(cycle: &Cycle) -> Option<(f64, f64)> {
    let slept = cycle.durations.us(Measure::HwSleep)?;
    let all = cycle.durations.us(Measure::Asleep)?;
    is_low(slept, all).then_some((slept, all))
}

/// Returns the finding on the block that made a cycle shallow.
pub(super) fn explain<'r>(
    cycle: &Cycle,
    hardware: Hardware,
    findings: &mut Findings<'r>,
) -> Option<Claim<'r>> {
    if cycle.outcome == Outcome::Shallow {
        return blame_block(cycle, hardware, findings);
    }
    let (slept, all) = low_residency(cycle)?;
    let whole = |value: f64| Some(format!("{:.0}", value.floor()));
    let percent = match slept / all * 100.0 {
        ..1.0 => Some("under 1".into()),
        percent => whole(percent),
    };
    let fields = [
        ("percent", percent),
        ("slept", whole(slept / 1e6)),
        ("asleep", whole(all / 1e6)),
    ];
    let mut lines = cite(cycle, |account| account.proof.decisive.clone());
    lines.extend(citation(cycle));
    let claim = findings.raise("low-residency", "S0i3", &fields, [cycle.id], lines);
    if let Some(claim) = claim.filter(|_| is_bad(slept, all)) {
        findings.make_error(&claim);
    }
    blame_block(cycle, hardware, findings);
    None
}

fn blame_block<'r>(
    cycle: &Cycle,
    hardware: Hardware,
    findings: &mut Findings<'r>,
) -> Option<Claim<'r>> {
    let whole_sleep = cycle.reliable_us(Measure::Asleep);
    let most = whole_sleep.map_or(MAX_ACTIVE_US, |us| us * 1.1 + OVERHEAD_US);
    let blocks = cycle.firmware.as_ref()?.active.iter();
    let mut active: Vec<_> = blocks
        .filter_map(|block| Some((block.name.as_str(), block.us?)))
        .filter(|&(_, us)| us > 0 && us as f64 <= most && us != u64::from(u32::MAX))
        .collect();
    active.sort_by_key(|&(_, us)| Reverse(us));
    let longest = active.first()?.1;

    let words = |&(name, us): &(&str, u64)| format!("{name} {:.3} s", us as f64 / 1e6);
    let blocks = Vec::from_iter(active.iter().map(words)).join(", ");
    let mut fields = vec![("blocks", Some(blocks))];
    let stands_out = |&&(name, us): &&(&str, u64)| {
        !SHARED.contains(&name) && us >= MIN_ACTIVE_US.max(longest / 2)
    };
    let lines = citation(cycle).into_iter().collect();
    let Some((name, _)) = active.iter().find(stands_out) else {
        findings.raise("blocks-counted", "S0i3", &fields, [cycle.id], lines);
        return None;
    };
    let devices = Some(Named::list(&hardware.of_block(name), ", ")).filter(|it| !it.is_empty());
    fields.push(("devices", devices));
    findings.raise("block-active", name, &fields, [cycle.id], lines)
}
