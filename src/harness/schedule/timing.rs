//! Times the points that have passed.

use super::lane::Lane;
use crate::gemm::{Clause, Level, Point, Side};
use crate::harness::assess::Assessor;
use crate::harness::lock::lock;
use crate::harness::plan::Job;
use crate::harness::protocol::{CallRequest, Purpose};
use crate::harness::stop::Halt;
use crate::harness::supervise::{CallEnding, CallOutcome, Script};
use crate::oracle::{Poison, Round};
use crate::os::Interference;
use crate::record::{Breach, HostLoad, Observation, SkipKind, Timing};
use crate::vendor::Route;
use std::time::{Duration, Instant};

/// A short call is repeated within a sample until that takes this long, far above any clock's step.
const SAMPLE_NANOS: u64 = 1_000_000;
const MAX_CALLS_IN_A_SAMPLE: u64 = 10_000;
/// A device's call that takes longer than this is not held up by the host that queues it.
const DEVICE_BOUND_NANOS: u64 = 100_000;
/// The two ends of a longer sample do not tell how the host was in between.
const STEADY_NANOS: u64 = 3_000_000;
/// A sample is calm if its disturbance is within this factor of the run's least.
const CALM: f64 = 1.2;
/// How long a point is sampled again while most of its samples are not calm.
const PATIENCE: Duration = Duration::from_millis(300);

/// How many warm-up calls and timed samples each point gets.
#[derive(Clone, Copy, Debug)]
pub struct BenchOptions {
    pub warm_up: u32,
    pub repeats: u32,
}

impl Lane<'_> {
    /// Adds a timing to each observation, of those that `observe` gave, that breaks no `must`.
    pub(super) fn time(
        &mut self,
        jobs: &[Job],
        seen: &mut [Option<Observation>],
        bench: BenchOptions,
    ) -> Result<(), Halt> {
        let each = jobs.iter().flat_map(|job| job.routes.iter().map(move |route| (&job.point, *route)));
        let mut halted = Ok(());
        for ((point, route), place) in each.zip(seen) {
            let is_right = |seen: &&mut Observation| {
                seen.skip.is_none() && seen.breaches.iter().all(|breach| breach.clause.level() == Level::Should)
            };
            let Some(seen) = place.as_mut().filter(is_right).filter(|_| point.conditions.invalid.is_none()) else {
                continue;
            };
            match halted.clone().and_then(|()| self.measure(point, route, bench)) {
                Ok(Ok(timing)) => seen.timing = timing,
                Ok(Err(breach)) => seen.add(breach),
                // Left out of the run, so that a resumed one comes back to it.
                Err(halt) => (halted, *place) = (Err(halt), None),
            }
        }
        halted
    }

    fn measure(
        &mut self,
        point: &Point,
        route: Route,
        bench: BenchOptions,
    ) -> Result<Result<Option<Timing>, Breach>, Halt> {
        let point = &*self.capabilities.adapted(point, route);
        let mut conditions = point.conditions;
        // Programs align their matrices, and a guard would make the time depend on the size's remainder.
        conditions.offsets.0.iter_mut().for_each(|offset| *offset = offset.or(Some(0)));
        let round = (Round::new(point, self.seed, 0), Poison::NONE, conditions);
        let call = CallRequest {
            purpose: Purpose::Time(1),
            algorithm: point.algorithms.first(),
            ..CallRequest::new(route, Side::End)
        };
        // Each sample has a report, and these make room for them all.
        let calls = std::iter::repeat_n(call, bench.warm_up.max(bench.repeats) as usize + 1);
        let mut script = Script::write_round(self.capabilities, round, calls, &mut self.slot)?;
        let warm_up = match self.sample(&mut script, call, 1, bench.warm_up)? {
            Ok(samples) => samples,
            Err(breach) => return Ok(breach.map_or(Ok(None), Err)),
        };
        let fastest = warm_up.iter().map(|sample| sample.nanos).min().unwrap_or(0);
        let calls = SAMPLE_NANOS.div_ceil(fastest.max(1)).min(MAX_CALLS_IN_A_SAMPLE) as u32;
        let (mut samples, began) = (Vec::new(), Instant::now());
        let depends_on_host = loop {
            match self.sample(&mut script, call, calls, bench.repeats)? {
                Ok(more) => samples.extend(more),
                Err(breach) => return Ok(breach.map_or(Ok(None), Err)),
            }
            let is_short = samples.iter().any(|sample| sample.nanos < DEVICE_BOUND_NANOS * u64::from(calls));
            if lock(self.supervisor).is_on_device() && !is_short {
                break false;
            }
            // Choosing by the disturbance, and not by the time, leaves the library's own spread as it is.
            samples.sort_by(|left, right| left.disturbance().total_cmp(&right.disturbance()));
            samples.truncate(bench.repeats as usize);
            self.fastest_yardstick = self.fastest_yardstick.min(samples[0].host.yardstick as f64);
            if samples[samples.len() / 2].disturbance() <= CALM * self.fastest_yardstick || began.elapsed() > PATIENCE {
                break true;
            }
        };
        let micros = |nanos: u64| nanos as f64 / 1e3 / f64::from(calls);
        let host = samples.iter().min_by_key(|sample| sample.nanos).filter(|_| depends_on_host).map(|fastest| {
            let mut yardsticks: Vec<_> = samples.iter().map(|sample| sample.host.yardstick).collect();
            yardsticks.sort_unstable();
            let usual = if fastest.nanos > STEADY_NANOS { yardsticks[yardsticks.len() / 2] } else { 0 };
            HostLoad {
                without_waits: micros(fastest.without_waits()),
                yardstick: [yardsticks[0], usual.max(fastest.host.yardstick)].map(|nanos| nanos.max(1) as f64 / 1e3),
            }
        });
        let times = samples.iter().map(|sample| micros(sample.nanos)).collect();
        Ok(Ok(Timing::of(times, 2.0 * point.problem.volume()).map(|timing| Timing { host, ..timing })))
    }

    /// One request to the worker. The error is what a call broke, or `None` if it was declined.
    fn sample(
        &mut self,
        script: &mut Script,
        call: CallRequest,
        calls: u32,
        count: u32,
    ) -> Result<Result<Vec<TimedSample>, Option<Breach>>, Halt> {
        let tensors = self.capabilities.tensors(call.route, &script.staged[0].problem);
        script.clear_calls();
        (0..=count).for_each(|_| script.push(CallRequest { purpose: Purpose::Time(calls), ..call }, tensors));
        let endings = lock(self.supervisor).perform(script, &mut self.slot)?;
        let mut assessor = Assessor::new(self.capabilities, script, &self.slot);
        let mut skips =
            script.calls.iter().zip(&endings).filter_map(|(call, ending)| assessor.assess(call, ending).skip);
        if let Some(skip) = skips.find(|skip| skip.kind == SkipKind::NoResources) {
            return Err(Halt::Broken(format!("a point could not be timed: {}", skip.reason)));
        }
        let sample = |(call, ending): (&CallRequest, &CallEnding)| {
            let assessment = assessor.assess(call, ending);
            let leak = assessment.others.into_iter().find(|breach| breach.clause == Clause::Stateless);
            match (assessment.failure.or(leak), &ending.outcome) {
                (Some(Breach { clause, message }), _) => Err(Some(Breach {
                    clause: if clause == Clause::Completes { Clause::Stateless } else { clause },
                    message: format!("{message}, when the call was repeated to time it"),
                })),
                (None, CallOutcome::Returned(report)) if assessment.skip.is_none() => {
                    Ok(TimedSample { nanos: report.nanos, host: report.interference.unwrap_or_default() })
                }
                (None, _) => Err(None),
            }
        };
        let samples: Result<Vec<_>, _> = script.calls.iter().zip(&endings).map(sample).collect();
        // The first follows the copying of the operands, and is not counted.
        Ok(samples.map(|mut samples| samples.split_off(1)))
    }
}

struct TimedSample {
    nanos: u64,
    host: Interference,
}

impl TimedSample {
    fn without_waits(&self) -> u64 {
        self.nanos.saturating_sub(self.host.waited)
    }

    /// How disturbed the host was: the time of a fixed piece of CPU work, scaled up by the share of the sample that was
    /// spent waiting for a core.
    fn disturbance(&self) -> f64 {
        self.host.yardstick as f64 * self.nanos as f64 / self.without_waits().max(1) as f64
    }
}
