//! One whole run: plans each target, runs the plans, records the results, and shows them through libtest-mimic.

mod choice;
mod libtest;
mod options;
mod progress;
mod recorder;
mod task;

pub use libtest::list_if_asked;
pub use options::{DeclineLimit, RunOptions};
pub use recorder::Recorder;

use super::lock::lock;
use super::plan::{Plan, PlannedTrial, Subset};
use super::selection::Absence;
use super::stop::{Halt, Stop};
use super::target::Target;
use crate::record::{Header, Line, Part, ResumedRun, RunWriter, Shortfall, Summary, TargetRecord};
use crate::suite::Suite;
use crate::text::counted;
use progress::TargetTrials;
use std::time::{Duration, Instant};
use task::Task;

/// If the writer has an earlier run, this resumes it. The caller must have checked the targets with `ResumedRun::admit`.
pub fn run(
    suites: &[Suite],
    mut targets: Vec<Target>,
    absences: &[Absence],
    options: &RunOptions,
    mut writer: RunWriter,
    stop: &Stop,
) -> Summary {
    let began = Instant::now();
    // A stop makes a library that was still loading look absent.
    let interrupted = stop.is_set();
    Target::identify(&mut targets);
    let resumed = writer.earlier.is_some();
    let ResumedRun { summary, problems, ending, done } = writer.earlier.take().unwrap_or_default();
    let whole = options.plan(suites);
    let (mut tasks, mut trials, mut all_shards) = (Vec::new(), Vec::new(), Vec::new());
    let plans = choice::plans(&whole, &mut targets, &summary, options, stop);
    let mut unplanned = Vec::new();
    for (target, plan) in targets.iter_mut().zip(plans) {
        let Ok(whole) = plan.map_err(|halt| unplanned.push((target.record.name.clone(), halt))) else { continue };
        let share = whole.share(&target.capabilities, options.shard);
        let is_wanted = |trial: &PlannedTrial| libtest::is_wanted(options, &target.record.name, trial);
        let (own, unwanted): (Vec<_>, Vec<_>) = share.trials(&target.capabilities).into_iter().partition(is_wanted);
        let (share, is_part) = (share.without_trials(&unwanted), options.shard.is_some() || !unwanted.is_empty());
        target.record.planned = points(&own);
        if is_part {
            let all = whole.trials(&target.capabilities);
            target.record.whole = Some(points(&all));
            all_shards.extend(all);
        }
        let (name, runnable) = (target.record.name.as_str(), points(own.iter().filter(|trial| trial.runnable)));
        if let Some(lost) = lost_failures(suites, options, target) {
            unplanned.push((name.into(), Halt::Broken(lost)));
        }
        trials.push(TargetTrials { target: name.into(), label: target.record.label().into(), trials: own });
        tasks.push(Task { plan: share.without(done.get(name)), target, runnable, is_part });
    }

    let header = options.header(suites);
    let places = tasks.iter().flat_map(|task| place(&task.target.record, &header, &summary));
    let opening = (!resumed).then(|| Line::Run(Box::new(header.clone()))).into_iter().chain(places).collect();
    let recorder = Recorder::new(writer, summary, stop);
    recorder.add(opening);
    recorder.progress.expect(trials.clone());
    if interrupted {
        recorder.add_problem(Shortfall::Incomplete, "the run was stopped while its libraries were loading".into());
    }
    for (name, halt) in unplanned {
        match halt {
            Halt::Stopped => recorder
                .add_problem(Shortfall::Incomplete, format!("the run was stopped before {name} had chosen its points")),
            Halt::Broken(why) => recorder.add_problem(Shortfall::Environment, format!("{name}: {why}")),
        }
    }
    for absence in absences.iter().filter(|absence| absence.required && !interrupted) {
        recorder.add_problem(Shortfall::Environment, format!("{}: {}", absence.vendor, absence.reason));
    }
    let failed = || options.fail_fast && lock(&recorder.progress.state).summary.counts(None).findings() > 0;
    if failed() {
        stop.set();
    }

    std::thread::scope(|scope| {
        let engines = scope.spawn(|| {
            let _finished = recorder.progress.finish_on_drop();
            // One library runs on all its devices at once, unless its calls are timed.
            let waves = tasks.chunk_by(|one, next| {
                one.target.record.profile == next.target.record.profile && options.bench.is_none()
            });
            let (count, end) = (waves.clone().count(), options.time_limit.map(|limit| (Instant::now() + limit, limit)));
            for (number, wave) in waves.enumerate().take_while(|_| !stop.is_set()) {
                // Each wave gets an equal share of the time, and of what earlier ones have left over.
                let share = |(end, limit): (Instant, Duration)| {
                    (end.saturating_duration_since(Instant::now()) / (count - number) as u32).max(limit / count as u32)
                };
                let (time_limit, recorder) = (end.map(share), &recorder);
                std::thread::scope(|scope| {
                    wave.iter()
                        .for_each(|task| drop(scope.spawn(move || task.run(wave.len(), time_limit, options, recorder))))
                });
            }
        });
        libtest::show(&recorder.progress, trials, absences, options);
        if engines.join().is_err() {
            recorder.add_problem(
                Shortfall::Incomplete,
                "gemm-cts itself failed; please report the message above as a bug".into(),
            );
        }
    });

    let (counts, planned) = {
        let summary = &lock(&recorder.progress.state).summary;
        (summary.counts(None), summary.targets.iter().map(|target| target.planned).sum::<u64>())
    };
    if counts.total() < planned && !failed() && (options.time_limit.is_none() || stop.is_set()) {
        recorder.add_problem(
            Shortfall::Incomplete,
            format!("the run stopped after {} of {planned} points", counts.total()),
        );
    } else if counts.ran() == 0 && !tasks.is_empty() && !all_shards.iter().any(|trial| trial.runnable) {
        let why = match (options.subset.why_empty(), planned.max(points(&all_shards))) {
            (Some(why), 0) => why,
            (None, 0) => "the library claims none of these points".into(),
            (_, all) => format!("all {all} points were skipped"),
        };
        recorder.add_problem(Shortfall::Environment, format!("no case ran: {why}"));
    }
    recorder.finish(began.elapsed().as_secs_f64(), ending.map(|ending| (problems, ending)))
}

/// With `--failed`, a message if some failed points cannot be run again. They must not be taken for fixed.
fn lost_failures(suites: &[Suite], options: &RunOptions, target: &Target) -> Option<String> {
    let all = Subset { failures: options.subset.failures.clone(), ..Subset::default() };
    let wanted = all.failures.as_ref()?.of(&target.record.vendor).len() as u64;
    let lost = wanted.saturating_sub(points(&Plan::new(suites, &all).trials(&target.capabilities)));
    (lost > 0).then(|| {
        format!(
            "{lost} of the {} to rerun cannot be found: their cases are not in these suites any more, or this library lacks their entry points",
            counted(wanted, "point")
        )
    })
}

fn points<'a>(trials: impl IntoIterator<Item = &'a PlannedTrial>) -> u64 {
    trials.into_iter().map(|trial| trial.points).sum()
}

/// The lines that name the target and say where its points will run, unless the record has them.
fn place(target: &TargetRecord, header: &Header, recorded: &Summary) -> Vec<Line> {
    let (host, device) = (header.host.clone(), target.device.clone());
    let part = Part { target: target.name.clone(), host, device, shard: header.shard };
    let (mut lines, unfinished) = (Vec::new(), recorded.counts(Some(&target.name)).total() < target.planned);
    let moved = match recorded.card(&target.name) {
        Some(card) => *card != part.card(),
        None => {
            lines.push(Line::Target(Box::new(target.clone())));
            !recorded.header.plan.is_empty() && recorded.header.host.name != header.host.name
        }
    };
    lines.extend((moved && unfinished).then(|| Line::Part(Box::new(part))));
    lines
}
