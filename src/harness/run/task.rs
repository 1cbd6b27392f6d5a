//! One target's part of a run, and whether so much of it was skipped that the run can give no verdict.

use super::options::RunOptions;
use super::recorder::Recorder;
use crate::harness::lock::lock;
use crate::harness::plan::Plan;
use crate::harness::schedule::Engine;
use crate::harness::stop::Halt;
use crate::harness::supervise::Wrapper;
use crate::harness::target::Target;
use crate::record::{PointRecord, Policy, RunWriter, Shortfall, SkipKind, Summary, Verdict, split_entry};
use crate::text::counted;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// A shard with fewer runnable points than this may, by chance, have only points that the library rightly declines.
const FEWEST_POINTS_FOR_A_VERDICT: u64 = 100;

/// A target, and what it has yet to run.
pub struct Task<'a> {
    pub target: &'a Target,
    pub plan: Plan<'a>,
    /// The points of its share that some entry point can express.
    pub runnable: u64,
    /// A shard, or some trials of a test.
    pub is_part: bool,
}

impl Task<'_> {
    /// `sharers` is the number of tasks that run at once and share the host.
    pub fn run(&self, sharers: usize, time_limit: Option<Duration>, options: &RunOptions, recorder: &Recorder) {
        let (Self { target, plan, .. }, stop) = (self, recorder.stop);
        let name = target.record.name.as_str();
        let engine = Engine {
            plan,
            capabilities: &target.capabilities,
            target: name.into(),
            supervisor: Mutex::new(target.supervisor(options.timeout, stop)),
            policy: Policy::new(options.strict, &options.expectations, &target.record),
            seed: options.seed,
            bench: options.bench,
            sharers,
            deadline: time_limit.map(|limit| Instant::now() + limit),
            stop,
        };
        let ran = engine.run(&|points, lines| {
            if stop.is_set() && !points.iter().all(stands_if_cut_short) {
                let kept: Vec<_> = points.iter().filter(|point| stands_if_cut_short(point)).cloned().collect();
                let mut lines = Vec::new();
                kept.iter().for_each(|point| RunWriter::encode(point, &mut lines));
                return recorder.add_points(&kept, &lines);
            }
            recorder.add_points(points, lines);
            if options.fail_fast && points.iter().any(|point| point.verdict.is_finding()) {
                stop.set();
            }
        });
        // Its worker ends with it, and only then does a wrapper give its exit code.
        drop(engine);
        let mut problems = match ran {
            Err(Halt::Broken(why)) => vec![why],
            Err(Halt::Stopped) if stop.is_set() => Vec::new(),
            Ok(()) | Err(Halt::Stopped) => self.problems(options, &lock(&recorder.progress.state).summary),
        };
        problems.extend(target.wrapper().and_then(Wrapper::complaint));
        problems.iter().for_each(|problem| recorder.add_problem(Shortfall::Environment, format!("{name}: {problem}")));
        recorder.progress.finish_target(name);
    }

    /// The functions of a user's Python file that no point ran. They must not pass just because another function did.
    fn unchecked_functions<'a>(&'a self, summary: &'a Summary) -> impl Iterator<Item = &'a str> {
        let (profile, target) = (&self.target.capabilities.profile, self.target.record.name.as_str());
        let functions = profile.entries.iter().filter(|entry| entry.function.is_some() && profile.framework.is_none());
        let has_run = move |function: &str| {
            let mut trials = summary.trials.iter().filter(|trial| &*trial.target == target && trial.counts.ran() > 0);
            trials.any(|trial| split_entry(&trial.entry).0 == function)
        };
        functions.map(|entry| entry.name.as_str()).filter(move |function| !has_run(function))
    }

    /// Why the target can have no verdict although its plan has run, such as that every call was declined.
    fn problems(&self, options: &RunOptions, summary: &Summary) -> Vec<String> {
        let name = self.target.record.name.as_str();
        let counts = summary.counts(Some(name));
        let first = |kind| {
            let trials = summary.trials.iter().filter(|trial| &*trial.target == name);
            let point = trials.flat_map(|trial| &trial.examples).find(|point| point.skip == Some(kind));
            point.map_or(String::new(), |point| {
                format!("; the first is {}: {}", point.id, point.reason.as_deref().unwrap_or_default())
            })
        };
        let (starved, declined) = (counts[SkipKind::NoResources], counts[SkipKind::Declined]);
        let fewest = match (options.shard, self.is_part) {
            (Some(_), _) => FEWEST_POINTS_FOR_A_VERDICT,
            // A test's runner may ask for a single trial, which is then shown as ignored.
            (None, true) => u64::MAX,
            (None, false) => 1,
        };
        let mut problems = Vec::new();
        if starved > 0 {
            problems.push(format!("{} lacked resources{}", counted(starved, "point"), first(SkipKind::NoResources)));
        } else if self.runnable >= fewest && counts.ran() == 0 {
            // A device that can make no call must not pass on the strength of another target.
            let kind = if declined > 0 { SkipKind::Declined } else { SkipKind::TooLarge };
            problems.push(format!("every call was {}{}", kind.words(), first(kind)));
        }
        if problems.is_empty() && !self.is_part && !self.plan.is_narrowed() {
            problems.extend(self.unchecked_functions(summary).map(|function| {
                format!(
                    "no point of these suites checked the function `{function}`; `gemm-cts list` shows what it is given"
                )
            }));
        }
        let asked = declined + counts.ran();
        if let Some(allowed) = options.max_declined.map(|most| most.of(asked)).filter(|allowed| declined > *allowed) {
            problems.push(format!(
                "it declined {declined} of {}, and --max-declined allows {allowed}{}",
                counted(asked, "point"),
                first(SkipKind::Declined)
            ));
        }
        problems
    }
}

/// A stop may leave a point that broke a clause with calls unmade, or its clause unsettled. Only a
/// plain failure is then sure of its verdict. The others are left for a resumed run to judge.
fn stands_if_cut_short(point: &PointRecord) -> bool {
    point.clause.is_none() || (point.verdict == Verdict::Fail && point.expectation.is_none())
}
