//! A recipe for values that a suite spells out. Its facts are measured, not designed.

use super::budget::Budget;
use super::facts::Facts;
use super::field::{Draw, Field, along};
use super::quantiser::Factor;
use super::recipe::Recipe;
use super::setting::Setting;
use crate::gemm::{Clause, Given, Operand, Scalar, Values, power_of_two};

/// The range of some values.
#[derive(Clone, Copy)]
struct Census {
    /// Of the finite ones; `None` if they are all zero.
    quantum: Option<i32>,
    largest: f64,
    smallest: f64,
    bits: u32,
    finite: bool,
}

impl Census {
    fn of(values: &[Scalar]) -> Self {
        let mut census = Self { quantum: None, largest: 0.0, smallest: f64::INFINITY, bits: 1, finite: true };
        for value in values {
            census.finite &= value.is_finite();
            if let Some(quantum) = value.quantum().filter(|_| value.is_finite()) {
                census.quantum = Some(census.quantum.map_or(quantum, |least| least.min(quantum)));
                census.largest = census.largest.max(value.magnitude());
                census.bits = census.bits.max(Facts::bits_for(value.magnitude(), quantum));
                let parts = [value.re.abs(), value.im.abs()].into_iter().filter(|part| *part > 0.0);
                census.smallest = parts.fold(census.smallest, f64::min);
            }
        }
        census
    }
}

pub fn recipe(given: &Given, setting: &Setting, group_index: usize) -> Recipe {
    let (problem, group) = (setting.problem, setting.group);
    let mut recipe = Recipe::new(Facts::default());
    let mut census_of = |operand: Operand, values: Option<&Values>, used: bool| {
        let Some(values) = values else {
            // Left out, so small integers stand in.
            let small = Budget::small(setting).recipe(setting, 0);
            recipe.fields[operand] = Field { shift: 0, ..small.fields[operand].clone() };
            return Census::of(&[Scalar::ONE, Scalar::real(16.0)][..2 * usize::from(used)]);
        };
        let stored = problem.stored(group, operand);
        let earlier = problem.groups[..group_index].iter();
        recipe.fields[operand].draw = Draw::Given {
            values: values.clone(),
            first: earlier.map(|group| problem.stored(group, operand).elements() * group.count).sum(),
            size: stored.elements(),
            length: stored.length,
            along: along(problem, group, operand),
        };
        Census::of(if used { values.as_slice() } else { &[] })
    };
    let a = census_of(Operand::A, Some(&given.a), setting.depth() > 0);
    let b = census_of(Operand::B, Some(&given.b), setting.depth() > 0);
    let c = census_of(Operand::C, given.c.as_ref(), !setting.beta.is_zero());
    let bias = census_of(Operand::Bias, given.bias.as_ref(), problem.epilogue.has_bias());

    recipe.quantisers = setting.quantisers();
    for quantiser in recipe.quantisers.iter_mut().flat_map(|both| both.iter_mut().flatten()) {
        if let Factor::Drawn { .. } = quantiser.factor {
            quantiser.factor = Factor::Given(1.0);
        }
    }

    let sum = |terms: &[Option<i32>]| terms.iter().copied().sum::<Option<i32>>();
    let unscaled = sum(&[a.quantum, b.quantum]);
    let scaled = [sum(&[unscaled, setting.alpha.quantum()]), sum(&[c.quantum, setting.beta.quantum()]), bias.quantum];
    let quantum = scaled.into_iter().flatten().min().unwrap_or(0);
    let products = setting.depth() as f64 * a.largest * b.largest;
    let total = |weight: f64| {
        setting.alpha.magnitude() * products * weight + setting.beta.magnitude() * c.largest + bias.largest
    };
    let largest = total(1.0).max(products);
    // Inputs of two widths each have a range of their own, and no unit flushes the narrowest types.
    let inputs = if problem.is_quantised() { setting.weakest.reduced_input } else { setting.input_format() };
    let inputs_fit = inputs.is_none_or(|format| a.largest.max(b.largest) <= format.max);
    let overflows = !inputs_fit || !setting.sums_in_range(0, largest);
    let least = setting.sum_format().map_or(0, |format| format.least_exponent());
    let on_grid = quantum.min(unscaled.unwrap_or(0)) >= least && !overflows;
    let bits = |weight| if on_grid { Facts::bits_for(total(weight), quantum) } else { Facts::UNBOUNDED };
    let subnormal = inputs.zip(setting.sum_format()).is_some_and(|(inputs, sums)| {
        let smallest_sum = (a.smallest * b.smallest * setting.alpha.magnitude().min(1.0)).min(c.smallest);
        a.smallest.min(b.smallest) < power_of_two(inputs.min_exponent) || smallest_sum < power_of_two(sums.min_exponent)
    });
    recipe.facts = Facts {
        input_bits: a.bits.max(b.bits),
        sum_bits: bits(1.0),
        three_m_sum_bits: bits(2.0),
        terms: setting.depth(),
        rounds_once: false,
        largest,
        grid: None,
        non_finite: overflows || !(a.finite && b.finite && c.finite && bias.finite),
        is_known: given.expect.is_some(),
        clause: subnormal.then_some(Clause::Subnormals),
    };
    recipe
}
