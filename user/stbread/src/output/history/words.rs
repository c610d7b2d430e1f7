// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the history, the soak, the switch and the journal say of the same things.

use std::path::Path;

use stb::history::{Event, NoDrain, Operation, Record, Sleep};

use crate::{
    hooks::switch::State,
    output::diagnosis::words,
    render::{plain, units},
};

pub fn outcome(record: &Record) -> &'static str {
    match &record.event {
        Event::Sleep(sleep) => words::outcome(sleep.outcome),
        Event::Panic => "kernel panic",
        Event::NoShutdown => "no shutdown",
        Event::RanEmpty => "ran empty",
    }
}

pub fn kind(sleep: &Sleep) -> &'static str {
    match sleep.operation {
        Operation::Suspend => sleep.kind.map_or("suspend", words::kind),
        other => other.key(),
    }
}

/// `None` for a reason that is not worth a cell of the table.
pub fn no_drain(why: NoDrain) -> Option<&'static str> {
    match why {
        NoDrain::OnAc => Some("on AC"),
        NoDrain::TooShort => Some("too short"),
        _ => None,
    }
}

/// Such as "Sleep 12".
pub fn name(record: &Record) -> String {
    let word = record.sleep().map_or("Record", |_| "Sleep");
    format!("{word} {}", record.id)
}

/// Such as "Sleep 12 never resumed". One that found no room in the store has no id.
pub fn lead(record: &Record) -> String {
    match (record.id, record.sleep()) {
        (0, _) => format!("Not stored, {}", outcome(record)),
        (id, Some(_)) => format!("Sleep {id} {}", outcome(record)),
        (id, None) => format!("Record {id}, {}", outcome(record)),
    }
}

/// All that a record says beyond its outcome, in sentences.
pub fn explanation(record: &Record) -> String {
    let soak = record.soak.map(|it| {
        if it.cut_short {
            format!("It cut a soak short, in round {} of {}", it.round, it.of)
        } else {
            format!("It was round {} of a soak of {}", it.round, it.of)
        }
    });
    let sentences = [record.summary.clone(), soak].into_iter().flatten();
    let sentences: Vec<_> = sentences.map(|text| format!("{}.", plain(&text))).collect();
    sentences.join(" ")
}

/// One line on a record that is not of a good sleep.
pub fn verdict(record: &Record, bundle: Option<&Path>) -> String {
    let mut line = format!("{}: {}", lead(record), explanation(record));
    if let Some(path) = bundle {
        line += &format!(" Bundle: {}", plain(&path.to_string_lossy()));
    }
    line
}

/// Such as "slept: 20.12 s asleep, 98.7% of it in S0i3".
pub fn brief(record: &Record) -> String {
    let mut line = outcome(record).to_owned();
    if let Some(us) = record.sleep().and_then(|it| it.asleep_us) {
        line += &format!(": {} asleep", units::micros(us as f64));
    }
    if let Some(share) = record.sleep().and_then(Sleep::residency) {
        line += &format!(", {share:.1}% of it in S0i3");
    }
    line
}

pub fn hooks(state: &State) -> String {
    let module = match (state.loads_module, state.options.panic_notifier) {
        (true, true) => " amd_stb loads at boot, with its panic notifier.",
        (true, false) => " amd_stb loads at boot.",
        (false, _) => "",
    };
    if state.enabled {
        let store = plain(&state.store);
        format!("Hooks: on. Each sleep is recorded in {store}.{module}")
    } else {
        "Hooks: off. sudo stbread enable keeps the evidence of every sleep and crash.".into()
    }
}
