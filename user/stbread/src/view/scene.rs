// SPDX-License-Identifier: MIT OR Apache-2.0

//! All that the page shows, but for the columns. `page/model/types.js` describes each field.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use stb::{
    cycles::Cycle,
    latency,
    tracks::{Category, CyclePlace, Event, FindingPlace, Position, Track, Tracks},
    Citation, Finding, KnownBug, Measure, Severity, Topic,
};

use super::{setup, trim::Kept};
use crate::{
    model::Model,
    output::{diagnosis::words, json::object},
};

#[derive(Serialize)]
pub struct Headline {
    pub severity: Severity,
    pub lead: String,
    pub text: String,
    pub advice: Option<String>,
    pub known_bug: Option<KnownBug>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<Target>,
}

/// Where a headline leads: a cycle by its id, or a finding by its index.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Target {
    Cycle(usize),
    Finding(usize),
}

impl Headline {
    pub fn new(severity: Severity, lead: &str, text: &str) -> Self {
        Self {
            severity,
            lead: lead.into(),
            text: text.into(),
            advice: None,
            known_bug: None,
            target: None,
        }
    }
}

/// `omission` says which events are not `kept`.
pub fn of<'a>(
    model: &'a Model,
    title: &'a str,
    kept: &Kept,
    omission: Option<String>,
) -> impl Serialize + use<'a> {
    let (tracks, report) = (&model.tracks, &model.report);
    let track = |track: &'a Track| {
        object! {
            id: track.id,
            parent: track.parent,
            name: &track.name,
            description: &track.description,
            category: track.category,
            shape: track.shape,
            unit: &track.unit,
            count: kept.count_of(track),
            total: track.start.len(),
        }
    };
    let findings = report.findings.iter().zip(&tracks.findings);
    object! {
        title,
        machine: Vec::from_iter(report.identity.iter().flat_map(|it| it.summary())),
        machine_in_brief: words::machine_in_brief(report),
        setup: setup::of_report(report, &model.knowledge.rules),
        tally: words::tally(&report.cycles),
        headlines: headlines(model),
        warnings: &report.warnings,
        omission,
        axis: fingerprint(tracks),
        sections: &tracks.axis.sections,
        asleep: Vec::from_iter(tracks.asleep.iter().map(|it| [it.start, it.end])),
        cycles: cycles(model),
        is_well: report.is_well(),
        focus: report.focus().map(|cycle| cycle.id),
        slowest: latency::slowest(&report.cycles).map(|cycle| cycle.id),
        findings: Vec::from_iter(findings.map(|(it, at)| finding(it, at))),
        divergences: &tracks.divergences,
        labels: kept.labels(tracks),
        tracks: Vec::from_iter(tracks.tracks.iter().map(track)),
    }
}

pub fn headlines(model: &Model) -> Vec<Headline> {
    let own = |line: stb::Headline| {
        let (lead, text) = words::headline(&line);
        Headline {
            advice: line.advice.map(String::from),
            known_bug: line.finding.and_then(|it| it.known_bug.clone()),
            target: Some(match line.topic {
                Topic::Cycles { newest: cycle, .. } | Topic::Unproven(cycle) => {
                    Target::Cycle(cycle.id)
                }
                Topic::Finding(index) => Target::Finding(index),
            }),
            ..Headline::new(line.severity, &lead, text)
        }
    };
    let previous_boot = model.report.timeline.previous_boot.as_ref();
    let recovered =
        previous_boot.map(|boot| Headline::new(Severity::Info, "Previous boot", &boot.to_string()));
    let verdict = model.report.headlines().into_iter();
    verdict.map(own).chain(recovered).collect()
}

/// Changes when positions come to mean something else, and not when a log merely grows.
fn fingerprint(tracks: &Tracks) -> String {
    let mut sum = flate2::Crc::new();
    for section in tracks.axis.sections.iter().take(1) {
        sum.update(&section.start.to_le_bytes());
        sum.update(&section.origin.to_le_bytes());
        sum.update(&section.stride.to_le_bytes());
        sum.update(&[section.time_base as u8]);
    }
    format!("{:08x}", sum.sum())
}

fn cycles(model: &Model) -> Vec<impl Serialize> {
    let tracks = &model.tracks;
    let cycles: HashMap<_, _> = model.report.cycles.iter().map(|it| (it.id, it)).collect();
    let mut elsewhere: HashMap<_, Vec<_>> = HashMap::new();
    for place in tracks.cycles.iter().filter(|place| !place.is_main) {
        let places = elsewhere.entry(place.id).or_default();
        places.push([place.start, place.end]);
    }
    let locate = locator(tracks, &model.report.cycles);
    let findings = model.report.findings.iter().rev();
    let errors: HashMap<_, _> = findings
        .filter(|it| it.severity == Severity::Error)
        .flat_map(|it| it.cycles.iter().map(|&id| (id, it.message.as_str())))
        .collect();
    let view = |place: &CyclePlace| {
        let cycle = *cycles.get(&place.id)?;
        let mut places = vec![[place.start, place.end]];
        places.extend(elsewhere.get(&place.id).into_iter().flatten());
        let has_come_back = cycle.outcome.is_good();
        let evidence = cycle.citations.iter().map(|it| quote(it, locate(it)));
        Some(object! {
            id: cycle.id,
            kind: words::kind(cycle.kind),
            outcome: words::outcome(cycle.outcome),
            tone: place.tone,
            has_come_back,
            // The error that was found in it or after it, if it came back.
            error: errors.get(&cycle.id).copied().filter(|_| has_come_back),
            places,
            summary: &cycle.cause.summary,
            advice: &cycle.cause.advice,
            wake: &cycle.wake,
            cause: words::culprit(cycle),
            suspend_us: cycle.durations.us(Measure::Suspend),
            resume_us: cycle.durations.us(Measure::Resume),
            asleep_us: cycle.durations.whole_us(Measure::Asleep),
            hw_sleep_us: cycle.durations.whole_us(Measure::HwSleep),
            // The task that held the sleep up comes first.
            stalled: cycle.stall.as_ref().map_or(&[][..], |it| &it.tasks),
            evidence: Vec::from_iter(evidence),
        })
    };
    let main = tracks.cycles.iter().filter(|place| place.is_main);
    main.filter_map(view).collect()
}

/// A function that finds the evidence of `cycles` on the axis.
fn locator<'a>(tracks: &'a Tracks, cycles: &[Cycle]) -> impl Fn(&Citation) -> Option<Position> {
    let citations = cycles.iter().flat_map(|cycle| &cycle.citations);
    let cited: HashSet<_> = citations.map(Citation::number).collect();
    let logs = tracks.tracks.iter();
    let logs = logs.filter(|it| it.category == Category::Log);
    let place = |event: Event<'a>| {
        let line = event.line().filter(|line| cited.contains(line))?;
        Some(((event.part()?, line), event.start()))
    };
    let events = logs.flat_map(|track| tracks.events(track));
    let lines: HashMap<_, _> = events.filter_map(place).collect();
    move |evidence| match evidence.position {
        stb::Position::Line(line) => lines.get(&(&*evidence.part, line)).copied(),
        stb::Position::Index(index) => tracks.entry(index).map(|event| event.start()),
    }
}

fn finding(finding: &Finding, place: &FindingPlace) -> impl Serialize {
    let evidence = finding.evidence.iter().zip(&place.evidence);
    object! {
        severity: finding.severity,
        message: &finding.message,
        particulars: words::particulars(finding),
        explanation: &finding.explanation,
        advice: &finding.advice,
        known_bug: &finding.known_bug,
        at: place.at,
        evidence: Vec::from_iter(evidence.map(|(it, &at)| quote(it, at))),
    }
}

fn quote(evidence: &Citation, at: Option<Position>) -> impl Serialize {
    object! { place: words::place(evidence), text: &evidence.text, at }
}
