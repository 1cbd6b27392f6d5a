//! The calling conditions that take more than the call itself: another call before it or after it, or a kernel beside it.

use super::call::CallMaker;
use crate::gemm::{CallContext, Direction, MARGIN, Math, Problem, Role, Tensor};
use crate::harness::protocol::{CallRequest, Purpose, Report, Staged, Transfer};
use crate::os::{Limit, TextId, calling_context};
use crate::vendor::{Algorithm, CallError, Invocation, Queue};

/// What is kept of a call that was made before the one that is judged.
pub enum Rehearsal {
    Nothing,
    /// The session holds it as a graph, with this algorithm and these kernels.
    Graph(Option<Algorithm>, Option<TextId>),
    /// The problem of a sub-batch, and the whole output's buffer after it.
    SubBatch(Box<Problem>, Vec<u8>),
}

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
            let part = problem.first_lines(lines);
            self.session.call_as(kind, &Invocation { problem: &part, ..invocation }, queue)?;
            return Ok(Rehearsal::SubBatch(Box::new(part), contents(problem, call.output.into(), queue)?));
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
    pub(super) fn disturb(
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
    pub(super) fn look_back<'bytes>(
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
            if bytemuck::pod_read_unaligned::<i32>(&bits[MARGIN..][..size_of::<i32>()]) <= 0 {
                return Err(CallError::Declined("the library did not emulate f64 in this call".into()));
            }
        }
        if let Rehearsal::SubBatch(part, alone) = rehearsal {
            let (layout, whole) = (Tensor::new(problem, output).layout, contents(problem, output, queue)?);
            let stored = part.stored(&part.groups[0], output);
            let elements = (0..stored.lines).flat_map(|line| layout.elements_of(0, stored, line));
            report.differing_in_sub_batch =
                elements.filter(|bytes| alone[bytes.clone()] != whole[bytes.clone()]).count();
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

/// The buffer of a tensor that is in place, once the queue has finished.
fn contents(problem: &Problem, role: Role, queue: &mut Queue) -> Result<Vec<u8>, CallError> {
    let mut buffer = vec![0; Tensor::new(problem, role).layout.len()];
    queue.now(|queue| queue.fetch(role, &mut buffer))?;
    Ok(buffer)
}
