//! The recipe for each kind of data for a quantised product, in which every scale and every zero point must matter.

use super::budget::Budget;
use super::constraints::{Constraints, FROM_ZERO_POINT, INPUTS};
use super::design::{self, PRODUCT_RANGE};
use super::facts::{Facts, binade};
use super::field::{Distribution, derive};
use super::quantiser::{Factor, Swing};
use super::recipe::Recipe;
use crate::gemm::{Clause, DataKind, ElementType, Format, Operand, power_of_two};

/// The largest exponent of a swing: on ordinary data, and on `spread` data.
const USUAL_REACH: i32 = 3;
const EXTREME_REACH: i32 = 100;
/// Two drawn factors multiply a product by less than this.
const FACTORS: f64 = 16.0;

pub fn rounds(kind: DataKind, constraints: &Constraints) -> usize {
    let has_long_scales = INPUTS.iter().any(|&input| scale_bits(constraints, input) > 1);
    match kind {
        DataKind::Exact => Budget::small(constraints).rounds(constraints),
        DataKind::Mantissa if constraints.zero_point_bits() > 0 => 2,
        DataKind::Mantissa if has_long_scales => 4,
        DataKind::Mantissa | DataKind::Spread => 2,
        _ => 1,
    }
}

/// For a floating-point output. A suite cannot ask for the kinds that this leaves out.
pub fn recipe(kind: DataKind, constraints: &Constraints, round: usize, key: u32) -> Recipe {
    let small = || Budget::small(constraints).recipe(constraints, round);
    let swing = |reach, extremes| Swing { key: derive(key, 3), reach, period: 0, extremes };
    let (mut recipe, clause) = match kind {
        DataKind::Mantissa if constraints.zero_point_bits() > 0 => (every_zero_point(constraints, round), None),
        DataKind::Mantissa => (mantissa(constraints, round, key), Some(Clause::Precision)),
        DataKind::Accumulator if constraints.zero_point_bits() > 0 => {
            (large_activations(constraints), Some(Clause::Precision))
        }
        DataKind::Accumulator => (accumulator(constraints, round), Some(Clause::Precision)),
        DataKind::Real | DataKind::Positive => (real(constraints, kind == DataKind::Real), None),
        DataKind::Spread => (
            with_swing(small(), constraints, swing(EXTREME_REACH, Some(round.is_multiple_of(2)))),
            Some(Clause::Precision),
        ),
        _ => (with_swing(small(), constraints, swing(USUAL_REACH, None)), None),
    };
    recipe.facts.clause = clause;
    recipe
}

/// The significant bits that an input's drawn scales can have.
fn scale_bits(constraints: &Constraints, input: Operand) -> u32 {
    if constraints.draws_scales(input) { constraints.scale_format().bits } else { 1 }
}

/// Such a type has so few codes that data draws among them all.
fn has_few_codes(element: ElementType) -> bool {
    element.is_integer() || element.is_sub_byte()
}

/// The swing cancels in every product, so it costs no bits. Its reach is cut until no order of multiplying can leave a range.
fn with_swing(mut recipe: Recipe, constraints: &Constraints, swing: Swing) -> Recipe {
    let Some([Some(a), Some(b)]) = recipe.quantisers.as_deref_mut() else { return recipe };
    let Some(grid) = recipe.facts.grid.filter(|_| INPUTS.iter().all(|&input| constraints.draws_scales(input))) else {
        return recipe;
    };
    let (lift, shifts) = (a.lift.max(b.lift), grid.shift_a.abs() + grid.shift_b.abs());
    let within = |format: Format| (-format.min_exponent - lift).min(format.max_exponent() - 5);
    let of_sums = 120 - shifts - binade(recipe.facts.largest).0.max(-grid.quantum);
    let formats = [Some(constraints.scale_format()), constraints.weakest.reduced_input];
    let reach = formats.into_iter().flatten().map(within).fold(swing.reach.min(of_sums), i32::min).max(0);
    let (shorter, longer) = (a.block.depth.min(b.block.depth), a.block.depth.max(b.block.depth));
    let period = if shorter > 0 && longer.is_multiple_of(shorter) { longer } else { 0 };
    let swing = Swing { reach, period, extremes: swing.extremes.filter(|_| reach >= 2), ..swing };
    (a.swing, b.swing) = (swing, Swing { reach: -reach, ..swing });
    recipe
}

/// Each output is one product, which needs every bit of A's elements, then of B's, of A's scales and of B's.
fn mantissa(constraints: &Constraints, round: usize, key: u32) -> Recipe {
    let (dense, is_of_scales) = (INPUTS[round % 2], round % rounds(DataKind::Mantissa, constraints) >= 2);
    let element = constraints.problem.element(dense);
    let (sums, is_plain) = (constraints.weakest.accumulator_bits, constraints.alpha.multiplies_exactly());
    // A short output would round a lone scale just as a faulty kernel does. Times 3, the two differ at a third of the outputs.
    let is_tripled = is_of_scales
        && is_plain
        && constraints.signature.c.format().is_some_and(|output| output.bits + 2 < sums.min(Format::F32.bits));
    let room =
        constraints.weakest.reduced_input.map_or(u32::MAX, |format| format.bits).min(sums - 2 * u32::from(is_tripled));
    let bits = match () {
        () if !is_plain => 1,
        () if is_of_scales => scale_bits(constraints, dense).min(room),
        () => element.format().map_or(element.bits() as u32, |format| format.bits).min(room),
    };
    let (range, other_bits) = ([PRODUCT_RANGE[0] - 4, PRODUCT_RANGE[1] + 10], 1 + u32::from(is_tripled));
    let mut recipe = design::one_product_each(constraints, dense, [bits, other_bits], range, key);
    recipe.facts.input_bits = bits.max(other_bits);
    recipe.facts.rounds_once = is_plain && constraints.beta.is_zero();
    for input in INPUTS {
        let (element, has_every_code) =
            (constraints.problem.element(input), input == dense && !is_of_scales && bits > 1);
        let bits = if has_every_code {
            bits
        } else if input == dense {
            1
        } else {
            other_bits
        };
        let ones = (1 << bits.min(2)) - 1;
        recipe.fields[input].distribution = match () {
            () if !has_few_codes(element) => Distribution::Mantissa { bits },
            () if has_every_code => Distribution::Codes { element, signed: true },
            () => Distribution::Integers { least: ones, greatest: ones, signed: element.range().0 < 0.0 },
        };
    }
    recipe.quantisers = constraints.quantisers();
    if let Some(quantiser) = recipe.quantiser_mut(dense).filter(|_| is_of_scales && constraints.draws_scales(dense)) {
        quantiser.factor = Factor::Drawn { bits };
    }
    recipe
}

/// The elements lie above their zero points, which reach down to the type's least value; and then the reverse.
fn every_zero_point(constraints: &Constraints, round: usize) -> Recipe {
    let mut recipe = Budget::small(constraints).recipe(constraints, 0);
    for input in INPUTS.into_iter().filter(|&input| constraints.problem.has_zero_points(input)) {
        if let Distribution::Integers { signed, .. } = &mut recipe.fields[input].distribution {
            *signed = false;
        }
        let [least, greatest] = <[f64; 2]>::from(constraints.problem.element(input).range()).map(|end| end as i32);
        let quantiser = recipe.quantiser_mut(input).expect("it has blocks");
        (quantiser.sign, quantiser.zero_points) = match round % 2 {
            0 => (1.0, Some([least, greatest - FROM_ZERO_POINT])),
            _ => (-1.0, Some([least + FROM_ZERO_POINT, greatest])),
        };
    }
    recipe
}

/// The elements lie at the top of their range, so that their sums leave f16's before the scales bring them back.
fn accumulator(constraints: &Constraints, round: usize) -> Recipe {
    let mut recipe = Budget::large(constraints).recipe(constraints, round);
    let has_the_range = constraints.scale_format().min_exponent <= Format::F32.min_exponent;
    for input in INPUTS.into_iter().filter(|&input| has_the_range && constraints.draws_scales(input)) {
        let (element, field) = (constraints.problem.element(input), &recipe.fields[input]);
        let Distribution::Integers { greatest, .. } = field.distribution else { continue };
        let lift = binade(element.range().1 / f64::from(greatest)).0 - field.shift;
        if let Some(quantiser) = recipe.quantiser_mut(input).filter(|_| element.bits() <= 8 && !element.is_integer()) {
            quantiser.lift = lift;
        }
    }
    // A library that declares partial sums in an f16 output then has an excuse.
    recipe.facts.non_finite = constraints.signature.c == ElementType::F16;
    recipe
}

/// Zero points multiply sums of the other input. Here those leave f16's range, and small scales bring them back.
fn large_activations(constraints: &Constraints) -> Recipe {
    let mut recipe = Budget::small(constraints).recipe(constraints, 0);
    let weights = if constraints.problem.has_zero_points(Operand::B) { Operand::B } else { Operand::A };
    let (activations, sums) = (INPUTS[1 - weights as usize], constraints.sum_format().expect("the output is a float"));
    let Distribution::Integers { greatest, signed, .. } = &mut recipe.fields[activations].distribution else {
        return recipe;
    };
    *signed = false;
    let (to_the_top, element) =
        (binade(Format::F16.max / f64::from(*greatest)).0, constraints.problem.element(activations));
    let is_plain =
        element.bits() >= 16 && constraints.problem.block(activations).is_none() && constraints.draws_scales(weights);
    let Some(mut grid) = recipe.facts.grid.filter(|_| is_plain) else { return recipe };
    let largest = recipe.facts.largest * power_of_two(grid.shift_a + grid.shift_b);
    let quantiser = recipe.quantiser_mut(weights).expect("it has blocks");
    let formats = [Some(constraints.scale_format()), constraints.weakest.reduced_input].into_iter().flatten();
    let down = formats.map(|format| -format.min_exponent - quantiser.lift).fold(to_the_top, i32::min).max(0);
    let up = to_the_top.min(down + (sums.max_exponent() - 1 - binade(largest).0).max(0));
    quantiser.lift += down;
    for (operand, more) in [(activations, up), (weights, -down), (Operand::C, up - down), (Operand::Bias, up - down)] {
        recipe.fields[operand].shift += more;
    }
    [grid.shift_a, grid.shift_b] = INPUTS.map(|input| recipe.fields[input].shift);
    recipe.facts = Facts { grid: Some(grid), non_finite: constraints.signature.c == ElementType::F16, ..recipe.facts };
    recipe
}

/// Every bit of the elements and of the scales is in use. The scales, or else the elements, keep the sums in range.
fn real(constraints: &Constraints, signed: bool) -> Recipe {
    let sums = constraints.sum_format().expect("the output is a float");
    let mut recipe = design::real(constraints, (sums, sums), signed);
    recipe.quantisers = constraints.quantisers();
    let mut largest = constraints.alpha.magnitude().max(1.0) * constraints.depth() as f64 * FACTORS;
    let top = ((sums.max_exponent() - 2 - binade(largest).0) / 2).min(0);
    for input in INPUTS {
        let element = constraints.problem.element(input);
        let (distribution, own_top) = match element.format().filter(|_| !has_few_codes(element)) {
            Some(format) => {
                let top = top.max(format.min_exponent / 2);
                (Distribution::Uniform { format, top, floor: power_of_two(format.min_exponent), signed }, top)
            }
            None => (Distribution::Codes { element, signed }, binade(element.range().1).0 + 1),
        };
        recipe.fields[input].distribution = distribution;
        largest *= power_of_two(own_top);
        if let Some(quantiser) = recipe.quantiser_mut(input).filter(|_| constraints.draws_scales(input)) {
            let lift = (own_top - top).min(-constraints.scale_format().min_exponent);
            (quantiser.lift, quantiser.factor) = (lift, Factor::Drawn { bits: scale_bits(constraints, input) });
            recipe.fields[input].shift = -lift;
        }
    }
    recipe.facts = Facts { non_finite: largest > sums.max, ..recipe.facts };
    recipe
}
