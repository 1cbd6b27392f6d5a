//! What went wrong: by cause, and by case.

use super::columns::Target;
use super::counts::{VERDICTS, present, tone};
use super::totals::CauseDetails;
use crate::record::{Trial, Verdict, repro_command, rerun_command};
use crate::report::html::map::picture;
use crate::report::html::page::Section;
use crate::report::html::parts::{Text, bounded, command, counted, facts, number, some_of};
use maud::{Markup, html};
use std::cmp::Reverse;
use std::collections::HashMap;

const MAX_CAUSES: usize = 100;
const MAX_CASES: usize = 300;
/// A longer table of cases is behind a click.
const CASES_IN_VIEW: usize = 10;

/// A cause, and the other targets of the same kind that have it too.
struct Shared<'a> {
    target: &'a Target<'a>,
    details: &'a CauseDetails,
    others: Vec<&'a str>,
    /// Its place among the target's causes.
    turn: usize,
}

pub fn causes(targets: &[Target]) -> Option<Section> {
    let mut all: Vec<Shared> = Vec::new();
    for target in targets {
        for (turn, details) in target.totals.causes.iter().enumerate() {
            let is_same = |other: &&mut Shared| {
                let (own, theirs) = (&details.cause, &other.details.cause);
                (own.clause, own.points, own.warned, own.example.verdict, &own.conditions)
                    == (theirs.clause, theirs.points, theirs.warned, theirs.example.verdict, &theirs.conditions)
                    && own.example.id == theirs.example.id
                    && other.target.is_like(target)
            };
            match all.iter_mut().find(is_same) {
                Some(shared) => shared.others.push(&target.label),
                None => all.push(Shared { target, details, others: Vec::new(), turn }),
            }
        }
    }
    // Every target shows its most severe cause before any shows a second.
    all.sort_by_key(|shared| (rank(shared.details.cause.example.verdict), shared.turn));
    (!all.is_empty()).then(|| Section {
        id: "causes",
        title: "Causes",
        note: "Failing points, grouped by what they share and passing points lack. \
               A picture is the largest m×n output among them, filled where elements are wrong.",
        body: bounded(&all, MAX_CAUSES, "cause", |shown| html! { @for shared in shown { (card(shared)) } }),
    })
}

fn rank(verdict: Verdict) -> Option<usize> {
    VERDICTS.iter().position(|&other| other == verdict)
}

fn card(Shared { target, details, others, .. }: &Shared) -> Markup {
    let CauseDetails { cause, cases, largest } = details;
    let point = &cause.example;
    let mut cases = Vec::from_iter(cases);
    cases.sort_by_key(|&(_, count)| Reverse(count));
    let cases: Vec<_> = cases.iter().map(|(case, count)| format!("{case} ({})", number(**count))).collect();
    let summary = &target.run.summary;
    // Shards of one target run on different cards, and the smallest point's case may fail on only some.
    let trial = summary.trial(&point.target, &point.case, point.entry()).filter(|_| !summary.parts.is_empty());
    let cards: Vec<_> = trial.iter().flat_map(|trial| &trial.failed_on).map(ToString::to_string).collect();
    // The example only warns if every point does.
    let by_verdict = [(point.verdict, cause.points - cause.warned), (Verdict::Warn, cause.warned)];
    let repro = repro_command(&target.run.path, summary, point);
    html! {
        article.row.attention {
            div {
                h3 {
                    @for (verdict, count) in by_verdict.into_iter().filter(|(_, count)| *count > 0) {
                        (tone(verdict).badge(&format!("{} {verdict}", number(count)))) " "
                    }
                    (Text(&target.label)) " breaks " i { (cause.clause) } ": " (Text(&cause.when()))
                }
                dl {
                    (facts([
                        ("Effect", Some(cause.describe_effect().into())),
                        ("Known fault", point.known_fault.clone()),
                        ("Also on", Some(some_of(others, 8))),
                        ("Cases", Some(some_of(&cases, 5))),
                        ("Algorithm", cause.describe_algorithms()),
                        ("Kernel", cause.describe_kernels()),
                        ("Workload", (cause.calls > 0).then(|| counted(cause.calls, "call"))),
                        ("But", (cause.passing > 0 && !cause.conditions.is_empty())
                            .then(|| format!("the same is true of {}", counted(cause.passing, "passing point")))),
                    ]))
                    dt { "Smallest" } dd { code { (Text(&point.id)) } }
                    (facts([
                        ("Its case fails on", Some(some_of(&cards, 4))),
                        ("Seen", point.reason.clone()),
                        ("Expectation", point.expectation.clone()),
                        ("It printed", point.output.clone()),
                    ]))
                    dt { "Rerun" } dd { (command(&rerun_command(summary, point))) }
                    dt { "Shrink" } dd { (command(&repro)) }
                }
            }
            @if let Some(picture) = largest.as_ref().and_then(picture) { (picture) }
        }
    }
}

/// Every case and entry that did more than pass or skip. Only here do `fixed` points show.
pub fn cases(targets: &[Target]) -> Option<Section> {
    let mut trials = Vec::new();
    let by_name: HashMap<_, _> = targets.iter().map(|it| ((&it.run.path, it.record.name.as_str()), it)).collect();
    let mut runs: Vec<_> = targets.iter().map(|target| target.run).collect();
    runs.sort_by_key(|run| &run.path);
    runs.dedup_by_key(|run| &run.path);
    for run in runs {
        for trial in &run.summary.trials {
            if let Some(verdict) = present(trial.counts).next().filter(|&verdict| tone(verdict).needs_attention()) {
                trials.extend(by_name.get(&(&run.path, &*trial.target)).map(|&target| (verdict, target, trial)));
            }
        }
    }
    trials.sort_by_key(|&(verdict, _, trial)| (rank(verdict), Reverse(trial.counts[verdict])));
    let rows = bounded(&trials, MAX_CASES, "case", |shown| {
        html! { div { @for (verdict, target, trial) in shown { (case_row(*verdict, target, trial)) } } }
    });
    (!trials.is_empty()).then(|| Section {
        id: "cases",
        title: "Cases",
        note: "",
        body: html! {
            details open[trials.len() <= CASES_IN_VIEW] {
                summary {
                    (counted(trials.len() as u64, "case"))
                    " with a failure or a warning, counting each entry point and target"
                }
                (rows)
            }
        },
    })
}

fn case_row(verdict: Verdict, target: &Target, trial: &Trial) -> Markup {
    let point = trial.examples.iter().find(|point| point.verdict == verdict);
    html! {
        details.case.row.attention {
            summary { div {
                span {
                    (tone(verdict).badge(&format!("{} {verdict}", number(trial.counts[verdict]))))
                    span.muted { " of " (number(trial.counts.ran())) }
                }
                " " span { (Text(&trial.case)) }
                " " code { (Text(&trial.entry)) }
                " " span { (Text(&target.label)) }
                " " i { @if let Some(clause) = point.and_then(|point| point.clause) { (clause) } }
            } }
            @if let Some(point) = point {
                dl {
                    dt { "First" } dd { code { (Text(&point.id)) } }
                    (facts([("Seen", point.reason.clone()), ("Kernel", point.culprit_kernel_list()), ("Expectation", point.expectation.clone())]))
                    dt { "Rerun" } dd { (command(&rerun_command(&target.run.summary, point))) }
                }
            }
        }
    }
}
