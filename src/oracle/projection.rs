//! Checks a large exact product in O(mk + kn + mn), by Freivalds' method.
//!
//! With random odd weights w, each stored line c of the output must satisfy
//! w·c = alpha (wᵀX)·y + beta w·c₀ + w·bias in integers modulo 2^64. One wrong element always breaks that,
//! since an odd weight has an inverse. Several errors, each below 2^e units, cancel with a
//! probability under 2^(e-62).

use super::PARALLEL_ELEMENTS;
use super::checksum::{self, is_whole, weight};
use super::facts::Grid;
use super::field::{Along, along};
use super::round::{BatchMember, Round};
use crate::gemm::{Epilogue, Operand, Scalar, power_of_two};
use rayon::prelude::*;
use std::num::Wrapping;
use std::ops::Range;

/// A direct product is cheaper unless it has this many multiply-adds for each element touched.
const WORTHWHILE: f64 = 24.0;

type Word = Wrapping<u64>;
/// A Gaussian integer modulo 2^64.
type Pair = [Word; 2];

pub struct Projection<'a> {
    round: &'a Round,
    member: BatchMember,
    grid: Grid,
    weights: Vec<Word>,
    /// The parts of wᵀX.
    projected: [Vec<Word>; 2],
    /// The weighted sum of the bias, in the output's units.
    bias: Word,
    /// No right output exceeds this many units.
    limit: f64,
}

impl<'a> Projection<'a> {
    pub fn is_worthwhile(round: &Round, member: BatchMember) -> bool {
        let group = &round.problem.groups[member.group];
        let [m, n, k] = [group.m, group.n, group.k].map(|size| size as f64);
        !group.has_no_product() && m * n * k > WORTHWHILE * (m * k + k * n + m * n)
    }

    /// `None` unless the data is integers and the output type holds every right result.
    pub fn new(round: &'a Round, member: BatchMember) -> Option<Self> {
        let (problem, facts) = (&round.problem, &round.recipes[member.group].facts);
        let held = problem.signature.c.format().map_or(31, |format| format.bits.min(50));
        let is_linear = matches!(problem.epilogue, Epilogue::None | Epilogue::Bias) && problem.scales.d.is_none();
        let grid = facts.grid.filter(|_| facts.sum_bits <= held && is_linear)?;
        let group = &problem.groups[member.group];
        let length = problem.stored(group, Operand::C).length;
        let weights: Vec<_> = (0..length as u32).map(|index| Wrapping(weight(round.key, index))).collect();
        let bias = problem.epilogue.has_bias().then(|| round.dense(member, Operand::Bias, Along::Outer, 0..1, length));
        let bias = bias.map_or(Wrapping(0), |bias| dot(&weights, &bias.parts[0], power_of_two(-grid.unit())));

        let x = round.factors()[0];
        let strip = (4096 / length).max(1);
        let project = |first: usize| {
            let dense = round.dense(member, x, Along::Outer, first..group.k.min(first + strip), length);
            line_sums(&dense.parts, &weights, power_of_two(-grid.shift(x)))
        };
        let firsts: Vec<_> = (0..group.k).step_by(strip).collect();
        let strips: Vec<_> = match length * group.k >= PARALLEL_ELEMENTS {
            true => firsts.into_par_iter().map(project).collect(),
            false => firsts.into_iter().map(project).collect(),
        };
        let projected = [0, 1].map(|part| strips.iter().flatten().map(|pair| pair[part]).collect());
        Some(Self { round, member, grid, weights, projected, bias, limit: power_of_two(facts.sum_bits as i32) })
    }

    /// Whether these lines of the output, given part by part, are right.
    pub fn accepts(&self, lines: Range<usize>, got: &[Vec<f64>; 2]) -> bool {
        let Self { round, member, grid, .. } = *self;
        let (problem, y) = (&round.problem, round.factors()[1]);
        let group = &problem.groups[member.group];
        let shift = grid.shift_a + grid.shift_b;
        let unit = power_of_two(-grid.unit());
        if !got.iter().all(|part| are_integers(part, unit, self.limit)) {
            return false;
        }
        let whole = |scalar: Scalar| [scalar.re, scalar.im].map(|part| word(part * power_of_two(-grid.quantum)));
        let (alpha, beta) = problem.scaled(group);

        let y_lines = round.dense(member, y, Along::Inner, lines.clone(), group.k).parts;
        let by = |part: usize| line_sums(&y_lines, &self.projected[part], power_of_two(-grid.shift(y)));
        let mut expected = by(0);
        if problem.signature.is_complex() {
            add_times([Wrapping(0), Wrapping(1)], &by(1), &mut expected);
        }
        let mut total = vec![[self.bias, Wrapping(0)]; lines.len()];
        add_times(whole(alpha), &expected, &mut total);
        if !group.beta.is_zero() {
            let c = round.dense(member, Operand::C, along(problem, group, Operand::C), lines, self.weights.len());
            add_times(whole(beta), &line_sums(&c.parts, &self.weights, power_of_two(-shift)), &mut total);
        }
        total == line_sums(got, &self.weights, unit)
    }
}

impl Grid {
    fn shift(self, input: Operand) -> i32 {
        if input == Operand::A { self.shift_a } else { self.shift_b }
    }
}

fn add_times([re, im]: Pair, values: &[Pair], totals: &mut [Pair]) {
    for (total, value) in totals.iter_mut().zip(values) {
        total[0] += re * value[0] - im * value[1];
        total[1] += re * value[1] + im * value[0];
    }
}

/// The weighted sum of each line, whose values times `unit` are integers.
fn line_sums([re, im]: &[Vec<f64>; 2], weights: &[Word], unit: f64) -> Vec<Pair> {
    let length = weights.len();
    let sum = |part: &[f64], line: usize| {
        part.get(line * length..(line + 1) * length).map_or(Wrapping(0), |run| dot(weights, run, unit))
    };
    (0..re.len() / length).map(|line| [sum(re, line), sum(im, line)]).collect()
}

#[inline(always)]
fn word(integer: f64) -> Word {
    Wrapping(checksum::word(integer))
}

crate::vectorised! {
    fn dot(weights: &[Word], values: &[f64], unit: f64) -> Word {
        let mut sum = Wrapping(0);
        for (weight, value) in weights.iter().zip(values) {
            sum += weight * word(value * unit);
        }
        sum
    }

    fn are_integers(values: &[f64], unit: f64, limit: f64) -> bool {
        let mut all = true;
        for value in values {
            all &= is_whole(*value, unit, limit);
        }
        all
    }
}
