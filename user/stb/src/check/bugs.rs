// SPDX-License-Identifier: MIT OR Apache-2.0

//! Recognises the findings that are known bugs, and puts the fix before their advice.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::findings::Findings;
use crate::{
    knowledge::{
        bug::Bug,
        devices::how_to_boot_with,
        expression::Expression,
        version::{is_older, Version},
    },
    model::{identity::Identity, Citation, Finding, FindingKey, KnownBug, Severity},
    read::log::Log,
    Rules,
};

const ALREADY_FIXED: &str = "Your kernel already has the fix for an earlier fault like this one. ";

/// The lines that one of a bug's searches has found, by the id of that search.
pub(super) type SearchMatches<'r> = FxHashMap<&'r str, SearchMatch>;

#[derive(Default)]
pub(super) struct SearchMatch {
    /// The last line that lies in or near a sleep, or in an excerpt.
    pub near_sleep: Option<Citation>,
    /// The last of all.
    pub last: Option<Citation>,
    pub cycles: Vec<usize>,
}

/// What a bug's conditions are held against.
pub(super) struct Circumstances<'a> {
    pub logs: &'a [Log],
    pub identity: Option<&'a Identity>,
    pub search_matches: SearchMatches<'a>,
}

/// A bug of which no condition is known to fail.
struct Fit<'r> {
    bug: &'r Bug,
    confirmed: usize,
    is_guess: bool,
    kernel: Option<String>,
    /// Only the symptom fits: the kernel that showed it has the fix.
    is_fixed: bool,
}

impl Fit<'_> {
    /// The best is the greatest. Of equal guesses, the bug fixed last is the likeliest to remain.
    fn rank(&self) -> (bool, bool, usize, Option<[u32; 2]>) {
        let fix = self.bug.fixed_in.first().and_then(|it| Version::parse(it));
        let series = fix.map(|it| it.series);
        (!self.is_fixed, !self.is_guess, self.confirmed, series)
    }
}

impl Circumstances<'_> {
    /// Gives each finding the bug that fits it best. A symptom that no finding quotes makes one.
    /// Returns the findings whose advice has changed, because the kernel has the bug's fix.
    pub fn name_bugs(&self, rules: &Rules, findings: &mut Findings) -> HashSet<FindingKey> {
        // This spares a capture with nothing amiss the parsing of the rules.
        if self.search_matches.is_empty() && findings.list().is_empty() {
            return HashSet::new();
        }
        let mut best: HashMap<usize, Fit> = HashMap::new();
        for bug in rules.bugs() {
            let by_line = self.by_line(bug, rules, findings);
            let by_finding = self.by_finding(bug, findings.list());
            for (at, fit) in by_line.into_iter().chain(by_finding) {
                if best.get(&at).is_none_or(|known| known.rank() < fit.rank()) {
                    best.insert(at, fit);
                }
            }
        }
        let mut changed = HashSet::new();
        for (at, fit) in best {
            let finding = &mut findings.list()[at];
            let now = self.kernel_now(&fit).and_then(|it| self.version(it));
            if now.is_some_and(|it| fit.bug.is_fixed_in(it)) {
                let advice = finding.advice.as_deref();
                if let Some(rest) = advice.and_then(without_kernel_update) {
                    let lead = if fit.is_fixed { ALREADY_FIXED } else { "" };
                    finding.advice = Some(format!("{lead}{rest}").trim_end().into());
                    changed.insert(finding.key());
                }
            }
            finding.known_bug = (!fit.is_fixed).then(|| KnownBug {
                id: fit.bug.id.clone(),
                fixed_in: fit.bug.fixed_in.clone(),
                links: fit.bug.links.clone(),
                guess: fit.is_guess,
                has_remedy: fit.bug.workaround.is_some() || fit.bug.parameter.is_some(),
                advice: self.advice(&fit),
            });
        }
        changed
    }

    fn by_line<'r>(
        &self,
        bug: &'r Bug,
        rules: &Rules,
        findings: &mut Findings,
    ) -> Option<(usize, Fit<'r>)> {
        if self.search_matches.is_empty() {
            return None;
        }
        let matched = self.search_matches.get(&*bug.symptom_id())?;
        let line = if bug.anywhere {
            matched.last.as_ref()?
        } else {
            matched.near_sleep.as_ref()?
        };
        let quotes = |it: &Finding| it.evidence.iter().any(|it| it.text == line.text);
        let list = findings.list();
        let quoting = list
            .iter()
            .positions(quotes)
            .min_by_key(|&at| list[at].severity);
        // A line that has a rule of its own is seen on many models.
        let is_ordinary = quoting.is_some_and(|at| {
            let has_rule = rules.get(&list[at].rule).is_some_and(|it| !it.fallback);
            list[at].severity == Severity::Info || (bug.model.is_some() && has_rule)
        });
        let fit = self.fit(bug, Some(line), !is_ordinary)?;
        if quoting.is_some() || fit.is_fixed {
            return quoting.map(|at| (at, fit));
        }
        let cycles = matched.cycles.iter().copied();
        findings.raise("known-bug", &bug.id, &[], cycles, vec![line.clone()])?;
        Some((findings.list().len() - 1, fit))
    }

    fn by_finding<'r>(&self, bug: &'r Bug, findings: &[Finding]) -> Vec<(usize, Fit<'r>)> {
        let fit = |(at, finding): (usize, &Finding)| {
            let holds =
                |test: &Option<Expression>, text| test.as_ref().is_none_or(|it| it.is_match(text));
            let own_driver = finding.driver.as_deref().unwrap_or_default();
            if !holds(&bug.subject, &finding.subject) || !holds(&bug.driver, own_driver) {
                return None;
            }
            Some((at, self.fit(bug, finding.evidence.last(), false)?))
        };
        let is_named = |(_, it): &(usize, &Finding)| bug.findings.contains(&it.rule);
        let named = (0..).zip(findings).filter(is_named);
        named.filter_map(fit).collect()
    }

    /// Holds the bug against the machine as it was at `line`. A symptom that `is_telling` is enough
    /// for a guess. Any other has many causes, so something must show the hardware or the kernel.
    fn fit<'r>(&self, bug: &'r Bug, line: Option<&Citation>, is_telling: bool) -> Option<Fit<'r>> {
        let then = line.and_then(|line| self.identity_at(line));
        let fact = |field: fn(&Identity) -> Option<String>| {
            then.iter().chain(self.identity).find_map(field)
        };
        let kernel = fact(|it| it.kernel.clone());
        let has_range = bug.since.is_some() || !bug.fixed_in.is_empty();
        let version = kernel.as_deref().and_then(|it| self.version(it));
        let is_fixed = is_telling && version.is_some_and(|it| bug.is_fixed_in(it));
        let in_range = (has_range && !is_fixed).then(|| bug.is_in(version?));
        // Few kernels have a bug that only a stable series had.
        let first_fix = bug.fixed_in.first();
        let is_rare = first_fix.is_some_and(|it| it.matches('.').count() > 1);
        if in_range == Some(Some(false)) || (is_rare && version.is_none()) {
            return None;
        }
        // Each condition is `None` if the bug has no such one, and `Some(None)` if it is unknown.
        let matches = |test: &Option<Expression>, field| {
            test.as_ref().map(|test| Some(test.is_match(&fact(field)?)))
        };
        let is_before = |fixed: &Option<String>, field| {
            fixed.as_ref().map(|fixed| is_older(&fact(field)?, fixed))
        };
        let hardware = [
            matches(&bug.model, model),
            matches(&bug.cpu, |it| it.cpu.clone()),
            bug.presence_id().map(|id| self.is_present(&id)),
        ];
        let bios = is_before(&bug.bios_before, |it| it.bios.clone());
        let smu = is_before(&bug.smu_before, |it| it.smu.clone());
        let hardware: Vec<_> = hardware.into_iter().flatten().collect();
        let is_shown = if hardware.is_empty() {
            in_range == Some(Some(true))
        } else if bug.findings.is_empty() {
            hardware.contains(&Some(true))
        } else {
            // The right processor is not enough for a vague symptom: the firmware must be known.
            let lacks_version = bug.is_vague() && [bios, smu].contains(&Some(None));
            !lacks_version && hardware.iter().all(Option::is_some)
        };
        let mut all = hardware;
        all.extend([in_range, bios, smu].into_iter().flatten());
        if all.contains(&Some(false)) || !(is_telling || is_shown) {
            return None;
        }
        Some(Fit {
            bug,
            confirmed: all.iter().flatten().count(),
            is_guess: bug.guess || all.contains(&None),
            kernel,
            is_fixed,
        })
    }

    /// The machine may have been updated since the symptom showed.
    fn kernel_now<'k>(&'k self, fit: &'k Fit) -> Option<&'k String> {
        let now = self.identity.and_then(|it| it.kernel.as_ref());
        now.or(fit.kernel.as_ref())
    }

    fn version(&self, kernel: &str) -> Option<Version> {
        let upstream = self.logs.iter().find_map(|it| it.facts.upstream_of(kernel));
        upstream.and_then(Version::parse).or(Version::parse(kernel))
    }

    fn identity_at(&self, line: &Citation) -> Option<Identity> {
        let log = self.logs.iter().find(|log| log.name == line.part)?;
        log.facts.identity(Some(line.line()?), &log.order)
    }

    /// Only a log with a boot in it shows that some hardware is absent.
    fn is_present(&self, id: &str) -> Option<bool> {
        let has_boot = |log: &Log| log.boots.iter().any(|boot| boot.is_banner);
        let is_seen = self.search_matches.contains_key(id);
        (is_seen || self.logs.iter().any(has_boot)).then_some(is_seen)
    }

    fn advice(&self, fit: &Fit) -> String {
        let bug = fit.bug;
        let lead = if fit.is_guess {
            "This may be a known bug"
        } else {
            "This is a known bug"
        };
        let mut sentences = vec![format!("{lead} ({}). {}", bug.links[0], bug.cause)];
        let now = self.kernel_now(fit);
        let has_bug = now.and_then(|it| bug.is_in(self.version(it)?));
        if !bug.fixed_in.is_empty() {
            let fixed = format!("It is fixed in Linux {}", bug.fixed_in.join(", "));
            sentences.push(match now {
                _ if has_bug == Some(false) => return format!("{} {fixed}.", sentences[0]),
                Some(now) if has_bug.is_none() => {
                    format!("{fixed}; the name of yours, {now}, does not show whether it has that.")
                }
                Some(now) => format!("{fixed}; you run {now}, so update the kernel."),
                None => format!("{fixed}; `uname -r` shows yours."),
            });
        }
        sentences.extend(bug.fix.clone());
        let command_line = self.identity.and_then(|it| it.command_line.as_deref());
        let parameter = bug.parameter.as_ref();
        let parameter = parameter.and_then(|it| how_to_boot_with(it, command_line.unwrap_or("")));
        let has_end = !bug.fixed_in.is_empty() || bug.fix.is_some();
        if has_end && (bug.workaround.is_some() || parameter.is_some()) {
            sentences.push("Until then:".into());
        }
        // A workaround may end in a command, which needs its line to itself.
        let steps = Vec::from_iter(bug.workaround.iter().cloned().chain(parameter));
        sentences.extend((!steps.is_empty()).then(|| steps.join("\n")));
        sentences.join(" ")
    }
}

/// General advice without its call for a newer kernel. `None` if it has no such call.
fn without_kernel_update(advice: &str) -> Option<String> {
    const WORDINGS: [(&str, &str); 6] = [
        ("Update the kernel. ", ""),
        ("Update the kernel.", ""),
        ("pdate the kernel, ", "pdate "),
        ("pdate the kernel and ", "pdate "),
        (", the kernel and ", " and "),
        (" and the kernel.", "."),
    ];
    let (with, without) = WORDINGS.iter().find(|(with, _)| advice.contains(with))?;
    Some(advice.replacen(with, without, 1))
}

/// As in the kernel's `DMI:` line.
fn model(identity: &Identity) -> Option<String> {
    let [vendor, board] = [&identity.vendor, &identity.board].map(|it| it.as_deref().unwrap_or(""));
    Some(format!("{vendor} {}/{board}", identity.product.as_ref()?))
}
