// SPDX-License-Identifier: MIT OR Apache-2.0

//! One machine's own postcodes, named by the ACPI methods that write them.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::{
    knowledge::names::{Confidence, Names, Pattern, Rule},
    read::acpi::{Acpi, Call},
};

/// The most calls that a code's name lists, and the most that its description does.
const MAX_NAMED: usize = 2;
const MAX_DESCRIBED: usize = 8;

impl Names {
    /// These, with the codes of one machine's tables over the built-in ones and under the user's.
    pub fn with_acpi(&self, acpi: &Acpi) -> Self {
        let mut calls: Vec<_> = acpi.calls.iter().collect();
        calls.sort_by_key(|call| call.in_s2idle == Some(false));
        let mut writers = BTreeMap::<u32, Vec<(&Call, &str)>>::new();
        for call in calls {
            // One byte is too little to tell who wrote it.
            for write in call.postcodes.iter().filter(|it| it.code.0 > 0xFF) {
                let of_code = writers.entry(write.code.0).or_default();
                of_code.push((call, &write.method));
            }
        }
        let own = writers.iter().map(|(&code, writers)| rule(code, writers));
        self.over(own.collect())
    }
}

/// `writers` are each a call, and the method that holds the code. Those of a sleep come first.
fn rule(code: u32, writers: &[(&Call, &str)]) -> Rule {
    let is_in_sleep = |call: &Call| call.in_s2idle != Some(false);
    let likely = writers
        .iter()
        .filter(|it| is_in_sleep(it.0) == is_in_sleep(writers[0].0));
    let names = likely.map(|(call, method)| format!("{method}: {}", call.trigger));
    let mut names: Vec<_> = names.dedup().collect();
    if names.len() > MAX_NAMED {
        names.truncate(MAX_NAMED);
        names.push("others".into());
    }
    let describe = |&(call, _): &(&Call, &str)| {
        let mut text = format!("{} for {}", call.method, call.trigger);
        if !is_in_sleep(call) && call.method.ends_with("_DSM") {
            text.push_str(", which Linux does not ask for");
        }
        text
    };
    let calls = writers.iter().take(MAX_DESCRIBED).map(describe);
    let calls = calls.dedup().join("; ");
    Rule {
        pattern: Pattern::exact(code),
        source: Some("acpi".into()),
        name: Some(names.join(", or ")),
        description: Some(format!("It may be written in a call of {calls}")),
        confidence: Confidence::Inferred,
        origin: Some("the machine's own ACPI tables".into()),
        ..Rule::default()
    }
}
