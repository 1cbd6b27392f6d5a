//! Runs one target's plan on several lanes. Calls reach the worker, and records the sink, in
//! the plan's order, so that a run can be repeated.

use super::batches::{Batch, Batches};
use super::lane::Lane;
use super::timing::BenchOptions;
use super::turnstile::Turnstile;
use crate::harness::lock::lock;
use crate::harness::plan::Plan;
use crate::harness::stop::{Halt, Stop};
use crate::harness::supervise::{Slot, Supervisor};
use crate::record::{Observation, PointRecord, Policy, RunWriter, SkipKind};
use crate::vendor::{Capabilities, Route};
use std::sync::{Arc, Mutex};
use std::time::Instant;

/// Larger batches take turns in one slot, which bounds the run's memory.
const LARGE_BYTES: f64 = (96 << 20) as f64;
const MAX_LANES: usize = 8;

pub struct Engine<'a> {
    pub plan: &'a Plan<'a>,
    pub capabilities: &'a Capabilities,
    pub target: Arc<str>,
    pub supervisor: Mutex<Supervisor>,
    pub policy: Policy,
    pub seed: u64,
    /// The engines that run at once, this one among them. They share the host.
    pub sharers: usize,
    /// Each point that passes is then timed.
    pub bench: Option<BenchOptions>,
    /// No point is begun after this.
    pub deadline: Option<Instant>,
    pub stop: &'a Stop,
}

/// Takes a batch's records, and the same as lines of the run.
pub type Sink<'a> = &'a (dyn Fn(&[PointRecord], &[u8]) + Sync);

/// Stops the other lanes if this one ends by a panic.
struct StopOnPanic<'a>(&'a Stop);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.set();
        }
    }
}

impl Engine<'_> {
    pub fn run(&self, sink: Sink) -> Result<(), Halt> {
        let batches = Mutex::new(Batches::new(self.plan, self.capabilities, self.sharers, self.bench.is_some()));
        let (calling, recording, large_slot) = (Turnstile::default(), Turnstile::default(), Mutex::new(Slot::new()));
        let halted = Mutex::new(None);

        let work = || {
            let _stop_on_panic = StopOnPanic(self.stop);
            let (mut lane, mut lines) = (Lane::new(self.capabilities, &self.supervisor, self.seed), Vec::new());
            while !self.stop.is_set() && lock(&halted).is_none() {
                let mut batches = lock(&batches);
                let Some((number, batch)) = batches.next() else { break };
                let (record_turn, mut call_turn) = (recording.ticket(number), Some(calling.ticket(number)));
                // Taken in the order of the tickets, or its holder could wait for a lane that waits for it.
                let mut large = (batch.bytes > LARGE_BYTES).then(|| lock(&large_slot));
                drop(batches);

                large.iter_mut().for_each(|large| std::mem::swap(&mut lane.slot, large));
                let (mut work, mut recorded, mut observations) =
                    (lane.begin(&batch.jobs, batch.is_last), 0, Vec::new());
                loop {
                    // However short the time, some points run.
                    lane.deadline = self.deadline.filter(|_| number > 0 || recorded > 0);
                    let (more, mut halt) = lane.advance(&mut work, &mut call_turn);
                    observations.extend(more);
                    if work.is_finished() {
                        call_turn = None;
                        if let Some(bench) = self.bench {
                            halt = halt.or(lane.time(&batch.jobs, &mut observations, bench).err());
                        }
                        large.take().iter_mut().for_each(|large| std::mem::swap(&mut lane.slot, large));
                    } else if self.bench.is_some() {
                        continue;
                    }
                    if let Some(halt) = halt {
                        lock(&halted).get_or_insert(halt);
                    }
                    let records = self.records(&batch, recorded, std::mem::take(&mut observations), work.is_finished());
                    recorded = work.done;
                    lines.clear();
                    records.iter().for_each(|record| RunWriter::encode(record, &mut lines));
                    record_turn.wait();
                    sink(&records, &lines);
                    if work.is_finished() {
                        break;
                    }
                }
            }
        };
        // One more lane than cores, so that a batch is always ready for the worker.
        let lanes =
            (std::thread::available_parallelism().map_or(1, usize::from).div_ceil(self.sharers) + 1).min(MAX_LANES);
        // Nothing may compete with a call that is being timed.
        let lanes = if self.bench.is_some() { 1 } else { lanes };
        std::thread::scope(|scope| {
            // This thread is a lane too, so one that cannot be started only slows the run.
            for _ in 1..lanes {
                let _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        lock(&halted).take().map_or(Ok(()), Err)
    }

    /// The records of these observations, which follow the batch's first `earlier`, and of the skips among them.
    fn records(
        &self,
        batch: &Batch,
        earlier: usize,
        observations: Vec<Option<Observation>>,
        is_the_rest: bool,
    ) -> Vec<PointRecord> {
        let (mut records, mut stem) = (Vec::with_capacity(observations.len()), String::new());
        let wanted = earlier..earlier + observations.len() + usize::from(is_the_rest);
        let (mut observations, mut next) = (observations.into_iter(), 0);
        for (job, origin) in batch.jobs.iter().zip(&batch.origins) {
            let first = next;
            next += job.routes.len();
            if first >= wanted.end || next.max(first + 1) <= wanted.start {
                continue;
            }
            let (case, name) = self.plan.case(job.case);
            stem.clear();
            case.write_id(origin.index, &job.point, &mut stem);
            let mut record = |route: Option<Route>, seen: Observation| {
                let mut id = String::with_capacity(stem.len() + 48);
                id.push_str(&stem);
                self.capabilities.write_entry(route, &mut id);
                let record = self.policy.record(id, self.target.clone(), name.clone(), &job.point, seen);
                records.push(PointRecord {
                    calls: case.calls,
                    points_per_call: case.points_per_call,
                    candidate: case.per_kernel.is_some(),
                    ..record
                });
            };
            match (origin.unsupported, &batch.set_aside) {
                (Some(reason), _) => record(None, Observation::skipped(SkipKind::NotClaimed.because(reason))),
                (None, Some((routes, skip))) if job.routes.is_empty() => {
                    routes.iter().for_each(|&route| record(Some(route), Observation::skipped(skip.clone())))
                }
                (None, _) => (job.routes.iter().skip(earlier.saturating_sub(first)).zip(&mut observations))
                    .filter_map(|(&route, seen)| Some((route, seen?)))
                    .for_each(|(route, seen)| record(Some(route), seen)),
            }
        }
        records
    }
}
