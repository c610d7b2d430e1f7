// SPDX-License-Identifier: MIT OR Apache-2.0

//! What `stbread doctor` says of the machine, for the page.

use serde_json::{json, Value};
use stb::{
    doctor::{self, Status, Verdict},
    Report, Rules, Severity,
};

use crate::output::{
    diagnosis::words,
    doctor::{Checked, Examination},
};

/// The `setup` of the `Scene` in `page/model/types.js`.
pub fn of_report(report: &Report, rules: &Rules) -> Value {
    let description = doctor::describe(report);
    let checked = &Checked {
        verdicts: doctor::examine(&description, rules),
        description,
    };
    let examination = Examination { report, checked };
    json!({
        "tally": examination.tally(),
        "faults": Vec::from_iter(checked.faults().map(|it| fault(it.1))),
        "unknowns": examination.unknowns(),
    })
}

fn fault(verdict: &Verdict) -> Value {
    let severity = match verdict.status {
        Status::Fail => Severity::Error,
        _ => Severity::Warning,
    };
    let evidence = verdict.evidence.iter();
    json!({
        "id": verdict.id,
        "severity": severity,
        "message": verdict.message,
        "why": verdict.why,
        "fix": verdict.fix,
        "links": verdict.links,
        "evidence": Vec::from_iter(evidence.map(|it| (words::place(it), &*it.text))),
    })
}
