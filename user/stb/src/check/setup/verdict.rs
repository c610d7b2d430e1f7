// SPDX-License-Identifier: MIT OR Apache-2.0

//! Holds each check against a description.

use itertools::Itertools;
use serde::Serialize;

use super::fix;
use crate::{
    knowledge::{
        checks::{Check, Fault, BUILTIN},
        condition::{all, any, is_like, Condition, Scope},
        template::{self, as_clause, Fields},
    },
    model::{
        description::{field, Description, Item},
        Citation,
    },
    text::clean_words,
    Rules,
};

/// A message names no more devices than this, and a verdict quotes twice as many lines.
const MAX_NAMED: usize = 4;
const COMMAND_LINE: &str = "boot.command_line";

/// How a check came out. The worst sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It spoils sleeps.
    Fail,
    /// It may.
    Warn,
    /// The input does not show.
    Unknown,
    /// Nothing is wrong, or the check does not apply.
    Pass,
}

/// The result of one check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Verdict {
    /// The check's name.
    pub id: String,
    /// How it came out.
    pub status: Status,
    /// False if the machine is known not to be one that the check is about.
    pub applies: bool,
    /// What was found.
    pub message: String,
    /// Why it matters.
    pub why: String,
    /// What to do, or how to find out. A line that starts with `$ ` is a command.
    pub fix: Option<String>,
    /// The check's sources.
    pub links: Vec<String>,
    /// What shows it.
    pub evidence: Vec<Citation>,
    /// The parameter, module or device at fault.
    #[serde(skip)]
    pub(crate) subject: String,
    #[serde(skip)]
    pub(crate) keeps_awake: bool,
    #[serde(skip)]
    is_by_parameter: bool,
}

/// The verdict of every check, the worst first. Of equals, a boot parameter is the likeliest cause.
pub fn examine(description: &Description, rules: &Rules) -> Vec<Verdict> {
    let scope = Scope {
        description,
        terms: &BUILTIN.terms,
        item: None,
    };
    let mut verdicts: Vec<_> = rules.checks().map(|check| judge(check, scope)).collect();
    verdicts.sort_by_key(|it| (it.status, !it.is_by_parameter));
    verdicts
}

/// A fault, and what makes it hold.
struct Found<'a> {
    fault: &'a Fault,
    parameters: Vec<&'a str>,
    /// Empty unless the fault is about each member of a list.
    items: Vec<&'a Item>,
}

fn judge(check: &Check, scope: Scope) -> Verdict {
    let mut verdict = Verdict {
        id: check.id.clone(),
        status: Status::Pass,
        applies: true,
        message: check.good.clone(),
        why: check.why.clone(),
        fix: None,
        links: check.links.clone(),
        evidence: Vec::new(),
        subject: check.id.clone(),
        keeps_awake: check.keeps_awake,
        is_by_parameter: false,
    };
    let applies = check.when.as_ref().map_or(Some(true), |it| it.holds(scope));
    if applies == Some(false) {
        verdict.applies = false;
        verdict.message = format!("Not for this machine: {}", as_clause(&check.good));
        return verdict;
    }
    let tried: Vec<_> = check.faults.iter().map(|it| try_fault(it, scope)).collect();
    let is_faulty = all([applies, any(tried.iter().map(|(truth, _)| *truth))]);
    let reported = reported(check, scope.description);
    let mark = reported.map(|it| field(it, "mark"));
    let conditions = check.faults.iter().flat_map(|it| &it.condition);
    match (is_faulty, mark) {
        (Some(true), _) => {
            let mut found = tried.iter().filter(|(truth, _)| *truth == Some(true));
            describe_fault(&mut verdict, &found.next().expect("one holds").1, scope);
        }
        (Some(false), _) | (None, Some("pass")) => verdict.evidence = cite_facts(conditions, scope),
        (None, Some(mark)) => {
            let general = tried.last().map(|(_, found)| found);
            general.inspect(|found| describe_fault(&mut verdict, found, scope));
            let words = reported.map(|it| field(it, "name")).unwrap_or_default();
            verdict.message = format!("amd-s2idle found: {}", words.trim_end_matches('.'));
            if mark == "warn" {
                verdict.status = Status::Warn;
            }
        }
        (None, None) => {
            verdict.status = Status::Unknown;
            verdict.message = format!("Not known: {}", as_clause(&check.good));
            let lists = check.faults.iter().filter_map(|it| it.each.as_deref());
            let mut needed = names(conditions, scope).into_iter().chain(lists);
            verdict.fix = needed.find_map(|it| scope.description.unread.get(it).cloned());
        }
    }
    let line = reported.and_then(|item| cite_item("reported", item, scope.description));
    verdict.evidence.extend(line);
    verdict.evidence.dedup();
    verdict
}

/// The worst of amd-s2idle's lines on the same thing.
fn reported<'a>(check: &Check, description: &'a Description) -> Option<&'a Item> {
    let pattern = check.reported.as_ref()?;
    let lines = description.list("reported").iter();
    let own = lines.filter(|it| is_like(field(it, "name"), pattern));
    let milder = ["warn", "pass"];
    own.min_by_key(|it| milder.iter().position(|&mark| mark == field(it, "mark")))
}

fn try_fault<'a>(fault: &'a Fault, scope: Scope<'a>) -> (Option<bool>, Found<'a>) {
    let condition = fault.condition.as_ref();
    let holds = |scope| condition.map_or(Some(true), |it| it.holds(scope));
    let (mut parameters, mut items) = (Vec::new(), Vec::new());
    let is_booted = fault.booted_with.as_ref().map_or(Some(true), |pattern| {
        parameters = fix::parameters(scope.get(COMMAND_LINE)?, pattern);
        Some(!parameters.is_empty())
    });
    let truth = match &fault.each {
        None => holds(scope),
        Some(list) => {
            let members = scope.description.list(list).iter();
            let truths: Vec<_> = members.map(|it| (it, holds(scope.with(it)))).collect();
            items.extend(truths.iter().filter(|it| it.1 == Some(true)).map(|it| it.0));
            // The facts alone may rule it out for whatever members are not known.
            let unlisted = all([
                scope.description.is_whole(list).then_some(false),
                holds(scope.with(&Item::new())),
            ]);
            any(truths.iter().map(|it| it.1).chain([unlisted]))
        }
    };
    let found = Found {
        fault,
        parameters,
        items,
    };
    (all([is_booted, truth]), found)
}

/// Makes the verdict say what was found, and how to fix it.
fn describe_fault(verdict: &mut Verdict, found: &Found, scope: Scope) {
    let (fault, description) = (found.fault, scope.description);
    let none = Item::new();
    let items = found.items.iter().copied().take(MAX_NAMED);
    let items = items.chain(found.items.is_empty().then_some(&none));
    let (mut messages, mut fixes) = (Vec::new(), Vec::new());
    for item in items {
        let fields = fields(item, &found.parameters, description);
        messages.push(template::fill(&fault.message, &fields));
        fixes.push(fix::of(fault, &found.parameters, &fields, scope));
        let list = fault.each.as_deref().unwrap_or_default();
        verdict.evidence.extend(cite_item(list, item, description));
    }
    if let more @ 1.. = found.items.len().saturating_sub(MAX_NAMED) {
        messages.push(format!("The same holds for {more} more"));
    }
    if let Some(origin) = description.origins.get(COMMAND_LINE) {
        let quotes = found.parameters.iter().map(|it| quoting(origin, it));
        verdict.evidence.extend(quotes);
    }
    verdict.evidence.extend(cite_facts(&fault.condition, scope));
    verdict.evidence.truncate(2 * MAX_NAMED);
    verdict.status = if fault.warns {
        Status::Warn
    } else {
        Status::Fail
    };
    verdict.is_by_parameter = !found.parameters.is_empty();
    verdict.message = messages.join(". ");
    verdict.fix = Some(fixes.iter().unique().join("\n")).filter(|it| !it.is_empty());
    let device = found.items.first().map(|it| field(it, "name"));
    let parameter = found.parameters.first().copied();
    if let Some(subject) = parameter.or(fault.module.as_deref()).or(device) {
        verdict.subject = subject.into();
    }
}

/// What is empty is left out, and with it the optional part of a sentence that names it.
fn fields(item: &Item, parameters: &[&str], description: &Description) -> Fields {
    let known = item.iter().chain(&description.facts);
    let known = known.map(|(key, value)| (key.clone(), value.clone()));
    let all = known.chain([("parameter".into(), parameters.join(" "))]);
    all.filter(|(_, value)| !value.is_empty()).collect()
}

/// The facts and the lists that conditions speak of.
fn names<'a>(
    conditions: impl IntoIterator<Item = &'a Condition>,
    scope: Scope<'a>,
) -> Vec<&'a str> {
    let (mut names, mut left) = (Vec::new(), Vec::from_iter(conditions));
    while let Some(condition) = left.pop() {
        condition.walk(&mut |part| match part {
            Condition::Test(name, ..) | Condition::Any(name, _) => names.push(name.as_str()),
            Condition::Term(name) => left.extend(scope.terms.get(name)),
            _ => {}
        });
    }
    names.into_iter().sorted().dedup().collect()
}

/// The lists of modules are too long to quote, and the command line may name disks.
fn cite_facts<'a>(
    conditions: impl IntoIterator<Item = &'a Condition>,
    scope: Scope<'a>,
) -> Vec<Citation> {
    let cite = |name: &str| {
        let (value, origin) = scope.get(name).zip(scope.description.origins.get(name))?;
        Some(match (&*origin.text, value) {
            ("", "") => quoting(origin, &format!("{name} is empty")),
            ("", _) => quoting(origin, &format!("{name} = {value}")),
            _ => origin.clone(),
        })
    };
    let names = names(conditions, scope).into_iter();
    let quotable = names.filter(|&it| it != COMMAND_LINE && it != "modules.loaded");
    quotable.filter_map(cite).collect()
}

fn cite_item(list: &str, item: &Item, description: &Description) -> Option<Citation> {
    let name = item.get("name")?;
    let origin = description.origins.get(&format!("{list}/{name}"))?;
    if !origin.text.is_empty() {
        return Some(origin.clone());
    }
    let others = item.iter().filter(|(key, _)| *key != "name");
    let others = others.map(|(key, value)| format!(" {key}={value}"));
    let text = format!("{list} {name}:{}", String::from_iter(others));
    Some(quoting(origin, &text))
}

fn quoting(origin: &Citation, text: &str) -> Citation {
    Citation {
        text: clean_words(text).into(),
        ..origin.clone()
    }
}
