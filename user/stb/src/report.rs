// SPDX-License-Identifier: MIT OR Apache-2.0

//! All that can be made of one capture. Every command prints a part of this.

use std::collections::{HashMap, HashSet};

use crate::{
    cycles::{self, identify::IdSources},
    knowledge::names::{Generation, Names},
    model::{identity::Identity, Cycle, Finding, GoodCycle, Id, Observation, Severity},
    read::{acpi::Acpi, ftrace::Ftrace, log::Log, postmortem::PreviousBoot, setup::Setup},
    Timeline,
};

/// What happened in each sleep, and why.
#[derive(Debug, Default)]
pub struct Report {
    /// In the order of time where that is known, and else in that of the parts.
    pub cycles: Vec<Cycle>,
    /// The gravest first, and then in the order of time.
    pub findings: Vec<Finding>,
    /// The trace, and the firmware's figures.
    pub timeline: Timeline,
    /// The SoC generation by which the trace's codes are named.
    pub soc: Option<Generation>,
    /// The machine and its versions, by the capture or else by the newest lines of a log.
    pub identity: Option<Identity>,
    /// What is left of the boot before, if the capture has anything on it.
    pub previous_boot: Option<PreviousBoot>,
    /// What was missing, guessed or left out, at any step.
    pub warnings: Vec<String>,
    /// The names of the files and parts that could not be read.
    pub unread: Vec<String>,
    /// An id that depends only on its evidence. [`Self::identify`] sets it.
    pub id: Option<Id>,
    /// Reports that share this are one machine's, as those of a store are. The caller sets it.
    pub machine: Option<Id>,
    /// Whether it holds only results, and no lines or entries.
    pub lacks_evidence: bool,
    pub(crate) observation: Option<Observation>,
    pub(crate) setup: Setup,
    /// The names that the trace was judged by, if the machine's tables have added to them.
    pub(crate) own_names: Option<Names>,
    pub(crate) logs: Vec<Log>,
    pub(crate) ftraces: Vec<Ftrace>,
}

impl Report {
    /// What the machine's ACPI tables say, if the capture has any. The first call reads them.
    pub fn acpi(&self) -> Option<&Acpi> {
        self.setup.tables.get()
    }

    /// What the trace's codes mean: the `general` names, with the machine's own among them.
    pub fn names<'a>(&'a self, general: &'a Names) -> &'a Names {
        self.own_names.as_ref().unwrap_or(general)
    }

    /// Whether a cycle failed.
    pub fn has_failure(&self) -> bool {
        self.cycles.iter().any(|cycle| cycle.outcome.is_failure())
    }

    /// Whether a cycle failed, or a finding is an error. That is what `--check` asks.
    pub fn has_error(&self) -> bool {
        self.has_failure()
            || self
                .findings
                .iter()
                .any(|it| it.severity == Severity::Error)
    }

    /// The ids of the cycles in or after which an error was found, such as a crash.
    pub fn cycles_with_errors(&self) -> HashSet<usize> {
        let errors = self.findings.iter();
        let errors = errors.filter(|it| it.severity == Severity::Error);
        errors.flat_map(|it| &it.cycles).copied().collect()
    }

    /// The entries of the cycles that went well, to keep as a [`baseline`](crate::baseline).
    pub fn good_cycles(&self) -> Vec<GoodCycle> {
        cycles::good(&self.cycles, &self.timeline)
    }

    /// Gives it `id`, which is that of its [capture](crate::Capture::id), and gives each cycle
    /// the id of its sleep and its own versions. Many reports need this before they are counted.
    pub fn identify(&mut self, id: Option<Id>) {
        self.id = id;
        let sources = IdSources {
            timeline: &self.timeline,
            logs: &self.logs,
            identity: self.identity.as_ref(),
            id,
        };
        sources.identify(&mut self.cycles);
    }

    /// Whether two of its logs end under different models, BIOSes or kernels.
    pub(crate) fn has_logs_of_other_versions(&self) -> bool {
        let named = |log: &Log| log.facts.identity(None, &log.order);
        let all = Vec::from_iter(self.logs.iter().filter_map(named));
        let differs = |field: fn(&Identity) -> Option<&String>| {
            HashSet::<_>::from_iter(all.iter().filter_map(field)).len() > 1
        };
        differs(|it| it.product.as_ref())
            || differs(|it| it.bios.as_ref())
            || differs(|it| it.kernel.as_ref())
    }

    /// The machine and the versions that one of its cycles ran under.
    pub fn identity_of<'a>(&'a self, cycle: &'a Cycle) -> Option<&'a Identity> {
        cycle.own_identity.as_deref().or(self.identity.as_ref())
    }

    /// Keeps the cycles that `keep` says, and the findings that are about any of those or none.
    /// Another finding is kept if it `stays`, and is then about no cycle.
    pub fn keep_cycles(
        &mut self,
        keep: impl FnMut(&Cycle) -> bool,
        stays: impl Fn(&Finding) -> bool,
    ) {
        let count = self.cycles.len();
        self.cycles.retain(keep);
        if self.cycles.len() == count {
            return;
        }
        let kept: HashSet<_> = self.cycles.iter().map(|cycle| cycle.id).collect();
        self.findings.retain_mut(|finding| {
            let stays = finding.cycles.is_empty() || stays(finding);
            finding.cycles.retain(|id| kept.contains(id));
            stays || !finding.cycles.is_empty()
        });
    }

    /// Takes out each cycle that `is_repeat` of a sleep in another report. That one may lack the lines
    /// of a crash, so an error in a cycle that did not fail stays unless its sleep and rule are `known`.
    pub fn drop_repeats(
        &mut self,
        mut is_repeat: impl FnMut(&Cycle) -> bool,
        known: &HashSet<(Id, String)>,
    ) {
        let unfailed = self.cycles.iter().filter(|it| !it.outcome.is_failure());
        let sleeps: HashMap<_, _> = unfailed.filter_map(|it| Some((it.id, it.sleep?))).collect();
        let is_only_here = |finding: &Finding| {
            let mut sleeps = finding.cycles.iter().filter_map(|id| sleeps.get(id));
            finding.severity == Severity::Error
                && sleeps.any(|&it| !known.contains(&(it, finding.rule.clone())))
        };
        self.keep_cycles(|cycle| !is_repeat(cycle), is_only_here);
    }

    /// For each error in a cycle that `counts`, the sleep and the rule.
    pub fn errors_by_sleep(&self, counts: impl Fn(&Cycle) -> bool) -> Vec<(Id, String)> {
        let cycles = self.cycles.iter().filter(|it| counts(it));
        let sleeps: HashMap<_, _> = cycles.filter_map(|it| Some((it.id, it.sleep?))).collect();
        let mut errors = Vec::new();
        for finding in self
            .findings
            .iter()
            .filter(|it| it.severity == Severity::Error)
        {
            let own = finding.cycles.iter().filter_map(|id| sleeps.get(id));
            errors.extend(own.map(|&sleep| (sleep, finding.rule.clone())));
        }
        errors
    }

    /// Has the good cycles keep their entries through [`Self::without_evidence`], for a
    /// [baseline](crate::fleet::references) or a [comparison](crate::fleet::Gate).
    pub fn keep_good_traces(&mut self) {
        cycles::keep_good_traces(&mut self.cycles, &self.timeline);
    }

    /// Frees the entries and the lines, for someone who keeps many reports.
    pub fn without_evidence(mut self) -> Self {
        for cycle in &mut self.cycles {
            cycle.sources.iter_mut().for_each(|it| it.account = None);
            cycle.sources.shrink_to_fit();
            cycle.durations.0.iter_mut().for_each(|it| it.ends = None);
            cycle.durations.0.shrink_to_fit();
            cycle.citations.shrink_to_fit();
        }
        self.cycles.shrink_to_fit();
        self.findings.shrink_to_fit();
        Self {
            lacks_evidence: true,
            timeline: Timeline::default(),
            setup: Setup::default(),
            own_names: None,
            logs: Vec::new(),
            ftraces: Vec::new(),
            ..self
        }
    }

    /// Puts the cycles and findings of the same machine's earlier boots before these. Their ids
    /// count on from these, which so stay what they are without them.
    pub fn add_earlier(&mut self, mut earlier: Self) {
        let offset = self.cycles.len();
        earlier.cycles.iter_mut().for_each(|it| it.id += offset);
        self.cycles.splice(..0, earlier.cycles);
        for mut new in earlier.findings {
            new.cycles.iter_mut().for_each(|id| *id += offset);
            let is_same = |it: &&mut Finding| {
                (&it.rule, &it.subject, it.severity) == (&new.rule, &new.subject, new.severity)
            };
            match self.findings.iter_mut().find(is_same) {
                // This boot's reset reason is in both: there it ends the last cycle.
                Some(known) if known.cycles.is_empty() && !new.cycles.is_empty() => *known = new,
                Some(known) => known.recur(new.count, new.cycles, &new.evidence),
                None => self.findings.push(new),
            }
        }
        self.findings.sort_by_key(|finding| finding.severity);
        self.previous_boot = self.previous_boot.take().or(earlier.previous_boot);
        self.warnings.extend(earlier.warnings);
        self.unread.extend(earlier.unread);
    }
}
