// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the tracks' columns do not show of one event, for someone who has picked it.

use serde::{Serialize, Serializer};

use super::{Event, Sources, Value};

/// The rest of one event. What is unknown is `None`, and all text is untrusted.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Details {
    /// The date on its line, for people.
    pub date: Option<String>,
    /// See [`Event::uncertainty_ns`].
    pub uncertainty_us: Option<f64>,
    /// The cycle that it belongs to.
    pub cycle: Option<usize>,
    /// The capture's part that it comes from.
    pub part: Option<String>,
    /// Its line in that part.
    pub line: Option<u64>,
    /// Set if it is one of the trace's entries.
    pub entry: Option<EntryDetails>,
    /// Whatever else its source says. In JSON it is an object.
    #[serde(serialize_with = "as_object")]
    pub fields: Vec<(&'static str, Value)>,
}

/// An entry's raw words, and what they mean.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct EntryDetails {
    /// Its index in the trace.
    pub index: usize,
    /// Its postcode, as `0xc6000001`.
    pub code: String,
    /// Its stamp, as stored.
    pub ticks: Option<u32>,
    /// Who writes it.
    pub source: Option<String>,
    /// Its name, with its payload.
    pub meaning: Option<String>,
    /// More about it.
    pub description: Option<String>,
    /// The part of the writer's work that it belongs to.
    pub stage: Option<String>,
    /// How sure the meaning is.
    pub confidence: Option<String>,
    /// Where the meaning is published.
    pub origin: Option<String>,
}

impl Event<'_> {
    /// Its details. `sources` must be those that the tracks were built from.
    pub fn details(self, sources: Sources) -> Details {
        Details {
            date: self.date().map(|date| date.to_string()),
            uncertainty_us: self.uncertainty_ns().map(|ns| ns as f64 / 1e3),
            cycle: self.cycle(),
            part: self.part().map(String::from),
            line: self.line(),
            entry: self.entry().and_then(|index| entry(sources, index)),
            fields: self.fields().collect(),
        }
    }
}

fn entry(sources: Sources, index: usize) -> Option<EntryDetails> {
    let code = *sources.report.timeline.codes.get(index)?;
    let meaning = sources.meaning(code);
    Some(EntryDetails {
        index,
        code: format!("{code:#010x}"),
        ticks: sources.report.timeline.ticks.get(index).copied(),
        source: meaning.source.map(String::from),
        meaning: meaning.full_name(),
        description: meaning.description.map(String::from),
        stage: meaning.stage.map(String::from),
        confidence: meaning.confidence.map(|it| it.to_string()),
        origin: meaning.origin.map(String::from),
    })
}

fn as_object<S: Serializer>(fields: &[(&str, Value)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(fields.iter().map(|(key, value)| (key, value)))
}
