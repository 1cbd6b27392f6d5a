//! A diff as Markdown, for a pull request or a job's summary. All text from a run is escaped, or fenced.

use super::words::{MAX_GROUPS, left_over};
use crate::analysis::diff::{Class, Diff, TargetDiff};
use crate::report::distance;
use crate::text::printable;
use std::io::{self, Write};

/// Text for one line or one cell. A word joiner keeps forges from making links, mentions and emoji of it.
fn plain(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(text).replace("://", ":\u{2060}//").replace("www.", "www\u{2060}.").chars() {
        match character {
            '\n' | '\t' => escaped.push(' '),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '@' => escaped.push_str("@\u{2060}"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' | '!' => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// A block in a list item, with a fence longer than any in the text.
fn fenced(text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("  {fence}text\n  {}\n  {fence}", printable(text).replace('\n', "\n  "))
}

pub fn write(diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    let [old, new] = [&diff.old, &diff.new].map(|run| plain(&run.path.to_string_lossy()));
    writeln!(out, "# gemm-cts diff: {old} → {new}\n")?;
    diff.statements().iter().try_for_each(|statement| writeln!(out, "{}\n", plain(statement)))?;
    diff.untested().try_for_each(|words| writeln!(out, "Not tested: {}\n", plain(&words)))?;
    writeln!(out, "**{}**\n", plain(&diff.verdict()))?;
    diff.problems.iter().try_for_each(|problem| writeln!(out, "Problem: {}\n", plain(&problem.message)))?;
    diff.notes.iter().try_for_each(|note| writeln!(out, "Note: {}\n", plain(note)))?;
    writeln!(out, "## Environment\n")?;
    match diff.changes().next() {
        None => writeln!(out, "No change.")?,
        Some(_) => writeln!(out, "| Of | What | Old | New |\n|---|---|---|---|")?,
    }
    for (name, change) in diff.changes() {
        let [old, new] = change.values().map(plain);
        writeln!(out, "| {} | {} | {old} | {new} |", plain(name.unwrap_or("the run")), plain(&change.what))?;
    }
    for comparison in &diff.comparisons {
        let absence = comparison.absence().map(|words| format!(" ({words})")).unwrap_or_default();
        writeln!(out, "\n## {}{absence}\n", plain(&comparison.name))?;
        writeln!(out, "{}, {} unchanged.", comparison.total, comparison.unchanged)?;
        comparison
            .insights
            .iter()
            .try_for_each(|insight| writeln!(out, "\n**{}**", plain(&insight.replace('`', ""))))?;
        comparison.times.iter().try_for_each(|times| writeln!(out, "\nTime: {times}."))?;
        if !comparison.distance.is_empty() {
            writeln!(
                out,
                "\n### Distance\n\n{}\n\n| {} |\n|---|--:|--:|--:|--:|",
                distance::NOTE,
                distance::HEADINGS.join(" | ")
            )?;
            comparison
                .distance
                .iter()
                .try_for_each(|row| writeln!(out, "| {} |", row.cells().map(|cell| plain(&cell)).join(" | ")))?;
        }
        comparison.classes.keys().try_for_each(|&class| write_class(diff, comparison, class, out))?;
    }
    Ok(())
}

fn write_class(diff: &Diff, comparison: &TargetDiff, class: Class, out: &mut dyn Write) -> io::Result<()> {
    let is_gated = diff.gate.has(class);
    let mark = if is_gated { "Regression, " } else { "" };
    writeln!(out, "\n### {mark}{}: {}", class.title(), comparison.weigh(comparison.classes[&class]))?;
    for group in comparison.groups_of(class).take(MAX_GROUPS) {
        writeln!(out, "\n- {}: {}", group.weight, plain(&group.cause()))?;
        let Some(example) = group.examples.first() else { continue };
        let mut lines = vec![comparison.locate(example)];
        lines.extend(example.detail.lines().map(Into::into));
        if is_gated {
            lines.push(format!("rerun: {}", example.rerun));
            lines.extend(example.repro.iter().map(|repro| format!("repro: {repro}")));
        }
        writeln!(out, "\n{}", fenced(&lines.join("\n")))?;
    }
    left_over(comparison, class).iter().try_for_each(|words| writeln!(out, "\n- {words}"))
}
