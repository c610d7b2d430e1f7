// SPDX-License-Identifier: MIT OR Apache-2.0

//! From evidence to a report: first the cycles, and then the checks.

use crate::{
    check, cycles, knowledge::names::Generation, model::identity::Identity, Evidence, Knowledge,
    Report,
};

/// Finds the cycles in the evidence, and then checks them.
pub fn analyse(evidence: Evidence, knowledge: &Knowledge) -> Report {
    let timeline = evidence.timeline;
    let last_source = evidence.cycles.last().and_then(|cycles| cycles.last());
    let last_source = last_source.map(|cycle| cycle.sources[0].clone());
    let mut warnings = timeline.warnings.clone();
    let mut cycles = cycles::of(
        &timeline,
        evidence.cycles,
        evidence.observation,
        &knowledge.references,
        &mut warnings,
    );
    let recorded = evidence.stalls.records.last().map(|it| Identity {
        kernel: Some(it.stall.kernel.clone()),
        ..Identity::default()
    });
    let (stalls, observation) = (evidence.stalls, evidence.observation);
    cycles::stalled::attach(&mut cycles, stalls, observation, &timeline, &mut warnings);
    let logged = || {
        let mut logs = evidence.logs.iter().rev();
        logs.find_map(|log| log.facts.identity(None, &log.order))
    };
    let tables = (!timeline.codes.is_empty()).then(|| evidence.setup.tables.get());
    let own_names = tables.flatten().map(|acpi| knowledge.names.with_acpi(acpi));
    let mut identity = evidence.identity.or_else(logged).or(recorded);
    if !evidence.tags.is_empty() {
        identity.get_or_insert_default().tags = evidence.tags;
    }
    let mut report = Report {
        id: None,
        machine: None,
        lacks_evidence: false,
        own_names,
        cycles,
        findings: Vec::new(),
        soc: knowledge.soc.or(timeline.soc().map(Generation::from)),
        identity,
        previous_boot: timeline.previous_boot.clone(),
        timeline,
        warnings,
        unread: evidence.unread,
        observation: evidence.observation,
        setup: evidence.setup,
        logs: evidence.logs,
        ftraces: evidence.ftraces,
    };
    check::run(&mut report, knowledge, last_source.as_ref());
    report
}
