//! A lane is a thread that generates the data for a batch of points, has the worker make the calls, and checks the
//! outputs. Several lanes share one worker, so that these three steps overlap.

use super::review::Review;
use super::series::Series;
use super::turnstile::Ticket;
use crate::gemm::{Predecessor, RoleSet};
use crate::harness::lock::lock;
use crate::harness::plan::Job;
use crate::harness::stop::Halt;
use crate::harness::supervise::{Script, Site, Slot, Supervisor};
use crate::oracle::{Poison, Round};
use crate::record::Observation;
use crate::vendor::{Capabilities, Route};
use std::sync::Mutex;
use std::time::Instant;

pub struct Lane<'a> {
    pub(super) capabilities: &'a Capabilities,
    pub(super) supervisor: &'a Mutex<Supervisor>,
    pub(super) seed: u64,
    pub(super) slot: Slot,
    /// For repeating a failed call.
    scratch: Slot,
    /// The least time of `bench`'s yardstick so far.
    pub(super) fastest_yardstick: f64,
    /// No point is begun after this. One that is under way gets its result, or a hang would go unseen.
    pub(super) deadline: Option<Instant>,
}

/// A batch of jobs that a lane is working through.
pub(super) struct BatchProgress<'a> {
    jobs: &'a [Job],
    script: Script,
    series: Vec<Series>,
    /// How many of the series have been handed out.
    pub done: usize,
    /// How many algorithms of every series fit in the slot. It is 0 until the inputs are written.
    room: usize,
    /// The worker may make no call after these.
    is_last: bool,
}

impl BatchProgress<'_> {
    pub fn is_finished(&self) -> bool {
        self.done == self.series.len()
    }
}

impl<'a> Lane<'a> {
    pub fn new(capabilities: &'a Capabilities, supervisor: &'a Mutex<Supervisor>, seed: u64) -> Self {
        Self {
            capabilities,
            supervisor,
            seed,
            slot: Slot::new(),
            scratch: Slot::new(),
            fastest_yardstick: f64::INFINITY,
            deadline: None,
        }
    }

    /// An observation for each route of each job, in order.
    pub fn observe(&mut self, jobs: &[Job]) -> Result<Vec<Observation>, Halt> {
        // A job on its own is being reproduced, so it gets every check that it had in its run.
        let (mut work, mut observations) = (self.begin(jobs, jobs.len() == 1), Vec::new());
        while !work.is_finished() {
            let (more, halt) = self.advance(&mut work, &mut None);
            halt.map_or(Ok(()), Err)?;
            observations.extend(more.into_iter().flatten());
        }
        Ok(observations)
    }

    /// The jobs must leave the same state in a worker.
    pub(super) fn begin<'b>(&self, jobs: &'b [Job], is_last: bool) -> BatchProgress<'b> {
        let mut script = Script::with_room_for(jobs.len());
        let series = self.stage(jobs, &mut script);
        BatchProgress { jobs, script, series, done: 0, room: 0, is_last }
    }

    /// The next observations: all that are left, unless the calls are slow or one hangs. It waits for
    /// the turn, and passes it on once every series has had its first calls. After a halt, a result
    /// that is neither whole nor a failure is `None`.
    pub(super) fn advance(
        &mut self,
        work: &mut BatchProgress,
        turn: &mut Option<Ticket>,
    ) -> (Vec<Option<Observation>>, Option<Halt>) {
        let made = self.make_calls(work, turn);
        let end = *made.as_ref().unwrap_or(&work.series.len());
        let observations = work.series[work.done..end].iter_mut().map(Series::finish).collect();
        work.done = end;
        (observations, made.err())
    }

    /// Gives the number of series that are then complete.
    fn make_calls(&mut self, work: &mut BatchProgress, turn: &mut Option<Ticket>) -> Result<usize, Halt> {
        let BatchProgress { jobs, script, series: all, done, room, is_last } = work;
        let mut end = all.len();
        // The algorithms after the first follow in waves, each of as many as the slot has room for.
        loop {
            script.clear_calls();
            let mut groups = 0;
            for (number, series) in all.iter().enumerate().take(end).skip(*done) {
                series.calls(&jobs[series.job].point, number, series.next_algorithms(*room), &mut groups, |call| {
                    script.push(call, self.capabilities.tensors(call.route, &script.staged[call.round].problem));
                });
            }
            let Some(last) = script.calls.last_mut() else { return Ok(end) };
            last.checks_late_writes = *is_last;
            if *room == 0 {
                script.write(&mut self.slot)?;
                *room = script.times_that_fit(&self.slot);
            }
            turn.iter().for_each(Ticket::wait);
            if all[*done].tried == 0 && self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return Err(Halt::Stopped);
            }
            let mut endings = Vec::new();
            let performed = lock(self.supervisor).perform_some(script, &mut self.slot, &mut endings);
            end = script.calls.get(endings.len()).map_or(end, |unmade| unmade.series);
            if end == all.len() {
                *turn = None;
            }
            all[*done..end].iter_mut().for_each(|series| series.tried = series.next_algorithms(*room).end);
            let (capabilities, supervisor, slot, scratch) =
                (self.capabilities, self.supervisor, &self.slot, &mut self.scratch);
            performed.and(Review { capabilities, supervisor, jobs, script, slot, scratch }.add_all(&endings, all))?;
        }
    }

    fn stage(&self, jobs: &[Job], script: &mut Script) -> Vec<Series> {
        let mut all = Vec::with_capacity(jobs.len());
        // Entry points share their tensors, unless they want them stored in different ways.
        let are_alike = |job: &Job, routes: [&Route; 2]| {
            let [one, other] = routes.map(|route| self.capabilities.storage(*route, &job.point.problem));
            one == other
        };
        let sharers = jobs.iter().enumerate().flat_map(|(index, job)| {
            job.routes.chunk_by(move |one, other| are_alike(job, [one, other])).map(move |routes| (index, job, routes))
        });
        for (index, job, routes) in sharers {
            let site = if job.may_be_checked_on_device(self.capabilities) { Site::Device } else { Site::Host };
            let point = &*self.capabilities.adapted(&job.point, routes[0]);
            let mut stage = |round: Round, poison| {
                let of_route = |route: &_| self.capabilities.tensors(*route, &round.problem).0;
                let roles = routes.iter().map(of_route).fold(RoleSet::default(), |all, more| all | more);
                script.stage(round, poison, point.conditions, roles, site)
            };
            let predecessor =
                (point.after == Predecessor::Nan).then(|| stage(Round::predecessor(point), Poison::EVERYTHING));
            let count = Round::count(point) * point.callers;
            let end = (0..count)
                .map(|number| stage(Round::new(point, self.seed, number), Poison::FULL))
                .fold(0, |_, last| last + 1);
            all.extend(routes.iter().map(|&route| {
                let configurations = self.capabilities.configurations_wanted(route, point);
                Series::new(index, route, end - count..end, predecessor, configurations)
            }));
        }
        all
    }
}
