//! One target and its loads: gives a load a turn of calls, judges them, and records it. `soak` and `health` each
//! decide whose turn it is.

use super::load::{FEWEST_CALLS, Load};
use super::results::{CONTROL_CALLS, Inputs, LoadResults};
use crate::gemm::ElementType;
use crate::harness::{Halt, Recorder, Repeater, RunOptions, Supervisor, Target, lock};
use crate::oracle::Round;
use crate::record::{Breach, Line, PointRecord, Policy, Skip, SkipKind, Verdict};
use crate::vendor::Route;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// A target's counts over all its loads. They are updated after each burst, and never locked for long.
#[derive(Clone, Default)]
pub struct Totals {
    pub verified: u64,
    /// Those of them that broke a `must`, whether or not that was expected.
    pub wrong: u64,
    pub operations: f64,
    /// The time for which the worker had calls to make.
    pub busy: Duration,
    /// It ended the soak, for `--fail-fast`.
    pub failed_fast: bool,
    pub failures: Vec<FailedLoad>,
    /// Why a call could not be made, the first time that it lacked a resource.
    pub shortage: Option<String>,
}

/// A load whose verdict is `fail`.
#[derive(Clone)]
pub struct FailedLoad {
    pub id: String,
    pub input: ElementType,
    /// The most severe one.
    pub breach: Breach,
    /// How many of its outputs were wrong.
    pub wrong: u64,
}

pub struct LoadRunner<'a> {
    pub target: &'a Target,
    pub loads: Vec<Load>,
    pub recorder: &'a Recorder<'a>,
    options: &'a RunOptions,
    /// Bursts grow until one takes this long with its checking.
    burst: Duration,
    say: &'a (dyn Fn(String) + Sync),
    totals: Mutex<Totals>,
}

impl<'a> LoadRunner<'a> {
    pub fn new(
        target: &'a Target,
        loads: Vec<Load>,
        options: &'a RunOptions,
        burst: Duration,
        recorder: &'a Recorder,
        say: &'a (dyn Fn(String) + Sync),
    ) -> Self {
        Self { target, loads, recorder, options, burst, say, totals: Mutex::default() }
    }

    pub fn totals(&self) -> MutexGuard<'_, Totals> {
        lock(&self.totals)
    }

    pub fn supervisor(&self) -> Supervisor {
        self.target.supervisor(self.options.timeout, self.recorder.stop)
    }

    /// Makes at least one burst. Returns how long the shortest possible turn took: the data, and that burst.
    pub fn turn(
        &self,
        repeater: &mut Repeater,
        load: &Load,
        route: Route,
        round: usize,
        until: Instant,
        inputs: Inputs,
    ) -> Result<Duration, Halt> {
        let (point, mut calls_left) = match inputs {
            Inputs::Own => (load.point.clone(), usize::MAX),
            Inputs::Control => (load.control(), CONTROL_CALLS),
        };
        let (problem, stop, turn_began) = (&point.problem, self.recorder.stop, Instant::now());
        let data = Round::new(&point, self.options.seed, round);
        repeater.stage(&point, route, data, load.max_calls.min(calls_left), self.target.record.device.is_some())?;
        let (mut golden, mut calls, mut shortest) = (None, FEWEST_CALLS, None);
        loop {
            let began = Instant::now();
            let (busy, performed) = repeater.repeat(calls.min(calls_left));
            calls_left = calls_left.saturating_sub(calls);
            let is_over = || stop.is_set() || Instant::now() >= until || calls_left == 0;
            let mut held = load.results();
            let Some(results) = held.as_mut() else { return performed.map(|()| turn_began.elapsed()) };
            let (before, was_clean, was_repeatable) =
                ((results.verified, results.wrong), results.incidents.is_empty(), results.unrepeatable == 0);
            results.check(repeater, problem, inputs, &mut golden, is_over);
            let shortest = *shortest.get_or_insert_with(|| turn_began.elapsed());
            results.seen.nanos += busy.as_nanos() as u64;
            if round == 0 && inputs == Inputs::Own {
                results.seen.digest = golden.as_ref().map(|golden| golden.digest);
            }
            let fails = self.note_failure(load, results);
            self.count(results, before, problem.volume(), busy);
            if let Some(incident) = results.incidents.first().filter(|_| was_clean) {
                (self.say)(format!("{}: {}: {incident}", self.target.record.name, load.id));
            }

            // A failure is recorded at the end of its turn, so that a kill loses little, and the other loads go on.
            if results.is_finished() || (fails && (is_over() || self.options.fail_fast)) {
                held.take().into_iter().for_each(|results| self.record(load, &results));
            }
            if fails && self.options.fail_fast {
                self.totals().failed_fast = true;
                stop.set();
            }
            // The first difference ends the turn, so that the control follows at once.
            let is_over =
                is_over() || (was_repeatable && held.as_ref().is_some_and(|results| results.unrepeatable > 0));
            if held.is_none() || performed.is_err() || is_over {
                return performed.map(|()| shortest);
            }
            calls = match began.elapsed() {
                short if short < self.burst / 2 => calls * 4,
                long if long > self.burst * 4 => calls / 2,
                _ => calls,
            }
            .clamp(FEWEST_CALLS, load.max_calls);
        }
    }

    /// Adds a breach that the caller observed itself, such as a hang.
    pub fn add_breach(&self, load: &Load, breach: Breach) {
        if let Some(results) = load.results().as_mut() {
            results.seen.add(breach);
            self.note_failure(load, results);
        }
    }

    /// Records a load, unless that has been done. One with no result is recorded only as the given skip.
    pub fn close(&self, load: &Load, untried: Option<Skip>) {
        let results =
            load.results().take().and_then(|results| match results.verified > 0 || !results.seen.breaches.is_empty() {
                true => Some(results),
                false => untried.map(LoadResults::skipped),
            });
        results.into_iter().for_each(|results| self.record(load, &results));
    }

    fn count(&self, results: &LoadResults, (verified, wrong): (u64, u64), volume: f64, busy: Duration) {
        let mut totals = self.totals();
        totals.verified += results.verified - verified;
        totals.wrong += results.wrong - wrong;
        totals.operations += 2.0 * volume * (results.verified - verified) as f64;
        totals.busy += busy;
        if let Some(skip) = results.seen.skip.as_ref().filter(|skip| skip.kind == SkipKind::NoResources) {
            totals.shortage.get_or_insert_with(|| skip.reason.clone());
        }
    }

    /// Returns whether the load fails so far.
    fn note_failure(&self, load: &Load, results: &LoadResults) -> bool {
        let breach = results.seen.breaches.first().filter(|_| self.judged(load, results).verdict.is_finding());
        let (id, input, failures) = (&load.id, load.point.problem.signature.a, &mut self.totals().failures);
        failures.retain(|failure| failure.id != *id);
        failures.extend(breach.map(|breach| FailedLoad {
            id: id.clone(),
            input,
            breach: breach.clone(),
            wrong: results.wrong,
        }));
        breach.is_some()
    }

    /// Every verdict on a load is made here.
    fn judged(&self, load: &Load, results: &LoadResults) -> PointRecord {
        let strict = self.options.strict || results.has_rare_flips();
        let policy = Policy::new(strict, &self.options.expectations, &self.target.record);
        let (target, seen) = (self.target.record.name.as_str().into(), results.observation());
        let mut record = policy.record(load.id.clone(), target, load.case.clone(), &load.point, seen);
        // A known fault that does not show is no fault of the hardware's.
        if record.verdict == Verdict::Fixed {
            (record.verdict, record.expectation) = (record.clause.map_or(Verdict::Pass, |_| Verdict::Warn), None);
        }
        PointRecord { verified: (results.verified > 0).then_some(results.verified), ..record }
    }

    fn record(&self, load: &Load, results: &LoadResults) {
        self.recorder.add(vec![Line::Point(Box::new(self.judged(load, results)))]);
    }
}
