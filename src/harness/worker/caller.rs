//! One calling thread of a worker, with its own memory, stream and session.

use super::call::{Assignment, CallMaker, Context};
use crate::oracle::OutputSummary;
use crate::os;
use crate::vendor::{CallError, CanaryReport, Memory};
use std::time::Duration;

/// How long to wait before checking for late writes, by work that the library has left running.
const LATE_WRITE_WAIT: Duration = Duration::from_millis(25);

pub struct Caller<'a> {
    pub memory: Memory,
    pub maker: CallMaker<'a>,
    is_on_device: bool,
}

impl<'a> Caller<'a> {
    pub fn new(context: Context<'a>) -> Result<Self, CallError> {
        let (memory, session) = context.library.session()?;
        Ok(Self {
            memory,
            maker: CallMaker::new(context, session),
            is_on_device: context.library.profile.is_on_device(),
        })
    }

    /// Makes each call for whose index `begins` says so, up to the first for which it does not, and gives their number.
    /// A device's calls are only queued, and their reports are held back until it has finished them.
    pub fn perform(
        &mut self,
        assignments: &mut [Assignment],
        serial: bool,
        begins: impl Fn(usize) -> bool,
    ) -> Result<usize, CallError> {
        let at_once = if serial || !self.is_on_device { 1 } else { assignments.len().max(1) };
        let mut made = 0;
        self.maker.begin_request();
        for queued in assignments.chunks_mut(at_once) {
            let (before, each) = (made, queued.iter_mut());
            let goes_on = self.memory.with_queue(|queue| {
                for assignment in each {
                    if self.maker.evidence.is_some() || !begins(made) {
                        break;
                    }
                    made += 1;
                    if !self.maker.make(assignment, queue)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            })?;
            let count = made - before;
            for (index, assignment) in queued[..count].iter_mut().enumerate() {
                // Only the last call's tensors are still in place.
                if assignment.call.checks_late_writes && assignment.report.fetched && index + 1 == count {
                    assignment.report.late_write = self.changes_later(assignment)?;
                }
                assignment.store_report();
            }
            if !goes_on {
                os::exit_at_once(0);
            } else if count < queued.len() {
                break;
            }
        }
        Ok(made)
    }

    /// Whether an output, as it was fetched, or its canaries change within a short wait.
    fn changes_later(&mut self, assignment: &Assignment) -> Result<bool, CallError> {
        let Assignment { call, staged, transfers, results, report, .. } = assignment;
        let ([mut before, mut after], mut now) = ([CanaryReport::default(); 2], results.to_vec());
        self.memory.with_queue(|queue| queue.check_canaries(Assignment::outputs(transfers), &mut before))?;
        std::thread::sleep(LATE_WRITE_WAIT);
        self.memory.with_queue(|queue| {
            Assignment::buffers(transfers, &mut now)
                .try_for_each(|(transfer, buffer)| queue.fetch(transfer.role, buffer))?;
            queue.check_canaries(Assignment::outputs(transfers), &mut after)
        })?;
        let summarise_again = |(summary, generator): (&OutputSummary, _)| {
            let (round, expected) = ((&staged.problem, generator), Some(summary.expected));
            self.memory.with_queue(|queue| queue.summarise(round, call.output, summary.nonce, expected))
        };
        let summary = report.summary.as_deref().zip(staged.generator.as_deref()).map(summarise_again).transpose()?;
        Ok(now != *results || before != after || summary.as_ref() != report.summary.as_deref())
    }
}
