// SPDX-License-Identifier: MIT OR Apache-2.0

//! Puts a labelled mark in every recording that is running.

use std::{collections::BTreeSet, path::PathBuf, process};

use stb::{
    abi::DriverCode,
    recording::{journal::Note, traced::marker_text, Mark},
};

use crate::{
    error::MAX_LABEL_BYTES,
    registry::Registry,
    spool::{Appender, JOURNAL},
    time::boottime_ns,
    Error, Root,
};

/// Marks take the upper half of the driver's numbers, and leave the lower to people.
const FIRST_NUMBER: u32 = DriverCode::MAX_PAYLOAD / 2 + 1;

/// What became of a mark.
#[derive(Debug, Default)]
pub struct Marked {
    /// How many recordings have it. With none running, nothing was written.
    pub recordings: usize,
    /// Where it is missing, and why.
    pub problems: Vec<String>,
}

/// Writes a mark to the firmware's trace and to ftrace, as far as this user's running recordings
/// take those, and its label to each of them. Any process and any thread may call it.
pub fn mark(root: &Root, label: &str) -> Result<Marked, Error> {
    if !(1..=MAX_LABEL_BYTES).contains(&label.len()) {
        return Err(Error::Label(label.len()));
    }
    let mut marked = Marked::default();
    if Registry::is_root_recording(root) {
        let problem = "only root can mark a recording that root started";
        marked.problems.push(problem.into());
    }
    if !Registry::exists(root) {
        return Ok(marked);
    }
    // Held to the end: marks keep one order everywhere, and no recording stops amid one.
    let registry = Registry::lock(root)?;
    let mut entries = registry.living();
    entries.retain(|entry| entry.takes_marks);
    if entries.is_empty() {
        return Ok(marked);
    }
    let number = FIRST_NUMBER + registry.count_mark()? % FIRST_NUMBER;

    // Opening is slow, so it comes before the window.
    let stb: BTreeSet<_> = entries.iter().flat_map(|it| &it.stb_marker).collect();
    let ftrace = entries.iter().flat_map(|it| &it.trace_marker);
    let (code, event) = (format!("{number}\n"), marker_text(number, label));
    let stb = stb.into_iter().map(|path| (path, &code));
    let open =
        |(path, text): (&PathBuf, _)| Some((Appender::open(&root.confine(path.clone())?), text));
    let targets = stb.chain(ftrace.map(|path| (path, &event)));
    let targets: Vec<_> = targets.filter_map(open).collect();

    let before_ns = boottime_ns();
    for (file, text) in &targets {
        marked.problems.extend(match file {
            Ok(file) => file.append(text.as_bytes()).err().map(|it| it.to_string()),
            Err(error) => Some(error.to_string()),
        });
    }
    let note = Note::Mark(Mark {
        window_ns: boottime_ns() - before_ns,
        boottime_ns: before_ns,
        number,
        label: label.to_owned(),
        pid: process::id(),
        entry: None,
    });

    for entry in &entries {
        let journal = Appender::open(&entry.spool.join(JOURNAL.0));
        match journal.and_then(|journal| journal.append(&note.to_line())) {
            Ok(()) => marked.recordings += 1,
            Err(error) => marked.problems.push(error.to_string()),
        }
    }
    Ok(marked)
}
