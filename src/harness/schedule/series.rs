//! A series is all the calls of one point on one entry point: each round of data, algorithm, guard side and repeat.
//! Together they give one result.

use crate::gemm::{Algorithms, Clause, Configuration, Effect, Level, Point, Selection, Side};
use crate::harness::protocol::{CallRequest, Purpose, Report};
use crate::harness::supervise::{CallEnding, CallOutcome, Script, Slot};
use crate::oracle::{Comparison, chain_digest};
use crate::record::features::algorithm_family;
use crate::record::{Breach, Culprit, Numerics, Observation, Skip, SkipKind};
use crate::vendor::{CallError, Route};
use smallvec::SmallVec;
use std::collections::HashSet;
use std::ops::Range;

pub struct Series {
    pub job: usize,
    pub route: Route,
    /// The job's own rounds in the script, and the one that goes before each call.
    rounds: Range<usize>,
    pub predecessor: Option<usize>,
    /// How many of the library's offers are to be tried. Its configurations follow them.
    offered: usize,
    configurations: Option<Box<Configurations>>,
    pub tried: usize,
    /// The provisional clauses of the failures already diagnosed.
    pub diagnosed: SmallVec<[Clause; 4]>,
    /// The last call whose output was compared, and its digest.
    previous: Option<((usize, Side, Selection), u64)>,
    seen: Observation,
}

/// Those of a point that asks for every algorithm.
#[derive(Default)]
struct Configurations {
    wanted: u32,
    listed: Vec<Configuration>,
    checked: HashSet<Configuration>,
}

impl Series {
    /// `configurations` is how many are to be listed, if any are.
    pub fn new(
        job: usize,
        route: Route,
        rounds: Range<usize>,
        predecessor: Option<usize>,
        configurations: Option<u32>,
    ) -> Self {
        let (diagnosed, seen) = Default::default();
        let configurations = configurations.map(|wanted| Box::new(Configurations { wanted, ..Default::default() }));
        Self { job, route, rounds, predecessor, offered: 1, configurations, tried: 0, diagnosed, previous: None, seen }
    }

    fn listed(&self) -> &[Configuration] {
        self.configurations.as_ref().map_or(&[], |configurations| &configurations.listed)
    }

    fn algorithms(&self) -> usize {
        self.offered + self.listed().len()
    }

    fn algorithm(&self, point: &Point, index: usize) -> Selection {
        match index.checked_sub(self.offered) {
            _ if index == 0 => point.algorithms.first(),
            Some(listed) => Selection::Forced(self.listed()[listed]),
            None => Selection::Offer(index),
        }
    }

    /// The algorithms to try next, if there is room for this many. Only a call tells how many there are.
    pub fn next_algorithms(&self, room: usize) -> Range<usize> {
        match self.tried {
            0 => 0..1,
            tried => tried..self.algorithms().min(tried + room).max(tried),
        }
    }

    /// Gives `add` each call of these algorithms in turn. `number` tells this series from the others of its script.
    pub fn calls(
        &self,
        point: &Point,
        number: usize,
        algorithms: Range<usize>,
        groups: &mut usize,
        mut add: impl FnMut(CallRequest),
    ) {
        for &side in point.guard.sides() {
            let rounds = self.rounds.clone().step_by(point.callers);
            for (first, index) in rounds.flat_map(|first| algorithms.clone().map(move |each| (first, each))) {
                let algorithm = self.algorithm(point, index);
                let call = CallRequest { algorithm, series: number, ..CallRequest::new(self.route, side) };
                self.predecessor.into_iter().for_each(|round| add(CallRequest { round, ..call }));
                *groups += 1;
                let concurrent_group = (point.callers > 1).then_some(*groups);
                for caller in (0..point.repeat).flat_map(|_| 0..point.callers) {
                    add(CallRequest { round: first + caller, concurrent_group, caller, ..call });
                }
            }
        }
        if let Some(configurations) = self.configurations.as_ref().filter(|_| algorithms.start == 0) {
            let (round, purpose) = (self.rounds.start, Purpose::List(configurations.wanted));
            add(CallRequest { round, purpose, series: number, ..CallRequest::new(self.route, point.guard.sides()[0]) });
        }
    }

    /// Keeps what the ending says beside the result.
    pub fn add_ending(&mut self, call: &CallRequest, ending: &CallEnding, algorithms: Algorithms, slot: &Slot) {
        if self.seen.output.is_none() && !ending.printed.is_empty() {
            self.seen.output = Some(ending.printed.clone());
        }
        self.seen.was_rechecked |= ending.inspection.is_some();
        if let Some(configurations) = &mut self.configurations {
            match &ending.outcome {
                CallOutcome::Returned(report) if report.listed > 0 => {
                    configurations.listed = Script::listed(call, report, slot);
                }
                // The point has failed, and each further death would cost a new worker.
                CallOutcome::Died(_) => configurations.listed.clear(),
                _ => {}
            }
        }
        // The earlier call's output is not checked, and a declined call has none.
        let is_declined =
            matches!(ending.outcome, CallOutcome::Returned(Report { error: Some(CallError::Declined(_)), .. }));
        if let Some(kernels) = ending.kernels.as_ref().filter(|_| self.predecessor != Some(call.round) && !is_declined)
        {
            self.seen.add_kernels(kernels);
        }
        let CallOutcome::Returned(report) = &ending.outcome else { return };
        self.seen.nanos += report.nanos;
        let Some(algorithm) = report.algorithm.as_ref().filter(|_| !self.is_listed(call)) else { return };
        if algorithms.has_all_offers() {
            self.offered = self.offered.max(algorithm.offered);
        }
        if !self.seen.algorithms.contains(&algorithm.name) {
            self.seen.algorithms.push(algorithm.name.clone());
        }
    }

    fn is_listed(&self, call: &CallRequest) -> bool {
        self.configurations.is_some() && call.algorithm.forced().is_some()
    }

    /// Adds to the call's `breaches` if it differs from the same call just before.
    pub fn add_comparison(
        &mut self,
        point: &Point,
        call: &CallRequest,
        comparison: &Comparison,
        breaches: &mut Vec<Breach>,
    ) {
        let (seen, key) = (&mut self.seen, (call.round, call.side, call.algorithm));
        let again = self.previous.replace((key, comparison.digest)).filter(|(earlier, _)| *earlier == key);
        if again.is_some_and(|(_, digest)| digest != comparison.digest)
            && point.problem.atomics != Some(true)
            && seen.breaches.is_empty()
            && breaches.is_empty()
        {
            let message = "the same call returned other bits when made again".into();
            breaches.push(Breach { clause: Clause::Repeatable, message });
        }
        if again.is_none() && call.algorithm == point.algorithms.first() && call.side == point.guard.sides()[0] {
            seen.digest = Some(chain_digest(seen.digest.unwrap_or(0), comparison.digest));
        }
        if let Some(accuracy) = comparison.accuracy.as_ref().filter(|_| seen.numerics.is_none()) {
            let numerics =
                Numerics::new(point.problem.signature.c, &accuracy.kept, accuracy.normwise(), accuracy.bias());
            seen.numerics = Some(numerics.into());
        }
        seen.add_comparison(comparison);
        if let (Some(configurations), Selection::Forced(configuration)) = (&mut self.configurations, call.algorithm) {
            configurations.checked.insert(configuration);
        }
    }

    /// For a call that broke a `must`. It counts if an earlier call with another algorithm did too.
    pub fn add_other_culprit(&mut self, call: &CallRequest, ending: &CallEnding, effect: impl Fn() -> Effect) {
        let has_failed = self.seen.breaches.first().is_some_and(|worst| worst.clause.level() == Level::Must);
        let Some(algorithm) = has_failed.then(|| algorithm_name(call, ending)).flatten() else { return };
        let mut known =
            self.seen.culprit_algorithm.iter().chain(self.seen.other_culprits.iter().map(|it| &it.algorithm));
        if known.all(|known| algorithm_family(known) != algorithm_family(&algorithm)) {
            self.seen.other_culprits.push(Culprit { algorithm, effect: effect() });
        }
    }

    /// The effect, and the group that shows it, are those of the first breach.
    pub fn add_findings(
        &mut self,
        call: &CallRequest,
        ending: &CallEnding,
        (breaches, mut harm): (Vec<Breach>, Option<(Effect, usize)>),
        skip: Option<Skip>,
    ) {
        // A tuner would pass over such a configuration too.
        let skip = skip.filter(|skip| skip.kind != SkipKind::Declined || !self.is_listed(call));
        // The kinds are in the order of their gravity.
        self.seen.skip = skip.into_iter().chain(self.seen.skip.take()).max_by_key(|skip| skip.kind);
        for mut breach in breaches {
            let (effect, group) = harm.take().unzip();
            if self.seen.breaches.first().is_none_or(|worst| worst.clause.level() < breach.clause.level()) {
                self.seen.culprit_kernels = ending.kernels.as_deref().unwrap_or_default().to_vec();
                self.seen.culprit = call.algorithm.forced();
                self.seen.culprit_algorithm = algorithm_name(call, ending);
                (self.seen.effect, self.seen.culprit_group) = (effect, group.unwrap_or(0));
                // All the calls of the first choice come before any other's.
                self.seen.first_choice_passed = self.is_listed(call) || matches!(call.algorithm, Selection::Offer(1..));
            }
            breach.message += &circumstances(call, ending);
            self.seen.add(breach);
        }
    }

    /// `None` if the work was halted, and the result is neither whole nor a failure.
    pub fn finish(&mut self) -> Option<Observation> {
        let fails = self.seen.breaches.iter().any(|breach| breach.clause.level() == Level::Must);
        // A warning must not hide that some of the point's calls could not be made.
        if !fails && self.seen.skip.as_ref().is_some_and(|skip| skip.kind == SkipKind::NoResources) {
            self.seen.breaches.clear();
        }
        if let Some(configurations) = &self.configurations {
            self.seen.configurations = configurations.checked.len() as u32;
            // rocBLAS lists none for a call that needs no kernel.
            if configurations.checked.is_empty() && !configurations.listed.is_empty() {
                let why = "the library ran none of the configurations that it had accepted";
                self.seen.skip.get_or_insert_with(|| SkipKind::Declined.because(why));
            }
        }
        (fails || self.tried >= self.algorithms()).then(|| std::mem::take(&mut self.seen))
    }
}

/// Where the library has named it, or it was forced.
fn algorithm_name(call: &CallRequest, ending: &CallEnding) -> Option<String> {
    let ran = if let CallOutcome::Returned(report) = &ending.outcome { report.algorithm.as_ref() } else { None };
    let configuration = call.algorithm.forced().or(ran.and_then(|algorithm| algorithm.configuration));
    configuration.map(|known| known.to_string()).or(ran.map(|algorithm| algorithm.name.clone()))
}

fn circumstances(call: &CallRequest, ending: &CallEnding) -> String {
    let algorithm = match (call.algorithm, algorithm_name(call, ending)) {
        _ if matches!(call.purpose, Purpose::List(_)) => Some("while its configurations were listed".into()),
        (_, Some(name)) => Some(format!("with {name}")),
        (Selection::Offer(index @ 1..), None) => Some(format!("with the library's offer {index}")),
        _ => None,
    };
    let side = (call.side == Side::Start).then(|| "with operands at the start of their memory".to_string());
    algorithm.into_iter().chain(side).map(|note| format!(" ({note})")).collect()
}
