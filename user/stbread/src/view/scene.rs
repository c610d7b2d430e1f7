// SPDX-License-Identifier: MIT OR Apache-2.0

//! All that the page shows, but for the columns. `page/model/types.js` describes each field.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use serde_json::{json, Value};
use stb::{
    cycles::Cycle,
    latency,
    stall::StalledTask,
    tracks::{
        Category, CyclePlace, DivergencePlace, Event, FindingPlace, Label, Position, Section, Tone,
        Track, Tracks,
    },
    Citation, Finding, KnownBug, Measure, Severity, Topic,
};

use super::{setup, trim::Kept};
use crate::{model::Model, output::diagnosis::words};

#[derive(Serialize)]
pub struct Scene<'a> {
    title: &'a str,
    machine: Vec<(&'static str, String)>,
    machine_in_brief: Option<String>,
    setup: Value,
    pub tally: String,
    pub headlines: Vec<Headline>,
    warnings: &'a [String],
    pub omission: Option<String>,
    axis: String,
    sections: &'a [Section],
    asleep: Vec<[Position; 2]>,
    cycles: Vec<CycleView<'a>>,
    is_well: bool,
    focus: Option<usize>,
    slowest: Option<usize>,
    findings: Vec<Value>,
    divergences: &'a [DivergencePlace],
    labels: Vec<&'a Label>,
    tracks: Vec<Value>,
}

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

/// A struct and not a [`Value`], which takes far more memory: a log may have thousands of cycles.
#[derive(Serialize)]
struct CycleView<'a> {
    id: usize,
    kind: &'static str,
    outcome: &'static str,
    tone: Tone,
    has_come_back: bool,
    /// The error that was found in it or after it, if it came back.
    error: Option<&'a str>,
    places: Vec<[Position; 2]>,
    summary: Option<&'a str>,
    advice: Option<&'a str>,
    wake: Option<&'a str>,
    cause: Option<String>,
    suspend_us: Option<f64>,
    resume_us: Option<f64>,
    asleep_us: Option<u64>,
    hw_sleep_us: Option<u64>,
    /// The tasks in its stall record. The one that held the sleep up comes first.
    stalled: &'a [StalledTask],
    evidence: Vec<Quote<'a>>,
}

#[derive(Serialize)]
struct Quote<'a> {
    place: String,
    text: &'a str,
    at: Option<Position>,
}

impl<'a> Scene<'a> {
    pub fn new(model: &'a Model, title: &'a str, kept: &Kept) -> Self {
        let (tracks, report) = (&model.tracks, &model.report);
        let track = |track: &Track| {
            json!({
                "id": track.id,
                "parent": track.parent,
                "name": track.name,
                "description": track.description,
                "category": track.category,
                "shape": track.shape,
                "unit": track.unit,
                "count": kept.count_of(track),
                "total": track.start.len(),
            })
        };
        let findings = report.findings.iter().zip(&tracks.findings);
        Self {
            title,
            machine: report.identity.iter().flat_map(|it| it.summary()).collect(),
            machine_in_brief: words::machine_in_brief(report),
            setup: setup::of_report(report, &model.knowledge.rules),
            tally: words::tally(&report.cycles),
            headlines: headlines(model),
            warnings: &report.warnings,
            omission: None,
            axis: fingerprint(tracks),
            sections: &tracks.axis.sections,
            asleep: tracks.asleep.iter().map(|it| [it.start, it.end]).collect(),
            cycles: cycles(model),
            is_well: report.is_well(),
            focus: report.focus().map(|cycle| cycle.id),
            slowest: latency::slowest(&report.cycles).map(|cycle| cycle.id),
            findings: findings.map(|(it, at)| finding(it, at)).collect(),
            divergences: &tracks.divergences,
            labels: kept.labels(tracks),
            tracks: tracks.tracks.iter().map(track).collect(),
        }
    }
}

fn headlines(model: &Model) -> Vec<Headline> {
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

fn cycles(model: &Model) -> Vec<CycleView<'_>> {
    let tracks = &model.tracks;
    let cycles: HashMap<_, _> = model.report.cycles.iter().map(|it| (it.id, it)).collect();
    let mut elsewhere: HashMap<_, Vec<_>> = HashMap::new();
    for place in tracks.cycles.iter().filter(|place| !place.is_main) {
        let places = elsewhere.entry(place.id).or_default();
        places.push([place.start, place.end]);
    }
    let locator = Locator::new(tracks, &model.report.cycles);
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
        let suspect = cycle.cause.suspect.as_ref();
        let suspect = suspect.map(|it| format!("perhaps {it}"));
        let quote = |evidence| Quote::new(evidence, locator.find(evidence));
        Some(CycleView {
            id: cycle.id,
            kind: words::kind(cycle.kind),
            outcome: words::outcome(cycle.outcome),
            tone: place.tone,
            has_come_back,
            error: errors.get(&cycle.id).copied().filter(|_| has_come_back),
            places,
            summary: cycle.cause.summary.as_deref(),
            advice: cycle.cause.advice.as_deref(),
            wake: cycle.wake.as_deref(),
            cause: cycle.cause.culprit.clone().or(suspect),
            suspend_us: cycle.durations.us(Measure::Suspend),
            resume_us: cycle.durations.us(Measure::Resume),
            asleep_us: cycle.durations.whole_us(Measure::Asleep),
            hw_sleep_us: cycle.durations.whole_us(Measure::HwSleep),
            stalled: cycle.stall.as_ref().map_or(&[], |it| &it.tasks),
            evidence: cycle.citations.iter().map(quote).collect(),
        })
    };
    let main = tracks.cycles.iter().filter(|place| place.is_main);
    main.filter_map(view).collect()
}

/// Finds evidence on the axis.
struct Locator<'a> {
    tracks: &'a Tracks,
    lines: HashMap<(&'a str, u64), Position>,
}

impl<'a> Locator<'a> {
    fn new(tracks: &'a Tracks, cycles: &[Cycle]) -> Self {
        let citations = cycles.iter().flat_map(|cycle| &cycle.citations);
        let cited: HashSet<_> = citations.map(Citation::number).collect();
        let logs = tracks.tracks.iter();
        let logs = logs.filter(|it| it.category == Category::Log);
        let place = |event: Event<'a>| {
            let line = event.line().filter(|line| cited.contains(line))?;
            Some(((event.part()?, line), event.start()))
        };
        let events = logs.flat_map(|track| tracks.events(track));
        let lines = events.filter_map(place).collect();
        Self { tracks, lines }
    }

    fn find(&self, evidence: &Citation) -> Option<Position> {
        use stb::Position::{Index, Line};
        match evidence.position {
            Line(line) => self.lines.get(&(&*evidence.part, line)).copied(),
            Index(index) => self.tracks.entry(index).map(|event| event.start()),
        }
    }
}

fn finding(finding: &Finding, place: &FindingPlace) -> Value {
    let evidence = finding.evidence.iter().zip(&place.evidence);
    json!({
        "severity": finding.severity,
        "message": finding.message,
        "particulars": words::particulars(finding),
        "explanation": finding.explanation,
        "advice": finding.advice,
        "known_bug": finding.known_bug,
        "at": place.at,
        "evidence": Vec::from_iter(evidence.map(|(it, &at)| Quote::new(it, at))),
    })
}

impl<'a> Quote<'a> {
    fn new(evidence: &'a Citation, at: Option<Position>) -> Self {
        let (place, text) = (words::place(evidence), &*evidence.text);
        Self { place, text, at }
    }
}
