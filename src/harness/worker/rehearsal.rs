//! The calling conditions that need extra work around the call under test: a warm-up or graph capture before it, a
//! competing kernel during it, or a second call after it.

use super::call::{CallMaker, Rehearsal};
use super::evidence::contents;
use super::sub_batch::SubBatch;
use crate::gemm::{CallContext, Direction, MARGIN, Math, Problem, Role};
use crate::harness::protocol::{CallRequest, Purpose, Report, Staged, Transfer};
use crate::os::{Limit, calling_context};
use crate::vendor::{CallError, Invocation, Queue};

impl CallMaker<'_> {
    /// A library takes far longer over its first call of a kind than a disturbance lasts, and may then do what a graph
    /// cannot hold. So a real program warms it up, and so does this.
    pub(super) fn rehearse<'bytes>(
        &mut self,
        call: &CallRequest,
        staged @ Staged { problem, conditions, .. }: &Staged,
        transfers: &[Transfer],
        inputs: &'bytes [u8],
        queue: &mut Queue<'_, 'bytes>,
    ) -> Result<Rehearsal, CallError> {
        if call.purpose != Purpose::Check || !conditions.is_rehearsed(problem) {
            return Ok(Rehearsal::Nothing);
        }
        let (kind, bases) = (call.route.kind, self.place(call, staged, transfers, inputs, queue)?);
        let invocation = self.invocation(call, staged, bases);
        self.forget_tensors();
        if problem.sms.is_some() {
            // The library must not be told of SMs that the device lacks.
            queue.compete(problem.sms)?;
        }
        if let Some(lines) = conditions.sub_batch {
            conditions.threads.into_iter().for_each(|threads| self.context.library.set_threads(threads));
            let make = |problem: &Problem, queue: &mut Queue| {
                self.session.call_as(kind, &Invocation { problem, ..invocation }, queue).map(drop)
            };
            let output = (call.output.into(), bases[call.output]);
            return SubBatch::make(problem, lines, output, make, queue).map(Rehearsal::SubBatch);
        }
        // Whatever the library keeps of these operands is then of no use to it.
        operands(transfers).try_for_each(|role| queue.poison(role))?;
        let algorithm = self.session.call_as(kind, &invocation, queue)?;
        if conditions.context != CallContext::Graph {
            return Ok(Rehearsal::Nothing);
        }
        let record = || self.session.record(kind, &invocation, queue);
        let (recorded, kernels) = self.kernel_names.during(self.context.crash_page, record);
        recorded.map(|()| Rehearsal::Graph(algorithm, kernels))
    }

    /// Comes just before the call.
    pub(super) fn start_interference(
        call: &CallRequest,
        Staged { problem, conditions, .. }: &Staged,
        transfers: &[Transfer],
        queue: &mut Queue,
    ) -> Result<(), CallError> {
        if call.purpose != Purpose::Check {
            return Ok(());
        }
        if conditions.context == CallContext::CompetingKernel || problem.sms.is_some() {
            queue.compete(problem.sms)?;
        } else if conditions.context == CallContext::LateInputs {
            queue.delay(operands(transfers))?;
        }
        Ok(())
    }

    /// Comes just after a call that gave no error.
    #[allow(clippy::too_many_arguments)]
    pub(super) fn finish_conditions<'bytes>(
        &mut self,
        call: &CallRequest,
        staged @ Staged { problem, conditions, .. }: &Staged,
        transfers: &[Transfer],
        inputs: &'bytes [u8],
        rehearsal: &Rehearsal,
        report: &mut Report,
        queue: &mut Queue<'_, 'bytes>,
    ) -> Result<(), CallError> {
        let output = call.output.into();
        if problem.math == Math::Emulated {
            let bits = contents(problem, Role::EmulatedBits, queue)?;
            report.was_not_emulated = bytemuck::pod_read_unaligned::<i32>(&bits[MARGIN..][..size_of::<i32>()]) <= 0;
        }
        if let Rehearsal::SubBatch(sub_batch) = rehearsal {
            sub_batch.compare(problem, output, report, queue)?;
        }
        if conditions.context == CallContext::AfterFork {
            let in_parent = contents(problem, output, queue)?;
            let mut again = || {
                let bases = self.place(call, staged, transfers, inputs, queue)?;
                self.session.call_as(call.route.kind, &self.invocation(call, staged, bases), queue)?;
                contents(problem, output, queue)
            };
            let in_child =
                calling_context::in_child(problem.volume(), || again().is_ok_and(|bytes| bytes == in_parent));
            let in_child =
                in_child.map_err(|why| CallError::Exhausted(format!("cannot fork: {}", Limit::explain(&why))))?;
            report.state_change = report.state_change.take().or(in_child);
        }
        Ok(())
    }
}

/// A call's inputs and outputs.
fn operands(transfers: &[Transfer]) -> impl Iterator<Item = Role> {
    transfers.iter().filter(|transfer| transfer.direction != Direction::Scratch).map(|transfer| transfer.role)
}
