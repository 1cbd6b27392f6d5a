//! Distributes a request's calls among the threads that make them.

use super::call::{Assignment, Context};
use super::caller::Caller;
use super::self_test::{self, SelfTestError};
use crate::harness::protocol::{self, CallRequest, LONGEST_UNRECORDED, Staged, Work};
use crate::os::{Limit, SharedMemory, crash_handler};
use crate::vendor::CallError;
use std::sync::{Barrier, OnceLock};
use std::time::Instant;

const MAX_STREAMS: usize = 4;
/// With fewer calls to make than this, another thread does not pay.
const CALLS_PER_STREAM: usize = 8;

pub struct Executor<'a> {
    context: Context<'a>,
    /// The first serves every call that is made alone.
    callers: Vec<Caller<'a>>,
    most_streams: usize,
}

impl<'a> Executor<'a> {
    pub fn new(context: Context<'a>) -> Result<Self, CallError> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let asked = std::env::var("GEMM_CTS_STREAMS").ok().and_then(|text| text.parse().ok());
        let most_streams = asked.unwrap_or(cores / 4).clamp(1, MAX_STREAMS);
        let most_streams = if context.library.profile.is_interpreted() { 1 } else { most_streams };
        let mut executor = Self { context, callers: Vec::new(), most_streams };
        executor.add_callers(1).map(|()| executor)
    }

    pub fn set_change_at_load(&mut self, state_change: Option<String>) {
        self.callers[0].maker.earlier_change = state_change;
    }

    /// Only the first caller checks on the device: one large call keeps it busy.
    pub fn start_checking_on_device(&mut self) -> Result<(), SelfTestError> {
        let first = &mut self.callers[0];
        self_test::run(&mut first.memory).map(|()| first.maker.can_generate = true)
    }

    /// Fails if the device has faulted.
    pub fn wait(&mut self) -> Result<(), CallError> {
        self.callers[0].memory.with_queue(|_| Ok(()))
    }

    /// The tensors of the last call, if its summary was wrong.
    pub fn take_evidence(&mut self) -> Option<SharedMemory> {
        self.callers[0].maker.evidence.take()
    }

    fn add_callers(&mut self, callers: usize) -> Result<(), CallError> {
        while self.callers.len() < callers {
            self.callers.push(Caller::new(self.context)?);
        }
        Ok(())
    }

    /// Gives the number of calls made. Fails only if the worker is of no further use.
    pub fn perform(&mut self, work: &Work, slot: &mut [u8]) -> Result<usize, CallError> {
        let (calls, crash_page) = (&work.calls[..], self.context.crash_page);
        let (inputs, mut rest) = slot.split_at_mut(calls.first().map_or(0, |call| call.at));
        let (inputs, mut end) = (&*inputs, inputs.len());
        let mut assign = |call| {
            let call: &CallRequest = call;
            let (bytes, later) = std::mem::take(&mut rest)[call.at - end..].split_at_mut(call.end - call.at);
            (rest, end) = (later, call.end);
            Assignment::new(call, work, inputs, bytes)
        };
        let waits = |call: &CallRequest| {
            let Staged { problem, conditions, .. } = &work.rounds[call.round];
            conditions.is_rehearsed(problem) || protocol::nonce(&work.transfers[call.transfer_range()]).is_some()
        };
        let streams = if work.serial || calls.iter().any(waits) { 1 } else { self.streams_for(calls) };
        if streams > 1 {
            // A point's calls stay together and in order, on one stream.
            let mut shares: Vec<Vec<Assignment>> = (0..streams).map(|_| Vec::new()).collect();
            let mut dealt = 0;
            for of_point in calls.chunk_by(|left, right| left.series == right.series || left.round == right.round) {
                shares[dealt * streams / calls.len()].extend(of_point.iter().map(&mut assign));
                dealt += of_point.len();
            }
            crash_page.set_started(calls.len());
            return self.perform_at_once(shares).map(|()| calls.len());
        }
        let (mut made, began) = (0, Instant::now());
        let pauses_before = |index: usize| {
            index > 0 && calls[index].series != calls[index - 1].series && began.elapsed() > LONGEST_UNRECORDED
        };
        for together in calls.chunk_by(|left, right| left.concurrent_group == right.concurrent_group) {
            let mut assignments: Vec<_> = together.iter().map(&mut assign).collect();
            let count = if together[0].concurrent_group.is_none() {
                self.callers[0].perform(&mut assignments, work.serial, |index| {
                    (!pauses_before(made + index)).then(|| crash_page.set_started(made + index + 1)).is_some()
                })?
            } else if pauses_before(made) {
                0
            } else {
                let mut shares: Vec<Vec<Assignment>> = Vec::new();
                for assignment in assignments {
                    shares.resize_with(shares.len().max(assignment.call.caller + 1), Vec::new);
                    shares[assignment.call.caller].push(assignment);
                }
                crash_page.set_started(made + together.len());
                self.perform_at_once(shares).map(|()| together.len())?
            };
            made += count;
            if count < together.len() || self.callers[0].maker.evidence.is_some() {
                break;
            }
        }
        Ok(made)
    }

    /// Queueing a small product takes a GPU library longer than running it, so many of them are
    /// shared among a few threads, each with its own handle and stream.
    fn streams_for(&self, calls: &[CallRequest]) -> usize {
        let spreads =
            self.context.library.device.queues_copies() && calls.iter().all(|call| call.concurrent_group.is_none());
        let series = calls.last().zip(calls.first()).map_or(0, |(last, first)| last.series - first.series);
        if spreads { self.most_streams.min(series / 2).min(calls.len() / CALLS_PER_STREAM) } else { 1 }
    }

    /// Each share gets a thread.
    fn perform_at_once(&mut self, shares: Vec<Vec<Assignment>>) -> Result<(), CallError> {
        self.add_callers(shares.len())?;
        let (start, stack) = (&Barrier::new(shares.len()), crash_handler::caller_stack_bytes());
        let crash_page = self.context.crash_page;
        // The barrier would wait for ever for a thread that could not be started.
        let all_started = &OnceLock::<bool>::new();
        std::thread::scope(|scope| {
            let threads: Result<Vec<_>, _> = (self.callers.iter_mut().zip(shares))
                .map(|(caller, mut share)| {
                    std::thread::Builder::new().stack_size(stack).spawn_scoped(scope, move || {
                        crash_handler::watch_stack(stack);
                        if !all_started.wait() {
                            return Ok(());
                        }
                        start.wait();
                        caller.memory.enter()?;
                        let begins = |_| {
                            crash_page.count_concurrent_call();
                            true
                        };
                        caller.perform(&mut share, false, begins).map(drop)
                    })
                })
                .collect();
            let threads = threads
                .map_err(|error| CallError::Exhausted(format!("cannot start a thread: {}", Limit::explain(&error))));
            all_started.get_or_init(|| threads.is_ok());
            threads?.into_iter().try_for_each(|thread| thread.join().unwrap_or_else(|_| std::process::abort()))
        })
    }
}
