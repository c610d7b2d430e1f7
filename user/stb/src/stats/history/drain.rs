// SPDX-License-Identifier: MIT OR Apache-2.0

//! Findings on the batteries: sleeps that cost too much, and wakes that emptied them.

use super::{changes_before_each, Change, Drain, Operation, Record, Sleep};
use crate::{
    check::depth::is_low,
    model::{Citation, Finding, Outcome, Severity},
};

/// More than this share of the battery in a night is high on any machine,
const HIGH_PERCENT: f64 = 12.0;
/// and so is this power. It is what a large battery hides.
const HIGH_WATTS: f64 = 2.0;
/// The power that is high if the battery does not say what it can hold.
const HIGH_WATTS_UNGAUGED: f64 = 1.0;
/// Twice the machine's own earlier drain is high from this share on.
const RAISED_PERCENT: f64 = 8.0;
/// So many earlier sleeps show what is usual for it.
const MIN_USUAL: usize = 3;
/// A gauge's step, and the seconds awake at each end, can make up this share of a sleep's loss.
const GAUGE_PERCENT: f64 = 1.0;
const MIN_HOURS: f64 = 0.5;
/// In a shorter sleep, a low share of time in S0i3 costs nothing, and says little.
const MIN_RESIDENCY_US: u64 = 600_000_000;
/// A battery that lost so much awake in a bag is worth a finding, even if it did not run out.
const LOST_AWAKE_PERCENT: f64 = 20.0;
/// What is left when the system steps in for a low battery.
const NEARLY_EMPTY_PERCENT: f64 = 10.0;
/// Whoever put the machine to sleep for less may not have been there when it woke.
const CUT_SHORT_US: u64 = 1_800_000_000;

/// What drain is normal, and why.
pub const NORMAL_DRAIN: &str =
    "Up to 8% in a night of 8 hours is normal: a full battery then lasts \
    four days asleep. Over 12%, or 2 W, is high; so is over 8% if that is twice what this machine \
    lost before. These limits are our own; Microsoft's example of a budget for a sleep is 5%.";

/// The findings on the records from the id `first` on, the gravest first. The earlier records show
/// what is usual, and what changed when the trouble began. A finding's `cycles` are records' ids.
pub fn findings_since(records: &[Record], first: u64) -> Vec<Finding> {
    let sleeps = records.iter().filter_map(|it| Some((it, it.sleep()?)));
    // A hibernated machine is off.
    let sleeps = sleeps.filter(|(_, it)| it.operation != Operation::Hibernate);
    let sleeps: Vec<_> = sleeps.collect();
    let older = sleeps.partition_point(|(record, _)| record.id < first);
    let mut findings = Vec::from_iter(high_drain(&sleeps, records, first));
    findings.extend(low_residency(&sleeps, records, first));
    findings.extend(drained_awake(records, first));
    findings.extend(unasked_wakes(&sleeps[older..]));
    findings
}

/// One sleep that is long enough to tell.
struct Measured<'a> {
    record: &'a Record,
    value: f64,
    is_bad: bool,
    words: String,
}

fn high_drain(sleeps: &[(&Record, &Sleep)], records: &[Record], first: u64) -> Option<Finding> {
    let (mut measured, mut usual) = (Vec::new(), Vec::<f64>::new());
    for (record, sleep) in sleeps {
        let Some(drain) = sleep.drain().ok().filter(|it| it.hours >= MIN_HOURS) else {
            continue;
        };
        let earlier = (usual.len() >= MIN_USUAL).then(|| usual[usual.len() / 2]);
        let is_bad = is_high(drain, earlier);
        if !is_bad {
            usual.insert(usual.partition_point(|&it| it < drain.watts), drain.watts);
        }
        measured.push(Measured {
            record,
            value: drain.watts,
            is_bad,
            words: drain.to_string(),
        });
    }
    let advice = "Run `sudo stbread doctor`, and `stbread diagnose` on the bundle of such a sleep.";
    let what = "lost too much of the battery";
    Some(Finding {
        rule: "high-drain".into(),
        subject: "battery".into(),
        explanation: NORMAL_DRAIN.into(),
        ..trouble(&measured, records, first, what, advice)?
    })
}

/// `usual` is the machine's own earlier drain, in watts.
fn is_high(drain: Drain, usual: Option<f64>) -> bool {
    let Some(percent) = drain.percent_per_night() else {
        return drain.watts > HIGH_WATTS_UNGAUGED;
    };
    let sure_share = 1.0 - GAUGE_PERCENT / (percent / Drain::NIGHT_HOURS * drain.hours);
    let (percent, watts) = (percent * sure_share, drain.watts * sure_share);
    let has_doubled = usual.is_some_and(|usual| watts >= 2.0 * usual);
    percent > HIGH_PERCENT || watts >= HIGH_WATTS || (has_doubled && percent > RAISED_PERCENT)
}

fn low_residency(sleeps: &[(&Record, &Sleep)], records: &[Record], first: u64) -> Option<Finding> {
    let measure = |&(record, sleep): &(_, &Sleep)| {
        let all = sleep.asleep_us.filter(|&us| us >= MIN_RESIDENCY_US)?;
        // A sleep that never reached S0i3 is reported as a failure instead.
        let share = sleep
            .residency()
            .filter(|_| sleep.outcome != Outcome::Shallow)?;
        Some(Measured {
            record,
            value: share,
            is_bad: is_low(sleep.hw_sleep_us? as f64, all as f64),
            words: format!("{share:.0}% of the time"),
        })
    };
    let measured: Vec<_> = sleeps.iter().filter_map(measure).collect();
    let advice = "`stbread diagnose` on the bundle of such a sleep shows what interrupted it.";
    let what = "spent too little time in S0i3";
    Some(Finding {
        rule: "low-residency".into(),
        subject: "S0i3".into(),
        explanation: "A good sleep spends over 90% of its time in the deepest state. For the \
                      rest, the machine draws almost as much as when it is idle."
            .into(),
        ..trouble(&measured, records, first, what, advice)?
    })
}

/// The finding on the bad ones from the id `first` on, with what changed when they began.
fn trouble(
    whole: &[Measured],
    records: &[Record],
    first: u64,
    what: &str,
    advice: &str,
) -> Option<Finding> {
    let older = whole.partition_point(|it| it.record.id < first);
    let measured = &whole[older..];
    let (bad, good): (Vec<_>, Vec<_>) = measured.iter().partition(|it| it.is_bad);
    let median = |sleeps: &[&Measured]| {
        let mut sorted = sleeps.to_vec();
        sorted.sort_by(|a, b| a.value.total_cmp(&b.value));
        sorted.get(sorted.len() / 2).map(|it| it.words.clone())
    };
    let (count, all) = (bad.len(), measured.len());
    let sleeps = if all == 1 { "sleep" } else { "sleeps" };
    let typical = median(&bad)?;
    let mut message = format!("{count} of {all} measured {sleeps} {what}: {typical}");
    message.extend(median(&good).map(|usual| format!(", against {usual} in the others")));

    let since = measured.iter().rev().take_while(|it| !it.is_bad).count();
    let has_ended = since >= MIN_USUAL;
    let mut advice = advice.to_owned();
    // Trouble that is there from the start began after the last good sleep before it.
    let last_good = whole[..=older].iter().rposition(|it| !it.is_bad);
    if let Some(step) = onset(&whole[last_good.unwrap_or(older)..], records) {
        let list: Vec<_> = step.changes.iter().map(Change::to_string).collect();
        message += &format!(". It began with sleep {}, ", step.first_bad);
        if list.is_empty() {
            message += "and no version or setting changed then";
        } else {
            message += &format!("after this change: {}", list.join("; "));
        }
        if !list.is_empty() && !has_ended {
            advice = format!("Take that change back if you can, and sleep another night. {advice}");
        }
    }
    let mut newest_first = bad.iter().rev().filter_map(|it| it.record.sleep());
    let block = newest_first.find_map(|it| it.active_block.as_ref());
    message.extend(block.map(|block| format!(". {block}")));
    message.extend(has_ended.then(|| format!(". The last {since} were normal")));
    let cited = bad.iter().map(|it| (it.record, it.words.clone()));
    let mut finding = finding(message, advice, cited);
    if has_ended {
        finding.severity = Severity::Warning;
    }
    Some(finding)
}

/// A good sleep that a bad one follows.
struct Step {
    /// How many more good sleeps than bad ones come before it. The higher, the better it splits them.
    score: i64,
    first_bad: u64,
    changes: Vec<Change>,
}

/// The step from good sleeps to bad ones at which the trouble began.
fn onset(measured: &[Measured], records: &[Record]) -> Option<Step> {
    let (mut steps, mut score) = (Vec::new(), 0);
    for pair in measured.windows(2) {
        score += if pair[0].is_bad { -1 } else { 1 };
        if !pair[0].is_bad && pair[1].is_bad {
            let (last_good, first_bad) = (pair[0].record.id, pair[1].record.id);
            let place = |id| records.partition_point(|it| it.id < id);
            let between = records.get(place(last_good)..=place(first_bad));
            let changes = changes_before_each(between.unwrap_or(&[]))
                .flatten()
                .collect();
            steps.push(Step {
                score,
                first_bad,
                changes,
            });
        }
    }
    // What is bad to this day, and began with a change after good sleeps, is the present trouble.
    let good = measured.iter().rposition(|it| !it.is_bad)?;
    let is_present = good > 0 && !measured[good - 1].is_bad && good + 2 < measured.len();
    if is_present && !steps.last()?.changes.is_empty() {
        return steps.pop();
    }
    // Good and bad sleeps may take turns after a change, and that change is still the one to name.
    let best = steps.iter().map(|it| it.score).max()?;
    steps.retain(|it| {
        it.score == best || (it.score + MIN_USUAL as i64 > best && !it.changes.is_empty())
    });
    steps.into_iter().min_by_key(|it| it.changes.is_empty())
}

fn drained_awake(records: &[Record], first: u64) -> Option<Finding> {
    let pairs = records.windows(2).filter(|it| it[1].id >= first);
    let cases: Vec<_> = pairs.filter_map(|it| drained(&it[0], &it[1])).collect();
    let (record, words) = cases.last()?;
    let sleep = record.sleep()?;
    let advice = sleep.wake_advice.clone().unwrap_or(
        "`stbread diagnose` on that sleep's bundle shows what woke it. `stbread doctor` shows \
         whether the machine goes back to sleep while its lid is shut."
            .into(),
    );
    let message = format!("The battery drained while the machine was awake: {words}");
    Some(Finding {
        rule: "drained-awake".into(),
        subject: sleep.wake.clone().unwrap_or("battery".into()),
        guess: sleep.lid_shut.is_none(),
        explanation: "A machine that wakes in its bag and does not go back to sleep runs hot and \
                      flat. The sleep itself then looks good."
            .into(),
        ..finding(message, advice, cases.iter().cloned())
    })
}

/// What happened, if the machine woke unasked from `record`, and had drained by the `next`.
fn drained<'a>(record: &'a Record, next: &Record) -> Option<(&'a Record, String)> {
    let sleep = record.sleep().filter(|it| it.lid_shut != Some(false))?;
    // A dock's display can take a while to come back, so the next sleep's start counts too.
    if sleep.docked_after || next.sleep().is_some_and(|it| it.docked_before) {
        return None;
    }
    let woke = sleep.after.as_ref().filter(|it| !it.on_ac)?;
    let from = woke.percent()?;
    let to = match next.sleep() {
        _ if next.identity.boot_id != record.identity.boot_id => return None,
        Some(next) => next.before.as_ref().filter(|it| !it.on_ac)?.percent()?,
        None => next.ran_empty().then_some(0.0)?,
    };
    // Without the lid's state, only a battery that ran out shows that nobody was there.
    let was_unattended = sleep.lid_shut == Some(true)
        || next.ran_empty()
        || (to <= NEARLY_EMPTY_PERCENT && sleep.asleep_us.is_some_and(|us| us < CUT_SHORT_US));
    // Somebody may have opened the lid later, used the machine, and shut it again. But then a sleep
    // that is not for a low battery follows.
    let is_drained = from - to >= LOST_AWAKE_PERCENT && to <= NEARLY_EMPTY_PERCENT;
    if !(was_unattended && is_drained) {
        return None;
    }
    let how = match (&sleep.wake_story, &sleep.wake) {
        (Some(story), _) => format!(" ({story})"),
        (None, Some(wake)) => format!(" (woken by {wake})"),
        (None, None) => String::new(),
    };
    let end = if next.ran_empty() {
        "empty".into()
    } else {
        format!("at {to:.0}%")
    };
    let (id, next) = (record.id, next.id);
    let words = format!("it had {from:.0}% after sleep {id}{how}, and was {end} at record {next}");
    Some((record, words))
}

/// One finding for each thing that has woken the machine while its lid was shut.
fn unasked_wakes(sleeps: &[(&Record, &Sleep)]) -> Vec<Finding> {
    let mut by_wake = indexmap::IndexMap::<_, Vec<_>>::new();
    for &(record, sleep) in sleeps {
        if let (Some(wake), Some(story)) = (&sleep.wake, &sleep.wake_story) {
            let cases = by_wake.entry(wake).or_default();
            cases.push((record, sleep, story));
        }
    }
    let tell = |(wake, cases): (&String, Vec<(&Record, &Sleep, &String)>)| {
        let (record, sleep, story) = cases[cases.len() - 1];
        let cited = cases.iter().map(|it| (it.0, it.2.clone()));
        let message = format!("In sleep {}, {story}", record.id);
        Finding {
            rule: "woken-unasked".into(),
            severity: Severity::Warning,
            subject: wake.clone(),
            explanation: "Unless it is docked, nobody means to wake a laptop whose lid is shut."
                .into(),
            advice: sleep.wake_advice.clone(),
            ..finding(message, String::new(), cited)
        }
    };
    by_wake.into_iter().map(tell).collect()
}

/// An error about these records, each with what it shows.
fn finding<'a>(
    message: String,
    advice: String,
    cited: impl Iterator<Item = (&'a Record, String)>,
) -> Finding {
    let mut finding = Finding {
        rule: String::new(),
        severity: Severity::Error,
        subject: String::new(),
        driver: None,
        message,
        guess: false,
        explanation: String::new(),
        advice: Some(advice),
        cycles: Vec::new(),
        count: 0,
        evidence: Vec::new(),
        effect_of: None,
        known_bug: None,
    };
    for (record, words) in cited {
        let file = format!("records/{:06}.json", record.id);
        let citation = Citation::of_line(&file, 1, &format!("sleep {}: {words}", record.id));
        finding.recur(1, [record.id as usize], &[citation]);
    }
    finding
}
