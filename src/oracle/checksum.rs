//! Version 2 of an output's digest: a weighted sum of its elements, which a device can compute in parallel.
//!
//! It is Σ wᵢ vⱼ dᵢⱼ modulo 2^64, where dᵢⱼ is element i of stored line j as a whole number of units, and the weights
//! are odd hashes. Stored certification bundles depend on it, and on which rounds use it.

use super::field::{derive, hash};
use super::round::{BatchMember, Round};
use crate::gemm::{BufferLayout, Epilogue, Operand, Role, power_of_two};

/// With fewer elements than this in a call, or in its average group, launching kernels costs more than it saves.
const FEWEST_ELEMENTS: usize = 1 << 19;
const FEWEST_ELEMENTS_IN_A_GROUP: usize = 1 << 15;
/// A device numbers its threads in 32 bits, and keeps a word for each position along k of each product.
const MAX_ELEMENTS: usize = 1 << 34;
const LONGEST_SIDE: usize = 1 << 31;
const MAX_POSITIONS: usize = 1 << 24;

/// Adding this leaves an integer below 2^51 in the low bits of an f64.
const SHIFTER: f64 = 6_755_399_441_055_744.0;

/// Odd, so that it has an inverse, and no single error can vanish from a sum.
#[inline(always)]
pub fn weight(key: u32, index: u32) -> u64 {
    u64::from(hash(key, index, 0)) << 32 | u64::from(hash(!key, 0, index)) | 1
}

/// An integer below 2^51 in magnitude, modulo 2^64.
#[inline(always)]
pub fn word(integer: f64) -> u64 {
    (integer + SHIFTER).to_bits().wrapping_sub(SHIFTER.to_bits())
}

/// Whether the value times `scale` is an integer of at most this magnitude.
#[inline(always)]
pub fn is_whole(value: f64, scale: f64, limit: f64) -> bool {
    let units = value * scale;
    // The last test catches a value so small that scaling it gives zero.
    ((units + SHIFTER) - SHIFTER == units) & (units.abs() <= limit) & ((units == 0.0) == (value == 0.0))
}

/// The checksum of one matrix of an output.
pub struct Checksum {
    weights: Vec<u64>,
    line_key: u32,
    scale: f64,
    limit: f64,
}

impl Checksum {
    pub fn new(round: &Round, member: BatchMember) -> Option<Self> {
        let facts = round.has_checksum.then(|| &round.recipes[member.group].facts)?;
        let grid = facts.grid?;
        let length = round.problem.stored(&round.problem.groups[member.group], Operand::C).length;
        Some(Self {
            weights: (0..length as u32).map(|index| weight(round.key, index)).collect(),
            line_key: derive(!round.key, member.index as u32),
            scale: power_of_two(-grid.unit()),
            limit: power_of_two(facts.sum_bits as i32),
        })
    }

    /// The checksum of whole lines, from line `first` on.
    pub fn of_lines(&self, first: usize, values: &[f64]) -> u64 {
        let of_line = |(values, line)| {
            weight(self.line_key, line).wrapping_mul(weighted_sum(&self.weights, values, self.scale, self.limit))
        };
        values.chunks_exact(self.weights.len()).zip(first as u32..).map(of_line).fold(0, u64::wrapping_add)
    }
}

impl Round {
    pub(super) fn is_large(&self) -> bool {
        let elements = [Operand::A, Operand::B, Operand::C].map(|operand| self.problem.elements(operand));
        let all = elements.into_iter().fold(0, usize::saturating_add);
        all >= FEWEST_ELEMENTS.max(FEWEST_ELEMENTS_IN_A_GROUP * self.problem.groups.len())
    }

    /// Whether a device can make its data, and every right output is a linear function of it in whole numbers.
    pub(super) fn suits_a_device(&self) -> bool {
        let (problem, operands) = (&self.problem, [Operand::A, Operand::B, Operand::C, Operand::D]);
        let held = problem.signature.c.format().map_or(30, |format| format.bits.min(50));
        let positions = problem.groups.iter().map(|group| group.count.saturating_mul(group.k + 1));
        !problem.signature.is_complex()
            && !problem.has_aux_amax_or_fp8_output()
            && !problem.aliased
            && problem.has_plain_steps()
            && matches!(problem.epilogue, Epilogue::None | Epilogue::Bias)
            && self.recipes.iter().all(|recipe| {
                recipe.facts.grid.is_some() && recipe.facts.sum_bits <= held && recipe.has_integer_fields()
            })
            && self.is_always_exact()
            && problem.elements(Operand::C) > 0
            && problem.groups.iter().all(|group| group.m.max(group.n) < LONGEST_SIDE)
            && positions.fold(0, usize::saturating_add) <= MAX_POSITIONS
            && [Role::ScaleA, Role::ScaleB].iter().all(|&scales| problem.elements(scales) < LONGEST_SIDE)
            && operands.into_iter().all(|operand| {
                problem.elements(operand) <= MAX_ELEMENTS && BufferLayout::is_dense(problem, operand.into())
            })
    }
}

crate::vectorised! {
    /// A value that is no whole number in range counts as a hash of its bits.
    fn weighted_sum(weights: &[u64], values: &[f64], scale: f64, limit: f64) -> u64 {
        let mut sum = 0_u64;
        for (weight, &value) in weights.iter().zip(values) {
            let hashed = (value.to_bits() ^ value.to_bits() >> 32) & (u64::MAX >> 2) | 1 << 62;
            let term = if is_whole(value, scale, limit) { word(value * scale) } else { hashed };
            sum = sum.wrapping_add(weight.wrapping_mul(term));
        }
        sum
    }
}
