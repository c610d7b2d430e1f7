// SPDX-License-Identifier: MIT OR Apache-2.0

//! Reads from a log what was watching each of its sleeps.

use std::sync::Arc;

use crate::{
    abi::stall::State,
    model::{Account, Citation, HashMatch, Outcome, RecorderState, Stamp, Unrecorded, Watch},
    read::log::{Log, WatchLine, WatchMessage},
};

/// One cycle of a log.
#[derive(Debug)]
pub(crate) struct LoggedSleep {
    pub part: Arc<str>,
    pub first_line: u64,
    /// The recorder's id, and its number for this sleep.
    pub counted: Option<(u64, u32)>,
    /// If that number only follows from the one before: when the sleep began.
    pub presumed_start: Option<Stamp>,
    /// Set unless the log shows its end.
    pub unrecorded: Option<Unrecorded>,
}

/// The last known state of the stall recorder and of `pm_trace` in one boot, each with its line.
#[derive(Default)]
struct Watchers {
    recorder: Option<(u64, State)>,
    pm_trace: Option<(u64, bool)>,
}

impl Watchers {
    fn take(&mut self, line: &WatchLine) {
        match line.says {
            WatchMessage::Switched(state) | WatchMessage::SleepBegins(state) => {
                self.recorder = Some((line.line, state));
            }
            WatchMessage::HasPmTrace => self.pm_trace = Some((line.line, false)),
            WatchMessage::PmTraceOn => self.pm_trace = Some((line.line, true)),
            WatchMessage::HashMatches { .. } => {}
        }
    }
}

/// Each cycle of `log`, oldest first. A log that says nothing of a watcher gives none.
pub(super) fn sleeps(log: &Log) -> Vec<LoggedSleep> {
    if log.watch_lines.is_empty() {
        return Vec::new();
    }
    let cycles = log.cycles.iter();
    let cycles = cycles.filter_map(|cycle| Some((cycle.outcome, cycle.accounts().next()?.1)));
    let (mut cycles, mut sleeps) = (cycles.peekable(), Vec::new());
    let lines_before = |account: &Account| {
        let start = log.place(account.first_line);
        log.watch_lines
            .partition_point(|it| log.place(it.line) < start)
    };
    let (mut watchers, mut taken) = (Watchers::default(), 0);
    while let Some((outcome, account)) = cycles.next() {
        let start = lines_before(account).max(taken);
        for line in &log.watch_lines[taken..start] {
            watchers.take(line);
        }
        let next = cycles.peek().map(|&(_, next)| next);
        let end = next.map_or(log.watch_lines.len(), lines_before).max(start);
        let later = &log.watch_lines[start..end];
        sleeps.push(sleep(log, account, &watchers, later));
        taken = start;

        // A new boot may have begun without a line that says so.
        let is_last_of_boot = next.is_some_and(|it| it.timing.boot != account.timing.boot);
        if outcome == Outcome::NeverResumed || is_last_of_boot {
            watchers = Watchers::default();
            taken += usize::from(own_line(log, account, later).is_some());
        }
    }
    sleeps
}

/// The recorder's line for the sleep. `later` are the lines from its start to the next one's.
fn own_line(log: &Log, account: &Account, later: &[WatchLine]) -> Option<(u64, State)> {
    let first = later.first()?;
    let WatchMessage::SleepBegins(state) = first.says else {
        return None;
    };
    let is_within = !account.timing.exited || log.place(first.line) <= log.place(account.last_line);
    let is_same_boot = log.boots_between(account.first_line, first.line) == 0;
    (is_within && is_same_boot).then_some((first.line, state))
}

fn sleep(log: &Log, account: &Account, watchers: &Watchers, later: &[WatchLine]) -> LoggedSleep {
    let is_same_boot = |line| log.boots_between(line, account.first_line) == 0;
    let (own, is_open) = (own_line(log, account, later), !account.timing.exited);
    // A journal freezes before it has the line of the sleep that never ends.
    let before = watchers.recorder.filter(|it| is_open && is_same_boot(it.0));
    let presumed = before.filter(|(_, state)| own.is_none() && state.limit_secs > 0);
    let presumed = presumed.map(|(_, state)| (state.id, state.sleeps.saturating_add(1)));

    let unrecorded = is_open.then(|| {
        let recorder = own.or(before);
        let pm_trace = watchers.pm_trace.filter(|it| is_same_boot(it.0));
        let is_next_boot = |it: &&WatchLine| log.boots_between(account.last_line, it.line) <= 1;
        let next_boot = || later.iter().take_while(is_next_boot);
        let has_pm_trace = next_boot().any(|it| matches!(it.says, WatchMessage::HasPmTrace));
        Unrecorded {
            watch: Watch {
                recorder: recorder.map(|(_, state)| RecorderState(state)),
                pm_trace: pm_trace.map(|it| it.1).or(has_pm_trace.then_some(false)),
            },
            citation: recorder.map(|(line, state)| {
                let text = format!("amd_stb: {}{state}", State::LEAD);
                Citation::of_line(&log.name, line, &text)
            }),
            is_searched: false,
            hash_matches: hash_matches(log, next_boot()),
        }
    });
    LoggedSleep {
        part: log.name.clone(),
        first_line: account.first_line,
        counted: own.map(|(_, state)| (state.id, state.sleeps)).or(presumed),
        presumed_start: presumed.and(account.timing.start),
        unrecorded,
    }
}

pub(super) fn hash_matches<'a>(
    log: &Log,
    lines: impl Iterator<Item = &'a WatchLine>,
) -> Vec<HashMatch> {
    let found = |it: &WatchLine| {
        let WatchMessage::HashMatches { driver, device } = &it.says else {
            return None;
        };
        let text = format!("{driver} {device}: hash matches");
        Some(HashMatch {
            driver: driver.to_string(),
            device: device.to_string(),
            citation: Citation::of_line(&log.name, it.line, text.trim_start()),
        })
    };
    lines.filter_map(found).collect()
}
