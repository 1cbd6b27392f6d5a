//! The recipe for each kind of generated data (exact, mantissa, real and so on), for products that are not quantised.

use super::budget::Budget;
use super::constraints::Constraints;
use super::facts::{Facts, binade};
use super::field::{Along, Distribution, Field, Mask, NonFiniteValues, Parts, Spread, TAIL_BINADES, derive};
use super::recipe::Recipe;
use crate::gemm::{Clause, DataKind, Format, Group, Operand, Scalar, power_of_two};

/// The least and the greatest exponent of the product of two values of `mantissa` data.
pub const PRODUCT_RANGE: [i32; 2] = [-4, 4];

/// How many different sets of data the kind needs to do its job.
pub fn rounds(kind: DataKind, constraints: &Constraints) -> usize {
    let reads_c = !constraints.beta.is_zero();
    match kind {
        DataKind::Exact => Budget::small(constraints).rounds(constraints),
        DataKind::Mantissa if constraints.signature.a.is_integer() => 1,
        DataKind::Mantissa | DataKind::Subnormals => 3,
        DataKind::Specials => 2 + usize::from(reads_c),
        DataKind::Accumulator
        | DataKind::Spread
        | DataKind::Real
        | DataKind::Positive
        | DataKind::HeavyTailed
        | DataKind::Overflow => 1,
    }
}

/// `key` is for the choices that A, B and C must make alike.
pub fn recipe(kind: DataKind, constraints: &Constraints, round: usize, key: u32) -> Recipe {
    let small = || Budget::small(constraints).recipe(constraints, round);
    let (mut recipe, clause) = match (kind, constraints.input_format().zip(constraints.sum_format())) {
        (DataKind::Exact, _) => (small(), None),
        (DataKind::Accumulator, _) => (Budget::large(constraints).recipe(constraints, round), Some(Clause::Precision)),
        (_, None) => (full_range(constraints), Some(Clause::Precision)),
        (DataKind::Mantissa, Some(_)) => (mantissa(constraints, round, key), Some(Clause::Precision)),
        (DataKind::Real, Some(formats)) => (real(constraints, formats, true), None),
        (DataKind::Positive, Some(formats)) => (real(constraints, formats, false), None),
        (DataKind::HeavyTailed, Some(formats)) => (heavy_tailed(constraints, formats), None),
        (DataKind::Spread, Some(formats)) => (spread(small(), constraints, formats, key), Some(Clause::Precision)),
        (DataKind::Specials, Some(_)) => (specials(small(), constraints, round), None),
        (DataKind::Overflow, Some(formats)) => (overflow(small(), constraints, formats), None),
        (DataKind::Subnormals, Some(formats)) => {
            (subnormals(small(), constraints, formats, round), Some(Clause::Subnormals))
        }
    };
    recipe.facts.clause = clause;
    recipe
}

impl Recipe {
    fn set_shifts(&mut self, a: i32, b: i32) {
        for (operand, shift) in [(Operand::A, a), (Operand::B, b), (Operand::C, a + b), (Operand::Bias, a + b)] {
            self.fields[operand].shift = shift;
        }
        self.facts.grid = None;
    }
}

/// Every value of the integer types, where 32 bits can hold the sums.
fn full_range(constraints: &Constraints) -> Recipe {
    let mut recipe = Budget::small(constraints).recipe(constraints, 0);
    let products = constraints.depth() as f64 * 255.0 * 255.0;
    let largest = constraints.alpha.magnitude() * products + recipe.facts.largest;
    if largest >= power_of_two(31) {
        return Budget::large(constraints).recipe(constraints, 0);
    }
    for operand in [Operand::A, Operand::B] {
        let distribution = match constraints.problem.element(operand) {
            element if element.is_sub_byte() => Distribution::Codes { element, signed: true },
            element => Distribution::Bytes { least: element.range().0 as i32 },
        };
        recipe.fields[operand] = Field { distribution, ..Field::default() };
    }
    let sum_bits = Facts::bits_for(largest, constraints.quantum());
    recipe.facts = Facts { input_bits: 8, sum_bits, terms: constraints.depth(), largest, ..recipe.facts };
    recipe
}

/// Each output is one product, or beta times one element of C, and needs a full mantissa. In turn A supplies the bits,
/// then B, then each supplies half. If alpha is no power of two, it supplies them instead.
fn mantissa(constraints: &Constraints, round: usize, key: u32) -> Recipe {
    let (input, sum) = (constraints.input_bits(), constraints.weakest.accumulator_bits);
    let bits = match round % 3 {
        _ if !constraints.alpha.multiplies_exactly() => [1, 1],
        2 => [input.min(sum.div_ceil(2)), input.min(sum / 2)],
        _ => [input, 1],
    };
    one_product_each(constraints, if round % 3 == 1 { Operand::B } else { Operand::A }, bits, PRODUCT_RANGE, key)
}

/// One input is dense, and the other has one value in each line. Their products' exponents lie in the range given.
pub fn one_product_each(
    constraints: &Constraints,
    dense: Operand,
    [dense_bits, sparse_bits]: [u32; 2],
    [lowest, highest]: [i32; 2],
    key: u32,
) -> Recipe {
    let (Constraints { group, alpha, beta, .. }, sum) = (*constraints, constraints.weakest.accumulator_bits);
    let c_bits =
        constraints.signature.c.format().filter(|_| beta.multiplies_exactly()).map_or(1, |format| format.bits.min(sum));
    let (sparse, outers, along) = match dense {
        Operand::B => (Operand::A, group.m, Along::Inner),
        _ => (Operand::B, group.n, Along::Outer),
    };
    let bits_of = |scalar: Scalar| {
        let part =
            |value: f64| Scalar::real(value).quantum().map_or(1, |quantum| Facts::bits_for(value.abs(), quantum));
        part(scalar.re).max(part(scalar.im))
    };
    let times = |left: u32, right: u32| left + right - u32::from(left == 1 || right == 1);
    let product_bits = times(times(dense_bits, sparse_bits), bits_of(alpha));
    let parts = [alpha.re, alpha.im, beta.re, beta.im].map(f64::abs).into_iter().filter(|part| *part > 0.0);
    let in_range =
        parts.clone().all(|part| constraints.sums_in_range(binade(part).0 + lowest, part * power_of_two(highest)));
    let mut recipe = Recipe::new(Facts {
        input_bits: dense_bits,
        sum_bits: match in_range && !constraints.problem.epilogue.has_bias() {
            true => product_bits.max(times(c_bits, bits_of(beta))),
            false => Facts::UNBOUNDED,
        },
        three_m_sum_bits: Facts::UNBOUNDED,
        terms: constraints.depth().min(1),
        ..Facts::default()
    });

    let field = |bits: u32, mask: Mask, whole: bool| {
        let parts = if whole || !constraints.signature.is_complex() { Parts::Both } else { Parts::Either };
        Field { distribution: Distribution::Mantissa { bits }, mask, parts, ..Field::default() }
    };
    let third = |along, inside| match beta.is_zero() || alpha.is_zero() {
        true => Mask::All,
        false => Mask::Third { along, key: key % 3, inside },
    };
    let one_each = Mask::OneEach { depth: group.k.max(1) as u32, step: (group.k / outers.max(1)) as u32 | 1 };
    recipe.fields[dense] = field(dense_bits, third(Along::Outer, false), alpha.multiplies_exactly());
    recipe.fields[sparse] = field(sparse_bits, one_each, false);
    recipe.fields[Operand::C] = field(c_bits, third(along, true), beta.multiplies_exactly());
    recipe.fields[Operand::Bias] = field(1, Mask::All, true);
    recipe
}

/// Uniform values with every bit in use. None is subnormal, and no sum can overflow.
pub fn real(constraints: &Constraints, (inputs, sums): (Format, Format), signed: bool) -> Recipe {
    let top = (headroom(constraints, sums) / 2).clamp(inputs.min_exponent / 2, 0);
    let mut recipe = Recipe::new(Facts {
        input_bits: constraints.signature.a.format().map_or(0, |format| format.bits),
        sum_bits: Facts::UNBOUNDED,
        three_m_sum_bits: Facts::UNBOUNDED,
        terms: constraints.depth(),
        ..Facts::default()
    });
    for (operand, top, range) in
        [(Operand::A, top, inputs), (Operand::B, top, inputs), (Operand::C, 0, sums), (Operand::Bias, 0, sums)]
    {
        if let Some(format) = constraints.problem.element(operand).format() {
            recipe.fields[operand].distribution =
                Distribution::Uniform { format, top, floor: power_of_two(range.min_exponent), signed };
        }
    }
    recipe
}

/// The binades by which products of values below 1 could grow before a sum overflows.
fn headroom(constraints: &Constraints, sums: Format) -> i32 {
    sums.max_exponent() - 2 - binade(constraints.alpha.magnitude().max(1.0) * constraints.depth() as f64 * 6.0).0
}

/// Uniform weights in A, and in B activations with rare outliers, which reach as high as the types have room for.
fn heavy_tailed(constraints: &Constraints, (inputs, sums): (Format, Format)) -> Recipe {
    let mut recipe = real(constraints, (inputs, sums), true);
    if let Distribution::Uniform { format, top, floor, .. } = recipe.fields[Operand::B].distribution {
        let lift = (headroom(constraints, sums) - 2 * top).min(inputs.max_exponent() - top).clamp(0, TAIL_BINADES);
        recipe.fields[Operand::B].distribution = Distribution::HeavyTailed { format, top: top + lift, floor };
    }
    recipe
}

/// Exact data times 2^(row + depth) in A and 2^(column - depth) in B. Each output's products keep
/// one scale, so ordinary sums stay exact, while fixed-point and Strassen-like methods do not.
fn spread(mut recipe: Recipe, constraints: &Constraints, (inputs, sums): (Format, Format), key: u32) -> Recipe {
    let shift = recipe.fields[Operand::A].shift;
    let scalar_reach = binade(constraints.alpha.magnitude().max(1.0)).0.max(-constraints.quantum());
    let input_reach =
        ((inputs.max_exponent() - 4).min(-inputs.min_exponent) - shift.abs() - scalar_reach).clamp(0, 800) * 3 / 4;
    let sum_reach = (sums.max_exponent() - 1 - binade(recipe.facts.largest).0 - 2 * shift)
        .min(constraints.quantum().min(0) + 2 * shift - sums.min_exponent);
    let outer = if constraints.problem.epilogue.has_bias() { 0 } else { (input_reach / 3).min(sum_reach / 2).max(0) };
    let [rows, columns, depth] = [(0, outer), (1, outer), (2, input_reach - outer)]
        .map(|(number, reach)| Spread { key: derive(key, number), reach });
    recipe.fields[Operand::A].spread = Some((rows, depth));
    recipe.fields[Operand::B].spread = Some((columns, Spread { reach: -depth.reach, ..depth }));
    recipe.fields[Operand::C].spread = Some((rows, columns));
    recipe.facts.grid = None;
    recipe
}

/// Exact data with Inf and NaN in A, then in B, then in C. They meet zeros in the other input.
fn specials(mut recipe: Recipe, constraints: &Constraints, round: usize) -> Recipe {
    let Group { m, n, k, .. } = *constraints.group;
    let (operand, other, outers, depth) = match round % rounds(DataKind::Specials, constraints) {
        0 => (Operand::A, Operand::B, m, k),
        1 => (Operand::B, Operand::A, n, k),
        _ => (Operand::C, Operand::A, m, n),
    };
    let has_infinity = constraints.problem.element(operand).format().is_some_and(|format| format.has_infinity);
    let infinity = if has_infinity { f64::INFINITY } else { f64::NAN };
    recipe.fields[operand].non_finite = Some(NonFiniteValues { outers: outers as u32, depth: depth as u32, infinity });
    if matches!(recipe.fields[other].mask, Mask::All) {
        recipe.fields[other].mask = Mask::Most;
    }
    recipe.facts = Facts { non_finite: true, grid: None, ..recipe.facts };
    recipe
}

/// Positive exact data whose sums lie on both sides of the largest number. They only grow,
/// so whether one overflows does not depend on its order.
fn overflow(mut recipe: Recipe, constraints: &Constraints, (inputs, sums): (Format, Format)) -> Recipe {
    let mut mean = recipe.facts.terms.max(1) as f64;
    for operand in [Operand::A, Operand::B] {
        let field = &mut recipe.fields[operand];
        if let Distribution::Integers { least, greatest, signed } = &mut field.distribution {
            *signed = false;
            mean *= f64::from(*least + *greatest) / 2.0;
        }
        field.parts = Parts::Real;
    }
    let wanted = sums.max_exponent() + 1 - binade(mean).0;
    let highest = inputs.max_exponent() - 4;
    let a = (wanted / 2).min(highest);
    recipe.set_shifts(a, (wanted - a).min(highest));
    // Rows and columns a little apart in scale, since long sums all lie near their mean.
    let apart = |key| Some((Spread { key, reach: 1 }, Spread::default()));
    (recipe.fields[Operand::A].spread, recipe.fields[Operand::B].spread) = (apart(1), apart(2));
    recipe.facts.non_finite = constraints.depth() > 0;
    recipe
}

/// Exact data scaled so that A is subnormal, then B, then only C and the results.
fn subnormals(mut recipe: Recipe, constraints: &Constraints, (inputs, sums): (Format, Format), round: usize) -> Recipe {
    let lift = -constraints.quantum().min(0);
    let tiny = inputs.least_exponent() + lift;
    let large = (-tiny).min(inputs.max_exponent() - 4 - binade(constraints.alpha.magnitude().max(1.0)).0);
    let results = sums.least_exponent() + lift;
    let (a, b) = match round % 3 {
        2 if results - results / 2 >= inputs.min_exponent => (results / 2, results - results / 2),
        1 => (large, tiny),
        _ => (tiny, large),
    };
    // Scalars with many bits, or far from 1, can leave a narrow type no room. The data then stays ordinary.
    let holds = |shift| (inputs.least_exponent()..=inputs.max_exponent() - 4).contains(&shift);
    if holds(a) && holds(b) && a + b >= results && recipe.facts.largest * power_of_two(a + b) <= sums.max {
        recipe.set_shifts(a, b);
    }
    recipe
}
