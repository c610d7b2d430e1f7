// SPDX-License-Identifier: MIT OR Apache-2.0

//! Annotations and bookmarks: their file, and how a change to them is made.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::Path,
};

use anyhow::{ensure, Context, Result};
use serde::{Deserialize, Serialize};

use crate::save::atomic;

const FORMAT: &str = "stbread-notes";
/// Version 2 adds each note's `setting`.
const VERSION: u64 = 2;
const MAX_MIB: usize = 16;
const MAX_BYTES: usize = MAX_MIB << 20;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Note {
    pub id: String,
    kind: Kind,
    pub text: String,
    /// Positions on the axis, as the page counts them. A bookmark's view may begin before it.
    pub start: f64,
    end: f64,
    /// The path of the track that it is about.
    track: Option<String>,
    /// The fingerprint of the axis that it was placed on.
    axis: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    setting: Option<Setting>,
}

/// What the page showed when a note was made. Tracks go by their paths, which outlast a log's growth.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
struct Setting {
    /// None, or a cycle and the good one beside it.
    compare: Vec<usize>,
    filter: String,
    folded: bool,
    range: Option<[f64; 2]>,
    selected: Vec<String>,
    hidden: Vec<String>,
    /// The tracks that were not open or closed as they are at first.
    turned: Vec<String>,
    event: Option<Picked>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
struct Picked {
    track: String,
    at: f64,
    name: String,
}

impl Note {
    /// All that a user has typed, or that is quoted from the capture.
    pub fn texts(&mut self) -> Vec<&mut String> {
        let mut texts = vec![&mut self.text];
        texts.extend(&mut self.track);
        if let Some(it) = &mut self.setting {
            texts.push(&mut it.filter);
            texts.extend(&mut it.selected);
            texts.extend(&mut it.hidden);
            texts.extend(&mut it.turned);
            if let Some(event) = &mut it.event {
                texts.extend([&mut event.track, &mut event.name]);
            }
        }
        texts
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Annotation,
    Bookmark,
}

#[derive(Deserialize, Serialize)]
struct Contents<Notes> {
    format: String,
    version: u64,
    notes: Notes,
}

/// A new note has no `was`, and a deleted one no `now`.
#[derive(Deserialize)]
pub struct Change {
    pub was: Option<Note>,
    pub now: Option<Note>,
}

impl Change {
    /// A note that was changed elsewhere meanwhile is never overwritten or deleted. The result is
    /// then a warning.
    pub fn apply(self, notes: &mut Vec<Note>) -> Option<&'static str> {
        let id = &self.now.as_ref().or(self.was.as_ref())?.id;
        let Some(at) = notes.iter().position(|note| note.id == *id) else {
            notes.extend(self.now);
            return None;
        };
        let is_seen = [&self.was, &self.now].contains(&&Some(notes[at].clone()));
        match self.now {
            Some(now) if is_seen => notes[at] = now,
            None if is_seen => drop(notes.remove(at)),
            Some(mut now) => {
                while notes.iter().any(|note| note.id == now.id) {
                    now.id.push('+');
                }
                notes.push(now);
                return Some("That note was changed elsewhere meanwhile, so both are kept.");
            }
            None => return Some("That note was changed elsewhere meanwhile, so it is kept."),
        }
        None
    }
}

/// A file that is not there holds no notes.
pub fn load(path: &Path) -> Result<Vec<Note>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        found => ensure!(found?.is_file(), "it is not a file"),
    }
    let mut bytes = Vec::new();
    let file = File::open(path)?;
    file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_BYTES, "it has over {MAX_MIB} MiB");
    parse(&bytes)
}

fn parse(bytes: &[u8]) -> Result<Vec<Note>> {
    let text = stb::text::decode(bytes).context("it is damaged")?;
    let head: Contents<Option<serde::de::IgnoredAny>> =
        serde_json::from_str(&text).context("it is damaged")?;
    ensure!(head.format == FORMAT, "it is not a file of notes");
    ensure!(
        (1..=VERSION).contains(&head.version),
        "it has version {}, and this stbread reads 1 to {VERSION}",
        head.version
    );
    let contents: Contents<_> = serde_json::from_str(&text).context("it is damaged")?;
    Ok(contents.notes)
}

pub fn store(path: &Path, notes: &[Note]) -> Result<()> {
    let mut text = serde_json::to_vec_pretty(&Contents {
        format: FORMAT.into(),
        version: VERSION,
        notes,
    })?;
    text.push(b'\n');
    ensure!(
        text.len() <= MAX_BYTES,
        "notes may have {MAX_MIB} MiB at most"
    );
    atomic::write(path, 0o666, |out| out.write_all(&text))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIXTURE: &str = include_str!("../../tests/view/v1.notes.json");

    fn texts(notes: &[Note]) -> Vec<&str> {
        notes.iter().map(|note| note.text.as_str()).collect()
    }

    #[test]
    fn version_1_is_read() {
        let notes = parse(format!("\u{feff}{FIXTURE}").as_bytes()).unwrap();
        assert_eq!(texts(&notes), ["The last code before the reset", "Cycle 4"]);
        assert_eq!(
            (notes[0].kind, notes[1].kind),
            (Kind::Annotation, Kind::Bookmark)
        );
    }

    #[test]
    fn version_2_is_read_whole() {
        let fixture = include_str!("../../tests/view/v2.notes.json");
        let notes = parse(fixture.as_bytes()).unwrap();
        let stored: serde_json::Value = serde_json::from_str(fixture).unwrap();
        assert_eq!(serde_json::to_value(&notes).unwrap(), stored["notes"]);
        assert!(notes.iter().all(|note| note.setting.is_some()));
    }

    #[test]
    fn any_other_file_is_refused_with_the_reason() {
        let why = |text: &str| parse(text.as_bytes()).unwrap_err().to_string();
        assert_eq!(why(&FIXTURE[..200]), "it is damaged");
        assert_eq!(why(&FIXTURE.replace("bookmark", "flag")), "it is damaged");
        assert_eq!(
            why(&FIXTURE.replace(FORMAT, "x")),
            "it is not a file of notes"
        );
        let newer = r#"{"format": "stbread-notes", "version": 3, "pages": {}}"#;
        assert_eq!(
            why(newer),
            "it has version 3, and this stbread reads 1 to 2"
        );
    }

    #[test]
    fn a_change_loses_nothing_that_its_maker_has_not_seen() {
        let mut notes = parse(FIXTURE.as_bytes()).unwrap();
        let seen = notes[1].clone();
        let edit = |text: Option<&str>| Change {
            was: Some(seen.clone()),
            now: text.map(|text| Note {
                text: text.into(),
                ..seen.clone()
            }),
        };
        assert_eq!(edit(Some("mine")).apply(&mut notes), None);
        // The answer was lost, and the page asks again.
        assert_eq!(edit(Some("mine")).apply(&mut notes), None);
        assert!(edit(Some("yours")).apply(&mut notes).is_some());
        assert!(edit(None).apply(&mut notes).is_some());
        assert_eq!(texts(&notes[1..]), ["mine", "yours"]);
        assert_ne!(notes[1].id, notes[2].id);

        notes.clear();
        assert_eq!(edit(Some("late")).apply(&mut notes), None);
        assert_eq!(texts(&notes), ["late"]);
    }
}
