//! Refuses a point that is too large.

use super::error::{ValidationError, invalid};
use crate::gemm::Operand::{self, A, B, Bias, C, D};
use crate::gemm::{BufferLayout, Problem};

/// The oracle numbers rows, columns and matrices in 32 bits.
pub const LARGEST_SIZE: usize = u32::MAX as usize;
/// The most bytes in one operand, not counting wide gaps.
const MAX_BYTES: f64 = (1_u64 << 40) as f64;
/// The most bytes that one operand may span, gaps included.
const MAX_SPAN: f64 = (1_u64 << 44) as f64;

pub const SIZE_KEYS: &[&str] = &["groups", "shape", "size", "m", "n", "k"];

pub fn ld_keys(operand: Operand) -> &'static [&'static str] {
    match operand {
        A => &["lda", "ld", "groups"],
        B => &["ldb", "ld", "groups"],
        C | Bias => &["ldc", "ld", "groups"],
        D => &["ldd", "groups"],
    }
}

pub fn check_size(problem: &Problem) -> Result<(), ValidationError> {
    if problem.products() > LARGEST_SIZE {
        return invalid(&["groups"], format!("a call may hold at most {LARGEST_SIZE} products"));
    }
    for operand in [A, B, C, D] {
        if BufferLayout::estimate(problem, operand) > MAX_BYTES {
            return invalid(SIZE_KEYS, format!("{operand} would take more than 1 TiB, the limit for an operand"));
        }
        if problem.bytes(operand, problem.extent(operand)) as f64 > MAX_SPAN {
            return invalid(
                ld_keys(operand),
                format!("{operand} would span more than 16 TiB of addresses, the limit for an operand"),
            );
        }
    }
    Ok(())
}
