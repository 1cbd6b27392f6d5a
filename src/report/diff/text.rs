//! A diff as text for a terminal: what was not tested and the environment first, and the verdict last.

use super::words::{MAX_GROUPS, left_over};
use crate::analysis::diff::{Class, Diff, TargetDiff};
use crate::analysis::distance::Distance;
use crate::report::distance;
use crate::text::printable;
use std::io::{self, Write};

pub fn write(diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    let mut lines = opening(diff);
    for comparison in &diff.comparisons {
        let absence = comparison.absence().map(|words| format!(" ({words})")).unwrap_or_default();
        let TargetDiff { name, total, unchanged, .. } = comparison;
        lines.extend([String::new(), format!("{name}{absence}: {total}, {unchanged} unchanged")]);
        lines.extend(comparison.insights.iter().map(|insight| format!("  {insight}")));
        lines.extend(comparison.times.map(|times| format!("  time: {times}")));
        if !comparison.distance.is_empty() {
            let rows = [distance::HEADINGS.map(String::from)]
                .into_iter()
                .chain(comparison.distance.iter().map(Distance::cells));
            lines.push("  distance:".into());
            lines.extend(rows.map(|[a, b, c, d, e]| format!("    {a:<18}{b:>10}{c:>13}{d:>17}{e:>12}")));
            lines.push(format!("    {}", distance::NOTE));
        }
        comparison.classes.keys().for_each(|&class| add_class(diff, comparison, class, &mut lines));
    }
    lines.push(String::new());
    lines.extend(diff.notes.iter().map(|note| format!("note: {note}")));
    lines.extend(diff.problems.iter().map(|problem| format!("problem: {}", problem.message)));
    lines.push(diff.verdict());
    // Only the verdict and the headings begin a line, whatever a name holds.
    lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line).replace('\n', "\n      ")))
}

pub fn opening(diff: &Diff) -> Vec<String> {
    let untested = diff.untested().map(|words| format!("not tested: {words}"));
    diff.statements().into_iter().chain(untested).chain(environment(diff)).collect()
}

fn environment(diff: &Diff) -> Vec<String> {
    if diff.changes().next().is_none() {
        return vec!["environment: no change".into()];
    }
    let (mut lines, mut heading) = (vec!["environment:".to_string()], None);
    for (name, change) in diff.changes() {
        if heading.replace(name) != Some(name) {
            lines.push(format!("  {}", name.unwrap_or("the run")));
        }
        lines.push(format!("    {change}"));
    }
    lines
}

fn add_class(diff: &Diff, comparison: &TargetDiff, class: Class, lines: &mut Vec<String>) {
    let is_gated = diff.gate.has(class);
    let title = if is_gated { class.title().to_uppercase() } else { class.title() };
    lines.extend([String::new(), format!("  {title}: {}", comparison.weigh(comparison.classes[&class]))]);
    for group in comparison.groups_of(class).take(MAX_GROUPS) {
        lines.push(format!("    {} [{}]", group.cause(), group.weight));
        let Some(example) = group.examples.first() else { continue };
        lines.push(format!("      {}", comparison.locate(example)));
        lines.extend(example.detail.lines().map(|line| format!("      {line}")));
        if is_gated {
            lines.push(format!("      rerun: {}", example.rerun));
            lines.extend(example.repro.iter().map(|repro| format!("      repro: {repro}")));
        }
    }
    lines.extend(left_over(comparison, class).map(|words| format!("    {words}")));
}
