//! The design of each kind of data for a quantised product, in which every scale and every zero point must matter.

use super::budget::Budget;
use super::design::{self, PRODUCT_RANGE};
use super::facts::{Facts, binade};
use super::field::{Draw, derive};
use super::quantiser::{Factor, Swing};
use super::recipe::Recipe;
use super::setting::{FROM_ZERO_POINT, INPUTS, Setting};
use crate::gemm::{Clause, DataKind, ElementType, Format, Operand, power_of_two};

/// The largest exponent of a swing: on ordinary data, and on `spread` data.
const USUAL_REACH: i32 = 3;
const EXTREME_REACH: i32 = 100;
/// Two drawn factors multiply a product by less than this.
const FACTORS: f64 = 16.0;

pub fn rounds(kind: DataKind, setting: &Setting) -> usize {
    let has_long_scales = INPUTS.iter().any(|&input| scale_bits(setting, input) > 1);
    match kind {
        DataKind::Exact => Budget::small(setting).rounds(setting),
        DataKind::Mantissa if setting.zero_point_bits() > 0 => 2,
        DataKind::Mantissa if has_long_scales => 4,
        DataKind::Mantissa | DataKind::Spread => 2,
        _ => 1,
    }
}

/// For a floating-point output. A suite cannot ask for the kinds that this leaves out.
pub fn recipe(kind: DataKind, setting: &Setting, round: usize, key: u32) -> Recipe {
    let small = || Budget::small(setting).recipe(setting, round);
    let swing = |reach, extremes| Swing { key: derive(key, 3), reach, period: 0, extremes };
    let (mut recipe, clause) = match kind {
        DataKind::Mantissa if setting.zero_point_bits() > 0 => (every_zero_point(setting, round), None),
        DataKind::Mantissa => (mantissa(setting, round, key), Some(Clause::Precision)),
        DataKind::Accumulator if setting.zero_point_bits() > 0 => (large_activations(setting), Some(Clause::Precision)),
        DataKind::Accumulator => (accumulator(setting, round), Some(Clause::Precision)),
        DataKind::Real | DataKind::Positive => (real(setting, kind == DataKind::Real), None),
        DataKind::Spread => {
            (with_swing(small(), setting, swing(EXTREME_REACH, Some(round.is_multiple_of(2)))), Some(Clause::Precision))
        }
        _ => (with_swing(small(), setting, swing(USUAL_REACH, None)), None),
    };
    recipe.facts.clause = clause;
    recipe
}

/// The significant bits that an input's drawn scales can have.
fn scale_bits(setting: &Setting, input: Operand) -> u32 {
    if setting.draws_scales(input) { setting.scale_format().bits } else { 1 }
}

/// Such a type has so few codes that data draws among them all.
fn has_few_codes(element: ElementType) -> bool {
    element.is_integer() || element.is_sub_byte()
}

/// The swing cancels in every product, so it costs no bits. Its reach is cut until no order of multiplying can leave a range.
fn with_swing(mut recipe: Recipe, setting: &Setting, swing: Swing) -> Recipe {
    let Some([Some(a), Some(b)]) = recipe.quantisers.as_deref_mut() else { return recipe };
    let Some(grid) = recipe.facts.grid.filter(|_| INPUTS.iter().all(|&input| setting.draws_scales(input))) else {
        return recipe;
    };
    let (lift, shifts) = (a.lift.max(b.lift), grid.shift_a.abs() + grid.shift_b.abs());
    let within = |format: Format| (-format.min_exponent - lift).min(format.max_exponent() - 5);
    let of_sums = 120 - shifts - binade(recipe.facts.largest).0.max(-grid.quantum);
    let formats = [Some(setting.scale_format()), setting.weakest.reduced_input];
    let reach = formats.into_iter().flatten().map(within).fold(swing.reach.min(of_sums), i32::min).max(0);
    let (shorter, longer) = (a.block.depth.min(b.block.depth), a.block.depth.max(b.block.depth));
    let period = if shorter > 0 && longer.is_multiple_of(shorter) { longer } else { 0 };
    let swing = Swing { reach, period, extremes: swing.extremes.filter(|_| reach >= 2), ..swing };
    (a.swing, b.swing) = (swing, Swing { reach: -reach, ..swing });
    recipe
}

/// Each output is one product, which needs every bit of A's elements, then of B's, of A's scales and of B's.
fn mantissa(setting: &Setting, round: usize, key: u32) -> Recipe {
    let (dense, is_of_scales) = (INPUTS[round % 2], round % rounds(DataKind::Mantissa, setting) >= 2);
    let element = setting.problem.element(dense);
    let (sums, is_plain) = (setting.weakest.accumulator_bits, setting.alpha.is_shift());
    // A short output would round a lone scale just as a faulty kernel does. Times 3, the two differ at a third of the outputs.
    let is_tripled = is_of_scales
        && is_plain
        && setting.signature.c.format().is_some_and(|output| output.bits + 2 < sums.min(Format::F32.bits));
    let room =
        setting.weakest.reduced_input.map_or(u32::MAX, |format| format.bits).min(sums - 2 * u32::from(is_tripled));
    let bits = match () {
        () if !is_plain => 1,
        () if is_of_scales => scale_bits(setting, dense).min(room),
        () => element.format().map_or(element.bits() as u32, |format| format.bits).min(room),
    };
    let (range, other_bits) = ([PRODUCT_RANGE[0] - 4, PRODUCT_RANGE[1] + 10], 1 + u32::from(is_tripled));
    let mut recipe = design::one_product_each(setting, dense, [bits, other_bits], range, key);
    recipe.facts.input_bits = bits.max(other_bits);
    recipe.facts.rounds_once = is_plain && setting.beta.is_zero();
    for input in INPUTS {
        let (element, has_every_code) = (setting.problem.element(input), input == dense && !is_of_scales && bits > 1);
        let bits = if has_every_code {
            bits
        } else if input == dense {
            1
        } else {
            other_bits
        };
        let ones = (1 << bits.min(2)) - 1;
        recipe.fields[input].draw = match () {
            () if !has_few_codes(element) => Draw::Mantissa { bits },
            () if has_every_code => Draw::Codes { element, signed: true },
            () => Draw::Integers { least: ones, greatest: ones, signed: element.range().0 < 0.0 },
        };
    }
    recipe.quantisers = setting.quantisers();
    if let Some(quantiser) = recipe.quantiser_mut(dense).filter(|_| is_of_scales && setting.draws_scales(dense)) {
        quantiser.factor = Factor::Drawn { bits };
    }
    recipe
}

/// The elements lie above their zero points, which reach down to the type's least value; and then the reverse.
fn every_zero_point(setting: &Setting, round: usize) -> Recipe {
    let mut recipe = Budget::small(setting).recipe(setting, 0);
    for input in INPUTS.into_iter().filter(|&input| setting.problem.has_zero_points(input)) {
        if let Draw::Integers { signed, .. } = &mut recipe.fields[input].draw {
            *signed = false;
        }
        let [least, greatest] = <[f64; 2]>::from(setting.problem.element(input).range()).map(|end| end as i32);
        let quantiser = recipe.quantiser_mut(input).expect("it has blocks");
        (quantiser.sign, quantiser.zero_points) = match round % 2 {
            0 => (1.0, Some([least, greatest - FROM_ZERO_POINT])),
            _ => (-1.0, Some([least + FROM_ZERO_POINT, greatest])),
        };
    }
    recipe
}

/// The elements lie at the top of their range, so that their sums leave f16's before the scales bring them back.
fn accumulator(setting: &Setting, round: usize) -> Recipe {
    let mut recipe = Budget::crowded(setting).recipe(setting, round);
    let has_the_range = setting.scale_format().min_exponent <= Format::F32.min_exponent;
    for input in INPUTS.into_iter().filter(|&input| has_the_range && setting.draws_scales(input)) {
        let (element, field) = (setting.problem.element(input), &recipe.fields[input]);
        let Draw::Integers { greatest, .. } = field.draw else { continue };
        let lift = binade(element.range().1 / f64::from(greatest)).0 - field.shift;
        if let Some(quantiser) = recipe.quantiser_mut(input).filter(|_| element.bits() <= 8 && !element.is_integer()) {
            quantiser.lift = lift;
        }
    }
    // A library that declares partial sums in an f16 output then has an excuse.
    recipe.facts.non_finite = setting.signature.c == ElementType::F16;
    recipe
}

/// Zero points multiply sums of the other input. Here those leave f16's range, and small scales bring them back.
fn large_activations(setting: &Setting) -> Recipe {
    let mut recipe = Budget::small(setting).recipe(setting, 0);
    let weights = if setting.problem.has_zero_points(Operand::B) { Operand::B } else { Operand::A };
    let (activations, sums) = (INPUTS[1 - weights as usize], setting.sum_format().expect("the output is a float"));
    let Draw::Integers { greatest, signed, .. } = &mut recipe.fields[activations].draw else { return recipe };
    *signed = false;
    let (to_the_top, element) =
        (binade(Format::F16.max / f64::from(*greatest)).0, setting.problem.element(activations));
    let is_plain =
        element.bits() >= 16 && setting.problem.block(activations).is_none() && setting.draws_scales(weights);
    let Some(mut grid) = recipe.facts.grid.filter(|_| is_plain) else { return recipe };
    let largest = recipe.facts.largest * power_of_two(grid.shift_a + grid.shift_b);
    let quantiser = recipe.quantiser_mut(weights).expect("it has blocks");
    let formats = [Some(setting.scale_format()), setting.weakest.reduced_input].into_iter().flatten();
    let down = formats.map(|format| -format.min_exponent - quantiser.lift).fold(to_the_top, i32::min).max(0);
    let up = to_the_top.min(down + (sums.max_exponent() - 1 - binade(largest).0).max(0));
    quantiser.lift += down;
    for (operand, more) in [(activations, up), (weights, -down), (Operand::C, up - down), (Operand::Bias, up - down)] {
        recipe.fields[operand].shift += more;
    }
    [grid.shift_a, grid.shift_b] = INPUTS.map(|input| recipe.fields[input].shift);
    recipe.facts = Facts { grid: Some(grid), non_finite: setting.signature.c == ElementType::F16, ..recipe.facts };
    recipe
}

/// Every bit of the elements and of the scales is in use. The scales, or else the elements, keep the sums in range.
fn real(setting: &Setting, signed: bool) -> Recipe {
    let sums = setting.sum_format().expect("the output is a float");
    let mut recipe = design::real(setting, (sums, sums), signed);
    recipe.quantisers = setting.quantisers();
    let mut largest = setting.alpha.magnitude().max(1.0) * setting.depth() as f64 * FACTORS;
    let top = ((sums.max_exponent() - 2 - binade(largest).0) / 2).min(0);
    for input in INPUTS {
        let element = setting.problem.element(input);
        let (draw, own_top) = match element.format().filter(|_| !has_few_codes(element)) {
            Some(format) => {
                let top = top.max(format.min_exponent / 2);
                (Draw::Uniform { format, top, floor: power_of_two(format.min_exponent), signed }, top)
            }
            None => (Draw::Codes { element, signed }, binade(element.range().1).0 + 1),
        };
        recipe.fields[input].draw = draw;
        largest *= power_of_two(own_top);
        if let Some(quantiser) = recipe.quantiser_mut(input).filter(|_| setting.draws_scales(input)) {
            let lift = (own_top - top).min(-setting.scale_format().min_exponent);
            (quantiser.lift, quantiser.factor) = (lift, Factor::Drawn { bits: scale_bits(setting, input) });
            recipe.fields[input].shift = -lift;
        }
    }
    recipe.facts = Facts { non_finite: largest > sums.max, ..recipe.facts };
    recipe
}
