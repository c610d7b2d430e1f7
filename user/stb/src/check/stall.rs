// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the record of a stall says of its cycle, and what the lack of one does.

use super::{
    bugs::SearchMatches,
    findings::{Claim, Findings},
};
use crate::{
    abi::stall::{function_of, Awaited, Phase},
    model::{Citation, Cycle, CycleKind, Outcome, Stall, StalledTask, Unrecorded},
    read::log::Meaning,
    Rules,
};

/// The starts of the names of functions that only wait, for whoever called them.
const WAITS: [&str; 17] = [
    "?",
    "msleep",
    "usleep_range",
    "schedule",
    "wait_for_",
    "wait_woken",
    "down",
    "flush_work",
    "cancel_work",
    "delay_",
    "const_udelay",
    "udelay",
    "synchronize_",
    "asm_",
    "sysvec_",
    "irqentry_",
    "raw_spin_",
];

/// What the stall recorder and `pm_trace` add to a cycle.
#[derive(Default)]
pub(super) struct Verdict<'r> {
    /// Names the culprit.
    pub proven: Option<Claim<'r>>,
    /// Says where the sleep stood, and names no culprit.
    pub located: Option<Claim<'r>>,
    /// A guess.
    pub suspected: Option<Claim<'r>>,
}

pub(super) fn explain<'r>(cycle: &Cycle, findings: &mut Findings<'r>) -> Verdict<'r> {
    match (&cycle.stall, &cycle.unrecorded) {
        (Some(stall), _) => recorded(cycle, stall, findings),
        (None, Some(unrecorded)) => Verdict {
            suspected: unrecorded_hang(cycle, unrecorded, findings),
            ..Verdict::default()
        },
        (None, None) => Verdict::default(),
    }
}

/// Lets known bugs see the stack of a stall, as they see one in a log.
pub(super) fn search_stack<'r>(
    cycle: &Cycle,
    rules: &'r Rules,
    search_matches: &mut SearchMatches<'r>,
) {
    let Some(stall) = &cycle.stall else { return };
    for frame in citations(stall, &stall.tasks[0]).into_iter().skip(1) {
        let hits = Meaning::of(&frame.text, rules).map(|it| it.hits);
        let searches = hits.iter().flatten().filter(|hit| hit.rule.is_search);
        for rule in searches.filter_map(|hit| rules.get(&hit.rule.id)) {
            let matched = search_matches.entry(&rule.id).or_default();
            (matched.near_sleep, matched.last) = (Some(frame.clone()), Some(frame.clone()));
            matched.cycles.push(cycle.id);
        }
    }
}

fn recorded<'r>(cycle: &Cycle, stall: &Stall, findings: &mut Findings<'r>) -> Verdict<'r> {
    let mut raise = |rule, subject: &str, driver: Option<&str>, task: &StalledTask| {
        let awaited = task.awaited.map(|it| match it {
            Awaited::Lock => "a lock".into(),
            Awaited::Device => "the power management of a device".into(),
        });
        let seconds = task.ms.saturating_add(500) / 1000;
        let fields = [
            ("driver", driver.map(String::from)),
            ("callback", stall.callback.clone()),
            ("where", Some(whereabouts(stall))),
            ("seconds", Some(seconds.to_string())),
            ("function", function(task).map(String::from)),
            ("awaited", awaited),
        ];
        findings.raise(rule, subject, &fields, [cycle.id], citations(stall, task))
    };
    let (blamed, mut verdict) = (&stall.tasks[0], Verdict::default());
    let (device, driver) = (blamed.device.as_deref(), blamed.driver.as_deref());
    if cycle.outcome != Outcome::NeverResumed {
        let subject = device.unwrap_or("The kernel");
        raise("stall-outlived", subject, driver, blamed);
        return verdict;
    }
    match (device, notifier(stall)) {
        (Some(device), _) if blamed.awaited == Some(Awaited::Device) => {
            verdict.located = raise("stall-behind-device", device, driver, blamed);
        }
        (Some(device), _) => verdict.proven = raise("stall-device", device, driver, blamed),
        (None, Some(frame)) => {
            verdict.proven = raise("stall-notifier", function_of(frame), module(frame), blamed);
        }
        (None, None) => verdict.located = raise("stall-phase", stall.phase.key(), None, blamed),
    }
    for task in stall.tasks[1..].iter().filter(|task| task.is_stuck) {
        let rule = task.awaited.map_or("stall-too", |_| "stall-waiter");
        if let Some(device) = &task.device {
            raise(rule, device, task.driver.as_deref(), task);
        }
    }
    verdict
}

/// The task's own line, and its stack.
fn citations(stall: &Stall, task: &StalledTask) -> Vec<Citation> {
    let who = [&task.driver, &task.device].into_iter().flatten();
    let who = who.cloned().reduce(|a, b| format!("{a} {b}"));
    let (who, phase) = (who.as_deref().unwrap_or("the sleep"), stall.phase.key());
    let place = if stall.is_after_phase { "after" } else { "in" };
    let heading = format!("{who}: {} ms {place} {phase}", task.ms);
    let texts = [&heading].into_iter().chain(&task.stack).zip(task.line..);
    let cite = |(text, line): (&String, u64)| Citation::of_line(&stall.part, line, text);
    texts.map(cite).collect()
}

fn module(frame: &str) -> Option<&str> {
    frame.split_once(" [")?.1.split([']', ' ']).next()
}

fn only_waits(frame: &str) -> bool {
    let name = frame.trim_start_matches('_');
    module(frame).is_none() && WAITS.iter().any(|start| name.starts_with(start))
}

/// The innermost function of a module or else, of those that do more than wait, of the kernel.
fn function(task: &StalledTask) -> Option<&str> {
    let frames = || task.stack.iter().map(String::as_str);
    let own = frames().find(|frame| module(frame).is_some());
    own.or(frames().find(|frame| !only_waits(frame)))
        .map(function_of)
}

/// The frame of the PM notifier that the sleep was in. One that ends in a jump leaves none.
fn notifier(stall: &Stall) -> Option<&str> {
    let stack = &stall.tasks[0].stack;
    let is_chain = |frame: &String| function_of(frame).contains("notifier_call_chain");
    // A notifier may run a chain of its own, so it is the outermost that counts.
    let outermost = stack.iter().rposition(is_chain)?;
    let called = stack[..outermost].iter().rfind(|frame| !is_chain(frame))?;
    let is_in_notifiers = matches!(stall.phase, Phase::Notifiers | Phase::ResumeNotifiers);
    (is_in_notifiers && !only_waits(called)).then_some(called)
}

fn whereabouts(stall: &Stall) -> String {
    let words = match (stall.phase, stall.is_after_phase) {
        (Phase::Notifiers, _) => "before the sleep",
        (Phase::ResumeNotifiers, _) => "after the sleep",
        (Phase::Freeze, _) => "after tasks had frozen",
        (Phase::SuspendNoirq, true) => "after every device had suspended",
        (Phase::Asleep, _) => "after the wake, before any device had resumed",
        (phase, true) => return format!("after the phase {}", phase.key()),
        (phase, false) => return format!("in the phase {}", phase.key()),
    };
    words.into()
}

fn unrecorded_hang<'r>(
    cycle: &Cycle,
    unrecorded: &Unrecorded,
    findings: &mut Findings<'r>,
) -> Option<Claim<'r>> {
    let watch = &unrecorded.watch;
    let has_hung = cycle.outcome == Outcome::NeverResumed;
    let is_traced = has_hung && watch.pm_trace == Some(true);
    let mut matched = None;
    for found in unrecorded.hash_matches.iter().filter(|_| is_traced) {
        let driver = Some(found.driver.clone()).filter(|it| !it.is_empty());
        let (fields, line) = ([("driver", driver)], vec![found.citation.clone()]);
        let claim = findings.raise("pm-trace-match", &found.device, &fields, [cycle.id], line);
        matched = matched.or(claim);
    }

    let Some(state) = watch.recorder.map(|it| it.0).filter(|it| it.is_armed()) else {
        return matched;
    };
    let could_trace = watch.pm_trace == Some(false);
    let fields = [
        ("seconds", Some(state.limit_secs.to_string())),
        ("pm_trace", could_trace.then(String::new)),
    ];
    let line = Vec::from_iter(unrecorded.citation.clone());
    let mut raise =
        |rule, subject| findings.raise(rule, subject, &fields, [cycle.id], line.clone());
    if !unrecorded.is_searched && !cycle.outcome.has_ended() {
        raise("stall-record-unread", "stall recorder");
        return matched;
    }
    // A hibernation whose image is not found leaves no record either, and has not hung.
    let is_telling = has_hung && cycle.kind != CycleKind::Hibernate;
    let silence = is_telling.then(|| raise("stall-no-record", "firmware"));
    matched.or(silence.flatten())
}
