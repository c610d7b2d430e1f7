// SPDX-License-Identifier: MIT OR Apache-2.0

//! Finds the cycle that each matched line belongs to, and drops those that mean nothing there.

use std::slice;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    bugs::SearchMatches,
    findings::{Claim, Findings, Tally},
    sequences::Sequences,
};
use crate::{
    knowledge::{
        devices::{may_be_in_dock, Device},
        rule::Scope,
        template,
    },
    model::{Account, Cycle, Outcome, Severity, Stamp},
    read::log::{Log, Match, Place},
    Rule,
};

/// How long after a cycle a line still belongs to it. The hung-task detector takes two minutes.
const REACH_US: u64 = 150_000_000;
/// In a log without stamps, how many lines after a cycle still belong to it.
const REACH_LINES: u64 = 300;
/// The drivers of a dock complain within so many lines of its going.
const UNDOCKING_LINES: u64 = 100;
/// What the kernel prints this early is a part of booting.
const BOOTING_US: u64 = 15_000_000;

/// A claim that may explain a cycle's outcome.
#[derive(Clone)]
pub(super) struct Candidate<'a> {
    pub claim: Claim<'a>,
    /// It comes after the line that decided the outcome.
    pub is_late: bool,
}

/// A cycle, its place in the report, and what this log shows of it.
#[derive(Clone, Copy)]
struct Logged<'c> {
    cycle: &'c Cycle,
    place: usize,
    account: &'c Account,
    /// How many other accounts of it come from a log, and before this one.
    copy: usize,
}

#[derive(Clone, Copy)]
enum Site<'c> {
    In(Logged<'c>),
    After(Logged<'c>),
    /// In a piece of log that shows neither a cycle nor a boot.
    Excerpt,
    Awake,
}

struct LogCycles<'c> {
    log: &'c Log,
    /// In the order of time.
    cycles: Vec<Logged<'c>>,
    /// Where each begins.
    starts: Vec<Place>,
}

/// Adds a log's findings, and gives each cycle its `candidates`.
pub(super) fn place<'a>(
    log: &'a Log,
    cycles: &[Cycle],
    candidates: &mut [Vec<Candidate<'a>>],
    findings: &mut Findings<'a>,
    search_matches: &mut SearchMatches<'a>,
) {
    let in_log = LogCycles::new(log, cycles);
    let hits = log.matches.iter().map(|it| &it.first.hit);
    let faults = hits.filter(|hit| is_faulty_reset(&hit.rule));
    let faulty_resets: FxHashSet<_> = faults
        .filter_map(|it| template::get(&it.fields, "value"))
        .collect();
    let (mut taken, mut begun) = (None, 0);
    let mut parents = Parents::default();
    for logged in &in_log.cycles {
        for (device, line) in &logged.account.proof.unplugged {
            let (id, line) = (logged.cycle.id, vec![line.clone()]);
            findings.raise("unplugged", device, &[], [id], line);
        }
    }
    let sequences = Sequences::of(log);
    for (at, matched) in sequences.ends() {
        let (rule, line) = (&*matched.first.hit.rule, matched.first.line);
        begun = in_log.begun(line, begun);
        let follows = rule.after.is_some() && rule.scope == Scope::Sleep;
        let site = in_log.site(matched, begun, follows);
        if rule.is_search {
            let mut words = matched.first.hit.text.split(' ');
            let (driver, device) = (words.next(), words.next());
            let device = device.and_then(|it| it.strip_suffix(':'));
            if !rule.is_presence && is_unplugged(log, site, line, driver, device) {
                continue;
            }
            let matched = search_matches.entry(&rule.id).or_default();
            matched.last = Some(sequences.citation(at));
            matched.cycles.extend(site.cycle().map(|it| it.cycle.id));
            if !matches!(site, Site::Awake) {
                matched.near_sleep.clone_from(&matched.last);
            }
            continue;
        }
        let mut claim = sequences.claim(at);
        parents.adopt(&mut claim, line, site.cycle().map(|it| it.cycle.id));
        let (driver, subject) = (claim.field("driver"), claim.field("subject"));
        if rule.harmless || is_unplugged(log, site, line, driver, subject) {
            taken = Some(line);
            continue;
        }
        let (about, is_candidate) = match (rule.scope, &site) {
            // Of the rules that match a line, the first that applies there has it.
            _ if taken == Some(line) => continue,
            (Scope::Boot, _) => (in_log.died_before(line, begun), true),
            (Scope::Setup, _) => (in_log.rest_of_boot(line, begun), true),
            (_, Site::In(logged)) => (slice::from_ref(logged), true),
            (Scope::Cycle, _) => continue,
            (_, Site::After(logged)) => (
                slice::from_ref(logged),
                in_log.is_undecided(logged.account, line),
            ),
            _ => (&[][..], false),
        };
        let fits = |it: &Logged| is_candidate && rule.only.contains(&it.cycle.outcome);
        let is_stray = rule.scope == Scope::Sleep && matches!(site, Site::Awake);
        if (!rule.only.is_empty() && !about.iter().any(fits))
            || (is_stray && rule.severity != Severity::Error)
        {
            continue;
        }
        taken = Some(line);
        // If the reset reason includes a fault, only the fault is shown.
        let is_ordinary_reset = rule.scope == Scope::Boot && !is_faulty_reset(rule);
        let has_fault = |value| faulty_resets.contains(value);
        if is_ordinary_reset && claim.field("value").is_some_and(has_fault) {
            continue;
        }
        claim.citations = sequences.citations(at);
        let nearest = site.cycle().or(in_log.cycles.first().copied());
        let tally = Tally {
            count: matched.count,
            copy: nearest.map_or(0, |it| it.copy),
            is_stray,
        };
        findings.add(&claim, tally, about.iter().map(|it| it.cycle.id));
        for logged in about.iter().filter(|_| is_candidate) {
            let (outcome, decisive) = (&logged.cycle.outcome, &logged.account.proof.decisive);
            if is_faulty_reset(rule)
                || rule.proves.contains(outcome)
                || rule.suggests.contains(outcome)
            {
                candidates[logged.place].push(Candidate {
                    claim: claim.clone(),
                    is_late: decisive.is_some() && !in_log.is_undecided(logged.account, line),
                });
            }
        }
    }
}

/// Whether somebody has unplugged the `device` that `line` is about.
fn is_unplugged(
    log: &Log,
    site: Site,
    line: u64,
    driver: Option<&str>,
    device: Option<&str>,
) -> bool {
    let Some(device) = device else {
        return false;
    };
    let proof = site.cycle().map(|it| &it.account.proof);
    let mut absent = proof.into_iter().flat_map(|it| &it.unplugged);
    let has_failed = matches!(site, Site::In(it) if it.cycle.outcome.is_failure());
    let undockings = &log.undockings;
    let next = undockings.get(undockings.partition_point(|it| it + UNDOCKING_LINES < line));
    let is_undocking = next.is_some_and(|&it| it <= line + UNDOCKING_LINES);
    let is_in_dock = || driver.is_some_and(|it| may_be_in_dock(it, device));
    absent.any(|(it, _)| **it == *device) || (is_undocking && !has_failed && is_in_dock())
}

impl<'c> Site<'c> {
    fn cycle(self) -> Option<Logged<'c>> {
        match self {
            Self::In(logged) | Self::After(logged) => Some(logged),
            Self::Excerpt | Self::Awake => None,
        }
    }
}

/// For each kind of device, the last one that a line was about.
#[derive(Default)]
struct Parents(FxHashMap<&'static str, Parent>);

struct Parent {
    /// Its driver and its subject.
    fields: template::Fields,
    line: u64,
    cycle: Option<usize>,
}

impl Parents {
    /// Makes a claim on a child such as `phy0` one on the card that has just failed before it.
    fn adopt(&mut self, claim: &mut Claim, line: u64, cycle: Option<usize>) -> Option<()> {
        let (driver, subject) = (claim.field("driver")?, claim.field("subject")?);
        let device = Device::of(driver)?;
        if !device.has_class(driver) {
            let fields = [("driver", driver), ("subject", subject)];
            let fields = fields.map(|(name, value)| (name.into(), value.into()));
            let parent = Parent {
                fields: fields.into(),
                line,
                cycle,
            };
            self.0.insert(&device.part, parent);
            return None;
        }
        let parent = self.0.get(&*device.part)?;
        let is_in_same_cycle = cycle.is_some() && cycle == parent.cycle;
        (is_in_same_cycle || parent.line.abs_diff(line) <= REACH_LINES).then(|| {
            claim.fields = [&parent.fields[..], &claim.fields[..]].concat().into();
        })
    }
}

fn is_faulty_reset(rule: &Rule) -> bool {
    rule.scope == Scope::Boot && rule.severity != Severity::Info
}

impl<'c> LogCycles<'c> {
    fn new(log: &'c Log, all: &'c [Cycle]) -> Self {
        let mut cycles = Vec::new();
        for (place, cycle) in all.iter().enumerate() {
            let logged = cycle.accounts().filter(|(_, it)| it.timing.from_log);
            let own = logged.enumerate().filter(|(_, it)| it.0.part == log.name);
            cycles.extend(own.map(|(copy, (_, account))| Logged {
                cycle,
                place,
                account,
                copy,
            }));
        }
        cycles.sort_by_key(|it| log.place(it.account.first_line));
        let starts = cycles.iter().map(|it| log.place(it.account.first_line));
        Self {
            log,
            starts: starts.collect(),
            cycles,
        }
    }

    /// Whether the line that decides a cycle is this one, or still to come.
    fn is_undecided(&self, account: &Account, line: u64) -> bool {
        let decisive = account.proof.decisive.as_ref();
        decisive.is_some_and(|it| self.log.place(line) <= self.log.place(it.number()))
    }

    /// How many cycles begin no later than `line`, given that `some` do.
    fn begun(&self, line: u64, some: usize) -> usize {
        let (place, later) = (self.log.place(line), self.starts[some..].iter());
        some + later.take_while(|&&start| start <= place).count()
    }

    fn is_near(&self, from: (u64, Option<Stamp>), to: (u64, Option<Stamp>)) -> bool {
        let close = match from.1.zip(to.1).filter(|(a, b)| a.clock == b.clock) {
            // An uptime that has fallen is another boot's.
            Some((a, b)) if a.is_kernels() && a.us.saturating_sub(b.us) > BOOTING_US => false,
            Some((a, b)) => a.us.abs_diff(b.us) <= REACH_US,
            None => from.0.abs_diff(to.0) <= REACH_LINES,
        };
        let is_backward = self.log.place(to.0) < self.log.place(from.0);
        close && (is_backward || self.log.boots_between(from.0, to.0) == 0)
    }

    fn site(&self, matched: &Match, begun: usize, follows: bool) -> Site<'c> {
        let first = (matched.first.line, matched.first.stamp);
        let last = matched.last.as_ref();
        let last = last.map_or(first, |it| (it.line, it.stamp));
        let before = self.cycles[..begun].last().copied();
        let holds = |it: &Logged| self.log.place(first.0) <= self.log.place(it.account.last_line);
        let lacks_start = |Logged { account, .. }: &Logged| {
            !account.timing.entered
                && self.is_near(last, (account.first_line, account.timing.start))
        };
        // A line that follows another belongs to the same cycle, which can only be the one before.
        let next = self.cycles.get(begun).copied().filter(|_| !follows);
        if let Some(logged) = before.filter(holds).or(next.filter(lacks_start)) {
            return Site::In(logged);
        }
        let is_near =
            |it: &Logged| self.is_near((it.account.last_line, it.account.timing.end), first);
        let is_booting = first
            .1
            .is_some_and(|it| it.is_kernels() && it.us < BOOTING_US);
        match before.filter(is_near) {
            Some(logged) if logged.account.timing.exited => Site::After(logged),
            Some(logged) => Site::In(logged),
            None if self.cycles.is_empty() && self.log.boots.is_empty() && !is_booting => {
                Site::Excerpt
            }
            None => Site::Awake,
        }
    }

    /// The cycle in which the boot before that of `line` died, if there is one.
    fn died_before(&self, line: u64, begun: usize) -> &[Logged<'c>] {
        let has_died = |last: &Logged| {
            last.cycle.outcome == Outcome::NeverResumed
                && self.log.boots_between(last.account.last_line, line) <= 1
        };
        match &self.cycles[..begun] {
            [.., last] if has_died(last) => slice::from_ref(last),
            _ => &[],
        }
    }

    fn rest_of_boot(&self, line: u64, begun: usize) -> &[Logged<'c>] {
        let later = &self.cycles[begun..];
        let is_same_boot = |Logged { account, .. }: &&Logged| {
            account.timing.boot == later[0].account.timing.boot
                && self.log.boots_between(line, account.first_line) == 0
        };
        &later[..later.iter().take_while(is_same_boot).count()]
    }
}
