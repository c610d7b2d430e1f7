// SPDX-License-Identifier: MIT OR Apache-2.0

//! What `doctor` has found, and the words that its formats share.

use std::{cmp::Reverse, collections::BTreeMap};

use itertools::Itertools;
use stb::{
    acpi::Acpi,
    doctor::{self, Description, Status, Verdict},
    Report, Rules, Severity, Side,
};

use crate::{load::Reports, render::units};

const NO_STEP: &str = "Nothing that was read shows these.";

/// A machine's description, and how each check came out on it.
pub struct Checked {
    pub description: Description,
    /// The worst first.
    pub verdicts: Vec<Verdict>,
}

impl Checked {
    pub fn new(report: &Report, rules: &Rules) -> Self {
        let description = doctor::describe(report);
        Self {
            verdicts: doctor::examine(&description, rules),
            description,
        }
    }

    /// As [`Self::new`]. What is wrong with the ACPI tables joins the report's warnings.
    pub fn of(report: &mut Report, rules: &Rules) -> Self {
        let checked = Self::new(report, rules);
        let of_tables = report.acpi().map(|it| it.warnings.clone());
        report.warnings.extend(of_tables.unwrap_or_default());
        checked
    }

    /// The checks that fail or warn, each with that word.
    pub fn faults(&self) -> impl Iterator<Item = (&'static str, &Verdict)> {
        let applying = self.verdicts.iter().filter(|it| it.applies);
        applying.filter_map(|verdict| match verdict.status {
            Status::Fail => Some(("Fail", verdict)),
            Status::Warn => Some(("Warning", verdict)),
            _ => None,
        })
    }

    /// Keeps only what is shown of one machine among many.
    pub fn only_faults(self) -> Self {
        Self {
            verdicts: self.faults().map(|(_, it)| it.clone()).collect(),
            description: Description::default(),
        }
    }

    /// The checks that apply to the machine, and came out so.
    pub fn with(&self, status: Status) -> impl Iterator<Item = &Verdict> {
        let verdicts = self.verdicts.iter();
        verdicts.filter(move |it| it.applies && it.status == status)
    }

    /// Such as "55 checks: 1 failed, 2 unknown, 40 passed, 12 not for this machine."
    pub fn tally(&self) -> String {
        let verdicts = &self.verdicts;
        let inapplicable = verdicts.iter().filter(|it| !it.applies);
        let counts = [
            (self.with(Status::Fail).count(), "failed"),
            (self.with(Status::Warn).count(), "with a warning"),
            (self.with(Status::Unknown).count(), "unknown"),
            (self.with(Status::Pass).count(), "passed"),
            (inapplicable.count(), "not for this machine"),
        ];
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        let counts = Vec::from_iter(counts.map(|(count, what)| format!("{count} {what}")));
        let all = units::count(verdicts.len(), "check", "checks");
        format!("{all}: {}.", counts.join(", "))
    }

    /// A sentence for each set of unknown checks that the same step would show.
    pub fn unknowns(&self) -> Vec<String> {
        let unknown = self.with(Status::Unknown);
        let by_step = unknown.map(|it| (&it.fix, &*it.id)).into_group_map();
        let sentence = |(step, ids): (&Option<String>, Vec<&str>)| {
            let step = step.as_deref().unwrap_or(NO_STEP);
            format!("{}. {step}", ids.join(", "))
        };
        by_step.into_iter().sorted().rev().map(sentence).collect()
    }
}

/// How grave a check is that fails or warns.
pub fn severity(fault: &Verdict) -> Severity {
    match fault.status {
        Status::Fail => Severity::Error,
        _ => Severity::Warning,
    }
}

/// What the ACPI tables say, each thing with its label.
pub(super) fn firmware(report: &Report) -> Vec<(String, String)> {
    let Some(acpi) = report.acpi() else {
        return Vec::new();
    };
    let mut lines = lps0(acpi);
    lines.extend(doctor::wake_routes(report));
    for (code, methods) in &acpi.postcodes {
        let writers = acpi.postcode(code.0).into_iter();
        let calls = writers.map(|(call, _)| call.trigger.to_string());
        let (methods, calls) = (methods.iter().join(", "), calls.dedup().join(", or "));
        lines.push((code.to_string(), format!("{methods}: {calls}")));
    }
    lines
}

fn lps0(acpi: &Acpi) -> Vec<(String, String)> {
    let Some(lps0) = &acpi.lps0 else {
        return Vec::new();
    };
    let delay = |direction| {
        let delay = acpi.s2idle_delay(direction);
        let (least, most) = (delay.min_us / 1000, delay.max_us / 1000);
        let more = if delay.open_ended { " or more" } else { "" };
        if least < most {
            format!("{least} to {most} ms{more}")
        } else {
            format!("{most} ms{more}")
        }
    };
    let (down, up) = (delay(Side::Suspend), delay(Side::Resume));
    let all = lps0.constraints.iter();
    let in_force = all.filter(|it| it.defined && it.enabled != Some(false));
    let in_force = Vec::from_iter(in_force.map(|it| match it.min_d_state {
        Some(state) => format!("{} (D{state})", it.device),
        None => it.device.clone(),
    }));
    let mut constraints = format!("{} of {} may apply", in_force.len(), lps0.constraints.len());
    if !in_force.is_empty() {
        constraints += &format!(": {}", in_force.join(", "));
    }
    let id = acpi.pep_hid.as_deref().unwrap_or("no fixed id");
    vec![
        ("LPS0 device".into(), format!("{} ({id})", lps0.path)),
        ("Delays".into(), format!("{down} down, {up} up")),
        ("Constraints".into(), constraints),
    ]
}

/// Each check that fails or warns among many `reports`: that word, its verdict in the first of
/// them, and their names. The failures come first, and then the commonest.
pub fn shared_faults(reports: &Reports<Checked>) -> Vec<(&'static str, &Verdict, Vec<String>)> {
    let mut faults = BTreeMap::new();
    for member in reports.members() {
        for (word, verdict) in member.kept.faults() {
            let fault = faults.entry((word, &verdict.id));
            let (.., names) = fault.or_insert((word, verdict, Vec::new()));
            names.push(member.name.clone());
        }
    }
    let mut faults = Vec::from_iter(faults.into_values());
    faults.sort_by_key(|(_, verdict, names)| (verdict.status, Reverse(names.len())));
    faults
}

/// Such as "9 reports: 2 with a failed check, 3 more with a warning."
pub fn tally_of_many(reports: &Reports<Checked>) -> String {
    let worst = reports.members().filter_map(|it| it.kept.faults().next());
    let count = |status| worst.clone().filter(|it| it.1.status == status).count();
    let (failed, warned) = (count(Status::Fail), count(Status::Warn));
    let all = units::count(reports.members().len(), "report", "reports");
    format!("{all}: {failed} with a failed check, {warned} more with a warning.")
}
