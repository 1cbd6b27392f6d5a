//! The tolerance that follows from a round's facts and a declared arithmetic.

use super::facts::Facts;
use crate::gemm::{Arithmetic, Epilogue, Format, Problem, Role, Rounding, Scalar, Signature, power_of_two};

/// The steepest slope of GELU.
const GELU_SLOPE: f64 = 1.13;
/// Covers, relative to the argument, both the erf and the tanh form, and a hardware tanh.
const GELU_SLACK: f64 = 1.0 / 1024.0;

/// An output may differ from the true value v by `of_magnitude` S + `of_value` |v| + `absolute`,
/// where S is the same expression as v with every term replaced by its magnitude.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bound {
    pub of_magnitude: f64,
    pub of_value: f64,
    pub absolute: f64,
}

/// Whether nothing can round before the output does.
pub fn is_exact(facts: &Facts, problem: &Problem, arithmetic: &Arithmetic) -> bool {
    let scales_exactly = problem.scales.d.is_none_or(|scale| Scalar::real(scale.into()).multiplies_exactly());
    has_exact_sums(facts, problem, arithmetic) && !problem.epilogue.has_gelu() && scales_exactly
}

/// Whether nothing can round before the activation.
pub fn has_exact_sums(facts: &Facts, problem: &Problem, arithmetic: &Arithmetic) -> bool {
    let needed = if arithmetic.three_m { facts.three_m_sum_bits } else { facts.sum_bits };
    // 3M adds the parts of an input, which can take one more bit.
    let input_bits = facts.input_bits + u32::from(arithmetic.three_m);
    // A quantised input may be multiplied by its scale before it is rounded.
    let is_long = |scale: &f32| problem.is_quantised() && !Scalar::real((*scale).into()).multiplies_exactly();
    let bits_of =
        |scale: f32| Scalar::real(scale.into()).quantum().map_or(0, |least| Facts::bits_for(scale.abs().into(), least));
    let scales = [problem.scales.a, problem.scales.b].into_iter().flatten().filter(is_long);
    let input_bits = input_bits + scales.map(bits_of).max().unwrap_or(0);
    let kept = if facts.rounds_once { arithmetic.accumulator_bits } else { arithmetic.sum_bits(problem.signature) };
    let inputs_fit = arithmetic.reduced_input.is_none_or(|format| input_bits <= format.bits);
    problem.signature.c.is_integer() || (inputs_fit && needed <= kept)
}

/// (1 + u)^n - 1: the relative error of n roundings in a row.
fn growth(roundings: f64, unit: f64) -> f64 {
    (roundings * unit.ln_1p()).exp_m1()
}

impl Bound {
    pub fn of_problem(facts: &Facts, problem: &Problem, arithmetic: &Arithmetic) -> Self {
        let all = [Role::ScaleA, Role::ScaleB, Role::ScaleC, Role::ScaleD, Role::ZeroA, Role::ZeroB];
        let scales = all.into_iter().filter(|&role| problem.optional_tensors().contains(role)).count();
        let bound = if has_exact_sums(facts, problem, arithmetic) {
            // Only GELU's own operations and the output's scale round, and S is the magnitude of what they are given.
            let curve = Arithmetic { reduced_input: None, split_k_in_output: false, ..*arithmetic };
            Self::new(problem.signature, &curve, 1, 0)
        } else {
            Self::new(problem.signature, arithmetic, facts.terms, scales + usize::from(problem.epilogue.has_bias()))
        };
        if !problem.epilogue.has_gelu() {
            return bound;
        }
        Self {
            of_magnitude: bound.of_magnitude * GELU_SLOPE + GELU_SLACK,
            absolute: bound.absolute * GELU_SLOPE,
            ..bound
        }
    }

    /// For sums of `terms` products, with `extra` operations beyond those of alpha and beta.
    pub fn new(signature: Signature, arithmetic: &Arithmetic, terms: usize, extra: usize) -> Self {
        let output = signature.c.format().unwrap_or(Format::F64);
        let spilled = signature.addend().format().unwrap_or(Format::F64);
        let accumulator = signature.accumulator().unwrap_or(Format::F64);
        let parts = signature.c.parts();
        // A term meets its product, at most one sum for each other term, alpha, and the sum with beta C.
        let operations = ((terms + 2) * parts + extra + if arithmetic.three_m { 4 } else { 0 }) as f64;
        // Truncation errs twice as far, and may strike each addend as well as each sum.
        let truncation_factor = if arithmetic.rounding == Rounding::Truncate { 2.0 } else { 1.0 };

        let unit = truncation_factor * power_of_two(-(arithmetic.accumulator_bits as i32));
        let mut relative = growth(operations * truncation_factor, unit);
        let mut compound = |error: f64| relative += (1.0 + relative) * error;
        if let Some(reduced) = arithmetic.reduced_input {
            compound(growth(2.0, truncation_factor * reduced.unit_roundoff()));
        }
        let narrows = output.bits < accumulator.bits;
        let spills = narrows && arithmetic.split_k_in_output;
        if spills {
            compound(growth(operations, spilled.unit_roundoff()));
        }
        let last = if narrows { output.unit_roundoff() } else { 0.0 };
        // Flushing is only a `should`, so each operation may lose all below the normal range.
        let flushed = operations * power_of_two(accumulator.min_exponent)
            + (if spills { operations } else { 1.0 } * power_of_two(spilled.min_exponent))
                .max(power_of_two(output.min_exponent));
        Self {
            of_magnitude: relative * if arithmetic.three_m { 2.0 } else { 1.0 } * (1.0 + last),
            of_value: last,
            absolute: flushed,
        }
    }

    /// The steepest slope of the epilogue's activation, if it has one.
    pub fn slope(epilogue: Epilogue) -> Option<f64> {
        if epilogue.has_gelu() { Some(GELU_SLOPE) } else { epilogue.has_relu().then_some(1.0) }
    }

    #[inline(always)]
    pub fn at(&self, value: f64, magnitude: f64) -> f64 {
        self.of_magnitude * magnitude + self.of_value * value.abs() + self.absolute
    }
}
