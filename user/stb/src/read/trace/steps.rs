// SPDX-License-Identifier: MIT OR Apache-2.0

//! The moments that Linux's codes and the driver's anchors mark in a trace.

use std::ops::Range;

use crate::abi::{DriverCode, Moment, LINUX_CHECK, LINUX_PREPARE, LINUX_READ, LINUX_RESTORE};

/// How many entries from its load anchors a boot tag's words may lie.
pub(crate) const TAG_REACH: usize = 16;

/// One moment, marked by Linux, by the driver, or by both in quick succession.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// What happened. A read of the trace is a [`Moment::Snapshot`].
    pub moment: Moment,
    /// The entry that stands for it: Linux's if there is one, else the anchor.
    pub index: usize,
    /// The first entry that marks it.
    pub first: usize,
    /// The last entry that marks it.
    pub last: usize,
}

/// The moment that one of Linux's codes marks.
#[inline]
pub(crate) fn linux_moment(code: u32) -> Option<Moment> {
    match code {
        LINUX_PREPARE => Some(Moment::Prepare),
        LINUX_CHECK => Some(Moment::Check),
        LINUX_RESTORE => Some(Moment::Restore),
        LINUX_READ => Some(Moment::Snapshot),
        _ => None,
    }
}

/// The moment and the number of an anchor.
#[inline]
pub(crate) fn anchor_parts(code: u32) -> Option<(Moment, u16)> {
    match DriverCode::decode(code)? {
        DriverCode::Anchor { moment, number } => Some((moment, number)),
        _ => None,
    }
}

pub(crate) fn is_boot_tag(code: u32) -> bool {
    matches!(DriverCode::decode(code), Some(DriverCode::BootTag(_)))
}

/// One writer's mark of a moment.
#[derive(Clone, Copy)]
struct Mark {
    index: usize,
    moment: Moment,
    /// `None` for Linux's.
    number: Option<u16>,
}

/// Every mark. A payload word can look like an anchor, so one counts only if `vouched` for or
/// numbered like an anchor near it.
fn marks(codes: &[u32], vouched: impl Fn(usize) -> bool) -> Vec<Mark> {
    const NEIGHBOURS: usize = 3;
    // Linux and the driver share a top byte, which few codes have.
    let is_kernels = |&(_, code): &(_, &u32)| code >> 24 == LINUX_PREPARE >> 24;
    let all = codes.iter().enumerate().filter(is_kernels);
    let all = all.filter_map(|(index, &code)| {
        let (moment, number) = match linux_moment(code) {
            Some(moment) => (moment, None),
            None => anchor_parts(code).map(|(moment, number)| (moment, Some(number)))?,
        };
        Some(Mark {
            index,
            moment,
            number,
        })
    });
    let mut marks: Vec<_> = all.collect();
    let numbers: Vec<_> = marks.iter().filter_map(|mark| mark.number).collect();
    let follows = |before: u16, after: u16| (1..=4).contains(&after.wrapping_sub(before));
    let mut seen = 0;
    marks.retain(|mark| {
        let Some(number) = mark.number else {
            return true;
        };
        let (before, after) = (&numbers[..seen], &numbers[seen + 1..]);
        seen += 1;
        let mut before = before.iter().rev().take(NEIGHBOURS);
        let mut after = after.iter().take(NEIGHBOURS);
        before.any(|&other| follows(other, number))
            || after.any(|&other| follows(number, other))
            || vouched(mark.index)
    });
    marks
}

/// Whether two marks of a moment have the anchor first; `None` if they are not a pair.
fn anchor_leads(a: &Mark, b: &Mark) -> Option<bool> {
    (a.moment == b.moment && a.number.is_some() != b.number.is_some()).then(|| a.number.is_some())
}

/// The steps of a trace, in order.
pub(crate) fn find(codes: &[u32], vouched: impl Fn(usize) -> bool) -> Vec<Step> {
    let marks = marks(codes, vouched);
    // Checks repeat, so only a prepare or a restore shows whose hook runs first.
    let hook_order = |a: &Mark, b: &Mark| {
        anchor_leads(a, b).filter(|_| matches!(a.moment, Moment::Prepare | Moment::Restore))
    };
    let mut order = marks.windows(2).find_map(|w| hook_order(&w[0], &w[1]));
    let mut steps: Vec<Step> = Vec::new();
    let mut marks = marks.into_iter().peekable();
    while let Some(mark) = marks.next() {
        let partner = marks.next_if(|next| {
            order = hook_order(&mark, next).or(order);
            anchor_leads(&mark, next).is_some_and(|leads| match mark.moment {
                Moment::Snapshot => leads,
                _ => order.is_none_or(|order| order == leads),
            })
        });
        let last = partner.map_or(mark.index, |partner| partner.index);
        let mut first = mark.index;
        if mark.moment == Moment::Load {
            let free = steps.last().map_or(0, |step| step.last + 1);
            let mut reach = free.max(first.saturating_sub(TAG_REACH))..first;
            first = reach.find(|&at| is_boot_tag(codes[at])).unwrap_or(first);
        }
        steps.push(Step {
            moment: mark.moment,
            index: mark.number.map_or(mark.index, |_| last),
            first,
            last,
        });
    }
    steps
}

/// Where the machine may have slept: each range holds the entries whose side of the sleep is
/// unknown, and ends at the first that is surely after it. A range may be empty.
pub(crate) fn sleeps(steps: &[Step], len: usize) -> Vec<Range<usize>> {
    use Moment::*;
    // A read of the trace can come just before tasks freeze or just after they thaw, so `earlier`
    // and `later` are the nearest steps that are no reads.
    let moments = steps.iter().map(|step| step.moment);
    let (mut earlier, mut later) = (None, moments.filter(|&it| it != Snapshot).peekable());
    let mut sleeps = Vec::new();
    for gap in 0..=steps.len() {
        let (before, after) = (steps[..gap].last(), steps.get(gap));
        if before.is_some_and(|step| step.moment != Snapshot) {
            earlier = later.next();
        }
        let may_have_slept = match (earlier, later.peek()) {
            (Some(Restore), Some(SuspendEnd)) => false,
            (Some(SuspendBegin), Some(SuspendEnd)) => true,
            (Some(HibernateBegin), Some(HibernateEnd)) => true,
            _ => match (before.map(|s| s.moment), after.map(|s| s.moment)) {
                (Some(Prepare), Some(Check)) => false,
                (Some(Check | HibernateBegin), _) => true,
                (_, Some(Check | Restore | SuspendEnd | HibernateEnd)) => true,
                _ => false,
            },
        };
        if may_have_slept {
            sleeps.push(before.map_or(0, |s| s.last + 1)..after.map_or(len, |s| s.first));
        }
    }
    sleeps
}
