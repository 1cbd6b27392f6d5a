//! Decides whether a wrong element breaks only a `should` clause, and so is a warning. That is `subnormals` if flushing
//! to zero could have given its value, and `specials` if an Inf, a NaN or an overflow among its own terms could.
//! `docs/contract.md` derives each rule.

use super::bound::Bound;
use super::comparison::Sample;
use super::constraints::{Constraints, INPUTS};
use super::field::along;
use super::reference::{Dense, sum_of_products};
use super::round::{BatchMember, Round};
use crate::gemm::{Arithmetic, Clause, Format, Operand, Scalar, power_of_two};
use std::ops::Range;

/// What is known of the terms of each element in a panel of the output. It costs up to four more
/// products, so it is made only for a panel with a wrong element.
pub struct Excuses {
    limits: Limits,
    /// The sum of the products' magnitudes, before alpha and the scales.
    products: Vec<f64>,
    /// Empty unless the data may overflow: the sum of the products of the real parts, with their signs.
    signed: Vec<f64>,
    /// Empty unless the data has subnormals: how much of `products` goes if the subnormal inputs do.
    flushable: Vec<f64>,
    /// The magnitudes of the element of C, before beta, and of the bias.
    addends: [Vec<f64>; 2],
    /// The largest magnitude in each line of the two inputs. NaN counts as Inf.
    peaks: [Vec<f64>; 2],
}

/// A scalar with its scales. A library may apply these factors in any order.
#[derive(Clone, Copy)]
struct Gain {
    whole: f64,
    /// The least and the greatest product of some of them, or of none.
    least: f64,
    greatest: f64,
}

/// What is the same for every element.
struct Limits {
    alpha: Gain,
    /// How much larger the sums are if the stored elements are summed before their blocks' scales are applied.
    lift: f64,
    beta: Gain,
    /// 2 for 3M, whose terms' magnitudes add up to at most twice the ordinary ones.
    weight: f64,
    rounding: Bound,
    /// The slope of the activation, if there is one.
    activation: Option<f64>,
    largest_input: f64,
    largest_sum: f64,
    sums: Format,
    is_complex: bool,
    has_specials: bool,
    has_subnormals: bool,
    /// The suite gives the answer.
    is_known: bool,
}

impl Gain {
    fn new(scalar: Scalar, scales: &[Option<f32>]) -> Self {
        let factors = || scales.iter().flatten().map(|scale| f64::from(scale.abs())).chain([scalar.magnitude()]);
        Self {
            whole: factors().product(),
            least: factors().map(|factor| factor.min(1.0)).product(),
            greatest: factors().map(|factor| factor.max(1.0)).product(),
        }
    }
}

impl Excuses {
    /// `None` if the data has nothing that a `should` clause is about. `x` is the round's whole first factor.
    pub(super) fn new(
        round: &Round,
        member: BatchMember,
        arithmetic: &Arithmetic,
        x: &Dense,
        lines: Range<usize>,
    ) -> Option<Self> {
        let (problem, facts) = (&round.problem, &round.recipes[member.group].facts);
        let (group, has_subnormals) = (&problem.groups[member.group], facts.clause == Some(Clause::Subnormals));
        let constraints = Constraints::new(problem, group);
        let (inputs, sums) = (
            constraints.input_format().unwrap_or(Format::F32),
            constraints.sum_format().filter(|_| has_subnormals || facts.non_finite)?,
        );
        let accumulator = problem.signature.accumulator()?;
        let (scales, recipe) = (problem.scales, &round.recipes[member.group]);
        let alpha = Gain::new(group.alpha, &[scales.a, scales.b]);
        let lifts = INPUTS.into_iter().filter_map(|input| Some(recipe.quantiser(input)?.lift));
        let limits = Limits {
            alpha,
            lift: power_of_two(lifts.sum::<i32>().max(0)),
            beta: Gain::new(group.beta, &[scales.c]),
            weight: if arithmetic.three_m { 2.0 } else { 1.0 },
            // Beside alpha and beta there are at most three scales and a bias.
            rounding: Bound::new(problem.signature, arithmetic, facts.terms, 4),
            activation: Bound::slope(problem.epilogue),
            largest_input: arithmetic.reduced_input.map_or(accumulator.max, |reduced| reduced.max),
            largest_sum: if arithmetic.split_k_in_output { sums.max } else { accumulator.max },
            sums,
            is_complex: problem.signature.is_complex(),
            has_specials: facts.non_finite,
            has_subnormals,
            is_known: facts.is_known,
        };

        let y = round.second_factor(member, x, lines.clone());
        let sum = |of_x: &dyn Fn(Scalar) -> f64, of_y: &dyn Fn(Scalar) -> f64| sum_of_products(x, of_x, &y, of_y);
        // An input may be scaled before it is multiplied, and 3M adds its parts.
        let normal = power_of_two(inputs.min_exponent).max(power_of_two(accumulator.min_exponent) / limits.alpha.least);
        let lost = |value: Scalar| match value.magnitude() {
            magnitude if limits.is_complex => magnitude.min(2.0 * normal),
            magnitude if magnitude < normal => magnitude,
            _ => 0.0,
        };
        let flushable = has_subnormals.then(|| {
            let (in_x, in_y) = (sum(&lost, &Scalar::magnitude), sum(&Scalar::magnitude, &lost));
            in_x.into_iter().zip(in_y).map(|(in_x, in_y)| in_x + in_y).collect()
        });
        let addend = |operand, is_used: bool, lines: Range<usize>| {
            let dense = is_used.then(|| round.dense(member, operand, along(problem, group, operand), lines, x.outers));
            dense.map_or(vec![0.0], |dense| dense.map(&Scalar::magnitude))
        };
        Some(Self {
            products: sum(&Scalar::magnitude, &Scalar::magnitude),
            signed: if facts.non_finite { sum(&|value| value.re, &|value| value.re) } else { Vec::new() },
            flushable: flushable.unwrap_or_default(),
            addends: [
                addend(Operand::C, !group.beta.is_zero(), lines),
                addend(Operand::Bias, problem.epilogue.has_bias(), 0..1),
            ],
            peaks: [x.peaks(), y.peaks()],
            limits,
        })
    }

    /// The `should` clause that explains a wrong element, if any does. `truth` is its value before rounding.
    pub fn clause(
        &self,
        index: usize,
        &Sample { got, expected, tolerance, .. }: &Sample,
        truth: Scalar,
    ) -> Option<Clause> {
        let (limits, length) = (&self.limits, self.peaks[0].len());
        let [c, bias] = self.addends.each_ref().map(|values| values[index % values.len()]);
        let terms = Terms {
            limits,
            products: self.products[index],
            c,
            bias,
            largest_input: self.peaks[0][index % length].max(self.peaks[1][index / length]),
        };
        match (got.is_finite(), expected.is_finite()) {
            // Overflow midway follows from the declared arithmetic, as rounding does, so it is no wrong answer.
            (false, true) if limits.has_specials && terms.can_overflow() => Some(Clause::Specials),
            _ if limits.is_known => None,
            (true, true) => (limits.has_subnormals && terms.can_flush_to(got, truth, self.flushable[index], tolerance))
                .then_some(Clause::Subnormals),
            _ if !terms.are_finite() => Some(Clause::Specials),
            (false, true) => None,
            (_, false) => {
                let may_cancel = self.signed.get(index).is_some_and(|signed| signed.abs() != terms.products);
                (may_cancel || terms.can_saturate_to(got, expected)).then_some(Clause::Specials)
            }
        }
    }
}

/// The magnitudes of what one element is made of.
struct Terms<'a> {
    limits: &'a Limits,
    products: f64,
    c: f64,
    bias: f64,
    /// In its row of A and its column of B.
    largest_input: f64,
}

impl Terms<'_> {
    fn are_finite(&self) -> bool {
        [self.largest_input, self.c, self.bias].iter().all(|magnitude| magnitude.is_finite())
    }

    fn scaled(&self, alpha: f64, beta: f64) -> f64 {
        self.limits.weight * alpha * self.products + beta * self.c + self.bias
    }

    fn input_can_overflow(&self) -> bool {
        let Limits { alpha, weight, largest_input, .. } = *self.limits;
        weight * alpha.greatest * self.largest_input > largest_input
    }

    /// Whether some partial sum, in some order, leaves the range of the format that holds it.
    fn can_overflow(&self) -> bool {
        let Limits { alpha, beta, rounding, largest_sum, lift, .. } = *self.limits;
        let peak = self.scaled(lift * alpha.greatest, beta.greatest);
        !self.are_finite() || self.input_can_overflow() || peak + rounding.at(peak, peak) > largest_sum
    }

    /// For products of one sign. Their sum can stop at the largest number, but cannot come back from it.
    fn can_saturate_to(&self, got: Scalar, expected: Scalar) -> bool {
        let Limits { alpha, beta, rounding, sums, is_complex, .. } = *self.limits;
        let stopped = alpha.least.min(if self.c > 0.0 { beta.least } else { 1.0 }) * sums.max;
        let least = stopped - rounding.at(stopped, stopped) - beta.greatest * self.c - self.bias;
        let reached = if is_complex { got.magnitude() } else { got.re * expected.re.signum() };
        // Compensated sums, among others, turn Inf into NaN.
        reached.is_nan() || reached >= least || self.input_can_overflow()
    }

    /// Flushing an input, a product or a partial sum drops some of the terms, and changes no other.
    fn can_flush_to(&self, got: Scalar, truth: Scalar, flushable: f64, tolerance: f64) -> bool {
        let Limits { alpha, beta, weight, rounding, activation, sums, .. } = *self.limits;
        let whole = self.scaled(alpha.whole, beta.whole);
        let small_sums = alpha.greatest * rounding.absolute + (beta.greatest + 1.0) * power_of_two(sums.min_exponent);
        let droppable = whole.min(weight * alpha.whole * flushable + small_sums);
        // What is left of the sum may round where the whole did not. The bound also covers errors below the normal range.
        let slack = tolerance + rounding.at(whole, whole);
        [(got.re, truth.re), (got.im, truth.im)].into_iter().all(|(got, truth)| {
            // The positive terms add up to (whole + truth) / 2, and the negative ones to (truth - whole) / 2.
            let is_a_partial_sum = activation.is_some() || (got - truth / 2.0).abs() <= whole / 2.0 + slack;
            is_a_partial_sum && (got - truth).abs() <= activation.unwrap_or(1.0) * droppable + slack
        })
    }
}
