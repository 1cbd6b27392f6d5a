//! Keeps targets loaded with verified products, to catch corruption too rare to show in an ordinary run.

mod flips;
mod lanes;
mod load;
mod results;
mod runner;

pub use load::{Load, memory_for_each};
pub use results::Inputs;
pub use runner::{LoadRunner, Totals};

use crate::harness::{Absence, Recorder, RunOptions, Stop, Target};
use crate::record::{Header, Line, RunWriter, Shortfall, Summary};
use crate::suite::Suite;
use std::time::{Duration, Instant};

/// More than this many points would leave none of them time to be repeated.
pub const MAX_LOADS: u64 = 10_000;
const PROGRESS_EVERY: Duration = Duration::from_secs(60);
const BURST: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(20);

pub struct Settings<'a> {
    pub time: Duration,
    pub run: RunOptions,
    /// The suites are the built-in loads, of which each target takes those for its kind.
    pub built_in: bool,
    pub say: &'a (dyn Fn(String) + Sync),
}

/// The built-in suite for a target.
pub fn loads_for(target: &Target) -> &'static str {
    if target.record.device.is_some() { "soak-gpu" } else { "soak-cpu" }
}

/// All targets are loaded at once.
pub fn run(
    suites: &[Suite],
    mut targets: Vec<Target>,
    absences: &[Absence],
    settings: &Settings,
    writer: RunWriter,
    stop: &Stop,
) -> Summary {
    Target::identify(&mut targets);
    let memory = memory_for_each(targets.iter().map(lanes::count).sum());
    let plan = |target: &mut Target| {
        let own: Vec<_> = suites.iter().filter(|suite| !settings.built_in || suite.name == loads_for(target)).collect();
        let loads = Load::all(&own, &target.capabilities, target.record.device.is_some(), memory);
        target.record.planned = loads.len() as u64;
        loads
    };
    let loads: Vec<_> = targets.iter_mut().map(plan).collect();

    let recorder = Recorder::new(writer, Summary::default(), stop);
    begin_record(&recorder, settings.run.header(suites), &targets);
    // A stop makes a library that was still loading look absent.
    for absence in absences.iter().filter(|absence| absence.required && !stop.is_set()) {
        recorder.add_problem(Shortfall::Environment, format!("{}: {}", absence.vendor, absence.reason));
    }

    let began = Instant::now();
    let runner = |(target, loads)| LoadRunner::new(target, loads, &settings.run, BURST, &recorder, settings.say);
    let runners: Vec<_> = targets.iter().zip(loads).map(runner).collect();
    let report = || runners.iter().for_each(|runner| (settings.say)(progress(runner, began.elapsed())));
    std::thread::scope(|scope| {
        let run = |runner| scope.spawn(move || lanes::run(runner, began, settings.time));
        let threads: Vec<_> = runners.iter().map(run).collect();
        let mut next = began + PROGRESS_EVERY;
        while !threads.iter().all(|thread| thread.is_finished()) {
            std::thread::sleep(POLL);
            if Instant::now() >= next && next + PROGRESS_EVERY / 2 < began + settings.time {
                next += PROGRESS_EVERY;
                report();
            }
        }
        if threads.into_iter().filter_map(|thread| thread.join().err()).count() > 0 {
            let message = "gemm-cts itself failed; please report the message above as a bug";
            recorder.add_problem(Shortfall::Incomplete, message.into());
        }
    });
    report();
    let failed_fast = runners.into_iter().any(|runner| runner.totals().failed_fast);
    let seconds = began.elapsed().as_secs_f64();
    if stop.is_set() && !failed_fast {
        let message = format!("the soak was stopped after {seconds:.0} of {:.0} s", settings.time.as_secs_f64());
        recorder.add_problem(Shortfall::Incomplete, message);
    }
    recorder.finish(seconds, None)
}

/// A soak's points have the same ids as a run's, so it gets another plan digest, which keeps `merge` and `--resume` from
/// mixing the two.
pub fn begin_record(recorder: &Recorder, header: Header, targets: &[Target]) {
    let header = Header { plan: blake3::hash(format!("soak {}", header.plan).as_bytes()).to_string(), ..header };
    let described = targets.iter().map(|target| Line::Target(Box::new(target.record.clone())));
    recorder.add([Line::Run(Box::new(header))].into_iter().chain(described).collect());
}

pub fn progress(runner: &LoadRunner, elapsed: Duration) -> String {
    let (totals, seconds) = (runner.totals().clone(), elapsed.as_secs_f64());
    format!(
        "{}: {} outputs verified in {seconds:.0} s, at {:.3} TFLOP/s; the library had work {:.0}% of the time",
        runner.target.record.name,
        totals.verified,
        totals.operations / seconds / 1e12,
        100.0 * totals.busy.as_secs_f64() / seconds,
    )
}
