// SPDX-License-Identifier: MIT OR Apache-2.0

//! Rules that users add.

use stb::{Knowledge, Options, Report, Severity};

use crate::{found, log, verdicts, ENTRY};

const DOCK: &str = r#"
[[rule]]
id = "dock"
match = ['<device>link training failed']
message = "The dock on {subject} did not train"
proves = ["never_resumed"]
examples = [{ log = "thunderbolt 0-1: link training failed", subject = "0-1" }]
"#;

fn judged_by(knowledge: &Knowledge, lines: &[&str]) -> Report {
    let evidence = stb::read(log(lines), knowledge, &Options::default()).unwrap();
    stb::analyse(evidence, knowledge)
}

#[test]
fn a_rule_with_no_needle_sees_every_line() {
    let mut knowledge = Knowledge::default();
    knowledge.add_rules(DOCK).unwrap();
    let failed = "thunderbolt 0-3: link training failed";
    let text = [
        &["noise"; 2500][..],
        &[ENTRY, "noise", "noise", failed, "-- Reboot --"],
    ]
    .concat();
    let diagnosis = judged_by(&knowledge, &text);
    assert_eq!(verdicts(&diagnosis), ["NeverResumed 0-3"]);
}

#[test]
fn a_rule_replaces_or_turns_off_the_one_with_its_id() {
    let mut knowledge = Knowledge::default();
    let own = "[[rule]]\nid = 'incomplete'\nseverity = 'error'\nmessage = 'Ask the lab'\n\
               [[rule]]\nid = 'irq-unhandled'\noff = true";
    knowledge.add_rules(own).unwrap();
    let diagnosis = judged_by(&knowledge, &[ENTRY, "irq 7: nobody cared"]);
    let finding = found(&diagnosis, "incomplete").unwrap();
    assert_eq!(
        (finding.severity, &*finding.message),
        (Severity::Error, "Ask the lab")
    );
    assert_eq!(diagnosis.findings.len(), 1);
}

#[test]
fn a_faulty_file_names_its_line_and_changes_nothing() {
    let mut knowledge = Knowledge::default();
    let count = knowledge.rules.iter().count();
    for (right, wrong, line, cause) in [
        ("training failed'", "training (failed'", 2, "unclosed group"),
        (
            "on {subject}",
            "on {port}",
            2,
            "no expression has a group named port",
        ),
        (
            "subject = \"0-1\"",
            "subject = \"0-2\"",
            2,
            "\"0-1\", not \"0-2\"",
        ),
        (
            "proves",
            "needles = ['absent']\nproves",
            2,
            "finds nothing in its example",
        ),
        (
            "proves",
            "after = 'nothing'\nproves",
            2,
            "no rule is named nothing",
        ),
        ("proves", "prooves", 6, "unknown field `prooves`"),
        ("never_resumed", "hung", 6, "unknown variant `hung`"),
    ] {
        let error = knowledge
            .add_rules(&DOCK.replace(right, wrong))
            .unwrap_err();
        assert!(error.line == line && error.cause.contains(cause), "{error}");
        assert_eq!(knowledge.rules.iter().count(), count);
    }
}

#[test]
fn every_bound_in_a_checks_ranges_has_to_be_a_number() {
    let add = |ranges: &str| {
        Knowledge::default().add_rules(&format!(
            "[[check]]\nid = 'model'\ngood = 'Fine'\n\
             [[check.fault]]\nif = 'cpu.model in {ranges}'\nmessage = 'Too old'"
        ))
    };
    add("0|0x10..0x1f").unwrap();
    for ranges in ["0x10..ff", "0|ff"] {
        let error = add(ranges).unwrap_err();
        assert!(error.cause.contains("is no number"), "{error}");
    }
}
