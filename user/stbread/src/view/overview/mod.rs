// SPDX-License-Identifier: MIT OR Apache-2.0

//! All that the page of many sleeps shows. `page/overview/overview-types.js` describes each field.
//!
//! Nothing is worked out here: the figures are those of `stb::history` and `stb::fleet`.

pub mod lab;
mod store;

use indexmap::IndexSet;
use itertools::Itertools;
use serde::Serialize;
use stb::{
    fleet::Rate,
    history::{self, Drain},
    identity::Identity,
    tracks::Tone,
    Severity,
};

use super::scene::Headline;
use crate::output::history::words;

#[derive(Default, Serialize)]
pub struct Overview {
    pub title: String,
    machine_in_brief: Option<String>,
    is_lab: bool,
    pub tally: String,
    pub headlines: Vec<LinkedHeadline>,
    normal: Option<&'static str>,
    sleeps: Vec<Sleep>,
    /// What is known of each machine: labels and their values.
    machines: IndexSet<Vec<(&'static str, String)>>,
    changes: Vec<Change>,
    rates: Vec<Rates>,
    signatures: Vec<Signature>,
    pub warnings: Vec<String>,
    pub omission: Option<String>,
}

/// A headline, with the places of the sleeps that it is about.
#[derive(Serialize)]
pub struct LinkedHeadline {
    #[serde(flatten)]
    pub line: Headline,
    is_finding: bool,
    sleeps: Vec<usize>,
}

#[derive(Serialize)]
struct Sleep {
    id: String,
    name: String,
    page: Option<String>,
    cycle: Option<usize>,
    time: Option<i64>,
    outcome: &'static str,
    tone: Tone,
    summary: Option<String>,
    machine: usize,
    #[serde(flatten)]
    figures: Figures,
}

#[derive(Default, Serialize)]
struct Figures {
    kind: Option<&'static str>,
    wake: Option<String>,
    asleep_us: Option<u64>,
    suspend_us: Option<u64>,
    resume_us: Option<u64>,
    suspend_is_at_least: bool,
    resume_is_at_least: bool,
    residency: Option<f64>,
    watts: Option<f64>,
    percent_per_night: Option<f64>,
    no_drain: Option<&'static str>,
    has_high_drain: bool,
    has_low_residency: bool,
}

#[derive(Serialize)]
struct Change {
    sleep: usize,
    words: String,
}

#[derive(Serialize)]
struct Rates {
    label: String,
    sentences: Vec<String>,
    groups: Vec<Group>,
}

#[derive(Serialize)]
struct Group {
    value: String,
    #[serde(flatten)]
    rate: Rate,
    differs: bool,
    sleeps: Vec<usize>,
}

#[derive(Serialize)]
struct Signature {
    signature: String,
    outcome: &'static str,
    example: String,
    count: u64,
    reports: usize,
    sleeps: Vec<usize>,
}

impl LinkedHeadline {
    fn new(severity: Severity, lead: &str, text: &str, sleeps: Vec<usize>) -> Self {
        Self {
            line: Headline::new(severity, lead, text.trim_end_matches('.')),
            is_finding: false,
            sleeps,
        }
    }
}

impl Figures {
    fn of(sleep: &history::Sleep) -> Self {
        let drain = sleep.drain();
        Self {
            kind: Some(words::kind(sleep)),
            wake: sleep.wake.clone(),
            asleep_us: sleep.asleep_us,
            suspend_us: sleep.suspend_us,
            resume_us: sleep.resume_us,
            suspend_is_at_least: sleep.suspend_is_at_least,
            resume_is_at_least: sleep.resume_is_at_least,
            residency: sleep.residency(),
            watts: drain.ok().map(|it| it.watts),
            percent_per_night: drain.ok().and_then(Drain::percent_per_night),
            no_drain: drain.err().and_then(words::no_drain),
            ..Self::default()
        }
    }
}

impl Change {
    /// `None` if nothing changed before that sleep.
    fn new(sleep: usize, changes: &[history::Change]) -> Option<Self> {
        let words = changes.iter().join("; ").replace(" -> ", " → ");
        (!changes.is_empty()).then_some(Self { sleep, words })
    }
}

impl Overview {
    /// The place of a machine among the others. It is added if it is new.
    fn machine(&mut self, identity: Option<&Identity>) -> usize {
        let facts = identity.map(Identity::summary).unwrap_or_default();
        self.machines.insert_full(facts).0
    }

    /// The keys of the reports: those with a sleep that went wrong first, and the newest first.
    pub fn pages_by_interest(&self) -> Vec<String> {
        let sleeps = self.sleeps.iter().rev().sorted_by_key(|it| {
            let is_amiss = it.figures.has_high_drain || it.figures.has_low_residency;
            (!matches!(it.tone, Tone::Error | Tone::Warning), !is_amiss)
        });
        sleeps.filter_map(|it| it.page.clone()).unique().collect()
    }
}
