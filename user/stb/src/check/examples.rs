// SPDX-License-Identifier: MIT OR Apache-2.0

//! Takes a user's rules, once their examples hold under the whole analysis.

use crate::{
    knowledge::bug::Bug, Capture, Finding, Kind, Knowledge, Options, Rule, RuleError, Rules,
};

impl Knowledge {
    /// Puts the rules and known bugs in a TOML file before the others, in place of any with the
    /// same id.
    ///
    /// Each must pass its own examples. If one is faulty, nothing changes.
    pub fn add_rules(&mut self, text: &str) -> Result<(), RuleError> {
        let trial = |rules: &Rules| Self {
            rules: rules.clone(),
            ..Self::default()
        };
        self.rules = self.rules.with(
            text,
            |rules, rule| trial(rules).test(rule),
            |rules, bug| trial(rules).test_bug(bug),
        )?;
        Ok(())
    }

    fn test_bug(&self, bug: &Bug) -> Result<(), String> {
        let Some(log) = &bug.example else {
            return Ok(());
        };
        let found = self.findings(log)?.into_iter();
        let found: Vec<_> = found.filter_map(|it| Some(it.known_bug?.id)).collect();
        if !found.contains(&bug.id) {
            return Err(format!("its example shows {found:?} instead"));
        }
        Ok(())
    }

    fn test(&self, rule: &Rule) -> Result<(), String> {
        for example in &rule.examples {
            let (log, found) = (&example.log, self.subjects(rule, &example.log)?);
            let Some(first) = found.first() else {
                return Err(format!("it finds nothing in its example {log:?}"));
            };
            if let Some(wanted) = example.subject.as_ref().filter(|it| !found.contains(it)) {
                return Err(format!(
                    "its subject in {log:?} is {first:?}, not {wanted:?}"
                ));
            }
        }
        for log in &rule.counterexamples {
            if !self.subjects(rule, log)?.is_empty() {
                return Err(format!("it finds something in its counterexample {log:?}"));
            }
        }
        Ok(())
    }

    fn subjects(&self, rule: &Rule, log: &str) -> Result<Vec<String>, String> {
        let findings = self.findings(log)?.into_iter();
        // A harmless rule keeps all others from its lines.
        let own = findings.filter(|finding| finding.rule == rule.id || rule.harmless);
        Ok(own.map(|finding| finding.subject).collect())
    }

    fn findings(&self, log: &str) -> Result<Vec<Finding>, String> {
        let mut capture = Capture::default();
        capture.add_as("example", Kind::KernelLog, log.into());
        let evidence =
            crate::read(capture, self, &Options::default()).map_err(|e| e.to_string())?;
        Ok(crate::analyse(evidence, self).findings)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_builtin_rule_and_bug_passes_its_examples() {
        let knowledge = crate::Knowledge::default();
        let all = &knowledge.rules;
        let rules = all.iter().map(|it| (&it.id, knowledge.test(it)));
        let bugs = all.bugs().map(|it| (&it.id, knowledge.test_bug(it)));
        let failed: Vec<_> = rules.chain(bugs).filter(|(_, it)| it.is_err()).collect();
        assert!(failed.is_empty(), "{failed:#?}");
    }

    #[test]
    fn each_example_gives_the_same_where_only_lines_with_needles_are_read() {
        let (knowledge, gap) = (crate::Knowledge::default(), "\n".repeat(2100));
        let found = |log: &str| {
            let findings = knowledge.findings(log).unwrap().into_iter();
            Vec::from_iter(findings.map(|it| (it.message, it.known_bug.map(|bug| bug.id))))
        };
        let of_rules = knowledge.rules.iter().flat_map(|it| &it.examples);
        let of_bugs = knowledge.rules.bugs().flat_map(|it| &it.example);
        for log in of_rules.map(|it| &it.log).chain(of_bugs) {
            assert_eq!(found(&format!("{gap}{log}")), found(log), "{log}");
        }
    }
}
