// SPDX-License-Identifier: MIT OR Apache-2.0

//! What `stbread doctor` says of the machine, for the page.

use serde_json::{json, Value};
use stb::{doctor::Verdict, Report, Rules};

use crate::output::{
    diagnosis::words,
    doctor::{severity, Checked},
};

/// The `setup` of the `Scene` in `page/model/types.js`.
pub fn of_report(report: &Report, rules: &Rules) -> Value {
    let checked = Checked::new(report, rules);
    json!({
        "tally": checked.tally(),
        "faults": Vec::from_iter(checked.faults().map(|it| fault(it.1))),
        "unknowns": checked.unknowns(),
    })
}

fn fault(verdict: &Verdict) -> Value {
    let evidence = verdict.evidence.iter();
    json!({
        "id": verdict.id,
        "severity": severity(verdict),
        "message": verdict.message,
        "why": verdict.why,
        "fix": verdict.fix,
        "links": verdict.links,
        "evidence": Vec::from_iter(evidence.map(|it| (words::place(it), &*it.text))),
    })
}
