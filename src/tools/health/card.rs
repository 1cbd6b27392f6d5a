//! Runs loads on one target until its time is up. Another thread can read its state at any moment, since the
//! thread that makes the calls may never come back.

use super::clock::Clock;
use super::ramp::{SizeRamp, TurnTimes};
use super::verdict::{Issue, Place};
use crate::gemm::{Clause, Problem, Signature};
use crate::harness::{CallTimer, Halt, Repeater, lock};
use crate::record::{Breach, Outcome};
use crate::tools::soak::{Inputs, Load, LoadRunner};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// At the cutoff, a call that has taken this long has hung. A load's first may also have to load its kernels.
const HUNG_AFTER: Duration = Duration::from_millis(1500);
const FIRST_HUNG_AFTER: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
struct TimeBudget {
    end: Instant,
    /// The most that a load's shortest turn may cost.
    affordable: Duration,
    turn: Duration,
}

pub struct Card<'a> {
    pub runner: &'a LoadRunner<'a>,
    state: Mutex<CardState<'a>>,
}

#[derive(Clone, Default)]
pub struct CardState<'a> {
    /// The load whose turn it is, and how long one of its calls may take.
    under_way: Option<(&'a Load, Duration)>,
    call_timer: CallTimer,
    /// The types that had an output verified, and the largest such product.
    pub types: Vec<Signature>,
    pub largest: Option<&'a Problem>,
    /// Once the loads have ended: why they give no verdict, if they do not.
    ending: Option<Result<(), String>>,
}

impl<'a> Card<'a> {
    pub fn new(runner: &'a LoadRunner<'a>) -> Self {
        Self { runner, state: Mutex::default() }
    }

    pub fn state(&self) -> CardState<'a> {
        lock(&self.state).clone()
    }

    pub fn has_ended(&self) -> bool {
        lock(&self.state).ending.is_some()
    }

    pub fn run(&self, clock: &Clock) {
        let supervisor = Mutex::new(self.runner.supervisor());
        lock(&self.state).call_timer = lock(&supervisor).call_timer.clone();
        let mut repeater = Repeater::new(&self.runner.target.capabilities, &supervisor);
        let ending = match self.take_turns(&mut repeater, clock) {
            Ok(is_large_enough) => self.why_no_verdict(is_large_enough).map_or(Ok(()), |why| Err(why.into())),
            Err(Halt::Broken(why)) => Err(why),
            Err(Halt::Stopped) => return,
        };
        // Before the worker is killed, which takes a driver some time.
        lock(&self.state).ending = Some(ending);
    }

    /// Why the loads that ran do not show that the card is healthy, if they do not.
    fn why_no_verdict(&self, is_large_enough: bool) -> Option<&'static str> {
        let totals = self.runner.totals();
        match () {
            () if self.runner.loads.is_empty() => {
                Some("the library supports none of the test products, or memory is short")
            }
            () if totals.verified == totals.wrong => Some("every call was declined, or failed in a known way"),
            () if !is_large_enough => Some("too little time or memory to load the whole card"),
            () => None,
        }
    }

    /// Returns whether the loads got large enough.
    fn take_turns(&self, repeater: &mut Repeater, clock: &Clock) -> Result<bool, Halt> {
        let mut ramps = SizeRamp::all(&self.runner.loads);
        let budget = TimeBudget {
            end: clock.loads_end,
            affordable: clock.share(8, 3.0),
            turn: clock.share(4 * ramps.len().max(1), 2.0),
        };
        let mut visit = |ramp: &mut SizeRamp<'a>| self.visit(repeater, ramp, budget);
        // What a verdict needs comes first: every type, however late it is, and then a load as large as the card can take.
        for ramp in &mut ramps {
            visit(ramp)?;
        }
        let mut is_large_enough = self.runner.target.record.device.is_none();
        for ramp in &mut ramps {
            while !is_large_enough && visit(ramp)? {
                is_large_enough = ramp.is_large_enough;
            }
        }
        while ramps.iter_mut().try_fold(false, |has_worked, ramp| Ok(visit(ramp)? || has_worked))? {}
        Ok(is_large_enough || ramps.iter().any(|ramp| ramp.is_large_enough))
    }

    /// Gives a type its next turn. Returns whether it had a load left, and there was time for it.
    fn visit(&self, repeater: &mut Repeater, ramp: &mut SizeRamp<'a>, budget: TimeBudget) -> Result<bool, Halt> {
        let left = budget.end.saturating_duration_since(Instant::now());
        if !self.has_failed(ramp.load()) {
            ramp.step_up(budget.affordable.min(left));
        }
        let (load, TurnTimes { turns, cost }) = (ramp.load(), ramp.times);
        if load.results().is_none() || cost.is_some_and(|cost| cost >= left) {
            return Ok(false);
        }
        let compiling =
            Duration::from_secs(self.runner.target.capabilities.profile.compile_seconds.unwrap_or(0).into());
        let hang_timeout = cost.map_or(FIRST_HUNG_AFTER + compiling, |cost| HUNG_AFTER.max(2 * cost));
        lock(&self.state).under_way = Some((load, hang_timeout));

        // A load's first two turns only measure it.
        let until =
            Instant::now() + cost.filter(|_| turns > 1).map_or(Duration::ZERO, |cost| budget.turn.min(left - cost));
        let (route, verified) = (load.route.expect("the others were left out"), self.runner.totals().verified);
        let cost = self.runner.turn(repeater, load, route, turns, until, Inputs::Own)?;
        if self.runner.totals().verified > verified {
            ramp.add_turn(cost, budget.affordable);
            self.add_verified(&load.point.problem);
        } else if !self.has_failed(load) {
            ramp.step_down();
        }
        Ok(true)
    }

    fn has_failed(&self, load: &Load) -> bool {
        self.runner.totals().failures.iter().any(|failure| failure.id == load.id)
    }

    fn add_verified(&self, problem: &'a Problem) {
        let mut state = lock(&self.state);
        if !state.types.contains(&problem.signature) {
            state.types.push(problem.signature);
        }
        state.largest = state.largest.filter(|largest| largest.volume() >= problem.volume()).or(Some(problem));
    }

    /// At the cutoff, records the call in progress as a hang if it has taken too long.
    pub fn record_any_hang(&self) {
        let CardState { under_way, call_timer, .. } = self.state();
        let waited = call_timer.get();
        if let Some((load, _)) = under_way.filter(|(_, hang_timeout)| waited >= *hang_timeout) {
            let message = format!("the library hung: a call had not returned after {:.1} s", waited.as_secs_f64());
            self.runner.add_breach(load, Breach { clause: Clause::Completes, message });
        }
    }

    /// `None` if the card is healthy. With `is_interrupted`, it is also `None` for a card that has not finished.
    pub fn issue(&self, is_interrupted: bool) -> Option<Issue> {
        let (CardState { ending, under_way, .. }, totals) = (self.state(), self.runner.totals().clone());
        let place = Place::of(&self.runner.target.record);
        if !totals.failures.is_empty() {
            return Some(Issue::of_failures(place, &totals));
        }
        let why = match (totals.shortage, ending) {
            (Some(shortage), _) => shortage,
            (_, None) if is_interrupted => return None,
            (_, None) => match under_way {
                Some((load, _)) => {
                    format!("too little time: {} was still being checked", load.point.problem.signature.a)
                }
                None => "too little time to make a call".into(),
            },
            (_, Some(ending)) => ending.err()?,
        };
        Some(Issue { place, outcome: Outcome::Environment, message: why })
    }
}
