//! The page for a diff: should the new stack be rolled out?

use super::map::picture;
use super::page::{Banner, Page, Section};
use super::parts::{Text, Tone, bounded, command, counted, facts, figure, number, table};
use super::{environment, run};
use crate::analysis::diff::{Class, Diff, Example, Group, TargetDiff};
use crate::analysis::distance::Distance;
use crate::record::{Line, Outcome, ReadError, read_run};
use crate::report::distance;
use maud::{Markup, html};
use std::collections::HashMap;

const MAX_CHANGES: usize = 200;
const MAX_COMPARISONS: usize = 100;
const MAX_GROUPS: usize = 100;

pub fn diff_page(diff: &Diff) -> Result<Page, ReadError> {
    let own = [distances(diff), Some(changes(diff)), Some(classes(diff)), causes(diff)?];
    Ok(Page {
        subject: format!("{} → {}", diff.old.path.display(), diff.new.path.display()),
        banner: banner(diff),
        sections: own.into_iter().flatten().chain(run::side_by_side(&diff.old.path, &diff.new.path)?).collect(),
    })
}

fn tone(diff: &Diff, class: Class) -> Tone {
    match class {
        _ if diff.gate.has(class) => Tone::Bad,
        Class::Fixed | Class::SupportGained | Class::Faster => Tone::Good,
        Class::BitsChanged | Class::AlgorithmChanged | Class::KernelChanged | Class::New => Tone::Neutral,
        Class::NotComparable => Tone::Unknown,
        _ => Tone::Caution,
    }
}

fn banner(diff: &Diff) -> Banner {
    let classes = diff.classes();
    let is_clear = classes.keys().all(|&class| !tone(diff, class).needs_attention())
        && diff.comparisons.iter().filter_map(|comparison| comparison.times).all(|times| times.excused == 0)
        && diff.notes.is_empty();
    let (own_tone, headline) = match diff.outcome() {
        Outcome::Findings => (Tone::Bad, "Do not roll out: there is a regression"),
        Outcome::Environment | Outcome::Incomplete => (Tone::Unknown, "No verdict: do not roll out on this evidence"),
        Outcome::Conforms if diff.is_partial() => {
            (Tone::Caution, "Not everything was tested; no regression in the rest")
        }
        Outcome::Conforms if is_clear => (Tone::Good, "Fit to roll out: no regression"),
        Outcome::Conforms => (Tone::Caution, "No regression, but read on before you roll out"),
    };
    let mut classes = Vec::from_iter(classes);
    classes.sort_by_key(|&(class, _)| tone(diff, class) as u8);
    let classes: Vec<_> =
        classes.iter().map(|(class, own)| format!("{} {}", number(own.points), class.title())).collect();
    let total = counted(diff.comparisons.iter().map(|comparison| comparison.total.points).sum(), "point");
    let detail = match classes.join(", ") {
        none if none.is_empty() => format!("No difference in {total}."),
        list => format!("Of {total}: {list}."),
    };
    let detail = diff.untested().map(|words| format!("Not tested: {words}. ")).chain([detail]).collect();
    let insights = diff
        .comparisons
        .iter()
        .flat_map(|it| it.insights.iter().map(|text| format!("{}: {}", it.name, text.replace('`', ""))));
    let caveats = (diff.problems.iter().map(|problem| problem.message.clone()))
        .chain(diff.too_far_in_words())
        .chain(insights)
        .chain(diff.notes.iter().cloned())
        .chain(environment::caveats(diff.new.summary.targets.iter()));
    Banner {
        tone: own_tone,
        headline: headline.into(),
        statements: diff.statements(),
        detail,
        caveats: caveats.collect(),
    }
}

fn distances(diff: &Diff) -> Option<Section> {
    let rows: Vec<_> =
        diff.comparisons.iter().flat_map(|each| each.distance.iter().map(move |row| (&each.name, row))).collect();
    let headings = ["Target", "Type", ">Differing", ">Median ulps", ">99th percentile", ">Normwise"];
    let draw = |rows: &[(&String, &Distance)]| {
        table(
            &headings,
            html! { @for (name, row) in rows { tr.row {
                td { (Text(name)) }
                @for (place, cell) in row.cells().iter().enumerate() { td.number[place > 0] { (cell) } }
            } } },
        )
    };
    (!rows.is_empty()).then(|| Section {
        id: "distance",
        title: "Distance",
        note: distance::NOTE,
        body: bounded(&rows, MAX_CHANGES, "row", draw),
    })
}

fn changes(diff: &Diff) -> Section {
    let changes: Vec<_> = diff.changes().collect();
    let side = |value: &Option<String>, words: &str| html! { td.muted[value.is_none()] { (Text(words)) } };
    let rows = bounded(&changes, MAX_CHANGES, "change", |changes| {
        let rows = html! {
            @for (target, change) in changes {
                tr.row.attention {
                    th scope="row" { (Text(target.unwrap_or("the run"))) }
                    td.name { (Text(&change.what)) } (side(&change.old, change.values()[0])) (side(&change.new, change.values()[1]))
                }
            }
        };
        table(&["Of", "What", "Old", "New"], rows)
    });
    let body = if changes.is_empty() {
        html! { p { "Nothing that the runs record." } }
    } else {
        rows
    };
    Section { id: "changes", title: "What changed", note: "", body }
}

fn classes(diff: &Diff) -> Section {
    let worst = |it: &TargetDiff| it.classes.keys().map(|&class| tone(diff, class) as u8).min().unwrap_or(u8::MAX);
    let mut comparisons: Vec<_> = diff.comparisons.iter().collect();
    comparisons.sort_by_key(|comparison| worst(comparison));
    let rows = |comparison: &TargetDiff| {
        let name = html! { th scope="row" { (Text(&comparison.name)) } };
        html! {
            @for (&class, own) in &comparison.classes {
                tr.row.attention[tone(diff, class).needs_attention()] {
                    (name)
                    td {
                        (tone(diff, class).badge(&class.title()))
                        @if diff.gate.has(class) { span.muted { " (a regression)" } }
                    }
                    td.number { (number(own.points)) }
                    td.number { (calls(comparison, own.calls).unwrap_or_default()) }
                }
            }
            tr.row {
                (name)
                td { "unchanged" @if let Some(absence) = comparison.absence() { "; " (absence) } }
                td.number { (number(comparison.unchanged)) }
                td {}
            }
            @if let Some(times) = comparison.times { tr.row { (name) td colspan="3" { "time: " (times) } } }
        }
    };
    let has_calls = diff.comparisons.iter().any(|comparison| comparison.total.calls > 0);
    let headings = ["Target", "Class", ">Points", if has_calls { ">Of the workload" } else { "" }];
    let body = bounded(&comparisons, MAX_COMPARISONS, "target", |shown| {
        table(&headings, html! { @for comparison in shown { (rows(comparison)) } })
    });
    Section { id: "classes", title: "Differences", note: "A point can be in several classes.", body }
}

/// With their share of the workload's.
fn calls(comparison: &TargetDiff, calls: u64) -> Option<String> {
    let percent = 100.0 * calls as f64 / comparison.total.calls.max(calls) as f64;
    (calls > 0).then(|| format!("{} ({}%)", counted(calls, "call"), figure(percent)))
}

fn causes(diff: &Diff) -> Result<Option<Section>, ReadError> {
    let mut groups: Vec<_> =
        diff.comparisons.iter().flat_map(|it| it.groups.iter().map(move |group| (it, group))).collect();
    groups.sort_by_key(|(_, group)| (!diff.gate.has(group.class), group.class));
    let pictures = pictures(diff, groups.iter().take(MAX_GROUPS).map(|(_, group)| *group))?;
    let card = |comparison: &TargetDiff, group: &Group| {
        let tone = tone(diff, group.class);
        let mut own =
            group.examples.iter().filter_map(|it| pictures.get(&(it.target.clone(), it.id.clone()))?.as_ref());
        html! {
            article.row.attention[tone.needs_attention()] {
                div {
                    h3 {
                        (tone.badge(&format!("{} {}", number(group.weight.points), group.class.title()))) " "
                        (Text(&comparison.name)) ", " (Text(&group.cause()))
                    }
                    @if let Some(calls) = calls(comparison, group.weight.calls) {
                        dl { dt { "Workload" } dd { (calls) } }
                    }
                    @if let Some((first, others)) = group.examples.split_first() {
                        (example(comparison, first))
                        @if !others.is_empty() {
                            details.more {
                                summary { (counted(others.len() as u64, "more example")) }
                                @for other in others { (example(comparison, other)) }
                            }
                        }
                    }
                }
                @if let Some(picture) = own.next() { (picture) }
            }
        }
    };
    Ok((!groups.is_empty()).then(|| Section {
        id: "causes",
        title: "Causes",
        note: "Each class, grouped by what its points share. \
               A picture is an m×n output, filled where elements are wrong.",
        body: bounded(&groups, MAX_GROUPS, "cause", |shown| html! { @for (of, group) in shown { (card(of, group)) } }),
    }))
}

type Pictures = HashMap<(String, String), Option<Markup>>;

/// Of the examples that are wrong in the new run, by target and id.
fn pictures<'a>(diff: &Diff, groups: impl Iterator<Item = &'a Group>) -> Result<Pictures, ReadError> {
    let examples = groups.flat_map(|group| &group.examples).filter(|example| example.repro.is_some());
    let mut pictures: Pictures = examples.map(|example| ((example.target.clone(), example.id.clone()), None)).collect();
    if !pictures.is_empty() {
        read_run(&diff.new.path, |line| {
            if let Line::Point(point) = line
                && point.map.is_some()
                && let Some(own) = pictures.get_mut(&(point.target.to_string(), point.id.clone()))
            {
                *own = picture(&point);
            }
        })?;
    }
    Ok(pictures)
}

fn example(comparison: &TargetDiff, example: &Example) -> Markup {
    html! {
        dl {
            dt { "Example" } dd {
                code { (Text(&comparison.locate(example))) }
                @if let Some(calls) = example.calls { span.muted { ", " (counted(calls, "call")) } }
            }
            (facts([("Seen", Some(example.detail.clone()))]))
            dt { "Rerun" } dd { (command(&example.rerun)) }
            @if let Some(repro) = &example.repro { dt { "Shrink" } dd { (command(repro)) } }
        }
    }
}
