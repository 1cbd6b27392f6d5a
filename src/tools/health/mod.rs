//! Checks every card of a node by a deadline, with a soak's verified loads.
//!
//! Each `card` runs every type at growing sizes (`ramp`), for as long as the `clock` allows. The `verdict` is one line.

mod card;
mod clock;
mod ramp;
mod verdict;

pub use clock::Clock;
pub use verdict::{Issue, NodeVerdict, Place};

use super::soak::{self, LoadRunner};
use crate::harness::{Absence, Loading, Recorder, RunOptions, Target, lock};
use crate::record::{Outcome, Shortfall, SkipKind, Summary};
use crate::suite::Suite;
use crate::text::counted;
use card::Card;
use std::time::{Duration, Instant};

pub const SUITE: &str = "health";
pub const UNWRITTEN: &str = "the record could not be written";
const POLL: Duration = Duration::from_millis(10);
/// A library that has been loading for this long at the cutoff has hung.
const LOADING_HUNG_AFTER: Duration = Duration::from_secs(5);

pub struct Settings<'a> {
    pub clock: Clock,
    pub run: RunOptions,
    pub loading: &'a Loading,
    pub say: &'a (dyn Fn(String) + Sync),
}

/// Calls `decided` by the cutoff, and then `recorded`. It returns once the workers have exited, which a hung one never does.
pub fn run(
    suite: &Suite,
    (mut targets, absences): (Vec<Target>, Vec<Absence>),
    settings: &Settings,
    recorder: &Recorder,
    decided: impl FnOnce(NodeVerdict),
    recorded: impl FnOnce(Summary),
) {
    let (Settings { clock, run, say, .. }, stop) = (settings, recorder.stop);
    let mut issues = Vec::new();
    if stop.is_set() {
        // A stop makes a library that was still loading look absent.
        targets.clear();
        issues = cut_short(settings.loading, clock);
    } else {
        let of_absence = |Absence { vendor, reason, .. }| Issue {
            place: Place::Named(vendor),
            outcome: Outcome::Environment,
            message: reason,
        };
        issues.extend(absences.into_iter().filter(|absence| absence.required).map(of_absence));
    }
    let memory = soak::memory_for_each(targets.len());
    let loads: Vec<_> = targets.iter().map(|target| ramp::loads(suite, target, memory)).collect();
    targets.iter_mut().zip(&loads).for_each(|(target, loads)| target.record.planned = loads.len() as u64);
    let header = run.header(std::slice::from_ref(suite));
    let node = header.host.name.clone();
    soak::begin_record(recorder, header, &targets);

    let runner = |(target, loads)| LoadRunner::new(target, loads, run, clock.share(50, 0.3), recorder, *say);
    let runners: Vec<_> = targets.iter().zip(loads).map(runner).collect();
    let (cards, began) = (runners.iter().map(Card::new).collect::<Vec<_>>(), Instant::now());
    std::thread::scope(|scope| {
        cards.iter().for_each(|card| drop(scope.spawn(|| card.run(clock))));
        while !cards.iter().all(Card::has_ended) && !stop.is_set() && Instant::now() < clock.cutoff {
            std::thread::sleep(POLL);
        }
        let is_unfinished = !cards.iter().all(Card::has_ended);
        let is_interrupted = is_unfinished && Instant::now() < clock.cutoff;
        if is_interrupted {
            issues.push(unwritable(recorder).unwrap_or_else(|| interruption(clock)));
        } else if is_unfinished {
            cards.iter().for_each(Card::record_any_hang);
        }
        issues.extend(cards.iter().filter_map(|card| card.issue(is_interrupted)));
        if is_unfinished {
            stop.set();
        }
        decided(NodeVerdict::of(&node, &issues).unwrap_or_else(|| NodeVerdict::healthy(&node, &evidence(&cards))));

        for runner in &runners {
            say(soak::progress(runner, began.elapsed()));
            let untried = SkipKind::TooLarge.because("it was not needed, or there was no time for it");
            runner.loads.iter().for_each(|load| runner.close(load, Some(untried.clone())));
        }
        issues.iter().for_each(|issue| add_problem(recorder, issue));
        recorded(recorder.finish(clock.began.elapsed().as_secs_f64(), None));
    });
}

/// The issues of a check that was stopped before it had loaded any library. There is at least one.
pub fn cut_short(loading: &Loading, clock: &Clock) -> Vec<Issue> {
    if Instant::now() < clock.cutoff {
        return vec![interruption(clock)];
    }
    let without_verdict = |place, message| Issue { place, outcome: Outcome::Environment, message };
    let attempts = loading.unfinished().into_iter().map(|attempt| {
        let (vendor, waited) = (attempt.vendor, clock.cutoff.saturating_duration_since(attempt.began));
        let message = match waited.as_secs_f64() {
            seconds if waited >= LOADING_HUNG_AFTER => {
                format!("hung for {seconds:.1} s while {vendor} was being found and loaded")
            }
            seconds => format!("too little time: {vendor} was still loading after {seconds:.1} s"),
        };
        without_verdict(attempt.device.map_or(Place::Node, Place::Device), message)
    });
    let issues: Vec<_> = attempts.collect();
    if issues.is_empty() {
        vec![without_verdict(Place::Node, "too little time to verify anything".into())]
    } else {
        issues
    }
}

fn interruption(clock: &Clock) -> Issue {
    let message = format!("interrupted after {:.1} s", clock.began.elapsed().as_secs_f64());
    Issue { place: Place::Node, outcome: Outcome::Incomplete, message }
}

/// A recorder that cannot write stops the check, as a signal does.
fn unwritable(recorder: &Recorder) -> Option<Issue> {
    let has_failed = !lock(&recorder.progress.state).summary.problems.is_empty();
    has_failed.then(|| Issue { place: Place::Node, outcome: Outcome::Incomplete, message: UNWRITTEN.into() })
}

fn add_problem(recorder: &Recorder, Issue { place, outcome, message }: &Issue) {
    let kind = match outcome {
        Outcome::Environment => Shortfall::Environment,
        Outcome::Incomplete => Shortfall::Incomplete,
        // A finding has its points.
        Outcome::Findings | Outcome::Conforms => return,
    };
    recorder.add_problem(kind, place.name().map_or(message.clone(), |name| format!("{name}: {message}")));
}

/// What a healthy node's line says was verified. It gives the fewest types and the smallest top size of any card.
fn evidence(cards: &[Card]) -> String {
    let targets = || cards.iter().map(|card| &card.runner.target.record);
    let mut vendors: Vec<_> = targets().map(|target| target.vendor.as_str()).collect();
    vendors.dedup();
    let mut devices: Vec<_> =
        targets().filter_map(|target| target.device.as_ref()).map(|device| (device.ordinal, &device.model)).collect();
    devices.sort();
    devices.dedup();
    let hardware = match devices[..] {
        [] => "the CPU".into(),
        [(ordinal, _)] => format!("device {ordinal}"),
        _ => counted(devices.len() as u64, "device"),
    };
    let states: Vec<_> = cards.iter().map(Card::state).collect();
    let types = states.iter().map(|state| state.types.len()).min().unwrap_or(0);
    let largest = states.iter().filter_map(|state| state.largest).min_by_key(|problem| problem.volume() as u64);
    let shape =
        largest.map(|problem| problem.groups[0]).map(|group| format!(", up to {}x{}x{}", group.m, group.n, group.k));
    let products = verdict::products(cards.iter().map(|card| card.runner.totals().verified).sum());
    format!(
        "{} on {hardware}, {products} in {}{}",
        vendors.join(", "),
        counted(types as u64, "type"),
        shape.unwrap_or_default()
    )
}
