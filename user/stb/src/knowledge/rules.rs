// SPDX-License-Identifier: MIT OR Apache-2.0

//! The rules and the known bugs that are in force.

use std::sync::{Arc, LazyLock, OnceLock};

use rustc_hash::FxHashMap;
use serde::Deserialize;
use toml::Spanned;

use super::{
    bug::Bug,
    checks::{self, Check},
    patterns::Pattern,
    rule::Rule,
    search::Search,
};
use crate::text::needles::Needles;

/// A file in `data/rules`, as the build has prepared it.
macro_rules! prepared {
    ($name:literal) => {
        include_str!(concat!(env!("OUT_DIR"), "/", $name, ".json"))
    };
}

const BUILTIN: &[&str] = &[
    prepared!("core"),
    prepared!("platform"),
    prepared!("drivers"),
    prepared!("reset"),
    prepared!("reports"),
    prepared!("cycles"),
    prepared!("stalls"),
    prepared!("unexplained"),
    prepared!("kernel-bugs"),
    prepared!("machine-bugs"),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File<R, B> {
    #[serde(default = "Vec::new")]
    rule: Vec<R>,
    #[serde(default = "Vec::new")]
    bug: Vec<B>,
    #[serde(default)]
    check: Vec<Spanned<Check>>,
}

/// What is wrong with a file of rules.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct RuleError {
    /// Counts from 1.
    pub line: usize,
    /// In words.
    pub cause: String,
}

type Candidates<'r> = (Vec<&'static Pattern>, Vec<(usize, &'r Arc<Rule>)>);

/// Rules in the order in which they are tried.
#[derive(Clone, Debug)]
pub struct Rules {
    /// Empty for the built-in rules until one is needed.
    set: Arc<OnceLock<Set>>,
    /// What the reader of logs looks for under these rules. It fills this in.
    pub(crate) log_needles: Arc<OnceLock<Arc<Needles>>>,
}

#[derive(Debug)]
struct Set {
    /// The searches of the bugs come last.
    list: Vec<Arc<Rule>>,
    bugs: Vec<Arc<Bug>>,
    /// The user's own. They go before the built-in ones.
    checks: Vec<Arc<Check>>,
    search: OnceLock<Search>,
    by_id: OnceLock<FxHashMap<String, usize>>,
}

impl Set {
    fn new(mut list: Vec<Arc<Rule>>, bugs: Vec<Arc<Bug>>, checks: Vec<Arc<Check>>) -> Self {
        list.extend(bugs.iter().flat_map(|bug| bug.searches()));
        Self {
            list,
            bugs,
            checks,
            search: OnceLock::new(),
            by_id: OnceLock::new(),
        }
    }

    fn builtin() -> Self {
        let (mut rules, mut bugs) = (Vec::new(), Vec::new());
        for text in BUILTIN {
            let file: File<Arc<Rule>, Arc<Bug>> =
                serde_json::from_str(text).expect("the built-in rules are tested");
            rules.extend(file.rule);
            bugs.extend(file.bug);
        }
        Self::new(rules, bugs, Vec::new())
    }
}

impl Rules {
    fn new(set: OnceLock<Set>) -> Self {
        Self {
            set: set.into(),
            log_needles: Arc::default(),
        }
    }

    fn set(&self) -> &Set {
        self.set.get_or_init(Set::builtin)
    }

    pub(crate) fn none() -> &'static Self {
        static NONE: LazyLock<Rules> =
            LazyLock::new(|| Rules::new(Set::new(Vec::new(), Vec::new(), Vec::new()).into()));
        &NONE
    }

    /// The rules that come with the program.
    pub fn builtin() -> &'static Self {
        static RULES: LazyLock<Rules> = LazyLock::new(|| Rules::new(OnceLock::new()));
        &RULES
    }

    /// What a TOML file has, and then those of these that it does not replace. `test_rule` and
    /// `test_bug` run the examples of one under the result.
    pub(crate) fn with(
        &self,
        text: &str,
        test_rule: impl Fn(&Self, &Rule) -> Result<(), String>,
        test_bug: impl Fn(&Self, &Bug) -> Result<(), String>,
    ) -> Result<Self, RuleError> {
        let error = |offset: usize, cause| RuleError {
            line: 1 + text.bytes().take(offset).filter(|&b| b == b'\n').count(),
            cause,
        };
        let file: File<Spanned<Rule>, Spanned<Bug>> = toml::from_str(text)
            .map_err(|e| error(e.span().map_or(0, |span| span.start), e.message().into()))?;
        let (rules, bugs) = (with_starts(file.rule), with_starts(file.bug));
        let checks = with_starts(file.check);
        if rules.is_empty() && bugs.is_empty() && checks.is_empty() {
            return Err(error(0, "there is no [[rule]] here".into()));
        }
        let blame = |what, id: &str, at, cause| error(at, format!("{what} \"{id}\": {cause}"));
        let rule_ids: Vec<_> = rules.iter().map(|(_, rule)| &*rule.id).collect();
        let bug_ids: Vec<_> = bugs.iter().map(|(_, bug)| &*bug.id).collect();
        let is_rule = |id: &str| self.get(id).is_some() || rule_ids.contains(&id);
        for (at, rule) in &rules {
            let replaced = self.get(&rule.id).or(Self::builtin().get(&rule.id));
            let checked = check_id(&rule.id, &rule_ids).and(rule.validate(replaced, is_rule));
            checked.map_err(|cause| blame("rule", &rule.id, *at, cause))?;
        }
        for (at, bug) in &bugs {
            let checked = check_id(&bug.id, &bug_ids).and(bug.validate(is_rule));
            checked.map_err(|cause| blame("bug", &bug.id, *at, cause))?;
        }
        let check_ids: Vec<_> = checks.iter().map(|(_, check)| &*check.id).collect();
        for (at, check) in &checks {
            let checked = check_id(&check.id, &check_ids).and(check.validate());
            checked.map_err(|cause| blame("check", &check.id, *at, cause))?;
        }

        let new_rules = rules.iter().map(|(_, rule)| rule).filter(|it| !it.off);
        let kept_rules = self.iter().filter(|old| !rule_ids.contains(&&*old.id));
        let new_bugs = bugs.iter().map(|(_, bug)| bug).filter(|it| !it.off);
        let kept_bugs = self.set().bugs.iter();
        let kept_bugs = kept_bugs.filter(|old| !bug_ids.contains(&&*old.id));
        let new_checks = checks.iter().map(|(_, check)| check);
        let kept_checks = self.set().checks.iter();
        let kept_checks = kept_checks.filter(|old| !check_ids.contains(&&*old.id));
        let all = Set::new(
            new_rules.chain(kept_rules).cloned().collect(),
            new_bugs.chain(kept_bugs).cloned().collect(),
            new_checks.chain(kept_checks).cloned().collect(),
        );
        let all = Self::new(all.into());
        for (at, rule) in &rules {
            test_rule(&all, rule).map_err(|cause| blame("rule", &rule.id, *at, cause))?;
        }
        for (at, bug) in &bugs {
            test_bug(&all, bug).map_err(|cause| blame("bug", &bug.id, *at, cause))?;
        }
        Ok(all)
    }

    /// The rules that are in force.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Rule>> {
        self.set().list.iter().filter(|rule| !rule.is_search)
    }

    pub(crate) fn bugs(&self) -> impl Iterator<Item = &Bug> {
        self.set().bugs.iter().map(Arc::as_ref)
    }

    pub(crate) fn checks(&self) -> impl Iterator<Item = &Check> {
        let own = self.set().checks.iter().map(Arc::as_ref);
        let builtin = checks::BUILTIN.checks.iter();
        let kept = builtin.filter(|it| self.set().checks.iter().all(|own| own.id != it.id));
        own.chain(kept).filter(|it| !it.off)
    }

    pub(crate) fn needles(&self) -> impl Iterator<Item = &str> {
        self.set().list.iter().flat_map(|rule| rule.needles())
    }

    /// The patterns of a sleep that `message` may match, and the rules, each with its place.
    pub(crate) fn candidates(&self, message: &str) -> Candidates<'_> {
        let Set { list, search, .. } = self.set();
        let search = search.get_or_init(|| Search::new(list));
        let (patterns, rules) = search.candidates(message);
        let rules = rules.into_iter().map(|at| (at, &list[at]));
        (patterns, rules.collect())
    }

    pub(crate) fn get(&self, id: &str) -> Option<&Rule> {
        let Set { list, by_id, .. } = self.set();
        // The first with an id counts.
        let places = || list.iter().enumerate().rev();
        let by_id = by_id.get_or_init(|| places().map(|(at, it)| (it.id.clone(), at)).collect());
        Some(&list[*by_id.get(id)?])
    }
}

fn with_starts<T>(items: Vec<Spanned<T>>) -> Vec<(usize, Arc<T>)> {
    let with_start = |item: Spanned<T>| (item.span().start, Arc::new(item.into_inner()));
    items.into_iter().map(with_start).collect()
}

fn check_id(id: &str, all: &[&str]) -> Result<(), String> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    if id.is_empty() || !id.chars().all(is_word) {
        Err("a rule needs an id of letters, digits and dashes".into())
    } else if all.iter().filter(|&&other| other == id).count() > 1 {
        Err("its id is used twice".into())
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Severity;

    #[test]
    fn each_builtin_rule_is_valid_and_explains_itself() {
        let rules = Rules::builtin();
        let ids: Vec<_> = rules.iter().map(|rule| &*rule.id).collect();
        for rule in rules.iter() {
            let id = &rule.id;
            assert_eq!(check_id(id, &ids), Ok(()), "{id}");
            assert_eq!(
                rule.validate(Some(rule), |id| ids.contains(&id)),
                Ok(()),
                "{id}"
            );
            if rule.harmless {
                assert!(!rule.counterexamples.is_empty(), "{id}");
                continue;
            }
            let needs_more_than_a_log = ["amd-pmc-missing", "woken-unasked"].contains(&id.as_str())
                || ["trace-", "hook-", "stall-"]
                    .iter()
                    .any(|it| id.starts_with(it));
            let has_advice = rule.advice.is_some() || id == "known-bug";
            assert!(!rule.explain.is_empty(), "{id}");
            assert!(!rule.examples.is_empty() || needs_more_than_a_log, "{id}");
            assert!(rule.severity == Severity::Info || has_advice, "{id}");
        }
    }

    #[test]
    fn each_builtin_bug_is_valid_and_slows_no_search() {
        let rules = Rules::builtin();
        let ids: Vec<_> = rules.bugs().map(|bug| &*bug.id).collect();
        assert!(ids.len() >= 80);
        for bug in rules.bugs() {
            let id = &bug.id;
            assert_eq!(check_id(id, &ids), Ok(()), "{id}");
            assert_eq!(bug.validate(|id| rules.get(id).is_some()), Ok(()), "{id}");
            for search in bug.searches() {
                assert!(search.needles().all(|it| it.len() >= 4), "{id}");
            }
        }
    }
}
