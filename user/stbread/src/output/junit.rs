// SPDX-License-Identifier: MIT OR Apache-2.0

//! JUnit's XML, for a CI system. What fails here is what fails `--check`.

use std::io::{self, Write};

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use stb::{cycles::Outcome, fleet, Citation, Report};

use super::{
    diagnosis::{by::By, words},
    latency::Compared,
};
use crate::{load::Reports, render::plain};

/// A suite for each report, with a test for each cycle and for each error outside the failed ones.
pub fn sleeps(out: &mut impl Write, reports: &Reports, by: Option<&By>) -> io::Result<()> {
    let mut suites = Vec::from_iter(reports.members().map(|it| of_report(&it.name, &it.report)));
    if let Some(by) = by {
        let case = |value: &String| {
            let mut worse = by.breakdown.differences.iter().filter(|it| it.is_worse);
            let status = match worse.find(|it| it.value == *value) {
                Some(difference) => failure("rate", &by.sentence(difference), &[]),
                None => TestCaseStatus::success(),
            };
            (value.clone(), status)
        };
        let values = by.breakdown.rows.iter().flat_map(|row| &row.value);
        suites.push(suite(&format!("by {}", by.field.name()), values.map(case)));
    }
    let error = TestCaseStatus::non_success(NonSuccessKind::Error);
    suites.push(unread(reports.unread(), error));
    write(out, suites)
}

/// A test for each thing that could have regressed.
pub fn comparison(out: &mut impl Write, compared: &Compared) -> io::Result<()> {
    let case = |test: &fleet::Test| {
        let status = if test.is_regression {
            failure("regression", &compared.message(&test.subject), &[])
        } else {
            TestCaseStatus::success()
        };
        (compared.words(&test.subject).0, status)
    };
    let name = format!("{} against {}", compared.inputs[1], compared.inputs[0]);
    let tests = suite(&name, compared.gate.tests.iter().map(case));
    let unread = unread(compared.unread.iter(), TestCaseStatus::skipped());
    write(out, vec![tests, unread])
}

fn unread<'a>(names: impl Iterator<Item = &'a String>, mut status: TestCaseStatus) -> TestSuite {
    status.set_message("it could not be read");
    suite("unread", names.map(|name| (name.clone(), status.clone())))
}

fn of_report(name: &str, report: &Report) -> TestSuite {
    let cycles = report.cycles.iter().map(|cycle| {
        let (outcome, summary) = (words::outcome(cycle.outcome), words::summary(cycle));
        let status = if cycle.outcome.is_failure() {
            failure(outcome, &format!("{outcome}: {summary}"), &cycle.citations)
        } else if cycle.outcome == Outcome::Incomplete {
            let mut status = TestCaseStatus::skipped();
            status.set_message(&*plain(summary));
            status
        } else {
            TestCaseStatus::success()
        };
        (format!("cycle {}", cycle.id), status)
    });
    let errors = fleet::other_errors(report).map(|it| {
        let name = format!("{}: {}", it.rule, it.subject);
        (name, failure(&it.rule, &it.message, &it.evidence))
    });
    suite(name, cycles.chain(errors))
}

fn failure(kind: &str, message: &str, evidence: &[Citation]) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    let mut description = plain(message).into_owned();
    for it in evidence {
        description += &format!("\n{}: {}", plain(&words::place(it)), plain(&it.text));
    }
    status.set_type(kind).set_message(&*plain(message));
    status.set_description(description);
    status
}

fn suite(name: &str, cases: impl Iterator<Item = (String, TestCaseStatus)>) -> TestSuite {
    let mut suite = TestSuite::new(&*plain(name));
    for (case, status) in cases {
        let mut case = TestCase::new(&*plain(&case), status);
        case.set_classname(&*plain(name));
        suite.add_test_case(case);
    }
    suite
}

fn write(out: &mut impl Write, suites: Vec<TestSuite>) -> io::Result<()> {
    let mut document = quick_junit::Report::new("stbread");
    document.add_test_suites(suites.into_iter().filter(|it| it.tests > 0));
    // Not straight to `out`: the crate would hide the kind of its errors.
    out.write_all(document.to_string().map_err(io::Error::other)?.as_bytes())
}
