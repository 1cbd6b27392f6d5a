//! A recipe for values that a suite spells out. Its facts are measured, not designed.

use super::budget::Budget;
use super::constraints::Constraints;
use super::facts::Facts;
use super::field::{Distribution, Field, along};
use super::quantiser::Factor;
use super::recipe::Recipe;
use crate::gemm::{Clause, Given, Operand, Scalar, Values, power_of_two};

/// The range of some values.
#[derive(Clone, Copy)]
struct ValueRange {
    /// Of the finite ones; `None` if they are all zero.
    quantum: Option<i32>,
    largest: f64,
    smallest: f64,
    bits: u32,
    finite: bool,
}

impl ValueRange {
    fn of(values: &[Scalar]) -> Self {
        let mut range = Self { quantum: None, largest: 0.0, smallest: f64::INFINITY, bits: 1, finite: true };
        for value in values {
            range.finite &= value.is_finite();
            if let Some(quantum) = value.quantum().filter(|_| value.is_finite()) {
                range.quantum = Some(range.quantum.map_or(quantum, |least| least.min(quantum)));
                range.largest = range.largest.max(value.magnitude());
                range.bits = range.bits.max(Facts::bits_for(value.magnitude(), quantum));
                let parts = [value.re.abs(), value.im.abs()].into_iter().filter(|part| *part > 0.0);
                range.smallest = parts.fold(range.smallest, f64::min);
            }
        }
        range
    }
}

pub fn recipe(given: &Given, constraints: &Constraints, group_index: usize) -> Recipe {
    let (problem, group) = (constraints.problem, constraints.group);
    let mut recipe = Recipe::new(Facts::default());
    let mut range_of = |operand: Operand, values: Option<&Values>, used: bool| {
        let Some(values) = values else {
            // Left out, so small integers stand in.
            let small = Budget::small(constraints).recipe(constraints, 0);
            recipe.fields[operand] = Field { shift: 0, ..small.fields[operand].clone() };
            return ValueRange::of(&[Scalar::ONE, Scalar::real(16.0)][..2 * usize::from(used)]);
        };
        let stored = problem.stored(group, operand);
        let earlier = problem.groups[..group_index].iter();
        recipe.fields[operand].distribution = Distribution::Given {
            values: values.clone(),
            first: earlier.map(|group| problem.stored(group, operand).elements() * group.count).sum(),
            size: stored.elements(),
            length: stored.length,
            along: along(problem, group, operand),
        };
        ValueRange::of(if used { values.as_slice() } else { &[] })
    };
    let a = range_of(Operand::A, Some(&given.a), constraints.depth() > 0);
    let b = range_of(Operand::B, Some(&given.b), constraints.depth() > 0);
    let c = range_of(Operand::C, given.c.as_ref(), !constraints.beta.is_zero());
    let bias = range_of(Operand::Bias, given.bias.as_ref(), problem.epilogue.has_bias());

    recipe.quantisers = constraints.quantisers();
    for quantiser in recipe.quantisers.iter_mut().flat_map(|both| both.iter_mut().flatten()) {
        if let Factor::Drawn { .. } = quantiser.factor {
            quantiser.factor = Factor::Given(1.0);
        }
    }

    let sum = |terms: &[Option<i32>]| terms.iter().copied().sum::<Option<i32>>();
    let unscaled = sum(&[a.quantum, b.quantum]);
    let scaled =
        [sum(&[unscaled, constraints.alpha.quantum()]), sum(&[c.quantum, constraints.beta.quantum()]), bias.quantum];
    let quantum = scaled.into_iter().flatten().min().unwrap_or(0);
    let products = constraints.depth() as f64 * a.largest * b.largest;
    let total = |weight: f64| {
        constraints.alpha.magnitude() * products * weight + constraints.beta.magnitude() * c.largest + bias.largest
    };
    let largest = total(1.0).max(products);
    // Inputs of two widths each have a range of their own, and no unit flushes the narrowest types.
    let inputs = if problem.is_quantised() { constraints.weakest.reduced_input } else { constraints.input_format() };
    let inputs_fit = inputs.is_none_or(|format| a.largest.max(b.largest) <= format.max);
    let overflows = !inputs_fit || !constraints.sums_in_range(0, largest);
    let least = constraints.sum_format().map_or(0, |format| format.least_exponent());
    let on_grid = quantum.min(unscaled.unwrap_or(0)) >= least && !overflows;
    let bits = |weight| if on_grid { Facts::bits_for(total(weight), quantum) } else { Facts::UNBOUNDED };
    let subnormal = inputs.zip(constraints.sum_format()).is_some_and(|(inputs, sums)| {
        let smallest_sum = (a.smallest * b.smallest * constraints.alpha.magnitude().min(1.0)).min(c.smallest);
        a.smallest.min(b.smallest) < power_of_two(inputs.min_exponent) || smallest_sum < power_of_two(sums.min_exponent)
    });
    recipe.facts = Facts {
        input_bits: a.bits.max(b.bits),
        sum_bits: bits(1.0),
        three_m_sum_bits: bits(2.0),
        terms: constraints.depth(),
        rounds_once: false,
        largest,
        grid: None,
        non_finite: overflows || !(a.finite && b.finite && c.finite && bias.finite),
        is_known: given.expect.is_some(),
        clause: subnormal.then_some(Clause::Subnormals),
    };
    recipe
}
