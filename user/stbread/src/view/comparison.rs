// SPDX-License-Identifier: MIT OR Apache-2.0

//! Where a cycle differs from the good ones, in words and positions. The library has found that.

use serde_json::{json, Value};
use stb::tracks::{Category, Comparer, Comparison, Difference, Event, Peer, Tone};

use crate::model::Model;

const LEAD: &str = "A lead, not a verdict.";

/// The `Parting` of `page/model/types.js`. `None` if there is no good cycle to compare with.
pub fn of_cycle(model: &Model, comparer: &mut Comparer, id: usize) -> Option<Value> {
    let comparison = comparer.compare(id)?;
    // By its place and not its id, which differs in a page that lacks some events.
    let event =
        |it: Event| json!({ "track": it.track.id, "at": it.start(), "name": &*it.label().name });
    let peer = |it: &Peer| {
        let expected = it.expected.map(event);
        json!({ "id": it.id, "level": it.level, "end": it.end, "expected": expected })
    };
    let late = match comparison.difference {
        Difference::Slow(_, late) => Some(late.start()),
        _ => None,
    };
    Some(json!({
        "words": words(model, id, &comparison),
        "at": comparison.at,
        "late": late,
        "end": comparison.end,
        "is_missing": late.is_none(),
        "peers": Vec::from_iter(comparison.peers.iter().map(peer)),
    }))
}

fn words(model: &Model, id: usize, comparison: &Comparison) -> String {
    let tone = model.tracks.cycle(id).map(|it| it.tone);
    match comparison.difference {
        Difference::None if tone.is_some_and(|it| it != Tone::Good) => {
            format!("Cycle {id} did not go well, but the timeline shows no point where it parts.")
        }
        Difference::None => {
            format!("No difference: cycle {id} lacks no usual step, and has no trouble of its own.")
        }
        Difference::Stall(last, code) => {
            let named = comparison.peers.iter().find_map(|peer| peer.expected);
            let next = named.map_or(format!("“{code:#010x}”"), quote);
            format!("After {}, {next} never came. {LEAD}", quote(last))
        }
        Difference::Slow(last, late) => {
            format!("After {}, {} came late. {LEAD}", quote(last), quote(late))
        }
        Difference::Trouble(event) => format!("Only cycle {id} has {}. {LEAD}", quote(event)),
        Difference::Finding(finding) => {
            format!("Only cycle {id} has this finding: {}.", finding.message)
        }
        Difference::Missing(_, usual) if comparison.at.is_none() => {
            let usual = quote(usual);
            format!("Cycle {id} went well, though without the usual {usual}.")
        }
        Difference::Missing(_, usual) => {
            format!("{} is missing from cycle {id}. {LEAD}", quote(usual))
        }
    }
}

fn quote(event: Event) -> String {
    let label = event.label();
    match (event.track.category, label.phase) {
        (Category::Device, Some(phase)) => format!("“{}” in {}", label.name, phase.name()),
        _ => format!("“{}”", label.name),
    }
}
