//! The page for a history: each case from the oldest stack to the newest.

use super::page::{Banner, Page, Section};
use super::parts::{Text, Tone, bounded, counted, facts, number, table};
use super::trends::trends;
use crate::analysis::history::{History, HistoryError, Query, Series, Step, TargetRun};
use crate::text::duration;
use maud::{Markup, html};
use std::collections::BTreeMap;
use std::path::Path;

const MAX_TARGETS: usize = 24;
const MAX_STACKS: usize = 12;
const MAX_CASES: usize = 150;
const MAX_FAILURES: usize = 100;
const MAX_RUNS: usize = 300;

pub fn history_page(file: &Path, query: &Query) -> Result<Page, HistoryError> {
    let history = History::open(file)?;
    let (entries, mut series) = (history.entries(query)?, history.series(query)?);
    series.sort_by_key(|series| (!still_fails(series), series.first_failure.is_none(), is_quiet(series)));
    let mut stacks = Stacks::new();
    for entry in &entries {
        let own = stacks.entry(&entry.target).or_default();
        if !own.contains(&entry.label.as_str()) {
            own.push(&entry.label);
        }
    }
    let sections = [timelines(&stacks, &series), failures(&series), trends(&series), runs(&entries)];
    Ok(Page {
        subject: file.display().to_string(),
        banner: banner(query, &stacks, &entries, &series),
        sections: sections.into_iter().flatten().collect(),
    })
}

/// By target: the labels of its stacks, the oldest first.
type Stacks<'a> = BTreeMap<&'a str, Vec<&'a str>>;

/// A failure stands until it is seen to pass. A later skip does not lift it.
fn still_fails(series: &Series) -> bool {
    series.first_failure.is_some() && series.fixed.is_none()
}

fn is_quiet(series: &Series) -> bool {
    series.is_quiet() && series.steps.iter().all(|step| step.failing + step.warning + step.timed == 0)
}

fn banner(query: &Query, stacks: &Stacks, entries: &[TargetRun], series: &[Series]) -> Banner {
    let count = |test: fn(&Series) -> bool| series.iter().filter(|series| test(series)).count() as u64;
    let unfinished = stacks.iter().filter_map(|(&target, labels)| {
        let newest = *labels.last()?;
        let is_whole = entries.iter().any(|it| it.target == target && it.label == newest && it.complete);
        (!is_whole).then(|| format!("{target}: no run of its newest stack, {newest}, is complete."))
    });
    let mut caveats: Vec<_> = unfinished.collect();
    let ran = count(|series| series.steps.iter().any(|step| step.points > step.skipped));
    let (tone, headline) = match count(still_fails) {
        0 if ran == 0 => (Tone::Unknown, "No verdict: no case ran".into()),
        0 if !caveats.is_empty() => (Tone::Unknown, "No verdict: the newest stack's run is incomplete".into()),
        0 => (Tone::Good, "No case fails where it last ran".into()),
        failing => (Tone::Bad, format!("Failing, and not seen fixed: {}", counted(failing, "case"))),
    };
    let detail = format!(
        "{} ran on {}. Failed once and now fixed: {}. With a change of bits: {}.",
        counted(ran, "case"),
        counted(stacks.len() as u64, "target"),
        count(|series| series.fixed.is_some()),
        count(|series| series.last_change_of_bits.is_some()),
    );
    let narrowed = [("points whose id holds", &query.filter), ("targets whose name holds", &query.target)];
    caveats.extend(
        narrowed.iter().filter(|(_, text)| !text.is_empty()).map(|(what, text)| format!("Only {what} “{text}”.")),
    );
    Banner { tone, headline, statements: Vec::new(), detail, caveats }
}

fn timelines(stacks: &Stacks, series: &[Series]) -> Option<Section> {
    let mut targets: Vec<(&str, Vec<&Series>)> = Vec::new();
    for series in series {
        match targets.iter_mut().find(|(target, _)| *target == series.target) {
            Some((_, own)) => own.push(series),
            None => targets.push((&series.target, vec![series])),
        }
    }
    (!targets.is_empty()).then(|| Section {
        id: "timeline",
        title: "Timeline",
        note: "Each case on each stack, the oldest on the left. A time is the sum over the timed points. \
               Bits and times are set against the same points where they last ran.",
        body: bounded(&targets, MAX_TARGETS, "target", |targets| {
            let labels = |target| stacks.get(target).map_or(&[][..], Vec::as_slice);
            html! { @for (target, series) in targets { (timeline(target, labels(target), series)) } }
        }),
    })
}

fn timeline(target: &str, labels: &[&str], series: &[&Series]) -> Markup {
    let (older, labels) = labels.split_at(labels.len().saturating_sub(MAX_STACKS));
    let (eventful, quiet) = series.split_at(series.partition_point(|series| !is_quiet(series)));
    let rows = |series: &[&Series]| {
        html! {
            div.scroll { table.matrix.timeline {
                thead { tr {
                    th scope="col" { (Text(target)) }
                    @for label in labels { th scope="col" { (Text(label)) } }
                } }
                tbody { @for series in series {
                    tr.row.attention[series.steps.iter().any(|step| step.failing + step.warning > 0)] {
                        th scope="row" { (Text(&series.case)) }
                        @for label in labels { (cell(series.steps.iter().find(|step| step.label == *label))) }
                    }
                } }
            } }
        }
    };
    html! {
        @if !eventful.is_empty() { (bounded(eventful, MAX_CASES, "case", rows)) }
        @if !quiet.is_empty() {
            details open[eventful.is_empty()] {
                summary { b { (Text(target)) } ": " (counted(quiet.len() as u64, "case")) " in which nothing happened" }
                (bounded(quiet, MAX_CASES, "case", rows))
            }
        }
        @if !older.is_empty() { p.left-out { "Left out: " (counted(older.len() as u64, "older stack")) "." } }
    }
}

fn cell(step: Option<&Step>) -> Markup {
    let Some(step) = step else { return html! { td { span.muted { "not run" } } } };
    let ran = step.points.saturating_sub(step.skipped);
    let (tone, count, word) = match step {
        Step { failing: 1.., .. } => (Tone::Bad, step.failing, "fail"),
        Step { warning: 1.., .. } => (Tone::Caution, step.warning, "warn"),
        _ if ran > 0 => (Tone::Good, ran, "pass"),
        _ => (Tone::Neutral, step.skipped, "skip"),
    };
    let remarks = [
        (count < ran).then(|| format!("{} ran", number(ran))),
        (ran > 0 && step.skipped > 0).then(|| format!("{} skip", number(step.skipped))),
        (step.bits_changed > 0).then(|| format!("bits changed in {}", number(step.bits_changed))),
        (step.unbounded > 0).then(|| format!("unbounded error in {}", number(step.unbounded))),
        step.micros.map(duration),
        step.time_ratio.map(|ratio| format!("{ratio:.2}× the time")),
    ];
    let remarks: Vec<_> = remarks.into_iter().flatten().collect();
    html! {
        td class=(tone.class()) {
            (tone.badge(&format!("{} {word}", number(count))))
            @if !remarks.is_empty() { " " small { (remarks.join(", ")) } }
        }
    }
}

fn failures(series: &[Series]) -> Option<Section> {
    let failed: Vec<_> = series.iter().filter(|series| series.first_failure.is_some()).collect();
    let card = |series: &Series| {
        let answers = series.answers();
        let failure = series.steps.iter().rev().find_map(|step| step.failure.as_ref());
        html! {
            article.row.attention { div {
                h3 {
                    @if still_fails(series) { (Tone::Bad.badge("fails")) } @else { (Tone::Good.badge("fixed")) }
                    " " (Text(&series.target)) ", " (Text(&series.case))
                }
                dl {
                    dt { "Course" } dd { @for answer in &answers { div { (Text(answer)) } } }
                    @if let Some(failure) = failure {
                        @if !answers.iter().any(|answer| answer.contains(&failure.id)) {
                            dt { "Example" } dd { code { (Text(&failure.id)) } }
                        }
                        (facts([("Seen", Some(format!("{}: {}", failure.clause, failure.reason)))]))
                    }
                }
            } }
        }
    };
    (!failed.is_empty()).then(|| Section {
        id: "failures",
        title: "Failures",
        note: "",
        body: bounded(&failed, MAX_FAILURES, "case", |shown| html! { @for series in shown { (card(series)) } }),
    })
}

fn runs(entries: &[TargetRun]) -> Option<Section> {
    let mut latest: Vec<_> = entries.iter().collect();
    latest.sort_by_key(|entry| std::cmp::Reverse(entry.started));
    let body = bounded(&latest, MAX_RUNS, "run", |entries| {
        let rows = html! {
            @for entry in entries {
                tr.row.attention[entry.failing > 0 || !entry.complete] {
                    th scope="row" { (entry.started.strftime("%Y-%m-%d %H:%M")) }
                    td.name { (Text(&entry.target)) }
                    td.name { (Text(&entry.label)) }
                    td { (Text(&entry.host)) }
                    td { (Text(&entry.path)) @if !entry.complete { " " (Tone::Unknown.badge("incomplete")) } }
                    td.number { (number(entry.points)) }
                    td.number { @if entry.failing > 0 { (Tone::Bad.badge(&number(entry.failing))) } @else { "0" } }
                }
            }
        };
        table(&["Started (UTC)", "Target", "Stack", "Host", "Run", ">Points", ">Failing"], rows)
    });
    (!entries.is_empty()).then_some(Section { id: "runs", title: "Runs", note: "", body })
}
