//! `junit.xml`: a test suite for each target, and a test case for each trial.

use super::text::{explain, findings, skips, why_skipped};
use crate::analysis::causes::Cause;
use crate::gemm::Named;
use crate::record::{CardComparison, Header, RunProblem, Shortfall, Summary, Trial, Verdict};
use crate::text::printable;
use junit_report::{Duration, OffsetDateTime, Report, TestCase, TestCaseBuilder, TestSuite};
use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

/// The cards that a failure names.
const MAX_NAMED: usize = 20;

/// junit-report writes bodies as CDATA without escaping their terminator.
pub(super) fn body(text: &str) -> String {
    printable(text).replace("]]>", "]]]]><![CDATA[>")
}

fn attribute(text: &str) -> String {
    printable(text.lines().next().unwrap_or_default())
}

/// `attribute` makes any text fit for one.
pub(super) fn test_suite(
    header: &Header,
    name: &str,
    cases: Vec<TestCase>,
    attribute: fn(&str) -> String,
) -> TestSuite {
    let mut suite = TestSuite::new(&attribute(name));
    let started = OffsetDateTime::from_unix_timestamp(header.started.as_second());
    suite.set_timestamp(started.unwrap_or(OffsetDateTime::UNIX_EPOCH));
    suite.hostname = attribute(&header.host.name);
    suite.add_testcases(cases);
    suite
}

/// A problem as a test case, named apart from those before it.
pub(super) fn error_case(index: usize, problem: &RunProblem, attribute: fn(&str) -> String) -> TestCaseBuilder {
    let kind = if problem.kind == Shortfall::Environment { "environment" } else { "incomplete" };
    let name = if index == 0 { kind.into() } else { format!("{kind} {}", index + 1) };
    let mut case = TestCaseBuilder::error(&name, Duration::ZERO, kind, &attribute(&problem.message));
    case.set_classname("gemm-cts");
    case
}

pub fn junit_xml(summary: &Summary, causes: &[Cause]) -> Vec<u8> {
    let suite = |name: &str, cases| test_suite(&summary.header, name, cases, attribute);
    let mut report = Report::new();
    let (mut cases, mut stacks) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, BTreeSet<_>>::new());
    // In a merged run, a trial's name stands for all the cards of a model.
    let name_of = |cause: &Cause| summary.target(&cause.target).map_or("", |target| summary.trials_name(target));
    let mut of_trials = HashMap::<_, Vec<_>>::new();
    for cause in causes.iter().filter(|cause| !cause.is_warning()) {
        cause.trials.iter().for_each(|(trial, _)| of_trials.entry((name_of(cause), &**trial)).or_default().push(cause));
    }
    for trial in &summary.trials {
        let name = format!("{}/{}", trial.case, trial.entry);
        let own = of_trials.get(&(&*trial.target, &*name)).map_or(&[][..], Vec::as_slice);
        cases.entry(&*trial.target).or_default().push(test_case(summary, trial, own));
    }
    for target in &summary.targets {
        stacks.entry(summary.trials_name(target)).or_default().insert(super::describe_target(target));
    }
    for name in summary.targets.iter().map(|target| summary.trials_name(target)) {
        let Some(stacks) = stacks.remove(name) else { continue };
        let mut cases = cases.remove(name).unwrap_or_default();
        cases.extend(agreement(name, summary.comparisons.iter().filter(|found| found.label == name).collect()));
        let mut suite = suite(name, cases);
        let own =
            causes.iter().filter(|cause| name_of(cause) == name).map(|cause| format!("\ncause: {}", cause.explain()));
        suite.set_system_out(&body(&stacks.into_iter().chain(own).collect::<Vec<_>>().join("\n")));
        report.add_testsuite(suite);
    }
    let errors = summary
        .problems
        .iter()
        .enumerate()
        .map(|(index, problem)| error_case(index, problem, attribute).set_trace(&body(&problem.message)).build());
    if !summary.problems.is_empty() {
        report.add_testsuite(suite("gemm-cts", errors.collect()));
    }
    to_xml(&report)
}

pub(super) fn to_xml(report: &Report) -> Vec<u8> {
    let mut xml = Vec::new();
    report.write_xml(&mut xml).expect("a vector takes any text");
    xml
}

/// How the devices of a label compare, if any were compared.
fn agreement(label: &str, found: Vec<&CardComparison>) -> Option<TestCase> {
    const NAME: &str = "devices-agree";
    let all: Vec<_> = found.iter().map(|found| format!("{}: {}", found.kind, found.message)).collect();
    let mut case = match found.iter().find(|found| found.fails) {
        Some(first) => {
            TestCaseBuilder::failure(NAME, Duration::ZERO, &first.kind.to_string(), &attribute(&first.message))
                .set_trace(&body(&all.join("\n")))
                .build()
        }
        None if found.is_empty() => return None,
        None => TestCaseBuilder::success(NAME, Duration::ZERO).set_system_out(&body(&all.join("\n"))).build(),
    };
    case.set_classname(&attribute(label));
    Some(case)
}

/// In a merged run, the line that says where a trial failed.
fn failed_on(summary: &Summary, trial: &Trial) -> String {
    if summary.header.merged.is_empty() {
        return String::new();
    }
    super::where_failed(trial, MAX_NAMED) + "\n"
}

fn test_case(summary: &Summary, trial: &Trial, causes: &[&Cause]) -> TestCase {
    let name = attribute(&format!("{}/{}", trial.case, trial.entry));
    let time = Duration::microseconds(trial.micros as i64);
    let mut case = match (trial.examples.iter().find(|point| point.verdict.is_finding()), why_skipped(trial)) {
        (Some(first), _) => {
            let kind = first
                .clause
                .filter(|_| first.verdict == Verdict::Fail)
                .map_or(first.verdict.to_string(), |clause| clause.to_string());
            let why = if first.verdict == Verdict::Fail { &first.reason } else { &first.expectation };
            // The trials of one cause share their message, by which CI servers group them.
            let message = match causes.first() {
                Some(cause) => format!("{}: {}", cause.clause, cause.in_one_line()),
                None => format!("{kind}: {}", why.as_deref().unwrap_or_default()),
            };
            let causes: String = causes.iter().map(|cause| format!("\ncause: {}", cause.in_one_line())).collect();
            TestCaseBuilder::failure(&name, time, &kind, &attribute(&message))
                .set_trace(&body(&(failed_on(summary, trial) + &findings(summary, trial, usize::MAX) + &causes)))
                .build()
        }
        (None, Some(reason)) => {
            let kind = skips(trial).next_back().map(|(kind, _)| kind).filter(|_| trial.counts.ran() == 0);
            TestCase::skipped_with_cause(&name, kind.map_or("known", Named::name), &attribute(&reason))
        }
        (None, None) => TestCase::success(&name, time),
    };
    case.set_classname(&attribute(&trial.target));

    let mut notes = format!("points: {}", trial.counts);
    for (kind, point) in skips(trial) {
        let _ = write!(notes, "\nskipped as {kind}: {}: {}", point.id, point.reason.as_deref().unwrap_or_default());
    }
    for point in trial.examples.iter().filter(|point| point.verdict == Verdict::Warn) {
        let _ = write!(notes, "\nwarning: {}", explain(summary, point));
    }
    for (id, text) in &trial.output {
        let _ = write!(notes, "\nprinted at {id}: {text}");
    }
    case.set_system_out(&body(&notes));
    case
}
