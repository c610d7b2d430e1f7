// SPDX-License-Identifier: MIT OR Apache-2.0

//! From evidence and cycles to findings, and to the cause of each outcome. No outcome changes here.

mod bugs;
mod cause;
mod cite;
mod counts;
pub(crate) mod depth;
mod effects;
mod examples;
mod findings;
mod hardware;
pub(crate) mod headlines;
mod loops;
mod placing;
mod postcodes;
mod sequences;
pub mod setup;
mod stall;
mod trace;
mod wake;
mod waker;

use crate::{
    model::{identity::Machine, Basis, Cycle, Outcome, Phase, Position, Source},
    Knowledge, Report,
};
use findings::Findings;

/// Fills in the findings, and each cycle's cause, wake and citations. `last_source` is the source of
/// the cycle that the machine's own record of its last wake is about.
pub(crate) fn run(report: &mut Report, knowledge: &Knowledge, last_source: Option<&Source>) {
    let (timeline, unknown) = (&report.timeline, Machine::default());
    let machine = report.identity.as_ref().map_or(&unknown, |it| &it.machine);
    let rules = &knowledge.rules;
    let trace = trace::Trace {
        timeline,
        names: report.own_names.as_ref().unwrap_or(&knowledge.names),
        soc: report.soc,
    };
    let identity = report.identity.as_ref();
    let command_line = identity.and_then(|it| it.command_line.as_deref());
    let has_debug = report.cycles.iter().any(has_debug_messages);
    let mut findings = Findings::new(rules, command_line.unwrap_or(""), has_debug);
    let mut search_matches = bugs::SearchMatches::default();
    let mut candidates = vec![Vec::new(); report.cycles.len()];
    for log in &report.logs {
        placing::place(
            log,
            &report.cycles,
            &mut candidates,
            &mut findings,
            &mut search_matches,
        );
    }
    if machine.lacks_amd_pmc {
        findings.raise("amd-pmc-missing", "amd_pmc", &[], None, Vec::new());
    }
    let mut counted = counts::explain(&timeline.pmc, &report.cycles, &mut findings);
    counts::find_no_residency(&timeline.pmc, &report.cycles, &mut findings);

    let mut failed_checks = setup::shallow::explain(report, rules, &mut findings);
    let hardware = hardware::Hardware(&report.setup);
    // The hooks' counts are of one request to sleep, which may have been several cycles.
    let recorded = report.cycles.iter().filter(|it| !it.is_firmware_only());
    let readings = report.setup.readings.as_ref();
    let readings = readings.filter(|_| recorded.count() == 1);

    let is_last = |it: &Source| {
        last_source.is_some_and(|last| (&last.part, last.lines) == (&it.part, it.lines))
    };
    let mut cache = cause::Cache::default();
    for (cycle, candidates) in report.cycles.iter_mut().zip(candidates) {
        let is_last = cycle.sources.iter().any(is_last);
        let surroundings = wake::Surroundings {
            machine,
            is_last,
            hardware,
            readings,
        };
        cycle.wake = wake::explain(cycle, surroundings, &mut findings);
        let counted = counted.take_if(|(id, _)| *id == cycle.id).map(|it| it.1);
        stall::search_stack(cycle, rules, &mut search_matches);
        let possible = cause::PossibleCauses {
            recorder: stall::explain(cycle, &mut findings),
            candidates: &candidates,
            counted: depth::explain(cycle, hardware, &mut findings).or(counted),
            failed_check: failed_checks
                .remove(&cycle.id)
                .filter(|_| cycle.outcome == Outcome::Shallow),
            stall: trace.stall(cycle, &mut findings),
        };
        (cycle.cause, cycle.citations) =
            cause::find(cycle, trace, possible, &mut findings, &mut cache);
        trace.find_slow_steps(cycle, &mut findings);
    }
    loops::find(&report.cycles, &mut findings);
    let unchecked = postcodes::find(&report.cycles, trace, rules, &mut findings);
    report.warnings.extend(unchecked);
    let circumstances = bugs::Circumstances {
        logs: &report.logs,
        identity,
        search_matches,
    };
    let readvised = circumstances.name_bugs(rules, &mut findings);
    report.findings = findings.finish();
    effects::link(&mut report.findings, &mut report.cycles, rules, &readvised);
    cite_files(report);
}

fn has_debug_messages(cycle: &Cycle) -> bool {
    let stated = cycle.durations.get(Phase::Suspend);
    stated.is_some_and(|it| it.basis == Basis::Log)
        || cycle.accounts().any(|(_, it)| !it.wake.signals.is_empty())
}

/// Where several files make one log, has each citation name its own file and line.
fn cite_files(report: &mut Report) {
    for log in report.logs.iter().filter(|log| !log.files.is_empty()) {
        let of_cycles = report.cycles.iter_mut().flat_map(|it| &mut it.citations);
        let of_findings = report.findings.iter_mut().flat_map(|it| &mut it.evidence);
        let citations = of_cycles.chain(of_findings);
        for citation in citations.filter(|it| it.part == log.name) {
            let (file, line) = log.file_of(citation.number());
            (citation.part, citation.position) = (file.clone(), Position::Line(line));
        }
    }
}
