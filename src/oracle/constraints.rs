//! The scalars and formats that a group's data must fit.

use super::facts::binade;
use super::quantiser::{Factor, Quantiser, Swing};
use super::recipe::Quantisers;
use crate::gemm::{Arithmetic, Format, Group, Operand, Problem, Role, Scalar, Signature, power_of_two};

pub const INPUTS: [Operand; 2] = [Operand::A, Operand::B];
/// With zero points, an element is at most this far from its own.
pub const FROM_ZERO_POINT: i32 = 4;
/// Drawn scales are lowered by at least this many binades between them, so that no two multiply to 1.
const LEAST_DROP: i32 = 3;

/// What decides the data for one group of a problem.
#[derive(Clone, Copy)]
pub struct Constraints<'a> {
    pub problem: &'a Problem,
    pub group: &'a Group,
    pub signature: Signature,
    pub weakest: Arithmetic,
    /// With the scales folded in; zero if there is no product.
    pub alpha: Scalar,
    pub beta: Scalar,
    pub aliased: bool,
}

impl<'a> Constraints<'a> {
    pub fn new(problem: &'a Problem, group: &'a Group) -> Self {
        let (alpha, beta) = problem.scaled(group);
        Self {
            problem,
            group,
            signature: problem.signature,
            weakest: Arithmetic::weakest(problem.signature, problem.math),
            alpha: if group.k == 0 { Scalar::ZERO } else { alpha },
            beta,
            aliased: problem.aliased,
        }
    }

    /// The number of products in each output element: k, or 0 if alpha is 0.
    pub fn depth(&self) -> usize {
        if self.alpha.is_zero() { 0 } else { self.group.k }
    }

    pub fn bias_weight(&self) -> f64 {
        u8::from(self.problem.epilogue.has_bias()).into()
    }

    /// Integer data scaled by alpha and beta is a multiple of two to this power.
    pub fn quantum(&self) -> i32 {
        let bias = self.problem.epilogue.has_bias().then_some(0);
        [self.alpha.quantum(), self.beta.quantum(), bias].into_iter().flatten().min().unwrap_or(0)
    }

    /// What both inputs can hold, after any narrowing that the case permits. `None` for integers.
    pub fn input_format(&self) -> Option<Format> {
        let inputs = narrower(self.signature.a.format()?, self.signature.b.format()?);
        Some(self.weakest.reduced_input.map_or(inputs, |reduced| narrower(inputs, reduced)))
    }

    pub fn input_bits(&self) -> u32 {
        self.input_format().map_or(7, |format| format.bits)
    }

    /// An integer output has no scales, and takes the same data whatever its inputs' widths.
    pub fn has_quantised_design(&self) -> bool {
        self.problem.is_quantised() && !self.signature.c.is_integer()
    }

    /// Every integer from 1 to this is a value of the input.
    pub fn largest_integer(&self, input: Operand) -> u32 {
        let element = self.problem.element(input);
        let consecutive = element.format().map_or(f64::INFINITY, |format| power_of_two(format.bits as i32));
        if self.problem.has_zero_points(input) {
            FROM_ZERO_POINT as u32
        } else {
            consecutive.min(element.range().1) as u32
        }
    }

    fn given_scale(&self, input: Operand) -> Option<f32> {
        self.problem.scales.get(Role::SCALES[input as usize].1)
    }

    /// Whether the input has blocks, and the case leaves their scales to the data.
    pub fn draws_scales(&self, input: Operand) -> bool {
        self.problem.block(input).is_some() && self.given_scale(input).is_none()
    }

    pub fn scale_format(&self) -> Format {
        self.problem.element(Role::ScaleA).format().expect("a scale is a float")
    }

    /// The largest factor by which generated scales, each 1 or 2, multiply a product.
    pub fn scale_weight(&self) -> f64 {
        INPUTS.iter().map(|&input| if self.draws_scales(input) { 2.0 } else { 1.0 }).product()
    }

    /// The accumulator bits to reserve for a library that sums the elements and the zero points separately.
    pub fn zero_point_bits(&self) -> u32 {
        let having = INPUTS.into_iter().filter(|&input| self.problem.has_zero_points(input));
        having.map(|input| self.problem.element(input).bits() as u32 + 1).sum()
    }

    /// The simplest quantisers: each drawn scale is 1 or 2, and each zero point lies in the middle of the range of 4 bits.
    pub fn quantisers(&self) -> Quantisers {
        let of = |input: Operand| {
            let least = self.problem.element(input).range().0.max(-8.0) as i32;
            Some(Quantiser {
                block: self.problem.block(input)?,
                key: 0,
                factor: self.given_scale(input).map_or(Factor::Drawn { bits: 1 }, |scale| Factor::Given(scale.into())),
                lift: 0,
                swing: Swing::default(),
                sign: 1.0,
                zero_points: (self.problem.has_zero_points(input))
                    .then_some([least + FROM_ZERO_POINT, least + 15 - FROM_ZERO_POINT]),
            })
        };
        self.problem.scaling.map(|_| Box::new(INPUTS.map(of)))
    }

    /// The input whose scales lower all the sums, and by how many binades. The sums are multiples of 2^`quantum` up to `largest`.
    pub fn drop_by_scales(&self, quantum: i32, largest: f64) -> Option<(Operand, i32)> {
        let (input, sums) = (INPUTS.into_iter().rfind(|&input| self.draws_scales(input))?, self.sum_format()?);
        let wanted = LEAST_DROP.max(binade(largest).0 + 1 - sums.max_exponent());
        // A dequantised element is a multiple of its scale.
        let formats = [Some(self.scale_format()), self.weakest.reduced_input];
        let room = formats.into_iter().flatten().map(|format| -format.min_exponent - LEAST_DROP);
        Some((input, room.fold(wanted.min(quantum - sums.min_exponent), i32::min).max(0)))
    }

    /// What the accumulator, C's type and the output can all hold. `None` for integers.
    pub fn sum_format(&self) -> Option<Format> {
        let mut output = self.signature.c.format()?;
        if self.signature.c.is_fp8() {
            // It is rounded only once, after its scale.
            let scale = f64::from(self.problem.scales.d.unwrap_or(1.0)).abs();
            let min_exponent = output.min_exponent - binade(scale).0;
            output = narrower(
                self.signature.addend().format()?,
                Format { bits: 53, min_exponent, max: output.max / scale, ..output },
            );
        }
        Some(narrower(self.signature.accumulator()?, output))
    }

    /// Whether multiples of 2^`quantum` up to `largest` neither underflow nor overflow as sums.
    pub fn sums_in_range(&self, quantum: i32, largest: f64) -> bool {
        self.sum_format().is_none_or(|format| quantum >= format.min_exponent && largest <= format.max)
    }

    /// Shifts for A and B that bring such sums into range, as far as the inputs' own range allows.
    pub fn shifts_into_range(&self, quantum: i32, largest: f64, largest_input: u32) -> (i32, i32) {
        let (Some(inputs), Some(sums)) = (self.input_format(), self.sum_format()) else {
            return (0, 0);
        };
        let (wanted, headroom) = ((sums.min_exponent - quantum).max(0), sums.max_exponent() - 1 - binade(largest).0);
        let highest = (inputs.max_exponent() - 1 - binade(largest_input.into()).0).max(0);
        // C takes both shifts, and must stay normal too.
        let of_c = if self.signature.c.is_fp8() { Format::BF16 } else { sums };
        let each = (wanted / 2 + i32::from(wanted > 0))
            .min(headroom.div_euclid(2))
            .clamp(inputs.min_exponent.max(of_c.min_exponent / 2), highest.min(of_c.max_exponent() / 4));
        (each, each)
    }
}

fn narrower(left: Format, right: Format) -> Format {
    Format {
        bits: left.bits.min(right.bits),
        min_exponent: left.min_exponent.max(right.min_exponent),
        max: left.max.min(right.max),
        has_infinity: left.has_infinity && right.has_infinity,
    }
}
