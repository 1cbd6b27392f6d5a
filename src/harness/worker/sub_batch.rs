//! Checks batch invariance: computes the first rows or columns of an output in a separate call, and compares their bits
//! with those of the whole call.

use super::evidence::contents;
use crate::gemm::{Problem, Role, Stored, Tensor, codec};
use crate::harness::protocol::{Report, SubBatchDifference};
use crate::vendor::{CallError, CanaryReport, Queue};

pub struct SubBatch {
    lines: Stored,
    /// The whole output's buffer after that call.
    buffer: Vec<u8>,
    /// An element outside those lines that it changed, counted from the output's base.
    stray_write: Option<i64>,
}

impl SubBatch {
    /// The output is in place at `base`.
    pub fn make(
        whole: &Problem,
        lines: u32,
        (output, base): (Role, u64),
        call: impl FnOnce(&Problem, &mut Queue) -> Result<(), CallError>,
        queue: &mut Queue,
    ) -> Result<Self, CallError> {
        let (part, Tensor { element, layout, .. }) = (whole.first_lines(lines), Tensor::new(whole, output));
        let (mut allowed, mut canaries) = (contents(whole, output, queue)?, CanaryReport::default());
        call(&part, queue)?;
        let (buffer, lines) = (contents(whole, output, queue)?, part.stored(&part.groups[0], output));
        queue.now(|queue| queue.check_canaries([output].into_iter(), &mut canaries))?;
        for bytes in (0..lines.lines).map(|line| layout.bytes_of(line * lines.ld, lines.length)) {
            allowed[bytes.clone()].copy_from_slice(&buffer[bytes]);
        }
        let in_buffer = allowed.iter().zip(&buffer).position(|(before, after)| before != after);
        let canary = Some(u64::from_ne_bytes(canaries)).filter(|address| *address != 0);
        let beyond = canary.map(|address| element.index_at(address.wrapping_sub(base) as i64));
        Ok(Self { lines, buffer, stray_write: in_buffer.map(|byte| layout.element_at(byte)).or(beyond) })
    }

    /// Comes after the whole call.
    pub fn compare(
        &self,
        whole: &Problem,
        output: Role,
        report: &mut Report,
        queue: &mut Queue,
    ) -> Result<(), CallError> {
        let (Tensor { element, layout, .. }, buffer) = (Tensor::new(whole, output), contents(whole, output, queue)?);
        let elements = (0..self.lines.lines).flat_map(|line| layout.elements_of(0, self.lines, line));
        let differing = elements.filter(|bytes| self.buffer[bytes.clone()] != buffer[bytes.clone()]);
        let distance = |at: usize| {
            let [alone, together] = [&self.buffer, &buffer].map(|buffer| codec::decode_scalar(element, &buffer[at..]));
            // A NaN then sorts last.
            ((alone.re - together.re).abs() + (alone.im - together.im).abs()).abs()
        };
        let distances: Vec<_> = differing.map(|bytes| (distance(bytes.start), bytes)).collect();
        report.stray_write = self.stray_write;
        report.sub_batch = distances.iter().max_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, bytes)| {
            Box::new(SubBatchDifference {
                elements: distances.len(),
                at: bytes.start,
                bytes: self.buffer[bytes.clone()].into(),
            })
        });
        Ok(())
    }
}
