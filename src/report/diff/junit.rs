//! A diff as JUnit XML: a test suite for each comparison, and a test case for each case on each entry.

use super::text::opening;
use crate::analysis::diff::{Class, Diff, DistanceCheck, Example, TargetDiff};
use crate::record::Trial;
use crate::report::junit::{body, error_case, test_suite, to_xml};
use crate::text::printable;
use junit_report::{Duration, Report, TestCase, TestCaseBuilder};
use std::collections::BTreeMap;
use std::io::{self, Write};

/// The points of each class that a failure lists.
const EXAMPLES: usize = 5;

fn attribute(text: &str) -> String {
    printable(text).replace(['\n', '\t'], " ")
}

#[derive(Default)]
struct Row {
    ran: bool,
    classes: BTreeMap<Class, (u64, Vec<Example>)>,
}

pub fn write(diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    let mut tables: Vec<_> = diff.comparisons.iter().map(|comparison| rows(diff, comparison)).collect();
    diff.for_each_changed(|changed| {
        let name = format!("{}/{}", changed.point.case, changed.point.entry());
        let row = tables[changed.comparison].entry(name).or_default();
        for class in changed.classes.iter() {
            let (count, examples) = row.classes.entry(class).or_default();
            *count += 1;
            if diff.gate.has(class) && examples.len() < EXAMPLES {
                examples.push(changed.example(class));
            }
        }
    })
    .map_err(io::Error::other)?;

    let header = &diff.new.summary.header;
    let suite = |name: &str, cases: Vec<TestCase>, notes: Vec<String>| {
        let mut suite = test_suite(header, name, cases, attribute);
        suite.set_system_out(&body(&notes.join("\n")));
        suite
    };
    let mut report = Report::new();
    for (comparison, table) in diff.comparisons.iter().zip(&tables) {
        let cases = table.iter().map(|(name, row)| test_case(diff, comparison, name, row)).collect();
        let notes = opening(diff).into_iter().chain(comparison.insights.iter().chain(&diff.notes).cloned());
        report.add_testsuite(suite(&comparison.name, cases, notes.collect()));
    }
    if !diff.distance_checks.is_empty() {
        let cases = diff.distance_checks.iter().map(|check| distance_case(diff, check)).collect();
        report.add_testsuite(suite("distance", cases, Vec::new()));
    }
    let errors = diff.problems.iter().enumerate().map(|(index, problem)| error_case(index, problem, attribute).build());
    if !diff.problems.is_empty() {
        report.add_testsuite(suite("gemm-cts", errors.collect(), vec![diff.verdict()]));
    }
    out.write_all(&to_xml(&report))?;
    writeln!(out)
}

/// Unchanged trials are there too, so that a CI system sees one that regressed pass again.
fn rows(diff: &Diff, comparison: &TargetDiff) -> BTreeMap<String, Row> {
    let is_own = |trial: &&Trial| comparison.new_targets.iter().any(|name| **name == *trial.target);
    let mut rows = BTreeMap::<String, Row>::new();
    for trial in diff.new.summary.trials.iter().filter(is_own) {
        rows.entry(format!("{}/{}", trial.case, trial.entry)).or_default().ran |= trial.counts.ran() > 0;
    }
    rows
}

/// Its name holds no measurement, so that a CI system can follow it from run to run.
fn distance_case(diff: &Diff, check: &DistanceCheck) -> TestCase {
    let (name, words) = (format!("max-distance/{}", check.distance.signature), attribute(&check.to_string()));
    let mut case = match check.fails() {
        true => TestCaseBuilder::failure(&name, Duration::ZERO, "max-distance", &words).build(),
        false => TestCaseBuilder::success(&name, Duration::ZERO).set_system_out(&body(&words)).build(),
    };
    case.set_classname(&attribute(&diff.comparisons[check.comparison].name));
    case
}

fn test_case(diff: &Diff, comparison: &TargetDiff, name: &str, row: &Row) -> TestCase {
    let name = attribute(name);
    let counts: Vec<_> = row.classes.iter().map(|(class, (count, _))| format!("{count} {}", class.title())).collect();
    let counts = counts.join(", ");
    let mut case = match row.classes.keys().find(|&&class| diff.gate.has(class)) {
        Some(class) => {
            let mut lines = vec![counts.clone()];
            for (class, (_, examples)) in &row.classes {
                for example in examples {
                    lines.push(format!("{}: {} on {}", class.title(), example.id, example.target));
                    lines.extend(example.detail.lines().map(|line| format!("  {line}")));
                    lines.push(format!("  rerun: {}", example.rerun));
                }
            }
            let mut failure = TestCaseBuilder::failure(&name, Duration::ZERO, &class.to_string(), &counts);
            failure.set_trace(&body(&lines.join("\n"))).build()
        }
        None if row.classes.contains_key(&Class::StillFailing) => {
            TestCase::skipped_with_cause(&name, "still-failing", &counts)
        }
        None if !row.ran => TestCase::skipped_with_cause(&name, "unsupported", "no point ran in the new run"),
        None => TestCase::success(&name, Duration::ZERO),
    };
    case.set_classname(&attribute(&comparison.name));
    if !counts.is_empty() {
        case.set_system_out(&counts);
    }
    case
}
