// SPDX-License-Identifier: MIT OR Apache-2.0

//! The analysis of a machine's past sleeps.

mod drain;
mod excerpt;
mod findings;
mod observed;
#[path = "../pipeline/mod.rs"]
mod pipeline;
mod prune;
mod trend;

use stb::{
    cycles::Outcome,
    history::{Event, Operation, Record, Sleep},
    Severity,
};

/// A record for each letter: `g`ood, `b`ad, `h`ung, `?` incomplete, `p`anic, `n`o shutdown.
/// `d` is a good hibernation, to disk. A digit is the kernel from there on, and `-` a record that was pruned.
fn records(story: &str) -> Vec<Record> {
    let (mut records, mut id, mut kernel) = (Vec::new(), 0, '1');
    for letter in story.chars().filter(|c| *c != ' ') {
        if letter.is_ascii_digit() {
            kernel = letter;
            continue;
        }
        id += 1;
        let sleep = |outcome| {
            Event::Sleep(Box::new(Sleep {
                outcome,
                ..Sleep::default()
            }))
        };
        let mut record = Record::new(match letter {
            'g' => sleep(Outcome::Slept),
            'b' => sleep(Outcome::Shallow),
            'h' => sleep(Outcome::NeverResumed),
            '?' => sleep(Outcome::Incomplete),
            'd' => Event::Sleep(Box::new(Sleep {
                operation: Operation::Hibernate,
                outcome: Outcome::Resumed,
                ..Sleep::default()
            })),
            'p' => Event::Panic,
            'n' => Event::NoShutdown,
            _ => continue,
        });
        (record.id, record.identity.kernel) = (id, Some(kernel.into()));
        records.push(record);
    }
    records
}

#[test]
fn a_panic_is_as_grave_as_a_failed_sleep() {
    use Severity::*;
    let severities = Vec::from_iter(records("gbh?pn").iter().map(Record::severity));
    assert_eq!(severities, [Info, Error, Error, Warning, Error, Warning]);
}

#[test]
fn a_record_comes_back_as_it_was_stored() {
    for record in records("gh?pn") {
        assert_eq!(Record::parse(&record.to_bytes()).unwrap(), record);
    }
    let newer = Record::parse(br#"{"stbread_record": 2, "event": 7}"#).unwrap_err();
    assert!(
        newer.to_string().contains("needs a newer stbread"),
        "{newer}"
    );
}
