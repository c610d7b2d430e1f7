// SPDX-License-Identifier: MIT OR Apache-2.0

//! Known bugs: what shows one, which machines and kernels have it, and what ends it.

use std::sync::Arc;

use serde::Deserialize;

use super::{expression::Expression, rule::Rule, version::Version};

/// One known bug. `Documentation/reference/rules.md` describes the fields.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Bug {
    pub id: String,
    pub cause: String,
    #[serde(rename = "match")]
    symptoms: Vec<Expression>,
    pub anywhere: bool,
    pub findings: Vec<String>,
    pub subject: Option<Expression>,
    pub driver: Option<Expression>,
    present: Vec<Expression>,
    pub model: Option<Expression>,
    pub cpu: Option<Expression>,
    pub bios_before: Option<String>,
    pub smu_before: Option<String>,
    pub since: Option<String>,
    pub fixed_in: Vec<String>,
    pub fix: Option<String>,
    pub workaround: Option<String>,
    pub parameter: Option<String>,
    pub guess: bool,
    pub links: Vec<String>,
    pub example: Option<String>,
    pub off: bool,
}

impl Bug {
    /// The id of the rule that finds the lines of its symptom.
    pub fn symptom_id(&self) -> String {
        format!("{} match", self.id)
    }

    /// The id of the rule that finds the lines of its hardware, if it has one.
    pub fn presence_id(&self) -> Option<String> {
        (!self.present.is_empty()).then(|| format!("{} present", self.id))
    }

    /// Whether nothing ties it to a model, a device or a driver.
    pub fn is_vague(&self) -> bool {
        self.model.is_none() && self.subject.is_none() && self.driver.is_none()
    }

    /// The rules that find its symptom and its hardware. They make no findings of their own.
    pub fn searches(&self) -> impl Iterator<Item = Arc<Rule>> {
        let symptom = || Rule::search(self.symptom_id(), &self.symptoms, false);
        let presence = |id| Rule::search(id, &self.present, true);
        let symptom = (!self.symptoms.is_empty()).then(symptom);
        let both = symptom.into_iter().chain(self.presence_id().map(presence));
        both.map(Arc::new)
    }

    pub fn validate(&self, is_rule: impl Fn(&str) -> bool) -> Result<(), String> {
        if self.off {
            return Ok(());
        }
        if self.cause.is_empty() || self.links.is_empty() {
            return Err("it needs a cause, and links to its sources".into());
        }
        if self.symptoms.is_empty() && self.findings.is_empty() {
            return Err("it needs a match or findings".into());
        }
        if let Some(unknown) = self.findings.iter().find(|id| !is_rule(id)) {
            return Err(format!("no rule is named {unknown}"));
        }
        let single = [&self.subject, &self.driver, &self.model, &self.cpu];
        let lists = self.symptoms.iter().chain(&self.present);
        for expression in lists.chain(single.into_iter().flatten()) {
            expression.compiled()?;
        }
        let mut versions = self.since.iter().chain(&self.fixed_in);
        match versions.find(|text| Version::parse(text).is_none()) {
            Some(text) => Err(format!("{text:?} is no version of Linux")),
            None => Ok(()),
        }
    }

    fn fixes(&self) -> impl Iterator<Item = Version> {
        self.fixed_in.iter().filter_map(|it| Version::parse(it))
    }

    /// Whether `kernel` is known to have the fix.
    pub fn is_fixed_in(&self, kernel: Version) -> bool {
        self.fixes().any(|fix| {
            let is_backported = kernel.series == fix.series && kernel.patch >= fix.patch;
            is_backported || (fix.is_mainline() && kernel.series >= fix.series)
        })
    }

    /// Whether `kernel` has the bug. `None` if its name hides its stable release, and that matters.
    pub fn is_in(&self, kernel: Version) -> Option<bool> {
        let since = self.since.as_deref().and_then(Version::parse);
        let mainline = self.fixes().find(|fix| fix.is_mainline());
        let stable = self.fixes().find(|fix| fix.series == kernel.series);
        let is_too_old = since.is_some_and(|since| kernel.series < since.series);
        let is_fixed = mainline.is_some_and(|fix| kernel.series >= fix.series);
        // A bug that a backport brought is only in that stable series.
        let is_elsewhere = mainline.is_none() && !self.fixed_in.is_empty() && stable.is_none();
        if is_too_old || is_fixed || is_elsewhere {
            return Some(false);
        }
        let since = since.filter(|since| since.series == kernel.series && !since.is_mainline());
        if since.is_none() && stable.is_none() {
            return Some(true);
        }
        let patch = kernel.patch?;
        let has_begun = since.is_none_or(|since| since.patch <= Some(patch));
        Some(has_begun && stable.is_none_or(|fix| Some(patch) < fix.patch))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_has_a_bug_from_its_start_to_its_fix_in_that_series() {
        let bug = |since: &str, fixed_in: &[&str]| Bug {
            since: Some(since.into()),
            fixed_in: fixed_in.iter().map(|it| it.to_string()).collect(),
            ..Bug::default()
        };
        let (common, backport) = (
            bug("6.11", &["6.13", "6.12.8"]),
            bug("5.15.42", &["5.15.58"]),
        );
        for (bug, kernel, has_it) in [
            (&common, "6.10.14", Some(false)),
            (&common, "6.11.4-301.fc41.x86_64", Some(true)),
            (&common, "6.11.0-19-generic", Some(true)),
            (&common, "6.12.7-arch1-1", Some(true)),
            (&common, "6.12.0-rc3", Some(true)),
            (&common, "6.12.0-15-generic", None),
            (&common, "6.12.8", Some(false)),
            (&common, "6.13.0-rc1", Some(false)),
            (&common, "7.0.1", Some(false)),
            (&backport, "5.15.40", Some(false)),
            (&backport, "5.15.44", Some(true)),
            (&backport, "5.15.58", Some(false)),
            (&backport, "6.1.44", Some(false)),
        ] {
            assert_eq!(
                bug.is_in(Version::parse(kernel).unwrap()),
                has_it,
                "{kernel}"
            );
        }
    }
}
