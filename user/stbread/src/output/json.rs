// SPDX-License-Identifier: MIT OR Apache-2.0

//! What all JSON output shares, and a trace's, with one entry or cycle on each line.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{json, Value};
use stb::{names::Meaning, Report, Timeline};

use super::{
    digits::{push_code, push_micros, push_whole},
    labels::Labels,
    recording,
    rows::Row,
    Listing,
};
use crate::load::Reports;

/// Raised only when a field changes its meaning or goes away.
pub const SCHEMA: u32 = 1;

/// A JSON object with these fields, which may have serde's attributes. Unlike `json!`, it keeps
/// their order and copies no value.
macro_rules! object {
    ($($(#[$attribute:meta])* $key:ident $(: $value:expr)?),* $(,)?) => {{
        // Each field's type is a parameter that has the field's name.
        #[allow(non_camel_case_types)]
        let object = {
            #[derive(serde::Serialize)]
            struct Object<$($key),*> { $($(#[$attribute])* $key: $key),* }
            Object { $($key $(: $value)?),* }
        };
        object
    }};
}
pub(crate) use object;

/// Among many reports, a cycle, a finding or a check names its own.
#[derive(Serialize)]
pub struct InReport<'a, T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<&'a str>,
    #[serde(flatten)]
    pub item: T,
}

/// The `items` of every report.
pub fn in_reports<'a, T, I: IntoIterator>(
    reports: &'a Reports<T>,
    items: impl Fn(&'a Report) -> I,
) -> impl Iterator<Item = InReport<'a, I::Item>> {
    reports.iter().flat_map(move |(report, it)| {
        let items = items(it).into_iter();
        items.map(move |item| InReport { report, item })
    })
}

/// A result, with the sentence that the text has for it.
#[derive(Serialize)]
pub struct WithMessage<T> {
    pub message: String,
    #[serde(flatten)]
    pub item: T,
}

pub fn write_pretty(out: &mut impl Write, document: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, document)?;
    writeln!(out)
}

/// The items of an array, each on a line of its own.
pub fn write_items(
    out: &mut impl Write,
    items: impl IntoIterator<Item: Serialize>,
) -> io::Result<()> {
    for (count, item) in items.into_iter().enumerate() {
        out.write_all(if count == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut *out, &item)?;
    }
    Ok(())
}

pub fn write(out: &mut impl Write, listing: &Listing) -> io::Result<()> {
    let timeline = listing.timeline;
    writeln!(out, "{{\"schema\":{SCHEMA},")?;
    for (key, value) in context(timeline, listing.warnings) {
        writeln!(out, "\"{key}\":{value},")?;
    }
    out.write_all(b"\"entries\":[")?;
    let mut labels = Labels::new(listing, label);
    let (mut line, mut separator) = (Vec::new(), &b"\n"[..]);
    for index in listing.indices() {
        let row = Row::of(timeline, index);
        if let Some(label) = labels.get(row.code).map(|it| it.bytes()) {
            line.clear();
            line.extend_from_slice(std::mem::replace(&mut separator, b",\n"));
            push_entry(&mut line, row, label);
            out.write_all(&line)?;
        }
    }
    out.write_all(b"\n],\n\"cycles\":[")?;
    write_items(out, listing.cycles)?;
    out.write_all(b"\n]}\n")
}

fn context(timeline: &Timeline, warnings: &[String]) -> [(&'static str, Value); 9] {
    let driver = timeline.header.map(|header| {
        json!({
            "mode": header.driver_mode().map(|mode| mode.key()),
            "reason": header.driver_reason().map(|reason| reason.key()),
        })
    });
    let clock = timeline.clock.rate.map(|rate| {
        let hz = rate.hz().middle();
        json!({
            "tick_hz": hz.round(),
            "uncertainty_hz": rate.measured.then(|| rate.hz().error_of(hz).ceil()),
            "basis": if rate.measured { "anchors" } else { "tick_hz" },
            "anchors": timeline.clock.pins.len(),
        })
    });
    let recording = timeline.recording.as_ref().map(recording::json);
    [
        ("input", json!(timeline.origin)),
        ("soc", json!(timeline.soc().map(|soc| soc.name()))),
        ("driver", json!(driver)),
        ("clock", json!(clock)),
        ("smu_fw_info", json!(timeline.pmc.smu_fw_info.last())),
        ("s0ix_stats", json!(timeline.pmc.s0ix_stats.last())),
        ("recording", json!(recording)),
        ("previous_boot", json!(timeline.previous_boot)),
        ("warnings", json!(warnings)),
    ]
}

#[inline]
pub(super) fn push_entry(line: &mut Vec<u8>, row: Row, label: &[u8]) {
    line.extend_from_slice(b"{\"index\":");
    push_whole(line, Some(row.index), b"");
    line.extend_from_slice(b",\"ticks\":");
    push_whole(line, row.ticks.map(u64::from), b"null");
    line.extend_from_slice(b",\"time_us\":");
    push_micros(line, row.time.known(), b"null");
    line.extend_from_slice(label);
}

pub(super) fn label(label: &mut Vec<u8>, meaning: &Meaning) {
    label.extend_from_slice(b",\"code\":\"");
    push_code(label, meaning.code);
    for (key, text) in [
        ("\",\"source\":", meaning.source),
        (",\"name\":", meaning.full_name().as_deref()),
    ] {
        label.extend_from_slice(key.as_bytes());
        label.extend_from_slice(json!(text).to_string().as_bytes());
    }
    label.push(b'}');
}
