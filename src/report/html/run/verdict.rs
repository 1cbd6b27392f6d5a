//! The verdict of runs, and what qualifies it.

use super::columns::Target;
use super::totals::RunTotals;
use crate::analysis::exposure::Exposure;
use crate::record::{Counts, Outcome, SkipKind, Verdict};
use crate::report::exposure;
use crate::report::html::environment;
use crate::report::html::page::Banner;
use crate::report::html::parts::{Tone, counted, number, some_of};
use crate::report::terminal::{untested_devices, why_no_verdict};

pub fn banner(runs: &[RunTotals], targets: &[Target]) -> Banner {
    let all: Counts = targets.iter().map(|target| target.totals.all).sum();
    let outcome = runs.iter().map(|run| run.summary.outcome()).min_by_key(|&outcome| outcome as u8);
    let (tone, headline) = match outcome.unwrap_or(Outcome::Environment) {
        Outcome::Findings if all[Verdict::Fail] == 0 && all[Verdict::Fixed] > 0 => {
            (Tone::Bad, "Failed: expected failures now pass".into())
        }
        Outcome::Findings => (Tone::Bad, failing(targets)),
        Outcome::Environment if all[SkipKind::NoResources] > 0 => {
            (Tone::Unknown, format!("No verdict: {} lacked resources", counted(all[SkipKind::NoResources], "point")))
        }
        Outcome::Environment => {
            let run = runs.iter().find(|run| run.summary.outcome() == Outcome::Environment);
            (
                Tone::Unknown,
                format!("No verdict: {}", run.map_or("there is no run".into(), |run| why_no_verdict(&run.summary))),
            )
        }
        Outcome::Incomplete => (Tone::Unknown, "No verdict: the run is incomplete".into()),
        Outcome::Conforms if all.ran() == 0 => (Tone::Unknown, "No verdict: every point was skipped".into()),
        // One run's passes must not speak for another's.
        Outcome::Conforms if runs.iter().any(|run| run.summary.counts(None)[Verdict::Pass] == 0) => {
            let whose = if all[Verdict::Pass] > 0 { " in some of the runs" } else { "" };
            (Tone::Unknown, format!("No findings, but no point passed{whose}"))
        }
        Outcome::Conforms if all[Verdict::Known] > 0 => (Tone::Caution, "Conforms, but for known failures".into()),
        Outcome::Conforms if all[Verdict::Warn] > 0 => (Tone::Caution, "Conforms, with warnings".into()),
        Outcome::Conforms => (Tone::Good, "Conforms".into()),
    };
    let is_partial = runs
        .iter()
        .any(|run| run.summary.header.shard.is_some_and(|shard| shard.count > 1) || run.summary.ran_out_of_time());
    let headline =
        if is_partial && tone != Tone::Bad { format!("{headline} (only a share of the plan)") } else { headline };
    let mut caveats = Vec::new();
    for run in runs {
        let whose = run.prefix(runs);
        caveats.extend(shortfalls(run).into_iter().map(|text| format!("{whose}{text}")));
    }
    if runs.iter().any(|run| run.summary.header.plan != runs[0].summary.header.plan) {
        caveats.push("The runs differ in their suites, filter or seed, so their counts do not compare.".into());
    }
    caveats.extend(environment::caveats(targets.iter().map(|target| &target.record)));
    let of_run = |run: &RunTotals| {
        let whose = run.prefix(runs);
        exposure::statements(&Exposure::of_run(&run.summary), false)
            .into_iter()
            .map(move |text| format!("{whose}{text}"))
    };
    Banner { tone, headline, statements: runs.iter().flat_map(of_run).collect(), detail: detail(all, targets), caveats }
}

fn failing(targets: &[Target]) -> String {
    let failing = targets.iter().filter(|target| target.totals.all[Verdict::Fail] > 0);
    let labels: Vec<_> = failing.map(|target| &target.label).collect();
    match labels.len() {
        0 => "Failed: devices with the same stack differ".into(),
        1..=3 => format!("Does not conform: {}", some_of(&labels, 3)),
        count => format!("Does not conform: {count} of {} targets", targets.len()),
    }
}

fn detail(all: Counts, targets: &[Target]) -> String {
    let parts = [
        (Verdict::Fail, "failed"),
        (Verdict::Fixed, "passed but were expected to fail"),
        (Verdict::Known, "failed as expected"),
        (Verdict::Warn, "warned"),
        (Verdict::Pass, "passed"),
    ];
    let parts = parts.iter().filter(|(verdict, _)| all[*verdict] > 0);
    let parts: Vec<_> = parts.map(|(verdict, what)| format!("{} {what}", number(all[*verdict]))).collect();
    let ran = match all.ran() {
        0 => "No point ran.".into(),
        ran => {
            format!(
                "{} ran on {}: {}.",
                counted(ran, "point"),
                counted(targets.len() as u64, "target"),
                parts.join(", ")
            )
        }
    };
    match all[Verdict::Skip] {
        0 => ran,
        skipped => format!("{ran} Skipped, and so not tested: {}{}.", number(skipped), all.skips_by_kind()),
    }
}

fn shortfalls(RunTotals { summary, .. }: &RunTotals) -> Vec<String> {
    let recorded = summary.counts(None).total();
    let planned = summary.planned();
    let own = [
        (recorded < planned).then(|| {
            format!("Incomplete: {} of {} planned points have no result.", number(planned - recorded), number(planned))
        }),
        summary.ending.is_none().then(|| "The record has no end: the run was killed, or is still going.".into()),
        untested_devices(summary).map(|words| format!("Only {words}.")),
    ];
    let problems = summary.problems.iter().map(|problem| problem.message.clone());
    own.into_iter().flatten().chain(problems).chain(environment::scope(summary)).collect()
}
