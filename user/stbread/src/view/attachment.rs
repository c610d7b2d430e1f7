// SPDX-License-Identifier: MIT OR Apache-2.0

//! The one HTML file that holds the page, its data and the notes.

use std::{
    collections::BTreeMap,
    io::{self, BufWriter, Write},
};

use anyhow::Result;
use base64::{engine::general_purpose::STANDARD, Engine};
use flate2::{write::GzEncoder, Compression};
use serde::{Serialize, Serializer};
use serde_json::json;
use stb::tracks::{Comparer, Position, Shape};

use super::{
    columns, comparison,
    notes::Note,
    overview::Overview,
    page::Page,
    scene::{self, Headline},
    trim::Kept,
};
use crate::{
    model::Model,
    output::{diagnosis::words, json::object},
};

/// For the events. Bug trackers take 5 to 25 MB.
const BUDGET: usize = 4 << 20;
/// Of many reports, each gets this much for its events, and all together this much of the file.
const BUDGET_OF_EACH: usize = 512 << 10;
const BUDGET_OF_ALL: usize = 6 << 20;
/// Each report in the file must be read and redacted a second time.
const MAX_REPORTS: usize = 100;
/// Beside the cycle that the page opens on, events are kept around this many other places.
const MAX_ANCHORS: usize = 16;

pub struct Attachment {
    pub html: String,
    /// Says what had no room, if anything.
    pub omission: Option<String>,
}

impl Attachment {
    pub fn of_one(model: &Model, title: &str, notes: &[Note]) -> Result<Self> {
        let (data, omission) = data(model, title, notes, BUDGET)?;
        let tally = words::tally(&model.report.cycles);
        let summary = summary(&tally, scene::headlines(model).iter(), notes);
        let html = Page::attached(title, &summary, &data)?.html;
        Ok(Self { html, omission })
    }

    /// The overview, with as many of its reports as there is room for, those that went wrong first.
    /// `open` gives the title and the model of one.
    pub fn of_many(
        mut overview: Overview,
        mut open: impl FnMut(&str) -> Result<(String, Model)>,
    ) -> Result<Self> {
        let (keys, mut reports, mut size) = (overview.pages_by_interest(), BTreeMap::new(), 0);
        for key in keys.iter().take(MAX_REPORTS) {
            // One that cannot be opened is shown by its record, like one that has no room.
            let Ok((title, model)) = open(key) else {
                continue;
            };
            let (data, _) = data(&model, &title, &[], BUDGET_OF_EACH)?;
            let report = packed(|out| Ok(serde_json::to_writer(out, &data)?))?;
            size += report.len();
            if size > BUDGET_OF_ALL && !reports.is_empty() {
                break;
            }
            reports.insert(key.clone(), report);
        }
        let (count, total) = (reports.len(), keys.len());
        overview.omission = (count < total).then(|| {
            format!(
                "this page holds the timelines of {count} of {total} reports: those that went \
                 wrong first, and then the newest"
            )
        });
        let headlines = overview.headlines.iter().map(|it| &it.line);
        let summary = summary(&overview.tally, headlines, &[]);
        let packed_overview = packed(|out| Ok(serde_json::to_writer(out, &overview)?))?;
        let data = json!({ "overview": packed_overview, "reports": reports });
        Ok(Self {
            html: Page::attached(&overview.title, &summary, &data)?.html,
            omission: overview.omission,
        })
    }
}

/// What the page holds of one report, and words for what had no room in `budget`.
fn data<'a>(
    model: &'a Model,
    title: &'a str,
    notes: &'a [Note],
    budget: usize,
) -> Result<(impl Serialize, Option<String>)> {
    let tracks = &model.tracks;
    let kept = Kept::near(tracks, &anchors(model, notes), budget);
    let (count, total) = (kept.count(), Kept::all(tracks).count());
    let omission = (count < total).then(|| {
        format!(
            "this page holds {count} of {total} events: in large tracks, those nearest to the \
             failures and the notes"
        )
    });

    let with_events = tracks.tracks.iter().filter(|it| it.shape != Shape::Counter);
    let details = with_events
        .flat_map(|track| kept.rows(track).map(|row| track.first_event + row))
        .filter_map(|id| Some(tracks.event(id)?.details(model.sources())));
    let mut comparer = Comparer::new(tracks, &model.report);
    let compare = |id| (id, comparison::of_cycle(model, &mut comparer, id));
    let comparisons = model.report.cycles.iter().map(|it| it.id).map(compare);
    let data = object! {
        scene: scene::of(model, title, &kept, omission.clone()),
        notes,
        columns: packed(|out| out.write_all(&columns::pack(tracks, &kept)))?,
        details: packed(|out| Ok(serde_json::Serializer::new(out).collect_seq(details)?))?,
        comparisons: packed(|out| Ok(serde_json::Serializer::new(out).collect_map(comparisons)?))?,
    };
    Ok((data, omission))
}

/// The positions around which events are kept, the most important first.
fn anchors(model: &Model, notes: &[Note]) -> Vec<Position> {
    let tracks = &model.tracks;
    let focus = model.report.focus().and_then(|it| tracks.cycle(it.id));
    let comparison = focus.and_then(|it| Comparer::new(tracks, &model.report).compare(it.id));
    let good = comparison.map(|it| it.peers[0].level[1]).into_iter();
    let noted = notes.iter().map(|note| note.start.max(0.0) as Position);
    let failed = tracks.cycles.iter().filter(|it| it.outcome.is_failure());
    let others = good
        .chain(noted)
        .chain(failed.rev().map(|place| place.end))
        .chain(tracks.findings.iter().map(|place| place.at));
    let focus = focus.map(|place| place.start.midpoint(place.end));
    focus.into_iter().chain(others.take(MAX_ANCHORS)).collect()
}

/// The verdict and the notes, for a reader whose viewer runs no scripts.
fn summary<'a>(
    tally: &str,
    headlines: impl Iterator<Item = &'a Headline>,
    notes: &[Note],
) -> String {
    let mut lines = vec![tally.to_owned()];
    for line in headlines {
        lines.push(format!("{}: {}.", line.lead, line.text));
        lines.extend(line.known_bug.iter().flat_map(|bug| &bug.links).cloned());
        lines.extend(line.advice.iter().map(|advice| format!("Try: {advice}")));
    }
    lines.extend(notes.iter().map(|note| format!("Note: {}", note.text)));
    lines.push("The timeline needs JavaScript.".into());
    lines.join("\n\n")
}

/// Base64 of gzip.
fn packed(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<String> {
    let mut out = BufWriter::new(GzEncoder::new(Vec::new(), Compression::default()));
    write(&mut out)?;
    Ok(STANDARD.encode(out.into_inner()?.finish()?))
}
