//! Copies a call's tensors back from a device whose summary of them is wrong, for the harness to judge.
//!
//! It is this very output that is copied. A second call might not lose the same race.

use crate::gemm::{MARGIN, Problem, Role, Tensor};
use crate::harness::protocol::{Readback, Source, Transfer};
use crate::os::SharedMemory;
use crate::vendor::{CallError, Queue};

/// `None` if the host has no memory for it.
pub fn collect(
    problem: &Problem,
    transfers: &[Transfer],
    queue: &mut Queue,
) -> Result<Option<SharedMemory>, CallError> {
    let generated = transfers.iter().filter(|transfer| matches!(transfer.source, Source::Generator(_)));
    let tensors: Vec<_> = generated.map(|transfer| Tensor::new(problem, transfer.role)).collect();
    let room = |tensor: &Tensor| Readback::Buffer(tensor.layout.len()).bytes();
    let Ok(mut memory) = SharedMemory::create(tensors.iter().map(room).sum()) else { return Ok(None) };
    let mut rest = memory.bytes_mut();
    queue.now(|queue| {
        tensors.iter().try_for_each(|tensor| {
            let buffer = rest.split_off_mut(..room(tensor)).expect("each has its room");
            fetch(tensor, &mut buffer[..tensor.layout.len()], queue)
        })
    })?;
    Ok(Some(memory))
}

/// The buffer of a tensor that is in place, once the queue has finished.
pub fn contents(problem: &Problem, role: Role, queue: &mut Queue) -> Result<Vec<u8>, CallError> {
    let mut buffer = vec![0; Tensor::new(problem, role).layout.len()];
    queue.now(|queue| queue.fetch(role, &mut buffer))?;
    Ok(buffer)
}

/// A margin that lies in a guard is not copied back, and cannot have changed.
pub fn fetch<'bytes>(
    tensor: &Tensor,
    buffer: &'bytes mut [u8],
    queue: &mut Queue<'_, 'bytes>,
) -> Result<(), CallError> {
    for margin in [0..MARGIN, buffer.len() - MARGIN..buffer.len()] {
        tensor.poison(&mut buffer[margin]);
    }
    queue.fetch(tensor.role, buffer)
}
